"""What a check is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plat_core.enrichment.leading_terms import list_size
from plat_core.models.registry import ModelOptions
from plat_core.progress import Progress
from plat_core.runs.gene_lists import background
from plat_core.runs.store import Run

TOP_GENES = 50

Findings = tuple[dict[str, Any], dict[str, pd.DataFrame]]
"""A record and tables, as ``Run.save_check`` takes them."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """One ``model`` of a run, with the run's ``options`` on a device of this machine."""

    run: Run
    model: str
    options: ModelOptions
    progress: Progress

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.options.random_state)

    @property
    def top(self) -> int:
        """How many genes count as the model's leading ones."""
        return list_size(TOP_GENES, len(background(self.run)))

    def names(self, columns: ArrayLike) -> np.ndarray:
        """The genes in these columns of the cohort."""
        return np.array(self.run.genes, dtype=object)[np.asarray(columns, dtype=int)]
