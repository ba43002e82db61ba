"""Charts of enriched gene sets. ``planted`` names the set that a simulation planted, which gets a star."""

import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.enrichment import SIGNIFICANT, Network, term_title
from plat_core.errors import name_some
from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain

_TITLE_WIDTH = 55


def enrichment_figure(table: pd.DataFrame, *, terms: int = 10, planted: str | None = None) -> go.Figure:
    """A dot plot of the first rows of ``enrich``'s table. A dot's area is its number of listed genes."""
    shown = table[table["overlap"] > 0].head(terms)
    figure = _term_rows(shown["term"], planted, x="Strength of evidence, −log₁₀ FDR")
    strength = -np.log10(shown["fdr"].to_numpy(dtype=float))
    overlap = shown["overlap"].to_numpy(dtype=float)
    figure.add_scatter(
        x=strength,
        y=np.arange(len(shown)),
        mode="markers+text",
        marker={
            "size": _dot_sizes(overlap),
            "color": np.where(shown["fdr"] < SIGNIFICANT, theme.ACCENT, theme.GREY),
            "opacity": 1,
        },
        text=[f" {count:.0f} gene{'s' * int(count > 1)}" for count in overlap],
        textposition="middle right",
        textfont_size=12,
        hovertext=_describe(shown),
        hoverinfo="text",
        cliponaxis=False,
    )
    threshold = -np.log10(SIGNIFICANT)
    reach = strength.max(initial=threshold)
    line = {"type": "line", "x0": threshold, "x1": threshold, "yref": "paper", "y0": 0, "y1": 1}
    note = {"x": threshold, "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    return figure.update_layout(
        xaxis_range=[-0.04 * reach, 1.22 * reach],
        shapes=[line | {"line": theme.REFERENCE_LINE, "layer": "below"}],
        annotations=[note | {"text": f"FDR {SIGNIFICANT}"}],
    )


def comparison_figure(comparison: pd.DataFrame, *, planted: str | None = None) -> go.Figure:
    """Terms against lists, from ``compare_lists``. Filled dots are significant."""
    rows, terms = pd.factorize(comparison["term"])
    columns, lists = pd.factorize(comparison["list"])
    figure = _term_rows(terms, planted)
    for name, kind, marker in (
        (f"FDR below {SIGNIFICANT}", comparison["fdr"] < SIGNIFICANT, {"color": theme.ACCENT}),
        ("Not significant", comparison["fdr"] >= SIGNIFICANT, {"color": theme.GREY, "symbol": "circle-open"}),
    ):
        drawn = (kind & (comparison["overlap"] > 0)).to_numpy()
        figure.add_scatter(
            x=columns[drawn],
            y=rows[drawn],
            name=name,
            mode="markers",
            marker=marker | {"size": _dot_sizes(comparison["overlap"].to_numpy())[drawn], "opacity": 1},
            hovertext=_describe(comparison[drawn]),
            hoverinfo="text",
        )
    return figure.update_layout(
        showlegend=True,
        legend_itemsizing="constant",
        xaxis=theme.named_columns(lists, width=24) | {"range": [-0.5, len(lists) - 0.5]},
    )


def network_figure(network: Network, *, planted: str | None = None) -> go.Figure:
    """Terms as large dots, each linked in its own colour to its genes on the list."""
    hidden = {"visible": False}
    figure = new_figure(height=440, xaxis=hidden, yaxis=hidden)
    nodes, links = network.nodes, network.links
    terms, genes = nodes[nodes["is_term"]], nodes[~nodes["is_term"]]
    points = nodes[["x", "y"]].to_numpy()
    for row, term in enumerate(terms["name"]):
        colour = theme.PALETTE[row % len(theme.PALETTE)]
        # One line runs out to each gene and back to the term.
        path = points[links[links[:, 0] == row].ravel()]
        line = {"color": colour, "width": 1}
        figure.add_scatter(
            x=path[:, 0],
            y=path[:, 1],
            mode="lines",
            line=line,
            opacity=0.45,
            hoverinfo="skip",
            showlegend=False,
        )
        figure.add_scatter(
            x=points[[row], 0],
            y=points[[row], 1],
            name=_title(term, planted, width=40),
            marker={"size": 24, "color": colour},
            mode="markers",
            hovertext=_title(term, planted, width=200),
            hoverinfo="text",
        )
    figure.add_scatter(
        x=genes["x"],
        y=genes["y"],
        mode="markers+text",
        marker={"size": 7, "color": theme.GREY},
        text=[plain(gene, width=18) for gene in genes["name"]],
        textposition="top center",
        textfont_size=12,
        hoverinfo="skip",
        cliponaxis=False,
        showlegend=False,
    )
    legend = {
        "orientation": "v",
        "x": 1.02,
        "y": 1,
        "yanchor": "top",
        "itemclick": False,
        "itemdoubleclick": False,
    }
    return figure.update_layout(showlegend=True, legend=legend)


