"""Gene symbols for probe ids, from a table that the user gives."""

from collections.abc import Sequence
from pathlib import Path

from plat_core.data.reading.names import SYMBOL_HEADING, look_like_genes
from plat_core.data.reading.numerals import is_missing
from plat_core.data.reading.sheet import read_sheets
from plat_core.errors import InputError, name_some


def probe_symbols(path: Path, probes: Sequence[str]) -> dict[str, str]:
    """The symbol of each probe that the table knows. Of ``A /// B``, the first is taken."""
    measured = set(probes)
    sheet, id_column = max(
        ((sheet, column) for sheet in read_sheets(path) for column in sheet.columns),
        key=lambda found: len(measured.intersection(found[0].columns[found[1]])),
    )
    frame = sheet.frame
    if not (listed := frame[id_column].isin(measured)).any():
        raise InputError(
            f"{path.name} lists none of the probes {name_some(probes, most=3)}. Use the table of this array."
        )
    rows = frame[listed].set_index(id_column)
    if rows.columns.empty:
        raise InputError(f"{path.name} has probe ids only. Add a column of gene symbols.")
    named = sorted(filter(SYMBOL_HEADING.fullmatch, rows), key=lambda name: "symbol" not in name.casefold())
    column = (
        named[0] if named else max(rows, key=lambda name: look_like_genes(rows[name].tolist()[:200]).sum())
    )
    return {
        probe: cell.split("//")[0].strip() for probe, cell in rows[column].items() if not is_missing(cell)
    }
