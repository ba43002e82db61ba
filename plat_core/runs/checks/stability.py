"""Which genes come back with other seeds and other patients."""

import pandas as pd

from plat_core.runs.checks.trial import Findings, Trial
from plat_core.runs.folders import Results
from plat_core.runs.store import Run


def measure(trial: Trial, *, repeats: int) -> Findings:
    from plat_core.explanation.stability import measure_stability

    returns, agreement = measure_stability(
        trial.model, trial.options, trial.run.splits, top=trial.top, repeats=repeats, progress=trial.progress
    )
    returns.insert(0, "gene", trial.names(returns.pop("column")))
    return {"top": trial.top}, {"returns": returns, "agreement": agreement}


def mean_agreement(results: Results) -> pd.DataFrame:
    """``shared``, ``length`` and ``chance`` over all pairs and classes, indexed by what was compared."""
    return results.table("agreement").groupby("between", sort=False)[["shared", "length", "chance"]].mean()


def readings(run: Run, results: Results) -> list[str]:
    seeds, halves, t_test = (mean_agreement(results).loc[name] for name in ("seeds", "halves", "t_test"))
    each = ", on average over the classes" if len(run.classes) > 2 else ""
    steady = seeds["shared"] >= 0.8 * seeds["length"]
    if not seeds["length"]:
        return ["The model uses no gene at all, so none can come back."]
    return [
        f"Two seeds share {seeds['shared']:.0f} of their top {seeds['length']:.0f} genes{each}: the list "
        + ("owes little to the random start." if steady else "depends much on the random start."),
        f"Two separate halves of the patients share {halves['shared']:.0f} of their top "
        f"{halves['length']:.0f} genes{each}, where a t-test's lists share {t_test['shared']:.0f} and random "
        f"lists {halves['chance']:.1f}. This is the better guide to what another cohort would repeat.",
    ]
