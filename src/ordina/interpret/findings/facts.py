"""What the sentences are written from, and the phrases that they share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ordina.interpret.artefacts import MOSTLY, owner
from ordina.interpret.associations import Tests
from ordina.interpret.associations.links import Link, find_links
from ordina.interpret.associations.variables import Sheet, Variable
from ordina.interpret.count.signal import Signal
from ordina.interpret.drivers import brief, feature_names, signed_strength
from ordina.interpret.outliers import OutlierMap
from ordina.linalg.solve.conventions import tied_groups
from ordina.linalg.storage import Array
from ordina.result import Result
from ordina.table.ids import as_text
from ordina.text import listed, shortened

_MOST_AXES = 20
_DRIVERS = 3
_LONGEST_LIST = 70
_WEAKEST_DRIVER = 0.5
_SMALL_AXIS = 0.05
_FEWEST_FOR_AN_OWNER = 6


@dataclass(frozen=True, eq=False)
class Facts:
    fit: Result
    sheet: Sheet
    tests: Tests
    signal: Signal | None
    n_real: int | None
    outliers: OutlierMap | None
    weights: pd.DataFrame | None
    permanova: pd.DataFrame | None
    technical: Sequence[Variable]

    @cached_property
    def scores(self) -> Array:
        return np.asarray(self.fit.scores)

    @property
    def n_axes(self) -> int:
        return self.scores.shape[1]

    @property
    def total(self) -> str:
        return "inertia" if self.fit.method == "ca" else "variance"

    @cached_property
    def links(self) -> list[Link]:
        return find_links(self.scores, self.tests, self.sheet.subject, min(self.n_axes, _MOST_AXES))

    def lead(self, axis: int) -> Link | None:
        """The column that an axis tracks most."""
        return next((link for link in self.links if link.axis == axis), None)

    @cached_property
    def n_leading(self) -> int:
        """How many of the fit's axes deserve a word even if no column explains them."""
        if self.signal is not None and self.fit.loadings is not None:
            return min(self.n_real or 0, self.n_axes)
        return min(0 if self.outliers is None else self.outliers.cloud.n_real, self.n_axes, 2)

    @cached_property
    def ties(self) -> tuple[tuple[int, ...], ...]:
        if self.signal is not None and self.fit.loadings is not None:
            return tied_groups(self.signal.axes.squares, self.n_axes)
        values = self.fit.eigenvalues
        return () if values is None else tied_groups(np.asarray(values), self.n_axes)

    @cached_property
    def owners(self) -> dict[int, tuple[int, float]]:
        """For each large axis that is mostly one sample: that sample, and its share."""
        n, explained = len(self.scores), self.fit.explained
        if n < _FEWEST_FOR_AN_OWNER:
            return {}
        found = {}
        for axis in range(min(self.n_axes, max(self.n_leading, 2), 5)):
            sample, share = owner(self.scores[:, axis])
            size = 1 if explained is None else explained.iloc[axis]
            is_large = size > _SMALL_AXIS and (axis < self.n_leading or size > 2 / n)
            if share >= max(0.9 * MOSTLY, 4.5 / n) and is_large:
                found[axis] = sample, share
        return found

    @cached_property
    def names(self) -> Array:
        assert self.weights is not None
        return feature_names(self.fit, self.weights.index)

    def axis(self, axis: int) -> str:
        return str(self.fit.scores.columns[axis])

    def axes(self, axes: Iterable[int]) -> str:
        """'PC2 and PC4', 'PC1 to PC5'."""
        axes = list(axes)
        if len(axes) > 2 and axes[-1] - axes[0] == len(axes) - 1:
            return f"{self.axis(axes[0])} to {self.axis(axes[-1])}"
        return listed([self.axis(axis) for axis in axes], 4)

    def share(self, axes: Iterable[int]) -> str:
        """'38% of the variance'."""
        assert self.fit.explained is not None
        return f"{percent(np.asarray(self.fit.explained)[list(axes)].sum())} of the {self.total}"

    def sized(self, *axes: int) -> str:
        """'PC1 (38% of the variance)'."""
        if self.fit.explained is None:
            return self.axes(axes)
        return f"{self.axes(axes)} ({self.share(axes)})"

    def samples(self, positions: Iterable[int]) -> tuple[str, ...]:
        return tuple(as_text(self.fit.scores.index[position]) for position in positions)

    def drivers(self, axis: int, high: str, low: str, contrast: Array | None = None) -> str:
        """'A and B (higher in gut) and by C (higher in skin)'; empty where none can be named.

        `contrast` is the difference between the two ends on every axis. A feature is named only if
        the other axes do not undo its difference, so that "higher in" is true of it.
        """
        if self.weights is None or any(axis in tie for tie in self.ties):
            return ""
        weights = self.weights.to_numpy()
        strength = signed_strength(self.fit, weights[:, axis])
        if contrast is not None:
            if self.fit.method != "pca":
                contrast = contrast / np.sqrt(np.einsum("ij,ij->j", self.scores, self.scores))
            own = weights[:, axis] * contrast[axis]
            strength = np.where((weights @ contrast) * own > own**2 / 3, strength, 0)
        ends = zip(self.extremes(strength), (high, low), strict=True)
        return " and by ".join(f"{names} ({end})" for names, end in ends if names)

    def extremes(self, strength: Array) -> tuple[str, str]:
        """The features that lead upwards and downwards, listed. One side can be empty."""
        assert self.weights is not None
        floor = _WEAKEST_DRIVER * np.abs(strength).max()
        sides = []
        for signed in (strength, -strength):
            strong = np.flatnonzero(signed > floor)
            sides.append(strong[np.argsort(-signed[strong], kind="stable")[:_DRIVERS]])
        on_both = set(self.names[sides[0]]) & set(self.names[sides[1]])

        def label(feature: int) -> str:
            assert self.weights is not None
            name, own_id = self.names[feature], as_text(self.weights.index[feature])
            if name in on_both:
                return f"{brief(name)} [{brief(own_id)}]"
            return f"feature {name}" if name.isdigit() else brief(name)

        high, low = (_few(list(dict.fromkeys(map(label, side)))) for side in sides)
        return high, low


def _few(names: list[str]) -> str:
    """Of long names, such as those of pathways, two are enough to read."""
    return listed(names[:2] if len(listed(names)) > _LONGEST_LIST else names)


def groups_of(variable: Variable) -> str:
    """'the dose groups', but not 'the treatment group groups'."""
    name = shortened(variable.name)
    if name.lower().endswith("group"):
        return f"the {name}s"
    return f"the {name}" if name.lower().endswith("groups") else f"the {name} groups"


def percent(share: float) -> str:
    """Two figures, and never a rounded 100%."""
    if 0.995 <= share < 1 - 1e-9:
        return "over 99%"
    return f"{100 * share:.0f}%" if share >= 0.0995 else f"{100 * share:.2g}%"


def chance(name: str, value: float) -> str:
    """'q 0.002', 'q < 0.001'."""
    if value < 0.001:
        return f"{name} < 0.001"
    return f"{name} {value:.1g}" if value < 0.01 else f"{name} {value:.2g}"
