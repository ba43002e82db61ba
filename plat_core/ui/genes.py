"""The views of the Genes page."""

from typing import Any

import pandas as pd
import streamlit as st
from streamlit import column_config as columns

from plat_core.data.preprocessing import log_expression
from plat_core.explanation.genes import GENES_WITH_STAND_INS, STAND_IN_CORRELATION
from plat_core.figures.gene_lists import expression_figure
from plat_core.figures.heatmap import MOST_SAMPLES, heatmap_figure
from plat_core.runs.gene_evidence import search_genes
from plat_core.runs.store import Run
from plat_core.ui.text import plain
from plat_core.ui.widgets import chart, download_buttons

WITHOUT_PATIENTS = "This needs the patients' values, and the run was exported without them."


def show_table(run: Run, genes: pd.DataFrame, *, by: str, of_class: str, search: str) -> None:
    found = search_genes(genes, search)
    if found.empty:
        st.info(f"No gene matches {plain(search)}. Genes that do not vary were left out.")
        return
    shown = {name: column for name, column in _columns(by, of_class).items() if name in found}
    picked = st.dataframe(
        found[list(shown)].round({name: 2 for name in shown if name.endswith("_returns")}),
        column_config=shown,
        hide_index=True,
        placeholder="",
        height=min(38 + 35 * len(found), 353),
        on_select="rerun",
        selection_mode="single-row",
        key=f"genes-{run.id}-{by}-{of_class}-{search}",
    ).selection.rows
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"Showing {len(found):,} of {len(genes):,} genes. Tick a row to plot it. Barely expressed genes have "
            "no rank; point at any heading for its meaning."
        )
        download_buttons(genes, name="genes")
    if picked and not run.has_patients:
        st.info(WITHOUT_PATIENTS)
    elif run.has_patients and (picked or search.strip()):
        gene = found.iloc[picked[0] if picked else 0]
        values = log_expression(run.cohort, [gene["gene"]])[gene["gene"]]
        chart(expression_figure(values, run.cohort.labels, gene=gene["label"], height=320), key="gene")


def show_heatmap(run: Run, genes: pd.DataFrame, *, search: str) -> None:
    if not run.has_patients:
        st.info(WITHOUT_PATIENTS)
        return
    top = search_genes(genes, search).head(st.slider("Genes", 10, 100, 25, 5, width=300))
    if top.empty:
        st.info("There is no gene to draw.")
        return
    values = log_expression(run.cohort, top["gene"].tolist()).set_axis(top["label"], axis=1)
    chart(heatmap_figure(values, run.cohort.labels), key="heatmap")
    thinned = f" An even pick of {MOST_SAMPLES} samples is drawn." if len(values) > MOST_SAMPLES else ""
    st.caption(
        "Genes that move together lie together. They were chosen on these same samples, so the picture "
        f"flatters the separation; the Results page has the fair score.{thinned}"
    )


def _columns(by: str, of_class: str) -> dict[str, Any]:
    def returns(title: str, refits: str) -> Any:
        meaning = f"How often the gene is among the top genes when the model is trained again {refits}."
        return columns.ProgressColumn(
            title, help=meaning, format="percent", min_value=0, max_value=1, color="gray", width=95
        )

    halves = returns("Halves", "on a random half of the patients")
    stability = {"seeds_returns": returns("Seeds", "with another seed"), "halves_returns": halves}
    return {
        "label": columns.TextColumn("Gene", pinned=True),
        "attribution_rank": columns.NumberColumn(
            "Used", help="Its rank by how much the model uses it. Empty if not at all.", width=55
        ),
        "marker_rank": columns.NumberColumn(
            "Marker", help="Its rank by how closely it follows the model's score on unseen samples.", width=65
        ),
        "direction": columns.TextColumn(
            "Direction", help=f"In {plain(of_class)}, against all other samples.", width=75
        ),
        "log2_fold_change": columns.NumberColumn(
            "log2 FC",
            format="%+.2f",
            help="The log2 fold change, within batches. Log values that do not show their base are taken to be "
            "in log2.",
            width=68,
        ),
        "de_fdr": columns.NumberColumn(
            "DE FDR",
            format="%.2g",
            help="Differential expression: a t-test of this gene alone, within batches, counting each patient once.",
            width=72,
        ),
        f"{by}_fdr": columns.NumberColumn(
            "List FDR",
            format="%.3f",
            help="The share of flukes to expect if you take this ranking down to here, from shuffled labels.",
            width=72,
        ),
        **(stability if by == "attribution" else {"marker_halves_returns": halves}),
        "stand_ins": columns.TextColumn(
            "Stand-ins",
            help=f"Genes that correlate with it by {STAND_IN_CORRELATION} or more, either way, so the model "
            f"could have used them instead. Given for the top {GENES_WITH_STAND_INS} of each ranking.",
        ),
        "ncbi": columns.LinkColumn(
            "NCBI", display_text="NCBI", help="The human gene, or a mouse gene's ortholog.", width=52
        ),
        "ensembl": columns.LinkColumn("Ensembl", display_text="Ensembl", width=72),
    }
