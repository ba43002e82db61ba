import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
from scipy.special import expit

from plat_core import InputError, ModelOptions, PLATClassifier, Settings, analyse, open_run, run_check
from plat_core.cli import main
from plat_core.data.resampling import Resampling
from plat_core.evaluation.panel import learning_curve, panel_order, score_panels
from plat_core.evaluation.splits import split_cohort
from plat_core.explanation.controls import UNIFORM, change_parts
from plat_core.explanation.explainers import score_rankings
from plat_core.models.baselines import RidgeClassifier
from plat_core.runs.checks import CHECKS, check_readings, saved_check
from plat_core.runs.checks.comparison import overlap, overlaps
from plat_core.runs.checks.explainers import EXPLAINERS, scores_at_top
from plat_core.runs.checks.panel import panel_genes, smallest_panel
from plat_core.runs.checks.registry import start_check
from plat_core.runs.checks.shap_values import explain_new_sample, patient_waterfall, ranked_genes
from plat_core.runs.checks.stability import mean_agreement
from plat_core.runs.exchange import export_run, import_run
from plat_core.runs.gene_evidence import evidence_table, read_genes, search_genes
from plat_core.runs.predict import predict
from tests.cohorts import as_cohort, planted

TRUE = ["ESR1", "ENSG00000107485", "PGR", "ERBB2", "FOXA1", "TFF1"]
OF_PLAT = [name for name, check in CHECKS.items() if check.only in (None, "plat")]
QUICK = {"shuffles": 4, "repeats": 1, "samples": 12}
OPTIONS = ModelOptions(branches=2, dim=8)


def cohort(effect=1.5):
    return as_cohort(
        *planted(100, 50, effect=effect), genes=[*TRUE, *(f"noise{number}" for number in range(44))]
    )


@pytest.fixture(scope="module")
def run():
    made = analyse(cohort(), Settings(models=("plat", "elastic_net"), options=OPTIONS, folds=3))
    for name in OF_PLAT:
        run_check(made, name, **{option: QUICK[option] for option in CHECKS[name].counts})
    return made


def test_shuffled_labels_score_far_below_the_real_ones(run):
    results = saved_check(run, "permutation")
    assert results.record["observed"] == pytest.approx(run.metrics["roc_auc"][0])
    assert results.record["p_value"] == 1 / 5
    assert results.table("shuffles")["roc_auc"].mean() == pytest.approx(0.5, abs=0.15)


def test_true_genes_come_back_and_noise_does_not(run):
    table = evidence_table(run).set_index("gene")
    returns = table[["seeds_returns", "halves_returns", "marker_halves_returns"]]
    assert (returns.loc[TRUE] == 1).all(axis=None)
    assert (returns.drop(TRUE).mean() < 0.1).all()
    agreement = mean_agreement(saved_check(run, "stability"))
    assert (agreement["shared"] >= 6).all()
    assert agreement["chance"].tolist() == [10 * 10 / 50] * 3


def test_genes_that_a_sparse_model_ignores_do_not_count_as_agreement():
    few = analyse(as_cohort(*planted(60, 250, effect=6)), Settings(models=("elastic_net",), folds=2))
    used = evidence_table(few)["attribution_rank"].notna().sum()
    assert used < 40
    assert mean_agreement(run_check(few, "stability", repeats=1)).loc["seeds", "length"] < 40


def test_the_model_needs_its_top_genes_and_no_random_list_does_as_well(run):
    results = saved_check(run, "controls")
    removal, lists = results.table("removal").set_index("genes").loc[10], results.table("lists")
    assert results.record["roc_auc"] == pytest.approx(run.metrics["roc_auc"][0])
    assert removal["roc_auc"] < 0.75 < 0.9 < removal["random_auc"]
    assert removal["separation"] < 0.2 < 0.6 < removal["random_separation"]
    assert lists["roc_auc"][0] > lists["roc_auc"][1:].quantile(0.9)
    assert "It needs them." in check_readings(run, "controls")[0]


def test_changed_parts_equal_networks_whose_weights_were_changed():
    values, targets = planted()
    model = PLATClassifier(branches=2, dim=8).fit(values, targets)
    queries = (np.arange(3 * 8) < 8)[:, None]
    model.weights_["attend.weight"] *= np.where(queries, 300, 1)
    changed, weights = dict(change_parts(model, model.standardise(values))), model.weights_
    assert changed[UNIFORM] != pytest.approx(model.predict_proba(values), abs=1e-4)

    model.weights_ = weights | {name: weights[name] * ~queries for name in ("attend.weight", "attend.bias")}
    assert changed[UNIFORM] == pytest.approx(model.predict_proba(values), abs=1e-5)
    model.weights_ = weights | {"first.weight": weights["first.weight"] * (np.arange(16) % 2 == 0)[:, None]}
    assert changed["Without branch 2"] == pytest.approx(model.predict_proba(values), abs=1e-5)


