"""Passes over an operator's rows, formed a block at a time on each thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map, shares

if TYPE_CHECKING:
    from ordina.linalg.operator import Operator

Blocks = Iterator[tuple[slice, Array]]

BLOCK_CELLS = 260_000
THREAD_CELLS = 300_000


@dataclass(frozen=True)
class Pass:
    operator: Operator
    dtype: Any = float
    thread_cells: int = THREAD_CELLS
    """The fewest that are worth a thread."""
    block_rows: int | None = None

    def each_share(self, task: Callable[[Blocks], Any]) -> list[Any]:
        """Run `task` on each thread, over its blocks of rows. A block lasts until the next."""
        operator, (n, p) = self.operator, self.operator.shape
        length, is_ready = min(self._length, n), operator.is_array_of(self.dtype)

        def blocks(share: slice) -> Blocks:
            if is_ready:
                yield from ((span, operator.values[span]) for span in chunks(share, length))
                return
            buffer = self.buffer(length, p)
            for span in chunks(share, length):
                yield span, operator.take_rows(span, self.dtype, buffer[: span.stop - span.start])

        return parallel_map(lambda share: task(blocks(share)), shares(n, self.thread_cells // p))

    def each(self, function: Callable[[slice, Array], Any]) -> list[Any]:
        """`function` of every block and its place, in order."""
        by_share = self.each_share(lambda blocks: [function(*placed) for placed in blocks])
        return [output for outputs in by_share for output in outputs]

    def summed(self, function: Callable[[slice, Array], Array]) -> Array:
        by_share = self.each_share(lambda blocks: sum(function(*placed) for placed in blocks))
        return reduce(np.add, by_share)

    def formed(self, span: slice) -> Array:
        """These rows, as one new array."""
        n, p = span.stop - span.start, self.operator.shape[1]
        if n * p < self.thread_cells:
            return self.operator.take_rows(span, self.dtype)
        rows = self.buffer(n, p)

        def fill(share: slice) -> None:
            for part in chunks(share, self._length):
                source = slice(span.start + part.start, span.start + part.stop)
                self.operator.take_rows(source, self.dtype, rows[part])

        parallel_map(fill, shares(n, self.thread_cells // p))
        return rows

    def buffer(self, n: int, p: int) -> Array:
        """An empty array that is laid out as the operator's values are."""
        strides = getattr(self.operator.values, "strides", (1, 0))
        return np.empty((n, p), self.dtype, "F" if abs(strides[0]) < abs(strides[1]) else "C")

    @property
    def _length(self) -> int:
        """A block should stay in the cache, and yet have the rows to keep BLAS busy."""
        return self.block_rows or max(256, BLOCK_CELLS // self.operator.shape[1])
