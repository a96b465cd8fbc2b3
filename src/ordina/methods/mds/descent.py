"""L-BFGS. SciPy's holds the GIL and is slow to import, and starts are to run side by side."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ordina.linalg.jit import kernel
from ordina.linalg.storage import Array

MOST_STEPS = 3000

_MEMORY = 12
_SETTLED = 1e-6
_AS_GOOD_AS_ZERO = 1e-16


class Minimum(NamedTuple):
    value: float
    positions: Array
    converged: bool


def descend(function: Callable[[Array], tuple[float, Array]], positions: Array) -> Minimum:
    """Go downhill until three steps together gain next to nothing. No step raises the value."""
    value, gradient = function(positions)
    steps, changes = np.empty((2, _MEMORY, positions.size))
    count = 0
    history = [np.inf, np.inf, np.inf, value]
    while len(history) < MOST_STEPS:
        if history[-4] - value < _SETTLED * value or value < _AS_GOOD_AS_ZERO:
            return Minimum(value, positions, True)
        step, slope = _next_step(positions, value, gradient, steps, changes, count)
        for _ in range(30 if slope < 0 else 0):
            moved = positions + step
            new_value, new_gradient = function(moved)
            if new_value <= value + 1e-4 * slope:
                break
            shrink = max(0.1, slope / (2 * (value + slope - new_value)))  # to the parabola's vertex
            step, slope = step * shrink, slope * shrink
        else:
            return Minimum(value, positions, True)
        count = _remember(step, slope, new_gradient - gradient, steps, changes, count)
        positions, value, gradient = moved, new_value, new_gradient
        history.append(value)
    return Minimum(value, positions, False)


@kernel
def _remember(
    step: Array, slope: float, change: Array, steps: Array, changes: Array, count: int
) -> int:
    """Add a step and the gradient's change to their rings, which have taken `count` so far."""
    step, change = step.ravel(), change.ravel()
    if _dot(step, change) <= 1e-10 * -slope:
        return 0  # the surface bends down here, so what was learnt of its curvature misleads
    for k in range(len(step)):
        steps[count % _MEMORY, k], changes[count % _MEMORY, k] = step[k], change[k]
    return count + 1


@kernel
def _next_step(
    positions: Array, value: float, gradient: Array, steps: Array, changes: Array, count: int
) -> tuple[Array, float]:
    """The step, and the slope along it."""
    step = np.zeros(positions.shape)
    direction, uphill = step.ravel(), gradient.ravel()
    held, weights = min(count, _MEMORY), np.empty(_MEMORY)
    _add(direction, -1.0, uphill)
    for age in range(held):
        at = (count - 1 - age) % _MEMORY
        weights[age] = _dot(steps[at], direction) / _dot(steps[at], changes[at])
        _add(direction, -weights[age], changes[at])
    if count:
        at = (count - 1) % _MEMORY
        scale = _dot(steps[at], changes[at]) / _dot(changes[at], changes[at])
    else:  # to where the value would be zero, but by no more than a fifth of the map's size
        steepness, size = _dot(uphill, uphill), _dot(positions.ravel(), positions.ravel())
        scale = min(value / steepness, 0.2 * np.sqrt(size / steepness))
    for k in range(len(direction)):
        direction[k] *= scale
    for age in range(held - 1, -1, -1):
        at = (count - 1 - age) % _MEMORY
        back = _dot(changes[at], direction) / _dot(steps[at], changes[at])
        _add(direction, weights[age] - back, steps[at])
    return step, _dot(direction, uphill)


@kernel
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@kernel
def _add(out: Array, weight: float, vector: Array) -> None:
    for k in range(len(out)):
        out[k] += weight * vector[k]
