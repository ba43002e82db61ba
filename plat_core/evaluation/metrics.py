"""How good a model's predictions are."""

from dataclasses import dataclass

import numpy as np

from plat_core.data.cohort import explained_classes

METRICS = {
    "roc_auc": "ROC-AUC",
    "pr_auc": "PR-AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
    "brier": "Brier score",
}


def call_classes(probabilities: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The class of highest probability over its training share, which balances sensitivity and specificity."""
    return (probabilities / shares).argmax(axis=1)


def count_confusion(targets: np.ndarray, calls: np.ndarray, classes: int) -> np.ndarray:
    """Counts of shape (true class, called class)."""
    return np.bincount(targets * classes + calls, minlength=classes**2).reshape(classes, classes)


def score_calls(confusion: np.ndarray) -> dict[str, float]:
    """Metrics of the second class of two, or else the mean over the classes that are there."""
    hits, true, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    others = true.sum() - true
    with np.errstate(invalid="ignore"):
        by_class = {
            "sensitivity": hits / true,
            "specificity": (others - (called - hits)) / others,
            "precision": hits / np.maximum(called, 1),
            "f1": 2 * hits / (true + called),
        }
    chosen = [1] if len(confusion) == 2 else true > 0
    return {
        "accuracy": float(hits.sum() / true.sum()),
        "balanced_accuracy": float(by_class["sensitivity"][true > 0].mean()) if others.all() else np.nan,
    } | {name: float(values[chosen].mean()) for name, values in by_class.items()}


def score_predictions(
    targets: np.ndarray, probabilities: np.ndarray, calls: np.ndarray, folds: np.ndarray | None = None
) -> dict[str, float]:
    """All of ``METRICS``, for class numbers ``targets`` and ``calls`` and probabilities (samples, classes).

    With more than two classes, each is scored against the rest and the scores are averaged, except for the
    Brier score, which is their sum. What the samples cannot show, such as the AUC of one class alone, is NaN.
    """
    classes = probabilities.shape[1]
    explained = list(explained_classes(classes))
    inside, scores = targets[:, None] == explained, probabilities[:, explained]
    curves = [
        trace_curve(*pair)
        for pair in zip(inside.T, scores.T, strict=True)
        if 0 < pair[0].sum() < len(targets)
    ]
    metrics = score_calls(count_confusion(targets, calls, classes)) | {
        "roc_auc": roc_auc(targets, probabilities, folds),
        "pr_auc": float(np.mean([curve.average_precision for curve in curves])) if curves else np.nan,
        "brier": float(((scores - inside) ** 2).sum(axis=1).mean()),
    }
    return {name: metrics[name] for name in METRICS}


def roc_auc(targets: np.ndarray, probabilities: np.ndarray, folds: np.ndarray | None = None) -> float:
    """The chance that a sample of a class outscores one outside it in the same fold.

    Each fold has its own model, so scores from different folds are not on one scale.
    """
    return auc_with_influences(targets, probabilities, folds)[0]


def auc_with_influences(
    targets: np.ndarray, probabilities: np.ndarray, folds: np.ndarray | None = None, *, pool: bool = True
) -> tuple[float, np.ndarray]:
    """``roc_auc``, and each sample's pull on it, from which DeLong's variance follows.

    Without ``pool``, samples of different folds are not compared however few have a rival in their own.
    """
    areas, influences = [], []
    for target in explained_classes(probabilities.shape[1]):
        inside = targets == target
        if inside.all() or not inside.any():
            continue
        wins, pairs = np.zeros((2, len(targets)))
        for rows in (comparable_rows if pool else mixed_blocks)(inside, folds):
            for side, sign in ((rows & inside, 1), (rows & ~inside, -1)):
                own, rivals = (
                    sign * probabilities[side, target],
                    np.sort(sign * probabilities[rows & ~side, target]),
                )
                wins[side] = (rivals.searchsorted(own, "left") + rivals.searchsorted(own, "right")) / 2
                pairs[side] = len(rivals)
        areas.append(wins.sum() / pairs.sum())
        influences.append((wins - areas[-1] * pairs) / (pairs.sum() / 2))
    return (float(np.mean(areas)), np.mean(influences, axis=0)) if areas else (np.nan, np.zeros(len(targets)))


def mixed_blocks(inside: np.ndarray, blocks: np.ndarray | None) -> list[np.ndarray]:
    """A mask for each block that holds samples of both sides."""
    return (
        [] if blocks is None else [blocks == each for each in np.intersect1d(blocks[inside], blocks[~inside])]
    )


def comparable_rows(inside: np.ndarray, folds: np.ndarray | None) -> list[np.ndarray]:
    """The folds that hold both sides. If most of a side has no rival in its fold, all samples are one pool."""
    mixed = mixed_blocks(inside, folds)
    covered = np.sum(mixed, axis=0)
    if mixed and min(covered[inside].mean(), covered[~inside].mean()) >= 0.25:
        return mixed
    return [np.ones(len(inside), dtype=bool)]


@dataclass(frozen=True)
class Curve:
    """The counts of true and false positives as the threshold falls, from none to all."""

    true: np.ndarray
    false: np.ndarray

    @property
    def sensitivity(self) -> np.ndarray:
        return self.true / self.true[-1]

    @property
    def false_positive_rate(self) -> np.ndarray:
        return self.false / self.false[-1]

    @property
    def precision(self) -> np.ndarray:
        return np.append(1.0, self.true[1:] / (self.true + self.false)[1:])

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.sensitivity) @ self.precision[1:])


def trace_curve(inside: np.ndarray, scores: np.ndarray) -> Curve:
    """What ROC and precision-recall curves are drawn from. Pages use it, and scikit-learn is slow to import."""
    order = np.argsort(-scores, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    true = np.cumsum(inside[order])[ends]
    return Curve(np.append(0, true), np.append(0, ends + 1 - true))
