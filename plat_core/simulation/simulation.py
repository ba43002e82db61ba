"""Make a calibrated simulation, and draw cohorts from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import interpolate

from plat_core.data.cohort import SIMULATED_PREFIX, Cohort, Measurements, Truth
from plat_core.data.gene_ids import human_symbols
from plat_core.data.gene_sets import library_of, load_library
from plat_core.errors import InputError
from plat_core.simulation import ceiling
from plat_core.simulation.calibration import Calibration, calibrate
from plat_core.simulation.genes import KNOTS, Genes, draw_genes, draw_samples, gradient_grid
from plat_core.simulation.settings import (
    DEFAULT_GENE_SET,
    LIMITS,
    PRESETS,
    Constants,
    Limit,
    Settings,
    choose_preset,
)
from plat_core.threads import threads_to_suit

LABEL, CASE, CONTROL = "class", "Case", "Control"
_GENES, _NAMES, _CALIBRATION, _COHORT, _CEILING, _FRESH = range(6)


@dataclass(frozen=True, kw_only=True, eq=False)
class Simulation:
    """A simulated cohort, and the model that it came from.

    Attributes
    ----------
    cohort : Cohort
        Counts, with the classes ``Case`` and ``Control`` in the column ``class``.
    genes : Genes
        The genes' parameters, with the class effects already scaled by ``effect_factor``.
    """

    settings: Settings
    calibration: Calibration
    genes: Genes
    truth: Truth
    cohort: Cohort

    @cached_property
    def informative_genes(self) -> list[str]:
        return self.truth.genes.index[self.truth.genes["planted"]].tolist()

    @property
    def bayes_auc(self) -> float:
        """The ROC-AUC of the best possible classifier."""
        return self.truth.bayes_auc

    @property
    def achieved_error(self) -> float:
        """Logistic regression's expected error on new samples."""
        return self.calibration.error

    @property
    def effect_factor(self) -> float:
        """What the class effects were multiplied by: 1 unless no label noise reached the target."""
        return self.calibration.effect_factor

    def draw(self, n: int, seed: int) -> Cohort:
        """New samples from the same genes and noise level. No seed repeats those of ``cohort``."""
        Limit("number of samples", 1, 10**9 // self.settings.p).check("n", n)
        LIMITS["seed"].check("seed", seed)
        random = _stream(self.settings, _FRESH, seed, n)
        gradient, case = draw_samples(n, self.calibration.label_noise, random)
        counts = self.genes.draw_counts(gradient, case, random)
        return _as_cohort(counts, case, self.truth, prefix=f"{SIMULATED_PREFIX}draw{seed}_")

    def bayes_score(self, cohort: Measurements) -> pd.Series:
        """The best possible classifier's log odds of ``Case``, for samples drawn from this simulation."""
        if not self.truth.genes.index.isin(cohort.expression.columns).all():
            raise InputError(
                "These samples lack some of the simulation's genes. Score a cohort drawn from it."
            )
        counts = cohort.expression[self.truth.genes.index].to_numpy()
        log_odds = ceiling.bayes_log_odds(self.genes, self.calibration.label_noise, counts)
        return pd.Series(log_odds, index=cohort.expression.index, name="bayes_score")


def simulate(
    n: int = 100,
    p: int = 1000,
    r: float = 0.1,
    target_error: float = 0.25,
    seed: int = 0,
    *,
    preset: str | None = None,
    gene_set: str | None = None,
    constants: Constants | None = None,
) -> Simulation:
    """Simulate RNA-seq counts of two classes that logistic regression tells apart as well as asked.

    Parameters
    ----------
    n, p : int
        The numbers of samples and genes.
    r : float
        The share of genes that have a class effect.
    target_error : float
        The error on new samples of logistic regression (C = 1, on standardised log(1 + count)) that has
        learnt from 80% of n samples.
    seed : int
    preset : {"publication", "planted_pathway"}, optional
        In a planted pathway the gradient is faint, genes carry real symbols, and the informative ones come
        from ``gene_set``. It is the default where a gene set is given.
    gene_set : str, optional
        A set of any bundled library, by default ``HALLMARK_HYPOXIA``.
    constants : Constants, optional
        Replaces the preset's constants.
    """
    preset = choose_preset(preset, gene_set)
    settings = Settings(
        n=n,
        p=p,
        r=r,
        target_error=target_error,
        seed=seed,
        preset=preset,
        gene_set=(gene_set or DEFAULT_GENE_SET) if preset == "planted_pathway" else None,
        constants=constants or PRESETS[preset],
    )
    genes = draw_genes(settings, _stream(settings, _GENES))
    names = _name_genes(genes.informative, settings.gene_set, _stream(settings, _NAMES))
    with threads_to_suit(n * p):
        calibration, typical = calibrate(genes, settings, _stream(settings, _CALIBRATION))
    noise, genes = calibration.label_noise, genes.scaled(calibration.effect_factor)
    truth = Truth(
        genes=pd.DataFrame(
            {"planted": genes.informative, "class_difference": _class_difference(genes, noise)}, index=names
        ),
        bayes_auc=ceiling.bayes_auc(genes, noise, _stream(settings, _CEILING)),
        gene_set=settings.gene_set,
        arguments=settings.arguments,
    )
    # A small training set can be easier or harder than the average, so the cohort is the most typical of
    # the calibration's draws.
    counts, case = typical.complete(noise, calibration.effect_factor, _stream(settings, _COHORT))
    cohort = _as_cohort(counts, case, truth, prefix=SIMULATED_PREFIX)
    return Simulation(settings=settings, calibration=calibration, genes=genes, truth=truth, cohort=cohort)


def _stream(settings: Settings, *purpose: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=purpose))


