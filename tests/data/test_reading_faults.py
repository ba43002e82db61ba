"""Each kind of untidy file gives the planted numbers, or a message that names the cause."""

import argparse
import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from plat_core import InputError, read_cohort, read_measurements
from plat_core.commands._reading import add_reading_arguments, read_from_arguments

GENES = ["ESR1", "GATA3", "FOXA1", "PGR", "TFF1", "XBP1", "AGR2", "CA12", "BCL2", "MAX"]
IDS = [f"BR{number:02d}" for number in range(1, 13)]
COUNTS = pd.DataFrame(
    np.random.default_rng(0).lognormal(6, 1.5, (10, 12)).round().astype(int),
    index=pd.Index(GENES, name="gene"),
    columns=IDS,
)
LABELS = ["Tumour"] * 7 + ["Normal"] * 5
SHEET = pd.DataFrame({"sample": IDS, "tissue": LABELS, "site": ["Lung", "Colon"] * 6})


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def sheet(write):
    return write("sheet.csv", SHEET[::-1].to_csv(index=False))


@pytest.fixture
def counts(write):
    return write("counts.csv", COUNTS.to_csv())


def assert_planted(cohort, values=COUNTS):
    np.testing.assert_allclose(cohort.expression, values.T)
    assert cohort.expression.columns.tolist() == [str(gene) for gene in values.index]
    assert cohort.labels.tolist() == LABELS


def said(measurements):
    return " ".join(measurements.notices)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_packed_files_are_known_by_content_and_never_used_in_part(write, sheet, pack):
    packed = pack(COUNTS.to_csv().encode())
    assert_planted(read_cohort(write("download", packed), sheet, "tissue"))
    with pytest.raises(InputError, match="download is damaged"):
        read_measurements(write("download", packed[:-9]))


