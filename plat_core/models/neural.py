"""PLAT, the MLP and the FT-Transformer as scikit-learn classifiers."""

import numpy as np
import torch
from torch import Tensor

from plat_core.data.cohort import explained_classes
from plat_core.inference.networks import network_logits
from plat_core.models.base import GeneClassifier, Training
from plat_core.models.calibration import fit_calibration
from plat_core.networks.devices import choose_device, training_dtype
from plat_core.networks.recipes import Recipe, choose_recipe
from plat_core.networks.sample_space import pose_problem
from plat_core.networks.sizes import FTSizes, MLPSizes, PLATSizes, Sizes
from plat_core.networks.stack import Networks
from plat_core.networks.trainer import train

_ATTRIBUTION_PAIRS = 96


class NetworkClassifier(GeneClassifier):
    """Networks of one size, trained by one of the recipes.

    Attributes
    ----------
    n_parameters_ : int
        Of one network, counted over genes.
    weights_ : dict of ndarray, each of shape (members, ...)
    axes_ : ndarray of shape (members, axes, genes), or None
        What the first layer sees of a standardised sample, if it was trained in the samples' own space.
    focus_ : ndarray of shape (members, genes), or None
        Otherwise, the factor on each standardised gene.
    focus_powers_, member_folds_ : ndarray of shape (members,)
        Each member's γ, and the inner fold that it was not trained on (-1 if it saw all samples).
    sample_folds_ : ndarray of shape (samples,)
        Each training sample's inner fold.
    slope_, offsets_ : float, ndarray
        The calibration of the members' mean logit.
    losses_ : ndarray of shape (members, epochs)
    """

    recipe: str
    epochs: int | None
    batch_size: int | None
    device: str
    random_state: int | None

    def sizes(self) -> Sizes:
        raise NotImplementedError

    def networks(self, dtype: torch.dtype = torch.float32) -> Networks:
        """The fitted members, on the CPU. They take standardised genes and give logits before calibration."""

        def tensor(array: np.ndarray | None) -> Tensor | None:
            return None if array is None else torch.from_numpy(np.require(array, requirements="W")).to(dtype)

        weights = {name: torch.tensor(weight, dtype=dtype) for name, weight in self.weights_.items()}
        return Networks(self.sizes(), weights, axes=tensor(self.axes_), focus=tensor(self.focus_))

    def logits(self, standardised: np.ndarray) -> np.ndarray:
        # Between fits, BLAS is held to one thread (``threads_to_suit``) and torch has the cores.
        return network_logits(vars(self), standardised, threads=torch.get_num_threads())

    def _fit(self, training: Training) -> None:
        sizes, classes = self.sizes(), len(self.classes_)
        recipe = choose_recipe(self.recipe, epochs=self.epochs, batch_size=self.batch_size)
        device = choose_device(self.device, cells=training.values.size)
        generator = np.random.default_rng(self.random_state)
        values = _room_for(training, device)
        for place, block in self._standardised_blocks(training):
            values[place] = torch.from_numpy(block)

        parts = self._split(training, recipe)
        size = recipe.pooled_patients
        pools = (
            training.resampling.pools(training.targets, self.sample_folds_, size=size) if size > 1 else None
        )
        problem, axes, focus = pose_problem(
            values,
            training.targets,
            parts,
            recipe,
            generator,
            on_genes=not sizes.linear_in_weights,
            pools=pools,
        )
        weights, losses = train(sizes, problem, recipe, training.monitor)
        networks = Networks(sizes, weights, axes=axes, focus=focus)
        inputs = problem.inputs if axes is None else problem.inputs.view(len(axes), len(values), -1)

        self.slope_, self.offsets_ = 1.0, np.zeros(len(explained_classes(classes)))
        if recipe.folds > 1:
            left_out = [np.flatnonzero(self.sample_folds_ == fold) for fold in self.member_folds_]
            logits = np.zeros((len(values), len(self.offsets_)))
            for rows, member_logits in zip(left_out, networks.logits_of_rows(inputs, left_out), strict=True):
                logits[rows] += member_logits / len(recipe.focus_powers)
            self.slope_, self.offsets_ = fit_calibration(logits, training.targets)
        contrasts = [training.targets == target for target in explained_classes(classes)]
        attributions = networks.expected_gradients(values, inputs, contrasts, pairs=_ATTRIBUTION_PAIRS)
        self.attributions_ = self.slope_ * np.abs(attributions)

        self.weights_ = {name: weight.cpu().numpy() for name, weight in weights.items()}
        self.axes_ = None if axes is None else axes.float().cpu().numpy()
        self.focus_ = None if focus is None else focus.cpu().numpy()
        self.losses_ = losses.cpu().numpy()
        self.n_parameters_ = sizes.count_parameters(self.n_features_in_, classes)

    def _split(self, training: Training, recipe: Recipe) -> np.ndarray:
        """Which samples each inner fold trains on, as (folds, samples)."""
        # The folds depend on the data alone, so the seed moves only the starts and the batches.
        self.sample_folds_ = training.resampling.folds(training.targets, count=recipe.folds, seed=0)
        folds = np.unique(self.sample_folds_) if recipe.folds > 1 else np.array([-1])
        self.member_folds_ = np.repeat(folds, len(recipe.focus_powers))
        self.focus_powers_ = np.tile(recipe.focus_powers, len(folds))
        return self.sample_folds_ != folds[:, None]


