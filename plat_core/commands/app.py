"""Open the dashboard."""

import os
import sys
from argparse import ArgumentParser, Namespace

from plat_core.errors import InputError
from plat_core.paths import APP_FOLDER


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="by default the first free one from 8501")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")


def run(arguments: Namespace) -> None:
    from streamlit.web.cli import main as streamlit

    if arguments.port is not None and not 0 <= arguments.port <= 65535:
        raise InputError(f"The port must be from 0 to 65535, not {arguments.port}.")
    # Without a screen, Python would start a text browser in this terminal.
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    if has_screen and not arguments.no_browser:
        os.environ["PLAT_OPEN_BROWSER"] = "1"
    port = [] if arguments.port is None else ["--server.port", str(arguments.port)]
    streamlit(["run", str(APP_FOLDER / "app.py"), *port])
