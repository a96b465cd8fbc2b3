"""Library sizes: what each sample is divided by, so that depth and dilution drop out."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, Protocol

import numpy as np

from ordina.errors import InputError
from ordina.linalg.storage import Array, Block, reduce_along, select, to_dense
from ordina.linalg.threads import parallel_map
from ordina.prepare.cells import rewritten, row_tiles
from ordina.prepare.draft import FEATURES, SAMPLES, Draft
from ordina.table.stored import stored
from ordina.text import counted, listed

_RATIO_TRIM, _LEVEL_TRIM = 0.3, 0.05


class Libraries(Protocol):
    def sizes(self, draft: Draft) -> Array:
        """Each sample's effective total."""


@stored("totals")
@dataclass(frozen=True)
class Totals:
    def sizes(self, draft: Draft) -> Array:
        return positive_totals(draft)


@stored("median-ratio")
@dataclass(frozen=True)
class MedianRatio:
    """Each sample's median ratio to the features' geometric means (Anders and Huber 2010)."""

    log_reference: Array
    """NaN for a feature that takes no part."""
    unit: float

    def sizes(self, draft: Draft) -> Array:
        positive_totals(draft)
        used = ~np.isnan(self.log_reference)
        weights = np.exp(-self.log_reference[used])
        medians = _for_each_sample(
            select(draft.table.values, FEATURES, used),
            lambda columns, values: _log_median(values * weights[columns]),
        )
        if (lacking := np.isnan(medians)).any():
            raise InputError(
                f"There is no median ratio for {listed(draft.table.samples[lacking])}: none of "
                "the features that all samples share is positive there. Leave them out, or "
                "normalize by median-total."
            )
        return self.unit * np.exp(medians)


@stored("tmm")
@dataclass(frozen=True)
class TrimmedMean:
    """The trimmed mean of log ratios to one typical sample (Robinson and Oshlack 2010)."""

    reference: Array
    unit: float

    def sizes(self, draft: Draft) -> Array:
        totals, theirs = positive_totals(draft), self.reference.sum()
        factors = _for_each_sample(
            draft.table.values,
            lambda columns, ours: _trimmed_mean(ours, ours.sum(), self.reference[columns], theirs),
        )
        return self.unit * totals * factors


def fit_libraries(draft: Draft, method: str) -> tuple[Libraries, Array]:
    """The rule that `method` names, and the sizes that it gives these samples."""
    totals = positive_totals(draft)
    if method == "tmm":
        reference = _typical_sample(draft)
        sizes = TrimmedMean(reference, 1.0).sizes(draft)
        unit = geometric_mean(totals) / geometric_mean(sizes)
        return TrimmedMean(reference, unit), unit * sizes
    if method == "median-ratio":
        reference, is_shared = _log_geometric_means(draft)
        sizes = MedianRatio(reference, 1.0).sizes(draft)
        # Zeros pull a reference down, so without shared features the factors are brought to 1.
        unit = geometric_mean(totals) / (1.0 if is_shared else geometric_mean(sizes))
        return MedianRatio(reference, unit), unit * sizes
    return Totals(), totals


def geometric_mean(values: Array) -> float:
    return float(np.exp(np.log(values).mean()))


def positive_totals(draft: Draft) -> Array:
    totals = draft.totals()
    if (empty := totals <= 0).any():
        raise InputError(
            f"Cannot divide by the total of {counted(empty.sum(), 'empty sample')}: "
            f"{listed(draft.table.samples[empty], 10)}. Drop empty samples with filter='empty' "
            "(--filter empty), or leave them out by name."
        )
    return totals


def log_of_positives(cells: Array, _: None = None) -> None:
    """Natural logs in place. Zeros stay zero."""
    cells += cells == 0
    np.log(cells, out=cells)


