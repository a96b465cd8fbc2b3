"""The scree, the grid of associations and the outlier map, laid out for drawing."""

from dataclasses import dataclass

import numpy as np

from ordina.interpret.associations import LEVEL
from ordina.linalg.storage import Array
from ordina.plot.views.scene import Scene
from ordina.plot.views.wording import what_is_shared
from ordina.text import counted

_MOST_GRID_AXES = 20
_MOST_GRID_COLUMNS = 25
_MOST_NAMED_OUTLIERS = 8


@dataclass(frozen=True, eq=False)
class Scree:
    axes: list[str]
    percent: Array
    threshold: Array
    """The percent that noise could reach; NaN where it was not tested."""
    counted: int
    """How many leading bars to colour."""
    title: str


@dataclass(frozen=True, eq=False)
class Grid:
    """Metadata columns × axes; NaN where there was no test."""

    variables: list[str]
    axes: list[str]
    r2: Array
    q: Array
    caption: str

    @property
    def significant(self) -> Array:
        return self.q <= LEVEL


@dataclass(frozen=True, eq=False)
class Measure:
    """One side of the outlier map."""

    title: str
    values: Array
    limit: float | None
    log: bool


@dataclass(frozen=True, eq=False)
class OutlierMap:
    """The outliers are the scene's first `points.kept` points."""

    x: Measure
    y: Measure
    named: int
    caption: str


def make_scree(scene: Scene) -> Scree | None:
    fit, found = scene.fit, scene.interpretation
    if fit.explained is None:
        return None
    threshold = np.full(len(scene.axes), np.nan)
    if found is not None and found.noise_threshold is not None:
        threshold = found.noise_threshold.reindex(scene.axes).to_numpy(float)
    count = len(scene.axes) if found is None or found.n_significant is None else found.n_significant
    share = fit.explained[scene.axes].to_numpy(float)
    return Scree(scene.axes, 100 * share, 100 * threshold, count, f"% of {what_is_shared(fit)}")


def association_grid(scene: Scene) -> Grid | None:
    if not scene.tests:
        return None
    ranked = list(dict.fromkeys(test.variable for test in scene.tests))
    variables = ranked[:_MOST_GRID_COLUMNS]
    tracked = {test.axis for test in scene.tests if test.q <= LEVEL}
    axes = [axis for at, axis in enumerate(scene.axes) if at < _MOST_GRID_AXES or axis in tracked]
    cells = {(test.variable, test.axis): (test.r2, test.q) for test in scene.tests}
    untested = (np.nan, np.nan)
    grid = np.array([[cells.get((name, axis), untested) for axis in axes] for name in variables])
    caption = (
        "Colour is R², the share of an axis that a column accounts for. "
        f"It is printed where q ≤ {LEVEL}."
    )
    if len(variables) < len(ranked):
        caption += f" Shows the {len(variables)} of {len(ranked):,} columns with the smallest p."
    return Grid(variables, axes, grid[..., 0], grid[..., 1], caption)


def outlier_map(scene: Scene) -> OutlierMap | None:
    found = scene.interpretation
    if found is None or found.outliers.empty:
        return None
    x = _measure("Hotelling’s T²", scene.of_fitted(found.outliers["t2"]), found.t2_limit)
    is_mds = scene.fit.method == "mds"
    y = _measure(
        "Share of stress" if is_mds else "Residual",
        scene.of_fitted(found.outliers["residual"]),
        found.residual_limit,
    )
    if x is None or y is None:
        return None
    n_axes = found.outlier_axes or len(scene.axes)
    caption = (
        f"T² is how far out a sample lies on {counted(n_axes, 'axis', 'axes')}; the height is how "
        "badly it fits them. "
        f"{'Diamonds are outliers' if scene.points.flagged else 'No sample is an outlier'}. "
        "The dashed lines are the classical limits; the calls come from sturdier rules, and can "
        "disagree with them."
    )
    return OutlierMap(x, y, min(scene.points.kept, _MOST_NAMED_OUTLIERS), caption)


def _measure(title: str, values: Array, limit: float | None) -> Measure | None:
    finite = values[np.isfinite(values)]
    if not len(finite):
        return None
    limit = limit if limit is not None and np.isfinite(limit) else None
    # One gross outlier would squeeze all the others into a corner.
    log = finite.min() > 0 and finite.max() > 50 * np.median(finite)
    return Measure(title, values, limit, bool(log))
