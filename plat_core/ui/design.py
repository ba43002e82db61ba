"""The choice of patient, batch and ignored columns, which the Data and Train pages share."""

from typing import Any

import streamlit as st

from plat_core.data.cohort import Cohort
from plat_core.data.design import DEPTH, DETECTED, Design, find_design
from plat_core.errors import name_some
from plat_core.ui.memory import remembered
from plat_core.ui.text import plain
from plat_core.ui.widgets import kept


def pick_design(cohort: Cohort) -> tuple[dict[str, Any], Design]:
    """Draw the three boxes, each over what it led to. Give the choices as ``Settings`` takes them."""
    names = [name for name in cohort.samples if name != cohort.label]
    key = f"{cohort.name}-{cohort.label}-{names}"
    patients, batches, others = st.columns(3)
    group = patients.selectbox(
        "Patient column",
        names,
        None,
        placeholder="Automatic",
        help="A patient's samples stay on one side of every split. PLAT also goes by barcodes, and by any "
        "column whose samples resemble each other.",
        **kept(f"design-group-{key}"),
    )
    batch = batches.selectbox(
        "Batch column",
        names,
        None,
        placeholder="Automatic",
        help="A signal must hold within batches. PLAT also judges every other column that could be technical.",
        **kept(f"design-batch-{key}"),
    )
    ignore = others.multiselect(
        "Ignored columns",
        list(dict.fromkeys([*names, DEPTH, DETECTED])),
        placeholder="None",
        help="These are not taken for patients or batches, and are no baseline to beat. Ignore a column that "
        "follows from the label, such as survival for a response.",
        **kept(f"design-ignore-{key}"),
    )
    choices: dict[str, Any] = {"group": group, "batch": batch, "ignore": tuple(ignore)}
    with st.spinner("Looking the samples over"):
        design = remembered("design", (cohort, choices), lambda: find_design(cohort, **choices))

    source = f", by {design.patient_column}" if design.patient_column else ""
    patients.caption(
        plain(f"{design.groups.max() + 1:,} patients in {len(design.groups):,} samples{source}.")
    )
    technical = name_some(design.strata(cohort.labels)[1])
    batches.caption(plain(f"Allowing for {technical}." if technical else "No batches were found."))
    if design.defining:
        others.caption(plain(f"Set aside for defining the label: {name_some(design.defining)}."))
    return choices, design
