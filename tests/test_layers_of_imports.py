"""Imports point one way, and the heavy libraries load only where they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "plat_core"
LAYERS = [
    *("errors", "paths", "progress", "threads", "collector", "processes"),
    *("data", "simulation", "networks", "inference", "models", "evaluation"),
    *("explanation", "enrichment", "studies", "figures", "runs", "ui", "commands", "cli", "__main__"),
]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_up_the_list_of_layers():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        forbidden = LAYERS[LAYERS.index(layer) + 1 :]
        for name in imports_of(path):
            is_downward = name[0] == "plat_core" and name[1] in forbidden
            is_stray = name[0] == "streamlit" and layer != "ui" and path != PACKAGE / "commands" / "app.py"
            if is_downward or is_stray or name[0] == "pickle":
                wrong.append(f"{path.name} imports {'.'.join(name)}")
    assert wrong == []


@pytest.mark.parametrize(
    ("program", "unwanted"),
    [
        (
            "from plat_core.cli import build_parser; build_parser()",
            "torch shap gseapy sklearn pandas streamlit",
        ),
        (
            "import pkgutil, plat_core.ui as ui\n"
            "for module in pkgutil.walk_packages(ui.__path__, 'plat_core.ui.'): __import__(module.name)",
            "torch shap gseapy",
        ),
        (
            "import plat_core.evaluation.validation, plat_core as plat\n"
            "cohort = plat.simulate(n=30, p=40).cohort\n"
            "plat.PLATClassifier(epochs=1).fit(cohort.expression, cohort.labels)",
            "streamlit plotly shap gseapy safetensors platformdirs",
        ),
    ],
    ids=["help", "pages", "training"],
)
def test_libraries_load_only_where_they_are_needed(program, unwanted):
    listing = f"{program}\nimport sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", listing], capture_output=True, text=True, check=True
    ).stdout
    assert not set(unwanted.split()) & set(loaded.split())


def test_simulating_works_without_charset_normalizer():
    """NumPy loads it wherever it is installed, so only blocking it shows who needs it."""
    program = (
        "import sys, plat_core; sys.modules['charset_normalizer'] = None; plat_core.simulate(n=30, p=40)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
