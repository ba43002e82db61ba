import numpy as np
import pytest
import shap
import torch

from plat_core.explanation.shapley import explain
from plat_core.models.registry import MODELS, ModelOptions, make_model
from tests.cohorts import planted

TOLERANCE = 1e-4


def fit(name, recipe="single", *, classes=2, genes=60):
    values, targets = planted(45, genes, classes=classes, effect=3)
    options = ModelOptions(recipe=recipe, branches=2, dim=8, epochs=1 if name == "bah" else None)
    return make_model(name, options).fit(values, targets), values


@pytest.mark.parametrize(
    ("name", "recipe", "classes"),
    [
        *((name, "single", 3) for name in MODELS),
        *((name, "ensemble", 2) for name in MODELS if name != "bah"),
        ("plat", "ensemble", 3),
        ("plat", "classic", 2),
    ],
)
def test_values_add_up_to_the_prediction(name, recipe, classes):
    model, values = fit(name, recipe, classes=classes)
    found, probabilities = explain(model, values[:3]), model.predict_proba(values[:3]).T
    logs = np.log(probabilities + 1e-300)
    if name == "random_forest":
        expected = probabilities[-len(found.base) :]
    else:
        expected = logs[1:] - logs[:1] if classes == 2 else logs - logs.mean(axis=0)
    assert found.base + found.values.sum(axis=2) + found.rest == pytest.approx(expected, abs=TOLERANCE)
    assert found.error < TOLERANCE


def test_an_mlp_gets_the_values_of_shap_s_deep_explainer():
    model, values = fit("mlp", "ensemble")
    networks = model.networks()
    matrix, bias = networks.gene_layer()
    first, last = torch.nn.Linear(60, len(networks) * 128), torch.nn.Linear(len(networks) * 128, 1)
    first.load_state_dict({"weight": matrix.flatten(0, 1), "bias": bias.flatten()})
    last.weight.data = networks.weights["output.weight"].reshape(1, -1) * float(model.slope_) / len(networks)
    deep = shap.DeepExplainer(torch.nn.Sequential(first, torch.nn.ReLU(), last), torch.zeros(1, 60))
    expected = deep.shap_values(torch.from_numpy(model.standardise(values[:4])))[:, :, 0]
    assert explain(model, values[:4]).values[0] == pytest.approx(expected, abs=1e-4)


def test_plat_s_values_are_near_the_exact_shapley_values_of_its_genes():
    model, values = fit("plat", "ensemble", genes=8)
    standardised = model.standardise(values[:4])
    exact = shap.KernelExplainer(model.logits, np.zeros((1, 8), np.float32)).shap_values(
        standardised, l1_reg=0, silent=True
    )
    exact, found = exact.ravel(), explain(model, values[:4]).values[0].ravel()
    assert np.corrcoef(exact, found)[0, 1] > 0.97
    assert np.abs(found - exact).mean() < 0.1 * np.abs(exact).max()


def test_a_gene_that_is_at_its_mean_or_missing_gets_nothing():
    model, values = fit("plat")
    samples = values[:2].copy()
    samples[0, 0], samples[1] = np.nan, model.means_
    found = explain(model, samples)
    assert found.values[0, 0, 0] == 0
    assert found.values[0, 0, 1] != 0
    assert not found.values[0, 1].any()


def test_a_sample_s_values_depend_on_neither_its_company_nor_global_random_state():
    model, values = fit("plat")
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    alone, together = explain(model, values[11:12]), explain(model, values[:12])
    assert alone.values[0, 0] == pytest.approx(together.values[0, 11], abs=1e-4)
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002