def test_every_explainer_beats_chance_on_a_planted_signal(run):
    scores = scores_at_top(saved_check(run, "explainers"))
    assert set(scores.index) == set(EXPLAINERS)
    assert (scores["precision"] > 10 / 50).all()
    assert scores["precision"]["t_test"] >= 0.7


def test_precision_and_recall_count_empty_places_as_misses():
    curve = score_rankings({"short": np.array([7, 1, 3])}, np.array([3, 7, 8, 9]), longest=4)
    assert curve["precision"].tolist() == [1, 1 / 2, 2 / 3, 2 / 4]
    assert curve["recall"].tolist() == [1 / 4, 1 / 4, 2 / 4, 2 / 4]


def test_shap_finds_the_true_genes_and_a_waterfall_ends_at_the_prediction(run):
    results = saved_check(run, "shap")
    assert set(ranked_genes(results, "class1").index[:6]) == set(TRUE)
    stored = patient_waterfall(results, "sample000", "class1")
    fresh = explain_new_sample(run.folder, cohort(), sample="sample000")["class1"]
    predicted = predict(run, cohort()).table["p_class1"][0]
    for waterfall in (stored, fresh):
        assert expit(waterfall.base + waterfall.steps["shap"].sum() + waterfall.rest) == pytest.approx(
            predicted, abs=1e-4
        )
    assert fresh.steps.to_numpy() == pytest.approx(stored.steps.to_numpy(), abs=1e-4)


def test_overlap_by_chance_is_that_of_random_lists(run):
    generator = np.random.default_rng(0)
    shared = generator.hypergeometric(30, 170, 20, size=200_000)
    found = overlap(list(range(30)), list(range(25, 45)), 200)
    assert (found["jaccard"], found["overlap"]) == (5 / 45, 5 / 20)
    assert found["chance_jaccard"] == pytest.approx(np.mean(shared / (50 - shared)), rel=0.01)
    assert found["p_value"] == pytest.approx(np.mean(shared >= 5), rel=0.03)
    assert overlaps(run, saved_check(run, "comparison"), "class1")["shared"].min() >= 6


def test_the_smallest_good_panel_is_made_of_true_genes(run):
    results = saved_check(run, "panel")
    size = smallest_panel(results)
    assert 1 < size <= 7
    assert set(panel_genes(run, results, min(size, 6))["gene"]) <= set(TRUE)
    assert results.table("curve")["genes"].max() == 50


def test_panels_chosen_from_noise_score_at_chance():
    noise = as_cohort(*planted(80, 2000, effect=0))
    splits = split_cohort(noise, classes=noise.classes)
    assert score_panels("ridge", OPTIONS, splits, margin=0)[0]["roc_auc"].mean() == pytest.approx(
        0.5, abs=0.12
    )


def test_a_panel_s_quoted_score_does_not_gain_from_the_choice_of_its_size():
    gains = []
    for seed in range(8):
        noise = as_cohort(*planted(40, 200, effect=0, seed=seed))
        curve, _, picked = score_panels(
            "ridge", OPTIONS, split_cohort(noise, classes=noise.classes), margin=-1
        )
        gains.append(np.array([curve["roc_auc"].max(), picked["roc_auc"]]) - curve["roc_auc"].mean())
    best, quoted = np.mean(gains, axis=0)
    assert quoted < 0.03 < 0.08 < best


def test_classes_take_turns_to_fill_a_panel():
    assert panel_order(np.array([[9, 8, 7, 0], [0.3, 0, 0.1, 0.2]])).tolist() == [0, 1, 3, 2]


def test_the_learning_curve_rises_and_takes_patients_whole(monkeypatch):
    values, targets = planted(160, 200, effect=1)
    rows = np.repeat(np.arange(160), 2)
    twice = as_cohort(values[rows], targets[rows])
    splits, seen = split_cohort(twice, classes=twice.classes, resampling=Resampling.of(rows), folds=2), []
    fit = RidgeClassifier.fit
    monkeypatch.setattr(
        RidgeClassifier,
        "fit",
        lambda self, *data, **options: seen.append(data[2].patients) or fit(self, *data, **options),
    )
    curve = learning_curve("ridge", OPTIONS, splits, whole=np.eye(2)[splits.targets], repeats=1)
    assert curve["patients"].tolist() == [6, 10, 20, 40, 60, 80]
    assert curve["roc_auc"][4] > curve["roc_auc"][0] + 0.1
    assert all(set(np.unique(groups, return_counts=True)[1]) == {2} for groups in seen)


