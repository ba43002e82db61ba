import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from plat_core import InputError, ModelOptions, Settings, analyse, open_run, predict, read_cohort, simulate
from plat_core.cli import main
from plat_core.evaluation.metrics import METRICS
from plat_core.explanation.recovery import hits_in
from plat_core.runs.catalogue import list_runs
from plat_core.runs.gene_lists import node_list, published_list, ranking, top_nodes
from plat_core.runs.store import Run
from tests.cohorts import as_cohort, planted

RIDGE = Settings(models=("ridge",))


@pytest.fixture(scope="module")
def example(breast):
    return analyse(breast)


@pytest.fixture(scope="module")
def small():
    return analyse(as_cohort(*planted()), Settings(models=("plat", "random_forest")))


@pytest.fixture
def copy(small, tmp_path):
    return shutil.copytree(small.folder, tmp_path / "run")


def test_the_example_reaches_the_published_auc_and_oestrogen_response(example):
    metrics = pd.read_csv(example.folder / "metrics.csv", index_col="model")
    assert metrics.index.tolist() == ["plat", "ridge"]
    assert metrics[list(METRICS)].notna().all(axis=None)
    assert metrics.loc["plat", "roc_auc"] >= 0.949
    assert example.classes == ["Negative", "Positive"]
    assert "ESTROGEN_RESPONSE" in example.table("enrichment").query("library == 'hallmark'")["term"].iloc[0]


def test_the_verdict_admits_that_one_gene_is_as_good(example):
    verdict = example.verdict()
    assert verdict.outcome == "simpler"
    assert "ESR1" in verdict.headline


def test_attention_is_shared_out_and_leads_to_the_receptor(example):
    received = example.table("network/branches").groupby("class")["mean"].sum()
    np.testing.assert_allclose(received, 1, atol=1e-5)
    branch, node = next(iter(top_nodes(example).items()))
    nodes = (
        example.table("network/nodes")
        .set_index(["branch", "node"])
        .sort_index()
        .loc[branch, node]
        .set_index("class")
    )
    assert nodes["difference"]["Positive"] == pytest.approx(
        nodes["mean"]["Positive"] - nodes["mean"]["Negative"]
    )
    assert "ESR1" in node_list(example, branch).top().index
    assert 15 <= len(published_list(example).table) <= 60


def test_a_run_is_open_files_that_only_its_owner_can_read(small):
    assert {path.suffix for path in small.folder.rglob("*.*")} == {
        ".json",
        ".csv",
        ".parquet",
        ".safetensors",
    }
    assert small.folder.stat().st_mode & 0o077 == 0


def test_shuffled_labels_score_at_chance(breast):
    targets = np.random.default_rng(0).permutation(breast.labels == "Positive").astype(int)
    run = analyse(as_cohort(breast.expression.to_numpy(), targets))
    assert run.metrics["roc_auc"].between(0.38, 0.62).all()
    assert run.verdict().outcome == "none"


def test_noise_scores_at_chance_when_every_patient_appears_twice():
    values, targets = planted(50, 20_000, effect=0)
    twice = np.tile(values, (2, 1)) + np.random.default_rng(1).normal(0, 0.2, (100, 20_000))
    run = analyse(as_cohort(twice, np.tile(targets, 2)))
    assert run.record["patients"] == 50
    assert run.metrics["roc_auc"].max() < 0.72
    assert run.verdict().outcome == "none"


def test_a_label_that_equals_the_batch_is_called_out():
    values, targets = planted()
    cohort = as_cohort(values, targets, batch=[f"plate{target}" for target in targets])
    verdict = analyse(cohort, RIDGE).verdict()
    assert verdict.outcome == "confounded"
    assert "batch" in verdict.headline
    with pytest.raises(InputError, match="cannot be told apart"):
        analyse(cohort, Settings(models=("ridge",), leave_batch_out=True))


