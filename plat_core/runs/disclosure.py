"""Disclosure control: what of a run may be shared without its patients.

Leaving out the ``patients`` folders is not enough, since averages and weights are made of patients' values. The
rule is the dominance rule of official statistics: no patient may make up more than a third of an average that
is shared, or of one that can be had from those by subtraction. It is applied as a run is exported, so it also
holds for runs of earlier releases.
"""

import re
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy

from plat_core.models.registry import model_title
from plat_core.networks.recipes import RECIPES
from plat_core.runs.folders import PATIENTS, WITHHELD, Results
from plat_core.runs.gene_lists import NODE_SIZE
from plat_core.runs.store import LONGEST_NAME, PROFILE, SAMPLES, Run

_FEWEST_PATIENTS = 3
# A linear model is one weighted sum over all patients, and the forest's cuts lie on a coarse grid, between them.
_SAFE_MODELS = ("ridge", "elastic_net", "random_forest")
# Under a recipe that pools patients, the weights of these lie in the span of the pools' means.
_POOLED_MODELS = ("plat", "mlp")
_INNER_FOLDS = RECIPES["ensemble"].folds
# Up to here weights that are not pooled can span every sample, and a sample's zeros then single it out exactly.
_MOST_SPANNED = _INNER_FOLDS * (RECIPES["ensemble"].coordinates or 0)
_CLASS_TABLES = ("network/classes", "network/attention", "network/branches", "network/nodes")
_NODE_GENES = "network/node_genes"
_CENTROID_STEPS_IN_A_DEVIATION = 32

Contents = tuple[dict[str, Any], dict[str, Path | bytes]]
"""A folder's record, and its files by name, each as it is stored or as it is to be written."""


def contents(results: Results, *, patients: bool) -> Contents:
    """What a folder's record lists, checked, with or without the ``patients`` folder."""
    names = [
        name for name in results.record["files"] if patients or PATIENTS not in PurePosixPath(name).parts
    ]
    return results.record, {name: results.checked(name) for name in names}


def shareable_run(run: Run) -> Contents:
    """A run without its checks, and without all that would give a patient's id or values."""
    record, files = contents(run, patients=False)
    if WITHHELD in record:
        return record, files
    withheld = _withheld(run)
    gone = {name for name in files if any(PurePosixPath(name).is_relative_to(each) for each in withheld)}
    tables = _suppress_classes(run) if "plat" in run.models else {}
    if "models/plat" in withheld:
        tables[_NODE_GENES] = _leading_weights(run)
    changed = {f"{name}.parquet": table.to_parquet() for name, table in tables.items()}
    if PROFILE not in gone:
        changed[PROFILE] = _rounded_profile(run)
    checksums = {name: checksum for name, checksum in record["files"].items() if name not in gone}
    record = record | {
        "name": without_ids(run, run.name)[:LONGEST_NAME],
        "cohort": without_ids(run, record["cohort"]),
        "files": checksums | {name: zlib.crc32(content) for name, content in changed.items()},
        WITHHELD: withheld,
    }
    # Input files are often named after patients.
    if record["arguments"][:1] != ["--cohort"]:
        record["arguments"] = run.placeholder_arguments
    return record, {name: changed.get(name, path) for name, path in files.items() if name not in gone}


def is_shareable(run: Run, check: Results) -> bool:
    """Whether a check's averages are over enough patients. Some take only as many ``samples`` as were asked."""
    if WITHHELD in run.record or "samples" not in check.record:
        return True
    return bool(check.record["samples"] >= _FEWEST_PATIENTS * _most_replicates(run).max())


def describe_withheld(run: Run) -> str:
    """Which of a run's models stay behind when it is shared without its patients, if any."""
    withheld = run.record[WITHHELD] if WITHHELD in run.record else _withheld(run)
    lost = [name for name in run.models if f"models/{name}" in withheld or not run.has(f"models/{name}")]
    if not lost:
        return ""
    kept = [model_title(name) for name in run.models if name not in lost]
    return (
        f"The weights of {', '.join(map(model_title, lost))} stay behind, since patients' values could be worked "
        f"out from them. The file scores new samples with {', '.join(kept) or 'no model'}."
    )


