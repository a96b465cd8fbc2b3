"""A table part-way through its preparation, with what is already known of its cells."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

import numpy as np

from ordina.errors import InputError
from ordina.linalg.operator import Operator, as_operator
from ordina.linalg.operator.moments import Moments
from ordina.linalg.operator.side import Side
from ordina.linalg.storage import Array, Matrix, Stream
from ordina.prepare.cells import count_cells, extremes, row_totals
from ordina.prepare.survey import Margin, Survey, survey
from ordina.table import Table
from ordina.table.ids import take_ids
from ordina.table.metadata import keep_rows
from ordina.table.stored import stored
from ordina.text import counted, listed

SAMPLES, FEATURES = 0, 1


class Step(Protocol):
    """A fitted part of a preparation. The fitted table and new samples go through the same one."""

    @property
    def mixes_features(self) -> bool:
        """Whether what a cell becomes depends on its sample's other features."""

    def apply(self, draft: Draft) -> None: ...


@stored("keep-features")
@dataclass(frozen=True)
class KeepFeatures:
    keep: Array
    mixes_features: ClassVar[bool] = False

    def apply(self, draft: Draft) -> None:
        draft.keep_features(self.keep)


class Draft:
    """Steps change the draft, never the arrays in it.

    A pass over a streamed table reads the whole file, so each figure is gathered when it is first
    asked for, and is kept until a step makes it untrue.
    """

    def __init__(self, table: Table, operator: Operator | None = None) -> None:
        self.table = table
        self.operator = operator or as_operator(table.values)
        self.notes: list[str] = []
        self.phrases: list[str] = []
        """What was done, for a methods paragraph."""
        self.steps: list[Step] = []
        self.raw: Survey | None = None
        """The survey of the table as it came, if one was made."""
        self._is_raw = True
        self._has_missing: bool | None = None
        self._survey: Survey | None = None
        self._margins: dict[int, Margin] = {}
        self._bounds: tuple[float, float] | None = None
        self._totals: tuple[Matrix, Array] | None = None
        self._centred: tuple[Operator, Operator, Moments] | None = None

    def run(self, step: Step, phrase: str | None = None) -> None:
        step.apply(self)
        self.steps.append(step)
        if phrase:
            self.phrases.append(phrase)

    def margin(self, side: int) -> Margin:
        if side not in self._margins:
            self._take_survey()
        return self._margins[side]

    @property
    def bounds(self) -> tuple[float, float]:
        """No value lies outside these. Those that reach them may have been dropped since."""
        return self._bounds or self._glance()

    @property
    def is_whole(self) -> bool:
        return self._last_survey.whole

    @property
    def _last_survey(self) -> Survey:
        return self._survey or self._take_survey()

    def _take_survey(self) -> Survey:
        self._survey = found = survey(self.table)
        self._margins = {SAMPLES: found.samples, FEATURES: found.features}
        self._has_missing = bool(found.samples.missing.any())
        self._bounds = found.lowest, found.highest
        if self._is_raw:
            self.raw = found
        return found

    def _glance(self) -> tuple[float, float]:
        """Find the bounds, and whether any cell is missing, by the cheapest pass that will do."""
        values = self.table.values
        if not isinstance(values, Stream) and all(map(math.isfinite, bounds := extremes(values))):
            self._bounds, self._has_missing = bounds, False
            return bounds
        found = self._take_survey()
        return found.lowest, found.highest

    def unobserved(self, side: int) -> Array:
        """The samples or features with no value at all."""
        if not self.has_missing():
            return np.zeros(self.table.shape[side], bool)
        found, length = self._last_survey, self.table.shape[1 - side]
        # Too few gaps before anything was dropped are too few now, and that spares a pass.
        if (found.features if side else found.samples).missing.max() < length:
            return np.zeros(self.table.shape[side], bool)
        return self.margin(side).missing == length

    def totals(self) -> Array:
        """Each sample's total, which alone costs far less than a survey."""
        values = self.table.values
        if SAMPLES in self._margins or isinstance(values, Stream) or self.has_missing():
            return self.margin(SAMPLES).total
        if self._totals is None or self._totals[0] is not values:
            self._totals = values, row_totals(values)
        return self._totals[1]

    def zeros_by_sample(self) -> Array:
        margin = self.margin(SAMPLES)
        return self.table.shape[1] - margin.nonzero - margin.missing

    def has_missing(self) -> bool:
        if self._has_missing is None:
            self._glance()
        return bool(self._has_missing)

    def look_while_centring(self, n_components: int | None) -> None:
        """Learn that no cell is missing from the pass that centring needs anyway."""
        if self._has_missing is None and self.centred(n_components)[1].finite:
            self._has_missing = False

    def centred(self, n_components: int | None = None) -> tuple[Operator, Moments]:
        if self._centred is None or self._centred[0] is not self.operator:
            self._centred = (self.operator, *self.operator.centred(n_components))
        return self._centred[1:]

    def set_values(self, values: Matrix, has_missing: bool | None) -> None:
        """Replace the cells, and whatever the operator did to them."""
        self.table = self.table.replace(values=values)
        self.operator = as_operator(self.table.values)
        self._has_missing, self._survey, self._margins = has_missing, None, {}
        self._bounds, self._is_raw = None, False

    def keep_samples(self, keep: Array) -> None:
        if not keep.all():
            rows, columns = self.operator.rows[keep], self.operator.columns[:]
            self._relabel(self.table.keep_samples(keep), rows, columns)
            self._narrow(SAMPLES, keep)

    def keep_features(self, keep: Array) -> None:
        if not keep.all():
            table, self.operator = self.table, self.operator.keep_columns(keep)
            features = take_ids(table.features, keep)
            annotation = keep_rows(table.feature_metadata, keep, features)
            self.table = table.replace(
                values=self.operator.values, features=features, feature_metadata=annotation
            )
            self._narrow(FEATURES, keep)

    def transpose(self) -> None:
        self._relabel(self.table.transpose(), self.operator.columns[:], self.operator.rows[:])
        self._survey, self._margins, self._is_raw = None, {}, False

    def drop(self, side: int, unwanted: Array, why: str) -> None:
        """Drop samples or features with a note. `why` reads on from 'Dropped 3 samples'."""
        if not unwanted.any():
            return
        noun, ids = ("feature", self.table.features) if side else ("sample", self.table.samples)
        if unwanted.all():
            raise InputError(
                f"Nothing is left after dropping {counted(len(ids), noun)} {why}. Check the "
                "table and its orientation, or ask for less filtering."
            )
        self.notes.append(
            f"Dropped {counted(unwanted.sum(), noun)} {why}: "
            f"{listed(ids[unwanted], 3 if side else 10)}."
        )
        if side == SAMPLES:
            self.keep_samples(~unwanted)
        else:
            self.run(KeepFeatures(~unwanted))

    def require_within(self, job: str, highest: float, way_out: str) -> None:
        """Refuse `job`, and name the culprits, if a value is negative or above `highest`."""
        low, high = self.bounds
        if low < 0:
            self._refuse_cells(np.less, 0, f"{job} cannot take negative values", way_out)
        if high > highest:
            self._refuse_cells(
                np.greater, highest, f"{job} cannot take values above {highest:g}", way_out
            )

    def _refuse_cells(self, test: np.ufunc, limit: float, problem: str, way_out: str) -> None:
        table = self.table
        by_sample = count_cells(table.values, SAMPLES, test, limit)
        if by_sample.any():
            features = table.features[count_cells(table.values, FEATURES, test, limit) > 0]
            raise InputError(
                f"{problem}, and the table has {by_sample.sum():,}: in the samples "
                f"{listed(table.samples[by_sample > 0])}, under the features {listed(features)}. "
                f"{way_out}"
            )

    def _relabel(self, table: Table, rows: Side, columns: Side) -> None:
        self.table = table
        self.operator = replace(as_operator(table.values), rows=rows, columns=columns)

    def _narrow(self, side: int, keep: Array) -> None:
        """The other side's figures still hold if only zeros have gone."""
        margin = self._margins.get(side)
        only_zeros = margin is not None and not margin[~keep].figures.any()
        if not only_zeros:
            self._margins.pop(1 - side, None)
        if margin is not None:
            self._margins[side] = margin[keep]
        if self._has_missing:
            self._has_missing = None if margin is None else bool(margin.missing[keep].any())
        self._is_raw = False
