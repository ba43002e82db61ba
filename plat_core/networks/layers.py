"""Layers for a stack of networks, on tensors of shape (members, features, columns).

A column is a sample, or one token of a sample. With the features first, sums over a few features or tokens
run along long rows of samples, which is far quicker than torch's own kernels are on such small sizes.
"""

import torch
from torch import Tensor

Weights = dict[str, Tensor]
"""A stack's weights by name. Each has the members as its first dimension."""


def dense(weights: Weights, name: str, values: Tensor) -> Tensor:
    return torch.baddbmm(weights[f"{name}.bias"], weights[f"{name}.weight"], values)


def layer_norm(weights: Weights, name: str, values: Tensor) -> Tensor:
    centred = values - values.mean(1, keepdim=True)
    scaled = centred * (centred * centred).mean(1, keepdim=True).add(1e-5).rsqrt()
    return torch.addcmul(weights[f"{name}.bias"], scaled, weights[f"{name}.weight"])


def attention_map(weights: Weights, values: Tensor, *, tokens: int, heads: int) -> Tensor:
    """The attention, of shape (members, heads, queries, keys, samples)."""
    members, dim, _ = values.shape
    query, key = (
        dense(weights, "query_key", values).view(members, 2, heads, dim // heads, tokens, -1).unbind(1)
    )
    return ((query.unsqueeze(4) * key.unsqueeze(3)).sum(2) * (dim // heads) ** -0.5).softmax(3)


def encoder(
    weights: Weights, values: Tensor, *, tokens: int, heads: int, attention: Tensor | None = None
) -> Tensor:
    members, dim, _ = values.shape
    mixed = dense(weights, "value", values)
    if tokens > 1:
        if attention is None:
            attention = attention_map(weights, values, tokens=tokens, heads=heads)
        mixed = (
            (attention.unsqueeze(2) * mixed.view(members, heads, dim // heads, 1, tokens, -1))
            .sum(4)
            .view_as(values)
        )
    values = layer_norm(weights, "norm1", values + dense(weights, "mix", mixed))
    widened = dense(weights, "widen", values).relu_()
    return layer_norm(weights, "norm2", values + dense(weights, "narrow", widened))
