"""A run's tables of scores and gene ids."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from plat_core.data.gene_ids import GeneMapping
from plat_core.evaluation.batch_calls import count_calls
from plat_core.evaluation.intervals import compare_auc, estimate_auc, estimate_auc_within
from plat_core.evaluation.metrics import call_classes, roc_auc, score_predictions
from plat_core.evaluation.splits import Splits
from plat_core.evaluation.verdict import CHANCE, WITHIN
from plat_core.runs.store import PREDICTIONS, RESAMPLING_COLUMNS, SAMPLES, probability_columns


def score_tables(
    probabilities: Mapping[str, np.ndarray],
    models: Sequence[str],
    splits: Splits,
    samples: pd.Index,
    *,
    is_confounded: bool,
    batches: pd.Series | None,
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The models' metrics, and the tables behind the verdict and the curves.

    ``probabilities`` are out of fold, for the ``models`` and for the references that they are compared with.
    Where the cohort ``is_confounded``, the models are scored within strata too. ``batches`` names those that
    were left out.
    """
    targets, resampling = splits.targets, splits.resampling
    design = {"groups": resampling.units, "folds": splits.folds}
    shares = np.array([fold.shares for fold in splits])[splits.folds]
    columns = probability_columns(list(splits.classes))
    areas = {name: roc_auc(targets, scores, splits.folds) for name, scores in probabilities.items()}
    metrics, comparisons, predictions = [], [], []
    for model in models:
        own = probabilities[model]
        calls, area = call_classes(own, shares), estimate_auc(targets, own, **design)
        scores = score_predictions(targets, own, calls, splits.folds)
        metrics.append({"model": model} | scores | {"roc_auc_low": area.low, "roc_auc_high": area.high})
        within = is_confounded and estimate_auc_within(
            targets, own, resampling=resampling, folds=splits.folds
        )
        comparisons += [
            {"model": model, "reference": name, "reference_auc": 0.5} | vars(estimate)
            for name, estimate in ((CHANCE, area), (WITHIN, within))
            if estimate
        ]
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
    tables = {
        "comparisons": pd.DataFrame(comparisons),
        # All that the curves need, with neither the samples' ids nor their order.
        "scores": by_sample.sort_values(["model", "fold", "target", *columns], ignore_index=True),
        PREDICTIONS: by_sample,
        SAMPLES: pd.DataFrame(
            {"target": targets, "fold": splits.folds}
            | {column: getattr(resampling, name) for name, column in RESAMPLING_COLUMNS.items()},
            index=samples,
        ),
    }
    if batches is not None:
        classes = pd.Series(splits.classes)[targets]
        tables["batch_calls"] = pd.concat(
            [
                count_calls(batches, classes, own["call"].to_numpy() == targets).assign(model=model)
                for model, own in zip(models, predictions, strict=True)
            ],
            ignore_index=True,
        )
    return pd.DataFrame(metrics), tables


def gene_id_table(mapping: GeneMapping) -> pd.DataFrame:
    """The mapping, with a ``label`` for charts: a bare id gets its symbol in front."""
    names, symbols = mapping.table.index.to_series().astype(object), mapping.table["symbol"].astype(object)
    is_id = names.str.match(r"ENS[A-Z]*G\d|\d|ILMN_|A_\d+_P|AFFX|.*_at$") & symbols.notna()
    unique = ~symbols.duplicated(keep=False) & ~symbols.isin(names)
    return mapping.table.assign(label=names.mask(is_id, symbols.where(unique, symbols + " (" + names + ")")))
