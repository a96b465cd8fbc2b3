"""From named columns to a table."""

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.storage import Array
from ordina.readers.draft import Draft, Request, frame_of
from ordina.readers.layout import orientation, roles
from ordina.readers.layout.annotation import numeric_annotation
from ordina.readers.layout.codes import without_group_codes, without_missing_codes
from ordina.readers.layout.columns import Columns
from ordina.readers.layout.quantities import one_quantity
from ordina.readers.layout.square import as_distances
from ordina.readers.layout.summaries import without_summaries
from ordina.readers.text import vocabulary as words
from ordina.table.ids import index_of
from ordina.table.metadata import keyed_by
from ordina.text import counted, listed


def read_columns(columns: Columns, request: Request, format: str) -> Draft:
    """Find the ids, the annotation and the side that holds the samples."""
    if not len(columns) or columns.is_void.all():
        raise InputError(f"{columns.file} has a header and no rows under it.")
    id_at, by_sheet = _ids_by_sheet(columns, roles.id_column(columns, request.data), request)
    ids = None if id_at is None else columns.texts(id_at)
    is_data = ~columns.is_void & ~columns.is_text & (np.arange(len(columns.names)) != id_at)
    numeric = np.flatnonzero(is_data)
    _require_numbers(columns, len(numeric))
    _refuse_long_form(columns, len(numeric))
    asked = (request.samples, "as asked") if request.samples else None
    side, reason = asked or by_sheet or _side_by_content(columns, id_at, numeric, request.features)

    heads = [columns.names[column] for column in numeric.tolist()]
    # A triangle of distances can lack one id on each side.
    if ids is None or len(ids) != len(heads) or len(set(heads).difference(ids)) > 1:
        is_data[numeric_annotation(columns, numeric.tolist(), id_at, side, request)] = False
    draft = _as_laid_out(columns, id_at, np.flatnonzero(is_data), format)

    if distances := as_distances(draft, is_forced=request.samples is not None):
        return distances
    draft = without_summaries(without_summaries(draft, "row").transposed(), "column")
    draft.notes.insert(0, orientation.stated(side, reason))
    draft = one_quantity(draft, request, columns.file) if side == "columns" else draft.transposed()
    return without_group_codes(without_missing_codes(draft, request), request)


def _as_laid_out(columns: Columns, id_at: int | None, numeric: Array, format: str) -> Draft:
    """The numeric columns, with the file's rows as the samples and the rest as their metadata."""
    names = columns.names
    ids = None if id_at is None else columns.texts(id_at)
    values, holds = columns.numbers(numeric, ids)
    if not holds.all():
        values, numeric = values[:, holds], numeric[holds]
    _require_numbers(columns, len(numeric))

    notes = list(columns.notes)
    others = sorted(set(np.flatnonzero(~columns.is_void).tolist()) - {id_at, *numeric.tolist()})
    aside = [(names[column] or f"column {column + 1}", columns.texts(column)) for column in others]
    if aside:
        notes.append(
            f"Set aside {counted(len(aside), 'column')} as annotation: "
            f"{listed([name for name, _ in aside], 12)}."
        )
    if id_at is None:
        notes.append(f"No column of {columns.file} holds ids, so its rows are numbered from 0.")
    elif id_at > 0 or not (columns.is_text[0] or words.says(words.NAMES_IDS, names[0])):
        notes.append(f"Took the row ids from the column {names[id_at] or id_at + 1!r}.")
    rows = pd.RangeIndex(len(columns)) if ids is None else _labels(ids, "row", notes)
    heads = [names[column] for column in numeric.tolist()]
    labels = _labels(heads, "column", notes) if any(names) else pd.RangeIndex(len(heads))
    header_rows = None if columns.header_rows is None else columns.header_rows.iloc[numeric]
    return Draft(format, values, rows, labels, frame_of(aside), header_rows, notes)


