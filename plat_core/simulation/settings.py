"""What can be set in a simulation, and within which limits."""

import math
from dataclasses import asdict, dataclass
from numbers import Integral, Real

from plat_core.errors import InputError

DEFAULT_GENE_SET = "HALLMARK_HYPOXIA"
MOST_VALUES = 200_000_000


@dataclass(frozen=True)
class Limit:
    """A setting's meaning and the range that it may take."""

    meaning: str
    low: float
    high: float

    def check(self, name: str, value: object) -> None:
        whole = isinstance(self.low, int)
        if not isinstance(value, Integral if whole else Real) or not self.low <= float(value) <= self.high:
            kind = "a whole number " if whole else ""
            raise InputError(
                f"{name} ({self.meaning}) is {value}, but must be {kind}from {self.low:,} to {self.high:,}."
            )


LIMITS = {
    "n": Limit("number of samples", 20, 10_000),
    "p": Limit("number of genes", 2, 60_000),
    "r": Limit("share of genes that are informative", 0.0, 1.0),
    "target_error": Limit("share of new samples that logistic regression gets wrong", 0.01, 0.45),
    "seed": Limit("start of the random numbers", 0, 2**32 - 1),
    "gradient_sd": Limit("spread of the gradient effects, σ_A", 0.0, 1.5),
    "effect_mean": Limit("mean class effect, μ_B", -3.0, 3.0),
    "effect_sd": Limit("spread of the class effects, σ_B", 0.0, 3.0),
    "dispersion_shape": Limit("shape of the Gamma distribution of θ, α", 0.2, 100.0),
    "dispersion_rate": Limit("rate of the Gamma distribution of θ, β", 0.01, 10.0),
    "train_share": Limit("share of the samples that logistic regression learns from", 0.6, 0.95),
}


@dataclass(frozen=True, kw_only=True)
class Constants:
    """The generator's constants; ``LIMITS`` says what each means. Effects are on the natural log scale."""

    gradient_sd: float = 0.3
    effect_mean: float = 0.2
    effect_sd: float = 0.2
    dispersion_shape: float = 2.0
    dispersion_rate: float = 1.0
    train_share: float = 0.8


PRESETS = {"publication": Constants(), "planted_pathway": Constants(gradient_sd=0.02)}


def choose_preset(preset: str | None, gene_set: str | None) -> str:
    """The preset that was named, or else the one that a gene set or its absence implies."""
    preset = preset or ("planted_pathway" if gene_set else "publication")
    if preset not in PRESETS:
        raise InputError(f"There is no preset called {preset!r}. Choose from {', '.join(PRESETS)}.")
    if gene_set and preset != "planted_pathway":
        raise InputError(f"The gene set {gene_set} can be planted only with the preset planted_pathway.")
    return preset


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that decides a simulation. Impossible settings raise ``InputError``."""

    n: int
    p: int
    r: float
    target_error: float
    seed: int
    preset: str
    gene_set: str | None
    constants: Constants

    def __post_init__(self) -> None:
        values = vars(self) | asdict(self.constants)
        for name, limit in LIMITS.items():
            limit.check(name, values[name])
        if self.informative < 1:
            raise InputError(
                f"r × p is {self.r:g} × {self.p:,} = {self.r * self.p:g}, so no gene would be informative. "
                "Raise r or p until their product is at least 1."
            )
        if self.n * self.p > MOST_VALUES:
            raise InputError(
                f"{self.n:,} samples × {self.p:,} genes is too large. Keep n × p below {MOST_VALUES:,}."
            )
        if self.constants.effect_mean == self.constants.effect_sd == 0:
            raise InputError(
                "effect_mean and effect_sd are both 0, so no gene would be informative. Raise one."
            )

    @property
    def informative(self) -> int:
        """The number of informative genes."""
        # 0.29 × 100 is 28.999... in floating point.
        return math.floor(round(self.r * self.p, 8))

    @property
    def arguments(self) -> list[str]:
        """The arguments of ``plat simulate`` that give these settings."""
        values = {name: getattr(self, name) for name in ("n", "p", "r", "target_error", "seed")}
        if self.gene_set:
            values |= {"preset": self.preset, "gene_set": self.gene_set}
        preset = asdict(PRESETS[self.preset])
        values |= {name: value for name, value in asdict(self.constants).items() if value != preset[name]}
        return [
            word for name, value in values.items() for word in (f"--{name.replace('_', '-')}", str(value))
        ]
