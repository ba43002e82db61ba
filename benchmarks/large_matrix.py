"""Time and peak memory from a gzipped file in Xena's layout to a trained model.

Run as ``python -m benchmarks.large_matrix``; add ``--genes 60498 --samples 19131 --steps read open fit``
for the size of the whole compendium. Each step runs in a process of its own, so that its peak is its own.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

import plat_core
from benchmarks.timing import print_table, seconds
from benchmarks.xena_file import LABEL, write_xena
from plat_core import read_cohort


def with_pandas(matrix: Path, sheet: Path) -> None:
    pd.read_csv(matrix, sep="\t", index_col=0)


def read(matrix: Path, sheet: Path) -> None:
    read_cohort(matrix, sheet, LABEL)


def fit(matrix: Path, sheet: Path) -> None:
    cohort = read_cohort(matrix, sheet, LABEL)
    model = plat_core.PLATClassifier().fit(cohort.expression, cohort.labels)
    if model.feature_importances_.argmax() % 100:
        raise RuntimeError("The model's top gene is not a planted one.")


def train(matrix: Path, sheet: Path) -> None:
    command = [sys.executable, "-m", "plat_core", "train", matrix, "--samples", sheet, "--label", LABEL]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


STEPS = {
    "pandas": ("pandas.read_csv", with_pandas),
    "read": ("read_cohort, which also fills the cache", read),
    "open": ("read_cohort again, from the cache", read),
    "fit": ("From the file to a fitted PLATClassifier", fit),
    "train": ("From the file through plat train", train),
}


def time_and_peak(job: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the peak resident GiB of this process or of its largest child."""
    taken = seconds(job)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return taken, peak / 2 ** (30 if sys.platform == "darwin" else 20)


def measure(folder: Path, files: tuple[Path, Path], steps: list[str]) -> Iterator[tuple[object, ...]]:
    os.environ["PLAT_HOME"] = str(folder / "home")
    baseline = None
    for step in steps:
        title, job = STEPS[step]
        if step != "open":
            shutil.rmtree(folder / "home", ignore_errors=True)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            taken, peak = pool.submit(time_and_peak, partial(job, *files)).result()
        baseline = taken if step == "pandas" else baseline
        yield title, taken, baseline / taken if baseline and job is read else "", peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=30_000)
    parser.add_argument("--samples", type=int, default=11_000)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=["pandas", "read", "open", "fit"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        files = write_xena(Path(name), genes=arguments.genes, samples=arguments.samples)
        print_table(
            [
                f"{arguments.genes:,} × {arguments.samples:,}",
                "Seconds",
                "Times as fast as pandas",
                "Peak, GiB",
            ],
            measure(Path(name), files, arguments.steps),
        )


if __name__ == "__main__":
    main()
