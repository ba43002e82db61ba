import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from plat_core import InputError, load_cohort, read_cohort, simulate
from plat_core.cli import main
from plat_core.data.cohort import Cohort
from plat_core.data.gene_ids import map_genes
from plat_core.figures.prediction import probabilities_figure
from plat_core.inference.scores import StoredModel
from plat_core.models.registry import MODELS, ModelOptions, make_model, model_logits
from plat_core.runs.catalogue import run_folders
from plat_core.runs.exchange import export_run, import_run
from plat_core.runs.fitted import map_state, save_fitted
from plat_core.runs.pipeline import analyse
from plat_core.runs.predict import predict, predict_without_training_libraries
from plat_core.runs.settings import Settings
from tests.cohorts import planted

RIDGE = Settings(models=("ridge",), folds=2)


def part(cohort, rows=slice(None), genes=slice(None)):
    expression = cohort.expression.iloc[rows, genes]
    return replace(
        cohort, expression=expression, samples=cohort.samples.iloc[rows], labels=cohort.labels.iloc[rows]
    )


def changed(cohort, change):
    return replace(cohort, expression=change(cohort.expression))


def positive(prediction):
    return prediction.table.iloc[:, 3].to_numpy()


@pytest.fixture(scope="module")
def old(breast):
    cohort = part(breast, slice(0, None, 2), slice(0, None, 5))
    return replace(cohort, arguments=[f"{sample}.txt" for sample in cohort.labels.index[:3]])


@pytest.fixture(scope="module")
def new(breast):
    return part(breast, slice(1, None, 2), slice(0, None, 5))


