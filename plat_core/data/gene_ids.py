"""Turn whatever a file calls its genes into current human symbols."""

import lzma
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from plat_core.paths import ASSETS

Species = Literal["human", "mouse"]

_IDS = ["symbol", "entrez", "ensembl"]
_ENSEMBL = re.compile(r"ENS(?:MUS)?G\d{11}", re.IGNORECASE)
_COMPOUND = re.compile(r"\s*[|()]\s*")


@dataclass(frozen=True, kw_only=True, eq=False)
class GeneMapping:
    """What a list of names stands for.

    Attributes
    ----------
    table : DataFrame indexed by the given names, in order
        The human gene's current ``symbol``, ``entrez`` and ``ensembl`` ids, missing where unknown.
    species : {"human", "mouse"}
        Mouse genes are given as their human orthologs.
    """

    table: pd.DataFrame
    species: Species

    @property
    def matched_share(self) -> float:
        return float(self.table["symbol"].notna().mean()) if len(self.table) else 0.0


def map_genes(genes: Sequence[str], symbols: Mapping[str, str] | None = None) -> GeneMapping:
    """Match gene names of any common kind, in any letter case, to current human symbols.

    A name may be an Ensembl id (with or without a version), an Entrez id, a symbol, or a compound such as
    ``TP53|7157``. A symbol is read as approved, else as previous, else as an alias that one gene alone has.

    Parameters
    ----------
    genes : sequence of str
    symbols : mapping, optional
        Symbols that a file or a probe table gave beside the names.
    """
    names = [str(gene) for gene in genes]
    found, species = _resolve(names)
    if symbols:
        given, given_species = _resolve([symbols.get(name, "") for name in names])
        agreement = [own == other for own, other in zip(found, given, strict=True) if own and other]
        # Numbered probes look like Entrez ids, and give themselves away by contradicting their symbols.
        if any(given) and sum(agreement) <= len(agreement) / 2:
            found, species = given, given_species
        else:
            found = [own or other for own, other in zip(found, given, strict=True)]
    human = _human_genes()
    rows = human.index.get_indexer(found)
    values = np.column_stack([human[column].to_numpy()[rows] for column in _IDS])
    values[(rows < 0)[:, None] | (values == "")] = None
    table = pd.DataFrame(values, index=pd.Index(names, name="gene"), columns=_IDS)
    return GeneMapping(table=table, species=species)


def human_symbols(*, coding: bool) -> np.ndarray:
    """The approved symbols of the genes that code for a protein, or of those that do not."""
    human = _human_genes()
    return human["symbol"].to_numpy()[(human["biotype"] == "protein_coding").to_numpy() == coding]


def _resolve(names: list[str]) -> tuple[list[str | None], Species]:
    exact = list(map(_approved().get, names))
    readings = [_readings(name) for name, symbol in zip(names, exact, strict=True) if not symbol]
    species = _species(readings, exactly_human=len(names) - len(readings))
    # Renamed mouse genes mostly kept step with their human namesakes; aliases match only by accident.
    tables = (_approved, _previous, _aliases) if species == "human" else (_orthologs, _approved, _previous)
    others = (_look_up(keys, tables) for keys in readings)
    return [symbol or next(others) for symbol in exact], species


def _look_up(keys: list[str], tables: Iterable[Callable[[], dict[str, str]]]) -> str | None:
    for table in tables:
        for key in keys:
            if symbol := table().get(key.upper()):
                return symbol
    return None


def _readings(name: str) -> list[str]:
    """The ids that a name may hold, the most lasting first."""
    if name.isalnum():
        return [name]
    parts = [part for part in _COMPOUND.split(name.strip()) if part]
    numbers = [number for part in parts if (number := part.removesuffix(".0")).isdecimal()]
    # R writes HLA-A as HLA.A, and other programs as HLA_A.
    return [*_ENSEMBL.findall(name), *numbers, *parts, *(re.sub("[._]", "-", part) for part in parts)]


def _species(readings: list[list[str]], *, exactly_human: int) -> Species:
    """Let the names vote. Most symbols exist in both species, and then their capitals tell."""
    keys = [key for keys in readings for key in keys]
    approved = _approved()
    human = exactly_human + sum(key in approved for key in keys)
    if human >= len(keys):
        return "human"
    orthologs = _orthologs()
    mouse = 0
    for key in keys:
        if (capitals := key.upper()) in approved:
            mouse += capitals in orthologs and key != capitals and key[0].isupper()
            human += key.islower()
        else:
            mouse += capitals in orthologs
    return "mouse" if mouse > human else "human"


def _read_table(name: str, columns: list[str]) -> pd.DataFrame:
    text = lzma.decompress((ASSETS / "gene_ids" / name).read_bytes()).decode()
    cells = np.array(text.removesuffix("\n").replace("\n", "\t").split("\t"), dtype=object)
    return pd.DataFrame(cells.reshape(-1, len(columns))[1:], columns=columns, dtype=object)


@cache
def _human_genes() -> pd.DataFrame:
    columns = ["symbol", "hgnc", "entrez", "ensembl", "previous", "aliases", "biotype"]
    table = _read_table("hgnc.tsv.xz", columns)
    return table.set_axis(pd.Index(table["symbol"].to_numpy(), dtype=object))


@cache
def _approved() -> dict[str, str]:
    human = _human_genes()
    symbols = human["symbol"].tolist()
    lookup = dict(zip(map(str.upper, symbols), symbols, strict=True))
    for column in ("entrez", "ensembl"):
        lookup.update(zip(human[column].tolist(), symbols, strict=True))
    del lookup[""]
    return lookup


@cache
def _previous() -> dict[str, str]:
    lookup = {}
    for name, symbols in _bearers("previous").items():
        # QARS was a name of both QARS1 and EPRS1, and a renaming usually keeps the stem.
        heirs = symbols if len(symbols) == 1 else [symbol for symbol in symbols if symbol.startswith(name)]
        if len(heirs) == 1:
            lookup[name] = heirs[0]
    return lookup


@cache
def _aliases() -> dict[str, str]:
    return {name: symbols[0] for name, symbols in _bearers("aliases").items() if len(set(symbols)) == 1}


def _bearers(column: str) -> dict[str, list[str]]:
    """The genes that bear each of the other names in a column."""
    human = _human_genes()
    bearers = defaultdict(list)
    for symbol, names in zip(human["symbol"].tolist(), human[column].tolist(), strict=True):
        for name in names.upper().split("|"):
            # A bare number is an Entrez id, and NaN is more often a blank cell than the sodium channel.
            if name not in ("", "NA", "NAN") and not name.isdecimal():
                bearers[name].append(symbol)
    return bearers


@cache
def _orthologs() -> dict[str, str]:
    """Each mouse id's human gene: of several, its namesake, or else the one described first."""
    pairs = _read_table("mouse_orthologs.tsv.xz", ["human", "human_entrez", "symbol", "entrez", "ensembl"])
    approved = _approved()
    ranked = sorted(
        (human.upper() != symbol.upper(), int(human_entrez), approved[human_entrez], symbol.upper(), *ids)
        for human, human_entrez, symbol, *ids in pairs.to_numpy().tolist()
        if human_entrez in approved
    )
    return {key: human for _, _, human, *keys in reversed(ranked) for key in keys if key}
