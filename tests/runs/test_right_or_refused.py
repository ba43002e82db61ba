"""Predictions are right or refused, a sheet changes none, and a validation holds no training patient."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from plat_core import (
    InputError,
    Settings,
    analyse,
    export_run,
    load_cohort,
    predict,
    read_cohort,
    read_measurements,
)
from plat_core.cli import main
from plat_core.models.baselines import RidgeClassifier
from tests.cohorts import as_cohort, planted
from tests.runs.test_predict_and_exchange import RIDGE, changed, part

MARKERS = ["ESR1", "CA12", "TFF1", "AGR2", "CCNE1", "TBC1D9", "SOX11", "VGLL1", "FOXC1", "GATA3"]


def markers(cohort):
    return changed(cohort, lambda values: values[MARKERS])


def calls(run, cohort):
    try:
        return predict(run, cohort).table["prediction"]
    except InputError:
        return pd.Series([None] * len(cohort.labels))


def renamed(cohort, ids):
    return replace(
        cohort, **{name: getattr(cohort, name).set_axis(ids) for name in ("expression", "samples", "labels")}
    )


@pytest.fixture(scope="module")
def halves(breast):
    genes = breast.expression.columns[::5].union(MARKERS)
    cohort = changed(breast, lambda values: values[genes])
    return part(cohort, slice(0, None, 2)), part(cohort, slice(1, None, 2))


@pytest.fixture(scope="module")
def run(halves, tmp_path_factory):
    return analyse(halves[0], Settings(models=("ridge",), folds=3), out=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def ten_gene_run(halves, tmp_path_factory):
    return analyse(markers(halves[0]), RIDGE, out=tmp_path_factory.mktemp("ten"))


@pytest.fixture(scope="module")
def uterus():
    return load_cohort("cptac_ucec")


@pytest.mark.parametrize("samples", [1, 2, 5, 20, 158])
def test_ten_markers_of_an_array_do_not_pass_for_sequencing(run, ten_gene_run, shared, samples):
    folder = shared / "cohorts" / "gse3143"
    arrays = read_cohort(folder / "expression.tsv.gz", folder / "samples.tsv", label="er_status")
    for each in (run, ten_gene_run):
        with pytest.raises(InputError, match="at least 30 of the run's genes"):
            predict(each, markers(part(arrays, slice(samples))))


def test_ten_markers_are_scored_on_their_platform_and_not_as_natural_logarithms(run, ten_gene_run, halves):
    panel = markers(halves[1])
    for each in (run, ten_gene_run):
        assert predict(each, panel, label="er_status").validation.metrics["balanced_accuracy"] > 0.85
        with pytest.raises(InputError, match="cannot be told"):
            predict(each, changed(panel, lambda values: values * np.log(2)))


def test_the_training_platform_is_scored_one_sample_at_a_time(run, halves):
    alone = pd.concat([calls(run, part(halves[1], [row])) for row in range(193)])
    assert alone.notna().mean() >= 0.98


def test_ten_genes_need_a_few_samples_to_show_their_platform(ten_gene_run, halves):
    with pytest.raises(InputError, match="give at least 5 samples together"):
        predict(ten_gene_run, part(halves[1], [0]))
    fives = pd.concat([calls(ten_gene_run, part(halves[1], rows)) for rows in np.arange(100).reshape(-1, 5)])
    assert fives.notna().mean() >= 0.95


def test_one_sample_of_the_training_platform_is_scored_on_another_scale(run, halves):
    linear = changed(halves[1], lambda values: 2**values)
    alone, together = (predict(run, part(linear, rows)).table for rows in ([0], slice(40)))
    assert alone["p_Positive"][0] == pytest.approx(together["p_Positive"][0])


@pytest.mark.parametrize("samples", [1, 2, 5, 9, 10, 14, 15, 100])
def test_another_tissue_is_refused_in_any_number(run, ten_gene_run, uterus, samples):
    for each in (run, ten_gene_run):
        with pytest.raises(InputError, match="tissue"):
            predict(each, part(uterus, slice(samples)))


@pytest.mark.parametrize("offset", [0, 2.5])
def test_samples_of_another_tissue_among_good_ones_get_no_call(run, halves, uterus, offset):
    good = part(halves[1], slice(10, 50))
    values = good.expression + np.random.default_rng(0).normal(0, offset, good.expression.shape[1])
    others = uterus.expression[:2].reindex(columns=values.columns)
    values.iloc[:2] = others.to_numpy(values.dtypes.iloc[0])
    assert list(np.flatnonzero(calls(run, replace(good, expression=values)).isna())) == [0, 1]


def test_a_sample_without_the_genes_that_matter_gets_no_call(run, halves):
    values = halves[1].expression.copy()
    values.iloc[0, run.preprocessor.kept_[np.argsort(-run.model().feature_importances_)[:300]]] = np.nan
    assert list(np.flatnonzero(calls(run, replace(halves[1], expression=values)).isna())) == [0]


def test_a_refit_quotes_the_auc_of_all_the_run_s_folds(run, halves):
    values, targets = (
        halves[0].expression[MARKERS].sort_index(axis=1).to_numpy(np.float32),
        run.splits.targets,
    )
    wins = []
    for fold in run.splits:
        model = RidgeClassifier().fit(
            values[fold.training_rows], fold.training_targets, fold.training_resampling
        )
        scores, truth = model.predict_proba(values[fold.test_rows])[:, 1], targets[fold.test_rows]
        wins += list(np.greater.outer(scores[truth == 1], scores[truth == 0]).flat)
    assert f"AUC of {np.mean(wins):.2f}." in " ".join(predict(run, markers(halves[1])).notices)


def test_a_panel_that_loses_much_of_the_run_s_accuracy_is_refused(tmp_path):
    values, targets = planted(200, 40)
    values[:, 10:20] += 0.35 * targets[:, None]
    cohort = as_cohort(values, targets)
    with pytest.raises(InputError, match="loses too much"):
        predict(analyse(cohort, RIDGE, out=tmp_path), part(cohort, genes=slice(10, None)))


@pytest.mark.parametrize("listed", [lambda labels: labels[:60], lambda labels: labels[labels == "Positive"]])
def test_a_sheet_changes_no_prediction_and_removes_no_row(run, halves, tmp_path, monkeypatch, listed):
    monkeypatch.chdir(tmp_path)
    offsets = np.random.default_rng(0).normal(0, 2, halves[1].expression.shape[1])
    (halves[1].expression + offsets).T.to_csv("new.csv")
    labels = listed(halves[1].labels)
    labels.to_csv("sheet.csv")
    prediction = predict(run, read_measurements("new.csv", "sheet.csv"), label="er_status")
    assert (prediction.method, len(prediction.validation.labels)) == ("aligned", len(labels))
    assert main(["predict", str(run.folder), "new.csv", "--out", "bare.csv"]) == 0
    assert main(["predict", str(run.folder), "new.csv", "--samples", "sheet.csv", "--out", "with.csv"]) == 0
    for name in ("bare.csv", "with.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(name), prediction.table, check_dtype=False, atol=1e-6)


def noisy(values):
    return values + np.random.default_rng(0).normal(0, 0.3, values.shape) * values.std().to_numpy()


@pytest.mark.parametrize(
    "change",
    [
        noisy,
        lambda values: 2 ** noisy(values),
        lambda values: noisy(values).iloc[:, ::20],
        lambda values: values[MARKERS],
    ],
)
def test_training_samples_are_recognised_under_other_names(run, halves, change):
    old, new = part(halves[0], slice(30)), part(halves[1], slice(60))
    mixed = replace(
        new,
        **{
            name: pd.concat([getattr(old, name), getattr(new, name)])
            for name in ("expression", "samples", "labels")
        },
    )
    mixed = renamed(changed(mixed, change), [f"x{number}" for number in range(90)])
    counted = predict(run, mixed, label="er_status").validation.labels.index
    assert counted.isin(mixed.labels.index[30:]).all()
    assert len(counted) >= 58


def test_a_barcode_gives_a_training_patient_away(run, halves):
    ids = [f"{halves[0].labels.index[0]}-06A", *halves[1].labels.index[1:]]
    validation = predict(run, renamed(halves[1], ids), label="er_status").validation
    assert (list(validation.labels.index), validation.external) == (ids[1:], True)


def visits(patients, *, name, seed):
    """A sample for each of ``patients``. One patient's samples are alike, but far from identical."""
    values, targets = np.random.default_rng(0).normal(8, 0.4, (200, 300)), np.arange(200) % 2
    values[:, :5] += 2 * targets[:, None]
    drawn = values[patients] + np.random.default_rng(seed).normal(size=(len(patients), 300))
    return as_cohort(drawn, targets[patients], patient=[name(patient) for patient in patients])


