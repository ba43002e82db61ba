import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from plat_core import InputError, RidgeClassifier, open_study, run_study, simulate
from plat_core.cli import build_parser, main
from plat_core.evaluation.grid import GRID, best_sizes
from plat_core.figures import studies as figures
from plat_core.studies import tasks, workers
from plat_core.studies.cohorts import Samples, from_arrays, to_arrays
from plat_core.studies.protocols import PROTOCOLS, Scenario, choose_study
from plat_core.studies.report import report
from plat_core.studies.statistics import paired_test, samples_for

pytestmark = pytest.mark.usefixtures("in_process")

FORMAT_1 = Path(__file__).parents[1] / "files" / "study_format_1"
SMALL = {"p": 80, "n": 40, "seeds": 1, "device": "cpu"}


def legend(figure):
    return " ".join(str(item.name) for item in (*figure.data, *figure.layout.shapes))


def test_a_search_refits_each_cohorts_winner_and_ablation_reuses_it(tmp_path, capsys):
    results = run_study("search", tmp_path, **SMALL | {"seeds": 2, "epochs": 1})
    assert results.search.groupby("seed").size().tolist() == [len(GRID)] * 2
    for row in results.scores.query("model == 'plat'").itertuples():
        best = best_sizes(results.search[results.search["seed"] == row.seed])
        assert (row.branches, row.dim, row.heads) == (best.branches, best.dim, best.heads)

    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("tasks/*")}
    options = ["--p=80", "--n=40", "--seeds=2", "--epochs=1", "--device=cpu", f"--out={tmp_path}"]
    assert main(["study", "ablation", *options]) == 0
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("tasks/*")} == before
    four = results.search.query("branches == 4")["roc_auc"].mean()
    assert f"| q = 4 | {four:.3f}" in capsys.readouterr().out
    assert "Ridge" in legend(figure := figures.ablation_figure(results.ablation, results.summary, "heads"))
    assert "Bayes ceiling" in legend(figure)
    fresh = results.summary["fresh_roc_auc"].tolist()
    assert [trace.y[0] for trace in figure.data if trace.yaxis == "y2"] == fresh and not figure.layout.shapes
    assert (
        f"PLAT at its best size {fresh[0]:.3f}, Ridge {fresh[1]:.3f}"
        in figures.sizes_figure(results.search, results.summary).layout.title.text
    )


def test_a_search_never_sees_the_test_part():
    study = choose_study("search")
    arrays = tasks.prepare_search(study, Scenario(80, 0.1, 0.25, 40), 0, "cpu").arrays
    samples = from_arrays(arrays.pop("cohort"))[1]
    training, test = Samples(np.arange(40), samples.targets).split(0)
    assert sorted([*training.counts, *test.counts]) == list(range(40))
    assert test.targets.mean() == pytest.approx(samples.targets.mean(), abs=1 / 8)
    assert [len(fold["inputs"]) for fold in arrays.values()] == [32] * 5
    assert (sum(fold["tested"].astype(int) for fold in arrays.values()) == 1).all()


def test_scores_are_those_of_fitting_and_testing_by_hand(tmp_path):
    results = run_study("compare", tmp_path, **SMALL | {"n": 100})
    scores = results.scores.set_index("model")
    simulation = simulate(n=100, p=80)
    training, test = from_arrays(to_arrays(simulation))[1].split(0)
    ridge = RidgeClassifier().fit(np.log1p(training.counts), training.targets)
    by_hand = roc_auc_score(test.targets, ridge.predict_proba(np.log1p(test.counts))[:, 1])
    assert scores.loc["ridge", "roc_auc"] == pytest.approx(by_hand)
    assert scores.loc["ceiling", "fresh_roc_auc"] == pytest.approx(simulation.bayes_auc, abs=0.03)
    assert scores["fresh_roc_auc"].idxmax() == "ceiling"
    assert scores["fresh_roc_auc"].min() > 0.6
    assert "published_roc_auc" not in results.summary


def test_in_a_sweep_more_samples_learn_more_of_the_same_population(tmp_path):
    results = run_study("sweep", tmp_path, p=200, r=[0.1, 0.2], n=[40, 640], seeds=1, device="cpu")
    means = results.summary.groupby(["model", "n"])[["fresh_roc_auc", "difference_recovery"]].mean()
    assert (means.loc["plat", 640] > means.loc["plat", 40] + 0.05).all()
    assert means.loc["ceiling", "fresh_roc_auc"].nunique() == 1
    halfway = results.summary.query("model == 'plat' and r == 0.1")["fresh_roc_auc"].mean()
    assert results.samples_needed_for(halfway).iloc[0][["reach", "n"]].tolist() == ["about", 160]
    assert len(figures.heatmaps_figure(results.summary, "n", "r", "fresh_roc_auc").data) == 3
    assert len(report(results).tables["Samples needed for a ROC-AUC"]) == 4


