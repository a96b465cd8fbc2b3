"""The float64 check that ends every iterative route."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ordina.linalg.products import multiply, rotated
from ordina.linalg.solve.lanczos import Ritz
from ordina.linalg.solve.stopping import Goal, is_close
from ordina.linalg.storage import Array

EPSILON = float(np.finfo(float).eps)
_ROUNDING = 100 * EPSILON
_CORRECTIONS = 3
_WITHIN_REACH = 30  # a residual this many times too large is not worth correcting


@dataclass(frozen=True)
class Checked:
    values: Array
    vectors: Array
    halfway: Array
    """A V, where the matrix is AᵀA."""
    products: Array
    """The matrix times the vectors."""
    residual: float
    passed: bool
    following: float
    """The first eigenvalue left out, or a lower bound on it."""


def check(round_trip: Callable[[Array], tuple[Array, Array]], ritz: Ritz, goal: Goal) -> Checked:
    """A Rayleigh-Ritz step in float64, and the true residuals.

    `round_trip` gives `halfway` and `products` for some vectors. Where float32's rounding left a
    residual slightly too large, that residual joins the basis and the step is taken again.
    """
    k = ritz.count
    rounding = _ROUNDING * np.abs(ritz.values).max()
    following = float(ritz.values[k])
    # float32 cannot tell a tie with the next value, so that pair joins the step where it is close.
    with_next = is_close(ritz.values[k - 1], following)
    vectors = orthonormal(ritz.vectors[:, : k + int(with_next)])
    halfway, products = round_trip(vectors)
    for corrections_left in range(_CORRECTIONS, -1, -1):
        values, rotation = np.linalg.eigh(multiply(vectors.T, products))
        if with_next:
            following, with_next = float(values[0]), False
        values, rotation = values[::-1][:k].copy(), np.ascontiguousarray(rotation[:, ::-1][:, :k])
        vectors, halfway, products = (rotated(v, rotation) for v in (vectors, halfway, products))
        residuals = products - vectors * values
        norms = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
        excess = norms / (goal.allowed(values, ritz.gaps, rounding) + np.finfo(float).tiny)
        if not (1 < excess.max() < _WITHIN_REACH and corrections_left):
            break
        extra = np.linalg.qr(np.hstack([vectors, residuals[:, excess > 0.9]]))[0][:, k:]
        more_halfway, more_products = round_trip(extra)
        vectors, halfway = np.hstack([vectors, extra]), np.hstack([halfway, more_halfway])
        products = np.hstack([products, more_products])
    residual, passed = worst_residual(values, norms), bool(excess.max() <= 1)
    return Checked(values, vectors, halfway, products, residual, passed, following)


def worst_residual(values: Array, norms: Array) -> float:
    """The largest ‖Cv − λv‖/|λ| among the values that are more than rounding."""
    size = np.abs(values)
    real = size > 1e-9 * size.max()
    return float(np.max(norms[real] / size[real], initial=0))


def orthonormal(vectors: Array) -> Array:
    """Nearly orthonormal vectors, made so to float64 rounding."""
    return multiply(vectors, np.linalg.inv(np.linalg.cholesky(multiply(vectors.T, vectors))).T)
