"""A fitted preparation, and a table that has been through one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.operator import Operator
from ordina.linalg.operator.moments import Moments
from ordina.linalg.storage import Array, mask_of
from ordina.prepare.depth import Source
from ordina.prepare.draft import SAMPLES, Draft, KeepFeatures, Step
from ordina.prepare.filters import ZEROS_NOTE, DropEmptySamples, drop_unobserved, zeros_as_missing
from ordina.prepare.matching import match_features, positions_in
from ordina.prepare.scaling import Centre
from ordina.prepare.transforms import OF_COMPOSITIONS, Transform
from ordina.prepare.transpose import Transpose
from ordina.table import Table, as_table
from ordina.table.stored import stored
from ordina.text import listed


@stored("preparation")
@dataclass(frozen=True, eq=False, repr=False)
class Preparation:
    """Everything that it takes to prepare new samples as the fitted ones were."""

    inputs: pd.Index
    """The features of the table as it came."""
    features: pd.Index
    """The features that are analysed."""
    options: dict[str, Any]
    """Those that were given, in their one spelling and their order."""
    steps: tuple[Step, ...]
    phrases: tuple[str, ...]

    def describe(self) -> str:
        """What was done, as one sentence."""
        return "; ".join(self.phrases or ["values as given"]) + "."

    def __repr__(self) -> str:
        return f"Preparation: {self.describe()}"

    def unscale(self, values: Array) -> Array:
        """Prepared values with centring and scaling undone."""
        centre = next((step for step in self.steps if isinstance(step, Centre)), None)
        return values if centre is None else centre.undo(values)

    def replay(self, data: Any) -> Prepared:
        """Prepare new samples. Each comes out the same whatever others come with it."""
        table, steps, notes = self._line_up(as_table(_as_rows(data)))
        if "zeros" in self.options:
            table = zeros_as_missing(table)
            notes.append(ZEROS_NOTE)
        draft = Draft(table)
        if "transpose" not in self.options and draft.has_missing():
            drop_unobserved(draft, [SAMPLES])
        for step in steps:
            step.apply(draft)
        if draft.has_missing():
            gappy = draft.table.samples[draft.margin(SAMPLES).missing > 0]
            raise InputError(
                f"There are missing values in {listed(gappy)}, and the fit had none to learn a "
                "fill from. Fit again with fill='mean' or another fill."
            )
        return Prepared(draft.operator, draft.table, self, (*table.notes, *notes, *draft.notes))

    def _line_up(self, table: Table) -> tuple[Table, list[Step], list[str]]:
        """The table with the features that the steps start from, those steps, and notes."""
        steps = list(self.steps)
        notes: list[str] = []
        if turn := next((step for step in steps if isinstance(step, Transpose)), None):
            table, notes = turn.with_fitted_samples(table)
            at = steps.index(turn)
            before = [s for s in steps[:at] if not isinstance(s, KeepFeatures | DropEmptySamples)]
            if all(isinstance(step, Transform) and not step.mixes_features for step in before):
                return table, [*before, *steps[at:]], notes
            if (positions_in(table.features, self.inputs, "feature") < 0).all():
                raise InputError(
                    "This map of features cannot place new ones: its normalisation, fill or "
                    "adjustment was fitted to the whole table. Fit old and new features together."
                )

        used: Array = np.arange(len(self.inputs))
        while steps and isinstance(first := steps[0], KeepFeatures):
            used = used[first.keep]
            del steps[0]
        needed = used
        for step in steps:
            if step.mixes_features or isinstance(step, Transpose):
                break
            if isinstance(step, KeepFeatures):
                needed = needed[step.keep]
        used, needed = (mask_of(part, len(self.inputs)) for part in (used, needed))
        is_composition = self.options.get("transform", "").startswith(OF_COMPOSITIONS)
        table, more = match_features(table, self.inputs, used, needed, is_composition)
        return table, steps, notes + more


@dataclass(frozen=True, eq=False)
class Prepared:
    operator: Operator
    """The matrix to analyse. It has no missing cells."""
    table: Table
    """The analysed samples and features. Its values lack what the operator does to them."""
    preparation: Preparation
    notes: tuple[str, ...]
    moments: Moments | None = None
    """Of the features before centring and scaling, if there was any."""
    source: Source | None = None

    @cached_property
    def depth(self) -> Array | None:
        """Each sample's raw total, where that measures how deeply it was sampled."""
        return None if self.source is None else self.source.depth(self.table.samples)

    @cached_property
    def missing_share(self) -> Array | None:
        """The share of each sample's raw values that were missing, if any were."""
        return None if self.source is None else self.source.missing_share(self.table.samples)

    def keep(
        self,
        samples: Array | None = None,
        features: Array | None = None,
        notes: tuple[str, ...] = (),
    ) -> Prepared:
        """Some samples and features of an uncentred table. New samples lose the same features."""
        draft, preparation = Draft(self.table, self.operator), self.preparation
        if samples is not None:
            draft.keep_samples(samples)
        if features is not None:
            draft.run(KeepFeatures(features))
            steps = (*preparation.steps, *draft.steps)
            preparation = replace(preparation, features=draft.table.features, steps=steps)
        notes = (*self.notes, *notes)
        return Prepared(draft.operator, draft.table, preparation, notes, source=self.source)


def _as_rows(data: Any) -> Any:
    """One sample may come as a Series or a flat array."""
    if isinstance(data, pd.Series):
        return data.infer_objects().to_frame().T
    return data[None] if isinstance(data, np.ndarray) and data.ndim == 1 else data
