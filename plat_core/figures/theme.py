"""One colour-blind-safe look for every chart, and the one way that users' text enters a chart.

Figures leave backgrounds and text colour unset, so that they suit a light page, a dark one and paper.
"""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's palette, then Tol's muted one.
BLUE, VERMILION, GREEN, ORANGE, PINK, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, "#999933", "#882255", "#44AA99", "#AA4499", "#DDCC77")
ACCENT = "#7B5EA7"
"""For marks that belong to no class and no model."""
GREY = "#8C8C8C"
GRID = "rgba(140, 140, 140, 0.2)"
SEQUENTIAL = [[0.0, "#F1EEF6"], [0.5, "#9E8BC4"], [1.0, "#3F2A70"]]
DIVERGING = [[0.0, BLUE], [0.5, "#F4F4F4"], [1.0, VERMILION]]
FADED = 0.4
"""The opacity of the marks around a chosen one."""
REFERENCE_LINE = {"color": GREY, "dash": "dash", "width": 1.5}

_MODEL_COLOURS = {
    "plat": ACCENT,
    "mlp": GREEN,
    "ft_transformer": ORANGE,
    "bah": PINK,
    "ridge": SKY,
    "elastic_net": "#999933",
    "random_forest": "#882255",
}

CHART_CONFIG = {"displaylogo": False, "showSendToCloud": False}

_AXIS = {"gridcolor": GRID, "zerolinecolor": GRID, "linecolor": GRID, "automargin": True}
_TEMPLATE = go.layout.Template(
    layout={
        "colorway": PALETTE,
        "font": {"size": 14},
        "margin": {"l": 10, "r": 10, "t": 36, "b": 26},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)


def new_figure(*, x: str | None = None, y: str | None = None, height: int = 380, **layout: Any) -> go.Figure:
    """An empty figure in the house style, with the axis titles ``x`` and ``y``."""
    # Plotly draws a chart all over again if it has to widen a margin, so these leave the usual room.
    margin = ({"l": 62} if y else {}) | ({"b": 54} if x else {})
    figure = go.Figure(layout={"template": _TEMPLATE, "height": height, "margin": margin})
    return figure.update_layout(xaxis_title=x, yaxis_title=y, **layout)


def class_colours(classes: Iterable[str]) -> dict[str, str]:
    """Each class's colour. It depends on the set of names alone, so it is the same in every chart."""
    return {name: PALETTE[place % len(PALETTE)] for place, name in enumerate(sorted(set(classes)))}


def model_colour(model: str) -> str:
    return _MODEL_COLOURS.get(model, GREY)


def plain(text: object, *, width: int | None = None) -> str:
    """Escape a user's text so that Plotly draws it as typed, cut to ``width`` characters if given."""
    text = str(text) if width is None else shorten(str(text), width)
    # Plotly fills in %{...} in hover templates.
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def shorten(text: str, width: int) -> str:
    """Cut out the middle, since long names that begin alike mostly differ at their ends."""
    end = (width - 1) // 2
    return text if len(text) <= width else f"{text[: width - 1 - end]}…{text[len(text) - end :]}"


def room_for(names: Iterable[str]) -> int:
    """A left margin for a y axis with these names. If it proves too narrow, Plotly widens it."""
    return min(16 + 8 * max(map(len, names), default=0), 200)


def named_rows(names: Sequence[str]) -> dict[str, Any]:
    """A y axis whose rows 0, 1, ... run downwards under these names. Unlike categories, names may repeat."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": list(names),
        "range": [len(names) - 0.5, -0.5],
        "zeroline": False,
    }


def named_columns(names: Iterable[object], *, width: int) -> dict[str, Any]:
    """An x axis whose columns 0, 1, ... have these names, cut to ``width`` characters."""
    texts = [plain(name, width=width) for name in names]
    return {
        "tickvals": list(range(len(texts))),
        "ticktext": texts,
        "zeroline": False,
        # Plotly would slant long names to the right, and hide one that reaches past the edge.
        "autotickangles": [0, -45, -90],
        "ticklabeloverflow": "allow",
    }


def sides(classes: Sequence[str], of_class: str) -> list[tuple[str, str]]:
    """The legend text and colour for what is higher in a class, and for what is higher outside it."""
    colours, others = class_colours(classes), [name for name in classes if name != of_class]
    rest = (plain(others[0], width=20), colours[others[0]]) if len(others) == 1 else ("the rest", GREY)
    return [
        (f"Higher in {name}", colour)
        for name, colour in ((plain(of_class, width=20), colours[of_class]), rest)
    ]
