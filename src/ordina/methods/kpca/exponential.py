"""An exponential that vectorises. Without AVX-512, NumPy's takes half of a large RBF fit."""

from functools import cache
from math import factorial, log
from typing import Any

import numpy as np

from ordina.linalg.jit import kernel
from ordina.linalg.storage import Array

_LEAST_POWER = -90.0  # 2^-90 counts as zero beside 1, and keeps float32 clear of slow denormals


def exp_in_place(block: Array) -> Array:
    """exp of a contiguous block of values that are not above zero, right to rounding."""
    _exp(block.reshape(-1), *_constants(block.dtype.char))
    return block


@cache
def _constants(dtype: str) -> tuple[Any, Any, tuple[Any, ...]]:
    real = np.dtype(dtype).type
    degree = 7 if real is np.float32 else 13
    series = tuple(real(log(2) ** n / factorial(n)) for n in range(degree, -1, -1))
    return real(1 / log(2)), real(_LEAST_POWER), series


@kernel
def _exp(cells: Array, to_base_two: Any, least: Any, series: tuple[Any, ...]) -> None:
    for i in range(len(cells)):
        power = max(cells[i] * to_base_two, least)
        whole = np.rint(power)
        rest = power - whole
        odd, even = series[0], series[1]  # two chains, so that neither waits for the other
        for n in range(2, len(series), 2):
            odd, even = odd * (rest * rest) + series[n], even * (rest * rest) + series[n + 1]
        value = odd * rest + even
        # A float32 whose exponent field is `whole`, which is 2 to that power.
        cells[i] = value * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
