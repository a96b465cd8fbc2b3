"""The compiled loops behind every distance.

A sparse matrix is passed as (starts, indices, values), its integers unsigned: Numba then spends
nothing on negative indices.
"""

import numpy as np

from ordina.linalg.jit import kernel
from ordina.linalg.storage import Array

Sparse = tuple[Array, Array, Array]

_FEATURES_IN_CACHE = 512
_CANCELLED = 1e-5


@kernel
def centre_rows(values: Array, centre: Array, squared: bool, out: Array, sizes: Array) -> None:
    """`out` is `values` less `centre`. `sizes` gets each row's norm before, and Σx² after."""
    for i in range(len(values)):
        row, centred, norm, squares = values[i], out[i], 0.0, 0.0
        for f in range(len(row)):
            gap = row[f] - centre[f]
            norm += row[f] * row[f] if squared else abs(row[f])
            centred[f], squares = gap, squares + gap * gap
        sizes[i, 0], sizes[i, 1] = norm, squares


@kernel
def absolute_differences(left: Array, right: Array, low: int, high: int, first: int) -> Array:
    """Σ |left[i] − right[j]| over features `low` to `high`, for two rows against four at a time.

    Only the pairs with j < `first` + i are sure to be filled.
    """
    out = np.zeros((len(left), len(right)))
    last_i, last_j = len(left) - 1, len(right) - 1
    for start in range(low, high, _FEATURES_IN_CACHE):
        stop = min(start + _FEATURES_IN_CACHE, high)
        for j in range(0, len(right), 4):
            y0, y1 = right[j][start:stop], right[min(j + 1, last_j)][start:stop]
            y2, y3 = right[min(j + 2, last_j)][start:stop], right[min(j + 3, last_j)][start:stop]
            for i in range(max(j - first, 0), len(left), 2):
                a, b = left[i][start:stop], left[min(i + 1, last_i)][start:stop]
                a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = 0.0
                for f in range(len(a)):
                    a0, b0 = a0 + abs(a[f] - y0[f]), b0 + abs(b[f] - y0[f])
                    a1, b1 = a1 + abs(a[f] - y1[f]), b1 + abs(b[f] - y1[f])
                    a2, b2 = a2 + abs(a[f] - y2[f]), b2 + abs(b[f] - y2[f])
                    a3, b3 = a3 + abs(a[f] - y3[f]), b3 + abs(b[f] - y3[f])
                for k, (of_a, of_b) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                    if j + k <= last_j:
                        out[i, j + k] += of_a
                        if i < last_i:
                            out[i + 1, j + k] += of_b
    return out


@kernel
def transpose(rows: Sparse, columns: Sparse, free: Array, places: Array) -> None:
    """Fill `columns`, each from its place in `free`, and note where every entry went."""
    starts, features, values = rows
    for i in range(len(starts) - 1):
        for entry in range(starts[i], starts[i + 1]):
            places[entry] = place = free[features[entry]]
            columns[1][place], columns[2][place] = i, values[entry]
            free[features[entry]] += np.uint64(1)


@kernel
def take_off_overlap(
    out: Array, rows: Sparse, first: int, columns: Sparse, stops: Array, squared: bool
) -> None:
    """For each feature that two samples share, add −2xy, or −2 min(x, y) of positive values.

    Each entry of these rows walks its feature's column as far as its place in `stops`.
    """
    starts, features, values = rows
    column_starts, samples, others = columns
    for i in range(len(out)):
        row = out[i]
        for entry in range(starts[first + i], starts[first + i + 1]):
            x, start = values[entry], column_starts[features[entry]]
            stop = stops[entry - starts[first]]
            if squared:
                for k in range(start, stop):
                    row[samples[k]] -= 2 * x * others[k]
            else:
                for k in range(start, stop):
                    row[samples[k]] -= 2 * min(x, others[k])


@kernel
def complete_sums(
    out: Array,
    left: tuple[Array, Sparse, Array],
    first: int,
    right: tuple[Array, Sparse, Array],
    squared: bool,
    is_triangle: bool,
) -> None:
    """Add each sample's own part. Where that cancels nearly all, sum the differences instead."""
    own = right[2]
    for i in range(len(out)):
        width = first + i if is_triangle else len(own)
        out[i, width:] = 0
        row, mine, cancelled = out[i][:width], left[2][first + i], 0
        for j in range(len(row)):
            row[j] += mine + own[j]
            cancelled += row[j] < _CANCELLED * (mine + own[j])
        for j in range(len(row) if cancelled else 0):
            if row[j] < _CANCELLED * (mine + own[j]):
                row[j] = _sum_directly(left, first + i, right, j, squared)


@kernel
def _sum_directly(
    left: tuple[Array, Sparse, Array],
    i: int,
    right: tuple[Array, Sparse, Array],
    j: int,
    squared: bool,
) -> float:
    total = 0.0
    x, y = left[0][i], right[0][j]
    for f in range(len(x)):
        gap = x[f] - y[f]
        total += gap * gap if squared else abs(gap)
    (starts_a, features_a, values_a), (starts_b, features_b, values_b) = left[1], right[1]
    a, end_a = np.int64(starts_a[i]), np.int64(starts_a[i + 1])
    b, end_b = np.int64(starts_b[j]), np.int64(starts_b[j + 1])
    while a < end_a or b < end_b:
        in_a = b == end_b or (a < end_a and features_a[a] <= features_b[b])
        in_b = a == end_a or (b < end_b and features_b[b] <= features_a[a])
        gap = (values_a[a] if in_a else 0.0) - (values_b[b] if in_b else 0.0)
        total += gap * gap if squared else abs(gap)
        a, b = a + in_a, b + in_b
    return total


@kernel
def write_both_ways(block: Array, first: int, square: Array) -> None:
    """Copy rows of the lower triangle, from row `first` on, to both sides of the diagonal."""
    for i in range(len(block)):
        row, out = block[i], square[first + i]
        for j in range(first + i):
            out[j] = row[j]
        out[first + i] = 0
    for j in range(block.shape[1]):
        start = max(j + 1 - first, 0)
        column, out = block[start:, j], square[j][first + start :]
        for i in range(len(column)):
            out[i] = column[i]


@kernel
def add_up_branches(rows: Sparse, first: int, tips: Array, parents: Array, out: Sparse) -> None:
    """Each sample's total below every branch of a tree in post-order, the root left out."""
    starts, features, values = rows
    out_starts, out_branches, out_values = out
    below = np.zeros(len(parents))
    count = 0
    for i in range(len(out_starts) - 1):
        for entry in range(starts[first + i], starts[first + i + 1]):
            below[tips[features[entry]]] += values[entry]
        for node in range(len(parents) - 1):
            if below[node]:
                out_branches[count], out_values[count] = node, below[node]
                count += 1
                below[parents[node]] += below[node]
                below[node] = 0
        out_starts[i + 1] = count
