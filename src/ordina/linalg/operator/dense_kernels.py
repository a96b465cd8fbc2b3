"""Products with few columns, where BLAS spends more time rearranging than multiplying."""

from typing import Any

import numpy as np

from ordina.linalg.jit import kernel
from ordina.linalg.memory import CACHE_LINE
from ordina.linalg.simd import load_line, load_one, prefetch, store, zero_line
from ordina.linalg.storage import Array

_HEIGHT = 6  # rows of sums that stay in the registers


@kernel
def _add_line(c: Array, row: int, rows: int, lane: int, line: Any) -> None:
    if row < rows:
        offset = row * c.shape[1] + lane
        store(c, offset, load_line(c, offset) + line)


@kernel
def _add_product(
    a: Array,
    a_steps: tuple[int, int],
    shape: tuple[int, int],
    b: Array,
    c: Array,
    lane: int,
    ahead: Array,
    fetched: int,
    pace: int,
) -> int:
    """For one cache line of columns from `lane`: c += A b, with A of `shape` at these steps in `a`.

    Meanwhile the bytes `ahead` are fetched from `fetched` on, `pace` of them at each step.
    """
    rows, depth = shape
    down, across = a_steps
    b_width = b.shape[1]
    for top in range(0, rows, _HEIGHT):
        last = rows - 1  # past the end, this row is computed again and not stored
        i0, i1, i2 = top, min(top + 1, last), min(top + 2, last)
        i3, i4, i5 = min(top + 3, last), min(top + 4, last), min(top + 5, last)
        s0 = s1 = s2 = s3 = s4 = s5 = zero_line(c)  # short sums round less than one running sum
        for inner in range(depth):
            prefetch(ahead, fetched)
            fetched += pace
            line, at = load_line(b, inner * b_width + lane), inner * across
            s0 = s0 + line * load_one(a, at + i0 * down)
            s1 = s1 + line * load_one(a, at + i1 * down)
            s2 = s2 + line * load_one(a, at + i2 * down)
            s3 = s3 + line * load_one(a, at + i3 * down)
            s4 = s4 + line * load_one(a, at + i4 * down)
            s5 = s5 + line * load_one(a, at + i5 * down)
        _add_line(c, top, rows, lane, s0)
        _add_line(c, top + 1, rows, lane, s1)
        _add_line(c, top + 2, rows, lane, s2)
        _add_line(c, top + 3, rows, lane, s3)
        _add_line(c, top + 4, rows, lane, s4)
        _add_line(c, top + 5, rows, lane, s5)
    return fetched


@kernel
def _pack(
    x: Array, flipped: bool, first: int, by_row: Array, by_column: Array, block: Array
) -> None:
    """Rows from `first` on, centred and scaled. A side holds its offsets, then its scales."""
    size = by_column.shape[1]
    if flipped:
        length, width, line = x.shape[1], block.shape[1], CACHE_LINE // x.itemsize
        turned = block.reshape(-1)
        for j in range(size):
            start, offset, scale = j * length + first, by_column[0, j], by_column[1, j]
            # The runs are too short for the processor to see the next ones coming.
            for i in range(0, len(block), line):
                prefetch(x, start + 3 * length + i)
            for i in range(len(block)):
                value = load_one(x, start + i) - by_row[0, i] - offset
                turned[np.uintp(i * width + j)] = value * (by_row[1, i] * scale)
    else:
        for i in range(len(block)):
            row, offset, scale = x[first + i], by_row[0, i], by_row[1, i]
            for j in range(size):
                block[i, j] = (row[j] - offset - by_column[0, j]) * (scale * by_column[1, j])


@kernel
def narrow_pass(
    x: Array,
    flipped: bool,
    span: tuple[int, int],
    row_offset: Array,
    row_scale: Array,
    by_column: Array,
    block: Array,
    gram: Array,
    vectors: Array,
    middle: Array,
    product: Array,
) -> None:
    """Over a span of A's rows: add the upper part of BᵀB to `gram`, or write A V to `product`.

    `x` holds X or, if `flipped`, its transpose. B is the scratch `block`: rows of A, then whatever
    the caller put in its spare columns.
    """
    size, line = by_column.shape[1], CACHE_LINE // block.itemsize
    height, width = block.shape
    by_row = np.ones((2, height))
    by_row[0] = 0
    ahead = x.reshape(-1).view(np.uint8)
    row_bytes = 0 if flipped else size * x.itemsize
    steps_for_a_row = width * (width + line) // 2 if len(gram) else size * vectors.shape[1]
    pace = min(-(-row_bytes * line * _HEIGHT // steps_for_a_row), CACHE_LINE)
    for first in range(span[0], span[1], height):
        count = min(height, span[1] - first)
        for i in range(count if len(row_offset) else 0):
            by_row[0, i] = row_offset[first + i]
        for i in range(count if len(row_scale) else 0):
            by_row[1, i] = row_scale[first + i]
        _pack(x, flipped, first, by_row, by_column, block[:count])
        fetched = (first + height) * row_bytes
        for lane in range(0, len(gram), line):
            shape = min(lane + line, size), count
            fetched = _add_product(
                block, (1, width), shape, block, gram, lane, ahead, fetched, pace
            )
        if len(product):
            middle[:] = 0
            for lane in range(0, vectors.shape[1], line):
                fetched = _add_product(
                    block, (width, 1), (count, size), vectors, middle, lane, ahead, fetched, pace
                )
            for i in range(count):
                for j in range(product.shape[1]):
                    product[first + i, j] = middle[i, j]


@kernel
def normal_pass(tiles: Array, vectors: Array, middle: Array, back: Array) -> None:
    """Add AᵀA V to `back`, for A cut into tiles: (bands, tiles in a band, rows, columns)."""
    n_bands, n_tiles, height, width = tiles.shape
    ahead = tiles.reshape(-1).view(np.uint8)
    pace = tiles.itemsize * _HEIGHT // 2
    for band in range(n_bands):
        middle[:] = 0
        # While one band is multiplied twice, the next arrives from memory.
        fetched = (band + 1) * n_tiles * height * width * tiles.itemsize
        for at in range(n_tiles):
            part = vectors[at * width : (at + 1) * width]
            fetched = _add_product(
                tiles[band, at], (width, 1), (height, width), part, middle, 0, ahead, fetched, pace
            )
        for at in range(n_tiles):
            part = back[at * width : (at + 1) * width]
            fetched = _add_product(
                tiles[band, at], (1, width), (width, height), middle, part, 0, ahead, fetched, pace
            )
