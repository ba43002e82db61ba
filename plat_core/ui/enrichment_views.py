"""The views of the Enrichment page. ``planted`` names the gene set that a simulation planted."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from plat_core.enrichment import (
    SIGNIFICANT,
    Background,
    collapse_terms,
    compare_lists,
    gene_term_network,
    term_title,
    with_joined_names,
)
from plat_core.figures import enrichment as figures
from plat_core.runs.checks.ranked import RankedCheck
from plat_core.runs.checks.registry import job_subject
from plat_core.runs.store import Run
from plat_core.ui.jobs import job_button
from plat_core.ui.text import plain
from plat_core.ui.widgets import chart, table

_ROWS_SHOWN = 100
_COLUMNS = {
    "list": st.column_config.TextColumn("List"),
    "term": st.column_config.TextColumn("Gene set", width=330),
    "fdr": st.column_config.NumberColumn(
        "FDR",
        format="%.2g",
        width=85,
        help="The share of flukes to expect among the sets that are this strong or stronger.",
    ),
    "p_value": st.column_config.NumberColumn("p", format="%.2g", width=85),
    "fold_enrichment": st.column_config.NumberColumn(
        "Fold",
        format="%.1f",
        help="How many times more of the set's genes the list has than a random list would.",
    ),
    "normalised_score": st.column_config.NumberColumn(
        "Score", format="%.2f", help="The normalised enrichment score: positive at the top of the ranking."
    ),
    "overlap": st.column_config.NumberColumn("On the list"),
    "set_size": st.column_config.NumberColumn("In the set", help="Counting the background's genes only."),
    "direction": st.column_config.TextColumn(
        "Direction", help="Whether its genes on the list are higher or lower in the class that is explained."
    ),
    "genes": st.column_config.TextColumn("Genes", width="large"),
    "similar_terms": st.column_config.TextColumn("Stands also for", width="large"),
}


def show_terms(terms: pd.DataFrame, *, collapse: bool, planted: str | None) -> None:
    """A dot plot and the table of one list's terms."""
    if not _has_hits(terms):
        return
    shown = collapse_terms(terms) if collapse else terms[terms["overlap"] > 0]
    merged = (terms["fdr"] < SIGNIFICANT).sum() > (shown["fdr"] < SIGNIFICANT).sum()
    st.markdown(
        _reading(terms, planted) + (" Similar sets are merged; the download has all." if merged else "")
    )
    chart(figures.enrichment_figure(shown, planted=planted), key="enrichment-dots")
    _show_table(shown, whole=terms, name="enrichment")


def show_network(terms: pd.DataFrame, *, collapse: bool, planted: str | None) -> None:
    """The leading terms, linked through the genes that they share."""
    if not _has_hits(terms):
        return
    leading = collapse_terms(terms, most=100) if collapse else terms
    significant = leading[leading["fdr"] < SIGNIFICANT]
    st.markdown(
        "Large dots are the leading enriched sets, each linked to its first genes on the list."
        if len(significant)
        else "**No gene set is enriched.** These came nearest, and may well be chance."
    )
    network = gene_term_network(significant if len(significant) else leading)
    chart(figures.network_figure(network, planted=planted), key="enrichment-network")


def show_comparison(
    lists: Mapping[str, Sequence[str]], background: Background, *, planted: str | None
) -> None:
    """Each list's leading terms, tested in every list."""
    st.caption(" ".join(f"{plain(name)}: {background.describe_list(genes)}" for name, genes in lists.items()))
    comparison = compare_lists(lists, background)
    if not _has_hits(comparison):
        return
    st.markdown("Each column's leading sets, tested in every column. Larger dots hold more of its genes.")
    chart(figures.comparison_figure(comparison, planted=planted), key="enrichment-comparison")
    _show_table(comparison, whole=comparison, name="enrichment_compared")


def show_ranked(run: Run, check: RankedCheck, *, planted: str | None) -> None:
    """The outcome of a ranked analysis, and the running score of one set; or else the way to get them."""
    if (terms := check.terms(run)) is None:
        st.write(
            "This needs no cut-off. It orders all genes, and asks if a set gathers at either end (GSEA). "
            "It takes from a few seconds to a minute, and is saved with the run."
        )
        subject = job_subject(run, check.name)
        job_button("Run the ranked analysis", subject=subject, start=lambda: check.start(run))
        return
    ranking, of_class = check.ranking(run), check.of_class
    st.markdown(_reading(terms, planted))
    leading, running = st.columns([6, 5])
    with leading:
        chart(figures.ranked_figure(terms, planted=planted), key="enrichment-ranked")
        st.caption(f"Bars to the right: sets that are higher in {plain(of_class)}. Grey: not significant.")
    with running:
        term = st.selectbox("Running score of", terms["term"].head(_ROWS_SHOWN), format_func=term_title)
        chart(figures.running_score_figure(ranking.running_score(term)), key="enrichment-running")
        st.caption(
            f"{len(ranking.places):,} genes with a score, from higher in {plain(of_class)} to lower. "
            "Ticks are the set's genes, and the line climbs where they crowd together."
        )
    _show_table(terms, whole=terms, name="ranked_enrichment")


def _has_hits(terms: pd.DataFrame) -> bool:
    if not (found := bool(terms["overlap"].any())):
        st.info("None of these genes is in a tested set. Try a longer list, or other gene sets.")
    return found


def _reading(terms: pd.DataFrame, planted: str | None) -> str:
    count = int((terms["fdr"] < SIGNIFICANT).sum())
    if count:
        sets = "1 gene set is" if count == 1 else f"{count:,} gene sets are"
        text = f"**{sets} enriched** (FDR below {SIGNIFICANT}), led by {plain(term_title(terms['term'][0]))}."
        if "direction" in terms:
            text += f" Its genes in {plain(terms['class'][0])}: {terms['direction'][0]}."
    else:
        text = f"**No gene set is enriched** (FDR below {SIGNIFICANT}). Those below may well be chance."
    for place in terms.index[terms["term"] == planted]:
        text += f" ★ The planted set is number {place + 1:,} of {len(terms):,}."
    return text


def _show_table(shown: pd.DataFrame, *, whole: pd.DataFrame, name: str) -> None:
    shown = with_joined_names(shown.head(_ROWS_SHOWN)[[column for column in _COLUMNS if column in shown]])
    table(with_joined_names(whole), name=name, shown=shown, column_config=_COLUMNS)
