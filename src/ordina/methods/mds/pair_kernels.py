"""The non-metric stress, over pairs in the order of their dissimilarities.

A map is held as planes × points of complex numbers, so that one look-up fetches two axes.
"""

import numpy as np

from ordina.linalg.jit import kernel
from ordina.linalg.storage import Array

_PAIRS_IN_CACHE = 1024


@kernel
def pack_pairs(square: Array, unit: float, bits: int, keys: Array) -> None:
    """Keys that sort by dissimilarity, with each pair's numbers in the lowest 2 × `bits`."""
    cell = np.empty(len(square))
    cell_bits = cell.view(np.uint64)
    low, shrink, at = np.uint64(2 * bits), 0.75 / unit, 0
    for i in range(len(square)):
        row, out = square[i], keys[at : at + i]
        for j in range(i):
            cell[j] = max(row[j] * shrink, 2.0**-31)  # from here up to 1, the top 7 bits are equal
        for j in range(i):
            # By diagonals, tied pairs do not wait on each other to update a common point.
            out[j] = (cell_bits[j] << np.uint64(7)) >> low << low | np.uint64((i - j) << bits | j)
        at += i


@kernel
def unpack_pairs(keys: Array, bits: int, first: Array, second: Array, is_tied: Array) -> None:
    """`is_tied` marks a pair that is within rounding of the one before it."""
    width, mask = np.uint64(bits), np.uint64((1 << bits) - 1)
    low, slack = np.uint64(2 * bits), np.uint64(1 << max(0, 20 - 2 * bits))
    for k in range(len(keys)):
        second[k] = keys[k] & mask
        first[k] = second[k] + (keys[k] >> width & mask)
    later, marks = keys[1:], is_tied[1:]
    for k in range(len(later)):
        marks[k] = (later[k] >> low) - (keys[k] >> low) <= slack


@kernel
def as_planes(positions: Array) -> Array:
    planes = np.zeros(((len(positions) + 1) // 2, positions.shape[1]), np.complex128)
    for axis in range(len(positions)):
        for i in range(positions.shape[1]):
            planes[axis // 2, i] += positions[axis, i] * (1j if axis % 2 else 1 + 0j)
    return planes


@kernel
def measure_pairs(planes: Array, first: Array, second: Array) -> Array:
    lengths = np.empty(len(first))
    for start in range(0, len(lengths), _PAIRS_IN_CACHE):
        stop = start + _PAIRS_IN_CACHE
        a, b, out = first[start:stop], second[start:stop], lengths[start:stop]
        for plane in range(len(planes)):
            z = planes[plane]
            for k in range(len(out)):
                gap = z[a[k]] - z[b[k]]
                out[k] = gap.real**2 + gap.imag**2 + (out[k] if plane else 0)
        for k in range(len(out)):
            out[k] = np.sqrt(out[k])
    return lengths


@kernel
def pull_pairs(
    planes: Array, first: Array, second: Array, lengths: Array, fitted: Array
) -> tuple[float, Array]:
    """The raw stress of these pairs, and half its gradient."""
    gradient = np.zeros(planes.shape, np.complex128)
    pulls = np.empty(_PAIRS_IN_CACHE)
    stress = 0.0
    for start in range(0, len(lengths), _PAIRS_IN_CACHE):
        stop = start + _PAIRS_IN_CACHE
        a, b = first[start:stop], second[start:stop]
        length, target = lengths[start:stop], fitted[start:stop]
        for k in range(len(a)):
            gap = length[k] - target[k]
            stress, pulls[k] = stress + gap * gap, gap / (length[k] + 1e-150)
        for plane in range(len(planes)):
            z, slope = planes[plane], gradient[plane]
            for k in range(len(a)):
                i, j = a[k], b[k]
                way = z[i] - z[j]
                pull = complex(pulls[k] * way.real, pulls[k] * way.imag)
                slope[i] += pull
                slope[j] -= pull
    return stress, gradient


@kernel
def normalised(raw: float, slope: Array, positions: Array) -> tuple[float, Array]:
    """The square of stress-1 and its gradient, from the sums of what `pull_pairs` gives.

    It divides by the sum of squared lengths, which is n times the map's inertia.
    """
    n_axes, n = positions.shape
    gradient, size = np.empty((n_axes, n)), 0.0
    for axis in range(n_axes):
        x, outward, total = positions[axis], gradient[axis], 0.0
        for i in range(n):
            total += x[i]
        for i in range(n):
            outward[i] = n * x[i] - total
            size += outward[i] * x[i]
    for axis in range(n_axes):
        for i in range(n):
            pull = slope[axis // 2, i].imag if axis % 2 else slope[axis // 2, i].real
            gradient[axis, i] = (pull - raw / size * gradient[axis, i]) * (2 / size)
    return raw / size, gradient
