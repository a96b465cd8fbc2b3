"""Work on the cells of a block, dense or sparse, in tiles that stay in the cache."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from ordina.linalg.storage import Array, Block, Matrix, Stream, reduce_along, to_dense
from ordina.linalg.threads import chunks, parallel_map

TILE_CELLS = 1 << 18


def is_by_column(block: Block) -> bool:
    """Whether a block is dense, with each column in one stretch of memory."""
    return isinstance(block, np.ndarray) and abs(block.strides[0]) < abs(block.strides[1])


def stored_cells(block: Block) -> Array:
    return block if isinstance(block, np.ndarray) else block.data


def with_cells(block: Block, cells: Array) -> Block:
    """A block like this one that stores other cells. A sparse one shares its indices."""
    if isinstance(block, np.ndarray):
        return cells
    alike = copy(block)  # SciPy's constructor would check the indices again
    alike.data = cells
    return alike


def span_of(block: Block, rows: slice) -> slice:
    """Where these rows lie in the stored cells."""
    if isinstance(block, np.ndarray):
        return rows
    return slice(block.indptr[rows.start], block.indptr[rows.stop])


def row_tiles(block: Block) -> list[slice]:
    return chunks(block.shape[0], TILE_CELLS * block.shape[0] // max(block.size, 1))


def rewritten(
    block: Block,
    change: Callable[[Array, Any], object],
    by_row: Array | None = None,
    by_column: Array | None = None,
    dtype: Any = np.float64,
) -> Block:
    """A copy whose stored cells have been through `change(cells, figures)`, which works in place.

    `figures` gives each cell the figure of its row or of its column, whichever was passed.
    """
    source = stored_cells(block)
    cells = np.empty_like(source, dtype)

    def dense_tile(tile: tuple[slice, slice]) -> None:
        figures = None if by_column is None else by_column[tile[1]]
        cells[tile] = source[tile]
        change(cells[tile], figures if by_row is None else by_row[tile[0], None])

    def sparse_tile(rows: slice) -> None:
        assert not isinstance(block, np.ndarray)
        ends = block.indptr[rows.start : rows.stop + 1]
        span = slice(ends[0], ends[-1])
        figures = None if by_column is None else by_column[block.indices[span]]
        cells[span] = source[span]
        change(cells[span], figures if by_row is None else np.repeat(by_row[rows], np.diff(ends)))

    if not isinstance(block, np.ndarray):
        parallel_map(sparse_tile, row_tiles(block))
    elif is_by_column(block):
        parallel_map(dense_tile, [(slice(None), span) for span in row_tiles(block.T)])
    else:
        parallel_map(dense_tile, [(span, slice(None)) for span in row_tiles(block)])
    return with_cells(block, cells)


def densified(matrix: Matrix) -> Matrix:
    """The matrix with its zeros stored. A stream stays a stream."""
    if isinstance(matrix, Stream):
        return replace(matrix.then(to_dense), density=None)
    return to_dense(matrix)


def count_cells(matrix: Matrix, kept: int, test: np.ufunc, limit: float) -> Array:
    """For each row (`kept` is 0) or column, how many cells pass a test that zero fails."""
    return reduce_along(matrix, kept, _count_passing, 1 - kept, test, limit)


def _count_passing(block: Block, axis: int, test: np.ufunc, limit: float) -> Array:
    if not isinstance(block, np.ndarray):
        return with_cells(block, test(block.data, limit)).sum(axis=axis, dtype=np.uint32)
    return _summed(block, axis, lambda cells: test(cells, limit).view(np.uint8), np.uint32)


def extremes(block: Block) -> tuple[float, float]:
    """A range that holds every cell, and zero; NaN if any cell is."""
    cells = stored_cells(block.T if is_by_column(block) else block)
    if cells.size > TILE_CELLS and len(tiles := row_tiles(cells)) > 1:
        cells = np.array(parallel_map(lambda span: (cells[span].min(), cells[span].max()), tiles))
    return float(cells.min(initial=0)), float(cells.max(initial=0))


def row_totals(block: Block) -> Array:
    if isinstance(block, np.ndarray):
        return _summed(block, 1, lambda cells: cells, np.float64)

    def of_tile(rows: slice) -> Array:
        return sums_between(
            block.data[span_of(block, rows)], block.indptr[rows.start : rows.stop + 1]
        )

    return np.concatenate(parallel_map(of_tile, row_tiles(block)))


def sums_between(cells: Array, ends: Array) -> Array:
    """The sum of each sparse row, from the rows' cells and their stretch of the index pointers."""
    sums, has_cells = np.zeros(len(ends) - 1), ends[1:] > ends[:-1]
    sums[has_cells] = np.add.reduceat(cells, ends[:-1][has_cells] - ends[0], dtype=np.float64)
    return sums


def _summed(block: Array, axis: int, terms: Callable[[Array], Array], dtype: Any) -> Array:
    if is_by_column(block):
        return _summed(block.T, 1 - axis, terms, dtype)
    parts = parallel_map(lambda rows: terms(block[rows]).sum(axis, dtype), row_tiles(block))
    return np.concatenate(parts) if axis else reduce(np.add, parts)


def fill_where(cells: Array, mask: Array, values: Any) -> None:
    """In place. On a ragged mask this takes half the time of `np.copyto`."""
    cells[...] = np.where(mask, values, cells)


def smallest_positive(matrix: Matrix) -> float:
    if isinstance(matrix, Stream):
        return matrix.then(smallest_positive).total(min)
    cells = stored_cells(matrix)
    positive = (cells[span][cells[span] > 0] for span in row_tiles(cells))
    return min((float(values.min()) for values in positive if values.size), default=np.inf)
