"""Block Lanczos with full reorthogonalisation and thick restarts, for any symmetric product."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isfinite, sqrt
from typing import Any

import numpy as np

from ordina.linalg.costs import WIDEST, Layout, eigh_cost, usual_steps
from ordina.linalg.products import multiply
from ordina.linalg.solve.stopping import GUARD, Goal, gaps_of, may_hide_copies, progress
from ordina.linalg.storage import Array
from ordina.progress import working

_MOST_STEPS = 3_000


@dataclass(frozen=True)
class Ritz:
    values: Array
    """All of them, descending. Past `count` they are lower bounds."""
    vectors: Array
    """Of the first `count` values, and of a few more."""
    count: int
    gaps: Array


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
            ritz = self._run(goal, width, locked, start, advance)
            if ritz is None and width < WIDEST:  # a crowded spectrum needs the larger basis
                ritz = self._run(goal, width := WIDEST, locked, start, advance)
            while ritz is not None and may_hide_copies(ritz.values[: ritz.count], width, goal):
                width = min(max(2 * width, WIDEST), goal.k + 1)
                ritz = self._run(goal, width, locked, None, advance)
        return ritz

    def _run(
        self,
        goal: Goal,
        width: int,
        locked: Array,
        start: Array | None,
        advance: Callable[[], None],
    ) -> Ritz | None:
        fixed, wanted = locked.shape[1], goal.k + GUARD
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
        patience = 100 + self.size // 2 if width >= WIDEST else 12 * usual_steps(goal.k, width)
        for step in range(1, min(int(patience), _MOST_STEPS)):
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
            count, steps_left = progress(goal, values, residuals, width, self.dtype)
            if not steps_left:
                kept = rotation[:, : max(count + 1, width)].astype(self.dtype)
                vectors = multiply(known[fixed:].T, kept).astype(float)
                return Ritz(values, vectors, count, gaps_of(values, count, width))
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
