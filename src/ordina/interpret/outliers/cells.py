"""The cells behind a call, and the calls that a cell or two make without meaning anything."""

import numpy as np

from ordina.interpret.outliers.cloud import Cloud
from ordina.interpret.outliers.residuals import residual_limit
from ordina.interpret.picking import largest
from ordina.linalg.operator import as_operator
from ordina.linalg.storage import Array
from ordina.result import Result

_NEIGHBOURS = 9
_CANDIDATE_NEIGHBOURS = 2000
_MOST_CHECKED = 50
_FEW_CELLS = 2
_FEW_FEATURES = 6
_DROPOUT_SHARE = 0.35
_ENOUGH_CELLS = 200_000
_FEWEST_ROWS = 20
_LEAST_KURTOSIS = 0.5
_HEAVIEST_TAIL = 5
"""Degrees of freedom. Cells beyond the reach of such a t distribution are never excused."""
_FEW_CALLS, _TAIL_SHARE = 3, 0.03
_TAIL_CHANCE = 0.002
_USUAL_CHANCE = 0.001


def departures(fit: Result, cloud: Cloud, called: Array, most: int) -> Array:
    """For the first outliers: the prepared values, less those of ordinary samples near each."""
    samples = called[:most]
    ordinary = _first_others(called, len(cloud.points), _CANDIDATE_NEIGHBOURS)
    points = cloud.points[:, : max(cloud.n_real, 1)]
    others = points[ordinary]
    count = max(min(_NEIGHBOURS, len(ordinary) // 3), 1)
    nearest = (largest(-((others - points[one]) ** 2).sum(axis=1), count) for one in samples)
    rows = np.column_stack([samples, [ordinary[near] for near in nearest]])
    distinct, position = np.unique(rows, return_inverse=True)
    values = fit.require_prepared("outliers").operator.take_rows(distinct)
    return np.array([values[own] - np.median(values[near], axis=0) for own, *near in position])


def by_few_cells(fit: Result, cloud: Cloud, called: Array) -> Array:
    """Which of the called samples stand out only by a cell or two, of a kind to be expected."""
    prepared = fit.require_prepared("outliers")
    if len(called) > max(_MOST_CHECKED, _ENOUGH_CELLS // prepared.operator.shape[1]):
        return np.zeros(len(called), bool)
    squares = departures(fit, cloud, called, len(called)) ** 2
    excused = _in_the_tail(fit, cloud, called, squares)
    if prepared.preparation.options.get("transform") == "logcpm":
        # Under a log, a zero in a feature that is usually there lies very far out.
        at_zeros = squares * (as_operator(prepared.table.values).take_rows(called) == 0)
        excused |= _of_largest(at_zeros, _FEW_CELLS) > _DROPOUT_SHARE * squares.sum(axis=1)
    return excused


def _in_the_tail(fit: Result, cloud: Cloud, called: Array, squares: Array) -> Array:
    """Where the other samples' noise has long tails, some cell of the table must lie far out."""
    from scipy.special import stdtrit

    n, p = len(cloud.points), squares.shape[1]
    rows = _first_others(called, n, max(_ENOUGH_CELLS // p, _FEWEST_ROWS))
    cells = fit.require_prepared("outliers").operator.take_rows(rows)
    basis = np.linalg.qr(np.c_[np.ones(len(rows)), cloud.points[rows, : cloud.n_real]])[0]
    if 2 * basis.shape[1] > len(rows) or len(called) > _FEW_CALLS + _TAIL_SHARE * n:
        return np.zeros(len(called), bool)
    cells = (cells - basis @ (basis.T @ cells)) * np.sqrt(len(rows) / (len(rows) - basis.shape[1]))
    if not (excess := _excess_kurtosis(cells)):
        return np.zeros(len(called), bool)
    noise = cells**2
    freedom = max(4 + 6 / excess, _HEAVIEST_TAIL)
    reach = stdtrit(freedom, _TAIL_CHANCE / (2 * n * p)) ** 2 * (1 - 2 / freedom)
    in_reach = squares * (squares < reach * noise.mean(axis=0))
    usual = residual_limit(noise.sum(axis=1), _USUAL_CHANCE)
    return (
        squares.sum(axis=1) - _of_largest(in_reach, 1 if p < _FEW_FEATURES else _FEW_CELLS) < usual
    )


def _excess_kurtosis(cells: Array) -> float:
    """Of centred columns; 0 unless clear. Each counts by its variance, as it does in a call."""
    if not cells.any():
        return 0.0
    cells = cells[:, cells.any(axis=0)] / np.abs(cells).max()
    variances = np.maximum((cells**2).mean(axis=0), np.finfo(float).tiny)
    excess = ((cells**4).mean(axis=0) / variances).sum() / variances.sum() - 3
    products = cells.T @ cells if len(cells) > cells.shape[1] else cells @ cells.T
    independent_cells = len(cells) * np.trace(products) ** 2 / (products**2).sum()
    return (
        float(excess) if excess > max(_LEAST_KURTOSIS, 3 * np.sqrt(24 / independent_cells)) else 0.0
    )


def _of_largest(squares: Array, count: int) -> Array:
    return np.sort(squares)[:, -count:].sum(axis=1)


def _first_others(called: Array, n: int, most: int) -> Array:
    """Rows from one stretch of the table, so that a stream reads few of its pieces."""
    return np.setdiff1d(np.arange(min(n, most + len(called))), called, assume_unique=True)[:most]
