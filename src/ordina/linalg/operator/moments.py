"""Means and spreads of columns, gathered about a shift so that a large offset cancels nothing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ordina.linalg.storage import Array

_CONSTANT_BELOW = 32 * np.finfo(float).eps


def median_of_three(a: Array, b: Array, c: Array) -> Array:
    """A typical value of each column, from three rows."""
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


@dataclass(frozen=True)
class Moments:
    count: int
    shift: Array
    """A typical value."""
    rest: Array
    """The mean less the shift. Kept apart, the two hold more digits than one float."""
    squares: Array
    """Sums of squares about the mean."""
    scatter: Array | None = None
    """Sums of products about the mean, where they were asked for."""

    @classmethod
    def about(cls, shift: Array, count: int, sums: Array, products: Array) -> Moments:
        """From the sums of shifted values, and of their squares (a vector) or products."""
        rest = sums / count
        if products.ndim == 1:
            return cls(count, shift, rest, np.maximum(products - sums * rest, 0))
        products -= np.outer(sums, rest)
        return cls(count, shift, rest, np.maximum(products.diagonal(), 0), products)

    @property
    def mean(self) -> Array:
        return self.shift + self.rest

    @property
    def sd(self) -> Array:
        return np.sqrt(self.squares / max(self.count - 1, 1))

    @property
    def constant(self) -> Array:
        """Which columns vary by no more than rounding."""
        return self.sd <= _CONSTANT_BELOW * np.abs(self.shift)

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.squares).all())