def test_a_zip_must_hold_one_table(tmp_path, sheet):
    with zipfile.ZipFile(path := tmp_path / "counts.zip", "w") as archive:
        archive.writestr("counts.csv", COUNTS.to_csv())
        archive.writestr("__MACOSX/._counts.csv", "x")
    assert_planted(read_cohort(path, sheet, "tissue"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("more.csv", "x")
    with pytest.raises(InputError, match="Unpack"):
        read_measurements(path)


@pytest.mark.parametrize(
    "text",
    [
        COUNTS.to_csv(sep=" "),
        COUNTS.to_string(index_names=False),
        COUNTS.to_csv(sep="|"),
        COUNTS.to_csv().replace(",", " , "),
        COUNTS.to_csv() + "Total," + ",".join(map(str, COUNTS.sum())) + "\n\nSource: our lab, 2021\n",
        COUNTS.assign(Total=COUNTS.sum(axis=1), padj=0.01).to_csv(),
        COUNTS.reset_index().to_csv(),
        COUNTS.assign(description='a "kinase", type 1').to_csv(),
        "Samples,12\nExported,2024-01-05\n" + COUNTS.to_csv(),
        COUNTS.map("{:,}".format).to_csv(),
        COUNTS.map("{:,}".format).to_csv(sep=";").replace(",", "\xa0"),
        COUNTS.map("{:,.1f}".format).to_csv(sep=";").translate(str.maketrans(",.", ".,")),
        COUNTS.to_csv().replace("\n", ",\n").replace(",\n", "\n", 1),
        COUNTS.to_csv(index_label=False).replace("\n", ",\n", 1),
        COUNTS.T.to_csv(),
        COUNTS.T.to_csv() + "Total," + ",".join(map(str, COUNTS.sum(axis=1))),
    ],
    ids=range(16),
)
def test_untidy_text_gives_the_planted_counts(write, sheet, text):
    assert_planted(read_cohort(write("counts.txt", text), sheet, "tissue"))


def test_an_ambiguous_mark_is_asked_about(write, sheet):
    path = write("counts.csv", COUNTS.map("{:,}".format).to_csv(sep=";").replace(",", "."))
    with pytest.raises(InputError, match="--decimal"):
        read_measurements(path)
    assert_planted(read_cohort(path, sheet, "tissue", decimal="comma"))


@pytest.mark.parametrize("mark", ".,")
def test_three_decimals_throughout_are_not_thousands(write, sheet, mark):
    logs = np.log2(COUNTS + 2).round(3)
    text = logs.to_csv(sep="\t", float_format="%.3f", decimal=mark)
    assert_planted(read_cohort(write("logs.tsv", text), sheet, "tissue"), logs)


@pytest.mark.parametrize("turn", [False, True])
def test_genes_called_nan_and_na_keep_their_names(write, sheet, turn):
    values = COUNTS.rename(index={"ESR1": "nan", "MAX": "NA"})
    assert_planted(
        read_cohort(write("x.csv", (values.T if turn else values).to_csv()), sheet, "tissue"), values
    )


@pytest.mark.parametrize("heading", ["gene", "", "Entrez_Gene_Id", "number"])
def test_entrez_ids_are_names_not_a_sample(write, sheet, heading):
    values = COUNTS.set_axis(pd.Index(range(2099, 2109), name=heading))
    assert_planted(read_cohort(write("x.csv", values.to_csv()), sheet, "tissue"), values)
    assert_planted(read_cohort(write("x.csv", values.T.to_csv()), sheet, "tissue"), values)


def test_repeats_are_added_for_counts_and_averaged_for_logs(write):
    twice = pd.concat([COUNTS, COUNTS.iloc[[1]] * 3])
    assert read_measurements(write("x.csv", twice.to_csv())).expression["GATA3"].tolist() == list(
        COUNTS.iloc[1] * 4
    )
    logs = read_measurements(write("x.csv", np.log2(twice).T.to_csv()))
    np.testing.assert_allclose(logs.expression["GATA3"], np.log2(COUNTS.iloc[1] * 3**0.5))
    assert "Averaged" in said(logs)


def test_rows_whose_name_is_lost_stay_apart(write):
    values = COUNTS.set_axis(["1-Mar", "1-Mar", "?", "?", "", *GENES[5:]])
    measurements = read_measurements(write("x.csv", values.to_csv()))
    np.testing.assert_array_equal(measurements.expression, COUNTS.T)
    assert "dates" in said(measurements)


def test_missing_and_infinite_values_become_nan(write):
    values = COUNTS.astype(object)
    values.iloc[0, :6] = ["", "NA", "#N/A", "-Inf", "null", "1e999"]
    measurements = read_measurements(write("x.csv", values.to_csv()))
    assert measurements.expression.isna().sum().tolist() == [6] + [0] * 9
    assert "infinite" in said(measurements)


def test_numbers_beside_the_genes_are_facts_about_the_samples(write):
    facts = {"Age (years)": range(50, 62), "responder": [1] * 7 + [0] * 5, "smoker": [0, 1] * 6}
    cohort = read_cohort(write("x.csv", COUNTS.T.assign(**facts).to_csv()), label="Responder")
    np.testing.assert_array_equal(cohort.expression, COUNTS.T)
    assert cohort.labels.tolist() == ["1"] * 7 + ["0"] * 5
    assert cohort.samples.columns.tolist() == list(facts)


def test_a_label_that_was_taken_for_a_gene_leaves_the_genes(write):
    cohort = read_cohort(write("x.csv", COUNTS.T.assign(PCR=[1] * 7 + [0] * 5).to_csv()), label="PCR")
    assert cohort.expression.columns.tolist() == GENES
    assert cohort.labels.tolist() == ["1"] * 7 + ["0"] * 5


def test_a_table_with_no_ids_has_its_samples_numbered(write):
    assert_planted(read_cohort(write("x.csv", COUNTS.T.assign(tissue=LABELS).to_csv(index=False))))


@pytest.mark.parametrize("place", [0, 1, 11])
def test_a_row_of_labels_in_the_table(write, place):
    lines = COUNTS.to_csv().splitlines()
    lines.insert(place, ",".join(["tissue", *LABELS]))
    assert_planted(read_cohort(write("x.csv", "\n".join(lines)), label="tissue"))


@pytest.mark.parametrize(
    "text",
    [
        SHEET.set_index("sample").T.to_csv(index_label="sample"),
        SHEET.set_index("sample")[["tissue"]].T.to_csv(),
        "Study 7\n\n" + SHEET[["sample", "tissue"]].to_csv(index=False, sep=";"),
        SHEET.set_index("sample")[["tissue"]].to_csv(sep=" ", index_label=False),
        SHEET.rename(columns={"sample": "#SampleID"}).to_csv(index=False, sep="\t"),
        SHEET.assign(sample=[f" {name.lower()}" for name in IDS]).to_csv(),
        pd.concat([SHEET, SHEET[:2]], ignore_index=True).to_csv(),
        SHEET.rename(columns={"sample": "Probe Nr."}).iloc[:, ::-1].to_csv(index=False),
        SHEET.assign(site="Tête et cou").to_csv(index=False).encode("latin-1"),
    ],
    ids=range(9),
)
def test_untidy_sheets_give_the_planted_labels(write, counts, text):
    assert_planted(read_cohort(counts, write("other.txt", text), "tissue"))


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "utf-8") for word in ("TNF-α", "żółć", "опухоль", "腫瘍")),
        *((word, encoding) for word in ("Tête", "Señal µ") for encoding in ("cp1252", "utf-8-sig", "utf-16")),
        ("肿瘤", "gbk"),
        ("Tumour", "utf-16-le"),
    ],
)
def test_names_among_numbers_keep_their_letters(write, word, encoding):
    logs = np.log2(COUNTS + 1).round(2).rename(index={"PGR": word})
    table = write("x.csv", logs.to_csv(index_label="gene, or probe").encode(encoding))
    rows = SHEET.assign(site=word).to_csv(index=False)
    cohort = read_cohort(table, write("s.csv", rows.encode(encoding)), "tissue")
    assert_planted(cohort, logs)
    assert set(cohort.samples["site"]) == {word}


