"""The fewest genes that predict as well as all of them."""

import numpy as np
import pandas as pd

from plat_core.errors import name_some
from plat_core.runs.checks.trial import Findings, Trial
from plat_core.runs.folders import Results
from plat_core.runs.gene_lists import gene_table
from plat_core.runs.store import Run

MARGIN = 0.01
"""A panel is as good as all genes if its AUC is at most this much lower."""


def measure(trial: Trial) -> Findings:
    from plat_core.evaluation.panel import panel_order, score_panels

    run = trial.run
    curve, orders, picked = score_panels(
        trial.model, trial.options, run.splits, margin=MARGIN, progress=trial.progress
    )
    tables = [gene_table(run, trial.model, name) for name in run.explained_classes]
    final = tables[0].index[panel_order(np.array([table["attribution"] for table in tables]))]
    fits = [final[: curve["genes"].max()], *map(trial.names, orders)]
    ranks = [(fit, rank, gene) for fit, genes in enumerate(fits) for rank, gene in enumerate(genes, start=1)]
    record = {"roc_auc": curve["roc_auc"][0] - curve["change"][0], "picked": picked}
    return record, {"curve": curve, "ranks": pd.DataFrame(ranks, columns=["fold", "rank", "gene"])}


def smallest_panel(results: Results) -> int | None:
    """The fewest genes that are as good as all, if any panel is."""
    curve = results.table("curve")
    good = curve.loc[curve["change"] >= -MARGIN, "genes"]
    return int(good.min()) if len(good) else None


def panel_genes(run: Run, results: Results, size: int) -> pd.DataFrame:
    """The final model's panel: ``rank``, ``gene``, ``label``, and the share of ``folds`` that chose it."""
    ranks = results.table("ranks")
    chosen = ranks[ranks["rank"] <= size]
    # Fold 0 is the final model.
    final, votes = chosen[chosen["fold"] == 0], chosen.loc[chosen["fold"] > 0, "gene"].value_counts()
    return final[["rank", "gene"]].assign(
        label=final["gene"].map(run.gene_labels),
        folds=final["gene"].map(votes).fillna(0) / ranks["fold"].max(),
    )


def readings(run: Run, results: Results) -> list[str]:
    curve, whole, size = (
        results.table("curve").set_index("genes"),
        results.record["roc_auc"],
        smallest_panel(results),
    )
    if run.caution(results.record["model"]):
        return ["From this run, no panel can be recommended."]
    if size is None:
        found = f"No panel of up to {curve.index.max()} genes is as good as all genes (AUC {whole:.3f})."
    else:
        count = "1 gene is" if size == 1 else f"{size} genes are"
        genes = name_some(panel_genes(run, results, size)["label"])
        found = f"{count} as good as all genes on this curve, to within {MARGIN} of the AUC ({genes})."
    if not (picked := results.record.get("picked")):
        return [found, "Run the check again for the score to expect of a panel that is picked so."]
    return [
        found,
        f"With its size picked on other patients, a panel scores {picked['roc_auc']:.3f} against {whole:.3f} for "
        f"all genes (difference {picked['change_low']:+.3f} to {picked['change_high']:+.3f}).",
    ]
