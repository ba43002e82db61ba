import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, rankdata
from sklearn.linear_model import LogisticRegression

from plat_core import InputError
from plat_core.data.alignment import align, platform_offsets, rank_within_samples
from plat_core.data.cohort import Measurements
from plat_core.data.resemblance import describe, recognise
from plat_core.data.shared_genes import arrange_genes


def on_another_platform(values, seed=0):
    """Each gene gets its own offset and sensitivity, and the scale is bent."""
    random = np.random.default_rng(seed)
    genes = values.shape[1]
    bent = values * random.uniform(0.5, 1, genes) + random.normal(0, 2.5, genes)
    return np.exp(0.3 * (bent + random.normal(0, 0.5, values.shape)))


@pytest.fixture(scope="module")
def halves(breast):
    values, labels = breast.expression.to_numpy()[:, ::8], breast.labels.to_numpy()
    return values[::2], labels[::2], values[1::2], labels[1::2]


def calls(training, labels, new):
    aligned = align(training, labels, new)
    offsets = platform_offsets(aligned.training, labels, aligned.new)
    model = LogisticRegression(C=0.01, class_weight="balanced").fit(aligned.training, labels)
    return model.predict(aligned.new - offsets)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30))
def test_ranks_match_scipy(values):
    expected = norm.ppf((rankdata(values) - 0.5) / len(values))
    np.testing.assert_allclose(rank_within_samples(np.array([values], float))[0], expected, rtol=1e-6)


@pytest.mark.parametrize("given_classes", [["Negative", "Positive"], ["Negative"], ["Positive"]])
def test_each_class_is_recognised_whatever_the_mix(halves, given_classes):
    training, labels, new, truth = halves
    chosen = np.isin(truth, given_classes)
    called = calls(training, labels, on_another_platform(new)[chosen])
    for name in given_classes:
        assert np.mean(called[truth[chosen] == name] == name) > 0.75


@pytest.mark.parametrize("samples", [1, 9])
def test_a_few_samples_of_another_platform_are_refused(halves, samples):
    training, labels, new, _ = halves
    with pytest.raises(InputError, match="Give at least 10 samples"):
        align(training, labels, on_another_platform(new)[:samples])


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda values: values[:, ::-1], "gene names do not belong"),
        (lambda values: (values - values.mean(axis=0)) / values.std(axis=0), "z-scores"),
        (lambda values: np.random.default_rng(0).permuted(values, axis=0), "another tissue"),
    ],
)
def test_data_that_would_give_nonsense_are_refused(halves, spoil, reason):
    training, labels, new, _ = halves
    with pytest.raises(InputError, match=reason):
        align(training, labels, spoil(new))


def test_too_few_genes_are_refused(halves):
    training, labels, new, _ = halves
    with pytest.raises(InputError, match="From 10 genes"):
        align(training[:, :10], labels, new[:, :10])


def test_a_class_difference_lost_among_the_offsets_is_refused():
    random = np.random.default_rng(0)
    labels = np.arange(100) % 2
    values = random.normal(0, 3, 60) + np.outer(labels, random.normal(0, 0.1, 60))
    values += random.normal(0, 0.2, values.shape)
    with pytest.raises(InputError, match="platforms differ too much"):
        align(values, labels, on_another_platform(values))


def test_the_same_platform_is_recognised_from_one_sample_or_one_class(halves):
    training, labels, new, truth = halves
    profile = describe(training, labels)
    assert np.mean([recognise(profile, sample[None]) for sample in new]) >= 0.98
    assert recognise(profile, new[truth == "Negative"]).all()


@pytest.mark.parametrize(
    "change", [on_another_platform, lambda values: values + 4, lambda values: values / 2]
)
@pytest.mark.parametrize("samples", [1, 100])
def test_another_platform_or_scale_is_noticed(halves, change, samples):
    training, labels, new, _ = halves
    assert not recognise(describe(training, labels), change(new)[:samples]).any()


@pytest.mark.parametrize(("scale", "merged"), [("counts", 8), ("log", 4)])
def test_genes_are_found_under_any_id(scale, merged):
    names = ["ENSG00000091831.23", "7157", "probe_a", "probe_b", "own name", "GAPDH"]
    expression = pd.DataFrame([[1.0, 2, 3, 5, 6, 7]], columns=names)
    symbols = {"7157": "TP53", "probe_a": "ERBB2", "probe_b": "ERBB2"}
    new = Measurements(expression=expression, samples=expression[[]], scale=scale, symbols=symbols)
    arranged = arrange_genes(new, pd.Index(["TP53", "own name", "PGR", "ERBB2", "ESR1"]), dict)
    np.testing.assert_array_equal(arranged, [[2, 6, np.nan, merged, 1]])
