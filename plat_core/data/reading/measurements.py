"""Read users' files, from bytes to measurements."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plat_core.data import limits
from plat_core.data.cohort import SIMULATED_PREFIX, Cohort, Measurements, Scale
from plat_core.data.labels import label_cohort, label_columns
from plat_core.data.reading.cache import cached
from plat_core.data.reading.formats import read_matrix
from plat_core.data.reading.genes import drop_other_rows, merge_repeats, move_variables, note_gaps
from plat_core.data.reading.ids import loose_form, short_names
from plat_core.data.reading.many_files import combine
from plat_core.data.reading.numerals import Decimal
from plat_core.data.reading.probes import probe_symbols
from plat_core.data.reading.selection import select_all, select_samples
from plat_core.data.reading.sheet import read_sheets
from plat_core.data.reading.source import Source
from plat_core.data.reading.table import Matrix, Orientation
from plat_core.data.scale import detect_scale
from plat_core.errors import InputError, name_some
from plat_core.paths import user_path
from plat_core.progress import Progress, portion, silent

PathLike = str | os.PathLike[str]

_NO_ANSWER = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "[Not Available]", "'--"]


def read_measurements(
    expression: PathLike | Sequence[PathLike],
    samples: PathLike | None = None,
    *,
    worksheet: str | None = None,
    samples_worksheet: str | None = None,
    genes_in: Orientation | None = None,
    scale: Scale | None = None,
    decimal: Decimal | None = None,
    id_column: str | None = None,
    value_column: str | None = None,
    probes: PathLike | None = None,
    where: Mapping[str, Sequence[str]] | None = None,
    listed_only: bool = False,
    cache: bool = True,
    progress: Progress = silent,
) -> Measurements:
    """Read expression values, and join a sample sheet to them by id.

    The format and layout are worked out from the files' contents. Each option overrules one such finding.

    Parameters
    ----------
    expression : path, or list of paths
        A table, or one file for each sample, or the folder of such files.
    samples : path, optional
        The sample sheet or a CLS file. Samples that it does not list get empty cells.
    worksheet, samples_worksheet : str, optional
        The sheets to read from workbooks.
    genes_in : {"rows", "columns"}, optional
    scale : {"counts", "linear", "log"}, optional
    decimal : {"point", "comma"}, optional
    id_column : str, optional
        The sheet's column of sample ids.
    value_column : str, optional
        The column to take where a sample has several, such as ``TPM``, or the layer of an h5ad file.
    probes : path, optional
        A table of probe ids and their gene symbols.
    where : dict, optional
        Load only the samples that have one of the listed values in each of these sheet columns.
    listed_only : bool
        Load only the samples that the sheet lists. The others then take no memory.
    cache : bool
        Whether to keep a large matrix under ``PLAT_HOME``, from where it opens at once.
    progress : callable, optional

    Raises
    ------
    InputError
        If a file is damaged, ambiguous or past a limit.
    """
    if any(isinstance(table, pd.DataFrame) for table in (expression, samples, probes)):
        raise InputError("Give the paths of files, not DataFrames. Save each table first, with to_parquet.")
    given = [expression] if isinstance(expression, str | os.PathLike) else expression
    source = Source(
        expression=[_absolute(path) for path in given],
        samples=_absolute(samples) if samples else None,
        worksheet=worksheet,
        samples_worksheet=samples_worksheet,
        genes_in=genes_in,
        scale=scale,
        decimal=decimal,
        id_column=id_column,
        value_column=value_column,
        probes=_absolute(probes) if probes else None,
        where={
            column: [str(value) for value in (values if pd.api.types.is_list_like(values) else [values])]
            for column, values in (where or {}).items()
        },
        listed_only=listed_only,
    )
    files, notices = source.expression_files()
    read = partial(_read, source, files, notices, portion(progress, 0, 0.95))
    try:
        measurements = cached(read, key=source.fingerprint()) if cache else read()
    except MemoryError as error:
        raise InputError(
            f"{files[0].name} does not fit in this computer's memory. Load fewer samples (--where)."
        ) from error
    progress(1, "Done")
    return measurements


def read_cohort(
    expression: PathLike | Sequence[PathLike],
    samples: PathLike | None = None,
    label: str | None = None,
    **options: Any,
) -> Cohort:
    """Read expression values and a sample sheet, and keep the samples that have a class.

    Parameters
    ----------
    expression, samples, **options
        As for ``read_measurements``, but only the samples that the sheet lists are loaded.
    label : str
        The column to predict. It may be left out where only one column holds classes, as in a CLS file.
    """
    options.setdefault("listed_only", True)
    measurements = read_measurements(expression, samples, **options)
    if label is None:
        if len(usable := label_columns(measurements.samples)) != 1:
            raise InputError(
                f"Name the column to predict. These hold classes: {name_some(usable, most=30) or 'none'}."
            )
        label = usable[0]
    return label_cohort(measurements, label)


def _absolute(path: PathLike) -> Path:
    return user_path(path).absolute()


def _read(source: Source, files: list[Path], notices: list[str], progress: Progress) -> Measurements:
    sheets = read_sheets(source.samples, source.samples_worksheet) if source.samples else []
    known_ids = {loose_form(name) for sheet in sheets for name in sheet.likely_ids()}
    select = partial(
        select_samples,
        sheets=sheets,
        id_column=source.id_column,
        where=source.where,
        listed_only=source.listed_only,
    )
    if len(files) == 1:
        matrix = read_matrix(files[0], source, known_ids=known_ids, select=select, progress=progress)
    else:
        matrix = combine(_read_each(files, source, known_ids, progress), files, select)
    progress(1, "Checking the genes")
    matrix = note_gaps(move_variables(drop_other_rows(matrix)))
    ids = pd.Index(matrix.samples.index.tolist(), name="sample")
    simulated = all(name.startswith(SIMULATED_PREFIX) for name in ids)
    scale = source.scale or ("simulated" if simulated else detect_scale(matrix.values.T))
    matrix = merge_repeats(matrix, scale)
    limits.check_size(genes=len(matrix.genes), samples=len(matrix.samples))
    notices = [*notices, *matrix.notices]
    symbols = {gene: symbol for gene, symbol in zip(matrix.genes, matrix.symbols, strict=False) if symbol}
    if source.probes:
        found = probe_symbols(source.probes, matrix.genes)
        symbols |= found
        notices.append(
            f"{source.probes.name} gave symbols for {len(found):,} of {len(matrix.genes):,} probes."
        )
    values = matrix.values if matrix.values.flags.forc else np.ascontiguousarray(matrix.values)
    genes = pd.Index(matrix.genes, dtype=str, name="gene")
    facts = matrix.samples.to_numpy(object, copy=True)
    facts[matrix.samples.isin(_NO_ANSWER).to_numpy(bool)] = np.nan
    return Measurements(
        expression=pd.DataFrame(values.T, index=ids, columns=genes, copy=False),
        samples=pd.DataFrame(facts, ids, matrix.samples.columns, dtype=object),
        scale=scale,
        name=short_names([files[0].name])[0] if len(files) == 1 else Path(os.path.commonpath(files)).name,
        notices=notices,
        symbols=symbols,
        arguments=source.arguments(),
    )


def _read_each(
    files: list[Path], source: Source, known_ids: set[str], progress: Progress
) -> Iterator[Matrix]:
    for number, path in enumerate(files):
        progress(number / len(files), f"Reading file {number + 1:,} of {len(files):,}")
        part = read_matrix(path, source, known_ids=known_ids, select=select_all, progress=silent)
        # A lone column is named by its file, unless the sheet knows its heading.
        if len(part.samples) == 1 and loose_form(short_names(list(part.samples.index))[0]) not in known_ids:
            part = replace(part, samples=part.samples.set_axis([path.as_posix()]))
        yield part
