"""Principal coordinates analysis, also called classical MDS."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from ordina.errors import ConvergenceError, InputError, require_choice
from ordina.linalg.solve import top_eigenpairs
from ordina.linalg.storage import Array
from ordina.linalg.threads import serial_blas
from ordina.methods.distances.anchors import SAME_SAMPLE, GivenAnchors, MeasuredAnchors
from ordina.methods.distances.source import Request, Source, gather
from ordina.methods.gram import (
    Gram,
    GramMap,
    exact_axes,
    gram_of_distances,
    inner_products,
    landmark_axes,
)
from ordina.prepare import PrepareOptions
from ordina.result import Result
from ordina.result.checks import AtMost
from ordina.table.stored import stored

if TYPE_CHECKING:
    from ordina.linalg.operator import Operator

CORRECTIONS = ("lingoes", "cailliez")

_MOST_NEWTON_STEPS = 50


@stored("pcoa_correction")
@dataclass(frozen=True)
class Correction:
    """What is added to the distance between any two samples: d² + 2·lingoes, or d + cailliez."""

    lingoes: float = 0.0
    cailliez: float = 0.0

    def gram(self, square: Array) -> Gram:
        return gram_of_distances(square, self._inner_products)

    def rows(self, distances: Array) -> Array:
        """Inner products of new samples. One at no distance from an anchor is that anchor."""
        products = self._inner_products(distances)
        if self.lingoes or self.cailliez:
            nearest = np.arange(len(distances)), distances.argmin(axis=1)
            products[nearest] *= distances[nearest] > SAME_SAMPLE * distances.max(axis=1)
        return products

    def _inner_products(self, distances: Array) -> Array:
        products = inner_products(distances + self.cailliez if self.cailliez else distances)
        if self.lingoes:
            products -= self.lingoes
        return products


@stored("pcoa_map")
@dataclass(frozen=True, eq=False)
class PcoaMap:
    anchors: MeasuredAnchors | GivenAnchors
    correction: Correction
    axes: GramMap

    @property
    def unplaceable(self) -> str:
        return self.anchors.unplaceable

    def place(self, samples: Operator) -> Array:
        return self.anchors.place(
            samples, lambda n, rows: self.axes.place(n, lambda r: self.correction.rows(rows(r)))
        )

    def rebuild(self, scores: Array) -> Array:
        raise InputError("PCoA knows only distances, so it cannot rebuild the table. Use pca.")


def pcoa(
    data: Any,
    n_components: int | None = None,
    *,
    distance: str | None = None,
    tree: Any = None,
    pseudocount: float | None = None,
    correction: str | None = None,
    landmarks: int | None = None,
    metadata: pd.DataFrame | None = None,
    tol: float | None = None,
    seed: int = 0,
    **options: Unpack[PrepareOptions],
) -> Result:
    """The axes that best keep the distances: the largest eigenvalues of the centred −d²/2.

    `data` is a Distances, or a table to be prepared and measured by `distance`. `correction`
    (lingoes or cailliez) removes negative eigenvalues. `landmarks` approximates the fit from so
    many samples, for tables too long for an n × n matrix.
    """
    if correction is not None:
        correction = require_choice("correction", correction, CORRECTIONS)
    request = Request(distance, tree, pseudocount, metadata, landmarks, seed, dict(options))
    with serial_blas():
        source = gather(data, request, "PCoA", bytes_per_cell=40 if n_components is None else 2)
    return _fit(source, n_components, correction, tol, seed)


def _fit(
    source: Source, n_components: int | None, correction: str | None, tol: float | None, seed: int
) -> Result:
    square = source.among_anchors.values
    if n_components is not None:
        count = source.require_axes(n_components)
        n_components = AtMost(count) if isinstance(n_components, AtMost) else count

    is_euclidean = source.measured is not None and source.measured.metric.is_euclidean
    added = Correction()
    if correction and not is_euclidean:
        added = Correction(**{correction: _least_constant(square, correction, seed)})
    solve = exact_axes
    if source.has_landmarks:
        solve = partial(
            landmark_axes,
            n_samples=len(source.samples),
            to_landmarks=lambda rows: added.rows(source.to_anchors(rows)),
        )
    definite = is_euclidean or correction is not None
    axes = solve(
        added.gram(square), n_components=n_components, definite=definite, tol=tol, seed=seed
    )

    constant = added.lingoes + added.cailliez
    notes = [*source.notes, *_notes(correction, constant, axes.negative_share)]
    details = {"negative_share": axes.negative_share, "positive_sum": axes.positive_sum}
    return Result(
        method="pcoa",
        mapping=PcoaMap(source.anchors, added, axes.map),
        settings={**source.settings(), "correction": correction, "seed": seed},
        details=details | ({"constant": constant} if correction else {}),
        **axes.fields("PCo", source.samples, notes),
        **source.fields(),
    )


@serial_blas()
def _least_constant(square: Array, correction: str, seed: int) -> float:
    """The least constant that leaves no negative eigenvalue.

    With B and H the centred d²/2 and d, Lingoes' is B's largest eigenvalue. Cailliez's is the c at
    which that of B + cH falls to c²/2. Solving this along the current eigenvector never overshoots
    and converges quadratically, with no need for the usual unsymmetric matrix of twice the size.
    """

    def b_plus_ch(c: float, distances: Array) -> Array:
        return distances * (distances / 2 + c)

    constant = 0.0
    for _ in range(_MOST_NEWTON_STEPS):
        gram = gram_of_distances(square, partial(b_plus_ch, constant))
        top = top_eigenpairs(gram, 1, seed=seed)
        value = float(top.values[0]) * gram.unit
        if not constant and value <= gram.rounding:
            return 0.0
        if correction == "lingoes":
            return value
        vector = top.vectors[:, 0]
        slope = float(vector @ square @ vector) - constant
        excess = value - constant**2 / 2
        step = 2 * excess / (np.sqrt(slope**2 + 2 * excess) - slope)
        constant += step
        if abs(step) < 1e-7 * constant:
            return constant
    raise ConvergenceError("Cailliez's constant did not converge. Use correction='lingoes'.")


def _notes(correction: str | None, constant: float, negative_share: float) -> list[str]:
    if correction and not constant:
        return ["There are no negative eigenvalues, so the distances needed no correction."]
    if correction == "lingoes":
        return [f"The Lingoes correction added 2 × {constant:.4g} to every squared distance."]
    if correction == "cailliez":
        return [f"The Cailliez correction added {constant:.4g} to every distance."]
    if not negative_share:
        return []
    share = f"{negative_share:.1%}" if negative_share >= 0.001 else "under 0.1%"
    return [
        f"Explained shares are of the positive eigenvalues' sum. The negative eigenvalues come to "
        f"{share} of it; correction= lingoes or cailliez (--correction) removes them."
    ]