@pytest.fixture(scope="module")
def run(old, tmp_path_factory):
    return analyse(old, Settings(models=("ridge", "plat"), folds=2), out=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def exported(run, tmp_path_factory):
    return export_run(run, tmp_path_factory.mktemp("export") / "run.zip")


@pytest.mark.parametrize("model", ["ridge", "plat"])
def test_the_same_platform_is_scored_by_the_stored_model(run, new, model):
    prediction = predict(run.folder, new, model=model)
    expected = run.model(model).predict_proba(run.preprocessor.transform(new.expression))
    assert list(prediction.table) == ["sample", "prediction", "p_Negative", "p_Positive", "threshold"]
    np.testing.assert_allclose(prediction.table.iloc[:, 2:4], expected, atol=1e-6)
    assert ((prediction.table["prediction"] == "Positive") == (expected[:, 1] > run.shares[1])).all()
    assert (prediction.method, prediction.notices) == ("stored", [])


@pytest.mark.parametrize("name", [name for name, entry in MODELS.items() if entry.inference])
def test_a_model_s_stored_arrays_score_as_the_model_does(name, tmp_path):
    values, targets = planted(45, 30, classes=3)
    model = make_model(name, ModelOptions(epochs=1)).fit(values, targets)
    save_fitted(model, tmp_path / name)
    stored = StoredModel(map_state(tmp_path / name), model_logits(name))
    np.testing.assert_allclose(stored.predict_proba(values), model.predict_proba(values), atol=1e-5)


def test_the_command_loads_no_library_for_training(run, new, tmp_path):
    new.expression.T.to_csv(tmp_path / "new.csv")
    new.samples.to_csv(tmp_path / "sheet.csv")
    program = "import sys; from plat_core.cli import main; print(main(sys.argv[1:]), *sys.modules)"
    words = [
        "predict",
        run.folder,
        "new.csv",
        "--samples",
        "sheet.csv",
        "--model",
        "plat",
        "--out",
        "out.csv",
    ]
    done = subprocess.run(
        [sys.executable, "-c", program, *words], cwd=tmp_path, capture_output=True, check=True
    )
    status, *loaded = done.stdout.decode().splitlines()[-1].split()
    assert status == "0"
    assert not {"torch", "sklearn"} & set(loaded)


def test_the_page_s_way_predicts_the_same_or_declines(run, new):
    quick = partial(predict_without_training_libraries, run, model="plat", label=None)
    pd.testing.assert_frame_equal(quick(new).table, predict(run, new, model="plat").table)
    assert quick(part(new, genes=slice(0, None, 3))) is None
    assert quick(changed(new, lambda values: 2**values)) is None


def test_weights_that_change_after_a_prediction_are_refused(run, new, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "copy")
    predict(folder, new, model="plat")
    weights = folder / "models" / "plat" / "weights.safetensors"
    with weights.open("r+b") as file:
        file.seek(weights.stat().st_size // 2)
        file.write(b"damage")
    with pytest.raises(InputError, match=r"weights\.safetensors is missing or has changed"):
        predict(folder, new, model="plat")


@pytest.mark.parametrize("layout", ["C", "F"])
def test_infinities_count_as_gaps_and_the_given_values_stay_as_they_are(run, new, layout):
    def with_odd_cells(value):
        values = new.expression.to_numpy(np.float32).copy(layout)
        values[::4, ::50] = value
        return changed(new, lambda given: pd.DataFrame(values, given.index, given.columns, copy=False))

    infinite = with_odd_cells(-np.inf)
    pd.testing.assert_frame_equal(predict(run, infinite).table, predict(run, with_odd_cells(np.nan)).table)
    pd.testing.assert_frame_equal(infinite.expression, with_odd_cells(-np.inf).expression)


def test_gene_order_id_type_and_company_change_nothing(run, new):
    expected = positive(predict(run, new))
    ids = map_genes(new.expression.columns).table["ensembl"].dropna().drop_duplicates(keep=False) + ".7"
    renamed = changed(part(new, genes=slice(None, None, -1)), lambda values: values.rename(columns=ids))
    np.testing.assert_allclose(positive(predict(run, renamed)), expected, atol=1e-5)
    for rows in ([0], [7], np.flatnonzero(new.labels == "Negative")):
        np.testing.assert_allclose(positive(predict(run, part(new, rows))), expected[rows], atol=1e-5)


def test_the_depth_of_counts_changes_nothing(old, new, tmp_path):
    old, new = (
        replace(changed(each, lambda values: np.rint(2**values - 1)), scale="counts") for each in (old, new)
    )
    run = analyse(old, RIDGE, out=tmp_path)
    factors = np.random.default_rng(0).uniform(0.5, 2, (len(new.labels), 1))
    deeper = replace(changed(new, lambda values: values * factors), scale="linear")
    np.testing.assert_allclose(positive(predict(run, deeper)), positive(predict(run, new)), atol=1e-4)


def test_a_few_missing_genes_are_named_and_imputed(run, new):
    weakest = new.expression.columns[run.preprocessor.kept_[np.argsort(run.model().feature_importances_)[:3]]]
    prediction = predict(run, changed(new, lambda values: values.drop(columns=weakest)))
    assert (prediction.method, prediction.missing_genes) == ("stored", list(weakest[::-1]))
    assert weakest[0] in prediction.notices[0]


@pytest.mark.parametrize(
    ("change", "method"),
    [(lambda values: values.iloc[:, ::3], "refitted"), (lambda values: 2**values, "aligned")],
)
def test_fewer_genes_or_another_scale_bring_a_refit_that_works(run, new, change, method):
    prediction = predict(run, changed(new, change), label="er_status")
    assert prediction.method == method
    assert any("was refitted" in notice for notice in prediction.notices)
    assert prediction.validation.metrics["balanced_accuracy"] > 0.85


def test_a_fresh_simulated_draw_is_the_same_platform(tmp_path):
    simulation = simulate(n=60, p=200, seed=0)
    run = analyse(simulation.cohort, RIDGE, out=tmp_path)
    prediction = predict(run, simulation.draw(n=200, seed=1), label=run.label)
    assert (prediction.method, len(prediction.validation.labels)) == ("stored", 200)


def test_validation_matches_scikit_learn_and_moves_no_prediction(run, new):
    prediction = predict(run, new, label="ER_status")
    metrics = prediction.validation.metrics
    assert metrics["roc_auc"] == pytest.approx(roc_auc_score(new.labels, positive(prediction)))
    assert metrics["balanced_accuracy"] == pytest.approx(
        balanced_accuracy_score(new.labels, prediction.table["prediction"])
    )
    pd.testing.assert_frame_equal(prediction.table, predict(run, new).table)
    figure = probabilities_figure(
        prediction.table, run.classes, run.shares, labels=prediction.validation.labels
    )
    crosses = sum(len(trace.x) for trace in figure.data if trace.marker.symbol == "x")
    assert crosses == (prediction.table["prediction"] != new.labels.to_numpy()).sum()


def test_training_samples_are_no_external_validation(run, breast, new):
    prediction = predict(run, breast, label="er_status")
    assert list(prediction.validation.labels.index) == list(new.labels.index)
    assert "the run was trained on" in prediction.notices[-1]


def test_labels_of_other_names_are_refused(run, new):
    with pytest.raises(InputError, match="none of the run's classes"):
        predict(run, new, label="pam50")


def test_empty_and_scrambled_samples_get_no_prediction(run, new):
    values = new.expression.copy()
    values.iloc[0], values.iloc[1], values.iloc[2] = 0, np.nan, values.iloc[2].to_numpy()[::-1]
    table = predict(run, replace(new, expression=values)).table
    assert list(np.flatnonzero(table["prediction"].isna())) == [0, 1, 2]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda values: values.add_prefix("probe"), "has 0 of the run's"),
        (lambda values: values.set_axis(values.columns[::-1], axis=1), "gene names do not belong"),
        (lambda values: (values - values.mean()) / values.std(), "z-scores"),
        (lambda values: values * 0, "Every sample is empty"),
    ],
)
def test_nonsense_is_refused_with_the_reason(run, new, change, reason):
    with pytest.raises(InputError, match=reason):
        predict(run, changed(new, change))


