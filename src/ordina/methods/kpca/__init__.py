"""Kernel PCA: principal components of the samples' similarities."""

from __future__ import annotations

from typing import Any, Unpack

import numpy as np

from ordina.errors import require_count
from ordina.linalg.memory import require_memory
from ordina.linalg.threads import serial_blas
from ordina.methods.gram import USE_LANDMARKS, Axes, choose_landmarks, exact_axes, landmark_axes
from ordina.methods.kpca.given import given_kernel, prepare_given
from ordina.methods.kpca.kernels import Kernel
from ordina.methods.kpca.mapping import NARROW, GivenKernelMap, KernelMap
from ordina.methods.kpca.matrices import computed_kernel
from ordina.prepare import PrepareOptions, prepare
from ordina.result import Data, Result
from ordina.result.checks import AtMost, require_components
from ordina.result.notes import shortfall_notes


def kpca(
    data: Any,
    n_components: int | None = None,
    *,
    kernel: str = "rbf",
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1.0,
    landmarks: int | None = None,
    tol: float | None = None,
    seed: int = 0,
    **options: Unpack[PrepareOptions],
) -> Result:
    """Kernel PCA; without `n_components`, every axis with a positive eigenvalue.

    `kernel` is "rbf", "polynomial", "linear", "cosine", "sigmoid", or "precomputed" where `data`
    is the square kernel matrix. Without `gamma`, the RBF's width is the median distance between
    samples. `landmarks=N` approximates the axes from N random samples.
    """
    seed = require_count("seed", seed, 0)
    chosen_kernel = Kernel.checked(kernel, gamma, degree, coef0)
    is_given = chosen_kernel.name == "precomputed"
    if is_given:
        prepared = prepare_given(data, options)
    else:
        prepared = prepare(data, centre=chosen_kernel.ignores_offsets, **options)
    n_samples, n_features = prepared.operator.shape
    chosen = choose_landmarks(n_samples, landmarks, seed)
    size, noun = (n_samples, "samples") if chosen is None else (len(chosen), "landmarks")
    asked = require_components(n_components, size - 1, f"there are {size:,} {noun}")
    # Iterating towards eigenvalues of zero is slow, so they are not asked for.
    most = AtMost(min(asked, chosen_kernel.most_axes(n_features)))
    k = None if n_components is None and most == size - 1 else most
    _require_room(size, k, keeps_products=n_features > NARROW and not is_given)

    with serial_blas():
        matrix = (given_kernel if is_given else computed_kernel)(prepared, chosen, chosen_kernel)
    how: dict[str, Any] = {"definite": chosen_kernel.is_definite, "tol": tol, "seed": seed}
    if chosen is None:
        axes = exact_axes(matrix.gram, k, **how)
    else:
        axes = landmark_axes(matrix.gram, n_samples, matrix.to_anchors, k, **how)

    notes = [*prepared.notes, *matrix.notes, *_notes(axes, n_components)]
    if isinstance(matrix.anchors, np.ndarray):
        mapping: GivenKernelMap | KernelMap = GivenKernelMap(matrix.anchors, axes.map)
    else:
        anchor_scores = axes.scores.copy() if chosen is None else axes.scores[chosen]
        mapping = KernelMap(matrix.kernel, matrix.anchors, anchor_scores, axes.map)
    approximate = {} if chosen is None else {"landmarks": size}
    return Result(
        method="kpca",
        mapping=mapping,
        preparation=prepared.preparation,
        settings={**matrix.kernel.settings, **approximate, "seed": seed},
        details={"negative_share": axes.negative_share},
        data=Data(None if is_given else prepared, metadata=prepared.table.metadata),
        **axes.fields("KPC", prepared.table.samples, notes),
    )


def _notes(axes: Axes, wanted: int | None) -> list[str]:
    notes = list(shortfall_notes(len(axes.eigenvalues), wanted, "The kernel"))
    if axes.negative_share:
        notes.append(
            f"The kernel has negative eigenvalues, which sum to {100 * axes.negative_share:.3g}% "
            "of the positive ones. Only the positive axes are given."
        )
    return notes


def _require_room(size: int, n_components: int | None, keeps_products: bool) -> None:
    """Refuse at once what the slow steps would only refuse when they get there."""
    wants_most = n_components is None or 8 * n_components > size
    bytes_per_pair = (32 if wants_most else 2) + 8 * keeps_products
    way_out = ("Ask for a few axes only. " if wants_most else "") + USE_LANDMARKS
    require_memory(bytes_per_pair * size**2, f"Kernel PCA of {size:,} samples", way_out)
