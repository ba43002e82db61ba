"""A run's tables of scores, gene ids and pathways."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from plat_core.data.gene_ids import GeneMapping
from plat_core.enrichment import enrich_list, prepare_background
from plat_core.evaluation.intervals import compare_auc, estimate_auc
from plat_core.evaluation.metrics import call_classes, roc_auc, score_predictions
from plat_core.evaluation.splits import Splits
from plat_core.evaluation.verdict import CHANCE
from plat_core.runs.folders import PATIENTS
from plat_core.runs.gene_lists import RANKING_SIZE, list_size
from plat_core.runs.store import PREDICTIONS, probability_columns

_LIBRARIES = ("hallmark", "go_bp")
_STORED_TERMS = 50


def score_tables(
    probabilities: Mapping[str, np.ndarray],
    models: Sequence[str],
    splits: Splits,
    samples: pd.Index,
    *,
    units: np.ndarray,
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The models' metrics, and the tables behind the verdict and the curves.

    ``probabilities`` are out of fold, for the ``models`` and for the references that they are compared with.
    ``units`` numbers what the intervals take to be independent: each sample's patient, or its batch.
    """
    targets, design = splits.targets, {"groups": units, "folds": splits.folds}
    shares = np.array([fold.shares for fold in splits])[splits.folds]
    columns = probability_columns(list(splits.classes))
    areas = {name: roc_auc(targets, scores, splits.folds) for name, scores in probabilities.items()}
    metrics, comparisons, predictions = [], [], []
    for model in models:
        own = probabilities[model]
        calls, area = call_classes(own, shares), estimate_auc(targets, own, **design)
        scores = score_predictions(targets, own, calls, splits.folds)
        metrics.append({"model": model} | scores | {"roc_auc_low": area.low, "roc_auc_high": area.high})
        comparisons.append({"model": model, "reference": CHANCE, "reference_auc": 0.5} | vars(area))
        comparisons += [
            {"model": model, "reference": other, "reference_auc": areas[other]}
            | vars(compare_auc(targets, own, theirs, **design))
            for other, theirs in probabilities.items()
            if other != model
        ]
        predictions.append(
            pd.DataFrame(own, index=samples, columns=columns).assign(
                model=model, fold=splits.folds, target=targets, call=calls
            )
        )
    by_sample = pd.concat(predictions)
    return pd.DataFrame(metrics), {
        "comparisons": pd.DataFrame(comparisons),
        # All that the curves need, with neither the samples' ids nor their order.
        "scores": by_sample.sort_values(["model", "fold", "target", *columns], ignore_index=True),
        PREDICTIONS: by_sample,
        f"{PATIENTS}/samples": pd.DataFrame(
            {"target": targets, "group": splits.groups, "fold": splits.folds}, index=samples
        ),
    }


def gene_id_table(mapping: GeneMapping) -> pd.DataFrame:
    """The mapping, with a ``label`` for charts: a bare id gets its symbol in front."""
    names, symbols = mapping.table.index.to_series().astype(object), mapping.table["symbol"].astype(object)
    is_id = names.str.match(r"ENS[A-Z]*G\d|\d|ILMN_|A_\d+_P|AFFX|.*_at$") & symbols.notna()
    unique = ~symbols.duplicated(keep=False) & ~symbols.isin(names)
    return mapping.table.assign(label=names.mask(is_id, symbols.where(unique, symbols + " (" + names + ")")))


def enrichment_table(genes: pd.DataFrame, symbols: Mapping[str, str]) -> pd.DataFrame:
    """The leading terms of each ``library`` for each ``class``'s top genes by attribution."""
    tables = []
    for name, own in genes.groupby("class", sort=False):
        used = own[own["attribution"] > 0]
        top = used.nlargest(list_size(RANKING_SIZE, len(own)), "attribution")["gene"]
        for library in _LIBRARIES:
            terms = enrich_list(top, prepare_background(own["gene"], library, symbols=symbols))
            tables.append(terms.head(_STORED_TERMS).assign(**{"library": library, "class": name}))
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
