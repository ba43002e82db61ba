import math

import streamlit as st

from plat_core.data.cohort import Measurements
from plat_core.errors import name_some
from plat_core.evaluation.intervals import format_interval
from plat_core.evaluation.metrics import METRICS
from plat_core.figures.prediction import probabilities_figure
from plat_core.models.registry import model_title
from plat_core.runs.new_samples import held_models
from plat_core.runs.predict import Prediction, predict, predict_without_training_libraries, validation_columns
from plat_core.runs.store import Run, probability_columns
from plat_core.runs.validation import Validation
from plat_core.ui import warm_up
from plat_core.ui.memory import remembered
from plat_core.ui.reading import file_form
from plat_core.ui.shap_values import show_new_sample
from plat_core.ui.state import pick_model, run_page
from plat_core.ui.text import class_sizes, plain
from plat_core.ui.widgets import bullets, chart, table
from plat_core.ui.worker import in_worker

METHODS = {
    "stored": "the saved model",
    "refitted": "a model refitted on the shared genes",
    "aligned": "a model refitted for this platform",
}


def show_prediction(run: Run, prediction: Prediction) -> None:
    st.subheader("Predictions")
    counts = class_sizes(prediction.table["prediction"].dropna())
    st.write(f"{counts} — by {METHODS[prediction.method]}, from {prediction.genes_used:,} genes.")
    st.write(plain(prediction.rule))
    bullets(prediction.notices)
    if prediction.validation:
        show_validation(prediction.validation)
    labels = prediction.validation.labels if prediction.validation else None
    chart(probabilities_figure(prediction.table, run.classes, run.shares, labels=labels))
    st.caption("With these thresholds, a rare class is found as often as a common one. For research only.")
    bar = st.column_config.ProgressColumn(format="%.3f", min_value=0, max_value=1, color="gray")
    number = st.column_config.NumberColumn(format="%.3f")
    shown = prediction.table.copy()
    if labels is not None:
        shown.insert(2, "true class", shown["sample"].map(labels))
    table(
        prediction.table,
        name="predictions",
        shown=shown,
        column_config=dict.fromkeys(prediction.table.columns[2:], number)
        | dict.fromkeys(probability_columns(run.classes), bar),
    )
    if missing := prediction.missing_genes:
        with st.expander(f"Missing genes ({len(missing):,}), most important first"):
            table(run.gene_labels[missing].rename("gene").to_frame(), name="missing_genes")


def show_validation(validation: Validation) -> None:
    metrics = validation.metrics
    with st.container(border=True):
        st.write(f"**{validation.title}**")
        with st.container(horizontal=True):
            for name in ("roc_auc", "balanced_accuracy", "sensitivity", "specificity"):
                if not math.isnan(metrics[name]):
                    st.metric(METRICS[name], f"{metrics[name]:.2f}")
        if not math.isnan(metrics["roc_auc"]):
            interval = format_interval(metrics["roc_auc_low"], metrics["roc_auc_high"])
            st.caption(f"ROC-AUC's 95% interval: {interval}.")
        st.dataframe(validation.confusion.add_prefix("Called ").rename_axis("True class"), width="content")


def score(run: Run, measurements: Measurements) -> tuple[Prediction, str]:
    with st.container(horizontal=True):
        model = pick_model(run)
        if model not in (held := held_models(run)) and held:
            st.info(f"The run was exported without {model_title(model)}, so {model_title(held[0])} scores.")
            model = held[0]
        label = None
        if columns := validation_columns(run, measurements):
            label = st.selectbox(
                "Validate against",
                [*columns, None],
                index=0 if run.label in columns else len(columns),
                format_func=lambda name: name or "Nothing",
                width=260,
            )
        elif len(measurements.samples.columns):
            st.info(
                "There is no validation, since no column of the sample sheet holds the run's classes "
                f"({plain(name_some(run.classes))}). Spell the classes as the run does."
            )
    if measurements.notices:
        with st.expander("How the files were read"):
            bullets(measurements.notices)
    with st.spinner("Scoring the samples"):
        prediction = remembered(
            "prediction",
            (run.id, measurements, model, label),
            lambda: (
                predict_without_training_libraries(run, measurements, model=model, label=label)
                or in_worker(predict, run.folder, measurements, model=model, label=label)
            ),
        )
    return prediction, model


run = run_page("Predict")
st.write(
    f"Give new samples to predict their **{plain(run.label)}**. Gene order and id type do not matter. Add a "
    "sample sheet with the true classes to validate the model."
)
if measurements := file_form("predict"):
    prediction, model = score(run, measurements)
    show_prediction(run, prediction)
    show_new_sample(run, measurements, prediction, model)
else:
    warm_up.prepare_for_files()
