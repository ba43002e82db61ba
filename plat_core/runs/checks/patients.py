"""Whether more patients would help."""

from plat_core.runs.checks.trial import Findings, Trial
from plat_core.runs.folders import Results
from plat_core.runs.store import Run

_FLAT, _UNCERTAIN = 0.01, 0.05
_CLEARLY_FEWER = 0.75


def measure(trial: Trial, *, repeats: int) -> Findings:
    from plat_core.evaluation.panel import learning_curve

    whole = trial.run.probabilities(trial.model)
    curve = learning_curve(
        trial.model, trial.options, trial.run.splits, whole=whole, repeats=repeats, progress=trial.progress
    )
    return {}, {"curve": curve}


def readings(run: Run, results: Results) -> list[str]:
    curve = results.table("curve")
    everyone = curve.iloc[-1]
    # Each class keeps a few patients, so a small cohort's points may all be near its full size.
    fewer = curve[curve["patients"] <= _CLEARLY_FEWER * everyone["patients"]]
    if fewer.empty:
        return [
            "There are too few patients to leave many out, so the curve cannot say whether more would help."
        ]
    half = fewer.loc[(fewer["share"] - 0.5).abs().idxmin()]
    if run.caution(results.record["model"]):
        meaning = (
            "Neither shows a signal that can be trusted, so the curve cannot say how many patients would."
        )
    elif half["change_high"] < 0:
        meaning = "It is still rising, so more patients would likely help."
    elif half["change"] > -_FLAT and half["change_low"] > -_UNCERTAIN:
        meaning = "It has levelled off, so more patients of this kind would likely add little."
    else:
        meaning = "It may still be rising, but the difference is within the noise."
    return [
        f"The AUC is {half['roc_auc']:.3f} from {half['patients']:.0f} training patients and "
        f"{everyone['roc_auc']:.3f} from {everyone['patients']:.0f}. {meaning}"
    ]
