"""Join the sample sheet to a table's samples by id, and choose which of them to load."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from plat_core.data.cohort import SIMULATED_PREFIX
from plat_core.data.labels import find_column, plain_form
from plat_core.data.reading.ids import Pairing, is_file_name, loose_form, pair_ids, short_names
from plat_core.data.reading.names import is_heading
from plat_core.data.reading.sheet import Sheet
from plat_core.errors import InputError, name_some


@dataclass(frozen=True)
class Selection:
    """The rising positions of the samples to load, and what is known about each."""

    places: np.ndarray
    samples: pd.DataFrame
    notices: list[str] = field(default_factory=list)


Selector = Callable[[pd.DataFrame, str], Selection]
"""Takes what a table itself says about its samples, indexed by their ids, and the table's name."""


_Fit = tuple[Sheet, str, Pairing]


def select_all(described: pd.DataFrame, table_name: str) -> Selection:
    return Selection(np.arange(len(described)), described)


def select_samples(
    described: pd.DataFrame,
    table_name: str,
    *,
    sheets: Sequence[Sheet],
    id_column: str | None,
    where: Mapping[str, Sequence[str]],
    listed_only: bool,
) -> Selection:
    """Describe the samples by the best-fitting sheet, and keep those that have the values asked for."""
    ids = described.index
    if ids.empty:
        raise InputError(
            f"{table_name} holds no samples. Check that it is the expression table, and complete."
        )
    if "" in ids:
        raise InputError(
            f"Sample {list(ids).index('') + 1} in {table_name} has no id. Give it one, or remove it."
        )
    if ids.has_duplicates:
        raise InputError(
            f"More than one sample in {table_name} is called {name_some(ids[ids.duplicated()].unique())}. "
            "Give each its own id, or remove the repeats. If these are genes, say which way the table lies "
            "(--genes-in)."
        )
    if not sheets:
        selection = Selection(np.arange(len(ids)), described.set_axis(short_names(list(ids))))
    elif sheets[0].by_position:
        selection = _join_by_position(described, table_name, sheets[0])
    else:
        fit = _best_fit(ids.tolist(), table_name, sheets, id_column)
        selection = _join_by_id(described, table_name, *fit, listed_only=listed_only)
    for column, values in where.items():
        selection = _narrow(selection, column, values)
    return selection


def _join_by_position(described: pd.DataFrame, table_name: str, sheet: Sheet) -> Selection:
    if len(sheet.frame) != len(described):
        raise InputError(
            f"{sheet.name} has {len(sheet.frame):,} labels, but {table_name} has {len(described):,} samples. "
            "A CLS file needs one label for each sample, in the same order."
        )
    samples = _side_by_side(sheet.frame, described, short_names(list(described.index)))
    return Selection(np.arange(len(described)), samples, list(sheet.notices))


def _best_fit(ids: list[str], table_name: str, sheets: Sequence[Sheet], id_column: str | None) -> _Fit:
    """The sheet, the way round and the column whose ids fit the table's best."""
    fits = []
    for sheet in sheets:
        fits += (found := _fits(ids, sheet, id_column, most=30))
        header = sheet.rows[0]
        could_do_better = all(len(header) > pairing.merit for _, _, pairing in found)
        if could_do_better and pair_ids(ids, header).merit > min(1, len(ids) - 1):
            fits += _fits(ids, sheet.turned(), id_column, most=1)
    if id_column and not fits:
        find_column(sheets[0].columns, id_column)
    best = max(
        fits,
        key=lambda fit: (fit[2].merit, len(set(fit[0].columns[fit[1]])), len(fit[0].columns) > 1),
        default=None,
    )
    if best is None or not best[2].merit:
        sheet, column = best[:2] if best else (sheets[0], next(iter(sheets[0].columns)))
        listed = name_some(filter(None, sheet.columns[column]), most=3) or "none"
        raise InputError(
            f"No sample id is in both files. {table_name} has {name_some(short_names(ids), most=3)}, and "
            f"the column {column} of {sheet.name} has {listed}. "
            "Samples are joined by id, never by position, so use the same ids in both."
        )
    return best


def _fits(ids: list[str], sheet: Sheet, id_column: str | None, *, most: int) -> list[_Fit]:
    """Pair the ids with the sheet's ``most`` likeliest columns, or until one leaves nothing to better."""
    columns = sheet.id_columns()[:most]
    if id_column:
        columns = [name for name in sheet.columns if plain_form(name) == plain_form(id_column)]
    fits = []
    for column in columns:
        cells = sheet.columns[column]
        fits.append((sheet, column, pairing := pair_ids(ids, cells)))
        if len(pairing.exact) == len(ids) and len(set(cells)) == len(cells):
            break
    return fits


