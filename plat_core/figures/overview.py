"""Charts that sum up one run, or set several side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain

_BINS = 20


def counts_figure(counts: Mapping[str, int], *, x: str, colours: Sequence[str] | None = None) -> go.Figure:
    """A bar for each name, with its number."""
    figure = new_figure(x=x, height=110 + 44 * len(counts), showlegend=False, bargap=0.4)
    figure.add_bar(
        x=list(counts.values()),
        y=list(range(len(counts))),
        orientation="h",
        marker_color=colours or theme.ACCENT,
        texttemplate="%{x:,}",
        textposition="outside",
        hoverinfo="skip",
    )
    return figure.update_layout(
        xaxis_range=[0, 1.15 * max(counts.values())],
        yaxis=theme.named_rows([plain(name, width=30) for name in counts]),
    )


def p_values_figure(p_values: pd.Series) -> go.Figure:
    """A histogram of the genes' p-values, which is flat where no gene differs between the classes."""
    figure = new_figure(
        x="p-value of the difference between the classes",
        y="Genes",
        showlegend=False,
        margin_r=70,
        bargap=0.05,
    )
    counts, edges = np.histogram(p_values, bins=_BINS, range=(0, 1))
    figure.add_bar(x=(edges[1:] + edges[:-1]) / 2, y=counts, marker_color=theme.GREY, hoverinfo="y")
    return figure.add_hline(
        len(p_values) / _BINS,
        line=theme.REFERENCE_LINE | {"color": theme.ACCENT, "width": 3},
        annotation_text="Chance",
        annotation_position="right",
    )


def overlap_figure(overlap: pd.DataFrame) -> go.Figure:
    """The top genes that each pair of runs has in common, beside those of two random lists."""
    figure = new_figure(x="Top genes in common", height=130 + 44 * len(overlap), showlegend=True)
    rows = list(range(len(overlap)))
    for name, column, colour in (("Found", "shared", theme.ACCENT), ("By chance", "chance", theme.GREY)):
        figure.add_bar(
            x=overlap[column].round(1).tolist(),
            y=rows,
            name=name,
            orientation="h",
            marker_color=colour,
            texttemplate="%{x}",
            textposition="outside",
            hoverinfo="skip",
        )
    pairs = [
        f"Runs {first} and {second}"
        for first, second in zip(overlap["first"], overlap["second"], strict=True)
    ]
    return figure.update_layout(xaxis_range=[0, 1.12 * overlap["top"].max()], yaxis=theme.named_rows(pairs))