def test_another_tissue_is_refused(run):
    with pytest.raises(InputError, match="another tissue"):
        predict(run, load_cohort("cptac_ucec"))


def test_shared_genes_that_carry_no_signal_are_refused(tmp_path):
    labels = pd.Series(["a", "b"] * 30, index=[f"s{number}" for number in range(60)], name="group")
    expression = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 100)), labels.index).add_prefix("g")
    expression.iloc[::2, :10] += 3
    cohort = Cohort(expression=expression, samples=labels.to_frame(), labels=labels, scale="log")
    with pytest.raises(InputError, match="not clearly better than chance"):
        predict(analyse(cohort, RIDGE, out=tmp_path), part(cohort, genes=slice(10, None)))


def test_receptor_status_transfers_to_three_array_cohorts(breast, shared, tmp_path):
    run, areas = analyse(breast, Settings(models=("plat",), folds=2), out=tmp_path), []
    for name in ("gse3143", "expo", "vdx"):
        folder = shared / "cohorts" / name
        cohort = read_cohort(folder / "expression.tsv.gz", folder / "samples.tsv", label="er_status")
        metrics = predict(run, cohort, label="er_status").validation.metrics
        areas.append(metrics["roc_auc"])
        assert metrics["balanced_accuracy"] >= 0.78
        negative = predict(run, part(cohort, np.flatnonzero(cohort.labels == "Negative")))
        assert (negative.table["prediction"] == "Negative").mean() > 0.7
    assert np.mean(areas) >= 0.88


