"""A stored run of format 1, with every model and check, keeps opening and keeps its predictions.

The files were written by the first release from simulated data, and must never be written again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from plat_core import import_run, predict, read_measurements, write_report
from plat_core.runs.checks import check_readings
from plat_core.runs.gene_evidence import evidence_table

FILES = Path(__file__).parents[1] / "files" / "run-format-1"


@pytest.fixture(scope="module")
def run():
    return import_run(FILES / "run.zip")


@pytest.mark.parametrize(
    "model", ["plat", "mlp", "ft_transformer", "bah", "ridge", "elastic_net", "random_forest"]
)
def test_each_model_gives_the_probabilities_that_it_gave(run, model):
    found = predict(run, read_measurements(FILES / "new_samples.csv"), model=model).table["p_Case"]
    np.testing.assert_allclose(found, pd.read_csv(FILES / "probabilities.csv")[model], atol=1e-4)


def test_its_results_checks_and_report_are_whole(run, tmp_path):
    assert run.record["format"] == 1
    assert run.verdict().headline.startswith("PLAT predicts class")
    assert len(evidence_table(run)) == len(run.genes) == 40
    checks = [folder.name.rpartition("-") for folder in (run.folder / "checks").iterdir()]
    assert len(checks) == 9
    assert all(check_readings(run, name, model) for name, _, model in checks)
    write_report(run, tmp_path / "report.html")
    assert run.name in (tmp_path / "report.html").read_text(encoding="utf-8")
