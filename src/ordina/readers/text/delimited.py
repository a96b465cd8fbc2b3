"""Cutting delimited text into cells."""

import re
from collections import Counter
from functools import partial, reduce
from typing import Any

import numpy as np

from ordina.errors import InputError
from ordina.linalg.storage import Array
from ordina.linalg.threads import parallel_map
from ordina.readers.text.cells import TextCells
from ordina.readers.text.grid import Grid

_BLOCK = 1 << 19
_LONGEST_LINE = 1 << 30
_LINES_SAMPLED = 25
_QUOTED = re.compile(rb'"[^"]*"')


def split_text(text: bytes, name: str, delimiter: str | None = None) -> Grid:
    """The cells of `text`. A space as the delimiter stands for any run of spaces and tabs."""
    if declared := re.match(rb'"?sep=([\t;,|])"?[\t;,]*\n', text):  # as Excel understands it
        text, delimiter = text[declared.end() - 1 :], declared[1].decode()
    delimiter = delimiter or _find_delimiter(text)
    split = partial(_split_block, text, delimiter)
    return Grid.of_blocks(parallel_map(split, _blocks(text, name)), delimiter)


def _find_delimiter(text: bytes) -> str:
    """The character that cuts the most lines into the same number of cells."""
    first = text[: 1 << 18].split(b"\n", _LINES_SAMPLED)[:_LINES_SAMPLED]
    last = text[-(1 << 16) :].rsplit(b"\n", _LINES_SAMPLED)[1:]
    lines = [_QUOTED.sub(b"q", line) if b'"' in line else line for line in first + last]
    lines = list(filter(bytes.strip, lines))
    lines = [line for line in lines if not line.startswith(b"#")] or lines or [b""]

    def fit(delimiter: str) -> float:
        if delimiter == " ":
            counts = [len(line.split()) - 1 for line in lines]
        else:
            counts = [line.count(delimiter.encode()) for line in lines]
        usual = Counter(filter(None, counts)).most_common(1) or [(0, 0)]
        present = sum(map(bool, counts)) / len(lines)
        agreeing = sum(count > 0 and abs(count - usual[0][0]) <= 1 for count in counts) / len(lines)
        # Text rarely holds a tab, and often holds spaces.
        return 2 * present + {"\t": present, " ": agreeing - 1}.get(delimiter, agreeing)

    sample = b"".join(lines)
    marks = [mark for mark in "\t;,| " if mark.encode() in sample] or ["\t"]
    return marks[0] if len(marks) == 1 and marks != [" "] else max(["\t", *marks], key=fit)


def _blocks(text: bytes, name: str) -> list[slice]:
    """Stretches of whole rows. A line break between quotes does not end one."""
    spans: list[slice] = []
    start = 0
    while start < len(text) or not spans:
        stop = text.find(b"\n", start + _BLOCK) + 1 or len(text)
        quotes = _count_quotes(text, start, stop)
        for _ in range(100):
            if quotes % 2 == 0:
                break
            before, stop = stop, text.find(b"\n", stop) + 1 or len(text)
            quotes += text.count(b'"', before, stop)
        if stop - start > _LONGEST_LINE:
            raise InputError(f"{name} has a line of over 1 GB, which is the limit.")
        spans.append(slice(start, stop))
        start = stop
    return spans


def _count_quotes(text: bytes, start: int, stop: int) -> int:
    if text.find(b'"', start, stop) < 0:
        return 0
    return int(np.count_nonzero(np.frombuffer(text, np.uint8)[start:stop] == ord('"')))


def _split_block(text: bytes, delimiter: str, span: slice) -> tuple[TextCells, Array]:
    """A block's cells, and how many of them lie before each line end.

    CSV libraries work column by column, which is slow on a wide table and fails on rows of
    different lengths. This only marks where the cells are, and copies no text.
    """
    block: Any = memoryview(text)[span]
    block = block if block[-1:] == b"\n" else bytes(block) + b"\n"
    codes = np.frombuffer(block, np.uint8)
    breaks = b"\n \t" if delimiter == " " else b"\n" + delimiter.encode()
    is_line_end = codes == ord("\n")
    is_break: Array = reduce(np.logical_or, (codes == code for code in breaks[1:]), is_line_end)
    (stops,), (line_ends,) = is_break.nonzero(), is_line_end.nonzero()
    opens = closes = quoted = stops[:0]
    if text.find(b'"', span.start, span.stop) >= 0:
        opens, closes = _quoted_cells(block, is_break, breaks)
        quoted = stops.searchsorted(opens)
        if (stops[quoted] < closes).any():  # those breaks are text
            last = stops.searchsorted(closes)
            depth = np.bincount(quoted, minlength=len(stops)) - np.bincount(last, None, len(stops))
            stops = stops[np.cumsum(depth) == 0]
            line_ends, quoted = stops[is_line_end[stops]], stops.searchsorted(opens)

    ends = stops.searchsorted(line_ends) + 1
    bounds = np.empty((len(stops), 2), dtype=np.int32)
    bounds[:1, 0], bounds[:, 1] = 0, stops
    np.add(bounds[:-1, 1], 1, out=bounds[1:, 0])
    bounds[quoted, 0], bounds[quoted, 1] = opens + 1, closes
    if delimiter == " ":  # between two spaces there is no cell
        is_cell = bounds[:, 0] < bounds[:, 1]
        is_cell[quoted] = True
        bounds, ends = bounds.compress(is_cell, axis=0), np.cumsum(is_cell)[ends - 1]
    return TextCells(block, bounds), ends


def _quoted_cells(block: Any, is_break: Array, breaks: bytes) -> tuple[Array, Array]:
    """Where the quotes around cells open and close. Any other quotation mark is plain text."""
    quotes = np.flatnonzero(np.frombuffer(block, np.uint8) == ord('"'))
    opens, closes = quotes[0::2], quotes[1::2]
    if len(opens) == len(closes):
        if (is_doubled := closes[:-1] + 1 == opens[1:]).any():
            opens, closes = (
                opens[np.append(True, ~is_doubled)],
                closes[np.append(~is_doubled, True)],
            )
        if is_break[opens - 1].all() and is_break[closes + 1].all():
            return opens, closes
    padding = b"" if b" " in breaks else b" *+"
    cell = rb'(?<![^%b])%b("(?:[^"]++|"")*+")%b(?=[%b])' % (breaks, padding, padding, breaks)
    # Often the only quotes are in a comment, and the search is slow.
    start = np.flatnonzero(is_break[: quotes[0]]).max(initial=0)
    stop = quotes[-1] + 1 + is_break[quotes[-1] :].argmax()
    matches = re.compile(cell).finditer(block, start, stop)
    spans = np.array([match.span(1) for match in matches], int).reshape(-1, 2)
    return spans[:, 0], spans[:, 1] - 1
