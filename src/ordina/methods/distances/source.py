"""What PCoA and MDS start from: given distances or a table's, among all samples or landmarks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError, require_count
from ordina.linalg.memory import require_memory
from ordina.linalg.storage import Array, to_dense
from ordina.methods.distances.anchors import GivenAnchors, MeasuredAnchors, Rows
from ordina.methods.distances.measure import (
    Measured,
    TableDistances,
    measure,
    metric_name,
)
from ordina.methods.distances.recognise import looks_like_distances, measured_again_notes
from ordina.methods.gram import USE_LANDMARKS, choose_landmarks
from ordina.prepare import choose_samples, prepare
from ordina.result import Data
from ordina.result.checks import require_components
from ordina.table import Distances, Table, as_table
from ordina.table.metadata import join_metadata
from ordina.text import listed


@dataclass(frozen=True, eq=False)
class Source:
    samples: pd.Index
    among_anchors: Distances
    to_anchors: Rows
    """From any rows of `samples`."""
    anchors: MeasuredAnchors | GivenAnchors
    measured: Measured | None
    metadata: pd.DataFrame | None
    notes: tuple[str, ...]

    @property
    def has_landmarks(self) -> bool:
        return len(self.among_anchors.samples) < len(self.samples)

    def require_axes(self, n_components: object) -> int:
        why = f"one fewer than the {'landmarks' if self.has_landmarks else 'samples'}"
        return require_components(n_components, len(self.among_anchors.samples) - 1, why)

    def settings(self) -> dict[str, Any]:
        metric = None if self.measured is None else self.measured.metric
        found = {
            "distance": metric and metric.name,
            "pseudocount": metric and metric.pseudocount,
            "landmarks": len(self.among_anchors.samples) if self.has_landmarks else None,
        }
        return {name: value for name, value in found.items() if value is not None}

    def fields(self) -> dict[str, Any]:
        """The fields of a Result that the source settles."""
        prepared = None if self.measured is None else self.measured.prepared
        return {
            "preparation": prepared and prepared.preparation,
            "data": Data(prepared, self.among_anchors, self.metadata),
        }


@dataclass(frozen=True)
class Request:
    """The keywords that PCoA and MDS share."""

    distance: str | None
    tree: Any
    pseudocount: float | None
    metadata: pd.DataFrame | None
    landmarks: int | None
    seed: int
    options: dict[str, Any]


def gather(data: Any, request: Request, job: str, bytes_per_cell: float) -> Source:
    """`bytes_per_cell` is what `job` needs beside the distance matrix, for each of its cells."""

    def plan(n_samples: int, matrix_bytes: int) -> Array | None:
        if n_samples < 2:
            raise InputError(f"{job} needs at least 2 samples, and there is {n_samples}.")
        chosen = choose_landmarks(n_samples, request.landmarks, request.seed)
        size = n_samples if chosen is None else len(chosen)
        needed = (bytes_per_cell + matrix_bytes) * size**2
        require_memory(needed, f"{job} of {size:,} samples", USE_LANDMARKS)
        return None if chosen is None else np.isin(np.arange(n_samples), chosen)

    require_count("seed", request.seed, 0)
    if hasattr(data, "condensed_form"):  # scikit-bio's DistanceMatrix
        data = Distances(data)
    if not isinstance(data, Distances):
        data = as_table(data)
        if request.distance is None and looks_like_distances(data):
            note = "The table is square with a zero diagonal, so it was taken as a distance matrix."
            square = pd.DataFrame(to_dense(data.values), data.samples, data.features)
            data = Distances(square, notes=(*data.notes, note)).replace(metadata=data.metadata)
    if request.metadata is not None:
        sheet, notes = join_metadata(data.samples, request.metadata)
        data = _changed(data, metadata=sheet, notes=(*data.notes, *notes))
    if isinstance(data, Table):
        return _from_table(data, request, plan)

    given = _chosen_part(data, request)
    chosen = plan(len(given.samples), 0)
    columns = np.arange(len(given.samples)) if chosen is None else np.flatnonzero(chosen)
    among = given if chosen is None else given.keep_samples(chosen)
    measured = given.measured if isinstance(given, TableDistances) else None
    anchors = _anchors(among) if isinstance(among, TableDistances) else GivenAnchors(columns)
    return Source(
        given.samples,
        among,
        lambda rows: given.values[rows, columns],
        anchors,
        measured,
        given.metadata,
        given.notes,
    )


def _changed(data: Table | Distances, **changes: Any) -> Table | Distances:
    return data.replace(**changes) if isinstance(data, Distances) else replace(data, **changes)


def _anchors(among: TableDistances) -> MeasuredAnchors:
    return MeasuredAnchors(among.measured.metric, among.measured.points)


def _from_table(table: Table, request: Request, plan: Callable[[int, int], Array | None]) -> Source:
    name = None if request.distance is None else metric_name(request.distance, request.tree)
    prepared = prepare(table, **request.options)
    chosen = plan(len(prepared.table.samples), 8)
    measured = measure(prepared, name, request.tree, request.pseudocount)
    among = measured.among(chosen)
    anchors = _anchors(among)
    return Source(
        prepared.table.samples,
        among,
        lambda rows: measured.metric.between(measured.points, rows, anchors.points),
        anchors,
        measured,
        prepared.table.metadata,
        measured.notes + measured_again_notes(table),
    )


def _chosen_part(given: Distances, request: Request) -> Distances:
    asked = {"tree": request.tree, "pseudocount": request.pseudocount, **request.options}
    where, exclude = asked.pop("where", None), asked.pop("exclude", None)
    if request.distance != given.name:
        asked["distance"] = request.distance
    if idle := [name for name, value in asked.items() if value is not None and value is not False]:
        raise InputError(
            f"These are distances already, so {listed(idle)} cannot apply. Give the table itself, "
            "or keep to where and exclude."
        )
    keep, notes = choose_samples(given.samples, given.metadata, where, exclude)
    return given.keep_samples(keep).replace(notes=(*given.notes, *notes))
