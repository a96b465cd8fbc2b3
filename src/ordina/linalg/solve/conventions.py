"""What every solver's answer obeys: one sign rule, and one idea of a tie."""

from functools import reduce

import numpy as np

from ordina.linalg.storage import Array
from ordina.linalg.threads import parallel_map, shares

_SIGN_TIE = 1e-6
_VALUE_TIE = 1e-6
_THREAD_CELLS = 400_000
_ABREAST = 64


def axis_signs(columns: Array) -> Array:
    """The ±1 that makes each column's largest entry positive; among equals, the first."""
    spans = shares(len(columns), _THREAD_CELLS // max(columns.shape[1], 1))
    highest, lowest = reduce(np.maximum, parallel_map(lambda s: _extremes(columns[s]), spans))
    signs = np.where(highest >= lowest, 1.0, -1.0)
    near_largest = (1 - _SIGN_TIE) * np.maximum(highest, lowest)
    for axis in (np.minimum(highest, lowest) >= near_largest).nonzero()[0]:
        first = np.argmax(np.abs(columns[:, axis]) >= near_largest[axis])
        signs[axis] = -1.0 if columns[first, axis] < 0 else 1.0
    return signs


def _extremes(columns: Array) -> Array:
    """How far each column reaches above zero, and below it."""
    n, k = columns.shape
    if n > 4 * _ABREAST and k < _ABREAST and columns.flags.c_contiguous:
        # NumPy is slow down narrow rows, so lay many of them side by side first.
        broad = columns[n % _ABREAST :].reshape(-1, _ABREAST * k)
        peaks = np.reshape([broad.max(axis=0), broad.min(axis=0)], (-1, k))
        columns = np.vstack([peaks, columns[: n % _ABREAST]])
    return np.array([columns.max(axis=0), -columns.min(axis=0)])


def scale_columns(matrix: Array, factors: Array) -> None:
    """Multiply the columns in place."""
    if matrix.size < _ABREAST**2:
        matrix *= factors
    elif (factors != 1).any():
        spans = shares(len(matrix), _THREAD_CELLS // len(factors))
        parallel_map(lambda span: np.multiply(matrix[span], factors, out=matrix[span]), spans)


def tied_groups(values: Array, k: int) -> tuple[tuple[int, ...], ...]:
    """Runs of equal positive values, as positions from 0. The last may reach one past `k`."""
    values = values[: k + 1]
    equal = (values[:-1] - values[1:] <= _VALUE_TIE * values[:-1]) & (values[1:] > 0)
    groups: list[tuple[int, ...]] = []
    for position in equal.nonzero()[0].tolist():
        run = groups.pop() if groups and groups[-1][-1] == position else (position,)
        groups.append((*run, position + 1))
    return tuple(groups)
