"""Which explainer finds the truth: a simulation's own, or one planted in the cohort under shuffled labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from plat_core.explanation.genes import CALLED_FDR
from plat_core.explanation.planting import plant_signal
from plat_core.explanation.recovery import true_genes
from plat_core.runs.checks.trial import Findings, Trial
from plat_core.runs.folders import Results
from plat_core.runs.gene_lists import background
from plat_core.runs.store import Run

EXPLAINERS = {
    "attribution": "Attribution",
    "marker": "Marker rank",
    "shap": "SHAP",
    "mlp_shap": "SHAP of an MLP",
    "nodes": "Node weights",
    "t_test": "t-test",
}
PLANTED = "Planted genes"


def measure(trial: Trial, *, repeats: int) -> Findings:
    from plat_core.explanation.explainers import rank_with_each, score_rankings

    run, generator, curves, calls = trial.run, trial.generator(), [], []
    splits, truths = run.splits, {}
    if run.planted_genes:
        columns = pd.Index(run.genes)
        truths = {
            title: np.flatnonzero(columns.isin(genes))
            for title, genes in true_genes(run.table("truth")).items()
        }
    for repeat in range(repeats):
        trial.progress(repeat / repeats, f"Repeat {repeat + 1} of {repeats}")
        if not run.planted_genes:
            splits, truths[PLANTED] = plant_signal(run.splits, genes=trial.top, generator=generator)
        options = replace(trial.options, random_state=int(generator.integers(2**31)))
        rankings, called = rank_with_each(trial.model, options, splits)
        longest = min(max(4 * trial.top, 2 * len(truths[PLANTED])), len(background(run)))
        curves += [
            score_rankings(rankings, true, longest=longest).assign(truth=title)
            for title, true in truths.items()
        ]
        calls += [
            (by, len(genes), np.isin(genes, truths[PLANTED], invert=True).sum())
            for by, genes in called.items()
        ]
    means = pd.concat(curves).groupby(["truth", "explainer", "genes"], as_index=False, sort=False).mean()
    record = {"top": trial.top, "true_genes": len(truths[PLANTED]), "genes": len(background(run))}
    return record, {"curves": means, "calls": pd.DataFrame(calls, columns=["by", "called", "false"])}


def scores_at_top(results: Results, truth: str = PLANTED) -> pd.DataFrame:
    """Each explainer's ``precision`` and ``recall`` in its top genes, best first."""
    curves = results.table("curves")
    rows = curves[(curves["truth"] == truth) & (curves["genes"] == results.record["top"])]
    return rows.set_index("explainer")[["precision", "recall"]].sort_values(
        "precision", ascending=False, kind="stable"
    )


def readings(run: Run, results: Results) -> list[str]:
    record, calls = results.record, results.table("calls").query("by == 'attribution'")
    shares = ", ".join(
        f"{EXPLAINERS[name]} {share:.0%}" for name, share in scores_at_top(results)["precision"].items()
    )
    where = (
        "that the simulation planted" if run.planted_genes else "planted in this cohort under shuffled labels"
    )
    lines = [
        f"With {record['true_genes']} genes {where}, the true share of each top {record['top']} is: "
        f"{shares}. Chance gives {record['true_genes'] / record['genes']:.0%}."
    ]
    if calls["called"].any():
        lines.append(
            f"At an estimated FDR of {CALLED_FDR}, attribution called {calls['called'].mean():.0f} genes, of "
            f"which {calls['false'].sum() / calls['called'].sum():.0%} were not planted."
        )
    return lines
