"""Products with a sparse matrix, whose centring and scaling stay implicit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ordina.linalg.costs import WIDEST, Layout
from ordina.linalg.memory import aligned
from ordina.linalg.operator import Operator, Product
from ordina.linalg.operator.blocks import BLOCK_CELLS
from ordina.linalg.operator.compressed import Compressed, lanes_for
from ordina.linalg.operator.side import scaled_squares
from ordina.linalg.simd import LANES
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks

_CANCELLED = 1e-6  # a sum that has shrunk by more has too few digits left, and is taken again
_SHORT_ROW = 64  # below this many cells, the vectors between two passes outweigh the matrix


class SparseOperator(Operator):
    """The values are in CSR form or, for a transpose, CSC."""

    @property
    def layout(self) -> Layout:
        return Layout(*self.shape, stored=self.values.nnz)

    @property
    def _by_row(self) -> bool:
        return self.values.format == "csr"

    @property
    def _stored(self) -> Compressed:
        if not self._by_row:
            return self.T._stored
        memo = self.rows.memo
        if "stored" not in memo:
            memo["stored"] = Compressed.of(self.values, self.rows, self.columns)
        return memo["stored"]

    def times(self, vectors: Array) -> Array:
        product = np.empty((self.shape[0], vectors.shape[1]))
        for lanes in chunks(vectors.shape[1], LANES):
            panel = self._panel(self._stored, self.columns.apply_scale(vectors[:, lanes]))
            product[:, lanes] = self.rows.apply_scale(panel)
        return product

    def round_trip(self, vectors: Array) -> tuple[Array, Array]:
        if not self._by_row:
            image = self.times(vectors)
            return image, self.T.times(image)
        image, back = np.empty((self.shape[0], vectors.shape[1])), np.empty(vectors.shape)
        room, weights = aligned(np.empty, (len(image) * LANES,), float), self._row_weights
        for lanes in chunks(vectors.shape[1], LANES):
            panel, width = self.columns.apply_scale(vectors[:, lanes]), lanes.stop - lanes.start
            middle = room[: len(image) * lanes_for(width)].reshape(len(image), -1)
            target = self._stored.sweep(source=panel, middle=middle, weights=weights)
            image[:, lanes] = self.rows.apply_scale(middle[:, :width])
            back[:, lanes] = self.columns.apply_scale(target[:, :width])
        return image, back

    def normal(self, dtype: Any, width: int = WIDEST) -> Product:
        if not self._by_row and self.values.nnz < _SHORT_ROW * self.shape[0]:
            return self._reordered().normal(dtype)
        stored, flipped = self._stored, self.T
        if dtype == np.float32:
            narrowed = (
                part.astype(dtype, copy=False) for part in (stored.data, stored.left, stored.right)
            )
            stored = Compressed(stored.starts, stored.indices, *narrowed)
        weights = self._row_weights.astype(dtype)

        def product(vectors: Array) -> Array:
            output = np.empty_like(vectors)
            for lanes in chunks(vectors.shape[1], LANES):
                panel = self.columns.apply_scale(vectors[:, lanes])
                if self._by_row:
                    panel = stored.sweep(source=panel, weights=weights)[:, : panel.shape[1]]
                else:
                    panel = flipped._panel(stored, self._panel(stored, panel) * weights[:, None])
                output[:, lanes] = self.columns.apply_scale(panel)
            return output

        return product

    def triangle(self) -> Array:
        return Operator(self.values.tocsr(), self.rows, self.columns).triangle()

    def hidden_squares(self) -> float:
        return scaled_squares(*self._low_rank, self.rows, self.columns)

    @property
    def _row_weights(self) -> Array:
        return np.ones(self.shape[0]) if self.rows.scale is None else self.rows.scale**2

    @property
    def _low_rank(self) -> tuple[Array, Array]:
        stored = self._stored
        return (stored.left, stored.right) if self._by_row else (stored.right, stored.left)

    def _reordered(self) -> SparseOperator:
        """The same operator on a CSR copy."""
        return SparseOperator(self.values.tocsr(), self.rows[:], self.columns[:])

    def _panel(self, stored: Compressed, vectors: Array) -> Array:
        """(X − LRᵀ) V for up to 16 vectors."""
        width, dtype = vectors.shape[1], stored.left.dtype
        middle = aligned(np.empty, (len(stored.left), lanes_for(width)), dtype)
        if self._by_row:
            stored.sweep(source=vectors, middle=middle)
            return middle[:, :width]
        middle[:, :width], middle[:, width:] = vectors, 0
        return stored.sweep(middle=middle, weights=np.ones(len(middle), dtype))[:, :width]

    def _raw_times(self, vectors: Array) -> Array:
        """X V, with nothing subtracted or scaled."""
        stored = self._stored
        if vectors.shape[1] <= 2:
            sums = [stored.power_sums(np.array(vector), self._by_row)[:, 0] for vector in vectors.T]
            return np.reshape(sums, (-1, self.shape[0])).T
        bare = replace(stored, left=stored.left[:, :0].copy(), right=stored.right[:, :0])
        return np.hstack(
            [self._panel(bare, vectors[:, s]) for s in chunks(vectors.shape[1], LANES)]
        )

    def _column_sums(self) -> tuple[Array, Array]:
        flipped, (left, right) = self.T, self._low_rank
        first, second = self._stored.power_sums(np.ones(self.shape[0]), flipped._by_row).T
        only_offsets = left.shape[1] == 1 and self.columns.offset is not None
        cross = first[:, None] if only_offsets else flipped._raw_times(left)
        return first - right @ left.sum(axis=0), _less_low_rank(second, cross, right, left.T @ left)

    def _row_squares(self, weights: Array) -> Array:
        scaled, (left, right) = weights * self.T._row_weights, self._low_rank
        weighted = right * scaled[:, None]
        raw = self._stored.power_sums(scaled, self._by_row)[:, 1]
        squares = _less_low_rank(raw, self._raw_times(weighted), left, right.T @ weighted)
        cancelled = np.flatnonzero(squares < _CANCELLED * raw)
        squares *= self._row_weights
        for part in chunks(len(cancelled), 16 * BLOCK_CELLS // self.shape[1]):
            squares[cancelled[part]] = self.take_rows(cancelled[part]) ** 2 @ weights
        return squares

    def _add_products(self, upper: Array) -> Array:
        if not self._by_row:
            return self._reordered()._add_products(upper)
        stored, weights, size = self._stored, self._row_weights, self.shape[1]
        stored.add_upper_gram(np.sqrt(weights), upper)
        left, right = stored.left, stored.right
        weighted = np.column_stack([left * weights[:, None], np.sqrt(weights)])
        cross, overlap = self.T._raw_times(weighted), right @ (left.T @ weighted)
        half = cross[:, :-1] - overlap[:, :-1] / 2
        one, other = np.hstack([half, right]), np.hstack([right, half])
        for span in chunks(size, 128):
            upper[span, span.start :] -= one[span] @ other[span.start :].T
        return cross[:, -1] - overlap[:, -1]

    def _upper_products(self, dtype: Any) -> tuple[Array, Array]:
        return super()._upper_products(np.float64)  # float32 would be no faster


def _less_low_rank(raw: Array, cross: Array, factors: Array, other_gram: Array) -> Array:
    """Σ(x − l·r)² from Σx², Σxr and Σrrᵀ. What is left of a full cancellation is zero."""
    squares = raw + np.einsum("ij,ij->i", factors, factors @ other_gram - 2 * cross)
    return np.where(squares <= 1e-13 * raw, np.where(np.isfinite(raw), 0, raw), squares)
