"""Joining a sample sheet to the samples, by id."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.table.columns import arrays_of, column_type, drop_unused_levels, is_typed, type_columns
from ordina.table.ids import near_matches, require_distinct, text_ids
from ordina.text import counted, listed

__all__ = ["as_sheet", "column_type", "in_order", "join_metadata", "keep_rows", "keyed_by"]

_SAMPLED_IDS = 2000


def join_metadata(
    samples: pd.Index, frame: Any, types: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A sheet's typed columns in the order of `samples`, and notes on what was assumed.

    The ids may be the sheet's index or one of its columns. Samples that it lacks get missing
    values. `types` maps columns to "category", "number", "date" or "id".
    """
    sheet = as_sheet(frame)
    notes: tuple[str, ...] = ()
    if sheet.index is not samples:
        sheet, notes = in_order(samples, sheet)
    if types or not is_typed(sheet):
        sheet, type_notes = type_columns(sheet, types or {})
        notes += type_notes
    return sheet, notes


def as_sheet(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame):
        return frame
    if isinstance(frame, pd.Series):
        return frame.to_frame("group" if frame.name is None else frame.name)
    raise InputError(
        f"The metadata must be a pandas DataFrame, not {type(frame).__name__}. "
        "ordina.read_metadata(path) reads one from a file."
    )


def keep_rows(sheet: pd.DataFrame | None, keep: Any, ids: pd.Index) -> pd.DataFrame | None:
    """Some rows of a joined sheet, without the levels that only the others had."""
    if sheet is None:
        return None
    kept = pd.DataFrame(
        dict(enumerate(_kept(cells, keep) for cells in arrays_of(sheet))), ids, copy=False
    )
    kept.columns, kept.attrs = sheet.columns, sheet.attrs
    return kept


def _kept(cells: Any, keep: Any) -> Any:
    return drop_unused_levels(cells[keep]) if isinstance(cells, pd.Categorical) else cells[keep]


def keyed_by(sheet: pd.DataFrame, ids: pd.Index) -> tuple[pd.DataFrame, int]:
    """The sheet indexed by whichever of its columns holds `ids`, and how many of them it holds."""
    wanted = text_ids(ids)
    own = text_ids(sheet.index)
    numbers_rows = isinstance(sheet.index, pd.RangeIndex) and ids.inferred_type != "integer"
    best, shared = None, 0 if numbers_rows else int(wanted.isin(own).sum())
    for position in range(sheet.shape[1]):
        if shared == min(len(ids), len(sheet)):
            break
        # A column of ages can share a few values with numbered samples by chance.
        column = pd.Index(sheet.iloc[:, position].dropna())
        leads = position == 0 and numbers_rows
        if not leads and column[:_SAMPLED_IDS].nunique() < 0.9 * len(column[:_SAMPLED_IDS]):
            continue
        found = int(wanted.isin(text_ids(column)).sum())
        if found > shared and (leads or 2 * found > min(len(ids), len(sheet))):
            best, shared = position, found
    if best is None and not (numbers_rows and sheet.shape[1]):
        return sheet.set_axis(own), shared
    keys = text_ids(pd.Index(sheet.iloc[:, best or 0].astype(object).dropna()))
    rest = sheet[sheet.iloc[:, best or 0].notna()]
    rest = rest.iloc[:, np.arange(sheet.shape[1]) != (best or 0)]
    if not isinstance(sheet.index, pd.RangeIndex):
        rest = rest.reset_index(allow_duplicates=True)
    return rest.set_axis(keys), shared


def in_order(samples: pd.Index, sheet: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The sheet's rows, as they are, in the order of `samples`; and notes on unmatched ids."""
    if isinstance(samples, pd.RangeIndex) and isinstance(sheet.index, pd.RangeIndex):
        if len(samples) != len(sheet):
            raise InputError(
                f"The table has {counted(len(samples), 'sample')} and the sample sheet "
                f"{counted(len(sheet), 'row')}, and neither has ids to join them by. "
                "Index both by sample id."
            )
    elif not samples.equals(sheet.index) or isinstance(sheet.index, pd.RangeIndex):
        return _by_id(samples, sheet)
    ordered = sheet.copy(deep=False)
    ordered.index = samples
    return ordered, ()


def _by_id(samples: pd.Index, sheet: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    ids = text_ids(samples)
    keyed, shared = keyed_by(sheet, samples)
    if not shared:
        unlabelled = isinstance(samples, pd.RangeIndex)
        raise InputError(
            "The table and the sample sheet have no sample id in common. The table has "
            f"{'no ids' if unlabelled else listed(ids, 3)}; the sheet has "
            f"{listed(keyed.index, 3) or 'none'}.{near_matches(ids, keyed.index)} "
            "Give both the same ids."
        )
    used = keyed.index.isin(ids)
    require_distinct(keyed.index[used], "The sample sheet")
    lacking, spare = ids[~ids.isin(keyed.index)], keyed.index[~used]
    notes = []
    if len(lacking):
        notes.append(
            f"The sample sheet lacks {counted(len(lacking), 'sample')}, kept without metadata: "
            f"{listed(lacking, 10)}.{near_matches(lacking, spare)}"
        )
    if len(spare):
        notes.append(
            f"Ignored {counted(len(spare), 'row')} of the sample sheet with no sample in the "
            f"table: {listed(spare, 10)}."
        )
    ordered = keyed[used].reindex(ids)
    return keep_rows(ordered, slice(None), samples), tuple(notes)
