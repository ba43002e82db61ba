import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import auc, roc_auc_score

from plat_core.explanation.hybrid import agreement, is_important, run_controls
from plat_core.models.registry import ModelOptions
from plat_core.runs.gene_lists import attention_list, ranking
from plat_core.runs.pipeline import analyse
from plat_core.runs.settings import Settings
from tests.cohorts import as_cohort, planted

PLANTED = {f"gene{number}" for number in range(6)}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = Settings(models=("bah",), folds=2, options=ModelOptions(epochs=3))
    values, targets = planted(100, 402, effect=1.4)
    # One gene is flat, and one is silent in nearly all samples.
    values[:, 400], values[:, 401] = 5, np.where(np.arange(100) < 2, 9, 0)
    return analyse(as_cohort(values, targets), settings, out=tmp_path_factory.mktemp("hybrid") / "run")


def test_the_planted_genes_lead_the_important_ones(run):
    attention = run.table("hybrid/attention")
    assert attention["weight"].mean() == pytest.approx(1, abs=1e-4)
    assert set(attention.index[:6]) == PLANTED
    # The border is a description and not a test, so a lucky gene or two may cross it.
    assert 6 <= attention["important"].sum() <= 8
    assert attention["folds"].iloc[0] == 2
    assert attention["folds"].iloc[-1] == 0


def test_attention_list_has_only_the_genes_that_bah_reads_as_background(run):
    genes = attention_list(run)
    assert set(genes.top().index) >= PLANTED
    assert set(genes.background) == set(run.genes) - {"gene400", "gene401"}
    assert ranking(run).background == genes.background


def test_fused_row_and_curve_are_those_of_the_runs_own_predictions(run):
    areas = run.table("hybrid/ablation").set_index("part")["roc_auc"]
    assert areas["fused"] == pytest.approx(run.metrics["roc_auc"][0])
    assert areas.min() > 0.85
    curve = run.table("hybrid/roc").query("part == 'fused'")
    pooled = roc_auc_score(run.splits.targets, run.probabilities()[:, 1])
    assert auc(curve["false_positive_rate"], curve["sensitivity"]) == pytest.approx(pooled)


def test_variance_table_marks_the_components_that_the_svm_reads(run):
    members = run.model().members()
    for member, curve in run.table("hybrid/variance").groupby("member"):
        kept = curve[curve["kept"]]
        assert len(kept) == len(members[member - 1].kernel.components)
        assert kept["share"].iloc[-2] < 0.9 <= kept["share"].iloc[-1]


def test_controls_show_that_attention_helps_a_sparse_signal_and_is_stable(run):
    weights = run.table("hybrid/attention")["weight"]
    tables = run_controls(
        run.splits,
        run.settings.options,
        fused=run.probabilities(),
        attention=weights.set_axis(pd.Index(run.genes).get_indexer(weights.index)),
    )
    assert tables["ablation"]["difference"][0] < -0.02
    rows = tables["agreement"].set_index("between")
    assert rows["shared"]["seeds"] >= 45
    assert rows["chance"]["halves"] < rows["shared"]["halves"] < 25


def test_agreement_of_random_rankings_is_at_its_stated_chance():
    generator = np.random.default_rng(0)
    found = agreement(pd.Series(1.0, index=generator.permutation(600)[:400]) for _ in range(30))
    assert found["top"] == 50
    assert found["shared"] == pytest.approx(found["chance"], rel=0.1)


def test_even_attention_has_no_important_gene():
    assert not is_important(pd.Series(np.ones(100))).any()
