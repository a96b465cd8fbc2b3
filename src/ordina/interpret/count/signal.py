"""The default count: axes are taken off one by one, while they stand above the noise left."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ordina.interpret.artefacts import MOSTLY, owner
from ordina.interpret.count.axes import Axes, first_axes
from ordina.interpret.count.noise import upper_limit
from ordina.interpret.count.remainder import Remainder
from ordina.linalg.operator import Operator
from ordina.linalg.storage import Array
from ordina.result import Result

_MARGIN = 1.1
"""Real noise is never quite independent, so an axis must clear the threshold by this factor."""
_MARGIN_TO_RESUME = 1.5
"""The factor once the spectrum has met the noise, where it tends to run along the threshold."""
_PATIENCE = 5
"""Failures in a row that end the search. Real axes of like size count against each other."""
_FEW_SAMPLES = 100
_FEW_CELLS = 100_000
_MOST_FOR_A_BLOCK = 300
_BULK = 2 / 3
_DROP = 1.2
_LEFT_OVER = 1.25
"""As many axes of the flipped tables must leave this much more over than a real block does."""
_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class Signal:
    axes: Axes
    thresholds: Array
    """For each axis tested, the σ² that noise could reach."""
    total: float

    @property
    def stands_out(self) -> Array:
        return self.axes.squares[: len(self.thresholds)] > self.thresholds

    @property
    def count(self) -> int:
        """The position of the last axis that stands above noise."""
        return int(np.flatnonzero(self.stands_out).max(initial=-1)) + 1


# Counting, outliers and findings all ask for the same search, which can take a further solve.
_FOUND: WeakKeyDictionary[Operator, dict[int, Signal]] = WeakKeyDictionary()


def find_signal(fit: Result, operator: Operator, seed: int = 0) -> Signal:
    """Search the centred table of a fit, past the axes that the fit holds where need be."""
    by_seed = _FOUND.setdefault(operator, {})
    if seed not in by_seed:
        by_seed[seed] = _search(Remainder(fit, operator), first_axes(fit, operator), seed)
    return by_seed[seed]


def _search(rest: Remainder, axes: Axes, seed: int) -> Signal:
    total = float(rest.column_squares.sum())
    rng = np.random.default_rng(seed)
    thresholds: list[float] = []
    count, margin, behind = 0, _MARGIN, copy(rest)
    is_small = rest.n <= _FEW_SAMPLES or np.prod(rest.operator.shape) <= _FEW_CELLS
    while (axis := len(thresholds)) < count + _PATIENCE and min(rest.freedom, rest.width) > 1:
        if axis == len(axes.squares) and not axes.complete:
            if axis > count + 1 and not is_small:
                break
            axes = axes.further(rest.operator)
        if axis >= len(axes.squares) or axes.squares[axis] < _ROUNDING * total / rest.n:
            break
        square, noise = axes.squares[axis], rest.edge()
        if square <= margin * noise and rest.could_clear(square / margin, noise):
            noise = min(noise, rest.flipped(axes, rng))
        thresholds.append(margin * noise)
        is_real = square > thresholds[-1]
        rest.take_off(axes, axis, is_real)
        if is_real:
            count, margin, behind = axis + 1, _MARGIN, copy(rest)
        elif count and not _has_owner(axes, axis):
            margin = _MARGIN_TO_RESUME
    if ends := _drops(behind, count):
        while len(axes.squares) <= ends[-1] and not axes.complete:
            axes = axes.further(rest.operator)
        if block := _block(behind, axes, count, ends, rng):
            return Signal(axes, np.array(thresholds[:count] + block), total)
    return Signal(axes, np.array(thresholds[: count + 1] if count else thresholds), total)


def _drops(rest: Remainder, start: int) -> list[int]:
    """Where a run of axes from `start` could end: few that hold most of the rest, then a drop."""
    if rest.n > min(_MOST_FOR_A_BLOCK, rest.operator.shape[1]):
        return []
    squares = np.linalg.eigvalsh(rest.operator.T.gram())[::-1]
    ends = range(start + 2, start + 1 + rest.freedom // 2)
    return [
        end
        for end in ends
        if squares[end - 1] > max(_DROP * squares[end], _ROUNDING * squares[0])
        and squares[start:end].sum() > _BULK * squares[start:].sum()
    ]


def _block(
    rest: Remainder, axes: Axes, start: int, ends: list[int], rng: np.random.Generator
) -> list[float]:
    """The thresholds of the longest run of axes that is real as a whole, and of the next axis.

    Many real axes of like size among few samples pass for one another's noise. Together they
    leave little of the variance over. So do a few variable features or noisy samples; but those
    keep their axes when the cells' signs are flipped, and real ones do not.
    """
    total = rest.column_squares.sum()
    flipped = rest.flipped_spectra(axes, rng)
    flipped *= total / flipped.sum(axis=1, keepdims=True)
    alone, together = upper_limit(flipped), upper_limit(flipped.cumsum(axis=1))
    for end in reversed(ends):
        run = axes.squares[start:end]
        last = len(run) - 1
        if run[-1] > alone[last] and total - together[last] > _LEFT_OVER * (total - run.sum()):
            following = axes.squares[end : end + 1]
            return [alone[last]] * len(run) + np.maximum(following, alone[last]).tolist()
    return []


def _has_owner(axes: Axes, axis: int) -> bool:
    """An axis that is one sample or one feature is no component, but some may lie behind it."""
    sides = [axes.vectors[:, axis], *axes.scores.T[axis : axis + 1]]
    return any(owner(side)[1] > MOSTLY for side in sides)
