import pytest

from plat_core import InputError
from plat_core.data.gene_sets import load_library, read_gmt

TEXT = "Réponse aux œstrogènes\tà décrire\tESR1\tPGR\nGrowth, late\t\tMKI67\n"
SETS = {"Réponse aux œstrogènes": ["ESR1", "PGR"], "Growth, late": ["MKI67"]}


def test_bundled_libraries_have_their_documented_sizes():
    sizes = {"go_bp": 6399, "hallmark": 50, "reactome": 1270, "wikipathways": 573, "signatures": 2959}
    assert {name: len(load_library(name).sets) for name in sizes} == sizes


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\t\t\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        f"My sets\n# made\tby\thand\n\n{TEXT}{TEXT}".encode(),
        TEXT.replace("Growth, late", '"Growth, late"').encode(),
        TEXT.replace("ESR1", "ESR1,1.0").encode(),
    ],
)
def test_gmt_files_read_alike_however_they_were_saved(content):
    assert read_gmt(content, title="mine.gmt").sets == SETS


def test_different_sets_of_one_name_are_both_kept():
    assert read_gmt(b"A\t\tX\nA\t\tY\n", title="mine.gmt").sets == {"A": ["X"], "A (2)": ["Y"]}


@pytest.mark.parametrize(
    "content", [b"", b"A,,ESR1,PGR\n", b"<!DOCTYPE html>\n<p>\ta\tb\n", bytes(range(256))]
)
def test_other_files_are_refused_with_the_layout(content):
    with pytest.raises(InputError, match=r"mine\.gmt is not a GMT file.*tabs"):
        read_gmt(content, title="mine.gmt")


def test_an_edited_file_is_read_again(tmp_path):
    path = tmp_path / "mine.gmt"
    for gene in ("ESR1", "PGR1"):
        path.write_text(f"A\t\t{gene}\n")
        assert load_library(path).sets == {"A": [gene]}


def test_unknown_and_absent_libraries_say_what_to_do():
    with pytest.raises(InputError, match="Choose from hallmark"):
        load_library("KEGG_2019")
    with pytest.raises(InputError, match="plat download disgenet"):
        load_library("disgenet")


def test_a_library_as_enrichr_serves_it(shared):
    library = load_library(shared / "public_files" / "enrichr" / "GO_Biological_Process_2021.gmt")
    symbols = library.membership[1]["symbol"]
    assert len(library.sets) == 6036
    assert symbols["C8ORF88"] == "C8orf88"
    assert symbols.notna().mean() > 0.99


def test_a_set_given_as_one_text_is_not_read_as_letters():
    with pytest.raises(InputError, match="mine is one text"):
        load_library({"mine": "ESR1 PGR"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_set_keeps_the_letters_of_its_name(encoding):
    content = "Réponse aux œstrogènes\t\tESR1\tGREB1\nGröße\t\tTP53\n".encode(encoding)
    assert list(read_gmt(content, title="own").sets) == ["Réponse aux œstrogènes", "Größe"]
