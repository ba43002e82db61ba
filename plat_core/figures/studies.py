"""Charts of a study. Those of simulations show ridge and the Bayes ceiling as soon as these are scored."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from plat_core.figures import theme
from plat_core.figures.theme import new_figure
from plat_core.figures.training import search_figure
from plat_core.studies.protocols import CEILING, contender_title
from plat_core.studies.report import AXIS_TITLES, axis_text, place_text
from plat_core.studies.results import MEASURES, StudyResults

_PUBLISHED = {"symbol": "diamond-open", "size": 12, "color": theme.VERMILION, "line_width": 2}
_SIZE_TITLES = {"branches": "Branches, q", "heads": "Attention heads, h"}


def scores_figure(results: StudyResults, measure: str) -> go.Figure:
    """Each seed's score as a dot, each model's mean and standard deviation, and the published mean."""
    figure = new_figure(y=MEASURES[measure], showlegend=True)
    summary, varied = results.summary, results.study.varied

    def positions(table: pd.DataFrame) -> list:
        titles = table["model"].map(contender_title).tolist()
        return [[place_text(row, varied) for row in table.to_dict("records")], titles] if varied else titles

    figure.add_scatter(
        x=positions(summary),
        y=summary[measure],
        error_y={"array": summary[f"{measure}_sd"], "color": theme.GREY},
        mode="markers",
        marker={"size": 14, "color": [_colour(model) for model in summary["model"]]},
        name="Mean ± standard deviation",
        hovertemplate="%{y:.3f}",
    )
    figure.add_scatter(
        x=positions(results.scores),
        y=results.scores[measure],
        mode="markers",
        marker={"size": 5, "color": theme.GREY, "opacity": 0.6},
        name="One cohort" if results.axes else "One split",
        hovertemplate="%{y:.3f}",
    )
    if (theirs := summary.get(f"published_{measure}")) is not None:
        _add_published(figure, positions(summary), theirs)
        if not results.axes:
            _add_level(figure, theirs.max(), "Published best", theme.VERMILION)
    # Plotly leaves no room by itself for a second row of labels.
    return figure.update_layout(xaxis_range=[-0.5, len(summary) - 0.5], margin_b=70 if varied else 10)


def sizes_figure(search: pd.DataFrame, summary: pd.DataFrame) -> go.Figure:
    """One scenario's cross-validated ROC-AUC by q and d, under each model's score on fresh samples."""
    rows = summary.to_dict("records")
    scores = ", ".join(f"{_refit_title(row['model'])} {row['fresh_roc_auc']:.3f}" for row in rows)
    title = {"text": scores and f"On fresh samples: {scores}", "font": {"size": 13, "weight": "normal"}}
    return (
        search_figure(search).update_layout(title=title).update_traces(colorbar_title="Cross-<br>validated")
    )


def ablation_figure(ablation: pd.DataFrame, summary: pd.DataFrame, size: str) -> go.Figure:
    """One scenario's cross-validated ROC-AUC against ``branches`` or ``heads``, beside the models' scores.

    Only PLAT is cross-validated. The models meet on fresh samples, in a panel with an axis of its own.
    """
    rows = ablation[ablation["size"] == size]
    figure = new_figure(x=_SIZE_TITLES[size], y="ROC-AUC, cross-validated", height=340, showlegend=True)
    _add_curve(figure, rows["value"], rows["roc_auc"], rows["roc_auc_sd"], "plat")
    _add_published(figure, rows["value"], rows["published_roc_auc"])
    figure.update_xaxes(type="log", tickvals=rows["value"])
    if summary.empty:
        return figure
    for row in summary.to_dict("records"):
        figure.add_scatter(
            x=[row["model"]],
            y=[row["fresh_roc_auc"]],
            xaxis="x2",
            yaxis="y2",
            mode="markers+text",
            marker={"size": 11, "color": _colour(row["model"])},
            name=_refit_title(row["model"]),
            texttemplate="%{y:.3f}",
            textposition="top center",
            cliponaxis=False,
            hovertemplate="%{y:.3f}",
        )
    return figure.update_layout(
        xaxis_domain=[0, 0.6],
        xaxis2={"domain": [0.74, 1], "anchor": "y2", "showticklabels": False, "showgrid": False},
        yaxis2={"anchor": "x2", "title": MEASURES["fresh_roc_auc"]},
    )


def curves_figure(summary: pd.DataFrame, axis: str, measure: str) -> go.Figure:
    """Each model's mean against one axis, in a band of one standard deviation. The other axes are fixed."""
    figure = new_figure(x=AXIS_TITLES[axis], y=MEASURES[measure], height=360, showlegend=True)
    for model, rows in summary.dropna(subset=measure).groupby("model", sort=False):
        _add_curve(figure, rows[axis], rows[measure], rows[f"{measure}_sd"], model)
    points = summary.drop_duplicates(axis)
    if measure.endswith("recovery"):
        figure.add_scatter(
            x=points[axis], y=points["r"], name="Chance", mode="lines", line=theme.REFERENCE_LINE
        )
        figure.update_yaxes(rangemode="tozero", tickformat=".0%")
    ticks = [axis_text(axis, value) for value in points[axis]]
    return figure.update_xaxes(
        type="linear" if axis == "target_error" else "log", tickvals=points[axis], ticktext=ticks
    )


