"""Find a run's genes in a new file, whatever their order and kind of id."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from plat_core.data.cohort import Measurements
from plat_core.data.gene_ids import map_genes


def arrange_genes(
    measurements: Measurements, genes: pd.Index, symbols: Callable[[], Mapping[str, str]]
) -> np.ndarray:
    """The file's values under the run's ``genes``, matched by name first and by current symbol after.

    Several rows for one gene, such as its probes, are added up if they are counts and averaged otherwise.
    ``symbols`` gives those of the run's genes, and is called only if names are not enough.

    Returns
    -------
    ndarray of shape (samples, genes)
        NaN where the file has no value. It may be the file's own matrix, so it must not be changed.
    """
    names, values = measurements.expression.columns, measurements.expression.to_numpy()
    sources = names.get_indexer(genes)
    unfound = np.flatnonzero(sources < 0)
    arranged = take_genes(values, sources)
    if len(unfound):
        arranged = arranged.astype(np.float32, copy=False)
        arranged[:, unfound] = np.nan
        if len(spare := np.setdiff1d(np.arange(len(names)), sources)):
            wanted = _by_symbol(genes, symbols(), unfound, "target")
            pairs = _by_symbol(names, measurements.symbols, spare, "source").merge(wanted, on="symbol")
            _fill(arranged, pairs, values, add=measurements.scale == "counts")
    infinite = np.isinf(arranged)
    return np.where(infinite, np.nan, arranged) if infinite.any() else arranged


def take_genes(values: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """``values[:, genes]`` in the matrix's own layout, which is quicker; the matrix itself if that is all."""
    if np.array_equal(genes, np.arange(values.shape[1])):
        return values
    return values.T[genes].T if values.flags.f_contiguous else values.take(genes, axis=1)


def _by_symbol(names: pd.Index, symbols: Mapping[str, str], positions: np.ndarray, role: str) -> pd.DataFrame:
    # All names are mapped, since the species and the kind of id are judged from the whole list.
    current = map_genes(names, symbols).table["symbol"].to_numpy()
    return pd.DataFrame({"symbol": current[positions], role: positions}).dropna()


def _fill(arranged: np.ndarray, pairs: pd.DataFrame, values: np.ndarray, *, add: bool) -> None:
    repeated = pairs["target"].duplicated(keep=False)
    single, several = pairs[~repeated], pairs[repeated]
    arranged[:, single["target"]] = take_genes(values, single["source"].to_numpy())
    rows = pd.DataFrame(values[:, several["source"]].T).groupby(several["target"].to_numpy())
    merged = rows.sum(min_count=1) if add else rows.mean()
    arranged[:, merged.index] = merged.to_numpy().T
