"""Picks a route from a matrix's shape and storage and the number of axes, and says why."""

from dataclasses import dataclass
from typing import Literal

from ordina.linalg.costs import Layout, eigh_cost

_TINY = 30_000  # multiplications below which the calls cost more than the arithmetic
_STREAMED_GRAM_SIDE = 8_000
_PRECISE = 2.2  # what float64 and a tight tolerance multiply the cost of iterating by


@dataclass(frozen=True)
class Plan:
    route: Literal["svd", "cross-product", "lanczos"]
    reason: str
    n_bytes: float
    """Working memory, the result included."""
    gram_first: bool = False
    """Whether Lanczos runs on a float32 cross-product from its first step."""


def few_of(size: int, k: int) -> bool:
    """Whether iterating for k eigenpairs of a matrix in memory beats computing all of them."""
    return size > 140 + 9 * k


def plan(layout: Layout, k: int) -> Plan:
    length, size = layout.length, layout.size
    if length * size * size <= _TINY and not layout.streamed:
        return Plan("svd", "the table is tiny", 0)
    result, basis = 8 * k * (length + size), 8 * size * (3 * k + 400)
    for_gram = f"the cross-product on a side of {size:,} costs less than iterating on the table"
    if few_of(size, k):
        precise = Plan("cross-product", for_gram, result + basis + 8 * 3 * size**2)
    else:
        reason = f"{k:,} axes are a large part of a side of {size:,}"
        precise = Plan("cross-product", reason, result + 8 * 5 * size**2)
    if size <= 200 + 7 * k:  # float32 loses its edge deep in a spectrum
        return precise

    mixed = Plan("lanczos", for_gram, 2 * result + basis + 4 * 3 * size**2, gram_first=True)
    reason = f"{k:,} of {size:,} axes take fewer operations by iterating"
    direct = Plan("lanczos", reason, 2 * result + basis + 4 * layout.cells * (not layout.streamed))
    on_gram, check = layout.of_gram.lanczos_cost(k), layout.check_cost(k)
    solving = _PRECISE * on_gram if few_of(size, k) else eigh_cost(size)
    costs = {
        precise: layout.gram_cost() + solving,
        mixed: layout.gram_cost(single=True) + on_gram + check,
        direct: layout.copy_cost() + layout.lanczos_cost(k) + check,
    }
    if layout.streamed:
        # A slow disk can make a pass cost far more than is reckoned here, so take few of them.
        if size > _STREAMED_GRAM_SIDE or layout.steps_worth_a_gram() >= 200:
            return direct
        del costs[direct]
    return min(costs, key=costs.__getitem__)


def gram_comes_with_moments(layout: Layout, k: int | None) -> bool:
    """Whether the pass that finds the means should form the cross-product too."""
    fits = layout.size <= _STREAMED_GRAM_SIDE  # a larger one waits for the check on memory
    return fits and plan(layout, min(k or layout.size, layout.size)).route == "cross-product"
