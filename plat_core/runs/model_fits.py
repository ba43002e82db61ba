"""A run's fits: each model and reference on every fold, and then the final models."""

import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from plat_core.data.cohort import Cohort
from plat_core.data.preprocessing import spread
from plat_core.data.resemblance import describe
from plat_core.errors import name_some
from plat_core.evaluation.references import encode_columns, predict_from_best_gene, predict_from_columns
from plat_core.evaluation.splits import Fold, Splits
from plat_core.evaluation.validation import fit_fold, predict_fold
from plat_core.evaluation.verdict import BEST_GENE
from plat_core.explanation.association import associate
from plat_core.explanation.fold_change import log2_fold_changes
from plat_core.explanation.genes import describe_genes
from plat_core.models.base import GeneClassifier
from plat_core.models.registry import model_title
from plat_core.progress import Progress
from plat_core.runs.fitted import save_fitted
from plat_core.runs.settings import Settings
from plat_core.runs.store import PROFILE, model_folder
from plat_core.runs.views import VIEWS, Views

_PROFILE_SAMPLES_PER_CLASS = 300
_PROFILE_SAMPLES = 3000

Curves = dict[str, dict[str, list[float]]]
"""Training loss by epoch, for each model and each of its fits."""


@dataclass
class ModelFits:
    """Fits every model to every fold and then to all samples, holding one fold and one model at a time."""

    cohort: Cohort
    settings: Settings
    splits: Splits
    progress: Progress
    curves: Curves
    probabilities: dict[str, np.ndarray] = field(default_factory=dict)
    parameters: dict[str, int | None] = field(default_factory=dict)
    searches: list[pd.DataFrame] = field(default_factory=list)
    fits_done: int = 0

    def __post_init__(self) -> None:
        self.views = {name: VIEWS.get(name, Views)(self.cohort) for name in self.settings.models}

    def cross_validate(self, columns: dict[str, pd.DataFrame]) -> dict[str, str]:
        """Fill ``probabilities`` for the models and the references, and name what each reference used.

        ``columns`` is what ``reference_columns`` gives.
        """
        encoded = {name: encode_columns(values) for name, values in columns.items()}
        best_genes: Counter[int] = Counter()
        for number, fold in enumerate(self.splits, start=1):
            tested = {}
            for name, views in self.views.items():
                model = self._fit(name, fold, f"Fold {number}")
                tested[name] = model.predict_proba(fold.test_values)
                views.see_fold(model, fold)
                del model
            if "ridge" not in tested:
                tested["ridge"] = predict_fold("ridge", self.settings.options, fold)
            tested[BEST_GENE], gene = predict_from_best_gene(fold)
            best_genes[gene] += 1
            tested |= {name: predict_from_columns(fold, values) for name, values in encoded.items()}
            for name, probabilities in tested.items():
                shape = len(self.splits.targets), len(self.splits.classes)
                self.probabilities.setdefault(name, np.empty(shape))[fold.test_rows] = probabilities
        commonest = self.cohort.expression.columns[best_genes.most_common(1)[0][0]]
        return {BEST_GENE: commonest} | {name: name_some(columns[name]) for name in encoded}

    def finish(self, folder: Path) -> tuple[dict[str, pd.DataFrame], float]:
        """Fit and save the final models. Give the tables that explain them, and the genes' joint p-value."""
        whole, genes = self.splits.whole(), self.cohort.expression.columns
        tables: dict[str, pd.DataFrame] = {}
        attributions = {}
        save_fitted(whole.preprocessor, folder / "preprocessor")
        _save_profile(whole, folder / PROFILE)
        for name, views in self.views.items():
            model = self._fit(name, whole, "Final model")
            save_fitted(model, folder / model_folder(name, type(model)))
            self.parameters[name] = getattr(model, "n_parameters_", None)
            tables |= views.tables(model, whole)
            attributions[name] = model.attributions_
            del model
        # Last, since a compendium's log values leave no room for a model beside them.
        association = associate(whole)
        for name, own in attributions.items():
            tables[f"genes/{name}"] = describe_genes(own, self.probabilities[name], whole, genes, association)
        tables["fold_changes"] = log2_fold_changes(whole, genes)
        if self.searches:
            tables["search"] = pd.concat(self.searches, ignore_index=True)
        losses = [
            (name, fit, epoch, loss)
            for name, fits in self.curves.items()
            for fit, curve in fits.items()
            for epoch, loss in enumerate(curve, start=1)
        ]
        tables["losses"] = pd.DataFrame(losses, columns=["model", "fit", "epoch", "loss"])
        return tables, association.p_value

    def _fit(self, name: str, fold: Fold, title: str) -> GeneClassifier:
        fits, shown = (len(self.splits) + 1) * len(self.views), 0.0

        def monitor(share: float, losses: Any) -> None:
            nonlocal shown
            # Reading the losses makes the host wait for a GPU, so it is done only a few times a second.
            if losses is not None and (share >= 1 or time.monotonic() - shown > 0.15):
                self.curves.setdefault(name, {})[title] = losses.mean(0).tolist()
                shown = time.monotonic()
            self.progress((self.fits_done + share) / fits, f"{title}, {model_title(name)}")

        monitor(0.0, None)
        fit = fit_fold(name, self.settings.options, fold, monitor)
        self.fits_done += 1
        if fit.search is not None:
            self.searches.append(fit.search.assign(fit=title))
        return fit.model


def _save_profile(whole: Fold, path: Path) -> None:
    targets, classes = whole.training_targets, len(whole.splits.classes)
    each = min(_PROFILE_SAMPLES_PER_CLASS, _PROFILE_SAMPLES // classes)
    rows = np.concatenate([spread(np.flatnonzero(targets == target), each) for target in range(classes)])
    profile = describe(whole.log_values(rows), targets[rows])
    save_file({name: np.ascontiguousarray(array) for name, array in vars(profile).items()}, path)
