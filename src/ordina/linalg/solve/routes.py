"""The routes to the top singular triplets of an upright operator."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ordina.linalg.operator import Operator, Product
from ordina.linalg.planner import few_of
from ordina.linalg.products import multiply
from ordina.linalg.solve.check import EPSILON, check, orthonormal
from ordina.linalg.solve.conventions import axis_signs
from ordina.linalg.solve.eigen import (
    SINGLE_PRECISION_TOL,
    require_rescue,
    top_eigenpairs,
)
from ordina.linalg.solve.lanczos import Lanczos, Ritz
from ordina.linalg.solve.stopping import Goal
from ordina.linalg.storage import Array

_CROSS_PRODUCT_DEPTH = 1e-7  # eigenvalues below this share of the largest lose their seventh digit
_CROSS_PRODUCT_TOL = 1e-9  # steps on a formed cross-product are cheap
_LANCZOS_DEPTH = 1e-5
_AGREEMENT = 5e-8
_MANY_SCORES = 30_000


@dataclass(frozen=True)
class Factors:
    """A V = `image`, whose columns are orthogonal and have the norms `values`."""

    image: Array
    values: Array
    vectors: Array
    route: str
    residual: float
    next_value: float = 0.0
    """The first singular value left out, or a lower bound on it."""
    back: Array | None = None
    """Aᵀ `image`, where an iterative route has it."""


@dataclass(frozen=True)
class Problem:
    operator: Operator
    k: int
    tol: float
    seed: int
    input_rounding: float
    """The singular value that the rounding of the input itself could reach."""

    def noise(self, largest: float) -> float:
        """The singular value at which the numerical rank ends."""
        return max(self.operator.shape) * EPSILON * largest + self.input_rounding


def direct_svd(problem: Problem) -> Factors:
    left, values, right = np.linalg.svd(problem.operator.dense(), full_matrices=False)
    return _within_rank(problem, left, values, right.T, "svd")


def by_qr(problem: Problem) -> Factors:
    """As accurate as an SVD of the table, with only a few of its rows in memory at a time."""
    _, values, right = np.linalg.svd(problem.operator.triangle(), full_matrices=False)
    rank = int(np.sum(values > problem.noise(values[0])))
    vectors = np.ascontiguousarray(right[: max(min(rank, problem.k), 1)].T)
    factors = _polished(problem, problem.operator.times(vectors), vectors, "qr")
    return replace(factors, next_value=values[problem.k] if rank > problem.k else 0.0)


def by_cross_product(problem: Problem) -> Factors | None:
    """None where squaring the condition number would cost the axes asked for their accuracy."""
    operator, k = problem.operator, problem.k
    gram = operator.gram()
    size = len(gram)
    if few_of(size, k):
        pairs = top_eigenpairs(gram, k + 1, min(problem.tol, _CROSS_PRODUCT_TOL), problem.seed)
        squares, vectors, measured = pairs.values, pairs.vectors, pairs.residual
    else:
        squares, vectors = np.linalg.eigh(gram)
        squares, vectors, measured = squares[::-1], vectors[:, ::-1], 0.0
    magnitude = squares[0] + operator.hidden_squares()
    depth = min(max(_CROSS_PRODUCT_DEPTH, 10 * EPSILON / (problem.tol + EPSILON)), 1e-2)
    noise = problem.noise(np.sqrt(max(squares[0], 0)))
    sound = int(np.sum(squares > max(depth * magnitude, noise**2)))
    if sound >= k:
        vectors = vectors[:, :k].copy()
        if operator.shape[0] * k > _MANY_SCORES:  # cheaper than flipping them later
            vectors *= axis_signs(vectors)
        image = operator.times(vectors)
    elif sound and len(squares) == size <= 2 * k:
        # Often the rest is plain zero, from a duplicate or from shares that sum to 1.
        image = operator.times(np.ascontiguousarray(vectors))
        image, rest, vectors = image[:, :sound], image[:, sound:], vectors[:, :sound].copy()
        rest = rest - multiply(image, multiply(image.T, rest) / squares[:sound, None])
        if np.linalg.norm(rest) > noise:
            return None
    else:
        return None
    values = np.sqrt(squares[:sound])
    count = vectors.shape[1]
    # A sparse cross-product is centred after it is formed, so see that nothing cancelled there.
    if operator.layout.stored is not None:
        found = np.einsum("ij,ij->j", image, image)
        if not np.allclose(found, squares[:count], rtol=_AGREEMENT, atol=0):
            return None
    residual = max(measured, EPSILON * magnitude / squares[count - 1])
    following = float(values[count]) if sound > count else 0.0
    return Factors(image, values[:count], vectors, "cross-product", residual, following)


class _SingleProduct:
    """AᵀA V in float32: through the table, until forming the cross-product looks cheaper."""

    def __init__(self, operator: Operator, width: int, gram_first: bool) -> None:
        self.operator = operator
        self.route = "lanczos, mixed precision"
        self.break_even = operator.layout.steps_worth_a_gram(width)
        self.product: Product | None
        if gram_first:
            self._form_gram()
        else:
            self.product = operator.normal(np.float32, width)

    def __call__(self, vectors: Array) -> Array:
        assert self.product is not None
        return self.product(vectors)

    def forecast(self, steps_left: float) -> None:
        # Early forecasts run short, since the first Ritz values exaggerate the gap.
        if 1.5 * steps_left > self.break_even:
            self._form_gram()

    def _form_gram(self) -> None:
        self.product, self.break_even = None, np.inf  # frees the float32 copy first
        gram = self.operator.gram(np.float32).astype(np.float32, copy=False)
        self.product = partial(multiply, gram)
        self.route = "cross-product, mixed precision"


def by_lanczos(problem: Problem, gram_first: bool = False, try_single: bool = True) -> Factors:
    """Iterate in float32 and check in float64; where that is not enough, iterate in float64."""
    operator = problem.operator
    goal = Goal(problem.k, problem.tol, _LANCZOS_DEPTH)
    random, start = np.random.default_rng(problem.seed), None
    if try_single and problem.tol >= SINGLE_PRECISION_TOL:
        layout = operator.layout.of_gram if gram_first else operator.layout
        with np.errstate(all="ignore"):  # beyond float32's range, the solver gives up
            product = _SingleProduct(operator, layout.best_width(goal.k), gram_first)
        ritz = Lanczos(product, layout, np.float32, random, product.forecast).solve(goal)
        route = product.route
        del product
        if ritz is not None and ritz.count == goal.k:
            factors, passed = _checked(problem, ritz, goal, route)
            if factors and passed:
                return factors
            start = ritz.vectors
    return _in_stages(problem, goal, random, start)


def _in_stages(
    problem: Problem, goal: Goal, random: np.random.Generator, start: Array | None
) -> Factors:
    """Lock the large axes before solving for much smaller ones, which their rounding would hide."""
    operator = problem.operator
    size = operator.shape[1]
    solver = Lanczos(operator.normal(np.float64), operator.layout, np.float64, random)
    locked, following = np.empty((size, 0)), 0.0
    goal = replace(goal, noise=problem.input_rounding**2)
    while goal.k:
        ritz = solver.solve(goal, locked, start)
        if ritz is None:
            require_rescue(size, problem.k)
            return by_qr(problem)
        if ritz.count == problem.k and (whole := _checked(problem, ritz, goal, "lanczos")[0]):
            return whole
        if not ritz.count:
            break
        if ritz.count == goal.k:
            following = float(np.sqrt(max(ritz.values[ritz.count], 0)))
        top = max(goal.locked_top, ritz.values[0])
        locked, start = np.hstack([locked, ritz.vectors[:, : ritz.count]]), None
        goal = replace(
            goal, k=goal.k - ritz.count, noise=problem.noise(top**0.5) ** 2, locked_top=top
        )
    vectors = orthonormal(locked) if locked.size else np.eye(size, 1)
    factors = _polished(problem, operator.times(vectors), vectors, "lanczos, in stages")
    back = operator.T.times(factors.image)
    residuals = back - factors.vectors * factors.values**2
    worst = np.max(np.linalg.norm(residuals, axis=0) / factors.values**2, initial=0)
    return replace(factors, residual=float(worst), next_value=following, back=back)


def _checked(problem: Problem, ritz: Ritz, goal: Goal, route: str) -> tuple[Factors | None, bool]:
    """The factors, unless one lies beyond the rank, and whether they passed the float64 check."""
    found = check(problem.operator.round_trip, ritz, goal)
    values = np.sqrt(np.maximum(found.values, 0))
    if values[-1] <= problem.noise(values[0]):
        return None, False
    following = np.sqrt(max(found.following, 0))
    factors = Factors(
        found.halfway, values, found.vectors, route, found.residual, following, found.products
    )
    return factors, found.passed


def _polished(problem: Problem, image: Array, vectors: Array, route: str) -> Factors:
    """Make the long side orthogonal too, which dividing by small singular values does not."""
    left, values, right = np.linalg.svd(image, full_matrices=False)
    return _within_rank(problem, left, values, vectors @ right.T, route)


def _within_rank(
    problem: Problem, left: Array, values: Array, vectors: Array, route: str
) -> Factors:
    rank = int(np.count_nonzero(values > problem.noise(values[0])))
    k = min(rank, problem.k)
    residual = EPSILON * (values[0] / values[k - 1]) if k else 0.0
    following = values[k] if rank > k else 0.0
    return Factors(
        left[:, :k] * values[:k], values[:k], vectors[:, :k].copy(), route, residual, following
    )