@pytest.mark.parametrize("name", ["P{}".format, "MRN4821{:03}".format])
def test_new_samples_of_training_patients_are_left_out(tmp_path, name):
    run = analyse(visits(np.arange(60) // 2, name=name, seed=1), RIDGE, out=tmp_path)
    later = visits(np.arange(20, 50), name=name, seed=2)
    validation = predict(run, later, label="status").validation
    assert (list(validation.labels.index), validation.external) == (list(later.labels.index[10:]), True)
    unnamed = predict(run, replace(later, samples=later.samples[["status"]]), label="status")
    assert not unnamed.validation.external
    assert "Add the run's column 'patient'" in unnamed.notices[-1]


def test_ids_that_only_coincide_leave_nobody_out(tmp_path):
    run = analyse(visits(np.arange(60) // 2, name=str, seed=1), RIDGE, out=tmp_path)
    others = visits(np.arange(100, 140), name=lambda patient: str(patient - 100), seed=2)
    validation = predict(run, others, label="status").validation
    assert (len(validation.labels), validation.external) == (40, True)


def test_what_could_not_be_checked_is_not_called_external(run, halves, tmp_path, monkeypatch, capsys):
    assert not predict(run, markers(halves[1]), label="er_status").validation.external
    monkeypatch.chdir(tmp_path)
    halves[0].expression.T.to_csv("old.csv")
    halves[0].labels.to_csv("sheet.csv")
    export_run(run, "run.zip")
    assert main(["predict", "run.zip", "old.csv", "--samples", "sheet.csv", "--out", "calls.csv"]) == 0
    printed = capsys.readouterr()
    assert "could not be checked" in printed.err
    assert "may include training patients" in printed.out
    assert "external" not in printed.out.lower()


def test_one_class_gives_no_measure_that_needs_two(run, halves):
    positives = part(halves[1], np.flatnonzero(halves[1].labels == "Positive"))
    metrics = predict(run, positives, label="er_status").validation.metrics
    assert {name for name, value in metrics.items() if not np.isnan(value)} == {
        "accuracy",
        "sensitivity",
        "brier",
    }


def test_the_calls_follow_from_the_file_s_own_thresholds(run, halves, tmp_path, capsys):
    halves[1].expression.T.to_csv(tmp_path / "new.csv")
    assert (
        main(["predict", str(run.folder), str(tmp_path / "new.csv"), "--out", str(tmp_path / "out.csv")]) == 0
    )
    table = pd.read_csv(tmp_path / "out.csv")
    assert ((table["p_Positive"] > table["threshold"]) == (table["prediction"] == "Positive")).all()
    assert f"threshold {np.mean(halves[0].labels == 'Positive'):.3f}" in capsys.readouterr().out

    cohort = as_cohort(*planted(90, 40, shares=[0.6, 0.25, 0.15], effect=1))
    table = predict(analyse(cohort, RIDGE, out=tmp_path / "three"), cohort).table
    multiples = table.filter(like="p_class").to_numpy() / table.filter(like="threshold_").to_numpy()
    assert [f"class{number}" for number in multiples.argmax(axis=1)] == list(table["prediction"])


@pytest.mark.parametrize("name", ["calls.csv", "calls.tsv", "calls.xlsx"])
def test_only_earlier_predictions_are_replaced(run, halves, tmp_path, capsys, name):
    out = tmp_path / name
    part(halves[1], slice(5)).expression.T.to_csv(tmp_path / "new.csv")
    words = ["predict", str(run.folder), str(tmp_path / "new.csv"), "--out", str(out)]
    assert [main(words), main(words)] == [0, 0]
    annotated = b"sample,prediction,p_Negative,p_Positive,threshold,my notes\n"
    for content in (halves[0].samples.to_csv().encode(), annotated, b"\xff\xd8\x00\x01", b"\n"):
        out.write_bytes(content)
        # The expression file is not there, so it was not looked at.
        assert main([*words[:2], "absent.csv", *words[3:]]) == 2
        assert "other than predictions" in capsys.readouterr().err
        assert out.read_bytes() == content


@pytest.mark.filterwarnings("ignore:The weights of")
def test_an_export_scores_with_the_first_model_that_it_holds(tmp_path):
    run = analyse(as_cohort(*planted(20)), Settings(models=("plat", "ridge"), folds=2), out=tmp_path / "run")
    new = as_cohort(*planted(20, seed=1))
    prediction = predict(export_run(run, tmp_path / "run.zip"), new)
    assert "exported without PLAT, so Ridge scores" in prediction.notices[0]
    pd.testing.assert_frame_equal(prediction.table, predict(run, new, model="ridge").table)
