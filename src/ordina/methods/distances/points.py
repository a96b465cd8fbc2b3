"""Σ|x − y| or Σ(x − y)² for many pairs of samples. Every distance is a function of one of these.

Common features are held densely and run through vector code. For the rare ones, only features that
two samples share cost anything.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from ordina.linalg.operator.moments import median_of_three
from ordina.linalg.storage import Array, is_sparse
from ordina.linalg.threads import chunks, parallel_map, shares
from ordina.methods.sparsity import DENSE_SHARE, compressed
from ordina.table.stored import stored

Coordinates = tuple[Any, Array | None]
"""Samples' values, dense or sparse, and perhaps their `Points.hidden`."""

_CELLS_IN_CACHE = 1 << 16
_WORTH_A_THREAD = 4_000_000  # pairs of cells
_ROWS_AT_ONCE = 96
_MOST_IN_ONE_BLOCK = 600  # samples


@stored("points")
@dataclass(frozen=True, eq=False)
class Points:
    """Samples in the coordinates where their distance is a plain sum."""

    squared: bool
    is_common: Array
    centre: Array
    """Taken off the common features, so that their products do not cancel."""
    common: Array
    rare: Any
    """In CSR form, or None. For Σ|x − y|, a feature's negative values are a feature apart."""
    norms: Array
    """Σ|x| or Σx²."""
    own: Array
    """What a sample adds to each of its sums, whoever the other sample is."""
    hidden: Array
    """A coordinate whose squared difference is taken off: it centres sparse rows implicitly."""

    @classmethod
    def of(
        cls, values: Any, change: Callable[[Any], Coordinates], squared: bool, like: Points | None
    ) -> Points:
        """`change` of the values, laid out `like` the points that they will be compared with."""
        from ordina.methods.distances.kernels import centre_rows

        n = values.shape[0]
        if isinstance(values, np.ndarray) and (like is None or like.is_common.all()):
            is_common, rare, hidden = np.ones(values.shape[1], bool), None, None

            def common_part(rows: Any) -> Array:
                return change(np.ascontiguousarray(values[rows], float))[0]
        else:
            whole, hidden = change(values if is_sparse(values) else compressed(values))
            counts = np.bincount(whole.indices, minlength=whole.shape[1])
            is_common = counts > DENSE_SHARE * n if like is None else like.is_common
            frequent, rare = whole[:, is_common], _rare_part(whole, is_common, squared)

            def common_part(rows: Any) -> Array:
                return frequent[rows].toarray()

        # A median of three occurs in the data, so sums of whole numbers stay exact.
        centre = median_of_three(*common_part([0, n // 2, n - 1])) if like is None else like.centre
        common, sizes = np.empty((n, len(centre))), np.empty((n, 2))
        parallel_map(
            lambda rows: centre_rows(common_part(rows), centre, squared, common[rows], sizes[rows]),
            chunks(n, _CELLS_IN_CACHE // (len(centre) + 1)),
        )
        of_rare = np.zeros(n) if rare is None else (rare**2 if squared else rare).sum(axis=1)
        norms, own = sizes[:, 0] + of_rare, sizes[:, 1] + of_rare if squared else of_rare
        hidden = np.zeros(n) if hidden is None else hidden
        return cls(squared, is_common, centre, common, rare, norms, own, hidden)

    def __len__(self) -> int:
        return len(self.norms)

    def keep_samples(self, keep: Array) -> Points:
        parts = {name: getattr(self, name) for name in ("common", "rare", "norms", "own", "hidden")}
        return replace(
            self, **{name: all_[keep] for name, all_ in parts.items() if all_ is not None}
        )

    def blocks(self) -> list[slice]:
        """Rows to take together, the costliest first so that the threads end together."""
        n, p = self.common.shape
        # With few samples, blocks would waste much on the diagonal: `sums` shares out the features.
        if self.rare is None and n <= _MOST_IN_ONE_BLOCK and (p > n or n <= 2 * _ROWS_AT_ONCE):
            return [slice(0, n)]
        return chunks(n, _ROWS_AT_ONCE)[::-1]

    def sums(self, rows: slice, others: Points | None) -> Array:
        """Between these `rows` and all `others`; for None, each row and those before it."""
        from ordina.methods.distances import kernels

        is_triangle = others is None
        others, width = (self, rows.stop) if others is None else (others, len(others))
        left, right = self.common[rows], others.common[:width]

        def over(features: slice) -> Array:
            if self.squared:
                products = left[:, features] @ right[:, features].T
                return np.multiply(products, -2, out=products)
            first = rows.start if is_triangle else width
            return kernels.absolute_differences(left, right, features.start, features.stop, first)

        spans = shares(left.shape[1], _WORTH_A_THREAD // (len(left) * width))
        out: Array = reduce(np.add, parallel_map(over, spans))
        if self.rare is not None and others.rare is not None:
            columns, places = others._columns
            entries = slice(*self.rare.indptr[[rows.start, rows.stop]])
            stops = places[entries] if is_triangle else columns[0][1:][self.rare.indices[entries]]
            kernels.take_off_overlap(out, self._parts[1], rows.start, columns, stops, self.squared)
        kernels.complete_sums(
            out, self._parts, rows.start, others._parts, self.squared, is_triangle
        )
        if self.hidden.any() or others.hidden.any():
            out -= (self.hidden[rows, None] - others.hidden[:width]) ** 2
            np.maximum(out, 0, out=out)
        return out

    @cached_property
    def _parts(self) -> tuple[Array, tuple[Array, Array, Array], Array]:
        empty = np.zeros(len(self) + 1, np.uint64), np.empty(0, np.uint32), np.empty(0)
        return self.common, empty if self.rare is None else unsigned(self.rare), self.own

    @cached_property
    def _columns(self) -> tuple[tuple[Array, Array, Array], Array]:
        """The rare features by column, and where each entry of their rows lies in those."""
        from ordina.methods.distances.kernels import transpose

        counts = np.bincount(self.rare.indices, minlength=self.rare.shape[1])
        starts, size = np.r_[0, counts.cumsum()].astype(np.uint64), self.rare.nnz
        columns, places = (starts, np.empty(size, np.uint32), np.empty(size)), np.empty(size, "u8")
        transpose(self._parts[1], columns, starts.copy(), places)
        return columns, places


def _rare_part(whole: Any, is_common: Array, squared: bool) -> Any:
    rare = whole[:, ~is_common]
    if not squared:
        features = 2 * rare.indices + (rare.data < 0)
        shape = rare.shape[0], 2 * rare.shape[1]
        rare = type(rare)((np.abs(rare.data), features, rare.indptr), shape)
    rare.sort_indices()
    return rare


def unsigned(matrix: Any) -> tuple[Array, Array, Array]:
    """A compressed sparse matrix as the kernels take it."""
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data
