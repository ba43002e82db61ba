"""No network is left half trained, and bfloat16 learns what float32 does."""

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from plat_core.models.registry import ModelOptions, make_model
from plat_core.networks.devices import training_dtype
from tests.cohorts import planted

VALUES, TARGETS = planted(600, 120, effect=0.8)
TRAINING, TEST = slice(100), slice(100, None)


def fit(name, **options):
    return make_model(name, ModelOptions(device="cpu", **options)).fit(VALUES[TRAINING], TARGETS[TRAINING])


def test_the_single_recipe_gives_the_ft_transformer_the_epochs_that_it_needs():
    default, long = (fit("ft_transformer", recipe="single", epochs=epochs) for epochs in (None, 50))
    np.testing.assert_array_equal(default.predict_proba(VALUES[TEST]), long.predict_proba(VALUES[TEST]))


@pytest.mark.parametrize(
    ("name", "epochs", "trained"), [("plat", None, 13), ("mlp", None, 13), ("ft_transformer", 3, 3)]
)
def test_other_networks_and_chosen_epochs_keep_their_length(name, epochs, trained):
    assert fit(name, recipe="single", epochs=epochs).losses_.shape == (1, trained)


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("plat", "ensemble"),
        ("plat", "single"),
        ("plat", "classic"),
        ("mlp", "ensemble"),
        ("ft_transformer", "single"),
    ],
)
def test_bfloat16_learns_what_float32_does(monkeypatch, name, recipe):
    fits = []
    for native, dtype in ((False, torch.float32), (True, torch.bfloat16)):
        # torch emulates bfloat16 on a CPU that lacks it.
        monkeypatch.setattr(torch.cpu, "get_capabilities", {"avx512_bf16": native}.copy)
        assert training_dtype(torch.device("cpu")) == dtype
        fits.append(fit(name, recipe=recipe, dim=16))
    full, half = (model.predict_proba(VALUES[TEST])[:, 1] for model in fits)
    areas = [roc_auc_score(TARGETS[TEST], scores) for scores in (full, half)]
    genes = np.corrcoef([model.feature_importances_ for model in fits])[0, 1]
    assert areas[0] > 0.7 and areas[1] == pytest.approx(areas[0], abs=0.01)
    assert 0 < np.abs(full - half).mean() < 0.05
    assert genes > 0.98
