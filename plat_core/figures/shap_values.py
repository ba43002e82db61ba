"""SHAP values: of many patients, of one gene, and of one patient."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain

# The diverging scale's pale middle would hide the dots of average samples.
_LEVELS = [[0.0, theme.BLUE], [0.5, "#B5B5B5"], [1.0, theme.VERMILION]]
_SWARM_BINS = 60


def beeswarm_figure(values: pd.DataFrame, labels: Mapping[str, str], *, unit: str) -> go.Figure:
    """Each ``sample``'s ``shap`` value, coloured by ``level``, in a row for each gene of ``labels``."""
    values = values[values["gene"].isin(list(labels))].sample(frac=1, random_state=0)
    rows = values["gene"].map({gene: row for row, gene in enumerate(labels)})
    # Dots that would overlap fan out to either side in turn.
    places = values.groupby([rows, pd.cut(values["shap"], _SWARM_BINS)], observed=True).cumcount()
    offsets = (places + 1) // 2 * (-1.0) ** places
    offsets *= 0.4 / offsets.abs().groupby(rows).transform("max").clip(lower=4)
    figure = new_figure(x=f"SHAP value ({unit})", height=90 + 24 * len(labels))
    figure.add_scatter(
        x=values["shap"],
        y=rows + offsets,
        mode="markers",
        customdata=[[gene] for gene in values["gene"]],
        hovertext=values["sample"].map(plain),
        hovertemplate="%{hovertext}: %{x:+.3f}<extra></extra>",
        marker={
            "size": 5,
            "color": values["level"],
            "colorscale": _LEVELS,
            "cmin": -2,
            "cmax": 2,
            "colorbar": {
                "tickvals": [-2, 2],
                "ticktext": ["Low", "High"],
                "title": {"text": "Expression", "side": "right"},
                "thickness": 10,
            },
        },
    )
    names = [plain(label, width=24) for label in labels.values()]
    return figure.add_vline(0, line=theme.REFERENCE_LINE).update_layout(yaxis=theme.named_rows(names))


def dependence_figure(values: pd.DataFrame, classes: Sequence[str], *, gene: str, unit: str) -> go.Figure:
    """One gene's ``shap`` value against its ``level``, with each ``sample`` coloured by its ``label``."""
    figure = new_figure(
        x=f"{plain(gene, width=24)} (standard deviations from its mean)", y=f"SHAP value ({unit})"
    )
    for name, colour in theme.class_colours(classes).items():
        own = values[values["label"] == name]
        figure.add_scatter(
            x=own["level"],
            y=own["shap"],
            name=plain(name, width=20),
            mode="markers",
            marker={"color": colour, "size": 7, "opacity": 0.75},
            hovertext=own["sample"].map(plain),
            hovertemplate="%{hovertext}: %{y:+.3f}<extra></extra>",
        )
    return figure.add_hline(0, line=theme.REFERENCE_LINE)


def waterfall_figure(
    steps: pd.DataFrame, *, rest: float, base: float, score: float, unit: str, of_class: str
) -> go.Figure:
    """From the baseline to a sample's score. ``steps`` has ``shap`` and ``level``, by the genes' labels."""
    names = [f"{plain(gene, width=22)} ({level:+.1f} SD)" for gene, level in steps["level"].items()]
    names, moves = [*names, "All other genes"], np.append(steps["shap"], rest)
    figure = new_figure(
        x=f"Score for {plain(of_class, width=24)} ({unit})", height=110 + 24 * len(moves), showlegend=False
    )
    figure.add_waterfall(
        x=moves,
        y=np.arange(len(moves)),
        base=base,
        orientation="h",
        text=[f"{move:+.2f}" if unit == "log odds" else f"{move:+.3f}" for move in moves],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="text",
        increasing_marker_color=theme.VERMILION,
        decreasing_marker_color=theme.BLUE,
        connector_line={"color": theme.GREY, "width": 1},
    )
    figure.add_vline(
        base, line=theme.REFERENCE_LINE, annotation_text=f"Baseline {base:.2f}", annotation_position="top"
    )
    path = base + np.append(0, moves.cumsum())
    margin = 0.12 * np.ptp(path) + 1e-3
    names.append(f"<b>This sample: {score:.2f}</b>")
    figure.add_scatter(
        x=[score],
        y=[len(moves)],
        mode="markers",
        marker={"color": theme.ACCENT, "size": 13, "symbol": "diamond"},
        hoverinfo="x",
    )
    return figure.update_layout(
        xaxis_range=[path.min() - margin, path.max() + margin],
        yaxis=theme.named_rows(names) | {"showgrid": False},
    )
