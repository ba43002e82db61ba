"""Refit a run's model for samples that have other genes, or come from another platform."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.base import clone

from plat_core.data.alignment import align, platform_offsets
from plat_core.data.cohort import Scale
from plat_core.data.preprocessing import Preprocessor
from plat_core.data.resemblance import describe, recognise
from plat_core.errors import InputError
from plat_core.evaluation.intervals import estimate_auc, format_interval
from plat_core.models.base import GeneClassifier
from plat_core.models.registry import model_title
from plat_core.networks.recipes import choose_recipe
from plat_core.runs.new_samples import Match, Method, Scoring
from plat_core.runs.store import Run

# Of the run's own ROC-AUC above chance.
_LEAST_SHARE_KEPT = 0.75

Prepare = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Learns from some rows of the run's cohort. Gives the whole cohort and the new samples as a model takes them."""


@dataclass(frozen=True, kw_only=True, eq=False)
class _Plan:
    """How to refit. The other fields are those of ``Scoring``, with ``rows`` among the usable samples."""

    prepare: Prepare
    method: Method
    training: np.ndarray
    rows: np.ndarray
    genes: np.ndarray


def refitted_scoring(run: Run, match: Match) -> Scoring:
    """Refit on the run's own scale if the samples fit in there, and otherwise on ranks.

    Raises
    ------
    InputError
        Where no trustworthy prediction can be made, with the reason.
    """
    shared = run.preprocessor.kept_[match.present]
    if not run.has_patients:
        need = (
            "cannot be told to be of the training platform and tissue"
            if match.complete
            else f"have only {len(shared):,} of its genes"
        )
        raise InputError(
            f"The model would have to be refitted, because these samples {need}. That takes the training "
            "patients' values, and this run was exported without them. Ask for an export that includes them "
            "(--include-patients), or predict where the run was made. If they are of the training platform, "
            "give more of them together, with all of the run's genes."
        )
    old, targets = run.splits.values[:, shared].astype(np.float32), run.splits.targets
    old[np.isinf(old)] = np.nan
    new = match.raw[np.ix_(match.rows, shared)].astype(np.float32, copy=False)
    # With nearly all of its genes there, it was the platform that ruled the stored model out.
    plan = None if match.complete else _on_own_scale(old, targets, new, run.cohort.scale)
    plan = plan or _on_ranks(old, targets, new)

    model = clone(run.model(match.model))
    if "device" in model.get_params():
        # The run may come from a machine with other hardware.
        model.set_params(device="auto")
    if recipe := model.get_params().get("recipe"):
        # A refit is never stored, and carries over better with all of the samples' coordinates.
        model.set_params(
            recipe=replace(choose_recipe(recipe), pooled_patients=1, coordinates_for_a_class=None)
        )
    area = _cross_validate(model, plan, run, run.metrics.set_index("model").at[match.model, "roc_auc"])
    training, values = plan.prepare(np.arange(len(targets)))
    notices = [
        f"{model_title(match.model)} was refitted on the {len(plan.genes):,} shared genes of the run's "
        f"training samples. On the run's own folds of those samples, such a refit has an AUC of {area:.2f}."
    ]
    if plan.method == "aligned":
        notices.append(
            "These samples are on another scale or platform than the training data. Genes were ranked within "
            "each sample, and any offsets of the platform were removed without assuming a mix of classes."
        )
    return Scoring(
        method=plan.method,
        refit=model.fit(training, targets, run.splits.resampling),
        values=values,
        training=plan.training,
        rows=match.rows[plan.rows],
        genes=shared[plan.genes],
        notices=notices,
    )


def _on_own_scale(old: np.ndarray, targets: np.ndarray, new: np.ndarray, scale: Scale) -> _Plan | None:
    preprocessor = Preprocessor(scale).fit(old)
    training = preprocessor.transform(old)
    rows = np.flatnonzero(recognise(describe(training, targets), preprocessor.transform(new), strict=True))
    if not len(rows):
        return None
    prepare = partial(_preprocess, old, new[rows], scale)
    return _Plan(prepare=prepare, method="refitted", training=training, rows=rows, genes=preprocessor.kept_)


def _preprocess(
    old: np.ndarray, new: np.ndarray, scale: Scale, learnt: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    preprocessor = Preprocessor(scale).fit(old, rows=learnt)
    return preprocessor.transform(old), preprocessor.transform(new)


def _on_ranks(old: np.ndarray, targets: np.ndarray, new: np.ndarray) -> _Plan:
    alignment, gaps = align(old, targets, new), np.isnan(old)

    def prepare(learnt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Gaps were filled from all samples, and must be from the training part alone.
        ranks = np.where(gaps, np.nan, alignment.training)
        means = np.nansum(ranks[learnt], axis=0) / np.maximum((~gaps[learnt]).sum(axis=0), 1)
        np.copyto(ranks, means, where=gaps)
        if not alignment.foreign:
            return ranks, alignment.new
        offsets = platform_offsets(ranks[learnt], targets[learnt], alignment.new)
        # Platforms also disagree on single genes. Noise keeps the model from leaning on a few of them, and
        # from drawing its boundary tight around the class that varies least.
        noise = min(offsets.std(), ranks[learnt].std(axis=0).mean())
        ranks += noise * np.random.default_rng(0).standard_normal(ranks.shape, dtype=np.float32)
        return ranks, alignment.new - offsets

    genes = np.arange(old.shape[1])
    return _Plan(
        prepare=prepare, method="aligned", training=alignment.training, rows=alignment.rows, genes=genes
    )


def _cross_validate(model: GeneClassifier, plan: _Plan, run: Run, whole_area: float) -> float:
    """The refit's ROC-AUC on the run's own folds, if it is above chance and near ``whole_area``, the run's."""
    splits = run.splits
    targets, groups = splits.targets, splits.resampling.units
    probabilities = np.zeros((len(targets), len(run.classes)))
    for fold in splits:
        learnt, tested = fold.training_rows, fold.test_rows
        values, _ = plan.prepare(learnt)
        fitted = clone(model).fit(values[learnt], targets[learnt], fold.training_resampling)
        probabilities[np.ix_(tested, fitted.classes_)] = fitted.predict_proba(values[tested])
    area = estimate_auc(targets, probabilities, groups=groups, folds=splits.folds)
    if not area.low > 0.5:
        fault = "is not clearly better than chance"
    elif area.value - 0.5 < _LEAST_SHARE_KEPT * (whole_area - 0.5):
        fault = f"loses too much of the run's AUC of {whole_area:.2f}"
    else:
        return area.value
    raise InputError(
        f"On the {len(plan.genes):,} genes that the file shares with the run, the model {fault} even among its "
        f"training samples (AUC {area.value:.2f}, 95% interval {format_interval(area.low, area.high)}). Give a file "
        "with the run's genes, from the same platform."
    )
