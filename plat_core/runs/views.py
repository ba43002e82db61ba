"""Tables that show the inside of one kind of model."""

import numpy as np
import pandas as pd

from plat_core.data.cohort import Cohort
from plat_core.evaluation.splits import Fold
from plat_core.explanation.hybrid import HybridNotes
from plat_core.explanation.network import describe_member, view_member
from plat_core.explanation.what_if import trace_member
from plat_core.models.bah import BAHClassifier
from plat_core.models.base import GeneClassifier
from plat_core.models.neural import PLATClassifier
from plat_core.runs.folders import PATIENTS


class Views:
    """Sees each fold's model, which is then dropped, and the final one. By default it keeps nothing."""

    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort

    def see_fold(self, model: GeneClassifier, fold: Fold) -> None:
        """Note what is needed of a model that has not seen the fold's test part."""

    def tables(self, model: GeneClassifier, whole: Fold) -> dict[str, pd.DataFrame]:
        """The tables to store, by name. Those about single patients are named ``patients/...``."""
        return {}


class PLATViews(Views):
    _of_fold: dict[str, pd.DataFrame] | None = None
    _classes_seen = 0

    def see_fold(self, model: GeneClassifier, fold: Fold) -> None:
        assert isinstance(model, PLATClassifier)
        classes = len(np.unique(fold.test_targets))
        # A lone final network has no left-out samples to be seen on, so a fold's stands in for it.
        if len(model.focus_powers_) == 1 and classes > self._classes_seen:
            self._of_fold, self._classes_seen = self._describe(model, fold), classes

    def tables(self, model: GeneClassifier, whole: Fold) -> dict[str, pd.DataFrame]:
        assert isinstance(model, PLATClassifier)
        return self._of_fold or self._describe(model, whole)

    def _describe(self, model: PLATClassifier, fold: Fold) -> dict[str, pd.DataFrame]:
        view, labels, genes = view_member(model, fold), self.cohort.labels, self.cohort.expression.columns
        tables = describe_member(view, labels.to_numpy(), fold.splits.groups, genes)
        tables["member"] = pd.DataFrame(
            [vars(view.sizes) | {"description": view.description, "samples": len(view.rows)}]
        )
        tables |= trace_member(view, labels, genes)
        by_sample = {f"{PATIENTS}/what_if": tables.pop("what_if")}
        return by_sample | {f"network/{name}": table for name, table in tables.items()}


class BAHViews(Views):
    def __init__(self, cohort: Cohort) -> None:
        super().__init__(cohort)
        self.notes = HybridNotes()

    def see_fold(self, model: GeneClassifier, fold: Fold) -> None:
        assert isinstance(model, BAHClassifier)
        self.notes.add_fold(model, fold)

    def tables(self, model: GeneClassifier, whole: Fold) -> dict[str, pd.DataFrame]:
        assert isinstance(model, BAHClassifier)
        tables = self.notes.tables(model, whole, self.cohort.expression.columns)
        return {f"hybrid/{name}": table for name, table in tables.items()}


VIEWS: dict[str, type[Views]] = {"plat": PLATViews, "bah": BAHViews}
