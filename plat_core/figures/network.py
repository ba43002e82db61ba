"""One PLAT network as a picture, from genes to output, and what changing one gene does to it."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain

_TITLES = ("Genes", "Branches", "Attention", "Output")
_GENES, _BRANCHES, _MIXED, _OUTPUT = 0.0, 1.0, 2.1, 3.0
_WIDEST = 24
_MOST_ROOMY = 5
# Blue and vermilion are the classes' colours, so a gene's level has a scale of its own.
_LEVELS = [[0.0, "#5B3A9B"], [0.5, "#F4F4F4"], [1.0, "#D9A400"]]
_LEVELS_BAR = {
    "orientation": "h",
    "x": 0.06,
    "y": 0,
    "yanchor": "top",
    "len": 170,
    "lenmode": "pixels",
    "thickness": 8,
    "outlinewidth": 0,
    "tickvals": [-2, 0, 2],
    "ticktext": ["Low", "Average", "High"],
    "tickfont_size": 12,
}

Link = tuple[float, float, float, float, float]
"""From x and y, to x and y, and a width in pixels."""


def signal(state: pd.Series, kind: str) -> np.ndarray:
    """One kind of a state's values, as ``trace_member`` names them."""
    return state.filter(regex=rf"^{kind}_\d").to_numpy(dtype=float)


def attention_received(state: pd.Series) -> np.ndarray:
    """Each branch's share of all attention."""
    return signal(state, "attention").reshape(-1, len(signal(state, "activity"))).mean(axis=0)


def picture_figure(
    links: pd.DataFrame,
    state: pd.Series,
    classes: Sequence[str],
    *,
    labels: pd.Series,
    gene: str | None = None,
    branch: int | None = None,
) -> go.Figure:
    """The network in one state. A dot's ``customdata`` is like ``gene:0``, ``branch:0`` or ``class:0``.

    Parameters
    ----------
    links, state
        ``trace_member``'s table ``links``, and a row of its ``classes`` or ``what_if``.
    labels : Series
        What to call each gene.
    gene, branch : optional
        The ones to pick out. Branches count from 1.
    """
    figure = new_figure(
        height=425, showlegend=False, dragmode=False, margin={"t": 30, "b": 0, "l": 125, "r": 125}
    )

    _draw_links(figure, links, state, classes, gene=gene, branch=branch)
    _draw_genes(figure, labels[links.index], state, chosen=gene)
    _draw_branches(figure, state)
    _draw_outputs(figure, state, classes)
    places = (_GENES, _BRANCHES, (_BRANCHES + _MIXED) / 2 + 0.3, _OUTPUT)
    fixed = {"visible": False, "fixedrange": True}
    return figure.update_layout(
        xaxis=fixed | {"range": [_GENES - 0.1, _OUTPUT + 0.1]},
        yaxis=fixed | {"range": [1, 0]},
        annotations=[
            {
                "text": f"<b>{title}</b>",
                "x": x,
                "y": 1,
                "yref": "paper",
                "yanchor": "bottom",
                "showarrow": False,
            }
            for title, x in zip(_TITLES, places, strict=True)
        ],
    )


def what_if_figure(states: pd.DataFrame, classes: Sequence[str], *, gene: str, level: float) -> go.Figure:
    """The output against one gene's ``level`` in one sample, with a dot at the chosen level."""
    figure = new_figure(
        x=f"{plain(gene, width=24)} (log scale)", y="Output", height=220, showlegend=False, margin_t=22
    )
    states = states.sort_values("level")
    for place, name in enumerate(classes):
        figure.add_scatter(
            x=states["level"],
            y=states[f"probability_{place}"],
            name=plain(name, width=24),
            mode="lines+markers",
            marker={"size": np.where(states["level"] == level, 12, 0), "opacity": 1},
            line_color=theme.class_colours(classes)[name],
            hovertemplate="%{y:.1%}",
        )
    measured = states.loc[states["measured"], "level"].iloc[0]
    figure.add_vline(
        measured, line=theme.REFERENCE_LINE, annotation_text="Measured", annotation_position="top"
    )
    return figure.update_layout(yaxis={"range": [-0.05, 1.05], "tickformat": ".0%", "dtick": 0.5})


