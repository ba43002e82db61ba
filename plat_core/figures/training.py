"""How training went."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure
from plat_core.models.registry import model_title


def loss_figure(curves: Mapping[str, Mapping[str, Sequence[float]]]) -> go.Figure:
    """The training loss by epoch: a colour for each model, and a line for each of its fits."""
    figure = new_figure(x="Epoch (one pass over the samples)", y="Training loss", height=320, showlegend=True)
    for model, fits in curves.items():
        for number, (fit, losses) in enumerate(fits.items(), start=1):
            figure.add_scatter(
                x=list(range(1, len(losses) + 1)),
                y=list(losses),
                mode="lines+markers" if len(losses) <= 15 else "lines",
                name=model_title(model),
                legendgroup=model,
                showlegend=number == len(fits),
                opacity=1 if number == len(fits) else 0.35,
                line_color=theme.model_colour(model),
                hovertemplate=f"{fit}: %{{y:.3f}}",
            )
    return figure.update_layout(yaxis_rangemode="tozero")


def search_figure(search: pd.DataFrame) -> go.Figure:
    """The mean ROC-AUC for each number of ``branches`` and ``dim``."""
    grid = search.pivot_table(index="branches", columns="dim", values="roc_auc")
    figure = new_figure(x="Nodes in a branch, d", y="Branches, q", height=320)
    figure.add_heatmap(
        z=grid.to_numpy(),
        x=grid.columns.astype(str),
        y=grid.index.astype(str),
        texttemplate="%{z:.3f}",
        xgap=2,
        ygap=2,
        colorscale=theme.SEQUENTIAL,
        colorbar_title="ROC-AUC",
        hovertemplate="q = %{y}, d = %{x}: %{z:.3f}<extra></extra>",
    )
    return figure.update_layout(xaxis_type="category", yaxis_type="category")
