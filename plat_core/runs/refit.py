"""Refit a run's model for samples that have other genes, or come from another platform."""

import numpy as np
from sklearn.base import clone

from plat_core.data.alignment import align
from plat_core.data.folds import assign_folds
from plat_core.data.preprocessing import Preprocessor
from plat_core.data.resemblance import compare, describe
from plat_core.errors import InputError
from plat_core.evaluation.intervals import estimate_auc
from plat_core.models.base import GeneClassifier
from plat_core.models.registry import model_title
from plat_core.runs.new_samples import Match, Scoring
from plat_core.runs.store import Run

# In the training samples' deviations. It is strict because, with a refit due, aligning by mistake costs little.
_SAME_PLATFORM = 2.0


def refitted_scoring(run: Run, match: Match) -> Scoring:
    """Refit on the run's own scale if the samples fit in there, and otherwise on ranks.

    Raises
    ------
    InputError
        Where no trustworthy prediction can be made, with the reason.
    """
    # With nearly all of its genes there, it was the platform that ruled the stored model out.
    shared, foreign, notices = run.preprocessor.kept_[match.present], match.complete, []
    if not run.has_patients:
        need = "are on another scale or platform" if foreign else f"have only {len(shared):,} of its genes"
        raise InputError(
            f"The model would have to be refitted, because these samples {need}. That takes the training "
            "patients' values, and this run was exported without them. Ask for an export that includes them "
            "(--include-patients), or predict where the run was made."
        )
    old, targets = run.splits.values[:, shared].astype(np.float32), run.splits.targets
    old[np.isinf(old)] = np.nan
    new = match.raw[np.ix_(match.rows, shared)].astype(np.float32, copy=False)
    if not foreign:
        preprocessor = Preprocessor(run.splits.scale).fit(old)
        training, values = preprocessor.transform(old), preprocessor.transform(new)
        resemblance = compare(describe(training, targets), values)
        foreign = not resemblance.within(_SAME_PLATFORM)
    if foreign:
        alignment = align(old, targets, new)
        training, values = alignment.training, alignment.new
        # A sample that has half the others' likeness to the training data is as good as unrecognisable.
        remoteness = np.where(alignment.agreement < np.median(alignment.agreement) / 2, np.inf, 0)
        notices.append(
            "These samples are on another scale or platform than the training data. Genes were ranked within "
            "each sample, and the platform's offsets were removed without assuming any mix of classes. The "
            "probabilities are less exact than on the training platform, and mean nothing for another tissue."
        )
    else:
        shared, remoteness = shared[preprocessor.kept_], resemblance.remoteness

    refit, area = _fit_and_check(clone(run.model(match.model)), training, run)
    notices.append(
        f"{model_title(match.model)} was refitted on the {len(shared):,} shared genes of the run's training "
        f"samples. Checked on held-out ones, such a refit has an AUC of {area:.2f}."
    )
    scoring = Scoring(
        method="aligned" if foreign else "refitted",
        refit=refit,
        values=values,
        rows=match.rows,
        genes=shared,
        notices=notices,
    )
    return scoring.without_strangers(remoteness, match.ids)


def _fit_and_check(model: GeneClassifier, values: np.ndarray, run: Run) -> tuple[GeneClassifier, float]:
    """The fitted model and its cross-validated AUC, if that is above chance."""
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
