import gseapy
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from plat_core import InputError, enrich
from plat_core.data.gene_ids import map_genes
from plat_core.data.gene_sets import load_library
from plat_core.enrichment import (
    collapse_terms,
    compare_lists,
    enrich_list,
    gene_term_network,
    prepare_background,
    term_title,
)

PROBES = [f"probe_{number}" for number in range(700)]


@pytest.fixture(scope="module")
def measured(breast):
    return map_genes(breast.expression.columns).table.dropna().drop_duplicates("symbol")


@pytest.fixture(scope="module")
def markers(breast, measured):
    correlation = breast.expression[measured.index].corrwith((breast.labels == "Positive").astype(float))
    return measured.loc[correlation.nlargest(100).index]


def test_p_values_equal_gseapys(measured, markers):
    genes, background = markers["symbol"].tolist(), measured["symbol"].tolist()
    sets = dict(load_library("wikipathways").sets)
    theirs = gseapy.enrich(genes, sets, background=background, no_plot=True).results
    both = enrich(genes, background, "wikipathways").merge(theirs, left_on="term", right_on="Term")
    assert len(both) > 50
    np.testing.assert_allclose(both["p_value"], both["P-value"], rtol=1e-8)
    assert both["genes"].map(set).equals(both["Genes"].str.split(";").map(set))


@given(st.sets(st.sampled_from(PROBES[:90]), min_size=1), st.integers(10, 90), st.integers(90, 700))
def test_p_values_equal_fishers(genes, set_size, total):
    row = enrich(sorted(genes), PROBES[:total], {"set": PROBES[:set_size]}).iloc[0]
    hits = len(genes & set(PROBES[:set_size]))
    counts = [[hits, len(genes) - hits], [set_size - hits, total - set_size - len(genes) + hits]]
    assert row["p_value"] == pytest.approx(stats.fisher_exact(counts, alternative="greater").pvalue, rel=1e-8)
    assert row["fold_enrichment"] == pytest.approx(hits / len(genes) / (set_size / total))


def test_the_correction_runs_over_every_set_of_10_to_500_measured_genes():
    sets = {str(size): PROBES[-size:] for size in (9, 10, 500, 501)}
    sets |= {"hit": PROBES[:20], "mostly unmeasured": PROBES[:5] + list("abcdefghij")}
    table = enrich(PROBES[:8], PROBES, sets)
    assert table["term"].tolist() == ["hit", "10", "500"]
    np.testing.assert_allclose(table["fdr"], stats.false_discovery_control(table["p_value"]))


def test_oestrogen_response_leads_for_er_markers(measured, markers):
    assert enrich(markers.index, measured.index, "hallmark")["term"][0].startswith(
        "HALLMARK_ESTROGEN_RESPONSE"
    )


@pytest.mark.parametrize("size", [15, 100])
def test_few_random_lists_get_a_term(measured, size):
    background, random = prepare_background(measured.index), np.random.default_rng(0)
    lists = (random.choice(background.genes, size, replace=False) for _ in range(200))
    assert np.mean([enrich_list(genes, background)["fdr"][0] < 0.05 for genes in lists]) <= 0.05


UNKNOWN = [f"LOC9{number:08d}" for number in range(10_000)]


@pytest.mark.parametrize("library", ["hallmark", "go_bp"])
def test_unrecognised_names_change_no_number(measured, markers, library):
    expected = enrich(markers.index, measured.index, library)
    found = enrich([*markers.index, *UNKNOWN[:20]], [*UNKNOWN, *measured.index], library)
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("own_names", [False, True])
def test_few_random_lists_get_a_term_when_most_names_are_unrecognised(measured, own_names):
    random, genes = np.random.default_rng(0), PROBES if own_names else measured.index.tolist()
    sets = {f"set {number}": random.choice(genes, 60, replace=False) for number in range(12)}
    background = prepare_background([*genes, *UNKNOWN], sets if own_names else "hallmark")
    lists = (random.choice(genes, 100, replace=False) for _ in range(200))
    assert np.mean([enrich_list(listed, background)["fdr"][0] < 0.05 for listed in lists]) <= 0.05
    assert background.size == len(genes)


