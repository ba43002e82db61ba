"""Open a Parquet file as a table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from plat_core.data import limits
from plat_core.data.reading.cells import cell_texts, tidy
from plat_core.data.reading.files import damaged, open_binary
from plat_core.data.reading.table import Body, RowStack, Table
from plat_core.progress import Progress

_CELLS_AT_A_TIME = 20_000_000


@contextmanager
def open_parquet(path: Path, progress: Progress) -> Iterator[Table]:
    with open_binary(path) as source:
        try:
            yield _as_table(pq.ParquetFile(source), path.name, progress)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise damaged(path, error) from error


def _as_table(file: pq.ParquetFile, name: str, progress: Progress) -> Table:
    schema, height = file.schema_arrow, file.metadata.num_rows
    limits.check_size(genes=max(height, len(schema)), samples=min(height, len(schema)))
    # pandas stores the index, which holds the names, after the other columns.
    index = [
        entry for entry in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(entry, str)
    ]
    stored = schema.names
    order = sorted(range(len(stored)), key=lambda place: stored[place] not in index)
    fields = [schema.field(place) for place in order]

    def preview(column: int) -> list[str]:
        batch = next(file.iter_batches(200, columns=[fields[column].name]), None)
        return _texts(batch.column(0)) if batch else []

    def load(values: Sequence[int], texts: Sequence[int]) -> Body:
        stack = RowStack(len(values))
        found: dict[int, list[str]] = {column: [] for column in texts}
        for batch in file.iter_batches(max(1, _CELLS_AT_A_TIME // len(fields))):
            numbers = batch.select([order[column] for column in values])
            block = np.asarray(numbers.to_tensor(null_to_nan=True)) if values else np.empty((len(batch), 0))
            stack.add(block, share_done=(stack.height + len(block)) / height)
            for column in found:
                found[column] += _texts(batch.column(order[column]))
            progress(stack.height / height, f"Reading {name}")
        return Body(values=stack.finish(), texts=found)

    return Table(
        name=name,
        columns=["" if field.name.startswith("__index_level_") else tidy(field.name) for field in fields],
        numeric=[pa.types.is_integer(field.type) or pa.types.is_floating(field.type) for field in fields],
        preview=preview,
        height=height,
        load=load,
    )


def _texts(column: pa.Array) -> list[str]:
    return cell_texts(column.to_pylist())
