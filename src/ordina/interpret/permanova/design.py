"""From columns of the sample sheet to orthonormal columns of a linear model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.storage import Array
from ordina.table.metadata import column_type
from ordina.text import counted, listed


class Untestable(InputError):
    """These samples cannot test this term."""


@dataclass(frozen=True)
class Term:
    """A column of the sheet, or the interaction of several."""

    name: str
    labels: Array
    """Numbered from 0, and equal for samples that the term does not tell apart."""
    rows: Array
    """The term's columns of the model, for each label."""
    is_category: bool
    columns: frozenset[str] = frozenset()
    is_tested: bool = True

    @classmethod
    def of(cls, name: str, columns: list[pd.Series]) -> Term:
        labels = labels_of(columns)
        firsts = first_of_each(labels)
        is_number = [column_type(values) in ("number", "date") for values in columns]
        if not any(is_number) and len(firsts) == len(labels):
            raise Untestable(f"{name} has a different value for every sample")
        parts = [
            pd.to_numeric(values).to_numpy(float)[firsts, None]
            if number
            else indicators(labels_of([values])[firsts])
            for values, number in zip(columns, is_number, strict=True)
        ]
        rows = reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(a), -1), parts)
        return cls(name, labels, rows, not any(is_number), frozenset(str(v.name) for v in columns))

    @property
    def is_interaction(self) -> bool:
        return len(self.columns) > 1

    def at(self, samples: Array) -> Term:
        labels, used = pd.factorize(self.labels[samples])
        return replace(self, labels=labels, rows=self.rows[used])

    def means_of(self, groups: Array) -> Term:
        """What each group has of this term on average: a covariate, which is not tested."""
        means = _group_means(self.rows[self.labels], groups)
        rounded = (means / np.abs(means).max(initial=1e-300)).round(12)
        labels = pd.factorize(np.unique(rounded, axis=0, return_inverse=True)[1].ravel())[0]
        return Term(self.name, labels, means[first_of_each(labels)], False, is_tested=False)

    def varies_within(self, groups: Array) -> bool:
        return bool(combined(groups, self.labels).max() > groups.max())


def labels_of(columns: list[pd.Series]) -> Array:
    return combined(*(values.array.factorize()[0] for values in columns))


def combined(*labels: Array) -> Array:
    """A label for each combination that occurs, numbered in order of appearance."""
    return reduce(lambda a, b: pd.factorize(a * (b.max() + 1) + b)[0], labels)


def _group_means(rows: Array, groups: Array) -> Array:
    sums = np.zeros((groups.max() + 1, rows.shape[1]))
    np.add.at(sums, groups, rows)
    return sums / np.bincount(groups)[:, None]


def first_of_each(labels: Array) -> Array:
    return np.unique(labels, return_index=True)[1]


def indicators(labels: Array) -> Array:
    return (labels[:, None] == np.arange(labels.max() + 1)).astype(float)


@dataclass(frozen=True)
class Model:
    """An orthonormal basis, and which of its columns measure what."""

    basis: Array
    spans: list[slice]
    """Each term's columns."""
    rank: int
    """The leading columns that span the whole model."""
    residual_df: int

    @classmethod
    def of(cls, terms: list[Term], marginal: bool, blocks: Array | None, units: str) -> Model:
        """The means of `blocks`, or else the overall mean, are taken out first."""
        n = len(terms[0].labels)
        blocks = np.zeros(n, int) if blocks is None else blocks
        columns = []
        for term in terms:
            whole = term.rows[term.labels]
            centred = whole - _group_means(whole, blocks)[blocks]
            columns.append(centred / (np.linalg.norm(centred) or 1))

        parts = _in_turn(columns)
        rank = sum(part.shape[1] for part in parts)
        tested, allowed_for = parts, _allowed_for(terms, marginal)
        if marginal and len(terms) > 1:
            tested = [
                _in_turn([*(columns[other] for other in others), last])[-1]
                for others, last in zip(allowed_for, columns, strict=True)
            ]
        for term, part, others in zip(terms, tested, allowed_for, strict=True):
            if term.labels.max() == 0:
                raise Untestable(f"{term.name} has the same value for every sample")
            if term.is_tested and not part.shape[1]:
                before = listed([terms[other].name for other in others]) or "the subjects"
                raise Untestable(f"{term.name} adds nothing to {before}")
        residual_df = n - (blocks.max() + 1) - rank
        if residual_df < 1:
            names = listed([term.name for term in terms])
            raise Untestable(f"{counted(n, units)} leave no replicates to test {names} against")

        ends = np.cumsum([0 if tested is parts else rank] + [part.shape[1] for part in tested])
        spans = [slice(int(start), int(stop)) for start, stop in pairwise(ends)]
        basis = np.hstack(parts if tested is parts else parts + tested)
        return cls(basis, spans, rank, int(residual_df))

    @classmethod
    def one_way(cls, groups: Array) -> Model:
        """With no basis: sums within the groups do its work, whatever their number."""
        n, rank = len(groups), int(groups.max())
        return cls(np.empty((n, 0)), [slice(0, rank)], rank, n - 1 - rank)


def _allowed_for(terms: list[Term], marginal: bool) -> list[list[int]]:
    """The terms that each is tested after. An interaction would leave nothing of its own parts."""
    if not marginal:
        return [list(range(at)) for at in range(len(terms))]
    return [
        [at for at, t in enumerate(terms) if t is not term and not term.columns < t.columns]
        for term in terms
    ]


def _in_turn(columns: list[Array]) -> list[Array]:
    """For each term, an orthonormal basis of what it adds to those before it."""
    parts: list[Array] = []
    for new in columns:
        for earlier in parts * 2:  # twice, as once loses orthogonality
            new = new - earlier @ (earlier.T @ new)
        vectors, sizes, _ = np.linalg.svd(new, full_matrices=False)
        parts.append(vectors[:, sizes > 1e-9])
    return parts
