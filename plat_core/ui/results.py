"""The parts of the Results page."""

import numpy as np
import pandas as pd
import streamlit as st

from plat_core.evaluation.metrics import METRICS, count_confusion, score_calls
from plat_core.figures.performance import (
    auc_figure,
    calibration_figure,
    confusion_figure,
    permutation_figure,
    precision_recall_figure,
    roc_figure,
)
from plat_core.figures.training import loss_figure, search_figure
from plat_core.models.registry import model_title
from plat_core.runs.checks.registry import check_readings
from plat_core.runs.store import Run, probability_columns
from plat_core.ui.checks import check_or_button, offer_again
from plat_core.ui.navigation import link
from plat_core.ui.state import pick_class, run_fragment
from plat_core.ui.text import plain
from plat_core.ui.widgets import bullets, chart, table

_MEANINGS = {
    "roc_auc": "The chance that a sample of the class scores above one outside it. 0.5 is chance.",
    "pr_auc": "The area under the precision-recall curve. Chance is the class's share of the samples.",
    "accuracy": "The share of all samples that are called rightly.",
    "balanced_accuracy": "The share that is called rightly, averaged over the classes.",
    "sensitivity": "The share of the class that is found.",
    "specificity": "The share of the others that is rightly passed over.",
    "precision": "The share of the calls for the class that are right.",
    "f1": "The harmonic mean of sensitivity and precision.",
    "brier": "The mean squared error of the probabilities. Lower is better.",
}


def show_verdict(run: Run, model: str) -> None:
    verdict = run.verdict(model)
    boxes = {"none": st.error, "confounded": st.warning, "shifted": st.warning}
    box = boxes.get(verdict.outcome, st.success)
    box(f"**{plain(verdict.headline)}**")
    words, picture = st.columns(2, gap="large")
    with words:
        bullets([*verdict.evidence, *check_readings(run, "permutation", model)])
        with st.container(horizontal=True, gap="medium"):
            link("story", "Go through the story")
            if verdict.outcome != "none":
                link("explain", "See the genes")
            link("report", "Get the report")
    with picture:
        truth = run.record["truth"]
        chart(
            auc_figure(run.metrics, run.reference_aucs(), ceiling=truth and truth["bayes_auc"]), key="areas"
        )
        if truth:
            st.caption(
                "The ceiling is the best possible AUC on new samples. A small cohort can pass it by luck."
            )


def show_scores(run: Run, model: str) -> None:
    number = st.column_config.NumberColumn
    table(
        run.metrics,
        name="metrics",
        shown=run.metrics.assign(model=run.metrics["model"].map(model_title))[["model", *METRICS]],
        column_config={"model": "Model"}
        | {name: number(title, format="%.3f", help=_MEANINGS[name]) for name, title in METRICS.items()},
    )
    of_class, scores = pick_class(run), run.table("scores")
    about = (
        f"The positive class is **{plain(run.classes[1])}**."
        if len(run.classes) == 2
        else f"Scores are averaged over the classes. The curves are of **{plain(of_class)}** against the rest."
    )
    st.caption(
        f"Every sample was scored by a model that had not seen it ({run.record['folds']} folds). {about}"
    )
    for column, (figure, title, text) in zip(
        st.columns(3),
        (
            (roc_figure, "ROC", "The nearer to the top left corner, the better."),
            (
                precision_recall_figure,
                "Precision and recall",
                "The nearer to the top right corner, the better.",
            ),
            (calibration_figure, "Calibration", "On the diagonal, a probability means what it says."),
        ),
        strict=True,
    ):
        with column:
            chart(figure(scores, run.classes, of_class), key=title)
            st.caption(f"**{title}.** {text}")
    _show_calls(run, model)
    if run.has("batch_calls"):
        _show_batches(run, model)


def _show_batches(run: Run, model: str) -> None:
    st.subheader("In each batch that was left out")
    calls = run.table("batch_calls")
    calls = calls[calls["model"] == model].drop(columns="model")
    share = st.column_config.ProgressColumn("Share found", format="percent", min_value=0, max_value=1)
    table(
        calls.assign(share=(calls["found"] / calls["samples"]).round(2)),
        name="batch_calls",
        column_config={name: name.capitalize() for name in calls} | {"share": share},
    )


@run_fragment
def _show_calls(run: Run, model: str) -> None:
    st.subheader(f"What {model_title(model)} called")
    scores = run.table("scores")
    scores = scores[scores["model"] == model]
    calls = scores["call"].to_numpy()
    matrix, numbers = st.columns(2, gap="large")
    if len(run.classes) == 2:
        balanced = float(np.clip(round(run.shares[1], 2), 0.01, 0.99))
        threshold = numbers.slider(
            f"Call {plain(run.classes[1])} from this probability",
            0.01,
            0.99,
            balanced,
            key=f"threshold-{run.id}",
            help="It starts at the class's share of the samples, which balances sensitivity and specificity.",
        )
        if threshold != balanced:
            calls = (scores[probability_columns(run.classes)[1]].to_numpy() > threshold).astype(int)
    confusion = count_confusion(scores["target"].to_numpy(), calls, len(run.classes))
    with matrix:
        chart(confusion_figure(confusion, run.classes), key="confusion")
    with numbers.container(horizontal=True, gap="medium"):
        for name, value in score_calls(confusion).items():
            st.metric(METRICS[name], f"{value:.1%}", help=_MEANINGS[name], width=150)


def show_permutation(run: Run, model: str) -> None:
    if results := check_or_button(run, "permutation", model=model):
        chart(
            permutation_figure(results.table("shuffles")["roc_auc"], results.record["observed"]),
            key="shuffles",
        )
        bullets(check_readings(run, "permutation", model))
        offer_again(run, "permutation", model=model)


def show_training(run: Run, model: str) -> None:
    record = run.record
    st.write(f"Trained on the {plain(record['device'])} in {record['seconds']:.1f} seconds.")
    losses, search = st.columns(2)
    if len(run.table("losses")):
        curves = run.table("losses").groupby(["model", "fit"], sort=False)["loss"].agg(list)
        with losses:
            chart(
                loss_figure({name: curves[name].to_dict() for name in curves.index.unique("model")}),
                key="losses",
            )
    if run.has("search"):
        with search:
            _show_search(run.table("search"))
    st.markdown("**The command that repeats this run**")
    st.code(run.command(), language=None, wrap_lines=True)


def _show_search(search: pd.DataFrame) -> None:
    final = search[search["fit"] == search["fit"].iloc[-1]]
    best = final.loc[final["roc_auc"].fillna(0).idxmax()]
    chart(search_figure(final), key="search")
    st.caption(
        f"The search chose q = {best['branches']}, d = {best['dim']} and h = {best['heads']} for the final "
        "model. The best cell flatters; the scores above come from a separate search inside each fold."
    )


def show_audit_findings(run: Run, model: str) -> None:
    notices = run.cohort.notices if run.has_patients else []
    bullets(
        [*run.record["findings"], *run.record["design"], *notices] or ["Nothing in the data needs attention."]
    )
    if run.record["credit"]:
        st.caption(plain(run.record["credit"]))
