"""Sums of squares of many arrangements of the samples, in the distances' units."""

import numpy as np

from ordina.interpret.permanova.arrangements import Arrangements
from ordina.linalg.memory import aligned_zeros
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map
from ordina.methods.gram import Gram

_CELLS_IN_CACHE = 50_000
_LEAST_COLUMNS = 256  # of a product, to repay making the tiles again
_MANY_GROUPS = 64
_FLOAT32_ERROR = 1e-6


def column_sums(gram: Gram, by_label: Array, batch: Array) -> Array:
    """Arrangements × columns of the model: many permutations are one matrix product."""

    def of_part(part: slice) -> Array:
        columns = by_label.take(batch[part].T, axis=0).reshape(gram.size, -1)
        return gram.quadratic(columns).reshape(-1, by_label.shape[1])

    n_columns = max(_LEAST_COLUMNS, _CELLS_IN_CACHE // gram.size)
    parts = chunks(len(batch), n_columns // by_label.shape[1])
    return np.concatenate(parallel_map(of_part, parts))


def between_groups(gram: Gram, batch: Array) -> Array:
    """The sum of squares between the groups of each arrangement."""
    sizes, samples = np.bincount(batch[0]), np.arange(gram.size)
    if len(sizes) < _MANY_GROUPS:
        return column_sums(gram, np.diag(sizes**-0.5), batch).sum(axis=1)
    return np.array([gram.group_sums(g, 1 / sizes[g])[g, samples].sum() for g in batch])


def group_products(gram: Gram, groups: Array, weights: Array) -> Array:
    """Groups × groups: the inner products of their weighted sums."""
    return np.array(
        [np.bincount(groups, row * weights) for row in gram.group_sums(groups, weights)]
    )


def one_way_sums(gram: Gram, arrangements: Arrangements, seen: float) -> Array:
    """`between_groups` in float32, and again in float64 where it is close to the `seen` one."""
    from ordina.interpret.permanova.kernels import sum_within_groups
    from ordina.linalg.simd import LANES

    weights = (1 / np.bincount(arrangements.labels)).astype(np.float32)

    def of_batch(batch: Array) -> Array:
        # float32 finds the sums but for a constant, which the observed labels in row 0 settle.
        count = len(batch) + 1
        groups = np.zeros((-(-count // LANES) * LANES, gram.size), batch.dtype)
        groups[0], groups[1:count] = arrangements.labels, batch
        groups = np.ascontiguousarray(groups.reshape(-1, LANES, gram.size).transpose(0, 2, 1))

        def of_tile(place: tuple[slice, slice]) -> Array:
            tile = gram.tile32(*place)
            scratch = aligned_zeros((3, (max(tile.shape) + 2) * LANES), np.float32)
            return sum_within_groups(tile, place[0].start, place[1].start, groups, weights, scratch)

        halves = np.sum(parallel_map(of_tile, gram.places), axis=0, dtype=float)
        between = seen + 2 * gram.unit * (halves[1:count] - halves[0])
        gaps = np.abs(between - seen)
        if arrangements.are_listed:  # ties with the greatest sum then decide the least p
            gaps = np.minimum(gaps, between.max() - between)
        if len(close := np.flatnonzero(gaps < _FLOAT32_ERROR * gram.size * gram.unit)):
            between[close] = between_groups(gram, batch[close])
        return between

    return np.concatenate([of_batch(batch) for batch in arrangements.batches()])
