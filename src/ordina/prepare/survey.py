"""One pass that gathers what filters, totals, checks and depth need to know of a table."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ordina.linalg.storage import Array, Block, Stream
from ordina.linalg.threads import chunks, parallel_map, serial_blas, shares
from ordina.prepare.cells import TILE_CELLS, is_by_column, sums_between
from ordina.table import Table

# A file does not change under its table as an array may, and it is slow to read.
_streamed: WeakKeyDictionary[Table, Survey] = WeakKeyDictionary()


@dataclass(frozen=True)
class Margin:
    """Figures for each sample, or for each feature, over its observed cells."""

    figures: Array

    def __getitem__(self, keep: Array) -> Margin:
        return Margin(self.figures[:, keep])

    @property
    def total(self) -> Array:
        return self.figures[0]

    @property
    def nonzero(self) -> Array:
        return self.figures[1]

    @property
    def missing(self) -> Array:
        return self.figures[2]


@dataclass(frozen=True)
class Survey:
    samples: Margin
    features: Margin
    lowest: float
    highest: float
    """With `lowest`, a range that holds every value, and zero."""
    whole: bool
    """Whether all values are whole numbers."""

    @property
    def T(self) -> Survey:
        return replace(self, samples=self.features, features=self.samples)


def survey(table: Table) -> Survey:
    """Read every cell once. Infinite ones are refused by name."""
    values = table.values
    if not isinstance(values, Stream):
        with serial_blas():
            found = _of_block(values)
    elif table in _streamed:
        found = _streamed[table]
    else:
        parts = (part for _, part in values.then(_of_block).outputs())
        found = _stacked(part.T for part in parts).T if values.axis else _stacked(parts)
        _streamed[table] = found
    if np.isinf([found.lowest, found.highest]).any():
        table.count_missing()
    return found


def _stacked(parts: Iterable[Survey]) -> Survey:
    """The survey of blocks that lie one below the other."""
    rows, columns, lowest, highest, whole = [], None, 0.0, 0.0, True
    for part in parts:
        rows.append(part.samples.figures)
        figures = part.features.figures
        with np.errstate(invalid="ignore", over="ignore"):
            columns = figures.copy() if columns is None else np.add(columns, figures, out=columns)
        lowest, highest = min(lowest, part.lowest), max(highest, part.highest)
        whole &= part.whole
    assert columns is not None
    return Survey(Margin(np.hstack(rows)), Margin(columns), lowest, highest, whole)


def _of_block(block: Block) -> Survey:
    if is_by_column(block):
        return _of_block(block.T).T
    n, p = block.shape
    # A tile's figures for the columns should cost little beside its cells.
    length = max(TILE_CELLS, 8 * p) * n // max(block.size, 1)
    look = _of_dense if isinstance(block, np.ndarray) else _of_sparse

    def of_share(share: slice) -> Survey:
        with np.errstate(invalid="ignore", over="ignore"):
            return _stacked(look(block, rows) for rows in chunks(share, length))

    return _stacked(parallel_map(of_share, shares(n, length)))


def _of_dense(block: Block, rows: slice) -> Survey:
    cells, missing = _observed(block[rows])
    n, p = cells.shape
    by_row, by_column = np.zeros((3, n)), np.zeros((3, p))
    for figure, layer in enumerate((cells, cells != 0, missing)):
        if layer is not None:
            # Products are the quickest sums, and float32 counts exactly up to 2²⁴.
            dtype: Any = np.float32 if figure and max(n, p) < 2**24 else np.float64
            terms = layer.astype(dtype, copy=False)
            by_row[figure], by_column[figure] = terms @ np.ones(p, dtype), np.ones(n, dtype) @ terms
    return Survey(Margin(by_row), Margin(by_column), *_extent(cells))


def _of_sparse(block: Block, rows: slice) -> Survey:
    assert not isinstance(block, np.ndarray)
    ends = block.indptr[rows.start : rows.stop + 1]
    cells, missing = _observed(block.data[ends[0] : ends[-1]])
    columns = block.indices[ends[0] : ends[-1]].astype(np.intp)
    lengths, p = np.diff(ends), block.shape[1]
    by_row, by_column = np.zeros((3, len(lengths))), np.zeros((3, p))

    def gather(figure: int, layer: Array) -> None:
        terms = layer.astype(np.float64, copy=False)
        by_row[figure] = sums_between(terms, ends)
        by_column[figure] = np.bincount(columns, terms, p)

    gather(0, cells)
    if (nonzero := cells != 0).all():
        by_row[1], by_column[1] = lengths, np.bincount(columns, minlength=p)
    else:
        gather(1, nonzero)
    if missing is not None:
        gather(2, missing)
    return Survey(Margin(by_row), Margin(by_column), *_extent(cells))


def _observed(cells: Array) -> tuple[Array, Array | None]:
    """The cells with zero for NaN, and where the NaN were, if there were any."""
    if cells.dtype.kind != "f" or not (missing := np.isnan(cells)).any():
        return cells, None
    return np.where(missing, 0, cells), missing


def _extent(cells: Array) -> tuple[float, float, bool]:
    whole = cells.dtype.kind != "f" or all(
        (np.rint(part) == part).all() for part in (cells.flat[:64], cells)
    )
    return float(cells.min(initial=0)), float(cells.max(initial=0)), whole
