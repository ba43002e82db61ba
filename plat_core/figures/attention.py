"""The inside of one PLAT network, from a run's ``network`` tables. Clickable marks carry ``customdata``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain


def branch_figure(branches: pd.DataFrame, classes: Sequence[str], *, height: int = 300) -> go.Figure:
    """The attention that each branch receives in each class, against a line at equal shares."""
    even = 1 / branches["branch"].nunique()
    figure = new_figure(
        x="Branch (dashed line: equal shares)",
        y="Attention",
        height=height,
        showlegend=True,
        shapes=[
            {
                "type": "line",
                "xref": "paper",
                "x0": 0,
                "x1": 1,
                "y0": even,
                "y1": even,
                "line": theme.REFERENCE_LINE,
            }
        ],
    )
    colours = theme.class_colours(classes)
    for name, own in branches.groupby("class"):
        numbers = own["branch"].tolist()
        figure.add_bar(
            x=numbers,
            y=own["mean"].tolist(),
            name=plain(name, width=18),
            customdata=[[number] for number in numbers],
            marker_color=colours[str(name)],
            hovertemplate="Branch %{x}: %{y:.1%}",
        )
    return figure.update_layout(xaxis_dtick=1, yaxis_tickformat=".0%")


def difference_figure(
    table: pd.DataFrame,
    unit: str,
    classes: Sequence[str],
    *,
    y: str,
    chosen: int | None = None,
    height: int = 300,
) -> go.Figure:
    """One class's ``difference`` from the rest, with its interval, for each ``unit``: "branch" or "node"."""
    figure = new_figure(x=unit.capitalize(), y=y, height=height, showlegend=True)
    numbers, difference = table[unit].to_numpy(), table["difference"].to_numpy()
    for (title, colour), side in zip(
        theme.sides(classes, table["class"].iloc[0]), (difference >= 0, difference < 0), strict=True
    ):
        figure.add_bar(
            x=numbers[side].tolist(),
            y=difference[side].tolist(),
            width=0.8,
            name=title,
            customdata=numbers[side, None].tolist(),
            marker={"color": colour, "opacity": _emphasis(numbers[side], chosen)},
            error_y={
                "array": (table["high"].to_numpy() - difference)[side],
                "arrayminus": (difference - table["low"].to_numpy())[side],
                "color": theme.GREY,
                "thickness": 1,
                "width": 0,
            },
            hovertemplate=f"{unit.capitalize()} %{{x}}: %{{y}}<extra></extra>",
        )
    return figure.update_layout(
        barmode="overlay", xaxis_dtick=max(1, len(table) // 8), yaxis_hoverformat="+.3f"
    )


def attention_map_figure(
    attention: pd.DataFrame, *, value: str = "mean", largest: float | None = None
) -> go.Figure:
    """One class's q × q map: how much each branch attends to each other. ``value`` may be "difference"."""
    grid = attention.pivot(index="query", columns="key", values=value)
    largest = largest or float(np.abs(grid.to_numpy()).max())
    signed = value == "difference"
    figure = new_figure(x="Attends to branch", y="Branch", height=280)
    figure.add_heatmap(
        z=grid.to_numpy(),
        x=grid.columns,
        y=grid.index,
        zmin=-largest if signed else 0,
        zmax=largest,
        colorscale=theme.DIVERGING if signed else theme.SEQUENTIAL,
        showscale=len(grid) > 8,
        texttemplate="" if len(grid) > 8 else "%{z:+.1%}" if signed else "%{z:.1%}",
        xgap=2,
        ygap=2,
        hovertemplate="Branch %{y} to branch %{x}: %{z:.1%}<extra></extra>",
    )
    axis = {"dtick": 1, "showgrid": False}
    return figure.update_layout(xaxis=axis, yaxis=axis | {"autorange": "reversed"}, margin_t=5)


def activation_figure(nodes: pd.DataFrame) -> go.Figure:
    """Each node's mean activation in each class, for one branch."""
    grid = nodes.pivot(index="class", columns="node", values="mean")
    figure = new_figure(x="Node", height=110 + 36 * len(grid))
    figure.add_heatmap(
        z=grid.to_numpy(),
        x=grid.columns,
        colorscale=theme.SEQUENTIAL,
        colorbar={"title": "Mean", "thickness": 12},
        xgap=1,
        ygap=2,
        hovertemplate="Node %{x}: %{z:.3f}<extra></extra>",
    )
    return figure.update_layout(
        yaxis=theme.named_rows([plain(name, width=24) for name in grid.index]), margin_t=5
    )


def _emphasis(numbers: np.ndarray, chosen: int | None) -> list[float]:
    return [1.0 if chosen in (None, number) else theme.FADED for number in numbers]
