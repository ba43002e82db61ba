"""The parts of the Runs page."""

import uuid
from functools import partial
from pathlib import Path

import streamlit as st

from plat_core.errors import InputError
from plat_core.models.registry import model_title
from plat_core.paths import Scratch, home_folder
from plat_core.runs.disclosure import describe_withheld
from plat_core.runs.exchange import export_run, import_run
from plat_core.runs.folders import delete_folder
from plat_core.runs.store import LONGEST_NAME, Run
from plat_core.ui.destructive import delete_button
from plat_core.ui.navigation import go_to
from plat_core.ui.state import choose_run
from plat_core.ui.text import plain
from plat_core.ui.uploads import forget_uploads, uploaded_paths

_IMPORTED = "run-file"


def show_run(run: Run) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(
                f"**{plain(run.name)}**"
                + " :orange-badge[Simulated data]" * run.simulated
                + " :gray-badge[Without patients' values]" * (not run.has_patients)
            )
            st.caption(
                f"{run.created:%d %b %Y, %H:%M} · {sum(run.record['class_sizes']):,} samples · {_scores(run)}"
            )
        if st.button("Open", key=f"open-{run.id}", type="primary"):
            choose_run(run.id)
            go_to("results")
        if st.button("Rename", key=f"Rename-{run.id}"):
            _rename(run)
        if st.button("Export", key=f"Export-{run.id}"):
            _export(run, uuid.uuid4().hex)
        delete_button(
            f"**{plain(run.name)}**, with its models and checks,", run.delete, key=f"Delete-{run.id}"
        )


def show_damaged(folder: Path, reason: str) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.warning(plain(reason))
        subject = f"The damaged run **{plain(folder.name)}**"
        delete_button(subject, partial(delete_folder, folder), key=f"Delete-{folder.name}")


@st.dialog("Import a run")
def import_dialog() -> None:
    paths = uploaded_paths("A run that was exported from PLAT", key=_IMPORTED)
    if st.button("Import", type="primary", disabled=not paths):
        try:
            choose_run(import_run(paths[0]).id)
        except (InputError, OSError) as error:
            st.error(plain(error))
        else:
            forget_uploads(_IMPORTED)
            go_to("results")


def _scores(run: Run) -> str:
    try:
        return "AUC " + ", ".join(
            f"{model_title(row.model)} {row.roc_auc:.3f}" for row in run.metrics.itertuples()
        )
    except InputError as error:
        return plain(error)


@st.dialog("Rename the run")
def _rename(run: Run) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name", run.name, max_chars=LONGEST_NAME)
        if st.form_submit_button("Save", type="primary"):
            try:
                run.rename(name)
            except (InputError, OSError) as error:
                st.error(plain(error))
            else:
                st.rerun()


@st.dialog("Export the run")
def _export(run: Run, opening: str) -> None:
    """Consent is kept under ``opening``, which is new each time, since closing a dialog forgets nothing."""
    st.write("One file with the results and the models, to import into PLAT on another computer.")
    patients = run.has_patients and st.checkbox(
        "Include the patients' ids and values",
        key=f"consent-{opening}",
        help="Without them, the run cannot show single samples, run further checks, or be refitted for another "
        "platform.",
    )
    if not patients and (withheld := describe_withheld(run)):
        st.caption(withheld)

    def pack() -> bytes:
        with Scratch(home_folder("uploads")) as folder:
            return export_run(run, folder / "run.zip", include_patients=patients).read_bytes()

    file = f"plat-run-{run.id}{'-with-patients' * patients}.zip"
    st.download_button("Download", pack, file, type="primary", on_click="ignore")
