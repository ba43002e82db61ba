"""Train and explain classifiers on gene expression."""

import os
from importlib import import_module
from typing import Any

from plat_core.errors import InputError

__version__ = "0.3.0"

# Read when torch loads. Its threads otherwise spin for milliseconds while they wait for each other, and a fit
# takes tens of times as long whenever another program is using one of the cores.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")

# Names load on first use: torch alone takes seconds to import, and most callers need only a part.
_MODULES = {
    "Cohort": "data.cohort",
    "load_cohort": "data.bundled",
    "read_cohort": "data.reading",
    "read_measurements": "data.reading",
    "simulate": "simulation",
    "enrich": "enrichment",
    "analyse": "runs.pipeline",
    "Settings": "runs.settings",
    "ModelOptions": "models.registry",
    "open_run": "runs.catalogue",
    "predict": "runs.predict",
    "export_run": "runs.exchange",
    "import_run": "runs.exchange",
    "write_report": "runs.report",
    "compare_runs": "runs.compare",
    "run_study": "studies.run",
    "open_study": "studies.results",
    "run_check": "runs.checks",
    "PLATClassifier": "models.neural",
    "MLPClassifier": "models.neural",
    "FTTransformerClassifier": "models.neural",
    "BAHClassifier": "models.bah",
    "RidgeClassifier": "models.baselines",
    "ElasticNetClassifier": "models.baselines",
    "RandomForestClassifier": "models.forest",
}

__all__ = ["InputError", *_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