def test_a_gmts_own_names_count_beside_known_genes(measured):
    sets = {"mine": [*measured.index[:15], *UNKNOWN[:5]]}
    row = enrich(UNKNOWN[:10], [*measured.index, *UNKNOWN], sets).iloc[0]
    assert row[["overlap", "list_size", "set_size", "background_size"]].tolist() == [
        5,
        5,
        20,
        len(measured) + 5,
    ]


@pytest.mark.parametrize(
    ("listed", "all_genes"), [("ensembl", "ensembl"), ("entrez", "symbol"), ("symbol", "entrez")]
)
def test_the_kind_of_id_makes_no_difference(measured, markers, listed, all_genes):
    expected = enrich(markers["symbol"], measured["symbol"], "hallmark")
    pd.testing.assert_frame_equal(enrich(markers[listed], measured[all_genes], "hallmark"), expected)


def test_probes_of_one_gene_count_once(measured, markers):
    symbols = {f"{gene}_{copy}_at": gene for gene in measured["symbol"] for copy in (1, 2)}
    listed = [f"{gene}_{copy}_at" for gene in markers["symbol"] for copy in (1, 2)]
    expected = enrich(markers["symbol"], measured["symbol"], "hallmark")
    pd.testing.assert_frame_equal(enrich(listed, symbols, "hallmark", symbols=symbols), expected)


def test_an_empty_list_finds_nothing(measured):
    assert (enrich([], measured.index, "hallmark")["fdr"] == 1).all()


@pytest.mark.parametrize(
    ("genes", "background", "library", "message"),
    [
        (PROBES[:9], PROBES, "hallmark", "0% of their names were recognised.*probe table"),
        (["ESR1"], PROBES, {"set": PROBES[:20]}, r"None of the listed genes \(ESR1\)"),
        (["ESR1"], 20_000, "hallmark", "must be a list of gene names"),
        ("ESR1", PROBES, "hallmark", "must be a list of gene names"),
    ],
)
def test_lists_that_cannot_be_tested_say_why(genes, background, library, message):
    with pytest.raises(InputError, match=message):
        enrich(genes, background, library)


@pytest.fixture
def families():
    sets = {"child": PROBES[:12], "parent": PROBES[:40], "other": PROBES[100:130], "missed": PROBES[200:220]}
    return prepare_background(PROBES, sets)


def test_terms_on_the_same_genes_are_collapsed(families):
    collapsed = collapse_terms(enrich_list(PROBES[:13] + PROBES[100:105], families))
    assert collapsed.set_index("term")["similar_terms"].to_dict() == {"child": ["parent"], "other": []}
    assert collapse_terms(enrich_list([], families)).empty


def test_a_comparison_tests_each_lists_terms_in_every_list(families):
    comparison = compare_lists({"one": PROBES[:10], "two": PROBES[100:110], "none": []}, families)
    overlaps = comparison.pivot(index="term", columns="list", values="overlap")
    assert overlaps.T.to_dict() == {
        "child": {"none": 0, "one": 10, "two": 0},
        "other": {"none": 0, "one": 0, "two": 10},
    }


def test_the_network_puts_genes_beside_their_own_term(families):
    network = gene_term_network(collapse_terms(enrich_list(PROBES[:8] + PROBES[100:105], families)))
    names, points = network.nodes["name"].to_numpy(), network.nodes[["x", "y"]].to_numpy()
    expected = {("child", gene) for gene in PROBES[:8]} | {("other", gene) for gene in PROBES[100:105]}
    assert set(map(tuple, names[network.links])) == expected
    for term, gene in network.links:
        assert np.linalg.norm(points[:2] - points[gene], axis=1).argmin() == term


def test_only_the_bundled_libraries_names_are_tidied():
    terms = ["HALLMARK_E2F_TARGETS", "DNA repair (GO:0006281)", "MY_SET", "=SUM(1)"]
    assert list(map(term_title, terms)) == ["E2F targets", "DNA repair", "MY_SET", "=SUM(1)"]
