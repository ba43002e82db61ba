"""Sheets and sample names as people make them by hand."""

import numpy as np
import pandas as pd
import pytest

from plat_core import InputError, read_cohort

IDS = [f"S{number}" for number in range(1, 9)]
COUNTS = pd.DataFrame(np.arange(24).reshape(3, 8) * 7, ["ESR1", "GATA3", "ACTB"], IDS).rename_axis("gene")
SHEET = pd.DataFrame({"sample": IDS, "tissue": ["Normal"] * 4 + ["Tumour"] * 4})


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    COUNTS.to_csv("counts.csv")
    SHEET.to_csv("sheet.csv", index=False)


def assert_whole(cohort):
    np.testing.assert_array_equal(cohort.expression, COUNTS.T)
    assert cohort.labels.tolist() == SHEET["tissue"].tolist()


@pytest.mark.parametrize("margin", [0, 2])
def test_a_class_in_a_merged_cell_counts_for_all_of_its_rows(margin):
    merged = SHEET.assign(age=range(50, 58)).set_index(["tissue", "sample"])
    merged.to_excel("sheet.xlsx", merge_cells=True, startrow=margin, startcol=margin)
    assert_whole(read_cohort("counts.csv", "sheet.xlsx", "tissue"))


@pytest.mark.parametrize("heading", ["{}_counts", "TPM.{}"])
def test_the_name_of_the_measure_is_no_part_of_an_id(heading):
    COUNTS.rename(columns=heading.format).to_csv("counts.csv")
    assert_whole(read_cohort("counts.csv", "sheet.csv", "tissue"))


def test_samples_of_total_rna_are_not_totals():
    rows = COUNTS.T.set_axis([f"Total RNA {number}" for number in range(8)])
    pd.concat([rows.assign(tissue=SHEET["tissue"].tolist()), rows.sum().to_frame("Total").T]).to_csv(
        "all.csv"
    )
    assert_whole(read_cohort("all.csv", label="tissue"))


def test_a_header_may_repeat_a_name():
    SHEET.assign(age=range(8), weight=range(50, 58)).to_csv(
        "sheet.csv", index=False, header=["sample", "tissue", "value", "value"]
    )
    assert_whole(read_cohort("counts.csv", "sheet.csv", "tissue"))


def test_a_sheet_without_a_header_does_not_lose_its_first_sample():
    SHEET.to_csv("sheet.csv", index=False, header=False)
    with pytest.raises(InputError, match="no header: it starts with the sample S1"):
        read_cohort("counts.csv", "sheet.csv")
