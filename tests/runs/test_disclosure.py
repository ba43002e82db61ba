"""A default export is searched, number by number, for anything that gives one patient's values."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from plat_core import InputError, Settings, analyse, export_run, import_run, predict, write_report
from plat_core.cli import main
from plat_core.models.registry import MODELS, ModelOptions
from plat_core.runs.checks import run_check
from plat_core.runs.checks.registry import CHECKS
from plat_core.runs.folders import write_record
from plat_core.runs.gene_lists import top_nodes
from tests.cohorts import as_cohort

pytestmark = pytest.mark.filterwarnings("ignore:The weights of")

GENES = 90
FORMAT_1 = Path(__file__).parents[1] / "files" / "run-format-1" / "run.zip"


def cohort_of(*classes, genes=GENES):
    """Each class is given as the number of samples of each of its patients."""
    generator, replicates = np.random.default_rng(0), np.concatenate(classes)
    targets = np.repeat(np.arange(len(classes)), list(map(len, classes)))
    people = generator.normal(8, 1, (len(targets), genes)) + 3 * (np.arange(genes) // 8 == targets[:, None])
    patients = np.repeat(np.arange(len(targets)), replicates)
    values = people[patients] + generator.normal(0, 0.001, (len(patients), genes))
    names, ids = (
        [f"gene{number:03}" for number in range(genes)],
        [f"person{number:03}" for number in patients],
    )
    cohort = as_cohort(values, targets[patients], genes=names, patient=ids)
    return replace(cohort, name="sample000 and others", arguments=["sample000.txt", "sample001.txt"])


def train(cohort, *models, **options):
    return analyse(cohort, Settings(models=models, folds=2, group="patient", options=ModelOptions(**options)))


def shared_copy(run, folder):
    return import_run(export_run(run, folder / "run.zip"))


def decoded(folder):
    """Each file's name, its text, and its arrays of numbers."""
    for path in sorted(folder.rglob("*.*")):
        name = path.relative_to(folder).as_posix()
        if path.suffix == ".safetensors":
            yield name, "", list(load_file(path).values())
        elif path.suffix == ".json":
            yield name, json.dumps(json.loads(path.read_bytes()), ensure_ascii=False), []
        else:
            table = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
            yield name, table.to_csv(), [table.select_dtypes("floating").to_numpy()]


def forms_of(run):
    """The samples as raw, log and standardised values."""
    raw = run.cohort.expression.to_numpy(float)
    logs = run.preprocessor.transform(raw).astype(float)
    return raw[:, run.preprocessor.kept_], logs, (logs - logs.mean(axis=0)) / logs.std(axis=0)


def vectors_over_genes(arrays, genes):
    """Each stretch of the arrays that has a number for each gene."""
    found = [np.empty((0, genes))]
    for array in arrays:
        for each in (array, array.T):
            if each.ndim and each.size and each.shape[-1] % genes == 0:
                found.append(each.reshape(-1, genes))
    return np.nan_to_num(np.vstack(found), posinf=0, neginf=0)


def spans_a_sample(vectors, run):
    """Whether some mix of the vectors is one sample, in any form. An attacker would still have to find it."""
    if not len(vectors):
        return False
    _, sizes, axes = np.linalg.svd(vectors / np.linalg.norm(vectors + 1e-30, axis=1)[:, None], False)
    axes = axes[sizes > 1e-6]
    errors = [(form - form @ axes.T @ axes).std(axis=1) / form.std(axis=0).mean() for form in forms_of(run)]
    return bool(np.min(errors) < 0.02)


def leaks(copy, run):
    """The files of ``copy`` that name a sample of ``run``, or that hold or span one, or a mean of two."""
    forms, found = forms_of(run), []
    drawn = (
        pd.Index(run.genes)[run.preprocessor.kept_].get_indexer(run.table("network/links").index)
        if "plat" in run.models
        else None
    )
    for name, text, arrays in decoded(copy.folder):
        if "person0" in text or any(sample in text for sample in run.cohort.expression.index):
            found.append(name)
        if spans_a_sample(vectors_over_genes(arrays, forms[0].shape[1]), run):
            found.append(name)
        if drawn is not None and name.endswith(".parquet") and arrays[0].shape[1] >= len(drawn):
            stretches = np.lib.stride_tricks.sliding_window_view(arrays[0], len(drawn), axis=1)
            for form in forms:
                pairs = (form[:, None, drawn] + form[:, drawn]).reshape(-1, len(drawn)) / 2
                if any(
                    np.abs(pairs - each).max(1).min() < 0.01 for each in stretches.reshape(-1, len(drawn))
                ):
                    found.append(name)
    return sorted(set(found))


@pytest.fixture(scope="module")
def everything():
    run = train(cohort_of([1] * 35, [1] * 5), *MODELS, epochs=1)
    for name, check in CHECKS.items():
        run_check(
            run, name, model="ridge", **{count: 40 if count == "samples" else 1 for count in check.counts}
        )
    return run


def test_no_model_or_check_of_a_small_class_gives_a_patient(everything, tmp_path):
    assert {"network/classes.parquet", "models/plat/weights.safetensors"} <= set(
        leaks(everything, everything)
    )
    copy = shared_copy(everything, tmp_path)
    assert leaks(copy, everything) == []
    assert len(list(copy.folder.glob("checks/*"))) == len(CHECKS)
    assert top_nodes(copy) == top_nodes(everything)
    assert everything.verdict().headline[:20] in write_report(copy, tmp_path / "report.html").read_text(
        "utf-8"
    )


