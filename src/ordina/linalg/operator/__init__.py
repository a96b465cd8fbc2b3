"""A matrix that is centred, adjusted and scaled only as it is used."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import iadd
from typing import Any, Self

import numpy as np

from ordina.linalg.costs import COMPILED_CELLS, WIDEST, Layout
from ordina.linalg.memory import require_memory
from ordina.linalg.operator.moments import Moments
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
from ordina.linalg.storage import Array, Matrix, Stream, is_sparse, select, to_dense
from ordina.linalg.threads import chunks, even_chunks, parallel_map, serial_blas, shares

Product = Callable[[Array], Array]
Blocks = Iterator[tuple[slice, Array]]

_BLOCK_CELLS = 40_000
_BROAD_BLOCK_ROWS = 1_536
_REMEMBERED_SIDE = 1_000
_THREAD_CELLS = 300_000
_BLAS_THREADS_FROM = 1_000_000  # multiplications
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
        mask = np.zeros(self.shape[0], bool)
        mask[keep] = True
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
        a, b, c = self.take_rows([n // 5, n // 2, 4 * n // 5])
        shift = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))  # their median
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
        return self._dense_rows(slice(0, n), dtype)

    def times(self, vectors: Array) -> Array:
        """A V."""
        if (
            self.is_plain
            and isinstance(self.values, np.ndarray)
            and self.values.dtype == vectors.dtype
        ):
            return multiply(self.values, vectors)
        if not self.is_upright:
            return self.T._summed(
                lambda blocks: sum(block_times(b.T, vectors[s]) for s, b in blocks)
            )
        product = np.empty((self.shape[0], vectors.shape[1]))
        self._each_share(lambda blocks: [block_times(b, vectors, product[s]) for s, b in blocks])
        return product

    def round_trip(self, vectors: Array) -> tuple[Array, Array]:
        """A V and AᵀA V, in one pass."""
        image = np.empty((self.shape[0], vectors.shape[1]))
        back = self._summed(
            lambda blocks: sum(
                block_times(b.T, block_times(b, vectors, image[s])) for s, b in blocks
            )
        )
        return image, back

    def normal(self, dtype: Any, width: int = WIDEST) -> Product:
        """The function V → AᵀA V in this precision, for many calls with about `width` vectors."""
        if dtype == np.float64:
            return lambda vectors: self.round_trip(vectors)[1]
        copy, (n, p) = self.dense(dtype), self.shape
        length = max(_THREAD_CELLS // p, 16 * width)
        parts = [
            [copy[s] for s in chunks(share, length)] for share in shares(n, _THREAD_CELLS // p)
        ]

        def product(vectors: Array) -> Array:
            def of(blocks: list[Array]) -> Array:
                return reduce(iadd, (block_times(b.T, block_times(b, vectors)) for b in blocks))

            return reduce(iadd, parallel_map(of, parts))

        return product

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
        triangles = self._each_share(
            lambda blocks: reduce(stacked_triangle, (b for _, b in blocks), start),
            length=max(4 * size, _BLOCK_CELLS // size),
        )
        return stacked_triangle(*triangles)

    def hidden_squares(self) -> float:
        """The sum of squares that products hold at first and then cancel, losing digits."""
        return 0.0

    def _column_sums(self) -> tuple[Array, Array]:
        """Each column's sum, and its sum of squares."""
        n, p = self.shape

        def of(block: Array) -> Array:
            return np.array([np.ones(len(block)) @ block, np.einsum("ij,ij->j", block, block)])

        if n * p < _BLOCK_CELLS:
            sums = of(self.take_rows(slice(None)))
        elif self.is_upright:
            sums = self._summed(lambda blocks: sum(of(block) for _, block in blocks))
        else:
            parts = self.T._each_share(lambda blocks: np.hstack([of(b.T) for _, b in blocks]))
            sums = np.hstack(parts)
        return sums[0], sums[1]

    def _row_squares(self, weights: Array) -> Array:
        if not self.is_upright:
            return self.T._summed(lambda blocks: sum(weights[s] @ (b * b) for s, b in blocks))
        parts = self._each_share(lambda blocks: [(b * b) @ weights for _, b in blocks])
        return np.concatenate([part for share in parts for part in share])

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
                return reduce(np.add, (add(upper, self._dense_rows(s, dtype)) for s in spans))

        def gather(blocks: Blocks) -> Array:
            bordered = np.zeros((p + 1, p))
            for _, block in blocks:
                bordered[p] += add(bordered[:p], block)
            return bordered

        # BLAS's own threads only slow a small cross-product down.
        with serial_blas() if n * p * p > _BLAS_THREADS_FROM else nullcontext():
            bordered = self._summed(gather, dtype, _THREAD_CELLS * 100 // (p + 100))
        upper += bordered[:p]
        return bordered[p]

    def _dense_rows(self, span: slice, dtype: Any) -> Array:
        shape = span.stop - span.start, self.shape[1]
        if shape[0] * shape[1] < _THREAD_CELLS:
            return self.take_rows(span, dtype)
        rows = self._buffer(shape, dtype)

        def fill(share: slice) -> None:
            for part in chunks(share, self._block_length):
                source = slice(span.start + part.start, span.start + part.stop)
                self.take_rows(source, dtype, rows[part])

        parallel_map(fill, shares(shape[0], _THREAD_CELLS // shape[1]))
        return rows

    @property
    def _block_length(self) -> int:
        """Narrow blocks should stay in a core's own cache; broad ones should keep BLAS busy."""
        p = self.shape[1]
        return _BLOCK_CELLS // p if p < 128 else max(256, 5 * _BLOCK_CELLS // p)

    def _buffer(self, shape: tuple[int, int], dtype: Any) -> Array:
        """An empty array that is laid out as X is."""
        strides = getattr(self.values, "strides", (1, 0))
        return np.empty(shape, dtype, "F" if abs(strides[0]) < abs(strides[1]) else "C")

    def _each_share(
        self,
        task: Callable[[Blocks], Any],
        dtype: Any = float,
        least: int = _THREAD_CELLS,
        length: int | None = None,
    ) -> list[Any]:
        """Run `task` on each thread, over its blocks of rows. A block lasts until the next.

        A thread gets at `least` so many cells, in blocks of `length` rows.
        """
        n, p = self.shape
        length = min(length or self._block_length, n)
        ready = self.is_plain and isinstance(self.values, np.ndarray) and self.values.dtype == dtype

        def blocks(share: slice) -> Blocks:
            buffer = self._buffer((length, p), dtype)
            for span in chunks(share, length):
                out = buffer[: span.stop - span.start]
                yield span, self.values[span] if ready else self.take_rows(span, dtype, out)

        return parallel_map(lambda share: task(blocks(share)), shares(n, least // p))

    def _summed(
        self, task: Callable[[Blocks], Any], dtype: Any = float, least: int = _THREAD_CELLS
    ) -> Array:
        return reduce(np.add, self._each_share(task, dtype, least))
