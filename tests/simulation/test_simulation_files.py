import io
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

from plat_core import read_cohort, simulate
from plat_core.cli import main
from plat_core.simulation import Constants
from plat_core.simulation.files import attach_truth, simulation_archive


@pytest.fixture(scope="module")
def simulation():
    return simulate(40, 120, 0.2, 0.3, 5, gene_set="HALLMARK_APOPTOSIS", constants=Constants(gradient_sd=0.1))


@pytest.fixture
def folder(simulation, tmp_path):
    assert main(["simulate", *simulation.truth.arguments, "--out", str(tmp_path)]) == 0
    return tmp_path


def read(folder):
    return read_cohort(folder / "expression.csv", folder / "samples.csv", label="class")


def test_the_command_repeats_a_simulation_and_its_files_read_back(simulation, folder):
    cohort = attach_truth(read(folder), folder / "expression.csv")
    assert cohort.scale == "simulated"
    assert (cohort.expression.to_numpy() == simulation.cohort.expression.to_numpy()).all()
    assert cohort.labels.tolist() == simulation.cohort.labels.tolist()
    pd.testing.assert_frame_equal(cohort.truth.genes, simulation.truth.genes, check_names=False)
    assert (cohort.truth.bayes_auc, cohort.truth.gene_set) == (simulation.bayes_auc, "HALLMARK_APOPTOSIS")


def test_the_archive_holds_the_same_files(simulation, folder):
    with zipfile.ZipFile(io.BytesIO(simulation_archive(simulation))) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    assert packed == {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_truth_is_withheld_from_shuffled_labels(folder):
    cohort = read(folder)
    labels = cohort.labels.sample(frac=1, random_state=0).set_axis(cohort.labels.index)
    shuffled = attach_truth(replace(cohort, labels=labels), folder / "expression.csv")
    assert shuffled.truth is None
    assert "differ from those simulated" in shuffled.notices[-1]


def test_a_cohort_without_its_truth_file_still_reads(folder):
    (folder / "truth.csv").unlink()
    assert attach_truth(read(folder), folder / "expression.csv").truth is None


def test_other_data_are_replaced_only_on_request(simulation, folder, capsys):
    command = ["simulate", *simulation.truth.arguments, "--out", str(folder)]
    assert main(command) == 0
    (folder / "samples.csv").write_text("my patients")
    assert main(command) == 2
    assert "samples.csv" in capsys.readouterr().err
    assert (folder / "samples.csv").read_text() == "my patients"
    assert main([*command, "--overwrite"]) == 0
    assert len(read(folder).labels) == 40
