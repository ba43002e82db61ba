import pytest
from hypothesis import given
from hypothesis import strategies as st

from plat_core.data.gene_ids import map_genes


def symbols_of(genes, symbols=None):
    return map_genes(genes, symbols).table["symbol"].fillna("").tolist()


@pytest.mark.parametrize(
    "name",
    ["TP53", "tp53", " TP53 ", "7157", "7157.0", "ENSG00000141510", "ensg00000141510.17", "TP53|7157",
     "?|7157", "ENSG00000141510.17|TP53", "ENSG00000141510_TP53", "TP53 (7157)", "LFS1"],
)  # fmt: skip
def test_every_kind_of_name_finds_the_gene(name):
    assert map_genes([name]).table.loc[name].tolist() == ["TP53", "7157", "ENSG00000141510"]


def test_approved_symbols_win_over_previous_ones_and_those_over_aliases():
    # MET is an alias of other genes, QARS was a symbol of two, and ER is an alias of two.
    names = ["MET", "SEPT1", "QARS", "HER2", "C8ORF88", "HLA.A", "ER", "nan", ""]
    assert symbols_of(names) == ["MET", "SEPTIN1", "QARS1", "ERBB2", "C8orf88", "HLA-A", "", "", ""]


def test_an_entrez_id_overrules_the_symbol_beside_it():
    assert symbols_of(["MET|8731"]) == ["RNMT"]


@pytest.mark.parametrize(
    "names",
    [["Trp53", "Ccl3", "H2-K1"], ["TRP53", "CCL3", "H2-K1"], ["22059", "20302", "14972"],
     ["ENSMUSG00000059552.3", "ENSMUSG00000000982", "ENSMUSG00000061232"]],
)  # fmt: skip
def test_mouse_genes_become_their_orthologs(names):
    assert map_genes(names).species == "mouse"
    assert symbols_of(names) == ["TP53", "CCL3", "HLA-A"]


def test_the_species_is_that_of_the_list_as_a_whole():
    assert map_genes(["ESR1", "PGR", "Gapdh"]).species == "human"
    assert map_genes(["esr1", "pgr", "gapdh"]).species == "human"
    assert map_genes(["Esr1", "Pgr", "GAPDH"]).species == "mouse"


def test_numbered_probes_are_not_taken_for_entrez_ids():
    assert symbols_of(["1", "2", "9"], {"1": "ESR1", "2": "HER2"}) == ["ESR1", "ERBB2", ""]


def test_ids_and_the_symbols_beside_them_fill_each_others_gaps():
    symbols = {"ENSG00000141510": "TP53", "ENSG00000091831": "mistyped", "ENSG99999999999": "PGR"}
    assert symbols_of(list(symbols), symbols) == ["TP53", "ESR1", "PGR"]


def test_nearly_all_symbols_of_a_real_cohort_match(breast):
    assert map_genes(breast.expression.columns).matched_share > 0.98


@given(st.lists(st.text(max_size=12), max_size=8))
def test_any_names_come_back_in_order(names):
    mapping = map_genes(names)
    assert mapping.table.index.tolist() == names
    assert 0 <= mapping.matched_share <= 1
