"""The top singular triplets of any operator: plan, solve, and apply the conventions."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from math import log2, sqrt

import numpy as np

from ordina.errors import InputError, require_count
from ordina.linalg.memory import require_memory
from ordina.linalg.operator import Operator
from ordina.linalg.planner import few_of, plan
from ordina.linalg.solve import routes
from ordina.linalg.solve.check import EPSILON
from ordina.linalg.solve.conventions import axis_signs, scale_columns, tied_groups
from ordina.linalg.solve.eigen import checked_tol, top_eigenpairs
from ordina.linalg.storage import Array
from ordina.linalg.threads import BLAS_THREADS_FROM, THREADED_EIGH_SIDE, serial_blas

__all__ = ["Decomposition", "axis_signs", "require_squarable", "svd", "top_eigenpairs"]

_REMEMBERED_CELLS = 5_000_000
_EXTREME = 1e50
_SQUARABLE = 1e145


@dataclass(frozen=True)
class Decomposition:
    scores: Array
    """UΣ."""
    singular_values: Array
    vectors: Array
    route: str
    reason: str
    residual: float
    tied: tuple[tuple[int, ...], ...]

    def leading(self, k: int) -> "Decomposition":
        return replace(
            self,
            scores=self.scores[:, :k].copy(),
            singular_values=self.singular_values[:k],
            vectors=self.vectors[:, :k].copy(),
            tied=tied_groups(self.singular_values**2, k),
        )


def svd(
    operator: Operator, k: int | None, tol: float | None = None, seed: int = 0
) -> Decomposition:
    """The top `k` axes (all, for None), or as many as the numerical rank allows."""
    n, p = operator.shape
    k = min(k or min(n, p), n, p)
    asked = checked_tol(tol), require_count("seed", seed, 0)
    # Counting components solves again, and the fit that follows wants part of that answer.
    earlier_k, earlier = operator.rows.memo.get(("svd", *asked), (0, None))
    if earlier_k > k:
        return earlier.leading(k)
    found = _solved_near_one(operator, k, *asked)
    if found.scores.size + found.vectors.size <= _REMEMBERED_CELLS:
        operator.rows.memo["svd", *asked] = k, found
    return found


def require_squarable(size: float, what: str) -> None:
    """Refuse numbers of this size if sums of their squares would overflow, or lose their digits."""
    if not 1 / _SQUARABLE < size < _SQUARABLE:
        fault = "small" if size < 1 else "large"
        raise InputError(f"The {what} are too {fault} to square. Give them in another unit.")


def _solved_near_one(operator: Operator, k: int, tol: float, seed: int) -> Decomposition:
    """A residual's norm holds fourth powers of the values, so extreme ones get another unit."""
    size = sqrt(operator.columns.known.get("squares", np.zeros(1)).max())
    if not size or 1 / _EXTREME < size < _EXTREME:
        return _solved(operator, k, tol, seed)
    require_squarable(size, "values")
    unit = 2.0 ** round(log2(size))
    found = _solved(operator.scaled(columns=np.full(operator.shape[1], 1 / unit)), k, tol, seed)
    return replace(found, scores=found.scores * unit, singular_values=found.singular_values * unit)


def _solved(operator: Operator, k: int, tol: float, seed: int) -> Decomposition:
    n, p = operator.shape
    upright = operator if operator.is_upright else operator.T
    problem = routes.Problem(upright, k, tol, seed, _input_rounding(operator))
    chosen = plan(upright.layout, k)
    job = f"Finding {k:,} axes of a {n:,} × {p:,} table"
    require_memory(chosen.n_bytes, job, "Ask for fewer axes, or keep fewer features with top=.")

    size, reason = upright.shape[1], chosen.reason
    lapack_bound = chosen.route == "svd" or (size > THREADED_EIGH_SIDE and not few_of(size, k))
    with nullcontext() if lapack_bound or n * p * size < BLAS_THREADS_FROM else serial_blas():
        if chosen.route == "svd":
            factors = routes.direct_svd(problem)
        elif chosen.route == "lanczos" and "gram" not in upright.columns.known:
            factors = routes.by_lanczos(problem, chosen.gram_first)
        elif found := routes.by_cross_product(problem):
            factors = found
        else:
            reason = "a cross-product would be too inexact for the axes asked for"
            iterate = few_of(size, k)
            factors = (
                routes.by_lanczos(problem, try_single=False) if iterate else routes.by_qr(problem)
            )

        values = factors.values
        units: Array | float
        if upright is operator:
            scores, vectors, units = factors.image, factors.vectors, 1.0
        else:
            # With the table's own product as scores, projecting the same rows returns them.
            scores = factors.vectors * values if factors.back is None else factors.back / values
            vectors, units = factors.image, values
        signs = axis_signs(vectors)
        scale_columns(vectors, signs / units)
        scale_columns(scores, signs)
    tied = tied_groups(np.concatenate([values, [factors.next_value]]) ** 2, len(values))
    return Decomposition(scores, values, vectors, factors.route, reason, factors.residual, tied)


def _input_rounding(operator: Operator) -> float:
    """Values far from zero were rounded more coarsely than their spread suggests."""
    columns = operator.columns
    if columns.offset is None or "squares" not in columns.known:
        return 0.0
    offsets = columns.offset if columns.scale is None else columns.offset * columns.scale
    varying = offsets[columns.known["squares"] > 0]
    return EPSILON * sqrt(operator.shape[0] * (varying * varying).sum())
