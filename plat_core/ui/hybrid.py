"""The views of the Inside BAH page, each with its reading."""

import pandas as pd
import streamlit as st

from plat_core.enrichment import enrich_list
from plat_core.figures import hybrid as figures
from plat_core.runs.checks import saved_check
from plat_core.runs.gene_lists import attention_list
from plat_core.runs.pathways import match_library, planted_set
from plat_core.runs.store import Run
from plat_core.ui.checks import check_or_button
from plat_core.ui.enrichment_views import show_terms
from plat_core.ui.navigation import link
from plat_core.ui.state import pick_class
from plat_core.ui.text import plain
from plat_core.ui.widgets import chart, table

_LIBRARY = "hallmark"
_GENE_COLUMNS = {
    "label": st.column_config.TextColumn("Gene"),
    "weight": st.column_config.NumberColumn("Mean weight", format="%.2f"),
    "important": st.column_config.CheckboxColumn("Important"),
    "folds": st.column_config.NumberColumn("Folds in which it is important"),
}


def show_attention(run: Run) -> None:
    attention = run.table("hybrid/attention")
    important = attention[attention["important"]]
    spread, top = st.columns(2, gap="large")
    with spread:
        share = important["weight"].sum() / attention["weight"].sum()
        st.markdown(
            f"**{len(important):,} of {len(attention):,} genes stand out** by over two standard deviations. "
            f"They hold {share:.0%} of the attention."
        )
        chart(figures.attention_figure(attention), key="hybrid-attention")
    with top:
        leader = plain(run.gene_labels[attention.index[0]])
        st.markdown(
            f"**{leader} gets the most attention**: {attention['weight'].max():.1f} times as much as the "
            "average gene, on unseen samples."
        )
        chart(figures.top_genes_figure(attention, run.gene_labels), key="hybrid-genes")
    if len(attention) < run.record["genes"]:
        st.caption("BAH reads the genes that vary most, and any others that clearly mark a class.")
    genes = attention.assign(label=run.gene_labels).reset_index()
    table(genes, name="attention", column_order=list(_GENE_COLUMNS), column_config=_GENE_COLUMNS, height=250)


def show_pathways(run: Run) -> None:
    genes = attention_list(run)
    background = match_library(run, _LIBRARY, genes)
    if len(background.terms):
        st.caption(
            f"The {genes.size:,} genes of highest attention, against the {len(genes.table):,} that BAH reads, "
            f"in {background.library.title}."
        )
        show_terms(enrich_list(genes.top().index, background), collapse=False, planted=planted_set(run))
    else:
        st.info(plain(background.describe()))
    link("enrichment", "Try other gene sets", genes="attention")


def show_stability(run: Run) -> None:
    agreement = _with_controls(run, "agreement")
    rows = agreement.set_index("between")
    if "halves" in rows.index:
        top, shared, chance = rows.loc["halves", ["top", "shared", "chance"]]
        st.markdown(
            f"**Two separate halves of the patients share {shared:.0f} of their top {top:.0f} genes**, "
            f"where random lists would share {chance:.1f}. This is the best guide to what would repeat."
        )
    else:
        top, shared = rows.loc["folds", ["top", "shared"]]
        st.markdown(f"**Two folds' models share {shared:.0f} of their top {top:.0f} genes** on average.")
    chart(figures.agreement_figure(agreement), key="hybrid-agreement")
    st.caption(
        "Folds and seeds learn from many of the same patients, so they can agree even without a signal."
    )
    check_or_button(run, "hybrid")


def show_parts(run: Run) -> None:
    ablation = _with_controls(run, "ablation")
    areas = ablation.set_index("part")["roc_auc"]
    of_class = pick_class(run)
    curves, parts = st.columns(2, gap="large")
    with curves:
        st.markdown(
            f"**ROC-AUC {areas['fused']:.3f} together**, {areas['svm']:.3f} for the SVM and "
            f"{areas['cnn_lstm']:.3f} for the CNN-LSTM, on unseen samples"
            + (" and over all classes." if len(run.classes) > 2 else ".")
        )
        chart(figures.roc_figure(run.table("hybrid/roc"), of_class), key="hybrid-roc")
    with parts:
        st.markdown(_ablation_reading(ablation))
        chart(figures.ablation_figure(ablation), key="hybrid-ablation")
    check_or_button(run, "hybrid")


def show_fusion(run: Run) -> None:
    fusion, variance = run.table("hybrid/fusion"), run.table("hybrid/variance")
    weights, components = st.columns(2, gap="large")
    with weights:
        svm, cnn_lstm = fusion.iloc[-1][["svm", "cnn_lstm"]]
        share = svm / (svm + cnn_lstm)
        st.markdown(
            f"**The final model gives the SVM {share:.0%} of the say**, and the CNN-LSTM {1 - share:.0%}."
        )
        chart(figures.fusion_figure(fusion), key="hybrid-fusion")
    with components:
        kept = variance.groupby("member")["kept"].sum()
        st.markdown(
            f"**The SVM reads about {kept.median():.0f} components**, which hold 90% of the variance."
        )
        chart(figures.variance_figure(variance), key="hybrid-variance")
        st.caption(f"A line for each of the final model's {len(kept)} members.")
    if run.settings.options.search:
        st.markdown("The attention setting that each member chose, out of 27:")
        st.dataframe(run.table("hybrid/settings"), hide_index=True, width="content")


def _ablation_reading(ablation: pd.DataFrame) -> str:
    clear = ablation[(ablation["difference_low"] > 0) | (ablation["difference_high"] < 0)]
    changes = [
        f"**{figures.PART_TITLES[row.part]} is {'better' if row.difference > 0 else 'worse'}** "
        f"than the whole, by {abs(row.difference):.3f}."
        for row in clear.itertuples()
    ]
    return " ".join(changes) or "**None of these clearly differs from the whole model**, sample for sample."


def _with_controls(run: Run, name: str) -> pd.DataFrame:
    """The table ``ablation`` or ``agreement``, with the controls' rows if they have been run."""
    own, check = run.table(f"hybrid/{name}"), saved_check(run, "hybrid")
    return own if check is None else pd.concat([own, check.table(name)], ignore_index=True)
