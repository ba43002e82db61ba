"""A simulated cohort as bare arrays, split for a study, which one task can hand to the next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plat_core.data.resampling import Resampling
from plat_core.simulation import Simulation
from plat_core.simulation.ceiling import bayes_log_odds
from plat_core.simulation.genes import Genes, draw_samples

_PARTS = 5
_FRESH_VALUES = 2_000_000
_FRESH_SAMPLES = (400, 1000)


@dataclass(frozen=True, eq=False)
class Samples:
    """Counts of shape (samples, genes), and each sample's class: 1 for a case."""

    counts: np.ndarray
    targets: np.ndarray

    @cached_property
    def values(self) -> np.ndarray:
        return np.log1p(self.counts, dtype=np.float32)

    def split(self, seed: int) -> tuple["Samples", "Samples"]:
        """A stratified 80% for training and 20% for testing."""
        tested = Resampling.of(range(len(self.targets))).folds(self.targets, count=_PARTS, seed=seed) == 0
        training, test = (Samples(self.counts[rows], self.targets[rows]) for rows in (~tested, tested))
        return training, test


@dataclass(frozen=True, eq=False)
class Population:
    """The model behind a simulation. It gives new samples, the best possible scores, and the true genes."""

    genes: Genes
    label_noise: float
    class_difference: np.ndarray

    def draw(self, n: int, seed: int) -> Samples:
        return self._draw(n, np.random.default_rng([seed, n]))

    def fresh(self, seed: int) -> Samples:
        """Samples to score on: as many as are cheap to draw, and none that ``draw`` gives."""
        n = int(np.clip(_FRESH_VALUES // len(self.genes), *_FRESH_SAMPLES))
        return self._draw(n, np.random.default_rng([seed, n, 1]))

    def best_log_odds(self, counts: np.ndarray) -> np.ndarray:
        return bayes_log_odds(self.genes, self.label_noise, counts)

    def recovery(self, importances: np.ndarray) -> dict[str, float]:
        """With k informative genes, the share of a ranking's top k that are planted, or differ most."""
        planted = self.genes.informative
        # Informative genes lie at random places, so ties in a sparse ranking are broken by chance.
        found, differing = (
            np.argsort(-np.abs(score), kind="stable")[: planted.sum()]
            for score in (importances, self.class_difference)
        )
        return {
            "planted_recovery": float(planted[found].mean()),
            "difference_recovery": float(np.isin(found, differing).mean()),
        }

    def _draw(self, n: int, random: np.random.Generator) -> Samples:
        gradient, case = draw_samples(n, self.label_noise, random)
        return Samples(self.genes.draw_counts(gradient, case, random), case.astype(np.int64))


def to_arrays(simulation: Simulation) -> dict[str, np.ndarray]:
    return vars(simulation.genes) | {
        "label_noise": np.array([simulation.calibration.label_noise]),
        "class_difference": simulation.truth.genes["class_difference"].to_numpy(),
        "counts": simulation.cohort.expression.to_numpy(),
        "targets": (simulation.cohort.labels == "Case").to_numpy(dtype=np.int64),
    }


def from_arrays(arrays: dict[str, np.ndarray]) -> tuple[Population, Samples]:
    genes = Genes(arrays["gradient_effect"], arrays["class_effect"], arrays["dispersion"])
    population = Population(genes, arrays["label_noise"].item(), arrays["class_difference"])
    return population, Samples(arrays["counts"], arrays["targets"])
