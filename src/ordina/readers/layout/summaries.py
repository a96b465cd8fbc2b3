"""The totals, means and spreads that people put at the edge of a table."""

import re
import warnings

import numpy as np

from ordina.linalg.storage import Array
from ordina.readers.draft import Draft
from ordina.readers.text.vocabulary import says
from ordina.text import listed

_NAME = re.compile(
    r"(grand|row|col|column)?(totals?|sums?|means?|average|avg|median)(reads|counts?)?"
    r"|sd|std|stdev|standarddeviation|sem?|var|variance|cv|min(imum)?|max(imum)?|n|unnamed\d+"
)
_MOST = 8


def without_summaries(draft: Draft, noun: str) -> Draft:
    """Drop the first and last samples that are named as summaries of the others, and are."""
    names = draft.samples.to_numpy()
    if names.dtype != object:
        return draft
    is_named = np.zeros(len(names), dtype=bool)
    for end in (range(len(names)), range(len(names) - 1, -1, -1)):
        for position in end[:_MOST]:
            if not says(_NAME, names[position]):
                break
            is_named[position] = True
    if not is_named.any() or (~is_named).sum() < 2:
        return draft
    some = draft.values[:, :: draft.values.shape[1] // 200 + 1]
    keep = ~is_named
    with warnings.catch_warnings(action="ignore"):  # of empty columns
        summaries = _summaries(some[keep])
        rounding = 0.01 * min(1, np.nanstd(some))
        keep[is_named] = [not _is_among(row, summaries, rounding) for row in some[is_named]]
    if keep.all():
        return draft
    note = f"Dropped what only sums up the other {noun}s: {listed(names[~keep], _MOST)}."
    return draft.keep_samples(keep, note)


def _summaries(values: Array) -> Array:
    """One row for each of the usual statistics of the columns."""
    n, mean = np.isfinite(values).sum(axis=0), np.nanmean(values, axis=0)
    sd = np.nanstd(values, axis=0, ddof=1)
    plain = (np.nansum, np.nanmedian, np.nanmin, np.nanmax, np.nanstd)
    derived = [n, mean, sd, sd**2, sd / np.sqrt(n), sd / mean, 100 * sd / mean]
    return np.array([*(statistic(values, axis=0) for statistic in plain), *derived])


def _is_among(row: Array, summaries: Array, rounding: float) -> bool:
    given = ~np.isnan(row)
    fits = np.isclose(row[given], summaries[:, given], rtol=0.01, atol=rounding).all(axis=1)
    return bool(given.any() and fits.any())
