"""A clustered heatmap of a few genes."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.cluster import hierarchy

from plat_core.data.preprocessing import spread
from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain

MOST_SAMPLES = 400
_STRIP_PIXELS = 22


def heatmap_figure(values: pd.DataFrame, labels: pd.Series) -> go.Figure:
    """Standardised log ``values`` (samples × genes). Genes are clustered, and so is each class."""
    colours = theme.class_colours(labels)
    rows = spread(np.argsort(labels.to_numpy(), kind="stable"), MOST_SAMPLES)
    scores, labels = ((values - values.mean()) / values.std()).fillna(0).iloc[rows], labels.iloc[rows]
    by_class = [scores[labels == name] for name in colours]
    scores = pd.concat([part.iloc[_cluster(part)] for part in by_class]).iloc[:, _cluster(scores.T)]

    height = 100 + _STRIP_PIXELS + 14 * scores.shape[1]
    strip = _STRIP_PIXELS / (height - 100)
    figure = new_figure(
        x="Samples", height=height, barmode="stack", showlegend=True, legend_traceorder="normal"
    )
    figure.add_heatmap(
        z=scores.T.to_numpy().round(2),
        zmin=-2.5,
        zmax=2.5,
        colorscale=theme.DIVERGING,
        colorbar={"title": "SD", "thickness": 12},
        hovertemplate="%{y}: %{z} SD<extra></extra>",
        x0=0.5,
    )
    for part, (name, colour) in zip(by_class, colours.items(), strict=True):
        figure.add_bar(
            x=[len(part)],
            y=[0],
            orientation="h",
            yaxis="y2",
            name=plain(name, width=20),
            marker_color=colour,
            hoverinfo="name",
        )
    names = [plain(name, width=24) for name in scores.columns]
    return figure.update_layout(
        xaxis={"showticklabels": False, "showgrid": False, "range": [0, len(scores)]},
        yaxis=theme.named_rows(names) | {"domain": [0, 1 - strip], "tickfont_size": 11, "showgrid": False},
        yaxis2={"domain": [1 - strip, 1], "visible": False},
    )


def _cluster(rows: pd.DataFrame) -> np.ndarray:
    return hierarchy.leaves_list(hierarchy.ward(rows.to_numpy())) if len(rows) > 1 else np.arange(len(rows))
