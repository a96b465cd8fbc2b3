"""Lining up a new table's features with those of the fit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.storage import Array, Block, Matrix, Stream, mask_of, select, to_dense
from ordina.table import Table
from ordina.table.ids import near_matches, take_ids, text_ids
from ordina.text import counted, listed

_LIST_ONLY_WHAT_THEY_SAW = ("biom", "mothur", "dada2", "metaphlan")
_LEAVE_OUT_THE_UNMEASURED = ("maxquant", "plink")
_UNUSED = 1.0  # stands in for a feature that is dropped before it can matter


def positions_in(new: pd.Index, fitted: pd.Index, noun: str) -> Array:
    """Where each fitted id is among the new ones, or -1. Without ids, they pair by position."""
    unlabelled = [isinstance(ids, pd.RangeIndex) for ids in (new, fitted)]
    if unlabelled[0] or (unlabelled[1] and not text_ids(new).isin(text_ids(fitted)).any()):
        if len(new) != len(fitted):
            raise InputError(
                f"The fit had {counted(len(fitted), noun)} and the new table has {len(new):,}. "
                "Without names on both sides they are matched by position, so give the same "
                f"{noun}s in the same order."
            )
        return np.arange(len(fitted))
    if new.equals(fitted):
        return np.arange(len(fitted))
    return text_ids(new).get_indexer(text_ids(fitted))


def match_features(
    table: Table,
    fitted: pd.Index,
    used: Array,
    needed: Array,
    is_composition: bool = False,
    noun: str = "feature",
) -> tuple[Table, list[str]]:
    """The table with the `used` of the `fitted` features, in their order, and notes.

    Absent features matter only if they are `needed`. Extra ones are dropped before any total is
    taken, as the features that failed a filter were.
    """
    positions = positions_in(table.features, fitted, noun)
    notes = []
    if isinstance(table.features, pd.RangeIndex) != isinstance(fitted, pd.RangeIndex):
        notes.append(f"Matched the {noun}s by position, as only one side has names for them.")
    if np.array_equal(positions, np.arange(table.shape[1])) and used.all():
        return table.replace(features=fitted, feature_metadata=None), notes
    found = positions >= 0
    if not found[needed].any():
        is_turned = text_ids(table.samples).isin(text_ids(fitted)).any()
        raise InputError(
            f"The new table has none of the fit's {noun}s. It has {listed(table.features, 3)}; "
            f"the fit has {listed(fitted[needed], 3)}."
            + near_matches(text_ids(fitted), text_ids(table.features))
            + (" Its rows and columns seem to be swapped." if is_turned else "")
        )
    if len(extra := table.features.delete(positions[found])):
        notes.append(f"Ignored {counted(len(extra), noun)} not in the fit: {listed(extra)}.")
    stand_ins = np.full(len(fitted), _UNUSED)
    if len(absent := fitted[needed & ~found]):
        lack = f"The new table lacks {len(absent):,} of the fit's {counted(needed.sum(), noun)}"
        word = _absent_means(table.format, len(absent) / needed.sum(), is_composition)
        if word is None:
            raise InputError(
                f"{lack}: {listed(absent)}.{near_matches(text_ids(absent), text_ids(extra))} Add "
                "them, as zeros if they were looked for and not found, or as blanks (NaN) to have "
                "them filled."
            )
        stand_ins[needed] = 0.0 if word == "zero" else np.nan
        notes.append(f"{lack}, taken as {word}: {listed(absent)}.")
    values = gather_columns(table.values, positions[used], stand_ins[used])
    features = take_ids(fitted, used)
    return table.replace(values=values, features=features, feature_metadata=None), notes


def gather_columns(matrix: Matrix, positions: Array, stand_ins: Array) -> Matrix:
    """These columns in this order. Where a position is -1, a column full of its stand-in."""
    if positions.min() >= 0 and (np.diff(positions) > 0).all():
        return select(matrix, 1, mask_of(positions, matrix.shape[1]))
    if not isinstance(matrix, Stream):
        return _gathered(matrix, positions, stand_ins)
    if matrix.axis == 0:
        return replace(matrix.then(_gathered, positions, stand_ins), breadth=len(positions))
    return _gathered(to_dense(matrix), positions, stand_ins)


def _gathered(block: Block, positions: Array, stand_ins: Array) -> Block:
    absent = positions < 0
    if not absent.any():
        columns = block[:, positions]
    elif isinstance(block, np.ndarray):
        columns = block[:, positions].astype(float)
        columns[:, absent] = stand_ins[absent]
    else:
        from scipy.sparse import csr_array, hstack

        constants = csr_array(stand_ins[absent][None])[np.zeros(block.shape[0], int)]
        places = np.where(absent, block.shape[1] + absent.cumsum() - 1, positions)
        columns = hstack([block, constants], format="csr")[:, places]
    if not isinstance(columns, np.ndarray):
        columns.sort_indices()
    return columns


def _absent_means(format: str, share_absent: float, is_composition: bool) -> str | None:
    """What it means that a table does not list a feature, where that is clear."""
    if format in _LIST_ONLY_WHAT_THEY_SAW or is_composition:
        return "zero"
    return "missing" if format in _LEAVE_OUT_THE_UNMEASURED and share_absent <= 0.5 else None
