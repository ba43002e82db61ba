"""Score a gene ranking against what a simulation planted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def true_genes(truth: pd.DataFrame) -> dict[str, set[str]]:
    """The two right answers: the planted genes, and as many genes of the largest total class difference.

    Genes that were not planted still follow the class through the hidden gradient, so the two differ.
    """
    planted = truth.index[truth["planted"]]
    return {
        "Planted genes": set(planted),
        "Largest true differences": set(truth["class_difference"].abs().nlargest(len(planted)).index),
    }


def hits_in(ranked: Sequence[str] | pd.Index, truth: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each right answer, whether each of the ranked genes is in it."""
    return {title: pd.Index(ranked).isin(genes) for title, genes in true_genes(truth).items()}
