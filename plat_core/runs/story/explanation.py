"""The steps about the inside of the model, its genes and their pathways."""

import textwrap

import numpy as np
import pandas as pd

from plat_core.data.gene_sets import LIBRARIES
from plat_core.enrichment import SIGNIFICANT, collapse_terms, term_title
from plat_core.explanation.genes import CALLED_FDR
from plat_core.figures.enrichment import enrichment_figure
from plat_core.figures.gene_lists import PLANTED_MARK, expression_figure, gene_bars_figure
from plat_core.figures.network import attention_received, picture_figure
from plat_core.figures.overview import counts_figure, p_values_figure
from plat_core.figures.theme import plain
from plat_core.models.registry import model_title
from plat_core.runs.gene_lists import gene_table, ranking
from plat_core.runs.pathways import planted_set
from plat_core.runs.store import Run, probability_columns
from plat_core.runs.story.directions import with_directions
from plat_core.runs.story.step import Step, caution_or, has_signal, own_scores, quoted, under_caution

_GENES, _PATHWAYS = "The genes", "The pathways"
_GENES_SHOWN = 15
ALMOST_EVEN = 0.1


def tell_model(run: Run, of_class: str) -> Step:
    # The picture names genes, which only a model with a sound signal has earned.
    if run.models[0] != "plat" or run.caution() or of_class not in run.table("network/classes").index:
        return _tell_scores(run, of_class)
    links, states = run.table("network/links"), run.table("network/classes")
    state, others = states.loc[of_class], states.drop(of_class)
    column, branches = f"probability_{run.classes.index(of_class)}", links.shape[1]
    outputs = f"{state[column]:.0%} for those in it"
    if len(others):
        outputs += f" and {np.average(others[column], weights=others['samples']):.0%} for the others"
    return Step(
        "How the network sees the classes",
        [
            f"All genes feed {branches} branch{'es' * (branches > 1)}; the {len(links)} genes of most "
            f"weight are drawn, as they are in the average {quoted(of_class)} sample.",
            describe_attention(state),
            f"On {states['samples'].sum():,} samples that this one network had not seen, its output for the "
            f"class averaged {outputs}.",
        ],
        picture_figure(links, state, run.classes, labels=run.gene_labels),
        ["Branch", "Attention"],
    )


def describe_attention(state: pd.Series) -> str:
    """Whether any branch stands out in a state of the network."""
    received = attention_received(state)
    even = 1 / len(received)
    if len(received) == 1:
        return "With one branch, attention has nothing to choose between."
    if np.abs(received / even - 1).max() < ALMOST_EVEN:
        return f"Attention is almost even, at about {even:.0%} a branch, so none stands out."
    return (
        f"Branch {received.argmax() + 1} gets the most attention: {received.max():.0%}, where an even "
        f"share is {even:.0%}."
    )


def _tell_scores(run: Run, of_class: str) -> Step:
    scores, place = own_scores(run), run.classes.index(of_class)
    chances, inside = scores[probability_columns(run.classes)[place]], scores["target"] == place
    figure = expression_figure(chances, scores["target"].map(run.classes.__getitem__), gene="")
    figure.update_layout(xaxis_title="True class", yaxis_title=f"Probability of {plain(of_class, width=24)}")
    return Step(
        "How the model sees the classes",
        [
            f"From the genes alone, {model_title(run.models[0])} gives each sample a probability of being "
            f"{quoted(of_class)}.",
            f"The median is {chances[inside].median():.0%} for samples that truly are, and "
            f"{chances[~inside].median():.0%} for the others.",
            caution_or(run, "The less the boxes overlap, the better it tells the classes apart."),
        ],
        figure.update_yaxes(tickformat=".0%", range=[-0.03, 1.03]),
        ["Box"],
    )


