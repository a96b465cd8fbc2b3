"""A result with its samples' labels, cut down to what a plot can show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.interpret.interpretation import Interpretation
from ordina.linalg.storage import Array
from ordina.plot.views.ellipses import Ellipse, group_ellipses
from ordina.plot.views.features import Features, choose_features
from ordina.plot.views.legend import ORIGIN, Legend, make_legend, origin_legend
from ordina.plot.views.paths import plain_names, plain_text
from ordina.plot.views.points import Points, Projected, choose_points
from ordina.result import Result
from ordina.table.metadata import column_type, join_metadata
from ordina.text import listed

MOST_POINTS = 100_000
_MOST_AXES = 50
_MOST_FEATURES = 50_000
_MOST_POINT_CELLS = 2_000_000
_MOST_FEATURE_CELLS = 600_000
_FEWEST_POINTS = 5_000


@dataclass(frozen=True, eq=False)
class Scene:
    """Every array here has one row for each of `points`, and one column for each of `axes`."""

    fit: Result
    axes: list[str]
    interpretation: Interpretation | None = None
    metadata: Any = None
    """A sheet to use in place of the fit's own."""
    projected: Projected | None = None

    @cached_property
    def points(self) -> Points:
        cells_each = len(self.axes) + len(self.variables)
        most = min(max(_MOST_POINT_CELLS // cells_each, _FEWEST_POINTS), MOST_POINTS)
        n_new = 0 if self.projected is None else len(self.projected.scores)
        return choose_points(len(self.fit.scores), n_new, self._outlier_rows(), most)

    @cached_property
    def ids(self) -> list[str]:
        new = None if self.projected is None else self.projected.scores.index
        return [str(name) for name in self._gather(self.fit.scores.index, new).tolist()]

    @cached_property
    def names(self) -> list[str]:
        return plain_names(self.ids)

    def plain(self, text: str) -> str:
        """A sentence that calls the samples by `names`, and holds no absolute path."""
        return plain_text(text, self._renamed)

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return {id_: name for id_, name in zip(self.ids, self.names, strict=True) if id_ != name}

    @cached_property
    def scores(self) -> Array:
        points = self.points
        scores = np.empty((len(points), len(self.axes)))
        new = None if self.projected is None else self.projected.scores
        for frame, chosen in ((self.fit.scores, ~points.is_new), (new, points.is_new)):
            if frame is not None:
                if absent := [axis for axis in self.axes if axis not in frame]:
                    raise InputError(f"The new samples have no scores on {listed(absent)}.")
                columns = frame.columns.get_indexer(pd.Index(self.axes))
                scores[chosen] = frame.to_numpy()[points.rows[chosen][:, None], columns]
        return scores

    @cached_property
    def extent(self) -> Array:
        return np.array([self.scores.min(axis=0), self.scores.max(axis=0)])

    @cached_property
    def variables(self) -> list[str]:
        """The columns worth plotting: those that vary, and do not merely name the samples."""
        fitted, new = self._sheets
        return [
            name
            for name in dict.fromkeys([*new, *fitted])
            if any(_is_plottable(sheet[name]) for sheet in (fitted, new) if name in sheet)
        ]

    @cached_property
    def legends(self) -> dict[str, Legend]:
        names = self.variables if self.projected is None else [ORIGIN, *self.variables]
        return {name: self.legend(name) for name in names}

    def legend(self, name: str) -> Legend:
        fitted, new = self._sheets
        if not isinstance(name, str):
            raise InputError("color and shape take a column's name. Pass the labels as metadata=.")
        if name == ORIGIN and self.projected is not None:
            return origin_legend(self.points.is_new)
        if name not in fitted and name not in new:
            known = list(dict.fromkeys([*fitted, *new]))
            way_out = f"Choose one of: {listed(known, 20)}." if known else "Pass metadata=."
            raise InputError(f"The samples have no column {name!r}. {way_out}")
        missing = "fitted" if name not in fitted else "no value"
        if self.projected is not None and name not in new:
            missing = "new" if fitted[name].notna().all() else "new, or no value"
        return make_legend(
            plain_names([name])[0], self._gather(fitted.get(name), new.get(name)), missing
        )

    @cached_property
    def tests(self) -> list[Any]:
        """The associations (axis, variable, r2, p, q) that can be shown, the smallest p first."""
        if self.interpretation is None:
            return []
        tests = self.interpretation.associations.dropna(subset="p").sort_values("p", kind="stable")
        axes, variables = set(self.axes), set(self.variables)
        return [t for t in tests.itertuples() if t.axis in axes and t.variable in variables]

    def ellipses(self, legend: Legend, axes: Sequence[int] | None = None) -> list[Ellipse]:
        """On every axis, or only on those given."""
        fair, groups = self.points.fair, legend.colors
        scores = self.scores[fair] if axes is None else self.scores[fair, list(axes)]
        return group_ellipses(scores, groups.codes[fair], groups.named)

    @cached_property
    def features(self) -> Features | None:
        weights = self.fit.loadings
        if weights is None and self.interpretation is not None:
            weights = self.interpretation.weights
        if weights is None or weights.empty:
            return None
        if list(weights.columns) != self.axes:
            weights = weights.reindex(columns=self.axes)
        most = min(_MOST_FEATURE_CELLS // len(self.axes), _MOST_FEATURES)
        return choose_features(self.fit, weights, most)

    def of_fitted(self, values: Any) -> Array:
        """A figure that each fitted sample has, for each point: NaN for a new one."""
        figures = np.full(len(self.points), np.nan)
        fitted = ~self.points.is_new
        figures[fitted] = np.asarray(values)[self.points.rows[fitted]]
        return figures

    @cached_property
    def _sheets(self) -> tuple[dict[str, pd.Series], dict[str, pd.Series]]:
        """The columns of the fitted samples, and those of the new."""
        sheet = self.fit.metadata
        if self.metadata is not None:
            sheet, _ = join_metadata(self.fit.scores.index, self.metadata)
        tested = None if self.interpretation is None else self.interpretation.variables
        new = None
        if self.projected is not None and self.projected.metadata is not None:
            new, _ = join_metadata(self.projected.scores.index, self.projected.metadata)
        fitted = _columns(sheet)
        if "sample_stress" in self.fit.details:
            fitted.setdefault("% of stress", 100 * pd.Series(self.fit.details["sample_stress"]))
        for name, column in _columns(tested).items():
            fitted.setdefault(name, column)
        return fitted, _columns(new)

    def _gather(self, fitted: Any, new: Any) -> pd.Series:
        """Each point's entry, from a column of the fitted samples and one of the new."""
        points = self.points
        parts = [
            pd.Series(column.array.take(points.rows[chosen]), np.flatnonzero(chosen))
            for column, chosen in ((fitted, ~points.is_new), (new, points.is_new))
            if column is not None
        ]
        if len(parts) == 2 and parts[0].dtype != parts[1].dtype:
            parts = [part.map(_as_text, na_action="ignore").astype(object) for part in parts]
        return pd.concat(parts).reindex(pd.RangeIndex(len(points)))

    def _outlier_rows(self) -> Array:
        """The worst first."""
        if self.interpretation is None or self.interpretation.outliers.empty:
            return np.empty(0, np.intp)
        table = self.interpretation.outliers
        rows = np.flatnonzero(table["outlier"].to_numpy(bool))
        ranks = table[["t2", "residual"]].iloc[rows].rank(ascending=False).min(axis=1)
        return rows[np.argsort(ranks.to_numpy(), kind="stable")]


def shown_axes(fit: Result, interpretation: Interpretation) -> list[str]:
    """The leading axes, as far as any finding needs."""
    axes = [str(axis) for axis in fit.scores.columns]
    needed = [axes.index(found.axis) + 1 for found in interpretation.findings if found.axis in axes]
    return axes[: max([_MOST_AXES, *needed])]


def _columns(sheet: pd.DataFrame | None) -> dict[str, pd.Series]:
    return {} if sheet is None else {str(name): column for name, column in sheet.items()}


def _as_text(value: object) -> str:
    """A dose may be a number in one sheet and a category in the other."""
    return f"{value:g}" if isinstance(value, float) else str(value)


def _is_plottable(column: pd.Series) -> bool:
    kind = column_type(column)
    if kind == "category":
        sizes = np.bincount(pd.Categorical(column).codes.astype(np.intp) + 1)[1:]
        return bool(1 < sizes.max(initial=0) < len(column))
    return kind != "id" and column.count() > 0 and bool((column != column.iloc[0]).any())
