from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn.metrics import roc_auc_score

from benchmarks.calibration import misses
from plat_core import InputError, enrich, simulate
from plat_core.data.gene_sets import load_library
from plat_core.simulation import PRESETS, Constants
from plat_core.simulation.genes import KNOTS, Genes, draw_hidden
from plat_core.simulation.training_draw import poisson_at


@pytest.fixture(scope="module")
def small():
    return simulate(n=100, p=200, r=0.1, target_error=0.3, seed=3)


@pytest.fixture(scope="module")
def fresh(small):
    return small.draw(n=10_000, seed=1)


@pytest.mark.parametrize(
    ("p", "r", "n", "target"),
    [(200, 0.05, 100, 0.1), (200, 0.05, 400, 0.25), (200, 0.2, 400, 0.4), (1000, 0.05, 400, 0.1),
     (1000, 0.2, 100, 0.4), (5000, 0.2, 100, 0.25)],
)  # fmt: skip
def test_logistic_regression_errs_as_asked(p, r, n, target):
    assert np.abs(misses(p, r, n, target, seed=7)).max() < 0.05


def test_class_effects_are_scaled_only_where_noise_cannot_reach_the_target():
    assert simulate().effect_factor == 1
    assert simulate(p=200, r=0.05, target_error=0.1).effect_factor > 1
    assert 0 < simulate(n=400, r=0.2, target_error=0.4).effect_factor < 1


def test_one_seed_gives_one_cohort(small):
    again, other = (simulate(n=100, p=200, r=0.1, target_error=0.3, seed=seed) for seed in (3, 4))
    pd.testing.assert_frame_equal(again.cohort.expression, small.cohort.expression)
    pd.testing.assert_frame_equal(again.draw(30, 5).expression, small.draw(30, 5).expression)
    assert other.informative_genes != small.informative_genes


def test_a_draw_shares_no_sample_with_the_cohort(small):
    both = pd.concat([small.cohort.expression, small.draw(100, seed=3).expression])
    assert not both.duplicated().any()
    assert both.index.is_unique


def test_cohorts_are_marked_as_simulated(small, fresh):
    for cohort in (small.cohort, fresh):
        assert cohort.simulated
        assert cohort.expression.index.str.startswith("simulated_").all()
        assert (cohort.label, cohort.classes) == ("class", ["Case", "Control"])


def test_the_number_of_informative_genes_is_the_floor_of_r_times_p():
    assert [len(simulate(p=100, r=r).informative_genes) for r in (0.29, 0.299, 1)] == [29, 29, 100]


def test_hidden_variables_are_independent_standard_normals():
    random = np.random.default_rng(0)
    gradient, noise = np.array([draw_hidden(20, random)[:, 0] for _ in range(3000)]).T
    assert min(stats.kstest(values, "norm").pvalue for values in (gradient, noise)) > 0.01
    assert abs(stats.spearmanr(gradient**2, noise**2).statistic) < 0.06


def test_counts_are_negative_binomial():
    genes = Genes(np.array([0.5]), np.array([0.4]), np.array([1.5]))
    counts = genes.draw_counts(np.full(50_000, 1.2), np.ones(50_000, bool), np.random.default_rng(0))
    expected = stats.nbinom.pmf(np.arange(10), 1.5, 1.5 / (1.5 + np.e))
    assert np.bincount(counts.ravel())[:10] / 50_000 == pytest.approx(expected, abs=0.006)


@given(st.floats(0, 40), st.floats(1e-6, 1 - 1e-6).filter(lambda quantile: quantile != 0.5))
def test_poisson_inversion_agrees_with_scipy(rate, quantile):
    count = poisson_at(np.array([quantile]), np.array([rate]), np.random.default_rng(0))
    assert count == stats.poisson.ppf(quantile, rate)


@given(st.floats(-0.6, 0.6), st.floats(-3, 3), st.floats(0.1, 50))
def test_moments_of_log_counts_equal_sums_over_all_counts(slope, effect, dispersion):
    mean, variance = Genes(*np.array([[slope], [effect], [dispersion]])).log_moments(case=True)[:, :, 0]
    counts = np.arange(40_000)
    for knot in (0, 8):
        mass = stats.nbinom.pmf(
            counts, dispersion, dispersion / (dispersion + np.exp(KNOTS[knot] * slope + effect))
        )
        assert mean[knot] == pytest.approx(mass @ np.log1p(counts), abs=0.002)
        assert variance[knot] == pytest.approx(mass @ (np.log1p(counts) - mean[knot]) ** 2, abs=0.01)


