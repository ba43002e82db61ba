import streamlit as st

from plat_core.data.gene_sets import library_of
from plat_core.enrichment import enrich_list
from plat_core.runs.checks.ranked import RankedCheck
from plat_core.runs.pathways import match_library, planted_set
from plat_core.runs.story.directions import with_directions
from plat_core.ui import enrichment_views as views
from plat_core.ui.enrichment_libraries import library_box, library_source
from plat_core.ui.enrichment_lists import pick_comparison, pick_cut, pick_source
from plat_core.ui.navigation import nothing_to_show
from plat_core.ui.state import require_signal, run_page
from plat_core.ui.text import plain
from plat_core.ui.widgets import kept

TERMS, NETWORK, COMPARE, RANKED = "Top gene sets", "Gene network", "Compare lists", "Ranked analysis"

run = run_page("Enrichment")
planted = planted_set(run)
choices, notes = st.container(horizontal=True), st.container()
with choices:
    source = pick_source(run)
    cut_place = st.container(horizontal=True, width="content")
    library_name = library_box(library_of(planted) if planted else "hallmark")
require_signal(run, source.model)
library = library_source(library_name)

background = match_library(run, library, source.genes)
if not len(background.terms):
    if run.simulated and not background.matched_share:
        nothing_to_show(
            "These simulated genes are only numbered, so they are in no gene set. Plant a pathway instead.",
            simulate="Simulate",
        )
    nothing_to_show(plain(background.describe()))
notes.caption(plain(background.describe()), help=plain(background.library.credit) or None)

bar = st.container(horizontal=True, vertical_alignment="center", gap="medium")
view = bar.segmented_control(
    "View",
    (TERMS, NETWORK, COMPARE, RANKED),
    default=TERMS,
    required=True,
    label_visibility="collapsed",
    **kept("enrichment-view"),
)
if view == RANKED:
    if source.kind not in ("attribution", "marker"):
        nothing_to_show(
            "This needs a ranking of all genes. Above, choose the genes that the model uses, or its markers."
        )
    check = RankedCheck(model=source.model, by=source.kind, of_class=source.genes.of_class, library=library)
    views.show_ranked(run, check, planted=planted)
    st.stop()

with cut_place:
    cut = pick_cut(run, source)
if view == COMPARE:
    with bar:
        lists = pick_comparison(run, source, cut)
    views.show_comparison(lists, background, planted=planted)
else:
    collapse = bar.toggle(
        "Merge similar sets", value=True, help="Of sets that rest on much the same genes, show only the best."
    )
    show = views.show_terms if view == TERMS else views.show_network
    listed = source.genes.table.loc[cut.take(source.genes)]
    bar.caption(f"The list has {background.describe_list(listed.index.tolist())}")
    terms = with_directions(run, enrich_list(listed.index, background), listed)
    show(terms.assign(**{"class": source.genes.of_class}), collapse=collapse, planted=planted)
