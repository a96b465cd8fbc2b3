"""Fitting a low-rank model to a table with gaps, tuned on held-out cells.

The fit is regularised iterative PCA (Josse and Husson 2012): fill, find the leading axes, shrink
each by its share of noise, and fill again.
"""

from __future__ import annotations

from copy import deepcopy

import numpy as np

from ordina.linalg.storage import Array
from ordina.linalg.threads import serial_blas
from ordina.prepare.cells import fill_where
from ordina.prepare.lowrank_model import LowRankModel
from ordina.progress import working

_RANKS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 32, 40)
_PATIENCE = 5
_FOLDS = 10
_HELD_OUT_CELLS = 3000  # further folds are tried until there are this many
_SEARCH_CELLS = 300_000
_FIT_CELLS = 8_000_000
_FEWEST_ROWS, _MOST_ROWS = 250, 20_000
_FIT_WORK = 100_000_000  # cells × rounds
_SEARCH_ROUNDS = 40
_SEARCH_TOLERANCE, _FIT_TOLERANCE = 2e-2, 2e-3
_WORTHWHILE = 0.998  # of the least error so far
_MOMENTUM = 0.7
_EXACT = 1e-9
_LEAST_RIDGE = 1e-10
_CONSTANT_BELOW = 1e-14
_WHITENING_RIDGE = 1e-13
_TINY = 1e-200


