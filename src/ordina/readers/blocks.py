"""Loading a matrix whole, or leaving it on disk as a stream of blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ordina.errors import InputError
from ordina.linalg.storage import Array, Block, Matrix, Piece, Stream
from ordina.readers import limits
from ordina.readers.draft import Request
from ordina.readers.source import Source
from ordina.text import counted, size_in_words

_LOADED_SHARE = 1 / 3
_BLOCK_SHARE = 1 / 40


@dataclass(frozen=True)
class StoredMatrix:
    """A matrix in a file that can be read a stretch of samples, or of features, at a time."""

    read: Callable[[slice], Block]
    """Gives that stretch with samples in rows. It is sent to other processes."""
    ends: Array
    """The bytes in memory of the first 0, 1, 2, ... samples or features."""
    breadth: int
    axis: int = 0
    density: float | None = None
    read_now: Callable[[slice], Block] | None = None
    """Does the same through the file that is open now."""

    def load(self, source: Source, request: Request) -> tuple[Matrix, list[str]]:
        """The matrix, as a stream if it would crowd the memory allowed; and a note if so."""
        length, size = len(self.ends) - 1, int(self.ends[-1])
        if size <= _LOADED_SHARE * request.memory or not source.on_disk or not length:
            limits.require_room(source.name, size)
            return (self.read_now or self.read)(slice(0, length)), []

        # With next to no memory allowed, blocks must still be worth the cost of reading one.
        block = max(
            _BLOCK_SHARE * request.memory, min(size / 8, 2e6 if request.memory > 1 else 25e6)
        )
        cuts = np.searchsorted(self.ends, np.arange(0, size, max(block, 1)))
        stamp = _stamp(source)
        pieces = tuple(
            Piece(
                partial(_read_unchanged, self.read, slice(start, stop), source, stamp), stop - start
            )
            for start, stop in pairwise(sorted({0, *cuts.tolist(), length}))
        )
        note = (
            f"The table would take {size_in_words(size)} in memory, so it stays on disk and is "
            f"read in {counted(len(pieces), 'block')}."
        )
        return Stream(pieces, self.breadth, self.axis, self.density), [note]


def _stamp(source: Source) -> int | None:
    try:
        return source.path.stat().st_mtime_ns
    except OSError:
        return None


def _read_unchanged(read: Any, span: slice, source: Source, stamp: int | None) -> Block:
    if _stamp(source) != stamp:
        raise InputError(
            f"{source.path} has been changed or moved since it was opened, or this process cannot "
            "reach it. Read it again."
        )
    return read(span)
