"""Charts of a simulation: how it was calibrated, and what its counts look like."""

import numpy as np
import plotly.graph_objects as go

from plat_core.figures import theme
from plat_core.figures.theme import new_figure
from plat_core.simulation import Simulation
from plat_core.simulation.calibration import TOLERANCE

_MOST_POINTS = 600


def calibration_figure(simulation: Simulation) -> go.Figure:
    """Logistic regression's error at each step of the search, against the band around the target."""
    trace, target = simulation.calibration.trace, simulation.settings.target_error
    figure = new_figure(x="Step of the search", y="Error on new samples", height=275, showlegend=False)
    steps = np.arange(1, len(trace) + 1)
    chosen = trace["error"] == simulation.achieved_error
    figure.add_scatter(
        x=steps,
        y=trace["error"],
        mode="lines+markers",
        line_color=theme.GREY,
        marker={
            "size": np.where(chosen, 15, 8),
            "color": np.where(chosen, theme.ACCENT, theme.GREY),
            "opacity": 1,
        },
        customdata=trace[["label_noise", "effect_factor"]],
        hovertemplate="Label noise σ %{customdata[0]:.3g}<br>Effect factor %{customdata[1]:.3g}"
        "<br>Error %{y:.3f}<extra></extra>",
    )
    across = {"xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    band = {"y0": target - TOLERANCE, "y1": target + TOLERANCE, "fillcolor": theme.GRID, "line_width": 0}
    return figure.update_layout(
        shapes=[
            across | band | {"type": "rect", "label": {"text": "Target", "textposition": "top left"}},
            across | {"type": "line", "y0": target, "y1": target, "line": theme.REFERENCE_LINE},
        ],
        xaxis={"tickvals": steps, "range": [0.5, len(trace) + 0.5]},
        yaxis={"range": [0, max(0.5, trace["error"].max() + 0.03)], "tickformat": ".0%"},
    )


def mean_variance_figure(simulation: Simulation) -> go.Figure:
    """Genes' variance against their mean. Real counts, like these, lie above the Poisson line."""
    figure = new_figure(x="Mean count", y="Variance", height=275)
    planted = simulation.truth.genes["planted"].to_numpy()
    counts = simulation.cohort.expression
    means = []
    for name, kind, colour in (("Other genes", ~planted, theme.GREY), ("Informative", planted, theme.ACCENT)):
        # The genes lie in random order, so the first are a fair sample.
        shown = counts.iloc[:, np.flatnonzero(kind)[:_MOST_POINTS]]
        values = shown.to_numpy()
        means.append(values.mean(axis=0))
        figure.add_scatter(
            x=means[-1],
            y=values.var(axis=0, ddof=1),
            name=name,
            mode="markers",
            marker={"color": colour, "size": 5, "opacity": 0.6},
            text=shown.columns,
            hovertemplate="%{text}<br>Mean %{x:.2f}<br>Variance %{y:.2f}<extra></extra>",
        )
    drawn = np.concatenate(means)
    span = [drawn[drawn > 0].min(initial=1), drawn.max()]
    figure.add_scatter(
        x=span, y=span, name="Poisson", mode="lines", line=theme.REFERENCE_LINE, hoverinfo="skip"
    )
    return figure.update_layout(xaxis_type="log", yaxis={"type": "log", "dtick": 1})
