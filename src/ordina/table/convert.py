"""Making a Table of whatever a method is handed."""

from collections import Counter
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.table.distances import Distances
from ordina.table.ids import as_ids
from ordina.table.numbers import any_padded, is_annotation, is_measurement, parse_cells, stray_word
from ordina.table.table import Table
from ordina.text import counted, listed


def as_table(data: Any) -> Table:
    """A Table from a DataFrame, array, SciPy sparse matrix, AnnData or Dask array."""
    if isinstance(data, Table):
        return data
    if isinstance(data, Distances):
        raise InputError(
            "This is a distance matrix, and the method needs a table of samples by features. "
            "Use pcoa or mds for distances."
        )
    if isinstance(data, pd.DataFrame):
        return _from_frame(data)
    if hasattr(data, "obs_names") and hasattr(data, "X"):
        return _from_anndata(data)
    if hasattr(data, "to_pandas") and hasattr(data, "columns"):
        return _from_frame(data.to_pandas())
    return Table(data)


def _from_frame(frame: pd.DataFrame) -> Table:
    dtypes = frame.dtypes.tolist()
    kinds = {dtype for dtype, _ in groupby(dtypes)}  # long runs of one dtype are usual
    if all(map(_is_plain_number, kinds)):
        return Table(frame.to_numpy(), frame.index, frame.columns)
    if all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in kinds):
        return Table(frame.sparse.to_coo(), frame.index, frame.columns)

    is_plain = np.concatenate(
        [[_is_plain_number(dtype)] * len(list(run)) for dtype, run in groupby(dtypes)]
    )
    others = {int(at): _numbers_in(frame.iloc[:, at]) for at in np.flatnonzero(~is_plain)}
    parsed = {at: numbers for at, numbers in others.items() if numbers is not None}
    is_number = is_plain.copy()
    is_number[list(parsed)] = True
    values = _columns(frame, is_plain).to_numpy()
    if parsed:
        plain, values = values, np.empty((len(frame), is_number.sum()), order="F")
        values[:, is_plain[is_number]] = plain
        values.T[~is_plain[is_number]] = list(parsed.values())
    if is_number.all():
        return Table(values, frame.index, frame.columns)
    if not is_number.any():
        raise InputError(f"The table has no column of numbers, only {listed(frame.columns)}.")
    text, samples, notes = _columns(frame, ~is_number), frame.index, []
    if (ids_at := _id_position(text)) is not None:
        samples = pd.Index(text.iloc[:, ids_at])
        text = text.iloc[:, np.arange(text.shape[1]) != ids_at]
        notes.append(f"Took the sample ids from the column {samples.name!r}.")
    samples, sheet = as_ids(samples, len(frame), "sample"), None
    if text.shape[1]:
        number, sheet = counted(text.shape[1], "text column"), text.set_axis(samples)
        notes.append(f"Set aside {number} as metadata: {listed(text.columns)}.")
    return Table(values, samples, frame.columns[is_number], sheet, None, tuple(notes))


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _columns(frame: pd.DataFrame, keep: np.ndarray) -> pd.DataFrame:
    """Some columns. Those that stand side by side are not copied."""
    (positions,) = keep.nonzero()
    is_run = len(positions) and positions[-1] - positions[0] < len(positions)
    return frame.iloc[:, slice(positions[0], positions[-1] + 1) if is_run else positions]


def _numbers_in(column: pd.Series) -> np.ndarray | None:
    """The column as numbers, or None if it is annotation. A stray word among numbers is refused."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    cells = column.to_numpy(object)
    numbers, is_word = parse_cells(cells)
    words = Counter(map(str, cells[is_word]))
    n_text = sum(count for word, count in words.items() if not is_measurement(word))
    if is_annotation(n_text, np.isfinite(numbers).sum()) or any_padded(map(str, cells)):
        return None
    if words:
        row = is_word.argmax()
        raise stray_word(cells[row], column.index[row], column.name, words.total() - 1)
    return numbers


def _id_position(text: pd.DataFrame) -> int | None:
    """The column that names the rows, if the index only counts them.

    Without it, a sheet that was read the same way would be joined by position.
    """
    if isinstance(text.index, pd.RangeIndex):
        for position, (_, column) in enumerate(text.items()):
            if column.dtype.kind in "OU" and _are_distinct(column.to_numpy(object)):
                return position
    return None


def _are_distinct(cells: np.ndarray) -> bool:
    return all(isinstance(cell, str) for cell in cells) and len(set(cells)) == len(cells)


def _from_anndata(data: Any) -> Table:
    matrix = data.X
    if matrix is None:
        layers = listed(data.layers) or "it has none"
        raise InputError(f"The AnnData has no X. Set it from one of its layers ({layers}).")
    if data.isbacked:
        matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix[:]
    obs, var = (sheet if sheet.shape[1] else None for sheet in (data.obs, data.var))
    return Table(matrix, data.obs_names, data.var_names, obs, var, format="h5ad")
