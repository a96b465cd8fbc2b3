"""The best map from several starts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ordina.errors import InputError
from ordina.linalg.solve import top_eigenpairs
from ordina.linalg.storage import Array
from ordina.linalg.threads import parallel_map
from ordina.methods.distances.anchors import SAME_SAMPLE
from ordina.methods.gram import gram_of_distances
from ordina.methods.mds.degeneracy import TIED, connected, degeneracy_note
from ordina.methods.mds.descent import MOST_STEPS, Minimum, descend
from ordina.methods.mds.placing import CURVE_STEPS
from ordina.methods.mds.stresses import MetricStress, Misfit, NonmetricStress
from ordina.progress import working
from ordina.table import Distances
from ordina.text import counted

Stress = MetricStress | NonmetricStress

_SHEPARD_PAIRS = 5000
_SAMPLES_WORTH_THREADS = 100


@dataclass(frozen=True)
class Layout:
    positions: Array
    """Samples × axes, in the distances' units."""
    stress: float
    by_sample: Array
    unit: float
    curve: Array | None
    details: dict[str, Any]
    notes: list[str]


def search(distances: Distances, n_axes: int, name: str, starts: int, seed: int) -> Layout:
    square, is_monotone = np.ascontiguousarray(distances.values), name == "nonmetric"
    if not square.any():
        raise InputError("Every distance is zero: the samples do not differ.")
    stress = NonmetricStress(square) if is_monotone else MetricStress(square, name)
    point_of = connected(square <= SAME_SAMPLE * np.median(square[:: len(square) // 9 + 1]))
    minima = _run_starts(stress, point_of, n_axes, starts, seed)
    reached = np.array([minimum.value for minimum in minima]) ** (1 if name == "sammon" else 0.5)
    best, lowest = minima[int(reached.argmin())], float(reached.min())
    at_best = int((reached <= lowest * 1.001 + 1e-6).sum())

    positions = best.positions.take(point_of, axis=1)
    positions -= positions.mean(axis=1, keepdims=True)
    if is_monotone:  # the map has no scale of its own, so it takes the distances' root mean square
        spread = np.linalg.norm(positions) * np.sqrt(2 * len(square))
        positions *= np.linalg.norm(square) / stress.unit / spread
    misfit = stress.misfit(positions, _SHEPARD_PAIRS, np.random.default_rng(seed))
    shepard = np.column_stack(misfit[1:])[np.lexsort((misfit.fitted, misfit.given.round(11)))]

    notes, n_points = [], best.positions.shape[1]
    if merged := len(square) - n_points:
        notes.append(f"Gave {counted(merged, 'duplicate sample')} the position of the original.")
    if not best.converged:
        notes.append(f"The stress was still falling after {MOST_STEPS:,} steps.")
    degenerate = is_monotone and degeneracy_note(distances, misfit, lowest, n_points, n_axes)
    if degenerate:
        notes.append(degenerate)
    elif at_best == 1 < starts:
        notes.append(f"Only 1 of {starts} starts reached this stress: more may find a lower one.")
    details = {
        "starts_at_best": at_best,
        "degenerate": bool(degenerate),
        "shepard": shepard * stress.unit,
    }
    curve = _curve(misfit) if is_monotone else None
    scores = positions.T * stress.unit
    return Layout(scores, lowest, misfit.by_sample, stress.unit, curve, details, notes)


def _run_starts(
    stress: Stress, point_of: Array, n_axes: int, starts: int, seed: int
) -> list[Minimum]:
    originals = np.unique(point_of, return_index=True)[1]
    function = stress if len(originals) == len(point_of) else _with_duplicates(stress, point_of)

    def run(number: int) -> Minimum:
        rng = np.random.default_rng([seed, number])
        positions = rng.standard_normal((n_axes, len(originals))) * 0.3 / np.sqrt(n_axes)
        if number == 0:
            # A trace of noise parts the points that PCoA puts together, and fills missing axes.
            positions *= 1e-6
            gram = gram_of_distances(stress.square)
            top = top_eigenpairs(gram, n_axes, seed=seed)
            scores = top.vectors[originals] * np.sqrt(top.values.clip(0) * gram.unit)
            positions += scores.T / stress.unit
        minimum = descend(function, positions)
        advance()
        return minimum

    with working("Trying starts", starts) as advance:
        if len(point_of) < _SAMPLES_WORTH_THREADS:
            return [run(number) for number in range(starts)]
        return parallel_map(run, range(starts))


def _with_duplicates(stress: Stress, point_of: Array) -> Callable[[Array], tuple[float, Array]]:
    """The stress of all samples, as a function of the distinct ones."""

    def function(points: Array) -> tuple[float, Array]:
        value, gradient = stress(points.take(point_of, axis=1))
        return value, np.array([np.bincount(point_of, axis) for axis in gradient])

    return function


def _curve(misfit: Misfit) -> Array:
    """The monotone fit at even steps. It ends at the least length fitted to the farthest pairs."""
    given, fitted = misfit.given, misfit.fitted
    steps = np.linspace(0, 1, CURVE_STEPS + 1)
    starts = np.unique((given * CURVE_STEPS + 1e3 * TIED).astype(int), return_index=True)[1]
    counts = np.diff(starts, append=len(given))
    knots, lengths = (np.add.reduceat(values, starts) / counts for values in (given, fitted))
    lengths[-1] = fitted[starts[-1] :].min()
    return np.interp(steps, np.r_[0, knots], np.r_[0, lengths])
