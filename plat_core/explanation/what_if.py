"""Follow samples through one PLAT network, as they were measured and with one gene changed.

All of it is worked out while the network is at hand, so that a page needs no torch to redraw it.
"""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from plat_core.data.preprocessing import spread
from plat_core.explanation.network import MemberView
from plat_core.inference.scores import to_probabilities
from plat_core.networks.forward import head
from plat_core.networks.layers import attention_map, encoder

GENES = 12
LEVELS = 11
MOST_SAMPLES = 100
_MOST_CELLS = 2**21


def trace_member(view: MemberView, labels: pd.Series, genes: pd.Index) -> dict[str, pd.DataFrame]:
    """The tables behind the network's picture. ``labels`` and ``genes`` are the whole cohort's.

    Returns
    -------
    dict of DataFrame
        ``links``: for the genes of largest weight, the root mean square of their weights in each branch.
        ``classes``: each class's mean state. ``what_if``: the state of a ``sample`` with one ``gene`` at a
        log ``level``, which is the ``measured`` one or one from the lowest to the highest in these samples.
        A state is the columns of ``_states``.
    """
    weights = view.gene_weights()
    strengths = np.sqrt(np.mean(weights**2, axis=1))
    varying = np.flatnonzero(view.scales)
    drawn = varying[np.argsort(-(strengths[:, varying] ** 2).sum(axis=0), kind="stable")[:GENES]]
    names, own = genes[view.genes[drawn]], labels.iloc[view.rows]
    hidden, scores = view.network.hidden(view.values), view.values[:, drawn]

    most = min(MOST_SAMPLES, max(own.nunique(), _MOST_CELLS // (GENES * LEVELS * view.sizes.branches**2)))
    rows = spread(np.argsort(own.to_numpy(), kind="stable"), most)
    repeated, changes = np.repeat(rows, LEVELS + 1), []
    for place, gene in enumerate(drawn):
        # A gene may be silent in all of a few samples, and still needs a range.
        grid = torch.linspace(scores[:, place].min().clip(max=0), scores[:, place].max().clip(min=1), LEVELS)
        levels = torch.cat([scores[rows, place, None], grid.expand(len(rows), -1)], dim=1).ravel()
        changed = scores[repeated]
        # The first layer is linear, so a change in one gene adds a multiple of that gene's weights.
        shift = torch.from_numpy(weights[:, :, gene].T.ravel()).outer(levels - changed[:, place])
        changed[:, place] = levels
        about = {
            "sample": own.index[repeated],
            "class": own.to_numpy()[repeated],
            "gene": names[place],
            "level": view.means[gene] + levels.numpy() / view.scales[gene],
            "measured": np.arange(len(repeated)) % (LEVELS + 1) == 0,
        }
        changes.append(_states(view, hidden[:, :, repeated] + shift, changed).assign(**about))
    by_class = _states(view, hidden, scores).groupby(own.to_numpy())
    return {
        "links": pd.DataFrame(strengths[:, drawn].T, index=names).rename(columns=str),
        "classes": by_class.mean().assign(samples=by_class.size()),
        "what_if": pd.concat(changes, ignore_index=True),
    }


def _states(view: MemberView, hidden: Tensor, scores: Tensor) -> pd.DataFrame:
    """A row for each sample, from the first layer's output and the drawn genes' standard scores.

    The columns are numbered within their kind: ``score`` by gene, ``activity`` by branch, ``attention`` by
    query and key, ``push`` on the log odds by class and branch, and ``probability`` by class.
    """
    sizes = view.sizes
    blocks = hidden.split(max(1, 8 * _MOST_CELLS // (sizes.dim * sizes.branches**2)), dim=2)
    signals = [_signals(view, block) for block in blocks]
    kinds = {"score": scores.numpy()} | {
        kind: np.vstack([each[kind] for each in signals]) for kind in signals[0]
    }
    columns = [f"{kind}_{place}" for kind, values in kinds.items() for place in range(values.shape[1])]
    return pd.DataFrame(np.hstack(list(kinds.values()), dtype=np.float32), columns=columns)


def _signals(view: MemberView, hidden: Tensor) -> dict[str, np.ndarray]:
    weights, dim, branches = view.network.weights, view.sizes.dim, view.sizes.branches
    tokens, heads = hidden.relu().reshape(1, dim, -1), view.sizes.heads
    attention = attention_map(weights, tokens, tokens=branches, heads=heads)
    mixed = encoder(weights, tokens, tokens=branches, heads=heads)
    mixed = mixed * weights["norm2.weight"] + weights["norm2.bias"]
    pushes = torch.einsum(
        "odb,dbs->obs", weights["output.weight"].view(-1, dim, branches), mixed.view(dim, branches, -1)
    )
    if len(pushes) == 1:
        pushes = torch.cat([torch.zeros_like(pushes), pushes])
    logits = head(view.sizes, weights, hidden)
    return {
        "activity": tokens.view(dim, branches, -1).mean(0).T.numpy(),
        "attention": attention[0].mean(0).flatten(0, 1).T.numpy(),
        # Only differences between the classes' logits count.
        "push": (pushes - pushes.mean(0)).flatten(0, 1).T.numpy(),
        "probability": to_probabilities(logits[0].T.numpy()),
    }
