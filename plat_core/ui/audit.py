"""The audit, as the Data page shows it."""

import streamlit as st

from plat_core.data.audit import DEPTH_NAMES, Audit, audit_cohort
from plat_core.data.cohort import Cohort
from plat_core.data.components import principal_components
from plat_core.data.design import Design
from plat_core.figures.audit import batches_figure, columns_figure, components_figure, quality_figure
from plat_core.ui.design import pick_design
from plat_core.ui.memory import remembered
from plat_core.ui.text import plain
from plat_core.ui.widgets import bullets, chart, kept, lazy_tabs, table


def show_audit(cohort: Cohort) -> None:
    """The design's choices and the findings, then a tab of evidence for each kind."""
    st.subheader("Before you train")
    design = pick_design(cohort)[1]
    audit = remembered("audit", design, lambda: audit_cohort(cohort, design))
    if audit.findings or design.notices:
        bullets([*audit.findings, *design.notices])
    else:
        st.success("No outliers, repeated samples, uneven depth or confounded columns were found.")
    _show_evidence(cohort, design, audit)


@st.fragment
def _show_evidence(cohort: Cohort, design: Design, audit: Audit) -> None:
    views = {
        "Overview": lambda: _show_components(cohort, design),
        "Depth and outliers": lambda: _show_quality(cohort, audit),
        "Near-duplicates": lambda: _show_duplicates(audit),
        "Class balance": lambda: _show_balance(audit),
        "Sheet columns": lambda: _show_columns(cohort, design, audit),
    }
    lazy_tabs(views, key="audit-tab")


def _show_components(cohort: Cohort, design: Design) -> None:
    components = remembered(
        "components", design, lambda: principal_components(cohort, variable=design.variable)
    )
    columns = {cohort.label: cohort.labels} | {
        name: cohort.samples[name] for name in cohort.samples if name != cohort.label
    }
    left, right = st.columns(2)
    name = left.selectbox("Colour by", list(columns), **kept(f"colour-{cohort.label}"))
    axes = right.selectbox(
        "Components",
        [(1, 2), (1, 3), (2, 3), (3, 4), (4, 5)],
        format_func=lambda pair: "PC{} and PC{}".format(*pair),
        **kept("audit-axes"),
    )
    is_name = name in (cohort.label, design.batch_column, design.patient_column)
    chart(components_figure(components, columns[name], axes=axes, categories=is_name))
    st.caption(
        f"Principal components of the {components.genes:,} most variable genes. Similar samples lie close "
        "together. Clusters that follow a batch rather than the biology are a warning."
    )


def _show_quality(cohort: Cohort, audit: Audit) -> None:
    chart(quality_figure(audit.samples, depth_name=DEPTH_NAMES[cohort.scale]))
    ranked = audit.samples.sort_values(["outlier", "shallow", "distance"], ascending=False)
    table(ranked.round(3), name="sample_quality", height=215)


def _show_duplicates(audit: Audit) -> None:
    if audit.duplicates.empty:
        st.write("No two samples have near-identical profiles.")
        return
    st.caption("A distance of 0 means identical, and 1 means no closer than the next most similar sample.")
    table(audit.duplicates.round(3), name="near_duplicates")


def _show_balance(audit: Audit) -> None:
    st.caption("Samples that share a patient or a near-identical profile count as one patient.")
    share = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1)
    st.dataframe(audit.classes, hide_index=True, column_config={"share": share})


def _show_columns(cohort: Cohort, design: Design, audit: Audit) -> None:
    if audit.columns.empty:
        st.write("The sample sheet has no other column that could predict the label.")
        return
    st.caption(f"How well each column predicts {plain(cohort.label)} alone. Purple is clearly above chance.")
    chart(columns_figure(audit.columns, chance=1 / len(audit.classes)))
    if design.batch_column is not None:
        st.caption("In a sound design every batch holds every class.")
        chart(batches_figure(cohort.samples[design.batch_column], cohort.labels))
