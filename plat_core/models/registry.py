"""The one list of models, for pages, commands and studies. It imports none of them until one is made."""

import inspect
import pkgutil
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import TYPE_CHECKING

from plat_core.errors import InputError
from plat_core.networks.recipes import choose_recipe
from plat_core.networks.sizes import FTSizes, MLPSizes, PLATSizes

if TYPE_CHECKING:
    from plat_core.inference.scores import Logits
    from plat_core.models.base import GeneClassifier


@dataclass(frozen=True)
class Entry:
    """A model's class under ``models``, and any function under ``inference`` that gives its logits."""

    title: str
    path: str
    summary: str
    inference: str | None = None


_NETWORK, _LINEAR = "networks:network_logits", "baselines:linear_logits"
MODELS = {
    "plat": Entry(
        "PLAT", "neural:PLATClassifier", "Parallel branches of genes that attend to each other.", _NETWORK
    ),
    "mlp": Entry("MLP", "neural:MLPClassifier", "A plain network with one layer of 128 nodes.", _NETWORK),
    "ft_transformer": Entry(
        "FT-Transformer",
        "neural:FTTransformerClassifier",
        "Attention over a few tokens made from embedded genes.",
        _NETWORK,
    ),
    "bah": Entry("BAH", "bah:BAHClassifier", "Gene attention, then an SVM and a CNN-LSTM that are fused."),
    "ridge": Entry("Ridge", "baselines:RidgeClassifier", "Logistic regression on all genes.", _LINEAR),
    "elastic_net": Entry(
        "Elastic net", "baselines:ElasticNetClassifier", "A linear model that keeps few genes.", _LINEAR
    ),
    "random_forest": Entry(
        "Random forest",
        "forest:RandomForestClassifier",
        "The vote of 200 decision trees.",
        "baselines:forest_logits",
    ),
}


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Settings for any model. Each takes those that its constructor names."""

    branches: int = 4
    dim: int = 32
    heads: int = 4
    recipe: str = "ensemble"
    epochs: int | None = None
    batch_size: int | None = None
    device: str = "auto"
    random_state: int = 0
    search: bool = False
    """Whether to search for the best sizes or settings, inside each training part."""

    def __post_init__(self) -> None:
        PLATSizes(self.branches, self.dim, self.heads)
        choose_recipe(self.recipe, epochs=self.epochs, batch_size=self.batch_size)
        if not isinstance(self.random_state, Integral) or not 0 <= self.random_state < 2**31:
            raise InputError(f"The seed must be from 0 to {2**31 - 1:,}, not {self.random_state}.")


def check_model(name: str) -> Entry:
    if name not in MODELS:
        raise InputError(f"There is no model called {name!r}. Choose from {', '.join(MODELS)}.")
    return MODELS[name]


def model_class(name: str) -> "type[GeneClassifier]":
    return pkgutil.resolve_name(f"plat_core.models.{check_model(name).path}")


def model_logits(name: str) -> "Logits | None":
    """The function that scores from a model's stored arrays, if it has one."""
    path = check_model(name).inference
    return None if path is None else pkgutil.resolve_name(f"plat_core.inference.{path}")


def make_model(name: str, options: ModelOptions | None = None) -> "GeneClassifier":
    classifier = model_class(name)
    taken = inspect.signature(classifier).parameters
    return classifier(
        **{key: value for key, value in asdict(options or ModelOptions()).items() if key in taken}
    )


def model_title(name: str) -> str:
    """A model's name for people. Anything else, such as a comparison's own title, is kept as it is."""
    return MODELS[name].title if name in MODELS else name


def count_parameters(options: ModelOptions, *, genes: int, classes: int) -> dict[str, int]:
    """The parameters in one network of each kind whose size is known before training."""
    plat = PLATSizes(options.branches, options.dim, options.heads)
    sizes = {"plat": plat, "mlp": MLPSizes(), "ft_transformer": FTSizes.matching(plat, genes, classes)}
    return {name: size.count_parameters(genes, classes) for name, size in sizes.items()}
