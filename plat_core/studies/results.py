"""A study's tables, from whichever of its tasks are done."""

import itertools
from functools import cached_property
from os import PathLike

import numpy as np
import pandas as pd

from plat_core.evaluation.metrics import METRICS
from plat_core.paths import staged, user_path
from plat_core.studies import published
from plat_core.studies.folder import TABLES, TASKS, read_record
from plat_core.studies.outcomes import load_outcome
from plat_core.studies.protocols import AXES, CEILING
from plat_core.studies.statistics import paired_test, samples_for

SIZES = ["branches", "dim", "heads"]
MEASURES = {
    "fresh_roc_auc": "ROC-AUC, fresh samples",
    "fresh_accuracy": "Accuracy, fresh samples",
    "fresh_balanced_accuracy": "Balanced accuracy, fresh samples",
    **METRICS,
    "planted_recovery": "Planted genes recovered",
    "difference_recovery": "Most different genes recovered",
}
WANTED_AUCS = (0.8, 0.85, 0.9, 0.95)


class StudyResults:
    """The study in a folder, finished or not. Each table is a DataFrame, which is empty if it does not apply.

    Attributes
    ----------
    study : Study
    scores : DataFrame
        A row for each scenario, seed and model.
    search : DataFrame
        The cross-validated ROC-AUC of each scenario, seed and size.
    notices : list of str
        What was left out.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = user_path(folder)
        self.study = read_record(self.folder).study
        self.axes = list(AXES) if self.study.scenarios else []
        paths = sorted((self.folder / TASKS).glob("[!.]*.json"))
        outcomes = [outcome for path in paths if (outcome := load_outcome(path, arrays=False))]
        self.notices = [notice for outcome in outcomes for notice in outcome.notices]
        self.scores = self._gather([row for outcome in outcomes for row in outcome.scores], [])
        self.search = self._gather([row for outcome in outcomes for row in outcome.search], SIZES)

    @property
    def finished(self) -> bool:
        return read_record(self.folder).finished

    @property
    def measures(self) -> list[str]:
        return [measure for measure in MEASURES if measure in self.scores]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each scenario's and model's means and standard deviations over seeds, and the published ones."""
        if self.scores.empty:
            return pd.DataFrame()
        groups = self.scores.groupby([*self.axes, "model"], sort=False)
        means, spreads = groups[self.measures].mean(), groups[self.measures].std().add_suffix("_sd")
        sizes = groups["parameters"].median().astype(float).round().astype("Int64")
        summary = pd.concat([groups.size().rename("seeds"), sizes, means, spreads], axis=1).reset_index()
        if self.study.name not in ("search", "ablation", "compare", "breast"):
            return summary
        theirs = [
            published.SCORES.get((row.get("p"), row["model"]), {}) if comparable(row) else {}
            for row in summary.to_dict("records")
        ]
        return summary.join(pd.DataFrame(theirs).add_prefix("published_"))

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A paired Wilcoxon test over seeds for each pair of models in each scenario."""
        tested = ["roc_auc", "fresh_roc_auc", *["fresh_accuracy"] * (self.study.name == "sparsity")]
        rows = []
        for place, scores in self._scenarios(self.scores):
            models = [model for model in scores["model"].unique() if model != CEILING]
            for measure in (measure for measure in tested if measure in scores):
                by_seed = scores.pivot(index="seed", columns="model", values=measure)
                for other, model in itertools.combinations(models, 2):
                    test = paired_test(by_seed[model], by_seed[other])
                    rows.append(place | {"measure": measure, "model": model, "against": other} | test)
        return pd.DataFrame(rows)

    @cached_property
    def ablation(self) -> pd.DataFrame:
        """The search's ROC-AUC by branches and by heads, over all other sizes, each tested against one."""
        rows = []
        for place, search in self._scenarios(self.search):
            for size in ("branches", "heads"):
                by_seed = search.pivot_table(index="seed", columns=size, values="roc_auc")
                for value, areas in by_seed.items():
                    theirs = published.ABLATION.get((place["p"], size, value)) if comparable(place) else None
                    row = {"size": size, "value": value, "roc_auc": areas.mean(), "roc_auc_sd": areas.std()}
                    test = paired_test(areas, by_seed[1]) if value != 1 and 1 in by_seed else {}
                    rows.append(place | row | {"published_roc_auc": theirs or np.nan} | test)
        return pd.DataFrame(rows)

    @cached_property
    def samples_needed(self) -> pd.DataFrame:
        return pd.concat(map(self.samples_needed_for, WANTED_AUCS), ignore_index=True)

    def samples_needed_for(self, wanted: float) -> pd.DataFrame:
        """The cohort size at which each model of a sweep reaches a mean ROC-AUC on fresh samples.

        ``reach`` is ``about`` where the size is interpolated, ``at most`` or ``over`` where it lies beyond
        the sizes that were tried, and ``never`` where the ceiling is lower than what is wanted.
        """
        rows = []
        if self.study.name == "sweep" and not self.summary.empty:
            others = [axis for axis in AXES if axis != "n"]
            for values, summary in self.summary.groupby(others):
                curves = summary.pivot(index="n", columns="model", values="fresh_roc_auc")
                place = dict(zip(others, values, strict=True)) | {"wanted_roc_auc": wanted}
                for model in summary["model"][summary["model"] != CEILING].unique():
                    reach, n = samples_for(wanted, curves[model], ceiling=curves[CEILING].mean())
                    rows.append(place | {"model": model, "reach": reach, "n": n})
        return pd.DataFrame(rows).astype({"n": "Int64"}) if rows else pd.DataFrame()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name in TABLES if not (table := getattr(self, name)).empty}

    def write_tables(self) -> None:
        for name, table in self.tables().items():
            with staged(self.folder / f"{name}.csv") as draft:
                table.to_csv(draft, index=False, float_format="%.6g")

    def _gather(self, rows: list[dict], order: list[str]) -> pd.DataFrame:
        """One order of rows and columns, whatever order the tasks ended in."""
        table = pd.DataFrame(rows)
        if table.empty:
            return table
        whole = [name for name in (*SIZES, "parameters") if name in table]
        columns = [name for name in (*self.axes, "seed", "model", *whole, *MEASURES) if name in table]
        table = table[columns].astype(dict.fromkeys(whole, "Int64"))
        return table.sort_values([*self.axes, "seed", *order], kind="stable", ignore_index=True)

    def _scenarios(self, table: pd.DataFrame) -> list[tuple[dict, pd.DataFrame]]:
        if table.empty or not self.axes:
            return [] if table.empty else [({}, table)]
        return [
            (dict(zip(self.axes, values, strict=True)), part) for values, part in table.groupby(self.axes)
        ]


def comparable(place: dict) -> bool:
    """Whether a row's settings are those that published figures may stand beside."""
    return all(place.get(axis, value) == value for axis, value in published.SCENARIO.items())


def open_study(folder: str | PathLike[str]) -> StudyResults:
    """Open what ``run_study`` or ``plat study`` wrote, also while it is running."""
    return StudyResults(folder)
