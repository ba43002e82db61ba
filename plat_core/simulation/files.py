"""A simulation as plain files, which read back as a simulated cohort with its truth."""

import filecmp
import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from plat_core.data.cohort import Cohort, Truth
from plat_core.errors import InputError, name_some
from plat_core.paths import check_output_folder, staged_folder
from plat_core.simulation.simulation import CASE, CONTROL, Simulation

_EXPRESSION, _SAMPLES, _TRUTH, _SETTINGS = FILES = (
    "expression.csv",
    "samples.csv",
    "truth.csv",
    "settings.json",
)


@contextmanager
def simulation_writer(
    out: Path, settings: Mapping[str, Any], *, overwrite: bool = False
) -> Iterator[Callable[[Simulation], None]]:
    """Check a folder before a simulation is made, and yield the function that writes its ``FILES`` there.

    Different files of those names stay, unless ``overwrite`` is set. ``settings`` are those asked for.
    """
    folder = check_output_folder(out)
    present = [name for name in FILES if (folder / name).exists()]

    def refuse(others: list[str]) -> None:
        if others and not overwrite:
            raise InputError(
                f"{out} already holds other data in {name_some(others)}. "
                "Choose another folder, or add --overwrite to replace them."
            )

    if not _was_made_with(folder, settings):
        refuse(present)
    with staged_folder(out, replace=FILES if overwrite else present) as draft:
        yield lambda simulation: _write_files(simulation, lambda name: (draft / name).open("wb"))
        # A file may have been edited since it was simulated.
        refuse(filecmp.cmpfiles(draft, folder, present, shallow=False)[1])


def _was_made_with(folder: Path, settings: Mapping[str, Any]) -> bool:
    try:
        stored = json.loads((folder / _SETTINGS).read_bytes())
        return all(stored[name] == value for name, value in settings.items() if value is not None)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def simulation_archive(simulation: Simulation) -> bytes:
    """``FILES`` as one zip file."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        _write_files(simulation, lambda name: archive.open(name, "w"))
    return buffer.getvalue()


def _write_files(simulation: Simulation, create: Callable[[str], IO[bytes]]) -> None:
    """Write each of ``FILES`` to what ``create`` opens for its name. Genes are in rows."""
    cohort, calibration = simulation.cohort, simulation.calibration
    with create(_EXPRESSION) as file:
        # Arrow writes numbers several times faster than pandas does, but would put the header in quotes.
        header = ["gene", *cohort.expression.index]
        file.write(f"{','.join(header)}\n".encode())
        table = pa.table([cohort.expression.columns.tolist(), *cohort.expression.to_numpy()], header)
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style="none"))
    with create(_SAMPLES) as file:
        cohort.samples.to_csv(file, lineterminator="\n")
    with create(_TRUTH) as file:
        simulation.truth.genes.assign(**vars(simulation.genes)).to_csv(file, lineterminator="\n")
    description = asdict(simulation.settings) | {
        "simulated": True,
        "arguments": simulation.truth.arguments,
        "label_noise": calibration.label_noise,
        "effect_factor": calibration.effect_factor,
        "achieved_error": calibration.error,
        "bayes_auc": simulation.bayes_auc,
        "digest": _digest(cohort),
    }
    with create(_SETTINGS) as file:
        file.write(json.dumps(description, indent=2, default=np.generic.item).encode())


def attach_truth(cohort: Cohort, expression_path: Path | str) -> Cohort:
    """Give a cohort that was read from ``plat simulate``'s files the truth that lies beside them.

    The truth holds only for the very counts and classes that were simulated, so any other cohort, such as
    one with shuffled labels or with fewer genes, comes back as it is.
    """
    folder = Path(expression_path).parent
    if not (cohort.simulated and cohort.classes == [CASE, CONTROL]):
        return cohort
    try:
        description = json.loads((folder / _SETTINGS).read_bytes())
        if description["digest"] != _digest(cohort):
            return _noting(
                cohort, "The counts or classes differ from those simulated, so the truth is not used."
            )
        genes = pd.read_csv(folder / _TRUTH, index_col="gene", keep_default_na=False)
        truth = Truth(
            genes=genes.loc[cohort.expression.columns, ["planted", "class_difference"]],
            bayes_auc=description["bayes_auc"],
            gene_set=description["gene_set"],
            arguments=description["arguments"],
        )
    except (FileNotFoundError, KeyError, ValueError):
        return _noting(
            cohort, f"{_TRUTH} or {_SETTINGS} is missing or changed, so the planted genes are unknown."
        )
    return replace(cohort, truth=truth)


def _noting(cohort: Cohort, notice: str) -> Cohort:
    return replace(cohort, notices=[*cohort.notices, notice])


def _digest(cohort: Cohort) -> str:
    """A fingerprint of each gene's total count in each class, whatever the order of rows and columns."""
    counts, labels = cohort.expression.to_numpy(), cohort.labels.to_numpy()[:, None]
    totals = [counts.sum(axis=0, dtype=float, where=labels == name) for name in (CASE, CONTROL)]
    order = cohort.expression.columns.argsort()
    return hashlib.sha256(np.array(totals, dtype="<f8")[:, order].tobytes()).hexdigest()
