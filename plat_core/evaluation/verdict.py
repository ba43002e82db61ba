"""Say in plain words whether the label can be predicted, and whether it takes this model."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from plat_core.errors import name_some
from plat_core.models.registry import model_title

CHANCE, BEST_GENE, BATCH, COLUMNS = "chance", "best_gene", "batch", "columns"
_TITLES = {
    "ridge": "ridge regression",
    BEST_GENE: "the best single gene",
    BATCH: "the batch alone",
    COLUMNS: "the other sheet columns alone",
}
_AS_GOOD = 0.02
_CONFOUNDED = 0.7
"""The share of a model's lead over chance that the batch alone must have, to cast doubt on it."""


@dataclass(frozen=True)
class Verdict:
    """A headline and the evidence for it, as plain text.

    ``outcome`` is ``none`` if the model is not above chance, ``confounded`` if the batch may explain it,
    ``simpler`` if something simpler is as good, and ``clear`` otherwise.
    """

    outcome: Literal["none", "confounded", "simpler", "clear"]
    headline: str
    evidence: list[str]


def reference_title(reference: str, names: dict[str, str]) -> str:
    """What a model is compared with. ``names`` holds the best gene and the columns that were used."""
    title = _TITLES.get(reference, model_title(reference))
    return f"{title} ({names[reference]})" if reference in names else title


def format_p(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def judge(
    model: str,
    comparisons: pd.DataFrame,
    confounders: pd.DataFrame,
    *,
    label: str,
    names: dict[str, str],
    across_batches: bool,
) -> Verdict:
    """Weigh one model's comparisons.

    Parameters
    ----------
    comparisons : DataFrame
        A row for each ``model`` and ``reference``, with the reference's ``reference_auc`` and the fields of an
        ``Estimate``: of the AUC itself against chance, and otherwise of the difference.
    confounders : DataFrame
        As ``score_columns`` gives it.
    across_batches : bool
        Whether each test fold was made of batches that the model had not seen.
    """
    rows = {row.reference: row for row in comparisons[comparisons["model"] == model].itertuples()}
    title, own = model_title(model), rows.pop(CHANCE)
    score = f"AUC {own.value:.2f}, 95% interval {own.low:.2f} to {own.high:.2f}"
    simpler = {name: row for name, row in rows.items() if name in _TITLES}
    evidence = [
        f"{'Better' if own.low > 0.5 else 'Not clearly better'} than chance ({score}; {format_p(own.p_value)}).",
        *(_compare(row, reference_title(name, names)) for name, row in simpler.items()),
    ]
    batch = names.get(BATCH)
    same = confounders.loc[confounders["determines"] & confounders["predicts"], "column"].tolist()
    if twins := [column for column in same if column != batch]:
        evidence.append(
            f"{label} follows wholly from {name_some(twins)} in the sample sheet. If that says how or where "
            "the samples were processed, the model may have learnt the batch instead of the biology."
        )

    if batch in same:
        headline = (
            f"The label {label} cannot be told apart from the batch ({batch}): no batch holds more than one class. "
            f"{title}'s score ({score}) may reflect how the samples were processed, and not their biology."
        )
        if not across_batches:
            return Verdict("confounded", headline, evidence)
        evidence.append(
            "No batch holds more than one class, but each was tested by a model that had not seen it."
        )
    if not own.low > 0.5:
        headline = f"These data do not show that {title} can predict {label}: "
        headline += f"it is not clearly better than chance ({score})."
        return Verdict("none", headline, evidence)

    as_good = [name for name, row in simpler.items() if row.low <= 0]
    headline = f"{title} predicts {label} {_how_well(own.value)} ({score})"
    # A model can outscore the batch alone and still have learnt nothing but the batches.
    by_batch = BATCH in simpler and simpler[BATCH].reference_auc - 0.5 >= _CONFOUNDED * (own.value - 0.5)
    if by_batch and not across_batches and confounders.set_index("column")["predicts"].get(batch):
        headline += (
            f", but the batch alone ({batch}) scores {simpler[BATCH].reference_auc:.2f}. "
            "Leave one batch out to see whether the signal is biology."
        )
        return Verdict("confounded", headline, evidence)
    if as_good:
        return Verdict(
            "simpler",
            f"{headline}. {_simpler_way({name: simpler[name] for name in as_good}, names)}",
            evidence,
        )
    return Verdict("clear", f"{headline}, and better than each simpler alternative.", evidence)


def _simpler_way(rows: dict[str, Any], names: dict[str, str]) -> str:
    """Name the simpler predictors that come off best against the model."""
    better = [name for name, row in rows.items() if row.high < 0]
    level = [name for name, row in rows.items() if row.value < _AS_GOOD]
    if better:
        opening, found = "Something simpler does better:", better
    elif level:
        opening, found = "Something simpler is as good:", level
    else:
        opening, found = "A simpler model may be as good: it is not clearly better than", list(rows)
    titles = (_TITLES[name] if name == COLUMNS else reference_title(name, names) for name in found)
    return f"{opening} {'; '.join(titles)}."


def _how_well(area: float) -> str:
    return (
        "very well" if area >= 0.9 else "well" if area >= 0.8 else "moderately" if area >= 0.7 else "weakly"
    )


def _compare(row: Any, title: str) -> str:
    relation = (
        "Better than" if row.low > 0 else "Worse than" if row.high < 0 else "Not clearly different from"
    )
    return (
        f"{relation} {title}: AUC {row.reference_auc + row.value:.3f} against {row.reference_auc:.3f} "
        f"(difference {row.low:+.3f} to {row.high:+.3f}; {format_p(row.p_value)})."
    )
