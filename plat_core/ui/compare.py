"""The parts of the Compare page."""

from collections.abc import Sequence

import streamlit as st

from plat_core.evaluation.metrics import METRICS
from plat_core.figures.overview import overlap_figure
from plat_core.figures.performance import auc_figure
from plat_core.figures.theme import model_colour
from plat_core.models.registry import model_title
from plat_core.runs.catalogue import list_runs
from plat_core.runs.compare import Comparison
from plat_core.runs.store import Run
from plat_core.ui.navigation import FIRST_STEPS, link, nothing_to_show
from plat_core.ui.text import plain
from plat_core.ui.widgets import chart, table

_CHOSEN = "compared-runs"
_MOST_RUNS = 5


def pick_runs() -> list[Run]:
    """The runs that the address names, or else the newest two. With fewer than two, the page ends."""
    saved = {run.id: run for run in list_runs()[0]}
    if len(saved) < 2:
        nothing_to_show(
            f"A comparison needs two runs, and there is {'only one' if saved else 'none'}. "
            "Try another label, model or seed.",
            **({"train": "Train another model"} if saved else FIRST_STEPS),
        )
    asked = list(dict.fromkeys(st.query_params.get_all("runs")))
    if gone := [name for name in asked if name not in saved]:
        st.warning(f"Not on this computer, so left out: {plain(', '.join(gone))}.")
    st.session_state.setdefault(
        _CHOSEN, [name for name in asked or list(saved)[:2] if name in saved][:_MOST_RUNS]
    )
    chosen = st.multiselect(
        "Runs to compare",
        list(saved),
        format_func=lambda name: f"{saved[name].name} · {name}",
        key=_CHOSEN,
        max_selections=_MOST_RUNS,
        label_visibility="collapsed",
    )
    st.query_params["runs"] = chosen
    if len(chosen) < 2:
        nothing_to_show("Choose at least two runs above.")
    return [saved[name] for name in chosen]


def show_runs(runs: Sequence[Run]) -> None:
    for number, (column, run) in enumerate(
        zip(st.columns(len(runs), border=True), runs, strict=True), start=1
    ):
        with column, st.container(gap=None):
            link("results", f"Run {number}", run=run.id)
            st.markdown(plain(run.name) + " :orange-badge[Simulated data]" * run.simulated)
            if caution := run.caution():
                st.badge(caution.title, color="red")


def show_scores(comparison: Comparison) -> None:
    metrics = comparison.metrics
    st.markdown("**How well each predicts**")
    titles = [f"Run {row.run}: {model_title(row.model)}" for row in metrics.itertuples()]
    figure = auc_figure(metrics.assign(model=titles), {})
    chart(figure.update_traces(marker_color=list(map(model_colour, metrics["model"]))), key="compared-areas")
    st.caption(f"Lines are 95% intervals. {comparison.describe_samples()}")


def show_overlap(runs: Sequence[Run], comparison: Comparison) -> None:
    st.markdown("**Whether they find the same genes**")
    overlap = comparison.overlap[comparison.overlap["common"] > 0]
    if overlap.empty:
        st.info("These runs measured no gene in common, so their genes cannot be compared.")
        return
    for number, run in enumerate(runs, start=1):
        if caution := run.caution():
            st.warning(f"**Run {number}.** {plain(caution.text)}")
    chart(overlap_figure(overlap), key="compared-genes")
    st.caption(
        f"Each run's top genes (up to {overlap['top'].max()}) among those that both measured, matched by "
        "symbol."
        + " Runs that share samples agree more than separate studies would."
        * bool(comparison.samples["shared"].fillna(1).any())
    )


def show_tables(comparison: Comparison) -> None:
    st.markdown("**Settings that differ**")
    if comparison.settings.empty:
        st.write("None: the settings are the same.")
    else:
        table(comparison.settings, name="settings_compared", height="content")
    st.markdown("**All scores**")
    metrics, number = comparison.metrics, st.column_config.NumberColumn
    table(
        metrics,
        name="metrics_compared",
        shown=metrics.assign(model=metrics["model"].map(model_title))[["run", "model", *METRICS]],
        column_config={"run": "Run", "model": "Model"}
        | {name: number(title, format="%.3f") for name, title in METRICS.items()},
    )
    st.markdown("**Top genes in common**")
    titles = {
        "first": "Run",
        "second": "With run",
        "common": "Measured in both",
        "top": "Top genes of each",
        "shared": "In common",
        "genes": "Genes",
        "caution": "Caution",
    }
    table(
        comparison.overlap,
        name="genes_compared",
        column_config=titles | {"chance": number("By chance", format="%.1f")},
    )
