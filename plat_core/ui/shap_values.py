"""The views of the SHAP page, and the waterfall that the Predict page shares."""

import streamlit as st

from plat_core.data.cohort import Measurements
from plat_core.figures.shap_values import beeswarm_figure, dependence_figure, waterfall_figure
from plat_core.runs.checks import comparison
from plat_core.runs.checks.shap_values import (
    LEADING_GENES,
    SCORES,
    VALUES,
    Waterfall,
    explain_new_sample,
    patient_waterfall,
    ranked_genes,
    read_error,
)
from plat_core.runs.folders import Results
from plat_core.runs.pathways import match_library, planted_set
from plat_core.runs.predict import Prediction
from plat_core.runs.store import Run
from plat_core.ui.checks import check_or_button, offer_again
from plat_core.ui.enrichment_libraries import library_box, library_source
from plat_core.ui.enrichment_views import show_comparison
from plat_core.ui.genes import WITHOUT_PATIENTS
from plat_core.ui.memory import remembered
from plat_core.ui.state import GENE, show_caution
from plat_core.ui.text import plain
from plat_core.ui.widgets import bullets, chart, clickable_chart, download_buttons, table
from plat_core.ui.worker import in_worker

_SWARM_GENES = 15


def show_genes(run: Run, model: str, of_class: str) -> None:
    if not (results := check_or_button(run, "shap", model=model)):
        return
    sizes = ranked_genes(results, of_class)
    listing = sizes.rename("mean_absolute_shap").to_frame().assign(label=run.gene_labels).reset_index()
    if sizes.empty:
        st.info("No gene moves this model's score.")
    elif results.has(VALUES):
        _show_swarm(run, results, run.gene_labels[sizes.index[:LEADING_GENES]].to_dict(), of_class)
        download_buttons(listing, name="shap")
    else:
        st.info(f"Only the means over patients are here. {WITHOUT_PATIENTS}")
        table(listing, name="shap")
    lumped = (
        ""
        if results.record["every_gene"]
        else " This model's leading genes have values of their own, and the others share one."
    )
    st.caption(read_error(results) + lumped)
    offer_again(run, "shap", model=model)


def _show_swarm(run: Run, results: Results, labels: dict[str, str], of_class: str) -> None:
    values, unit = results.table(VALUES).merge(results.table(SCORES)), results.record["unit"]
    values = values[values["class"] == of_class]
    swarm, dependence = st.columns(2, gap="large")
    with swarm:
        st.markdown(f"**A dot for each patient.** To the right, the gene pushes towards {plain(of_class)}.")
        leading = dict(list(labels.items())[:_SWARM_GENES])
        clickable_chart(beeswarm_figure(values, leading, unit=unit), key="beeswarm", sets=GENE)
    with dependence:
        genes, clicked = list(labels), st.session_state.get(GENE)
        gene = st.selectbox(
            "One gene (or click its row)",
            genes,
            genes.index(clicked) if clicked in genes else 0,
            labels.__getitem__,
        )
        own = values[values["gene"] == gene]
        chart(dependence_figure(own, run.classes, gene=labels[gene], unit=unit), key="dependence")


def show_patient(run: Run, model: str, of_class: str) -> None:
    if not (results := check_or_button(run, "shap", model=model)):
        return
    if not results.has(SCORES):
        st.info(WITHOUT_PATIENTS)
        return
    labels = results.table(SCORES).set_index("sample")["label"].to_dict()
    sample = st.selectbox(
        "Sample", list(labels), format_func=lambda name: f"{name} ({labels[name]})", width=400
    )
    _show_waterfall(run, patient_waterfall(results, sample, of_class), of_class)
    st.caption(
        "This is the final model, which was trained on this sample too. For new samples, use the Predict "
        "page."
    )


def show_new_sample(run: Run, measurements: Measurements, prediction: Prediction, model: str) -> None:
    """Why one of the samples on the Predict page got its score."""
    st.subheader("Why this prediction?")
    calls = prediction.table.set_index("sample")["prediction"].dropna().to_dict()
    row = st.container(horizontal=True)
    sample = row.selectbox(
        "Sample to explain",
        list(calls),
        None,
        lambda name: f"{name} (called {calls[name]})",
        placeholder="Choose a sample",
        width=400,
    )
    if sample is not None:
        show_caution(run, model)
        classes = run.explained_classes
        of_class = classes[0]
        if len(classes) > 1:
            of_class = row.selectbox(
                "Its score for", classes, classes.index(calls[sample]), key=f"score-for-{sample}", width=300
            )
        with st.spinner("Working out its SHAP values"):
            waterfalls = remembered(
                "waterfalls",
                (run.id, measurements, model, sample),
                lambda: in_worker(explain_new_sample, run.folder, measurements, model=model, sample=sample),
            )
        _show_waterfall(run, waterfalls[of_class], of_class)


def _show_waterfall(run: Run, waterfall: Waterfall, of_class: str) -> None:
    steps = waterfall.steps.rename(index=run.gene_labels)
    chart(waterfall_figure(**vars(waterfall) | {"steps": steps}, of_class=of_class), key="waterfall")
    st.caption(
        "The baseline is the score of an average training sample. Each bar is a gene's push towards "
        f"{plain(of_class)} (right) or away (left). In brackets is its expression, in standard deviations "
        "from the training mean."
    )


def show_mlp_comparison(run: Run, of_class: str) -> None:
    if not (results := check_or_button(run, "comparison")):
        return
    bullets(comparison.read_class(run, results, of_class))
    lists = comparison.compared_lists(run, results, of_class)
    st.caption(
        f"The MLP's list has {len(lists[comparison.MLP])} genes. {comparison.CAVEAT} The publication, which "
        "trained the plain way, found a Jaccard index of 0.014 and an overlap of 0.085 for the top nodes: "
        "about what random lists give."
    )
    measured = match_library(run, library_source(library_box("hallmark")))
    st.caption(plain(measured.describe()))
    if len(measured.terms):
        show_comparison(lists, measured, planted=planted_set(run))
