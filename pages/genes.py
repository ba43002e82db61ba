from functools import partial

import streamlit as st

from plat_core.runs.checks import saved_check
from plat_core.runs.gene_evidence import evidence_table, read_genes
from plat_core.ui import genes
from plat_core.ui.checks import check_or_button
from plat_core.ui.state import pick_class, pick_model, require_signal, run_page
from plat_core.ui.text import plain
from plat_core.ui.widgets import lazy_tabs

RANKINGS = {"attribution": "Genes the model uses", "marker": "Markers of what it found"}

run = run_page("Genes")
model, of_class = pick_model(run), pick_class(run)
require_signal(run, model)
with st.container(horizontal=True):
    by = st.selectbox(
        "Rank by",
        list(RANKINGS),
        format_func=RANKINGS.__getitem__,
        help="A model may use a few genes where many would do. Markers are all the genes that follow its "
        "score, and repeat better in other patients.",
        width=230,
    )
    search = st.text_input("Search", placeholder="ESR1, GATA3", width=220)

if not run.caution(model):
    st.write(plain(read_genes(run, model=model, of_class=of_class, by=by)))
table = evidence_table(run, model=model, of_class=of_class).sort_values(f"{by}_rank", kind="stable")
views = {
    "Table": partial(genes.show_table, run, table, by=by, of_class=of_class, search=search),
    "Heatmap": partial(genes.show_heatmap, run, table, search=search),
}
lazy_tabs(views, key="genes-view")
if not saved_check(run, "stability", model):
    st.subheader("How often does each gene come back?")
    check_or_button(run, "stability", model=model)
