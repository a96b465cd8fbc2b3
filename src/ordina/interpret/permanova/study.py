"""Distances with their sample sheet and design: which samples and which test a term gets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError, require_count
from ordina.interpret.permanova.design import (
    Model,
    Term,
    Untestable,
    combined,
    first_of_each,
    labels_of,
)
from ordina.interpret.permanova.partition import Plan, centroids, run_test
from ordina.linalg.storage import Array
from ordina.methods.gram import Gram, gram_of_distances
from ordina.table import Distances, Table
from ordina.table.ids import near_matches
from ordina.table.metadata import column_type, join_metadata
from ordina.text import counted, listed

Row = dict[str, Any]

_MOST_PAIRED_LEVELS = 50
_MOST_CODES = 8


@dataclass(frozen=True)
class Study:
    square: Array
    sheet: pd.DataFrame
    strata: str | None
    subject: str | None
    plan: Plan
    notes: list[str]
    """Shared with every part of the study, which add to it."""

    @classmethod
    def of(
        cls, distances: Any, metadata: Any, strata: str | None, subject: str | None, plan: Plan
    ) -> Study:
        require_count("seed", plan.seed, 0)
        if isinstance(distances, Table):
            raise InputError("PERMANOVA takes distances. Make them with ordina.distances.")
        given = distances if isinstance(distances, Distances) else Distances(distances)
        metadata = given.metadata if metadata is None else metadata
        if metadata is None:
            raise InputError("PERMANOVA needs a sample sheet. Give one as metadata.")
        if not all(isinstance(name, str | None) for name in (strata, subject)):
            raise InputError("strata and subject each take the name of a column of the sheet.")
        sheet, notes = join_metadata(given.samples, metadata)
        sheet = sheet.rename(columns=str)
        return cls(given.values, sheet, strata, subject, plan, list(notes))

    def keep(self, keep: Array) -> Study:
        return replace(self, square=self.square[np.ix_(keep, keep)], sheet=self.sheet[keep])

    def columns_of(self, term: str) -> list[str]:
        columns = self.sheet.columns
        parts = [term] if term in columns else [part.strip() for part in term.split(":")]
        if unknown := [part for part in parts if part not in columns]:
            hint = near_matches(unknown, columns)
            if set(term) & set("+*~"):
                hint = ' Give the terms as a list, such as ["a", "b", "a:b"], not as a formula.'
            raise InputError(
                f"The sample sheet has no column {listed(unknown)}. It has "
                f"{listed(columns, 20)}.{hint}"
            )
        return parts

    def values_of(self, term: str) -> list[pd.Series]:
        return [self.sheet[column] for column in self.columns_of(term)]

    def complete_in(self, names: list[str]) -> Study:
        """The samples that have every value that the test needs."""
        named = [name for name in (*names, self.strata, self.subject) if name is not None]
        needed = list(dict.fromkeys(part for name in named for part in self.columns_of(name)))
        gaps = {name: _is_missing(self.sheet[name]) for name in needed}
        lacking = np.any(list(gaps.values()), axis=0)
        if not lacking.any():
            return self
        self.notes.append(
            f"PERMANOVA left out {counted(int(lacking.sum()), 'sample')} with no value for "
            f"{listed([name for name in needed if gaps[name].any()])}: "
            f"{listed(self.sheet.index[lacking])}."
        )
        return self.keep(~lacking)

    def note_coded_groups(self, names: list[str]) -> None:
        """A few whole numbers may be codes for groups, which a trend does not test."""
        for name in names:
            if name not in self.sheet or column_type(self.sheet[name]) != "number":
                continue
            levels = np.unique(self.sheet[name])
            if 2 < len(levels) <= _MOST_CODES and not (levels % 1).any():
                self.notes.append(
                    f"{name} was tested as a number, for a trend. If its {len(levels)} values "
                    "stand for groups, make the column text or a category."
                )

    def test(self, names: list[str]) -> list[Row]:
        n = len(self.sheet)
        if n < 3:
            raise Untestable(f"it needs 3 samples with a value for {listed(names)}, and has {n}")
        terms = [Term.of(name, self.values_of(name)) for name in names]
        strata, subjects = (
            None if name is None else labels_of(self.values_of(name))
            for name in (self.strata, self.subject)
        )
        gram = gram_of_distances(self.square)
        if subjects is not None:
            rows = _repeated_measures(gram, terms, self.plan, strata, subjects)
        else:
            rows = run_test(gram, terms, self.plan, strata)
        for row, term in zip(rows, terms, strict=True):
            row.update(r2=row["ss"] / gram.trace(), n=n)
            if strata is not None and not term.varies_within(strata):
                row.update(p=1.0, least_p=1.0)
                self.notes.append(
                    f"{term.name} never varies within {self.strata}, so permuting within it cannot "
                    "test it, and its p is 1. For repeated measures, use subject=, not strata=."
                )
        return rows

    def test_pairs(self, name: str, names: list[str]) -> list[Row]:
        levels = self.sheet[name].cat.remove_unused_categories().cat.categories
        if len(levels) > _MOST_PAIRED_LEVELS:
            self.notes.append(
                f"{name} has over {_MOST_PAIRED_LEVELS} levels, so no pairs were tested."
            )
            return []
        rows = []
        for pair in combinations(levels, 2):
            part = self.keep(self.sheet[name].isin(pair).to_numpy())
            label = f"{name}: {pair[0]} vs {pair[1]}"
            left = [t for t in names if all(v.nunique() > 1 for v in part.values_of(t))]
            try:
                rows.append(part.test(left)[left.index(name)] | {"term": label})
            except Untestable as reason:
                self.notes.append(f"PERMANOVA skipped {label}: {reason}.")
        return rows


def _is_missing(values: pd.Series) -> Array:
    if column_type(values) == "number":
        return ~np.isfinite(values.to_numpy(float, na_value=np.nan))
    return np.asarray(values.array.isna())


def _repeated_measures(
    gram: Gram, terms: list[Term], plan: Plan, strata: Array | None, subjects: Array
) -> list[Row]:
    """Test what differs between subjects on their centroids, and the rest within them.

    A subject's samples that agree in every term are replicates, and count as one.
    """
    within = [term for term in terms if term.varies_within(subjects)]
    between = [term for term in terms if not term.varies_within(subjects)]
    blocks = subjects if strata is None else combined(subjects, strata)
    rows = []
    if between:
        if blocks.max() > subjects.max():
            raise Untestable(f"{between[0].name} differs between subjects, and strata split them")
        at, means = first_of_each(subjects), centroids(gram, subjects)
        # Subjects that were sampled at other sites or times differ for that reason too.
        last = len(terms) if plan.marginal else [t.name for t in terms].index(between[-1].name) + 1
        parts = [t.means_of(subjects) if t.varies_within(subjects) else t.at(at) for t in terms]
        tested = [
            part
            for term, part in zip(terms[:last], parts, strict=False)
            if part.is_tested or (part.labels.any() and not term.is_interaction)
        ]
        outer = None if strata is None else strata[at]
        rows += run_test(means, tested, plan, outer, units="subject")
    if within:
        cells = combined(blocks, *(term.labels for term in within))
        at, means = first_of_each(cells), centroids(gram, cells)
        tested = [term.at(at) for term in within]
        rows += run_test(means, tested, plan, blocks[at], subjects[at], "subject-level mean")

    by_name = {row["term"]: row for row in rows}
    model = Model.of(terms, plan.marginal, None, "sample")
    sums = gram.quadratic(model.basis)
    return [
        by_name[t.name] | {"ss": sums[s].sum()} for t, s in zip(terms, model.spans, strict=True)
    ]
