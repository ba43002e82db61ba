"""Clinical variables leave the genes, whatever they are called; genes stay, however odd their names."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from plat_core import load_cohort, read_cohort, read_measurements
from plat_core.cli import main
from plat_core.data.gene_ids import map_genes

SAMPLES = 40
RANDOM = np.random.default_rng(0)
CLASSES = np.arange(SAMPLES) % 2
VARIABLES = {
    "ER_percent": CLASSES * 60 + RANDOM.integers(0, 41, SAMPLES),
    "Ki67": RANDOM.integers(1, 90, SAMPLES),
    "tumour size (mm)": RANDOM.uniform(5, 60, SAMPLES).round(1),
    "OS_months": RANDOM.uniform(1, 200, SAMPLES).round(1),
    "Tumorgröße": RANDOM.integers(5, 60, SAMPLES),
    "CRP (mg/L)": RANDOM.uniform(1, 9, SAMPLES).round(2),
    "score": RANDOM.normal(size=SAMPLES).round(2),
    "TMB": RANDOM.lognormal(2, 1, SAMPLES).round(1),
    "HER2": RANDOM.integers(0, 4, SAMPLES),
    "V1": CLASSES,
}
ODD_GENES = [
    *("C1orf112", "HLA.DRB1", "HLA_DQA1", "MT-CO1", "RP11-34P13.7", "AC005358.1", "LOC100093631", "7SK"),
    *("Y_RNA", "5S_rRNA", "Metazoa_SRP", "snoU13", "hsa-miR-21-5p", "ERCC-00002", "1-Mar", "SEPT2", "raptor"),
    *("DKFZp434L192", "ESR1 /// MIR4640", "TP53 (7157)", "EGFP"),
]


@pytest.fixture(scope="module")
def tables():
    symbols = pd.read_csv(Path(__file__).parents[1] / "files/inputs/clean/expression.csv")["gene"]
    counts = pd.DataFrame(
        np.random.default_rng(1).lognormal(np.linspace(4, 8, len(symbols)), 0.7, (SAMPLES, len(symbols))),
        pd.Index([f"P{sample}" for sample in range(SAMPLES)], name="sample"),
        symbols.tolist(),
    )
    logs = np.log2(counts).round(2)
    return {
        "counts": (counts.round().astype(int), "counts"),
        "linear": ((counts / 7).round(3), "linear"),
        "log": (logs, "log"),
        "ensembl": (logs.set_axis(map_genes(symbols).table["ensembl"].tolist(), axis=1), "log"),
        "numbered": (logs.set_axis([f"X{gene}" for gene in range(len(symbols))], axis=1), "log"),
    }


def saved(table, folder, ending="csv"):
    path = folder / f"table.{ending}"
    {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}[ending](path)
    return path


def assert_moved(measurements, genes, scale, names):
    assert measurements.expression.columns.tolist() == genes.columns.tolist()
    np.testing.assert_allclose(measurements.expression, genes)
    assert measurements.scale == scale
    for name in names:
        np.testing.assert_allclose(measurements.samples[name].astype(float), VARIABLES[name])
        assert any(name in notice and "facts about the samples" in notice for notice in measurements.notices)


@pytest.mark.parametrize("kind", ["counts", "linear", "log", "ensembl", "numbered"])
def test_each_variable_leaves_the_genes_from_either_end(tables, tmp_path, kind):
    genes, scale = tables[kind]
    for number, (name, values) in enumerate(VARIABLES.items()):
        table = genes.copy()
        table.insert(number % 2 * genes.shape[1], name, values)
        assert_moved(read_measurements(saved(table, tmp_path)), genes, scale, [name])


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("kind", ["counts", "log"])
def test_a_block_of_variables_in_any_format(tables, tmp_path, kind, ending):
    genes, scale = tables[kind]
    measurements = read_measurements(saved(genes.assign(**VARIABLES), tmp_path, ending))
    assert_moved(measurements, genes, scale, VARIABLES)


def test_variables_scattered_among_the_genes(tables, tmp_path):
    genes, scale = tables["log"]
    table, names = genes.copy(), [name for name in VARIABLES if name != "score"]
    for place, name in enumerate(names, start=1):
        table.insert(5 * place, name, VARIABLES[name])
    assert_moved(read_measurements(saved(table, tmp_path)), genes, scale, names)


@pytest.mark.parametrize("kind", ["counts", "log", "ensembl"])
def test_rows_of_variables_below_the_genes(tables, tmp_path, kind):
    genes, scale = tables[kind]
    names = ["ER_percent", "Ki67", "tumour size (mm)", "OS_months", "V1"]
    table = genes.assign(**{name: VARIABLES[name] for name in names}).T.rename_axis("gene")
    assert_moved(read_measurements(saved(table, tmp_path)), genes, scale, names)


def test_a_label_under_a_genes_name_is_known_by_its_values(tables, tmp_path):
    genes, _ = tables["log"]
    cohort = read_cohort(
        saved(genes.assign(AR=CLASSES, er=np.array(["neg", "pos"])[CLASSES]), tmp_path), label="er"
    )
    assert cohort.expression.columns.equals(genes.columns)
    assert cohort.samples["AR"].astype(int).tolist() == CLASSES.tolist()


@pytest.mark.parametrize("turn", [False, True])
@pytest.mark.parametrize("kind", ["counts", "log"])
def test_genes_with_odd_names_stay_even_at_the_end(tables, tmp_path, kind, turn):
    genes, _ = tables[kind]
    table = genes.drop(columns="SEPT2").assign(**dict(zip(ODD_GENES, genes.to_numpy().T[20:], strict=False)))
    measurements = read_measurements(saved(table.T.rename_axis("gene") if turn else table, tmp_path))
    assert measurements.expression.columns.tolist() == table.columns.tolist()


@pytest.mark.parametrize(
    "names",
    [
        ["Esr1", "Trp53", "Gata3", "Actb", "Olfr12", "H2-Ab1", "Ly6c1"],
        ["IL-6", "TNF-alpha", "IFN-gamma", "IL-10", "CXCL10", "GM-CSF", "Eotaxin"],
        ["PGR_expr", "ESR1_expr", "ERBB2_expr", "GATA3_expr", "MKI67_expr", "FOXA1_expr", "AR_expr"],
        ["alanine", "glycine", "serine", "lactate", "citrate", "glucose", "urea"],
    ],
    ids=["mouse", "proteins", "suffix", "metabolites"],
)
def test_a_table_may_have_its_own_kind_of_name(tables, tmp_path, names):
    genes = tables["log"][0].iloc[:, :7].set_axis(names, axis=1)
    path = saved(genes.assign(ER_percent=VARIABLES["ER_percent"]), tmp_path)
    found = read_measurements(path, genes_in="columns")
    assert_moved(found, genes, "log", ["ER_percent"])


def test_a_column_that_may_be_either_is_kept_and_named(tables, tmp_path):
    genes, _ = tables["log"]
    measurements = read_measurements(saved(genes.assign(QXZ=genes["ACTB"]), tmp_path))
    assert "QXZ" in measurements.expression
    assert any("Kept" in notice and "QXZ" in notice for notice in measurements.notices)


@pytest.mark.parametrize("samples", [1, 3, 20])
def test_small_real_panels_keep_every_gene(tmp_path, samples):
    expression = load_cohort("tcga_brca").expression
    for seed in range(15):
        panel = expression.sample(samples, random_state=seed).sample(12, axis=1, random_state=seed)
        found = read_measurements(saved(panel, tmp_path), genes_in="columns")
        assert found.expression.columns.tolist() == panel.columns.tolist()


@pytest.mark.parametrize("name", ["aml_bullinger", "colon_alon", "lung_lazar_mirna", "riboflavin", "gse3143"])
def test_real_cohorts_with_samples_in_rows_keep_every_gene(shared, tmp_path, name):
    table = pd.read_csv(shared / "cohorts" / name / "expression.tsv.gz", sep="\t", index_col=0).T[:SAMPLES]
    found = read_measurements(saved(table.rename_axis("sample").assign(Ki67=VARIABLES["Ki67"]), tmp_path))
    assert found.expression.columns.tolist() == table.columns.tolist()


def test_a_command_prints_the_scale(tables, tmp_path, capsys):
    path = saved(tables["log"][0].assign(ER_percent=VARIABLES["ER_percent"], er=CLASSES), tmp_path)
    main(["audit", str(path), "--label", "er"])
    assert "as log values" in capsys.readouterr().err
