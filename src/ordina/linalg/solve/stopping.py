"""When Ritz pairs are good enough, and when a block may have missed some."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ordina.linalg.costs import WIDEST
from ordina.linalg.storage import Array

GUARD = 8  # Ritz values past the last one wanted, across which the gap is taken
_VALUE_ERROR = 3e-8
_CLUSTER = 5e-3
_NEARLY_EQUAL = 1e-4
_FOR_A_TIE = 3e-4  # a residual that leaves its value right to about 1e-7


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


def progress(
    goal: Goal, values: Array, residuals: Array, width: int, dtype: Any
) -> tuple[int, float]:
    """How many pairs are wanted, and about how many more steps they need."""
    if goal.depth is not None and values[0] + residuals[0] <= goal.noise:
        return 0, 0
    epsilon = float(np.finfo(dtype).eps)
    rounding = epsilon * np.abs(values).max()
    top = values[: goal.k]
    count = goal.k
    if goal.depth is not None:
        count = max(int(np.sum(top > max(goal.depth * top[0], goal.noise))), 1)
    if count < goal.k:
        allowed = rounding + goal.least(top[:count])
    else:
        # The estimates fall below rounding, and float64 will judge what float32 found.
        slack = rounding * (0.01 if dtype == np.float32 else 30)
        allowed = 0.7 * goal.allowed(top, gaps_of(values, count, width), slack)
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


def is_close(last: float, following: float) -> bool:
    """Whether a Ritz value, which can only grow, may turn out to equal the one before it."""
    return bool(last - following < 1e-3 * abs(following))


def gaps_of(values: Array, count: int, width: int) -> Array:
    """How far each wanted value may be from an eigenvalue that the basis has not yet found.

    That is a few values past the last one wanted; but a cluster that fills the block may have more
    members, which can lie closer together than those in sight.
    """
    top, runs = values[:count], np.arange(count)[:, None] - np.arange(width)
    spreads = _spreads(values, width).take(runs, mode="clip").min(axis=1)
    beyond = values[min(count + GUARD, len(values)) - 1]
    to_unseen = np.where(spreads < _CLUSTER * np.abs(top), spreads / 30, np.inf)
    return np.minimum(top - beyond, to_unseen)


def may_hide_copies(values: Array, width: int, goal: Goal) -> bool:
    """Whether a wider block could find copies of an eigenvalue that this one could not."""
    if len(values) < width or width > goal.k:
        return False
    first = values[: len(values) - width + 1]
    tied = _spreads(values, width) <= _NEARLY_EQUAL * np.abs(first)
    cut_off = values[-1] if len(values) == goal.k else -np.inf
    would_displace = first - cut_off > _VALUE_ERROR * np.abs(first) + 1e-14 * np.abs(values).max()
    # A copy past the cut changes only the note on ties, which is worth another narrow run.
    return bool((tied & (would_displace | (width < WIDEST))).any())


def _spreads(values: Array, width: int) -> Array:
    """Of every run of as many values as the block is wide."""
    return values[: len(values) - width + 1] - values[width - 1 :]
