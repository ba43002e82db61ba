"""Trained networks, seen from the genes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from plat_core.networks.forward import first_layer, logits_from_inputs
from plat_core.networks.layers import Weights
from plat_core.networks.sizes import Sizes

_BLOCK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Networks:
    """A stack of trained members.

    Attributes
    ----------
    axes : Tensor of shape (members, axes, genes), or None
        Turn a standardised sample into the first layer's inputs.
    focus : Tensor of shape (members, genes), or None
        Does the same, gene by gene, for members that were trained on genes.
    """

    sizes: Sizes
    weights: Weights
    axes: Tensor | None = None
    focus: Tensor | None = None

    def __len__(self) -> int:
        return len(self.weights["first.weight"])

    def __getitem__(self, members: slice) -> "Networks":
        return Networks(
            self.sizes,
            {name: weight[members] for name, weight in self.weights.items()},
            axes=None if self.axes is None else self.axes[members],
            focus=None if self.focus is None else self.focus[members],
        )

    def gene_layer(self) -> tuple[Tensor, Tensor]:
        """The first layer multiplied back to genes: (members, width, genes), and its bias."""
        matrix, bias = first_layer(self.sizes, self.weights)
        if self.axes is not None:
            return matrix @ self.axes, bias
        return (matrix if self.focus is None else matrix * self.focus.unsqueeze(1)), bias

    def hidden(self, values: Tensor) -> Tensor:
        """The first layer's output (members, width, samples) for standardised samples (samples, genes)."""
        if self.axes is None:
            layers = (part.gene_layer() for _, part in self._parts(1))
            return torch.cat([bias + matrix @ values.T for matrix, bias in layers])
        matrix, bias = first_layer(self.sizes, self.weights)
        return bias.baddbmm(matrix, self.axes @ values.T)

    def logits_of_rows(self, inputs: Tensor, rows: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Each member's logits (its rows, outputs) for its own rows of the inputs that it was trained from."""
        longest = max(map(len, rows))
        padded = torch.from_numpy(np.stack([np.resize(own, longest) for own in rows])).to(inputs.device)
        logits = torch.cat(
            [
                logits_from_inputs(self.sizes, part.weights, part._gather(inputs, place, padded[place]))
                for place, part in self._parts(longest)
            ]
        )
        return [own.T[: len(wanted)] for own, wanted in zip(logits.cpu().numpy(), rows, strict=True)]

    def expected_gradients(
        self,
        values: Tensor,
        inputs: Tensor,
        contrasts: Sequence[np.ndarray],
        *,
        pairs: int,
    ) -> np.ndarray:
        """Share out each logit's mean difference between a class and the rest among the genes.

        Each member takes ``pairs`` pairs of a sample in the class and one outside it. A gene's share is its
        difference within the pair, times the logit's gradient at a point on the way between the two.

        Parameters
        ----------
        values : Tensor of shape (samples, genes)
        inputs : Tensor
            What the members were trained from: (members, samples, axes), or else ``values``.
        contrasts : sequence of ndarray of bool
            For each logit, which samples are in its class.

        Returns
        -------
        ndarray of shape (logits, genes), the mean over members
        """
        generator = np.random.default_rng(0)
        shares = torch.zeros(len(contrasts), values.shape[1], device=values.device)
        for output, inside in enumerate(contrasts):
            ends, starts = (
                _deal(side, (len(self), pairs), generator).to(values.device) for side in (inside, ~inside)
            )
            way = ((torch.arange(pairs, device=values.device) + 0.5) / pairs).unsqueeze(1)
            for place, part in self._parts(pairs):
                points = part._gather(inputs, place, starts[place]).lerp_(
                    part._gather(inputs, place, ends[place]), way
                )
                with torch.enable_grad():
                    logits = logits_from_inputs(self.sizes, part.weights, points.requires_grad_())
                    (gradients,) = torch.autograd.grad(logits[:, output].sum(), points)
                for member, gradient in enumerate(gradients):
                    steps = values[ends[place][member]].sub_(values[starts[place][member]])
                    if part.axes is not None:
                        gradient = gradient.to(steps.dtype) @ part.axes[member]
                    elif part.focus is not None:
                        gradient = gradient * part.focus[member]
                    shares[output] += (gradient * steps).sum(0)
        return shares.cpu().numpy().astype(np.float64) / (len(self) * pairs)

    def _parts(self, samples: int) -> Iterator[tuple[slice, "Networks"]]:
        """A few members at a time, so that neither their weights nor their inputs fill the memory."""
        inputs = self.weights["first.weight"].shape[2]
        size = max(
            1, _BLOCK_CELLS // (inputs * (samples + self.sizes.width) + 32 * samples * self.sizes.width)
        )
        for start in range(0, len(self), size):
            yield slice(start, start + size), self[start : start + size]

    def _gather(self, inputs: Tensor, place: slice, rows: Tensor) -> Tensor:
        if self.axes is not None:
            return inputs[place].take_along_dim(rows.unsqueeze(2), dim=1).float()
        return inputs[rows].float() if self.focus is None else inputs[rows] * self.focus.unsqueeze(1)


def _deal(chosen: np.ndarray, shape: tuple[int, int], generator: np.random.Generator) -> Tensor:
    """Fill ``shape`` with the chosen positions, in shuffled rounds, so that each is used equally often."""
    positions = np.flatnonzero(chosen)
    rounds = generator.permuted(np.tile(positions, (-(-shape[0] * shape[1] // len(positions)), 1)), axis=1)
    return torch.from_numpy(np.resize(rounds, shape))
