"""Take parts out of a model, and see what it loses on patients that it was not trained on."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from plat_core.evaluation.metrics import roc_auc
from plat_core.evaluation.panel import panel_order, predict_from_genes, score_against
from plat_core.evaluation.splits import Splits
from plat_core.evaluation.validation import fit_fold
from plat_core.inference.scores import to_probabilities
from plat_core.models.base import GeneClassifier
from plat_core.models.neural import PLATClassifier
from plat_core.models.registry import ModelOptions
from plat_core.networks.forward import head
from plat_core.progress import Progress, silent

REMOVED = (1, 5, 20, 50, 200, 1000)
UNIFORM = "Uniform attention"
_RANDOM_REMOVALS = 5
_RANDOM_LISTS = 100
_BLOCK_SAMPLES = 256


def run_controls(
    name: str, options: ModelOptions, splits: Splits, *, top: int, progress: Progress = silent
) -> dict[str, pd.DataFrame]:
    """Refit each fold's model, choose genes by its own ranking, and score its test part.

    Returns
    -------
    dict of DataFrame
        ``removal``: for each number of ``genes`` held at their mean, ``score_against`` the whole model and
        the share of the class ``separation`` that is left, with ``random_auc`` and ``random_separation``
        for random genes. ``lists``: the ``roc_auc`` of a simple model on the ``top`` genes (``own``) and on
        random lists. For PLAT, ``parts``: ``score_against`` the whole model for each ``part`` changed.
    """
    generator, genes = np.random.default_rng(options.random_state), splits.values.shape[1]
    counts = sorted({count for count in (*REMOVED, top) if count <= max(top, genes // 2)})
    shape = len(splits.targets), len(splits.classes)
    whole, lists = np.empty(shape), np.empty((1 + _RANDOM_LISTS, *shape))
    removals = np.empty((len(counts), 1 + _RANDOM_REMOVALS, *shape))
    parts: dict[str, np.ndarray] = defaultdict(lambda: np.empty(shape))
    for number, fold in enumerate(splits):
        progress(number / len(splits), f"Fold {number + 1}")
        model, rows = fit_fold(name, options, fold).model, fold.test_rows
        values, order = model.standardise(fold.test_values), panel_order(model.attributions_)
        orders = [order, *(generator.permutation(len(order)) for _ in range(_RANDOM_LISTS))]
        whole[rows] = to_probabilities(model.logits(values))
        for place, draw in np.ndindex(removals.shape[:2]):
            removals[place, draw, rows] = _without(model, values, orders[draw][: counts[place]])
        lists[:, rows] = [predict_from_genes(fold, each[:top]) for each in orders]
        if isinstance(model, PLATClassifier):
            for start in range(0, len(rows), _BLOCK_SAMPLES):
                block = slice(start, start + _BLOCK_SAMPLES)
                for part, probabilities in change_parts(model, values[block]):
                    parts[part][rows[block]] = probabilities

    def area(probabilities: np.ndarray) -> float:
        return roc_auc(splits.targets, probabilities, splits.folds)

    gap = _separation(splits.targets, whole) or np.nan
    removal = [
        score_against(splits, own, whole)
        | {
            "genes": count,
            "separation": _separation(splits.targets, own) / gap,
            "random_auc": np.mean([area(each) for each in random]),
            "random_separation": np.mean([_separation(splits.targets, each) for each in random]) / gap,
        }
        for count, (own, *random) in zip(counts, removals, strict=True)
    ]
    tables = {
        "removal": pd.DataFrame(removal),
        "lists": pd.DataFrame({"own": np.arange(len(lists)) == 0, "roc_auc": map(area, lists)}),
    }
    if parts:
        rows_of_parts = [{"part": part} | score_against(splits, own, whole) for part, own in parts.items()]
        tables["parts"] = pd.DataFrame(rows_of_parts)
    return tables


def change_parts(model: PLATClassifier, values: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Probabilities of standardised samples under uniform attention, then without each branch in turn.

    A removed branch gives what it would for the average sample, in every member of an ensemble.
    """
    networks, sizes, samples = model.networks(), model.sizes(), torch.from_numpy(values)
    hidden, average = networks.hidden(samples), networks.hidden(torch.zeros_like(samples[:1]))

    def probabilities(nodes: torch.Tensor, attention: torch.Tensor | None = None) -> np.ndarray:
        logits = head(sizes, networks.weights, nodes, attention).mean(0).T.numpy()
        return to_probabilities(model.slope_ * logits + model.offsets_)

    shape = len(networks), sizes.heads, sizes.branches, sizes.branches, len(values)
    yield UNIFORM, probabilities(hidden, torch.full(shape, 1 / sizes.branches))
    branches = (torch.arange(sizes.width) % sizes.branches).unsqueeze(1)
    for branch in range(sizes.branches if sizes.branches > 1 else 0):
        yield f"Without branch {branch + 1}", probabilities(torch.where(branches == branch, average, hidden))


def _without(model: GeneClassifier, values: np.ndarray, genes: np.ndarray) -> np.ndarray:
    changed = values.copy()
    changed[:, genes] = 0
    return to_probabilities(model.logits(changed))


def _separation(targets: np.ndarray, probabilities: np.ndarray) -> float:
    """How far a class's log probability, less the mean of all classes', is higher in its own samples.

    Ranks, and so the AUC, can survive the loss of most of this.
    """
    logs = np.log(probabilities + 1e-12)
    logs -= logs.mean(axis=1, keepdims=True)
    return float(
        np.mean([logs[targets == k, k].mean() - logs[targets != k, k].mean() for k in np.unique(targets)])
    )
