"""Normalisation and the transforms, which are one sweep over the cells: scale a row, then bend."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ordina.errors import InputError
from ordina.linalg.storage import Array, ByRow, map_cells
from ordina.prepare.cells import densified, fill_where, rewritten
from ordina.prepare.draft import SAMPLES, Draft
from ordina.prepare.libraries import (
    Libraries,
    fit_libraries,
    geometric_mean,
    log_of_positives,
    positive_totals,
)
from ordina.prepare.options import split_number
from ordina.prepare.pseudocounts import LARGEST_FIRST_COUNT, clr_pseudocount, log2_pseudocount
from ordina.table import Table
from ordina.table.stored import stored
from ordina.text import counted, listed

OF_COMPOSITIONS = ("relative", "hellinger", "clr", "rclr")

_IGNORE_DEPTH = ("relative", "hellinger", "rclr")
_LOST_BESIDE_ONE = 1e-3
_NORMALIZED = {
    "total": "each sample scaled to a total of {:,.10g}",
    "median-total": "each sample scaled to the median total ({:,.10g})",
    "median-ratio": "median-ratio normalisation",
    "tmm": "TMM normalisation",
}
_TRANSFORMED = {
    "log2": "log2(x + {:g})",
    "log1p": "ln(x + 1)",
    "logcpm": "log2(CPM + 1)",
    "relative": "relative abundances",
    "hellinger": "Hellinger transform",
    "clr": "centred log-ratio transform (pseudocount {:g})",
    "rclr": "robust centred log-ratio transform",
}


@stored("transform")
@dataclass(frozen=True)
class Transform:
    name: str | None
    libraries: Libraries | None = None
    target: float = 1.0
    """The size that `libraries` brings each sample to."""
    pseudocount: float = 1.0
    blanks_zeros: bool = False
    """Whether a log with no pseudocount takes zeros as missing, instead of refusing them."""

    @property
    def mixes_features(self) -> bool:
        return self.libraries is not None or self.name in OF_COMPOSITIONS

    def apply(self, draft: Draft, sizes: Array | None = None) -> None:
        _require_amounts(draft, self.name)
        has_missing = draft.has_missing()
        factors = None
        if self.libraries is not None:
            factors = self.target / (self.libraries.sizes(draft) if sizes is None else sizes)
        elif self.name == "rclr":
            factors = 1 / _geometric_means_of_positives(draft)
        values = draft.table.values
        if self.name in ("log2", "clr") and not self.pseudocount:
            has_missing |= self._meets_zeros(draft)
            values = densified(values)
        draft.set_values(map_cells(values, rewritten, self._bend, ByRow(factors)), has_missing)

        # Logs are taken of 1 + x / pseudocount, which keeps zeros. The operator does the rest.
        if self.name == "clr":
            missing = draft.margin(SAMPLES).missing if has_missing else 0
            observed = np.maximum(draft.table.shape[1] - missing, 1)
            draft.operator = draft.operator.minus(rows=draft.totals() / observed)
        elif self.name == "log2" and self.pseudocount not in (0, 1):
            offset = np.full(draft.table.shape[1], -math.log2(self.pseudocount))
            draft.operator = draft.operator.minus(columns=offset)

    def halved(self, values: Array) -> Array:
        """What these transformed values would be for half the amounts."""
        match self.name:
            case "log2" | "logcpm":
                return np.logaddexp2(values, math.log2(self.pseudocount or 2.0**-1000)) - 1
            case "log1p":
                return np.logaddexp(values, 0) - math.log(2)
            case "clr" | "rclr":
                return values - math.log(2)
        return values / (math.sqrt(2) if self.name == "hellinger" else 2)

    def _bend(self, cells: Array, factors: Array | None) -> None:
        if factors is not None:
            cells *= factors
        if self.name == "hellinger":
            np.sqrt(cells, out=cells)
        elif self.name == "rclr":
            log_of_positives(cells)
        elif self.name not in (None, "relative"):
            self._take_logs(cells)

    def _take_logs(self, cells: Array) -> None:
        if not self.pseudocount:
            fill_where(cells, cells == 0, np.nan)
            np.log(cells, out=cells)
        elif self.pseudocount == 1:
            _log_of_one_plus(cells)
        else:
            _log_of_one_plus(np.divide(cells, self.pseudocount, out=cells))
        if self.name in ("log2", "logcpm"):
            cells *= 1 / math.log(2)

    def _meets_zeros(self, draft: Draft) -> bool:
        zeros = draft.zeros_by_sample()
        if zeros.any() and not self.blanks_zeros:
            raise InputError(
                f"Zero has no logarithm, and there are {counted(int(zeros.sum()), 'zero')} in the "
                f"samples {listed(draft.table.samples[zeros > 0])}. Fit with a pseudocount, such "
                f"as transform='{self.name}+1' for counts, or with zeros='missing' if they stand "
                "for no measurement."
            )
        if zeros.any():
            draft.notes.append(
                f"Took {counted(int(zeros.sum()), 'zero')} as missing for the log, as all other "
                f"values are over {LARGEST_FIRST_COUNT}. transform='log2+1' would keep them."
            )
        return bool(zeros.any())


def fit_transform(draft: Draft, normalize: str | None, transform: str | None) -> Transform:
    name, pseudocount = split_number(transform, "+")
    method, total = split_number(normalize, "=")
    _require_amounts(draft, name)
    if method and name in _IGNORE_DEPTH:
        draft.notes.append(f"Left out the {method} normalisation, which {name} would undo.")
        method = None

    libraries, sizes, target = None, None, 1.0
    if method or name in ("logcpm", "relative", "hellinger"):
        libraries, sizes = fit_libraries(draft, method or "total")
        target = 1e6 if name == "logcpm" else _target(method, total, positive_totals(draft))
    if method:
        draft.phrases.append(_NORMALIZED[method].format(target))

    blanks_zeros, notes = False, list[str]()
    if pseudocount is None and name == "log2":
        pseudocount, notes = log2_pseudocount(draft)
        blanks_zeros = not pseudocount and bool(draft.zeros_by_sample().any())
    elif pseudocount is None and name == "clr":
        pseudocount, notes = clr_pseudocount(draft, 1.0 if sizes is None else target / sizes)
    draft.notes += notes
    step = Transform(
        name, libraries, target, 1.0 if pseudocount is None else pseudocount, blanks_zeros
    )
    step.apply(draft, sizes)
    draft.steps.append(step)
    if name:
        draft.phrases.append(_TRANSFORMED[name].format(pseudocount).replace(" + 0)", ")"))
    return step


def _log_of_one_plus(cells: Array) -> None:
    """In place. NumPy's log1p takes thrice as long as its log, and only tiny values need it."""
    tiny = (cells < _LOST_BESIDE_ONE) & (cells > 0)
    exact = np.log1p(cells[tiny]) if tiny.any() else None
    cells += 1
    np.log(cells, out=cells)
    if exact is not None:
        cells[tiny] = exact


def _target(method: str | None, total: float | None, totals: Array) -> float:
    if method == "median-total":
        return float(np.median(totals))
    return geometric_mean(totals) if method in ("median-ratio", "tmm") else total or 1.0


def _require_amounts(draft: Draft, name: str | None) -> None:
    draft.require_within(
        f"The {name} transform" if name else "Normalisation",
        np.inf,
        "Give the raw amounts, or leave it out if the table is already logged or centred.",
    )
    if name in ("clr", "rclr"):
        positive_totals(draft)


def _geometric_means_of_positives(draft: Draft) -> Array:
    logs = Draft(Table(map_cells(draft.table.values, rewritten, log_of_positives)))
    return np.exp(logs.totals() / draft.margin(SAMPLES).nonzero)
