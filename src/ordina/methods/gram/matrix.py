"""A symmetric matrix that is double-centred implicitly, and held whole only if it is small."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, reduce

import numpy as np

from ordina.linalg.memory import CACHE_LINE, aligned_zeros, require_memory
from ordina.linalg.products import block_times, multiply
from ordina.linalg.solve import require_squarable
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map, shares

Tile = Callable[[slice, slice], Array]
"""The block of a symmetric matrix at these rows and columns. It is only read."""
RoughTile = Callable[[slice, slice, Array], Array]
"""The same in float32, written into the array that it is given."""

USE_LANDMARKS = "Approximate it with landmarks=N (--landmarks N), such as 2000."

WORTH_COMPILING = 3000  # samples
SMALL = 1200  # samples

_TILE = 384  # add_both_ways needs a multiple of three
_STRIP = 100
_MOST_FUSED = 32  # vectors: for more, BLAS is as quick


class Gram:
    """A symmetric matrix K, double-centred and divided by `unit`, as `top_eigenpairs` takes it.

    Only a small K is held in float64: otherwise a precise product asks for its tiles again, and the
    iteration runs on a float32 copy of the lower triangle, a quarter of the size. `rough` may give
    that copy's tiles directly, if K's entries are near 1 and vary by as much.
    """

    def __init__(self, size: int, tile: Tile, rough: RoughTile | None = None) -> None:
        self.size, self._tile, self._rough = size, tile, rough
        spans = chunks(size, _TILE)
        self.places = [(r, c) for i, r in enumerate(spans) for c in spans[: i + 1]]
        self._means: Array | None = None
        self._plain_diagonal = np.empty(size)
        # Taking off s1' + 1s' leaves the centred matrix alone, and saves float32 from an offset.
        edge = tile(slice(0, size), slice(0, min(size, 16)))
        self._shift = edge.mean(axis=1) - edge.mean() / 2
        self.unit = 1.0 if rough else float(np.ptp(edge)) or 1.0
        self.rounding = 4 * size * np.finfo(float).eps * float(np.abs(edge).max())
        self.product_error = 4 * self.rounding / size**0.5 / self.unit

    def times(self, vectors: Array) -> Array:
        if self.size <= SMALL:
            return multiply(self.dense(), vectors)
        with_mean = np.c_[centred(vectors), np.full(self.size, 1 / self.size)]
        product = self._multiply(self._precise_tile, with_mean)
        self._means = product[:, -1]
        return centred(product[:, :-1]) / self.unit

    def times32(self, vectors: Array) -> Array:
        if self.size <= SMALL:
            return multiply(self._whole32, vectors.astype(np.float32, copy=False))
        narrow = centred(vectors).astype(np.float32, order="C", copy=False)
        return centred(self._multiply(self._tiles32.__getitem__, narrow))

    def dense(self) -> Array:
        """The whole matrix. Callers must not change it."""
        return self._whole

    @cached_property
    def _whole(self) -> Array:
        require_memory(32 * self.size**2, f"Every axis of {self.size:,} samples", "Ask for fewer.")
        whole = np.empty((self.size, self.size))

        def fill(rows: slice) -> None:
            rest = slice(rows.start, self.size)
            strip = self._tile(rows, rest)
            whole[rest, rows], whole[rows, rest] = strip.T, strip

        def centre(rows: slice) -> None:
            strip = whole[rows]
            strip -= half
            strip -= half[rows, None]
            strip *= 1 / self.unit

        each = parallel_map if self.size > _TILE else map
        list(each(fill, chunks(self.size, _STRIP)))
        self._means = means = whole.mean(axis=1)
        self._plain_diagonal = whole.diagonal().copy()
        half = means - means.mean() / 2
        list(each(centre, chunks(self.size, _STRIP)))
        return whole

    @cached_property
    def _whole32(self) -> Array:
        return self._whole.astype(np.float32)

    @property
    def means(self) -> Array:
        """Of K's rows. Any precise pass finds them, and the diagonal, on its way."""
        if self._means is None:
            self.times(np.empty((self.size, 0)))
        assert self._means is not None
        return self._means

    @cached_property
    def diagonal(self) -> Array:
        """Of the centred matrix, in K's units."""
        means = self.means
        return self._plain_diagonal - 2 * means + means.mean()

    def trace(self) -> float:
        return float(self.diagonal.sum())

    def quadratic(self, vectors: Array) -> Array:
        """v'Kv for each centred column v, in K's units, at half the cost of a product."""
        vectors = centred(vectors)

        def of_tile(place: tuple[slice, slice]) -> Array:
            rows, columns = place
            forms = np.einsum("ij,ij->j", vectors[rows], self._tile(*place) @ vectors[columns])
            return forms if rows == columns else 2 * forms

        return np.add.reduce(parallel_map(of_tile, self.places))

    def group_sums(self, groups: Array, weights: Array) -> Array:
        """Groups × samples: weighted sums of the centred matrix's rows, in K's units.

        The cost does not depend on the number of groups.
        """
        from scipy.sparse import csr_array

        members = csr_array((weights, (groups, np.arange(self.size))))
        half = self.means - self.means.mean() / 2
        totals, offsets = members.sum(axis=1)[:, None], (members @ half)[:, None]

        def of_strip(columns: slice) -> Array:
            sums = members @ self._tile(slice(0, self.size), columns)
            return sums - offsets - totals * half[columns]

        return np.hstack(parallel_map(of_strip, chunks(self.size, _STRIP)))

    def tile32(self, rows: slice, columns: slice, room: Array | None = None) -> Array:
        """A tile of a float32 matrix that has the same centred form."""
        shape = rows.stop - rows.start, columns.stop - columns.start
        room = np.empty(_TILE**2, np.float32) if room is None else room
        out = room[: shape[0] * shape[1]].reshape(shape)
        if self._rough:
            return self._rough(rows, columns, out)
        tile = self._tile(rows, columns) - self._shift[columns]
        tile -= self._shift[rows, None]
        return np.multiply(tile, 1 / self.unit, out=out, casting="same_kind")

    def _precise_tile(self, number: int) -> Array:
        rows, columns = self.places[number]
        tile = self._tile(rows, columns)
        if rows == columns:
            self._plain_diagonal[rows] = tile.diagonal()
        return tile

    @cached_property
    def _tiles32(self) -> list[Array]:
        require_memory(2 * self.size**2, f"An exact fit to {self.size:,} samples", USE_LANDMARKS)
        room = np.empty((len(self.places), _TILE**2), np.float32)
        return parallel_map(lambda i: self.tile32(*self.places[i], room[i]), range(len(room)))

    def _multiply(self, tile_at: Callable[[int], Array], vectors: Array) -> Array:
        is_fused = self.size >= WORTH_COMPILING and vectors.shape[1] <= _MOST_FUSED
        panels = _as_panels(vectors) if is_fused else vectors[None]

        def add_up(share: slice) -> Array:
            totals = _as_panels(np.zeros_like(vectors)) if is_fused else np.zeros_like(panels)
            for number in range(share.start, share.stop):
                tile = tile_at(number)
                for panel, total in zip(panels, totals, strict=True):
                    _add_product(tile, *self.places[number], panel, total, is_fused)
            return totals

        totals = reduce(np.add, parallel_map(add_up, shares(len(self.places), 2)))
        return np.hstack(list(totals))[:, : vectors.shape[1]]


