"""What each gene is to a model: how much the model uses it, and how well it marks what the model found."""

import numpy as np
import pandas as pd
from scipy.special import logit, stdtrit

from plat_core.data.cohort import explained_classes
from plat_core.data.correlation import contrast_weights, correlate
from plat_core.data.false_discovery import benjamini_hochberg
from plat_core.evaluation.splits import Fold
from plat_core.explanation.association import chances_of_fluke, list_fdr, t_test

RANKINGS = ("attribution", "marker")
CALLED_FDR = 0.1
GENES_WITH_STAND_INS = 100
STAND_IN_CORRELATION = 0.7
_STAND_INS = 3


def describe_genes(
    attributions: np.ndarray, probabilities: np.ndarray, whole: Fold, genes: pd.Index
) -> pd.DataFrame:
    """A row for each explained ``class`` and each ``gene`` that the model could use.

    Parameters
    ----------
    attributions : ndarray of shape (explained classes, kept genes)
        The final model's.
    probabilities : ndarray of shape (samples, classes)
        Out of fold.

    Returns
    -------
    DataFrame
        ``attribution``; ``marker``, the correlation with the out-of-fold log odds; ``attribution_fdr`` and
        ``marker_fdr``, the estimated share of flukes in that ranking down to the gene; ``difference``, the
        mean log value in the class less that of the rest, with its t-test's ``p_value`` and ``fdr``; and
        for the leading genes ``stand_ins``, a list of those that go most closely with it.
    """
    values, targets, groups = whole.training_values, whole.training_targets, whole.training_groups
    names, patients = genes[whole.preprocessor.kept_].to_numpy(), len(np.unique(groups))
    flukes, tables = chances_of_fluke(values, targets, groups), []
    for output, target in enumerate(explained_classes(len(whole.splits.classes))):
        inside = targets == target
        scores = {
            "attribution": attributions[output],
            "marker": mark(values, probabilities[:, target], inside, patients=patients),
        }
        table = pd.DataFrame({"class": whole.splits.classes[target], "gene": names} | scores)
        for name, score in scores.items():
            table[f"{name}_fdr"] = list_fdr(score, flukes[output])
        table["difference"] = contrast_weights(inside).astype(values.dtype) @ values
        table["p_value"] = t_test(values, inside, groups)
        rising = table["p_value"].sort_values()
        table["fdr"] = pd.Series(benjamini_hochberg(rising.to_numpy()), rising.index)
        leading = np.union1d(*(strongest(score, GENES_WITH_STAND_INS) for score in scores.values()))
        stand_ins = [names[found].tolist() for found in find_stand_ins(values, leading, patients=patients)]
        tables.append(table.assign(stand_ins=pd.Series(stand_ins, leading, dtype=object)))
    return pd.concat(tables, ignore_index=True)


def strongest(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the largest absolute scores, in order. A gene that scores 0 is never among them."""
    return np.argsort(-np.abs(scores), kind="stable")[: min(count, np.count_nonzero(scores))]


def mark(values: np.ndarray, probabilities: np.ndarray, inside: np.ndarray, *, patients: int) -> np.ndarray:
    """Each gene's correlation with the log odds of one class, less the sampling noise within the classes.

    The correlation is the sum of a part between the classes and a part within them. The second is scaled
    by its reliability: the share of its variance over all genes that chance would not give. That is near 1
    where genes move in programmes, and near 0 where the part would only blur the ranking.
    """
    score = logit(probabilities.clip(1e-9, 1 - 1e-9))
    if not np.ptp(score):
        return np.zeros(values.shape[1])
    class_means = np.where(inside, score[inside].mean(), score[~inside].mean())
    parts = np.column_stack([class_means, score - class_means])
    between, within = correlate(values, parts)
    variance = np.mean(within**2 / np.maximum(1 - between**2, 1e-6))
    reliability = 1 - 1 / max(variance * (patients - 2), 1)
    return (between * parts[:, 0].std() + reliability * within * parts[:, 1].std()) / score.std()


def find_stand_ins(values: np.ndarray, genes: np.ndarray, *, patients: int) -> list[np.ndarray]:
    """For each of the columns ``genes``, the few others that correlate with it strongly, either way."""
    if not len(genes):
        return []
    # Among thousands of genes and few patients, some pair correlates strongly by chance.
    freedom = max(patients - 2, 1)
    by_chance = (1 + freedom / stdtrit(freedom, 0.025 / values.shape[1]) ** 2) ** -0.5
    closeness = np.abs(correlate(values, values[:, genes]))
    closeness[np.arange(len(genes)), genes] = 0
    close = (np.flatnonzero(row >= max(STAND_IN_CORRELATION, by_chance)) for row in closeness)
    return [found[strongest(row[found], _STAND_INS)] for row, found in zip(closeness, close, strict=True)]
