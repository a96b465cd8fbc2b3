"""Taking out metadata columns, such as a batch, or leading components."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import ClassVar

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.solve import svd
from ordina.linalg.storage import Array
from ordina.prepare.draft import Draft
from ordina.prepare.samples import find_column, require_column
from ordina.table.ids import as_text
from ordina.table.metadata import column_type
from ordina.table.stored import stored
from ordina.text import counted, listed

_COMPONENT = re.compile(r"(pc)?([1-9][0-9]{0,5})", re.IGNORECASE)
_ALIASED_BELOW = 1e-8
_COMPONENT_TOLERANCE = 1e-9  # what is left of a large axis must not pass for a small one


@stored("adjust-term")
@dataclass(frozen=True)
class Term:
    """How a metadata column becomes columns of a design matrix."""

    name: str
    levels: tuple[str, ...] = ()
    """Digests of a category's labels: a saved model must not give away subject ids."""
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, column: pd.Series, option: str) -> Term:
        _require_complete(column, option)
        if column_type(column) in ("number", "date"):
            numbers = _numbers(column)
            return cls(str(column.name), (), float(numbers.mean()), float(numbers.std()) or 1.0)
        return cls(str(column.name), tuple(sorted(_digests(column)[1])))

    def design(self, column: pd.Series) -> Array:
        """Sum-to-zero contrasts for a category, z-scores for a number."""
        if not self.levels:
            if column_type(column) not in ("number", "date"):
                raise InputError(f"The column {self.name!r} must hold numbers, as in the fit.")
            return (_numbers(column)[:, None] - self.centre) / self.spread
        codes, digests = _digests(column)
        places = {level: place for place, level in enumerate(self.levels)}
        positions = np.array([places.get(digest, -1) for digest in digests])[codes]
        if (unseen := positions < 0).any():
            raise InputError(
                f"The fit has no estimate for {self.name} {listed(column[unseen].unique())} "
                f"(samples {listed(column.index[unseen])}), so it cannot be taken out. Fit old "
                "and new samples together."
            )
        last = len(self.levels) - 1
        return (positions[:, None] == np.arange(last)) - 1.0 * (positions[:, None] == last)


@stored("adjust-columns")
@dataclass(frozen=True)
class RemoveColumns:
    terms: tuple[Term, ...]
    effects: Array
    """Features by design columns."""
    mixes_features: ClassVar[bool] = False

    def apply(self, draft: Draft) -> None:
        design = _design(self.terms, draft, f"Adjusting for {listed([t.name for t in self.terms])}")
        draft.operator = draft.operator.minus(left=design, right=self.effects)


@stored("adjust-components")
@dataclass(frozen=True)
class RemoveComponents:
    axes: Array
    mixes_features: ClassVar[bool] = True

    def apply(self, draft: Draft) -> None:
        operator, scale = draft.operator, draft.operator.columns.scale
        unscaled = self.axes if scale is None else self.axes / scale[:, None]
        draft.operator = operator.minus(left=operator.times(self.axes), right=unscaled)


def split_adjustments(
    metadata: pd.DataFrame | None, adjust: Sequence[str], protect: Sequence[str]
) -> tuple[list[str], list[str], list[int]]:
    """The columns to take out, those to protect, and the numbers of the components to take out."""
    columns, components = [], set()
    for name in _names(metadata, adjust):
        found = None if find_column(metadata, name) else _COMPONENT.fullmatch(name)
        if found is None:
            columns.append(str(require_column(metadata, name, "adjust").name))
        else:
            number = int(found[2])
            components |= {number} if found[1] else set(range(1, number + 1))
    kept = [str(require_column(metadata, n, "protect").name) for n in _names(metadata, protect)]
    if kept and not columns:
        raise InputError("protect only acts when adjust names a metadata column. Leave it out.")
    if both := [name for name in kept if name in columns]:
        raise InputError(f"{listed(both)} cannot be both taken out and protected. Choose one.")
    return list(dict.fromkeys(columns)), kept, sorted(components)


