"""The whole `plat study search` command against the plain loop and skorch, and as genes are added.

python -m benchmarks.search [--seeds N] [--device cuda]

The plain loop searches the same cohorts and folds over a part of the grid: one size for each number of
branches, dealt so that the seeds cover the grid. Those fits give its test AUC and its time for each size, and
the time of the full search follows. `--plain-sizes 8` runs it all. skorch fits each size to one fold. Neither
is charged for starting, simulating or idle cores.
"""

import argparse
import itertools
import math
import subprocess
import sys
import tempfile
import time
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from joblib import cpu_count
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from skorch import NeuralNetBinaryClassifier

from benchmarks.plain import PlainLoop, PlainPLAT
from benchmarks.timing import print_table, seconds
from plat_core import simulate
from plat_core.data.resampling import Resampling
from plat_core.evaluation.grid import GRID
from plat_core.networks.devices import describe_device
from plat_core.processes import worker_pool
from plat_core.studies.cohorts import from_arrays, to_arrays

GENES = (1000, 5000)
FOLDS = 5
AS_PLAIN = ("--epochs", 50, "--batch-size", 32)


def run_command(*options):
    """The seconds from start to exit, and PLAT's scores."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "plat_core", "study", "search", "--out", folder, *map(str, options)]
        taken = seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
        return taken, pd.read_csv(Path(folder) / "scores.csv").query("model == 'plat'")


def study_cohort(p, seed):
    """The training part, its folds, the test part and the fresh samples that the study uses."""
    population, samples = from_arrays(to_arrays(simulate(p=p, seed=seed)))
    training, test = samples.split(seed)
    return (
        training,
        Resampling.of(range(len(training.targets))).folds(training.targets, count=FOLDS, seed=seed),
        test,
        population.fresh(seed),
    )


def plain_search(p, seed, share, device):
    """Search ``share`` sizes of each number of branches, refit the best, and test it."""
    training, folds, test, fresh = study_cohort(p, seed)

    def fit(sizes, rows):
        model = PlainLoop(PlainPLAT, astuple(sizes), seed, device)
        return model.fit(training.values[rows], training.targets[rows])

    def area(model, samples, rows=slice(None)):
        return roc_auc_score(samples.targets[rows], model.predict_proba(samples.values[rows])[:, 1])

    # Untimed, since a process's first fit also loads torch's optimisers.
    fit(GRID[0], np.unique(training.targets, return_index=True)[1])
    areas, times = {}, {}
    for row, step in itertools.product(range(4), range(share)):
        sizes, start = GRID[8 * row + (seed * share + step + 3 * row) % 8], time.perf_counter()
        areas[sizes] = np.mean(
            [area(fit(sizes, folds != fold), training, folds == fold) for fold in range(FOLDS)]
        )
        times[sizes] = time.perf_counter() - start
    start = time.perf_counter()
    best = fit(max(areas, key=areas.get), slice(None))
    refit = time.perf_counter() - start
    scores = {"p": p, "seed": seed, "roc_auc": area(best, test), "fresh_roc_auc": area(best, fresh)}
    return scores | {"refit": refit}, [(p, GRID.index(sizes), taken) for sizes, taken in times.items()]


def skorch_seconds(p, device):
    """GridSearchCV's own timing of one fold of every size."""
    training, folds, _, _ = study_cohort(p, 0)
    network = NeuralNetBinaryClassifier(
        PlainPLAT,
        module__genes=p,
        optimizer=torch.optim.Adam,
        optimizer__fused=True,
        lr=0.001,
        max_epochs=50,
        batch_size=32,
        iterator_train__shuffle=True,
        train_split=None,
        verbose=0,
        device=device,
    )
    grid = [
        {f"neuralnetbinaryclassifier__module__{key}": [size] for key, size in vars(sizes).items()}
        for sizes in GRID
    ]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), network),
        grid,
        cv=PredefinedSplit(np.where(folds == 0, 0, -1)),
        scoring="roc_auc",
        refit=False,
        error_score="raise",
    ).fit(training.values, training.targets.astype(np.float32))
    return (search.cv_results_["mean_fit_time"] + search.cv_results_["mean_score_time"]).sum()


def simulation_seconds(p, seed):
    return seconds(lambda: study_cohort(p, seed))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--device", default="cpu")
    parser.add_argument(
        "--plain-sizes", type=int, choices=range(1, 9), help="of the 8 for each number of branches"
    )
    arguments = parser.parse_args()
    seeds, device = range(arguments.seeds), arguments.device
    common = ("--seeds", len(seeds), "--device", device)
    processes = cpu_count() if device == "cpu" else 1
    share = max(arguments.plain_sizes or 1, math.ceil(8 / len(seeds)))
    cohorts = list(itertools.product(reversed(GENES), seeds))
    fits = len(cohorts) * (len(GRID) * FOLDS + 1)

    ours, our_scores = run_command(*common, *AS_PLAIN)
    default, default_scores = run_command(*common)
    with worker_pool(processes, threads=1) as pool:
        searches = [pool.submit(plain_search, p, seed, share, device) for p, seed in cohorts]
        plain_scores = pd.DataFrame(search.result()[0] for search in searches)
        timed = pd.DataFrame(
            [row for search in searches for row in search.result()[1]], columns=["p", "size", "time"]
        )
        one_fold = sum(pool.map(skorch_seconds, GENES, [device] * len(GENES)))
    plain = (
        len(seeds) * timed.groupby(["p", "size"])["time"].mean().sum() + plain_scores["refit"].sum()
    ) / processes
    sampled = len(timed) * FOLDS + len(cohorts)
    skorch = one_fold * fits / (len(GENES) * len(GRID)) / processes

    def areas(scores):
        return [f"{scores[measure].mean():.3f}" for measure in ("roc_auc", "fresh_roc_auc")]

    print(f"{fits:,} fits on the {describe_device(device)}, with {cpu_count()} cores.\n")
    print_table(
        [
            "Search",
            "Fits timed",
            "Seconds",
            "Times the plain loop's speed",
            "Times skorch's",
            "Test AUC",
            "Fresh AUC",
        ],
        [
            [name, count, taken, plain / taken, skorch / taken, *scores]
            for name, count, taken, scores in (
                ("plat study search, 50 epochs, batches of 32", "all", ours, areas(our_scores)),
                ("plat study search, default epochs", "all", default, areas(default_scores)),
                ("Plain loop", sampled, plain, areas(plain_scores)),
                ("skorch under GridSearchCV", len(GENES) * len(GRID), skorch, ["", ""]),
            )
        ],
    )
    gaps = our_scores.set_index(["p", "seed"])["roc_auc"] - plain_scores.set_index(["p", "seed"])["roc_auc"]
    print(
        f"Test AUC at 50 epochs less the plain loop's: {gaps.mean():+.3f}, standard error {gaps.sem():.3f}.\n"
    )

    rows = []
    for p in (1000, 20_000):
        whole = run_command(*common, *AS_PLAIN, "--p", p)[0]
        with worker_pool(cpu_count(), threads=1) as pool:
            simulating = sum(pool.map(simulation_seconds, [p] * len(seeds), seeds)) / min(
                cpu_count(), len(seeds)
            )
        rows.append([f"{p:,}", whole, simulating, whole - simulating])
    print_table(
        ["Genes", "Seconds", "Of which simulation", "The rest", "Against 1,000 genes"],
        [[*row, row[-1] / rows[0][-1]] for row in rows],
    )


if __name__ == "__main__":
    main()
