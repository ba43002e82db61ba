"""Show a study: its charts while it runs, and its findings and tables when it is done."""

import shlex
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from plat_core import __version__
from plat_core.figures import studies as figures
from plat_core.studies.folder import RECORD, TASKS, Record
from plat_core.studies.protocols import AXES, SWEEP_CALIBRATION
from plat_core.studies.report import AXIS_TITLES, axis_text, place_text, report, samples_table
from plat_core.studies.results import MEASURES, StudyResults
from plat_core.ui.text import plain
from plat_core.ui.widgets import bullets, chart, table

_RECOVERY = ["planted_recovery", "difference_recovery"]


def study_label(record: Record) -> str:
    """A line that tells a study from the others of its kind."""
    study = record.study
    title = "Size search, branches and heads" if study.searches else study.protocol.title
    options = " ".join(study.command()[3:]).replace("--", "· ")
    version = "" if record.version == __version__ else f" · PLAT {record.version}"
    return f"{title} {options or '· full protocol'}{version}"


def open_results(folder: Path) -> StudyResults:
    tasks = folder / TASKS
    return _open(folder, (folder / RECORD).stat().st_mtime_ns, len(list(tasks.glob("[!.]*.json"))))


@st.cache_resource(max_entries=4, show_spinner=False)
def _open(folder: Path, changed: int, tasks: int) -> StudyResults:
    return StudyResults(folder)


def show_charts(results: StudyResults) -> None:
    name = results.study.name
    if results.study.searches:
        _search_charts(results)
    if results.scores.empty:
        return
    if name == "sweep" and results.study.varied:
        _sweep_charts(results)
        return
    measure = _pick_measure(results, first="fresh_accuracy" if name == "sparsity" else "roc_auc")
    if name == "sparsity":
        scores = results.scores[measure]
        for slot, place in _slots(results, [axis for axis in AXES if axis != "p"], results.summary):
            figure = figures.curves_figure(_at(results.summary, place), "p", measure)
            with slot:
                chart(
                    figure.update_yaxes(range=[scores.min() - 0.01, scores.max() + 0.01]),
                    key=f"curves-{place}",
                )
    elif name == "lightweight":
        for slot, place in _slots(results, list(AXES), results.summary):
            with slot:
                chart(figures.parameters_figure(_at(results.summary, place), measure), key=f"light-{place}")
    else:
        chart(figures.scores_figure(results, measure), key="study-scores")


def show_reading(results: StudyResults) -> None:
    """A finished study's findings, charts and tables."""
    reading = report(results)
    bullets(reading.findings)
    show_charts(results)
    for title, cells in reading.tables.items():
        st.markdown(f"**{plain(title)}**")
        st.dataframe(cells, hide_index=True)
    if results.notices:
        with st.expander(f"Cohorts that were left out ({len(results.notices)})"):
            bullets(results.notices)
    with st.expander("All tables, and the command that repeats this study"):
        st.code(shlex.join([*results.study.command(), "--out", results.study.name]), "bash", wrap_lines=True)
        tables = results.tables()
        name = st.selectbox("Table", list(tables), width=220)
        table(tables[name], name=name)


def _search_charts(results: StudyResults) -> None:
    if results.search.empty:
        return
    for slot, place in _slots(results, list(AXES), results.search):
        summary, ablation = _at(results.summary, place), _at(results.ablation, place)
        with slot:
            tabs = st.tabs(
                ["Branches and nodes", "By branches", "By heads"],
                default="By branches" if results.study.name == "ablation" else None,
            )
            with tabs[0]:
                chart(figures.sizes_figure(_at(results.search, place), summary), key=f"sizes-{place}")
            for tab, size in zip(tabs[1:], ("branches", "heads"), strict=True):
                with tab:
                    chart(figures.ablation_figure(ablation, summary, size), key=f"{size}-{place}")
    st.caption(
        "Sizes are compared by five-fold cross-validation inside each training part, and models on fresh samples. "
        "Both are means over the cohorts."
    )


def _sweep_charts(results: StudyResults) -> None:
    varied = results.study.varied[::-1]
    with st.container(horizontal=True):
        measure = _pick_measure(results, first="fresh_roc_auc")
        recovery = st.selectbox(
            "Gene recovery",
            _RECOVERY,
            format_func=MEASURES.__getitem__,
            help="With k informative genes: how many of a model's top k genes were planted, or are among the "
            "k that truly differ most between the classes.",
            width=260,
        )
        across = st.selectbox("Against", varied, format_func=AXIS_TITLES.__getitem__, width=160)
        place = {
            axis: st.selectbox(
                AXIS_TITLES[axis],
                getattr(results.study, axis),
                format_func=lambda value, axis=axis: axis_text(axis, value),  # type: ignore[misc]
                width=130,
            )
            for axis in varied
            if axis != across
        }
    if not (line := _at(results.summary, place)).empty:
        for column, shown in zip(st.columns(2), (measure, recovery), strict=True):
            with column:
                chart(figures.curves_figure(line, across, shown), key=f"curves-{shown}")
    st.caption(
        f"Each difficulty is set for {SWEEP_CALIBRATION} samples, and cohorts of every size come from that "
        "one population. Models learn from 80% of a cohort. Bands are one standard deviation."
    )
    if place:
        up = st.selectbox("Heatmap rows", list(place), format_func=AXIS_TITLES.__getitem__, width=160)
        plane = _at(results.summary, {axis: value for axis, value in place.items() if axis != up})
        for shown in (measure, recovery) if not plane.empty else ():
            st.markdown(f"**{MEASURES[shown]}**")
            chart(figures.heatmaps_figure(plane, across, up, shown), key=f"heatmaps-{shown}")
    wanted = st.slider("How many samples for a ROC-AUC of", 0.6, 0.99, 0.9, 0.01, width=420)
    st.dataframe(samples_table(results, results.samples_needed_for(wanted)), hide_index=True)


def _pick_measure(results: StudyResults, *, first: str) -> str:
    measures = [measure for measure in results.measures if measure not in _RECOVERY]
    return st.selectbox(
        "Score",
        measures,
        measures.index(first),
        MEASURES.__getitem__,
        help="Scores are from each cohort's own test part, as published. In a simulation that is only a "
        "fifth of a small cohort, so hundreds of fresh samples give a far steadier score.",
        width=280,
    )


def _at(rows: pd.DataFrame, place: dict[str, Any]) -> pd.DataFrame:
    return rows if rows.empty else rows[(rows[list(place)] == list(place.values())).all(axis=1)]


def _slots(results: StudyResults, axes: list[str], rows: pd.DataFrame) -> list[tuple[Any, dict[str, Any]]]:
    """A titled column, three to a row, for each combination of ``axes`` that has results."""
    places = rows[axes].drop_duplicates().sort_values(axes).to_dict("records")
    width = min(len(places), 3)
    slots = [slot for _ in places[::width] for slot in st.columns(width)]
    for slot, place in zip(slots, places, strict=False):
        if title := place_text(place, [axis for axis in axes if axis in results.study.varied]):
            slot.markdown(f"**{title}**")
    return list(zip(slots, places, strict=False))
