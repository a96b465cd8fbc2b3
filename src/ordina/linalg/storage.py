"""The three ways to hold a matrix, and work on its cells that is written once for all of them.

A function passed here takes a block (a dense array or a CSR array) and must not change it. For a
matrix in memory the block is the whole matrix; for a `Stream` it is one piece, and arguments
wrapped in `ByRow` or `ByColumn` are cut to match. Such functions may be sent to other processes.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, pairwise
from operator import iadd
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ordina.linalg.memory import require_memory
from ordina.linalg.threads import chunks, in_turn, parallel_map, serial_blas, shares, thread_count
from ordina.progress import working

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
Block: TypeAlias = "Array | csr_array"
Matrix: TypeAlias = "Array | csr_array | Stream"
Step: TypeAlias = Callable[[Any], Any]
Start: TypeAlias = Callable[[], Array]
Absorb: TypeAlias = Callable[[Array, Any], None]

_ROOM_FOR_TOTALS = 300e6
_THREAD_CELLS = 200_000


def is_sparse(matrix: object) -> bool:
    """Whether this is a SciPy sparse matrix. A dense job never pays for importing SciPy."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(matrix)


@dataclass(frozen=True)
class ByRow:
    """An argument with one entry for each row."""

    values: Any
    axis: ClassVar[int] = 0


@dataclass(frozen=True)
class ByColumn:
    """An argument with one entry for each column."""

    values: Any
    axis: ClassVar[int] = 1


@dataclass(frozen=True)
class Piece:
    """A block that is not in memory: where it comes from, and what is then done to it."""

    source: Any
    length: int
    steps: tuple[Step, ...] = ()

    def then(self, step: Step) -> Piece:
        return replace(self, steps=(*self.steps, step))


def run_steps(block: Any, steps: Sequence[Step]) -> Any:
    for step in steps:
        block = step(block)
    return block


class Engine(Protocol):
    """What runs the pieces of a stream."""

    def each(self, pieces: Sequence[Piece]) -> Iterator[Any]:
        """The output of every piece, in order."""

    def total(self, pieces: Sequence[Piece], add: Callable[[Any, Any], Any]) -> Any:
        """The outputs of all pieces, combined in pairs by `add`."""

    def accumulated(self, pieces: Sequence[Piece], start: Start, absorb: Absorb) -> Array:
        """The sum of arrays from `start`, once each output has been absorbed by one of them."""


class LocalEngine:
    """Runs pieces whose source is a function that reads a block, one on each thread."""

    def each(self, pieces: Sequence[Piece]) -> Iterator[Any]:
        with working("Reading blocks", len(pieces)) as advance:
            for output in in_turn(lambda p: run_steps(p.source(), p.steps), pieces, _lanes()):
                advance()
                yield output

    def total(self, pieces: Sequence[Piece], add: Callable[[Any, Any], Any]) -> Any:
        outputs = self.each(pieces)
        total = next(outputs)
        for output in outputs:
            total = add(total, output)
        return total

    def accumulated(self, pieces: Sequence[Piece], start: Start, absorb: Absorb) -> Array:
        totals = [start()]
        # Where a total for each thread would be large, the threads share each block instead.
        if totals[0].nbytes * _lanes() <= _ROOM_FOR_TOTALS:
            totals += [start() for _ in range(_lanes() - 1)]

        def work(turn: tuple[Array, Piece]) -> None:
            absorb(turn[0], run_steps(turn[1].source(), turn[1].steps))
            advance()

        with working("Reading blocks", len(pieces)) as advance, serial_blas():
            for batch in chunks(len(pieces), len(totals)):
                parallel_map(work, zip(totals, pieces[batch], strict=False))
        return reduce(iadd, totals)


def _lanes() -> int:
    """How many blocks may be in memory at once: readers size them for up to eight."""
    return min(thread_count(), 8)


