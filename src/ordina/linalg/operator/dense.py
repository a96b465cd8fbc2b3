"""Products with a dense matrix that is large enough to repay loading the kernels."""

from functools import reduce
from typing import Any

import numpy as np

from ordina.linalg.costs import WIDEST
from ordina.linalg.memory import aligned_zeros
from ordina.linalg.operator import Operator, Product
from ordina.linalg.operator.blocks import Pass
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map, shares

_NARROW = 256
_FEW_VECTORS = 64
_LINE = 8  # float64 values in a cache line
_BLOCK_ROWS = 96
_TILE_ROWS, _TILE_COLUMNS = 60, 96
_ABSENT = np.empty((0, 0))


def _padded(size: int, unit: int = _LINE) -> int:
    return -(-size // unit) * unit


class LargeOperator(Operator):
    """Takes over the products that have few columns. BLAS is as good as can be at the others."""

    @property
    def _is_narrow(self) -> bool:
        values = self.values
        is_packable = values.dtype in (np.float32, np.float64) and values.flags.forc
        return self.shape[1] <= _NARROW and is_packable and self.rows.factors is None

    def times(self, vectors: Array) -> Array:
        if self.is_plain or not (self._is_narrow and 0 < vectors.shape[1] <= _FEW_VECTORS):
            return super().times(vectors)
        product = np.empty((self.shape[0], vectors.shape[1]))
        padded = aligned_zeros((len(vectors), _padded(vectors.shape[1])), float)
        padded[:, : vectors.shape[1]] = vectors
        self._narrow_pass(padded, product)
        return product

    def normal(self, dtype: Any, width: int = WIDEST) -> Product:
        if dtype == np.float64 or width < WIDEST:
            return super().normal(dtype, width)
        from ordina.linalg.operator.dense_kernels import normal_pass

        tiles, size = self._tiled(), self.shape[1]
        padded_shape = _padded(size, _TILE_COLUMNS), WIDEST

        def share(bands: slice, panel: Array) -> Array:
            back = aligned_zeros(padded_shape, dtype)
            normal_pass(tiles[bands], panel, aligned_zeros((_TILE_ROWS, WIDEST), dtype), back)
            return back

        def product(vectors: Array) -> Array:
            output, panel = np.empty_like(vectors), aligned_zeros(padded_shape, dtype)
            for lanes in chunks(vectors.shape[1], WIDEST):
                used = lanes.stop - lanes.start
                panel[:size, :used] = vectors[:, lanes]
                parts = parallel_map(lambda bands: share(bands, panel), shares(len(tiles)))
                output[:, lanes] = reduce(np.add, parts)[:size, :used]
            return output

        return product

    def _add_products(self, upper: Array) -> Array:
        if not self._is_narrow:
            return super()._add_products(upper)
        size, bordered = self.shape[1], self._narrow_pass(_ABSENT, _ABSENT)
        upper += bordered[:size, :size]
        return bordered[:size, size]

    def _narrow_pass(self, vectors: Array, product: Array) -> Array:
        """Fill `product` or, if there is none, return the upper part of [A 1]ᵀ[A 1]."""
        from ordina.linalg.operator.dense_kernels import narrow_pass

        n, size = self.shape
        flipped, width = not self.values.flags.c_contiguous, _padded(size + 1)
        cells = (self.values.T if flipped else self.values).view()
        cells.flags.writeable = False  # one compiled version, whatever the caller's array allows
        offset, scale = [
            np.empty(0) if part is None else np.array(part)
            for part in (self.rows.offset, self.rows.scale)
        ]
        by_column = np.array([np.zeros(size), np.ones(size)])
        for line, part in zip(by_column, (self.columns.offset, self.columns.scale), strict=True):
            if part is not None:
                line[:] = part

        def share(span: slice) -> Array:
            block = aligned_zeros((_BLOCK_ROWS, width), float)
            block[:, size] = 1
            gram = _ABSENT if len(product) else aligned_zeros((width, width), float)
            middle = aligned_zeros((_BLOCK_ROWS, vectors.shape[1]), float)
            ends = span.start, span.stop
            narrow_pass(
                cells,
                flipped,
                ends,
                offset,
                scale,
                by_column,
                block,
                gram,
                vectors,
                middle,
                product,
            )
            return gram

        return reduce(np.add, parallel_map(share, shares(n)))

    def _tiled(self) -> Array:
        """A in float32, laid out in the order in which `normal_pass` reads it."""
        n, size = self.shape
        width = _padded(size, _TILE_COLUMNS)
        shape = -(-n // _TILE_ROWS), width // _TILE_COLUMNS, _TILE_ROWS, _TILE_COLUMNS
        tiles = aligned_zeros(shape, np.float32)

        def fill(share: slice) -> None:
            rows = Pass(self, np.float32).buffer(6 * _TILE_ROWS, width)
            rows[:] = 0
            for bands in chunks(share, 6):
                span = slice(bands.start * _TILE_ROWS, min(bands.stop * _TILE_ROWS, n))
                count = span.stop - span.start
                self.take_rows(span, np.float32, rows[:count, :size])
                rows[count:] = 0
                cut = rows.reshape(6, _TILE_ROWS, -1, _TILE_COLUMNS).swapaxes(1, 2)
                tiles[bands] = cut[: bands.stop - bands.start]

        parallel_map(fill, shares(len(tiles)))
        return tiles
