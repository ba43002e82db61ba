"""Leave one row for each gene: drop what is no gene, and merge repeats."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from plat_core.data.cohort import Scale
from plat_core.data.reading.cells import cell_text, matching
from plat_core.data.reading.names import DATE, LOST, TOTAL, made_unique
from plat_core.data.reading.table import Matrix, keep_rows
from plat_core.data.reading.variables import find_variables
from plat_core.errors import InputError, name_some

_SERIAL_DATE = r"(3[6-9]|4\d)\d{3}"
_LARGEST_VALUE = 1e30


def drop_other_rows(matrix: Matrix) -> Matrix:
    """Set aside totals and footers, and refuse a matrix with nothing else."""
    values, genes, notices = matrix.values, matrix.genes, list(matrix.notices)
    if not genes:
        raise InputError("The expression table has no rows of numbers. Check that it is complete.")
    last = next((row for row in reversed(range(len(genes))) if not np.isnan(values[row]).all()), None)
    if last is None:
        raise InputError("Every value in the expression table is missing. Export it again, with its numbers.")
    names = pa.array(genes)
    footer = np.arange(len(genes)) > last
    totals = matching(names, TOTAL.pattern)
    copies = np.array(pc.ends_with(names, "_PAR_Y"))
    copies[copies] = np.fmax.reduce(values[copies], axis=1) == 0
    for rows, what in (
        (footer, "Left out the last rows, which have no values"),
        (totals, "Left out rows that are totals, not genes"),
        (copies, "Left out the empty Y-chromosome copies of genes"),
    ):
        if rows.any():
            notices.append(f"{what}: {name_some(gene or 'unnamed' for gene in compress(genes, rows))}.")
    if not len(kept := np.flatnonzero(~(footer | totals | copies))):
        raise InputError(f"None of the rows of the expression table is a gene: {name_some(genes)}.")
    return _with_rows(replace(matrix, notices=notices), kept)


def move_variables(matrix: Matrix) -> Matrix:
    """Move clinical variables from the genes to the sample sheet, and name those that may be either."""
    genes, notices, lines = matrix.genes, list(matrix.notices), matrix.genes_in
    variables = find_variables(genes, matrix.values, genes_in=lines)
    unannotated = np.array([not symbol for symbol in matrix.symbols] or True)
    found, doubtful = variables.found & unannotated, variables.doubtful & unannotated
    if found.all():
        raise InputError(f"None of the {lines} of the expression table is a gene: {name_some(genes)}.")
    if found.any():
        notices.append(
            f"Read these {lines} as facts about the samples, since their names or values are unlike the "
            f"genes': {name_some(compress(genes, found), most=30)}."
        )
    if doubtful.any():
        notices.append(
            f"Kept these {lines} as genes, though they stand out from the others: "
            f"{name_some(compress(genes, doubtful), most=30)}. If one is no gene, move it to the sample sheet."
        )
    facts = {
        genes[row]: [cell_text(value) for value in matrix.values[row].tolist()]
        for row in np.flatnonzero(found)
        if genes[row] not in matrix.samples
    }
    samples = matrix.samples.join(pd.DataFrame(facts, matrix.samples.index)) if facts else matrix.samples
    return _with_rows(replace(matrix, samples=samples, notices=notices), np.flatnonzero(~found))


def merge_repeats(matrix: Matrix, scale: Scale) -> Matrix:
    """Add up the rows of one gene, or average them on a log scale. Rows whose name is lost stay apart."""
    genes, notices = matrix.genes, list(matrix.notices)
    names = pa.array(genes)
    dated = matching(names, DATE)
    if 0 < pc.ascii_is_decimal(names).true_count < min(len(genes) / 10, 60):
        dated |= matching(names, _SERIAL_DATE)
    if dates := sorted({genes[row] for row in np.flatnonzero(dated)}):
        notices.append(
            f"{len(dates):,} gene names look like dates ({name_some(dates)}), as a spreadsheet "
            "makes of MARCH1 or SEPT2. They are kept so, since a date can stand for more than one gene."
        )
    if (lost := dated | np.array(pc.is_in(names, pa.array(LOST)))).any():
        if lost.sum() > len(dates) + 1 or "" in genes:
            notices.append(f"{lost.sum():,} rows have no usable gene name. They are kept apart and numbered.")
        numbered = made_unique([gene or "unnamed" for gene in genes])
        genes = [new if apart else gene for gene, new, apart in zip(genes, numbered, lost, strict=True)]
    repeated = np.zeros(len(genes), bool)
    if len(set(genes)) < len(genes):
        repeated = pd.Index(genes).duplicated()
        rows_of: dict[str, list[int]] = {}
        for row in np.flatnonzero(pd.Index(genes).duplicated(keep=False)).tolist():
            rows_of.setdefault(genes[row], []).append(row)
        for rows in rows_of.values():
            block = matrix.values[rows]
            total, measured = np.nansum(block, axis=0), (~np.isnan(block)).sum(axis=0)
            merged = total / np.maximum(measured, 1) if scale == "log" else total
            matrix.values[rows[0]] = np.where(measured, merged, np.nan)
        action = "Averaged" if scale == "log" else "Added up"
        notices.append(f"{action} the rows of {len(rows_of):,} repeated genes: {name_some(rows_of)}.")
    return _with_rows(replace(matrix, genes=genes, notices=notices), np.flatnonzero(~repeated))


def note_gaps(matrix: Matrix) -> Matrix:
    """Read infinite values as missing, count what is missing, and leave out samples that have nothing."""
    values, notices = matrix.values, list(matrix.notices)
    # One pass clears most matrices: a single gap or huge value carries over into the sum of squares.
    if np.einsum("ij,ij->", values, values) < _LARGEST_VALUE:
        return matrix
    sizes = np.fmax(np.fmax.reduce(values, axis=1), -np.fmin.reduce(values, axis=1))
    if len(infinite := np.flatnonzero(sizes > _LARGEST_VALUE)):
        for row in infinite:
            values[row, np.abs(values[row]) > _LARGEST_VALUE] = np.nan
        genes = name_some(matrix.genes[row] for row in infinite)
        notices.append(f"Read the infinite values of these genes as missing: {genes}.")
    step = max(1, 2**20 // values.shape[1])
    missing = np.sum(
        [np.isnan(values[row : row + step]).sum(axis=0) for row in range(0, len(values), step)], axis=0
    )
    if (empty := missing == len(values)).all():
        raise InputError("No sample has a finite value. Export the expression table again, with its numbers.")
    if empty.any():
        notices.append(f"Left out samples that have no values: {name_some(matrix.samples.index[empty])}.")
    if count := missing[~empty].sum():
        notices.append(
            f"{count:,} of {len(values) * (~empty).sum():,} values are missing. Training fills them in."
        )
    values = keep_rows(values.T, np.flatnonzero(~empty)).T
    return replace(matrix, values=values, samples=matrix.samples[~empty], notices=notices)


def _with_rows(matrix: Matrix, kept: np.ndarray) -> Matrix:
    if len(kept) == len(matrix.genes):
        return matrix
    return replace(
        matrix,
        values=keep_rows(matrix.values, kept),
        genes=[matrix.genes[row] for row in kept],
        symbols=[matrix.symbols[row] for row in kept] if matrix.symbols else [],
    )
