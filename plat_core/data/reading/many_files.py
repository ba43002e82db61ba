"""Put together the files that a pipeline writes for each sample."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from plat_core.data.reading.names import made_unique
from plat_core.data.reading.selection import Selector
from plat_core.data.reading.table import Matrix, RowStack, keep_rows
from plat_core.errors import InputError, name_some

_RESULT_FILES = (
    "quant.genes.sf",
    "quant.sf",
    "ReadsPerGene.out.tab",
    ".genes.results",
    "abundance.tsv",
    "star_gene_counts.tsv",
)
_PACKED = (".gz", ".bz2", ".xz", ".zip", ".zst")
_NOT_TABLES = ("", ".json", ".log", ".out", ".md", ".summary", ".bam", ".bai", ".html", ".pdf")


def files_in(folder: Path, *, besides: Collection[Path]) -> tuple[list[Path], list[str]]:
    """The samples' files in a folder and its subfolders, and a notice about the files that are not."""
    found = [
        path
        for depth in ("*", "*/*", "*/*/*")
        for path in sorted(folder.glob(depth))
        if path.is_file()
        and path not in besides
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    names = {path: path.stem if path.suffix in _PACKED else path.name for path in found}
    endings = Counter(ending for name in names.values() if (ending := Path(name).suffix) not in _NOT_TABLES)
    for ending in (*_RESULT_FILES, *(ending for ending, _ in endings.most_common(1))):
        if files := [path for path in found if names[path].endswith(ending)]:
            others = name_some(sorted({path.name for path in set(found) - set(files)}))
            return files, [f"Read the *{ending} files in {folder.name}, not {others}."] if others else []
    raise InputError(
        f"The folder {folder} holds no expression files. Give the folder with one file for each sample."
    )


def combine(parts: Iterator[Matrix], paths: Sequence[Path], select: Selector) -> Matrix:
    """Join the samples of several files on the genes that all of them have."""
    first = next(parts)
    stack, described, notices = RowStack(len(first.genes)), [], []
    keys, shared = pd.Index(made_unique(first.genes), dtype=object), np.ones(len(first.genes), bool)
    for number, (path, part) in enumerate(zip(paths, chain([first], parts), strict=True), start=1):
        values = part.values
        if part.genes != first.genes:
            rows = pd.Index(made_unique(part.genes)).get_indexer(keys)
            common = (rows >= 0).sum()
            if common < 0.9 * max(len(first.genes), len(part.genes)):
                raise InputError(
                    f"{path.name} has {len(part.genes):,} genes and {paths[0].name} has "
                    f"{len(first.genes):,}, with {common:,} in common. One is cut short, or they were "
                    "counted with different annotations."
                )
            if common < max(len(first.genes), len(part.genes)):
                notices.append(
                    f"Kept only the genes that all files have; {path.name} differs from {paths[0].name}."
                )
            values, shared = values[rows], shared & (rows >= 0)
        stack.add(values.T, share_done=number / len(paths))
        described.append(part.samples)
        notices += [notice.replace(path.name, "the files") for notice in part.notices]
    selection = select(pd.concat(described).fillna(""), "the expression files")
    kept = np.flatnonzero(shared)
    return Matrix(
        values=keep_rows(keep_rows(stack.finish(), selection.places).T, kept),
        genes=[first.genes[row] for row in kept],
        symbols=[first.symbols[row] for row in kept] if first.symbols else [],
        samples=selection.samples,
        notices=[*list(dict.fromkeys(notices))[:20], *selection.notices],
    )