@pytest.mark.parametrize("minority", [2, 3])
def test_a_batch_effect_passes_for_signal_until_batches_are_left_out(minority):
    batch, areas = np.arange(160) // 20, []
    targets = ((np.arange(160) % 20 < minority) != (batch % 2)).astype(int)
    for generator in map(np.random.default_rng, range(5)):
        values = generator.normal(size=(160, 300)) + generator.normal(0, 0.5, (8, 300))[batch]
        cohort = as_cohort(values, targets, batch=batch)
        assert analyse(cohort, RIDGE).verdict().outcome == "confounded"
        left_out = analyse(cohort, Settings(models=("ridge",), leave_batch_out=True))
        areas.append(left_out.metrics["roc_auc"].item())
        assert left_out.verdict().outcome == "none"
    assert np.mean(areas) < 0.65


@pytest.mark.parametrize("batches", [4, 20])
def test_left_out_batches_of_one_class_each_count_as_one_trial_each(batches):
    batch = np.arange(80) % batches
    values, targets = planted(80, 20, effect=6)
    run = analyse(as_cohort(values, targets, batch=batch), Settings(models=("ridge",), leave_batch_out=True))
    perfect = binomtest(batches // 2, batches // 2).proportion_ci(method="wilson")
    assert run.metrics["roc_auc_low"].item() == pytest.approx(perfect.low)
    assert (run.verdict().outcome == "none") == (batches == 4)
    assert f"count the {batches} batches" in run.record["design"][-1]


def test_left_out_batches_that_hold_both_classes_count_their_patients():
    cohort = as_cohort(*planted(80, 20, effect=6), batch=np.arange(80) // 20)
    run = analyse(cohort, Settings(models=("ridge",), leave_batch_out=True))
    perfect = binomtest(40, 40).proportion_ci(method="wilson")
    assert run.metrics["roc_auc_low"].item() == pytest.approx(perfect.low)


def test_the_positive_class_can_be_chosen():
    cohort = as_cohort(*planted(), names=["Tumour", "Normal"])
    assert analyse(cohort, RIDGE).classes[1] == "Tumour"
    assert analyse(cohort, Settings(models=("ridge",), positive="normal")).classes[1] == "Normal"
    with pytest.raises(InputError, match="no class 'Benign'"):
        analyse(cohort, Settings(positive="Benign"))


@pytest.mark.parametrize("positive", [0, 1])
def test_the_positive_class_can_be_given_as_a_number(positive):
    run = analyse(as_cohort(*planted(), names=["0", "1"]), Settings(models=("ridge",), positive=positive))
    assert run.classes[1] == str(positive)


@pytest.mark.filterwarnings("error")
def test_many_classes_in_triplicate_raise_no_warning():
    run = analyse(as_cohort(*planted(60, 60, classes=20, effect=8)), RIDGE)
    assert run.verdict().outcome == "clear"


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda cohort: Settings(models="ridge"), "list of names"),
        (lambda cohort: Settings(folds=2.5), "from 2 to 20"),
        (lambda cohort: Settings(options={"dim": 8}), "ModelOptions"),
        (lambda cohort: ModelOptions(random_state=None), "seed must be"),
        (lambda cohort: analyse(cohort.expression), "read_cohort"),
        (lambda cohort: analyse(cohort, Settings(batch="status")), "is the label"),
        (lambda cohort: analyse(cohort, RIDGE).table("genes"), "It has .*genes/ridge"),
        (lambda cohort: predict("run", cohort.expression), "read_measurements"),
        (lambda cohort: read_cohort(cohort.expression, cohort.samples), "to_parquet"),
    ],
)
def test_a_slip_in_python_gets_advice(slip, advice):
    with pytest.raises(InputError, match=advice):
        slip(as_cohort(*planted()))


def test_a_run_is_found_by_name_beside_a_folder_of_that_name_and_under_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    (tmp_path / "colon").mkdir()
    assert analyse(as_cohort(*planted()), RIDGE, name="colon").id == open_run("colon").id
    analyse(as_cohort(*planted()), RIDGE, out="~/run")
    assert open_run("~/run").folder == tmp_path / "me" / "run"


def odd_cohorts():
    values, targets = planted()
    values[:, 20:40], values[3, 1], values[5, 50] = 7.0, np.inf, -np.inf
    rare = (np.arange(204) < 4).astype(int)
    return {
        "constant genes and infinities": (values, targets),
        "3 genes": planted(genes=3),
        "12 samples": planted(12, 30, effect=4),
        "1 in 51": (planted(204, effect=0)[0] + 4 * np.outer(rare, np.arange(80) < 5), rare),
        "30 classes": planted(150, 100, classes=30, effect=5),
    }


