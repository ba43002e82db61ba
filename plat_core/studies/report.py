"""A study's outcome in words and short tables, beside the published one, for the page and the command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from plat_core.networks.sizes import PLATSizes
from plat_core.studies import published
from plat_core.studies.protocols import DEFAULT_PLAT, contender_title
from plat_core.studies.results import MEASURES, SIZES, StudyResults, comparable

AXIS_TITLES = {"p": "Genes, p", "r": "Informative, r", "target_error": "Target error", "n": "Samples, n"}

_SIGNIFICANT = 0.05
_FEWEST_SEEDS = 6
_PUBLISHED = ["roc_auc", "pr_auc", "balanced_accuracy", "sensitivity", "specificity"]
_SHOWN = {
    "compare": [*_PUBLISHED, "fresh_roc_auc"],
    "breast": _PUBLISHED,
    "sweep": ["fresh_roc_auc", "fresh_accuracy", "planted_recovery", "difference_recovery"],
}


@dataclass(frozen=True)
class Report:
    """Sentences on what came out, and tables of text by their titles."""

    findings: list[str]
    tables: dict[str, pd.DataFrame]


def report(results: StudyResults) -> Report:
    """Read a finished study."""
    name, tables, findings = results.study.name, {}, []
    if name not in ("ablation", "breast", "sweep"):
        means = results.scores.groupby("model", sort=False)["fresh_roc_auc"].mean()
        listed = "; ".join(f"{contender_title(model)}: {area:.3f}" for model, area in means.items())
        findings.append(f"Mean ROC-AUC on fresh samples, over all cohorts. {listed}.")
    if results.study.searches:
        tables["Best sizes by cross-validation"] = _best_sizes(results)
    if name == "ablation":
        tables["Cross-validated ROC-AUC by branches and heads"] = _ablation(results)
        findings += _ablation_findings(results)
    elif name == "sparsity":
        tables["Accuracy on fresh samples"] = _side_by_side(results, "fresh_accuracy")
        findings += _differences(results, "fresh_accuracy")
    else:
        title = "Test scores, mean ± standard deviation"
        title += " (published in brackets)" if "published_roc_auc" in results.summary else ""
        tables[title] = _scores(results, _SHOWN.get(name, ["roc_auc", "fresh_roc_auc"]))
        findings += _distance_to_best(results) if name == "breast" else []
        for measure in ("roc_auc", "fresh_roc_auc") if name != "sweep" else ():
            findings += _differences(results, measure)
    if name == "sweep":
        tables["Samples needed for a ROC-AUC"] = samples_table(results, results.samples_needed)
    elif results.study.seeds < _FEWEST_SEEDS:
        findings.append(
            f"With fewer than {_FEWEST_SEEDS} seeds, no Wilcoxon test can reach p < {_SIGNIFICANT}."
        )
    if name in published.CLAIMS:
        findings.append(f"Published: {published.CLAIMS[name]}")
    return Report(findings, tables)


def axis_text(axis: str, value: float) -> str:
    return f"{value:,.0f}" if axis in ("p", "n") else f"{100 * value:g}%"


def place_text(place: Mapping[str, Any], axes: Sequence[str]) -> str:
    """A scenario in a few words: ``p = 1,000, r = 10%``."""
    return ", ".join(f"{axis.replace('_', ' ')} = {axis_text(axis, place[axis])}" for axis in axes)


def samples_table(results: StudyResults, needed: pd.DataFrame) -> pd.DataFrame:
    """``StudyResults.samples_needed`` with a column for each wanted ROC-AUC."""
    rows: dict[tuple, dict[str, str]] = {}
    for row in needed.to_dict("records"):
        start = _place(results, row, without="n") | {"Model": contender_title(row["model"])}
        text = "above the ceiling" if row["reach"] == "never" else f"{row['reach']} {row['n']:,}"
        rows.setdefault(tuple(start.values()), start)[f"ROC-AUC {row['wanted_roc_auc']:.2f}"] = text
    return pd.DataFrame(rows.values())


def _place(results: StudyResults, row: Mapping[str, Any], *, without: str = "") -> dict[str, str]:
    return {AXIS_TITLES[axis]: axis_text(axis, row[axis]) for axis in results.study.varied if axis != without}


def _mean(row: Mapping[str, Any], measure: str, *, spread: bool = True) -> str:
    if pd.isna(row.get(measure)):
        return ""
    deviation = row.get(f"{measure}_sd")
    return f"{row[measure]:.3f}" + (f" ± {deviation:.3f}" if spread and pd.notna(deviation) else "")


def _scores(results: StudyResults, measures: Sequence[str]) -> pd.DataFrame:
    rows = []
    for row in results.summary.to_dict("records"):
        cells = _place(results, row) | {"Model": contender_title(row["model"])}
        if results.study.name == "lightweight":
            cells["Parameters"] = "" if pd.isna(row["parameters"]) else f"{row['parameters']:,}"
        for measure in measures:
            ours, theirs = (
                _mean(row, column, spread=measure.endswith("roc_auc"))
                for column in (measure, f"published_{measure}")
            )
            cells[MEASURES[measure]] = f"{ours} ({theirs})" if theirs else ours
        rows.append(cells)
    return pd.DataFrame(rows)


def _side_by_side(results: StudyResults, measure: str) -> pd.DataFrame:
    rows: dict[tuple, dict[str, str]] = {}
    for row in results.summary.to_dict("records"):
        start = _place(results, row)
        rows.setdefault(tuple(start.values()), start)[contender_title(row["model"])] = _mean(row, measure)
    return pd.DataFrame(rows.values())


def _sizes_text(sizes: PLATSizes) -> str:
    return f"q = {sizes.branches}, d = {sizes.dim}, h = {sizes.heads}"


def _best_sizes(results: StudyResults) -> pd.DataFrame:
    rows = []
    for values, search in results.search.groupby(results.axes):
        place = dict(zip(results.axes, values, strict=True))
        areas = search.groupby(SIZES)["roc_auc"].mean()
        row = _place(results, place) | {
            "Best over all seeds": f"{_sizes_text(PLATSizes(*map(int, areas.idxmax())))}: {areas.max():.3f}",
            "Worst": f"{_sizes_text(PLATSizes(*map(int, areas.idxmin())))}: {areas.min():.3f}",
        }
        if comparable(place) and (theirs := published.BEST_SIZES.get(place["p"])):
            area = areas[tuple(vars(theirs).values())]
            rank = f"rank {(areas > area).sum() + 1} of {len(areas)}"
            row["Published best, in our search"] = f"{_sizes_text(theirs)}: {area:.3f}, {rank}"
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def _ablation(results: StudyResults) -> pd.DataFrame:
    return pd.DataFrame(
        _place(results, row)
        | {
            "Size": f"{'q' if row['size'] == 'branches' else 'h'} = {row['value']}",
            "ROC-AUC": _mean(row, "roc_auc"),
            "Published": _mean(row, "published_roc_auc"),
            "Gain over 1": "" if row["value"] == 1 else f"{row['difference']:+z.3f}",
            "Wilcoxon p": "" if row["value"] == 1 else f"{row['p_value']:.2g}",
        }
        for row in results.ablation.to_dict("records")
    )


def _ablation_findings(results: StudyResults) -> list[str]:
    return [
        f"{place_text(row, results.study.varied or ['p'])}: going from one to four {row['size']} changes "
        f"ROC-AUC by {row['difference']:+z.3f} (Wilcoxon p = {row['p_value']:.2g})."
        for row in results.ablation.query("value == 4").to_dict("records")
    ]


def _differences(results: StudyResults, measure: str) -> list[str]:
    if results.tests.empty or measure not in results.measures or results.study.seeds < _FEWEST_SEEDS:
        return []
    tests = results.tests[results.tests["measure"] == measure]
    leads: dict[str, list[str]] = {}
    for row in tests[tests["p_value"] < _SIGNIFICANT].to_dict("records"):
        pair = [contender_title(row[side]) for side in ("model", "against")]
        lead = " ahead of ".join(pair if row["difference"] > 0 else pair[::-1])
        where = place_text(row, results.study.varied)
        leads.setdefault(lead, []).append(
            f"by {abs(row['difference']):.3f}" + (f" at {where}" if where else "")
        )
    count = sum(map(len, leads.values()))
    title = MEASURES[measure] if measure.startswith("fresh") else f"{MEASURES[measure]}, test part"
    details = "".join(
        f" {lead} {'; '.join(places)}." if len(places) <= 3 else f" {lead} in {len(places)} scenarios."
        for lead, places in leads.items()
    )
    level = f"Wilcoxon p < {_SIGNIFICANT}, uncorrected"
    return [f"{title}: {count} of {len(tests)} pairs differ ({level}).{details}"]


def _distance_to_best(results: StudyResults) -> list[str]:
    ours = results.summary.set_index("model").loc[DEFAULT_PLAT]
    findings = []
    for measure in ("roc_auc", "balanced_accuracy"):
        best = published.best_on_breast(measure)
        gap = round(ours[measure], 3) - best
        side = "equal to" if abs(gap) < 1e-9 else f"{abs(gap):.3f} {'above' if gap > 0 else 'below'}"
        score = f"{MEASURES[measure]} of default PLAT: {ours[measure]:.3f}"
        findings.append(f"{score}, {side} the published best of {best:.3f}.")
    return findings
