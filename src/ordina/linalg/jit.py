"""The one way to compile a kernel. Importing this loads Numba, so import kernels where used."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import numba
from numba.core import event

from ordina.progress import working

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets sums vectorise, but not the assumption that there is no NaN or infinity.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


class _Compiling(event.Listener):
    """Says why a first run is slow. Numba compiles under one lock, so events come in turn."""

    def __init__(self) -> None:
        self.depth, self.shown = 0, ExitStack()

    def on_start(self, _: event.Event) -> None:
        if not self.depth:
            self.shown.enter_context(working("Compiling, on first use only"))
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        if not self.depth:
            self.shown.close()


event.register("numba:compile", _Compiling())


def kernel(function: Function) -> Function:
    """Compile on first call: serial and free of the GIL, so that `threads` can run it in parallel.

    No Numba threading layer is involved, which keeps kernels safe under threads and after a fork.
    The cache does not see edits in other files, so keep a kernel's helpers beside it.
    """
    compiled: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)  # noqa: TID251
    with suppress(RuntimeError):  # nowhere to write a cache: compile in every process
        compiled.enable_caching()
    return compiled
