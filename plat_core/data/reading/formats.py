"""Send a file to the reader of its format, and load it the right way round."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from plat_core.data.reading.files import Kind, file_kind, open_text
from plat_core.data.reading.h5ad import read_h5ad
from plat_core.data.reading.matrix import load_genes_in_columns, load_genes_in_rows
from plat_core.data.reading.orientation import find_orientation
from plat_core.data.reading.parquet import open_parquet
from plat_core.data.reading.selection import Selector
from plat_core.data.reading.source import Source
from plat_core.data.reading.table import Matrix, Table
from plat_core.data.reading.text_table import open_text_table
from plat_core.data.reading.workbook import read_worksheets, with_values
from plat_core.errors import name_some
from plat_core.progress import Progress


def read_matrix(
    path: Path, source: Source, *, known_ids: set[str], select: Selector, progress: Progress
) -> Matrix:
    """Read one file. ``known_ids`` are the sample sheet's likely ids, in their loose form."""
    if (kind := file_kind(path)) == "h5ad":
        return read_h5ad(path, layer=source.value_column, select=select, progress=progress)
    with _open_table(path, kind, source, known_ids, progress) as table:
        genes_in, sure = (source.genes_in, True) if source.genes_in else find_orientation(table, known_ids)
        if not sure:
            notice = f"Assumed that the genes are the {genes_in} of {path.name}, from its shape (--genes-in)."
            table = replace(table, notices=[*table.notices, notice])
        if genes_in == "columns":
            return load_genes_in_columns(table, select=select)
        return load_genes_in_rows(
            table,
            own_id=path.as_posix(),
            value_column=source.value_column,
            known_ids=known_ids,
            select=select,
        )


@contextmanager
def _open_table(
    path: Path, kind: Kind, source: Source, known_ids: set[str], progress: Progress
) -> Iterator[Table]:
    if kind == "parquet":
        with open_parquet(path, progress) as table:
            yield table
    elif kind == "workbook":
        worksheets = read_worksheets(path, source.worksheet)
        chosen = with_values(worksheets)[0]
        decimal = "point" if chosen.has_fractions() else source.decimal
        table = open_text_table(
            chosen.as_text(path.name), decimal=decimal, known_ids=known_ids, progress=progress
        )
        if others := [worksheet.name for worksheet in worksheets if worksheet is not chosen]:
            notice = f"Took the values from the worksheet {chosen.name}, not from {name_some(others)}."
            table = replace(table, notices=[notice, *table.notices])
        yield table
    else:
        with open_text(path) as text:
            yield open_text_table(text, decimal=source.decimal, known_ids=known_ids, progress=progress)
