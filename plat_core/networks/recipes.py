"""The three ways to train, as settings of one trainer."""

import math
from dataclasses import dataclass, replace

from plat_core.errors import InputError
from plat_core.networks.sizes import Sizes, check_whole_number

MOST_EPOCHS = 10_000


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a model's networks are trained.

    Attributes
    ----------
    folds : int
        Inner folds, each with its own members. With 1, nothing is left out and nothing is calibrated.
    focus_powers : tuple of int
        A member for each power γ sees each gene times ``|correlation with the label| ** γ``.
    coordinates : int or None
        The most coordinates of the samples' own space that the first layer trains on. ``None`` is the plain
        way: on genes, from torch's usual start.
    coordinates_for_a_class : int or None
        A lower limit where classes are few. Further coordinates only let the random start into the gene ranking.
    pooled_patients : int
        Those coordinates are of the space that the means of so many patients span. Weights lie in that space, and
        if it held single samples, it would give their values back.
    fewest_steps : int
        Small cohorts get more than ``epochs`` epochs, until they have this many steps.
    epochs_on_genes : int or None
        Takes the place of ``epochs`` for a network that cannot use the coordinates, and so learns more slowly.
    first_rate, first_decay, first_bound : float
        The first layer's learning rate, L2 penalty and starting range, for inputs of unit length.
    starts_at_shares : bool
        Whether the output starts at the classes' shares, which a few steps without calibration would not learn.
    """

    summary: str
    folds: int = 1
    focus_powers: tuple[int, ...] = (0,)
    coordinates: int | None = None
    coordinates_for_a_class: int | None = None
    pooled_patients: int = 1
    epochs: int
    fewest_steps: int = 0
    epochs_on_genes: int | None = None
    batch_size: int
    rate: float = 0.001
    momentum: float = 0.9
    first_rate: float = 0.001
    first_decay: float = 0.0
    first_bound: float = 1.0
    starts_at_shares: bool = False

    @property
    def plain(self) -> bool:
        return self.coordinates is None

    def suited_to(self, sizes: Sizes) -> "Recipe":
        """The recipe as it trains a network of these sizes."""
        if sizes.linear_in_weights or self.epochs_on_genes is None:
            return self
        return self.with_epochs(self.epochs_on_genes)

    def with_epochs(self, epochs: int) -> "Recipe":
        """The recipe with exactly this many epochs, for any network."""
        # A single network's fast first layer is set for few epochs, and over many it loses what it learnt.
        pace = min(1, self.epochs / epochs) if self.folds == 1 and not self.plain else 1
        return replace(
            self, epochs=epochs, fewest_steps=0, epochs_on_genes=None, first_rate=self.first_rate * pace
        )

    def batches(self, samples: int) -> tuple[int, int, int]:
        """The epochs, the steps in each, and the samples in a step. Steps are of equal size."""
        steps = math.ceil(samples / self.batch_size)
        return max(self.epochs, math.ceil(self.fewest_steps / steps)), steps, math.ceil(samples / steps)


RECIPES = {
    # Large batches and the penalty keep the noise of the batches and of the start out of the gene ranking.
    "ensemble": Recipe(
        summary="25 networks, from broad to sharply focused, with calibrated probabilities.",
        folds=5,
        focus_powers=(0, 1, 2, 4, 6),
        coordinates=64,
        coordinates_for_a_class=16,
        pooled_patients=3,
        epochs=3,
        fewest_steps=8,
        batch_size=512,
        first_rate=0.3,
        first_decay=0.0003,
        first_bound=0.1,
    ),
    "single": Recipe(
        summary="One network of each kind, trained for as long as that kind needs. For comparing architectures.",
        coordinates=128,
        epochs=5,
        fewest_steps=25,
        epochs_on_genes=50,
        batch_size=64,
        momentum=0.7,
        first_rate=0.1,
        first_decay=0.0003,
        first_bound=0.3,
        starts_at_shares=True,
    ),
    "classic": Recipe(
        summary="One network, trained as published. Its top genes change with the seed.",
        epochs=50,
        batch_size=32,
    ),
}


def choose_recipe(name: str | Recipe, *, epochs: int | None = None, batch_size: int | None = None) -> Recipe:
    if not isinstance(name, Recipe) and name not in RECIPES:
        raise InputError(f"There is no recipe called {name!r}. Choose from {', '.join(RECIPES)}.")
    recipe = name if isinstance(name, Recipe) else RECIPES[name]
    if epochs is not None:
        check_whole_number("epochs", epochs, MOST_EPOCHS)
        recipe = recipe.with_epochs(epochs)
    if batch_size is not None:
        check_whole_number("batch_size", batch_size, 1_000_000)
        recipe = replace(recipe, batch_size=batch_size)
    return recipe
