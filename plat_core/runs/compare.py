"""Set runs side by side: the settings that differ, the scores, and the top genes that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path

import pandas as pd

from plat_core.enrichment.leading_terms import list_size
from plat_core.errors import InputError
from plat_core.models.registry import model_title
from plat_core.runs.catalogue import open_run
from plat_core.runs.shared_samples import shared_samples
from plat_core.runs.store import Run

TOP_GENES = 50
_TITLES = {
    "dim": "Nodes in a branch",
    "random_state": "Seed",
    "group": "Patient column",
    "batch": "Batch column",
    "ignore": "Ignored columns",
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
        lists would share ``chance``. If either's genes come with a ``caution``, that is a last column.
    samples : DataFrame
        A row for each pair: the number of ``shared`` samples, found by their values and missing where that
        cannot be told; whether they are ``all`` of both runs; and whether they are in the ``same_classes``.
    """

    settings: pd.DataFrame
    metrics: pd.DataFrame
    overlap: pd.DataFrame
    samples: pd.DataFrame

    def describe_samples(self) -> str:
        """Say whether the scores are of the same patients, and what follows from that."""
        pairs, easier = self.samples, "a higher score may only mean an easier question."
        if pairs["all"].all():
            if pairs["same_classes"].all():
                return "The best of many tries on the same patients looks better than it will on new ones."
            return f"The patients are the same but their labels differ, so {easier}"
        sentences = [
            f"Whether runs {pair.first} and {pair.second} share samples cannot be told."
            if pd.isna(pair.shared)
            else f"Runs {pair.first} and {pair.second} share {'all their' if pair.all else f'{pair.shared:,}'} samples."
            for pair in pairs.itertuples()
            if pd.isna(pair.shared) or pair.shared
        ]
        if pairs["shared"].isna().any():
            cause = "That takes runs that were not exported without their patients, and genes in common."
            return " ".join([*sentences, cause, f"If the data differ, {easier}"])
        return " ".join([*sentences, f"The data differ, so {easier}"])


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
    samples = [
        {"first": first, "second": second} | _samples_in_common(opened[first], opened[second])
        for first, second in combinations(opened, 2)
    ]
    return Comparison(
        settings=settings[settings.nunique(axis=1) > 1].rename_axis("Setting").reset_index(),
        metrics=metrics.reset_index(["run", "name"]).reset_index(drop=True),
        overlap=_with_cautions(pd.DataFrame(overlap), opened),
        samples=pd.DataFrame(samples).astype({"shared": "Int64"}),
    )


def _with_cautions(overlap: pd.DataFrame, runs: Mapping[int, Run]) -> pd.DataFrame:
    texts = {
        number: f"Run {number}: {caution.text}" for number, run in runs.items() if (caution := run.caution())
    }
    pairs = overlap[["first", "second"]].to_numpy().tolist()
    cautions = [" ".join(texts[number] for number in pair if number in texts) for pair in pairs]
    return overlap.assign(caution=cautions) if texts else overlap


def _samples_in_common(first: Run, second: Run) -> dict[str, object]:
    if (places := shared_samples(first, second)) is None:
        return {"shared": None, "all": False, "same_classes": False}
    found = places >= 0
    own, theirs = first.cohort.labels[found], second.cohort.labels.iloc[places[found]]
    return {
        "shared": int(found.sum()),
        "all": bool(found.all() and len(found) == len(second.cohort.labels)),
        # The same division of the samples, whatever the classes are called.
        "same_classes": len(set(zip(own, theirs, strict=True))) == own.nunique() == theirs.nunique() > 0,
    }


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
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    return "default" if value is None else str(value)


def _ranked_symbols(run: Run) -> pd.Series:
    """Mean attributions, largest first. Going by symbol lets runs with different kinds of id meet."""
    scores = run.table(f"genes/{run.models[0]}").groupby("gene")["attribution"].mean()
    return scores.rename(run.symbols).groupby(level=0).max().sort_values(ascending=False, kind="stable")


def _overlap(first: pd.Series, second: pd.Series) -> dict[str, object]:
    common = first.index.intersection(second.index)
    one, other = (scores.index[scores.index.isin(common) & (scores > 0)] for scores in (first, second))
    # A sparse model may use fewer genes than the list has room for.
    top = min(list_size(TOP_GENES, len(common)), len(one), len(other))
    shared = one[:top][one[:top].isin(other[:top])]
    return {
        "common": len(common),
        "top": top,
        "shared": len(shared),
        "chance": top**2 / max(len(common), 1),
        "genes": ", ".join(shared),
    }
