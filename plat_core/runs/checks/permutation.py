"""The label-permutation test: what the whole cross-validation scores under shuffled labels."""

import pandas as pd

from plat_core.evaluation.metrics import roc_auc
from plat_core.runs.checks.trial import Findings, Trial
from plat_core.runs.folders import Results
from plat_core.runs.store import Run


def measure(trial: Trial, *, shuffles: int) -> Findings:
    from plat_core.evaluation.validation import cross_validate

    splits, generator, areas = trial.run.splits, trial.generator(), []
    observed = roc_auc(splits.targets, trial.run.probabilities(trial.model), splits.folds)
    for done in range(shuffles):
        trial.progress(done / shuffles, f"Shuffle {done + 1} of {shuffles}")
        shuffled = splits.shuffled(generator)
        probabilities = cross_validate(trial.model, trial.options, shuffled)
        areas.append(roc_auc(shuffled.targets, probabilities, shuffled.folds))
    # The real labels count as one of the shuffles, so that the p-value is never 0.
    p_value = (1 + sum(area >= observed for area in areas)) / (1 + shuffles)
    return {"observed": observed, "p_value": p_value}, {"shuffles": pd.DataFrame({"roc_auc": areas})}


def readings(run: Run, results: Results) -> list[str]:
    areas, observed = results.table("shuffles")["roc_auc"], results.record["observed"]
    as_good = int((areas >= observed).sum())
    floor = "" if as_good else ", the least that this many shuffles can give"
    return [
        f"{as_good or 'None'} of {len(areas)} shuffles of the labels{run.context.among} reached the real AUC of "
        f"{observed:.2f} (p = {results.record['p_value']:.2g}{floor}). They scored {areas.min():.2f} to "
        f"{areas.max():.2f}."
    ]
