"""The ways to deal labels out to samples: all of them where they are few, else a random draw."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import lgamma, log

import numpy as np

from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map

_LISTED_UP_TO = 10  # times the permutations asked for
_DRAWN_TOGETHER = 128
_BATCH = 8 * _DRAWN_TOGETHER


@dataclass(frozen=True)
class Arrangements:
    """Labels move only among the samples of one stratum."""

    labels: Array
    strata: list[Array]
    permutations: int
    seed: int

    @classmethod
    def of(
        cls, labels: Array, strata: Array | None, permutations: int, seed: int
    ) -> "Arrangements":
        strata = np.zeros(len(labels), int) if strata is None else strata
        members = np.split(np.argsort(strata, kind="stable"), np.bincount(strata).cumsum()[:-1])
        mixed = [part for part in members if np.unique(labels[part]).size > 1]
        return cls(
            labels.astype(np.min_scalar_type(max(labels.max(), 256))), mixed, permutations, seed
        )

    @cached_property
    def are_listed(self) -> bool:
        log_count = 0.0
        for members in self.strata:
            repeats = np.unique(self.labels[members], return_counts=True)[1]
            log_count += lgamma(len(members) + 1) - sum(lgamma(count + 1) for count in repeats)
        return is_listable(log_count, self.permutations)

    def batches(self) -> Iterator[Array]:
        """Arrangements × samples, a batch at a time."""
        if self.are_listed:
            every = self._list()
            yield from (every[part] for part in chunks(len(every), _BATCH))
        else:
            for part in chunks(self.permutations, _BATCH):
                yield np.concatenate(parallel_map(self._draw, chunks(part, _DRAWN_TOGETHER)))

    def _draw(self, numbers: slice) -> Array:
        rng = np.random.default_rng([self.seed, numbers.start])
        drawn = np.tile(self.labels, (numbers.stop - numbers.start, 1))
        for members in self.strata:
            # NumPy shuffles fastest in items of a pointer's size.
            part = np.tile(self.labels[members].astype(np.intp), (len(drawn), 1))
            everyone = len(members) == len(self.labels)
            drawn[:, slice(None) if everyone else members] = rng.permuted(part, axis=1, out=part)
        return drawn

    def _list(self) -> Array:
        every = self.labels[None]
        for members in self.strata:
            orders = _distinct_orders(self.labels[members])
            every = np.repeat(every, len(orders), axis=0)
            every[:, members] = np.tile(orders, (len(every) // len(orders), 1))
        return every


def is_listable(log_count: float, permutations: int) -> bool:
    return log_count <= log(_LISTED_UP_TO * (permutations + 1))


def _distinct_orders(labels: Array) -> Array:
    values, counts = np.unique(labels, return_counts=True)
    commonest, *others = np.argsort(-counts)
    orders = np.full((1, len(labels)), values[commonest])
    for other in others:
        free = np.nonzero(orders == values[commonest])[1].reshape(len(orders), -1)
        places = free[:, list(combinations(range(free.shape[1]), counts[other]))]
        orders = np.repeat(orders, places.shape[1], axis=0)
        np.put_along_axis(orders, places.reshape(len(orders), -1), values[other], axis=1)
    return orders
