"""A simulation as plain files, which read back as a simulated cohort with its truth."""

import hashlib
import io
import json
import zipfile
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from plat_core.data.cohort import Cohort, Truth
from plat_core.errors import InputError, name_some
from plat_core.paths import staged
from plat_core.simulation.simulation import CASE, CONTROL, Simulation

_EXPRESSION, _SAMPLES, _TRUTH, _SETTINGS = FILES = (
    "expression.csv",
    "samples.csv",
    "truth.csv",
    "settings.json",
)


def save_simulation(simulation: Simulation, folder: Path, *, overwrite: bool = False) -> None:
    """Write ``FILES`` into a folder. Different files of those names stay, unless ``overwrite`` is set."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder to write the simulation into.")
    contents = _contents(simulation)
    others = [
        name for name in FILES if (folder / name).exists() and (folder / name).read_bytes() != contents[name]
    ]
    if others and not overwrite:
        raise InputError(
            f"{folder} already holds other data in {name_some(others)}. "
            "Choose another folder, or add --overwrite to replace them."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for name, content in contents.items():
            drafts.enter_context(staged(folder / name)).write_bytes(content)


def simulation_archive(simulation: Simulation) -> bytes:
    """``FILES`` as one zip file."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _contents(simulation).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _contents(simulation: Simulation) -> dict[str, bytes]:
    """The contents of ``FILES``. Genes are in rows."""
    cohort, genes, calibration = simulation.cohort, simulation.genes, simulation.calibration
    description = asdict(simulation.settings) | {
        "simulated": True,
        "arguments": simulation.truth.arguments,
        "label_noise": calibration.label_noise,
        "effect_factor": calibration.effect_factor,
        "achieved_error": calibration.error,
        "bayes_auc": simulation.bayes_auc,
        "digest": _digest(cohort),
    }
    tables = {
        _EXPRESSION: cohort.expression.T,
        _SAMPLES: cohort.samples,
        _TRUTH: simulation.truth.genes.assign(**vars(genes)),
    }
    files = {name: table.to_csv(lineterminator="\n").encode() for name, table in tables.items()}
    return files | {_SETTINGS: json.dumps(description, indent=2, default=np.generic.item).encode()}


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
    counts = cohort.expression.to_numpy()
    totals = [counts[(cohort.labels == name).to_numpy()].sum(axis=0, dtype=float) for name in (CASE, CONTROL)]
    order = cohort.expression.columns.argsort()
    return hashlib.sha256(np.array(totals, dtype="<f8")[:, order].tobytes()).hexdigest()
