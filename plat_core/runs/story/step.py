"""One step of the story, and what the steps have in common."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from plat_core.figures.theme import shorten
from plat_core.runs.store import Run

RESEARCH_ONLY = "for research, not for diagnosis"
_LONGEST_NAME = 48
_MEANINGS = {
    "Gene expression": "How active a gene is in a sample.",
    "Class": "One of the groups that the samples fall into.",
    "Called": "The class that the model named. Right calls lie on the diagonal.",
    "AUC": "How often a sample of a class scores above one outside it. 0.5 is a coin toss; 1 is perfect.",
    "95% interval": "The range in which the true value probably lies.",
    "Branch": "One learnt summary of all the genes.",
    "Attention": "How much the branches draw on each other. A wider purple link is more.",
    "Box": "The middle half of a class's samples, each scored by a model that had not seen it.",
    "Attribution": "How much the model relies on a gene to separate the classes.",
    "p-value": "How often chance alone makes a difference this large. In pure noise, no bar stands out.",
    "FDR": "False discovery rate: the share of flukes to expect among the findings.",
    "Pathway": "A set of genes that are known to work together.",
    "Ridge": "A simple model that adds up the genes, each with a weight.",
    "Sheet columns": "What else the sample sheet records, used without any genes.",
    "Batch": "Samples that were processed together.",
    "Depth": "How many reads a sample got. Weak genes go undetected in a shallow one.",
    "Ceiling": "The best AUC that any model could reach on new samples.",
}


@dataclass(frozen=True, eq=False)
class Step:
    """One screen, in plain text. ``terms`` are the words in it that a biologist may not know."""

    title: str
    sentences: list[str]
    figure: go.Figure
    terms: list[str]

    @property
    def meanings(self) -> dict[str, str]:
        return {term: _MEANINGS[term] for term in self.terms}


def has_signal(run: Run) -> bool:
    """Whether the first model is clearly better than chance. If not, no gene is reliable."""
    return run.verdict().outcome != "none"


def caution_or(run: Run, sentence: str) -> str:
    """The first model's caution if it has one, and otherwise the sentence."""
    return caution.text if (caution := run.caution()) else sentence


def under_caution(run: Run, figure: go.Figure) -> go.Figure:
    """A chart of genes with any caution as its title, since it may be downloaded on its own."""
    if caution := run.caution():
        title = {"text": f"Caution: {caution.title}.", "font_size": 13, "y": 1, "yanchor": "top", "pad_t": 6}
        figure.update_layout(title=title, margin_t=(figure.layout.margin.t or 30) + 30)
    return figure


def own_scores(run: Run) -> pd.DataFrame:
    scores = run.table("scores")
    return scores[scores["model"] == run.models[0]]


def quoted(name: str) -> str:
    """A user's name inside a sentence. It may be a number or a phrase, or too long for one screen."""
    return f"“{shorten(name, _LONGEST_NAME)}”"
