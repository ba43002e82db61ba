"""The data that every analysis starts from."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Scale = Literal["counts", "linear", "log", "simulated"]
"""What the values are. Simulated counts do not differ in depth, so they get log(1 + x) only."""

SIMULATED_PREFIX = "simulated_"
"""Starts every simulated sample's id, which marks the data as simulated in any file they are saved to."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurements:
    """Expression values and what is known about the samples, before a label is chosen.

    Attributes
    ----------
    expression : DataFrame of shape (samples, genes)
        In the file's order and with its values. Sample ids and gene names are unique text.
    samples : DataFrame
        The sample sheet's columns as text, aligned with ``expression``. It may have no columns.
    notices : list of str
        All that was dropped, merged or assumed.
    symbols : dict
        Gene symbols that the file or a probe table gave beside the genes' ids.
    credit : str
        Who measured the data, for public cohorts.
    arguments : list of str
        The arguments of ``plat train`` that read these data again.
    """

    expression: pd.DataFrame
    samples: pd.DataFrame
    scale: Scale
    name: str = "Cohort"
    notices: list[str] = field(default_factory=list)
    symbols: dict[str, str] = field(default_factory=dict)
    credit: str = ""
    arguments: list[str] = field(default_factory=list)

    @property
    def simulated(self) -> bool:
        return self.scale == "simulated"


@dataclass(frozen=True, kw_only=True, eq=False)
class Truth:
    """What is known about a simulated cohort and never about a real one.

    Attributes
    ----------
    genes : DataFrame indexed by gene
        ``planted`` says whether the gene has a class effect; ``class_difference`` is its whole
        expected difference in log expression between the classes.
    bayes_auc : float
        The ROC-AUC of the best possible classifier.
    gene_set : str or None
        The gene set that the planted genes came from.
    arguments : list of str
        The arguments of ``plat simulate`` that make the same cohort.
    """

    genes: pd.DataFrame
    bayes_auc: float
    gene_set: str | None = None
    arguments: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True, eq=False)
class Cohort(Measurements):
    """Measurements with a class for every sample.

    Attributes
    ----------
    labels : Series of str
        Aligned with ``expression``, and named after the sheet's column.
    """

    labels: pd.Series
    truth: Truth | None = None

    @property
    def label(self) -> str:
        return str(self.labels.name)

    @property
    def classes(self) -> list[str]:
        return sorted(self.labels.unique())


def explained_classes(classes: int) -> range:
    """The class that each logit, curve and row of attributions stands for: of two, only the second."""
    return range(1, 2) if classes == 2 else range(classes)
