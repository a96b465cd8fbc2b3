"""Products with a matrix on disk or on a cluster: each is one pass of the in-memory product."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from operator import iadd, methodcaller
from typing import Any

import numpy as np

from ordina.linalg.costs import WIDEST, Layout
from ordina.linalg.operator import Operator, Product, as_operator
from ordina.linalg.operator.moments import Moments
from ordina.linalg.operator.side import Side, low_rank, scaled_squares
from ordina.linalg.products import stacked_triangle
from ordina.linalg.storage import Array, Block, ByColumn, ByRow, Stream, mask_of, select, to_dense
from ordina.linalg.threads import chunks


class StreamOperator(Operator):
    values: Stream

    @property
    def is_upright(self) -> bool:
        return self.values.axis == 0

    @property
    def layout(self) -> Layout:
        n, p = self.shape
        density = self.values.density
        stored = None if density is None else int(density * n * p)
        return Layout(n, p, stored, streamed=True)

    def moments(self, with_scatter: bool) -> Moments:
        if self.is_upright:
            return super().moments(with_scatter)
        # Each block holds whole columns, and so has its own shift.
        return Moments(self.shape[0], *self._pieces(_moments).stacked().T)

    def take_rows(self, rows: Any, dtype: Any = float, out: Array | None = None) -> Array:
        wanted = np.arange(self.shape[0])[rows]
        keep = mask_of(wanted, self.shape[0])
        values = to_dense(select(self.values, 0, keep))
        order = np.cumsum(keep)[wanted] - 1
        return Operator(values, self.rows[keep], self.columns).take_rows(order, dtype, out)

    def times(self, vectors: Array) -> Array:
        if not self.is_upright:
            return self._pieces(_times, ByColumn(vectors)).total(iadd)
        if "squares" in self.rows.known:
            return self._pieces(_times, vectors).stacked()
        # The rows' sums of squares cost little now, and a whole pass later.
        product, squares = np.empty((self.shape[0], vectors.shape[1])), np.empty(self.shape[0])
        for span, outputs in self._pieces(_times_and_squares, vectors).outputs():
            product[span], squares[span] = outputs
        self.rows.known["squares"] = squares
        return product

    def round_trip(self, vectors: Array) -> tuple[Array, Array]:
        image, back = np.empty((self.shape[0], vectors.shape[1])), np.zeros(vectors.shape)
        for span, (part, term) in self._pieces(methodcaller("round_trip", vectors)).outputs():
            image[span] = part
            back += term
        return image, back

    def normal(self, dtype: Any, width: int = WIDEST) -> Product:
        return lambda vectors: self._pieces(_normal, vectors).total(iadd)

    def triangle(self) -> Array:
        return self._pieces(methodcaller("triangle")).total(stacked_triangle)

    def hidden_squares(self) -> float:
        if self.values.density is None:
            return 0.0
        return scaled_squares(
            *low_rank(self.rows, self.columns, self.shape), self.rows, self.columns
        )

    def _row_squares(self, weights: Array) -> Array:
        pieces = self._pieces(_row_squares, ByColumn(weights))
        return pieces.stacked() if self.is_upright else pieces.total(iadd)

    def _column_sums(self) -> tuple[Array, Array]:
        sums = self._pieces(_column_sums).total(iadd)
        return sums[0], sums[1]

    def _upper_products(self, dtype: Any) -> tuple[Array, Array]:
        size = self.shape[1]
        if not self.is_upright:  # no block holds a whole row
            identity = np.eye(size)
            parts = [self.T.times(self.times(identity[:, s])) for s in chunks(size, 64)]
            return self.T.times(np.ones((self.shape[0], 1)))[:, 0], np.hstack(parts)
        start = partial(np.zeros, (size + 1, size), dtype if self.values.density is None else float)
        bordered = self._pieces(_itself).accumulated(start, _add_products)
        return bordered[size], bordered[:size]

    def _formed(self, dtype: Any) -> Array:
        return self._pieces(methodcaller("dense", dtype)).stacked(self.values.axis)

    def _pieces(self, task: Callable[..., Any], *arguments: Any) -> Stream:
        """The stream of `task(operator of a block, *arguments)`."""
        return self.values.then(
            _on_block, task, ByRow(self.rows), ByColumn(self.columns), *arguments
        )


def _on_block(
    block: Block, task: Callable[..., Any], rows: Side, columns: Side, *arguments: Any
) -> Any:
    # Fresh sides: what is known of the whole matrix is not true of a block.
    kind = type(as_operator(block))
    return task(kind(block, rows[:], columns[:]), *arguments)


def _moments(operator: Operator) -> Array:
    moments = operator.moments(with_scatter=False)
    return np.column_stack([moments.shift, moments.rest, moments.squares])


def _column_sums(operator: Operator) -> Array:
    return np.array(operator._column_sums())


def _itself(operator: Operator) -> Operator:
    return operator


def _add_products(bordered: Array, operator: Operator) -> None:
    bordered[-1] += operator._add_products(bordered[:-1])


def _times(operator: Operator, vectors: Array) -> Array:
    return operator.times(vectors)


def _times_and_squares(operator: Operator, vectors: Array) -> tuple[Array, Array]:
    return operator.times(vectors), operator.row_squares()


def _normal(operator: Operator, vectors: Array) -> Array:
    return operator.normal(vectors.dtype, vectors.shape[1])(vectors)


def _row_squares(operator: Operator, weights: Array) -> Array:
    return operator.row_squares(weights)
