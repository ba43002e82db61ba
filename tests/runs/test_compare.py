from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from plat_core import (
    InputError,
    ModelOptions,
    Settings,
    analyse,
    compare_runs,
    export_run,
    import_run,
    simulate,
)
from plat_core.data.gene_ids import map_genes
from plat_core.data.gene_sets import load_library
from tests.cohorts import as_cohort, planted

RIDGE = Settings(models=("ridge",), folds=2)


def run_on(genes, *, seed=0, raised=slice(0, 20), settings=RIDGE):
    values, targets = planted(genes=len(genes), effect=0, seed=seed)
    values[:, raised] += 3 * targets[:, None]
    return analyse(as_cohort(values, targets, genes=list(genes)), settings)


@pytest.fixture(scope="module")
def ids():
    return map_genes(load_library("hallmark").sets["HALLMARK_HYPOXIA"]).table.dropna().head(100)


@pytest.fixture(scope="module")
def first(ids):
    return run_on(ids["symbol"])


def test_only_the_settings_that_differ_are_listed(ids, first):
    other = run_on(
        ids["symbol"], settings=Settings(models=("ridge",), folds=3, options=ModelOptions(random_state=7))
    )
    comparison = compare_runs([first, other.id])
    assert comparison.settings.to_numpy().tolist() == [["Folds", "2", "3"], ["Seed", "0", "7"]]
    assert comparison.metrics["run"].tolist() == [1, 2]
    assert comparison.metrics["brier"].tolist() == [run.metrics["brier"][0] for run in (first, other)]


def test_genes_meet_by_symbol_whatever_their_ids(ids, first):
    by_ensembl, half_moved = (
        run_on(ids["ensembl"], seed=1),
        run_on(ids["entrez"], seed=2, raised=slice(10, 30)),
    )
    overlap = compare_runs([first, by_ensembl, half_moved]).overlap
    assert overlap[["first", "second", "shared"]].to_numpy().tolist() == [[1, 2, 20], [1, 3, 10], [2, 3, 10]]
    assert set(overlap["genes"][1].split(", ")) == set(ids["symbol"][10:20])
    generator = np.random.default_rng(0)
    by_chance = np.mean([(generator.permutation(100)[:20] < 20).sum() for _ in range(2000)])
    assert overlap["chance"][0] == pytest.approx(by_chance, abs=0.15)


def test_only_genes_that_both_measured_count(ids, first):
    partly = run_on([*ids["symbol"][10:60], *(f"other{number}" for number in range(50))], raised=slice(0, 10))
    apart = run_on([f"other{number}" for number in range(20)])
    overlap = compare_runs([first, partly, apart]).overlap
    assert overlap[["common", "top", "shared", "chance"]][:2].to_numpy().tolist() == [
        [50, 10, 10, 2],
        [0, 0, 0, 0],
    ]


def test_other_patients_under_the_same_names_are_not_the_same(ids, first):
    comparison = compare_runs([first, run_on(ids["symbol"], seed=1)])
    assert comparison.samples["shared"].tolist() == [0]
    assert comparison.describe_samples().startswith("The data differ")


@pytest.mark.parametrize("lengths", [0, 0.3])
def test_the_same_patients_are_known_under_other_names_ids_order_and_scale(ids, first, lengths):
    cohort = first.cohort
    values = 2 ** (cohort.expression.to_numpy()[::-1] + np.linspace(-lengths, lengths, 100))
    other = as_cohort(
        values, pd.factorize(cohort.labels[::-1])[0], names=["x", "y"], genes=list(ids["ensembl"])
    )
    comparison = compare_runs([first, analyse(replace(other, name="Other file", scale="linear"), RIDGE)])
    assert "many tries on the same patients" in comparison.describe_samples()


def test_some_of_the_patients_a_few_of_the_genes_and_another_label(ids, first):
    values, targets = first.cohort.expression.to_numpy(), np.arange(60) // 30
    part = analyse(as_cohort(values[10:50], targets[10:50], genes=list(ids["symbol"])), RIDGE)
    panel = analyse(as_cohort(values[:, :8], targets, genes=list(ids["symbol"][:8])), RIDGE)
    assert compare_runs([first, part]).describe_samples().startswith("Runs 1 and 2 share 40 samples.")
    assert "same but their labels differ" in compare_runs([first, panel]).describe_samples()


def test_simulations_with_one_seed_and_other_effects_are_other_data():
    easy, hard = (analyse(simulate(n=40, p=100, target_error=error).cohort, RIDGE) for error in (0.2, 0.25))
    assert compare_runs([easy, hard, easy]).samples["all"].tolist() == [False, True, False]


def test_without_patients_it_cannot_be_told(first, tmp_path):
    comparison = compare_runs([first, import_run(export_run(first, tmp_path / "run.zip"))])
    assert comparison.samples["shared"].isna().all()
    assert "cannot be told" in comparison.describe_samples()


def test_a_sparse_models_top_genes_are_as_many_as_it_uses(ids, first):
    sparse = run_on(
        [*ids["symbol"], *map("other{}".format, range(400))],
        raised=slice(98, 110),
        settings=replace(RIDGE, models=("elastic_net",)),
    )
    used = sparse.table("genes/elastic_net").query("attribution > 0")["gene"].isin(ids["symbol"]).sum()
    assert compare_runs([first, sparse]).overlap["top"][0] == used < 20


def test_shared_genes_carry_the_caution_of_either_run(ids, first):
    noise = run_on(ids["symbol"], seed=3, raised=slice(0))
    cautions = compare_runs([first, noise, first]).overlap["caution"].tolist()
    assert cautions == [f"Run 2: {noise.caution().text}", "", f"Run 2: {noise.caution().text}"]


def test_ignored_columns_are_listed_by_name(first):
    cohort = replace(first.cohort, samples=first.cohort.samples.assign(site="a", recist="b"))
    other = analyse(cohort, replace(RIDGE, ignore=("site", "recist")))
    assert compare_runs([first, other]).settings.to_numpy().tolist() == [
        ["Ignored columns", "none", "site, recist"]
    ]


def test_one_run_is_refused(first):
    with pytest.raises(InputError, match="at least two runs"):
        compare_runs([first])