def remove_columns(draft: Draft, names: Sequence[str], protected: Sequence[str]) -> Array:
    """Regress on both kinds of column and take out the first. Return the sizes of the effects."""
    sheet, (n, p) = draft.table.metadata, draft.table.shape
    assert sheet is not None
    if constant := [name for name in names if sheet[name].nunique(dropna=False) == 1]:
        draft.notes.append(f"Did not adjust for {listed(constant)}: all samples have one value.")
    names = [name for name in names if name not in constant]
    if not names:
        return np.zeros(p)
    terms = tuple(Term.of(sheet[name], "adjust") for name in names)
    guards = [Term.of(sheet[name], "protect") for name in protected]
    if unique := [term.name for term in (*terms, *guards) if len(term.levels) == n]:
        raise InputError(
            f"Every sample has its own {unique[0]}, so it cannot be told from anything else. "
            "Name a column that groups the samples."
        )
    spared = _thin_svd(np.hstack([np.ones((n, 1)), _design(guards, draft, "protect")]))[0]
    design = _design(terms, draft, "adjust")
    left, values, right = _thin_svd(design - spared @ (spared.T @ design))
    _check_separable(draft, names, protected, design, len(values))
    solution = right.T / values
    # Where the fit is not unique, take the one that removes least: the rest may be protected.
    overlap = _thin_svd(design - design @ right.T @ right)
    solution -= (overlap[2].T / overlap[1]) @ (overlap[0].T @ design @ solution)

    effects = draft.operator.T.times(left) @ solution.T
    phrase = f"the linear effect of {listed(names, 10)} taken out of every feature"
    phrase += f", protecting {listed(protected, 10)}" if protected else ""
    draft.notes.append(f"Adjusted the table, with {phrase}.")
    draft.run(RemoveColumns(terms, effects), phrase)
    return np.abs(effects).max(axis=1)


def remove_components(draft: Draft, numbers: Sequence[int]) -> None:
    found = svd(draft.operator, numbers[-1] + 1, tol=_COMPONENT_TOLERANCE)
    rank = len(found.singular_values)
    if numbers[-1] > rank or len(numbers) == rank:
        raise InputError(
            f"The table has {counted(rank, 'component')}, so adjust cannot reach PC{numbers[-1]} "
            "and leave something to analyse. Take out fewer."
        )
    chosen = np.array(numbers) - 1
    share = (found.singular_values[chosen] ** 2).sum() / draft.operator.T.row_squares().sum()
    names = listed([f"PC{number}" for number in numbers])
    draft.notes.append(
        f"Took out {names} of the unadjusted table ({share:.1%} of its variance). The axes and "
        "their shares are those of what is left."
    )
    draft.run(RemoveComponents(found.vectors[:, chosen]), f"{names} taken out")


def _names(metadata: pd.DataFrame | None, texts: Sequence[str]) -> list[str]:
    parts = ([text] if find_column(metadata, text) else text.split(",") for text in texts)
    return [name.strip() for names in parts for name in names]


def _check_separable(
    draft: Draft, names: Sequence[str], protected: Sequence[str], design: Array, separable: int
) -> None:
    if not separable:
        raise InputError(
            f"These data cannot separate {listed(names)} from {listed(protected)}: one follows "
            "from the other. Leave out adjust, or take out both."
        )
    if separable == len(design) - 1:
        raise InputError(
            f"Taking out {listed(names)} would leave nothing of these {len(design)} samples. "
            "Adjust for less."
        )
    if protected and separable < len(_thin_svd(design - design.mean(axis=0))[1]):
        draft.notes.append(
            f"Part of {listed(names)} cannot be told from {listed(protected)}, and was left in."
        )


def _thin_svd(matrix: Array) -> tuple[Array, Array, Array]:
    """The SVD of a design, as far as its rank."""
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    real = values > _ALIASED_BELOW * np.sqrt(len(matrix))
    return left[:, real], values[real], right[real]


def _design(terms: Sequence[Term], draft: Draft, job: str) -> Array:
    parts = [np.empty((draft.table.shape[0], 0))]
    for term in terms:
        column = require_column(draft.table.metadata, term.name, job)
        _require_complete(column, job)
        parts.append(term.design(column))
    return np.hstack(parts)


def _require_complete(column: pd.Series, job: str) -> None:
    if (is_lacking := pd.isna(column.array)).any():
        lacking = column.index[is_lacking]
        raise InputError(
            f"{job} needs every sample's {column.name}, and it is missing for "
            f"{counted(len(lacking), 'sample')}: {listed(lacking, 10)}. Fill it in, or leave "
            "them out."
        )


def _numbers(column: pd.Series) -> Array:
    if column_type(column) == "date":
        return column.to_numpy("datetime64[s]").astype(float)
    return column.to_numpy(float)


def _digests(column: pd.Series) -> tuple[Array, list[str]]:
    """Each sample's code, and a digest of each distinct label."""
    codes, labels = column.array.factorize()
    return codes, [sha256(as_text(label).encode()).hexdigest()[:16] for label in labels.tolist()]