def _join_by_id(
    described: pd.DataFrame,
    table_name: str,
    sheet: Sheet,
    column: str,
    pairing: Pairing,
    *,
    listed_only: bool,
) -> Selection:
    ids, listed = short_names(described.index.tolist()), sheet.columns[column]
    pairs = dict(sorted((pairing.exact | pairing.respelled | pairing.by_barcode).items()))
    rows = sheet.frame.take(list(pairs.values()))
    matched = [listed[row] for row in pairs.values()]
    if len(set(listed)) < len(listed):
        _refuse_conflicts(sheet.frame[sheet.frame[column].isin(matched)], column, sheet.name)
    notices = list(sheet.notices)
    if sheet.worksheet:
        notices.append(f"Took the sample sheet from the worksheet {sheet.worksheet} of {sheet.name}.")
    for loose, how in (
        (pairing.respelled, "though spelled differently"),
        (pairing.by_barcode, "by TCGA barcode"),
    ):
        for place, row in list(loose.items())[:1]:
            notices.append(
                f"Matched {len(loose):,} ids to the sheet's column {column} {how}, such as "
                f"{described.index[place].rsplit('/', 1)[-1]} and {listed[row]}."
            )
    action = "Left out" if listed_only else "Kept, with empty cells for the sheet's columns,"
    if pairing.normals:
        notices.append(
            f"{action} {len(pairing.normals):,} normal-tissue samples, because the sheet describes patients "
            f"and their tumours: {name_some(ids[place] for place in pairing.normals)}."
        )
    if unlisted := [ids[place] for place in sorted(set(range(len(ids))) - {*pairs, *pairing.normals})]:
        if not is_heading(column) and loose_form(column) in map(loose_form, unlisted):
            raise InputError(
                f"{sheet.name} has no header: it starts with the sample {column}. Add a row of column names."
            )
        notices.append(
            f"{action} {len(unlisted):,} of {len(ids):,} samples that {sheet.name} does not list: "
            f"{name_some(unlisted)}."
        )
    measured = {*matched, ""}
    if unmeasured := [name for name in dict.fromkeys(listed) if name not in measured]:
        notices.append(
            f"{len(unmeasured):,} of the ids in {sheet.name} are not in {table_name}: "
            f"{name_some(unmeasured)}."
        )

    # The sheet's spelling is the user's own, and GDC's sheet has a sample id beside each file's random name.
    own = [
        name for name in rows if plain_form(name) == "sample id" and rows[name].is_unique and rows[name].all()
    ]
    spelled = rows[own[0]].tolist() if own and is_file_name(matched[0]) else matched
    # A barcode says more than its patient's, and a simulated sample's id marks the scale.
    spelled = [
        ids[place] if place in pairing.by_barcode or ids[place].startswith(SIMULATED_PREFIX) else name
        for place, name in zip(pairs, spelled, strict=True)
    ]
    others = [] if listed_only else [place for place in range(len(ids)) if place not in pairs]
    names = pd.Series(
        [*short_names(spelled), *short_names([ids[place] for place in others])], [*pairs, *others]
    ).sort_index()
    if not names.is_unique:
        names = pd.Series(ids)[names.index]
    if names[list(pairs)].tolist() == matched:
        rows = rows.drop(columns=column)
    places = names.index.to_numpy()
    rows = rows.set_axis(list(pairs)).reindex(places, fill_value="")
    return Selection(places, _side_by_side(rows, described.take(places), names.tolist()), notices)


def _refuse_conflicts(rows: pd.DataFrame, column: str, sheet_name: str) -> None:
    # Unnamed columns hold row numbers, which differ between rows that are otherwise the same.
    rows = (
        rows[rows[column].duplicated(keep=False)]
        .drop(columns={"column 1"} - {column}, errors="ignore")
        .drop_duplicates()
    )
    for name in rows[column][rows[column].duplicated()][:1]:
        differing = rows[rows[column] == name].nunique() > 1
        raise InputError(
            f"{sheet_name} lists {name} more than once, with different values in "
            f"{name_some(rows.columns[differing])}. Keep one row for each sample."
        )


def _side_by_side(rows: pd.DataFrame, described: pd.DataFrame, ids: list[str]) -> pd.DataFrame:
    """The sheet's columns, and then the others that the expression table has."""
    if not (others := [name for name in described if name not in rows]):
        return rows.set_axis(ids)
    return pd.concat([rows.set_axis(ids), described[others].set_axis(ids)], axis=1)


def _narrow(selection: Selection, column: str, values: Sequence[str]) -> Selection:
    cells = selection.samples[find_column(selection.samples.columns, column)]
    forms = cells.fillna("").map(plain_form)
    unknown = [value for value in values if not (forms == plain_form(value)).any()]
    found = f"No sample has {name_some(unknown)} in the column {cells.name}"
    if unknown and len(unknown) == len(values):
        raise InputError(f"{found}. Choose from {name_some(sorted(set(cells.dropna()) - {''}), most=30)}.")
    kept = forms.isin([plain_form(value) for value in values]).to_numpy()
    notices = [
        f"Chose the {kept.sum():,} of {len(kept):,} samples whose {cells.name} is {' or '.join(values)}."
    ]
    return Selection(
        selection.places[kept],
        selection.samples[kept],
        [*selection.notices, *notices, *([f"{found}."] if unknown else [])],
    )