def without_ids(run: Run, text: str) -> str:
    """A file's name, or a name made from one, with SAMPLE in place of each of the run's sample ids."""
    ids = run.row_names(SAMPLES) if run.has_patients else []
    # A bare number is a part of too many innocent names.
    for name in sorted((name for name in ids if name in text and not name.isdigit()), key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", "SAMPLE", text)
    return text


def _class_sizes(run: Run) -> pd.Series:
    return pd.Series(run.record["class_sizes"], run.classes)


def _most_replicates(run: Run) -> pd.Series:
    """For each class, the most samples that one patient has in it, or could have if the patients are unknown."""
    if not run.has_patients:
        return pd.Series(1 + _class_sizes(run).sum() - run.record["patients"], run.classes)
    samples = pd.DataFrame({"target": run.splits.targets, "patient": run.splits.groups})
    return samples.value_counts().groupby("target").max().set_axis(run.classes)


def _withheld(run: Run) -> list[str]:
    """The files and folders that stay behind whole. A simulation's models may all go."""
    if run.simulated:
        return []
    patients = (_class_sizes(run) / _most_replicates(run)).min()
    if patients < _FEWEST_PATIENTS:
        # The mean and the spread of two patients give both, and every model holds means and spreads.
        return [*(f"models/{name}" for name in run.models), "preprocessor", PROFILE]
    # With fewer genes than a member has samples, its span is the whole space, and says nothing.
    everyone, trained_share = run.record["patients"], 1 - 1 / _INNER_FOLDS
    is_spanned = everyone <= _MOST_SPANNED and run.record["genes"] > trained_share * everyone
    is_pooled = run.record["format"] > 1 and RECIPES[run.settings.options.recipe].pooled_patients > 1
    # Two members of an ensemble differ by the patients of two inner folds.
    is_rare = patients < _FEWEST_PATIENTS * _INNER_FOLDS
    return [
        f"models/{name}"
        for name in run.models
        if name not in _SAFE_MODELS
        and (is_rare or (is_spanned and not (is_pooled and name in _POOLED_MODELS)))
    ]


def _suppress_classes(run: Run) -> dict[str, pd.DataFrame]:
    """The tables of class means over one network's left-out samples, if any class must be taken out of them."""
    states = run.table(_CLASS_TABLES[0])
    # The whole class's mean is known, and with it the mean of those who were not left out.
    fewest = np.minimum(states["samples"], _class_sizes(run)[states.index] - states["samples"])
    hidden = states.index[fewest < _FEWEST_PATIENTS * _most_replicates(run)[states.index]]
    if hidden.empty:
        return {}
    tables = {_CLASS_TABLES[0]: states.drop(hidden)}
    for name in _CLASS_TABLES[1:]:
        table = run.table(name)
        if "node" in table:
            # Each branch's top node goes first, which is how it is known once the differences are gone.
            ranked = table.sort_values("difference", key=np.abs, ascending=False, kind="stable")
            tops = ranked.drop_duplicates(["class", "branch"])
            table = pd.concat([tops, table.drop(tops.index)], ignore_index=True)
        # Any class's difference from the rest gives back the mean of those that are hidden.
        means = table["mean"].mask(table["class"].isin(hidden))
        tables[name] = table.assign(mean=means, difference=np.nan, low=np.nan, high=np.nan)
    return tables


def _leading_weights(run: Run) -> pd.DataFrame:
    """Each node mixes the training samples. With fewer of its genes than there are of those, they span none."""
    genes = run.table(_NODE_GENES)
    return genes[genes["rank"] <= min(NODE_SIZE, run.record["patients"] // 3)]


def _rounded_profile(run: Run) -> bytes:
    """A large class's centroid may be of all its samples but one, whom the exact digits would give back."""
    arrays = safetensors.numpy.load_file(run.checked(PROFILE))
    step = arrays["deviations"] / _CENTROID_STEPS_IN_A_DEVIATION
    return safetensors.numpy.save(arrays | {"centroids": np.round(arrays["centroids"] / step) * step})
