"""The wheel carries the whole dashboard, and runs from any folder."""

import os
import subprocess
import sys
from pathlib import Path

from tests.browser.driver import Visitor, serve


def test_a_deep_link_opens_on_the_installed_wheel(browser, home, tmp_path):
    def run(*command, **options):
        return subprocess.run(
            command, check=True, capture_output=True, text=True, cwd=tmp_path, **options
        ).stdout

    run(
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        "dist",
        Path(__file__).parents[2],
    )
    (wheel,) = (tmp_path / "dist").iterdir()
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", wheel)
    plat, installed = tmp_path / "site" / "bin" / "plat", {"PYTHONPATH": str(tmp_path / "site")}
    where = run(
        sys.executable, "-c", "from plat_core.paths import ASSETS; print(ASSETS)", env=os.environ | installed
    )
    assert where.strip() == str(tmp_path / "site" / "plat_core" / "_app" / "assets")

    run(
        plat,
        "train",
        "--cohort",
        "cptac_ucec",
        "--label",
        "tissue",
        "--model",
        "ridge",
        "--name",
        "Wheel",
        env=os.environ | installed,
    )
    run(plat, "report", "Wheel", "--out", "report.html", env=os.environ | installed)
    assert "Dou et al." in (tmp_path / "report.html").read_text(encoding="utf-8")
    with serve(home, [plat, "--no-browser", "--port", "0"], cwd=tmp_path, env=installed) as link:
        visitor = Visitor(browser, link)
        visitor.open("results")
        visitor.sees("Ridge predicts tissue very well")
        visitor.go("Home")
        assert visitor.faults == []
