"""The one trainer: many networks of one size at once, as batched matrix products."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from plat_core.networks.descent import Adam, sample_losses
from plat_core.networks.devices import free_bytes, training_dtype
from plat_core.networks.forward import logits_from_inputs
from plat_core.networks.layers import Weights
from plat_core.networks.recipes import Recipe
from plat_core.networks.replay import Replay
from plat_core.networks.sizes import Sizes, Weight, count_outputs
from plat_core.progress import Monitor

# A CPU stack is large enough to hide the overhead of each call, and small enough for the cache.
_CPU_ACTIVATIONS = 2**19
_CPU_WEIGHTS = 2**21


@dataclass(frozen=True)
class Member:
    """One network: the rows of the inputs that it learns from, and a factor for each input, if any."""

    rows: np.ndarray
    seed: int
    focus: Tensor | None = None


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What a set of members learns from.

    Attributes
    ----------
    inputs : Tensor of shape (rows, inputs)
        On the device to train on.
    targets : Tensor of shape (rows,)
        Class numbers from 0.
    """

    inputs: Tensor
    targets: Tensor
    classes: int
    members: Sequence[Member]


def train(
    sizes: Sizes, problem: Problem, recipe: Recipe, monitor: Monitor | None = None
) -> tuple[Weights, Tensor]:
    """Train every member with Adam on cross-entropy.

    A member's start and batches depend on its seed, and not on the stack that it falls in.

    Returns
    -------
    weights : dict of Tensor, each of shape (members, ...)
    losses : Tensor of shape (members, epochs)
    """
    members, recipe = problem.members, recipe.suited_to(sizes)
    batches = recipe.batches(max(len(member.rows) for member in members))
    size = _stack_size(sizes, problem.inputs, batches[-1], len(members))
    trained: list[tuple[Weights, Tensor]] = []
    done = 0

    def train_stack(part: Sequence[Member]) -> tuple[Weights, Tensor]:
        stack = _Stack(sizes, problem, recipe, part, batches)
        for epoch in range(batches[0]):
            stack.run_epoch(epoch)
            if monitor:
                monitor(
                    (done + len(part) * (epoch + 1) / batches[0]) / len(members), stack.losses[:, : epoch + 1]
                )
        return stack.unpack(stack.master), stack.losses

    while done < len(members):
        try:
            trained.append(train_stack(members[done : done + size]))
            done += size
        except torch.OutOfMemoryError:
            if size == 1:
                raise
            size //= 2
    weights = {name: torch.cat([part[name] for part, _ in trained]) for name in trained[0][0]}
    return weights, torch.cat([losses for _, losses in trained])


