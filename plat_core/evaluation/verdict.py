"""Say in plain words whether the label can be predicted, and whether it takes this model."""

from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from plat_core.data.audit import describe_defining
from plat_core.data.design import DEPTH, DETECTED
from plat_core.errors import name_some
from plat_core.evaluation.batch_calls import failed_calls
from plat_core.evaluation.caution import Caution
from plat_core.evaluation.intervals import format_interval
from plat_core.models.registry import model_title

CHANCE, BEST_GENE, COLUMNS = "chance", "best_gene", "columns"
BATCH, DEPTH_ALONE = "batch", "depth"
WITHIN = "within_strata"
"""Stands in the place of a reference for the model's own AUC among samples that were processed alike."""

_SIMPLER = {
    "ridge": "ridge regression",
    BEST_GENE: "the best single gene",
    COLUMNS: "the other sheet columns alone",
}
_TITLES = _SIMPLER | {BATCH: "the batch alone", DEPTH_ALONE: "sequencing depth alone"}
_AS_GOOD = 0.05
"""The most AUC that a model may still have in hand over something that is called as good."""
_OWN_P, _GENES_P, _LEANING_P = 0.05, 0.02, 0.3
_BEYOND_ALL_SHUFFLES = 0.005
_EXPLAINED = 0.7
"""The share of a model's lead over chance that a confounder alone must have to be its likeliest source."""
_LEAD_KEPT = 0.5
_USEFUL = 0.7


@dataclass(frozen=True, kw_only=True)
class Context:
    """What the verdict needs of a run's cohort, whatever the model.

    Attributes
    ----------
    p_value : float, optional
        Of the genes' association with the label, against labels that are shuffled within ``strata``.
    strata : list of str
        The columns and measures within which samples are compared.
    confounders, defining, alike_classes : list of str
        As in ``Design``, but without the column whose batches are left out.
    leaves_confounder_out : bool
        Whether that column is a confounder whose batches hold several classes.
    """

    p_value: float | None = None
    strata: list[str] = field(default_factory=list)
    confounders: list[str] = field(default_factory=list)
    defining: list[str] = field(default_factory=list)
    alike_classes: list[str] = field(default_factory=list)
    leaves_confounder_out: bool = False

    @property
    def among(self) -> str:
        """The words that follow "shuffled" or "compared", with their leading space."""
        return f" among samples that are alike in {name_some(self.strata)}" if self.strata else ""


@dataclass(frozen=True)
class Verdict:
    """A headline and the evidence for it, as plain text.

    Attributes
    ----------
    outcome : str
        ``none`` if the model is not above chance; ``confounded`` if batches, depth or replicates may explain
        it; ``shifted`` if it ranks a new batch's samples but calls them wrongly; ``simpler`` if it is not
        clearly better than something simpler; and ``clear`` otherwise.
    caution : Caution or None
        There is one for the first two.
    """

    outcome: Literal["none", "confounded", "shifted", "simpler", "clear"]
    headline: str
    evidence: list[str]
    caution: Caution | None = None


def reference_title(reference: str, names: dict[str, str]) -> str:
    """What a model is compared with. ``names`` holds the best gene and the columns that were used."""
    title = _TITLES.get(reference, model_title(reference))
    return f"{title} ({names[reference]})" if reference in names else title


