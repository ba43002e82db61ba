import numpy as np
import pytest
import torch

from plat_core import PLATClassifier
from plat_core.evaluation.splits import split_cohort
from plat_core.explanation.network import view_member
from plat_core.explanation.what_if import trace_member
from plat_core.figures.network import picture_figure, signal
from plat_core.inference.scores import to_probabilities
from tests.cohorts import as_cohort, planted
from tests.networks.problems import torch_logits


def traced(classes=2, **options):
    cohort = as_cohort(*planted(classes=classes))
    fold = next(iter(split_cohort(cohort, classes=cohort.classes)))
    model = PLATClassifier(dim=8, **options).fit(fold.training_values, fold.training_targets)
    view = view_member(model, fold)
    return cohort, fold, model, view, trace_member(view, cohort.labels, cohort.expression.columns)


def edited(cohort, states):
    """The cohort's own values, with each state's change made in them."""
    values = cohort.expression.loc[states["sample"]].to_numpy(copy=True)
    values[np.arange(len(states)), cohort.expression.columns.get_indexer(states["gene"])] = states["level"]
    return values


@pytest.mark.parametrize(
    ("classes", "recipe", "branches"), [(2, "single", 4), (3, "classic", 3), (2, "single", 1)]
)
def test_a_what_if_is_what_the_model_predicts_for_the_edited_sample(classes, recipe, branches):
    cohort, fold, model, _, tables = traced(classes, recipe=recipe, branches=branches, epochs=10)
    states = tables["what_if"]
    expected = model.predict_proba(edited(cohort, states))
    np.testing.assert_allclose(states.filter(like="probability_"), expected, atol=1e-4)
    assert set(states["sample"]) == set(cohort.expression.index[fold.test_rows])
    measured = states[states["measured"]]
    np.testing.assert_allclose(edited(cohort, measured), cohort.expression.loc[measured["sample"]], atol=1e-4)


def test_an_ensembles_member_is_followed_on_its_left_out_samples():
    cohort, _, model, view, tables = traced()
    states = tables["what_if"]
    logits = torch_logits(view.network, torch.from_numpy(model.standardise(edited(cohort, states))))[
        0
    ].T.numpy()
    np.testing.assert_allclose(states.filter(like="probability_"), to_probabilities(logits), atol=1e-4)
    assert set(states["sample"]) == set(cohort.expression.index[view.rows])
    # The branches' pushes add up to the log odds, but for the output's bias.
    pushes = states.filter(like="push_").to_numpy().reshape(len(states), 2, -1).sum(axis=2)
    bias = view.network.weights["output.bias"].item()
    np.testing.assert_allclose(pushes[:, 1] - pushes[:, 0] + bias, logits[:, 0], atol=1e-4)


def test_planted_genes_are_drawn_and_push_towards_their_class():
    *_, tables = traced()
    assert set(tables["links"].index[:6]) == {f"gene{number}" for number in range(6)}
    curves = tables["what_if"].sort_values("level").groupby(["gene", "sample"])["probability_1"]
    rises = (curves.last() - curves.first()).groupby("gene").mean()
    assert rises["gene0"] < 0 < rises["gene3"]


def test_links_are_as_wide_as_the_networks_attention():
    cohort, _, _, view, tables = traced(recipe="classic", branches=3, epochs=20)
    state = tables["classes"].loc["class1"].copy()
    attention = view.attention()[cohort.labels.to_numpy()[view.rows] == "class1"].mean(axis=0)
    np.testing.assert_allclose(signal(state, "attention"), attention.ravel(), atol=1e-5)

    # Every branch draws half of its attention from the first, and a quarter from each of the others.
    state[[f"attention_{place}" for place in range(9)]] = np.tile(np.float32([0.5, 0.25, 0.25]), 3)
    figure = picture_figure(
        tables["links"], state, cohort.classes, labels=cohort.expression.columns.to_series()
    )
    middle = sorted(
        (line.y[0], line.line.width) for line in figure.data if line.mode == "lines" and line.x[0] == 1
    )
    first, second, third = (width for _, width in middle)
    assert first == 2 * second == 2 * third
