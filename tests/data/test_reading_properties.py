"""Faults in any combination give the planted cohort; damage gives a cohort or an InputError, nothing else."""

import contextlib
import csv
import gzip
import io
import lzma
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plat_core import InputError, read_cohort, read_measurements

INPUTS = Path(__file__).parents[1] / "files" / "inputs"
SYMBOLS = [line.split(",")[0] for line in (INPUTS / "clean/expression.csv").read_text().splitlines()[1:]]

STYLES = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "title": st.sampled_from([[], [["Table 1, résumé; all data"], []], [["# made by a script"]]]),
        "padding": st.sampled_from(["", " "]),
        "spare_columns": st.integers(0, 2),
        "blank_rows": st.lists(st.integers(0, 8), max_size=2),
        "pack": st.sampled_from([bytes, gzip.compress, lzma.compress]),
        "turned": st.booleans(),
    }
)


def save(
    path,
    rows,
    *,
    delimiter,
    encoding,
    line_end,
    quoting,
    title,
    padding,
    spare_columns,
    blank_rows,
    pack,
    turned,
):
    rows = zip(*rows, strict=True) if turned else rows
    rows = [[f"{padding}{cell}{padding}" for cell in row] + [""] * spare_columns for row in rows]
    width = len(rows[0])
    for place in blank_rows:
        rows.insert(place, [""] * width * (place % 2))
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting).writerows(title + rows)
    path.write_bytes(pack(text.getvalue().encode(encoding)))
    return path


@settings(max_examples=120)
@given(
    table_style=STYLES,
    sheet_style=STYLES,
    genes=st.integers(3, 30),
    samples=st.integers(6, 20),
    gene_name=st.sampled_from(
        [SYMBOLS.__getitem__, "ENSG{:011d}.4".format, lambda gene: str(5000 + 7 * gene)]
    ),
    sample_id=st.sampled_from(["BR{}", "{:04d}", "Patient {}", "TCGA-AA-{:04d}-01"]),
    corner=st.sampled_from(["", "id"]),
    notation=st.sampled_from(["counts", "point", "comma"]),
    seed=st.integers(0, 99),
)
def test_any_mix_of_habits_gives_the_planted_cohort(
    tmp_path_factory, table_style, sheet_style, genes, samples, gene_name, sample_id, corner, notation, seed
):
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("mix")
    values = random.normal(6, 4, (genes, samples))
    values = (2**values).round() if notation == "counts" else values.round(2)
    names, ids = [gene_name(gene) for gene in range(genes)], [sample_id.format(n + 1) for n in range(samples)]
    labels = random.permutation(["case", "control"] * 10)[:samples]
    labels[:6] = ["case", "control"] * 3
    cells = [
        [f"{value:.12g}".replace(".", "," if notation == "comma" else ".") for value in row] for row in values
    ]
    table = [[corner, *ids], *([name, *row] for name, row in zip(names, cells, strict=True))]
    sheet = [["sample", "group"], *([ids[place], labels[place]] for place in random.permutation(samples))]

    cohort = read_cohort(
        save(folder / "x", table, **table_style), save(folder / "s", sheet, **sheet_style), "group"
    )

    np.testing.assert_array_equal(cohort.expression, values.T)
    assert cohort.expression.columns.tolist() == names
    assert cohort.labels.to_dict() == dict(zip(ids, labels, strict=True))


def assert_sound(measurements):
    expression = measurements.expression
    assert expression.size and not np.isinf(expression.to_numpy()).any()
    assert (
        expression.index.is_unique and expression.columns.is_unique and measurements.samples.columns.is_unique
    )
    assert expression.index.equals(measurements.samples.index)


PAIRS = [
    ("clean/expression.csv", "clean/samples.csv"),
    ("gct12-cls/expression.gct", "gct12-cls/classes.cls"),
    ("gct13/expression.gct", "clean/samples.csv"),
    ("featurecounts/counts.txt", "featurecounts/samples.csv"),
    ("samples-in-rows/table.csv", "utf16-text/samples.txt"),
    ("htseq-per-sample/BR01.htseq.counts", "clean/samples.csv"),
    ("xena/HiSeqV2.gz", "cbioportal/data_clinical_sample.txt"),
    ("parquet/expression.parquet", "parquet/samples.csv"),
    ("excel-dates-title-rows/expression.xlsx", "excel-dates-title-rows/samples.xlsx"),
]
SCRAPS = st.sampled_from([b"", b'"', b"\n", b",", b"\t", b"\0", b"#", b"-", b"1e999", b"\xff", b"NA", b" "])
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 200, 10**6]), SCRAPS), min_size=1, max_size=4
)


@settings(max_examples=150)
@given(pair=st.sampled_from(PAIRS), harmed=st.integers(0, 1), edits=EDITS)
def test_damaged_files_give_sound_data_or_a_refusal(tmp_path_factory, pair, harmed, edits):
    paths = [INPUTS / name for name in pair]
    content = paths[harmed].read_bytes()
    for share, length, scrap in edits:
        start = int(share**3 * len(content))  # most of what can go wrong is near the top
        content = content[:start] + scrap + content[start + length :]
    paths[harmed] = tmp_path_factory.mktemp("harm") / paths[harmed].name
    paths[harmed].write_bytes(content)
    with contextlib.suppress(InputError):
        assert_sound(read_measurements(*paths))


CELLS = st.sampled_from(
    [
        "",
        "1",
        "2",
        "0.5",
        "1,234",
        "-inf",
        "NA",
        "gene",
        "sample",
        "ESR1",
        "a",
        "b",
        "age",
        "Total",
        "#",
        '"',
        "count",
    ]
)
GRIDS = st.integers(1, 5).flatmap(
    lambda width: st.lists(
        st.lists(CELLS, min_size=max(1, width - 1), max_size=width), min_size=1, max_size=6
    )
)


@pytest.mark.parametrize("with_sheet", [False, True])
@settings(max_examples=150)
@given(table=GRIDS, sheet=GRIDS, delimiter=st.sampled_from(",\t; "))
def test_odd_tables_give_sound_data_or_a_refusal(tmp_path_factory, with_sheet, table, sheet, delimiter):
    folder = tmp_path_factory.mktemp("odd")
    if with_sheet:
        table = [["gene", "a", "b", "1"], ["ESR1", "1", "2", "3"], ["PGR", "4", "5", "6"]]
    for name, rows in (("x", table), ("s", sheet)):
        (folder / name).write_text("\n".join(map(delimiter.join, rows)))
    with contextlib.suppress(InputError):
        assert_sound(read_measurements(folder / "x", folder / "s" if with_sheet else None))
