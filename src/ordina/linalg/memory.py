"""How much memory there is, the refusal of work that would not fit in it, and aligned arrays."""

from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.errors import InputError
from ordina.text import size_in_words

CACHE_LINE = 64

_ALWAYS_FITS = 64e6
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """Bytes that this process can still take, within its container's and its own limits."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            room.append(int(Path(path).read_text()) - used.rss)
    if hasattr(psutil, "RLIMIT_AS"):
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            room.append(limit - used.vms)
    return max(min(room), 0)


def require_memory(n_bytes: float, job: str, way_out: str) -> None:
    """Refuse `job` before it starts if it needs more memory than there is."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (room := available_memory()):
        raise InputError(
            f"{job} needs about {size_in_words(n_bytes)} of memory, and "
            f"{size_in_words(room)} is free. {way_out}"
        )


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    return aligned(np.zeros, shape, dtype)


def aligned(allocate: Any, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """A new array that starts on a cache line, so that no vector straddles two."""
    n_bytes = prod(shape) * np.dtype(dtype).itemsize
    raw = allocate(n_bytes + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + n_bytes].view(dtype).reshape(shape)
