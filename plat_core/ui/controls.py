"""The views of the Controls page, each under its reading."""

import streamlit as st

from plat_core.figures import controls as figures
from plat_core.runs.checks import check_readings, controls, explainers
from plat_core.runs.store import Run
from plat_core.ui.checks import check_or_button, offer_again
from plat_core.ui.navigation import link
from plat_core.ui.widgets import bullets, chart, table


def show_stability(run: Run, model: str) -> None:
    if results := check_or_button(run, "stability", model=model):
        bullets(check_readings(run, "stability", model))
        chart(figures.agreement_figure(results.table("agreement")), key="agreement")
        st.caption(
            "A dot for each pair of lists. Seeds see the same patients, so they agree even without a signal."
        )
        link("genes", "See how often each gene comes back")
        offer_again(run, "stability", model=model)


def show_genes(run: Run, model: str) -> None:
    if results := check_or_button(run, "controls", model=model):
        removal, lists = st.columns(2, gap="large")
        with removal:
            st.markdown("**Taking the top genes out**")
            chart(figures.removal_figure(results.table("removal")), key="removal")
            st.write(controls.read_removal(results))
        with lists:
            st.markdown("**The top genes against random lists**")
            chart(figures.random_lists_figure(results.table("lists")), key="random-lists")
            st.write(controls.read_lists(results))
        st.caption(
            "Each fold ranks the genes by itself and is scored on patients that it has not seen. A gene that "
            "is taken out is held at its mean, without training again. The band is a 95% interval."
        )


def show_parts(run: Run) -> None:
    if results := check_or_button(run, "controls", model="plat"):
        bullets(controls.read_parts(results))
        chart(figures.parts_figure(results.table("parts")), key="parts")
        st.caption(
            "The trained networks are changed, and not trained again. In an ensemble, each network loses its "
            "own branch of that number; those branches have nothing else in common."
        )


def show_explainers(run: Run, model: str) -> None:
    if not run.planted_genes:
        st.caption(
            "Nobody knows this cohort's true genes. So its labels are shuffled, a weak signal is planted in "
            "a few genes, and the whole analysis is repeated. Your run is not changed."
        )
    if not (results := check_or_button(run, "explainers", model=model)):
        return
    bullets(check_readings(run, "explainers", model))
    curves = results.table("curves")
    truths = curves["truth"].unique().tolist()
    truth = st.radio("The right answer", truths, horizontal=True) if len(truths) > 1 else truths[0]
    for column, measure in zip(st.columns(2, gap="large"), ("precision", "recall"), strict=True):
        with column:
            own = curves[curves["truth"] == truth]
            chart(figures.explainers_figure(own, explainers.EXPLAINERS, measure=measure), key=measure)
    st.caption(
        "The marker rank also lists genes that merely move with the model's score, so it suffers when the "
        "signal is weak."
    )
    scores = explainers.scores_at_top(results, truth).rename(index=explainers.EXPLAINERS).reset_index()
    shares = {
        name: st.column_config.NumberColumn(
            f"{name.capitalize()} in the top {results.record['top']}", format="percent"
        )
        for name in ("precision", "recall")
    }
    table(
        curves,
        name="explainers",
        shown=scores.round(2),
        column_config={"explainer": "Explainer"} | shares,
        width="content",
    )
    offer_again(run, "explainers", model=model)
