"""The figures other than the scores."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ordina.plot.figures import style
from ordina.plot.views import palette, wording
from ordina.plot.views.features import Features
from ordina.plot.views.legend import Legend
from ordina.plot.views.scene import Scene
from ordina.plot.views.similarity import sample_similarity
from ordina.plot.views.summaries import Grid, OutlierMap, Scree
from ordina.result import Result
from ordina.text import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAME_WIDTH = 32
_MOST_NAMED_SAMPLES = 45


def draw_scree(ax: Axes, scree: Scree) -> None:
    from matplotlib.ticker import MaxNLocator

    numbers = np.arange(1, len(scree.axes) + 1)
    colors = np.where(numbers <= scree.counted, palette.MAIN, palette.MUTED)
    ax.bar(numbers, scree.percent, 0.75, color=list(colors))
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    ax.set_xlim(0.3, len(numbers) + 0.7)
    style.frame(ax, "Axis", scree.title)
    if np.isfinite(scree.threshold).any():
        [line] = ax.plot(
            numbers, scree.threshold, "o-", color=palette.INK, lw=1, ms=3.5, mfc="white"
        )
        style.key(ax, [(line, "what noise could reach")], loc="upper right")


def draw_loadings(ax: Axes, features: Features, axis: int, name: str, count: int) -> None:
    rows = features.drivers(axis, count)[::-1]
    weights = features.weights[rows, axis]
    colors = np.where(weights > 0, palette.MAIN, palette.ACCENT)
    ax.barh(range(len(rows)), weights, 0.7, color=list(colors))
    ax.set_yticks(range(len(rows)), features.labels(rows), **style.PLAIN)
    ax.axvline(0, color=palette.POOLED, linewidth=0.8)
    ax.margins(y=0.02)
    style.frame(ax, f"{features.title} {name}", "")
    ax.spines["left"].set_visible(False)
    ax.tick_params("y", length=0)


def draw_associations(ax: Axes, grid: Grid) -> None:
    heat = style.color_map(palette.HEAT)
    cells = ax.pcolormesh(grid.r2, cmap=heat, vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for row, column in np.argwhere(grid.significant):
        r2 = grid.r2[row, column]
        ink = "white" if r2 > 0.55 else palette.INK
        text = f"{r2:.2f}".replace("0.00", "<0.01")
        ax.text(column + 0.5, row + 0.5, text, color=ink, size=8, ha="center", va="center")
    labels = [shortened(name, _NAME_WIDTH) for name in grid.variables]
    ax.set_xticks(np.arange(len(grid.axes)) + 0.5, grid.axes, rotation=90 * (len(grid.axes) > 12))
    ax.set_yticks(np.arange(len(labels)) + 0.5, labels, **style.PLAIN)
    ax.invert_yaxis()
    _unframed(ax)
    style.color_bar(ax, cells, "R²", height=1)
    style.caption(ax, grid.caption)


def draw_outliers(ax: Axes, scene: Scene, view: OutlierMap) -> None:
    at = np.c_[view.x.values, view.y.values]
    points = scene.points
    ax.set(xscale="log" if view.x.log else "linear", yscale="log" if view.y.log else "linear")
    ax.scatter(*at[points.kept :].T, color=palette.MAIN, **style.dots(len(at)))
    if points.kept:
        ax.scatter(
            *at[: points.kept].T, color=palette.ACCENT, marker="D", **style.dots(points.kept)
        )
    for rule, measure in ((ax.axvline, view.x), (ax.axhline, view.y)):
        if measure.limit is not None:
            rule(measure.limit, **style.LIMIT)
    style.frame(ax, view.x.title, view.y.title)
    names = [shortened(name, _NAME_WIDTH) for name in scene.names[: view.named]]
    style.name_points(ax, at[: view.named], names, at[np.isfinite(at).all(axis=1)])
    style.caption(ax, view.caption, points.describe(len(points)))


def draw_similarity(ax: Axes, scene: Scene, color: Legend | None) -> None:
    from matplotlib.colors import to_rgba_array

    view = sample_similarity(scene)
    count = len(view.points)
    heat = style.color_map(palette.HEAT[::-1])
    low, high = view.span
    image = ax.imshow(view.distances, cmap=heat, vmin=low, vmax=high, interpolation="none")
    named = view.points[: count if count <= _MOST_NAMED_SAMPLES else 0]
    names = [shortened(scene.names[point], _NAME_WIDTH) for point in named]
    ax.set_xticks(range(len(names)), names, rotation=90, **style.PLAIN)
    ax.set_yticks(range(len(names)), names, **style.PLAIN)
    _unframed(ax)
    ax.tick_params(labelsize=min(8.5, 270 / count))
    style.color_bar(ax, image, "Distance", height=0.3)
    if color is not None:
        groups = color.bands
        edges = np.arange(count + 1) - 0.5, -0.5 - count / 26 + np.array([0, count / 35])
        fills = to_rgba_array(groups.colors)[groups.codes[view.points]]
        ax.pcolormesh(*edges, fills[None], edgecolors="face", linewidth=0.1)
        ax.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5 - count / 26))
        marks = [style.swatch(fill, "square") for fill in groups.colors]
        style.key(ax, [(None, color.name), *zip(marks, groups.labels, strict=True)])
    style.caption(ax, view.caption)


def draw_shepard(ax: Axes, fit: Result) -> None:
    given, mapped, fitted = np.asarray(fit.details["shepard"]).T
    ax.scatter(
        given,
        mapped,
        color=palette.MAIN,
        **style.dots(4 * len(given), alpha=0.45, rasterized=False),
    )
    order = np.lexsort((fitted, given))
    [line] = ax.plot(given[order], fitted[order], color=palette.ACCENT, linewidth=1.5)
    style.frame(ax, "Dissimilarity", "Distance on the map")
    style.key(ax, [(line, "fitted")], loc="upper left")
    style.caption(ax, wording.recipe(fit), wording.shepard_caption(fit))


def _unframed(ax: Axes) -> None:
    style.frame(ax, "", "")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
