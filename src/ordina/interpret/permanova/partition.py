"""Sums of squares from distances, and their permutation tests."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from itertools import product
from math import log
from typing import Any

import numpy as np

from ordina.interpret.permanova.arrangements import Arrangements, is_listable
from ordina.interpret.permanova.design import Model, Term, Untestable, combined, first_of_each
from ordina.interpret.permanova.sums import (
    between_groups,
    column_sums,
    group_products,
    one_way_sums,
)
from ordina.linalg.storage import Array
from ordina.methods.gram import Gram

_TIED = 1e-10  # in shares of a sum of squares: rounding must not break a tie with the observed F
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
    labels = combined(*(term.labels for term in terms), *([] if subjects is None else [subjects]))
    arrangements = Arrangements.of(labels, strata, plan.permutations, plan.seed)
    if by_kernel := subjects is None and _suits_kernel(terms, plan):
        model = Model.one_way(labels)
        observed = between_groups(gram, labels[None])[:, None]
    else:
        model = Model.of(terms, plan.marginal, subjects, units)
        observed = (model.basis * gram.times(model.basis)).sum(axis=0, keepdims=True) * gram.unit
    total = gram.trace()
    if subjects is not None:
        total -= between_groups(gram, subjects[None])[0]
    if total <= gram.rounding:
        raise Untestable(f"the {units}s that {terms[0].name} compares do not differ")
    if by_kernel:
        permuted = one_way_sums(gram, arrangements, observed.item())[:, None]
    else:
        by_label = model.basis[first_of_each(labels)]
        permuted = np.concatenate([column_sums(gram, by_label, b) for b in arrangements.batches()])

    def sums(by_column: Array) -> tuple[Array, Array]:
        explained = np.column_stack([by_column[:, span].sum(axis=1) for span in model.spans])
        return explained, total - by_column[:, : model.rank].sum(axis=1, keepdims=True)

    def statistic(by_column: Array) -> Array:
        """It rises with F, and stays finite where nothing is left over."""
        explained, residual = sums(by_column)
        return explained / np.maximum(explained + residual, _TIED * total)

    (explained,), ((residual,),) = sums(observed)
    rows = []
    for number, (term, span) in enumerate(zip(terms, model.spans, strict=True)):
        if not term.is_tested:
            continue
        df = span.stop - span.start
        noise = residual / model.residual_df
        f = explained[number] / df / noise if abs(residual) > _TIED * total else np.inf
        if subjects is not None and df == 1 and not term.is_category:
            figures = _reverse_trends(gram, model.basis[:, span.start], subjects, plan)
        else:
            found, seen = statistic(permuted)[:, number], statistic(observed)[0, number]
            figures = _p_values(found, seen, arrangements.are_listed)
        if term.is_category:
            figures |= _dispersion(gram, term.labels)
        rows.append({"term": term.name, "df": df, "ss": explained[number], "f": f, **figures})
    return rows


def _suits_kernel(terms: list[Term], plan: Plan) -> bool:
    """Whether this is one category, with enough work to repay the compiled route."""
    n, rank = len(terms[0].labels), int(terms[0].labels.max())
    if len(terms) > 1 or not terms[0].is_category or rank + 1 == n:
        return False
    least = _WORTH_A_KERNEL if "numba" in sys.modules else _WORTH_COMPILING
    return n * n * rank * plan.permutations > least


def _p_values(permuted: Array, observed: float, are_listed: bool) -> dict[str, Any]:
    extra = 0 if are_listed else 1  # a draw does not hold the observed arrangement
    count = len(permuted) + extra
    best = np.sum(permuted >= permuted.max() - _TIED) if are_listed else 1
    p = (np.sum(permuted >= observed - _TIED) + extra) / count
    return {"p": p, "least_p": best / count, "exact": are_listed}


def _reverse_trends(gram: Gram, column: Array, subjects: Array, plan: Plan) -> dict[str, Any]:
    """Test a number within subjects by reversing whole subjects' trends.

    Shuffling its values would take each subject's own drift for a common one.
    """
    has_trend = np.bincount(subjects, np.abs(column) > 1e-12) > 0
    agreement = group_products(gram, subjects, column)[np.ix_(has_trend, has_trend)]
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
    products = group_products(gram, groups, 1 / np.bincount(groups)[groups])
    return Gram(len(products), lambda rows, columns: products[rows, columns])


def _dispersion(gram: Gram, groups: Array) -> dict[str, float]:
    """Anderson's test: an ANOVA of each sample's distance to its group's centroid."""
    from scipy.special import fdtrc

    sizes = np.bincount(groups)
    to_centroid = gram.group_sums(groups, 1 / sizes[groups])[groups, np.arange(gram.size)]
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
