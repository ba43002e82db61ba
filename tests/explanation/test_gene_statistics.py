"""Gene statistics within batches, fold changes, and genes that are barely expressed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from plat_core import BAHClassifier, Settings, analyse, read_cohort
from plat_core.data.resampling import Resampling
from plat_core.evaluation.splits import split_cohort
from plat_core.explanation.association import associate, t_test
from plat_core.models import gene_sequence
from plat_core.runs.gene_evidence import evidence_table
from tests.cohorts import as_cohort, planted
from tests.designs import noise, with_batches

RIDGE = Settings(models=("ridge",), folds=2)


@given(st.integers(2, 5), st.integers(0, 99))
def test_the_t_test_within_batches_is_that_of_a_regression(batches, seed):
    generator, batch = np.random.default_rng(seed), np.arange(12 * batches) // 12
    inside = np.arange(len(batch)) % 12 < generator.integers(3, 10, batches)[batch]
    values = generator.normal(size=(len(batch), 30)) + generator.normal(0, 3, (batches, 30))[batch]
    design = np.column_stack([inside, np.eye(batches)[batch]])
    solver, freedom = np.linalg.pinv(design), len(batch) - batches - 1
    residuals = values - design @ solver @ values
    ordinary = np.square(residuals).sum(axis=0) / freedom * (solver[0] @ solver[0])
    sandwich = solver[0] ** 2 / (1 - np.diag(design @ solver)) @ np.square(residuals)
    student, robust = (
        2 * stats.t.sf(np.abs(solver[0] @ values) / each**0.5, freedom) for each in (ordinary, sandwich)
    )
    found = t_test(values, inside, Resampling.of(range(len(batch)), batch))
    # The sandwich's own degrees of freedom are a few fewer.
    assert (found >= np.maximum(student, robust) - 1e-9).all()
    assert found == pytest.approx(np.maximum(student, robust), abs=0.035)


def test_uneven_batches_add_few_false_genes():
    false, true = [], []
    for seed in range(6):
        table = evidence_table(analyse(with_batches(seed, true_genes=10, genes=300), RIDGE))
        is_true = table["gene"].str[4:].astype(int) < 10
        calls = table[["de_fdr", "attribution_fdr", "marker_fdr"]] <= 0.1
        false.append(calls[~is_true].sum() / calls.sum().clip(lower=1))
        true.append(calls[is_true].sum())
    assert (np.mean(false, axis=0) <= 0.15).all()
    assert (np.mean(true, axis=0) >= 8).all()


def test_a_gene_keeps_the_sign_that_it_has_within_each_batch():
    cohort = with_batches(0, true_genes=10, genes=50)
    cohort.expression["gene0"] -= 6 * (np.arange(160) // 20 % 2)
    assert cohort.expression["gene0"].groupby(cohort.labels).mean().diff().iloc[1] < 0
    gene = evidence_table(analyse(cohort, RIDGE)).set_index("gene").loc["gene0"]
    assert gene["direction"] == "higher"
    assert gene["log2_fold_change"] == pytest.approx(1.2, abs=0.5)


def test_no_gene_is_called_where_each_batch_holds_one_class():
    table = evidence_table(analyse(with_batches(0, minority=0, genes=100), RIDGE))
    assert (table[["de_fdr", "attribution_fdr", "marker_fdr"]] > 0.99).all(axis=None)


def test_the_genes_joint_p_value_is_even_on_noise():
    cohorts = [noise(seed, samples=20, genes=50) for seed in range(100)]
    p_values = [associate(split_cohort(each, classes=each.classes).whole()).p_value for each in cohorts]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def counts_with_known_changes():
    """Genes 0 to 2 are four times as high in class 1, from 1, 10 and 1,000 reads. Gene 3 marks it faintly."""
    generator, targets = np.random.default_rng(0), np.arange(200) % 2
    means = np.tile(generator.lognormal(5, 2.5, 600), (200, 1))
    means[:, :3] = np.outer(4.0**targets, [1, 10, 1000])
    means[:, 3] = 0.05 + 4 * targets
    return generator.poisson(means * generator.gamma(20, 1 / 20, means.shape)).astype(float), targets


def per_million(counts):
    return 1e6 * counts / counts.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("scale", "saved"),
    [
        ("counts", lambda counts: counts),
        ("linear", per_million),
        ("log", lambda counts: np.log2(1 + counts).round(4)),
        ("log", lambda counts: np.log1p(counts).round(4)),
        ("log", lambda counts: np.log1p(per_million(counts))),
        ("log", lambda counts: np.log10(1 + per_million(counts))),
    ],
)
def test_a_fourfold_change_reads_2_and_barely_expressed_genes_are_not_ranked(scale, saved):
    counts, targets = counts_with_known_changes()
    table = evidence_table(analyse(replace(as_cohort(saved(counts), targets), scale=scale), RIDGE))
    genes = table.set_index("gene").loc[["gene0", "gene1", "gene2", "gene3"]]
    assert genes["log2_fold_change"][:3].tolist() == pytest.approx([2, 2, 2], abs=0.3)
    assert genes["attribution_rank"].notna().tolist() == [False, True, True, False]


def test_no_gene_of_a_few_reads_leads_a_real_list(shared):
    folder = shared / "cohorts" / "tcga_crc_counts"
    cohort = read_cohort(folder / "expression.tsv.gz", folder / "samples.tsv", label="cms")
    run, medians = (
        analyse(cohort, Settings(models=("plat",), folds=2)),
        cohort.expression.groupby(cohort.labels).median(),
    )
    leading = pd.concat(evidence_table(run, of_class=name)["gene"][:10] for name in run.classes)
    assert medians[leading].max().min() >= 20


def test_bah_keeps_a_marker_that_varies_little(monkeypatch):
    monkeypatch.setattr(gene_sequence, "MOST_GENES", 30)
    values, targets = planted(60, 80, effect=0)
    values[:, 50] = 8 + 0.1 * (values[:, 50] - 8) + 0.4 * targets
    model = BAHClassifier(epochs=1, inner_folds=2).fit(values, targets)
    assert (len(model.genes_), model.feature_importances_.argmax()) == (30, 50)
