"""Check the simulator's calibration as a user would, and time it against the direct way.

python -m benchmarks.calibration [--seeds N]
"""

import argparse
import itertools

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.timing import print_table, side_by_side
from plat_core import simulate
from plat_core.simulation.genes import draw_samples

GRID = list(itertools.product((200, 1000, 5000), (0.05, 0.2), (100, 400), (0.1, 0.25, 0.4)))
FRESH = 3000


def error(counts, labels, test_counts, test_labels):
    model = make_pipeline(StandardScaler(), LogisticRegression(C=1))
    return 1 - model.fit(np.log1p(counts), labels).score(np.log1p(test_counts), test_labels)


def misses(p, r, n, target, seed):
    """Error less target, when trained on 80% of the cohort, and on as many new samples."""
    simulation = simulate(n, p, r, target, seed)
    cohort, other, test = simulation.cohort, simulation.draw(round(0.8 * n), 1), simulation.draw(FRESH, 2)
    own, _, own_labels, _ = train_test_split(
        cohort.expression, cohort.labels, train_size=0.8, stratify=cohort.labels, random_state=seed
    )
    return [
        error(counts.to_numpy(), labels, test.expression.to_numpy(), test.labels) - target
        for counts, labels in ((own, own_labels), (other.expression, other.labels))
    ]


def direct(simulation):
    """The same number of steps, each with three training draws and 2,000 test samples drawn anew."""
    for noise in simulation.calibration.trace["label_noise"]:
        random = np.random.default_rng(0)
        draws = [draw_samples(size, noise, random) for size in (2000, 80, 80, 80)]
        test, *training = [(simulation.genes.draw_counts(*draw, random), draw[1]) for draw in draws]
        for counts, case in training:
            error(counts, case, *test)


def accuracy_rows(seeds):
    for (p, n), cells in itertools.groupby(sorted(GRID, key=lambda cell: cell[::2]), lambda cell: cell[::2]):
        gaps = np.array([misses(*cell, seed) for cell in cells for seed in range(seeds)])
        for column, source in zip(gaps.T, ("the cohort", "a new draw"), strict=True):
            within = f"{(np.abs(column) <= 0.05).sum()} of {len(column)}"
            yield p, n, source, within, f"{column.mean():+.3f}", f"{np.abs(column).max():.3f}"


def speed_rows():
    for p in (1000, 5000):
        simulation = simulate(p=p)
        ours, theirs = side_by_side(lambda p=p: simulate(p=p), lambda made=simulation: direct(made))
        yield p, ours, theirs, theirs / ours


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    header = ["p", "n", "Trained on", "Within 0.05 of the target", "Mean miss", "Largest miss"]
    print_table(header, accuracy_rows(parser.parse_args().seeds))
    print_table(["p", "simulate (s)", "Direct calibration (s)", "Times faster"], speed_rows())
