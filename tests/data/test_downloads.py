import pytest

from plat_core import InputError, enrich
from plat_core.cli import main
from plat_core.data import downloads, limits
from plat_core.data.downloads import library_download
from plat_core.data.gene_sets import load_library
from plat_core.data.public import load_public, public_download, public_sheet
from tests.mirror import GEO, KEGG, TOIL, serve_mirror

FAULTS = ["html", "empty", "cut", "cut without length", "error", "silence"]


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    with serve_mirror() as server:
        monkeypatch.setenv("PLAT_MIRROR", server.address)
        monkeypatch.setenv("PLAT_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


def cached(tmp_path):
    return sorted(path.name for path in (tmp_path / "downloads").iterdir())


def test_a_library_is_fetched_once_and_no_gene_is_sent(mirror, capsys):
    assert main(["download", "KEGG_2021_Human"]) == 0
    assert f"{len(mirror.files[KEGG]) / 1000:.1f} kB" in capsys.readouterr().out
    asked = len(mirror.requests)
    assert main(["download", "kegg"]) == 0
    sets = load_library("hallmark").sets
    background = [gene for genes in sets.values() for gene in genes]
    assert enrich(sets["HALLMARK_HYPOXIA"][:30], background, "kegg")["term"][0] == "Hallmark_Hypoxia"
    assert mirror.requests == [KEGG] * asked


def test_progress_rises_to_the_end():
    shares = []
    public_download("tcga_target_gtex").fetch(lambda share, step: shares.append(share))
    assert shares == sorted(shares)
    assert shares[0] > 0
    assert shares[-1] == 1


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_library_leaves_nothing_and_says_how_to_load_a_file(mirror, tmp_path, monkeypatch, fault):
    mirror.faults[KEGG] = fault
    with monkeypatch.context() as patch, pytest.raises(InputError, match="GMT file"):
        patch.setattr(downloads, "TIMEOUT", 0.2)
        library_download("kegg").fetch()
    assert cached(tmp_path) == []
    mirror.faults.clear()
    library_download("kegg").fetch()
    assert len(load_library("kegg").sets) == 50


def test_no_network_is_named(mirror, tmp_path, capsys):
    mirror.shutdown()
    mirror.server_close()
    assert main(["download", "kegg"]) == 2
    assert "no network" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"no network.*GMT file"):
        library_download("kegg").fetch()
    assert cached(tmp_path) == []


@pytest.mark.parametrize("fault", FAULTS[:-1])
def test_a_failed_matrix_is_never_used(mirror, tmp_path, fault):
    mirror.faults[TOIL] = fault
    with pytest.raises(InputError, match="load it as your own data"):
        load_public("tcga_target_gtex")
    assert cached(tmp_path) == ["TcgaTargetGTEX_phenotype.txt.gz"]


def test_the_size_can_be_seen_without_downloading(mirror, tmp_path, capsys):
    assert main(["download", "GSE2034", "--size"]) == 0
    assert capsys.readouterr().out == f"GEO series GSE2034: {len(mirror.files[GEO]) / 1000:.1f} kB\n"
    assert cached(tmp_path) == []


def test_tumour_and_normal_come_from_the_phenotype_table():
    compendium = load_public("tcga_target_gtex")
    samples = compendium.samples
    assert samples.groupby(["tumour_or_normal", "_study"]).size().to_dict() == {
        ("Normal", "GTEX"): 12,
        ("Normal", "TCGA"): 4,
        ("Tumour", "TARGET"): 1,
        ("Tumour", "TCGA"): 17,
    }
    assert compendium.expression.shape == (34, 80)
    assert compendium.scale == "log"
    assert samples["patient"].nunique() == 16 + 6 + 1


def test_samples_are_chosen_before_loading():
    where = {"_primary_site": ["Breast"], "_study": ["TCGA", "GTEX"]}
    chosen = load_public("tcga_target_gtex", where=where)
    sheet = public_sheet("tcga_target_gtex")
    assert set(chosen.expression.index) == set(sheet.index[sheet[list(where)].isin(where).all(axis=1)])
    assert chosen.arguments[:4] == ["--cohort", "tcga_target_gtex", "--where", "_primary_site=Breast"]


def test_a_large_cohort_opens_again_from_the_binary_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LARGE_CELLS", 100)
    first, second = load_public("tcga_target_gtex"), load_public("tcga_target_gtex")
    assert second.expression.equals(first.expression)
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_the_full_breast_cohort_holds_primary_tumours_only():
    breast = load_public("tcga_brca_full")
    assert breast.expression.index.str[-3:].tolist() == ["-01"] * 16
    assert breast.samples["ER_Status_nature2012"].value_counts().to_dict() == {"Positive": 6, "Negative": 5}


def test_a_geo_series_brings_its_own_sheet():
    assert load_public("gse2034", where={"relapse": ["yes"]}).expression.shape == (10, 60)
    assert public_sheet("GSE2034")["relapse"].value_counts().tolist() == [10, 10]


@pytest.mark.parametrize(
    ("accession", "folder"), [("GSE1", "GSEnnn"), ("GSE999", "GSEnnn"), ("GSE96058", "GSE96nnn")]
)
def test_a_series_that_the_server_lacks_is_named(mirror, accession, folder):
    with pytest.raises(InputError, match=r"error 404.*several platforms"):
        load_public(accession)
    assert mirror.requests == [f"/geo/series/{folder}/{accession}/matrix/{accession}_series_matrix.txt.gz"]


@pytest.mark.parametrize("name", ["GSM12", "GSE12/..", "keg"])
def test_an_unknown_name_asks_no_server(mirror, capsys, name):
    assert main(["download", name]) == 2
    assert "Choose from kegg" in capsys.readouterr().err
    assert mirror.requests == []