def test_the_other_models_still_score_and_the_networks_say_why_not(everything, tmp_path):
    copy, samples = shared_copy(shared_copy(everything, tmp_path), tmp_path), everything.cohort
    for model in MODELS:
        if model in ("ridge", "elastic_net", "random_forest"):
            tables = [predict(each, samples, model=model).table for each in (copy, everything)]
            pd.testing.assert_frame_equal(*tables)
        else:
            with pytest.raises(InputError, match="exported without them"):
                predict(copy, samples, model=model)


@pytest.mark.parametrize("recipe", ["ensemble", "single"])
@pytest.mark.parametrize(
    "classes",
    [([1] * 37, [1] * 3), ([1] * 32, [4, 4]), ([1] * 20, [1] * 20, [4] * 5), ([1] * 4, [1] * 4)],
    ids=["three", "replicates of two", "replicates beside two large classes", "all small"],
)
def test_a_small_class_s_averages_are_withheld_and_cannot_be_had_by_subtraction(classes, recipe, tmp_path):
    run = train(cohort_of(*classes), "plat", "ridge", recipe=recipe, epochs=1)
    copy, small = shared_copy(run, tmp_path), run.classes[-1]
    assert leaks(copy, run) == []
    assert small not in copy.table("network/classes").index
    for name in ("attention", "branches", "nodes"):
        table = copy.table(f"network/{name}")
        assert table.loc[table["class"] == small, "mean"].isna().all()
        assert table[["difference", "low", "high"]].isna().all(axis=None)
    assert copy.has("profile.safetensors") == copy.has("models/ridge") == (len(classes[-1]) > 2)
    assert write_report(copy, tmp_path / "report.html").is_file()


def test_classes_of_enough_patients_keep_their_averages_but_not_weights_that_span_them(tmp_path):
    run = train(cohort_of([1] * 30, [1] * 30), "plat", recipe="single", epochs=1)
    assert "models/plat/weights.safetensors" in leaks(run, run)
    copy = shared_copy(run, tmp_path)
    # The nodes' weights lie in the span of the samples. A node with fewer weights than that says nothing of it.
    weights = run.table("network/node_genes").pivot(index=["branch", "node"], columns="gene", values="weight")
    assert copy.table("network/node_genes")["rank"].max() < np.linalg.matrix_rank(weights) < GENES
    assert leaks(copy, run) == []
    for name in ("classes", "attention", "branches", "nodes"):
        pd.testing.assert_frame_equal(copy.table(f"network/{name}"), run.table(f"network/{name}"))


def test_a_large_cohort_keeps_its_network_and_its_profile_does_not_give_the_sample_that_it_skips(tmp_path):
    run = train(cohort_of([1] * 301, [1] * 99, genes=500), "mlp", epochs=1)
    copy = shared_copy(run, tmp_path)
    pd.testing.assert_frame_equal(predict(copy, run.cohort).table, predict(run, run.cohort).table)
    files = {name: arrays for name, _, arrays in decoded(copy.folder)}
    averages = [*files["profile.safetensors"], *files["preprocessor/weights.safetensors"]]
    values = run.cohort.expression.to_numpy()[:301]
    for centroid in vectors_over_genes(averages, 500):
        assert np.abs(301 * values.mean(axis=0) - 300 * centroid - values).mean(axis=1).min() > 0.5


@pytest.mark.parametrize("replicates", [1, 2])
def test_the_default_networks_of_a_small_cohort_go_and_span_no_patient(replicates, tmp_path):
    run = train(cohort_of([replicates] * 20, [1] * 25), "plat", "mlp")
    copy = shared_copy(run, tmp_path)
    for name in run.models:
        pd.testing.assert_frame_equal(*(predict(each, run.cohort, model=name).table for each in (copy, run)))
        model, logs = run.model(name), forms_of(run)[1]
        mixes = np.linalg.lstsq(
            model.standardise(logs).T, np.vstack(model.axes_[model.focus_powers_ == 0]).T
        )[0]
        assert np.linalg.matrix_rank(mixes, 0.02 * np.linalg.norm(mixes, 2)) <= 45 // 3
        assert not spans_a_sample(np.vstack(model.axes_[model.focus_powers_ == 0]), run)


def test_a_class_of_two_patients_can_be_trained_on():
    run = train(cohort_of([1] * 17, [3, 3]), "plat")
    assert np.isfinite(run.probabilities()).all()


def test_a_short_panel_keeps_its_network(tmp_path):
    run = train(cohort_of([1] * 30, [1] * 30, genes=20), "plat", epochs=1)
    assert shared_copy(run, tmp_path).has("models/plat")


def test_the_command_names_the_models_that_stay_behind(everything, tmp_path, capsys):
    assert main(["export", str(everything.folder), "--out", str(tmp_path / "run.zip")]) == 0
    assert "The weights of PLAT, MLP, FT-Transformer, BAH stay behind" in capsys.readouterr().err


def test_shap_values_of_two_samples_are_withheld(tmp_path):
    run = train(cohort_of([1] * 20, [1] * 20), "ridge")
    run_check(run, "shap", samples=2)
    assert shared_copy(run, tmp_path).check("shap-ridge") is None


def test_a_simulation_of_format_1_keeps_its_models(tmp_path):
    run = import_run(FORMAT_1)
    copy = shared_copy(run, tmp_path)
    assert copy.record["format"] == 1
    assert copy.record["withheld"] == []
    assert write_report(copy, tmp_path / "report.html").is_file()


def test_an_export_of_an_earlier_release_is_cleaned_when_it_is_passed_on(everything, tmp_path):
    earlier = import_run(export_run(everything, tmp_path / "whole.zip", include_patients=True))
    (earlier.folder / "patients").rename(tmp_path / "patients")
    write_record(earlier.folder, earlier.record | {"format": 1, "name": "passed on"})
    # The cohort is named after a sample, which nothing in such an export can tell.
    assert leaks(shared_copy(earlier.folder, tmp_path), everything) == ["record.json"]
