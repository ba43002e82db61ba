"""Libraries of gene sets: bundled, downloaded, or the user's own GMT files."""

import csv
import io
import lzma
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from plat_core.data.gene_ids import map_genes
from plat_core.errors import InputError, name_some
from plat_core.paths import ASSETS, home_folder, user_path

_MSIGDB = "MSigDB 7.5.1, Broad Institute, MIT and the Regents of the University of California (CC BY 4.0)"
_WEIGHT = re.compile(r",-?[\d.]+$")


@dataclass(frozen=True)
class KnownLibrary:
    """A library that has a name. One with an ``enrichr_name`` may not be shipped, and is downloaded."""

    title: str
    credit: str
    enrichr_name: str | None = None


LIBRARIES = {
    "hallmark": KnownLibrary("Hallmark", _MSIGDB),
    "go_bp": KnownLibrary("GO biological process", "Gene Ontology Consortium, September 2024 (CC BY 4.0)"),
    "reactome": KnownLibrary("Reactome", f"Reactome, through {_MSIGDB}"),
    "wikipathways": KnownLibrary("WikiPathways", f"WikiPathways, through {_MSIGDB}"),
    "signatures": KnownLibrary("Published signatures", _MSIGDB),
    "kegg": KnownLibrary("KEGG 2021 Human", "Kanehisa Laboratories, through Enrichr", "KEGG_2021_Human"),
    "disgenet": KnownLibrary("DisGeNET", "DisGeNET, through Enrichr", "DisGeNET"),
}
BUNDLED_LIBRARIES = tuple(name for name, known in LIBRARIES.items() if not known.enrichr_name)


@dataclass(frozen=True, kw_only=True, eq=False)
class Library:
    """Named sets of genes. ``lines`` holds each set's genes as the source wrote them, parted by tabs."""

    title: str
    lines: Mapping[str, str]
    credit: str = ""

    @cached_property
    def sets(self) -> dict[str, list[str]]:
        return {term: line.split("\t") for term, line in self.lines.items()}

    @cached_property
    def membership(self) -> tuple[sparse.csr_array, pd.DataFrame]:
        """A genes × sets matrix of booleans, and each row's current symbol, indexed by its written name."""
        # Arrow numbers half a million names without making a Python string of each.
        from pyarrow import array, compute

        sets = compute.split_pattern(array(list(self.lines.values()), "string"), "\t")
        numbered = sets.flatten().dictionary_encode()
        columns, genes = np.array(numbered.indices), numbered.dictionary.to_pylist()
        matrix = sparse.csr_array(
            (np.ones(len(columns), dtype=bool), columns, np.array(sets.offsets)),
            shape=(len(sets), len(genes)),
        )
        return matrix.T.tocsr(), map_genes(genes).table


LibrarySource = str | Path | Mapping[str, Iterable[str]] | Library
"""A library's name, the path of a GMT file, or the sets themselves."""


def load_library(source: LibrarySource) -> Library:
    """Open a library. Nothing is downloaded here."""
    if isinstance(source, Library):
        return source
    if isinstance(source, Mapping):
        if unlisted := [term for term, genes in source.items() if isinstance(genes, str)]:
            raise InputError(f"Each gene set must be a list of names, and {name_some(unlisted)} is one text.")
        lines = {str(term): "\t".join(map(str, genes)) for term, genes in source.items()}
        return Library(title="Your gene sets", lines=lines)
    if source in BUNDLED_LIBRARIES:
        return _bundled(str(source))
    if isinstance(source, str) and source in LIBRARIES:
        path, known = library_path(source), LIBRARIES[source]
        if not path.is_file():
            raise InputError(
                f"{known.title} is not on this computer yet. Run `plat download {source}`, "
                "or give the path of a GMT file."
            )
        return read_gmt(path.read_bytes(), title=known.title, credit=known.credit)
    path = user_path(source)
    if not path.is_file():
        raise InputError(
            f"There is no library or file called {str(source)!r}. "
            f"Choose from {', '.join(LIBRARIES)}, or give the path of a GMT file."
        )
    return read_gmt(path.read_bytes(), title=path.name)


def library_path(name: str) -> Path:
    """Where a named library lies, or will lie once it is downloaded."""
    if name in BUNDLED_LIBRARIES:
        return ASSETS / "gene_sets" / f"{name}.gmt.xz"
    return home_folder("downloads") / f"{name}.gmt"


def library_of(gene_set: str) -> str:
    """The name of the bundled library that holds a gene set."""
    for name in BUNDLED_LIBRARIES:
        if gene_set in _bundled(name).lines:
            return name
    raise InputError(
        f"No bundled library has a gene set called {gene_set!r}. Give a full name, like HALLMARK_HYPOXIA."
    )


@lru_cache(maxsize=4)
def read_gmt(content: bytes, *, title: str, credit: str = "") -> Library:
    """Read a GMT file's bytes: on each line a set's name, a description and its genes, parted by tabs."""
    # The simulator imports this module, and must do without charset-normalizer.
    from plat_core.data.encoding import encoding_of

    text = content.decode(encoding_of(content)).removeprefix("\ufeff")
    sets: dict[str, str] = {}
    for line in io.StringIO(text, newline=None):
        term, *rest = _cells(line.rstrip("\n"))
        # Enrichr writes a weight after each gene in some libraries.
        genes = "\t".join(_WEIGHT.sub("", gene) if "," in gene else gene for gene in rest[1:] if gene)
        if not term or not genes or term.startswith("#"):
            continue
        name, copy = term, 1
        while sets.get(name, genes) != genes:
            copy += 1
            name = f"{term} ({copy})"
        sets[name] = genes
    if not sets or text.lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError(
            f"{title} is not a GMT file. Each line needs a set's name, a description (which may be empty) "
            "and then its genes, all parted by tabs."
        )
    return Library(title=title, lines=sets, credit=credit)


def _cells(line: str) -> list[str]:
    # Spreadsheets quote some cells. A line at a time, so that a stray quote cannot swallow the next sets.
    quoted = '"' in line and line.count('"') % 2 == 0
    cells = next(csv.reader([line], delimiter="\t")) if quoted else line.split("\t")
    return [cell.strip() for cell in cells]


@cache
def _bundled(name: str) -> Library:
    lines = lzma.decompress(library_path(name).read_bytes()).decode().splitlines()
    sets = {term: genes for term, _, genes in (line.split("\t", 2) for line in lines)}
    return Library(title=LIBRARIES[name].title, lines=sets, credit=LIBRARIES[name].credit)
