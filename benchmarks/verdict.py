"""How often the verdict claims a signal that is not there or finds one that is, on seeded cohorts.

python -m benchmarks.verdict [--cohorts 100] [--model plat] [--workers N] [WORD ...]

A word keeps the rows whose title holds it. The truth that an interval should cover is the mean AUC of the
folds' models on 2,000 fresh samples, or 0.5 for noise.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from benchmarks.timing import print_table
from plat_core import Cohort, Settings, analyse
from plat_core.evaluation.metrics import roc_auc
from plat_core.evaluation.validation import fit_fold
from plat_core.runs.store import Run
from tests.designs import BATCH_COLUMNS, noise, with_batches, with_repeats, with_signal, with_uneven_depth

Draw = Callable[..., Cohort]
_TRUE_GENES = 10


def any_batch_column(seed: int) -> Cohort:
    batches, minority = ((2, 0.1), (4, 0.2), (8, 0.2), (8, 0))[seed % 4]
    column = BATCH_COLUMNS[seed % len(BATCH_COLUMNS)]
    return with_batches(seed, column=column, batches=batches, minority=minority, samples=80)


def any_depth(seed: int, saved_as: str) -> Cohort:
    return with_uneven_depth(seed, saved_as=saved_as, jitter=(0.1, 0.3, 0.6)[seed % 3])


NOISE: dict[str, Draw] = {
    "Noise, 40 samples": partial(noise, samples=40),
    "Noise, 120 samples": partial(noise, samples=120),
}
ARTEFACTS: dict[str, Draw] = {
    "Noise and a confounding batch": any_batch_column,
    **{
        f"Noise and threefold depth, {name}": partial(any_depth, saved_as=name)
        for name in ("counts", "CPM", "log CPM")
    },
    "Noise, patients repeated under MRN": with_repeats,
    "Noise, patients repeated with no column": partial(with_repeats, column=None, correlation=0.25),
}
SIGNALS: dict[str, Draw] = {
    "Signal in 10 genes, 40 samples": partial(with_signal, true_genes=10, effect=0.9),
    "Signal in 100 genes, 40 samples": partial(with_signal, true_genes=100, effect=0.355),
    "Signal among programmes, 40 samples": partial(with_signal, true_genes=20, effect=0.85, programmes=5),
    "Signal in 10 genes, 150 samples": partial(with_signal, true_genes=10, effect=0.65, samples=150),
}
BOTH: dict[str, Draw] = {"Signal and uneven batches": partial(with_batches, true_genes=_TRUE_GENES)}


def fresh_auc(run: Run, fresh: Cohort) -> float:
    values, targets, areas = fresh.expression.to_numpy(), (fresh.labels == run.classes[1]).to_numpy(int), []
    for fold in run.splits:
        model = fit_fold(run.models[0], run.settings.options, fold).model
        areas.append(roc_auc(targets, model.predict_proba(fold.preprocessor.transform(values))))
    return float(np.mean(areas))


def measure(title: str, draw: Draw, model: str, seed: int) -> list[float]:
    """The AUC, whether a signal is claimed, whether the interval covers the truth, and the false share of genes."""
    with tempfile.TemporaryDirectory() as folder:
        run = analyse(draw(seed), Settings(models=(model,)), out=folder)
        own, covers, false = run.metrics.iloc[0], np.nan, np.nan
        if title in NOISE or title in SIGNALS:
            truth = 0.5 if title in NOISE else fresh_auc(run, draw(10**6 + seed, samples=2000))
            covers = own["roc_auc_low"] <= truth <= own["roc_auc_high"]
        if title in BOTH:
            genes = run.table(f"genes/{model}")
            calls = [np.flatnonzero(genes[name] <= 0.1) for name in ("fdr", "attribution_fdr", "marker_fdr")]
            return [
                own["roc_auc"],
                not run.caution(),
                covers,
                *(np.mean(each >= _TRUE_GENES) if len(each) else 0 for each in calls),
            ]
        return [own["roc_auc"], not run.caution(), covers, *[false] * 3]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="*")
    parser.add_argument("--cohorts", type=int, default=100)
    parser.add_argument("--model", default="plat")
    parser.add_argument("--workers", type=int, default=-1)
    arguments = parser.parse_args()

    def row(title: str, draw: Draw) -> list[str]:
        tasks = (delayed(measure)(title, draw, arguments.model, seed) for seed in range(arguments.cohorts))
        area, *shares = np.mean(Parallel(arguments.workers)(tasks), axis=0)
        return [title, f"{area:.2f}", *("" if np.isnan(share) else f"{share:.0%}" for share in shares)]

    cohorts = NOISE | ARTEFACTS | SIGNALS | BOTH
    chosen = [title for title in cohorts if any(word in title for word in arguments.words or [""])]
    false = [f"False at FDR 0.1: {name}" for name in ("t-test", "attribution", "marker")]
    header = ["Cohorts", "Mean AUC", "Signal claimed", "Interval covers", *false]
    print_table(header, (row(title, cohorts[title]) for title in chosen))


if __name__ == "__main__":
    main()
