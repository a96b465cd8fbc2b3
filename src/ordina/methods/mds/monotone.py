"""Isotonic regression of a long series with weak ties: tied values may come in any order.

The fit is the slope of the lower convex hull of the running sum, with each run of ties sorted. A
hull through some of the points lies above that one, so the fit can step only in a run that dips to
such a rough hull. Few do: those are *open*, and all between two open runs is pooled unsorted.

A pool is a row of (sum, count), and a run a row of (start, stop).
"""

import numpy as np

from ordina.linalg.jit import kernel
from ordina.linalg.storage import Array


def pool(values: Array, is_tied: Array) -> tuple[Array, Array]:
    """The pools of values that are not negative, and the open runs.

    `is_tied` marks a value that is tied with the one before it, and ends with an extra False.
    """
    # As bytes, since multiplying by a bool would compile to a branch.
    runs, lifted, lift = _to_sort(values, is_tied.view(np.uint8))
    lifted.sort()  # NumPy's is several times as fast as Numba's
    return _pool_sorted(values, runs, lifted, lift), runs


@kernel
def _rough_pools(values: Array, is_tied: Array) -> Array:
    step = int(len(values) ** (1 / 3)) + 1  # a fit to noisy values has about so many pools
    pools, count, start = np.empty((len(values) // step + 1, 2)), 0, 0
    while start < len(values):
        stop = min(start + step, len(values))
        while is_tied[stop]:
            stop += 1
        pools[count, 0], pools[count, 1] = _total(values[start:stop]), stop - start
        count, start = count + 1, stop
    return merge_violators(pools[:count])


@kernel
def _open_runs(values: Array, is_tied: Array, rough: Array) -> Array:
    runs, count, start = np.empty((len(values), 2), np.uint32), 0, 0
    for number in range(len(rough)):
        total, size = rough[number, 0], int(rough[number, 1])
        pooled, tied, mean = values[start : start + size], is_tied[start:], total / size
        # Sorted, a run does all its climbing last. The margin keeps the hull's own corners open.
        height, climb, done = -1e-12 * total, 0.0, 0
        for k in range(len(pooled)):
            height += pooled[k] - mean
            climb = climb * tied[k] + max(pooled[k] - mean, 0.0)
            if height <= climb and k >= done:
                first, done = k, k + 1
                while tied[first]:
                    first -= 1
                while tied[done]:
                    done += 1
                runs[count, 0], runs[count, 1] = start + first, start + done
                count += 1
        start += size
    return runs[:count].copy()


@kernel
def _to_sort(values: Array, is_tied: Array) -> tuple[Array, Array, float]:
    """The open runs and their values, each run lifted clear of the last: one sort orders all."""
    runs = _open_runs(values, is_tied, _rough_pools(values, is_tied))
    size, lift = 0, 0.0
    for run in range(len(runs)):
        for place in range(runs[run, 0], runs[run, 1]):
            size, lift = size + 1, max(lift, 2 * values[place])
    lifted, at = np.empty(size), 0
    for run in range(len(runs)):
        for place in range(runs[run, 0], runs[run, 1]):
            lifted[at] = values[place] + run * lift
            at += 1
    return runs, lifted, lift


@kernel
def _pool_sorted(values: Array, runs: Array, lifted: Array, lift: float) -> Array:
    pools, count, at = np.empty((len(lifted) + len(runs), 2)), 0, 0
    for run in range(len(runs)):  # the first starts the series
        for _ in range(runs[run, 0], runs[run, 1]):
            pools[count, 0], pools[count, 1] = lifted[at] - run * lift, 1
            count, at = count + 1, at + 1
        between = values[runs[run, 1] : runs[run + 1, 0] if run + 1 < len(runs) else len(values)]
        if len(between):
            pools[count, 0], pools[count, 1] = _total(between), len(between)
            count += 1
    return merge_violators(pools[:count])


@kernel
def merge_violators(pools: Array) -> Array:
    """Merge neighbouring pools until their means rise. Works in place."""
    top = -1
    for k in range(len(pools)):
        total, count = pools[k, 0], pools[k, 1]
        while top >= 0 and pools[top, 0] * count >= total * pools[top, 1]:
            total, count, top = total + pools[top, 0], count + pools[top, 1], top - 1
        top += 1
        pools[top, 0], pools[top, 1] = total, count
    return pools[: top + 1]


@kernel
def fitted(values: Array, runs: Array, pools: Array, offset: int) -> Array:
    """The fit to a stretch of the series that starts at `offset`, from the whole series' pools."""
    fit, start = np.empty(len(values)), -offset
    for number in range(len(pools)):
        stop = start + int(pools[number, 1])
        if stop > 0:
            out, mean = fit[max(start, 0) : stop], pools[number, 0] / pools[number, 1]
            for k in range(len(out)):
                out[k] = mean
        if (start := stop) >= len(fit):
            break
    for run in range(len(runs)):  # these were pooled sorted, so their values are clipped
        given, out = values[runs[run, 0] : runs[run, 1]], fit[runs[run, 0] : runs[run, 1]]
        low, high = out[0], out[-1]
        for k in range(len(out)):
            out[k] = min(max(given[k], low), high)
    return fit


@kernel
def _total(values: Array) -> float:
    total = 0.0
    for k in range(len(values)):
        total += values[k]
    return total