@dataclass(frozen=True)
class Stream:
    """A matrix on disk or on a cluster, cut along `axis` into pieces that each fit in memory."""

    pieces: tuple[Piece, ...]
    breadth: int
    """The length of the side that is not cut."""
    axis: int = 0
    density: float | None = None
    """The share of cells that sparse blocks store; None where the blocks are dense."""
    engine: Engine = LocalEngine()

    @property
    def shape(self) -> tuple[int, int]:
        length = sum(piece.length for piece in self.pieces)
        return (self.breadth, length) if self.axis else (length, self.breadth)

    @property
    def spans(self) -> list[slice]:
        ends = accumulate((piece.length for piece in self.pieces), initial=0)
        return [slice(start, stop) for start, stop in pairwise(ends)]

    @property
    def T(self) -> Stream:
        return replace(self.then(transposed), axis=1 - self.axis)

    def then(self, function: Callable[..., Any], *arguments: Any) -> Stream:
        """The same stream, with `function` to be run on each block when it is read."""
        pieces = (
            piece.then(partial(_call, function, [_cut(a, self.axis, span) for a in arguments]))
            for piece, span in zip(self.pieces, self.spans, strict=True)
        )
        return replace(self, pieces=tuple(pieces))

    def total(self, add: Callable[[Any, Any], Any] = np.add) -> Any:
        """Make one pass, and combine the blocks' outputs."""
        return self.engine.total(self.pieces, add)

    def accumulated(self, start: Start, absorb: Absorb) -> Array:
        """Make one pass that adds to a large array in place, not to a new one for each block."""
        return self.engine.accumulated(self.pieces, start, absorb)

    def outputs(self) -> Iterator[tuple[slice, Any]]:
        """Make one pass, and yield each block's place and output."""
        return zip(self.spans, self.engine.each(self.pieces), strict=True)

    def stacked(self, axis: int = 0) -> Array:
        """Make one pass, and lay the blocks' dense outputs end to end along `axis`."""
        whole = None
        for span, output in self.outputs():
            part = np.moveaxis(output, axis, 0)
            if whole is None:
                whole = np.empty((self.shape[self.axis], *part.shape[1:]), part.dtype)
            whole[span] = part
        assert whole is not None
        return np.moveaxis(whole, 0, axis)


def _call(function: Callable[..., Any], arguments: Sequence[Any], block: Block) -> Any:
    return function(block, *arguments)


def _cut(argument: Any, axis: int | None = None, span: slice | None = None) -> Any:
    if not isinstance(argument, ByRow | ByColumn):
        return argument
    whole = argument.axis != axis or argument.values is None
    return argument.values if whole else argument.values[span]


def transposed(matrix: Matrix) -> Matrix:
    """The transpose, with a sparse one in CSR form again."""
    flipped: Any = matrix.T
    return flipped.tocsr() if is_sparse(flipped) else flipped


def map_cells(matrix: Matrix, function: Callable[..., Block], *arguments: Any) -> Matrix:
    """A matrix of the same shape, from `function(block, *arguments)`. A stream stays unread."""
    if isinstance(matrix, Stream):
        return matrix.then(function, *arguments)
    return function(matrix, *map(_cut, arguments))


def reduce_along(
    matrix: Matrix, kept: int, function: Callable[..., Array], *arguments: Any, add: Any = np.add
) -> Array:
    """Figures for each row (`kept` is 0) or column (1), along the first axis of the output.

    `function` gives the figures of one block, and `add` combines those of two.
    """
    if not isinstance(matrix, Stream):
        return function(matrix, *map(_cut, arguments))
    figures = matrix.then(function, *arguments)
    return figures.stacked() if matrix.axis == kept else figures.total(add)


def mask_of(positions: Array | slice, length: int) -> Array:
    mask = np.zeros(length, bool)
    mask[positions] = True
    return mask


def select(matrix: Matrix, axis: int, keep: Array) -> Matrix:
    """The rows (`axis` 0) or columns (1) that a boolean mask keeps."""
    if keep.all():
        return matrix
    if isinstance(matrix, np.ndarray):
        return _select_dense(matrix, axis, keep)
    if not isinstance(matrix, Stream):
        return matrix[:, keep] if axis else matrix[keep]
    stream = matrix.then(select, axis, ByColumn(keep) if axis else ByRow(keep))
    if axis != matrix.axis:
        return replace(stream, breadth=int(keep.sum()))
    lengths = (int(keep[span].sum()) for span in matrix.spans)
    pieces = (replace(p, length=n) for p, n in zip(stream.pieces, lengths, strict=True) if n)
    return replace(stream, pieces=tuple(pieces))


def _select_dense(matrix: Array, axis: int, keep: Array) -> Array:
    if not matrix.flags.c_contiguous and matrix.flags.f_contiguous:
        return _select_dense(matrix.T, 1 - axis, keep).T
    if not matrix.flags.c_contiguous:
        return matrix.compress(keep, axis)
    (wanted,), (n, p) = keep.nonzero(), matrix.shape
    kept = np.empty((n, len(wanted)) if axis else (len(wanted), p), matrix.dtype)

    def copy(span: slice) -> None:
        source, positions = (matrix[span], wanted) if axis else (matrix, wanted[span])
        source.take(positions, axis, kept[span], mode="clip")  # the default mode copies twice

    parallel_map(copy, shares(len(kept), _THREAD_CELLS // max(p, 1)))
    return kept


def to_dense(matrix: Any) -> Array:
    """The matrix as an array in memory, or a refusal where it would not fit."""
    if isinstance(matrix, np.ndarray):
        return matrix
    n, p = matrix.shape
    require_memory(
        8 * n * p, f"A dense copy of the {n:,} × {p:,} table", "Keep fewer features with top=."
    )
    if isinstance(matrix, Stream):
        return matrix.then(to_dense).stacked(matrix.axis)
    return matrix.toarray()
