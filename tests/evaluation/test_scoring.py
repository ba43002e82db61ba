from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from sklearn import metrics

from plat_core import InputError, ModelOptions
from plat_core.data.correlation import correlate
from plat_core.data.resampling import Resampling
from plat_core.evaluation.grid import GRID, best_sizes
from plat_core.evaluation.intervals import (
    compare_auc,
    estimate_auc,
    estimate_auc_within,
    format_interval,
    mean_difference,
)
from plat_core.evaluation.metrics import call_classes, roc_auc, score_predictions
from plat_core.evaluation.search import search_sizes
from plat_core.evaluation.splits import split_cohort
from plat_core.evaluation.validation import cross_validate
from plat_core.figures.performance import mean_roc
from tests.cohorts import as_cohort, planted

seeds = st.integers(0, 10_000)


def two_columns(scores):
    return np.column_stack([-scores, scores])


@given(st.integers(2, 5), seeds)
def test_metrics_equal_scikit_learns(classes, seed):
    generator = np.random.default_rng(seed)
    targets = generator.permutation(np.append(np.arange(classes), generator.integers(classes, size=40)))
    tied = generator.integers(1, 5, (len(targets), classes))
    probabilities = tied / tied.sum(axis=1, keepdims=True)
    calls = probabilities.argmax(axis=1)
    inside, scores = (targets[:, None] == np.arange(classes)), probabilities
    if classes == 2:
        inside, scores = inside[:, 1:], scores[:, 1:]
    average = {"average": "binary" if classes == 2 else "macro", "zero_division": 0}
    specificities = [
        metrics.recall_score(targets != each, calls != each) for each in range(classes == 2, classes)
    ]
    assert score_predictions(targets, probabilities, calls) == pytest.approx(
        {
            "roc_auc": metrics.roc_auc_score(inside, scores),
            "pr_auc": metrics.average_precision_score(inside, scores),
            "accuracy": metrics.accuracy_score(targets, calls),
            "balanced_accuracy": metrics.balanced_accuracy_score(targets, calls),
            "sensitivity": metrics.recall_score(targets, calls, **average),
            "specificity": np.mean(specificities),
            "precision": metrics.precision_score(targets, calls, **average),
            "f1": metrics.f1_score(targets, calls, **average),
            "brier": metrics.brier_score_loss(targets, probabilities),
        }
    )


def test_the_auc_is_the_mean_over_folds_and_the_area_under_the_drawn_curve():
    targets, folds = np.arange(100) % 2, np.arange(100) // 20
    scores = np.random.default_rng(0).normal(targets + 5 * folds)
    expected = np.mean(
        [metrics.roc_auc_score(targets[folds == fold], scores[folds == fold]) for fold in range(5)]
    )
    assert roc_auc(targets, two_columns(scores), folds) == pytest.approx(expected)
    rates, found = mean_roc(targets == 1, scores, folds)
    assert np.trapezoid(found, rates) == pytest.approx(expected, abs=0.005)


def test_a_rare_class_is_called_from_its_own_share():
    assert call_classes(np.array([[0.8, 0.2], [0.95, 0.05]]), np.array([0.9, 0.1])).tolist() == [1, 0]


@pytest.mark.parametrize("copies", [1, 4])
def test_intervals_cover_the_true_auc_also_when_patients_repeat(copies):
    generator, covered, alarms = np.random.default_rng(0), 0, 0
    targets, groups = np.tile(np.arange(80) % 2, copies), np.tile(np.arange(80), copies)
    for _ in range(400):
        first, second = (two_columns(targets + generator.normal(size=80)[groups]) for _ in range(2))
        area = estimate_auc(targets, first, groups=groups)
        covered += area.low < ndtr(0.5**0.5) < area.high
        alarms += compare_auc(targets, first, second, groups=groups).p_value < 0.05
    assert 0.92 < covered / 400 < 0.98
    assert 0.02 < alarms / 400 < 0.08


def test_cross_validated_noise_is_rarely_called_better_than_chance():
    alarms = 0
    for seed in range(60):
        cohort = as_cohort(*planted(40, 30, effect=0, seed=seed))
        splits = split_cohort(cohort, classes=cohort.classes, seed=seed)
        probabilities = cross_validate("ridge", ModelOptions(), splits)
        alarms += (
            estimate_auc(splits.targets, probabilities, groups=splits.groups, folds=splits.folds).low > 0.5
        )
    assert alarms <= 3


def test_a_perfect_score_on_six_samples_is_not_proof():
    targets = np.arange(6) % 2
    assert estimate_auc(targets, two_columns(targets), groups=np.arange(6)).low < 0.5


def test_one_rare_class_among_many_does_not_turn_a_perfect_score_into_chance():
    targets = np.repeat(np.arange(6), [50, 50, 50, 50, 50, 3])
    area = estimate_auc(targets, np.eye(6)[targets], groups=np.arange(len(targets)))
    # Were the rare class called at random, the mean AUC would be (5 + 0.5) / 6.
    assert area.low > 5.5 / 6


@pytest.mark.parametrize("rare", [1, 2, 3, 5])
def test_noise_is_rarely_better_than_chance_when_a_class_has_a_handful_of_patients(rare):
    generator, groups = np.random.default_rng(0), np.arange(100)
    targets = (groups < rare).astype(int)
    areas = [estimate_auc(targets, two_columns(generator.random(100)), groups=groups) for _ in range(300)]
    assert np.mean([area.low > 0.5 for area in areas]) <= 0.025


