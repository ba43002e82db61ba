"""A cell far from a workbook's table costs no time or memory."""

import zipfile

import numpy as np
import pytest
import xlsxwriter
from python_calamine import load_workbook

from plat_core import InputError, read_measurements
from plat_core.data.reading.stray_cells import loaded_row_ends

VALUES = np.arange(30 * 8).reshape(30, 8) + 200
ROWS = [["gene", *"ABCDEFGH"], *([f"gene{gene}", *row] for gene, row in enumerate(VALUES.tolist()))]


def workbook(path, stray, content="x", *, sheet="Counts", rows=ROWS, corner=0):
    with xlsxwriter.Workbook(path) as book:
        sheets = {name: book.add_worksheet(name) for name in dict.fromkeys(["Counts", sheet])}
        for place, row in enumerate(rows):
            sheets["Counts"].write_row(corner + place, corner, row)
        sheets[sheet].write(stray, content, book.add_format({"bold": True}))
    return path


@pytest.mark.parametrize("stray", ["A1048576", "XFD3", "XFD1048576", "C300000"])
def test_a_stray_cell_is_named(tmp_path, stray):
    with pytest.raises(InputError, match=f"cell {stray} in the worksheet Counts of x.xlsx"):
        read_measurements(workbook(tmp_path / "x.xlsx", stray))


def test_a_stray_cell_in_a_sample_sheet_is_named(tmp_path):
    sheet = workbook(tmp_path / "s.xlsx", "B1048576", 1, rows=[["sample", "er"], ["A", "pos"]])
    with pytest.raises(InputError, match=r"B1048576 .* s\.xlsx"):
        read_measurements(workbook(tmp_path / "x.xlsx", "A40", None), sheet)


@pytest.mark.parametrize(("stray", "content"), [("XFD1048576", None), ("A90", "Checked by the lab")])
def test_far_formatting_and_a_near_note_do_no_harm(tmp_path, stray, content):
    found = read_measurements(workbook(tmp_path / "x.xlsx", stray, content))
    np.testing.assert_array_equal(found.expression, VALUES.T)


def test_a_worksheet_that_is_not_read_is_not_held_against_the_file(tmp_path):
    path = workbook(tmp_path / "x.xlsx", "XFD1048576", sheet="R&D notes")
    np.testing.assert_array_equal(read_measurements(path, worksheet="Counts").expression, VALUES.T)
    with pytest.raises(InputError, match="XFD1048576 in the worksheet R&D notes"):
        read_measurements(path)


def test_loaded_rows_end_at_their_addresses(tmp_path):
    sheet = load_workbook(workbook(tmp_path / "x.xlsx", "Z50", 0, corner=2)).get_sheet_by_index(
        0, load_merged_cells=False
    )
    ends = list(loaded_row_ends(sheet.iter_rows(), sheet.start[1]))
    assert (ends[0], ends[-1], len(ends)) == ((2, 10), (49, 25), 32)


def open_document(path, last_rows):
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="Counts">{rows}{last_rows.format(cell("x"))}</table:table>'
        archive.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    return path


def test_open_document_with_its_usual_padding_or_a_stray_cell(tmp_path):
    gap = '<table:table-cell table:number-columns-repeated="27"/>'
    padding = f'<table:table-row table:number-rows-repeated="1048544">{gap}</table:table-row>'
    found = read_measurements(open_document(tmp_path / "x.ods", padding))
    np.testing.assert_array_equal(found.expression, VALUES.T)
    with pytest.raises(InputError, match="cell AB1048576 in the worksheet Counts"):
        read_measurements(
            open_document(tmp_path / "x.ods", f"{padding}<table:table-row>{gap}{{}}</table:table-row>")
        )
