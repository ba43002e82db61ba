"""Find the model that can score new samples: the stored one, or one refitted to suit them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from plat_core.data.alignment import align
from plat_core.data.cohort import Measurements
from plat_core.data.folds import assign_folds
from plat_core.data.preprocessing import Preprocessor
from plat_core.data.resemblance import compare, describe
from plat_core.data.shared_genes import arrange_genes
from plat_core.errors import InputError, name_some
from plat_core.evaluation.intervals import estimate_auc
from plat_core.models.registry import model_title
from plat_core.runs.store import Run

if TYPE_CHECKING:
    from plat_core.models.base import GeneClassifier

Method = Literal["stored", "refitted", "aligned"]

_NEARLY_ALL = 0.9
_FEWEST_SHARED = 10
# In the training samples' deviations. Where a refit is due anyway, aligning by mistake costs little.
_SAME_PLATFORM, _SAME_PLATFORM_FOR_REFIT = 2.5, 2.0
_UNUSUAL, _UNRECOGNISABLE = 5, 12


@dataclass(frozen=True, kw_only=True, eq=False)
class Scoring:
    """A model and what to give it.

    Attributes
    ----------
    method : {"stored", "refitted", "aligned"}
        The run's own model; one refitted on the shared genes; or one refitted on their ranks.
    values : ndarray of shape (scored samples, genes)
        Ready for ``model.predict_proba``, whose columns are the run's classes.
    rows : ndarray of int
        Which of the new samples those are. Empty and unrecognisable ones are left out.
    genes : list of str
        The columns of ``values``, under the run's names.
    training : ndarray of shape (training samples, genes), or None
        What a refitted model was fitted to.
    missing : list of str
        The stored model's genes that the new samples lack, most important first.
    """

    method: Method
    model: "GeneClassifier"
    values: np.ndarray
    rows: np.ndarray
    genes: list[str]
    training: np.ndarray | None
    missing: list[str]
    notices: list[str]


def prepare_scoring(run: Run, measurements: Measurements, *, model: str | None = None) -> Scoring:
    """Match genes, check the platform, and refit where needed. It uses none of the new samples' labels.

    Raises
    ------
    InputError
        Where no trustworthy prediction can be made, with the reason.
    """
    stored, kept = run.model(model), run.preprocessor.kept_
    names, ids = np.array(run.genes, dtype=object), measurements.expression.index
    raw = arrange_genes(measurements, run.genes, run.symbols)
    # Of the samples that have values at all, at least half must have one for the gene.
    gaps = np.isnan(raw[:, kept])
    present = 2 * (~gaps).sum(axis=0) >= max(1, (~gaps).any(axis=1).sum())
    if present.sum() < min(_FEWEST_SHARED, len(kept)):
        raise InputError(
            f"The file has {present.sum()} of the run's {len(kept):,} genes, too few to predict from. The "
            f"run's genes are named like {name_some(names[:3])}, and the file's like "
            f"{name_some(measurements.expression.columns[:3])}. If those are probes, give a probe table."
        )
    shared = kept[present]
    rows = np.flatnonzero(_has_values(raw[:, shared]))
    if not len(rows):
        raise InputError("Every sample is empty: its genes are mostly missing, or all have the same value.")
    notices = _not_scored(ids.delete(rows), "are empty or lack most genes")

    importance = stored.feature_importances_
    missing = names[kept[~present]][np.argsort(-importance[~present], kind="stable")].tolist()
    lost = importance[~present].sum() / (importance.sum() or 1)
    if missing:
        notices.append(
            f"The file lacks {len(missing):,} of the model's {len(kept):,} genes, which carry {lost:.0%} of "
            f"its attribution: {name_some(run.gene_labels[missing])}."
        )
    scoring = Scoring(
        method="stored",
        model=stored,
        values=run.preprocessor.transform(raw, rows=rows),
        rows=rows,
        genes=names[kept].tolist(),
        training=None,
        missing=missing,
        notices=notices,
    )
    complete = min(present.mean(), 1 - lost) >= _NEARLY_ALL
    if complete:
        resemblance = compare(run.profile, scoring.values[:, present], genes=present)
        if resemblance.within(_SAME_PLATFORM):
            notices += ["The missing genes were given their training means."] if missing else []
            return _without_strangers(scoring, resemblance.remoteness, measurements)
    if not run.has_patients:
        need = "are on another scale or platform" if complete else f"have only {len(shared):,} of its genes"
        raise InputError(
            f"The model would have to be refitted, because these samples {need}. That takes the training "
            "patients' values, and this run was exported without them. Ask for an export that includes them "
            "(--include-patients), or predict where the run was made."
        )
    return _refitted(run, scoring, raw[np.ix_(rows, shared)], shared, measurements, model, foreign=complete)


def _refitted(
    run: Run,
    scoring: Scoring,
    new: np.ndarray,
    shared: np.ndarray,
    measurements: Measurements,
    model: str | None,
    *,
    foreign: bool,
) -> Scoring:
    """Refit on the run's own scale if the samples fit in there, and otherwise on ranks."""
    old, targets = run.splits.values[:, shared].astype(np.float32), run.splits.targets
    old[np.isinf(old)] = np.nan
    if not foreign:
        preprocessor = Preprocessor(run.splits.scale).fit(old)
        training, values = preprocessor.transform(old), preprocessor.transform(new)
        resemblance = compare(describe(training, targets), values)
        foreign = not resemblance.within(_SAME_PLATFORM_FOR_REFIT)
    if foreign:
        alignment = align(old, targets, new)
        training, values = alignment.training, alignment.new
        # A sample that has half the others' likeness to the training data is as good as unrecognisable.
        remoteness = np.where(alignment.agreement < np.median(alignment.agreement) / 2, np.inf, 0)
        scoring.notices.append(
            "These samples are on another scale or platform than the training data. Genes were ranked within "
            "each sample, and the platform's offsets were removed without assuming any mix of classes. The "
            "probabilities are less exact than on the training platform, and mean nothing for another tissue."
        )
    else:
        shared, remoteness = shared[preprocessor.kept_], resemblance.remoteness

    refit, area = _fit_and_check(scoring.model, training, run)
    scoring.notices.append(
        f"{model_title(run.choose_model(model))} was refitted on the {len(shared):,} shared genes of the "
        f"run's training samples. Checked on held-out ones, such a refit has an AUC of {area:.2f}."
    )
    refitted = replace(
        scoring,
        method="aligned" if foreign else "refitted",
        model=refit,
        values=values,
        genes=[run.genes[gene] for gene in shared],
        training=training,
    )
    return _without_strangers(refitted, remoteness, measurements)


