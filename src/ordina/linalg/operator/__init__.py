"""A matrix that is centred, adjusted and scaled only as it is used."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

from ordina.linalg.costs import COMPILED_CELLS, WIDEST, Layout
from ordina.linalg.memory import require_memory
from ordina.linalg.operator.blocks import BLOCK_CELLS, THREAD_CELLS, Blocks, Pass
from ordina.linalg.operator.moments import Moments, median_of_three
from ordina.linalg.operator.side import Side
from ordina.linalg.planner import gram_comes_with_moments
from ordina.linalg.products import (
    TILE,
    add_upper_products,
    block_times,
    mirror_upper,
    multiply,
    stacked_triangle,
)
from ordina.linalg.storage import Array, Matrix, Stream, is_sparse, mask_of, select, to_dense
from ordina.linalg.threads import BLAS_THREADS_FROM, even_chunks, serial_blas

Product = Callable[[Array], Array]

_QR_CELLS = 40_000
_BROAD_BLOCK_ROWS = 1_536
_REMEMBERED_SIDE = 1_000
_NOT_WORTH_COMPILING = 5e7  # multiplications in a dense cross-product


def as_operator(matrix: Matrix) -> Operator:
    """The operator that suits how `matrix` is stored."""
    if isinstance(matrix, Stream):
        from ordina.linalg.operator.streamed import StreamOperator

        return StreamOperator(matrix)
    if is_sparse(matrix) and min(matrix.shape) ** 2 * max(matrix.shape) > _NOT_WORTH_COMPILING:
        from ordina.linalg.operator.sparse import SparseOperator

        return SparseOperator(matrix)
    if isinstance(matrix, np.ndarray) and matrix.size > COMPILED_CELLS:
        from ordina.linalg.operator.dense import LargeOperator

        return LargeOperator(matrix)
    return Operator(matrix)


@dataclass(frozen=True, eq=False)
class Operator:
    """A = D₁(X − a1ᵀ − 1bᵀ − LRᵀ)D₂.

    This class forms A explicitly, a few rows of its long side at a time, so that offsets are gone
    before anything is multiplied. Subclasses replace the products where storage allows better.
    """

    values: Any
    rows: Side = field(default_factory=Side)
    columns: Side = field(default_factory=Side)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @cached_property
    def T(self) -> Self:
        return type(self)(self.values.T, self.columns, self.rows)

    @property
    def is_plain(self) -> bool:
        return self.rows.is_plain and self.columns.is_plain

    @property
    def is_upright(self) -> bool:
        """Whether work runs down the rows, so that the columns are the side to solve on."""
        return self.shape[0] >= self.shape[1]

    @property
    def layout(self) -> Layout:
        return Layout(*self.shape)

    def is_array_of(self, dtype: Any) -> bool:
        """Whether `values` is already A itself, in this precision."""
        return self.is_plain and isinstance(self.values, np.ndarray) and self.values.dtype == dtype

    def minus(
        self,
        rows: Array | None = None,
        columns: Array | None = None,
        left: Array | None = None,
        right: Array | None = None,
    ) -> Self:
        """Subtract offsets of rows and columns, and `left @ right.T`, all in the units of X."""
        return type(self)(
            self.values, self.rows.minus(rows, left), self.columns.minus(columns, right)
        )

    def scaled(self, rows: Array | None = None, columns: Array | None = None) -> Self:
        """Multiply rows and columns."""
        side = self.columns.scaled(columns)
        if rows is None and columns is not None:
            for name, known in self.columns.known.items():
                side.known[name] = (
                    known * columns * (columns[:, None] if known.ndim == 2 else columns)
                )
        return type(self)(self.values, self.rows.scaled(rows), side)

    def keep_columns(self, keep: Array) -> Self:
        if keep.all():
            return self
        side = self.columns[keep]
        for name, known in self.columns.known.items():
            side.known[name] = known[np.ix_(*[keep] * known.ndim)]
        return type(self)(select(self.values, 1, keep), replace(self.rows, known={}), side)

    def keep_rows(self, keep: Array | slice) -> Operator:
        mask = mask_of(keep, self.shape[0])
        kept = as_operator(select(self.values, 0, mask))
        return replace(kept, rows=self.rows[mask], columns=self.columns[:])

    def centred(self, n_components: int | None = None) -> tuple[Self, Moments]:
        """This operator, not yet scaled, with its columns centred; and their moments.

        Where a solve for `n_components` will want the cross-product, the same pass forms it.
        """
        fused = n_components is not None and self.is_upright
        with np.errstate(invalid="ignore", over="ignore"):  # `Moments.finite` reports these
            moments = self.moments(fused and gram_comes_with_moments(self.layout, n_components))
            centred = self.minus(columns=moments.mean)
        centred.columns.known["squares"] = moments.squares
        if moments.scatter is not None:
            centred.columns.known["gram"] = moments.scatter
            moments = replace(moments, scatter=None)
        return centred, moments

    def moments(self, with_scatter: bool) -> Moments:
        n = self.shape[0]
        shift = median_of_three(*self.take_rows([n // 5, n // 2, 4 * n // 5]))
        shifted = self.minus(columns=shift)
        sums = shifted._products(np.float64) if with_scatter else shifted._column_sums()
        return Moments.about(shift, n, *sums)

    def take_rows(self, rows: Any, dtype: Any = float, out: Array | None = None) -> Array:
        """Some rows of A, as a new dense array or in `out`."""
        source, side, columns = to_dense(self.values[rows]), self.rows, self.columns
        block = np.empty_like(source, dtype) if out is None else out
        terms = [] if columns.offset is None else [columns.offset]
        if side.offset is not None:
            terms.append(side.offset[rows, None])
        if side.factors is not None and columns.factors is not None:
            terms.append(side.factors[rows] @ columns.factors.T)
        for term in terms[:-1]:
            source = source - term
        # The subtraction is in float64, whatever the dtypes of X and of the block.
        np.subtract(source, terms[-1] if terms else 0.0, out=block, dtype=float)
        if columns.scale is not None:
            block *= columns.scale.astype(dtype, copy=False)
        if side.scale is not None:
            block *= side.scale[rows, None].astype(dtype, copy=False)
        return block

    def dense(self, dtype: Any = float) -> Array:
        """All of A, as a new array."""
        n, p = self.shape
        require_memory(
            n * p * np.dtype(dtype).itemsize,
            f"A dense copy of the {n:,} × {p:,} table",
            "Keep fewer features with top=.",
        )
        return self._formed(dtype)

    def times(self, vectors: Array) -> Array:
        """A V."""
        if self.is_array_of(vectors.dtype):
            return multiply(self.values, vectors)
        if not self.is_upright:
            return Pass(self.T).summed(lambda span, block: block_times(block.T, vectors[span]))
        product = np.empty((self.shape[0], vectors.shape[1]))
        Pass(self).each(lambda span, block: block_times(block, vectors, product[span]))
        return product

    def round_trip(self, vectors: Array) -> tuple[Array, Array]:
        """A V and AᵀA V, in one pass."""
        image = np.empty((self.shape[0], vectors.shape[1]))

        def there_and_back(span: slice, block: Array) -> Array:
            return block_times(block.T, block_times(block, vectors, image[span]))

        return image, Pass(self).summed(there_and_back)

    def normal(self, dtype: Any, width: int = WIDEST) -> Product:
        """The function V → AᵀA V in this precision, for many calls with about `width` vectors."""
        if dtype == np.float64:
            return lambda vectors: self.round_trip(vectors)[1]
        rows = max(2 * BLOCK_CELLS // self.shape[1], 16 * width)
        over_copy = Pass(Operator(self.dense(dtype)), dtype, block_rows=rows)
        return lambda vectors: over_copy.summed(
            lambda _, block: block_times(block.T, block_times(block, vectors))
        )

    def row_squares(self, weights: Array | None = None) -> Array:
        """Each row's sum of squares, with a weight on each column."""
        if weights is not None:
            return self._row_squares(np.asarray(weights, float))
        known = self.rows.known
        if "squares" not in known:
            known["squares"] = self._row_squares(np.ones(self.shape[1]))
        return known["squares"]

    def gram(self, dtype: Any = np.float64) -> Array:
        """AᵀA. Callers must not change it."""
        if "gram" in self.columns.known:
            return self.columns.known["gram"]
        _, gram = self._products(dtype)
        if dtype == np.float64:
            self.columns.known.setdefault("squares", gram.diagonal().copy())
            if len(gram) <= _REMEMBERED_SIDE:
                self.columns.known["gram"] = gram
        return gram

    def triangle(self) -> Array:
        """The R of A = QR, without A in memory."""
        size = self.shape[1]
        start = np.empty((0, size))
        triangles = Pass(self, block_rows=max(4 * size, _QR_CELLS // size)).each_share(
            lambda blocks: reduce(stacked_triangle, (block for _, block in blocks), start)
        )
        return stacked_triangle(*triangles)

    def hidden_squares(self) -> float:
        """The sum of squares that products hold at first and then cancel, losing digits."""
        return 0.0

    def _formed(self, dtype: Any) -> Array:
        return Pass(self, dtype).formed(slice(0, self.shape[0]))

    def _column_sums(self) -> tuple[Array, Array]:
        """Each column's sum, and its sum of squares."""
        n, p = self.shape

        def of(block: Array) -> Array:
            return np.array([np.ones(len(block)) @ block, np.einsum("ij,ij->j", block, block)])

        if n * p < BLOCK_CELLS:
            sums = of(self.take_rows(slice(None)))
        elif self.is_upright:
            sums = Pass(self).summed(lambda _, block: of(block))
        else:
            sums = np.hstack(Pass(self.T).each(lambda _, block: of(block.T)))
        return sums[0], sums[1]

    def _row_squares(self, weights: Array) -> Array:
        if not self.is_upright:
            return Pass(self.T).summed(lambda span, block: weights[span] @ (block * block))
        return np.concatenate(Pass(self).each(lambda _, block: (block * block) @ weights))

    def _products(self, dtype: Any) -> tuple[Array, Array]:
        """Each column's sum before it is scaled, and AᵀA."""
        scale = self.columns.scale
        bare = self
        if scale is not None:
            bare = type(self)(
                self.values, self.rows[:], Side(self.columns.offset, self.columns.factors)
            )
        sums, upper = bare._upper_products(dtype)
        return sums, mirror_upper(upper, scale)

    def _upper_products(self, dtype: Any) -> tuple[Array, Array]:
        upper = np.zeros((self.shape[1],) * 2, dtype)
        return self._add_products(upper), upper

    def _add_products(self, upper: Array) -> Array:
        """Add AᵀA to `upper`, on and above its diagonal at least; return the columns' sums."""
        (n, p), dtype = self.shape, upper.dtype

        def add(target: Array, block: Array) -> Array:
            add_upper_products(target, block)
            return np.ones(len(block), dtype) @ block

        if p > TILE:
            # One output with the threads on its tiles, since a copy for each would be large.
            spans = even_chunks(n, _BROAD_BLOCK_ROWS)
            with serial_blas():
                return reduce(np.add, (add(upper, Pass(self, dtype).formed(s)) for s in spans))

        def gather(blocks: Blocks) -> Array:
            bordered = np.zeros((p + 1, p))
            for _, block in blocks:
                bordered[p] += add(bordered[:p], block)
            return bordered

        # BLAS's own threads only slow a small cross-product down.
        with serial_blas() if n * p * p > BLAS_THREADS_FROM else nullcontext():
            thread_cells = THREAD_CELLS * 100 // (p + 100)  # a longer row is more work for each
            bordered = reduce(np.add, Pass(self, dtype, thread_cells).each_share(gather))
        upper += bordered[:p]
        return bordered[p]
