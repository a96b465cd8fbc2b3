"""Block Lanczos with full reorthogonalisation and thick restarts, for any symmetric product."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isfinite, sqrt
from typing import Any

import numpy as np

from ordina.linalg.costs import WIDEST, Layout, eigh_cost, usual_steps
from ordina.linalg.products import multiply
from ordina.linalg.storage import Array
from ordina.progress import working

_GUARD = 8  # Ritz values past the last one wanted, across which the gap is taken
_VALUE_ERROR = 3e-8
_CLUSTER = 5e-3
_NEARLY_EQUAL = 1e-4
_FOR_A_TIE = 3e-4
_MOST_STEPS = 3_000


@dataclass(frozen=True)
class Goal:
    """When to stop."""

    k: int
    tol: float
    """On ‖Cv − λv‖/|λ|."""
    depth: float | None = None
    """Leave out eigenvalues below this share of the largest, and polish the others to rounding."""
    noise: float = 0.0
    """Eigenvalues below this are rounding, and need not converge."""
    floor: float = 0.0
    """The error of a product that cancels, below which no residual can fall."""
    locked_top: float = 0.0
    """The largest eigenvalue already locked, whose rounding is still in every product."""

    def least(self, values: Array) -> Array:
        """The residuals that the product's own errors leave."""
        return self.floor + np.finfo(float).eps * np.sqrt(self.locked_top * np.abs(values))

    def allowed(self, values: Array, gaps: Array, rounding: float) -> Array:
        """The residuals that meet `tol` and, given these `gaps`, make the values right."""
        size = np.abs(values)
        for_values = np.maximum(np.sqrt(_VALUE_ERROR * size) * np.sqrt(gaps), _VALUE_ERROR * size)
        return np.minimum(self.tol * size, for_values) + rounding + self.least(values)


@dataclass(frozen=True)
class Ritz:
    values: Array
    """All of them, descending. Past `count` they are lower bounds."""
    vectors: Array
    """Of the first `count` values, and of a few more."""
    count: int
    gaps: Array


def is_close(last: float, following: float) -> bool:
    """Whether a Ritz value, which can only grow, may turn out to equal the one before it."""
    return bool(last - following < 1e-3 * abs(following))