def _as_panels(vectors: Array) -> Array:
    """The columns in groups that are a cache line wide, the last filled up with zeros."""
    lanes = CACHE_LINE // vectors.itemsize
    groups = chunks(vectors.shape[1], lanes)
    panels = aligned_zeros((len(groups), len(vectors), lanes), vectors.dtype)
    for panel, group in zip(panels, groups, strict=True):
        panel[:, : group.stop - group.start] = vectors[:, group]
    return panels


def _add_product(
    tile: Array, rows: slice, columns: slice, vectors: Array, total: Array, is_fused: bool
) -> None:
    """Add to `total` what a tile, and its mirror image, make of the vectors."""
    if is_fused and rows != columns and len(tile) % 3 == 0 and tile.flags.c_contiguous:
        from ordina.methods.gram.kernels import add_both_ways

        add_both_ways(tile, vectors[rows], vectors[columns], total[rows], total[columns])
        return
    total[rows] += block_times(tile, vectors[columns])
    if rows != columns:
        total[columns] += block_times(tile.T, vectors[rows])


def gram_of_distances(square: Array, function: Callable[[Array], Array] | None = None) -> Gram:
    """Gower's matrix −d²/2, or another `function` of the distances off the diagonal."""
    if farthest := square[0].max():
        require_squarable(farthest, "distances")

    def tile(rows: slice, columns: slice) -> Array:
        block = (function or inner_products)(square[rows, columns])
        ahead = columns.start - rows.start
        np.fill_diagonal(block[max(ahead, 0) :, max(-ahead, 0) :], 0)
        return block

    return Gram(len(square), tile)


def inner_products(distances: Array) -> Array:
    products = np.square(distances)
    products *= -0.5
    return products


def centred(columns: Array) -> Array:
    return columns - np.ones(len(columns), columns.dtype) @ columns / len(columns)