def _draw_links(
    figure: go.Figure,
    links: pd.DataFrame,
    state: pd.Series,
    classes: Sequence[str],
    *,
    gene: str | None,
    branch: int | None,
) -> None:
    count, colours = links.shape[1], theme.class_colours(classes)
    genes, branches, outputs = _heights(len(links)), _heights(count), _heights(len(classes))
    attention, pushes = (signal(state, kind).reshape(-1, count) for kind in ("attention", "push"))
    strengths = 3 * (links.to_numpy() / max(links.to_numpy().max(), 1e-12)) ** 2
    fan = {
        (name, column + 1): (_GENES, genes[row], _BRANCHES, branches[column], strengths[row, column])
        for row, name in enumerate(links.index)
        for column in range(count)
    }
    _add_links(figure, fan.values(), theme.GREY, opacity=0.35)
    chosen = [link for (name, number), link in fan.items() if name == gene or number == branch]
    _add_links(figure, chosen, theme.GREY, opacity=0.9)
    for key in range(count):
        sent = [
            (_BRANCHES, branches[key], _MIXED, y, _WIDEST * share)
            for y, share in zip(branches, attention[:, key], strict=True)
        ]
        _add_links(
            figure, sent, theme.ACCENT, opacity=0.55 if branch is None else 0.9 if branch == key + 1 else 0.2
        )
    for name, y, own in zip(classes, outputs, pushes, strict=True):
        widths = 10 * own.clip(min=0) / max(pushes.max(), 0.5)
        towards = [
            (_MIXED, start, _OUTPUT, y, width) for start, width in zip(branches, widths, strict=True) if width
        ]
        _add_links(figure, towards, colours[name], opacity=0.55)


def _draw_genes(figure: go.Figure, labels: pd.Series, state: pd.Series, *, chosen: str | None) -> None:
    scores, names = signal(state, "score"), labels.map(lambda label: plain(label, width=14))
    hover = [
        f"{plain(label, width=60)}: {score:+.1f} standard deviations from the average"
        for label, score in zip(labels, scores, strict=True)
    ]
    text = [f"<b>{name}</b> " if gene == chosen else f"{name} " for gene, name in names.items()]
    shading = {"color": scores, "colorscale": _LEVELS, "cmin": -2, "cmax": 2, "colorbar": _LEVELS_BAR}
    sizes = np.where(labels.index == chosen, 24, 17)
    _add_dots(figure, "gene", _GENES, hover=hover, text=text, side="left", size=sizes, **shading)


def _draw_branches(figure: go.Figure, state: pd.Series) -> None:
    activities, received = signal(state, "activity"), attention_received(state)
    numbers = [str(number + 1) for number in range(len(received))]
    before = [
        f"Branch {number}: mean activity {activity:.2f}<br>It receives {share:.1%} of the attention"
        for number, activity, share in zip(numbers, activities, received, strict=True)
    ]
    after = [
        f"Branch {number} after attention. It draws most on:"
        + "".join(f"<br>branch {key + 1}: {row[key]:.1%}" for key in np.argsort(-row)[:4])
        for number, row in zip(numbers, signal(state, "attention").reshape(len(numbers), -1), strict=True)
    ]
    size = min(40, 340 / len(numbers))
    for x, hover in ((_BRANCHES, before), (_MIXED, after)):
        _add_dots(
            figure, "branch", x, hover=hover, text=numbers, side="center", color=theme.ACCENT, size=size
        )


def _draw_outputs(figure: go.Figure, state: pd.Series, classes: Sequence[str]) -> None:
    chances, colours = signal(state, "probability"), theme.class_colours(classes)
    hover, text = [], []
    for name, chance in zip(classes, chances, strict=True):
        hover.append(f"{plain(name, width=60)}: {chance:.1%}")
        if len(classes) > _MOST_ROOMY:
            text.append(f" <b>{chance:.0%}</b> {plain(name, width=10)}")
        else:
            lines = textwrap.wrap(name, 15, max_lines=7 - len(classes), placeholder="…")
            text.append("<br> ".join([f" <b>{chance:.0%}</b>", *map(plain, lines)]))
    marks = {"color": [colours[name] for name in classes], "size": 12 + 34 * np.sqrt(chances)}
    _add_dots(figure, "class", _OUTPUT, hover=hover, text=text, side="right", **marks)


def _heights(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count


def _add_links(figure: go.Figure, links: Iterable[Link], colour: str, *, opacity: float) -> None:
    """Draw curves. A trace has one width, so those within a quarter of a pixel share one."""
    along = np.linspace(0, 1, 12)
    bend = along**2 * (3 - 2 * along)
    paths: dict[float, list[np.ndarray]] = {}
    for x0, y0, x1, y1, width in links:
        curve = np.column_stack([x0 + (x1 - x0) * along, y0 + (y1 - y0) * bend])
        paths.setdefault(max(round(4 * width) / 4, 0.25), []).extend([curve, np.full((1, 2), np.nan)])
    for width, curves in paths.items():
        x, y = np.vstack(curves, dtype=np.float32).T
        figure.add_scatter(
            x=x, y=y, mode="lines", line={"color": colour, "width": width}, opacity=opacity, hoverinfo="skip"
        )


def _add_dots(
    figure: go.Figure, kind: str, x: float, *, hover: list[str], text: list[str], side: str, **marker: Any
) -> None:
    figure.add_scatter(
        x=[x] * len(text),
        y=_heights(len(text)).tolist(),
        mode="markers+text",
        marker=marker | {"opacity": 1, "line": {"color": theme.GREY, "width": 1}},
        text=text,
        textposition=f"middle {side}",
        textfont={"size": 14} | ({"color": "white"} if side == "center" else {}),
        customdata=[[f"{kind}:{row}"] for row in range(len(text))],
        hovertext=hover,
        hoverinfo="text",
        cliponaxis=False,
    )
