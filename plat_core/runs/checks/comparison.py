"""The publication's comparison: PLAT's genes against those to which SHAP gives most in an MLP."""

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from plat_core.enrichment.leading_terms import list_size
from plat_core.runs.checks.shap_values import explain_patients, mean_sizes, ranked_genes
from plat_core.runs.checks.trial import Findings, Trial
from plat_core.runs.folders import Results
from plat_core.runs.gene_lists import background, published_list, ranking
from plat_core.runs.store import Run

MLP, NODES, WHOLE = "The MLP's SHAP", "PLAT's top nodes", "PLAT's attribution"
CAVEAT = "Both networks learn from the same patients, so they can agree even without a signal."
_PUBLISHED_SIZE = 300


def measure(trial: Trial, *, samples: int) -> Findings:
    from plat_core.evaluation.validation import fit_fold

    run = trial.run
    trial.progress(0.0, "Training an MLP")
    model = (
        run.model("mlp") if "mlp" in run.models else fit_fold("mlp", trial.options, run.splits.whole()).model
    )
    rows, _, found = explain_patients(trial, model, samples=samples)
    genes = mean_sizes(found, trial.names(run.preprocessor.kept_), run.explained_classes)
    return {"samples": len(rows), "error": found.error}, {"genes": genes}


def compared_lists(run: Run, results: Results, of_class: str) -> dict[str, list[str]]:
    """The MLP's list, PLAT's as published, and as many genes as the MLP's by PLAT's own attribution."""
    size = list_size(_PUBLISHED_SIZE, len(background(run)))
    return {
        MLP: ranked_genes(results, of_class).index[:size].tolist(),
        NODES: published_list(run, of_class=of_class).top().index.tolist(),
        WHOLE: ranking(run, model="plat", of_class=of_class).top(size).index.tolist(),
    }


def overlap(first: list[str], second: list[str], genes: int) -> dict[str, float]:
    """The genes ``shared``, ``jaccard`` and ``overlap`` coefficient, each with its mean for random lists."""
    sizes = len(first), len(second)
    counts = np.arange(min(sizes) + 1)
    measures = {
        "shared": counts,
        "jaccard": counts / np.maximum(sum(sizes) - counts, 1),
        "overlap": counts / max(min(sizes), 1),
    }
    chances, shared = hypergeom.pmf(counts, genes, *sizes), len(set(first) & set(second))
    found = {name: float(values[shared]) for name, values in measures.items()}
    by_chance = {f"chance_{name}": float(values @ chances) for name, values in measures.items()}
    return found | by_chance | {"p_value": float(chances[shared:].sum())}


def overlaps(run: Run, results: Results, of_class: str) -> pd.DataFrame:
    """A row for each of PLAT's lists, with its number of ``genes`` and its ``overlap`` with the MLP's."""
    lists, genes = compared_lists(run, results, of_class), len(background(run))
    rows = [
        {"list": name, "genes": len(lists[name])} | overlap(lists[name], lists[MLP], genes)
        for name in (NODES, WHOLE)
    ]
    return pd.DataFrame(rows)


def readings(run: Run, results: Results) -> list[str]:
    return [line for name in run.explained_classes for line in read_class(run, results, name)] + [CAVEAT]


def read_class(run: Run, results: Results, of_class: str) -> list[str]:
    about = f" for {of_class}" if len(run.classes) > 2 else ""
    return [
        f"{row.list}{about}: {row.shared:.0f} of {row.genes} genes are on the MLP's SHAP list, "
        f"{'more than' if row.p_value < 0.05 else 'not clearly more than'} chance would give "
        f"(Jaccard {row.jaccard:.3f} against {row.chance_jaccard:.3f}; overlap {row.overlap:.2f} against "
        f"{row.chance_overlap:.2f})."
        for row in overlaps(run, results, of_class).itertuples()
    ]
