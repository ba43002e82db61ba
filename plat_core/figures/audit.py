"""Charts for looking a cohort over."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.data.components import Components
from plat_core.data.sheet_columns import column_values
from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain

_MISSING, _OTHER = "(missing)", "(other)"
_SYMBOLS = ("circle", "diamond", "square")
_MOST_LEVELS = len(theme.PALETTE) * len(_SYMBOLS)
# Beyond this, SVG makes a browser crawl; below it, SVG exports as vectors.
_MOST_VECTOR_POINTS = 3000


def components_figure(
    components: Components,
    colour: pd.Series,
    *,
    axes: tuple[int, int] = (1, 2),
    categories: bool = False,
) -> go.Figure:
    """Samples on two principal components, coloured by a column of names or of quantities.

    Parameters
    ----------
    colour : Series
        In the samples' order. Its name titles the legend.
    categories : bool
        Take numbers for names, as those of classes and batches are.
    """
    titles = [f"PC{axis} ({components.shares[axis - 1]:.0%} of the variance)" for axis in axes]
    figure = new_figure(x=titles[0], y=titles[1], height=420, legend_title_text=plain(colour.name, width=30))
    x, y = (components.scores[f"PC{axis}"].to_numpy() for axis in axes)
    _add_samples(figure, x, y, components.scores.index, column_values(colour, categories=categories))
    return figure


def quality_figure(samples: pd.DataFrame, *, depth_name: str) -> go.Figure:
    """Each sample's depth against its distance from its class, with the flagged ones ringed."""
    figure = new_figure(x=depth_name.capitalize(), y="Distance from its class (median = 1)")
    x, y = samples["depth"].to_numpy(), samples["distance"].to_numpy()
    _add_samples(figure, x, y, pd.Index(samples["sample"]), samples["class"])
    flagged = (samples["outlier"] | samples["shallow"]).to_numpy()
    if flagged.any():
        ring = {"symbol": "circle-open", "size": 16, "color": theme.GREY, "line_width": 2}
        figure.add_scatter(
            x=x[flagged], y=y[flagged], mode="markers", marker=ring, name="To check", hoverinfo="skip"
        )
    return figure


def columns_figure(columns: pd.DataFrame, *, chance: float) -> go.Figure:
    """How well the best sheet columns predict the label."""
    shown = columns.head(15).iloc[::-1]
    figure = new_figure(
        x="Cross-validated balanced accuracy", height=130 + 30 * len(shown), xaxis_range=[0, 1]
    )
    places = np.arange(len(shown))
    figure.add_bar(
        x=shown["balanced_accuracy"],
        y=places,
        orientation="h",
        marker_color=[theme.ACCENT if predicts else theme.GREY for predicts in shown["predicts"]],
        texttemplate="%{x:.2f}",
        hoverinfo="skip",
    )
    figure.add_vline(chance, line=theme.REFERENCE_LINE, annotation_text="Chance", annotation_position="top")
    return figure.update_yaxes(tickvals=places, ticktext=[plain(name, width=30) for name in shown["column"]])


def batches_figure(batches: pd.Series, labels: pd.Series) -> go.Figure:
    """The classes within each batch."""
    levels = _commonest(column_values(batches, categories=True))
    counts = pd.crosstab(levels.to_numpy(), labels.to_numpy())
    figure = new_figure(x=plain(batches.name), y="Samples", height=320, barmode="stack", showlegend=True)
    places = np.arange(len(counts))
    for name, colour in theme.class_colours(labels).items():
        figure.add_bar(x=places, y=counts[name], name=plain(name, width=30), marker_color=colour)
    figure.update_traces(hoverinfo="y+name")
    return figure.update_xaxes(theme.named_columns(counts.index, width=20))


def _add_samples(figure: go.Figure, x: np.ndarray, y: np.ndarray, ids: pd.Index, values: pd.Series) -> None:
    scatter = go.Scatter if len(x) <= _MOST_VECTOR_POINTS else go.Scattergl
    shown = values.astype(object).where(values.notna(), _MISSING)
    hover = np.array([f"{plain(sample)}<br>{plain(value)}" for sample, value in zip(ids, shown, strict=True)])

    def add(chosen: np.ndarray, name: str, **marker: object) -> None:
        marker |= {"size": 8 if len(x) < 1000 else 4, "opacity": 0.8}
        figure.add_trace(
            scatter(
                x=x[chosen],
                y=y[chosen],
                mode="markers",
                marker=marker,
                name=plain(name, width=30),
                hovertext=hover[chosen],
                hoverinfo="text",
                showlegend="colorscale" not in marker,
            )
        )

    known = values.notna().to_numpy()
    if not known.all():
        add(~known, _MISSING, color=theme.GREY, symbol="x-thin-open")
    if values.dtype == float:
        bar = {"title": {"text": plain(values.name, width=20)}, "thickness": 12}
        add(known, "", color=values.to_numpy()[known], colorscale="Viridis", colorbar=bar)
        return
    levels = _commonest(values).to_numpy()
    for place, (name, colour) in enumerate(theme.class_colours(set(levels) - {_MISSING, _OTHER}).items()):
        add(levels == name, name, color=colour, symbol=_SYMBOLS[place // len(theme.PALETTE)])
    if (levels == _OTHER).any():
        add(levels == _OTHER, _OTHER, color=theme.GREY)
    if len(figure.data) > 6:
        figure.update_layout(legend={"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"})


def _commonest(values: pd.Series) -> pd.Series:
    """The values, with those that there are no colours left for merged into one."""
    kept = values.value_counts().index[:_MOST_LEVELS]
    return values.where(values.isin(kept), _OTHER).where(values.notna(), _MISSING)
