"""How large an eigenvalue noise alone gives, when samples and features differ in variance."""

import numpy as np

from ordina.linalg.storage import Array

TRACY_WIDOM_95 = 0.98
TRACY_WIDOM_99 = 2.02
LEAST_SHARE = 0.1
"""Of a row or column that an axis has all but taken, too little is left to scale back up."""
_BINS = 256
_GRID = 17
_ZOOMS = 3
_NEWTON_STEPS = 5
_UNMIXING_STEPS = 30
_FLIPS = 20
_FLIP_DEVIATIONS = 2.2

Variances = tuple[Array, Array]
"""Distinct variances, and how many rows or columns have each."""


def binned(variances: Array, counts: Array | None = None) -> Variances:
    """Variances pooled into narrow bins that keep their mean."""
    counts = np.ones(len(variances)) if counts is None else counts
    bins = (variances * (_BINS / variances.max())).astype(np.intp)
    pooled = np.bincount(bins, counts)
    used = pooled > 0
    return np.bincount(bins, counts * variances)[used] / pooled[used], pooled[used]


def spectrum_edge(rows: Variances, columns: Variances, quantile: float) -> float:
    """The largest squared singular value of independent noise, to a Tracy-Widom `quantile`.

    Cell (i, j) has the variance of row i times that of column j. The edge of such a spectrum
    (Marchenko-Pastur, generalised) is the minimum of a convex curve, and the curvature there
    sets the scale of the largest value's fluctuation.
    """
    largest = columns[0].max()
    s, curve = _near_minimum(rows, (columns[0] / largest, columns[1]))
    slopes = np.diff(curve) / np.diff(s)
    half_curvature = (slopes[1] - slopes[0]) / (s[2] - s[0])
    return float(largest * (curve[1] + quantile * np.cbrt(max(half_curvature, 0))))


def with_spike(rows: Variances, columns: Variances, variance: float) -> float:
    """The largest squared singular value of such noise with one more column, of this variance."""
    largest = columns[0].max()
    columns = (columns[0] / largest, columns[1])
    s = min(largest / variance, _near_minimum(rows, columns)[0][1])
    return float(largest * _edge_curve(np.array([s]), rows, columns)[0])


def flipped_top(cells: Array, rng: np.random.Generator) -> float:
    """The largest squared singular value that cells with random signs reach, all but rarely."""
    size = np.abs(cells).max()
    tops = squared_singular_values(_flipped((cells / size).astype(np.float32), rng))[:, 0]
    return float(upper_limit(tops)) * size**2


def unmixed(squares: Array, projector: Array) -> Array:
    """The sums of squares of independent rows that `projector` turns into rows with `squares`."""
    mixing, before = projector**2, squares.copy()
    for _ in range(_UNMIXING_STEPS):
        after = np.maximum(mixing @ before, LEAST_SHARE * before + np.finfo(float).tiny)
        before = squares * (before / after)
    return before


def flipped_spectra(cells: Array, rest: Array, projector: Array, rng: np.random.Generator) -> Array:
    """The squared singular values, falling, of several draws of cells with random signs.

    `rest` holds each row's sum of squares in many further columns, too small to line rows up.
    The rows have been through `projector`, which ties them together, so each draw goes through it.
    """
    squares = np.einsum("ij,ij->i", cells, cells) + rest
    gains = unmixed(squares, projector) / np.maximum(squares, np.finfo(float).tiny)
    projector = projector * np.sqrt(gains)
    products = (table @ table.T + np.diag(rest) for table in _flipped(cells, rng))
    return np.array([np.linalg.eigvalsh(projector @ one @ projector.T)[::-1] for one in products])


def upper_limit(draws: Array) -> Array:
    """What a further draw seldom passes."""
    return draws.mean(axis=0) + _FLIP_DEVIATIONS * draws.std(axis=0, ddof=1)


def _flipped(cells: Array, rng: np.random.Generator) -> Array:
    return cells * (rng.integers(0, 2, (_FLIPS, *cells.shape), np.int8) * 2 - 1)


def _near_minimum(rows: Variances, columns: Variances) -> tuple[Array, Array]:
    """Three close points of the curve, the lowest in the middle. The largest column is 1."""
    low, high = -12.0, 12.0
    for _ in range(_ZOOMS):
        log_odds = np.linspace(low, high, _GRID)
        s = 1 / (1 + np.exp(-log_odds))
        curve = _edge_curve(s, rows, columns)
        best = int(np.clip(curve.argmin(), 1, _GRID - 2))
        low, high = log_odds[best - 1], log_odds[best + 1]
    return s[best - 1 : best + 2], curve[best - 1 : best + 2]


def _edge_curve(s: Array, rows: Variances, columns: Variances) -> Array:
    """x(s) = t·y, where t = Σ b/(1 − bs) over columns and y solves Σ a/(y − a) = st over rows."""
    (a, row_counts), (b, column_counts) = rows, columns
    t = (b / (1 - s[:, None] * b)) @ column_counts
    mass, top = a * row_counts, a.argmax()
    # Newton's method on the reciprocal, which is concave, rises to the root from this start.
    y = a[top] + mass[top] / (s * t)
    for _ in range(_NEWTON_STEPS):
        inverse = 1 / (y[:, None] - a)
        total = inverse @ mass
        y += total * (total / (s * t) - 1) / (inverse**2 @ mass)
    return t * y


def squared_singular_values(tables: Array) -> Array:
    """For each of a stack of small tables, in falling order."""
    if tables.shape[1] < tables.shape[2]:
        tables = tables.transpose(0, 2, 1)
    return np.linalg.eigvalsh(tables.transpose(0, 2, 1) @ tables)[:, ::-1]
