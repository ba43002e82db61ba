"""Another account on the same machine gets nothing without the token."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from tests.browser.driver import serve

ROUTES = [
    "",
    "results",
    "_stcore/health",
    "_stcore/host-config",
    "_stcore/metrics",
    "favicon.png",
    "media/a.csv",
    "static/js/a.js",
]
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module", params=["plat", "streamlit run"])
def address(request, home, tmp_path_factory):
    app = Path(__file__).parents[2] / "app.py"
    commands = {
        "plat": {},
        "streamlit run": {"command": [sys.executable, "-m", "streamlit", "run", app, "--server.port=0"]},
    }
    with serve(home, cwd=tmp_path_factory.mktemp("elsewhere"), **commands[request.param]) as link:
        yield link


@pytest.fixture
def client():
    with requests.Session() as session:
        session.trust_env = False
        session.mount(
            "http://",
            requests.adapters.HTTPAdapter(max_retries=requests.adapters.Retry(connect=8, backoff_factor=0.1)),
        )
        yield session


@pytest.mark.parametrize("query", ["", "?token=", "?token=guess"])
def test_every_route_refuses_a_request_without_the_token(address, client, query):
    origin = address.split("?")[0]
    answers = [client.get(origin + route + query) for route in ROUTES]
    answers.append(client.put(f"{origin}_stcore/upload_file/a/b{query}", data=b"x"))
    answers.append(client.get(f"{origin}_stcore/stream{query}", headers=SOCKET))
    assert {answer.status_code for answer in answers} == {403}


def test_the_link_sets_a_cookie_and_drops_the_token_from_the_address(address, client):
    page = client.get(address.replace("/?", "/results?run=1&"))
    assert page.ok
    assert page.url.endswith("/results?run=1")
    assert "HttpOnly" in page.history[0].headers["Set-Cookie"]
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert client.get(address.split("?")[0] + "_stcore/health").ok


def test_it_listens_on_loopback_alone(address, client):
    client.get(address)
    listening = [
        each.laddr
        for child in psutil.Process().children()
        for each in child.net_connections()
        if each.status == "LISTEN"
    ]
    assert {ip for ip, port in listening if port == urlsplit(address).port} == {"127.0.0.1"}
