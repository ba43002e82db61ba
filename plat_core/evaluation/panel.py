"""How few genes, and how few patients, a prediction needs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from plat_core.evaluation.intervals import compare_auc, estimate_auc
from plat_core.evaluation.metrics import roc_auc
from plat_core.evaluation.splits import Fold, Splits
from plat_core.evaluation.validation import fit_fold, predict_fold
from plat_core.inference.scores import standardise
from plat_core.models.base import fit_standardisation
from plat_core.models.registry import ModelOptions
from plat_core.progress import Progress, silent

PANEL_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200)
PATIENT_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)
_FEWEST_OF_A_CLASS = 3


def panel_order(attributions: np.ndarray) -> np.ndarray:
    """The genes in the order that they join a panel: the classes take turns to add their best one left."""
    return pd.unique(np.argsort(-attributions, axis=1, kind="stable").T.ravel())


def predict_from_genes(fold: Fold, genes: np.ndarray) -> np.ndarray:
    """The test part's probabilities from a logistic regression on a few of the fold's columns."""
    means, scales = fit_standardisation(fold.training_values[:, genes])
    training, test = (
        standardise(part[:, genes], means, scales) for part in (fold.training_values, fold.test_values)
    )
    # The weights act as C, and keep the score's prior spread the same for panels of every size.
    model = LogisticRegression(max_iter=300)
    weights = np.full(len(training), 1 / len(genes))
    return model.fit(training, fold.training_targets, weights).predict_proba(test)


def score_against(splits: Splits, probabilities: np.ndarray, reference: np.ndarray) -> dict[str, float]:
    """``roc_auc`` between ``low`` and ``high``, and its paired ``change`` from a reference's, likewise."""
    design = {"groups": splits.resampling.units, "folds": splits.folds}
    area = estimate_auc(splits.targets, probabilities, **design)
    change = compare_auc(splits.targets, probabilities, reference, **design)
    changes = {"change": change.value, "change_low": change.low, "change_high": change.high}
    return {"roc_auc": area.value, "low": area.low, "high": area.high} | changes


def score_panels(
    name: str, options: ModelOptions, splits: Splits, *, margin: float, progress: Progress = silent
) -> tuple[pd.DataFrame, list[np.ndarray], dict[str, float]]:
    """Cross-validate panels of each size, with the genes chosen by each fold's own model.

    Returns
    -------
    curve : DataFrame
        For each number of ``genes``, ``score_against`` the model on all genes.
    orders : list of ndarray
        Each fold's largest panel, as columns of the cohort in the order that they were added.
    picked : dict
        ``score_against`` it for the smallest panel within ``margin`` of it, with each fold's size picked on
        the other folds.
    """
    sizes = np.unique(np.minimum(PANEL_SIZES, splits.values.shape[1]))
    whole, *panels = np.empty((len(sizes) + 1, len(splits.targets), len(splits.classes)))
    orders = []
    for number, fold in enumerate(splits):
        progress(number / len(splits), f"Fold {number + 1}")
        model = fit_fold(name, options, fold).model
        whole[fold.test_rows], order = model.predict_proba(fold.test_values), panel_order(model.attributions_)
        for size, probabilities in zip(sizes, panels, strict=True):
            probabilities[fold.test_rows] = predict_from_genes(fold, order[:size])
        orders.append(fold.preprocessor.kept_[order[: sizes[-1]]])
    scores = pd.DataFrame([score_against(splits, probabilities, whole) for probabilities in panels])
    return (
        scores.assign(genes=sizes),
        orders,
        score_against(splits, _pick_sizes(splits, panels, whole, margin), whole),
    )


def _pick_sizes(splits: Splits, panels: Sequence[np.ndarray], whole: np.ndarray, margin: float) -> np.ndarray:
    """Each fold's probabilities from the first panel that is good on the other folds, or else the best there."""
    picked = np.empty_like(whole)
    for fold in splits:
        others = np.setdiff1d(np.arange(len(whole)), fold.test_rows)
        bar, *areas = (
            roc_auc(splits.targets[others], each[others], splits.folds[others]) for each in (whole, *panels)
        )
        picked[fold.test_rows] = panels[int(np.minimum(areas, bar - margin).argmax())][fold.test_rows]
    return picked


def learning_curve(
    name: str,
    options: ModelOptions,
    splits: Splits,
    *,
    whole: np.ndarray,
    repeats: int,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Cross-validate the model on part of each fold's training patients, and always on all its test part.

    ``whole`` holds the out-of-fold probabilities from all training patients.

    Returns
    -------
    DataFrame
        For each ``share`` and mean number of training ``patients``, the mean of ``score_against`` ``whole``
        over the repeats.
    """
    generator, folds = np.random.default_rng(options.random_state), list(splits)
    everyone = _count_patients(splits, [fold.training_rows for fold in folds])
    rows = [{"share": 1.0, "patients": everyone} | score_against(splits, whole, whole)]
    for repeat in range(repeats):
        turns, before = [_turns(fold, generator) for fold in folds], everyone
        for step, share in enumerate(reversed(PATIENT_SHARES)):
            kept = [fold.training_rows[turn < share] for fold, turn in zip(folds, turns, strict=True)]
            if (patients := _count_patients(splits, kept)) > 0.9 * before:
                continue
            progress((repeat + step / len(PATIENT_SHARES)) / repeats, f"{patients:.0f} patients")
            probabilities, before = np.empty_like(whole), patients
            for fold, training in zip(folds, kept, strict=True):
                part = Fold(splits, training, fold.test_rows)
                probabilities[part.test_rows] = predict_fold(name, options, part)
            rows.append({"share": share, "patients": patients} | score_against(splits, probabilities, whole))
    return pd.DataFrame(rows).groupby("share", as_index=False).mean()


def _turns(fold: Fold, generator: np.random.Generator) -> np.ndarray:
    """For each training sample, the share of the patients from which its own is in.

    So smaller cohorts lie within larger ones, with the same mix of classes and a few patients of each.
    """
    members = np.unique(fold.training_resampling.patients, return_inverse=True)[1]
    turns = np.ones(members.max() + 1)
    # The rarest class comes last, so a patient of two classes takes the turn of the rarer.
    for target in np.argsort(-fold.shares, kind="stable"):
        patients = generator.permutation(np.unique(members[fold.training_targets == target]))
        turns[patients] = np.where(turns[patients] == 0, 0, np.arange(len(patients)) / len(patients))
        turns[patients[:_FEWEST_OF_A_CLASS]] = 0
    return turns[members]


def _count_patients(splits: Splits, parts: Sequence[np.ndarray]) -> float:
    return float(np.mean([len(np.unique(splits.groups[rows])) for rows in parts]))
