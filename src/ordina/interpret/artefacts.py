"""Axes that come from how the data were made or mapped, and not from biology."""

import numpy as np

from ordina.interpret.associations.regression import Comparison, Model, compare
from ordina.interpret.associations.variables import Variable
from ordina.interpret.picking import some_of
from ordina.linalg.operator import as_operator
from ordina.linalg.storage import Array
from ordina.prepare import Prepared
from ordina.result import Result

DEPTH = "sequencing depth"
INTENSITY = "total intensity"
MISSING = "share of missing values"
MOSTLY = 0.5
PARTLY = 0.2
SURE = 0.002
_NORMALISING = ("logcpm", "relative", "hellinger", "clr", "rclr")
_LARGELY = 1 / 3
_BEYOND_CHANCE = 12
"""Among p features, chance gives a common shift about 1/p of an axis."""
_FEWEST_SAMPLES = 6
_LARGE_CELL = 1000
_FEW_UNITS = 10
_EVEN_DEPTH = 0.05
_UNEVEN_DEPTH = 0.25
_FEWEST_FOR_SHAPE = 12
_ARCH = 0.6
_WIDEST_GAP = 0.25
_LEAST_IN_THE_MIDDLE = 0.12


def technical_variables(fit: Result) -> list[Variable]:
    """The log of each sample's raw total, and its missing share, where these vary."""
    prepared = None if fit.data is None else fit.data.prepared
    if prepared is None or len(fit.scores) < _FEWEST_SAMPLES:
        return []
    found = []
    if (totals := prepared.depth) is not None and totals.any():
        name = DEPTH if _are_counts(prepared, totals) else INTENSITY
        logs = np.log(np.maximum(totals, totals[totals > 0].min()))
        found += [Variable(name, logs)] if logs.std() > _EVEN_DEPTH else []
    if prepared.missing_share is not None and np.ptp(prepared.missing_share) > 0:
        found.append(Variable(MISSING, prepared.missing_share))
    return found


def _are_counts(prepared: Prepared, totals: Array) -> bool:
    """Intensities can be whole numbers too, but they are large, and none is a few units."""
    assert prepared.source is not None
    raw = prepared.source.table
    if raw.format in ("salmon", "maxquant") or (totals != totals.round()).any():
        return raw.format == "salmon"
    is_per_million = prepared.preparation.options.get("transform") == "logcpm"
    if is_per_million or totals.mean() < _LARGE_CELL * raw.shape[1]:
        return True
    cells = as_operator(raw.values).take_rows(slice(0, _FEWEST_SAMPLES))
    return bool(((cells > 0) & (cells <= _FEW_UNITS)).any())


def is_normalised(fit: Result) -> bool:
    """Whether the analysis was meant to be rid of the samples' totals."""
    options = {} if fit.preparation is None else fit.preparation.options
    is_relative = "normalize" in options or options.get("transform") in _NORMALISING
    return is_relative or fit.method in ("ca", "pcoa", "mds")


def normalising_share(fit: Result, scores: Array, loadings: Array) -> float:
    """How much of an axis is what normalising left behind, where that is much.

    Shallow samples keep more zeros, and an error in a sample's total shifts all its logs alike.
    """
    if not is_normalised(fit):
        return 0.0
    shift = loadings.sum() ** 2 / len(loadings)
    shares = [shift if shift >= np.clip(_BEYOND_CHANCE / len(loadings), PARTLY, MOSTLY) else 0.0]
    for variable in technical_variables(fit) if scores.size else ():
        if variable.name == DEPTH and variable.values.std() > _UNEVEN_DEPTH:
            result = follows(scores, variable)
            shares += [result.r2[0]] if result.p[0] < SURE and result.r2[0] > _LARGELY else []
    return float(max(shares))


def follows(scores: Array, technical: Variable, within: Variable | None = None) -> Comparison:
    """How far each axis is a curve in a technical variable, overall or within groups."""
    rows = some_of(technical.rows if within is None else within.rows)
    groups = np.zeros(len(rows), np.intp) if within is None else within.codes(rows)
    values = technical.values[rows] - technical.values[rows].mean()
    return compare(scores, Model(groups), Model(groups, np.c_[values, values**2]), rows)


def owner(axis: Array) -> tuple[int, float]:
    """The sample or feature with the largest share of an axis, and that share."""
    squares = axis**2
    largest = int(squares.argmax())
    return largest, float(squares[largest] / squares.sum())


def horseshoe(first: Array, second: Array) -> float | None:
    """The R² of the second axis on a parabola in the first, if the samples form such an arch."""
    n = len(first)
    if n < _FEWEST_FOR_SHAPE:
        return None
    # Without the outliers that set them, the two axes can be correlated. A slope is no arch.
    common, second = Model.common(n), Model.common(n, first).residuals(second[:, None])
    arch = compare(second, common, Model.common(n, np.c_[first, first**2]))
    if arch.r2[0] < _ARCH or arch.p[0] > 0.001:
        return None
    # Any two or three clusters lie on a parabola too.
    ordered = np.sort(first)
    gaps = np.diff(ordered)
    at_gaps = np.sort(ordered[np.argsort(gaps)[-2:]])
    in_thirds = np.linspace(ordered[0], ordered[-1], 4)[1:3]
    in_middle = np.mean(np.searchsorted(in_thirds, first) == 1)
    if gaps.max() > _WIDEST_GAP * np.ptp(first) or in_middle < _LEAST_IN_THE_MIDDLE:
        return None
    for cuts in (at_gaps, in_thirds):
        clusters = compare(second, common, Model(np.searchsorted(cuts, first)), guarded=False)
        if 1 - arch.r2[0] > 0.8 * (1 - clusters.r2[0]):
            return None
    return float(arch.r2[0])
