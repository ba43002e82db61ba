"""SHAP values from the shap library: how each gene moves one sample's score away from a baseline."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import shap
import torch

from plat_core.data.cohort import explained_classes
from plat_core.evaluation.panel import panel_order
from plat_core.inference.scores import to_probabilities
from plat_core.models.base import GeneClassifier
from plat_core.models.baselines import LinearClassifier
from plat_core.models.forest import RandomForestClassifier
from plat_core.models.neural import NetworkClassifier
from plat_core.networks.forward import head
from plat_core.progress import Progress, silent

LEADING_GENES = 30
_BLOCK_SAMPLES = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Shapley:
    """SHAP values for each explained class. ``base + values.sum(2) + rest`` is the model's score.

    Attributes
    ----------
    genes : ndarray of int
        The model's columns that have values of their own.
    values : ndarray of shape (classes, samples, genes)
    rest : ndarray of shape (classes, samples)
        The value of all other genes together.
    base : ndarray of shape (classes, 1)
        The score of a sample with every gene at its training mean. For a forest, its mean training score.
    scores : ndarray of shape (classes, samples)
        Straight from the model. With more than two classes, log odds are against the classes' mean.
    """

    genes: np.ndarray
    values: np.ndarray
    rest: np.ndarray
    base: np.ndarray
    scores: np.ndarray
    unit: Literal["log odds", "probability"]

    @property
    def error(self) -> float:
        """The most by which any sample's values miss its score."""
        return float(np.abs(self.base + self.values.sum(axis=2, dtype=float) + self.rest - self.scores).max())


_Shares = tuple[np.ndarray, np.ndarray]
"""Values of shape (samples, players, outputs), and the base of each output."""


def explain(model: GeneClassifier, samples: np.ndarray, *, progress: Progress = silent) -> Shapley:
    """Explain a fitted model's scores for ``samples``, on the log scale that ``predict_proba`` takes."""
    standardised, genes = model.standardise(samples), np.arange(samples.shape[1])
    is_forest = isinstance(model, RandomForestClassifier)
    if isinstance(model, RandomForestClassifier):
        share = _by_trees(model)
    elif isinstance(model, LinearClassifier):
        share = _by_coefficients(model)
    elif isinstance(model, NetworkClassifier):
        share = _by_nodes(model)
    else:
        genes = panel_order(model.attributions_)[:LEADING_GENES]
        share = _by_leading_genes(model, genes)

    blocks = []
    for start in range(0, len(samples), _BLOCK_SAMPLES):
        progress(start / len(samples), f"Sample {start + 1} of {len(samples)}")
        block, base = share(standardised[start : start + _BLOCK_SAMPLES])
        blocks.append(block.astype(np.float32))
    values, explained = np.concatenate(blocks), list(explained_classes(len(model.classes_)))
    scores = model.logits(standardised)
    if is_forest:
        scores = to_probabilities(scores)[:, explained]
    elif len(explained) > 1:
        # What moves every class's logit alike changes no probability.
        values, base, scores = (part - part.mean(axis=-1, keepdims=True) for part in (values, base, scores))
    return Shapley(
        genes=genes,
        values=values[:, : len(genes)].transpose(2, 0, 1),
        rest=values[:, len(genes) :].sum(axis=1).T,
        base=base[:, None],
        scores=scores.T,
        unit="probability" if is_forest else "log odds",
    )


def _by_trees(model: RandomForestClassifier) -> Callable[[np.ndarray], _Shares]:
    nodes, explained = model.nodes_, list(explained_classes(len(model.classes_)))
    arrays = {
        "children_left": nodes["children_left"],
        "children_right": nodes["children_right"],
        "children_default": nodes["children_left"],
        "features": nodes["feature"],
        "thresholds": nodes["threshold"],
        "values": nodes["value"].take(explained, axis=1) / len(model.roots_),
        "node_sample_weight": nodes["weighted_n_node_samples"],
    }
    trees = [
        {name: array[start:end] for name, array in arrays.items()}
        for start, end in pairwise([*model.roots_.tolist(), None])
    ]
    # ``Shapley.error`` makes the check of additivity.
    return _shares_of(shap.TreeExplainer({"trees": trees, "input_dtype": np.float32}), check_additivity=False)