def test_an_export_holds_no_patient_s_id_or_values(run, old, exported):
    imported = import_run(exported)
    assert not imported.has_patients
    for path in filter(lambda path: path.is_file(), imported.folder.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".parquet":
            content = pd.read_parquet(path).to_csv().encode()
        assert b"TCGA-" not in content
        assert old.expression.to_numpy(np.float32)[0, :8].tobytes() not in content
        assert old.expression.to_numpy()[:8, 0].tobytes() not in content
    pd.testing.assert_frame_equal(imported.metrics, run.metrics)


def test_an_export_predicts_the_same_but_refuses_a_refit(run, new, exported, tmp_path):
    again = export_run(import_run(exported), tmp_path / "again.zip", include_patients=True)
    for file in (exported, again):
        pd.testing.assert_frame_equal(
            predict(file, new, model="plat").table, predict(run, new, model="plat").table
        )
    for change in (lambda values: values.iloc[:, ::3], lambda values: 2**values):
        with pytest.raises(InputError, match="exported without them"):
            predict(exported, changed(new, change))


def test_with_consent_an_export_can_be_refitted_and_keeps_its_checks(run, new, tmp_path):
    table = pd.DataFrame({"value": [1]})
    run.save_check("trial", {}, {"summary": table, "patients/each": table})
    (run.folder / "notes.csv").write_text("left here by someone")
    whole = import_run(export_run(run, tmp_path / "whole.zip", include_patients=True))
    fewer = part(new, genes=slice(0, None, 3))
    pd.testing.assert_frame_equal(predict(whole, fewer).table, predict(run, fewer).table)
    assert whole.check("trial").has("patients/each")
    assert not (whole.folder / "notes.csv").exists()
    bare = import_run(export_run(run, tmp_path / "bare.zip")).check("trial")
    assert bare.has("summary")
    assert not bare.has("patients/each")


def rewritten(source, target, changes):
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in ({name: original.read(name) for name in original.namelist()} | changes).items():
            if content is not None:
                archive.writestr(name, content)
    return target


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"../outside.json": "{}"}, "it holds '../outside.json'"),
        ({"..\\outside.json": "{}"}, "it holds"),
        ({"model.pkl": "x"}, "it holds 'model.pkl'"),
        ({"record.json": None}, "no record.json"),
        ({"record.json": "[]"}, "odd.zip is damaged"),
        ({"record.json": json.dumps({"format": 99, "files": {}})}, "newer PLAT"),
        ({"metrics.csv": "model"}, "odd.zip is damaged: metrics.csv"),
        ({"preprocessor/state.json": None}, "state.json is missing"),
    ],
)
def test_an_odd_archive_is_refused_and_leaves_nothing(exported, plat_home, tmp_path, changes, reason):
    run_folders()
    before = set(plat_home.rglob("*"))
    with pytest.raises(InputError, match=reason):
        import_run(rewritten(exported, tmp_path / "odd.zip", changes))
    assert set(plat_home.rglob("*")) == before


def test_a_cut_file_and_one_that_swells_are_refused(exported, tmp_path):
    (tmp_path / "cut.zip").write_bytes(exported.read_bytes()[:5000])
    with pytest.raises(InputError, match="not a run that PLAT exported"):
        import_run(tmp_path / "cut.zip")
    with zipfile.ZipFile(tmp_path / "swells.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("record.json", bytes(2**23))
    with pytest.raises(InputError, match="would unpack to"):
        import_run(tmp_path / "swells.zip")


def test_the_commands_export_import_and_predict(run, new, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    new.expression.T.to_csv("new.csv")
    new.samples.to_csv("sheet.csv")
    assert main(["export", str(run.folder), "--out", "run.zip"]) == 0
    assert main(["import", "run.zip"]) == 0
    imported = capsys.readouterr().out.split()[-1].rstrip(".")
    for name in (imported, "run.zip"):
        assert main(["predict", name, "new.csv", "--samples", "sheet.csv", "--out", "calls.csv"]) == 0
        np.testing.assert_allclose(
            pd.read_csv("calls.csv")["p_Positive"], positive(predict(run, new)), atol=1e-6
        )
        assert "ROC-AUC" in capsys.readouterr().out
    assert main(["predict", "run.zip", "new.csv", "--out", "new.csv"]) == 2


@pytest.mark.parametrize(
    ("name", "read"), [("calls.tsv", partial(pd.read_csv, sep="\t")), ("calls.xlsx", pd.read_excel)]
)
def test_predictions_are_written_in_the_format_that_their_name_says(run, new, tmp_path, name, read):
    new.expression.T.to_csv(tmp_path / "new.csv")
    assert main(["predict", str(run.folder), str(tmp_path / "new.csv"), "--out", str(tmp_path / name)]) == 0
    np.testing.assert_allclose(read(tmp_path / name)["p_Positive"], positive(predict(run, new)), atol=1e-6)


def test_an_output_never_replaces_the_run_the_data_or_a_folder(run, new, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(run.folder, "run")
    (tmp_path / "data").mkdir()
    new.expression.T.to_csv("data/new.csv")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for out in ("run/metrics.csv", "data/new.csv", "data"):
        assert main(["predict", "run", "data", "--out", out]) == 2
        assert main(["export", "run", "--out", out]) == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
