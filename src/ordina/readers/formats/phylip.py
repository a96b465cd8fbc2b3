"""PHYLIP distance matrices, as PHYLIP and mothur write them: square, or either triangle."""

import re

import numpy as np

from ordina.errors import InputError
from ordina.readers import limits
from ordina.readers.draft import Draft
from ordina.readers.layout.square import RECOGNISED
from ordina.readers.text.delimited import split_text
from ordina.readers.text.fields import Fields, is_number
from ordina.readers.text.grid import Grid
from ordina.readers.text.numbers import to_numbers
from ordina.table.ids import index_of

_START = re.compile(
    rb"\s*+(\d{1,30})[ \t]*+\n(?=[^\n,;]*+\n[^\n,;]*?[ \t]-?[\d.]+(e-?\d+)?\s)", re.I
)


def matches(text: bytes) -> bool:
    return bool(_START.match(text[: 1 << 22] + b"\n"))


def read(text: bytes, file: str) -> Draft:
    n = int(text[:1000].split()[0])
    limits.require_shape(file, n)
    if text.count(b"\n") > n + 1:  # long rows may go on over indented lines
        text = re.sub(rb"\n[ \t]+(?=[-\d.])", b" ", text.lstrip())
    for delimiter in " \t":  # names with spaces in them need tabs
        grid = split_text(text.replace(b"\t\n", b"\n"), file, delimiter)[1:]
        if len(grid) != n:
            raise InputError(f"{file} announces {n:,} samples but has {len(grid):,} rows.")
        if _is_triangle(grid) or (grid.widths == n + 1).all():
            return read_rows(grid, file)
    raise InputError(
        f"The rows of {file} make neither a square nor a triangle of {n:,} samples. "
        "The file may be cut short."
    )


def is_bare_triangle(grid: Grid) -> bool:
    """Whether these are the rows of a triangle, with no count or header above them."""
    return len(grid) > 3 and _is_triangle(grid) and not any(map(is_number, grid.texts(0)))


def read_rows(grid: Grid, file: str) -> Draft:
    """Each row is an id and its distances."""
    n = len(grid)
    limits.require_room(file, 24 * n * n)
    ids, columns = grid.texts(0), np.arange(1, n + 1)
    numbers = to_numbers(grid, columns)
    notes = Fields(file, ["", *ids], grid, grid[:0]).review(numbers, columns, ids)
    values = numbers.values
    if _is_triangle(grid):
        for row, count in enumerate(grid.widths - 1):
            given = values[row, :count].copy()
            values[row] = 0
            start = 0 if grid.widths[1] > grid.widths[0] else n - count
            values[row, start : start + count] = given
        values += values.T
    samples = index_of(ids)
    return Draft("text", values, samples, samples, notes=[RECOGNISED, *notes], is_distance=True)


def _is_triangle(grid: Grid) -> bool:
    widths = grid.widths
    if len(widths) < 2 or abs(widths[1] - widths[0]) != 1:
        return False
    return bool(np.ptp(np.diff(widths)) == 0 and widths.min() < 3)
