"""What MDS minimises. Positions are axes × samples, in units of the largest distance."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from ordina.errors import InputError
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map
from ordina.methods.gram import USE_LANDMARKS
from ordina.methods.mds import monotone, pair_kernels, row_kernels

_PAIRS_IN_A_PART = 40_000  # whatever the number of threads, so that sums do not depend on it
_NUMBER = np.uint16

Output = TypeVar("Output")


class Misfit(NamedTuple):
    """Of a finished map: by sample, and for some pairs."""

    by_sample: Array
    given: Array
    lengths: Array
    fitted: Array


class MetricStress:
    """Map distances against the given ones: plainly, by Sammon's weights, or both squared."""

    def __init__(self, square: Array, name: str) -> None:
        self.square, self.unit, self.kind = square, float(square.max()), row_kernels.KINDS[name]
        n, power = len(square), {"metric": 2, "sammon": 1, "sstress": 4}[name]
        n_parts = -(-(n * n) // (6 * _PAIRS_IN_A_PART))
        self._parts = list(pairwise((n * np.sqrt(np.linspace(0, 1, n_parts + 1))).astype(int)))
        blocks = chunks(n, _PAIRS_IN_A_PART // n)
        self.size = sum(float(((square[rows] / self.unit) ** power).sum()) for rows in blocks) / 2

    def __call__(self, positions: Array) -> tuple[float, Array]:
        fixed = self.kind, positions, self.square, self.unit
        found = parallel_map(lambda part: row_kernels.pull_rows(*fixed, *part), self._parts)
        raws, gradients = zip(*found, strict=True)
        return sum(raws) / self.size, reduce(np.add, gradients) * (2 / self.size)

    def misfit(self, positions: Array, n_pairs: int, rng: np.random.Generator) -> Misfit:
        n, square = len(self.square), self.square
        points, stay = positions.T.copy(), np.zeros(n, int)
        by_sample = row_kernels.settle(
            self.kind, points, positions, square, square, self.unit, stay
        )
        numbers = _some(n * (n - 1) // 2, n_pairs, rng)
        first = ((1 + np.sqrt(1 + 8 * numbers)) / 2).astype(int)
        second = numbers - first * (first - 1) // 2
        given = square[first, second] / self.unit
        return Misfit(
            by_sample, given, np.linalg.norm(points[first] - points[second], axis=1), given
        )


class _Part(NamedTuple):
    """A stretch of the sorted pairs that one thread takes. No run of ties crosses its ends."""

    start: int
    first: Array
    second: Array
    is_tied: Array


class NonmetricStress:
    """The square of Kruskal's stress-1, with weak ties."""

    def __init__(self, square: Array) -> None:
        n = len(square)
        if n > np.iinfo(_NUMBER).max:
            raise InputError(f"{n:,} samples are too many for non-metric MDS. {USE_LANDMARKS}")
        self.square, self.unit = square, float(square.max())
        keys, bits = np.empty(n * (n - 1) // 2, np.uint64), n.bit_length()
        pair_kernels.pack_pairs(square, self.unit, bits, keys)
        keys.sort()  # several times as fast as finding the order
        self._first, self._second = first, second = np.empty((2, len(keys)), _NUMBER)
        is_tied = np.zeros(len(keys) + 1, bool)
        pair_kernels.unpack_pairs(keys, bits, first, second, is_tied)

        cuts = {at + int(is_tied[at:].argmin()) for at in range(0, len(keys), _PAIRS_IN_A_PART)}
        self._parts = [
            _Part(start, first[start:stop], second[start:stop], is_tied[start : stop + 1])
            for start, stop in pairwise(sorted({*cuts, len(keys)}))
        ]

    def __call__(self, positions: Array) -> tuple[float, Array]:
        planes = pair_kernels.as_planes(positions)

        def pull(part: _Part, lengths: Array, fitted: Array) -> tuple[float, Array]:
            return pair_kernels.pull_pairs(planes, part.first, part.second, lengths, fitted)

        raws, slopes = zip(*self._map_fit(pull, planes), strict=True)
        return pair_kernels.normalised(sum(raws), reduce(np.add, slopes), positions)

    def misfit(self, positions: Array, n_pairs: int, rng: np.random.Generator) -> Misfit:
        shown, n = _some(len(self._first), n_pairs, rng), len(self.square)

        def of_part(part: _Part, lengths: Array, fitted: Array) -> tuple[Array, Array, Array]:
            squares = (lengths - fitted) ** 2
            blame = np.bincount(part.first, squares, n) + np.bincount(part.second, squares, n)
            here = shown[(part.start <= shown) & (shown < part.start + len(lengths))] - part.start
            return blame, lengths[here], fitted[here]

        planes = pair_kernels.as_planes(positions)
        blames, lengths, fitted = zip(*self._map_fit(of_part, planes), strict=True)
        given = self.square[self._first[shown], self._second[shown]] / self.unit
        return Misfit(np.add.reduce(blames), given, np.concatenate(lengths), np.concatenate(fitted))

    def _map_fit(
        self, function: Callable[[_Part, Array, Array], Output], planes: Array
    ) -> list[Output]:
        """`function` of each part, its pairs' lengths on the map, and their monotone fit."""

        def pool(part: _Part) -> tuple[Array, Array, Array]:
            lengths = pair_kernels.measure_pairs(planes, part.first, part.second)
            return lengths, *monotone.pool(lengths, part.is_tied)

        lengths, pools, runs = zip(*parallel_map(pool, self._parts), strict=True)
        merged = monotone.merge_violators(np.concatenate(pools))

        def of_part(at: int) -> Output:
            part = self._parts[at]
            fitted = monotone.fitted(lengths[at], runs[at], merged, part.start)
            return function(part, lengths[at], fitted)

        return parallel_map(of_part, range(len(self._parts)))


def _some(total: int, most: int, rng: np.random.Generator) -> Array:
    return np.sort(rng.choice(total, min(total, most), replace=False))