@pytest.mark.parametrize("cut", [-30, 0, 1])
def test_a_letter_at_or_past_the_end_of_the_sampled_start_is_kept(write, sheet, monkeypatch, cut):
    values = COUNTS.rename(index={"MAX": "β-actin"})
    text = values.to_csv()
    monkeypatch.setattr("plat_core.data.reading.files._START_BYTES", text.index("β") + cut)
    assert_planted(read_cohort(write("x.csv", text), sheet, "tissue"), values)


def test_numbered_samples_are_not_joined_to_row_numbers(write):
    numbers = list(range(1, 13))
    rows = SHEET.assign(sample=numbers)[::-1].set_axis(numbers)
    table = write("x.csv", COUNTS.set_axis(numbers, axis=1).to_csv())
    assert_planted(read_cohort(table, write("s.csv", rows.to_csv()), "tissue"))
    with pytest.raises(InputError, match="No sample id"):
        read_measurements(table, write("s.csv", rows.assign(sample=IDS).to_csv()))


@pytest.mark.parametrize("turn", [False, True])
def test_a_sheet_of_some_samples_changes_no_row_value_or_scale(write, turn):
    # Alone, the listed samples would pass for counts, whose repeated genes are added up.
    logs = np.log2(pd.concat([COUNTS, COUNTS[:1] * 3]) + 1)
    logs[IDS[1::3]] = logs[IDS[1::3]].round()
    table = write("x.csv", (logs.T if turn else logs).to_csv())
    sheet = write("s.csv", SHEET[1::3][::-1].to_csv(index=False))
    alone, joined = read_measurements(table), read_measurements(table, sheet)
    pd.testing.assert_frame_equal(joined.expression, alone.expression)
    assert joined.scale == "log"
    assert joined.samples["tissue"].dropna().to_dict() == dict(zip(IDS[1::3], LABELS[1::3], strict=True))
    assert "8 of 12 samples" in said(joined) and "Left out" not in said(joined)
    assert read_measurements(table, sheet, listed_only=True).expression.index.tolist() == IDS[1::3]
    assert read_measurements(table, sheet, where={"site": "Lung"}).expression.index.tolist() == IDS[4::6]


