"""Set runs side by side: the settings that differ, the scores, and the top genes that they share."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path

import pandas as pd

from plat_core.errors import InputError
from plat_core.models.registry import model_title
from plat_core.runs.catalogue import open_run
from plat_core.runs.gene_lists import list_size
from plat_core.runs.store import Run

TOP_GENES = 50
_TITLES = {
    "dim": "Nodes in a branch",
    "random_state": "Seed",
    "group": "Patient column",
    "batch": "Batch column",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """Runs are numbered from 1, in the order given.

    Attributes
    ----------
    settings : DataFrame
        A row for each ``Setting`` that differs, and a column of text for each run.
    metrics : DataFrame
        A row for each ``run`` and ``model``, with the run's ``name``.
    overlap : DataFrame
        A row for each pair ``first`` and ``second``. Of the genes that are ``common`` to the two, each
        run's first model has its ``top`` ones; ``shared`` of them are the same ``genes``, where two random
        lists would share ``chance``.
    """

    settings: pd.DataFrame
    metrics: pd.DataFrame
    overlap: pd.DataFrame


def compare_runs(runs: Sequence[Run | Path | str]) -> Comparison:
    """Compare two or more runs, each given as ``open_run`` takes it."""
    if len(runs) < 2:
        raise InputError(f"A comparison needs at least two runs, not {len(runs)}.")
    opened = {number: open_run(run) for number, run in enumerate(runs, start=1)}
    settings = pd.DataFrame({f"Run {number}": _settings(run) for number, run in opened.items()}).fillna("")
    metrics = pd.concat(
        {(number, run.name): run.metrics for number, run in opened.items()}, names=["run", "name"]
    )
    rankings = {number: _ranked_symbols(run) for number, run in opened.items()}
    overlap = [
        {"first": first, "second": second} | _overlap(rankings[first], rankings[second])
        for first, second in combinations(opened, 2)
    ]
    return Comparison(
        settings=settings[settings.nunique(axis=1) > 1].rename_axis("Setting").reset_index(),
        metrics=metrics.reset_index(["run", "name"]).reset_index(drop=True),
        overlap=pd.DataFrame(overlap),
    )


def _settings(run: Run) -> dict[str, str]:
    record, chosen = run.record, asdict(run.settings)
    options = chosen.pop("options")
    # The positive class shows in the classes' order. The folds and the device are as they turned out.
    del chosen["positive"]
    found = (
        {
            "data": record["cohort"],
            "simulation": " ".join(record["truth"]["arguments"]) if record["truth"] else "none",
            "label": run.label,
            "classes": ", ".join(
                f"{name} ({size:,})" for name, size in zip(run.classes, record["class_sizes"], strict=True)
            ),
            "genes": f"{record['genes']:,}",
            "scale": record["scale"],
        }
        | chosen
        | options
        | {
            "models": ", ".join(map(model_title, run.models)),
            "folds": record["folds"],
            "device": record["device"],
        }
    )
    return {
        _TITLES.get(name, name.replace("_", " ").capitalize()): _as_text(value)
        for name, value in found.items()
    } | {f"Version of {name}": version for name, version in record["versions"].items()}


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "default" if value is None else str(value)


def _ranked_symbols(run: Run) -> pd.Series:
    """Mean attributions, largest first. Going by symbol lets runs with different kinds of id meet."""
    scores = run.table(f"genes/{run.models[0]}").groupby("gene")["attribution"].mean()
    return scores.rename(run.symbols).groupby(level=0).max().sort_values(ascending=False, kind="stable")


def _overlap(first: pd.Series, second: pd.Series) -> dict[str, object]:
    common = first.index.intersection(second.index)
    top = list_size(TOP_GENES, len(common)) if len(common) else 0
    # A sparse model may use fewer genes than the list has room for.
    one, other = (scores.index[scores.index.isin(common) & (scores > 0)][:top] for scores in (first, second))
    shared = one[one.isin(other)]
    return {
        "common": len(common),
        "top": top,
        "shared": len(shared),
        "chance": len(one) * len(other) / max(len(common), 1),
        "genes": ", ".join(shared),
    }
