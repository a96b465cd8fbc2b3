"""The fitted samples that PCoA and MDS keep, to measure new ones against."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ordina.linalg.storage import Array
from ordina.methods.distances.measure import values_of
from ordina.methods.distances.metrics import METRICS, Metric
from ordina.methods.distances.points import Points
from ordina.table.stored import stored

if TYPE_CHECKING:
    from ordina.linalg.operator import Operator

Rows = Callable[[slice], Array]
"""The distances from some samples to the anchors."""
Placer = Callable[[int, Rows], Array]
"""The scores of so many samples."""

SAME_SAMPLE = 1e-7
"""A distance below this share of the others is rounding: the two samples are the same."""


@stored("measured_anchors")
@dataclass(frozen=True, eq=False)
class MeasuredAnchors:
    """The samples that new ones are measured against: all that were fitted, or the landmarks."""

    metric: Metric
    points: Points

    @property
    def unplaceable(self) -> str:
        return (
            f"the {METRICS[self.metric.name].title} distance is undefined for such samples, which "
            "are empty in the fitted features, or have values that it cannot take (negative ones)."
        )

    def place(self, samples: Operator, from_distances: Placer) -> Array:
        values = values_of(samples)
        if faults := [is_wrong for is_wrong, _, _ in self.metric.faults(values)]:
            return _lost(np.max(faults, axis=0))
        new = self.metric.locate(values, like=self.points)
        return from_distances(len(new), lambda rows: self.metric.between(new, rows, self.points))


@stored("given_anchors")
@dataclass(frozen=True, eq=False)
class GivenAnchors:
    """The same for a fit to bare distances: new samples bring their distances to those fitted."""

    columns: Array
    unplaceable: ClassVar[str] = "distances to the fitted samples cannot be negative."

    def place(self, samples: Operator, from_distances: Placer) -> Array:
        given = samples.dense()[:, self.columns]
        if (is_wrong := given.min(axis=1) < 0).any():
            return _lost(is_wrong)
        return from_distances(len(given), given.__getitem__)


def _lost(is_wrong: Array) -> Array:
    """Scores that are NaN for these samples, which `project` then refuses by name."""
    return np.where(is_wrong, np.nan, 0)[:, None]
