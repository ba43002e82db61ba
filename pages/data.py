import streamlit as st

from plat_core.data.bundled import BUNDLED, load_measurements
from plat_core.data.cohort import Measurements
from plat_core.data.labels import label_cohort, label_columns
from plat_core.runs.launch import keep_spare
from plat_core.ui import warm_up
from plat_core.ui.audit import show_audit
from plat_core.ui.memory import remembered
from plat_core.ui.navigation import link
from plat_core.ui.preview import show_preview
from plat_core.ui.public_data import public_data_form
from plat_core.ui.reading import file_form
from plat_core.ui.state import choose_cohort, go_to_training
from plat_core.ui.text import class_sizes
from plat_core.ui.widgets import bullets, kept

FILES, EXAMPLE, PUBLIC = "Your files", "Example cohort", "Public data"


def choose_measurements() -> Measurements | None:
    origin = st.segmented_control(
        "Where the data come from",
        [FILES, EXAMPLE, PUBLIC],
        default=FILES,
        required=True,
        label_visibility="collapsed",
        **kept("data-origin"),
    )
    if origin == EXAMPLE:
        name = st.selectbox(
            "Cohort",
            list(BUNDLED),
            format_func=lambda name: BUNDLED[name].title,
            width=400,
            **kept("data-example"),
        )
        return remembered("example", name, lambda: load_measurements(name))
    if origin == PUBLIC:
        if loaded := public_data_form():
            st.session_state["data-public"] = loaded
        return st.session_state.get("data-public")
    if (measurements := file_form("data", listed_only=True)) is None:
        st.caption("Give an expression table and a sample sheet, or start with an example cohort.")
        link("simulate", "Or simulate a cohort")
        warm_up.prepare_for_files()
    return measurements


def show_cohort(measurements: Measurements) -> None:
    usable = remembered("label-columns", measurements, lambda: label_columns(measurements.samples))
    columns = [*usable, *(name for name in measurements.samples if name not in usable)]
    show_preview(measurements)
    if not columns:
        st.info(
            "Add a sample sheet above, to say which class each sample is in. If it is a worksheet of the "
            "same workbook, give that file again."
        )
        return

    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = st.selectbox("What to predict", columns, width=400, **kept(f"data-label-{columns}"))
        button = st.empty()
    # Chosen at once, since the sidebar leads to the Train page too.
    cohort = remembered(
        "cohort", (measurements, label), lambda: choose_cohort(label_cohort(measurements, label))
    )
    if button.button("Continue to training", type="primary"):
        go_to_training(cohort)
    st.write(class_sizes(cohort.labels))
    bullets(cohort.notices[len(measurements.notices) :])
    show_audit(cohort)
    keep_spare()


st.title("Data")
if chosen := choose_measurements():
    show_cohort(chosen)