@pytest.mark.parametrize("case", odd_cohorts())
def test_odd_cohorts_give_a_sound_result(case):
    run = analyse(as_cohort(*odd_cohorts()[case]))
    assert np.isfinite(run.metrics[list(METRICS)]).all(axis=None)
    assert (run.metrics["roc_auc"] > 0.9).all()
    assert (run.metrics["balanced_accuracy"] > 0.7).all()


@pytest.mark.parametrize("recipe", ["ensemble", "single"])
def test_a_planted_pathway_is_recovered(recipe):
    simulation = simulate(n=200, p=1000, r=0.05, target_error=0.15, seed=0, preset="planted_pathway")
    run = analyse(simulation.cohort, Settings(options=ModelOptions(recipe=recipe)))
    assert run.simulated
    assert hits_in(ranking(run).top(25).index, run.table("truth"))["Planted genes"].mean() > 0.7
    assert run.table("enrichment")["term"][0] == run.record["truth"]["gene_set"]
    assert run.table("network/member")["samples"].item() == pytest.approx(40, abs=1)


def test_a_nested_search_does_not_flatter_noise():
    options = ModelOptions(search=True, recipe="single", epochs=2)
    run = analyse(
        as_cohort(*planted(80, 100, effect=0)), Settings(models=("plat",), options=options, folds=2)
    )
    assert run.table("search").groupby("fit").size().tolist() == [32, 32, 32]
    assert run.verdict().outcome == "none"


def test_a_runs_own_command_repeats_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = Settings(models=("mlp",), options=ModelOptions(random_state=3, epochs=4), folds=3)
    run = analyse(simulate(n=40, p=60, r=0.2, target_error=0.2, seed=2).cohort, settings)
    making, training = (shlex.split(command)[1:] for command in run.command().split(" && "))
    assert main(making) == main([*training, "--out", "again"]) == 0
    again = open_run("again")
    assert again.planted_genes == run.planted_genes
    np.testing.assert_allclose(again.probabilities(), run.probabilities(), atol=1e-6)


def test_a_command_names_bad_input_and_exits_with_2(capsys):
    assert main(["train", "--cohort", "tcga_brca", "--label", "er_status", "--heads", "5"]) == 2
    assert main(["train", "--cohort", "tcga_brca", "--label", "colour"]) == 2
    message = capsys.readouterr().err
    assert "must divide" in message
    assert "er_status" in message


def test_a_run_never_replaces_other_files(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(InputError, match="already exists"):
        analyse(as_cohort(*planted()), RIDGE, out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_runs_are_renamed_found_and_deleted():
    run = analyse(as_cohort(*planted()), RIDGE).rename("  =SUM(1)  of mine ")
    assert open_run("=SUM(1) of mine").id == open_run(run.id).id == run.id
    stale = open_run(run.id)
    run.delete()
    assert run.id not in [each.id for each in list_runs()[0]]
    with pytest.raises(InputError, match="deleted"):
        stale.table("scores")


def read_everything(folder):
    run = Run(folder)
    tables = [
        run.table(name.removesuffix(".parquet")) for name in run.record["files"] if name.endswith(".parquet")
    ]
    return (
        tables,
        run.metrics,
        run.cohort,
        run.preprocessor,
        run.profile,
        [run.model(name) for name in run.models],
    )


def test_damage_to_any_file_is_noticed(copy):
    read_everything(copy)
    for path in copy.rglob("*.*"):
        whole = path.read_bytes()
        flipped = bytearray(whole)
        flipped[len(whole) // 2] ^= 1
        for damaged in (whole[: len(whole) // 2], flipped):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="damaged"):
                read_everything(copy)
        path.write_bytes(whole)


def test_a_run_of_a_later_format_asks_for_an_upgrade(copy):
    record = copy / "record.json"
    record.write_text(record.read_text().replace('"format": 2', '"format": 99'))
    with pytest.raises(InputError, match="Upgrade"):
        Run(copy)
