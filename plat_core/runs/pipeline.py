"""The one analysis: audit, cross-validate, fit the final models, explain, enrich, and save as a run."""

import platform
import time
from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from plat_core import __version__
from plat_core.data.audit import audit_cohort
from plat_core.data.cohort import Cohort
from plat_core.data.design import Design, column_values, find_design
from plat_core.data.gene_ids import map_genes
from plat_core.data.labels import default_positive, plain_form
from plat_core.data.preprocessing import spread
from plat_core.data.resemblance import describe
from plat_core.data.storage import save_measurements
from plat_core.errors import InputError, name_some
from plat_core.evaluation.references import encode_columns, predict_from_best_gene, predict_from_columns
from plat_core.evaluation.splits import Fold, Splits, split_cohort
from plat_core.evaluation.validation import fit_fold
from plat_core.evaluation.verdict import BATCH, BEST_GENE, COLUMNS
from plat_core.explanation.genes import describe_genes
from plat_core.models.base import GeneClassifier
from plat_core.models.registry import model_title
from plat_core.networks.devices import describe_device
from plat_core.paths import staged
from plat_core.progress import Progress, silent
from plat_core.runs.fitted import save_fitted
from plat_core.runs.folders import seal
from plat_core.runs.settings import Settings
from plat_core.runs.store import COHORT, PROFILE, Run, check_name, default_name, model_folder, new_run_folder
from plat_core.runs.tables import enrichment_table, gene_id_table, score_tables
from plat_core.runs.views import VIEWS, Views
from plat_core.threads import threads_to_suit

_LIBRARIES = ("torch", "scikit-learn", "numpy", "pandas", "scipy")
_TRAINING_SHARE = 0.92
_PROFILE_SAMPLES_PER_CLASS = 300

Curves = dict[str, dict[str, list[float]]]
"""Training loss by epoch, for each model and each of its fits."""


def analyse(
    cohort: Cohort,
    settings: Settings | None = None,
    *,
    name: str | None = None,
    out: Path | str | None = None,
    progress: Progress = silent,
    curves: Curves | None = None,
) -> Run:
    """Analyse a cohort, and save the result as a run.

    Parameters
    ----------
    name : str, optional
        By default the cohort's name and its label.
    out : path, optional
        A new or empty folder. By default the run goes under ``PLAT_HOME``, where the dashboard finds it.
    curves : dict, optional
        Filled with the loss curves as they grow.
    """
    started, settings = time.perf_counter(), settings or Settings()
    name = default_name(cohort) if name is None else check_name(name)
    folder = new_run_folder() if out is None else Path(out).absolute()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{out} already exists, and a run never replaces other files. Choose a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    device = describe_device(settings.options.device)

    progress(0.0, "Checking the design")
    design = find_design(cohort, group=settings.group, batch=settings.batch)
    splits = _split(cohort, design, settings)
    audit = audit_cohort(cohort, design)
    with threads_to_suit(cohort.expression.size), staged(folder) as draft:
        draft.mkdir(mode=0o700)
        training = _Training(cohort, settings, splits, progress, {} if curves is None else curves)
        references = training.cross_validate(design)
        tables = training.finish(draft)

        progress(_TRAINING_SHARE, "Finding pathways")
        mapping = map_genes(cohort.expression.columns, cohort.symbols)
        tables["gene_ids"] = gene_id_table(mapping)
        genes = tables[f"genes/{settings.models[0]}"]
        if settings.models[0] == "bah":
            genes = genes[genes["gene"].isin(tables["hybrid/attention"].index)]
        tables["enrichment"] = enrichment_table(genes, cohort.symbols)
        tables["confounders"] = audit.columns
        if cohort.truth:
            tables["truth"] = cohort.truth.genes
        metrics, scores = score_tables(
            training.probabilities, settings.models, splits, cohort.expression.index
        )
        references[BEST_GENE] = tables["gene_ids"]["label"][references[BEST_GENE]]

        progress(0.97, "Saving")
        metrics.join(pd.Series(training.parameters, name="parameters"), on="model").to_csv(
            draft / "metrics.csv", index=False
        )
        (draft / COHORT).parent.mkdir(exist_ok=True)
        save_measurements(cohort, draft / COHORT)
        record = _describe(cohort, splits, design) | {
            "name": name,
            "created": datetime.now().astimezone().isoformat(timespec="seconds"),
            "settings": asdict(settings),
            "references": references,
            "findings": audit.findings,
            "matched_share": mapping.matched_share,
            "device": device,
            "seconds": round(time.perf_counter() - started, 2),
        }
        seal(draft, record, tables | scores)
    progress(1.0, "Done")
    return Run(folder)


def _split(cohort: Cohort, design: Design, settings: Settings) -> Splits:
    classes = cohort.classes
    if settings.positive is not None and len(classes) > 2:
        raise InputError(f"A positive class needs two classes, and {cohort.label} has {len(classes)}.")
    if len(classes) == 2:
        positive = plain_form(settings.positive or default_positive(classes))
        if positive not in map(plain_form, classes):
            raise InputError(
                f"{cohort.label} has no class {settings.positive!r}. It has {name_some(classes)}."
            )
        classes.sort(key=lambda name: plain_form(name) == positive)
    batches = None
    if settings.leave_batch_out:
        if design.batch_column is None:
            raise InputError("No column of the sheet looks like a batch. Name the batch column.")
        batches = column_values(cohort.samples[design.batch_column], categories=True)
    seed = settings.options.random_state
    return split_cohort(
        cohort, classes=classes, groups=design.groups, folds=settings.folds, seed=seed, batches=batches
    )


