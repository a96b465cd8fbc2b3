"""The functions of `ordina.plot`: they check what was asked for, and hand it on to be drawn."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

from ordina.errors import InputError, require_count
from ordina.interpret.analysis import interpret
from ordina.interpret.interpretation import Interpretation
from ordina.plot.figures import charts, style
from ordina.plot.figures.ordination import draw_scores
from ordina.plot.views.features import ARROWS, DRIVERS, Features
from ordina.plot.views.legend import ORIGIN, Legend
from ordina.plot.views.opening import View
from ordina.plot.views.points import Projected
from ordina.plot.views.scene import MOST_POINTS, Scene, shown_axes
from ordina.plot.views.summaries import association_grid, make_scree, outlier_map
from ordina.result import Result
from ordina.text import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Axis = int | str
"""A name such as "PC3", or a number counted from 1."""

SIZE = (6.4, 4.8)


def scores(
    fit: Result,
    color: str | None = None,
    *,
    axes: Axis | Sequence[Axis] | None = None,
    shape: str | None = None,
    ellipses: bool = False,
    labels: bool = False,
    metadata: Any = None,
    projected: Projected | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The samples on one, two or three `axes`; `color` and `shape` name metadata columns."""
    names = _axis_names(fit, axes)
    found = interpret(fit, metadata) if len(fit.scores) > MOST_POINTS else None
    scene = Scene(fit, names, found, metadata, projected)
    return _ordination(ax, scene, color, shape, ellipses, labels, arrows=0)


