"""Whether a model's leading genes come back with another seed, and with other patients."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from plat_core.data.cohort import explained_classes
from plat_core.evaluation.splits import Fold, Splits
from plat_core.evaluation.validation import fit_fold
from plat_core.explanation.association import t_test
from plat_core.explanation.genes import mark, strongest
from plat_core.models.registry import ModelOptions
from plat_core.progress import Progress, silent

_RETURNS = ("seeds", "halves", "marker_halves")


def measure_stability(
    name: str, options: ModelOptions, splits: Splits, *, top: int, repeats: int, progress: Progress = silent
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Refit the model with ``repeats`` new seeds, each time on all patients and on two disjoint halves.

    Returns
    -------
    returns : DataFrame
        For each ``class`` and cohort ``column`` that was ever among the ``top`` genes, the share of the
        refits in which it was: by attribution across ``seeds`` and ``halves``, and as a marker in
        ``marker_halves``.
    agreement : DataFrame
        For each ``class`` and each pair of lists ``between`` seeds, halves or the halves' t-tests, the genes
        that they have ``shared``, their mean ``length``, and what lists of those lengths share by ``chance``.
    """
    whole, generator = splits.whole(), np.random.default_rng(options.random_state)
    explained = explained_classes(len(splits.classes))
    lists: dict[str, list[list[np.ndarray]]] = {kind: [] for kind in (*_RETURNS, "t_test")}

    def note(kind: str, fold: Fold, scores: Iterable[np.ndarray]) -> None:
        lists[kind].append([fold.preprocessor.kept_[strongest(score, top)] for score in scores])

    note("seeds", whole, fit_fold(name, options, whole).model.attributions_)
    for repeat, seed in enumerate(generator.integers(2**31, size=repeats).tolist()):
        progress(repeat / repeats, f"Seed {repeat + 1} of {repeats}")
        reseeded = replace(options, random_state=seed)
        note("seeds", whole, fit_fold(name, reseeded, whole).model.attributions_)
        for half in splits.halves(seed):
            model = fit_fold(name, reseeded, half).model
            note("halves", half, model.attributions_)
            sides = [half.training_targets == target for target in explained]
            p_values = (t_test(half.training_values, side, half.training_resampling) for side in sides)
            note("t_test", half, (np.log(p_value + 1e-300) for p_value in p_values))
            # A marker needs scores of samples that the model has not seen, so it is found in the other half.
            chances, tested = model.predict_proba(half.test_values), splits.resampling[half.test_rows]
            markers = (
                mark(half.test_values, chances[:, target], half.test_targets == target, tested)
                for target in explained
            )
            note("marker_halves", half, markers)

    genes, returns, agreement = len(whole.preprocessor.kept_), [], []
    for output, target in enumerate(explained):
        own, title = (
            {kind: [fit[output] for fit in fits] for kind, fits in lists.items()},
            splits.classes[target],
        )
        pairs = {
            kind: list(zip(own[kind][::2], own[kind][1::2], strict=True)) for kind in ("halves", "t_test")
        }
        for between, compared in ({"seeds": itertools.combinations(own["seeds"], 2)} | pairs).items():
            agreement += [{"class": title, "between": between} | _overlap(*pair, genes) for pair in compared]
        # The run's own seed would return every gene of the run's own list.
        own["seeds"] = own["seeds"][1:]
        shares = pd.DataFrame({kind: _return_rates(own[kind]) for kind in _RETURNS}).fillna(0)
        returns.append(shares.rename_axis("column").reset_index().assign(**{"class": title}))
    return pd.concat(returns, ignore_index=True), pd.DataFrame(agreement)


def _overlap(first: np.ndarray, second: np.ndarray, genes: int) -> dict[str, float]:
    return {
        "shared": len(np.intersect1d(first, second)),
        "length": (len(first) + len(second)) / 2,
        "chance": len(first) * len(second) / genes,
    }


def _return_rates(lists: Sequence[np.ndarray]) -> pd.Series:
    return pd.Series(np.concatenate(lists)).value_counts() / len(lists)
