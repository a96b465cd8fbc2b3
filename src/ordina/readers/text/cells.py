"""The cells of a stretch of rows: marked out in text, or as a worksheet gives them.

Cells are asked for by their positions, which must rise.
"""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ordina.linalg.storage import Array
from ordina.table.ids import as_text

_SWAP_MARKS = bytes.maketrans(b",.", b".,")
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_EVERY_OTHER = bytes([0b01010101])
_FEW = 1000
_TO_FLOAT, _TO_INTEGER = (pc.CastOptions.safe(kind) for kind in (pa.float64(), pa.int64()))


class Cells(Protocol):
    def sizes(self, span: slice) -> Array:
        """How much text each cell has."""

    def first_bytes(self, positions: Array) -> Array:
        """0 for an empty cell."""

    def texts(self, positions: Array) -> list[str]: ...

    def distinct(self, positions: Array) -> tuple[Array, list[str]]:
        """A code for each cell, and the texts that the codes stand for."""

    def numbers(self, positions: Array, decimal: str, seem_whole: bool) -> tuple[Array, Array]:
        """The plain numbers, with NaN for the rest; and which of the rest are not empty."""


class TextCells:
    """The start and stop of each cell in a text, so that no cell costs a copy or an object."""

    def __init__(self, text: Any, bounds: Array) -> None:
        self._text, self._codes = pa.py_buffer(text), np.frombuffer(text, np.uint8)
        self._bounds = bounds

    def sizes(self, span: slice) -> Array:
        return self._bounds[span, 1] - self._bounds[span, 0]

    def first_bytes(self, positions: Array) -> Array:
        starts, stops = self._bounds.take(positions, axis=0).T
        return self._codes.take(starts) * (starts < stops)

    def texts(self, positions: Array) -> list[str]:
        cells = self._to_arrow(self._bounds.take(positions, axis=0))
        return cells.to_numpy(zero_copy_only=False)[::2].tolist()

    def distinct(self, positions: Array) -> tuple[Array, list[str]]:
        if len(positions) < _FEW:
            return _factorized(self.texts(positions))
        coded = self._to_arrow(self._bounds.take(positions, axis=0)).dictionary_encode()
        return _values(coded.indices, np.int32)[::2], coded.dictionary.to_numpy(
            zero_copy_only=False
        ).tolist()

    def numbers(self, positions: Array, decimal: str, seem_whole: bool) -> tuple[Array, Array]:
        bounds = self._bounds.take(positions, axis=0)
        first, sizes = self._codes.take(bounds[:, 0]), bounds[:, 1] - bounds[:, 0]
        # Integers are quicker to parse, but Arrow would take 0x10 for one.
        seem_whole = seem_whole and not ((first == ord("0")) & (sizes > 1)).any()
        # Arrow is slow to fail, so words and blanks are kept from it.
        is_filled = sizes > 0
        is_tried = is_filled & (first <= ord("9")) & (first != ord("#"))
        is_tried &= (first >= ord("0")) | (sizes > 1)  # a lone point or dash
        if is_tried.all():
            return self._parse(bounds, decimal, seem_whole)
        values, is_odd, tried = np.full(len(bounds), np.nan), is_filled, is_tried.nonzero()[0]
        values[tried], is_odd[tried] = self._parse(bounds.take(tried, 0), decimal, seem_whole)
        return values, is_odd

    def _parse(self, bounds: Array, decimal: str, seem_whole: bool) -> tuple[Array, Array]:
        cells, none_odd = self._to_arrow(bounds), np.zeros(len(bounds), bool)
        if seem_whole and (numbers := _cast(cells, _TO_INTEGER)) is not None:
            return _values(numbers, np.int64)[::2], none_odd
        if decimal == "." and (numbers := _cast(cells, _TO_FLOAT)) is not None:
            return _values(numbers, np.float64)[::2], none_odd
        cells = pc.ascii_trim_whitespace(cells.drop_null())
        if decimal == "," and len(cells):
            _, offsets, text = cells.buffers()
            swapped = pa.py_buffer(text.to_pybytes().translate(_SWAP_MARKS))
            cells = pa.StringArray.from_buffers(len(cells), offsets, swapped)
        if (numbers := _cast(cells, _TO_FLOAT)) is not None:
            return _values(numbers, np.float64), none_odd
        is_plain = pc.match_substring_regex(cells, _PLAIN)
        numbers = pc.if_else(is_plain, cells, None).cast(pa.float64())
        return numbers.to_numpy(zero_copy_only=False), ~is_plain.to_numpy(zero_copy_only=False)

    def _to_arrow(self, bounds: Array) -> pa.StringArray:
        """The cells at the even positions, and what lies between them as nulls."""
        n = len(bounds)
        if not n:
            return pa.array([], pa.string())
        offsets, valid = pa.py_buffer(bounds), pa.py_buffer(_EVERY_OTHER * (n // 4 + 1))
        return pa.StringArray.from_buffers(2 * n - 1, offsets, self._text, valid, n - 1)


class TypedCells:
    """Cells that are numbers already stay so. The others read as their author wrote them."""

    def __init__(self, cells: Sequence[Any]) -> None:
        self._cells = np.fromiter(cells, object, len(cells))
        is_float = np.fromiter(map(isinstance, cells, repeat(float)), bool, len(cells))
        others = np.flatnonzero(~is_float)
        texts = self.texts(others)
        self._numbers = np.full(len(cells), np.nan)
        np.copyto(self._numbers, self._cells, "unsafe", where=is_float)
        self._sizes = np.ones(len(cells), np.int64)
        self._sizes[others] = list(map(len, texts))
        self._first = np.full(len(cells), ord("0"), np.uint8)
        self._first[others] = np.array(texts, "U1").view(np.uint32).clip(max=255)
        self._is_odd = ~is_float & (self._sizes > 0)

    def sizes(self, span: slice) -> Array:
        return self._sizes[span]

    def first_bytes(self, positions: Array) -> Array:
        return self._first[positions]

    def texts(self, positions: Array) -> list[str]:
        return [c if type(c) is str else as_text(c) for c in self._cells[positions].tolist()]

    def distinct(self, positions: Array) -> tuple[Array, list[str]]:
        return _factorized(self.texts(positions))

    def numbers(self, positions: Array, decimal: str, seem_whole: bool) -> tuple[Array, Array]:
        return self._numbers[positions], self._is_odd[positions]


def _factorized(texts: list[str]) -> tuple[Array, list[str]]:
    codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    return np.fromiter(map(codes.__getitem__, texts), np.intp, len(texts)), list(codes)


def _values(array: pa.Array, dtype: Any) -> Array:
    """Arrow's own memory, with anything at all where the array is null."""
    return np.frombuffer(array.buffers()[1], dtype, len(array))


def _cast(cells: pa.Array, options: pc.CastOptions) -> pa.Array | None:
    try:
        if len(cells) > 4 * _FEW:
            pc.call_function("cast", [cells[:_FEW]], options)  # Arrow goes on past a failure
        return pc.call_function("cast", [cells], options)
    except pa.ArrowInvalid:
        return None
