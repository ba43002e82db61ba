"""What the model loses without its top genes or its parts, and how its list fares against random lists."""

from plat_core.runs.checks.trial import Findings, Trial
from plat_core.runs.folders import Results
from plat_core.runs.store import Run


def measure(trial: Trial) -> Findings:
    from plat_core.explanation.controls import run_controls

    tables = run_controls(
        trial.model, trial.options, trial.run.splits, top=trial.top, progress=trial.progress
    )
    first = tables["removal"].iloc[0]
    return {"top": trial.top, "roc_auc": first["roc_auc"] - first["change"]}, tables


def readings(run: Run, results: Results) -> list[str]:
    return [
        read_removal(results),
        read_lists(results),
        *(read_parts(results) if results.has("parts") else []),
    ]


def read_removal(results: Results) -> str:
    top, whole = results.record["top"], results.record["roc_auc"]
    row = results.table("removal").set_index("genes").loc[top]
    reading = (
        f"Without its top {top} genes the model's AUC {_change(whole, row['roc_auc'])}; without "
        f"{top} random genes it is {row['random_auc']:.3f}."
    )
    if row["change_high"] < 0:
        return f"{reading} It needs them."
    if row["low"] > 0.5:
        return (
            f"{reading} Other genes carry the same signal, and the gap between the classes' scores goes "
            f"to {row['separation']:.0%} (random: {row['random_separation']:.0%})."
        )
    return f"{reading} That is no clear loss."


def read_lists(results: Results) -> str:
    lists = results.table("lists")
    own, random = lists.loc[lists["own"], "roc_auc"].item(), lists.loc[~lists["own"], "roc_auc"]
    as_good = int((random >= own).sum())
    meaning = (
        "The list is better than genes picked at random."
        if as_good < 0.05 * len(random)
        else "So predicting well does not show that these particular genes matter."
    )
    return (
        f"A simple model on the top {results.record['top']} genes has an AUC of {own:.3f}. Of {len(random)} "
        f"random lists of that size, {as_good or 'none'} did as well (median {random.median():.3f}). "
        f"{meaning}"
    )


def read_parts(results: Results) -> list[str]:
    parts, whole = results.table("parts"), results.record["roc_auc"]
    uniform, branches = parts.iloc[0], parts.iloc[1:]
    lines = [
        f"With uniform attention the AUC {_change(whole, uniform['roc_auc'])}: "
        + (
            "the learnt attention helps."
            if uniform["change_high"] < 0
            else "the prediction does not rest on attention."
        )
    ]
    if len(branches):
        needed = int((branches["change_high"] < 0).sum())
        meaning = (
            f"{needed} of {len(branches)} are clearly missed."
            if needed
            else "the others make up for any one."
        )
        ends = dict.fromkeys(f"{area:.3f}" for area in branches["roc_auc"].agg(["min", "max"]))
        lines.append(f"Without one branch the AUC is {' to '.join(ends)}: {meaning}")
    return lines


def _change(before: float, after: float) -> str:
    start, end = f"{before:.3f}", f"{after:.3f}"
    return f"stays at {end}" if start == end else f"goes from {start} to {end}"
