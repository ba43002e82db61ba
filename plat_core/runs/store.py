"""Runs: what an analysis found, as a folder of open files."""

import shlex
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from safetensors.numpy import load_file

from plat_core.data.cohort import Cohort, explained_classes
from plat_core.data.preprocessing import Preprocessor
from plat_core.data.resampling import Resampling
from plat_core.data.resemblance import Profile
from plat_core.data.storage import open_measurements
from plat_core.errors import InputError
from plat_core.evaluation.caution import Caution
from plat_core.evaluation.splits import Splits
from plat_core.evaluation.verdict import BEST_GENE, CHANCE, WITHIN, Context, Verdict, judge, reference_title
from plat_core.inference.scores import StoredModel
from plat_core.models.registry import model_class, model_logits
from plat_core.paths import staged
from plat_core.runs.fitted import load_fitted, map_state
from plat_core.runs.folders import PATIENTS, Results, delete_folder, seal, write_record
from plat_core.runs.jobs import list_jobs
from plat_core.runs.migration import (
    upgrade_context,
    upgrade_enrichment,
    upgrade_fold_changes,
    upgrade_samples,
)
from plat_core.runs.scale_check import check_scale
from plat_core.runs.settings import Settings

if TYPE_CHECKING:
    from plat_core.models.base import GeneClassifier

COHORT = f"{PATIENTS}/cohort"
PREDICTIONS = f"{PATIENTS}/predictions"
SAMPLES = f"{PATIENTS}/samples"
RESAMPLING_COLUMNS = {"patients": "group", "strata": "stratum", "units": "unit", "batches": "batch"}
"""Where the table ``SAMPLES`` holds each attribute of the run's ``Resampling``."""
PROFILE = "profile.safetensors"
LONGEST_NAME = 120
_MODELS = "models"


