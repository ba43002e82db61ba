import numpy as np
import pytest

from plat_core import InputError, ModelOptions, Settings, analyse, compare_runs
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


def test_one_run_is_refused(first):
    with pytest.raises(InputError, match="at least two runs"):
        compare_runs([first])