def _stack_size(sizes: Sizes, inputs: Tensor, batch: int, members: int) -> int:
    activations, weights = sizes.width * batch, (sizes.width + batch) * inputs.shape[1]
    if inputs.device.type == "cpu":
        most = min(_CPU_ACTIVATIONS // activations, _CPU_WEIGHTS // weights)
    else:
        # A step keeps some tens of layers' activations and several copies of each weight, of 4 bytes each.
        most = free_bytes(inputs.device) // 2 // (4 * (64 * activations + 8 * weights))
    return math.ceil(members / math.ceil(members / max(most, 1)))


class _Stack:
    """Members that step together. Their weights lie in one buffer, so that two calls update them all."""

    def __init__(
        self,
        sizes: Sizes,
        problem: Problem,
        recipe: Recipe,
        members: Sequence[Member],
        batches: tuple[int, int, int],
    ) -> None:
        self.sizes, self.problem, self.recipe, self.size = sizes, problem, recipe, len(members)
        device = problem.inputs.device
        self.dtype = training_dtype(device)
        layout = sizes.weights(problem.inputs.shape[1], count_outputs(problem.classes))
        first = {name: layout[name] for name in ("first.weight", "first.bias")}
        if not recipe.plain:
            first = {name: Weight(weight.shape, recipe.first_bound) for name, weight in first.items()}
        self.layout = first | layout | first
        self.counts = [math.prod(weight.shape) for weight in self.layout.values()]

        # Drawn on the host, so that every device starts alike.
        generators = [np.random.default_rng(member.seed) for member in members]
        self.master = self._draw_weights(generators).to(device)
        orders = [
            _draw_batches(member.rows, draw, batches)
            for member, draw in zip(members, generators, strict=True)
        ]
        self.batches = torch.from_numpy(np.stack(orders, axis=2)).to(device)
        focus = [member.focus for member in members if member.focus is not None]
        self.focus = torch.stack(focus).unsqueeze(1).to(self.dtype) if focus else None
        self.losses = torch.zeros(self.size, len(self.batches), device=device)
        self.epoch_losses = torch.zeros(self.size, device=device)
        self.replay = Replay(device, steps=batches[0] * batches[1])

        if recipe.starts_at_shares:
            seen = one_hot(problem.targets[self.batches[0]], problem.classes).sum((0, 2)).add(0.5).log()
            odds = seen - (seen[:, :1] if problem.classes == 2 else seen.mean(1, keepdim=True))
            self.unpack(self.master)["output.bias"] += odds[:, -count_outputs(problem.classes) :, None]

        self.working = self.master.to(self.dtype)
        self.weights = {name: weight.requires_grad_() for name, weight in self.unpack(self.working).items()}
        gradient = torch.zeros_like(self.master)
        self.gradients = list(self.unpack(gradient).values())
        # The first layer's matrix lies first in the buffer, and has a rate and a penalty of its own.
        border = self.size * self.counts[0]
        adam = partial(Adam, momentum=recipe.momentum)
        self.optimisers = [
            (
                adam([self.master[:border]], rate=recipe.first_rate, decay=recipe.first_decay),
                gradient[:border],
            ),
            (adam([self.master[border:]], rate=recipe.rate), gradient[border:]),
        ]

    def unpack(self, buffer: Tensor) -> Weights:
        parts = buffer.split([self.size * count for count in self.counts])
        return {
            name: part.view(self.size, *weight.shape).detach()
            for part, (name, weight) in zip(parts, self.layout.items(), strict=True)
        }

    def run_epoch(self, epoch: int) -> None:
        for rows in self.batches[epoch]:
            self.replay.run(self._step, rows)
        self.losses[:, epoch] = self.epoch_losses
        self.epoch_losses.zero_()

    def _step(self, rows: Tensor) -> None:
        with torch.enable_grad():
            losses = self._losses(rows)
            gradients = torch.autograd.grad(losses.sum(), list(self.weights.values()))
        for target, gradient in zip(self.gradients, gradients, strict=True):
            target.copy_(gradient)
        for optimiser, gradient in self.optimisers:
            optimiser.step([gradient])
        self.working.copy_(self.master)
        self.epoch_losses.add_(losses.detach(), alpha=1 / self.batches.shape[1])

    def _losses(self, rows: Tensor) -> Tensor:
        values = self.problem.inputs.index_select(0, rows.flatten()).to(self.dtype).view(*rows.shape, -1)
        if self.focus is not None:
            values *= self.focus
        logits = logits_from_inputs(self.sizes, self.weights, values).float()
        return sample_losses(logits, self.problem.targets[rows]).mean(1)

    def _draw_weights(self, generators: Sequence[np.random.Generator]) -> Tensor:
        noise = torch.from_numpy(np.stack([draw.random(sum(self.counts), np.float32) for draw in generators]))
        return torch.cat(
            [
                (part * (2 * weight.bound) + (weight.centre - weight.bound)).flatten()
                for part, weight in zip(noise.split(self.counts, 1), self.layout.values(), strict=True)
            ]
        )


def _draw_batches(
    rows: np.ndarray, generator: np.random.Generator, batches: tuple[int, int, int]
) -> np.ndarray:
    """Shuffle the rows for each epoch. A last batch that would fall short is filled from the first."""
    epochs, steps, batch = batches
    orders = generator.permuted(np.tile(rows, (epochs, 1)), axis=1)
    return orders[:, np.arange(steps * batch) % len(rows)].reshape(batches)
