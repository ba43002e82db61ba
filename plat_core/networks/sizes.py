"""Each network's sizes and the shapes of its weights. Pages import this, so it does without torch."""

import math
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import NamedTuple

from plat_core.errors import InputError

LARGEST = {"branches": 32, "dim": 256, "heads": 16, "hidden": 4096}


class Weight(NamedTuple):
    """One member's weight tensor, which starts uniform within ``centre ± bound``.

    Names that start with ``first`` are those of the layer that sees the genes.
    """

    shape: tuple[int, int]
    bound: float
    centre: float = 0.0


def check_whole_number(name: str, value: object, largest: int) -> None:
    if not isinstance(value, Integral) or not 1 <= int(value) <= largest:
        raise InputError(f"{name} must be a whole number from 1 to {largest:,}, not {value!r}.")


class Sizes:
    """What the networks have in common: a linear first layer of ``width`` nodes, then a head."""

    linear_in_weights = True
    """Whether the first layer is one free matrix, which can be trained in the samples' own space."""

    @property
    def width(self) -> int:
        raise NotImplementedError

    def weights(self, inputs: int, outputs: int) -> dict[str, Weight]:
        raise NotImplementedError

    def count_parameters(self, genes: int, classes: int = 2) -> int:
        return sum(math.prod(weight.shape) for weight in self.weights(genes, count_outputs(classes)).values())


def count_outputs(classes: int) -> int:
    return 1 if classes == 2 else classes


@dataclass(frozen=True)
class PLATSizes(Sizes):
    branches: int = 4
    dim: int = 32
    heads: int = 4

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_whole_number(name, value, LARGEST[name])
        if self.dim % self.heads:
            raise InputError(
                f"The number of heads (h = {self.heads}) must divide the nodes per branch (d = {self.dim})."
            )

    @property
    def width(self) -> int:
        return self.branches * self.dim

    def weights(self, inputs: int, outputs: int) -> dict[str, Weight]:
        return (
            _dense("first", inputs, self.width) | _encoder(self.dim) | _dense("output", self.width, outputs)
        )


@dataclass(frozen=True)
class MLPSizes(Sizes):
    hidden: int = 128

    def __post_init__(self) -> None:
        check_whole_number("hidden", self.hidden, LARGEST["hidden"])

    @property
    def width(self) -> int:
        return self.hidden

    def weights(self, inputs: int, outputs: int) -> dict[str, Weight]:
        return _dense("first", inputs, self.hidden) | _dense("output", self.hidden, outputs)


@dataclass(frozen=True)
class FTSizes(Sizes):
    tokens: int
    dim: int
    heads: int

    linear_in_weights = False

    @classmethod
    @lru_cache
    def matching(cls, plat: PLATSizes, genes: int, classes: int = 2) -> "FTSizes":
        """The sizes whose parameter count is within 5% of that PLAT's with the nearest to 4 tokens."""
        wanted = plat.count_parameters(genes, classes)

        def distance(sizes: FTSizes) -> tuple[float, int, float]:
            miss = abs(sizes.count_parameters(genes, classes) / wanted - 1)
            return max(miss, 0.05), abs(sizes.tokens - 4), miss

        dims = range(plat.heads, plat.width + plat.heads, plat.heads)
        for heads, choices in ((plat.heads, dims), (1, range(1, plat.width + 1))):
            best = min((cls(tokens, dim, heads) for tokens in range(1, 9) for dim in choices), key=distance)
            if distance(best)[0] < 0.1:
                break
        return best

    @property
    def width(self) -> int:
        return self.tokens * self.dim

    def weights(self, inputs: int, outputs: int) -> dict[str, Weight]:
        # Whatever bias each gene's embedding had, the reduction would make one constant for each token of it.
        bound = inputs**-0.5
        return (
            {
                "first.weight": Weight((self.tokens, inputs), bound),
                "first.bias": Weight((self.width, 1), bound),
            }
            | {"embedding": Weight((self.dim, inputs), 1.0)}
            | _encoder(self.dim)
            | _dense("output", self.dim, outputs)
        )


def _dense(name: str, inputs: int, outputs: int) -> dict[str, Weight]:
    """As ``torch.nn.Linear`` starts."""
    bound = inputs**-0.5
    return {f"{name}.weight": Weight((outputs, inputs), bound), f"{name}.bias": Weight((outputs, 1), bound)}


def _encoder(dim: int) -> dict[str, Weight]:
    """As ``torch.nn.TransformerEncoderLayer`` starts."""
    zeros, ones = Weight((dim, 1), 0.0), Weight((dim, 1), 0.0, 1.0)
    xavier = (6 / (4 * dim)) ** 0.5
    return {
        "attend.weight": Weight((3 * dim, dim), xavier),
        "attend.bias": Weight((3 * dim, 1), 0.0),
        "mix.weight": Weight((dim, dim), dim**-0.5),
        "mix.bias": zeros,
        "norm1.weight": ones,
        "norm1.bias": zeros,
        **_dense("widen", dim, 2 * dim),
        **_dense("narrow", 2 * dim, dim),
        "norm2.weight": ones,
        "norm2.bias": zeros,
    }