def _save_profile(whole: Fold, path: Path) -> None:
    targets = whole.training_targets
    rows = np.concatenate(
        [
            spread(np.flatnonzero(targets == target), _PROFILE_SAMPLES_PER_CLASS)
            for target in np.unique(targets)
        ]
    )
    profile = describe(whole.preprocessor.transform(whole.splits.values, rows=rows), targets[rows])
    save_file({name: np.ascontiguousarray(array) for name, array in vars(profile).items()}, path)


def _describe(cohort: Cohort, splits: Splits, design: Design) -> dict[str, Any]:
    """What the record says of the data and the software. The reader's notices name samples, so they stay out."""
    return {
        "cohort": cohort.name,
        "credit": cohort.credit,
        "arguments": cohort.arguments,
        "scale": cohort.scale,
        "label": cohort.label,
        "classes": splits.classes,
        "class_sizes": np.bincount(splits.targets),
        "patients": len(np.unique(splits.groups)),
        "genes": cohort.expression.shape[1],
        "folds": len(splits),
        "design": design.notices,
        "truth": cohort.truth
        and {name: value for name, value in vars(cohort.truth).items() if name != "genes"},
        "versions": {"plat": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
    }


@dataclass
class _Training:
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

    def cross_validate(self, design: Design) -> dict[str, str]:
        """Fill ``probabilities`` for the models and the references, and name what each reference used."""
        batch = [design.batch_column] if design.batch_column else []
        columns = {BATCH: batch, COLUMNS: [column for column in design.covariates if column not in batch]}
        encoded = {
            name: encode_columns(self.cohort.samples, chosen, categories=name == BATCH)
            for name, chosen in columns.items()
            if chosen
        }
        best_genes: Counter[int] = Counter()
        for number, fold in enumerate(self.splits, start=1):
            tested = {}
            for name, views in self.views.items():
                model = self._fit(name, fold, f"Fold {number}")
                tested[name] = model.predict_proba(fold.test_values)
                views.see_fold(model, fold)
                del model
            if "ridge" not in tested:
                tested["ridge"] = fit_fold("ridge", self.settings.options, fold).model.predict_proba(
                    fold.test_values
                )
            tested[BEST_GENE], gene = predict_from_best_gene(fold)
            best_genes[gene] += 1
            tested |= {name: predict_from_columns(fold, values) for name, values in encoded.items()}
            for name, probabilities in tested.items():
                shape = len(self.splits.targets), len(self.splits.classes)
                self.probabilities.setdefault(name, np.empty(shape))[fold.test_rows] = probabilities
        commonest = self.cohort.expression.columns[best_genes.most_common(1)[0][0]]
        return {BEST_GENE: commonest} | {name: name_some(columns[name]) for name in encoded}

    def finish(self, folder: Path) -> dict[str, pd.DataFrame]:
        """Fit and save the final models, and give the tables that explain them."""
        whole, tables = self.splits.whole(), {}
        save_fitted(whole.preprocessor, folder / "preprocessor")
        _save_profile(whole, folder / PROFILE)
        for name, views in self.views.items():
            model = self._fit(name, whole, "Final model")
            save_fitted(model, folder / model_folder(name, type(model)))
            self.parameters[name] = getattr(model, "n_parameters_", None)
            genes = self.cohort.expression.columns
            tables[f"genes/{name}"] = describe_genes(
                model.attributions_, self.probabilities[name], whole, genes
            )
            tables |= views.tables(model, whole)
            del model
        if self.searches:
            tables["search"] = pd.concat(self.searches, ignore_index=True)
        losses = [
            (name, fit, epoch, loss)
            for name, fits in self.curves.items()
            for fit, curve in fits.items()
            for epoch, loss in enumerate(curve, start=1)
        ]
        return tables | {"losses": pd.DataFrame(losses, columns=["model", "fit", "epoch", "loss"])}

    def _fit(self, name: str, fold: Fold, title: str) -> GeneClassifier:
        fits, shown = (len(self.splits) + 1) * len(self.views), 0.0

        def monitor(share: float, losses: Any) -> None:
            nonlocal shown
            # Reading the losses makes the host wait for a GPU, so it is done only a few times a second.
            if losses is not None and (share >= 1 or time.monotonic() - shown > 0.15):
                self.curves.setdefault(name, {})[title] = losses.mean(0).tolist()
                shown = time.monotonic()
            self.progress(_TRAINING_SHARE * (self.fits_done + share) / fits, f"{title}, {model_title(name)}")

        monitor(0.0, None)
        fit = fit_fold(name, self.settings.options, fold, monitor)
        self.fits_done += 1
        if fit.search is not None:
            self.searches.append(fit.search.assign(fit=title))
        return fit.model
