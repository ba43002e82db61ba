"""The verdict on cohorts whose design could pass for a signal, and on those that have one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from plat_core import InputError, Settings, analyse, open_run, run_check
from plat_core.cli import main
from plat_core.data.gene_sets import load_library
from plat_core.evaluation.verdict import BEST_GENE, CHANCE, Context, judge
from plat_core.runs.gene_evidence import evidence_table
from plat_core.runs.report import render_report
from plat_core.runs.story import STEPS
from tests.cohorts import as_cohort, planted
from tests.designs import BATCH_COLUMNS, with_batches, with_repeats, with_signal, with_uneven_depth
from tests.runs.test_story_and_report import downloads, told, words

RIDGE = Settings(models=("ridge",))
LEFT_OUT = Settings(models=("ridge",), leave_batch_out=True)


@pytest.mark.parametrize("column", BATCH_COLUMNS)
@pytest.mark.parametrize(("batches", "minority"), [(2, 0), (2, 0.1), (8, 0.15)])
def test_batch_noise_is_confounded_whichever_column_holds_the_batch(column, batches, minority):
    cohort = with_batches(0, column=column, batches=batches, minority=minority, genes=200)
    if (column, minority) == ("x7", 0):
        cohort = replace(cohort, samples=cohort.samples.assign(x7="k" + cohort.samples["x7"]))
    run = analyse(cohort, RIDGE)
    assert run.metrics["roc_auc"].item() > 0.75
    assert run.verdict().outcome == "confounded"
    assert f"the batch ({column})" in run.verdict().headline


@pytest.mark.parametrize("minority", [0.1, 0.2])
def test_a_signal_that_holds_within_uneven_batches_is_claimed(minority):
    verdict = analyse(with_batches(0, minority=minority, true_genes=10, genes=200), RIDGE).verdict()
    assert (verdict.outcome, verdict.caution) == ("clear", None)
    assert "when allowing for the batch" in verdict.headline


@pytest.mark.parametrize("saved_as", ["counts", "CPM", "log CPM"])
@pytest.mark.parametrize("jitter", [0.1, 0.5])
def test_depth_alone_is_no_signal_on_any_scale(saved_as, jitter):
    run = analyse(with_uneven_depth(0, saved_as=saved_as, jitter=jitter), RIDGE)
    assert run.caution()
    assert any("genes are detected" in finding for finding in run.record["findings"])


def test_a_signal_is_claimed_where_depths_differ_but_overlap():
    assert not analyse(with_uneven_depth(0, ratio=1.6, jitter=0.4, true_genes=20), RIDGE).caution()


def test_tissues_that_express_different_numbers_of_genes_are_not_taken_for_depth():
    generator, tissue = np.random.default_rng(0), np.arange(60) % 2
    profiles = generator.lognormal(2, 2, 800) * generator.lognormal(0, 0.7, (2, 800))
    profiles[1, :100] = 0
    counts = generator.poisson(profiles[tissue] / profiles.mean(axis=1)[tissue, None] * 50).astype(float)
    run = analyse(replace(as_cohort(counts, tissue), scale="counts"), RIDGE)
    assert (run.caution(), run.context.strata) == (None, [])


@pytest.mark.parametrize("column", ["MRN", None])
def test_faintly_alike_repeats_stay_on_one_side_of_every_split(column):
    cohort = with_repeats(1, column="MRN", correlation=0.1 if column else 0.25)
    patients = cohort.samples["MRN"].to_numpy()
    run = analyse(cohort if column else replace(cohort, samples=cohort.samples[["status"]]), RIDGE)
    assert (pd.Series(run.splits.folds).groupby(patients).nunique() == 1).all()
    assert run.verdict().outcome == "none"


@pytest.mark.parametrize(("size", "error"), [(4, 0.4), (20, 0.25)])
def test_a_class_that_may_be_one_patient_is_doubted_until_its_patients_are_named(size, error):
    values = planted(40, 1000, effect=0)[0]
    values[:size] = values[0] + np.random.default_rng(1).normal(0, error, (size, 1000))
    cohort = as_cohort(values, (np.arange(40) < size) * 1, code=np.arange(40))
    verdict = analyse(cohort, RIDGE).verdict()
    assert (verdict.outcome, verdict.caution.title) == ("confounded", "May be one patient")
    assert not analyse(cohort, replace(RIDGE, group="code")).caution()


def test_most_real_signals_are_found_in_forty_samples():
    runs = [analyse(with_signal(seed, true_genes=60, effect=0.38, genes=300), RIDGE) for seed in range(15)]
    assert np.mean([run.metrics["roc_auc"] for run in runs]) < 0.83
    assert sum(not run.caution() for run in runs) >= 11


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(-0.19, 0.14, "cannot tell"), (-0.02, 0.03, "is as good"), (-0.2, -0.01, "does better")],
)
def test_as_good_is_said_only_of_a_narrow_interval(low, high, words):
    rows = [(CHANCE, 0.5, 0.85, 0.75, 0.92, 1e-4), (BEST_GENE, 0.86, (low + high) / 2, low, high, 0.5)]
    comparisons = pd.DataFrame(
        rows, columns=["reference", "reference_auc", "value", "low", "high", "p_value"]
    )
    verdict = judge("plat", comparisons.assign(model="plat"), Context(), label="status", names={})
    assert verdict.outcome == "simpler"
    assert words in verdict.headline


@pytest.fixture(scope="module")
def responses():
    values, targets = planted(80, effect=1)
    best = np.array([["PD", "SD"], ["PR", "CR"]])[targets, np.arange(80) // 2 % 2]
    months = np.random.default_rng(0).normal(10 + 8 * targets, 4)
    return as_cohort(
        values, targets, best_response=best, ki67=50 * targets + np.arange(80) / 2, survival=months
    )


def test_a_column_that_defines_the_label_is_named_and_is_no_baseline(responses):
    run = analyse(responses, RIDGE)
    assert sorted(run.context.defining) == ["best_response", "ki67"]
    assert run.record["references"]["columns"] == "survival"
    assert "define the label" in run.verdict().evidence[-1]


def test_an_ignored_column_plays_no_part_and_the_command_repeats_that(responses, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    responses.expression.T.to_csv("values.csv")
    responses.samples.to_csv("sheet.csv")
    read = ["values.csv", "--samples", "sheet.csv", "--label", "status"]
    assert main(["train", *read, "--model", "ridge", "--ignore", "Survival", "--out", "run"]) == 0
    run = open_run("run")
    assert "columns" not in run.record["references"]
    assert (run.settings.ignore, "--ignore=Survival" in run.command()) == (("Survival",), True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ignore": ("colour",)}, "no column 'colour'"),
        ({"ignore": ("status",)}, "is the label"),
        ({"ignore": ("ki67",), "batch": "ki67"}, "cannot be ignored"),
        ({"ignore": "ki67"}, "list of names"),
    ],
)
def test_a_column_that_cannot_be_ignored_is_refused(responses, settings, message):
    with pytest.raises(InputError, match=message):
        analyse(responses, Settings(**settings))


@pytest.fixture(scope="module")
def shifted():
    """Four studies, of which one measures the marker genes lower."""
    values, targets = planted(240, effect=0)
    study = np.arange(240) // 60
    values[:, :6] += 1.5 * targets[:, None] - 2.0 * (study == 2)[:, None]
    return analyse(as_cohort(values, targets, study=np.array(list("ABCD"))[study]), LEFT_OUT)


def test_calls_that_fail_in_a_left_out_batch_are_in_the_headline(shifted):
    verdict, called = shifted.verdict(), shifted.table("patients/predictions").iloc[120:180]
    found = called.loc[called["target"] == 1, "call"].mean()
    assert shifted.metrics["roc_auc"].item() > 0.9
    assert verdict.outcome == "shifted"
    assert f"{found:.0%} of class1 in C" in verdict.headline
    assert "very well" not in verdict.headline


def test_the_report_of_left_out_batches_knows_that_they_were(shifted):
    page = words(render_report(shifted))
    assert "tested on batches that it had not seen" in page
    assert not any(
        phrase in page.lower() for phrase in ("one data set only", "leave one batch", "batch alone")
    )


def test_calls_that_hold_in_every_left_out_batch_pass():
    cohort = as_cohort(*planted(120, effect=1), batch=np.arange(120) // 30)
    assert analyse(cohort, LEFT_OUT).verdict().outcome in ("simpler", "clear")


def test_the_permutation_test_keeps_the_batches():
    run = analyse(with_batches(0, genes=200), replace(RIDGE, folds=3))
    areas = run_check(run, "permutation", shuffles=6).table("shuffles")["roc_auc"]
    assert areas.mean() == pytest.approx(run.metrics["roc_auc"].item(), abs=0.06)

    reopened = open_run(analyse(with_batches(0, genes=50), LEFT_OUT).folder).splits
    shuffled, batch = reopened.shuffled(np.random.default_rng(0)), np.arange(160) // 20
    assert (shuffled.targets != reopened.targets).any()
    assert np.array_equal(np.bincount(batch, shuffled.targets), np.bincount(batch, reopened.targets))
    assert sorted(np.unique(batch[fold.test_rows]).item() for fold in shuffled) == list(range(8))


def test_all_that_names_the_genes_of_a_confounded_run_carries_one_caution(capsys, tmp_path):
    values, targets = planted(genes=120)
    hypoxia = load_library("hallmark").sets["HALLMARK_HYPOXIA"][:120]
    run = analyse(as_cohort(values, targets, genes=list(hypoxia), batch=targets), replace(RIDGE, folds=2))
    text = run.caution().text
    assert (evidence_table(run)["caution"] == text).all()
    assert all(text in told(run)[step] for step in ("model", "genes", "pathways"))
    assert run.caution().title in STEPS["genes"](run, "class1").figure.layout.title.text
    files = downloads(render_report(run))
    assert all(text in files[name].decode() for name in ("genes.csv", "pathways.csv"))

    assert main(["check", run.id, "panel"]) == 0
    printed = capsys.readouterr().out
    assert text in printed and "no panel" in printed and hypoxia[0] not in printed
    assert main(["enrich", run.id, "--out", str(tmp_path / "terms.csv")]) == 0
    assert text in capsys.readouterr().err
    assert (pd.read_csv(tmp_path / "terms.csv")["caution"] == text).all()


def test_a_run_s_own_model_refuses_values_on_another_scale():
    cohort = with_uneven_depth(0, ratio=1, true_genes=20, genes=300)
    run, counts = analyse(cohort, RIDGE), cohort.expression.to_numpy()
    logs = run.preprocessor.transform(counts)
    assert np.mean(run.model().predict(logs) == run.splits.targets) > 0.95
    assert all(len(run.model().predict(sample[None])) == 1 for sample in logs[:10])
    for wrong in (counts[:, run.preprocessor.kept_], counts[:1, run.preprocessor.kept_], logs * np.log(2)):
        with pytest.raises(InputError, match="not on the scale"):
            run.model().predict(wrong)