def _name_genes(informative: np.ndarray, gene_set: str | None, random: np.random.Generator) -> pd.Index:
    """Number the genes, or give the informative ones a gene set's symbols and the rest random symbols."""
    if gene_set is None:
        return pd.Index(_numbered("gene_", len(informative)), name="gene")
    members = load_library(library_of(gene_set)).sets[gene_set]
    inside = set(members)
    symbols = random.permutation(members)[: informative.sum()].tolist()
    for coding in (True, False):
        if len(symbols) < len(informative):
            symbols += [
                name for name in random.permutation(human_symbols(coding=coding)) if name not in inside
            ]
    if len(symbols) < len(informative):
        raise InputError(f"There are real symbols for only {len(symbols):,} genes. Lower p to that.")
    names = np.empty(len(informative), dtype=object)
    names[np.argsort(~informative, kind="stable")] = symbols[: len(informative)]
    return pd.Index(names.tolist(), name="gene")


def _class_difference(genes: Genes, label_noise: float) -> np.ndarray:
    """Each gene's expected log(1 + count) in cases, less that in controls."""
    grid, log_prior = gradient_grid(label_noise)
    control_weights, case_weights = (
        2 * np.exp(log_prior) @ interpolate.CubicSpline(KNOTS, np.eye(len(KNOTS)))(grid)
    )
    controls = genes.log_moments(case=False)[0]
    cases = controls.copy()
    cases[:, genes.informative] = genes[genes.informative].log_moments(case=True)[0]
    return case_weights @ cases - control_weights @ controls


def _as_cohort(counts: np.ndarray, case: np.ndarray, truth: Truth, *, prefix: str) -> Cohort:
    samples = pd.Index(_numbered(prefix, len(case)), name="sample")
    labels = pd.Series(np.where(case, CASE, CONTROL).tolist(), index=samples, name=LABEL)
    return Cohort(
        expression=pd.DataFrame(counts, index=samples, columns=truth.genes.index, copy=False),
        samples=labels.to_frame(),
        labels=labels,
        scale="simulated",
        name="Simulated planted pathway" if truth.gene_set else "Simulated cohort",
        notices=["These data are simulated."],
        truth=truth,
    )


def _numbered(prefix: str, count: int) -> list[str]:
    width = len(str(count))
    return [f"{prefix}{number:0{width}}" for number in range(1, count + 1)]
