"""The kernel matrix of the anchors, computed from a table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import iadd
from typing import Any

import numpy as np

from ordina.errors import InputError
from ordina.linalg.operator import Operator
from ordina.linalg.solve import require_squarable
from ordina.linalg.storage import Array, is_sparse
from ordina.linalg.threads import parallel_map, shares, thread_count
from ordina.methods.gram import WORTH_COMPILING, Gram
from ordina.methods.kpca.kernels import Kernel
from ordina.methods.kpca.mapping import NARROW, compare, copy_anchors
from ordina.prepare import Prepared
from ordina.text import listed

_MEDIAN_SAMPLES = 600
_LONGEST_REACH = 1e9  # of γ‖x‖², whose rounding error goes into the RBF's exponent


@dataclass(frozen=True)
class KernelMatrix:
    kernel: Kernel
    gram: Gram
    anchors: Operator | Array
    """For a given kernel, the anchors' columns."""
    to_anchors: Callable[[slice], Array]
    """Rows of the kernel between all samples and the anchors."""
    notes: tuple[str, ...] = ()


def computed_kernel(prepared: Prepared, chosen: Array | None, kernel: Kernel) -> KernelMatrix:
    """The kernel of the prepared samples, or of the `chosen` ones."""
    samples = prepared.operator
    anchors = copy_anchors(samples, chosen)
    with np.errstate(over="ignore", invalid="ignore"):
        products = _inner_products(anchors) if samples.shape[1] > NARROW else None
        squares = anchors.row_squares() if products is None else products.diagonal().clip(0)
        lengths = squares if chosen is None else samples.row_squares()
    if lengths.any():
        require_squarable(lengths.max() ** 0.5, "values")
    if kernel.name == "cosine" and (empty := lengths <= 0).any():
        raise InputError(
            "The cosine kernel needs a direction, but every value is zero in "
            f"{listed(prepared.table.samples[empty])}. Exclude them, or choose another kernel."
        )

    notes: tuple[str, ...] = ()
    if kernel.gamma is None and "gamma" in kernel.settings:
        kernel, notes = _with_default_gamma(kernel, anchors, squares, products)
    _require_in_range(kernel, anchors, squares)

    if products is None:
        gram = _from_factors(kernel, anchors.values, squares)
    else:
        gram = Gram(
            len(squares), lambda r, c: kernel.of_products(products[r, c], squares[r], squares[c])
        )
    return KernelMatrix(kernel, gram, anchors, partial(compare, kernel, anchors, samples), notes)


def _inner_products(anchors: Operator) -> Array:
    """Where there are features to spare, each thread takes its own: no pair is then done twice."""
    points, (n, p) = anchors.values, anchors.shape
    if is_sparse(points) or p < n * thread_count():
        return anchors.T.gram()
    parts = parallel_map(lambda span: points[:, span] @ points[:, span].T, shares(p))
    return reduce(iadd, parts)


def _from_factors(kernel: Kernel, points: Array, squares: Array) -> Gram:
    link: Callable[[Array], Array] = kernel.link
    if kernel.name == "rbf" and len(points) >= WORTH_COMPILING:
        from ordina.methods.kpca.exponential import exp_in_place as link

    def tile(factors: Sequence[Array], rows: slice, columns: slice, out: Any = None) -> Array:
        return link(np.matmul(factors[0][rows], factors[1][:, columns], out=out))

    factors = kernel.factors(points, squares)
    reach = (kernel.gamma or 0) * squares
    # Outside this range, float32 exponents lose the differences between samples, or underflow.
    suits_single = kernel.name == "rbf" and reach.mean() > 0.02 and reach.max() < 20
    rough = partial(tile, [part.astype(np.float32) for part in factors]) if suits_single else None
    return Gram(len(points), partial(tile, factors), rough)


def _with_default_gamma(
    kernel: Kernel, anchors: Operator, squares: Array, products: Array | None
) -> tuple[Kernel, tuple[str]]:
    if not squares.any():
        raise InputError("The samples do not differ, so there are no axes to find.")
    if kernel.name != "rbf":
        gamma = 1 / float(squares.mean())
        note = f"Took gamma = {gamma:.4g}: one over the samples' mean squared length."
        return replace(kernel, gamma=gamma), (note,)

    # Evenly spaced by distance from the centre, so that the samples' order does not matter.
    n_used = min(len(squares), _MEDIAN_SAMPLES)
    some = np.argsort(squares)[(2 * np.arange(n_used) + 1) * len(squares) // (2 * n_used)]
    if products is None:
        gaps = anchors.values[some] @ anchors.values[some].T
    else:
        gaps = products[np.ix_(some, some)]
    gaps *= -2
    gaps += squares[some]
    gaps += squares[some, None]
    # Below the diagonal the row's sample is the longer one, and sets the rounding of duplicates.
    gaps = gaps[np.tri(n_used, k=-1, dtype=bool) & (gaps > 1e-12 * squares[some, None])]
    width = float(np.sqrt(_middle(gaps) if len(gaps) else squares.max()).mean())
    gamma = 0.5 / width**2
    among = "samples" if n_used == len(squares) else f"{n_used} of the samples"
    note = (
        f"Took the kernel's width to be the median distance between {among}, {width:.4g}, which "
        f"gives gamma = {gamma:.4g}."
    )
    return replace(kernel, gamma=gamma), (note,)


def _middle(values: Array) -> Array:
    """The two values that a median averages. np.median takes ten times as long."""
    half = len(values) // 2
    values.partition(half)
    return np.array([values[: len(values) - half].max(), values[half]])


def _require_in_range(kernel: Kernel, anchors: Operator, squares: Array) -> None:
    """Refuse parameters under which float64 cannot tell the samples apart."""
    reach = (kernel.gamma or 1) * squares.max()
    if kernel.name == "rbf" and reach > _LONGEST_REACH:
        fault = "is too narrow beside the samples' spread to be computed"
    elif kernel.name == "polynomial" and reach + abs(kernel.coef0) > 1e150 ** (1 / kernel.degree):
        fault = f"overflows at degree {kernel.degree}"
    elif kernel.name == "sigmoid" and not np.ptp(compare(kernel, anchors, anchors, slice(0, 2))):
        fault = "is saturated: it has one value for every pair of samples"
    else:
        return
    raise InputError(
        f"With gamma = {kernel.gamma:.4g}, the {kernel.name} kernel {fault}. Lower gamma, or "
        "scale the table and exclude its far outliers."
    )
