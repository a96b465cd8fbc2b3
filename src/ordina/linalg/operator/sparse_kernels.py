"""Loops over the stored cells of a range of rows of a CSR matrix."""

from typing import Any

import numpy as np

from ordina.linalg.jit import kernel
from ordina.linalg.memory import CACHE_LINE
from ordina.linalg.simd import LANES, load, load_one, load_row, prefetch, store, zero_row
from ordina.linalg.storage import Array

Lanes = tuple[int, ...]

_STRIP = (0,) * LANES


@kernel
def _gathered(
    start: int, stop: int, indices: Array, data: Array, source: Array, lanes: Lanes
) -> Any:
    """The sum of the rows of `source` that these cells point to, each times its cell."""
    # Four sums, since each addition would otherwise wait for the last.
    a = b = c = d = zero_row(source, lanes)
    at = start
    while at + 4 <= stop:
        a = a + load_row(source, load_one(indices, at), lanes) * load_one(data, at)
        b = b + load_row(source, load_one(indices, at + 1), lanes) * load_one(data, at + 1)
        c = c + load_row(source, load_one(indices, at + 2), lanes) * load_one(data, at + 2)
        d = d + load_row(source, load_one(indices, at + 3), lanes) * load_one(data, at + 3)
        at += 4
    for last in range(at, stop):
        a = a + load_row(source, load_one(indices, last), lanes) * load_one(data, last)
    return (a + b) + (c + d)


@kernel
def sweep(
    starts: Array,
    indices: Array,
    data: Array,
    extra: Array,
    weights: Array,
    source: Array,
    middle: Array,
    target: Array,
    lanes: Lanes,
) -> None:
    """With Y = [X, extra]: `middle` = Y `source`, then `target` += Yᵀ diag(`weights`) `middle`.

    The dense operands are as wide as `lanes`. Without a source, `middle` is read; without a
    target, the second product is left out; without a middle, it never leaves the registers.
    """
    first_extra = max(len(source), len(target)) - extra.shape[1]
    for row in range(len(starts) - 1):
        start, stop = starts[row], starts[row + 1]
        if len(source):
            total = _gathered(start, stop, indices, data, source, lanes)
            for column in range(extra.shape[1]):
                total = total + load_row(source, first_extra + column, lanes) * extra[row, column]
            if len(middle):
                store(middle, row * len(lanes), total)
        else:
            total = load_row(middle, row, lanes)
        if len(target):
            total = total * weights[row]
            for at in range(start, stop):
                line = load_one(indices, at)
                added = load_row(target, line, lanes) + total * load_one(data, at)
                store(target, line * len(lanes), added)
            for column in range(extra.shape[1]):
                added = load_row(target, first_extra + column, lanes) + total * extra[row, column]
                store(target, (first_extra + column) * len(lanes), added)


@kernel
def power_sums(
    starts: Array, indices: Array, data: Array, weights: Array, by_row: bool, sums: Array
) -> None:
    """Add Σwx and Σwx² to `sums`, for each row or each column, with weights on the other side."""
    for row in range(len(starts) - 1):
        if by_row:
            first = second = 0.0
            for at in range(starts[row], starts[row + 1]):
                value = np.float64(load_one(data, at))
                weighted = value * weights[load_one(indices, at)]
                first += weighted
                second += weighted * value
            sums[row, 0] += first
            sums[row, 1] += second
        else:
            weight = weights[row]
            for at in range(starts[row], starts[row + 1]):
                value, column = np.float64(load_one(data, at)), load_one(indices, at)
                sums[column, 0] += weight * value
                sums[column, 1] += weight * value * value


@kernel
def add_upper_gram(
    starts: Array,
    indices: Array,
    data: Array,
    scale: Array,
    ranks: Array,
    strips: Array,
    gram: Array,
    cells: Array,
    values: Array,
) -> None:
    """Add the products of X's columns, its rows scaled. `ranks` counts from the fullest column.

    The fullest are made dense, 16 at a time, and their products with all later columns go to
    `strips`. Those among the other columns go to the upper triangle of `gram`. `cells` (3 rows)
    and `values` (2 rows) are scratch, with room for every cell.
    """
    size, n_rows, n_dense = len(ranks), len(starts) - 1, len(strips) * LANES
    rows, places, rare_columns = cells[0], cells[1], cells[2]
    by_rank, rare_values = values[0], values[1]
    heads, rare_ends = np.zeros(size + 2, np.int64), np.empty(n_rows, np.int64)
    for at in range(starts[0], starts[-1]):
        heads[ranks[load_one(indices, at)] + 2] += 1
    heads = np.cumsum(heads)
    n_rare = 0
    for row in range(n_rows):
        for at in range(starts[row], starts[row + 1]):
            column, value = load_one(indices, at), scale[row] * load_one(data, at)
            slot = np.uintp(heads[ranks[column] + 1])
            heads[ranks[column] + 1] += 1
            rows[slot], by_rank[slot], places[slot] = row, value, n_rare
            rare_columns[np.uintp(n_rare)], rare_values[np.uintp(n_rare)] = column, value
            n_rare += ranks[column] >= n_dense
        rare_ends[row] = n_rare

    panel = np.empty(n_rows * LANES + LANES)
    panel = panel[(-panel.ctypes.data % CACHE_LINE) // 8 :]
    for strip in range(len(strips)):
        panel[:] = 0
        for rank in range(strip * LANES, min((strip + 1) * LANES, size)):
            for at in range(heads[rank], heads[rank + 1]):
                panel[load_one(rows, at) * LANES + rank % LANES] = load_one(by_rank, at)
        for rank in range(strip * LANES, size):
            total = _gathered(heads[rank], heads[rank + 1], rows, by_rank, panel, _STRIP)
            offset = (strip * size + rank) * LANES
            store(strips, offset, load(strips, offset) + total)

    for column in range(size):
        rank, line = ranks[column], gram[column]
        for at in range(heads[rank], heads[rank + 1] if rank >= n_dense else 0):
            soon = places[min(at + 2, heads[size] - 1)]
            prefetch(rare_columns, soon)
            prefetch(rare_values, soon)
            value = load_one(by_rank, at)
            for other in range(np.int64(places[at]), rare_ends[rows[at]]):
                line[load_one(rare_columns, other)] += value * load_one(rare_values, other)


@kernel
def add_strips(strips: Array, order: Array, gram: Array) -> None:
    """Put the products that `add_upper_gram` left in `strips` into the upper triangle."""
    for rank in range(len(order)):
        for other in range(min(rank + 1, len(strips) * LANES)):
            i, j = order[rank], order[other]
            gram[min(i, j), max(i, j)] += strips[other // LANES, rank, other % LANES]
