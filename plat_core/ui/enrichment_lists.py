"""Choose which of a run's genes to look for pathways in."""

from dataclasses import dataclass
from typing import Any, Literal

import streamlit as st

from plat_core.runs import gene_lists
from plat_core.runs.gene_lists import GeneList
from plat_core.runs.pathways import Cut
from plat_core.runs.store import Run
from plat_core.ui.state import BRANCH, NODE, chosen_node, pick_class, pick_model
from plat_core.ui.widgets import kept

Kind = Literal["attribution", "marker", "node", "published", "attention"]

_RANKINGS: dict[Kind, str] = {"attribution": "Genes the model uses", "marker": "Marker genes"}
_NETWORK: dict[Kind, str] = {"node": "A branch or node", "published": "Top nodes of all branches"}
_HYBRID: dict[Kind, str] = {"attention": "Genes BAH attends to"}
_SOURCE, _FOLLOWED = "enrichment-source", "enrichment-followed"
_LONGEST = 1000


@dataclass(frozen=True, kw_only=True)
class Source:
    """A gene list, its ``kind``, and the model that it is from."""

    kind: Kind
    model: str
    genes: GeneList


def pick_source(run: Run) -> Source:
    """Draw the boxes that choose a list. A link may name one, and a click in the network chooses that node."""
    kinds = _RANKINGS | (_NETWORK if "plat" in run.models else {}) | (_HYBRID if "bah" in run.models else {})
    key = f"{_SOURCE}-{run.id}"
    moved = _place() not in (st.session_state.get(_FOLLOWED), (None, None))
    if (asked := st.query_params.pop("genes", "node" if moved else None)) in kinds:
        st.session_state[key] = asked
    kind = st.selectbox(
        "Genes",
        list(kinds),
        format_func=kinds.__getitem__,
        help="The model uses a few genes where many would do. Marker genes are all that go with its score. "
        "One node's genes vary more from one training to the next than either.",
        width=205,
        **kept(key),
    )
    model = pick_model(run) if kind in _RANKINGS else "bah" if kind in _HYBRID else "plat"
    of_class = pick_class(run)
    genes = _pick_node(run, of_class) if kind == "node" else _class_list(run, kind, model, of_class)
    st.session_state[_FOLLOWED] = _place()
    return Source(kind=kind, model=model, genes=genes)


def pick_cut(run: Run, source: Source) -> Cut:
    """Draw the boxes for the list's length and direction."""
    genes = source.genes
    longest = max(1, len(genes.top(_LONGEST)))
    key = f"enrichment-length-{run.id}-{source.kind}-{longest}"
    length = st.number_input("How many", 1, longest, min(genes.size, longest), 5, width=125, **kept(key))
    titles = {0: "Higher or lower", 1: f"Higher in {genes.of_class}", -1: f"Lower in {genes.of_class}"}
    direction = st.selectbox(
        "Direction",
        list(titles),
        format_func=titles.__getitem__,
        width=175,
        **kept(f"enrichment-direction-{genes.of_class}"),
    )
    return Cut(length, direction)


def pick_comparison(run: Run, source: Source, cut: Cut) -> dict[str, list[str]]:
    """Draw the choice of what to compare, and give the lists. All come from the source's model."""
    of_class = source.genes.of_class
    offered = {
        "Branches": source.model == "plat",
        # A node has the same genes whatever the class.
        "Classes": len(run.classes) > 2 and source.kind not in ("node", "attention"),
        "Higher and lower": True,
    }
    choices = [name for name, there in offered.items() if there]
    across = st.radio("Compare", choices, horizontal=True, label_visibility="collapsed")
    if across == "Branches":
        nodes = gene_lists.top_nodes(run, of_class)
        if source.kind == "node":
            nodes.update([chosen_node(run, of_class)])
        branches = (gene_lists.node_list(run, *place, of_class=of_class) for place in sorted(nodes.items()))
        return {genes.title: cut.take(genes) for genes in branches}
    if across == "Classes":
        if not cut.direction:
            st.caption("A set shows for a class in which its genes are low, too. Direction tells them apart.")
        return {name: cut.take(_class_list(run, source.kind, source.model, name)) for name in run.classes}
    return {
        f"{word} in {of_class}": Cut(cut.length, direction).take(source.genes)
        for word, direction in (("Higher", 1), ("Lower", -1))
    }


def _class_list(run: Run, kind: Kind, model: str, of_class: str) -> GeneList:
    if kind == "published":
        return gene_lists.published_list(run, of_class=of_class)
    if kind == "attention":
        return gene_lists.attention_list(run, of_class=of_class)
    return gene_lists.ranking(
        run, model=model, by="marker" if kind == "marker" else "attribution", of_class=of_class
    )


def _place() -> tuple[int | None, int | None]:
    return st.session_state.get(BRANCH), st.session_state.get(NODE)


def _pick_node(run: Run, of_class: str) -> GeneList:
    tops, (branch, node) = gene_lists.top_nodes(run, of_class), chosen_node(run, of_class)

    def box(label: str, count: int, chosen: int, *, sets: str, **options: Any) -> None:
        # A choice on another page makes a new box, which starts from that choice.
        key = f"enrichment-{sets}-{run.id}-{branch}-{chosen}"
        st.selectbox(
            label,
            range(1, count + 1),
            chosen - 1,
            key=key,
            on_change=lambda: st.session_state.update({sets: st.session_state[key]}),
            **options,
        )

    box("Branch", len(tops), branch, sets=BRANCH, width=90)
    box(
        "Node",
        run.table("network/nodes")["node"].max(),
        node,
        sets=NODE,
        format_func=lambda number: f"{number} (top)" if number == tops[branch] else str(number),
        help="A branch's top node is the one whose activation differs most between the classes.",
        width=115,
    )
    return gene_lists.node_list(run, branch, node, of_class=of_class)
