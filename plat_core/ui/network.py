"""The parts of the Network page."""

import pandas as pd
import streamlit as st

from plat_core.figures.network import attention_received, picture_figure, signal, what_if_figure
from plat_core.runs.folders import PATIENTS
from plat_core.runs.store import Run
from plat_core.runs.story.explanation import describe_attention
from plat_core.ui.navigation import link
from plat_core.ui.state import BRANCH, run_fragment
from plat_core.ui.text import plain
from plat_core.ui.widgets import chart, clickable_chart

_CLASS, _PATIENT = "A class's average", "One patient"
_CLICK = "network-click"
TOO_FEW_PATIENTS = "This export leaves out class averages that are of so few patients as to reveal one."


@run_fragment
def show_network(run: Run) -> None:
    links, averages = run.table("network/links"), run.table("network/classes")
    keys = {name: f"network-{name}-{run.id}" for name in ("view", "class", "patient", "gene")}
    _follow_click(run, keys)
    picture, panel = st.columns([2, 1], gap="medium")
    choices, gene = picture.container(horizontal=True), None
    views = [_CLASS, _PATIENT] if run.has_patients else [_CLASS]
    view = choices.segmented_control(
        "Show", views, key=keys["view"], required=True, label_visibility="collapsed"
    )
    if view == _CLASS and averages.empty:
        st.info(f"{TOO_FEW_PATIENTS} The Explain page has the network's genes.")
        return
    if view == _CLASS:
        name = choices.selectbox("Class", averages.index, key=keys["class"], label_visibility="collapsed")
        state = averages.loc[name]
        with panel:
            _explain_picture(run, state)
    else:
        states = run.table(f"{PATIENTS}/what_if")
        with choices:
            sample = _pick_patient(states, key=keys["patient"])
        with panel:
            state = _what_if(run, states[states["sample"] == sample], key=keys["gene"])
        gene = state["gene"]

    branch = st.session_state.get(BRANCH)
    with picture:
        figure = picture_figure(links, state, run.classes, labels=run.gene_labels, gene=gene, branch=branch)
        clickable_chart(figure, key="network-picture", sets=_CLICK)
    member = run.table("network/member").iloc[0]
    picture.caption(
        f"This is {plain(member['description'])}, on samples that it was not trained on. Its output is "
        "its own, uncalibrated, so it differs from the run's predictions."
        + f" {TOO_FEW_PATIENTS}"
        * bool(averages["samples"].sum() < member["samples"])
    )


def _follow_click(run: Run, keys: dict[str, str]) -> None:
    """A gene opens the what-if, an output shows that class, and a branch is picked out or let go."""
    state = st.session_state
    state.setdefault(keys["view"], _CLASS)
    kind, _, row = state.pop(_CLICK, "").partition(":")
    if kind == "gene" and run.has_patients:
        state[keys["view"]], state[keys["gene"]] = _PATIENT, run.table("network/links").index[int(row)]
        state[BRANCH] = None
    elif kind == "class" and run.classes[int(row)] in run.table("network/classes").index:
        state[keys["view"]], state[keys["class"]] = _CLASS, run.classes[int(row)]
    elif kind == "branch":
        state[BRANCH] = None if state.get(BRANCH) == int(row) + 1 else int(row) + 1


def _explain_picture(run: Run, state: pd.Series) -> None:
    links, branch = run.table("network/links"), st.session_state.get(BRANCH)
    st.markdown(
        f"**Genes** feed **branches**, which are learnt summaries of all the genes; the {len(links)} "
        "genes of most weight are drawn. **Attention** lets the branches draw on each other, and a wider "
        "purple link is more of it. Each branch then pushes the **output** towards a class."
    )
    st.markdown(f"This is the average of {state['samples']:.0f} samples. {describe_attention(state)}")
    if branch:
        genes = run.gene_labels[links.iloc[:, branch - 1].nlargest(3).index]
        received = attention_received(state)[branch - 1]
        st.markdown(
            f"**Branch {branch}** receives {received:.1%} of the attention. Of these genes, it weighs "
            f"{plain(', '.join(genes))} most."
        )
        link("explain", f"Look inside branch {branch}")
    if run.has_patients:
        st.info("**Click** a gene to change it in one patient, a branch to follow it, or an output class.")
    else:
        st.info(
            "**Click** a branch or an output. With no patients in this exported run, there is no what-if."
        )


def _pick_patient(states: pd.DataFrame, *, key: str) -> str:
    """Those whom the network is least sure of come first, since one gene moves them most."""
    measured = states[states["measured"]].drop_duplicates("sample").set_index("sample")
    sureness = measured.filter(regex="^probability_").max(axis=1).sort_values(kind="stable")
    return st.selectbox(
        "Patient",
        sureness.index,
        format_func=lambda sample: f"{sample} ({measured['class'][sample]})",
        key=key,
        label_visibility="collapsed",
    )


def _what_if(run: Run, states: pd.DataFrame, *, key: str) -> pd.Series:
    """Let the user set one gene in one patient, and give the network's state."""
    gene = st.selectbox(
        "**What if** this gene changed?",
        run.table("network/links").index,
        format_func=run.gene_labels.get,
        key=key,
    )
    states = states[states["gene"] == gene].sort_values("level")
    before, label = states[states["measured"]].iloc[0], run.gene_labels[gene]
    # Options are told apart by their text, and the measured level may be one of the others.
    levels = states["level"].map("{:.4g}".format)
    levels = levels[states["measured"] | (~levels.duplicated() & (levels != levels[before.name]))]
    row = st.select_slider(
        f"Level of {plain(label)} (log scale)",
        levels.index,
        value=before.name,
        format_func=levels.get,
        key=f"network-level-{run.id}-{before.name}",
    )
    state = states.loc[row]
    place = 1 if len(run.classes) == 2 else run.classes.index(before["class"])
    was, now = (signal(each, "probability")[place] for each in (before, state))
    moved = "as measured" if state["measured"] else f"from {was:.1%} as measured"
    st.markdown(f"Output for {plain(run.classes[place])}: **{now:.1%}**, {moved}.")
    chart(what_if_figure(states, run.classes, gene=label, level=state["level"]), key="what-if")
    st.caption(
        "All other genes are held still. This shows what the network has learnt, and not what would "
        "happen in the patient."
    )
    return state