def _room_for(training: Training, device: torch.device) -> Tensor:
    """Where the standardised values go."""
    shape, dtype = training.values.shape, training_dtype(device)
    if not training.overwrite or device.type != "cpu":
        return torch.empty(shape, dtype=dtype, device=device)
    # Narrower values fill the matrix from its start, and so land only on rows that have been read.
    return torch.from_numpy(training.values).view(-1).view(dtype)[: training.values.size].view(shape)


class PLATClassifier(NetworkClassifier):
    """Parallel Latent Attention Transformer: dense branches as tokens, one encoder block, a dense output.

    Parameters
    ----------
    branches, dim, heads : int
        q, d and h. ``heads`` must divide ``dim``.
    recipe : {"ensemble", "single", "classic"}
    epochs, batch_size : int, optional
        By default the recipe's own.
    device : {"auto", "cpu", "cuda", "cuda:N", "mps"}
    random_state : int or None
    """

    def __init__(
        self,
        branches: int = 4,
        dim: int = 32,
        heads: int = 4,
        recipe: str = "ensemble",
        epochs: int | None = None,
        batch_size: int | None = None,
        device: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.branches = branches
        self.dim = dim
        self.heads = heads
        self.recipe = recipe
        self.epochs = epochs
        self.batch_size = batch_size
        self.device = device
        self.random_state = random_state

    def sizes(self) -> PLATSizes:
        return PLATSizes(self.branches, self.dim, self.heads)


class FTTransformerClassifier(NetworkClassifier):
    """Lightweight FT-Transformer: an embedding for each gene, reduced to a few tokens that attend to each other.

    It takes the parameters of ``PLATClassifier``, and chooses its own sizes to match that PLAT's parameter count.
    """

    branches: int
    dim: int
    heads: int

    __init__ = PLATClassifier.__init__

    def sizes(self) -> FTSizes:
        plat = PLATSizes(self.branches, self.dim, self.heads)
        return FTSizes.matching(plat, self.n_features_in_, len(self.classes_))


class MLPClassifier(NetworkClassifier):
    """One layer of ``hidden`` ReLU nodes. The other parameters are those of ``PLATClassifier``."""

    def __init__(
        self,
        hidden: int = 128,
        recipe: str = "ensemble",
        epochs: int | None = None,
        batch_size: int | None = None,
        device: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.recipe = recipe
        self.epochs = epochs
        self.batch_size = batch_size
        self.device = device
        self.random_state = random_state

    def sizes(self) -> MLPSizes:
        return MLPSizes(self.hidden)
