"""Sums of squares from distances, and their permutation tests."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from itertools import product
from math import log
from typing import Any

import numpy as np

from ordina.interpret.permanova.arrangements import Arrangements, is_listable
from ordina.interpret.permanova.design import (
    Model,
    Term,
    Untestable,
    combined,
    first_of_each,
    indicators,
)
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map
from ordina.methods.gram import Gram

_TIED = 1e-10  # in shares of a sum of squares: rounding must not break a tie with the observed F
_CELLS_IN_CACHE = 50_000
_LEAST_COLUMNS = 256  # of a product, to repay making the tiles again
_WORTH_COMPILING = 3e9  # multiplications
_WORTH_A_KERNEL = 2e8  # the same, once Numba is loaded


@dataclass(frozen=True)
class Plan:
    permutations: int
    marginal: bool
    seed: int


def run_test(
    gram: Gram,
    terms: list[Term],
    plan: Plan,
    strata: Array | None = None,
    subjects: Array | None = None,
    units: str = "sample",
) -> list[dict[str, Any]]:
    """A row of figures for each tested term. The means of `subjects` are taken out first."""
    model = Model.of(terms, plan.marginal, subjects, units)
    observed = (model.basis * gram.times(model.basis)).sum(axis=0, keepdims=True) * gram.unit
    total = gram.trace()
    if subjects is not None:
        total -= gram.quadratic(indicators(subjects) / np.sqrt(np.bincount(subjects))).sum()
    if total <= gram.rounding:
        raise Untestable(f"the {units}s that {terms[0].name} compares do not differ")

    def sums(by_column: Array) -> tuple[Array, Array]:
        explained = np.column_stack([by_column[:, span].sum(axis=1) for span in model.spans])
        return explained, total - by_column[:, : model.rank].sum(axis=1, keepdims=True)

    def statistic(by_column: Array) -> Array:
        """It rises with F, and stays finite where nothing is left over."""
        explained, residual = sums(by_column)
        return explained / np.maximum(explained + residual, _TIED * total)

    labels = combined(*(term.labels for term in terms), *([] if subjects is None else [subjects]))
    arrangements = Arrangements.of(labels, strata, plan.permutations, plan.seed)
    by_label = model.basis[first_of_each(labels)]
    is_one_way = len(terms) == 1 and terms[0].is_category and subjects is None
    work = gram.size**2 * model.rank * plan.permutations
    if is_one_way and work > (_WORTH_A_KERNEL if "numba" in sys.modules else _WORTH_COMPILING):
        permuted = _one_way_sums(gram, arrangements, by_label, observed.sum())[:, None]
    else:
        permuted = np.concatenate([_column_sums(gram, by_label, b) for b in arrangements.batches()])

    (explained,), ((residual,),) = sums(observed)
    rows = []
    for number, (term, span) in enumerate(zip(terms, model.spans, strict=True)):
        if not term.is_tested:
            continue
        df = span.stop - span.start
        noise = residual / model.residual_df
        f = explained[number] / df / noise if abs(residual) > _TIED * total else np.inf
        if subjects is not None and df == 1 and not term.is_category:
            figures = _reverse_trends(gram, model.basis[:, span], subjects, plan)
        else:
            found, seen = statistic(permuted)[:, number], statistic(observed)[0, number]
            figures = _p_values(found, seen, arrangements.are_listed)
        if term.is_category:
            figures |= _dispersion(gram, term.labels)
        rows.append({"term": term.name, "df": df, "ss": explained[number], "f": f, **figures})
    return rows


def _p_values(permuted: Array, observed: float, are_listed: bool) -> dict[str, Any]:
    extra = 0 if are_listed else 1  # a draw does not hold the observed arrangement
    count = len(permuted) + extra
    best = np.sum(permuted >= permuted.max() - _TIED) if are_listed else 1
    p = (np.sum(permuted >= observed - _TIED) + extra) / count
    return {"p": p, "least_p": best / count, "exact": are_listed}


def _column_sums(gram: Gram, by_label: Array, batch: Array) -> Array:
    """Arrangements × columns of the model: many permutations are one matrix product."""

    def of_part(part: slice) -> Array:
        columns = by_label.take(batch[part].T, axis=0).reshape(gram.size, -1)
        return gram.quadratic(columns).reshape(-1, by_label.shape[1])

    n_columns = max(_LEAST_COLUMNS, _CELLS_IN_CACHE // gram.size)
    parts = chunks(len(batch), n_columns // by_label.shape[1])
    return np.concatenate(parallel_map(of_part, parts))


def _one_way_sums(gram: Gram, arrangements: Arrangements, by_label: Array, seen: float) -> Array:
    """The sum of squares between groups: in float32, and again in float64 where it is close."""
    from ordina.interpret.permanova.kernels import sum_within_groups
    from ordina.linalg.simd import LANES, aligned_zeros

    weights = (1 / np.bincount(arrangements.labels)).astype(np.float32)

    def of_batch(batch: Array) -> Array:
        # float32 finds the sums but for a constant, which the observed labels in row 0 settle.
        count = len(batch) + 1
        groups = np.zeros((-(-count // LANES) * LANES, gram.size), batch.dtype)
        groups[0], groups[1:count] = arrangements.labels, batch
        groups = np.ascontiguousarray(groups.reshape(-1, LANES, gram.size).transpose(0, 2, 1))

        def of_tile(place: tuple[slice, slice]) -> Array:
            tile = gram.tile32(*place)
            scratch = aligned_zeros((3, (max(tile.shape) + 2) * LANES), np.float32)
            return sum_within_groups(tile, place[0].start, place[1].start, groups, weights, scratch)

        halves = np.sum(parallel_map(of_tile, gram.places), axis=0, dtype=float)
        between = seen + 2 * gram.unit * (halves[1:count] - halves[0])
        gaps = np.abs(between - seen)
        if arrangements.are_listed:  # ties with the greatest sum then decide the least p
            gaps = np.minimum(gaps, between.max() - between)
        if len(close := np.flatnonzero(gaps < 1e-6 * gram.size * gram.unit)):
            between[close] = _column_sums(gram, by_label, batch[close]).sum(axis=1)
        return between

    return np.concatenate([of_batch(batch) for batch in arrangements.batches()])


def _reverse_trends(gram: Gram, column: Array, subjects: Array, plan: Plan) -> dict[str, Any]:
    """Test a number within subjects by reversing whole subjects' trends.

    Shuffling its values would take each subject's own drift for a common one.
    """
    trends = indicators(subjects) * column
    trends = trends[:, np.abs(trends).max(axis=0) > 1e-12]
    agreement = trends.T @ gram.times(trends)
    agreement /= np.abs(agreement).sum() or 1
    are_listed = is_listable(len(agreement) * log(2), plan.permutations)
    if are_listed:
        signs = np.array(list(product((1, -1), repeat=len(agreement))))
    else:
        rng = np.random.default_rng(plan.seed)
        signs = rng.choice((1, -1), (plan.permutations, len(agreement)))
    return _p_values(((signs @ agreement) * signs).sum(axis=1), agreement.sum(), are_listed)


def centroids(gram: Gram, groups: Array) -> Gram:
    """The inner products of the groups' centroids."""
    if groups.max() + 1 == gram.size:
        return gram
    averaging = indicators(groups) / np.bincount(groups)
    products = averaging.T @ gram.times(averaging) * gram.unit
    return Gram(len(products), lambda rows, columns: products[rows, columns])


def _dispersion(gram: Gram, groups: Array) -> dict[str, float]:
    """Anderson's test: an ANOVA of each sample's distance to its group's centroid."""
    from scipy.special import fdtrc

    sizes = np.bincount(groups)
    to_centroid = gram.times(indicators(groups) / sizes)[np.arange(gram.size), groups] * gram.unit
    of_centroid = np.bincount(groups, to_centroid) / sizes
    # A square can be negative where the distances are not Euclidean; vegan takes its size too.
    spread = np.sqrt(np.abs(gram.diagonal - 2 * to_centroid + of_centroid[groups]))
    means = (np.bincount(groups, spread) / sizes)[groups]
    between, within = ((means - spread.mean()) ** 2).sum(), ((spread - means) ** 2).sum()
    if sizes.max() < 3 or within <= gram.rounding:  # two samples are always equally far out
        return {}
    df = len(sizes) - 1, gram.size - len(sizes)
    f = between / df[0] / (within / df[1])
    return {"dispersion_f": f, "dispersion_p": fdtrc(*df, f)}
