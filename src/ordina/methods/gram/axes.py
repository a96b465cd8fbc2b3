"""The positive axes of a Gram matrix, exact or from landmarks, and the placing of new samples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError, require_count
from ordina.linalg.memory import require_memory
from ordina.linalg.planner import few_of
from ordina.linalg.solve import axis_signs, top_eigenpairs
from ordina.linalg.solve.eigen import Eigenpairs, checked_tol
from ordina.linalg.storage import Array
from ordina.linalg.threads import THREADED_EIGH_SIDE, chunks, parallel_map, serial_blas
from ordina.methods.gram.matrix import SMALL, Gram, centred
from ordina.methods.gram.spectrum import estimate_negative_sum, whole_spectrum
from ordina.result import Solver, axis_names
from ordina.result.notes import shortfall_notes, tie_notes
from ordina.table.stored import stored

_TINY = 250  # samples: up to here all eigenvalues cost less than iterating for a few
_CELLS_AT_ONCE = 1 << 21
_SOURCE = "Counting positive eigenvalues alone, the matrix"


@stored("gram_map")
@dataclass(frozen=True)
class GramMap:
    """Gower's formula for adding a point."""

    weights: Array
    """Anchors × axes. The anchors are the fitted samples, or the landmarks."""
    offset: Array

    def place(self, n_samples: int, to_anchors: Callable[[slice], Array]) -> Array:
        """Scores of samples whose rows of K against the anchors `to_anchors` gives, in blocks."""
        blocks = chunks(n_samples, _CELLS_AT_ONCE // len(self.weights))

        def of_block(rows: slice) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):  # such rows are refused by name
                return to_anchors(rows) @ self.weights

        return np.concatenate(parallel_map(of_block, blocks)) - self.offset


@dataclass(frozen=True)
class Axes:
    """The axes with a positive eigenvalue."""

    eigenvalues: Array
    scores: Array
    map: GramMap
    solver: Solver
    tied: Sequence[Sequence[int]]
    positive_sum: float
    negative_share: float
    """The size of the negative eigenvalues' sum, over `positive_sum`."""
    notes: tuple[str, ...] = ()

    def fields(self, prefix: str, samples: pd.Index, notes: Sequence[str]) -> dict[str, Any]:
        """The fields of a Result that the axes settle. `notes` come before their own."""
        names = axis_names(prefix, len(self.eigenvalues))
        return {
            "scores": pd.DataFrame(self.scores, samples, names),
            "eigenvalues": pd.Series(self.eigenvalues, names, name="eigenvalue"),
            "explained": pd.Series(self.eigenvalues / self.positive_sum, names, name="explained"),
            "solver": self.solver,
            "notes": (*notes, *self.notes, *tie_notes(self.tied, names)),
        }


def exact_axes(
    gram: Gram,
    n_components: int | None,
    *,
    definite: bool = False,
    tol: float | None = None,
    seed: int = 0,
) -> Axes:
    """The leading positive axes, or all. `definite` promises that no eigenvalue is negative."""
    tol, k = checked_tol(tol), n_components or gram.size
    is_direct = k == gram.size or gram.size <= (_TINY if definite else SMALL)
    # LAPACK wants its threads for a large matrix. Otherwise they would only spin beside ordina's.
    is_lapack_bound = gram.size > THREADED_EIGH_SIDE and (is_direct or not few_of(gram.size, k))
    with nullcontext() if is_lapack_bound else serial_blas():
        if is_direct:
            found, every = whole_spectrum(gram.dense(), k)
        else:
            found, every = top_eigenpairs(gram, k, tol=tol, seed=seed), None
        return _positive_axes(gram, found, every, n_components, definite, seed)


def _positive_axes(
    gram: Gram,
    found: Eigenpairs,
    every: Array | None,
    n_components: int | None,
    definite: bool,
    seed: int,
) -> Axes:
    """`every` is all the eigenvalues, where they are known."""
    values = found.values * gram.unit
    floor = gram.rounding + 16 * np.finfo(float).eps * np.abs(values).max()
    kept = int((values > floor).sum())
    if not kept:
        raise InputError("No axis has a positive eigenvalue: the samples do not differ.")
    weights = centred(found.vectors[:, :kept]) / np.sqrt(values[:kept])
    # Scores come from the placing formula, so that a fitted sample is placed on its own score.
    scores = found.images[:, :kept] * (gram.unit / np.sqrt(values[:kept]))
    signs = axis_signs(scores)
    weights *= signs

    notes, negative = [], 0.0
    if not definite and every is not None:
        negative = -float(every[every < -floor / gram.unit].sum()) * gram.unit
    elif not definite:
        negative = estimate_negative_sum(gram.size, gram.times32, seed) * gram.unit
        notes.append(
            f"With more than {SMALL:,} samples the sum of the positive eigenvalues is "
            "estimated, so the explained shares are approximate. The axes are exact."
        )
    positive = max(gram.trace() + negative, float(values[:kept].sum()))
    return Axes(
        values[:kept],
        scores * signs,
        GramMap(weights, gram.means @ weights),
        Solver(found.route, found.reason, found.residual),
        [group for group in found.tied if min(group) < kept],
        positive,
        max(positive - gram.trace(), 0.0) / positive if negative else 0.0,
        (*shortfall_notes(kept, n_components, _SOURCE), *notes),
    )


def choose_landmarks(n_samples: int, landmarks: int | None, seed: int) -> Array | None:
    """The positions of randomly drawn landmarks; None if all samples are to be used."""
    if landmarks is None or require_count("landmarks", landmarks, 3) >= n_samples:
        return None
    return np.sort(np.random.default_rng(seed).choice(n_samples, landmarks, replace=False))


def landmark_axes(
    gram: Gram,
    n_samples: int,
    to_landmarks: Callable[[slice], Array],
    n_components: int | None,
    *,
    definite: bool = False,
    tol: float | None = None,
    seed: int = 0,
) -> Axes:
    """Nyström's approximation, from the landmarks' own `gram` and every sample's row against them.

    All samples are placed on a generous number of the landmarks' axes, and the principal axes are
    then those of all samples.
    """
    spare = None if n_components is None else min(2 * n_components + 10, gram.size - 1)
    inner = exact_axes(gram, spare, definite=definite, tol=tol, seed=seed)
    require_memory(24 * n_samples * len(inner.eigenvalues), "Placing the samples", "Ask for fewer.")
    placed = inner.map.place(n_samples, to_landmarks)
    centre = placed.mean(axis=0)
    placed -= centre
    turned = top_eigenpairs(placed.T @ placed, None)
    turn = turned.vectors[:, :n_components]
    turn = turn * axis_signs(placed @ turn)
    scaled_up = inner.positive_sum * (n_samples - 1) / (gram.size - 1)
    note = (
        f"The axes are approximate: they come from {gram.size:,} landmarks, drawn at random from "
        f"the {n_samples:,} samples."
    )
    return replace(
        inner,
        eigenvalues=turned.values[:n_components],
        scores=placed @ turn,
        map=GramMap(inner.map.weights @ turn, (inner.map.offset + centre) @ turn),
        tied=(),
        positive_sum=max(scaled_up, float(turned.values.sum())),
        notes=(note, *shortfall_notes(turn.shape[1], n_components, _SOURCE)),
    )
