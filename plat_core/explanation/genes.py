"""What each gene is to a model: how much the model uses it, and how well it marks what the model found."""

import numpy as np
import pandas as pd
from scipy.special import logit

from plat_core.data.cohort import explained_classes
from plat_core.data.correlation import centre, chance_correlation, contrast_weights, correlate
from plat_core.data.resampling import Resampling
from plat_core.evaluation.splits import Fold
from plat_core.explanation.association import Association, list_fdr

RANKINGS = ("attribution", "marker")
CALLED_FDR = 0.1
GENES_WITH_STAND_INS = 100
STAND_IN_CORRELATION = 0.7
_STAND_INS = 3


def describe_genes(
    attributions: np.ndarray,
    probabilities: np.ndarray,
    whole: Fold,
    genes: pd.Index,
    association: Association,
) -> pd.DataFrame:
    """A row for each explained ``class`` and each ``gene`` that the model could use.

    Parameters
    ----------
    attributions : ndarray of shape (explained classes, kept genes)
        The final model's.
    probabilities : ndarray of shape (samples, classes)
        Out of fold.
    association : Association
        What ``associate`` found in ``whole``. It is the same for every model.

    Returns
    -------
    DataFrame
        ``attribution``; ``marker``, the correlation with the out-of-fold log odds; ``attribution_fdr`` and
        ``marker_fdr``, the estimated share of flukes in that ranking down to the gene; the association's
        ``difference``, ``p_value`` and ``fdr``; and for the leading genes ``stand_ins``, a list of those that
        go most closely with it.
    """
    values, targets, resampling = whole.training_values, whole.training_targets, whole.training_resampling
    names, patients = genes[whole.preprocessor.kept_].to_numpy(), len(np.unique(resampling.patients))
    tables = []
    for output, target in enumerate(explained_classes(len(whole.splits.classes))):
        scores = {
            "attribution": attributions[output],
            "marker": mark(values, probabilities[:, target], targets == target, resampling),
        }
        tests = association.genes[output]
        rates = {
            f"{name}_fdr": list_fdr(score, tests["local_fdr"].to_numpy()) for name, score in scores.items()
        }
        table = pd.DataFrame({"class": whole.splits.classes[target], "gene": names} | scores | rates)
        table = table.join(tests.drop(columns="local_fdr"))
        leading = np.union1d(*(strongest(score, GENES_WITH_STAND_INS) for score in scores.values()))
        stand_ins = [names[found].tolist() for found in find_stand_ins(values, leading, patients=patients)]
        tables.append(table.assign(stand_ins=pd.Series(stand_ins, leading, dtype=object)))
    return pd.concat(tables, ignore_index=True)


def strongest(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the largest absolute scores, in order. A gene that scores 0 is never among them."""
    return np.argsort(-np.abs(scores), kind="stable")[: min(count, np.count_nonzero(scores))]


def mark(
    values: np.ndarray, probabilities: np.ndarray, inside: np.ndarray, resampling: Resampling
) -> np.ndarray:
    """Each gene's correlation with the log odds of one class, less the sampling noise within the classes.

    The correlation is the sum of a part between the classes and a part within them. The second is scaled
    by its reliability: the share of its variance over all genes that chance would not give. That is near 1
    where genes move in programmes, and near 0 where the part would only blur the ranking. Both are
    within strata.
    """
    strata, patients = resampling.strata_for(inside), len(np.unique(resampling.patients))
    score = centre(logit(probabilities.clip(1e-9, 1 - 1e-9)), strata)
    if not np.ptp(score):
        return np.zeros(values.shape[1])
    class_means = centre(inside.astype(float), strata) * (contrast_weights(inside, strata) @ score)
    parts = np.column_stack([class_means, score - class_means])
    between, within = correlate(values, parts, strata)
    variance = np.mean(within**2 / np.maximum(1 - between**2, 1e-6))
    reliability = 1 - 1 / max(variance * (patients - 2), 1)
    return (between * parts[:, 0].std() + reliability * within * parts[:, 1].std()) / score.std()


def find_stand_ins(values: np.ndarray, genes: np.ndarray, *, patients: int) -> list[np.ndarray]:
    """For each of the columns ``genes``, the few others that correlate with it strongly, either way."""
    if not len(genes):
        return []
    # Among thousands of genes and few patients, some pair correlates strongly by chance.
    by_chance = chance_correlation(patients, tests=values.shape[1])
    closeness = np.abs(correlate(values, values[:, genes]))
    closeness[np.arange(len(genes)), genes] = 0
    close = (np.flatnonzero(row >= max(STAND_IN_CORRELATION, by_chance)) for row in closeness)
    return [found[strongest(row[found], _STAND_INS)] for row, found in zip(closeness, close, strict=True)]
