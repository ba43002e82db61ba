"""Decide what each column of a table is, and load the values of the chosen samples."""

import re
from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from plat_core.data import limits
from plat_core.data.labels import plain_form
from plat_core.data.reading import names
from plat_core.data.reading.ids import loose_form
from plat_core.data.reading.numerals import is_number
from plat_core.data.reading.selection import Selector
from plat_core.data.reading.table import Matrix, Table, keep_rows
from plat_core.data.reading.variables import find_variables
from plat_core.errors import InputError, name_some


def load_genes_in_rows(
    table: Table, *, own_id: str, value_column: str | None, known_ids: Collection[str], select: Selector
) -> Matrix:
    """Load a table that has a column for each sample, or the columns of the one sample ``own_id``."""
    places, texts, details = _sample_columns(table, known_ids)
    places, ids, notices = _choose_measure(table, places, own_id, value_column, known_ids)
    described = pd.DataFrame(
        _facts([(name, [cells[place] for place in places]) for name, cells in table.header_rows], ids),
        index=ids,
    )
    selection = select(described, table.name)
    limits.check_size(genes=0, samples=len(selection.places))
    symbol = next(
        (place for place in texts[1:] if names.SYMBOL_HEADING.fullmatch(table.columns[place])), None
    )
    spare = symbol if symbol is not None else texts[min(1, len(texts) - 1)]
    body = table.load([places[place] for place in selection.places], [texts[0], spare])
    if ignored := [
        table.columns[place] for place in sorted(details - {texts[0], symbol}) if table.columns[place]
    ]:
        notices.append(
            f"These columns of {table.name} were not read as samples: {name_some(ignored, most=12)}."
        )
    if not all(genes := body.texts[texts[0]]):
        # cBioPortal leaves the symbol empty where a gene has only an Entrez id.
        genes = [gene or other for gene, other in zip(genes, body.texts[spare], strict=True)]
    late = _facts(body.text_rows, [ids[place] for place in selection.places])
    if body.text_rows:
        rows = name_some(name or "unnamed" for name, _ in body.text_rows)
        notices.append(f"These rows of {table.name} hold words, and were not read as genes: {rows}.")
    return Matrix(
        values=body.values,
        genes=genes,
        symbols=[] if symbol is None else body.texts[symbol],
        samples=selection.samples.assign(
            **{name: late[name] for name in late if name not in selection.samples}
        ),
        notices=[*table.notices, *notices, *body.notices, *selection.notices],
    )


def load_genes_in_columns(table: Table, *, select: Selector) -> Matrix:
    """Load a table that has a row for each sample. The columns beside the genes join the sample sheet."""
    details = {
        place
        for place, name in enumerate(table.columns)
        if not table.numeric[place]
        or (name and (names.SAMPLE_HEADING.fullmatch(name) or name.casefold() == "id"))
    }
    if _first_holds_names(table, details):
        details.add(0)
    # Those that are known by name are read as text, so a word among their numbers does no harm.
    numeric = [place for place, name in enumerate(table.columns) if name and place not in details]
    variables = find_variables([table.columns[place] for place in numeric], None, genes_in="columns")
    details.update(compress(numeric, variables.found))
    id_columns = [
        place for place in _name_columns(table, details, names.SAMPLE_HEADING) if _holds_ids(table, place)
    ][:1]
    facts = sorted(details - set(id_columns))
    places = _named(table, [place for place in range(len(table.columns)) if place not in details])
    limits.check_size(genes=len(places), samples=0)
    body = table.load(places, [*id_columns, *facts])
    notices = [*table.notices, *body.notices]
    if id_columns:
        ids = body.texts[id_columns[0]]
    else:
        ids = [f"row {row + 1}" for row in range(len(body.values))]
        notices.append(f"{table.name} has no column of sample ids, so the samples are named by their rows.")
    facts = [place for place in facts if table.columns[place]]
    if facts:
        columns = name_some((table.columns[place] for place in facts), most=30)
        notices.append(
            f"Read these columns of {table.name} as facts about the samples, not as genes: {columns}."
        )
    if rows := [name for name, _ in body.text_rows] + [name for name, _ in table.header_rows]:
        notices.append(
            f"These rows of {table.name} hold words, and were not read as samples: {name_some(rows)}."
        )
    # "Total RNA 2" is a sample.
    real = ~np.isnan(np.fmax.reduce(body.values, axis=1)) & np.array(
        [name[-1:].isdecimal() or not names.is_total(name) for name in ids], bool
    )
    if not real.all():
        left = name_some(name or "unnamed" for name in compress(ids, ~real))
        notices.append(f"Left out rows of {table.name} that are totals or have no values: {left}.")
    described = pd.DataFrame(
        _facts([(table.columns[place], body.texts[place]) for place in facts], None), index=ids
    )
    selection = select(described[real], table.name)
    return Matrix(
        values=keep_rows(body.values, np.flatnonzero(real)[selection.places]).T,
        genes=[table.columns[place] for place in places],
        symbols=[],
        samples=selection.samples,
        notices=[*notices, *selection.notices],
        genes_in="columns",
    )


