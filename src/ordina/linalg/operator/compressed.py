"""A CSR matrix less a low-rank term, as the kernels take it, shared out over the threads."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ordina.linalg.costs import FEW_LANES
from ordina.linalg.memory import aligned_zeros
from ordina.linalg.operator import sparse_kernels as kernels
from ordina.linalg.operator.side import Side, low_rank
from ordina.linalg.simd import LANES
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map, shares

_THREAD_CELLS = 50_000
_GRAM_CELLS = 450_000  # stored cells that fit in the shared cache with their listing
_PROBES = 32
_PANEL_ROWS = 2_400  # a dense panel of them stays in a core's own cache
_WORTH_DENSE = 0.11  # the share of non-zeros from which a column is multiplied as a dense one
_MOSTLY = 0.7


def lanes_for(n_vectors: int) -> int:
    """How wide their panel is. A narrow one has a better chance of staying in the cache."""
    return FEW_LANES if n_vectors <= FEW_LANES else LANES


@dataclass(frozen=True)
class Compressed:
    """X − LRᵀ as the kernels take it, with X in the order in which it is stored."""

    starts: Array
    indices: Array
    data: Array
    left: Array
    right: Array

    @classmethod
    def of(cls, matrix: csr_array, rows: Side, columns: Side) -> Compressed:
        matrix, rows, columns = _without_large_offsets(matrix, rows, columns)
        indices = matrix.indices
        exact = np.result_type(matrix.dtype, np.float32)
        return cls(
            matrix.indptr.astype(np.int64),
            indices.view(np.uint32) if indices.itemsize == 4 else indices.astype(np.uint32),
            np.ascontiguousarray(matrix.data, exact),
            *low_rank(rows, columns, matrix.shape),
        )

    def cut(self, span: slice) -> tuple[Array, Array, Array]:
        return self.starts[span.start : span.stop + 1], self.indices, self.data

    def balanced(self, parts: int) -> list[slice]:
        """Ranges of rows with about as many stored cells each."""
        marks = np.linspace(0, self.starts[-1], parts + 1)[1:-1]
        ends = [0, *np.searchsorted(self.starts, marks).tolist(), len(self.left)]
        return [slice(*pair) for pair in pairwise(ends)]

    @cached_property
    def shares(self) -> list[slice]:
        return self.balanced(len(shares(len(self.data), _THREAD_CELLS)))

    def sweep(
        self,
        *,
        source: Array | None = None,
        middle: Array | None = None,
        weights: Array | None = None,
    ) -> Array:
        """Run the kernel on a panel: see `kernels.sweep`. Returns the target, if weights ask."""
        dtype, p = self.left.dtype, len(self.right)
        given = middle if source is None else source
        assert given is not None
        lanes = lanes_for(given.shape[1])
        shape = p + self.left.shape[1], lanes
        absent = np.empty((0, lanes), dtype)
        padded = absent
        if source is not None:
            padded = aligned_zeros(shape, dtype)
            padded[:p, : source.shape[1]] = source
            padded[p:] = -(self.right.T @ padded[:p])

        def run(span: slice) -> Array:
            target = absent if weights is None else aligned_zeros(shape, dtype)
            kernels.sweep(
                *self.cut(span),
                self.left[span],
                np.empty(0, dtype) if weights is None else weights[span],
                padded,
                absent if middle is None else middle[span],
                target,
                (0,) * lanes,
            )
            return target

        target = reduce(np.add, parallel_map(run, self.shares))
        if weights is None:
            return absent
        target[:p] -= np.dot(self.right, target[p:])
        return target[:p]

    def power_sums(self, weights: Array, by_row: bool) -> Array:
        """Σwx and Σwx² of X alone, as two columns."""
        whole = np.zeros((len(self.left), 2)) if by_row else None

        def run(span: slice) -> Array:
            sums = np.zeros((len(self.right), 2)) if whole is None else whole[span]
            kernels.power_sums(*self.cut(span), weights if by_row else weights[span], by_row, sums)
            return sums

        parts = parallel_map(run, self.shares)
        return reduce(np.add, parts) if whole is None else whole

    def add_upper_gram(self, scale: Array, upper: Array) -> None:
        """Add the upper triangle of YᵀY, for Y = diag(`scale`) X."""
        n, size = len(self.left), len(self.right)
        probed = self.indices[:: 1 + len(self.indices) // (_PROBES * size)]
        density = np.bincount(probed, minlength=size) * len(self.indices) / max(len(probed), 1) / n
        order = np.argsort(-density, kind="stable")
        ranks = np.argsort(order).astype(np.uint32)
        n_strips = int(np.sum(density > _WORTH_DENSE)) // LANES

        def gather(share: slice) -> Array:
            gram = upper if share is self.shares[0] else np.zeros_like(upper)
            strips = aligned_zeros((n_strips, size, LANES), float)
            rows_at_once = _GRAM_CELLS * n // max(len(self.data), 1)
            spans = chunks(share, min(rows_at_once, _PANEL_ROWS if n_strips else n))
            room = 1 + max((self.starts[s.stop] - self.starts[s.start] for s in spans), default=0)
            scratch = np.empty((3, room), np.uint32), np.empty((2, room))
            for span in spans:
                kernels.add_upper_gram(*self.cut(span), scale[span], ranks, strips, gram, *scratch)
            kernels.add_strips(strips, order, gram)
            return gram

        for other in parallel_map(gather, self.shares)[1:]:
            upper += other


def _without_large_offsets(matrix: csr_array, rows: Side, columns: Side) -> tuple[Any, Side, Side]:
    """Subtract explicitly where a row or column lies so close to its offset that it would cancel.

    Such a row or column has hardly any zeros, so the matrix stays as sparse as it was.
    """
    n, p = matrix.shape

    def split(side: Side, large: Array) -> tuple[csr_array, Side]:
        assert side.offset is not None
        explicit = csr_array(np.where(large, side.offset, 0)[None])
        return explicit, Side(np.where(large, 0, side.offset), side.factors)

    def is_close(cells: Array, offsets: Array) -> Array:
        return np.abs(cells - offsets) < 0.1 * np.abs(offsets)

    if columns.offset is not None:
        probe = matrix[:: max(n // _PROBES, 1)]
        close = probe.indices[is_close(probe.data, columns.offset[probe.indices])]
        if (large := np.bincount(close, minlength=p) > _MOSTLY * probe.shape[0]).any():
            explicit, columns = split(columns, large)
            matrix = matrix - (csr_array(np.ones((n, 1))) @ explicit).sorted_indices()
    if rows.offset is not None and (large := np.diff(matrix.indptr) > _MOSTLY * p).any():
        spread = np.linspace(0, 1, _PROBES, endpoint=False)
        probe = matrix.indptr[:-1][large, None] + np.diff(matrix.indptr)[large, None] * spread
        close = is_close(matrix.data[probe.astype(int)], rows.offset[large, None])
        large[large] = close.mean(axis=1) > _MOSTLY
        if large.any():
            explicit, rows = split(rows, large)
            matrix = matrix - (explicit.T.tocsr() @ csr_array(np.ones((1, p)))).sorted_indices()
    return matrix, rows, columns
