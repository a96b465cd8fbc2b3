"""Each distance, as a change of coordinates followed by a function of Σ|x − y| or Σ(x − y)²."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ordina.linalg.storage import Array, Block
from ordina.linalg.threads import parallel_map
from ordina.methods.distances.points import Coordinates, Points
from ordina.methods.distances.unifrac import Branches
from ordina.methods.sparsity import compressed
from ordina.progress import working
from ordina.table.stored import stored


def _cells(values: Any, function: Callable[[Array], Array]) -> Any:
    """`function`, which keeps zero at zero, of every cell."""
    if isinstance(values, np.ndarray):
        return function(values)
    return type(values)((function(values.data), values.indices, values.indptr), values.shape)


def _divided(values: Any, by_row: Array) -> Any:
    if isinstance(values, np.ndarray):
        return values * (1 / by_row)[:, None]
    return _cells(values, lambda data: data * np.repeat(1 / by_row, np.diff(values.indptr)))


def _extremes(values: Any) -> tuple[Array, Array]:
    """Each row's least and greatest value."""
    if isinstance(values, np.ndarray):
        return values.min(axis=1).astype(float), values.max(axis=1).astype(float)
    return values.min(axis=1).toarray().ravel(), values.max(axis=1).toarray().ravel()


def _proportions(values: Any) -> Any:
    return _divided(values, values.sum(axis=1))


def _row_centred(values: Any) -> Coordinates:
    if isinstance(values, np.ndarray):
        return values - values.mean(axis=1, keepdims=True), None
    return values, values.sum(axis=1) / np.sqrt(values.shape[1])


def _unit_length(values: Any, hidden: Array | None = None) -> Coordinates:
    squares = np.vecdot(values, values) if isinstance(values, np.ndarray) else (values**2).sum(1)
    lengths = np.sqrt(squares - (0 if hidden is None else hidden**2))
    return _divided(values, lengths), None if hidden is None else hidden / lengths


def _as_given(values: Any, metric: Metric) -> Coordinates:
    return values, None


def _presence(values: Any, metric: Metric) -> Coordinates:
    return _cells(values, np.sign), None


def _root_proportions(values: Any, metric: Metric) -> Coordinates:
    return _cells(_proportions(values), np.sqrt), None


def _log_ratios(values: Any, metric: Metric) -> Coordinates:
    # log(x + c) and log(1 + x/c) differ by a constant, which centring removes; zeros stay zero.
    added = metric.pseudocount
    return _row_centred(_cells(values, lambda x: np.log(x * (1 / added) + 1 if added else x)))


def _branches_present(values: Any, metric: Metric) -> Coordinates:
    assert metric.branches is not None
    below = metric.branches.totals_below(values)
    below.data = np.sqrt(metric.branches.lengths)[below.indices]
    return below, None


def _branches_weighted(values: Any, metric: Metric) -> Coordinates:
    assert metric.branches is not None
    below = metric.branches.totals_below(_proportions(values))
    below.data *= metric.branches.lengths[below.indices]
    return below, None


def _plain(sums: Array, left: Array, right: Array) -> Array:
    return sums


def _root(sums: Array, left: Array, right: Array) -> Array:
    return np.sqrt(sums, out=sums)


def _half(sums: Array, left: Array, right: Array) -> Array:
    return np.multiply(sums, 0.5, out=sums)


def _share_of_both(sums: Array, left: Array, right: Array) -> Array:
    return _share(sums, left + right)


def _share_of_union(sums: Array, left: Array, right: Array) -> Array:
    return _share(sums, (sums + left + right) / 2)


def _share(part: Array, whole: Array) -> Array:
    # The whole is zero for two samples that lie only on branches of no length.
    whole += np.finfo(float).tiny
    return np.minimum(np.divide(part, whole, out=part), 1, out=part)


