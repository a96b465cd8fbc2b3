"""The features behind the axes: the strongest on each, and the arrows of a biplot."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ordina.interpret.drivers import brief
from ordina.interpret.picking import largest
from ordina.linalg.storage import Array
from ordina.plot.views.paths import plain_names
from ordina.result import Result
from ordina.text import shortened

ARROWS = 8
DRIVERS = 15
_LABEL_WIDTH = 30
_MOST_MAPPED = 500
_ARROW_REACH = 0.7


@dataclass(frozen=True, eq=False)
class Arrows:
    """The features that lie farthest out in one plane."""

    rows: Array
    stretch: float
    """What their weights are multiplied by, to fit among the samples."""


@dataclass(frozen=True, eq=False)
class Features:
    """All the features or, of very many, the strongest on each axis."""

    ids: list[str]
    names: list[str]
    weights: Array
    emphasis: Array
    """A factor for ranking the weights: in CA, rare features lie far out but say little."""
    kind: str
    """What a weight is: a loading, a coordinate (CA) or a correlation."""
    total: int
    each: int
    """How many were taken for each axis."""

    @property
    def are_points(self) -> bool:
        """Whether the features share the samples' map, rather than pointing across it."""
        return self.kind == "coordinate"

    @property
    def title(self) -> str:
        """What goes before an axis's name."""
        return "Correlation with" if self.kind == "correlation" else f"{self.kind.capitalize()} on"

    @cached_property
    def strength(self) -> Array:
        """Axes × features."""
        return np.square(np.ascontiguousarray(self.weights.T) * self.emphasis)

    @property
    def mapped(self) -> Array:
        """The features to draw as points."""
        shares = self.strength / self.strength.sum(axis=1, keepdims=True)
        return largest(shares.max(axis=0), _MOST_MAPPED)

    def drivers(self, axis: int, count: int = DRIVERS) -> Array:
        """The strongest features, with a third of the places kept for each sign; highest first."""
        strength, weights = self.strength[axis].copy(), self.weights[:, axis]
        for side in (weights > 0, weights < 0):
            if side.any() and count >= 3:
                strength[np.flatnonzero(side)[largest(strength[side], count // 3)]] = np.inf
        rows = largest(strength, count)
        return rows[np.argsort(-weights[rows], kind="stable")]

    def labels(self, rows: Array, width: int = _LABEL_WIDTH) -> list[str]:
        """Short names, with the start of the id where several would look the same."""
        names = [brief(self.names[row], width) for row in rows]
        return [
            f"{shortened(name, width - 12)} [{shortened(self.ids[row], 9)}]"
            if names.count(name) > 1
            else name
            for row, name in zip(rows, names, strict=True)
        ]

    def arrows(
        self, planes: list[tuple[int, int]], extent: Array, count: int = ARROWS
    ) -> list[Arrows]:
        """The arrows in each plane, given the lowest and highest score on each axis."""
        # To be among the longest in a plane, an arrow needs on one axis or the other at least
        # half the squared length that the longest have on that axis alone.
        may_win = [row >= row[largest(row, count)[-1]] / 2 for row in self.strength]
        strong = [np.flatnonzero(row) for row in may_win]
        room = np.abs(extent).max(axis=0)
        found = []
        for x, y in planes:
            rivals = np.concatenate([strong[x], strong[y][~may_win[x][strong[y]]]])
            rows = rivals[largest(self.strength[x, rivals] + self.strength[y, rivals], count)]
            longest = max(np.abs(self.weights[rows, axis]).max() / room[axis] for axis in (x, y))
            fitted = longest > 0 and not self.are_points
            found.append(Arrows(rows, float(_ARROW_REACH / longest) if fitted else 1.0))
        return found

    def describe(self) -> str:
        if len(self.ids) == self.total:
            return ""
        held = f"{len(self.ids):,} of {self.total:,} features"
        return f"This report holds {held}: the {self.each:,} strongest on each axis."

    def describe_arrows(self) -> str:
        if self.are_points:
            shown = len(self.mapped)
            which = "features" if shown == self.total else f"{shown:,} most telling features"
            return (
                f"Small triangles are the {which}, in principal coordinates like the samples; "
                "those that add most to these axes are named. A sample is rich in the features "
                "that lie in its direction from the origin."
            )
        return (
            f"Arrows are the features with the largest {self.kind}s in this view, "
            "all stretched by one factor."
        )


def choose_features(fit: Result, weights: pd.DataFrame, most: int) -> Features:
    """At most `most` features, with their `weights` on the axes shown."""
    total, n_axes = weights.shape
    values = weights.to_numpy(float)
    masses = fit.details.get("column_masses")
    emphasis = np.ones(total) if masses is None else np.sqrt(np.asarray(masses, float))
    each = most // n_axes
    rows = np.arange(total)
    if total > most:
        strengths = (np.nan_to_num(np.abs(column) * emphasis) for column in values.T)
        rows = np.unique([np.argpartition(-strength, each)[:each] for strength in strengths])
    ids = plain_names(weights.index[rows].tolist())
    table = None if fit.data is None else fit.data.table
    names = ids
    if table is not None:
        names = plain_names(table.feature_names.to_numpy()[rows])
    kind = {"pca": "loading", "ca": "coordinate"}.get(fit.method, "correlation")
    return Features(ids, names, np.nan_to_num(values[rows]), emphasis[rows], kind, total, each)
