"""A generated cohort of one size, with the files, models and run that the features start from."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from plat_core import Cohort, ModelOptions, Settings, analyse
from plat_core.data.gene_ids import human_symbols
from plat_core.evaluation.splits import Fold, split_cohort
from plat_core.models.base import GeneClassifier
from plat_core.models.registry import make_model
from plat_core.runs.store import Run

LABEL = "status"
_PROGRAMMES = 20


class Workload:
    """Counts under real gene symbols, with shared programmes and one gene in 100 tied to the class.

    Attributes
    ----------
    cohort, new : Cohort
        The samples to analyse, and a fifth as many to predict.
    """

    def __init__(self, folder: Path, *, samples: int, genes: int) -> None:
        self.folder, self.samples, self.genes = folder, samples, genes
        self.cohort, self.new = self._draw(samples, seed=1), self._draw(samples // 5, seed=2)
        self._models: dict[str, GeneClassifier] = {}
        self._run: Run | None = None

    def _draw(self, samples: int, *, seed: int) -> Cohort:
        fixed, random = np.random.default_rng(0), np.random.default_rng(seed)
        symbols = np.concatenate([fixed.permutation(human_symbols(coding=kind)) for kind in (True, False)])
        case = random.permutation(samples) % 2 == 0
        values = random.standard_normal((samples, self.genes), np.float32)
        loadings = 0.2 * fixed.standard_normal((_PROGRAMMES, self.genes), np.float32)
        values += random.standard_normal((samples, _PROGRAMMES), np.float32) @ loadings
        values[:, ::100] += case[:, None]
        values += fixed.normal(6, 2.5, self.genes).astype(np.float32)
        ids = pd.Index([f"S{seed}{number:05d}" for number in range(samples)], name="sample")
        sheet = pd.DataFrame(
            {LABEL: np.where(case, "Case", "Control"), "batch": random.choice(list("ABC"), samples)}, ids
        )
        counts = np.exp2(values, out=values).round(out=values)
        expression = pd.DataFrame(counts, ids, pd.Index(symbols[: self.genes], name="gene"), copy=False)
        return Cohort(expression=expression, samples=sheet, labels=sheet[LABEL], scale="counts")

    @cached_property
    def files(self) -> tuple[Path, Path]:
        """The cohort's counts, with genes in rows, and its sheet."""
        self.cohort.samples.to_csv(self.folder / "samples.csv")
        return _write_counts(self.cohort, self.folder / "counts.csv"), self.folder / "samples.csv"

    @cached_property
    def new_file(self) -> Path:
        return _write_counts(self.new, self.folder / "new.csv")

    @cached_property
    def whole(self) -> Fold:
        return split_cohort(self.cohort, classes=self.cohort.classes).whole()

    @property
    def training(self) -> tuple[np.ndarray, np.ndarray]:
        """Log values and class numbers."""
        return self.whole.training_values, self.whole.training_targets

    def fit(self, name: str) -> GeneClassifier:
        self._models[name] = make_model(name).fit(*self.training)
        return self._models[name]

    def model(self, name: str) -> GeneClassifier:
        """The model that was last fitted, so that an explanation does not fit it again."""
        return self._models[name] if name in self._models else self.fit(name)

    def analyse(self) -> Run:
        self._run = analyse(self.cohort)
        return self._run

    @property
    def run(self) -> Run:
        return self._run or self.analyse()

    @cached_property
    def single_run(self) -> Run:
        """A run of one PLAT network. Its folds play no part in predicting, so it has the fewest."""
        return analyse(
            self.cohort, Settings(models=("plat",), options=ModelOptions(recipe="single"), folds=2)
        )


def _write_counts(cohort: Cohort, path: Path) -> Path:
    counts = cohort.expression.to_numpy().astype(np.int32)
    table = pa.table([cohort.expression.columns.tolist(), *counts], ["gene", *cohort.expression.index])
    with path.open("wb") as file:
        file.write(",".join(table.column_names).encode() + b"\n")
        pa.csv.write_csv(table, file, pa.csv.WriteOptions(include_header=False, quoting_style="none"))
    return path
