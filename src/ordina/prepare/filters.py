"""Dropping the features and samples that hold too little."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ordina.errors import InputError
from ordina.linalg.storage import Array, map_cells
from ordina.prepare.cells import count_cells, densified, fill_where, rewritten
from ordina.prepare.draft import FEATURES, SAMPLES, Draft, KeepFeatures
from ordina.prepare.options import Filter, Quorum
from ordina.table import Table
from ordina.table.stored import stored
from ordina.text import counted

GENOTYPE_CODES = "Genotypes are counts of one allele: 0, 1 or 2, and blank where missing."
ZEROS_NOTE = "Zeros were taken as missing values."

_ROUNDING = 1 + 1e-12  # a share or a total that lies on its threshold passes


@stored("drop-empty-samples")
@dataclass(frozen=True)
class DropEmptySamples:
    mixes_features: ClassVar[bool] = True

    def apply(self, draft: Draft) -> None:
        draft.drop(SAMPLES, draft.margin(SAMPLES).nonzero == 0, "with nothing but zeros")


def zeros_as_missing(table: Table) -> Table:
    return replace(table, values=map_cells(densified(table.values), rewritten, _blank_zeros))


def _blank_zeros(cells: Array, _: None) -> None:
    fill_where(cells, cells == 0, np.nan)


def apply_filters(draft: Draft, filters: Sequence[Filter]) -> None:
    """Drop shallow samples, then the features that fail a filter, then samples left empty."""
    drop_unobserved(draft)
    for rule in filters:
        if rule.name == "depth":
            shallow = draft.totals() * _ROUNDING < rule.level
            draft.drop(SAMPLES, shallow, f"with a total under {rule.level:,.10g}")
            draft.phrases.append(f"samples with a total of at least {rule.level:,.10g}")

    keep = np.ones(draft.table.shape[1], bool)
    for rule in filters:
        if rule.name != "depth":
            passing, phrase = _passing(draft, rule)
            before, keep = int(keep.sum()), keep & passing
            if not keep.any():
                raise InputError(
                    f"No feature is left: the filter keeps only those {phrase}. Loosen it, or "
                    "check the table's orientation."
                )
            dropped = before - keep.sum()
            if dropped or rule.name != "empty":
                draft.phrases.append(f"features {phrase}")
            if dropped:
                draft.notes.append(
                    f"Dropped {dropped:,} of {counted(before, 'feature')}, keeping those {phrase}."
                )
    if not keep.all():
        draft.run(KeepFeatures(keep))
    if any(rule.name == "empty" for rule in filters):
        draft.run(DropEmptySamples())
    drop_unobserved(draft)


def drop_unobserved(draft: Draft, sides: Sequence[int] = (SAMPLES, FEATURES)) -> None:
    for side in sides:
        draft.drop(side, draft.unobserved(side), "with no observed value")


def keep_most_variable(draft: Draft, top: int) -> None:
    n_features = draft.table.shape[1]
    if top >= n_features:
        return
    sd = draft.centred()[1].sd
    # Equal spreads are common among counts, and rounding must not decide between them.
    spread = np.round(sd / (sd.max() or 1), 12)
    least = np.partition(spread, -top)[-top]
    keep = spread > least
    keep[np.flatnonzero(spread == least)[: top - keep.sum()]] = True
    draft.notes.append(f"Kept the {top:,} most variable of {counted(n_features, 'feature')}.")
    draft.run(KeepFeatures(keep), f"the {counted(top, 'most variable feature')}")


def _passing(draft: Draft, rule: Filter) -> tuple[Array, str]:
    """The features that pass, and words for them that read on from 'features'."""
    n = draft.table.shape[0]
    enough = rule.quorum.of(n)
    if rule.name == "count":
        if rule.level:
            high = count_cells(draft.table.values, FEATURES, np.greater_equal, rule.level)
        else:
            high = n - draft.margin(FEATURES).missing
        return high >= enough, f"reaching {rule.level:g} in {_in_words(rule.quorum)}"
    margin = draft.margin(FEATURES)
    observed = n - margin.missing
    match rule.name:
        case "empty":
            return margin.nonzero > 0, "detected in any sample"
        case "prevalence":
            return margin.nonzero >= enough, f"detected in {_in_words(rule.quorum)}"
        case "present":
            return observed >= enough, f"measured in {_in_words(rule.quorum)}"
        case "abundance":
            draft.require_within("The abundance filter", np.inf, "Give the untransformed counts.")
            passing = margin.total * _ROUNDING >= rule.level * margin.total.sum()
            return passing, f"with at least {100 * rule.level:g}% of the table's total"
    draft.require_within("The allele frequency filter", 2, GENOTYPE_CODES)
    minor = np.minimum(margin.total, 2 * observed - margin.total)
    passing = minor * _ROUNDING >= rule.level * 2 * observed
    return passing, f"with a minor allele frequency of at least {100 * rule.level:g}%"


def _in_words(quorum: Quorum) -> str:
    if quorum.is_share:
        return f"at least {100 * quorum.least:g}% of the samples"
    return f"at least {counted(int(quorum.least), 'sample')}"
