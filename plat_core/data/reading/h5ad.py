"""Read an AnnData file, a block of samples at a time."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plat_core.data import limits
from plat_core.data.reading.cells import cell_text, cell_texts
from plat_core.data.reading.files import damaged, open_binary
from plat_core.data.reading.names import SYMBOL_HEADING
from plat_core.data.reading.selection import Selector
from plat_core.data.reading.table import Matrix, empty_matrix
from plat_core.errors import InputError, name_some
from plat_core.progress import Progress

_CELLS_AT_A_TIME = 10_000_000


def read_h5ad(path: Path, *, layer: str | None, select: Selector, progress: Progress) -> Matrix:
    # Importing anndata takes longer than reading most other files.
    import h5py
    from anndata.io import read_elem, sparse_dataset

    with open_binary(path) as source:
        try:
            with h5py.File(source) as file:
                layers = list(file.get("layers", []))
                key = f"layers/{layer}" if layer else "X"
                if not all(part in file for part in ("obs", "var", key)):
                    raise InputError(
                        f"{path.name} is not an AnnData file with values in {key}. "
                        + (f"Choose a layer from {name_some(layers)} (--value-column)." if layers else "")
                    )
                observed, genes = read_elem(file["obs"]), read_elem(file["var"])
                stored = file[key] if isinstance(file[key], h5py.Dataset) else sparse_dataset(file[key])
                if stored.shape != (len(observed), len(genes)):
                    raise ValueError(f"{key} does not have a row for each sample and a column for each gene")
                described = pd.DataFrame(observed).astype(object).map(cell_text)
                selection = select(described.set_axis(cell_texts(observed.index.tolist())), path.name)
                values = _read_rows(stored, selection.places, path.name, progress)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # anndata raises errors of many types, some of them private
            raise damaged(path, error) from error
    symbols = [name for name in genes.columns if SYMBOL_HEADING.fullmatch(name) or name == "feature_name"]
    others = [f"Read X from {path.name}, not its layers {name_some(layers)}."] if layers and not layer else []
    return Matrix(
        values=values.T,
        genes=cell_texts(genes.index.tolist()),
        symbols=cell_texts(genes[symbols[0]].tolist()) if symbols else [],
        samples=selection.samples,
        notices=[*others, *selection.notices],
    )


@np.errstate(over="ignore")
def _read_rows(stored: Any, rows: np.ndarray, file_name: str, progress: Progress) -> np.ndarray:
    """Some rows of an HDF5 dataset or of anndata's sparse one."""
    width = stored.shape[1]
    limits.check_size(genes=width, samples=len(rows))
    values = empty_matrix(len(rows), width, single=stored.dtype == np.float32)
    step = max(1, _CELLS_AT_A_TIME // max(1, width))
    for start in range(0, len(rows), step):
        some, block = rows[start : start + step], values[start : start + step]
        # HDF5 reads one stretch much more quickly than a list of its rows.
        chosen = slice(some[0], some[-1] + 1) if some[-1] - some[0] == len(some) - 1 else some
        if hasattr(stored, "read_direct"):
            stored.read_direct(block, chosen)
        else:
            block[:] = stored[chosen].toarray()
        progress((start + len(some)) / len(rows), f"Reading {file_name}")
    return values
