"""The one test behind every association: an F test that no single sample can carry."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks

_BLOCK = 2048
_FEW_GROUPS = 48
"""Up to so many, a product with their indicators sums faster than counting does."""
_SUSPECTS = 2048
"""Among more samples than this, only so many of the most influential are left out in turn."""
_ROUNDING = 1e-11


class Model:
    """A mean for each group, and a slope for each covariate."""

    def __init__(self, groups: Array, covariates: Array | None = None) -> None:
        """`groups` are whole numbers from 0; some may be unused."""
        counts = np.bincount(groups)
        self.groups = (np.cumsum(counts > 0) - 1)[groups]
        self.sizes = counts[counts > 0]
        self.basis = np.empty((len(groups), 0))
        if covariates is not None:
            self.basis = self._basis_within_groups(covariates.reshape(len(groups), -1))

    @classmethod
    def common(cls, n: int, covariates: Array | None = None) -> Model:
        """All samples in one group."""
        return cls(np.zeros(n, np.intp), covariates)

    @property
    def rank(self) -> int:
        return len(self.sizes) + self.basis.shape[1]

    def sums(self, values: Array, span: slice = slice(None)) -> Array:
        """Each group's column sums, over the samples in `span`, whose `values` are given."""
        if len(self.sizes) == 1:
            return np.ones((1, len(values))) @ values
        if len(self.sizes) <= _FEW_GROUPS:
            members = np.zeros((len(self.sizes), len(values)))
            members[self.groups[span], np.arange(len(values))] = 1
            return members @ values
        width = values.shape[1]
        cells = self.groups[span, None] * width + np.arange(width)
        sums = np.bincount(cells.ravel(), values.ravel(), len(self.sizes) * width)
        return sums.reshape(-1, width)

    def means(self, values: Array, rows: Array | None = None) -> Array:
        """Each group's column means. The model's samples are `rows` of `values`."""
        return _fits([self], values, rows)[0][0].means

    def residuals(self, values: Array) -> Array:
        return _fits([self], values, None)[0][0].residuals(values, slice(None))

    def leverage(self, samples: Array | slice = slice(None)) -> Array:
        basis = self.basis[samples]
        return 1 / self.sizes[self.groups[samples]] + np.einsum("ij,ij->i", basis, basis)

    def _basis_within_groups(self, covariates: Array) -> Array:
        centred = covariates / np.maximum(np.abs(covariates).max(axis=0), np.finfo(float).tiny)
        centred -= centred.mean(axis=0)
        lengths = np.linalg.norm(centred, axis=0)
        varies = lengths > _ROUNDING
        centred = centred[:, varies] / lengths[varies]
        if not centred.size:
            return centred
        centred -= (self.sums(centred) / self.sizes[:, None])[self.groups]
        squares, directions = np.linalg.eigh(centred.T @ centred)
        kept = squares > _ROUNDING
        return centred @ (directions[:, kept] / np.sqrt(squares[kept]))


@dataclass(frozen=True, eq=False)
class Comparison:
    """For each column of scores: the share of the smaller model's residual that is explained."""

    r2: Array
    p: Array


def compare(
    scores: Array,
    null: Model,
    full: Model,
    rows: Array | None = None,
    *,
    guarded: bool = True,
    sphericity: Array | float = 1.0,
) -> Comparison:
    """Test `full` against `null`, which it contains, on each column of `scores[rows]`.

    A guarded p is the largest among the whole fit and the fits that leave one sample out.
    """
    from scipy.special import betainc

    n, width = len(null.groups), scores.shape[1]
    added, left = full.rank - null.rank, n - full.rank
    if added < 1 or left < 1:
        return Comparison(np.zeros(width), np.ones(width))

    fits, squares = _fits([null, full], scores, rows)
    rounding = _ROUNDING * squares + np.finfo(float).tiny
    before, after = (squares - fit.explained for fit in fits)

    def unexplained(before: Array, after: Array) -> Array:
        share = np.maximum(after, 0) / np.maximum(before, rounding)
        return np.where(before > rounding, np.minimum(share, 1), 1)

    share = unexplained(before, after)
    p = betainc(sphericity * left / 2, sphericity * added / 2, share)
    if guarded and left == 1:
        p = np.ones(width)
    elif guarded:
        suspects = _most_influential(scores, rows, full, squares + rounding)
        values = scores[suspects if rows is None else rows[suspects]]
        without = (fit.lost_with(values, suspects) for fit in fits)
        worst = unexplained(before - next(without), after - next(without)).max(axis=0)
        p = np.maximum(p, betainc(sphericity * (left - 1) / 2, sphericity * added / 2, worst))
    return Comparison(1 - share, p)


@dataclass(frozen=True, eq=False)
class _Fit:
    model: Model
    means: Array
    slopes: Array

    @property
    def explained(self) -> Array:
        return self.model.sizes @ self.means**2 + (self.slopes**2).sum(axis=0)

    def residuals(self, values: Array, samples: Array | slice) -> Array:
        fitted = self.means[self.model.groups[samples]] + self.model.basis[samples] @ self.slopes
        return values - fitted

    def lost_with(self, values: Array, samples: Array) -> Array:
        """How far the residual sum of squares falls when each of `samples` is left out."""
        freedom = np.maximum(1 - self.model.leverage(samples), _ROUNDING)
        return self.residuals(values, samples) ** 2 / freedom[:, None]


def _fits(models: list[Model], scores: Array, rows: Array | None) -> tuple[list[_Fit], Array]:
    """Each model's fit and the columns' sums of squares, from one pass over the scores."""
    width = scores.shape[1]
    squares = np.zeros(width)
    sums = [np.zeros((len(model.sizes), width)) for model in models]
    slopes = [np.zeros((model.basis.shape[1], width)) for model in models]
    for span, block in _blocks(scores, rows, max(_BLOCK, *map(len, sums))):
        squares += np.einsum("ij,ij->j", block, block)
        for model, its_sums, its_slopes in zip(models, sums, slopes, strict=True):
            its_sums += model.sums(block, span)
            its_slopes += model.basis[span].T @ block
    means = [total / model.sizes[:, None] for model, total in zip(models, sums, strict=True)]
    return list(map(_Fit, models, means, slopes)), squares


def _blocks(scores: Array, rows: Array | None, size: int = _BLOCK) -> Iterator[tuple[slice, Array]]:
    """`scores[rows]` a little at a time: the scores can be too large to copy."""
    whole = rows is None or len(rows) == len(scores)
    for span in chunks(len(scores) if rows is None else len(rows), size):
        yield span, scores[span if whole or rows is None else rows[span]]


def _most_influential(scores: Array, rows: Array | None, model: Model, squares: Array) -> Array:
    if len(model.groups) <= _SUSPECTS:
        return np.arange(len(model.groups))
    reach = np.concatenate([block**2 @ (1 / squares) for _, block in _blocks(scores, rows)])
    extremes = (np.argpartition(-size, _SUSPECTS)[:_SUSPECTS] for size in (reach, model.leverage()))
    return np.union1d(*extremes)
