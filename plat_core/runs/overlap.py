"""Find the new samples that a run was trained on, or whose patients it was."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaincc

from plat_core.data.cohort import Measurements
from plat_core.data.design import find_design
from plat_core.data.labels import is_placeholder, plain_form
from plat_core.data.preprocessing import spread
from plat_core.data.resemblance import class_means
from plat_core.runs.new_samples import Match, Scoring
from plat_core.runs.store import Run

_FEWEST_GENES, _MOST_GENES = 20, 2000
_LARGEST_SERIAL = 999
_FALSE_ALARMS = 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class Overlap:
    """What scored samples share with each other and with the training samples.

    Attributes
    ----------
    groups : ndarray of int
        Samples with one number share a patient.
    seen : ndarray of bool
        Which samples are training samples, or come from their patients.
    unchecked : str or None
        Why others may be too, and what to give so that they can be found.
    """

    groups: np.ndarray
    seen: np.ndarray
    unchecked: str | None


def find_overlap(
    run: Run, measurements: Measurements, match: Match, scoring: Scoring, targets: np.ndarray
) -> Overlap:
    """Compare profiles, barcodes, sample ids and the run's patient column.

    ``targets`` are the scored samples' positions in the run's classes, or -1.
    """
    design = find_design(measurements)
    groups = design.groups[scoring.rows]
    if not run.has_patients:
        reason = "the run was exported without its patients. Predict where the run was made"
        return Overlap(groups=groups, seen=np.zeros(len(groups), dtype=bool), unchecked=reason)

    cohort, ids = run.cohort, measurements.expression.index[scoring.rows]
    old, new = _comparable_values(run, match, scoring)
    # Two cohorts as one, so that patients are found as they are within a cohort. Ids may occur in both.
    names = pd.Index([f"{name}-{number}" for number, name in enumerate([*cohort.expression.index, *ids])])
    both = pd.DataFrame(np.vstack([old, new]), names, copy=False)
    joint = find_design(Measurements(expression=both, samples=both[[]], scale="log")).groups
    seen = np.isin(joint[len(old) :], joint[: len(old)])

    keys, unchecked = [(cohort.expression.index, ids)], None
    if column := _patient_column(run):
        sheet = measurements.samples
        named = [name for name in sheet if plain_form(name) == plain_form(column)]
        if found := next(iter(named), design.patient_column):
            keys.append((cohort.samples[column], sheet[found].iloc[scoring.rows]))
        elif len(np.unique(run.splits.groups)) < len(old):
            unchecked = f"the sheet does not name their patients. Add the run's column {column!r} to it"
    centroids = class_means(old, run.splits.targets)
    residuals = _unit_rows(old - centroids[run.splits.targets]), _unit_rows(new - centroids[targets])
    for old_keys, new_keys in keys:
        seen |= _same_keys(
            _plain_keys(old_keys), _plain_keys(new_keys), *residuals, evidence=~seen & (targets >= 0)
        )
    if old.shape[1] < _FEWEST_GENES:
        unchecked = (
            f"recognising a profile takes {_FEWEST_GENES} of the run's genes, and there are {old.shape[1]}"
        )

    # What holds for a sample holds for the others of its patient.
    return Overlap(groups=groups, seen=np.isin(groups, groups[seen]), unchecked=unchecked)


def _patient_column(run: Run) -> str | None:
    if "patient_column" in run.record:
        return run.record["patient_column"]
    # Format 1 did not record it.
    return find_design(run.cohort, group=run.settings.group).patient_column


def _comparable_values(run: Run, match: Match, scoring: Scoring) -> tuple[np.ndarray, np.ndarray]:
    """The training samples and the new ones on one scale, in the genes that both have."""
    if (training := scoring.training) is None:
        training, genes = run.preprocessor.transform(run.splits.values), np.flatnonzero(match.present)
    else:
        genes = np.arange(training.shape[1])
    genes = spread(genes, _MOST_GENES)
    old, new = training[:, genes], scoring.values[:, genes]
    means, deviations = old.mean(axis=0), np.maximum(old.std(axis=0), 1e-6)
    return (old - means) / deviations, (new - means) / deviations


def _same_keys(
    old_keys: np.ndarray, new_keys: np.ndarray, old: np.ndarray, new: np.ndarray, *, evidence: np.ndarray
) -> np.ndarray:
    """Which new samples have a training sample's key, other than by coincidence.

    Any two cohorts may both count 1, 2, 3 or S1, S2, S3. Such keys count only if the samples that share them
    are more alike than others are, by Fisher's combination of each pair's rank in similarity. The samples
    that are marked as ``evidence`` decide that.
    """
    shared = np.isin(new_keys, old_keys) & (new_keys != "")
    samples = len(old_keys) + len(new_keys)
    serial = shared & np.array([_is_serial(key, max(_LARGEST_SERIAL, samples)) for key in new_keys])
    surprises = []
    for key in np.unique(new_keys[serial & evidence]):
        similarity, own = old @ new[new_keys == key].mean(axis=0), old_keys == key
        surprises.append(-np.log(np.mean(similarity >= similarity[own].mean())))
    are_real = bool(surprises) and gammaincc(len(surprises), sum(surprises)) < _FALSE_ALARMS
    return shared if are_real else shared & ~serial


def _is_serial(key: str, largest: int) -> bool:
    numbers = re.findall(r"\d+", key)
    return 0 < len(numbers) <= 2 and all(float(number) <= largest for number in numbers)


def _plain_keys(texts: pd.Index | pd.Series) -> np.ndarray:
    return np.array(["" if is_placeholder(text) else plain_form(text) for text in map(str, texts)])


def _unit_rows(values: np.ndarray) -> np.ndarray:
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-6)
