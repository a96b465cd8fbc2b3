"""Turning a grid's cells into numbers."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ordina.linalg.storage import Array
from ordina.linalg.threads import parallel_map
from ordina.readers.text.grid import Grid
from ordina.table.numbers import COMMA, POINT, Notation, choose_notation

_EITHER_WAY = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")
_CELLS_SAMPLED = 400
_WORTH_THREADS = 50_000


@dataclass(frozen=True)
class Numbers:
    """Values, with NaN for the cells that are missing or are words; and where those words are."""

    values: Array
    word_rows: Array
    word_columns: Array
    words: Array
    notation: Notation = POINT
    grouped: tuple[int, int, str] | None = None
    """The row, column and text of a cell that seems to have a thousands separator."""
    is_doubtful: bool = False
    """Whether nothing in the file rules out that this separator is a decimal mark."""


@dataclass(frozen=True)
class _Odd:
    """The cells of a run that are neither plain numbers nor empty."""

    positions: Array
    """Among all the values, counted row after row."""
    codes: Array
    texts: list[str]


def to_numbers(grid: Grid, columns: Array) -> Numbers:
    """The numbers in these rising columns, in the one notation that the cells call for."""
    sample = _sample(grid, columns)
    notation, seem_whole = choose_notation(sample), "." not in "".join(sample)
    values, odd = _convert(grid, columns, notation, seem_whole)
    if odd.texts and notation is POINT:
        notation = choose_notation([*sample, *odd.texts[:_CELLS_SAMPLED]])
        if notation is COMMA:
            values, odd = _convert(grid, columns, notation, seem_whole)
    numbers = _with_odd_cells(values, odd, notation, grid.delimiter)
    is_settled = seem_whole or notation is COMMA or numbers.grouped or not grid.delimiter
    if is_settled or not _point_in_doubt(sample, values):
        return numbers
    row, column = np.argwhere(values % 1 > 0)[0].tolist()
    return replace(numbers, grouped=(row, column, f"{values[row, column]:.3f}"), is_doubtful=True)


def _with_odd_cells(values: Array, odd: _Odd, notation: Notation, delimiter: str) -> Numbers:
    """Put in what each odd cell means: a number written some other way, a gap or a word."""
    if not odd.texts:
        return Numbers(values, odd.positions, odd.positions, np.empty(0, object), notation)
    meanings = notation.numbers(odd.texts)
    found = np.array(meanings, dtype=float)[odd.codes]
    values.ravel()[odd.positions] = found
    is_word = np.array([meaning is None for meaning in meanings])[odd.codes]
    rows, places = np.divmod(odd.positions[is_word], values.shape[1])
    words = np.array(odd.texts, dtype=object)[odd.codes[is_word]]
    known = zip(odd.texts, meanings, strict=True)
    grouped = [text for text, meaning in known if meaning is not None and "," in text]
    if notation is COMMA or not grouped:
        return Numbers(values, rows, places, words, notation)
    first = int(odd.positions[(odd.codes == odd.texts.index(grouped[0])).argmax()])
    n_odd = int(is_word.sum() + np.isfinite(found).sum())
    example = (first // values.shape[1], first % values.shape[1], grouped[0])
    is_doubtful = _comma_in_doubt(grouped, values, n_odd, delimiter)
    return Numbers(values, rows, places, words, notation, example, is_doubtful)


def _point_in_doubt(sample: list[str], values: Array) -> bool:
    """Whether these look like counts written as 141 and 2.217, rather than decimals."""
    if not all(_EITHER_WAY.fullmatch(text) for text in sample if "." in text):
        return False
    if sum("." in text for text in sample) < 3:
        return False
    if not any(text.isdecimal() and len(text) == 3 for text in sample):
        return False
    with np.errstate(invalid="ignore"):
        is_whole, is_broken = (values % 1 == 0) & (values > 0), values % 1 > 0
    # Whole rows or columns in a format of their own are ordinary.
    is_mixed = all((is_whole.any(axis) & is_broken.any(axis)).any() for axis in (0, 1))
    return is_mixed and np.nanmax(values) < 1000 and values[is_broken].min() > 1


def _comma_in_doubt(grouped: list[str], values: Array, n_odd: int, delimiter: str) -> bool:
    """Whether 1,120 might be 1.12 in this file."""
    if not all(map(_EITHER_WAY.fullmatch, grouped)) or np.any(np.nan_to_num(values) % 1):
        return False
    # Decimals come with every number or vary in length; counts are grouped from 1,000 on.
    has_plain_counts = n_odd < values.size and np.any((values >= 1) & (values < 1000))
    return not (has_plain_counts and (delimiter == "," or len(grouped) >= 5))


def _sample(grid: Grid, columns: Array) -> list[str]:
    some = columns[:: len(columns) // 20 + 1]
    rows = grid.spread(_CELLS_SAMPLED // max(len(some), 1))
    located = (rows.locate(run, some) for run in rows.runs())
    return grid.tidy([text for cells, positions, _ in located for text in cells.texts(positions)])


def _convert(
    grid: Grid, columns: Array, notation: Notation, seem_whole: bool
) -> tuple[Array, _Odd]:
    """The plain numbers, and the cells that are anything else."""
    values = np.empty((len(grid), len(columns)))

    def convert(rows: slice) -> _Odd:
        cells, positions, present = grid.locate(rows, columns)
        found, is_odd = cells.numbers(positions, notation.decimal, seem_whole)
        own, odd = values[rows].reshape(-1), is_odd.nonzero()[0]
        codes, texts = cells.distinct(positions[odd]) if len(odd) else (odd, [])
        if present is None:
            own[:] = found
        else:
            own[~present], own[present], odd = np.nan, found, present.nonzero()[0][odd]
        return _Odd(odd + rows.start * len(columns), codes, grid.tidy(texts))

    runs = grid.runs()
    parts = (
        parallel_map(convert, runs) if values.size > _WORTH_THREADS else list(map(convert, runs))
    )
    return values, parts[0] if len(parts) == 1 else _joined(parts)


def _joined(parts: list[_Odd]) -> _Odd:
    known: dict[str, int] = {}
    positions, codes = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    for part in parts:
        shared = np.array([known.setdefault(text, len(known)) for text in part.texts], np.intp)
        positions.append(part.positions)
        codes.append(shared[part.codes])
    return _Odd(np.concatenate(positions), np.concatenate(codes), list(known))
