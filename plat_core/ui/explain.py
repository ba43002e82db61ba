"""The parts of the Explain page."""

import streamlit as st

from plat_core.data.preprocessing import log_expression
from plat_core.explanation.recovery import hits_in
from plat_core.figures.attention import (
    activation_figure,
    attention_map_figure,
    branch_figure,
    difference_figure,
)
from plat_core.figures.gene_lists import PLANTED_MARK, expression_figure, gene_bars_figure, recovery_figure
from plat_core.runs.gene_lists import GeneList, node_deltas, node_list, published_list, ranking, top_nodes
from plat_core.runs.store import Run
from plat_core.ui.navigation import link
from plat_core.ui.state import BRANCH, GENE, NODE
from plat_core.ui.text import plain
from plat_core.ui.widgets import chart, clickable_chart, download_buttons

_RANKING_SHOWN = 25
_NODE_BRANCH = "branch-of-node"


def show_network(run: Run, of_class: str) -> None:
    """From a branch to its nodes, from a node to its genes, and from a gene to its expression."""
    state, tops = st.session_state, top_nodes(run, of_class)
    branch = state[BRANCH] = state.get(BRANCH) or next(iter(tops))
    if state.get(_NODE_BRANCH) != branch or not state.get(NODE):
        state[NODE], state[_NODE_BRANCH] = tops[branch], branch
    nodes = node_deltas(run, of_class)
    if nodes.empty:
        st.info(
            "This class has too few patients for one to be left out of this network. See the gene ranking."
        )
        return

    first, second = st.columns([2, 3], gap="medium")
    with first:
        st.markdown(
            "**1. Click a branch**",
            help="A branch sums up all genes in its own way. Attention is how much the other branches draw on it.",
        )
        clickable_chart(
            branch_figure(run.table("network/branches"), run.classes, chosen=branch, height=230),
            key="branches",
            sets=BRANCH,
        )
    with second:
        st.markdown(
            f"**2. Click a node of branch {branch}**",
            help="A node is one weighted sum of genes. A long bar separates the classes; the line is its 95% interval.",
        )
        figure = difference_figure(
            nodes[nodes["branch"] == branch],
            "node",
            run.classes,
            y="Activation difference",
            chosen=state[NODE],
            height=230,
        )
        clickable_chart(figure, key="nodes", sets=NODE)
    genes = node_list(run, branch, state[NODE], of_class=of_class)
    _show_genes(
        run,
        genes,
        heading=f"3. Click a gene of branch {branch}, node {state[NODE]}",
        x="Weight in the node",
        count=genes.size,
    )
    link("enrichment", "Find the pathways of these genes", genes="node")
    st.caption(f"{_about_member(run)} One node's genes vary with the seed; the gene ranking is steadier.")


def show_attention(run: Run, of_class: str) -> None:
    branches, attention, nodes = (run.table(f"network/{name}") for name in ("branches", "attention", "nodes"))
    own = branches[branches["class"] == of_class]
    first, second = st.columns(2, gap="medium")
    with first:
        st.markdown("**Attention by class**")
        chart(branch_figure(branches, run.classes, height=260), key="attention")
    if len(own):
        with second:
            st.markdown("**Its difference between the classes**")
            figure = difference_figure(own, "branch", run.classes, y="Attention difference", height=260)
            chart(figure.update_layout(yaxis_tickformat="+.1%"), key="attention-difference")
        clear = int(((own["low"] > 0) | (own["high"] < 0)).sum())
        st.caption(
            f"In {clear} of {len(own)} branches, the 95% interval of the difference leaves out zero. {_about_member(run)}"
        )

    names = [
        name
        for name in (run.classes if len(run.classes) == 2 else [of_class])
        if name in set(branches["class"])
    ]
    maps = [(f"Attention map: {plain(name)}", name, "mean") for name in names]
    if len(own):
        maps.append((f"{plain(of_class)} less the rest", of_class, "difference"))
    for column, (title, name, value) in zip(st.columns(3), maps, strict=False):
        with column:
            st.markdown(f"**{title}**")
            largest = attention["mean"].max() if value == "mean" else None
            chart(
                attention_map_figure(attention[attention["class"] == name], value=value, largest=largest),
                key=f"map-{name}-{value}",
            )

    numbers = sorted(set(branches["branch"]))
    branch = st.segmented_control(
        "**Node activations** in branch", numbers, default=st.session_state.get(BRANCH) or 1, required=True
    )
    chart(activation_figure(nodes[nodes["branch"] == branch]), key="activations")


def show_ranking(run: Run, of_class: str, model: str) -> None:
    genes = ranking(run, model=model, of_class=of_class)
    _show_genes(
        run, genes, heading="The genes that the whole model uses most", x="Attribution", count=_RANKING_SHOWN
    )
    st.caption("A gene's attribution is its part in the gap between the model's scores for the classes.")
    with st.container(horizontal=True, gap="large"):
        link("enrichment", "Find their pathways", genes="attribution")
        link("genes", "See the evidence for each gene")
    download_buttons(genes.table.rename(columns={"score": "attribution"}).reset_index(), name="gene_ranking")


def show_recovery(run: Run, model: str) -> None:
    truth = run.table("truth")
    planted = int(truth["planted"].sum())
    hits = hits_in(ranking(run, model=model).table.index[: max(2 * planted, 20)], truth)
    with st.container(horizontal=True, gap="large"):
        for title, found in hits.items():
            st.metric(f"{title} in the top {planted}", f"{found[:planted].mean():.0%}")
        if run.has("network"):
            nodes = published_list(run).table.index
            st.metric(
                f"Planted, of the top nodes' {len(nodes)} genes", f"{truth['planted'][nodes].mean():.0%}"
            )
        st.metric("By chance", f"{planted / len(truth):.0%}")
    chart(recovery_figure(hits, chance=planted / len(truth)), key="recovery")
    st.caption(
        "Genes that were not planted can still differ between the classes, through the hidden gradient. So there are two right answers."
    )


def _show_genes(run: Run, genes: GeneList, *, heading: str, x: str, count: int) -> None:
    top = genes.top(count)
    if top.empty:
        st.info("No gene has any weight here.")
        return
    gene = st.session_state[GENE] if st.session_state.get(GENE) in top.index else top.index[0]
    planted = run.planted_genes
    bars, expression = st.columns(2, gap="medium")
    with bars:
        st.markdown(f"**{heading}**")
        figure = gene_bars_figure(top, run.classes, genes.of_class, x=x, chosen=gene, planted=planted)
        clickable_chart(figure, key=f"genes-{x}", sets=GENE)
        if planted:
            st.caption(
                f"{PLANTED_MARK} marks a planted gene: {top.index.isin(planted).sum()} of these {len(top)}."
            )
    with expression:
        st.markdown(f"**{plain(top['label'][gene])} in each class**")
        if run.has_patients:
            values = log_expression(run.cohort, [gene])[gene]
            chart(expression_figure(values, run.cohort.labels, gene=top["label"][gene]), key="expression")
        else:
            st.info("This run was exported without its patients' values.")


def _about_member(run: Run) -> str:
    member = run.table("network/member").iloc[0]
    return f"This is {plain(member['description'])}, seen on {member['samples']} samples that it was not trained on."
