"""Measurements and cohorts as a folder of open files, which opens at once at any size."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import safe_open
from safetensors.numpy import save_file

from plat_core.data.cohort import Cohort, Measurements, Truth

_DESCRIBED = ("scale", "name", "notices", "symbols", "credit", "arguments")
_DTYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8"}


def save_measurements(measurements: Measurements, folder: Path) -> None:
    """Write to a new folder. A cohort's labels and a simulation's truth go with it."""
    folder.mkdir()
    values = measurements.expression.to_numpy()
    # Either layout is written as it lies in memory, since a compendium has no room for a second copy.
    by_gene = values.flags.f_contiguous
    matrix = {"genes_by_samples": values.T} if by_gene else {"samples_by_genes": np.ascontiguousarray(values)}
    save_file(matrix, folder / "expression.safetensors")
    measurements.samples.to_parquet(folder / "samples.parquet", index=True)
    description = {name: getattr(measurements, name) for name in _DESCRIBED}
    description["genes"] = measurements.expression.columns.tolist()
    if isinstance(measurements, Cohort):
        description |= {"label": measurements.label, "labels": measurements.labels.tolist()}
        if truth := measurements.truth:
            truth.genes.to_parquet(folder / "truth.parquet")
            description["truth"] = {name: value for name, value in vars(truth).items() if name != "genes"}
    (folder / "cohort.json").write_text(json.dumps(description), encoding="utf-8")


def open_measurements(folder: Path) -> Measurements:
    """Open what ``save_measurements`` wrote: a ``Cohort`` if that is what was saved."""
    description = json.loads((folder / "cohort.json").read_text(encoding="utf-8"))
    samples = pd.read_parquet(folder / "samples.parquet")
    expression = pd.DataFrame(
        _map_matrix(folder / "expression.safetensors"),
        index=samples.index,
        columns=pd.Index(description["genes"], name="gene"),
        copy=False,
    )
    fields = {"expression": expression, "samples": samples} | {name: description[name] for name in _DESCRIBED}
    if "label" not in description:
        return Measurements(**fields)
    truth = description.get("truth")
    return Cohort(
        **fields,
        labels=pd.Series(description["labels"], index=samples.index, name=description["label"]),
        truth=truth and Truth(genes=pd.read_parquet(folder / "truth.parquet"), **truth),
    )


def map_arrays(path: Path) -> dict[str, np.ndarray]:
    """Map a safetensors file's arrays into memory, copy-on-write; the library's own loader would read it all."""
    with safe_open(path, "numpy") as file:  # which checks the header against the file
        names = file.keys()
    content = np.asarray(np.memmap(path, mode="c"))
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header, arrays = json.loads(content[8:start].tobytes()), {}
    for name in names:
        entry = header[name]
        data = content[start:][slice(*entry["data_offsets"])]
        arrays[name] = data.view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
    return arrays


def _map_matrix(path: Path) -> np.ndarray:
    ((layout, matrix),) = map_arrays(path).items()
    return matrix.T if layout == "genes_by_samples" else matrix
