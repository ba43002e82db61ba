"""What was read: its size and scale, all that was changed, and its first values."""

import streamlit as st

from plat_core.data.cohort import Measurements
from plat_core.data.gene_ids import map_genes
from plat_core.data.scale import SCALE_NAMES
from plat_core.ui.memory import remembered
from plat_core.ui.text import plain
from plat_core.ui.widgets import bullets

_SHOWN = 30


def show_preview(measurements: Measurements) -> None:
    expression = measurements.expression
    mapping = remembered("mapping", measurements, lambda: map_genes(expression.columns, measurements.symbols))
    samples, genes, scale, matched = st.columns([2, 2, 3, 3])
    samples.metric("Samples", f"{len(expression):,}")
    genes.metric("Genes", f"{expression.shape[1]:,}")
    scale.metric(
        "Values",
        SCALE_NAMES[measurements.scale].partition(",")[0].capitalize(),
        help="Counts and linear values are put on a log scale for training. For your own files, you can "
        "overrule this above.",
    )
    matched.metric(
        f"Known {mapping.species} genes",
        f"{mapping.matched_share:.0%}",
        help="The share of names that match a current gene symbol. All genes are used in training, but only "
        "these can be placed in pathways.",
    )
    if mapping.matched_share < 0.5:
        st.caption(
            "Few names are known genes. If they are probes, pathways need a probe table: give it above, "
            "under “Choose samples, or overrule how the files are read”."
        )
    if measurements.notices:
        with st.expander("What was left out, merged or assumed", expanded=len(measurements.notices) <= 5):
            bullets(measurements.notices)
    _show_first_values(measurements)
    if measurements.credit:
        st.caption(plain(measurements.credit))


@st.fragment
def _show_first_values(measurements: Measurements) -> None:
    # The browser would build the grids inside a closed expander too.
    if (preview := st.expander("Preview", key="preview", on_change="rerun")).open:
        values, sheet = preview.tabs([f"First {_SHOWN} genes and samples", "Sample sheet"])
        values.dataframe(measurements.expression.iloc[:_SHOWN, :_SHOWN].T, height=250)
        sheet.dataframe(measurements.samples.iloc[:1000, :200], height=250, placeholder="")
