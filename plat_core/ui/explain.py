"""The parts of the Explain page."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from plat_core.data.preprocessing import log_expression
from plat_core.explanation.recovery import hits_in
from plat_core.figures.attention import (
    activation_figure,
    attention_map_figure,
    branch_figure,
    difference_figure,
)
from plat_core.figures.gene_lists import PLANTED_MARK, expression_figure, gene_bars_figure, recovery_figure
from plat_core.figures.theme import shorten
from plat_core.runs.gene_lists import GeneList, node_deltas, node_list, published_list, ranking
from plat_core.runs.store import Run
from plat_core.runs.story.explanation import ALMOST_EVEN
from plat_core.ui.genes import WITHOUT_PATIENTS
from plat_core.ui.navigation import link
from plat_core.ui.network import TOO_FEW_PATIENTS
from plat_core.ui.state import BRANCH, GENE, NODE, chosen_node, run_fragment
from plat_core.ui.text import plain
from plat_core.ui.widgets import chart, clickable_chart, download_buttons, numbered_bars

_RANKING_SHOWN = 15


@run_fragment
def show_network(run: Run, of_class: str) -> None:
    """From a branch to its nodes, from a node to its genes, and from a gene to its expression."""
    branch, node = chosen_node(run, of_class)
    nodes = node_deltas(run, of_class)
    if nodes.empty:
        st.info(
            "This class has too few patients for one to be left out of this network. See the gene ranking."
        )
        return

    network, bars, expression = st.columns([8, 7, 5], gap="medium")
    branches = run.table("network/branches")
    with network.container(gap="xsmall"):
        st.markdown(
            "**1. Click a branch**",
            help="A branch sums up all genes in its own way. "
            "Attention is how much the other branches draw on it.",
        )
        if branches["mean"].isna().all():
            _pick_number("Branch", branches["branch"], sets=BRANCH, chosen=branch)
        else:
            figure = branch_figure(branches.dropna(subset="mean"), run.classes, height=200)
            numbered_bars(figure, key="branches", sets=BRANCH, chosen=branch)
        st.markdown(
            f"**2. Click a node of branch {branch}**",
            help="A node is one weighted sum of genes. "
            "A long bar separates the classes; the line is its 95% interval.",
        )
        own = nodes[nodes["branch"] == branch]
        if own["difference"].isna().all():
            _pick_number("Node", own["node"], sets=NODE, chosen=node)
        else:
            figure = difference_figure(own, "node", run.classes, y="Difference", chosen=node, height=200)
            clickable_chart(figure, key="nodes", sets=NODE)
    genes = node_list(run, branch, node, of_class=of_class)
    heading = f"3. Click a gene of branch {branch}, node {node}"
    _show_genes(run, genes, (bars, expression), heading=heading, x="Weight in the node", count=genes.size)
    with bars:
        link("enrichment", "Find the pathways of these genes", genes="node")
    st.caption(
        f"{_read_attention(branches)} {_about_member(run)} One node's genes vary from one training to the "
        "next; the gene ranking is steadier."
    )


def show_attention(run: Run, of_class: str) -> None:
    st.markdown(_read_attention(run.table("network/branches")))
    branches, attention, nodes = (
        run.table(f"network/{name}").dropna(subset="mean") for name in ("branches", "attention", "nodes")
    )
    if branches.empty:
        return
    own = branches[branches["class"] == of_class].dropna(subset="difference")
    first, second = st.columns(2, gap="medium")
    with first:
        st.markdown("**Attention by class**")
        chart(branch_figure(branches, run.classes, height=260), key="attention")
    if len(own):
        with second:
            st.markdown("**Its difference between the classes**")
            figure = difference_figure(own, "branch", run.classes, y="Attention difference", height=260)
            chart(
                figure.update_layout(yaxis={"tickformat": "+.1%", "hoverformat": "+.2%"}),
                key="attention-difference",
            )
        clear = int(((own["low"] > 0) | (own["high"] < 0)).sum())
        st.caption(
            f"In {clear} of {len(own)} branches, the 95% interval of the difference leaves out zero. "
            f"{_about_member(run)}"
        )

    names = [
        name
        for name in (run.classes if len(run.classes) == 2 else [of_class])
        if name in set(branches["class"])
    ]
    maps = [(f"Attention map: {plain(shorten(name, 24))}", name, "mean") for name in names]
    if len(own):
        maps.append((f"{plain(shorten(of_class, 24))} minus the rest", of_class, "difference"))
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
        "**Node activations** in branch", numbers, default=chosen_node(run, of_class)[0], required=True
    )
    chart(activation_figure(nodes[nodes["branch"] == branch]), key="activations")


@run_fragment
def show_ranking(run: Run, of_class: str, model: str) -> None:
    genes = ranking(run, model=model, of_class=of_class)
    bars, expression = st.columns(2, gap="medium")
    heading = "The genes that the whole model uses most"
    _show_genes(run, genes, (bars, expression), heading=heading, x="Attribution", count=_RANKING_SHOWN)
    st.caption("A gene's attribution is its part in the gap between the model's scores for the classes.")
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        link("enrichment", "Find their pathways", genes="attribution")
        link("genes", "See the evidence for each gene")
        table = genes.table.rename(columns={"score": "attribution"}).reset_index()
        download_buttons(table, name="gene_ranking")


def show_recovery(run: Run, model: str) -> None:
    truth = run.table("truth")
    planted = int(truth["planted"].sum())
    hits = hits_in(ranking(run, model=model).table.index[: max(2 * planted, 20)], truth)
    with st.container(horizontal=True, gap="large"):
        for title, found in hits.items():
            st.metric(f"{title} in the top {planted}", f"{found[:planted].mean():.0%}")
        if model == "plat":
            nodes = published_list(run).table.index
            st.metric(
                f"Planted, of the top nodes' {len(nodes)} genes", f"{truth['planted'][nodes].mean():.0%}"
            )
        st.metric("By chance", f"{planted / len(truth):.0%}")
    chart(recovery_figure(hits, chance=planted / len(truth)), key="recovery")
    st.caption(
        "Genes that were not planted can still differ between the classes, through the hidden "
        "gradient. So there are two right answers."
    )


def _show_genes(
    run: Run, genes: GeneList, places: Sequence[DeltaGenerator], *, heading: str, x: str, count: int
) -> None:
    top, (bars, expression) = genes.top(count), places
    if top.empty:
        bars.info("No gene has any weight here.")
        return
    gene = st.session_state[GENE] if st.session_state.get(GENE) in top.index else top.index[0]
    planted = run.planted_genes
    with bars.container(gap="xsmall"):
        st.markdown(
            f"**{heading}**",
            help="A longer bar counts for more. Its colour is the class in which the gene is higher.",
        )
        figure = gene_bars_figure(top, run.classes, genes.of_class, x=x, chosen=gene, planted=planted)
        clickable_chart(figure, key=f"genes-{x}", sets=GENE)
    with expression.container(gap="xsmall"):
        st.markdown(f"**{plain(shorten(top['label'][gene], 24))} in each class**")
        if run.has_patients:
            values = log_expression(run.cohort, [gene])[gene]
            chart(expression_figure(values, run.cohort.labels, gene=top["label"][gene]), key="expression")
        else:
            st.info(WITHOUT_PATIENTS)
        if planted:
            st.caption(
                f"{PLANTED_MARK} marks a planted gene: {top.index.isin(planted).sum()} of these {len(top)}."
            )


def _pick_number(label: str, numbers: pd.Series, *, sets: str, chosen: int) -> None:
    """Buttons in place of bars whose heights are not known."""
    key = f"explain-{sets}-{chosen}"
    st.pills(
        label,
        sorted(set(numbers)),
        default=chosen,
        required=True,
        key=key,
        on_change=lambda: st.session_state.update({sets: st.session_state[key]}),
        label_visibility="collapsed",
    )


def _read_attention(branches: pd.DataFrame) -> str:
    shares, count = branches["mean"], branches["branch"].nunique()
    if shares.isna().any():
        return f"{TOO_FEW_PATIENTS} The classes' attention cannot be compared."
    if count == 1:
        return "With one branch, attention has nothing to choose between."
    spread = f"{shares.min():.1%} to {shares.max():.1%} a branch, where equal shares are {1 / count:.1%}"
    if (shares * count - 1).abs().max() < ALMOST_EVEN:
        return f"**Attention is almost even** ({spread}), so it singles out no branch."
    return f"**Attention is uneven** ({spread}). The Controls page tests whether that matters."


def _about_member(run: Run) -> str:
    member = run.table("network/member").iloc[0]
    return f"This is {plain(member['description'])}, shown on {member['samples']} samples that are new to it."