def _by_coefficients(model: LinearClassifier) -> Callable[[np.ndarray], _Shares]:
    average = shap.maskers.Independent(np.zeros((1, model.n_features_in_)))
    return _shares_of(shap.LinearExplainer((model.coef_, model.intercept_), average))


def _shares_of(explainer: shap.Explainer, **options: bool) -> Callable[[np.ndarray], _Shares]:
    return lambda block: (
        np.atleast_3d(explainer.shap_values(block, **options)),
        np.ravel(explainer.expected_value),
    )


def _by_nodes(model: NetworkClassifier) -> Callable[[np.ndarray], _Shares]:
    """Play the game over each member's first-layer nodes, which are far fewer than the genes.

    A node is a weighted sum of genes, so its value divides among them in proportion to their terms. That is
    Deep SHAP's chain rule, and it keeps the total.
    """
    networks = model.networks()
    at_rest = networks.hidden(torch.zeros(1, model.n_features_in_))

    def play(moves: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
        def logits(switches: np.ndarray) -> np.ndarray:
            hidden = at_rest.addcmul(moves, torch.from_numpy(switches.T.astype(np.float32, order="C")))
            # Each member's logits are outputs of their own, so all members' games are played at once.
            return head(networks.sizes, networks.weights, hidden).flatten(0, 1).T.double().numpy()

        return _play(logits, networks.sizes.width)

    def share(block: np.ndarray) -> _Shares:
        moves, samples = (
            networks.hidden(torch.from_numpy(block)) - at_rest,
            torch.tensor(block, requires_grad=True),
        )
        values, bases = zip(*map(play, moves.split(1, dim=2)), strict=True)
        by_node = (
            torch.from_numpy(np.stack(values)).float().unflatten(2, (len(networks), -1)).permute(3, 2, 1, 0)
        )
        slopes = torch.where(moves != 0, by_node / moves, 0)
        by_gene = torch.zeros(len(slopes), *block.shape)
        for member in range(len(networks)):
            nodes = networks[member : member + 1].hidden(samples)[0]
            for total, slope in zip(by_gene, slopes[:, member], strict=True):
                total += torch.autograd.grad(nodes, samples, slope, retain_graph=True)[0]
        base = model.slope_ * bases[0].reshape(len(networks), -1).mean(axis=0) + model.offsets_
        return model.slope_ / len(networks) * (by_gene.numpy() * block).transpose(1, 2, 0), base

    return share


def _by_leading_genes(model: GeneClassifier, genes: np.ndarray) -> Callable[[np.ndarray], _Shares]:
    """For any model: each of ``genes`` is a player, and all other genes together are one more."""
    players = np.full(model.n_features_in_, len(genes))
    players[genes] = np.arange(len(genes))

    def share_one(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _play(
            lambda switches: model.logits(switches.astype(sample.dtype)[:, players] * sample), len(genes) + 1
        )

    def share(block: np.ndarray) -> _Shares:
        values, bases = zip(*map(share_one, block), strict=True)
        return np.stack(values), bases[0]

    return share


def _play(score: Callable[[np.ndarray], np.ndarray], players: int) -> tuple[np.ndarray, np.ndarray]:
    """The values (players, outputs) and bases of a game whose ``score`` takes rows of 0 and 1.

    One order of the players, walked forwards and backwards, is exact for pairwise interactions. It is the
    same order for every sample, so a sample's values do not depend on the others that are explained.
    """
    evaluations = 2 * players + 1
    with _keep_global_random_state():
        explainer = shap.PermutationExplainer(score, shap.maskers.Independent(np.zeros((1, players))), seed=0)
        found = explainer(np.ones((1, players)), max_evals=evaluations, batch_size=evaluations, silent=True)
    return found.values.reshape(players, -1), np.ravel(found.base_values)


@contextmanager
def _keep_global_random_state() -> Iterator[None]:
    """shap seeds NumPy's global generator and draws from it."""
    state = np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
