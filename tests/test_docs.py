"""The manual's examples run, and its links and lists are whole."""

import re
import shlex
from pathlib import Path

import pytest

import plat_core
from plat_core.cli import build_parser, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert len(names) > 1


def test_the_readmes_commands_lead_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(PAGES[0], "sh")).splitlines():
        if line.startswith("plat "):
            assert main(shlex.split(line)[1:]) == 0
    assert "ESR1" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"(?<!!\[)\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8"))
    ]
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []


def test_the_reference_lists_every_public_name_and_command():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    commands = re.findall(r"^    (\w+)", build_parser().format_help(), re.MULTILINE)
    assert all(
        getattr(plat_core, name) and f"`{name}" in reference for name in set(plat_core.__all__) - {"Settings"}
    )
    assert all(re.search(rf"`plat \[?{command}", reference) for command in commands)
