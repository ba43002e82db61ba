"""The logits of fitted PLATs, MLPs and FT-Transformers.

Arrays are laid out as in ``networks.layers``, whose torch version of these steps exists for its gradients:
(members, features, columns), where a column is a sample, or one token of a sample.
"""

import numpy as np

from plat_core.inference.products import Product, gene_products
from plat_core.inference.scores import State, in_blocks, softmax
from plat_core.networks.sizes import FTSizes, PLATSizes

# The first layer takes as many samples as memory allows, and the heads as many as stay in the cache.
_LAYER_NODES, _HEAD_NODES = 2**24, 2**17

_Weights = dict[str, np.ndarray]


def network_logits(state: State, standardised: np.ndarray, *, threads: int | None = None) -> np.ndarray:
    """The members' calibrated mean (samples, outputs), for standardised samples (samples, genes)."""
    nodes, logits = state["weights_"]["first.bias"].size, []
    with gene_products(threads) as multiply:
        for block in in_blocks(standardised, _LAYER_NODES // nodes):
            parts = in_blocks(_first_layer(state, block, multiply).T, _HEAD_NODES // nodes)
            logits += [_head(state, part.T).mean(axis=0) for part in parts]
    return state["slope_"] * np.hstack(logits).T + state["offsets_"]


def _first_layer(state: State, values: np.ndarray, multiply: Product) -> np.ndarray:
    weights, axes, focus = state["weights_"], state["axes_"], state["focus_"]
    if axes is not None:
        coordinates = multiply(axes.reshape(-1, values.shape[1]), values)
        return _dense(weights, "first", coordinates.reshape(len(axes), -1, len(values)))
    hidden = []
    for member, matrix in enumerate(weights["first.weight"]):
        if focus is not None:
            matrix = matrix * focus[member]
        if "embedding" in weights:
            matrix = (weights["embedding"][member, :, None] * matrix).reshape(-1, values.shape[1])
        hidden.append(multiply(matrix, values))
    return np.stack(hidden) + weights["first.bias"]


def _head(state: State, hidden: np.ndarray) -> np.ndarray:
    """From the first layer's output (members, width, samples) to logits (members, outputs, samples)."""
    weights = state["weights_"]
    if "attend.weight" not in weights:
        return _dense(weights, "output", np.maximum(hidden, 0))
    plat = PLATSizes(state["branches"], state["dim"], state["heads"])
    if "embedding" in weights:
        heads = FTSizes.matching(plat, state["n_features_in_"], len(state["classes_"])).heads
        return _dense(weights, "output", _encoder(weights, hidden, heads).mean(axis=2))
    return _dense(
        weights, "output", _encoder(weights, np.maximum(hidden, 0), plat.heads).reshape(hidden.shape)
    )


def _encoder(weights: _Weights, hidden: np.ndarray, heads: int) -> np.ndarray:
    """A post-norm Transformer encoder block. It gives (members, dim, tokens, samples)."""
    (members, _, samples), dim = hidden.shape, weights["mix.bias"].shape[1]
    values = hidden.reshape(members, dim, -1)
    projected = _dense(weights, "attend", values).reshape(members, 3, heads, dim // heads, -1, samples)
    query, key, value = projected.swapaxes(0, 1)
    attention = softmax(np.einsum("mhdqs,mhdks->mhqks", query, key) * (dim // heads) ** -0.5, axis=3)
    mixed = np.einsum("mhqks,mhdks->mhdqs", attention, value).reshape(values.shape)
    values = _normalise(weights, "norm1", values + _dense(weights, "mix", mixed))
    widened = np.maximum(_dense(weights, "widen", values), 0)
    values = _normalise(weights, "norm2", values + _dense(weights, "narrow", widened))
    return values.reshape(members, dim, -1, samples)


def _dense(weights: _Weights, name: str, values: np.ndarray) -> np.ndarray:
    result = weights[f"{name}.weight"] @ values
    result += weights[f"{name}.bias"]
    return result


def _normalise(weights: _Weights, name: str, values: np.ndarray) -> np.ndarray:
    """LayerNorm over the features, in place."""
    values -= values.mean(axis=1, keepdims=True)
    values /= np.sqrt(np.einsum("mfc,mfc->mc", values, values)[:, None] / values.shape[1] + 1e-5)
    values *= weights[f"{name}.weight"]
    values += weights[f"{name}.bias"]
    return values