def test_gene_recovery_is_whole_for_the_truth_and_nil_for_its_opposite():
    population = from_arrays(to_arrays(simulate(n=40, p=80)))[0]
    planted = population.genes.informative.astype(float)
    assert population.recovery(planted)["planted_recovery"] == 1
    assert population.recovery(1 - planted)["planted_recovery"] == 0
    assert population.recovery(np.abs(population.class_difference))["difference_recovery"] == 1


def test_a_scenario_that_cannot_be_calibrated_is_left_out_with_a_notice(tmp_path, monkeypatch):
    def refuse(*, r, **settings):
        if r == 0.05:
            raise InputError("It cannot be reached.")
        return simulate(r=r, **settings)

    monkeypatch.setattr(tasks, "simulate", refuse)
    results = run_study("sparsity", tmp_path, r=[0.05, 0.1], **SMALL)
    assert results.notices == ["Seed 0 was left out. It cannot be reached."]
    assert set(results.scores["r"]) == {0.1}
    with pytest.raises(InputError, match="No cohort could be simulated"):
        run_study("sparsity", tmp_path / "none", r=0.05, **SMALL)
    assert list(report(results).tables["Accuracy on fresh samples"])[1:] == [
        "MLP",
        "PLAT",
        "Ridge",
        "Bayes ceiling",
    ]


def test_the_light_networks_are_near_the_published_sizes(tmp_path):
    results = run_study("lightweight", tmp_path, seeds=1, epochs=1, device="cpu")
    counts = results.summary.set_index("model")["parameters"]
    assert counts["mlp"] == 128_257
    assert counts.filter(like="plat").tolist() == pytest.approx([15_000, 30_000, 64_000, 133_000], rel=0.1)
    assert "Bayes ceiling" in legend(figures.parameters_figure(results.summary, "roc_auc"))


def test_breast_sets_default_plat_beside_the_published_best_ridge_and_esr1(tmp_path):
    results = run_study("breast", tmp_path, seeds=1, epochs=5, models="plat", device="cpu")
    scores = results.summary.set_index("model")
    assert list(scores.index) == ["plat", "ridge", "plat_default", "esr1"]
    assert scores.loc["esr1", "parameters"] == 2
    assert scores["roc_auc"].min() > 0.85
    gap = abs(round(scores.loc["plat_default", "roc_auc"], 3) - 0.949)
    assert f"{gap:.3f}" in report(results).findings[0]


def test_only_a_missing_or_damaged_task_is_repeated(tmp_path):
    settings = SMALL | {"seeds": 3, "models": "ridge"}
    first = run_study("compare", tmp_path, **settings).scores
    kept, lost, damaged = sorted(tmp_path.glob("tasks/*.json"))
    written = kept.stat().st_mtime_ns
    lost.unlink()
    damaged.write_text("{")
    steps = []
    again = run_study("compare", tmp_path, progress=lambda *step: steps.append(step), **settings)
    pd.testing.assert_frame_equal(again.scores, first)
    assert kept.stat().st_mtime_ns == written
    assert [share for share, _ in steps] == pytest.approx([0, 1 / 3, 2 / 3, 1, 1])
    assert "s left" in steps[2][1]


def test_each_gpu_gets_one_worker_and_its_turn_of_the_tasks(tmp_path, monkeypatch):
    started, devices, start, score = [], [], workers.worker_pool, tasks.score_scenario
    monkeypatch.setattr(workers, "worker_pool", lambda count, threads: started.append(count) or start(1, 1))
    monkeypatch.setattr(tasks, "survey", lambda study, device: ["cuda:0", "cuda:1"])
    monkeypatch.setattr(
        tasks, "score_scenario", lambda device, **rest: devices.append(device) or score(device="cpu", **rest)
    )
    run_study("compare", tmp_path, p=80, n=40, seeds=2, models="ridge", workers=3, device="cuda")
    assert started == [3, 1, 1]
    assert sorted(devices) == ["cuda:0", "cuda:1"]


