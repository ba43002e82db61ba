"""How well models predict. ``scores`` is a run's table of out-of-fold probabilities."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.evaluation.metrics import comparable_rows, trace_curve
from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain
from plat_core.models.registry import model_title

_UNIT_RANGE = {"range": [-0.02, 1.02], "constrain": "domain"}
_CALIBRATION_BINS = 8


def roc_figure(scores: pd.DataFrame, classes: Sequence[str], of_class: str) -> go.Figure:
    """Each model's ROC curve for one class, averaged over the folds so that its area is the reported AUC."""
    figure = _unit_square(x="False alarms (1 − specificity)", y="Found (sensitivity)")
    figure.add_scatter(
        x=[0, 1], y=[0, 1], mode="lines", line=theme.REFERENCE_LINE, name="Chance", hoverinfo="skip"
    )
    for model, own in scores.groupby("model", sort=False):
        rates, found = mean_roc(*_one_against_rest(own, classes, of_class), own["fold"].to_numpy())
        _add_curve(figure, rates, found, str(model))
    return figure


def mean_roc(
    inside: np.ndarray, probabilities: np.ndarray, folds: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """False-positive rates, and the sensitivity at each, averaged over folds by their numbers of pairs."""
    curves = [trace_curve(inside[rows], probabilities[rows]) for rows in comparable_rows(inside, folds)]
    rates = np.linspace(0, 1, 301)
    found = [np.interp(rates, curve.false_positive_rate, curve.sensitivity) for curve in curves]
    mean = np.average(found, axis=0, weights=[curve.true[-1] * curve.false[-1] for curve in curves])
    return np.append(0, rates), np.append(0, mean)


def precision_recall_figure(scores: pd.DataFrame, classes: Sequence[str], of_class: str) -> go.Figure:
    figure = _unit_square(x="Found (recall)", y="Calls that are right (precision)")
    share = _one_against_rest(scores, classes, of_class)[0].mean()
    figure.add_scatter(
        x=[0, 1], y=[share] * 2, mode="lines", line=theme.REFERENCE_LINE, name="Chance", hoverinfo="skip"
    )
    for model, own in scores.groupby("model", sort=False):
        curve = trace_curve(*_one_against_rest(own, classes, of_class))
        _add_curve(figure, curve.sensitivity, curve.precision, str(model), shape="vh")
    return figure


def calibration_figure(scores: pd.DataFrame, classes: Sequence[str], of_class: str) -> go.Figure:
    """The share that is in the class, among samples that were given about the same probability."""
    figure = _unit_square(x="Predicted probability", y="Share truly in the class")
    figure.add_scatter(
        x=[0, 1], y=[0, 1], mode="lines", line=theme.REFERENCE_LINE, name="Perfect", hoverinfo="skip"
    )
    for model, own in scores.groupby("model", sort=False):
        inside, probabilities = _one_against_rest(own, classes, of_class)
        bins = np.array_split(np.argsort(probabilities), int(np.clip(len(own) // 15, 2, _CALIBRATION_BINS)))
        predicted, observed = np.array([(probabilities[rows].mean(), inside[rows].mean()) for rows in bins]).T
        _add_curve(figure, predicted, observed, str(model), mode="lines+markers")
    return figure


def confusion_figure(confusion: np.ndarray, classes: Sequence[str]) -> go.Figure:
    """Counts by true and called class, shaded by their share of the true class."""
    figure = new_figure(x="Called", y="True class", height=max(340, 24 * len(classes)))
    figure.add_heatmap(
        z=confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1),
        text=confusion,
        texttemplate="%{text}",
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        colorscale=theme.SEQUENTIAL,
        showscale=False,
        hovertemplate="%{text} samples, %{z:.0%} of the true class<extra></extra>",
    )
    columns = theme.named_columns(classes, width=22)
    figure.update_xaxes(columns, showgrid=False)
    return figure.update_yaxes(theme.named_rows(columns["ticktext"]), showgrid=False)


def auc_figure(
    metrics: pd.DataFrame, references: Mapping[str, float], *, ceiling: float | None = None
) -> go.Figure:
    """Each model's ROC-AUC with its interval, above those of simpler predictors, which are given by title."""
    names = [*map(model_title, metrics["model"]), *(plain(title, width=40) for title in references)]
    figure = new_figure(
        x="ROC-AUC (0.5 is chance, 1 is perfect)", height=120 + 36 * len(names), showlegend=False
    )
    areas, gaps = metrics["roc_auc"], [None] * len(references)
    figure.add_scatter(
        x=[*areas, *references.values()],
        y=list(range(len(names))),
        mode="markers",
        marker={
            "size": 13,
            "color": [*map(theme.model_colour, metrics["model"]), *[theme.GREY] * len(references)],
        },
        error_x={
            "array": [*(metrics["roc_auc_high"] - areas), *gaps],
            "arrayminus": [*(areas - metrics["roc_auc_low"]), *gaps],
            "color": theme.GREY,
        },
        hovertemplate="%{x:.3f}<extra></extra>",
    )
    figure.add_vline(0.5, line=theme.REFERENCE_LINE, annotation_text="Chance", annotation_position="top")
    if ceiling is not None:
        line = theme.REFERENCE_LINE | {"color": theme.GREEN}
        figure.add_vline(
            ceiling, line=line, annotation_text=f"Ceiling {ceiling:.3f}", annotation_position="top left"
        )
    lowest = min(0.45, metrics["roc_auc_low"].min() - 0.02, *(area - 0.02 for area in references.values()))
    return figure.update_layout(xaxis_range=[lowest, 1.02], yaxis=theme.named_rows(names))


def permutation_figure(shuffled: Sequence[float], observed: float) -> go.Figure:
    figure = new_figure(x="ROC-AUC", y="Shuffles", height=260, showlegend=False)
    figure.add_histogram(x=list(shuffled), xbins={"size": 0.02}, marker_color=theme.GREY)
    figure.add_vline(
        observed,
        line={"color": theme.ACCENT, "width": 3},
        annotation_text="Real labels",
        annotation_position="top",
    )
    return figure.update_layout(xaxis_range=[min(0.25, observed, *shuffled) - 0.03, 1.02])


def _one_against_rest(
    scores: pd.DataFrame, classes: Sequence[str], of_class: str
) -> tuple[np.ndarray, np.ndarray]:
    return scores["target"].to_numpy() == classes.index(of_class), scores[f"p_{of_class}"].to_numpy()


def _unit_square(*, x: str, y: str) -> go.Figure:
    return new_figure(x=x, y=y, height=340).update_layout(xaxis=_UNIT_RANGE, yaxis=_UNIT_RANGE)


def _add_curve(
    figure: go.Figure, x: np.ndarray, y: np.ndarray, model: str, *, mode: str = "lines", shape: str = "linear"
) -> None:
    figure.add_scatter(
        x=x,
        y=y,
        mode=mode,
        name=model_title(model),
        line={"color": theme.model_colour(model), "width": 2.5, "shape": shape},
        hovertemplate="%{x:.2f}, %{y:.2f}",
    )
