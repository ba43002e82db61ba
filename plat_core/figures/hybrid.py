"""Charts of BAH's attention, its two paths and their fusion, from a run's ``hybrid`` tables."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure, plain

PART_TITLES = {
    "fused": "BAH, both paths",
    "svm": "SVM alone",
    "cnn_lstm": "CNN-LSTM alone",
    "no_attention": "No attention",
}
_COLOURS = {
    "fused": theme.model_colour("bah"),
    "svm": theme.BLUE,
    "cnn_lstm": theme.GREEN,
    "no_attention": theme.GREY,
}
_COMPARISONS = {"folds": "Two folds", "seeds": "Two seeds", "halves": "Two halves of the patients"}
_HEIGHT = 340


def attention_figure(attention: pd.DataFrame) -> go.Figure:
    """A histogram of the genes' mean weights, with the important genes in colour."""
    figure = new_figure(
        x="Mean attention weight (1 is even)",
        y="Genes, on a log scale",
        height=_HEIGHT,
        barmode="overlay",
        bargap=0.05,
    )
    weights, important = attention["weight"].to_numpy(), attention["important"].to_numpy()
    # One edge lies just under the lightest important gene, so that no bar holds both kinds.
    border, width = weights[important].min(initial=weights.max()) * (1 - 1e-6), weights.max() / 50
    bins = np.floor((weights - border) / width)
    for name, chosen, colour in (
        ("Other genes", ~important, theme.GREY),
        ("Important genes", important, theme.ACCENT),
    ):
        places, counts = np.unique(bins[chosen], return_counts=True)
        figure.add_bar(
            x=border + (places + 0.5) * width,
            y=counts,
            width=0.92 * width,
            name=name,
            marker_color=colour,
            hovertemplate="%{y} near %{x:.2g}<extra></extra>",
        )
    return figure.update_yaxes(type="log", dtick=1)


def top_genes_figure(attention: pd.DataFrame, labels: pd.Series, *, genes: int = 15) -> go.Figure:
    top = attention.head(genes)
    rows = np.arange(len(top))
    names = {"tickvals": rows, "ticktext": [plain(labels[gene], width=24) for gene in top.index]}
    figure = new_figure(x="Mean attention weight", height=_HEIGHT, yaxis=names | {"autorange": "reversed"})
    return figure.add_bar(
        x=top["weight"],
        y=rows,
        orientation="h",
        marker_color=np.where(top["important"], theme.ACCENT, theme.GREY),
        hovertemplate="%{x:.2f}<extra></extra>",
    )


def agreement_figure(agreement: pd.DataFrame) -> go.Figure:
    """The share of their top genes that two models have in common, against that of random lists."""
    titles, shares = agreement["between"].map(_COMPARISONS), agreement["shared"] / agreement["top"]
    figure = new_figure(
        x="Top genes in common",
        height=130 + 45 * len(agreement),
        xaxis={"range": [0, 1.02], "tickformat": ".0%"},
        yaxis={"autorange": "reversed"},
    )
    figure.add_bar(x=shares, y=titles, orientation="h", name="BAH's attention", marker_color=theme.ACCENT)
    return figure.add_scatter(
        x=agreement["chance"] / agreement["top"],
        y=titles,
        mode="markers",
        name="Random lists",
        marker={"symbol": "diamond", "size": 12, "color": theme.ORANGE},
    )


def roc_figure(roc: pd.DataFrame, of_class: str) -> go.Figure:
    figure = new_figure(x="1 − specificity", y="Sensitivity", height=_HEIGHT)
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=theme.REFERENCE_LINE)
    for part, curve in roc[roc["class"] == of_class].groupby("part", sort=False):
        figure.add_scatter(
            x=curve["false_positive_rate"],
            y=curve["sensitivity"],
            mode="lines",
            name=PART_TITLES[part],
            line={"color": _COLOURS[part], "width": 4 if part == "fused" else 1.5},
        )
    return figure


def ablation_figure(ablation: pd.DataFrame) -> go.Figure:
    """Each part's ROC-AUC and its interval, with a line at the whole model's."""
    figure = new_figure(
        x="ROC-AUC, with its 95% interval", height=_HEIGHT, showlegend=False, yaxis={"autorange": "reversed"}
    )
    for row in ablation.itertuples():
        reach = {"array": [row.high - row.roc_auc], "arrayminus": [row.roc_auc - row.low]}
        figure.add_scatter(
            x=[row.roc_auc],
            y=[PART_TITLES[row.part]],
            error_x=reach | {"color": _COLOURS[row.part]},
            mode="markers",
            marker={"size": 12, "color": _COLOURS[row.part]},
            hovertemplate=f"%{{x:.3f}} ({row.low:.3f} to {row.high:.3f})<extra></extra>",
        )
    return figure.add_vline(ablation.set_index("part")["roc_auc"]["fused"], line=theme.REFERENCE_LINE)


def fusion_figure(fusion: pd.DataFrame) -> go.Figure:
    figure = new_figure(y="Weight on the path's log odds", height=_HEIGHT, barmode="group")
    for part, name in ("svm", "SVM"), ("cnn_lstm", "CNN-LSTM"):
        figure.add_bar(x=fusion["fit"], y=fusion[part], name=name, marker_color=_COLOURS[part])
    return figure.update_yaxes(hoverformat=".2f")


def variance_figure(variance: pd.DataFrame) -> go.Figure:
    """Cumulative PCA variance of each member of the final model, with a dot where it stops."""
    figure = new_figure(x="Principal components", y="Share of the variance", height=_HEIGHT, showlegend=False)
    for _, curve in variance.groupby("member"):
        figure.add_scatter(
            x=curve["components"],
            y=curve["share"],
            mode="lines",
            line={"color": _COLOURS["svm"], "width": 1.5},
            hovertemplate="%{x} components hold %{y:.1%}<extra></extra>",
        )
    last = variance[variance["kept"]].groupby("member").last()
    figure.add_scatter(
        x=last["components"],
        y=last["share"],
        mode="markers",
        marker={"color": theme.ORANGE, "size": 9},
        hovertemplate="%{x} components are kept<extra></extra>",
    )
    return figure.update_yaxes(tickformat=".0%", range=[0, 1.03])
