"""Filling the missing cells."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ordina.linalg.storage import (
    Array,
    Block,
    ByColumn,
    map_cells,
    reduce_along,
    select,
    to_dense,
)
from ordina.linalg.threads import chunks, parallel_map
from ordina.prepare.cells import TILE_CELLS, fill_where, rewritten
from ordina.prepare.draft import FEATURES, Draft
from ordina.prepare.filters import drop_unobserved
from ordina.prepare.lowrank import LowRankModel, fit_low_rank, rows_to_fit
from ordina.prepare.transforms import Transform
from ordina.table.stored import stored
from ordina.text import counted


@stored("fill-by-feature")
@dataclass(frozen=True)
class FeatureFill:
    values: Array
    how: str
    mixes_features: ClassVar[bool] = False

    def apply(self, draft: Draft) -> None:
        if _ready_to_fill(draft, self.how):
            values = map_cells(draft.table.values, _filled_with, ByColumn(self.values))
            draft.set_values(values, has_missing=False)


@stored("fill-low-rank")
@dataclass(frozen=True)
class LowRankFill:
    model: LowRankModel
    mixes_features: ClassVar[bool] = True

    @property
    def how(self) -> str:
        return f"from a regularised fit of rank {self.model.rank}"

    def apply(self, draft: Draft) -> None:
        if _ready_to_fill(draft, self.how):
            draft.set_values(self.model.fill(draft.table.values), has_missing=False)


def fill_with_means(means: Array) -> FeatureFill:
    return FeatureFill(means, "with each feature's mean")


def fit_fill(draft: Draft, method: str | None, transform: Transform, is_genotype: bool) -> None:
    """Fill the gaps. A method that is named is fitted even if there are none, for new samples."""
    if not (method and draft.operator.is_plain) and not draft.has_missing():
        return
    _make_plain(draft)
    drop_unobserved(draft)
    has_missing = draft.has_missing()
    step: FeatureFill | LowRankFill
    values, margin = draft.table.values, draft.margin(FEATURES)
    means = margin.total / (draft.table.shape[0] - margin.missing)
    match method or ("mean" if is_genotype else "low-rank"):
        case "mean":
            # Genotypes are exact in float32, and a streamed block then takes half the memory.
            step = fill_with_means(means.astype(np.float32) if is_genotype else means)
        case "median":
            step = FeatureFill(
                reduce_along(values, FEATURES, _medians), "with each feature's median"
            )
        case "half-minimum":
            step = FeatureFill(
                _half_minima(draft, transform), "with half of each feature's minimum"
            )
        case _:
            step = _fit_low_rank(draft, means)
    draft.run(step, f"missing values filled {step.how}" if has_missing else None)


def _ready_to_fill(draft: Draft, how: str) -> bool:
    """Whether there are gaps. If so, say how many are being filled."""
    if not draft.has_missing():
        return False
    _make_plain(draft)
    missing, (n, p) = int(draft.margin(FEATURES).missing.sum()), draft.table.shape
    draft.notes.append(
        f"Filled {counted(missing, 'missing value')} ({100 * missing / (n * p):.3g}% of the table) "
        f"{how}."
    )
    return True


def _make_plain(draft: Draft) -> None:
    """Work the operator's offsets into the cells, since a fill must see the transformed values."""
    if not draft.operator.is_plain:
        draft.set_values(draft.operator.dense(), draft.has_missing())


def _filled_with(block: Block, values: Array) -> Block:
    dtype = np.result_type(block.dtype, values)
    return rewritten(block, _fill_gaps, by_column=values, dtype=dtype)


def _fill_gaps(cells: Array, values: Array) -> None:
    fill_where(cells, np.isnan(cells), values)


def _medians(block: Block) -> Array:
    n, p = block.shape
    features = block.T if isinstance(block, np.ndarray) else block.T.tocsr()

    def of_tile(span: slice) -> Array:
        ordered = np.array(to_dense(features[span]), float, order="C")
        ordered.sort()
        observed = n - np.isnan(ordered).sum(axis=1, keepdims=True)
        middle = np.hstack([(observed - 1) // 2, observed // 2])
        return np.take_along_axis(ordered, middle, axis=1).mean(axis=1)

    return np.concatenate(parallel_map(of_tile, chunks(p, TILE_CELLS // n)))


def _half_minima(draft: Draft, transform: Transform) -> Array:
    if transform.name is None:
        draft.require_within("A half-minimum fill", np.inf, "Give amounts, or fill by median.")
    return transform.halved(reduce_along(draft.table.values, FEATURES, _minima, add=np.fmin))


def _minima(block: Block) -> Array:
    if isinstance(block, np.ndarray):
        return np.fmin.reduce(block, axis=0).astype(float)
    return block.nanmin(axis=0).toarray().ravel().astype(float)


def _fit_low_rank(draft: Draft, means: Array) -> FeatureFill | LowRankFill:
    sample = to_dense(select(draft.table.values, 0, rows_to_fit(*draft.table.shape)))
    model = fit_low_rank(sample, means, floor=0.0 if draft.bounds[0] >= 0 else -np.inf)
    if model is None:
        return FeatureFill(means, "with each feature's mean, as no low-rank fit predicted better")
    return LowRankFill(model)
