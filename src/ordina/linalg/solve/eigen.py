"""The top eigenpairs of a symmetric matrix, by LAPACK or by Lanczos with a float64 check."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from ordina.errors import ConvergenceError, InputError
from ordina.linalg.costs import COMPILED_CELLS, Layout
from ordina.linalg.memory import require_memory
from ordina.linalg.planner import few_of
from ordina.linalg.products import multiply
from ordina.linalg.solve.check import EPSILON, check, worst_residual
from ordina.linalg.solve.conventions import axis_signs, tied_groups
from ordina.linalg.solve.lanczos import Lanczos
from ordina.linalg.solve.stopping import Goal
from ordina.linalg.storage import Array
from ordina.linalg.threads import serial_blas

LOOSEST_TOL = 1e-5
SINGLE_PRECISION_TOL = 1e-6  # anything tighter is out of float32's reach
SINGLE_PRECISION_DEPTH = 1e-5  # and so is an eigenvalue below this share of the largest
_DENSE_RESCUE_SIDE = 6_000


@dataclass(frozen=True)
class Eigenpairs:
    values: Array
    vectors: Array
    images: Array
    """The matrix times the vectors."""
    route: str
    reason: str
    residual: float
    tied: tuple[tuple[int, ...], ...]

    @classmethod
    def direct(cls, values: Array, vectors: Array, reason: str) -> Eigenpairs:
        """From LAPACK's descending values, and the vectors of the first of them."""
        k = vectors.shape[1]
        top = values[:k].copy()
        residual = worst_residual(top, np.full(k, EPSILON * np.abs(values).max()))
        return cls(top, vectors, vectors * top, "eigh", reason, residual, tied_groups(values, k))


def checked_tol(tol: float | None) -> float:
    if tol is None:
        return LOOSEST_TOL
    if not (isinstance(tol, Real) and float(tol) >= 0):
        raise InputError(f"tol must be a small positive number, not {tol!r}.")
    return min(float(tol), LOOSEST_TOL)


def require_rescue(size: int, k: int) -> None:
    """Iterating has failed: give up, unless a direct route can take over."""
    if size > _DENSE_RESCUE_SIDE:
        raise ConvergenceError(f"The top {k} axes did not converge. Ask for fewer.")


def top_eigenpairs(
    matrix: Any, k: int | None, tol: float | None = None, seed: int = 0
) -> Eigenpairs:
    """The `k` largest algebraic eigenvalues (all, for None) and their vectors.

    `matrix` is an array, or has `size`, `times(V)`, `dense()`, and perhaps a faster `times32(V)`
    and the `product_error` of `times` on a unit vector.
    """
    is_array = isinstance(matrix, np.ndarray)
    size = len(matrix) if is_array else matrix.size
    goal = Goal(min(k or size, size), checked_tol(tol), floor=getattr(matrix, "product_error", 0))
    reason = f"{goal.k:,} axes are a large part of {size:,}"
    if few_of(size, goal.k):
        times = (lambda vectors: multiply(matrix, vectors)) if is_array else matrix.times
        is_large = size * size > COMPILED_CELLS
        layout = Layout(size if is_large else size // 2, size, is_implicit=not is_array)
        with serial_blas():
            found = _iterated(times, getattr(matrix, "times32", None), layout, goal, seed)
        if found is not None:
            return found
        require_rescue(size, goal.k)
        reason = "iterating did not converge"
    require_memory(8 * 4 * size**2, f"Finding {goal.k:,} axes of {size:,}", "Ask for fewer axes.")
    values, vectors = _top_by_lapack(matrix if is_array else matrix.dense(), goal.k + 1)
    vectors = vectors[:, ::-1][:, : goal.k]
    return Eigenpairs.direct(values[::-1], vectors * axis_signs(vectors), reason)


def _top_by_lapack(matrix: Array, count: int) -> tuple[Array, Array]:
    """At least the top `count` pairs, ascending."""
    size = len(matrix)
    if size > max(100, 6 * count):
        from scipy.linalg import eigh

        with serial_blas():
            values, vectors = eigh(
                matrix, subset_by_index=(size - count, size - 1), check_finite=False
            )
        if len(values) == count:  # among ties, LAPACK can come back with fewer
            return values, vectors
    return np.linalg.eigh(matrix)


def _iterated(times: Any, times32: Any, layout: Layout, goal: Goal, seed: int) -> Eigenpairs | None:
    random, start = np.random.default_rng(seed), None
    attempts: list[tuple[Any, Any, str]] = [(times, np.float64, "lanczos")]
    if times32 is not None and goal.tol >= SINGLE_PRECISION_TOL:
        attempts.insert(0, (times32, np.float32, "lanczos, mixed precision"))
    for product, dtype, route in attempts:
        depth = SINGLE_PRECISION_DEPTH if dtype == np.float32 else None
        solver = Lanczos(product, layout, dtype, random)
        ritz = solver.solve(replace(goal, depth=depth), start=start)
        if ritz is None or ritz.count < goal.k:
            continue
        start = ritz.vectors
        found = check(lambda vectors: (vectors[:0], times(vectors)), ritz, goal)
        # After a float64 run, any excess here is the rounding of the product itself.
        if found.passed or dtype == np.float64:
            signs = axis_signs(found.vectors)
            tied = tied_groups(np.append(found.values, found.following), goal.k)
            reason = f"only {goal.k:,} of {layout.size:,} axes are wanted"
            vectors, images = found.vectors * signs, found.products * signs
            return Eigenpairs(found.values, vectors, images, route, reason, found.residual, tied)
    return None
