"""Rank one cohort's genes with each explainer, so that the rankings can be scored against a known truth."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from plat_core.data.correlation import contrast_weights
from plat_core.data.preprocessing import spread
from plat_core.evaluation.panel import panel_order
from plat_core.evaluation.splits import Fold, Splits
from plat_core.evaluation.validation import fit_fold
from plat_core.explanation.association import associate
from plat_core.explanation.genes import CALLED_FDR, RANKINGS, describe_genes, strongest
from plat_core.explanation.network import view_member
from plat_core.explanation.shapley import explain
from plat_core.models.base import GeneClassifier
from plat_core.models.neural import PLATClassifier
from plat_core.models.registry import ModelOptions

_SHAP_SAMPLES = 50


def rank_with_each(
    name: str, options: ModelOptions, splits: Splits
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Analyse a cohort of two classes as a run would.

    Returns
    -------
    rankings : dict
        Each explainer's columns of the cohort, strongest first.
    called : dict
        For ``attribution`` and ``marker``, the columns that are called at ``CALLED_FDR``.
    """
    whole, probabilities = splits.whole(), np.empty((len(splits.targets), 2))
    for fold in splits:
        of_fold = fit_fold(name, options, fold).model
        probabilities[fold.test_rows] = of_fold.predict_proba(fold.test_values)
    model, kept = fit_fold(name, options, whole).model, whole.preprocessor.kept_
    columns = pd.RangeIndex(splits.values.shape[1])
    genes = describe_genes(model.attributions_, probabilities, whole, columns, associate(whole))
    scores = {by: genes[by].to_numpy() for by in RANKINGS} | {
        "t_test": np.log(genes["p_value"].to_numpy() + 1e-300)
    }
    scores["shap"] = mean_shap(model, whole)
    if name != "mlp":
        scores["mlp_shap"] = mean_shap(fit_fold("mlp", options, whole).model, whole)
    rankings = {explainer: kept[strongest(score, len(kept))] for explainer, score in scores.items()}
    if isinstance(model, PLATClassifier) and isinstance(of_fold, PLATClassifier):
        # As on the Explain page, a lone network is seen through a fold, where it has left-out samples.
        seen = (model, whole) if len(model.focus_powers_) > 1 else (of_fold, fold)
        rankings["nodes"] = _rank_by_nodes(*seen)
    return rankings, {by: kept[genes[f"{by}_fdr"] <= CALLED_FDR] for by in RANKINGS}


def mean_shap(model: GeneClassifier, whole: Fold) -> np.ndarray:
    """Each of the model's genes' mean absolute SHAP value for the first explained class."""
    rows = spread(np.argsort(whole.training_targets, kind="stable"), _SHAP_SAMPLES)
    found = explain(model, whole.training_values[rows])
    means = np.zeros(model.n_features_in_)
    means[found.genes] = np.abs(found.values[0]).mean(axis=0)
    return means


def _rank_by_nodes(model: PLATClassifier, fold: Fold) -> np.ndarray:
    """The publication's list at every length: the branches' top nodes take turns to add their next gene."""
    view = view_member(model, fold)
    nodes, inside = view.nodes(), fold.splits.targets[view.rows] == 1
    deltas = np.tensordot(contrast_weights(inside), nodes, 1)
    weights = view.gene_weights()[np.arange(len(deltas)), np.abs(deltas).argmax(axis=1)]
    return view.genes[panel_order(np.abs(weights))]


def score_rankings(rankings: Mapping[str, np.ndarray], true: np.ndarray, *, longest: int) -> pd.DataFrame:
    """Each ``explainer``'s ``precision`` and ``recall`` for each number of ``genes`` taken from the top.

    Where a ranking runs out of genes, its empty places count as misses.
    """
    taken, tables = np.arange(1, longest + 1), []
    for explainer, ranking in rankings.items():
        hits = np.isin(ranking[:longest], true)
        found = np.pad(hits, (0, longest - len(hits))).cumsum()
        scores = {"precision": found / taken, "recall": found / len(true)}
        tables.append(pd.DataFrame({"explainer": explainer, "genes": taken} | scores))
    return pd.concat(tables, ignore_index=True)