def test_normal_tissue_is_kept_without_its_patients_label(write):
    patients = [f"TCGA-AA-{number:04d}" for number in range(12)]
    barcodes = [f"{patients[0]}-11A", *(f"{name}-01A" for name in patients[:11])]
    table = write("x.csv", COUNTS.set_axis(barcodes, axis=1).to_csv())
    sheet = write("s.csv", SHEET.assign(sample=patients).to_csv(index=False))
    assert read_measurements(table, sheet).samples["tissue"].fillna("").to_dict() == dict(
        zip(barcodes, ["", *LABELS[:11]], strict=True)
    )
    assert read_cohort(table, sheet, "tissue").expression.index.tolist() == barcodes[1:]


def test_files_that_the_sheet_does_not_list_are_named_like_the_others(write):
    paths = [write(f"{name}.txt", COUNTS[name].to_csv()) for name in IDS[:4]]
    measurements = read_measurements(paths, write("s.csv", SHEET[1:3].to_csv(index=False)))
    assert measurements.expression.index.tolist() == IDS[:4]


def test_a_sample_with_two_labels_is_refused(write, counts):
    rows = pd.concat([SHEET, SHEET[:1].assign(tissue="Normal")])
    with pytest.raises(InputError, match=r"BR01 more than once.*tissue"):
        read_measurements(counts, write("s.csv", rows.to_csv(index=False)))


def test_short_barcodes_take_the_tumour_row_of_a_sheet_of_samples(write):
    patients = [f"TCGA-AA-{number:04d}" for number in range(12)]
    rows = pd.concat([SHEET.assign(sample=[f"{name}-{kind}A" for name in patients]) for kind in ("11", "01")])
    rows.iloc[:12, 1] = "Adjacent"
    table = write("x.csv", COUNTS.set_axis(patients, axis=1).to_csv())
    assert_planted(read_cohort(table, write("s.csv", rows.to_csv(index=False)), "tissue"))


def test_one_workbook_with_notes_values_and_samples(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "study.xlsx") as writer:
        pd.DataFrame({"Notes": ["Counts from 2021"]}).to_excel(writer, sheet_name="Read me")
        COUNTS.to_excel(writer, sheet_name="Counts", startrow=2, startcol=1)
        (COUNTS / 8).to_excel(writer, sheet_name="Scaled")
        SHEET.to_excel(writer, sheet_name="Patients", index=False)
    cohort = read_cohort(path, path, "tissue")
    assert_planted(cohort)
    assert "worksheet Counts" in said(cohort)
    assert_planted(read_cohort(path, path, "tissue", worksheet="scaled"), COUNTS / 8)
    with pytest.raises(InputError, match="Read me, Counts"):
        read_measurements(path, worksheet="Sheet1")


def test_parquet_with_samples_in_rows_and_as_a_sheet(tmp_path, counts):
    COUNTS.T.assign(tissue=pd.Categorical(LABELS)).to_parquet(tmp_path / "x.parquet")
    SHEET.to_parquet(tmp_path / "s.parquet")
    assert_planted(read_cohort(tmp_path / "x.parquet"))
    assert_planted(read_cohort(counts, tmp_path / "s.parquet", "tissue"))


