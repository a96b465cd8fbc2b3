"""What is left of a table as its axes are taken off, and how large an axis its noise can give."""

from __future__ import annotations

import numpy as np

from ordina.interpret.count.axes import Axes
from ordina.interpret.count.closure import closure_shares
from ordina.interpret.count.noise import (
    LEAST_SHARE,
    TRACY_WIDOM_99,
    Variances,
    binned,
    flipped_spectra,
    flipped_top,
    spectrum_edge,
    unmixed,
    with_spike,
)
from ordina.linalg.operator import Operator
from ordina.linalg.storage import Array
from ordina.result import Result

_HEAVY_FEATURES = 64
_FLIPPED_FEATURES = 1000
_HEAVY_SHARE = 0.1
_MOST_ROWS_TO_FLIP = 2000
_MOST_ROWS_TO_UNMIX = 100
_FOLLOWED_ROWS = 4096


class Remainder:
    """The rows' and columns' sums of squares. `take_off` leaves a shallow copy as it was."""

    def __init__(self, fit: Result, operator: Operator) -> None:
        self.operator = operator
        self.n, p = operator.shape
        self.rows, self.counts = _representatives(operator.row_squares())
        self.row_squares = operator.row_squares()[self.rows]
        self.column_squares = operator.T.row_squares().copy()

        # Whatever is taken off takes noise with it, most from the rows and columns it rests on.
        self.freedom, self.width = self.n - 1, p
        self.row_shares = np.full(len(self.rows), 1 - 1 / self.n)
        self.column_shares = np.ones(p)
        self.taken = np.empty((self.n, 0))
        self.lost_noise = False
        if fit.method != "ca" and operator.rows.factors is not None:
            self.freedom -= operator.rows.factors.shape[1]
        if (kept := closure_shares(fit)) is not None:
            self.width -= 1
            self.column_shares = np.maximum(kept, LEAST_SHARE)

    def take_off(self, axes: Axes, axis: int, is_real: bool) -> None:
        self.taken, self.lost_noise = axes.scores[:, : axis + 1], not is_real
        square, weights = axes.squares[axis], axes.vectors[:, axis] ** 2
        self.column_squares = np.maximum(self.column_squares - square * weights, 0)
        self.column_shares = np.maximum(self.column_shares - weights, LEAST_SHARE)
        if axis < axes.scores.shape[1]:
            squares = axes.scores[self.rows, axis] ** 2
            self.row_squares = np.maximum(self.row_squares - squares, 0)
            self.row_shares = np.maximum(self.row_shares - squares / square, LEAST_SHARE)
        self.freedom, self.width = self.freedom - 1, self.width - 1

    def edge(self) -> float:
        """The largest σ² of noise with these row and column variances."""
        if not self.row_squares.any() or not self.column_squares.any():
            return 0.0
        columns = self._columns(self.column_squares / self.column_shares)
        return spectrum_edge(self._rows(self.row_squares), columns, TRACY_WIDOM_99)

    def could_clear(self, square: float, edge: float) -> bool:
        """Whether flipping signs could bring the threshold from `edge` down to `square`."""
        heaviest = (self.column_squares / self.column_shares).max() * self.freedom / self.n
        return bool(_HEAVY_SHARE * edge < heaviest < square) and self.n <= _MOST_ROWS_TO_FLIP

    def flipped(self, axes: Axes, rng: np.random.Generator) -> float:
        """The same, from flipping the signs of the heaviest features' own cells.

        The edge is too high where a few features hold much of the variance, as abundant taxa do:
        it lets their variances fluctuate again, and spreads them over all the samples.
        """
        squares = self.column_squares / self.column_shares
        cells, light, light_rows = self._heaviest(axes, _HEAVY_FEATURES)
        top = flipped_top(cells / np.sqrt(self.row_shares)[:, None], rng) * self.freedom / self.n
        if not light_rows.any() or not squares[light].any():
            return top
        spike = with_spike(
            self._rows(light_rows), self._columns(squares[light]), top / self.freedom
        )
        # The top may instead be the bulk's own, or a noisy sample's, with the heavy features in it.
        rows, levelled = self._rows(self.row_squares), np.minimum(squares, squares[light[0]])
        lift = rows[0].max() * (squares - levelled).sum() / self.freedom
        return max(spike, spectrum_edge(rows, self._columns(levelled), TRACY_WIDOM_99) + lift)

    def flipped_spectra(self, axes: Axes, rng: np.random.Generator) -> Array:
        """Every σ² of several tables in which the heaviest features' cells have random signs."""
        cells, _, light_rows = self._heaviest(axes, _FLIPPED_FEATURES)
        return flipped_spectra(cells, light_rows, self._projector(), rng)

    def _projector(self) -> Array:
        """What centring and the axes taken off have done to the rows."""
        basis = self.taken / np.linalg.norm(self.taken, axis=0)
        return np.eye(self.n) - 1 / self.n - basis @ basis.T

    def _heaviest(self, axes: Axes, count: int) -> tuple[Array, Array, Array]:
        """The heaviest features' cells, unshrunk; the other features; their rows' squares."""
        order = np.argsort(-self.column_squares / self.column_shares, kind="stable")
        heavy, light = np.sort(order[:count]), order[count:]
        cells = self.operator.T.take_rows(heavy).T
        cells = cells - self.taken @ axes.vectors[heavy, : self.taken.shape[1]].T
        light_rows = np.maximum(self.row_squares - np.einsum("ij,ij->i", cells, cells), 0)
        return cells / np.sqrt(self.column_shares[heavy]), light, light_rows

    def _rows(self, squares: Array) -> Variances:
        if self.lost_noise and self.n <= _MOST_ROWS_TO_UNMIX:
            # Once the differences between a few noisy samples are gone, their mean is left, and
            # would pass for a group. The rows' whole covariance allows for it.
            projector = self._projector()
            covariance = projector * unmixed(squares, projector) @ projector
            variances = np.maximum(np.linalg.eigvalsh(covariance)[-self.freedom :], 0)
            return binned(variances / variances.mean())
        variances = squares / self.row_shares
        relative = variances * self.n / (self.counts @ variances)
        return binned(relative, self.counts * self.freedom / self.n)

    def _columns(self, squares: Array) -> Variances:
        counts = np.full(len(squares), self.width / len(self.column_shares))
        return binned(squares / self.freedom, counts)


def _representatives(sizes: Array) -> tuple[Array, Array]:
    """The largest rows and an even sample of the others, and how many rows each stands for."""
    n = len(sizes)
    if n <= 2 * _FOLLOWED_ROWS:
        return np.arange(n), np.ones(n)
    ranks = np.linspace(_FOLLOWED_ROWS, n, _FOLLOWED_ROWS + 1).astype(np.intp)
    ranks = np.concatenate([np.arange(_FOLLOWED_ROWS), ranks])
    return np.argsort(-sizes)[(ranks[:-1] + ranks[1:]) // 2], np.diff(ranks).astype(float)
