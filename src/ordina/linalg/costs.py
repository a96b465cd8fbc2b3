"""What the steps of a solve cost, in rough nanoseconds on two cores. Only the ratios matter."""

from dataclasses import dataclass
from math import ceil, inf, sqrt

WIDEST = 16
"""The vectors in a Lanczos block, unless fewer are cheaper. The kernels work on so many."""
FEW_LANES = 4
"""The sparse kernels can also work on this many."""
COMPILED_CELLS = 8_000_000
"""A dense matrix of more cells repays loading the kernels."""

_CALLS = 100_000  # Python's own share of a Lanczos step


def usual_steps(k: int, width: int) -> float:
    """How many Lanczos steps find k axes of a spectrum that sinks into noise."""
    return 3.5 + 4 / sqrt(width) + 3 * k / width + min(k / 6, 10)


def eigh_cost(size: float) -> float:
    """Of every eigenpair of a symmetric matrix, by LAPACK."""
    return _CALLS + size**2 * (50 + size / 8)


@dataclass(frozen=True)
class Layout:
    """A matrix to be solved on the side of its columns."""

    length: int
    size: int
    stored: int | None = None
    """The number of stored cells of a sparse matrix."""
    streamed: bool = False
    is_implicit: bool = False
    """Whether it brings its own product, which is taken to be a kernel where it is large."""

    @property
    def cells(self) -> int:
        return self.length * self.size if self.stored is None else self.stored

    @property
    def of_gram(self) -> "Layout":
        """The cross-product, which a step goes through once and not twice."""
        return Layout(self.size // 2, self.size)

    @property
    def _reading_cost(self) -> float:
        return 6 * self.cells if self.streamed else 0

    def gram_cost(self, single: bool = False) -> float:
        """Of forming the cross-product. A sparse one gains nothing in float32."""
        if self.stored is not None:
            return self.stored * (8 + 0.2 * self.stored / self.length) + 6 * self.size**2
        return self.cells * (0.6 + self.size / (160 if single else 80)) + 3 * self.size**2

    def check_cost(self, k: int) -> float:
        """Of what the float64 check, and a pass of its own for the means, add to the scores."""
        reading = self._reading_cost
        if self.stored is None:
            return self.cells * (0.6 + k / 35) + reading
        panel = 1.5 * self.stored + 100 * self.length
        return 2 * self.stored + ceil(k / WIDEST) * panel + reading

    def product_cost(self, width: int = WIDEST) -> float:
        """Of AᵀA V in float32."""
        reading = self._reading_cost
        if self.stored is not None:
            per_cell, per_column = (0.85, 12) if width <= FEW_LANES else (1.3, 60)
            return per_cell * self.stored + 20 * self.length + per_column * self.size + reading
        if self.cells > COMPILED_CELLS:
            in_kernel = width == WIDEST or self.is_implicit
            return self.cells * (0.48 if in_kernel else 0.28 + width / 100) + reading
        return self.cells * min(width / 10, 0.27 + width / 55) + reading

    def copy_cost(self) -> float:
        """Of the float32 copy that the products go through."""
        return self.cells * (1.0 if self.cells > COMPILED_CELLS else 0.5)

    def step_cost(self, width: int, used: float) -> float:
        """Of a whole Lanczos step, with `used` vectors in the basis."""
        cleaning = self.size * (used * (0.3 + width / 40) + 6 * width)
        return _CALLS + self.product_cost(width) + cleaning

    def lanczos_cost(self, k: int, width: int | None = None) -> float:
        width = width or self.best_width(k)
        steps = usual_steps(k, width)
        used = min(steps * width, 2 * k + 20 * width)
        return steps * self.step_cost(width, used / 2) + 2 * eigh_cost(used)

    def best_width(self, k: int) -> int:
        """A narrow block takes more steps, but builds a smaller basis.

        One vector would be blind to a repeated eigenvalue.
        """
        return min((2, 4, 8, WIDEST), key=lambda width: self.lanczos_cost(k, width))

    def steps_worth_a_gram(self, width: int = WIDEST) -> float:
        """How many Lanczos steps it takes for forming the cross-product to pay."""
        saving = self.product_cost(width) - self.of_gram.product_cost(width)
        return self.gram_cost(single=True) / saving if saving > 0 else inf