def test_the_gene_table_has_directions_fold_changes_and_links(run):
    table = evidence_table(run)
    assert set(table["gene"][:6]) == set(TRUE)
    first, by_id = search_genes(table, "esr1").iloc[0], search_genes(table, "gata3").iloc[0]
    assert (first["direction"], by_id["gene"]) == ("lower", "ENSG00000107485")
    assert first["log2_fold_change"] == pytest.approx(-1.5, abs=0.5)
    assert first["ncbi"].endswith("/gene/2099")
    assert first["ensembl"].endswith("/ENSG00000091831")
    assert search_genes(table, "noise1, (")["gene"].iloc[0] == "noise1"
    assert search_genes(table, "noise")["ncbi"].isna().all()


def test_without_a_signal_no_gene_or_panel_is_offered():
    empty = analyse(cohort(effect=0), Settings(models=("ridge",), folds=3))
    run_check(empty, "panel")
    assert "no gene is reliable" in read_genes(empty)
    assert "no panel" in check_readings(empty, "panel")[0]


def test_an_export_keeps_the_readings_and_none_of_the_patients(run, tmp_path):
    exported = import_run(export_run(run, tmp_path / "run.zip"))
    assert not [name for name in zipfile.ZipFile(tmp_path / "run.zip").namelist() if "/patients/" in name]
    for name in OF_PLAT:
        assert check_readings(exported, name) == check_readings(run, name) != []
        results = saved_check(exported, name)
        tables = [path.stem for path in results.folder.glob("*.parquet")]
        assert not any("sample0" in results.table(table).to_csv() for table in tables)
    with pytest.raises(InputError, match="exported without"):
        run_check(exported, "panel")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("shop", {}, "no check called 'shop'"),
        ("shap", {"model": "mlp"}, "no model 'mlp'"),
        ("panel", {"shuffles": 3}, "no number of shuffles"),
        ("permutation", {"shuffles": 0}, "from 1 to"),
    ],
)
def test_a_wrong_request_is_refused(run, name, options, message):
    with pytest.raises(InputError, match=message):
        run_check(run, name, **options)


def test_the_command_runs_a_check_for_the_chosen_model(run, capsys):
    assert main(["check", run.id, "permutation", "--model", "elastic_net", "--shuffles", "2"]) == 0
    assert "None of 2 shuffles" in capsys.readouterr().out
    assert main(["check", run.id]) == 0
    assert "None of 4 shuffles" in capsys.readouterr().out


def test_a_job_uses_its_own_device_and_saves_its_check_with_the_run():
    elsewhere = analyse(cohort(), Settings(models=("plat",), options=OPTIONS, folds=2))
    elsewhere.record["settings"]["options"]["device"] = "cuda:7"
    job = start_check(elsewhere.rename("From another machine"), "panel")
    while job.status().active:
        time.sleep(0.1)
    assert (job.status().state, job.status().error) == ("done", "")
    assert smallest_panel(saved_check(open_run(elsewhere.id), "panel"))


def test_readings_load_neither_torch_nor_shap(run):
    script = (
        "import sys; from plat_core.cli import main; import plat_core.ui.shap_values, plat_core.ui.controls;"
        f"main(['check', '{run.id}']); assert not {{'torch', 'shap'}} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_model_with_no_genes_is_not_called_stable():
    flat = analyse(as_cohort(*planted(40, 60, effect=0)), Settings(models=("elastic_net",), folds=2))
    assert not flat.table("genes/elastic_net")["attribution"].any()
    run_check(flat, "stability", repeats=2)
    assert check_readings(flat, "stability") == ["The model uses no gene at all, so none can come back."]


def test_a_curve_that_spans_few_patients_is_not_called_level():
    tiny = analyse(as_cohort(*planted(14, 10, effect=5)), Settings(models=("ridge",), folds=2))
    assert run_check(tiny, "patients").table("curve")["patients"].tolist() == [6, 7]
    assert "cannot say whether more would help" in check_readings(tiny, "patients")[0]


def test_a_check_that_cannot_run_is_refused_before_the_others_start(run, capsys):
    assert main(["check", str(run.folder), "patients", "hybrid", "--model", "elastic_net"]) == 2
    assert "needs BAH" in capsys.readouterr().err
    assert saved_check(run, "patients", "elastic_net") is None
