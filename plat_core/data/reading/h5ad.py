"""Read an AnnData file, a block of samples at a time."""

from pathlib import Path

import numpy as np
import pandas as pd

from plat_core.data import limits
from plat_core.data.reading.cells import cell_text, cell_texts
from plat_core.data.reading.files import damaged, open_binary
from plat_core.data.reading.names import SYMBOL_HEADING
from plat_core.data.reading.selection import Selector
from plat_core.data.reading.table import Matrix, RowStack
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
                described = pd.DataFrame(observed).astype(object).map(cell_text).rename(index=cell_text)
                selection = select(described, path.name)
                limits.check_size(genes=len(genes), samples=len(selection.places))
                stack, step = RowStack(len(genes)), max(1, _CELLS_AT_A_TIME // max(1, len(genes)))
                for start in range(0, len(selection.places), step):
                    places = selection.places[start : start + step]
                    # HDF5 reads one stretch much more quickly than a list of its rows.
                    adjacent = places[-1] - places[0] == len(places) - 1
                    block = stored[slice(places[0], places[-1] + 1) if adjacent else places]
                    share = min(1, (start + step) / len(selection.places))
                    stack.add(block if isinstance(block, np.ndarray) else block.toarray(), share_done=share)
                    progress(share, f"Reading {path.name}")
        except InputError:
            raise
        except Exception as error:  # anndata raises errors of many types, some of them private
            raise damaged(path, error) from error
    symbols = [name for name in genes.columns if SYMBOL_HEADING.fullmatch(name) or name == "feature_name"]
    others = [f"Read X from {path.name}, not its layers {name_some(layers)}."] if layers and not layer else []
    return Matrix(
        values=stack.finish().T,
        genes=cell_texts(genes.index.tolist()),
        symbols=cell_texts(genes[symbols[0]].tolist()) if symbols else [],
        samples=selection.samples,
        notices=[*others, *selection.notices],
    )