def _fit_and_check(stored: "GeneClassifier", values: np.ndarray, run: Run) -> tuple["GeneClassifier", float]:
    """A model with the stored one's settings, and its cross-validated AUC, if that is above chance."""
    from sklearn.base import clone

    model = clone(stored)
    if "device" in model.get_params():
        # The run may come from a machine with other hardware.
        model.set_params(device="auto")
    targets, groups = run.splits.targets, run.splits.groups
    folds = assign_folds(targets, groups, folds=4, seed=0)
    probabilities = np.zeros((len(targets), len(run.classes)))
    for fold in np.unique(folds):
        out, done = folds == fold, folds <= fold
        fitted = clone(model).fit(values[~out], targets[~out], groups[~out])
        probabilities[np.ix_(out, fitted.classes_)] = fitted.predict_proba(values[out])
        if len(np.unique(targets[done])) > 1:
            area = estimate_auc(targets[done], probabilities[done], groups=groups[done], folds=folds[done])
            # The other folds could not overturn this.
            if area.low > 0.7:
                break
    if not area.low > 0.5:
        raise InputError(
            f"On the {values.shape[1]:,} genes that the file shares with the run, the model is not clearly "
            f"better than chance even among its training samples (AUC {area.value:.2f}, 95% interval "
            f"{area.low:.2f} to {area.high:.2f}). Give a file with the run's genes, from the same platform."
        )
    return model.fit(values, targets, groups), area.value


def _has_values(raw: np.ndarray) -> np.ndarray:
    varies = (np.fmax.reduce(raw, axis=1) > np.fmin.reduce(raw, axis=1)) | (raw.shape[1] < _FEWEST_SHARED)
    return varies & (np.isnan(raw).mean(axis=1) <= 0.5)


def _without_strangers(scoring: Scoring, remoteness: np.ndarray, measurements: Measurements) -> Scoring:
    ids, known = measurements.expression.index[scoring.rows], remoteness <= _UNRECOGNISABLE
    notices = scoring.notices + _not_scored(
        ids[~known], "are unlike both the training samples and the others"
    )
    if len(unusual := ids[known & (remoteness > _UNUSUAL)]):
        notices.append(
            f"Samples unlike nearly all training samples, to read with care: {name_some(unusual)}."
        )
    return replace(scoring, values=scoring.values[known], rows=scoring.rows[known], notices=notices)


def _not_scored(ids: pd.Index, reason: str) -> list[str]:
    return [f"Samples that {reason} have no prediction: {name_some(ids)}."] if len(ids) else []
