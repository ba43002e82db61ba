"""The controls on a model's genes and parts, and the curves that plan a panel and a cohort."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure

_HEIGHT = 300
_AUC = "ROC-AUC on unseen patients"
_COMPARED = {"seeds": "Two seeds", "halves": "Two halves of the patients", "t_test": "A t-test on the halves"}


def agreement_figure(agreement: pd.DataFrame) -> go.Figure:
    """The top genes that each pair of lists has ``shared``, by what it is ``between``, beside ``chance``."""
    figure = new_figure(x="Top genes in common", height=240, showlegend=False)
    for row, between in enumerate(_COMPARED):
        shared = agreement.loc[agreement["between"] == between, "shared"]
        colour = theme.GREY if between == "t_test" else theme.ACCENT
        figure.add_bar(
            x=[shared.mean()],
            y=[row],
            orientation="h",
            marker={"color": colour, "opacity": 0.45},
            hoverinfo="x",
        )
        figure.add_scatter(
            x=shared, y=[row] * len(shared), mode="markers", marker_color=colour, hoverinfo="x"
        )
    figure.add_vline(
        agreement["chance"].mean(),
        line=theme.REFERENCE_LINE,
        annotation_text="Chance",
        annotation_position="top",
    )
    return figure.update_layout(
        barmode="overlay",
        xaxis_range=[0, 1.02 * agreement["length"].max() + 0.1],
        yaxis=theme.named_rows(list(_COMPARED.values())),
    )


def removal_figure(removal: pd.DataFrame) -> go.Figure:
    """The AUC as more ``genes`` are taken out, from the top or at random."""
    figure = _curve(removal, "genes", x="Genes taken out", name="Top genes")
    return figure.add_scatter(
        x=removal["genes"], y=removal["random_auc"], name="Random genes", line_color=theme.GREY
    )


def random_lists_figure(lists: pd.DataFrame) -> go.Figure:
    """The ``roc_auc`` of random gene lists, and of the model's ``own``."""
    figure = new_figure(x=_AUC, y="Random lists", height=_HEIGHT, showlegend=False)
    figure.add_histogram(x=lists.loc[~lists["own"], "roc_auc"], nbinsx=20, marker_color=theme.GREY)
    own = lists.loc[lists["own"], "roc_auc"].item()
    figure.add_vline(
        own, line={"color": theme.ACCENT, "width": 3}, annotation_text="Top genes", annotation_position="top"
    )
    margin = 0.1 * (lists["roc_auc"].max() - lists["roc_auc"].min()) + 0.005
    return figure.update_layout(
        xaxis_range=[lists["roc_auc"].min() - margin, lists["roc_auc"].max() + margin]
    )


def parts_figure(parts: pd.DataFrame) -> go.Figure:
    """The paired ``change`` in AUC when each ``part`` of the network is changed."""
    figure = new_figure(x="Change in ROC-AUC, with its 95% interval", height=90 + 32 * len(parts))
    figure.add_scatter(
        x=parts["change"],
        y=list(range(len(parts))),
        error_x={
            "array": parts["change_high"] - parts["change"],
            "arrayminus": parts["change"] - parts["change_low"],
        },
        mode="markers",
        marker={"size": 11, "color": theme.ACCENT},
        hovertemplate="%{x:+.4f}<extra></extra>",
    )
    # A fixed least range keeps a change of a thousandth from looking large.
    reach = 1.1 * max(0.02, parts[["change_low", "change_high"]].abs().max(axis=None))
    figure.update_layout(xaxis_range=[-reach, reach], yaxis=theme.named_rows(parts["part"].tolist()))
    return figure.add_vline(0, line=theme.REFERENCE_LINE)


def explainers_figure(curves: pd.DataFrame, titles: Mapping[str, str], *, measure: str) -> go.Figure:
    """Each ``explainer``'s ``precision`` or ``recall`` against the number of ``genes`` taken."""
    meaning = {
        "precision": "Precision: share of the list that is true",
        "recall": "Recall: share of true genes found",
    }
    figure = new_figure(x="Genes taken from the top", y=meaning[measure], height=400)
    for (explainer, title), colour in zip(titles.items(), theme.PALETTE, strict=False):
        own = curves[curves["explainer"] == explainer]
        figure.add_scatter(x=own["genes"], y=own[measure], name=title, mode="lines", line_color=colour)
    return figure.update_layout(yaxis={"range": [0, 1.02], "tickformat": ".0%"}, hovermode="x unified")


def panel_figure(curve: pd.DataFrame, *, whole: float, smallest: int | None) -> go.Figure:
    """The AUC of panels of each number of ``genes``, against that of the ``whole`` model."""
    figure = _curve(curve, "genes", x="Genes in the panel", name="Panel")
    ends = curve["genes"].agg(["min", "max"])
    figure.add_scatter(x=ends, y=[whole] * 2, name="All genes", mode="lines", line=theme.REFERENCE_LINE)
    chosen = curve[curve["genes"] == smallest]
    marker = {"size": 18, "color": theme.ORANGE, "symbol": "star"}
    return figure.add_scatter(
        x=chosen["genes"], y=chosen["roc_auc"], name="Smallest that is as good", mode="markers", marker=marker
    )


def patients_figure(curve: pd.DataFrame) -> go.Figure:
    """The AUC against the number of training ``patients``."""
    return _curve(
        curve.round({"patients": 0}), "patients", x="Training patients", name="Model"
    ).update_layout(showlegend=False)


def _curve(table: pd.DataFrame, counts: str, *, x: str, name: str) -> go.Figure:
    """``roc_auc`` over a logarithmic axis of counts, in a band from ``low`` to ``high``."""
    figure = new_figure(
        x=x, y=_AUC, height=_HEIGHT + 30, xaxis={"type": "log", "tickvals": table[counts].tolist()}
    )
    band = {"x": table[counts], "mode": "lines", "line_width": 0, "showlegend": False, "hoverinfo": "skip"}
    figure.add_scatter(y=table["low"], **band)
    figure.add_scatter(y=table["high"], fill="tonexty", fillcolor=theme.GRID, **band)
    return figure.add_scatter(
        x=table[counts],
        y=table["roc_auc"],
        name=name,
        mode="lines+markers",
        line_color=theme.ACCENT,
        hovertemplate="%{x}: %{y:.3f}<extra></extra>",
    )
