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
from plat_core.data.reading.table import Body, Table, empty_matrix
from plat_core.progress import Progress

_CELLS_AT_A_TIME = 2_000_000


@contextmanager
def open_parquet(path: Path, progress: Progress) -> Iterator[Table]:
    with open_binary(path) as source:
        try:
            yield _as_table(pq.ParquetFile(source), path.name, progress)
        except MemoryError:  # Arrow's is an ArrowException too
            raise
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
    namesakes = [schema.get_all_field_indices(stored[place]).index(place) for place in order]

    def read(columns: Sequence[int]) -> list[pa.ChunkedArray]:
        # Parquet finds columns by name, and gives all that bear it.
        table = file.read([fields[column].name for column in columns])
        places = (table.schema.get_all_field_indices(fields[column].name) for column in columns)
        return [table.column(found[namesakes[column]]) for found, column in zip(places, columns, strict=True)]

    def preview(column: int) -> list[str]:
        return cell_texts(read([column])[0][:200].to_pylist())

    @np.errstate(over="ignore")
    def load(values: Sequence[int], texts: Sequence[int]) -> Body:
        # The file lies column by column, and so does the matrix: turning it round would take longer than reading.
        matrix, step = empty_matrix(len(values), height), max(1, _CELLS_AT_A_TIME // max(1, height))
        for start in range(0, len(values), step):
            for place, cells in enumerate(read(values[start : start + step]), start):
                matrix[place] = cells.to_numpy()
            progress(min(1, (start + step) / len(values)), f"Reading {name}")
        return Body(
            values=matrix.T,
            texts={column: cell_texts(read([column])[0].to_pylist()) for column in dict.fromkeys(texts)},
        )

    return Table(
        name=name,
        columns=["" if field.name.startswith("__index_level_") else tidy(field.name) for field in fields],
        numeric=[pa.types.is_integer(field.type) or pa.types.is_floating(field.type) for field in fields],
        preview=preview,
        height=height,
        load=load,
    )