def biplot(
    fit: Result,
    color: str | None = None,
    *,
    axes: Sequence[Axis] | None = None,
    shape: str | None = None,
    ellipses: bool = False,
    labels: bool = False,
    features: int = ARROWS,
    metadata: Any = None,
    projected: Projected | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The samples with the strongest `features`: arrows or, for CA, points in the same map."""
    names = _axis_names(fit, axes)
    if len(names) != 2:
        raise InputError(
            f"A biplot needs two axes, not {listed(names)}. Use plot.loadings for one."
        )
    needed = fit.loadings is None or len(fit.scores) > MOST_POINTS
    scene = Scene(fit, names, interpret(fit, metadata) if needed else None, metadata, projected)
    _require_features(scene)
    count = require_count("features", features)
    return _ordination(ax, scene, color, shape, ellipses, labels, arrows=count)


def scree(
    fit: Result, *, interpretation: Interpretation | None = None, ax: Axes | None = None
) -> Axes:
    """Each axis's share, and what noise could reach."""
    if fit.explained is None:
        raise InputError("The axes of an MDS have no share of the variance. Use plot.shepard.")
    view = make_scree(_whole_scene(fit, interpretation))
    assert view is not None
    ax = ax or _new_axes((SIZE[0], 3.6))
    charts.draw_scree(ax, view)
    return ax


def loadings(fit: Result, axis: Axis = 1, *, top: int = DRIVERS, ax: Axes | None = None) -> Axes:
    """The `top` features of one axis, of both signs; correlations for a method without loadings."""
    [name] = _axis_names(fit, [axis])
    found = interpret(fit) if fit.loadings is None else None
    features = _require_features(Scene(fit, [name], found))
    count = min(require_count("top", top), len(features.ids))
    ax = ax or _new_axes(rows_size(count))
    charts.draw_loadings(ax, features, 0, name, count)
    return ax


def associations(
    fit: Result,
    metadata: Any = None,
    subject: str | None = None,
    *,
    interpretation: Interpretation | None = None,
    ax: Axes | None = None,
) -> Axes:
    """How closely each axis tracks each metadata column."""
    grid = association_grid(_whole_scene(fit, interpretation, metadata, subject))
    if grid is None:
        raise InputError("There is no metadata column to test the axes against. Pass metadata=.")
    ax = ax or _new_axes(rows_size(1.4 * len(grid.variables), len(grid.axes)))
    charts.draw_associations(ax, grid)
    return ax


def outliers(
    fit: Result, *, interpretation: Interpretation | None = None, ax: Axes | None = None
) -> Axes:
    """Each sample's distance along the axes against its distance from them."""
    fit.require_data("The outlier map")
    scene = _whole_scene(fit, interpretation)
    view = outlier_map(scene)
    if view is None:
        raise InputError("This result has too few samples or axes for an outlier map.")
    ax = ax or _new_axes(SIZE)
    charts.draw_outliers(ax, scene, view)
    return ax


def similarity(
    fit: Result, color: str | None = None, *, metadata: Any = None, ax: Axes | None = None
) -> Axes:
    """The distances between samples, like ones together, under a band for the `color` column."""
    scene = Scene(fit, _axis_names(fit, 1), metadata=metadata)
    legend = None if color is None else scene.legend(color)
    ax = ax or _new_axes((SIZE[0], SIZE[0]))
    charts.draw_similarity(ax, scene, legend)
    return ax


def shepard(fit: Result, *, ax: Axes | None = None) -> Axes:
    """The distances on an MDS map against those that it was asked to keep."""
    if "shepard" not in fit.details:
        raise InputError(f"A Shepard plot needs the result of mds, not of {fit.method}.")
    ax = ax or _new_axes(SIZE)
    charts.draw_shepard(ax, fit)
    return ax


def rows_size(rows: float, columns: int = 0) -> tuple[float, float]:
    """Inches for a figure that grows with its rows and columns."""
    return max(SIZE[0], 2.4 + 0.36 * columns), 1.3 + 0.22 * rows


def scores_size(color: Legend | None) -> tuple[float, float]:
    """Inches for the scores, with room for a legend of long names."""
    longest = 0 if color is None else max(map(len, color.colors.labels))
    return SIZE[0] + 0.075 * max(longest - 8, 0), SIZE[1]


def _ordination(
    ax: Axes | None,
    scene: Scene,
    color: str | None,
    shape: str | None,
    ellipses: bool,
    labels: bool,
    arrows: int,
) -> Axes:
    if color is None and scene.projected is not None:
        color = ORIGIN
    legends = [None if name is None else scene.legend(name) for name in (color, shape)]
    count = len(scene.axes)
    if ellipses and (count != 2 or legends[0] is None or not legends[0].colors.named):
        raise InputError("Ellipses need two axes, and color= naming a column of groups.")
    if labels and (count == 3 or len(scene.points) > style.MOST_NAMED):
        raise InputError(
            f"labels=True needs one or two axes, and at most {style.MOST_NAMED} samples."
        )
    if ax is not None and (count == 3) != (ax.name == "3d"):
        raise InputError('Three axes need an ax made with projection="3d"; fewer need a flat one.')
    ax = ax or _new_axes(scores_size(legends[0]), projection="3d" if count == 3 else None)
    draw_scores(ax, scene, View(tuple(range(count)), color, shape, ellipses), labels, arrows)
    return ax


def _whole_scene(
    fit: Result, found: Interpretation | None, metadata: Any = None, subject: str | None = None
) -> Scene:
    found = found or interpret(fit, metadata, subject)
    return Scene(fit, shown_axes(fit, found), found, metadata)


def _require_features(scene: Scene) -> Features:
    if scene.features is None:
        scene.fit.require_prepared("Plotting the features")
        raise InputError("This result has no features to plot.")
    return scene.features


def _axis_names(fit: Result, axes: Axis | Sequence[Axis] | None) -> list[str]:
    held = [str(axis) for axis in fit.scores.columns]
    if axes is None:
        return held[:2]
    names = []
    for axis in [axes] if isinstance(axes, str | Integral) else list(axes):  # type: ignore[arg-type]
        name = (
            held[int(axis) - 1]
            if isinstance(axis, Integral) and 0 < int(axis) <= len(held)
            else axis
        )
        if name not in held:
            raise InputError(
                f"There is no axis {axis!r}. Name one of {listed(held)}, or count from 1."
            )
        names.append(str(name))
    if not 1 <= len(set(names)) == len(names) <= 3:
        raise InputError(f"Choose one, two or three different axes, not {listed(names) or 'none'}.")
    return names


def _new_axes(size: tuple[float, float], projection: str | None = None) -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout=style.layout()).add_subplot(projection=projection)
