"""What each study does, and the settings that decide its results."""

import itertools
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, NamedTuple

from plat_core.errors import InputError
from plat_core.models.registry import MODELS, ModelOptions, check_model, model_title
from plat_core.networks.recipes import RECIPES
from plat_core.networks.sizes import PLATSizes, check_whole_number
from plat_core.studies.published import BEST_SIZES

CEILING, DEFAULT_PLAT, ESR1 = "ceiling", "plat_default", "esr1"
AXES = ("p", "r", "target_error", "n")
"""The settings that may take several values. Each combination is a scenario."""
SWEEP_CALIBRATION = 100
"""A sweep sets each difficulty at this n. Set anew at each n, it would cancel what more samples gain."""

_MOST_SEEDS = 1000
_LIGHT_SIZES = {f"plat_d{dim}": PLATSizes(4, dim, 4) for dim in (4, 8, 16, 32)}
_TITLES = {CEILING: "Bayes ceiling", DEFAULT_PLAT: "Default PLAT", ESR1: "ESR1 alone"} | {
    name: f"PLAT, d = {sizes.dim}" for name, sizes in _LIGHT_SIZES.items()
}


@dataclass(frozen=True)
class Protocol:
    """A study's question, and how its ``full`` and ``quick`` forms differ from ``Study``'s defaults."""

    title: str
    question: str
    full: dict[str, Any]
    quick: dict[str, Any]
    fixed: tuple[str, ...] = ()
    """The settings that have no meaning in this study."""


_SEARCH: dict[str, Any] = {
    "full": {"p": (1000, 5000), "models": ("plat",)},
    "quick": {"p": (1000,), "seeds": 3},
    "fixed": ("models",),
}
_ARCHITECTURES = ("mlp", "plat", "ft_transformer")
PROTOCOLS = {
    "search": Protocol("Size search", "Which sizes of PLAT do best?", **_SEARCH),
    "ablation": Protocol("Branches and heads", "Do more branches, or more attention heads, help?", **_SEARCH),
    "compare": Protocol(
        "Three networks",
        "Does PLAT beat the MLP or the FT-Transformer on simulated data?",
        {"p": (1000, 5000), "models": _ARCHITECTURES},
        {"p": (1000,), "seeds": 6},
    ),
    "sparsity": Protocol(
        "Sparse signals",
        "How does accuracy change with the number of genes, and with the share that is informative?",
        {"p": (100, 200, 500, 1000, 2000, 5000), "r": (0.05, 0.1, 0.2)},
        {"p": (100, 500, 2000), "seeds": 3},
    ),
    "lightweight": Protocol(
        "Small networks",
        "How small can PLAT be before it loses accuracy?",
        {"seeds": 5, "epochs": 50},
        {"seeds": 3},
    ),
    "breast": Protocol(
        "Breast cancer",
        "How well is ER status predicted in real TCGA breast tumours?",
        {"seeds": 5, "models": _ARCHITECTURES} | dict.fromkeys(AXES, ()),
        {"seeds": 2},
        fixed=AXES,
    ),
    "sweep": Protocol(
        "Free sweep",
        "How do accuracy and gene recovery change with the settings, and how many samples are needed?",
        {"n": (50, 100, 200, 400, 800), "r": (0.1, 0.2), "models": ("plat",), "seeds": 5},
        {"seeds": 2},
    ),
}


class Scenario(NamedTuple):
    p: int
    r: float
    target_error: float
    n: int