def test_the_interval_of_a_mean_difference_is_about_two_standard_errors():
    inside = np.arange(400) < 200
    values = np.random.default_rng(0).normal(inside[:, None], size=(400, 30))
    difference, low, high = mean_difference(values, inside, np.arange(400))
    np.testing.assert_allclose(difference, values[inside].mean(axis=0) - values[~inside].mean(axis=0))
    assert (high - low).mean() == pytest.approx(2 * 1.96 * 0.1, rel=0.07)


@given(st.integers(2, 6), st.integers(2, 7), seeds)
def test_folds_keep_groups_whole_and_every_class_in_every_training_part(classes, folds, seed):
    generator = np.random.default_rng(seed)
    of_group = np.append(
        np.tile(np.arange(classes), 2), generator.integers(classes, size=generator.integers(30))
    )
    groups = np.repeat(np.arange(len(of_group)), generator.integers(1, 6, len(of_group)))
    assigned = Resampling.of(groups, groups % 3).folds(of_group[groups], count=folds, seed=seed)
    assert (pd.Series(assigned).groupby(groups).nunique() == 1).all()
    assert set(assigned) == set(range(min(folds, len(of_group))))
    assert all(len(set(of_group[groups][assigned != fold])) == classes for fold in set(assigned))


def test_leaving_a_batch_out_also_leaves_out_its_patients_other_samples():
    cohort = as_cohort(*planted(24), batch=np.arange(24) // 8)
    groups = np.append(np.arange(23), 0)
    resampling = replace(Resampling.of(groups), batches=np.arange(24) // 8)
    splits = split_cohort(cohort, classes=cohort.classes, resampling=resampling)
    assert sorted(cohort.samples["batch"].iloc[fold.test_rows].unique().item() for fold in splits) == [
        "0",
        "1",
        "2",
    ]
    assert all(not set(groups[fold.training_rows]) & set(groups[fold.test_rows]) for fold in splits)


def test_a_class_of_one_patient_is_refused():
    cohort = as_cohort(*planted(12))
    with pytest.raises(InputError, match="class1 come from one patient"):
        split_cohort(
            cohort,
            classes=cohort.classes,
            resampling=Resampling.of(np.where(np.arange(12) % 2, 1, np.arange(12))),
        )


@given(seeds)
def test_shuffling_keeps_the_design(seed):
    groups = np.repeat(np.arange(12), 2)
    targets = np.append(np.repeat([0, 0, 0, 1, 1, 1], 2), np.tile([0, 1], 6))
    pairs = Resampling.of(groups).shuffles(targets, 1, np.random.default_rng(seed)).reshape(12, 2)
    assert sorted(pairs[:6].sum(axis=1)) == [0, 0, 0, 2, 2, 2]
    assert (pairs[6:].sum(axis=1) == 1).all()


def test_correlations_equal_numpys():
    values, scores = planted(30, 9)[0], planted(30, 2, seed=1)[0]
    np.testing.assert_allclose(correlate(values, scores), np.corrcoef(scores.T, values.T)[:2, 2:])


def test_a_search_scores_the_grid_on_samples_that_it_did_not_train_on():
    options = ModelOptions(epochs=6, batch_size=16)
    signal, noise = (search_sizes(*planted(50, 300, effect=effect), options=options) for effect in (4, 0))
    assert len(signal) == len(GRID) == 32
    assert signal["roc_auc"].mean() > 0.85
    assert noise["roc_auc"].mean() < 0.65
    assert (
        signal.set_index(["branches", "dim", "heads"])["roc_auc"][tuple(vars(best_sizes(signal)).values())]
        == signal["roc_auc"].max()
    )


@given(st.integers(2, 6), seeds)
def test_folds_and_shuffles_keep_each_batch_s_mix(batches, seed):
    generator = np.random.default_rng(seed)
    batch, targets = generator.integers(batches, size=90), generator.integers(2, size=90)
    resampling = Resampling.of(range(90), batch)
    counts = pd.crosstab([batch, targets], resampling.folds(targets, count=5, seed=seed))
    assert (counts.max(axis=1) - counts.min(axis=1)).max() <= 2
    for shuffled in resampling.shuffles(targets, 3, generator):
        assert np.array_equal(np.bincount(batch, shuffled), np.bincount(batch, targets))


def test_the_variance_is_delong_s_when_a_class_is_rare():
    targets = (np.arange(100) < 8).astype(int)
    first, second = np.random.default_rng(0).normal(targets, size=(2, 100))
    wins = np.subtract(*((each[:8, None] > each[8:]) * 1.0 for each in (first, second)))
    variance = wins.mean(axis=1).var(ddof=1) / 8 + wins.mean(axis=0).var(ddof=1) / 92
    change = compare_auc(targets, two_columns(first), two_columns(second), groups=np.arange(100))
    assert change.high - change.value == pytest.approx(1.95996 * variance**0.5, rel=1e-4)


def test_an_interval_is_never_printed_surer_than_it_is():
    assert format_interval(0.9962, 1) == "0.99 to 1.00"
    assert format_interval(0.57, 0.701) == "0.57 to 0.71"


def test_the_auc_within_batches_ignores_what_the_batch_adds_to_a_score():
    batch = np.arange(400) // 100
    targets = ((np.arange(400) % 100 < 20) != batch % 2).astype(int)
    scores = np.random.default_rng(0).normal(targets + 10 * (batch % 2))
    expected = np.mean(
        [metrics.roc_auc_score(targets[batch == each], scores[batch == each]) for each in range(4)]
    )
    design = {"resampling": Resampling.of(range(400), batch), "folds": np.zeros(400, int)}
    assert estimate_auc_within(targets, two_columns(scores), **design).value == pytest.approx(expected)
    assert estimate_auc_within(batch % 2, two_columns(scores), **design) is None