def _for_each_sample(block: Any, figure: Callable[[Array, Array], Any]) -> Array:
    """`figure(columns, values)` of each sample's positive cells."""

    def of_row(columns: Array, values: Array) -> Any:
        if not (is_positive := values > 0).all():
            (kept,) = is_positive.nonzero()
            columns, values = columns[kept], values[kept]
        return figure(columns, values.astype(float, copy=False))

    def of_tile(span: slice) -> list[Any]:
        if isinstance(block, np.ndarray):
            every = np.arange(block.shape[1])
            return [of_row(every, row) for row in np.ascontiguousarray(block[span], float)]
        spans = starmap(slice, pairwise(block.indptr[span.start : span.stop + 1]))
        return [of_row(block.indices[cells], block.data[cells]) for cells in spans]

    return np.concatenate(parallel_map(of_tile, row_tiles(block)))


def _log_median(ratios: Array) -> float:
    """The median of their logs, which takes the logs of only two."""
    if not ratios.size:
        return np.nan
    middle = len(ratios) // 2
    ratios.partition(middle)
    below = ratios[middle] if len(ratios) % 2 else ratios[:middle].max()
    return (math.log(below) + math.log(ratios[middle])) / 2


def _log_geometric_means(draft: Draft) -> tuple[Array, bool]:
    """Of the features that are positive in all samples, and whether there are any such."""
    margin = draft.margin(FEATURES)
    observed = draft.table.shape[0] - margin.missing
    used = margin.nonzero == observed
    if not (is_shared := bool(used.any())):
        used = margin.nonzero > 0
        draft.notes.append(
            "No feature is positive in every sample, so the median ratios are over each sample's "
            "positive features, as with DESeq2's poscounts."
        )
    means = np.full(len(used), np.nan)
    means[used] = reduce_along(select(draft.table.values, FEATURES, used), FEATURES, _log_sums)
    return means / observed, is_shared


def _log_sums(block: Block) -> Array:
    return rewritten(block, _log_or_zero).sum(axis=0)


def _log_or_zero(cells: Array, _: None) -> None:
    np.fmax(cells, 0, out=cells)
    log_of_positives(cells)


def _typical_sample(draft: Draft) -> Array:
    """The sample whose upper quartile is nearest the mean one; the richest if most have none."""
    values, n_seen = draft.table.values, np.count_nonzero(draft.margin(FEATURES).nonzero)

    def figures(_: Array, cells: Array) -> tuple[float, float]:
        ranks = np.arange(n_seen - len(cells) - 1, n_seen)  # zeros hold the ranks below
        quartile = np.interp(0.75 * (n_seen - 1), ranks, np.append(0, np.sort(cells)))
        return quartile / cells.sum(), np.sqrt(cells).sum()

    quartiles, richness = _for_each_sample(values, figures).T
    if np.median(quartiles) > 0:
        row = int(np.abs(quartiles - quartiles.mean()).argmin())
    else:
        row = int(richness.argmax())
    return np.nan_to_num(
        to_dense(select(values, SAMPLES, np.arange(len(richness)) == row))[0].astype(float)
    )


def _trimmed_mean(ours: Array, our_total: float, theirs: Array, their_total: float) -> float:
    shared = theirs > 0
    ours, theirs = ours[shared], theirs[shared]
    our_shares, their_shares = ours / our_total, theirs / their_total
    ratios = np.log2(our_shares / their_shares)
    if not ratios.size or np.abs(ratios).max() < 1e-6:
        return 1.0
    levels = np.log2(our_shares) + np.log2(their_shares)
    variances = (1 - our_shares) / ours + (1 - their_shares) / theirs
    kept = _untrimmed(ratios, _RATIO_TRIM) & _untrimmed(levels, _LEVEL_TRIM)
    return float(2 ** np.average(ratios[kept], weights=1 / variances[kept])) if kept.any() else 1.0


def _untrimmed(values: Array, share: float) -> Array:
    """The values whose rank, averaged over ties, is not within `share` of either end."""
    ordered, cut = np.sort(values), int(len(values) * share)
    low, high = ordered[cut], ordered[-1 - cut]
    kept = (values > low) & (values < high)
    for edge in (low, high):
        rank = (ordered.searchsorted(edge, "left") + 1 + ordered.searchsorted(edge, "right")) / 2
        if cut + 1 <= rank <= len(values) - cut:
            kept |= values == edge
    return kept