def _ids_by_sheet(
    columns: Columns, id_at: int | None, request: Request
) -> tuple[int | None, tuple[str, str] | None]:
    """The id column and the samples' side, where the sample sheet's ids show them."""
    sheet = request.metadata
    if sheet is None:
        return id_at, None

    def score(ids: list[str], to_beat: float = 0.0) -> float:
        if min(len(sheet), len(ids)) < to_beat * max(len(sheet), len(ids)):
            return 0.0
        # Numbered samples can all be among numbered genes, and yet be few of them.
        return keyed_by(sheet, index_of(dict.fromkeys(ids)))[1] ** 2 / (
            max(len(sheet), 1) * len(ids)
        )

    across = score(columns.names) if request.samples != "rows" else 0.0
    candidates = [] if request.samples == "columns" else roles.id_candidates(columns)
    down = {
        column: score(columns.texts(column), across)
        for column in sorted(candidates, key=lambda column: column != id_at)
    }
    best = max(down, key=down.__getitem__, default=None)
    reason = "since the sample sheet's ids are there"
    if best is not None and down[best] > across and (best == id_at or down[best] > 0.25):
        return best, ("rows", reason)
    if across <= max(down.values(), default=0):
        return id_at, None
    is_unclaimed = id_at is None and columns.names[0] not in sheet.index
    if is_unclaimed and roles.is_numbered(columns.texts(0)):
        id_at = 0
    return id_at, ("columns", reason)


def _side_by_content(
    columns: Columns, id_at: int | None, numeric: Array, expected: pd.Index | None
) -> tuple[str, str]:
    """Where the samples are, and why, if neither the user nor the sample sheet says."""
    names = columns.names
    corner, ids = ("", []) if id_at is None else (names[id_at], columns.texts(id_at))
    if expected is not None:
        down, across = (int(expected.isin(labels).sum()) for labels in (ids, names))
        if down != across:
            side, other = ("columns", "rows") if down > across else ("rows", "columns")
            return side, f"since the expected features are in {other}"
    for name in [] if columns.header_rows is None else columns.header_rows.columns:
        if words.says(words.ABOUT_SAMPLES, name) or words.says(words.PERHAPS_ABOUT_SAMPLES, name):
            return "columns", f"since the row {name!r} describes samples"
    outer = [*range(min(len(names), 30)), *np.flatnonzero(columns.is_text)[:30]]
    other_names = [names[column] for column in outer if column != id_at]
    found = orientation.from_labels(corner, ids, [names[c] for c in numeric.tolist()], other_names)
    return found or orientation.by_default(len(columns), len(numeric), columns.file)


def _require_numbers(columns: Columns, n_numeric: int) -> None:
    if not n_numeric:
        raise InputError(
            f"{columns.file} has no column of numbers, only {listed(columns.names)}. Check that "
            "it is the table and not the sample sheet, and that one delimiter is used throughout."
        )


def _refuse_long_form(columns: Columns, n_numeric: int) -> None:
    """One row for each pair of a sample and a feature, or of two samples, is no table yet."""
    text = np.flatnonzero(columns.is_text).tolist()
    pair = [
        next((column for column in text if words.says(pattern, columns.names[column])), None)
        for pattern in (words.NAMES_SAMPLES, words.NAMES_FEATURES)
    ]
    is_bare = n_numeric == 1 and len(text) == 2
    if not is_bare and (n_numeric > 3 or None in pair):
        return
    sides = [columns.texts(column) for column in (text if is_bare else pair) if column is not None]
    repeats = all(2 * len(set(side)) <= len(side) for side in sides)
    if repeats and len(set(zip(*sides, strict=True))) == len(columns):
        raise InputError(
            f"{columns.file} is in long form, with a row for each pair such as {sides[0][0]} and "
            f"{sides[1][0]}. Pivot it, so that each sample has one row or one column."
        )


def _labels(names: list[str], noun: str, notes: list[str]) -> pd.Index:
    if not all(names):
        names = list(names)
        blank = [position for position, name in enumerate(names) if not name]
        for position in blank:
            names[position] = f"unnamed {position + 1}"
        called = listed([names[position] for position in blank])
        notes.append(f"Found {counted(len(blank), noun)} without a name, now called {called}.")
    return index_of(names)
