"""The views of the Gene panel page."""

import streamlit as st

from plat_core.figures.controls import panel_figure, patients_figure
from plat_core.runs.checks import check_readings
from plat_core.runs.checks.panel import panel_genes, smallest_panel
from plat_core.runs.store import Run
from plat_core.ui.checks import check_or_button, offer_again
from plat_core.ui.widgets import bullets, chart, table

_COLUMNS = {
    "rank": st.column_config.NumberColumn("Rank", width=50),
    "label": st.column_config.TextColumn("Gene"),
    "folds": st.column_config.ProgressColumn(
        "Folds that chose it", format="percent", min_value=0, max_value=1, color="gray"
    ),
}


def show_panel(run: Run, model: str) -> None:
    if not (results := check_or_button(run, "panel", model=model)):
        return
    bullets(check_readings(run, "panel", model))
    curve, smallest = results.table("curve"), smallest_panel(results)
    scores, genes = st.columns([3, 2], gap="large")
    with scores:
        chart(panel_figure(curve, whole=results.record["roc_auc"], smallest=smallest), key="panel")
        st.caption(
            "Each fold's model picks its genes, and a logistic regression on them is scored on unseen "
            "patients. The band is a 95% interval. A laboratory assay also needs reference genes to "
            "normalise by."
        )
    with genes:
        sizes = curve["genes"].tolist()
        size = st.selectbox("Genes in the panel", sizes, sizes.index(smallest or sizes[-1]))
        panel = panel_genes(run, results, size)
        table(
            panel,
            name="panel",
            shown=panel.round(2),
            column_order=list(_COLUMNS),
            column_config=_COLUMNS,
            height=min(38 + 35 * size, 283),
        )


def show_patients(run: Run, model: str) -> None:
    if results := check_or_button(run, "patients", model=model):
        bullets(check_readings(run, "patients", model))
        chart(patients_figure(results.table("curve")), key="patients")
        st.caption("Every point is tested on the same unseen patients. The band is a 95% interval.")
        offer_again(run, "patients", model=model)
