"""The distances between samples, ordered so that like ones are neighbours."""

from dataclasses import dataclass

import numpy as np

from ordina.interpret.count.axes import centred_operator
from ordina.linalg.storage import Array, Stream
from ordina.plot.views.scene import Scene
from ordina.plot.views.wording import distance_name
from ordina.text import counted

_MOST_SAMPLES = 250
_MOST_OUTLIERS = 25
_MOST_TABLE_CELLS = 6_000_000


@dataclass(frozen=True, eq=False)
class Similarity:
    points: Array
    """Positions among the scene's points, in the order drawn."""
    distances: Array
    caption: str

    @property
    def span(self) -> tuple[float, float]:
        """The range to colour: the diagonal's zeros would wash out the rest."""
        between = self.distances[np.triu_indices(len(self.points), 1)]
        low, high = float(between.min()), float(between.max())
        return (low, high) if high > low * (1 + 1e-6) else (0.0, high or 1.0)


def sample_similarity(scene: Scene) -> Similarity:
    points = np.flatnonzero(~scene.points.is_new)
    total = len(scene.fit.scores)
    sampled = ""
    if total > _MOST_SAMPLES:
        kept = scene.points.kept
        points = np.r_[points[: min(kept, _MOST_OUTLIERS)], points[kept:]][:_MOST_SAMPLES]
        which = "the worst outliers and a random sample of the rest" if kept else "a random sample"
        sampled = f" Shows {len(points)} of {total:,} samples: {which}."
    points = points[np.argsort(scene.points.rows[points])]
    distances, source = _distances(scene, points)
    order = cluster_order(distances)
    caption = f"{source}. Samples are ordered by average linkage; darker is more alike.{sampled}"
    return Similarity(points[order], distances[np.ix_(order, order)], caption)


def cluster_order(distances: Array) -> list[int]:
    """The leaves of an average-linkage tree, each pair of branches turned to meet at like ends."""
    # Importing SciPy's clustering would take longer than writing the whole report.
    apart = distances.astype(float)
    np.fill_diagonal(apart, np.inf)
    branches = {leaf: [leaf] for leaf in range(len(apart))}
    while len(branches) > 1:
        a, b = divmod(int(apart.argmin()), len(apart))
        left, right = branches[a], branches.pop(b)
        merged = (len(left) * apart[a] + len(right) * apart[b]) / (len(left) + len(right))
        apart[a] = apart[:, a] = merged
        apart[b] = apart[:, b] = np.inf
        turns = [(one, other) for one in (left, left[::-1]) for other in (right, right[::-1])]
        left, right = min(turns, key=lambda turn: distances[turn[0][-1], turn[1][0]])
        branches[a] = left + right
    return branches.popitem()[1]


def _distances(scene: Scene, points: Array) -> tuple[Array, str]:
    fit, rows = scene.fit, scene.points.rows[points]
    given = None if fit.data is None else fit.data.distances
    if given is not None and len(given.samples) == len(fit.scores):
        name = distance_name(fit) or "The given"
        return np.asarray(given.values[np.ix_(rows, rows)]), f"{name} distances"
    operator = None if fit.data is None or fit.data.prepared is None else fit.data.prepared.operator
    if (
        operator is not None
        and fit.method in ("pca", "kpca", "nlpca")
        and not isinstance(operator.values, Stream)
        and len(rows) * operator.shape[1] <= _MOST_TABLE_CELLS
    ):
        if len(rows) == len(fit.scores):
            products = centred_operator(fit, "similarity").T.gram()
        else:
            products = _products(operator.take_rows(rows))
        return _euclidean(products), "Euclidean distances in the prepared table"
    scores = fit.scores.to_numpy(float)[rows]
    n_axes = counted(scores.shape[1], "axis", "axes")
    return _euclidean(_products(scores)), f"Euclidean distances on {n_axes}"


def _products(rows: Array) -> Array:
    rows -= rows.mean(axis=0)
    return rows @ rows.T


def _euclidean(products: Array) -> Array:
    squares = np.diag(products)
    return np.sqrt(np.maximum(squares[:, None] + squares - 2 * products, 0))