def test_parquet_columns_of_one_name_with_gaps_in_several_row_groups(tmp_path):
    columns = [IDS, *COUNTS.to_numpy(), [None, *[5] * 11]]
    pq.write_table(pa.table(columns, ["sample", *GENES, "PGR"]), tmp_path / "x.parquet", row_group_size=5)
    expected = COUNTS.T.copy()
    expected.loc[IDS[1] :, "PGR"] += 5
    np.testing.assert_array_equal(read_measurements(tmp_path / "x.parquet").expression, expected)


@pytest.mark.parametrize(("stored", "held"), [("int32", float), ("float32", np.float32), ("float64", float)])
@pytest.mark.parametrize("step", [1, 2])
def test_a_dense_h5ad_for_all_or_some_samples(tmp_path, write, stored, held, step):
    import anndata

    obs, var = (pd.DataFrame(index=pd.Index(names, dtype=object)) for names in (IDS, GENES))
    anndata.AnnData(COUNTS.T.to_numpy(stored), obs, var).write_h5ad(tmp_path / "x.h5ad")
    sheet = write("s.csv", SHEET[::step].to_csv(index=False))
    measurements = read_measurements(tmp_path / "x.h5ad", sheet, listed_only=True)
    np.testing.assert_array_equal(measurements.expression, COUNTS.T[::step].to_numpy(held), strict=True)


def test_a_sparse_h5ad_layer_for_chosen_samples(tmp_path):
    import anndata
    from scipy import sparse

    values = sparse.csr_matrix(COUNTS.T.to_numpy())
    obs = pd.DataFrame({"site": SHEET["site"].tolist()}, pd.Index(IDS, dtype=object), dtype=object)
    var = pd.DataFrame(index=pd.Index(GENES, dtype=object))
    anndata.AnnData(values * 0.5, obs, var, layers={"raw": values}).write_h5ad(
        tmp_path / "x.h5ad", convert_strings_to_categoricals=False
    )
    measurements = read_measurements(tmp_path / "x.h5ad", value_column="raw", where={"site": ["Lung"]})
    np.testing.assert_array_equal(measurements.expression, COUNTS.T[::2])


def quant(name):
    columns = {"Length": 900, "EffectiveLength": 712.5, "TPM": COUNTS[name] / 7, "NumReads": COUNTS[name]}
    return pd.DataFrame(columns).rename_axis("Name").to_csv(sep="\t", float_format="%.3f")


def star(name):
    tallies = "".join(
        f"N_{kind}\t9\t9\t9\n" for kind in ("unmapped", "multimapping", "noFeature", "ambiguous")
    )
    return tallies + COUNTS[[name]].assign(first=1, second=2).to_csv(sep="\t", header=False)


def reordered(name):
    return COUNTS[name][:: 1 if name == IDS[0] else -1].to_csv(header=["reads"])


@pytest.mark.parametrize(
    ("pattern", "content"),
    [("{}/quant.sf", quant), ("{}_ReadsPerGene.out.tab", star), ("{}_S1_L001.counts.csv", reordered)],
)
def test_a_folder_with_a_file_for_each_sample(tmp_path, write, sheet, pattern, content):
    paths = [write(f"run/{pattern.format(name)}", content(name)) for name in IDS]
    write("run/BR01/cmd_info.json", "{}")
    cohort = read_cohort(tmp_path / "run", sheet, "tissue")
    assert_planted(cohort)
    assert cohort.expression.index.tolist() == IDS
    alone = read_measurements(paths[0]).expression
    assert alone.iloc[0].tolist() == COUNTS["BR01"].tolist()


def test_packed_per_sample_files_are_matched_by_their_names(write, sheet):
    packed = {
        name: pa.compress(COUNTS[name].to_csv(header=False).encode(), "zstd", asbytes=True) for name in IDS
    }
    assert_planted(read_cohort([write(f"{name}.counts.zst", packed[name]) for name in IDS], sheet, "tissue"))


