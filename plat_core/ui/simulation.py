"""The parts of the Simulate page."""

from dataclasses import asdict

import streamlit as st

from plat_core.data.components import principal_components
from plat_core.data.gene_sets import BUNDLED_LIBRARIES, LIBRARIES, load_library
from plat_core.enrichment import term_title
from plat_core.figures.audit import components_figure
from plat_core.figures.simulation import calibration_figure, mean_variance_figure
from plat_core.simulation import DEFAULT_GENE_SET, PRESETS, Constants, Simulation, simulate
from plat_core.simulation.settings import LIMITS
from plat_core.ui.widgets import chart, kept, number_box

_KINDS = {"publication": "As published", "planted_pathway": "Planted pathway"}
_SAMPLES = [20, 30, 40, 50, 60, 80, 100, 150, 200, 300, 400, 500, 750, 1000, 2000, 5000]
_GENES = [10, 20, 50, 100, 200, 500, 1000, 2000, 3000, 5000, 10000, 20000]
_SHARES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0]

_simulate = st.cache_resource(max_entries=2, show_spinner="Simulating")(simulate)


def pick_simulation() -> Simulation:
    """Draw the settings, and simulate with them."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        preset = st.segmented_control(
            "Kind of simulation",
            list(_KINDS),
            default="publication",
            required=True,
            format_func=_KINDS.__getitem__,
            help="As published: all genes follow a hidden gradient that goes with the class. "
            "Planted pathway: genes have real names, and the informative ones come from one gene set.",
            **kept("simulate-preset"),
        )
        gene_set = _pick_gene_set() if preset == "planted_pathway" else None
        with st.popover("Other constants"):
            seed = number_box("Seed", 0, int(LIMITS["seed"].high), 0, **kept("simulate-seed"))
            constants = _pick_constants(preset)

    columns = st.columns(4, gap="medium")
    n = columns[0].select_slider("Samples, n", _SAMPLES, 100, "{:,}".format, **kept("simulate-n"))
    p = columns[1].select_slider("Genes, p", _GENES, 1000, "{:,}".format, **kept("simulate-p"))
    r = columns[2].select_slider(
        "Informative genes, r", _SHARES, 0.1, lambda share: f"{100 * share:g}%", **kept("simulate-r")
    )
    meaning = "How often a simple model, logistic regression, should be wrong about a new sample."
    error = columns[3].slider(
        "Target error", 2, 45, 25, format="%d%%", help=meaning, **kept("simulate-error")
    )
    return _simulate(n, p, r, error / 100, seed, preset=preset, gene_set=gene_set, constants=constants)


def _pick_gene_set() -> str:
    titles = {name: LIBRARIES[name].title for name in BUNDLED_LIBRARIES}
    library = st.selectbox(
        "Library", list(titles), 0, titles.__getitem__, width=220, **kept("simulate-library")
    )
    sets = list(load_library(library).lines)
    first = sets.index(DEFAULT_GENE_SET) if DEFAULT_GENE_SET in sets else 0
    return st.selectbox("Gene set to plant", sets, first, term_title, **kept(f"simulate-{library}"))


def _pick_constants(preset: str) -> Constants:
    chosen = {}
    for name, value in asdict(PRESETS[preset]).items():
        limit = LIMITS[name]
        label = limit.meaning[0].upper() + limit.meaning[1:]
        chosen[name] = number_box(label, limit.low, limit.high, value, step=0.05, **kept(f"{preset}-{name}"))
    return Constants(**chosen)


def show_measures(simulation: Simulation) -> None:
    st.metric(
        "Achieved error", f"{simulation.achieved_error:.1%}", help="Logistic regression's, on new samples."
    )
    st.metric(
        "Best possible AUC",
        f"{simulation.bayes_auc:.3f}",
        help="The ceiling: the ROC-AUC of a classifier that knows how the data were made. 0.5 is chance.",
    )
    st.metric("Informative genes", f"{len(simulation.informative_genes):,}")
    st.metric(
        "Effect factor",
        f"× {simulation.effect_factor:.3g}",
        help="Where label noise alone cannot reach the target, all class effects are multiplied by this.",
    )


def show_charts(simulation: Simulation) -> None:
    cohort, (calibration, samples, genes) = simulation.cohort, st.columns(3)
    with calibration:
        chart(calibration_figure(simulation), key="calibration")
        st.caption(f"**Calibration.** {simulation.calibration.describe()}")
    with samples:
        figure = components_figure(principal_components(cohort, count=2), cohort.labels, categories=True)
        chart(figure.update_layout(height=275, legend_title_text=""), key="components")
        st.caption("**Samples (PCA).** Each dot is a simulated sample. Close dots have similar expression.")
    with genes:
        chart(mean_variance_figure(simulation), key="mean-variance")
        st.caption(
            "**Genes.** As in real RNA-seq, counts vary more than counting noise (Poisson) alone would."
        )
