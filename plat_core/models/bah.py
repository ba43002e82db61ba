"""BAH, the Biological Attention Hybrid, as a scikit-learn classifier."""

from dataclasses import astuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from torch import Tensor

from plat_core.data.cohort import explained_classes
from plat_core.data.resampling import Resampling
from plat_core.errors import InputError
from plat_core.inference.scores import standardise, to_probabilities
from plat_core.models.base import GeneClassifier, Training
from plat_core.models.calibration import fit_calibration
from plat_core.models.gene_sequence import choose_genes, find_markers, order_genes
from plat_core.models.kernel_path import fit_kernel_path
from plat_core.networks.devices import choose_device
from plat_core.networks.hybrid import Hybrid
from plat_core.networks.hybrid_training import (
    SEARCH_GRID,
    AttentionSetting,
    Lesson,
    in_blocks,
    train_attention,
    train_sequence,
)
from plat_core.networks.recipes import MOST_EPOCHS
from plat_core.networks.sizes import check_whole_number

EPOCHS = 10
_CHECKING_FOLDS = 8
_ATTRIBUTION_PAIRS = 96
# In units of log likelihood: to drop a path altogether, the fusion must gain a quarter of this.
_UNEVEN_PENALTY = 20.0


class BAHClassifier(GeneClassifier):
    """Gene attention, then PCA with an RBF SVM beside a CNN-LSTM, fused by logistic regression.

    Each inner fold has a member of its own: attention and both paths, made without that fold's labels. The
    fusion learns from each member's scores on its left-out fold, and new samples get the members' mean.

    Parameters
    ----------
    attention : bool
        Without it, every gene has the weight 1.
    search : bool
        Whether each member tries 27 settings of the attention's temperature, dropout and learning rate.
    epochs : int, optional
        The most that the CNN-LSTM trains for; by default 10. It stops sooner when it no longer improves.
    inner_folds : int
    device : {"auto", "cpu", "cuda", "cuda:N", "mps"}
    random_state : int or None

    Attributes
    ----------
    genes_ : ndarray of int
        The columns that are used, at most 3,000, in the order in which the CNN reads them.
    weights_ : dict of ndarray
        Each member's state, under keys that start with its number.
    sample_folds_ : ndarray of shape (samples,)
        The member that did not see each training sample.
    left_out_scores_ : ndarray of shape (2, samples, 1 or classes)
        That member's SVM and CNN-LSTM scores, which the fusion was fitted to.
    path_slopes_, path_offsets_ : ndarray of shape (2,) and (2, 1 or classes)
        Turn each path's score into its own log odds.
    fusion_weights_, fusion_offsets_ : ndarray of shape (2,) and (1 or classes,)
        The logistic regression on those log odds. Neither weight is negative.
    settings_ : ndarray of shape (members, 3)
        Each member's temperature, dropout and learning rate.
    variance_shares_ : dict of ndarray
        By member, the share of the weighted genes' variance on each principal component.
    n_parameters_ : int
        Of one member's two networks.
    """

    holds_patient_values = True

    def __init__(
        self,
        attention: bool = True,
        search: bool = False,
        epochs: int | None = None,
        inner_folds: int = 5,
        device: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.attention = attention
        self.search = search
        self.epochs = epochs
        self.inner_folds = inner_folds
        self.device = device
        self.random_state = random_state

    def members(self, dtype: torch.dtype = torch.float32) -> list[Hybrid]:
        """The fitted members, on the CPU. They take the standardised columns ``genes_``."""
        states: dict[int, dict[str, Tensor]] = {}
        for key, array in self.weights_.items():
            member, _, name = key.partition(".")
            states.setdefault(int(member), {})[name] = torch.from_numpy(np.require(array, requirements="W"))
        return [Hybrid.from_state(states[member]).to(dtype) for member in sorted(states)]

    def logits(self, standardised: np.ndarray) -> np.ndarray:
        paths = self._path_logits(torch.from_numpy(standardised[:, self.genes_]))
        return np.tensordot(self.fusion_weights_, paths, 1) + self.fusion_offsets_

    def path_probabilities(self, X: ArrayLike) -> np.ndarray:
        """``predict_proba`` for the SVM alone and for the CNN-LSTM alone: (2, samples, classes)."""
        return np.stack([to_probabilities(logits) for logits in self._path_logits(self._sequences(X))])

    def attention_weights(self, X: ArrayLike, *, member: int | None = None) -> np.ndarray:
        """One member's weights (samples, ``genes_``), or else the members' mean. Each row averages 1."""
        values = self._sequences(X)
        members = self.members() if member is None else [self.members()[member]]
        weights = torch.zeros_like(values)
        for each in members:
            weights += 1 if each.attention is None else in_blocks(each.attention, values)
        return weights.numpy() / len(members)

    def _sequences(self, X: ArrayLike) -> Tensor:
        values = self._validate(X)[:, self.genes_]
        return torch.from_numpy(standardise(values, self.means_[self.genes_], self.scales_[self.genes_]))

    def _path_logits(self, values: Tensor) -> np.ndarray:
        scores = [in_blocks(member, values, dim=1).numpy() for member in self.members(values.dtype)]
        return self._calibrate_paths(np.mean(scores, axis=0))

    def _fit(self, training: Training) -> None:
        check_whole_number("epochs", EPOCHS if self.epochs is None else self.epochs, MOST_EPOCHS)
        if self.inner_folds not in range(2, 21):
            raise InputError(f"inner_folds must be a whole number from 2 to 20, not {self.inner_folds!r}.")
        genes, generator = (
            choose_genes(
                training.values,
                self.scales_,
                find_markers(training.values, training.targets, training.resampling),
            ),
            np.random.default_rng(self.random_state),
        )
        # A member holds its samples plain, weighted and in the attention's own copy.
        device = choose_device(self.device, cells=3 * len(training.values) * len(genes))
        chosen = standardise(training.values[:, genes], self.means_[genes], self.scales_[genes])
        order = order_genes(chosen)
        self.genes_, values = genes[order], torch.from_numpy(chosen.take(order, axis=1))

        # The folds depend on the data alone, so the seed moves only the starts and the batches.
        self.sample_folds_ = training.resampling.folds(training.targets, count=self.inner_folds, seed=0)
        folds = int(self.sample_folds_.max()) + 1
        self.weights_: dict[str, np.ndarray] = {}
        self.variance_shares_: dict[str, np.ndarray] = {}
        self.settings_ = np.empty((folds, 3))
        self.left_out_scores_ = np.empty((2, len(values), len(explained_classes(len(self.classes_)))))
        for fold, seed in enumerate(generator.integers(2**63, size=folds).tolist()):
            seen = self.sample_folds_ != fold
            member = self._fit_member(
                fold, values[seen].to(device), training.targets[seen], training.resampling[seen], seed
            )
            self.weights_ |= {f"{fold}.{name}": part.numpy() for name, part in member.state_dict().items()}
            self.left_out_scores_[:, ~seen] = in_blocks(member, values[~seen], dim=1).numpy()
            if training.monitor:
                training.monitor((fold + 1) / folds, None)
        self.n_parameters_ = sum(parameter.numel() for parameter in member.parameters())

        slopes, offsets = zip(
            *(fit_calibration(s, training.targets) for s in self.left_out_scores_), strict=True
        )
        self.path_slopes_, self.path_offsets_ = np.array(slopes), np.array(offsets)
        self.fusion_weights_, self.fusion_offsets_ = fit_fusion(
            self._calibrate_paths(self.left_out_scores_), training.targets
        )
        self.attributions_ = np.zeros((len(self.fusion_offsets_), self.n_features_in_))
        self.attributions_[:, self.genes_] = np.abs(
            self._expected_gradients(values, training.targets, generator)
        )

    def _fit_member(
        self, fold: int, values: Tensor, targets: np.ndarray, resampling: Resampling, seed: int
    ) -> Hybrid:
        classes = len(self.classes_)
        lesson = _hold_back(targets, resampling, classes=classes, device=values.device)
        attention, setting = None, AttentionSetting()
        if self.attention:
            attention, setting = train_attention(
                values, lesson, SEARCH_GRID if self.search else [setting], seed
            )
            values = values * in_blocks(attention, values)
        self.settings_[fold] = astuple(setting)
        kernel, self.variance_shares_[str(fold)] = fit_kernel_path(
            values, targets, classes=classes, seed=seed
        )
        sequence = train_sequence(values, lesson, epochs=self.epochs or EPOCHS, seed=seed)
        return Hybrid(attention, kernel, sequence).cpu().eval()

    def _calibrate_paths(self, scores: np.ndarray) -> np.ndarray:
        return self.path_slopes_[:, None, None] * scores + self.path_offsets_[:, None]

    @torch.enable_grad()
    def _expected_gradients(
        self, values: Tensor, targets: np.ndarray, generator: np.random.Generator
    ) -> np.ndarray:
        """Share out each fused logit's mean difference between a class and the rest among the genes.

        A gene's share is its difference within a pair of samples, one from each side, times the gradient on
        the way between them. The gradient runs through both paths and the attention.
        """
        members, outputs = self.members(), explained_classes(len(self.classes_))
        slopes = torch.from_numpy(self.fusion_weights_ * self.path_slopes_).float()
        way = ((torch.arange(_ATTRIBUTION_PAIRS) + 0.5) / _ATTRIBUTION_PAIRS).unsqueeze(1)
        shares = np.zeros((len(outputs), values.shape[1]))
        for output, target in enumerate(outputs):
            for member in members:
                ends, starts = (
                    values[np.resize(generator.permutation(np.flatnonzero(side)), _ATTRIBUTION_PAIRS)]
                    for side in (targets == target, targets != target)
                )
                points = starts.lerp(ends, way).requires_grad_()
                (gradients,) = torch.autograd.grad((slopes @ member(points)[:, :, output]).sum(), points)
                shares[output] += (gradients * (ends - starts)).mean(0).numpy()
        return shares / len(members)


def fit_fusion(path_logits: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression on two paths' log odds (2, samples, 1 or classes): their weights, and the offsets.

    The paths agree closely, so a free fit could set one against the other and fit only their noise. Here
    it chooses a blend of the two, with an L2 penalty towards the even one, and that blend's slope.
    """

    def fit(share: float) -> tuple[float, np.ndarray, np.ndarray]:
        blend = np.array([share, 1 - share])
        logits = np.tensordot(blend, path_logits, 1)
        slope, offsets = fit_calibration(logits, targets)
        right = to_probabilities(slope * logits + offsets)[np.arange(len(targets)), targets]
        return _UNEVEN_PENALTY * (share - 0.5) ** 2 - np.log(right + 1e-300).sum(), slope * blend, offsets

    best = minimize_scalar(lambda share: fit(share)[0], bounds=(0, 1), options={"xatol": 0.01})
    return fit(best.x)[1:]


def _hold_back(targets: np.ndarray, resampling: Resampling, *, classes: int, device: torch.device) -> Lesson:
    """Set an eighth of a member's own samples aside to check on, unless it would lose a class by that."""
    checking = resampling.folds(targets, count=_CHECKING_FOLDS, seed=0) == 0
    fitting = ~checking | ~np.isin(targets, targets[~checking])
    return Lesson(
        targets=torch.tensor(targets, device=device),
        classes=classes,
        fitting=torch.tensor(np.flatnonzero(fitting), device=device),
        checking=torch.tensor(np.flatnonzero(checking), device=device),
    )
