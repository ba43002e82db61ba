"""Pair a table's sample ids with a sheet's, however each program has spelled them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from plat_core.data.labels import plain_form

_ENDINGS = re.compile(
    r"(?i)([._]?(Aligned|ReadsPerGene)\..*|(\.(sorted|markdup|dedup|htseq|counts?|genes|results|quant|rna_seq"
    r"|augmented_star_gene_counts|bam|sam|cram|cel|sf|tab|tsv|csv|txt|xlsx?|ods|gct|h5ad|parquet"
    r"|gz|bz2|xz|zip|zst))+)$"
)
_MEASURE = re.compile(r"(?i)^(counts?|[rf]pkm|[tc]pm)[._ ]|[._ ](counts?|[rf]pkm|[tc]pm)$")
_BARCODE = re.compile(r"tcga-\w{2}-\w{4}(-\d\d.*)?")
_NUMBER = re.compile(r"x?0*(\d+)(\.0)?")
_SEPARATORS = str.maketrans("._ ", "---")
_PATIENT_LENGTH = 12
_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Pairing:
    """For the position of each table id that was found, the position of the sheet's id.

    Attributes
    ----------
    exact, respelled : dict
        The ids are the same, or differ only in how they are written.
    by_barcode : dict
        One TCGA barcode is the start of the other.
    normals : list of int
        Normal tissue from patients whom the sheet lists, which does not take the label of their tumour.
    """

    exact: dict[int, int]
    respelled: dict[int, int]
    by_barcode: dict[int, int]
    normals: list[int]

    @property
    def merit(self) -> float:
        """How well the ids fit. A patient's barcode fits more samples than their own ids, but says less."""
        return len(self.exact) + 0.99 * len(self.respelled) + 0.45 * len(self.by_barcode)


def pair_ids(table_ids: Sequence[str], sheet_ids: Sequence[str]) -> Pairing:
    """Match by ever looser rules. A loose match counts only where it is the only one on both sides."""
    first_place = {name: place for place, name in reversed(list(enumerate(sheet_ids))) if name}
    exact = {place: first_place[name] for place, name in enumerate(table_ids) if name in first_place}
    respelled: dict[int, int] = {}
    for table_forms, sheet_form in _RULES:
        taken = {*exact.values(), *respelled.values()}
        left = [place for place in range(len(table_ids)) if place not in exact and place not in respelled]
        if not left or len(taken) == len(first_place):
            break
        free = _unambiguous(
            (sheet_form(name), place) for name, place in first_place.items() if place not in taken
        )
        hits = (
            (next((free[form] for form in table_forms(table_ids[place]) if form in free), -1), place)
            for place in left
        )
        respelled |= {place: row for row, place in _unambiguous(hits).items() if row >= 0}
    left = [place for place in range(len(table_ids)) if place not in exact and place not in respelled]
    return Pairing(
        exact, respelled, *_pair_barcodes({place: table_ids[place] for place in left}, first_place)
    )


def loose_form(name: str) -> str:
    """An id without what R and spreadsheets change: case, separators, an X or zeros before a number."""
    form = plain_form(name)
    if number := _NUMBER.fullmatch(form):
        return number[1]
    return (form[1:] if form[:1] == "x" and form[1:2].isdecimal() else form).translate(_SEPARATORS)


def is_file_name(name: str) -> bool:
    return _ENDINGS.search(name) is not None


def short_names(ids: Sequence[str]) -> list[str]:
    """Name samples that are paths after their files or, where those share a name, their folders."""
    if not all(map(is_file_name, ids)):
        return list(ids)
    parts = [_path_parts(name) for name in ids]
    for depth in range(min(map(len, parts), default=0)):
        found = [each[depth] for each in parts]
        if len(set(found)) == len(found) and not {"", "quant", "abundance"} & set(found):
            return found
    return list(ids)


def _path_parts(path: str) -> list[str]:
    """The file's name without its endings, and then its folders from the inside out."""
    return re.split(r"[/\\]", _ENDINGS.sub("", path))[::-1]


def _file_forms(path: str) -> list[str]:
    if not is_file_name(path):
        return []
    name = re.split(r"[/\\]", path)[-1]
    parts = [loose_form(part) for part in (path, name, *_path_parts(path)[:3])]
    # BR01_S1_L001.bam belongs to BR01.
    words = parts[2].split("-")
    return [*parts, *(loose_form("-".join(words[:count])) for count in range(len(words) - 1, 0, -1))]


def _file_form(name: str) -> str:
    return loose_form(_path_parts(name)[0] if is_file_name(name) else name)


_RULES: list[tuple[Callable[[str], list[str]], Callable[[str], str]]] = [
    (lambda name: [plain_form(name)], plain_form),
    (lambda name: [loose_form(name)], loose_form),
    # R's make.names
    (lambda name: [re.sub(r"^X(?=[\d.])", "", name)], lambda name: re.sub(r"[^\w.]", ".", name)),
    (_file_forms, loose_form),
    (lambda name: [_file_form(name)], _file_form),
    (lambda name: [loose_form(_MEASURE.sub("", name))], loose_form),
]


def _unambiguous(pairs: Iterable[tuple[_Key, int]]) -> dict[_Key, int]:
    pairs = list(pairs)
    counts = Counter(key for key, _ in pairs)
    return {key: value for key, value in pairs if counts[key] == 1 and key != ""}


def _pair_barcodes(table_ids: dict[int, str], sheet_ids: dict[str, int]) -> tuple[dict[int, int], list[int]]:
    codes = {place: code for place, name in table_ids.items() if _BARCODE.fullmatch(code := _file_form(name))}
    if not codes:
        return {}, []
    listed = {code: row for name, row in sheet_ids.items() if _BARCODE.fullmatch(code := loose_form(name))}
    longer = _unambiguous(
        (start, row)
        for code, row in listed.items()
        for start in _starts(code)
        if len(start) > _PATIENT_LENGTH or not _is_normal(code)
    )
    paired, normals = {}, []
    for place, code in codes.items():
        start = next((start for start in _starts(code) if start in listed), None)
        if start is None:
            if code in longer:
                paired[place] = longer[code]
        elif len(start) == _PATIENT_LENGTH and _is_normal(code):
            normals.append(place)
        else:
            paired[place] = listed[start]
    return paired, normals


def _starts(barcode: str) -> list[str]:
    """The barcodes of the plate, portion, vial, sample and patient that a barcode lies within."""
    return [barcode[:length] for length in (25, 20, 19, 16, 15, _PATIENT_LENGTH) if length < len(barcode)]


def _is_normal(barcode: str) -> bool:
    """Sample types 01 to 09 are tumours, 10 to 19 normal tissue and 20 to 29 controls."""
    return barcode[13:14] in ("1", "2")
