"""Charts of what a run says of new samples."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain


def probabilities_figure(
    table: pd.DataFrame, classes: list[str], shares: np.ndarray, *, labels: pd.Series | None = None
) -> go.Figure:
    """Each sample's probability, in order: of the second class of two, or else of its predicted class.

    Parameters
    ----------
    table : DataFrame
        A ``Prediction``'s table.
    labels : Series indexed by sample, optional
        True classes. Samples that were called otherwise are drawn as crosses.
    """
    scored = table.dropna(subset="prediction")
    probabilities, calls = scored.iloc[:, 2 : 2 + len(classes)].to_numpy(), scored["prediction"].to_numpy()
    places = pd.Index(classes).get_indexer(calls)
    two = len(classes) == 2
    shown = probabilities[np.arange(len(scored)), 1 if two else places]
    positions = np.lexsort((shown, places)).argsort() + 1
    truth = scored["sample"].map(labels if labels is not None else {})
    wrong = (truth.notna() & (truth != calls)).to_numpy()

    figure = new_figure(
        x="Samples, in order of probability",
        y=f"Probability of {plain(classes[1], width=25) if two else 'the predicted class'}",
        height=340,
        yaxis_range=[-0.04, 1.04],
        xaxis_showticklabels=False,
        showlegend=True,
    )
    for name, colour in theme.class_colours(classes).items():
        for missed, symbol, suffix in ((False, "circle", ""), (True, "x", ", wrongly")):
            if (chosen := (calls == name) & (wrong == missed)).any():
                figure.add_scatter(
                    x=positions[chosen],
                    y=shown[chosen],
                    mode="markers",
                    name=f"Called {plain(name, width=25)}{suffix}",
                    marker={
                        "color": colour,
                        "symbol": symbol,
                        "size": 13 if missed else 7,
                        "line": {"color": "white", "width": 1.5 if missed else 0},
                    },
                    text=[plain(sample) for sample in scored["sample"][chosen]],
                    hovertemplate="%{text}: %{y:.3f}<extra></extra>",
                )
    if two:
        figure.add_hline(
            shares[1],
            line=theme.REFERENCE_LINE,
            annotation_text=f"Threshold {shares[1]:.2f}",
            annotation_position="bottom right",
        )
    return figure