def test_small_fits_stay_on_the_cores_unless_a_gpu_is_asked_for(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(tasks, "survey", lambda study, device: asked.append(device) or [])
    run_study("compare", tmp_path, p=80, n=40, seeds=1, models="ridge", workers=1)
    assert asked == ["cpu"]


@pytest.mark.gpu
def test_a_gpu_gives_the_results_of_the_cpu(tmp_path):
    if not tasks.survey(choose_study("search"), "auto"):
        pytest.skip("there is no GPU")
    cpu, gpu = (
        run_study("search", tmp_path / device, p=1000, seeds=2, device=device) for device in ("cpu", "auto")
    )
    assert (cpu.search["roc_auc"] - gpu.search["roc_auc"]).abs().mean() < 0.01


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("searhc", {}, "no study called 'searhc'"),
        ("search", {"seeds": 0}, "seeds must be"),
        ("search", {"models": ["mlp"]}, "no setting models"),
        ("breast", {"p": 100}, "no setting p"),
        ("sweep", {"n": [10, 100]}, r"n \(number of samples\) is 10"),
        ("sweep", {"r": []}, "at least one value for r"),
        ("sweep", {"models": ["svm"]}, "no model called 'svm'"),
        ("compare", {"device": "tpu"}, "no device 'tpu'"),
        ("compare", {"workers": 0}, "workers must be"),
    ],
)
def test_bad_settings_are_named_and_leave_no_folder(tmp_path, name, settings, message):
    with pytest.raises(InputError, match=message):
        run_study(name, tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_a_folder_with_other_work_is_refused_and_left_alone(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "study")
    record = (folder / "study.json").read_bytes()
    with pytest.raises(InputError, match="other settings, from: plat study compare --quick --seeds 2"):
        run_study("compare", folder, seeds=3, p=1000)
    with FileLock(folder / ".lock"), pytest.raises(InputError, match="already running"):
        run_study("compare", folder, seeds=2, p=1000)
    assert (folder / "study.json").read_bytes() == record

    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already has scores\.csv"):
        run_study("compare", tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "mine"


def test_a_study_of_format_1_still_opens():
    results = open_study(FORMAT_1)
    assert results.finished
    written = pd.read_csv(FORMAT_1 / "scores.csv")
    assert results.scores["roc_auc"].tolist() == pytest.approx(written["roc_auc"].tolist())
    (table,) = report(results).tables.values()
    assert table.set_index("Model").loc["PLAT", "ROC-AUC"].endswith("(0.887 ± 0.071)")
    assert "Published" in legend(figures.scores_figure(results, "roc_auc"))


@pytest.mark.parametrize(("change", "message"), [({"format": 99}, "newer PLAT"), ({"study": 3}, "damaged")])
def test_a_newer_or_damaged_record_is_refused(tmp_path, change, message):
    (tmp_path / "study.json").write_text(
        json.dumps(json.loads((FORMAT_1 / "study.json").read_text()) | change)
    )
    with pytest.raises(InputError, match=message):
        open_study(tmp_path)


@pytest.mark.parametrize("name", PROTOCOLS)
@pytest.mark.parametrize("quick", [False, True])
def test_a_studys_command_chooses_that_study(name, quick):
    study = choose_study(name, quick=quick, recipe="ensemble" if quick else None, batch_size=8)
    given = vars(build_parser().parse_args([*study.command()[1:], "--out=x"]))
    assert choose_study(**{key: given[key] for key in ("quick", *vars(study))}) == study


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=8, unique=True), st.integers(0, 255))
def test_the_paired_test_counts_sign_flips(sizes, signs):
    gaps = np.array([size if signs >> place & 1 else -size for place, size in enumerate(sizes)]) / 1000
    ranks = stats.rankdata(np.abs(gaps))
    flips = 2 * (np.arange(2 ** len(gaps))[:, None] >> np.arange(len(gaps)) & 1) - 1
    exact = (np.abs(flips @ ranks) >= abs(np.sign(gaps) @ ranks)).mean()
    # A tied seed and a seed that one side lacks change nothing.
    test = paired_test(pd.Series([*(0.7 + gaps), 0.1 + 0.2, 0.9]), pd.Series([*[0.7] * len(gaps), 0.3]))
    assert test["p_value"] == pytest.approx(exact)


@pytest.mark.parametrize("seeds", [7, 20])
def test_the_paired_test_is_scipys_also_with_ties(seeds):
    gaps = np.random.default_rng(0).choice([-2, -1, 1, 2, 3], seeds)
    test = paired_test(pd.Series(0.5 + gaps / 20), pd.Series(np.full(seeds, 0.5)))
    assert test == pytest.approx({"difference": gaps.mean() / 20, "p_value": stats.wilcoxon(gaps).pvalue})


@pytest.mark.parametrize(
    ("wanted", "answer"),
    [(0.6, ("at most", 50)), (0.75, ("about", 100)), (0.9, ("over", 800)), (0.97, ("never", None))],
)
def test_samples_needed_are_never_extrapolated(wanted, answer):
    assert samples_for(wanted, pd.Series({50: 0.7, 200: 0.8, 800: 0.85}), ceiling=0.95) == answer


def test_a_study_that_the_first_release_began_resumes_and_one_of_an_unknown_release_does_not(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "study")
    record, settings = (
        json.loads((folder / "study.json").read_text()),
        {"p": 1000, "seeds": 2, "device": "cpu"},
    )
    (folder / "study.json").write_text(json.dumps(record | {"finished": False, "version": "9.0.0"}))
    with pytest.raises(InputError, match=r"begun by PLAT 9\.0\.0"):
        run_study("compare", folder, **settings)
    (folder / "study.json").write_text(json.dumps(record | {"finished": False}))
    pd.testing.assert_frame_equal(
        run_study("compare", folder, **settings).scores, open_study(FORMAT_1).scores
    )
