"""One thread pool for all of ordina. While it works, BLAS is held to one thread."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import cache
from itertools import count, islice, pairwise
from math import ceil
from typing import Any, TypeVar

import numpy  # noqa: F401  (loads the BLAS that the controller looks for)
from threadpoolctl import ThreadpoolController

from ordina.errors import require_count

BLAS_THREADS_FROM = 1_000_000
"""With fewer multiplications, holding BLAS to one thread costs more than it saves."""
THREADED_EIGH_SIDE = 500
"""For every eigenpair of a larger matrix, LAPACK gains from its own threads."""

Item = TypeVar("Item")
Output = TypeVar("Output")


class _Shared:
    """The process-wide state, in one object so that a forked child can start afresh."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(256, thread_name_prefix="ordina")  # started on demand
        self.holding = threading.Lock()
        self.held_threads: int | None = None


_shared = _Shared()
_local = threading.local()


def _start_afresh() -> None:
    global _shared
    _shared = _Shared()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


@cache
def _find_blas(scipy_is_loaded: bool) -> ThreadpoolController:
    # SciPy brings a second BLAS, so the slow search runs again once it is there.
    return ThreadpoolController().select(user_api="blas")


def _blas() -> ThreadpoolController:
    return _find_blas("scipy.linalg" in sys.modules)


def thread_count() -> int:
    """How many threads to use: as many as BLAS may, so that its usual limits hold for ordina."""
    if getattr(_local, "is_worker", False):
        return 1
    counts = (library.num_threads for library in _blas().lib_controllers)
    return _shared.held_threads or min(counts, default=os.cpu_count() or 1)


def threads(limit: int) -> AbstractContextManager[Any]:
    """Use `limit` threads inside a `with` block."""
    return _blas().limit(limits=require_count("threads", limit))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread.

    Wrap a loop of `parallel_map` calls in this: after a threaded call, BLAS's idle threads spin
    for a while and would take the cores from the pool.
    """
    shared = _shared
    # The limit is process-wide, and must be lifted by the thread that set it: the first one in.
    if not shared.holding.acquire(blocking=False):
        yield
        return
    before = {library: library.num_threads for library in _blas().lib_controllers}
    try:
        shared.held_threads = min(before.values(), default=None)
        for library in before:
            library.set_num_threads(1)
        yield
    finally:
        for library, n_threads in before.items():
            library.set_num_threads(n_threads)
        shared.held_threads = None
        shared.holding.release()


@contextmanager
def as_worker() -> Iterator[None]:
    """Mark this thread as one of several, so that parallel work inside it runs in turn."""
    before = getattr(_local, "is_worker", False)
    _local.is_worker = True
    try:
        yield
    finally:
        _local.is_worker = before


def parallel_map(function: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """`function` of each item, in order. It should spend its time outside the GIL."""
    todo = list(items)
    if len(todo) < 2 or (n_threads := min(len(todo), thread_count())) == 1:
        return [function(item) for item in todo]
    return _on_pool(function, todo, n_threads)


def _on_pool(function: Callable[[Item], Output], todo: list[Item], n_threads: int) -> list[Output]:
    outputs: list[Any] = [None] * len(todo)
    tickets = count()
    failed = threading.Event()

    def work() -> None:
        try:
            with as_worker():
                while not failed.is_set() and (ticket := next(tickets)) < len(todo):
                    outputs[ticket] = function(todo[ticket])
        except BaseException:
            failed.set()
            raise

    with serial_blas():
        # The context carries NumPy's error state.
        helpers = [_shared.pool.submit(copy_context().run, work) for _ in range(n_threads - 1)]
        try:
            work()
        finally:
            wait(helpers)
    for helper in helpers:
        helper.result()
    return outputs


def in_turn(
    function: Callable[[Item], Output], items: Iterable[Item], most: int = 8
) -> Iterator[Output]:
    """Like `parallel_map`, but each output is handed on while up to `most` more are being made."""
    if (n_threads := min(most, thread_count())) == 1:
        yield from map(function, items)
        return
    todo = iter(items)

    def work(item: Item) -> Output:
        with as_worker():
            return function(item)

    def start(count: int) -> list[Future[Output]]:
        return [_shared.pool.submit(copy_context().run, work, i) for i in islice(todo, count)]

    with serial_blas():
        running = deque(start(n_threads))
        try:
            while running:
                output = running.popleft().result()
                running += start(1)
                yield output
        finally:
            wait(running)


def shares(length: int, least: int = 1) -> list[slice]:
    """`range(length)` cut into one slice for each thread, none shorter than `least`."""
    most = length // max(least, 1)
    if most < 2:
        return [slice(0, length)]
    parts = min(most, thread_count())
    return [slice(*ends) for ends in pairwise(length * i // parts for i in range(parts + 1))]


def chunks(span: int | slice, size: int) -> list[slice]:
    """A length, or a slice of one, cut into slices of `size`."""
    start, stop = (span.start, span.stop) if isinstance(span, slice) else (0, span)
    size = max(size, 1)
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def even_chunks(length: int, most: int) -> list[slice]:
    """`range(length)` cut into as few slices of about one size, up to `most`, as will do."""
    return chunks(length, ceil(length / ceil(length / most)))
