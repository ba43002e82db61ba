"""Reading a table with every check, against pandas reading it with none.

Run as ``python -m benchmarks.reading``.
"""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import print_table, side_by_side
from plat_core import read_cohort


def measure(folder: Path, genes: int, samples: int) -> Iterator[tuple[object, ...]]:
    random = np.random.default_rng(0)
    ids = pd.Index([f"S{number:05d}" for number in range(samples)], name="sample")
    counts = pd.DataFrame(
        random.poisson(random.lognormal(4, 2, (genes, 1)), (genes, samples)),
        index=pd.Index([f"ENSG{number:011d}" for number in range(genes)], name="gene"),
        columns=ids,
    )
    logs = np.log2(counts + 1).round(4)
    sheet = folder / "samples.csv"
    pd.DataFrame({"status": random.choice(["Positive", "Negative"], samples)}, index=ids).to_csv(sheet)
    for title, name, table, options in (
        ("Counts, CSV", "counts.csv", counts, {}),
        ("Log values, TSV", "logs.tsv", logs, {"sep": "\t"}),
        ("Log values, 2% missing", "gaps.csv", logs.mask(random.random(logs.shape) < 0.02), {}),
        ("Log values, decimal commas", "commas.csv", logs, {"sep": ";", "decimal": ","}),
        ("Counts, gzipped", "counts.csv.gz", counts, {"compression": {"method": "gzip", "compresslevel": 1}}),
        ("Counts, samples in rows", "wide.csv", counts.T, {}),
    ):
        path = folder / name
        table.to_csv(path, **options)
        options.pop("compression", None)
        ours = partial(read_cohort, path, sheet, "status", cache=False)
        plat, pandas = side_by_side(ours, partial(pd.read_csv, path, index_col=0, **options))
        path.unlink()
        yield title, plat, pandas, pandas / plat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--samples", type=int, default=1_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            [
                f"{arguments.genes:,} × {arguments.samples:,}",
                "read_cohort, s",
                "read_csv, s",
                "Times as fast",
            ],
            measure(Path(folder), arguments.genes, arguments.samples),
        )


if __name__ == "__main__":
    main()