class Recipe(NamedTuple):
    title: str
    coordinates: Callable[[Any, Any], Coordinates]
    squared: bool
    finish: Callable[[Array, Array, Array], Array]
    """The distance, from the sums and both sides' norms."""
    abundances: bool = True
    """Whether negative values and empty samples make no sense."""


METRICS = {
    "euclidean": Recipe("Euclidean", _as_given, True, _root, abundances=False),
    "manhattan": Recipe("Manhattan", _as_given, False, _plain, abundances=False),
    "correlation": Recipe(
        "correlation", lambda x, _: _unit_length(*_row_centred(x)), True, _half, abundances=False
    ),
    "cosine": Recipe("cosine", lambda x, _: _unit_length(x), True, _half, abundances=False),
    "braycurtis": Recipe("Bray-Curtis", _as_given, False, _share_of_both),
    "jaccard": Recipe("Jaccard", _presence, True, _share_of_union),
    "ruzicka": Recipe("Ružička", _as_given, False, _share_of_union),
    "hellinger": Recipe("Hellinger", _root_proportions, True, _root),
    "aitchison": Recipe("Aitchison", _log_ratios, True, _root),
    "unweighted_unifrac": Recipe("unweighted UniFrac", _branches_present, True, _share_of_union),
    "weighted_unifrac": Recipe("weighted UniFrac", _branches_weighted, False, _plain),
    "normalized_unifrac": Recipe(
        "normalised weighted UniFrac", _branches_weighted, False, _share_of_both
    ),
}


@stored("metric")
@dataclass(frozen=True, eq=False)
class Metric:
    """A distance, with all that it takes to measure it again for new samples."""

    name: str
    pseudocount: float | None = None
    branches: Branches | None = None

    @property
    def is_euclidean(self) -> bool:
        return METRICS[self.name].finish is _root

    def locate(self, values: Block, like: Points | None = None) -> Points:
        """Samples without `faults`, as points."""
        recipe = METRICS[self.name]
        if self.branches is not None and isinstance(values, np.ndarray):
            values = compressed(values)
        return Points.of(values, lambda part: recipe.coordinates(part, self), recipe.squared, like)

    def faults(self, values: Any) -> list[tuple[Array, str, str]]:
        """Which samples have no distance, what they hold, and the way out."""
        low, high = _extremes(values)
        drop = "Leave them out with exclude= (--exclude)."
        size, units = np.maximum(high, -low), "Give them in another unit."
        faults = [(size > 1e100, "values beyond 1e100", units)]
        if size.max() < 1e-100 or self.name in ("correlation", "cosine"):
            faults.append(((size > 0) & (size < 1e-100), "no value above 1e-100", units))
        if self.name not in ("euclidean", "manhattan"):
            faults.append(((low == 0) & (high == 0), "only zeros (empty)", drop))
        if METRICS[self.name].abundances:
            way_out = "Give it abundances that are not logged, centred or scaled, or use euclidean."
            faults.append((low < 0, "negative values", way_out))
        if self.name == "correlation":
            faults.append((high - low <= 1e-14 * np.abs(high), "one value throughout", drop))
        if self.pseudocount == 0:
            faults.append((low == 0, "zeros", "Give a pseudocount above zero."))
        return [fault for fault in faults if fault[0].any()]

    def between(self, points: Points, rows: slice, others: Points | None) -> Array:
        """From these `rows` of `points` to all `others`; for None, to the rows before each."""
        theirs = points.norms[: rows.stop] if others is None else others.norms
        return METRICS[self.name].finish(
            points.sums(rows, others), points.norms[rows, None], theirs
        )

    def among(self, points: Points) -> Array:
        """The square matrix."""
        from ordina.methods.distances.kernels import write_both_ways

        square, blocks = np.empty((len(points), len(points))), points.blocks()

        def fill(rows: slice) -> None:
            write_both_ways(self.between(points, rows, None), rows.start, square)
            advance()

        with working("Measuring distances", len(blocks)) as advance:
            parallel_map(fill, blocks)
        return square