class Run(Results):
    """A finished analysis. ``docs/runs.md`` lists its tables.

    Attributes
    ----------
    classes : list of str
        In the order of the models' outputs. Of two, the positive class is the second.
    genes, gene_index : list of str, Index
        All genes of the cohort, in the order that the preprocessor expects.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        try:
            self.name: str = self.record["name"]
            self.created = datetime.fromisoformat(self.record["created"])
            self.settings = Settings.from_record(self.record["settings"])
            self.label: str = self.record["label"]
            self.classes: list[str] = self.record["classes"]
            self.simulated: bool = self.record["scale"] == "simulated"
        except (KeyError, TypeError, ValueError) as error:
            raise self._damaged("record.json") from error

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def models(self) -> tuple[str, ...]:
        return self.settings.models

    @property
    def explained_classes(self) -> list[str]:
        """The classes that are explained against the rest: of two, only the positive one."""
        return [self.classes[target] for target in explained_classes(len(self.classes))]

    @property
    def has_patients(self) -> bool:
        """False for a run that was exported without its patients' values."""
        return self.has(COHORT)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each model."""
        return pd.read_csv(self.checked("metrics.csv"))

    @cached_property
    def shares(self) -> np.ndarray:
        """Each class's share of the training samples, which sets the threshold of a call."""
        targets = self.table("scores")["target"]
        return np.bincount(targets) / len(targets)

    @cached_property
    def context(self) -> Context:
        """What was found of batches, depth and the sheet's other columns."""
        return Context(**self.record["context"]) if self._is_current else upgrade_context(self)

    @cached_property
    def fold_changes(self) -> pd.DataFrame:
        """In log2, with a row for each gene and a column for each explained class."""
        return self.table("fold_changes") if self._is_current else upgrade_fold_changes(self)

    @cached_property
    def enrichment(self) -> pd.DataFrame:
        """The leading gene sets of the first model's top genes."""
        return self.table("enrichment") if self._is_current else upgrade_enrichment(self, self.symbols)

    @property
    def _is_current(self) -> bool:
        return self.record["format"] > 1

    @cached_property
    def gene_index(self) -> pd.Index:
        return self.row_names("gene_ids")

    @cached_property
    def genes(self) -> list[str]:
        return self.gene_index.tolist()

    @cached_property
    def symbols(self) -> dict[str, str]:
        """The current symbol of each gene that has one."""
        symbols = self.table("gene_ids")["symbol"].dropna()
        return dict(zip(symbols.index.tolist(), symbols.tolist(), strict=True))

    @cached_property
    def gene_labels(self) -> pd.Series:
        """What to call each gene in a chart: its own name, or else its symbol where the name is an id."""
        return self.table("gene_ids")["label"]

    @cached_property
    def planted_genes(self) -> set[str]:
        """Those of a simulation; otherwise there are none."""
        return set(self.table("truth").query("planted").index) if self.has("truth") else set()

    @cached_property
    def cohort(self) -> Cohort:
        """The samples that the run was trained on."""
        cohort = open_measurements(self.checked(COHORT))
        if not isinstance(cohort, Cohort):
            raise self._damaged(COHORT)
        return cohort

    @cached_property
    def splits(self) -> Splits:
        """The run's own cross-validation folds, with the ``Resampling`` that they were dealt by."""
        samples = self.table(SAMPLES) if self._is_current else upgrade_samples(self, self.table(SAMPLES))
        design = {name: samples[column].to_numpy() for name, column in RESAMPLING_COLUMNS.items()}
        return Splits(
            values=self.cohort.expression.to_numpy(),
            scale=self.cohort.scale,
            classes=self.classes,
            targets=samples["target"].to_numpy(),
            resampling=Resampling(**design),
            folds=samples["fold"].to_numpy(),
        )

    @cached_property
    def preprocessor(self) -> Preprocessor:
        """Takes raw values in the order of ``genes``, and gives what the models take."""
        return load_fitted(Preprocessor, self.checked("preprocessor"))

    @cached_property
    def profile(self) -> Profile:
        """What the training samples look like after preprocessing, to hold new ones against."""
        return Profile(**load_file(self.checked(PROFILE)))

    def choose_model(self, name: str | None) -> str:
        if name is not None and name not in self.models:
            raise InputError(f"The run has no model {name!r}. It has {', '.join(self.models)}.")
        return name or self.models[0]

    def model(self, name: str | None = None) -> "GeneClassifier":
        """A final model, fitted to all samples. Its classes are positions in ``classes``. Imports torch.

        It takes what ``preprocessor`` gives, and refuses values on another scale.
        """
        name = self.choose_model(name)
        classifier = model_class(name)
        model = load_fitted(classifier, self.checked(model_folder(name, classifier)))
        model.check_values = partial(check_scale, self.profile)
        return model

    def scorer(self, name: str) -> "StoredModel | GeneClassifier":
        """What gives a final model's probabilities soonest: if it can, without torch and scikit-learn."""
        if (logits := model_logits(name)) is None:
            return self.model(name)
        return StoredModel(map_state(self.checked(f"{_MODELS}/{name}")), logits)

    def probabilities(self, model: str | None = None) -> np.ndarray:
        """Out-of-fold probabilities (samples, classes), in the cohort's order."""
        table = self.table(PREDICTIONS)
        return table.loc[
            table["model"] == self.choose_model(model), probability_columns(self.classes)
        ].to_numpy()

    def verdict(self, model: str | None = None) -> Verdict:
        model = self.choose_model(model)
        calls = self.table("batch_calls") if self.has("batch_calls") else None
        return judge(
            model,
            self.table("comparisons"),
            self.context,
            label=self.label,
            names=self.record["references"],
            calls=None if calls is None else calls[calls["model"] == model],
        )

    def caution(self, model: str | None = None) -> Caution | None:
        """What must be said wherever the model's genes are shown, if anything."""
        return self.verdict(model).caution

    def reference_aucs(self) -> dict[str, float]:
        """The ROC-AUC of each simple predictor that is not among the run's models, by its title."""
        areas = self.table("comparisons").groupby("reference", sort=False)["reference_auc"].first()
        gene = {BEST_GENE: self.record["references"][BEST_GENE]}
        titles = {
            name: reference_title(name, gene).removeprefix("the ")
            for name in areas.index.drop([CHANCE, WITHIN, *self.models], errors="ignore")
        }
        return {title[0].upper() + title[1:]: areas[name] for name, title in titles.items()}

    def command(self) -> str:
        """The shell command that repeats the run."""
        # A cohort that was made in Python has no files.
        read, truth = self.record["arguments"] or self.placeholder_arguments, self.record["truth"]
        train = ["plat", "train", *read, *self.settings.arguments()]
        if not truth:
            return shlex.join(train)
        simulate = ["plat", "simulate", *truth["arguments"], "--out", "simulation"]
        files = ["simulation/expression.csv", "--samples", "simulation/samples.csv", "--label", self.label]
        return f"{shlex.join(simulate)} && {shlex.join([*train[:2], *files, *self.settings.arguments()])}"

    @property
    def placeholder_arguments(self) -> list[str]:
        """Words in capitals for the files of ``plat train``, where their names are unknown or private."""
        return ["EXPRESSION", "--samples", "SHEET", "--label", self.label]

    def check(self, name: str) -> Results | None:
        """What a slow check found, if it has been run."""
        folder = self.folder / "checks" / name
        return Results(folder) if folder.is_dir() else None

    def save_check(self, name: str, record: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> None:
        """Keep a check's results with the run. Tables about single patients are named ``patients/...``."""
        self.checked("metrics.csv")
        (self.folder / "checks").mkdir(exist_ok=True)
        with staged(self.folder / "checks" / name) as draft:
            draft.mkdir()
            seal(draft, record, tables)
            delete_folder(self.folder / "checks" / name)

    def rename(self, name: str) -> "Run":
        write_record(self.folder, self.record | {"name": check_name(name)})
        return Run(self.folder)

    def delete(self) -> None:
        """Remove the run, and stop the checks that are at work on it."""
        for job in list_jobs():
            if job.subject.startswith(f"{self.id}/"):
                job.delete()
        delete_folder(self.folder)


def model_folder(name: str, classifier: "type[GeneClassifier]") -> str:
    return f"{PATIENTS}/{_MODELS}/{name}" if classifier.holds_patient_values else f"{_MODELS}/{name}"


def probability_columns(classes: list[str]) -> list[str]:
    return [f"p_{name}" for name in classes]


def default_name(cohort: Cohort) -> str:
    return " ".join(f"{cohort.name}: {cohort.label}".split())[:LONGEST_NAME]


def check_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A run's name must have 1 to {LONGEST_NAME} characters, not {len(name)}.")
    return name
