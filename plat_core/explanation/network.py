"""PLAT's published explanations: branch attention, node deltas and each node's top-weighted genes.

Branches and nodes of different members do not correspond, so these are of one member, seen on samples that
it was not trained on.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from plat_core.evaluation.intervals import mean_difference
from plat_core.evaluation.splits import Fold
from plat_core.models.neural import PLATClassifier
from plat_core.networks.layers import attention_map
from plat_core.networks.sizes import PLATSizes
from plat_core.networks.stack import Networks

GENES_PER_NODE = 100
# An unfocused member's node weights are mostly noise, and a sharper one's rest on a handful of genes.
_FOCUS_POWER = 2


@dataclass(frozen=True, kw_only=True, eq=False)
class MemberView:
    """One network and the samples that it was not trained on.

    Attributes
    ----------
    rows : ndarray
        The samples' positions in the cohort.
    values : Tensor of shape (rows, genes)
        Standardised.
    genes : ndarray
        The positions in the cohort of the genes that the network sees.
    means, scales : ndarray of shape (genes,)
        A log value was standardised as ``(value - mean) * scale``.
    """

    network: Networks
    sizes: PLATSizes
    rows: np.ndarray
    values: torch.Tensor
    genes: np.ndarray
    means: np.ndarray
    scales: np.ndarray
    description: str

    def nodes(self) -> np.ndarray:
        """Activations of shape (samples, branches, nodes)."""
        activations = self.network.hidden(self.values).relu()
        return activations.view(self.sizes.dim, self.sizes.branches, -1).permute(2, 1, 0).numpy()

    def attention(self) -> np.ndarray:
        """Averaged over heads, of shape (samples, queries, keys)."""
        tokens = self.network.hidden(self.values).relu().view(1, self.sizes.dim, -1)
        attention = attention_map(
            self.network.weights, tokens, tokens=self.sizes.branches, heads=self.sizes.heads
        )
        return attention[0].mean(0).permute(2, 0, 1).numpy()

    def gene_weights(self) -> np.ndarray:
        """Per standard deviation of each gene, of shape (branches, nodes, genes)."""
        return (
            self.network.gene_layer()[0].view(self.sizes.dim, self.sizes.branches, -1).transpose(0, 1).numpy()
        )


def view_member(model: PLATClassifier, fold: Fold) -> MemberView:
    """A focused member of an ensemble with its left-out part, or a lone network with the fold's test part."""
    if len(model.focus_powers_) == 1:
        member, rows = 0, fold.test_rows
        description = "the network of one cross-validation fold"
    else:
        candidates = np.flatnonzero(model.focus_powers_ == _FOCUS_POWER).tolist()
        left_out = {member: model.sample_folds_ == model.member_folds_[member] for member in candidates}
        member = max(left_out, key=lambda member: len(np.unique(fold.training_targets[left_out[member]])))
        rows = fold.training_rows[left_out[member]]
        description = f"one focused network of the ensemble's {len(model.focus_powers_)}"
    return MemberView(
        network=model.networks()[member : member + 1],
        sizes=model.sizes(),
        rows=rows,
        values=torch.from_numpy(model.standardise(fold.log_values(rows))),
        genes=fold.preprocessor.kept_,
        means=model.means_,
        scales=model.scales_,
        description=description,
    )


def describe_member(
    view: MemberView, labels: np.ndarray, groups: np.ndarray, genes: pd.Index
) -> dict[str, pd.DataFrame]:
    """The tables ``attention``, ``branches``, ``nodes`` and ``node_genes``. Branches and nodes count from 1.

    ``labels``, ``groups`` and ``genes`` are the whole cohort's. A ``difference`` is that class's mean less
    the mean of all other samples, and ``low`` and ``high`` bound it.
    """
    labels, groups = labels[view.rows], groups[view.rows]
    attention, weights = view.attention(), view.gene_weights()
    strongest = np.argsort(-np.abs(weights), axis=2, kind="stable")[:, :, :GENES_PER_NODE]
    node_genes = _positions(strongest.shape, "branch", "node", "rank").assign(
        gene=genes[view.genes[strongest.ravel()]],
        weight=np.take_along_axis(weights, strongest, axis=2).ravel(),
    )
    return {
        "attention": _by_class(attention, labels, groups, "query", "key"),
        "branches": _by_class(attention.mean(axis=1), labels, groups, "branch"),
        "nodes": _by_class(view.nodes(), labels, groups, "branch", "node"),
        "node_genes": node_genes,
    }


def _positions(shape: tuple[int, ...], *names: str) -> pd.DataFrame:
    return pd.DataFrame(np.indices(shape).reshape(len(shape), -1).T + 1, columns=list(names))


def _by_class(values: np.ndarray, labels: np.ndarray, groups: np.ndarray, *names: str) -> pd.DataFrame:
    flat, tables = values.reshape(len(values), -1).astype(np.float64), []
    for name in np.unique(labels):
        inside = labels == name
        difference, low, high = (
            np.full((3, flat.shape[1]), np.nan) if inside.all() else mean_difference(flat, inside, groups)
        )
        columns = {"class": name, "samples": inside.sum(), "mean": flat[inside].mean(axis=0)}
        tables.append(
            _positions(values.shape[1:], *names).assign(**columns, difference=difference, low=low, high=high)
        )
    return pd.concat(tables, ignore_index=True)