def rows_to_fit(n: int, p: int) -> Array:
    """A mask of enough rows to learn the model from."""
    return _some(n, min(max(_FEWEST_ROWS, _FIT_CELLS // p), _MOST_ROWS), np.random.default_rng(0))


def fit_low_rank(rows: Array, means: Array, floor: float) -> LowRankModel | None:
    """The model of these rows, or None if it predicts held-out cells no better than the means."""
    standard = np.subtract(rows, means, order="C")
    gaps = np.isnan(standard)
    fill_where(standard, gaps, 0)
    counts = len(rows) - gaps.sum(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", standard, standard) / np.maximum(counts - 1, 1))
    varies = spread > _CONSTANT_BELOW * np.abs(means)
    if varies.sum() < 2:
        return None
    if not varies.all():
        standard, gaps = standard.compress(varies, axis=1), gaps.compress(varies, axis=1)
    spread[~varies], spread[varies] = 1.0, _moderated(spread[varies], counts[varies])
    standard /= spread[varies]

    random = np.random.default_rng(0)
    with working("Filling missing values"), serial_blas():
        rank, least_variance = _choose_rank_and_noise(standard, gaps, random)
        if not rank:
            return None
        fit = _Fits(standard[None], np.flatnonzero(gaps), random)
        rounds = min(max(_FIT_WORK // standard.size, 8), 500)
        fit.refine(rank, least_variance, rounds, _FIT_TOLERANCE)
    weights, offsets = np.zeros((len(means), rank)), np.zeros(len(means))
    weights[varies], offsets[varies] = fit.axes[0].T * np.sqrt(fit.signal), fit.mean[0, 0]
    ridge = max(fit.noise.item(), _LEAST_RIDGE * fit.signal.max())
    return LowRankModel(means + spread * offsets, spread, weights, float(ridge), floor)


def _moderated(spread: Array, counts: Array) -> Array:
    """SDs drawn towards the typical one, as far as few values can explain their differences."""
    logs, freedom = np.log(spread), np.maximum(counts - 1, 1)
    chance = (1 + 1 / freedom) / (2 * freedom)
    real = max(logs.var() - chance.mean(), 0)
    return np.exp(logs.mean() + (logs - logs.mean()) * real / (real + chance))


class _Fits:
    """Fills `gaps`, the flat positions of the unknown cells, in place.

    `cells` is a stack of tables, one for each fold, since small ones cost little more together.
    """

    def __init__(self, cells: Array, gaps: Array, random: np.random.Generator) -> None:
        self.cells, self.gaps, self.random = cells, gaps, random
        n_tables, _, p = cells.shape
        self.axes, self.mean = np.empty((n_tables, 0, p)), np.zeros((n_tables, 1, p))
        self.signal, self.noise = np.empty((n_tables, 0)), np.zeros((n_tables, 1))
        """The two parts of each axis's squared singular value."""
        self.variance = np.zeros((n_tables, 1))
        """Of the noise in one cell."""

    def freedom(self, rank: int) -> int:
        """A table's known cells, less the numbers that a model of this rank takes."""
        n_tables, n, p = self.cells.shape
        return n * p - len(self.gaps) // n_tables - p - rank * (n - 1 + p - rank)

    def refine(self, rank: int, least_variance: float, rounds: int, tolerance: float) -> None:
        """Go on until a round moves the fills by less than `tolerance` of the noise."""
        n_tables, known, p = self.axes.shape
        more = self.random.standard_normal((n_tables, rank - known, p)) / np.sqrt(p)
        self.axes = np.concatenate([self.axes, more - more @ self.axes.mT @ self.axes], axis=1)
        flat, fitted = self.cells.reshape(-1), np.empty_like(self.cells)
        fills = flat[self.gaps]
        for done in range(rounds):
            before = fills
            fills = np.matmul(*self._factors(least_variance), out=fitted).take(self.gaps)
            moved = fills - before
            settled = len(moved) * (tolerance**2 * self.variance.mean() + _EXACT**2)
            if done == rounds - 1 or (done > 1 and moved @ moved <= settled):
                break
            # Nesterov's momentum: with many gaps, plain rounds creep.
            flat[self.gaps] = fills + min(done / (done + 3), _MOMENTUM) * moved
        flat[self.gaps] = fills

    def _factors(self, least_variance: float) -> tuple[Array, Array]:
        """Improve the axes by one step, and return two stacks whose product is the fit."""
        cells, (n_tables, n, p), rank = self.cells, self.cells.shape, self.axes.shape[1]
        # The scores, and a row of ones that makes the means part of each product.
        left = np.ones((n_tables, rank + 1, n))
        scores = np.matmul(self.axes, cells.mT, out=left[:, :rank])
        scores -= scores.mean(axis=2, keepdims=True)
        right = left @ cells
        self.mean = right[:, rank:] / n

        whiten = _whitening(scores)
        squares, rotation = np.linalg.eigh(
            whiten @ (right[:, :rank] @ right[:, :rank].mT) @ whiten.mT
        )
        values = np.sqrt(np.maximum(squares, _LEAST_RIDGE * squares[:, -1:] + _TINY))
        turn = rotation.mT @ whiten
        self.axes = turn / values[..., None] @ right[:, :rank]

        flat = cells.reshape(n_tables, 1, -1)
        total = (flat @ flat.mT - n * (self.mean @ self.mean.mT))[:, 0]
        rest = total - squares.sum(axis=1, keepdims=True)
        self.variance = np.maximum(rest / max(self.freedom(rank), 1), least_variance)
        self.noise = self.variance * (n + p) * (1 - len(self.gaps) / cells.size)
        self.signal = np.maximum(squares - self.noise, 0)
        shrink = turn.mT * (self.signal / values)[:, None]
        right[:, :rank], right[:, rank:] = shrink @ self.axes, self.mean
        return left.mT, right


def _whitening(scores: Array) -> Array:
    """What makes the rows orthonormal. They are nearly orthogonal, so no slow QR is needed."""
    gram = scores @ scores.mT
    ridge = _WHITENING_RIDGE * gram.max() + _TINY
    return np.linalg.inv(np.linalg.cholesky(gram + ridge * np.eye(gram.shape[1])))


def _choose_rank_and_noise(
    cells: Array, gaps: Array, random: np.random.Generator
) -> tuple[int, float]:
    """Those that best predict held-out cells. The rank is 0 unless it clearly beats the means."""
    n, p = cells.shape
    side = int(_SEARCH_CELLS**0.5)
    part = np.ix_(
        _some(n, _SEARCH_CELLS // min(p, side), random),
        _some(p, _SEARCH_CELLS // min(n, side), random),
    )
    cells, gaps = cells[part], gaps[part]
    known = random.permutation(np.flatnonzero(~gaps))
    n_folds = min(-(-_HELD_OUT_CELLS * _FOLDS // max(len(known), 1)), _FOLDS)
    held_out = np.concatenate([fold * cells.size + known[fold::_FOLDS] for fold in range(n_folds)])
    truth = cells.take(held_out % cells.size)

    def errors(fits: _Fits) -> Array:
        return (fits.cells.take(held_out) - truth) ** 2

    def improves(fits: _Fits, rank: int, least_variance: float) -> bool:
        fits.refine(rank, least_variance, _SEARCH_ROUNDS, _SEARCH_TOLERANCE)
        return errors(fits).sum() < _WORTHWHILE * least.sum() - _EXACT * of_means.sum()

    unknown = np.repeat(gaps[None], n_folds, axis=0)
    unknown.put(held_out, True)
    fits = best = _starting_from_means(cells, unknown, random)
    of_means = least = errors(fits)
    rank = since = 0
    for tried in _RANKS:
        if since == _PATIENCE or tried >= min(n - 1, p) or fits.freedom(tried) < 1:
            break
        since += 1
        if improves(fits, tried, 0.0):
            rank, since, least, best = tried, 0, errors(fits), deepcopy(fits)

    # Many axes can fit the known cells so well that too little noise is seen.
    least_variance = 0.0
    while rank and improves(best, rank, more := 3 * float(best.variance.max())):
        least_variance, least = more, errors(best)
    gain = of_means - least
    is_clear = rank and gain.sum() > 2 * gain.std() * np.sqrt(len(gain))
    return rank if is_clear else 0, least_variance


def _starting_from_means(cells: Array, unknown: Array, random: np.random.Generator) -> _Fits:
    """A fit for each mask in `unknown`, with means in place of those cells."""
    counts = np.maximum((~unknown).sum(axis=1, keepdims=True), 1)
    means = np.where(unknown, 0, cells).sum(axis=1, keepdims=True) / counts
    start = np.ascontiguousarray(np.where(unknown, means, cells))
    return _Fits(start, np.flatnonzero(unknown), random)


def _some(length: int, most: int, random: np.random.Generator) -> Array:
    return random.permutation(length) < most
