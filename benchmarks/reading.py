"""Reading a table with every check, against pandas or anndata reading it with none.

Run as ``python -m benchmarks.reading``.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import anndata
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
    pd.DataFrame({"status": np.resize(["Positive", "Negative"], samples)}, index=ids).to_csv(sheet)

    def row(title: str, path: Path, plain_way: Callable[[], object]) -> tuple[object, ...]:
        plat, plain = side_by_side(partial(read_cohort, path, sheet, "status", cache=False), plain_way)
        return title, plat, plain, plain / plat

    for title, name, table, options in (
        ("Counts, CSV", "counts.csv", counts, {}),
        ("Log values, TSV", "logs.tsv", logs, {"sep": "\t"}),
        ("Log values, 2% missing", "gaps.csv", logs.mask(random.random(logs.shape) < 0.02), {}),
        ("Log values, decimal commas", "commas.csv", logs, {"sep": ";", "decimal": ","}),
        ("Counts, gzipped", "counts.csv.gz", counts, {"compression": {"method": "gzip", "compresslevel": 1}}),
        ("Counts, samples in rows", "wide.csv", counts.T, {}),
        ("Counts, 12 samples", "few.csv", counts.iloc[:, :12], {}),
    ):
        path = folder / name
        table.to_csv(path, **options)
        options.pop("compression", None)
        yield row(title, path, partial(pd.read_csv, path, index_col=0, **options))
        path.unlink()

    logs.to_parquet(path := folder / "logs.parquet")
    yield row("Log values, Parquet", path, partial(pd.read_parquet, path))
    anndata.AnnData(logs.T.astype(np.float32)).write_h5ad(path := folder / "logs.h5ad")
    yield row("Log values, h5ad", path, partial(anndata.read_h5ad, path))

    (path := folder / "htseq").mkdir()
    files = {sample: path / f"{sample}.counts" for sample in ids[:30]}
    for sample, file in files.items():
        counts[sample].to_csv(file, sep="\t", header=False)
    read_one = partial(pd.read_csv, sep="\t", header=None, index_col=0)
    yield row("Counts, 30 HTSeq files", path, lambda: pd.concat(map(read_one, files.values()), axis=1))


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
                "Plain, s",
                "Times as fast",
            ],
            measure(Path(folder), arguments.genes, arguments.samples),
        )


if __name__ == "__main__":
    main()
