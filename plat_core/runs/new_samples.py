"""Match new samples to a run's genes, and see whether its stored model can score them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from plat_core.data.cohort import Measurements
from plat_core.data.resemblance import recognise
from plat_core.data.shared_genes import arrange_genes, take_genes
from plat_core.errors import InputError, name_some
from plat_core.models.registry import model_title
from plat_core.runs.store import Run

if TYPE_CHECKING:
    from plat_core.inference.scores import StoredModel
    from plat_core.models.base import GeneClassifier

Method = Literal["stored", "refitted", "aligned"]

_NEARLY_ALL = 0.9
_FEWEST_SHARED = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Match:
    """What new samples have in common with one of a run's models.

    Attributes
    ----------
    model : str
    stored : StoredModel or GeneClassifier
        What ``Run.scorer`` gives for it.
    ids : Index
        Of all the new samples.
    raw : ndarray of shape (new samples, the run's genes)
    rows : ndarray of int
        The samples that are not empty.
    present : ndarray of bool
        Which of the model's genes they have.
    missing : list of str
        The model's other genes, most important first.
    complete : bool
        Whether so few are missing that the stored model can do without them.
    """

    model: str
    stored: "StoredModel | GeneClassifier"
    ids: pd.Index
    raw: np.ndarray
    rows: np.ndarray
    present: np.ndarray
    missing: list[str]
    complete: bool
    notices: list[str]


@dataclass(frozen=True, kw_only=True, eq=False)
class Scoring:
    """What to give which model.

    Attributes
    ----------
    method : {"stored", "refitted", "aligned"}
        The run's own model; one refitted on the shared genes; or one refitted on their ranks.
    refit : GeneClassifier or None
        The model that takes the place of the run's own, if any.
    values : ndarray of shape (scored samples, genes)
        Ready for the model's ``predict_proba``, whose columns are the run's classes.
    training : ndarray of shape (training samples, genes), or None
        For a refit, the run's cohort on the scale of ``values``.
    rows : ndarray of int
        Which of the new samples those are. Empty and unrecognisable ones are left out.
    genes : ndarray of int
        The columns of ``values``, as positions in the run's genes.
    """

    method: Method
    refit: "GeneClassifier | None"
    values: np.ndarray
    training: np.ndarray | None
    rows: np.ndarray
    genes: np.ndarray
    notices: list[str]


def match_samples(run: Run, measurements: Measurements, model: str | None) -> Match:
    """Find the model's genes among the new samples', and the samples that have values for them.

    Raises
    ------
    InputError
        Where there are too few of either.
    """
    model, notices = _choose_model(run, model)
    stored, kept, ids = run.scorer(model), run.preprocessor.kept_, measurements.expression.index
    raw = arrange_genes(measurements, run.gene_index, lambda: run.symbols)
    importance = stored.attributions_.mean(axis=0)
    present, usable = _find_values(take_genes(raw, kept), importance)
    if present.sum() < min(_FEWEST_SHARED, len(kept)):
        raise InputError(
            f"The file has {present.sum()} of the run's {len(kept):,} genes, too few to predict from. The "
            f"run's genes are named like {name_some(run.genes[:3])}, and the file's like "
            f"{name_some(measurements.expression.columns[:3])}. If those are probes, give a probe table."
        )
    if not usable.any():
        raise InputError("Every sample is empty: its genes are mostly missing, or all have the same value.")
    notices += not_scored(ids[~usable], "are empty or lack most of what the model goes by")

    missing = run.gene_index[kept[~present][np.argsort(-importance[~present], kind="stable")]].tolist()
    lost = importance[~present].sum() / (importance.sum() or 1)
    if missing:
        notices.append(
            f"The file lacks {len(missing):,} of the model's {len(kept):,} genes, which carry {lost:.0%} of "
            f"its attribution: {name_some(run.gene_labels[missing])}."
        )
    return Match(
        model=model,
        stored=stored,
        ids=ids,
        raw=raw,
        rows=np.flatnonzero(usable),
        present=present,
        missing=missing,
        complete=min(present.mean(), 1 - lost) >= _NEARLY_ALL,
        notices=notices,
    )


def stored_scoring(run: Run, match: Match) -> Scoring | None:
    """How the stored model scores the samples, unless they lack too many genes or are of another platform."""
    if not match.complete:
        return None
    values = run.preprocessor.transform(match.raw, rows=match.rows)
    present = np.flatnonzero(match.present)
    profile = run.profile.of_genes(present) if match.missing else run.profile
    known = recognise(profile, take_genes(values, present))
    if not known.any():
        return None
    return Scoring(
        method="stored",
        refit=None,
        values=values if known.all() else values[known],
        training=None,
        rows=match.rows[known],
        genes=run.preprocessor.kept_,
        notices=["The missing genes were given their training means."] if match.missing else [],
    )


def held_models(run: Run) -> list[str]:
    """The run's models that can score: an export leaves out those that would give its patients away."""
    return [name for name in run.models if run.has_patients or run.has(f"models/{name}")]


def _choose_model(run: Run, name: str | None) -> tuple[str, list[str]]:
    """The model of that name, or else the first that the run holds, with a notice if that is not its first."""
    first = run.choose_model(name)
    held = first if name else next(iter(held_models(run)), first)
    if held == first:
        return first, []
    return held, [f"The run was exported without {model_title(first)}, so {model_title(held)} scores."]


def _find_values(raw: np.ndarray, importance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which genes the samples have, and which samples have values, not all alike, for half of those.

    They must be half in number and half in ``importance``.
    """
    gaps = np.isnan(raw)
    present, filled = np.ones(raw.shape[1], dtype=bool), np.ones(len(raw), dtype=bool)
    if gaps.any():
        # Of the samples that have values at all, at least half must have one for the gene.
        present = 2 * (len(raw) - gaps.sum(axis=0, dtype=np.int32)) >= max(1, (~gaps.all(axis=1)).sum())
        raw, gaps = (take_genes(each, np.flatnonzero(present)) for each in (raw, gaps))
        filled = 2 * gaps.sum(axis=1, dtype=np.int32) <= present.sum()
        filled &= 2 * (gaps @ importance[present]) <= importance[present].sum()
    if present.sum() < _FEWEST_SHARED:
        return present, filled
    return present, filled & (np.fmax.reduce(raw, axis=1) > np.fmin.reduce(raw, axis=1))


def not_scored(ids: pd.Index, reason: str) -> list[str]:
    """A notice that names the samples, if there are any."""
    return [f"Samples that {reason} have no prediction: {name_some(ids)}."] if len(ids) else []