def tell_genes(run: Run, of_class: str) -> Step:
    model, table = model_title(run.models[0]), gene_table(run, None, of_class)
    top = ranking(run, of_class=of_class).top(_GENES_SHOWN)
    if top.empty or not has_signal(run):
        why = "uses none for this class" if has_signal(run) else "is not clearly better than chance"
        sentences = [
            f"No gene is reliable, because {model} {why}.",
            f"Tested one at a time for {quoted(of_class)}, {(table['p_value'] < 0.05).sum():,} of "
            f"{len(table):,} genes have a p-value below 0.05; chance alone gives about "
            f"{0.05 * len(table):,.0f}.",
        ]
        return Step(_GENES, sentences, p_values_figure(table["p_value"]), ["p-value"])

    *first, last = top["label"].head(3)
    leading = f"{', '.join(first)} and {last}" if first else last
    rest = quoted(run.classes[0]) if len(run.classes) == 2 else "the other classes"
    remark = "A gene that predicts need not be a cause, and genes that move together can replace each other."
    if run.planted_genes:
        planted = top.index.isin(run.planted_genes).sum()
        remark = f"The simulation planted {planted} of them ({PLANTED_MARK}); others may differ indirectly."
    return Step(
        _GENES,
        [
            f"To tell {quoted(of_class)} from {rest}, {model} leans most on {leading}.",
            f"Going by shuffled labels, {_describe_flukes(table['attribution_fdr'][top.index])}.",
            caution_or(run, remark),
        ],
        under_caution(
            run, gene_bars_figure(top, run.classes, of_class, x="Attribution", planted=run.planted_genes)
        ),
        ["Attribution", "FDR"],
    )


def _describe_flukes(rates: pd.Series) -> str:
    """``rates`` holds the FDR of the list down to each gene."""
    called, whole = int((rates <= CALLED_FDR).sum()), rates.iloc[-1]
    if called == len(rates):
        return f"few of these are flukes (FDR {'below 1%' if whole < 0.01 else f'about {whole:.0%}'})"
    if called:
        return (
            f"the list passes an FDR of {CALLED_FDR:.0%} only down to gene {called}; the rest may be flukes"
        )
    return f"any of them may be a fluke (FDR about {whole:.0%})"


def pathway_table(run: Run, of_class: str) -> pd.DataFrame:
    """The saved terms that hold any of a class's top genes. A model without a signal has none."""
    terms = run.enrichment
    terms = terms[(terms["class"] == of_class) & (terms["overlap"] > 0) & has_signal(run)]
    genes = ranking(run, of_class=of_class)
    return with_directions(run, terms, genes.table[genes.table["score"] > 0].head(genes.size))


def tell_pathways(run: Run, of_class: str) -> Step:
    terms = pathway_table(run, of_class)
    if terms.empty:
        return _tell_no_pathways(run)
    enriched = terms[terms["fdr"] < SIGNIFICANT]
    # Hallmark's few broad sets come first and are the easier to read, so they lead if one is enriched.
    library = (enriched if len(enriched) else terms)["library"].iloc[0]
    shown = collapse_terms(terms[terms["library"] == library])
    lead = shown.iloc[0]
    sentences = [
        f"We looked up the top {lead['list_size']} recognised genes for {quoted(of_class)} among the "
        f"{LIBRARIES[library].title} pathways."
    ]
    if enriched.empty:
        sentences.append("None holds clearly more of them than chance would give, so these may be flukes.")
        sentences += [caution.text] if (caution := run.caution()) else []
    else:
        fdr = "below 0.1%" if lead["fdr"] < 0.001 else f"{lead['fdr']:.1%}"
        sentences += [
            f"The clearest is “{term_title(lead['term'])}”, with {lead['overlap']} of them, "
            f"{lead['direction']} in this class. That is {lead['fold_enrichment']:.1f} times as many as in a "
            f"random list (FDR {fdr}).",
            caution_or(
                run, "It is a lead to follow up, and no proof that the pathway drives the difference."
            ),
        ]
    figure = under_caution(run, enrichment_figure(shown, terms=8, planted=planted_set(run)))
    names = [
        "<br>".join(textwrap.wrap(name, 32, break_long_words=False)) for name in figure.layout.yaxis.ticktext
    ]
    return Step(
        _PATHWAYS, sentences, figure.update_layout(yaxis_ticktext=names, height=380), ["Pathway", "FDR"]
    )


def _tell_no_pathways(run: Run) -> Step:
    total, named = run.record["genes"], len(run.symbols)
    if not has_signal(run):
        sentences = [
            "With no reliable gene, no pathway is reliable either.",
            "More patients, or another question, may give a signal.",
        ]
    elif run.simulated and not named:
        sentences = [
            "These simulated genes are only numbered, so they are in no pathway.",
            "A simulation can also plant a real pathway, to see whether it is found.",
        ]
    else:
        sentences = [
            "None of the top genes is in a pathway that could be tested.",
            f"Pathways go by gene symbols, or Entrez or Ensembl ids, and {named:,} of the {total:,} genes "
            "have one.",
        ]
    counts = {"In the data": total, "With a known name": named, "Pointing to a pathway": 0}
    return Step(_PATHWAYS, sentences, counts_figure(counts, x="Genes"), ["Pathway"])
