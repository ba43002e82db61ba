"""The inside of BAH: what its attention weighs, and what each of its parts adds."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from plat_core.data.cohort import explained_classes
from plat_core.evaluation.metrics import trace_curve
from plat_core.evaluation.panel import score_against
from plat_core.evaluation.splits import Fold, Splits
from plat_core.evaluation.validation import fit_fold
from plat_core.models.bah import BAHClassifier
from plat_core.models.kernel_path import KEPT_VARIANCE
from plat_core.models.registry import ModelOptions
from plat_core.progress import Progress, silent

_PARTS = ("fused", "svm", "cnn_lstm")
_COMPARED_GENES = 50


def mean_attention(model: BAHClassifier, fold: Fold) -> pd.Series:
    """Each gene's mean weight, largest first, indexed by its column in the cohort.

    ``model`` was fitted to the fold's training part, and each sample there is weighed by the member that
    left it out.
    """
    total = np.zeros(len(model.genes_))
    for member in np.unique(model.sample_folds_):
        unseen = fold.log_values(fold.training_rows[model.sample_folds_ == member])
        total += model.attention_weights(unseen, member=member).sum(axis=0)
    weights = pd.Series(total / len(model.sample_folds_), index=fold.preprocessor.kept_[model.genes_])
    return weights.sort_values(ascending=False, kind="stable")


def is_important(weights: pd.Series) -> pd.Series:
    """Whether each gene's mean weight is over two standard deviations above the mean of all."""
    return weights > weights.mean() + 2 * weights.std()


def agreement(rankings: Iterable[pd.Series]) -> dict[str, float]:
    """How many of their top genes two rankings share on average, and how many two random lists would.

    Returns
    -------
    dict
        ``top``, the length of each list: 50, or a fifth of a short panel; ``shared``; and ``chance``.
    """
    genes = [ranking.index for ranking in rankings]
    top = max(1, min(_COMPARED_GENES, min(map(len, genes)) // 5))
    pairs = [
        (one[:top].isin(other[:top]).sum(), one.isin(other).sum() * top**2 / (len(one) * len(other)))
        for one, other in itertools.combinations(genes, 2)
    ]
    shared, chance = np.mean(pairs, axis=0)
    return {"top": top, "shared": shared, "chance": chance}


def score_parts(parts: Mapping[str, np.ndarray], fused: np.ndarray, splits: Splits) -> pd.DataFrame:
    """Each ``part``'s ROC-AUC and its ``difference`` from the whole model's, both with 95% intervals.

    ``parts`` and ``fused`` hold out-of-fold probabilities.
    """
    rows = [{"part": part} | score_against(splits, own, fused) for part, own in parts.items()]
    return pd.DataFrame(rows).rename(columns=lambda name: name.replace("change", "difference"))


class HybridNotes:
    """Gathers what each cross-validation fold's model shows, so that the model need not be kept."""

    def __init__(self) -> None:
        self.rows: list[np.ndarray] = []
        self.probabilities: list[np.ndarray] = []
        self.attention: list[pd.Series] = []
        self.fusion_weights: list[np.ndarray] = []

    def add_fold(self, model: BAHClassifier, fold: Fold) -> None:
        tested = fold.test_values
        self.rows.append(fold.test_rows)
        self.probabilities.append(np.stack([model.predict_proba(tested), *model.path_probabilities(tested)]))
        self.attention.append(mean_attention(model, fold))
        self.fusion_weights.append(model.fusion_weights_)

    def tables(self, final: BAHClassifier, whole: Fold, genes: pd.Index) -> dict[str, pd.DataFrame]:
        """The tables that ``docs/bah.md`` lists. None of them names a sample."""
        in_order = np.concatenate(self.probabilities, axis=1)[:, np.argsort(np.concatenate(self.rows))]
        parts = dict(zip(_PARTS, in_order, strict=True))
        weights = mean_attention(final, whole)
        returns = sum(is_important(own).reindex(weights.index, fill_value=False) for own in self.attention)
        attention = pd.DataFrame({"weight": weights, "important": is_important(weights), "folds": returns})
        fits = [*(f"Fold {number + 1}" for number in range(len(self.rows))), "Final model"]
        fusion = pd.DataFrame([*self.fusion_weights, final.fusion_weights_], columns=_PARTS[1:])
        return {
            "attention": attention.set_axis(genes[weights.index].rename("gene")),
            "agreement": pd.DataFrame([{"between": "folds"} | agreement(self.attention)]),
            "ablation": score_parts(parts, parts["fused"], whole.splits),
            "roc": _trace_parts(parts, whole.splits),
            "fusion": fusion.assign(fit=fits),
            "variance": _cumulative_variance(final),
            "settings": pd.DataFrame(final.settings_, columns=["temperature", "dropout", "learning_rate"]),
        }


def run_controls(
    splits: Splits,
    options: ModelOptions,
    *,
    fused: np.ndarray,
    attention: pd.Series,
    progress: Progress = silent,
) -> dict[str, pd.DataFrame]:
    """The rows of the ``ablation`` and ``agreement`` tables that need BAH to be trained again.

    Parameters
    ----------
    fused : ndarray of shape (samples, classes)
        The whole model's out-of-fold probabilities.
    attention : Series
        The final model's ``mean_attention``.
    """
    fits, unweighted = len(splits) + 3, np.empty_like(fused)
    for number, fold in enumerate(splits):
        progress(number / fits, f"Fold {number + 1} without attention")
        model = BAHClassifier(
            attention=False, epochs=options.epochs, device=options.device, random_state=options.random_state
        ).fit(fold.training_values, fold.training_targets, fold.training_resampling)
        unweighted[fold.test_rows] = model.predict_proba(fold.test_values)

    # The attention is trained before the CNN-LSTM and apart from it, so one epoch of that will do.
    reseeded = replace(options, random_state=(options.random_state + 1) % 2**31, epochs=1)
    rankings = []
    for number, fold in enumerate(itertools.chain([splits.whole()], splits.halves(seed=0))):
        progress(
            (len(splits) + number) / fits, f"Half {number} of the patients" if number else "Another seed"
        )
        refitted = fit_fold("bah", reseeded, fold).model
        assert isinstance(refitted, BAHClassifier)
        rankings.append(mean_attention(refitted, fold))
    compared = {"seeds": [attention, rankings[0]], "halves": rankings[1:]}
    return {
        "ablation": score_parts({"no_attention": unweighted}, fused, splits),
        "agreement": pd.DataFrame([{"between": name} | agreement(pair) for name, pair in compared.items()]),
    }


def _trace_parts(parts: Mapping[str, np.ndarray], splits: Splits) -> pd.DataFrame:
    curves = []
    for part, target in itertools.product(parts, explained_classes(len(splits.classes))):
        curve = trace_curve(splits.targets == target, parts[part][:, target])
        points = {"false_positive_rate": curve.false_positive_rate, "sensitivity": curve.sensitivity}
        curves.append(pd.DataFrame({"part": part, "class": splits.classes[target]} | points))
    return pd.concat(curves, ignore_index=True)


def _cumulative_variance(model: BAHClassifier) -> pd.DataFrame:
    curves = []
    for member, shares in model.variance_shares_.items():
        share = shares.cumsum()
        curve = {"member": int(member) + 1, "components": np.arange(len(share)) + 1, "share": share}
        curves.append(pd.DataFrame(curve | {"kept": np.insert(share[:-1], 0, 0) < KEPT_VARIANCE}))
    return pd.concat(curves, ignore_index=True)