def test_the_truth_gives_each_genes_class_difference(small, fresh):
    means = np.log1p(fresh.expression).groupby(fresh.labels).mean()
    seen = means.loc["Case"] - means.loc["Control"]
    assert seen.to_numpy() == pytest.approx(small.truth.genes["class_difference"].to_numpy(), abs=0.05)


def test_bayes_scores_equal_the_integrated_likelihood(small, fresh):
    genes, grid = small.genes, np.linspace(-6, 6, 601)
    scores = small.bayes_score(replace(fresh, expression=fresh.expression.iloc[:3, ::-1]))
    for score, counts in zip(scores, fresh.expression.to_numpy()[:3], strict=True):
        evidence = []
        for case in (0, 1):
            mean = np.exp(np.outer(grid, genes.gradient_effect) + case * genes.class_effect)
            likelihood = stats.nbinom.pmf(
                counts, genes.dispersion, genes.dispersion / (genes.dispersion + mean)
            )
            prior = stats.norm.pdf(grid) * stats.norm.cdf(
                (2 * case - 1) * grid / small.calibration.label_noise
            )
            evidence.append(integrate.trapezoid(likelihood.prod(axis=1) * prior))
        assert score == pytest.approx(np.log(evidence[1] / evidence[0]), abs=0.01)


def test_the_ceiling_is_the_bayes_classifiers_auc(small, fresh):
    assert small.bayes_auc == pytest.approx(
        roc_auc_score(fresh.labels == "Case", small.bayes_score(fresh)), abs=0.01
    )


def test_a_t_test_finds_the_planted_pathway():
    found = 0
    for seed in range(10):
        cohort = simulate(seed=seed, preset="planted_pathway").cohort
        values, case = np.log1p(cohort.expression), cohort.labels == "Case"
        best = values.columns[np.argsort(stats.ttest_ind(values[case], values[~case]).pvalue)[:50]]
        found += enrich(best, values.columns, "hallmark")["term"][0] == cohort.truth.gene_set
    assert found >= 9


def test_a_small_gene_set_is_topped_up_at_random():
    members = set(load_library("hallmark").sets["HALLMARK_NOTCH_SIGNALING"])
    simulation = simulate(p=500, gene_set="HALLMARK_NOTCH_SIGNALING")
    assert members < set(simulation.informative_genes)
    assert simulation.cohort.expression.columns.is_unique
    assert simulation.settings.constants == PRESETS["planted_pathway"]


def test_extreme_constants_still_give_counts():
    constants = Constants(gradient_sd=1.5, effect_mean=3, effect_sd=3, dispersion_shape=0.2)
    simulation = simulate(n=20, p=50, target_error=0.4, constants=constants)
    assert (simulation.cohort.expression >= 0).all(axis=None)
    assert 0.5 <= simulation.bayes_auc <= 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"p": 50, "r": 0.01}, "no gene would be informative"),
        ({"n": 5}, "n .* is 5, but must be a whole number from 20"),
        ({"p": 100.5}, "whole number"),
        ({"r": float("nan")}, "r .* is nan"),
        ({"target_error": 0.6}, "is 0.6, but must be from 0.01 to 0.45"),
        ({"seed": -1}, "seed"),
        ({"n": 10_000, "p": 60_000}, "too large"),
        ({"preset": "other"}, "Choose from publication"),
        ({"gene_set": "HYPOXIA"}, "No bundled library"),
        ({"gene_set": "HALLMARK_HYPOXIA", "preset": "publication"}, "only with the preset"),
        ({"p": 60_000, "preset": "planted_pathway"}, "real symbols for only"),
        ({"constants": Constants(effect_mean=0, effect_sd=0)}, "both 0"),
        ({"n": 20, "r": 0.001, "target_error": 0.01, "preset": "planted_pathway"}, "cannot be reached"),
    ],
)
def test_impossible_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        simulate(**settings)
