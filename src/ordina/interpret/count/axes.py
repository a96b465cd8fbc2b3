"""The straight axes of a prepared table, as far down the spectrum as a question needs."""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ordina.linalg.operator import Operator
from ordina.linalg.solve import svd, top_eigenpairs
from ordina.linalg.storage import Array
from ordina.result import Result

_FIRST = 10
_GROWTH = 4
_LARGEST_CROSS_PRODUCT = 5000
_MOST_SCORES = 10_000_000


@dataclass(frozen=True, eq=False)
class Axes:
    """Leading singular triplets of a centred operator."""

    squares: Array
    """σ², falling."""
    vectors: Array
    scores: Array
    """UΣ. For a very tall table, only for as many axes as the fit holds."""
    complete: bool
    """Whether the table has no further axis."""

    def further(self, operator: Operator) -> Axes:
        """The same axes and some more."""
        n, p = operator.shape
        k = max(_GROWTH * len(self.squares), _GROWTH * _FIRST)
        if min(n, p) <= 2 * k:
            k = min(n, p)
        if n * k <= _MOST_SCORES or p > min(n, _LARGEST_CROSS_PRODUCT):
            return solved(operator, k)
        found = top_eigenpairs(operator.gram(), k)
        real = found.values > p * np.finfo(float).eps * found.values[0]
        complete = k == p or not real.all()
        return Axes(found.values[real], found.vectors[:, real], self.scores, complete)


def solved(operator: Operator, k: int) -> Axes:
    n, p = operator.shape
    most = min(n - 1, p)
    found = svd(operator, min(k, most))
    squares = found.singular_values**2
    return Axes(squares, found.vectors, found.scores, len(squares) < k or len(squares) == most)


# One operator for each table, as it remembers its sums of squares and its cross-product.
_CENTRED: WeakKeyDictionary[Operator, Operator] = WeakKeyDictionary()


def centred_operator(fit: Result, job: str) -> Operator:
    """The prepared table, with its columns centred; for CA, the standardised residuals."""
    prepared = fit.require_prepared(job)
    if fit.method == "ca" or prepared.moments is not None:
        return prepared.operator
    if prepared.operator not in _CENTRED:
        _CENTRED[prepared.operator] = prepared.operator.centred()[0]
    return _CENTRED[prepared.operator]


def first_axes(fit: Result, operator: Operator) -> Axes:
    """The axes that a linear fit already holds, or else the first few."""
    if fit.loadings is None or fit.eigenvalues is None:
        return solved(operator, _FIRST)
    n, p = operator.shape
    scores, vectors, values = map(np.asarray, (fit.scores, fit.loadings, fit.eigenvalues))
    if fit.method == "pca":
        return Axes(values * (n - 1), vectors, scores, "rank" in fit.details)
    scores = scores * np.sqrt(fit.details["row_masses"])[:, None]
    vectors = vectors * np.sqrt(fit.details["column_masses"][:, None] / values)
    return Axes(values, vectors, scores, len(values) == min(n, p) - 1)
