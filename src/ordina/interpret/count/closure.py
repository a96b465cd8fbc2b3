"""Dividing by each sample's total takes one direction out of a table, and some of its noise."""

import numpy as np

from ordina.linalg.storage import Array
from ordina.result import Result

_LOG_BASES = {"logcpm": 2.0, "log2": 2.0, "log2+1": 2.0, "log1p": np.e}


def closure_shares(fit: Result) -> Array | None:
    """The share of its noise that each feature keeps; None where the totals are left in."""
    if fit.method == "ca":
        return _off(fit.details["column_masses"])
    prepared = fit.require_prepared("count_components")
    options, moments = prepared.preparation.options, prepared.moments
    transform = options.get("transform")
    if moments is None:
        return None
    scale = prepared.operator.columns.scale
    units = np.ones(len(moments.mean)) if scale is None else scale**-2.0
    if transform == "hellinger":
        return _off(moments.mean**2 * units)
    if transform in ("clr", "relative"):
        return _off(units)
    if transform == "logcpm" or (transform in _LOG_BASES and "normalize" in options):
        # Each log loses the log of the total: the features' noise, weighted by their abundance.
        weights = _LOG_BASES[transform] ** (moments.mean - moments.mean.max())
        weights /= weights.sum()
        return np.minimum(1 - 2 * weights + weights @ weights, 1)
    return None


def _off(squares: Array) -> Array:
    """What is kept beside one direction, given its squared entries."""
    return 1 - squares / squares.sum()
