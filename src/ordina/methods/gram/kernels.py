"""The inner loop of an iteration on a large symmetric matrix, of which half is stored."""

from ordina.linalg.jit import kernel
from ordina.linalg.simd import load_line, prefetch, store
from ordina.linalg.storage import Array


@kernel
def add_both_ways(
    tile: Array, at_rows: Array, at_columns: Array, row_sums: Array, column_sums: Array
) -> None:
    """Add `tile @ at_columns` to `row_sums`, and `tile.T @ at_rows` to `column_sums`.

    The tile is read once, where BLAS would copy it twice. It has a multiple of three rows, which
    is what the registers hold, and the vectors are a cache line wide.
    """
    width, lanes = tile.shape[1], at_rows.shape[1]
    for i in range(0, len(tile), 3):
        row0, row1, row2 = tile[i], tile[i + 1], tile[i + 2]
        at0, at1, at2 = i * lanes, (i + 1) * lanes, (i + 2) * lanes
        in0, in1, in2 = load_line(at_rows, at0), load_line(at_rows, at1), load_line(at_rows, at2)
        sum0, sum1, sum2 = (
            load_line(row_sums, at0),
            load_line(row_sums, at1),
            load_line(row_sums, at2),
        )
        for j in range(width):
            prefetch(tile, (i + 3) * width + 3 * j)
            a, b, c, column = row0[j], row1[j], row2[j], load_line(at_columns, j * lanes)
            sum0, sum1, sum2 = sum0 + column * a, sum1 + column * b, sum2 + column * c
            before = load_line(column_sums, j * lanes)
            store(column_sums, j * lanes, before + in0 * a + in1 * b + in2 * c)
        store(row_sums, at0, sum0)
        store(row_sums, at1, sum1)
        store(row_sums, at2, sum2)
