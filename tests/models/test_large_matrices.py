"""What saves memory on a compendium changes no result."""

import tracemalloc

import numpy as np
import pytest

from plat_core import ModelOptions, RidgeClassifier
from plat_core.evaluation import validation
from plat_core.evaluation.splits import split_cohort
from plat_core.models import base, baselines
from tests.cohorts import as_cohort, planted


@pytest.mark.parametrize("name", ["plat", "ridge", "elastic_net", "random_forest"])
def test_overwriting_a_spare_copy_changes_neither_the_model_nor_the_fold(name, monkeypatch):
    cohort = as_cohort(*planted(70))
    whole = split_cohort(cohort, classes=cohort.classes).whole()
    monkeypatch.setattr(base, "_BLOCK_CELLS", 64)
    held, options = whole.training_values, ModelOptions(recipe="single")
    before, usual = held.copy(), validation.fit_fold(name, options, whole).model
    monkeypatch.setattr(validation, "_MOST_CELLS_TO_COPY", 0)
    frugal = validation.fit_fold(name, options, whole).model
    np.testing.assert_array_equal(frugal.predict_proba(before), usual.predict_proba(before))
    np.testing.assert_array_equal(frugal.attributions_, usual.attributions_)
    np.testing.assert_array_equal(held, before)
    np.testing.assert_array_equal(whole.training_values, before)


def test_ridge_on_a_large_matrix_makes_no_copy_of_it(monkeypatch):
    values = np.random.default_rng(0).standard_normal((4000, 1000), np.float32)
    labels = values[:, :50].sum(axis=1) + 5 * np.random.default_rng(1).standard_normal(4000) > 0
    usual = RidgeClassifier().fit(values, labels)
    monkeypatch.setattr(baselines, "_MOST_CELLS_TO_COPY", 0)
    tracemalloc.start()
    frugal = RidgeClassifier().fit(values, labels, overwrite=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 2
    assert frugal.C_ == usual.C_
    np.testing.assert_allclose(frugal.coef_, usual.coef_, atol=1e-6)
