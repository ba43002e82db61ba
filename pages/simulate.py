from dataclasses import asdict, replace

import streamlit as st

from plat_core.data.components import principal_components
from plat_core.data.gene_sets import BUNDLED_LIBRARIES, LIBRARIES, load_library
from plat_core.enrichment import term_title
from plat_core.figures.audit import components_figure
from plat_core.figures.simulation import calibration_figure, mean_variance_figure
from plat_core.simulation import DEFAULT_GENE_SET, PRESETS, simulate
from plat_core.simulation.files import simulation_archive
from plat_core.simulation.settings import LIMITS
from plat_core.ui.navigation import go_to
from plat_core.ui.state import choose_cohort
from plat_core.ui.widgets import chart

KINDS = {"publication": "As published", "planted_pathway": "Planted pathway"}
SAMPLES = [20, 30, 40, 50, 60, 80, 100, 150, 200, 300, 400, 500, 750, 1000, 2000, 5000]
GENES = [10, 20, 50, 100, 200, 500, 1000, 2000, 3000, 5000, 10000, 20000]
SHARES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0]

st.title("Simulate")
st.markdown(
    ":orange-badge[Simulated data] Invent a cohort whose answer is known, and see if a model finds it."
)

with st.container(horizontal=True, vertical_alignment="bottom"):
    preset = st.segmented_control(
        "Kind of simulation",
        list(KINDS),
        default="publication",
        required=True,
        format_func=KINDS.__getitem__,
        help="As published: all genes follow a hidden gradient that goes with the class. "
        "Planted pathway: genes have real names, and the informative ones come from one gene set.",
        key="simulate-preset",
        persist_state="session",
    )
    gene_set = None
    if preset == "planted_pathway":
        library = st.selectbox(
            "Library",
            BUNDLED_LIBRARIES,
            format_func=lambda name: LIBRARIES[name].title,
            key="simulate-library",
            width=220,
            persist_state="session",
        )
        sets = list(load_library(library).sets)
        first = sets.index(DEFAULT_GENE_SET) if DEFAULT_GENE_SET in sets else 0
        gene_set = st.selectbox(
            "Gene set to plant", sets, first, term_title, key=f"simulate-{library}", persist_state="session"
        )
    with st.popover("Other constants"):
        seed = st.number_input(
            "Seed", 0, int(LIMITS["seed"].high), key="simulate-seed", persist_state="session"
        )
        constants = {}
        for name, value in asdict(PRESETS[preset]).items():
            limit = LIMITS[name]
            label = limit.meaning[0].upper() + limit.meaning[1:]
            constants[name] = st.number_input(
                label, limit.low, limit.high, value, 0.05, key=f"{preset}-{name}", persist_state="session"
            )

columns = st.columns(4, gap="medium")
n = columns[0].select_slider(
    "Samples, n", SAMPLES, 100, "{:,}".format, key="simulate-n", persist_state="session"
)
p = columns[1].select_slider(
    "Genes, p", GENES, 1000, "{:,}".format, key="simulate-p", persist_state="session"
)
r = columns[2].select_slider(
    "Informative genes, r",
    SHARES,
    0.1,
    lambda share: f"{100 * share:g}%",
    key="simulate-r",
    persist_state="session",
)
percent = columns[3].slider(
    "Target error",
    2,
    45,
    25,
    format="%d%%",
    help="How often a simple model, logistic regression, should be wrong about a new sample.",
    key="simulate-error",
    persist_state="session",
)

simulation = st.cache_resource(max_entries=2, show_spinner="Simulating")(simulate)(
    n,
    p,
    r,
    percent / 100,
    seed,
    preset=preset,
    gene_set=gene_set,
    constants=replace(PRESETS[preset], **constants),
)
cohort = simulation.cohort

with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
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
    if st.button("Train on this cohort", type="primary"):
        choose_cohort(cohort)
        go_to("train")
    st.download_button(
        "Download", lambda: simulation_archive(simulation), "simulated_cohort.zip", on_click="ignore"
    )

calibration, samples, genes = st.columns(3)
with calibration:
    chart(calibration_figure(simulation), key="calibration")
    st.caption(f"**Calibration.** {simulation.calibration.describe()}")
with samples:
    figure = components_figure(principal_components(cohort, count=2), cohort.labels, categories=True)
    chart(figure.update_layout(height=275, legend_title_text=""), key="components")
    st.caption("**Samples (PCA).** Each dot is a simulated sample. Close dots have similar expression.")
with genes:
    chart(mean_variance_figure(simulation), key="mean-variance")
    st.caption("**Genes.** As in real RNA-seq, counts vary more than counting noise (Poisson) alone would.")