def _sample_columns(table: Table, known_ids: Collection[str]) -> tuple[list[int], list[int], set[int]]:
    """The columns of samples, those that could name the genes, and all that are about genes."""
    details = {
        place
        for place, name in enumerate(table.columns)
        if not table.numeric[place]
        or (
            name
            and not table.genes_in
            and (names.GENE_DETAIL.fullmatch(name) or names.is_heading(name))
            and (place == 0 or loose_form(name) not in known_ids)
        )
    }
    if _first_holds_names(table, details):
        details.add(0)
    if not (texts := _name_columns(table, details, names.GENE_HEADING)):
        raise InputError(
            f"{table.name} has no column of gene names: its first column, {table.columns[0]}, holds "
            f"{name_some(filter(None, table.preview(0)[:3])) or 'nothing'}. Put the genes' names there."
        )
    places = _named(table, [place for place in range(len(table.columns)) if place not in details])
    if (
        len(places) == 1
        and any(names.SAMPLE_HEADING.fullmatch(table.columns[place]) for place in texts)
        and len(texts) > 1
    ):
        raise InputError(
            f"{table.name} has a row for each pair of a gene and a sample. Pivot it, so that each sample has "
            "a column of its own."
        )
    return places, texts, details


def _first_holds_names(table: Table, details: set[int]) -> bool:
    """Whether the first column names the rows, although its cells may be numbers."""
    cells = [cell for cell in table.preview(0) if is_number(cell)]
    if not cells or names.is_heading(table.columns[0]):
        return bool(cells) or not table.columns[0] or not table.numeric[0]
    if any(_holds_ids(table, place) for place in sorted(details)[:10]):
        return False
    alike = len({re.sub(r"\d+", "", name) for name in table.columns[:2]}) == 1
    whole = all(cell.isdecimal() for cell in cells) and len(set(cells)) > 0.9 * len(cells)
    return whole and not alike and not names.look_like_genes(table.columns[:1])[0]


def _holds_ids(table: Table, place: int) -> bool:
    cells = table.preview(place)
    heading = table.columns[place]
    return any(cells) and (bool(heading and names.is_heading(heading)) or len(set(cells)) > 0.7 * len(cells))


def _name_columns(table: Table, details: set[int], heading: re.Pattern[str]) -> list[int]:
    """The columns that could name the rows, the likeliest first."""

    def doubt(place: int) -> tuple[bool, ...]:
        cells, name = table.preview(place), table.columns[place]
        row_numbers = all(cell.isdecimal() for cell in cells) and not heading.fullmatch(name)
        repeats = len(set(cells)) < len(cells) * (0.9 if heading is names.SAMPLE_HEADING else 0.3)
        return row_numbers, repeats, not names.is_heading(name)

    candidates = [
        place
        for place in sorted(details)
        if names.is_heading(table.columns[place])
        or (
            (place == 0 or not table.numeric[place]) and not names.GENE_DETAIL.fullmatch(table.columns[place])
        )
    ]
    return sorted((place for place in candidates[:50] if any(table.preview(place))), key=doubt)


def _named(table: Table, places: Sequence[int]) -> list[int]:
    """The value columns without the empty ones that spreadsheets leave at a table's edges."""
    for place in places:
        if not table.columns[place] and any(table.preview(place)):
            raise InputError(
                f"Column {place + 1} of {table.name} holds numbers but has no name. Name it or remove it, "
                "and check that the header is not one cell too far left."
            )
    if not (named := [place for place in places if table.columns[place]]):
        raise InputError(
            f"{table.name} has no column of expression values; its columns are {name_some(table.columns)}. "
            "Check that it is the expression table."
        )
    return named


def _choose_measure(
    table: Table, places: list[int], own_id: str, value_column: str | None, known_ids: Collection[str]
) -> tuple[list[int], list[str], list[str]]:
    """Where a sample has several columns, such as counts and TPM, keep one: its place, id and a notice."""
    ids = [table.columns[place] for place in places]
    wanted = [plain_form(value_column)] if value_column else names.MEASURES
    # Firehose names the measures in a second row; a file of one sample has them as its header.
    below = [[cells[place] for place in places] for _, cells in table.header_rows if len(set(ids)) < len(ids)]
    one_sample = len(ids) <= names.MOST_MEASURES and not any(loose_form(name) in known_ids for name in ids)
    for measures in below + [ids] * one_sample:
        forms = [plain_form(measure) for measure in measures]
        if chosen := next((measure for measure in wanted if measure in forms), None):
            kept = [place for place, form in zip(places, forms, strict=True) if form == chosen]
            others = [measure for measure in dict.fromkeys(measures) if plain_form(measure) != chosen]
            name = measures[forms.index(chosen)]
            notices = [f"Took the values from {name}, not from {name_some(others)} (--value-column)."]
            ids = [own_id] * len(kept) if measures is ids else [table.columns[place] for place in kept]
            return kept, ids, notices if others else []
    if value_column:
        raise InputError(
            f"{table.name} has no column {value_column!r} to take one sample's values from. "
            f"Its columns of numbers are {name_some(ids, most=10)}."
        )
    return places, ids, []


def _facts(rows: Sequence[tuple[str, list[str]]], ids: list[str] | None) -> dict[str, list[str]]:
    """Columns for the sample sheet, without repeats of the header and the units under it."""
    rows = [
        (name, cells)
        for name, cells in rows
        if cells != ids and not (names.is_heading(name) and len(set(cells)) == 1)
    ]
    headings = names.made_unique(
        [name if name and not names.GENE_HEADING.fullmatch(name) else "group" for name, _ in rows]
    )
    return {heading: cells for heading, (_, cells) in zip(headings, rows, strict=True)}
