"""Read users' expression files and sample sheets."""

from pathlib import Path
from typing import Any

import pandas as pd

from plat_core.data.cohort import SIMULATED_PREFIX, Cohort, Measurements
from plat_core.data.labels import label_cohort
from plat_core.data.scale import detect_scale


def read_measurements(expression: Any, samples: Any = None, **overrules: Any) -> Measurements:
    """Read a clean table with genes in rows."""
    path = Path(expression[0] if isinstance(expression, list) else expression)
    table = pd.read_csv(path, sep=None, engine="python", index_col=0).T.astype(float)
    sheet, arguments = pd.DataFrame(index=table.index), [str(path)]
    if samples:
        sheet = pd.read_csv(samples, sep=None, engine="python", dtype=str)
        sheet = sheet.set_index(sheet.columns[0]).reindex(table.index)
        arguments += ["--samples", str(samples)]
    simulated = table.index.str.startswith(SIMULATED_PREFIX).all()
    scale = overrules.get("scale") or ("simulated" if simulated else detect_scale(table.to_numpy()))
    return Measurements(expression=table, samples=sheet, scale=scale, name=path.name, arguments=arguments)


def read_cohort(expression: Any, samples: Any = None, label: str = "class", **overrules: Any) -> Cohort:
    """Read, and keep the samples that have a class in the column ``label``."""
    return label_cohort(read_measurements(expression, samples, **overrules), label)