def format_p(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def judge(
    model: str,
    comparisons: pd.DataFrame,
    context: Context,
    *,
    label: str,
    names: dict[str, str],
    calls: pd.DataFrame | None = None,
) -> Verdict:
    """Weigh one model's comparisons.

    Parameters
    ----------
    comparisons : DataFrame
        A row for each ``model`` and ``reference``, with the reference's ``reference_auc`` and the fields of an
        ``Estimate``: of the AUC itself for ``CHANCE`` and ``WITHIN``, and otherwise of the difference.
    calls : DataFrame, optional
        The model's ``count_calls``, where batches were left out.
    """
    rows = {row.reference: row for row in comparisons[comparisons["model"] == model].itertuples()}
    title, own, within = model_title(model), rows[CHANCE], rows.get(WITHIN)
    evidence = [_against_chance(own, context)]
    if within:
        evidence.append(f"Compared{context.among}: {_score(within)}.")
    evidence += [_compare(row, reference_title(name, names)) for name, row in rows.items() if name in _TITLES]
    if calls is not None:
        evidence.append(_describe_calls(calls))
    if context.defining:
        evidence.append(describe_defining(context.defining, label))

    if not _beats_chance(own, context):
        headline = f"These data do not show that {title} can predict {label}: "
        headline += f"it is not clearly better than chance ({_score(own)})."
        if own.low > 0.5:
            headline += " Where the label goes with the batch, it takes stronger evidence than this."
        elif own.high >= _USEFUL:
            headline += " There are too few patients to rule a useful signal out."
        return Verdict("none", headline, evidence, Caution.no_signal(title))
    if doubt := _doubt(title, label, rows, context):
        return Verdict("confounded", doubt[0], evidence, doubt[1])
    if calls is not None and len(failed := failed_calls(calls, own.value)):
        misses = (f"{row['share']:.0%} of {row['class']} in {row['batch']}" for _, row in failed.iterrows())
        headline = (
            f"{title} ranks the samples of a new batch by {label} ({_score(own)}), but its calls do not carry "
            f"over: it finds {name_some(misses, most=3)}."
        )
        return Verdict("shifted", headline, evidence)

    headline = f"{title} predicts {label} {_how_well(min(own.value, (within or own).value))} ({_score(own)}"
    headline += f"; {within.value:.2f} when allowing for {_cause(context)})" if within else ")"
    if rivals := {name: row for name, row in rows.items() if name in _SIMPLER and row.low <= 0}:
        return Verdict("simpler", f"{headline}. {_simpler_way(rivals, names)}", evidence)
    return Verdict("clear", f"{headline}, and better than each simpler alternative.", evidence)


def _beats_chance(row: Any, context: Context, *, strictly: bool = False) -> bool:
    """By the AUC's own test, or else by the genes' test if the AUC leans the same way.

    In a small cohort the AUC is too noisy to show most real signals, and the genes' test is not. That test is
    also exact in lopsided batches, where the AUC's is not, so ``strictly`` it alone counts.
    """
    leans, genes_p = row.value > 0.5 and row.p_value < _LEANING_P, context.p_value or 1
    if strictly or context.leaves_confounder_out:
        return leans and genes_p <= _BEYOND_ALL_SHUFFLES
    return leans and (row.p_value < _OWN_P or genes_p <= _GENES_P)


def _holds_within(rows: dict[str, Any], context: Context) -> bool:
    if WITHIN not in rows:
        return False
    lead = rows[CHANCE].value - 0.5
    alone = max(rows[name].reference_auc for name in (BATCH, DEPTH_ALONE) if name in rows) - 0.5
    keeps_lead = rows[WITHIN].value - 0.5 >= _LEAD_KEPT * lead
    return keeps_lead and _beats_chance(rows[WITHIN], context, strictly=alone >= _EXPLAINED * lead)


def _doubt(title: str, label: str, rows: dict[str, Any], context: Context) -> tuple[str, Caution] | None:
    """The headline and the caution, if something other than biology may explain the score."""
    own, within = rows[CHANCE], rows.get(WITHIN)
    if context.confounders and not _holds_within(rows, context):
        cause = _cause(context)
        reason = (
            f"The label {label} goes with {cause}, and allowing for that leaves an AUC of {within.value:.2f}."
            if within
            else f"In these data the label {label} cannot be told apart from {cause}."
        )
        doubt = "may reflect how the samples were processed, and not their biology"
        return f"{reason} {title}'s score ({_score(own)}) {doubt}.", Caution.confounded(title, cause)
    if context.alike_classes:
        headline = (
            f"The samples of {name_some(context.alike_classes)} are as alike as replicates, so {title}'s score "
            f"({_score(own)}) may rest on one patient. If they are from several, name the patient column."
        )
        return headline, Caution.one_patient(title, context.alike_classes)
    return None


def _cause(context: Context) -> str:
    measures = [name for name in context.confounders if name in (DEPTH, DETECTED)]
    columns = [name for name in context.confounders if name not in measures]
    depth = "sequencing depth" if DEPTH in measures else "depth (the number of detected genes)"
    return " and ".join([f"the batch ({name_some(columns)})"] * bool(columns) + [depth] * bool(measures))


def _score(row: Any) -> str:
    return f"AUC {row.value:.2f}, 95% interval {format_interval(row.low, row.high)}"


def _against_chance(own: Any, context: Context) -> str:
    opening = "Better" if _beats_chance(own, context) else "Not clearly better"
    sentence = f"{opening} than chance ({_score(own)}; {format_p(own.p_value)})."
    if context.p_value is None:
        return sentence
    shuffled = f"labels that are shuffled{context.among}"
    return f"{sentence} Testing all genes together against {shuffled} gives {format_p(context.p_value)}."


def _simpler_way(rows: dict[str, Any], names: dict[str, str]) -> str:
    """Name the simpler predictors that come off best against the model."""
    if found := [name for name, row in rows.items() if row.high < 0]:
        opening = "Something simpler does better:"
    elif found := [name for name, row in rows.items() if row.high <= _AS_GOOD]:
        opening = "Something simpler is as good:"
    else:
        opening, found = "These data cannot tell whether it beats something simpler:", list(rows)
    titles = (_TITLES[name] if name == COLUMNS else reference_title(name, names) for name in found)
    return f"{opening} {'; '.join(titles)}."


def _how_well(area: float) -> str:
    return (
        "very well" if area >= 0.9 else "well" if area >= 0.8 else "moderately" if area >= 0.7 else "weakly"
    )


def _compare(row: Any, title: str) -> str:
    if row.low > 0 or row.high < 0:
        relation = "Better than" if row.low > 0 else "Worse than"
    else:
        relation = "No better than" if row.high <= _AS_GOOD else "Cannot be told from"
    return (
        f"{relation} {title}: AUC {row.reference_auc + row.value:.3f} against {row.reference_auc:.3f} "
        f"(difference {row.low:+.3f} to {row.high:+.3f}; {format_p(row.p_value)})."
    )


def _describe_calls(calls: pd.DataFrame) -> str:
    shares = (calls["found"] / calls["samples"]).groupby(calls["class"])
    ranges = (f"{own.min():.0%} to {own.max():.0%} of {name}" for name, own in shares)
    return f"From one left-out batch to another, its calls find {name_some(ranges)}."