@dataclass(frozen=True, kw_only=True)
class Study:
    """All that decides a study's results. Make one with ``choose_study``.

    Attributes
    ----------
    seeds : int
        The simulated cohorts of each scenario or, in ``breast``, the splits.
    p, r, target_error, n : tuple
        As in ``simulate``.
    models : tuple of str
        Ridge is always added.
    """

    name: str
    seeds: int = 10
    p: tuple[int, ...] = (1000,)
    r: tuple[float, ...] = (0.1,)
    target_error: tuple[float, ...] = (0.25,)
    n: tuple[int, ...] = (100,)
    models: tuple[str, ...] = ("mlp", "plat")
    recipe: str = "single"
    epochs: int | None = None
    batch_size: int | None = None

    def __post_init__(self) -> None:
        check_whole_number("seeds", self.seeds, _MOST_SEEDS)
        self.options(seed=0, device="cpu")
        for model in self.models:
            check_model(model)

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.name]

    @property
    def searches(self) -> bool:
        """``search`` and ``ablation`` are two readings of the same tasks."""
        return self.name in ("search", "ablation")

    @property
    def scenarios(self) -> list[Scenario]:
        return list(itertools.starmap(Scenario, itertools.product(*(getattr(self, axis) for axis in AXES))))

    @property
    def varied(self) -> list[str]:
        return [axis for axis in AXES if len(getattr(self, axis)) > 1]

    @property
    def work(self) -> dict[str, Any]:
        """The settings, in a form that is equal for studies with the same tasks."""
        return vars(self) | {"name": "search" if self.searches else self.name}

    def options(self, *, seed: int, device: str, sizes: PLATSizes | None = None) -> ModelOptions:
        return ModelOptions(
            **vars(sizes or PLATSizes()),
            recipe=self.recipe,
            epochs=self.epochs,
            batch_size=self.batch_size,
            device=device,
            random_state=seed,
        )

    def contenders(self, genes: int) -> dict[str, tuple[str, PLATSizes]]:
        """Each name in the ``model`` column, with the model and the sizes that it stands for."""
        sizes = BEST_SIZES.get(genes, PLATSizes()) if self.name == "compare" else PLATSizes()
        contenders: dict[str, tuple[str, PLATSizes]] = {}
        for model in (*self.models, "ridge"):
            kinds = _LIGHT_SIZES if (self.name, model) == ("lightweight", "plat") else {model: sizes}
            contenders |= {name: (model, own) for name, own in kinds.items()}
        return contenders

    def check_scenarios(self) -> None:
        """Raise what the simulator would. It is a step of its own because the simulator is slow to import."""
        from plat_core.simulation import Constants, Settings

        for scenario in self.scenarios:
            Settings(**scenario._asdict(), seed=0, preset="publication", gene_set=None, constants=Constants())

    def command(self) -> list[str]:
        """The ``plat study`` command that runs this study, less its ``--out``."""
        commands = []
        for quick in (False, True):
            default = vars(choose_study(self.name, quick=quick, recipe=self.recipe)) | {
                "recipe": Study.recipe
            }
            words = ["plat", "study", self.name, *["--quick"] * quick]
            for name, value in vars(self).items():
                if value != default[name]:
                    flag = "--model" if name == "models" else f"--{name.replace('_', '-')}"
                    words += [flag, *map(str, value if isinstance(value, tuple) else [value])]
            commands.append(words)
        return min(commands, key=len)


def choose_study(name: str, *, quick: bool = False, **changes: Any) -> Study:
    """A study's full protocol or its quick preset, with those ``changes`` that are not ``None``."""
    if name not in PROTOCOLS:
        raise InputError(f"There is no study called {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    protocol = PROTOCOLS[name]
    settings = protocol.full | (protocol.quick if quick else {})
    known = [each.name for each in fields(Study) if each.name not in ("name", *protocol.fixed)]
    for key, value in changes.items():
        if value is None:
            continue
        if key not in known:
            raise InputError(f"The study {name} has no setting {key}. It takes {', '.join(known)}.")
        if key in (*AXES, "models"):
            values = [value] if isinstance(value, Real | str) else list(value)
            if not values:
                raise InputError(f"Give at least one value for {key}.")
            # One order, so that the same choice is the same study.
            value = tuple(sorted(set(values), key=_place if key == "models" else None))
        settings[key] = value
    study = Study(name=name, **settings)
    if study.recipe != "single" or study.searches:
        return study
    # As published, the networks that are compared all get the same epochs and batches.
    plain = RECIPES["classic"]
    return replace(
        study, epochs=study.epochs or plain.epochs, batch_size=study.batch_size or plain.batch_size
    )


def _place(model: str) -> int:
    check_model(model)
    return [*_ARCHITECTURES, *MODELS].index(model)


def contender_title(name: str) -> str:
    return _TITLES.get(name) or model_title(name)