def ranked_figure(table: pd.DataFrame, *, terms: int = 10, planted: str | None = None) -> go.Figure:
    """The first rows of ``enrich_ranked``'s table, as bars towards the end that each set favours."""
    shown = table.head(terms).sort_values("normalised_score", ascending=False)
    figure = _term_rows(shown["term"], planted, x="Normalised enrichment score")
    return figure.add_bar(
        x=shown["normalised_score"],
        y=np.arange(len(shown)),
        orientation="h",
        marker_color=np.where(shown["fdr"] < SIGNIFICANT, theme.ACCENT, theme.GREY),
        hovertext=[f"FDR {fdr:.2g}" for fdr in shown["fdr"]],
        hoverinfo="text",
    )


def running_score_figure(running: pd.DataFrame) -> go.Figure:
    """One set's running score along the ranking, above a tick for each of its genes."""
    figure = new_figure(x="Genes by rank", y="Running enrichment score", height=320, showlegend=False)
    hits = np.flatnonzero(running["in_set"])
    # The line is straight between the set's genes, so its corners draw all of it.
    corners = np.unique(np.concatenate([[0, len(running) - 1], hits, np.maximum(hits - 1, 0)]))
    score = running["running_score"].to_numpy()
    figure.add_scatter(
        x=corners + 1, y=score[corners], mode="lines", line_color=theme.ACCENT, hoverinfo="skip"
    )
    return figure.add_scatter(
        x=hits + 1,
        y=np.full(len(hits), score.min() - 0.12 * np.ptp(score)),
        mode="markers",
        marker={"symbol": "line-ns-open", "size": 16, "color": theme.GREY},
        hovertext=[f"{plain(gene)}, rank {rank + 1:,}" for rank, gene in running["gene"].iloc[hits].items()],
        hoverinfo="text",
    )


def _term_rows(terms: Iterable[str], planted: str | None, *, x: str | None = None) -> go.Figure:
    """An empty chart with a numbered row for each term, since names that were cut short may coincide."""
    titles = [_title(term, planted, width=_TITLE_WIDTH) for term in terms]
    rows = {"tickvals": np.arange(len(titles)), "ticktext": titles, "range": [len(titles) - 0.4, -0.6]}
    return new_figure(
        x=x,
        height=90 + 28 * len(titles),
        showlegend=False,
        yaxis=rows | {"zeroline": False},
        margin_l=theme.room_for(titles),
    )


def _title(term: str, planted: str | None, *, width: int) -> str:
    title = plain(term_title(term), width=width)
    return f"<b>★ {title} (planted)</b>" if term == planted else title


def _dot_sizes(counts: np.ndarray) -> np.ndarray:
    return np.maximum(24 * np.sqrt(counts / counts.max(initial=4)), 5)


def _describe(table: pd.DataFrame) -> list[str]:
    return [
        "<br>".join(map(plain, textwrap.wrap(row.term, 60)))
        + f"<br>FDR {row.fdr:.2g}; {row.fold_enrichment:.1f} times as many genes as by chance"
        + f"<br>{row.overlap} of {row.set_size}: {plain(name_some(row.genes, most=6))}"
        for row in table.itertuples()
    ]
