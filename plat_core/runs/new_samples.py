"""Match new samples to a run's genes, and see whether its stored model can score them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from plat_core.data.cohort import Measurements
from plat_core.data.resemblance import compare
from plat_core.data.shared_genes import arrange_genes, take_genes
from plat_core.errors import InputError, name_some
from plat_core.runs.store import Run

if TYPE_CHECKING:
    from plat_core.inference.scores import StoredModel
    from plat_core.models.base import GeneClassifier

Method = Literal["stored", "refitted", "aligned"]

_NEARLY_ALL = 0.9
_FEWEST_SHARED = 10
# In the training samples' deviations.
_SAME_PLATFORM, _UNUSUAL, _UNRECOGNISABLE = 2.5, 5, 12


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
    rows : ndarray of int
        Which of the new samples those are. Empty and unrecognisable ones are left out.
    genes : ndarray of int
        The columns of ``values``, as positions in the run's genes.
    """

    method: Method
    refit: "GeneClassifier | None"
    values: np.ndarray
    rows: np.ndarray
    genes: np.ndarray
    notices: list[str]

    def without_strangers(self, remoteness: np.ndarray, ids: pd.Index) -> "Scoring":
        """Leave out the samples that are unrecognisable, and name those that are unusual."""
        ids, known = ids[self.rows], remoteness <= _UNRECOGNISABLE
        notices = self.notices + _not_scored(
            ids[~known], "are unlike both the training samples and the others"
        )
        if len(unusual := ids[known & (remoteness > _UNUSUAL)]):
            notices.append(
                f"Samples unlike nearly all training samples, to read with care: {name_some(unusual)}."
            )
        values = self.values if known.all() else self.values[known]
        return replace(self, values=values, rows=self.rows[known], notices=notices)


def match_samples(run: Run, measurements: Measurements, model: str | None) -> Match:
    """Find the model's genes among the new samples', and the samples that have values for them.

    Raises
    ------
    InputError
        Where there are too few of either.
    """
    model = run.choose_model(model)
    stored, kept, ids = run.scorer(model), run.preprocessor.kept_, measurements.expression.index
    raw = arrange_genes(measurements, run.gene_index, lambda: run.symbols)
    present, usable = _find_values(take_genes(raw, kept))
    if present.sum() < min(_FEWEST_SHARED, len(kept)):
        raise InputError(
            f"The file has {present.sum()} of the run's {len(kept):,} genes, too few to predict from. The "
            f"run's genes are named like {name_some(run.genes[:3])}, and the file's like "
            f"{name_some(measurements.expression.columns[:3])}. If those are probes, give a probe table."
        )
    if not usable.any():
        raise InputError("Every sample is empty: its genes are mostly missing, or all have the same value.")
    notices = _not_scored(ids[~usable], "are empty or lack most genes")

    importance = stored.attributions_.mean(axis=0)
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
    resemblance = compare(run.profile, take_genes(values, present), genes=present)
    if not resemblance.within(_SAME_PLATFORM):
        return None
    scoring = Scoring(
        method="stored",
        refit=None,
        values=values,
        rows=match.rows,
        genes=run.preprocessor.kept_,
        notices=["The missing genes were given their training means."] if match.missing else [],
    )
    return scoring.without_strangers(resemblance.remoteness, match.ids)


def _find_values(raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which genes the samples have, and which samples have values for at least half of those, not all alike."""
    gaps = np.isnan(raw)
    present, filled = np.ones(raw.shape[1], dtype=bool), np.ones(len(raw), dtype=bool)
    if gaps.any():
        # Of the samples that have values at all, at least half must have one for the gene.
        present = 2 * (len(raw) - gaps.sum(axis=0, dtype=np.int32)) >= max(1, (~gaps.all(axis=1)).sum())
        raw, gaps = (take_genes(each, np.flatnonzero(present)) for each in (raw, gaps))
        filled = 2 * gaps.sum(axis=1, dtype=np.int32) <= present.sum()
    if present.sum() < _FEWEST_SHARED:
        return present, filled
    return present, filled & (np.fmax.reduce(raw, axis=1) > np.fmin.reduce(raw, axis=1))


def _not_scored(ids: pd.Index, reason: str) -> list[str]:
    return [f"Samples that {reason} have no prediction: {name_some(ids)}."] if len(ids) else []
