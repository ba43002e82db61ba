"""Focus each member on the genes that track the label, and find the space that its samples span."""

from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from plat_core.data.correlation import level_means
from plat_core.networks.recipes import Recipe
from plat_core.networks.trainer import Member, Problem

_BLOCK_CELLS = 2**23
_LARGEST_ON_HOST = 256


def pose_problem(
    values: Tensor,
    targets: np.ndarray,
    parts: np.ndarray,
    recipe: Recipe,
    generator: np.random.Generator,
    *,
    on_genes: bool = False,
    pools: np.ndarray | None = None,
) -> tuple[Problem, Tensor | None, Tensor | None]:
    """Make a member for each training part and each of the recipe's focus powers.

    Parameters
    ----------
    values : Tensor of shape (samples, genes)
        Standardised, on the device to train on.
    parts : ndarray of bool, shape (parts, samples)
        The samples that each part trains on. Its focus and axes come from these alone.
    on_genes : bool
        For a network that cannot be trained in the samples' own space.
    pools : ndarray of int, optional
        As for ``find_axes``.

    Returns
    -------
    problem, axes, focus
        The last two as ``Networks`` takes them.
    """
    samples, genes = values.shape
    codes, training = (torch.from_numpy(array).to(values.device) for array in (targets, parts))
    rows = [np.flatnonzero(part) for part in parts for _ in recipe.focus_powers]
    seeds = generator.integers(2**63, size=len(rows)).tolist()
    problem = partial(Problem, classes=int(targets.max()) + 1)
    if recipe.coordinates is None:
        return problem(inputs=values, targets=codes, members=list(map(Member, rows, seeds))), None, None

    correlations = (
        correlation_with_label(values, codes, training)
        if any(recipe.focus_powers)
        else torch.ones(len(parts), genes, device=values.device)
    )
    by_power = [focus_factors(correlations, power) for power in recipe.focus_powers]
    focus = torch.stack(by_power, dim=1).flatten(0, 1)
    if on_genes:
        members = list(map(Member, rows, seeds, focus))
        return problem(inputs=values, targets=codes, members=members), None, focus

    training = training.repeat_interleave(len(recipe.focus_powers), dim=0)
    spanning = (len(own if pools is None else np.unique(pools[own])) for own in rows)
    for_classes = (recipe.coordinates_for_a_class or genes) * (int(targets.max()) + 1)
    count = min(recipe.coordinates, for_classes, genes, max(spanning))
    size = max(1, _BLOCK_CELLS // (count * genes))
    axes = values.new_empty(len(focus), count, genes)
    coordinates = torch.empty(len(focus), samples, count, device=values.device)
    for first in range(0, len(focus), size):
        own = slice(first, first + size)
        axes[own], coordinates[own] = find_axes(
            values, codes, training[own], focus[own], count=count, first=first, pools=pools
        )
    members = [
        Member(own + place * samples, seed) for place, (own, seed) in enumerate(zip(rows, seeds, strict=True))
    ]
    inputs = coordinates.flatten(0, 1)
    return problem(inputs=inputs, targets=codes.repeat(len(rows)), members=members), axes, None


def correlation_with_label(values: Tensor, targets: Tensor, training: Tensor) -> Tensor:
    """Each gene's largest absolute correlation of one class with the rest, in each training part.

    Parameters
    ----------
    values : Tensor of shape (samples, genes)
    targets : Tensor of shape (samples,)
    training : Tensor of bool, shape (parts, samples)

    Returns
    -------
    Tensor of shape (parts, genes)
    """
    shares = training / training.sum(1, keepdim=True)
    classes = torch.nn.functional.one_hot(targets).T.float()
    class_shares = (shares @ classes.T).unsqueeze(2)
    spreads = (class_shares * (1 - class_shares)).clamp_min(1e-12).sqrt()
    contrasts = shares.unsqueeze(1) * (classes - class_shares) / spreads
    blocks = []
    for block in values.split(max(1, _BLOCK_CELLS // len(values)), dim=1):
        block = block.float()
        variances = shares @ block.square() - (shares @ block).square()
        covariances = (contrasts @ block).abs().amax(1)
        blocks.append(torch.where(variances > 1e-4, covariances * variances.rsqrt(), 0))
    return torch.cat(blocks, dim=1)


def focus_factors(correlations: Tensor, power: int) -> Tensor:
    """``correlations ** power``, scaled so that a standardised sample has unit length."""
    factors = (correlations / correlations.amax(-1, keepdim=True).clamp_min(1e-12)) ** power
    return factors / factors.norm(dim=-1, keepdim=True).clamp_min(1e-12)


def find_axes(
    values: Tensor,
    targets: Tensor,
    training: Tensor,
    focus: Tensor,
    *,
    count: int,
    first: int = 0,
    pools: np.ndarray | None = None,
) -> tuple[Tensor, Tensor]:
    """The leading principal axes of each member's focused training samples.

    With no more samples than ``count`` they span the samples exactly. Otherwise they come from a randomised
    SVD, whose cost grows only as the data do. Its start holds the classes, so the direction between them
    is not lost however small its variance is.

    Parameters
    ----------
    training : Tensor of bool, shape (members, samples)
    focus : Tensor of shape (members, genes)
    first : int
        The first member's number, when they come a few at a time.
    pools : ndarray of int, optional
        Samples with one number, which lie in one training part, count as one: their mean.

    Returns
    -------
    axes : Tensor of shape (members, axes, genes)
        With the focus folded in, so that a sample's coordinates are ``axes @ sample``.
    coordinates : Tensor of shape (members, samples, axes)
    """
    mask, weights = training.unsqueeze(1), focus.unsqueeze(1).to(values.dtype)

    def pooled(mixtures: Tensor) -> Tensor:
        if pools is None:
            return mixtures
        # On the host, since a GPU's sums by index come out in no fixed order.
        means = level_means(mixtures.flatten(0, 1).T.float().cpu().numpy(), pools)[pools]
        return torch.from_numpy(means).T.reshape(mixtures.shape).to(values.device)

    def spread(mixtures: Tensor) -> Tensor:
        return (mixtures.to(values.dtype) @ values).mul_(weights)

    leads = (
        mask if pools is None else mask & torch.from_numpy(~pd.Index(pools).duplicated()).to(values.device)
    )
    if leads.sum(2).max() <= count:
        mixtures = pooled(
            leads & (leads.cumsum(2) == torch.arange(1, count + 1, device=values.device)[:, None])
        )
    else:
        # Each member has a start of its own, and none follows the seed: the axes depend on the data alone.
        generators = map(np.random.default_rng, range(first, first + len(focus)))
        start = np.stack([draw.standard_normal((count, len(values)), np.float32) for draw in generators])
        mixtures = torch.from_numpy(start).to(values.device)
        classes = torch.nn.functional.one_hot(targets).T[1 : count // 2 + 1].float()
        shares = (classes * mask).sum(2, keepdim=True) / mask.sum(2, keepdim=True)
        mixtures[:, : len(classes)] = classes - shares
        mixtures = pooled((spread(pooled(mixtures * mask)).mul_(weights) @ values.T) * mask)
        mixtures = _whitener(mixtures.float()) @ mixtures.float()

    directions = spread(mixtures)
    whitener = _whitener(directions.float())
    directions *= weights
    coordinates = whitener @ (directions @ values.T).float()
    rotation = eigenvectors(coordinates * mask)[1]
    coordinates = rotation @ coordinates
    # An eigenvector's sign is arbitrary, and differs between machines unless it is fixed.
    signs = (coordinates * mask).pow(3).sum(2, keepdim=True).sign()
    return ((signs * rotation) @ whitener).to(values.dtype) @ directions, (signs * coordinates).mT


def eigenvectors(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Of ``rows @ rows.mT``: the eigenvalues as a column and the vectors as rows, the largest first."""
    products = rows @ rows.mT
    # Small decompositions are quicker on the host, and MPS has none.
    on_device = rows.is_cuda and products.shape[-1] > _LARGEST_ON_HOST
    variances, vectors = torch.linalg.eigh(products if on_device else products.cpu())
    return variances.flip(-1).unsqueeze(-1).to(rows.device), vectors.mT.flip(-2).to(rows.device)


def _whitener(rows: Tensor) -> Tensor:
    """The matrices that make ``rows`` orthonormal. What is mere rounding error goes to zero."""
    variances, vectors = eigenvectors(rows)
    return vectors * torch.where(variances > 1e-6 * variances[:, :1], variances.rsqrt(), 0)
