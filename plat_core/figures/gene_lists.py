"""A ranked list of genes, one gene's expression, and how much of a planted truth a ranking finds."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain

PLANTED_MARK = "★"
_MOST_POINTS = 1500


def gene_bars_figure(
    genes: pd.DataFrame,
    classes: Sequence[str],
    of_class: str,
    *,
    x: str,
    chosen: str | None = None,
    planted: Collection[str] = (),
) -> go.Figure:
    """Bars for the table of a ``GeneList``, coloured by the class that each gene is higher in."""
    figure = new_figure(x=x, height=110 + 19 * len(genes), showlegend=True, barmode="overlay")
    names = [
        f"{PLANTED_MARK} " * (gene in planted) + plain(label, width=24)
        for gene, label in genes["label"].items()
    ]
    for (title, colour), direction in zip(theme.sides(classes, of_class), (1, -1), strict=True):
        rows = np.flatnonzero(genes["direction"] == direction)
        own = genes.iloc[rows]
        figure.add_bar(
            x=own["score"].tolist(),
            y=rows.tolist(),
            orientation="h",
            width=0.8,
            name=title,
            customdata=[[gene] for gene in own.index],
            hovertext=[names[row] for row in rows],
            marker={
                "color": colour,
                "opacity": [1.0 if chosen in (None, gene) else 0.55 for gene in own.index],
            },
            hovertemplate="%{hovertext}: %{x:.3g}<extra></extra>",
        )
    room = min(theme.room_for(names), 110)
    names = [
        f"<b>{name}</b>" if gene == chosen else name for gene, name in zip(genes.index, names, strict=True)
    ]
    return figure.update_layout(
        yaxis=theme.named_rows(names) | {"tickfont_size": 12, "showgrid": False}, margin_l=room
    )


def expression_figure(values: pd.Series, labels: pd.Series, *, gene: str, height: int = 395) -> go.Figure:
    """One gene's log expression in each class."""
    figure = new_figure(y=f"{plain(gene, width=24)} expression (log scale)", height=height, showlegend=False)
    colours = theme.class_colours(labels)
    for place, (name, colour) in enumerate(colours.items()):
        own = values[labels == name]
        figure.add_box(
            y=own.to_numpy(),
            x0=place,
            name=plain(name),
            marker={"color": colour, "size": 4, "opacity": 0.6},
            boxpoints="all" if len(values) <= _MOST_POINTS else False,
            jitter=0.6,
            pointpos=0,
            hoveron="boxes",
        )
    return figure.update_layout(xaxis=theme.named_columns(colours, width=18))


def recovery_figure(hits: Mapping[str, np.ndarray], *, chance: float) -> go.Figure:
    """The share of true genes among the top ones, as the list grows. ``hits`` marks them in rank order."""
    figure = new_figure(x="Genes taken from the top", y="Share that is true", height=300)
    for (title, found), colour in zip(hits.items(), (theme.ACCENT, theme.GREEN), strict=False):
        taken = np.arange(1, len(found) + 1)
        figure.add_scatter(x=taken, y=np.cumsum(found) / taken, name=title, mode="lines", line_color=colour)
    longest = max(map(len, hits.values()))
    figure.add_scatter(x=[1, longest], y=[chance] * 2, name="Chance", mode="lines", line=theme.REFERENCE_LINE)
    return figure.update_layout(yaxis={"range": [0, 1.02], "tickformat": ".0%"})
