from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from plat_core import ModelOptions, simulate
from plat_core.data.resampling import Resampling
from plat_core.evaluation.splits import split_cohort
from plat_core.evaluation.validation import cross_validate, fit_fold
from plat_core.explanation.association import associate, list_fdr, t_test
from plat_core.explanation.genes import describe_genes, find_stand_ins, mark
from plat_core.explanation.planting import plant_signal
from tests.cohorts import as_cohort, planted


def split(cohort, resampling=None):
    return split_cohort(cohort, classes=cohort.classes, resampling=resampling)


def chances_of_fluke(values, targets, groups):
    return (
        associate(split(as_cohort(values, targets), Resampling.of(groups)).whole())
        .genes[0]["local_fdr"]
        .to_numpy()
    )


def describe(cohort, model="ridge"):
    splits = split(cohort)
    attributions = fit_fold(model, ModelOptions(), splits.whole()).model.attributions_
    probabilities = cross_validate(model, ModelOptions(), splits)
    return describe_genes(
        attributions, probabilities, splits.whole(), cohort.expression.columns, associate(splits.whole())
    )


@given(st.integers(2, 15), st.integers(2, 15), st.integers(0, 99))
def test_the_t_test_is_the_more_cautious_of_welch_and_student(first, second, seed):
    generator, inside = np.random.default_rng(seed), np.arange(first + second) < first
    values = generator.normal(size=(len(inside), 20)) * generator.uniform(0.3, 3, (2, 20))[inside * 1]
    both = [
        stats.ttest_ind(values[inside], values[~inside], equal_var=equal).pvalue for equal in (False, True)
    ]
    assert t_test(values, inside, Resampling.of(range(len(inside)))) == pytest.approx(
        np.max(both, axis=0), rel=1e-6
    )


def test_patients_on_both_sides_are_paired():
    values, targets = planted(20, 30)
    values += np.repeat(np.random.default_rng(1).normal(0, 3, (10, 30)), 2, axis=0)
    paired = stats.ttest_rel(values[::2], values[1::2]).pvalue
    assert t_test(values, targets == 1, Resampling.of(np.arange(20) // 2)) == pytest.approx(paired)


def test_repeating_patients_adds_no_significance():
    values, targets = planted(20, 200)
    once, rows = np.arange(20), np.repeat(np.arange(20), 4)
    assert t_test(values[rows], targets[rows] == 1, Resampling.of(rows)) == pytest.approx(
        t_test(values, targets == 1, Resampling.of(once))
    )
    assert chances_of_fluke(values[rows], targets[rows], rows) == pytest.approx(
        chances_of_fluke(values, targets, once), abs=0.02
    )


def test_a_gene_that_is_silent_in_a_small_class_is_not_called_for_that():
    values, inside = (np.arange(300) % 5 == 4)[:, None] * 1.0, np.arange(300) < 4
    assert (
        stats.ttest_ind_from_stats(0, 0, 4, values.mean(), values.std(), 296, equal_var=False).pvalue < 1e-9
    )
    assert t_test(values, inside, Resampling.of(range(300)))[0] > 0.1


def test_shuffled_labels_rarely_call_a_gene_even_when_genes_are_correlated(breast):
    values, generator = breast.expression.to_numpy()[:60, :600], np.random.default_rng(0)
    calls = 0
    for _ in range(50):
        targets = generator.permutation(60) < 15
        calls += chances_of_fluke(values, targets * 1, np.arange(60)).min() <= 0.1
    assert calls <= 9


def test_on_planted_pathways_markers_match_the_t_test_and_calls_are_mostly_true():
    precisions, false, called = [], [], 0
    for seed in range(6):
        simulation = simulate(preset="planted_pathway", seed=seed)
        table = describe(simulation.cohort)
        true = table["gene"].isin(simulation.informative_genes)
        precisions.append(
            [true[scores.nlargest(50).index].mean() for scores in (table["marker"].abs(), -table["p_value"])]
        )
        calls = table["marker_fdr"] <= 0.1
        false.append((calls & ~true).sum() / max(calls.sum(), 1))
        called += calls.sum()
    marker, tested = np.mean(precisions, axis=0)
    assert marker >= tested - 0.02
    assert np.mean(false) <= 0.15
    assert called >= 30


def test_a_list_s_fdr_is_the_mean_chance_of_fluke_down_to_its_best_cut():
    rates = list_fdr(np.array([-4, 3, 2, 1, 0]), np.array([0, 0.6, 0, 1, 0]))
    assert rates == pytest.approx([0, 0.2, 0.2, 0.4, 1])


def test_where_genes_move_in_programmes_a_marker_is_the_plain_correlation():
    generator, inside = np.random.default_rng(0), np.arange(400) % 2 == 0
    score = generator.normal(size=400) + inside
    values = score[:, None] * generator.normal(size=50) + generator.normal(size=(400, 50))
    plain = np.corrcoef(score, values.T)[0, 1:]
    assert mark(values, expit(score), inside, Resampling.of(range(400))) == pytest.approx(plain, abs=0.01)


def test_a_gene_that_the_model_ignores_is_still_a_marker_and_a_stand_in():
    values, targets = planted(80, 60, effect=3)
    values[:, 10] = 16 - values[:, 0] + np.random.default_rng(1).normal(0, 0.2, 80)
    cohort = as_cohort(values, targets)
    attributions, probabilities = np.eye(60)[:1], expit(np.outer(values[:, 0] - 9.5, [1, -1]))
    whole = split(cohort).whole()
    table = describe_genes(attributions, probabilities, whole, cohort.expression.columns, associate(whole))
    twin = table.iloc[10]
    assert (twin["attribution"], twin["attribution_fdr"]) == (0, 1)
    assert twin["marker"] > 0.8
    assert twin["difference"] == pytest.approx(values[1::2, 10].mean() - values[::2, 10].mean(), abs=1e-4)
    assert table["stand_ins"][0][0] == "gene10"
    assert table["fdr"].to_numpy() == pytest.approx(stats.false_discovery_control(table["p_value"]))


def test_chance_correlations_among_few_patients_are_no_stand_ins():
    values = np.random.default_rng(0).normal(size=(10, 3000))
    assert np.abs(np.corrcoef(values.T)[0, 1:]).max() > 0.7
    assert sum(map(len, find_stand_ins(values, np.arange(10), patients=10))) <= 1


def test_each_of_several_classes_gets_its_own_genes():
    table = describe(as_cohort(*planted(90, 60, classes=3, effect=3)))
    for number, (_, own) in enumerate(table.groupby("class")):
        assert set(own.nlargest(3, "marker")["gene"]) == {f"gene{3 * number + step}" for step in range(3)}


@pytest.mark.parametrize("scale", ["counts", "linear", "log"])
def test_planting_changes_only_its_genes_and_replaces_the_real_signal(scale):
    logs, targets = planted(200, 300, effect=3)
    values = logs if scale == "log" else np.random.default_rng(0).poisson(2**logs)
    splits = split(replace(as_cohort(values, targets), scale=scale))
    changed, genes = plant_signal(splits, genes=20, generator=np.random.default_rng(0))

    assert np.array_equal(splits.values, values)
    assert set(np.flatnonzero((changed.values != values).any(axis=0))) == set(genes)
    assert (changed.values <= values).all()
    assert (changed.values % 1 == 0).all() == (scale == "counts")
    sides = (changed.whole().training_values[changed.targets == side] for side in (0, 1))
    strengths = pd.Series(np.abs(stats.ttest_ind(*sides).statistic))
    assert strengths[genes].mean() == pytest.approx(3.5, abs=0.7)
    assert strengths.drop(genes).max() < 4