def parameters_figure(summary: pd.DataFrame, measure: str) -> go.Figure:
    """One scenario's networks against their numbers of parameters."""
    figure = new_figure(x="Parameters", y=MEASURES[measure], showlegend=True)
    networks = summary[~summary["model"].isin(["ridge", CEILING])].dropna(subset="parameters")
    for model, rows in networks.groupby(networks["model"].str.replace(r"_d\d+", "", regex=True)):
        figure.add_scatter(
            x=rows["parameters"].astype(int),
            y=rows[measure],
            error_y={"array": rows[f"{measure}_sd"]},
            mode="lines+markers",
            marker={"size": 10, "color": _colour(model)},
            name=contender_title(model),
            text=rows["model"].map(contender_title),
            hovertemplate="%{text}<br>%{x:,} parameters: %{y:.3f}<extra></extra>",
        )
    for name, level in _references(summary, measure).items():
        _add_level(figure, level, contender_title(name), _colour(name))
    return figure.update_xaxes(type="log", tickformat="~s", dtick="D2")


def heatmaps_figure(summary: pd.DataFrame, across: str, up: str, measure: str) -> go.Figure:
    """A panel for each model, on one colour scale, over two axes. The other axes are fixed."""
    summary = summary.dropna(subset=measure)
    models = summary["model"].unique()
    columns = min(len(models), 3)
    rows = -(-len(models) // columns)
    figure = new_figure(height=300 * rows, coloraxis={"colorscale": theme.SEQUENTIAL})
    figure.set_subplots(
        rows,
        columns,
        subplot_titles=[contender_title(model) for model in models],
        vertical_spacing=0.4 / rows,
    )
    for place, model in enumerate(models):
        grid = summary[summary["model"] == model].pivot(index=up, columns=across, values=measure)
        figure.add_heatmap(
            z=grid.to_numpy(),
            x=[axis_text(across, value) for value in grid.columns],
            y=[axis_text(up, value) for value in grid.index],
            texttemplate="%{z:.2f}",
            hovertemplate="%{x}, %{y}: %{z:.3f}<extra></extra>",
            xgap=2,
            ygap=2,
            coloraxis="coloraxis",
            row=place // columns + 1,
            col=place % columns + 1,
        )
    figure.update_xaxes(type="category", title=AXIS_TITLES[across], showgrid=False)
    return figure.update_yaxes(type="category", showgrid=False).update_yaxes(title=AXIS_TITLES[up], col=1)


def _colour(name: str) -> str:
    return theme.model_colour("plat" if name.startswith("plat_") else name)


def _refit_title(name: str) -> str:
    return "PLAT at its best size" if name == "plat" else contender_title(name)


def _references(summary: pd.DataFrame, measure: str) -> dict[str, float]:
    rows = summary.to_dict("records")
    return {row["model"]: row[measure] for row in rows if row["model"] in ("ridge", CEILING)}


def _add_curve(figure: go.Figure, x: pd.Series, mean: pd.Series, spread: pd.Series, model: str) -> None:
    colour, spread = _colour(model), spread.fillna(0)
    figure.add_scatter(
        x=np.concatenate([x, x[::-1]]),
        y=np.concatenate([mean + spread, (mean - spread)[::-1]]),
        mode="none",
        fill="toself",
        fillcolor=f"rgba{(*hex_to_rgb(colour), 0.15)}",
        legendgroup=model,
        showlegend=False,
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=x,
        y=mean,
        mode="lines+markers",
        line={"color": colour, "dash": "dash" if model == CEILING else "solid"},
        name=contender_title(model),
        legendgroup=model,
        hovertemplate="%{y:.3f}",
    )


def _add_published(figure: go.Figure, x: Sequence, values: pd.Series) -> None:
    if values.notna().any():
        figure.add_scatter(
            x=x, y=values, mode="markers", marker=_PUBLISHED, name="Published", hovertemplate="%{y:.3f}"
        )


def _add_level(figure: go.Figure, level: float, name: str, colour: str) -> None:
    figure.add_hline(level, line=theme.REFERENCE_LINE | {"color": colour}, name=name, showlegend=True)
