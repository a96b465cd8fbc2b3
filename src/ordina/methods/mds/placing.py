"""New samples on a finished map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ordina.errors import InputError
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map
from ordina.methods.distances.anchors import SAME_SAMPLE, GivenAnchors, MeasuredAnchors, Rows
from ordina.table.stored import stored

if TYPE_CHECKING:
    from ordina.linalg.operator import Operator

CURVE_STEPS = 1024


@stored("mds_map")
@dataclass(frozen=True, eq=False)
class MdsMap:
    """Each new sample goes where its own stress against the fixed anchors is least."""

    anchors: MeasuredAnchors | GivenAnchors
    positions: Array
    """Anchors × axes."""
    stress: str
    unit: float
    """The largest distance among the anchors."""
    curve: Array | None
    """For the non-metric stress: the fitted length at even steps of dissimilarity up to `unit`."""

    @property
    def unplaceable(self) -> str:
        return self.anchors.unplaceable

    def place(self, samples: Operator) -> Array:
        return self.anchors.place(samples, lambda n, rows: self.settle(n, rows)[0])

    def rebuild(self, scores: Array) -> Array:
        raise InputError("MDS knows only distances, so it cannot rebuild the table. Use pca.")

    def settle(self, n_samples: int, to_anchors: Rows) -> tuple[Array, Array]:
        """Positions, and each sample's raw stress."""
        from ordina.methods.mds.row_kernels import KINDS, settle

        anchors = np.ascontiguousarray(self.positions.T / self.unit)

        def settle_block(rows: slice) -> tuple[Array, Array]:
            given = np.ascontiguousarray(to_anchors(rows) / self.unit)
            points = self.positions[given.argmin(axis=1)] / self.unit
            moves = np.where(given.min(axis=1) > SAME_SAMPLE, 200, 0)  # a duplicate stays put
            raw = settle(KINDS[self.stress], points, anchors, *self._bounds(given), 1.0, moves)
            return points * self.unit, raw

        blocks = parallel_map(settle_block, chunks(n_samples, 64))
        points, raw = map(np.concatenate, zip(*blocks, strict=True))
        return points, raw

    def _bounds(self, given: Array) -> tuple[Array, Array]:
        """The least and the greatest length that would cost nothing."""
        if self.curve is None:
            return given, given
        at = np.minimum(given, 1) * CURVE_STEPS
        step = np.minimum(at.astype(np.intp), CURVE_STEPS - 1)
        low = self.curve[step] + (at - step) * np.diff(self.curve)[step]
        # Nothing is known of pairs as far apart as the farthest fitted, but that they are far.
        return low, np.where(given < 1 - SAME_SAMPLE, low, 1e100)
