"""The samples on one, two or three axes, with their ellipses and features."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ordina.linalg.storage import Array
from ordina.plot.figures import style
from ordina.plot.views import ellipses, palette, wording
from ordina.plot.views.legend import Legend
from ordina.plot.views.opening import View
from ordina.plot.views.scene import Scene
from ordina.text import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAME_WIDTH = 26
_TURNS = 6
_NAMED_OUTLIERS = 5


def draw_scores(ax: Axes, scene: Scene, view: View, labels: bool = False, arrows: int = 0) -> None:
    color, shape = (
        None if name is None else scene.legend(name) for name in (view.color, view.shape)
    )
    at = scene.scores[:, list(view.axes)]
    titles = [wording.axis_title(scene.fit, scene.axes[axis]) for axis in view.axes]
    said = [wording.recipe(scene.fit), scene.points.describe(len(scene.points))]
    if len(view.axes) == 1:
        at = np.c_[at, _strip(ax, scene, color)]
        titles.append("" if color is None else color.name)
    style.frame(ax, *titles[:2])
    _points(ax, scene, at, color, shape, is_strip=len(view.axes) == 1)
    if len(view.axes) == 3:
        _room(ax, titles[2])
    else:
        ax.axvline(0, **style.GUIDE)
    if len(view.axes) == 2:
        ax.axhline(0, **style.GUIDE)
        if view.ellipses and color is not None and _ellipses(ax, scene, view, color):
            said.append(ellipses.MEANING)
        if wording.keeps_distances(scene.fit):
            ax.set_aspect("equal", adjustable="datalim")
        if arrows:
            said.append(_features(ax, scene, view, arrows))
    # The outliers are the first points.
    named = len(at) if labels else min(scene.points.kept, _NAMED_OUTLIERS * (not arrows))
    if named and len(view.axes) < 3:
        names = [shortened(name, _NAME_WIDTH) for name in scene.names[:named]]
        style.name_points(ax, at[:named], names, None if labels else at)
        said.append("" if labels else "The named samples are outliers, on these axes or others.")
    if entries := list(_entries(color, shape, listed=len(view.axes) > 1)):
        place = {"loc": "upper left", "bbox_to_anchor": (1.14, 1)} if len(view.axes) == 3 else {}
        style.key(ax, entries, **place)
    style.caption(ax, *said)


def _points(
    ax: Axes, scene: Scene, at: Array, color: Legend | None, shape: Legend | None, is_strip: bool
) -> None:
    points = scene.points
    nothing = np.zeros(len(points), int)
    colors = nothing if color is None else color.colors.codes
    shapes = nothing if shape is None else shape.shapes.codes
    # In a crowd the groups take turns, or the last one drawn would hide the others.
    turns = np.arange(len(points)) % _TURNS if len(points) > style.CROWD else nothing
    bounds = (2, _TURNS, 256, 256)
    kinds = np.ravel_multi_index((points.is_new, turns, colors, shapes), bounds)
    in_table_order = np.argsort(points.rows, kind="stable")
    for kind in np.unique(kinds):
        is_new, _, group, form = map(int, np.unravel_index(kind, bounds))
        chosen = in_table_order[kinds[in_table_order] == kind]
        look = style.dots(len(points))
        if is_new:
            look = style.dots(int(points.is_new.sum()), edgecolors=palette.INK, zorder=3)
        elif color is not None and group >= color.colors.named:
            look["zorder"] = 0.9 - group / 1000
        look["marker"] = style.MARKERS[_shape(color, shape, group, form)]
        if color is not None and color.gradient is not None and group == 0:
            values = color.gradient
            look.update(c=values[chosen], vmin=np.nanmin(values), vmax=np.nanmax(values))
            graded = ax.scatter(*at[chosen].T, cmap=style.color_map(palette.GRADIENT), **look)
            if not (ax.child_axes or is_strip):
                style.color_bar(ax, graded, color.name, color.ticks)
        else:
            fill = palette.MAIN if color is None else color.colors.colors[group]
            ax.scatter(*at[chosen].T, color=fill, **look)


def _shape(color: Legend | None, shape: Legend | None, group: int, form: int) -> str:
    if shape is None and color is not None:
        return color.symbols[group]
    return palette.SHAPES[form]


def _entries(color: Legend | None, shape: Legend | None, listed: bool) -> Iterator[tuple[Any, str]]:
    """`listed` is False where the y axis already names the colours."""
    if color is not None and listed:
        groups = color.colors
        if color.gradient is None:
            yield None, color.name
        for group in range(color.gradient is not None, len(groups.labels)):
            yield (
                style.swatch(groups.colors[group], _shape(color, shape, group, 0)),
                groups.labels[group],
            )
    if shape is not None:
        yield None, shape.name
        for form, label in enumerate(shape.shapes.labels):
            yield style.swatch(palette.SOFT_INK, palette.SHAPES[form]), label


def _strip(ax: Axes, scene: Scene, color: Legend | None) -> Array:
    """Heights for a plot of one axis: the column's numbers, or a band for each of its groups."""
    if color is None:
        ax.set(yticks=[], ylim=(-3, 3))
        return scene.points.jitter
    if color.gradient is not None:
        if color.ticks:
            ax.set_yticks(list(color.ticks), list(color.ticks.values()))
        return color.gradient
    labels = color.colors.labels
    ax.set_yticks(range(len(labels)), labels, **style.PLAIN)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    return color.colors.codes + 0.25 * scene.points.jitter


def _room(ax: Any, title: str) -> None:
    ax.set_zlabel(title, **style.LABEL)
    ax.locator_params(nbins=5)
    ax.set_box_aspect(None, zoom=0.9)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color("white")


def _ellipses(ax: Axes, scene: Scene, view: View, color: Legend) -> bool:
    found = scene.ellipses(color, view.axes)
    for ellipse in found:
        ink = color.colors.colors[ellipse.group]
        outline = ellipse.outline(0, 1).T
        ax.fill(*outline, facecolor=(ink, 0.08), edgecolor=(ink, 0.7), linewidth=0.9, zorder=0.5)
    return bool(found)


def _features(ax: Axes, scene: Scene, view: View, count: int) -> str:
    features = scene.features
    assert features is not None
    x, y = view.axes
    [arrows] = features.arrows([(x, y)], scene.extent, count)
    tips = features.weights[arrows.rows][:, [x, y]] * arrows.stretch
    if features.are_points:
        rest = features.weights[features.mapped][:, [x, y]]
        ax.plot(*rest.T, "^", ms=4, mew=0, color=palette.POOLED, alpha=0.55, zorder=0.7)
        ax.plot(*tips.T, "^", ms=5, mew=0, color=palette.INK)
    else:
        ax.update_datalim(np.r_[tips, [[0, 0]]])
        shaft = {"arrowstyle": "-|>", "color": palette.SOFT_INK, "linewidth": 0.8}
        for tip in tips:
            ax.annotate("", tip, (0, 0), arrowprops=shaft | {"shrinkA": 0, "shrinkB": 0}, size=8)
    ax.margins(0.1)
    names = features.labels(arrows.rows, _NAME_WIDTH)
    style.name_points(ax, tips, names, scene.scores[:, [x, y]], outward=True)
    return features.describe_arrows()
