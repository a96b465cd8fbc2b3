"""Every figure that applies to a result, as files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordina.errors import require_choice
from ordina.files import PathLike, replacing
from ordina.interpret.analysis import interpret
from ordina.interpret.interpretation import Interpretation
from ordina.plot.figures import charts, style
from ordina.plot.figures.ordination import draw_scores
from ordina.plot.figures.public import SIZE, rows_size, scores_size
from ordina.plot.views.features import ARROWS, DRIVERS
from ordina.plot.views.opening import opening_view
from ordina.plot.views.points import Projected
from ordina.plot.views.scene import Scene, shown_axes
from ordina.plot.views.summaries import association_grid, make_scree, outlier_map
from ordina.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURES = (
    *("scores", "biplot", "scree", "loadings"),
    *("associations", "outliers", "similarity", "shepard"),
)
# Without its date, a figure of the same result is the same file.
_UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
# Journals ask for text that can be edited.
_EDITABLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ordina",
    "pdf.fonttype": 42,
    "ps.fonttype": 42,  # or the PDF writer cuts a font into parts, and is slow to embed each
}


def write_figures(
    fit: Result,
    interpretation: Interpretation | None,
    folder: PathLike,
    format: str = "png",
    projected: Projected | None = None,
) -> list[Path]:
    """Write those of `FIGURES` that the result has into `folder`, as png, svg or pdf."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    format = require_choice("The figures' format", format, _UNDATED)
    found = interpretation or interpret(fit)
    scene = Scene(fit, shown_axes(fit, found), found, projected=projected)
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    with rc_context(_EDITABLE):
        for name, size, draw in _figures(scene):
            layout = style.layout()
            figure = Figure(size, layout=layout)
            draw(figure.add_subplot())
            # Left to `savefig`, the layout would cost a whole drawing more.
            layout.execute(figure)
            figure.set_layout_engine(None)
            paths.append(Path(folder) / f"{name}.{format}")
            with replacing(paths[-1]) as scratch:
                figure.savefig(scratch, format=format, dpi=300, metadata=_UNDATED[format])
    return paths


def _figures(scene: Scene) -> Iterator[tuple[str, tuple[float, float], Callable[[Axes], None]]]:
    view = opening_view(scene)
    color = None if view.color is None else scene.legend(view.color)
    size = scores_size(color)
    yield "scores", size, partial(draw_scores, scene=scene, view=view)
    if (features := scene.features) is not None:
        if len(view.axes) == 2:
            bare = replace(view, ellipses=False)
            yield "biplot", size, partial(draw_scores, scene=scene, view=bare, arrows=ARROWS)
        count = min(DRIVERS, len(features.ids))
        drivers = partial(
            charts.draw_loadings, features=features, axis=0, name=scene.axes[0], count=count
        )
        yield "loadings", rows_size(count), drivers
    if (scree := make_scree(scene)) is not None:
        yield "scree", (SIZE[0], 3.6), partial(charts.draw_scree, scree=scree)
    if (grid := association_grid(scene)) is not None:
        size = rows_size(1.4 * len(grid.variables), len(grid.axes))
        yield "associations", size, partial(charts.draw_associations, grid=grid)
    if (outliers := outlier_map(scene)) is not None:
        yield "outliers", SIZE, partial(charts.draw_outliers, scene=scene, view=outliers)
    if scene.projected is None:
        yield (
            "similarity",
            (SIZE[0], SIZE[0]),
            partial(charts.draw_similarity, scene=scene, color=color),
        )
    if "shepard" in scene.fit.details:
        yield "shepard", SIZE, partial(charts.draw_shepard, fit=scene.fit)
