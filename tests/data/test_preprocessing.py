import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from plat_core import InputError
from plat_core.data.cohort import Measurements
from plat_core.data.preprocessing import Preprocessor, log_expression


def counts(seed=0, samples=30, genes=400):
    random = np.random.default_rng(seed)
    levels = random.lognormal(3, 2.5, genes) * random.lognormal(0, 0.3, (samples, genes))
    return random.poisson(levels).astype(float)


@given(seed=st.integers(0, 1000), scale=st.sampled_from(["counts", "linear"]))
def test_multiplying_samples_by_their_own_factors_changes_nothing(seed, scale):
    values = counts(seed)
    scaled = values * np.random.default_rng(seed).uniform(0.1, 10, (len(values), 1))
    plain, other = Preprocessor(scale).fit(values), Preprocessor(scale).fit(scaled)
    np.testing.assert_array_equal(plain.kept_, other.kept_)
    np.testing.assert_allclose(other.transform(scaled), plain.transform(values), atol=1e-4)


@pytest.mark.parametrize("scale", ["counts", "linear", "log", "simulated"])
def test_a_sample_alone_is_transformed_as_in_company(scale):
    values = counts()
    fitted = Preprocessor(scale).fit(values[:20])
    np.testing.assert_allclose(fitted.transform(values[[25]])[0], fitted.transform(values)[25], rtol=1e-6)


def test_a_few_huge_genes_do_not_move_the_others():
    values = counts()
    fitted = Preprocessor("counts").fit(values)
    swamped = values[:1].copy()
    swamped[0, :3] = values[0].sum() * 5
    change = fitted.transform(swamped) - fitted.transform(values[:1])
    # Dividing by the total would move every gene by 4.
    assert np.abs(change[0, fitted.kept_ >= 3]).max() < 0.05


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("scale", ["counts", "log"])
def test_rows_left_out_play_no_part(order, scale):
    values = np.asarray(counts(genes=9000), order=order)
    rows = np.arange(0, 30, 2)
    alone = np.ascontiguousarray(values[rows])
    expected = Preprocessor(scale).fit(alone).transform(alone)
    values[1::2] = 1e9
    found = Preprocessor(scale).fit(values, rows=rows).transform(values, rows=rows)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_gene_order_plays_no_part():
    values = counts(genes=3000)
    order = np.random.default_rng(0).permutation(3000)
    plain, shuffled = Preprocessor("counts").fit(values), Preprocessor("counts").fit(values[:, order])
    back = np.argsort(order[shuffled.kept_])
    np.testing.assert_allclose(
        shuffled.transform(values[:, order])[:, back], plain.transform(values), atol=1e-4
    )


def test_only_hopeless_genes_are_dropped():
    values = counts()
    values[:, :4] = 0
    values[0, 1] = 500  # one sample only
    values[:3, 2] = 500  # a small class
    values[:, 3] = np.where(np.arange(30) < 20, np.nan, 500)
    assert set(Preprocessor("counts").fit(values).kept_) & {0, 1, 2, 3} == {2}


def test_gaps_and_infinities_get_the_training_mean():
    training = np.array([[1.0, 5, 7], [3, np.inf, 7], [2, 9, 7]])
    fitted = Preprocessor("log").fit(training)
    result = fitted.transform([[np.nan, -np.inf, 1], [10, 20, 30]])
    np.testing.assert_array_equal(result, [[2, 7], [10, 20]])
    assert result.dtype == np.float32
    assert np.isinf(training[1, 1])


def test_simulated_counts_only_get_a_logarithm():
    values = counts()
    fitted = Preprocessor("simulated").fit(values)
    np.testing.assert_allclose(fitted.transform(values), np.log1p(values[:, fitted.kept_]), rtol=1e-6)


def test_negative_intensities_and_empty_samples_give_finite_values():
    values = counts() - 5
    values[0] = 0
    assert np.isfinite(Preprocessor("linear").fit(values).transform(values)).all()


def test_a_short_linear_panel_keeps_a_shift_of_all_its_genes():
    values = np.array([[10.0, 20, 30], [40, 80, 120]]).repeat(3, axis=0)
    result = Preprocessor("linear").fit(values).transform(values)
    assert (result[3] - result[0] > 1.8).all()


@pytest.mark.parametrize("scale", ["counts", "log"])
@pytest.mark.parametrize("value", [0, np.nan])
def test_a_table_with_nothing_to_learn_from_is_refused(scale, value):
    with pytest.raises(InputError, match="None of the 4 genes"):
        Preprocessor(scale).fit(np.full((6, 4), value))


def test_it_is_a_step_of_a_scikit_learn_pipeline():
    values, labels = counts(), np.arange(30) % 2
    values[labels == 1, :20] *= 8
    pipeline = make_pipeline(Preprocessor("counts"), LogisticRegression()).fit(values[:20], labels[:20])
    assert pipeline.score(values[20:], labels[20:]) == 1


def test_a_few_genes_are_shown_as_in_the_whole_view():
    expression = pd.DataFrame(counts()).add_prefix("g")
    cohort = Measurements(expression=expression, samples=expression[[]], scale="counts")
    pd.testing.assert_frame_equal(log_expression(cohort, ["g7", "g2"]), log_expression(cohort)[["g7", "g2"]])
    with pytest.raises(InputError, match="ESR1"):
        log_expression(cohort, ["ESR1"])
