"""BAH's controls that need refits: no attention, another seed, and two halves of the patients."""

import pandas as pd

from plat_core.runs.checks.trial import Findings, Trial
from plat_core.runs.folders import Results
from plat_core.runs.store import Run


def measure(trial: Trial) -> Findings:
    from plat_core.explanation.hybrid import run_controls

    run = trial.run
    weights = run.table("hybrid/attention")["weight"]
    return {}, run_controls(
        run.splits,
        trial.options,
        fused=run.probabilities(trial.model),
        attention=weights.set_axis(pd.Index(run.genes).get_indexer(weights.index)),
        progress=trial.progress,
    )


def readings(run: Run, results: Results) -> list[str]:
    whole = run.table("hybrid/ablation").set_index("part")["roc_auc"]["fused"]
    without = results.table("ablation")["roc_auc"].item()
    return [f"Without its attention, BAH's AUC is {without:.3f}, against {whole:.3f} with it."] + [
        f"Two {row.between} share {row.shared:.0f} of the {row.top} genes that get most attention; "
        f"random lists would share {row.chance:.1f}."
        for row in results.table("agreement").itertuples()
    ]
