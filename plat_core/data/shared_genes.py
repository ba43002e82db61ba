"""Find a run's genes in a new file, whatever their order and kind of id."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from plat_core.data.cohort import Measurements
from plat_core.data.gene_ids import map_genes


def arrange_genes(measurements: Measurements, genes: Sequence[str], symbols: Mapping[str, str]) -> np.ndarray:
    """The file's values under the run's ``genes``, matched by name first and by current symbol after.

    Several rows for one gene, such as its probes, are added up if they are counts and averaged otherwise.

    Returns
    -------
    ndarray of float32, shape (samples, genes)
        NaN where the file has no value.
    """
    names, values = measurements.expression.columns, measurements.expression.to_numpy()
    targets = pd.Index(genes).get_indexer(names)
    unfound = np.setdiff1d(np.arange(len(genes)), targets)
    spare = np.flatnonzero(targets < 0)
    pairs = pd.DataFrame({"source": np.flatnonzero(targets >= 0), "target": targets[targets >= 0]})
    if len(unfound) and len(spare):
        wanted = _by_symbol(genes, symbols, unfound, "target")
        offered = _by_symbol(list(names), measurements.symbols, spare, "source")
        pairs = pd.concat([pairs, offered.merge(wanted, on="symbol").drop(columns="symbol")])

    arranged = np.full((len(values), len(genes)), np.nan, dtype=np.float32)
    repeated = pairs["target"].duplicated(keep=False)
    arranged[:, pairs["target"][~repeated]] = values[:, pairs["source"][~repeated]]
    if repeated.any():
        several = pairs[repeated]
        rows = pd.DataFrame(values[:, several["source"]].T).groupby(several["target"].to_numpy())
        merged = rows.sum(min_count=1) if measurements.scale == "counts" else rows.mean()
        arranged[:, merged.index] = merged.to_numpy().T
    arranged[np.isinf(arranged)] = np.nan
    return arranged


def _by_symbol(
    names: Sequence[str], symbols: Mapping[str, str], positions: np.ndarray, role: str
) -> pd.DataFrame:
    # All names are mapped, since the species and the kind of id are judged from the whole list.
    current = map_genes(names, symbols).table["symbol"].to_numpy()
    return pd.DataFrame({"symbol": current[positions], role: positions}).dropna()