def test_another_column_of_per_sample_files(write):
    paths = [write(f"{name}/quant.sf", quant(name)) for name in IDS[:2]]
    expression = read_measurements(paths, value_column="tpm").expression
    np.testing.assert_allclose(expression, COUNTS.T[:2] / 7, atol=1e-3)
    assert expression.index.tolist() == IDS[:2]


def test_a_per_sample_file_that_is_cut_short_is_named(write):
    paths = [write("a.txt", COUNTS["BR01"].to_csv()), write("b.txt", COUNTS["BR02"][:5].to_csv())]
    with pytest.raises(InputError, match=r"b\.txt has 5 genes"):
        read_measurements(paths)


def test_firehose_with_three_columns_for_each_sample(write, sheet):
    parts = {"raw_count": COUNTS, "scaled_estimate": COUNTS / 1e6, "transcript_id": COUNTS.map("uc{}".format)}
    table = pd.concat(parts, axis=1).swaplevel(axis=1).sort_index(axis=1).rename_axis(index=None)
    text = table.rename_axis(columns=["Hybridization REF", "gene_id"]).to_csv(sep="\t")
    assert_planted(read_cohort(write("x.txt", text), sheet, "tissue"))


def test_a_series_matrix_is_the_sheet_of_its_supplementary_counts(write, counts):
    rows = [
        ["!Sample_title", *IDS],
        ["!Sample_geo_accession", *(f"GSM{number}" for number in range(12))],
        ["!Sample_characteristics_ch1", *(f"tissue: {label}" for label in LABELS)],
        ["!series_matrix_table_begin"],
    ]
    assert_planted(read_cohort(counts, write("GSE1.txt", "\n".join(map("\t".join, rows))), "tissue"))


def test_a_probe_table_gives_symbols_and_leaves_the_names(write):
    probes = [f"20{number}_at" for number in range(10)]
    table = pd.DataFrame({"ID": probes, "GB_ACC": "U48705", "Gene Symbol": ["ESR1 /// X", "---", *GENES[2:]]})
    measurements = read_measurements(
        write("x.csv", COUNTS.set_axis(probes).to_csv()),
        probes=write("GPL96.txt", "#ID = probe set\n" + table.to_csv(sep="\t", index=False)),
    )
    assert measurements.expression.columns.tolist() == probes
    assert measurements.symbols == {
        probe: gene for probe, gene in zip(probes, GENES, strict=True) if gene != "GATA3"
    }


def test_the_stored_arguments_read_the_same_data_again(counts, sheet):
    first = read_measurements(counts, sheet, where={"Site": ["lung"]}, scale="linear", genes_in="rows")
    np.testing.assert_array_equal(first.expression, COUNTS.T[::2])
    add_reading_arguments(parser := argparse.ArgumentParser())
    again = read_from_arguments(parser.parse_args(first.arguments))
    assert again.expression.equals(first.expression)
    assert again.scale == "linear"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("gene,a,b\n", "no rows of numbers"),
        (COUNTS.to_csv()[:-20], "MAX .* cut short"),
        (COUNTS.to_csv().replace("PGR", "PGR,A"), "PGR .* separator"),
        (COUNTS.to_csv().replace("PGR", '"PGR'), "never closed"),
        (COUNTS.to_csv(header=False), "no header"),
        (COUNTS.to_csv(index=False), "no column of gene names"),
        (
            "#1.2\n11\t12\n" + COUNTS.assign(Description="x").iloc[:, [-1, *range(12)]].to_csv(sep="\t"),
            "11 genes",
        ),
        ("!series_matrix_table_begin\n" + COUNTS.to_csv(sep="\t"), "cut short"),
        ("<!DOCTYPE html><p>Not found", "web page"),
        (COUNTS.stack().rename_axis(["gene", "sample"]).to_csv(header=["value"]), "Pivot"),
    ],
    ids=range(11),
)
def test_a_broken_table_is_refused_with_its_cause(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read_measurements(write("x.txt", content))
