"""Layers for a stack of networks, on tensors of shape (members, features, columns).

A column is a sample, or one token of a sample, in the order (token, sample). With the features first, sums
over a few features or tokens run along long rows of samples. That is several times quicker than torch's own
attention and normalisation kernels, which work through one short row or small matrix at a time.
"""

from typing import Any

import torch
from torch import Tensor

Weights = dict[str, Tensor]
"""A stack's weights by name. Each has the members as its first dimension."""


def dense(weights: Weights, name: str, values: Tensor) -> Tensor:
    return torch.baddbmm(weights[f"{name}.bias"], weights[f"{name}.weight"], values)


def encoder(
    weights: Weights, values: Tensor, *, tokens: int, heads: int, attention: Tensor | None = None
) -> Tensor:
    """A post-norm Transformer encoder block, short of its last gain and bias, which the caller folds in.

    ``attention``, shaped as ``attention_map`` gives it, takes the place of the block's own.
    """
    if tokens == 1:
        # A lone token attends only to itself, so the queries and keys change nothing.
        dim = values.shape[1]
        mixed = torch.baddbmm(weights["attend.bias"][:, -dim:], weights["attend.weight"][:, -dim:], values)
    else:
        mixed = _Attend.apply(dense(weights, "attend", values), tokens, heads, attention)
    values = _Normalise.apply(dense(weights, "mix", mixed).add_(values))
    values = (values * weights["norm1.weight"]).add_(weights["norm1.bias"])
    widened = dense(weights, "widen", values).relu_()
    return _Normalise.apply(dense(weights, "narrow", widened).add_(values))


def attention_map(weights: Weights, values: Tensor, *, tokens: int, heads: int) -> Tensor:
    """The attention, of shape (members, heads, queries, keys, samples)."""
    query, key, _ = _to_lanes(dense(weights, "attend", values), 3, tokens, heads)
    return _attention(query, key).view(tokens, tokens, len(values), heads, -1).permute(2, 3, 0, 1, 4)


def _lanes_of(values: Tensor, parts: int, tokens: int, heads: int) -> Tensor:
    """A view as (parts, tokens, a head's features, members, heads, samples)."""
    members, _, columns = values.shape
    return values.view(members, parts, heads, -1, tokens, columns // tokens).permute(1, 4, 3, 0, 2, 5)


def _to_lanes(values: Tensor, parts: int, tokens: int, heads: int) -> Tensor:
    """A copy with one lane for each member, head and sample. Sums of many terms need single precision."""
    dtype = torch.promote_types(values.dtype, torch.float32)
    return (
        _lanes_of(values, parts, tokens, heads)
        .to(dtype, memory_format=torch.contiguous_format, copy=True)
        .flatten(3)
    )


def _from_lanes(parts: list[Tensor], like: Tensor, heads: int) -> Tensor:
    members, _, columns = like.shape
    tokens, features, _ = parts[0].shape
    values = like.new_empty(members, len(parts) * heads * features, columns)
    for place, part in zip(_lanes_of(values, len(parts), tokens, heads), parts, strict=True):
        place.copy_(part.view(place.shape))
    return values


def _product(left: Tensor, right: Tensor) -> Tensor:
    """A matrix product in each lane: (a, b, lanes) and (b, c, lanes) give (a, c, lanes)."""
    left, right = left.unsqueeze(2), right.unsqueeze(0)
    if left.device.type != "cpu":
        # A GPU has the bandwidth for the whole outer product, and pays for each call.
        return (left * right).sum(1)
    terms = zip(left.unbind(1), right.unbind(1), strict=True)
    total = torch.mul(*next(terms))
    for term in terms:
        total.addcmul_(*term)
    return total


def _attention(query: Tensor, key: Tensor) -> Tensor:
    return _product(query, key.transpose(0, 1)).mul_(query.shape[1] ** -0.5).softmax(1)


class _Attend(torch.autograd.Function):
    """Self-attention, from the stacked queries, keys and values to each token's mixture of values."""

    @staticmethod
    def forward(context: Any, projected: Tensor, tokens: int, heads: int, given: Tensor | None) -> Tensor:
        query, key, value = _to_lanes(projected, 3, tokens, heads)
        attention = _attention(query, key)
        if given is not None:
            attention.view(tokens, tokens, len(projected), heads, -1).permute(2, 3, 0, 1, 4).copy_(given)
        context.save_for_backward(query, key, value, attention)
        context.heads, context.is_given = heads, given is not None
        return _from_lanes([_product(attention, value)], projected, heads)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        query, key, value, attention = context.saved_tensors
        (mixed,) = _to_lanes(gradient.contiguous(), 1, len(query), context.heads)
        scores = _product(mixed, value.transpose(0, 1)).mul_(attention)
        scores.addcmul_(attention, scores.sum(1, keepdim=True), value=-1)
        scores *= 0 if context.is_given else query.shape[1] ** -0.5
        parts = [
            _product(scores, key),
            _product(scores.transpose(0, 1), query),
            _product(attention.transpose(0, 1), mixed),
        ]
        return _from_lanes(parts, gradient, context.heads), None, None, None


class _Normalise(torch.autograd.Function):
    """LayerNorm over the features, without gain or bias. Autograd would take twice the passes."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        share = 1 / values.shape[1]
        centred = torch.sub(values, values.sum(1, keepdim=True), alpha=share)
        scale = (centred * centred).sum(1, keepdim=True).mul_(share).add_(1e-5).rsqrt_()
        context.save_for_backward(centred.mul_(scale), scale)
        return centred

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        normalised, scale = context.saved_tensors
        share = 1 / gradient.shape[1]
        result = gradient * normalised
        torch.addcmul(gradient, normalised, result.sum(1, keepdim=True), value=-share, out=result)
        return result.sub_(gradient.sum(1, keepdim=True), alpha=share).mul_(scale)
