"""The one analysis: audit, cross-validate, fit the final models, explain, enrich, and save as a run."""

import platform
import time
from dataclasses import asdict, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plat_core import __version__
from plat_core.data.audit import audit_cohort
from plat_core.data.cohort import Cohort
from plat_core.data.design import Design, find_design
from plat_core.data.gene_ids import map_genes
from plat_core.data.labels import default_positive, plain_form
from plat_core.data.storage import save_measurements
from plat_core.enrichment.leading_terms import enrichment_table
from plat_core.errors import InputError, name_some
from plat_core.evaluation.references import reference_columns
from plat_core.evaluation.splits import Splits, plan_resampling, split_cohort
from plat_core.evaluation.verdict import BEST_GENE, Context
from plat_core.networks.devices import describe_device
from plat_core.progress import Progress, portion, silent
from plat_core.runs.destination import choose_destination, drafted_run
from plat_core.runs.folders import seal
from plat_core.runs.model_fits import Curves, ModelFits
from plat_core.runs.settings import Settings
from plat_core.runs.store import COHORT, Run, check_name, default_name
from plat_core.runs.tables import gene_id_table, score_tables
from plat_core.threads import threads_to_suit

_LIBRARIES = ("torch", "scikit-learn", "numpy", "pandas", "scipy")
_COUNTING_BATCHES = (
    "The ROC-AUC compares samples of different batches, so its intervals and p-values count the {} batches, "
    "and not the patients."
)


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
    if not isinstance(cohort, Cohort):
        raise InputError(
            f"analyse takes a Cohort, not a {type(cohort).__name__}. Get one from read_cohort, load_cohort "
            "or a simulation's cohort."
        )
    started, settings = time.perf_counter(), settings or Settings()
    name = default_name(cohort) if name is None else check_name(name)
    folder = choose_destination(out)
    device = describe_device(settings.options.device, cells=cohort.expression.size)

    progress(0.0, "Checking the design")
    classes = _order_classes(cohort, settings.positive)
    design = find_design(cohort, group=settings.group, batch=settings.batch, ignore=settings.ignore)
    resampling, strata = plan_resampling(design, cohort.labels, leave_batch_out=settings.leave_batch_out)
    splits = split_cohort(
        cohort,
        classes=classes,
        resampling=resampling,
        folds=settings.folds,
        seed=settings.options.random_state,
    )
    left_out = design.batch_column if settings.leave_batch_out else None
    batches = None if left_out is None else design.technical[left_out]
    context = Context(
        strata=strata,
        confounders=[name for name in design.confounders if name != left_out],
        defining=design.defining,
        alike_classes=design.alike_classes,
        leaves_confounder_out=left_out in design.confounders and left_out in strata,
    )
    audit = audit_cohort(cohort, design)
    record = _describe(cohort, splits, design)
    columns = reference_columns(design, cohort.samples, left_out=left_out)
    # It holds thousands of genes of every sample, and a compendium's fits need the room.
    del design
    with threads_to_suit(cohort.expression.size), drafted_run(folder) as draft:
        fits = ModelFits(
            cohort, settings, splits, portion(progress, 0, 0.92), {} if curves is None else curves
        )
        references = fits.cross_validate(columns)
        tables, p_value = fits.finish(draft)

        progress(0.92, "Finding pathways")
        mapping = map_genes(cohort.expression.columns, cohort.symbols)
        tables["gene_ids"] = gene_id_table(mapping)
        attended = tables["hybrid/attention"].index if settings.models[0] == "bah" else None
        tables["enrichment"] = enrichment_table(
            tables[f"genes/{settings.models[0]}"], cohort.symbols, among=attended
        )
        tables["confounders"] = audit.columns
        if cohort.truth:
            tables["truth"] = cohort.truth.genes
        metrics, scores = score_tables(
            fits.probabilities,
            settings.models,
            splits,
            cohort.expression.index,
            is_confounded=bool(context.confounders),
            batches=batches,
        )
        references[BEST_GENE] = tables["gene_ids"]["label"][references[BEST_GENE]]

        progress(0.97, "Saving")
        metrics.join(pd.Series(fits.parameters, name="parameters"), on="model").to_csv(
            draft / "metrics.csv", index=False
        )
        (draft / COHORT).parent.mkdir(exist_ok=True)
        save_measurements(cohort, draft / COHORT)
        record |= {
            "name": name,
            "created": datetime.now().astimezone().isoformat(timespec="seconds"),
            "settings": asdict(settings),
            "references": references,
            "context": asdict(replace(context, p_value=p_value)),
            "findings": audit.findings,
            "matched_share": mapping.matched_share,
            "device": device,
            "seconds": round(time.perf_counter() - started, 2),
        }
        seal(draft, record, tables | scores)
    progress(1.0, "Done")
    return Run(folder)


def _order_classes(cohort: Cohort, positive: str | None) -> list[str]:
    """Of two classes, the positive one comes second."""
    classes = cohort.classes
    if len(classes) > 2:
        if positive is not None:
            raise InputError(f"A positive class needs two classes, and {cohort.label} has {len(classes)}.")
        return classes
    wanted = plain_form(default_positive(classes) if positive in (None, "") else str(positive))
    if wanted not in map(plain_form, classes):
        raise InputError(f"{cohort.label} has no class {positive!r}. It has {name_some(classes)}.")
    return sorted(classes, key=lambda name: plain_form(name) == wanted)


def _describe(cohort: Cohort, splits: Splits, design: Design) -> dict[str, Any]:
    """What the record says of the data and the software. The reader's notices name samples, so they stay out."""
    units = splits.resampling.units
    counts_batches = not np.array_equal(units, splits.groups)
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
        "design": design.notices + [_COUNTING_BATCHES.format(units.max() + 1)] * counts_batches,
        "patient_column": design.patient_column,
        "truth": cohort.truth
        and {name: value for name, value in vars(cohort.truth).items() if name != "genes"},
        "versions": {"plat": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
    }