@dataclass
class Lanczos:
    product: Callable[[Array], Array]
    layout: Layout
    """Of the matrix behind the product, which says how wide a block should be."""
    dtype: Any
    random: np.random.Generator
    forecast: Callable[[float], None] = field(default=lambda steps: None)
    """Told now and then how many more steps are likely."""

    @property
    def size(self) -> int:
        return self.layout.size

    def solve(
        self, goal: Goal, locked: Array | None = None, start: Array | None = None
    ) -> Ritz | None:
        """The top eigenpairs orthogonal to `locked`, or None if they cannot be had."""
        locked = np.empty((self.size, 0)) if locked is None else locked
        width = self.layout.best_width(goal.k)
        with working("Solving") as advance, np.errstate(all="ignore"):
            while (ritz := self._run(goal, width, locked, start, advance)) is not None:
                if not _may_hide_copies(ritz.values[: ritz.count], width, goal):
                    break
                width, start = min(max(2 * width, WIDEST), goal.k + 1), None
        return ritz

    def _run(
        self,
        goal: Goal,
        width: int,
        locked: Array,
        start: Array | None,
        advance: Callable[[], None],
    ) -> Ritz | None:
        fixed, wanted = locked.shape[1], goal.k + _GUARD
        capacity = min(2 * wanted + 18 * width, self.size - fixed - width)
        basis = np.empty((fixed + capacity, self.size), self.dtype)
        basis[:fixed] = locked.T
        projected = np.zeros((capacity, capacity))
        if start is None:
            block = self.random.random((self.size, width), self.dtype) - 0.5
        else:
            block = (start @ self.random.standard_normal((start.shape[1], width))).astype(
                self.dtype
            )
        block = self._orthonormal(basis[:fixed], block, _remove(basis[:fixed], block))
        used = recent = 0
        first = -(-wanted // width)
        next_look = first + self._wait(first, usual_steps(goal.k, width) - first, width, 0)
        for step in range(1, min(100 + self.size // 2, _MOST_STEPS)):
            new = slice(used, used + width)
            basis[fixed + used : fixed + new.stop] = block.T
            known = basis[: fixed + new.stop]
            image = np.ascontiguousarray(self.product(block), self.dtype)
            # The large parts lie along the last blocks; once they are out, one sweep is enough.
            local = _remove(known[fixed + recent :], image)
            amounts = _remove(known, image)
            if not isfinite(amounts.sum()):
                return None
            projected[: new.stop, new] = amounts[fixed:]
            projected[recent : new.stop, new] += local
            block = self._orthonormal(known, image, amounts)
            recent, used = used, new.stop
            advance()

            full = used + width > capacity
            if step < next_look and not full:
                continue
            values, rotation = np.linalg.eigh(projected[:used, :used], UPLO="U")
            values, rotation = values[::-1], rotation[:, ::-1]
            residuals = np.linalg.norm((block.T @ image) @ rotation[new, : goal.k + 1], axis=0)
            count, steps_left = self._progress(goal, values, residuals, width)
            if not steps_left:
                kept = rotation[:, : max(count + 1, width)].astype(self.dtype)
                vectors = multiply(known[fixed:].T, kept).astype(float)
                return Ritz(values, vectors, count, _gaps(values, count, width))
            self.forecast(steps_left)
            next_look = step + self._wait(step, steps_left, width, 0.8)
            if full:
                used, recent = min(wanted + (capacity - wanted) // 4, capacity - width), 0
                kept = rotation[:, :used].astype(self.dtype)
                basis[fixed : fixed + used] = multiply(known[fixed:].T, kept).T
                projected[:used, :used] = np.diag(values[:used])
        return None

    def _wait(self, step: int, steps_left: float, width: int, trust: float) -> int:
        """The steps until the next look: more where a look costs as much as a step too many."""
        used = (step + steps_left) * width
        spare = eigh_cost(used) / self.layout.step_cost(width, used)
        return max(1, int(min(trust * steps_left + spare, steps_left + 1, step * (0.5 + spare))))

    def _progress(
        self, goal: Goal, values: Array, residuals: Array, width: int
    ) -> tuple[int, float]:
        """How many pairs are wanted, and about how many more steps they need."""
        if goal.depth is not None and values[0] + residuals[0] <= goal.noise:
            return 0, 0
        epsilon = float(np.finfo(self.dtype).eps)
        rounding = epsilon * np.abs(values).max()
        top = values[: goal.k]
        count = goal.k
        if goal.depth is not None:
            count = max(int(np.sum(top > max(goal.depth * top[0], goal.noise))), 1)
        if count < goal.k:
            allowed = rounding + goal.least(top[:count])
        else:
            # The estimates fall below rounding, and float64 will judge what float32 found.
            slack = rounding * (0.01 if self.dtype == np.float32 else 30)
            allowed = 0.7 * goal.allowed(top, _gaps(values, count, width), slack)
            allowed = np.maximum(allowed, 2 * epsilon * np.abs(top))
        excess = float(np.max(residuals[:count] / (allowed + np.finfo(float).tiny)))
        if count == goal.k and is_close(*values[count - 1 : count + 1]):
            # The next value must be good enough to show a tie across the cut.
            excess = max(excess, residuals[count] / (_FOR_A_TIE * abs(values[count]) + rounding))
        if excess <= 1:
            return count, 0
        # Chebyshev's bound on the gain from one step.
        rival = values[min(count + width, len(values)) - 2]
        gap = (values[count - 1] - rival) / (rival - values[-1] + rounding)
        return count, float(np.log(excess) / max(np.arccosh(1 + 2 * gap), 0.05))

    def _orthonormal(self, known: Array, block: Array, amounts: Array) -> Array:
        """An orthonormal basis for `block`, from which these `amounts` of `known` were taken."""
        for _ in range(8):
            wide = block.astype(float, copy=False)
            squares, axes = np.linalg.eigh(wide.T @ wide)
            taken = float(np.square(amounts, dtype=float).sum())
            before = sqrt(squares[-1] + taken)
            # If more was taken than is left, the basis's own errors would grow in the new block.
            if squares[0] > max(squares[-1] / 256, taken):
                return block @ (axes / np.sqrt(squares)).astype(self.dtype)
            # Much has cancelled, so stretch what is left and clean it again. Where the Krylov
            # space has closed, nothing is left, and a little noise opens a new direction.
            floor = max(squares[-1] * 1e-14, (before * np.finfo(self.dtype).eps) ** 2) or 1.0
            block = (wide @ (axes / np.sqrt(np.maximum(squares, floor)))).astype(self.dtype)
            if (empty := np.einsum("ij,ij->j", block, block) < 1e-8).any():
                block[:, empty] = (
                    self.random.standard_normal((self.size, empty.sum())) / self.size**0.5
                )
            amounts = _remove(known, block)
        raise np.linalg.LinAlgError("A Lanczos block could not be made orthonormal.")


def _remove(basis: Array, block: Array) -> Array:
    """Take the rows of `basis` out of the columns of `block`, in place; return their amounts."""
    amounts = multiply(basis, block)
    block -= multiply(basis.T, amounts)
    return amounts


def _spreads(values: Array, width: int) -> Array:
    """Of every run of as many values as the block is wide."""
    return values[: len(values) - width + 1] - values[width - 1 :]


def _gaps(values: Array, count: int, width: int) -> Array:
    """How far each wanted value may be from an eigenvalue that the basis has not yet found.

    That is a few values past the last one wanted; but a cluster that fills the block may have more
    members, which can lie closer together than those in sight.
    """
    top, runs = values[:count], np.arange(count)[:, None] - np.arange(width)
    spreads = _spreads(values, width).take(runs, mode="clip").min(axis=1)
    beyond = values[min(count + _GUARD, len(values)) - 1]
    return np.minimum(
        top - beyond, np.where(spreads < _CLUSTER * np.abs(top), spreads / 30, np.inf)
    )


def _may_hide_copies(values: Array, width: int, goal: Goal) -> bool:
    """Whether a wider block could find copies of an eigenvalue that this one could not."""
    if len(values) < width or width > goal.k:
        return False
    first = values[: len(values) - width + 1]
    tied = _spreads(values, width) <= _NEARLY_EQUAL * np.abs(first)
    cut_off = values[-1] if len(values) == goal.k else -np.inf
    would_displace = first - cut_off > _VALUE_ERROR * np.abs(first) + 1e-14 * np.abs(values).max()
    # A copy past the cut changes only the note on ties, which is worth another narrow run.
    return bool((tied & (would_displace | (width < WIDEST))).any())
