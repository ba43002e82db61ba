import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_info

from plat_core import FTTransformerClassifier, PLATClassifier
from plat_core.inference.networks import network_logits
from plat_core.inference.products import gene_products
from plat_core.models.registry import ModelOptions, make_model
from tests.cohorts import planted
from tests.networks.problems import torch_logits
from tests.networks.test_architectures import member, plain_plat


def jostled(model):
    """Training hardly moves the gains and biases from 1 and 0, which would hide a step that skips them."""
    random = np.random.default_rng(0)
    for weight in model.weights_.values():
        weight += random.normal(0, 0.1, weight.shape).astype(weight.dtype)
    return model


def trainers_logits(model, standardised):
    members = torch_logits(model.networks(torch.float64), torch.from_numpy(standardised))
    return model.slope_ * members.mean(0).T.numpy() + model.offsets_


@pytest.mark.parametrize("name", ["plat", "mlp", "ft_transformer"])
@pytest.mark.parametrize(("recipe", "classes"), [("ensemble", 2), ("single", 3), ("classic", 2)])
def test_the_logits_are_those_that_the_trainer_computes(name, recipe, classes):
    options = ModelOptions(branches=3, dim=8, heads=2, recipe=recipe, epochs=1)
    model = jostled(make_model(name, options).fit(*planted(45, 60, classes=classes)))
    for samples in (1, 300):
        fresh = np.random.default_rng(1).normal(size=(samples, 60))
        expected = trainers_logits(model, fresh)
        np.testing.assert_allclose(network_logits(vars(model), fresh), expected, atol=1e-5)
        np.testing.assert_allclose(model.logits(fresh.astype(np.float32)), expected, atol=1e-4)


@pytest.mark.parametrize(
    "model",
    [PLATClassifier(1, 4, 4, "single"), FTTransformerClassifier(1, 4, 4, "single")],
    ids=["one token", "fewer heads than asked for"],
)
def test_the_smallest_sizes_agree_too(model):
    jostled(model.fit(*planted(30, 60)))
    fresh = np.random.default_rng(1).normal(size=(5, 60))
    np.testing.assert_allclose(network_logits(vars(model), fresh), trainers_logits(model, fresh), atol=1e-5)


def test_plat_computes_what_torchs_own_layers_do():
    model = jostled(PLATClassifier(recipe="classic", epochs=1).fit(*planted(30, 50)))
    weights = member(model.networks(torch.float64).weights, 0)
    plain = plain_plat(model.sizes(), weights, weights["first.weight"], weights["first.bias"])
    fresh = np.random.default_rng(1).normal(size=(9, 50))
    np.testing.assert_allclose(
        network_logits(vars(model), fresh), plain(torch.from_numpy(fresh)).detach(), atol=1e-9
    )


def test_threads_share_a_product_out_and_leave_blas_as_it_was():
    random, before = np.random.default_rng(0), threadpool_info()
    weights, values = random.normal(size=(500, 1001)), random.normal(size=(450, 1001))
    with gene_products(3) as multiply:
        np.testing.assert_allclose(multiply(weights, values), weights @ values.T, atol=1e-10)
    assert threadpool_info() == before
