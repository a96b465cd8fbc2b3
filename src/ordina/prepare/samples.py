"""Which samples to analyse: `where` and `exclude`."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.storage import Array
from ordina.prepare.options import Several, check_options
from ordina.table.ids import as_text, near_matches, text_ids
from ordina.table.metadata import column_type
from ordina.text import counted, listed

_RELATION = re.compile(r"!=|<=|>=|==|[=<>]")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def choose_samples(
    samples: pd.Index, metadata: pd.DataFrame | None, where: Several = None, exclude: Several = None
) -> tuple[Array, tuple[str, ...]]:
    """A mask of the samples that meet `where` and are not in `exclude`, and notes that say so."""
    options = check_options(where=where, exclude=exclude)
    keep, notes = np.ones(len(samples), bool), []
    if conditions := options.get("where"):
        keep = _meeting(require_metadata(metadata, "where"), conditions)
        notes.append(
            f"Kept {keep.sum():,} of {counted(len(samples), 'sample')}: those where "
            f"{listed(conditions, 10)}."
        )
    if "exclude" in options:
        named = _named(text_ids(samples), options["exclude"])
        keep = keep & ~named
        notes.append(f"Excluded {counted(named.sum(), 'sample')}: {listed(samples[named], 10)}.")
    if options and keep.sum() < 2:
        raise InputError(
            f"{' '.join(notes)} That leaves {counted(keep.sum(), 'sample')}, and at least 2 are "
            "needed. Choose more widely."
        )
    return keep, tuple(notes)


def require_metadata(metadata: pd.DataFrame | None, option: str) -> pd.DataFrame:
    if metadata is None:
        raise InputError(
            f"{option} needs the samples' metadata. Give a sample sheet: -m FILE, or "
            "metadata= in ordina.read or ordina.Table."
        )
    return metadata


def find_column(metadata: pd.DataFrame | None, name: str) -> str | None:
    """The column called `name`, or else the only one that differs from it in case alone."""
    columns = [] if metadata is None else list(metadata.columns)
    if name in columns:
        return name
    alike = [column for column in columns if column.casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def require_column(metadata: pd.DataFrame | None, name: str, option: str) -> pd.Series:
    sheet = require_metadata(metadata, option)
    found = find_column(sheet, name)
    if found is None:
        raise InputError(
            f"{option} names {name!r}, but the metadata has no such column. It has "
            f"{listed(sheet.columns, 20)}."
        )
    return sheet[found]


def _named(ids: pd.Index, names: Sequence[str]) -> Array:
    parts = [part for name in names for part in _split_unless_known(name, ids)]
    if unknown := [part for part in parts if part not in ids]:
        raise InputError(
            f"Cannot exclude {listed(unknown)}: the table has no such sample. It has "
            f"{listed(ids, 3)}.{near_matches(unknown, ids)}"
        )
    return ids.isin(parts)


def _split_unless_known(text: str, known: pd.Index) -> list[str]:
    """Commas separate values, unless they are part of one."""
    return [text] if text in known else [part.strip() for part in text.split(",")]


def _meeting(metadata: pd.DataFrame, conditions: Sequence[str]) -> Array:
    """Samples that meet all conditions, where several values for one column are alternatives."""
    masks: dict[object, Array] = {}
    for condition in conditions:
        column, relation, value = _parts(metadata, condition)
        key: object = condition
        if relation in _ORDERINGS:
            met = _compared(column, relation, value)
        elif relation == "!=":
            met = ~_equal(column, value) & column.notna().to_numpy()
        else:
            key, met = (column.name,), _equal(column, value)
        masks[key] = masks.get(key, False) | met
    return np.logical_and.reduce(list(masks.values()))


def _parts(metadata: pd.DataFrame, condition: str) -> tuple[pd.Series, str, str]:
    """The column, the relation and the value. A column's name may itself hold = or >."""
    marks = list(_RELATION.finditer(condition))
    fitting = [mark for mark in marks if find_column(metadata, condition[: mark.start()])]
    mark = fitting[-1] if fitting else marks[0]
    column = require_column(metadata, condition[: mark.start()], "where")
    return column, mark.group(), condition[mark.end() :].strip()


def _compared(column: pd.Series, relation: str, value: str) -> Array:
    if column_type(column) not in ("number", "date"):
        raise InputError(
            f"The column {column.name!r} holds no numbers or dates, so {relation} does not apply. "
            f"Name the values to keep: {column.name}=a,b."
        )
    return _ORDERINGS[relation](column, _typed(column, value)).to_numpy()


def _equal(column: pd.Series, text: str) -> Array:
    codes, distinct = column.array.factorize()
    levels = pd.Index(distinct.tolist())
    wanted: list[Any] = []
    for value in _split_unless_known(text, text_ids(levels)):
        if column_type(column) in ("number", "date"):
            found = levels[levels == _typed(column, value)]
        elif value in levels:
            found = [value]
        else:
            found = [level for level in levels if level.casefold() == value.casefold()]
        if len(found) != 1:
            raise InputError(
                f"No sample has {column.name}={value}. The column holds "
                f"{listed([as_text(level) for level in levels], 12) or 'no values'}."
            )
        wanted.extend(found)
    return np.array([*(level in wanted for level in levels), False])[codes]


def _typed(column: pd.Series, value: str) -> Any:
    kind = column_type(column)
    try:
        return float(value) if kind == "number" else np.datetime64(value)
    except ValueError:
        example = "2.5" if kind == "number" else "2024-03-31"
        raise InputError(
            f"The column {column.name!r} holds {kind}s, and {value!r} is not one. "
            f"Write it like {example}."
        ) from None
