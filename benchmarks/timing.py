"""Time two ways of doing a job side by side, and print the outcome as Markdown."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def side_by_side(*jobs: Callable[[], object], repeats: int = 3) -> list[float]:
    """Each job's median seconds. The jobs take turns, so that a busy spell hits them alike."""
    rounds = [[seconds(job) for job in jobs] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as it arrives, with numbers to three significant digits."""
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        cells = [f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in row]
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
