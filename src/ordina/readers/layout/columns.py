"""One view of a table's columns, whether they are text to parse or already typed."""

import re
from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd

from ordina.linalg.storage import Array
from ordina.readers.draft import frame_of
from ordina.readers.text import vocabulary as words
from ordina.readers.text.fields import Fields, is_number
from ordina.readers.text.numbers import Numbers, to_numbers
from ordina.readers.text.vocabulary import says, stem
from ordina.table.numbers import POINT, is_annotation, is_measurement
from ordina.text import counted, listed

_CELLS_SAMPLED = 5000
_GLANCE = 200
_DASHES = frozenset("-–?")
_TRUTHS = {"true": "1", "false": "0"}


class Columns(Protocol):
    file: str
    names: list[str]
    is_text: Array
    """Which columns look like text. One more may turn out to be, when `numbers` reads it all."""
    is_void: Array
    """Which have neither a name nor any content."""
    header_rows: pd.DataFrame | None
    """Rows of text under the header, each as a column, that describe the columns."""
    notes: list[str]

    def __len__(self) -> int: ...

    def texts(self, column: int) -> list[str]: ...

    def glance(self, columns: Array) -> Array:
        """The values in a few hundred rows, with NaN for whatever is no number."""

    def numbers(self, columns: Array, ids: list[str] | None) -> tuple[Array, Array]:
        """The values, and a mask of the columns that hold any."""


class TextColumns:
    """The columns of delimited text or a worksheet."""

    def __init__(self, fields: Fields, known_ids: set[str]) -> None:
        """`known_ids` are those of the samples or features that the file should have."""
        self.notes, self._known_ids = list(fields.notes), known_ids
        if _heads_nothing(fields, known_ids):
            fields = fields.without_header()
            self.notes.append(f"{fields.file} has no header: its first row is data.")
        fields.require_width(0)
        cells = fields.rows.row(len(fields) // 2, _GLANCE)[1:]
        truths = sum(cell.lower() in _TRUTHS for cell in cells)
        if 2 * truths > len(cells):
            fields = replace(fields, rows=replace(fields.rows, meanings=_TRUTHS))
            self.notes.append("Read TRUE as 1 and FALSE as 0.")
        self.file, self.names = fields.file, fields.names
        every = np.arange(len(self.names))
        self.is_text = _text_columns(fields, every)
        self.fields, self.header_rows = self._lift_header_rows(fields)
        self._texts: dict[int, list[str]] = {}
        self.is_void = np.zeros(len(every), dtype=bool)
        if any(self.names):
            for column in (column for column, name in enumerate(self.names) if not name):
                self.is_void[column] = self._is_blank(column)
        else:
            self.is_void[-1] = self._is_blank(len(every) - 1)

    def __len__(self) -> int:
        return len(self.fields)

    def texts(self, column: int) -> list[str]:
        if column not in self._texts:
            self._texts[column] = self.fields.texts(column)
        return self._texts[column]

    def glance(self, columns: Array) -> Array:
        rising, order = np.unique(columns, return_inverse=True)
        return to_numbers(self.fields.rows.spread(_GLANCE), rising).values[:, order]

    def numbers(self, columns: Array, ids: list[str] | None) -> tuple[Array, Array]:
        widths = self.fields.rows.widths
        is_triangle = len(widths) > 2 and widths[0] < widths[1] and (np.diff(widths) == 1).all()
        if not is_triangle:  # rows may stop short of the last columns only if those are text
            self.fields.require_width(columns[:-_GLANCE].max(initial=0))
        numbers = to_numbers(self.fields.rows, columns)
        holds = ~_mostly_words(numbers)
        for end in (range(len(columns)), range(len(columns) - 1, -1, -1)):
            for place in end:
                if holds[place] and not self._is_spare(columns[place], numbers.values[:, place]):
                    break
                holds[place] = False
        self.fields.require_width(0 if is_triangle else columns[holds].max(initial=0) + 1)
        if not holds.all():
            stray = holds[numbers.word_columns]
            rest = {name: getattr(numbers, name)[stray] for name in ("word_rows", "word_columns")}
            numbers = replace(numbers, words=numbers.words[stray], **rest)
        self.notes += self.fields.review(numbers, columns, ids)
        return numbers.values, holds

    def _is_spare(self, column: int, values: Array) -> bool:
        """Whether this is a blank column for remarks, and not one whose values are all missing."""
        name = self.names[column]
        could_be_id = name in self._known_ids or words.has_digit(name)
        return not could_be_id and bool(np.isnan(values).all()) and self._is_blank(column)

    def _is_blank(self, column: int) -> bool:
        return not any(self.fields.rows.spread(10).texts(column)) and not any(self.texts(column))

    def _lift_header_rows(self, fields: Fields) -> tuple[Fields, pd.DataFrame | None]:
        """Take out the rows of groups or units that stand between the header and the numbers."""
        numeric = np.flatnonzero(~self.is_text)[:_GLANCE].tolist()
        lifted = []
        for row in range(min(len(fields) - 1, 50)):
            cells = fields.rows.row(row, len(self.names))
            cells += [""] * (len(self.names) - len(cells))
            found = [cells[column] for column in numeric if column and cells[column]]
            is_text = not any(map(is_number, found)) and sum(map(_is_word, found)) > 1
            is_coded = says(words.NAMES_GROUPS, cells[0]) and len(set(found)) < len(found)
            is_aside = len(fields) >= words.WIDE and cells[0].lower() in ("age", "bmi")
            is_column_too = cells[0] in self.names[1:] and bool(cells[0])  # as among distances
            if not (is_text or ((is_coded or is_aside) and not is_column_too)):
                break
            lifted.append((cells[0].lstrip("#") or f"row {fields.rows.lines[row]}", cells))
        if not lifted:
            return fields, None
        self.notes.append(
            f"Set aside {counted(len(lifted), 'row')} under the header as annotation: "
            f"{listed([name for name, _ in lifted])}."
        )
        fields = replace(fields, rows=fields.rows[len(lifted) :])
        self.is_text = _text_columns(fields, np.arange(len(self.names)))
        return fields, frame_of(lifted)


def _is_word(text: str) -> bool:
    return POINT.number(text) is None and not is_number(text) and not is_measurement(text)


def _text_columns(fields: Fields, columns: Array) -> Array:
    n_rows = min(max(_CELLS_SAMPLED // len(columns), 2), 11)
    # The middle rows are the least likely to be a second header or a footer.
    rows = fields.rows[len(fields) // 2 :][:n_rows]
    is_text = _mostly_words(to_numbers(rows, columns))
    if is_text[1:].any():  # those may have been a run of stray words
        is_text[is_text] = _mostly_words(to_numbers(fields.rows.spread(40), columns[is_text]))
    return is_text


def _mostly_words(numbers: Numbers) -> Array:
    width = numbers.values.shape[1]
    if not len(numbers.words):
        return np.zeros(width, dtype=bool)
    n_numbers = np.isfinite(numbers.values).sum(axis=0)
    found = numbers.words.tolist()
    is_text = ~np.array(list(map(is_measurement, found)))
    if not _DASHES.isdisjoint(found):
        is_text &= ~np.isin(found, list(_DASHES)) | (n_numbers[numbers.word_columns] == 0)
    n_words = np.bincount(numbers.word_columns[is_text], minlength=width)
    return np.asarray(is_annotation(n_words, n_numbers))


def _heads_nothing(fields: Fields, known_ids: set[str]) -> bool:
    """Whether the first row is data. Ids can be numbers too, so this takes evidence."""
    corner, *rest = fields.names[:_GLANCE]
    if not len(fields) or not rest:
        return is_number(corner)
    if not any(map(is_number, rest)):
        return False
    below = fields.rows.row(0, _GLANCE)
    heads = [name for name, cell in zip(rest, below[1:], strict=False) if is_number(cell)]
    if not any(map(is_number, heads)) or any(map(_is_word, heads)):
        return False
    if says(words.NAMES_IDS, corner) or 2 * len(known_ids.intersection(heads)) > len(heads):
        return False
    if any(re.match(r"0\d", name) for name in heads):
        return False
    row = [float(POINT.number(name.replace(",", ".")) or 0) for name in heads]
    rises = len(row) > 1 and bool((np.diff(row) > 0).all() or (np.diff(row) < 0).all())
    if is_number(corner):
        counts = fields.names[:_GLANCE] == list(map(str, range(len(rest) + 1)))
        counts &= below[:2] != ["1", "0"]  # or the distances between points on a line
        return not (counts or (rises and len(row) >= 10 and np.ptp(np.diff(row)) < 0.2))
    is_like_ids = stem(corner) != corner and stem(corner) == stem(below[0])
    is_measured = len(set(heads)) < len(heads) or (any(number % 1 for number in row) and not rises)
    return is_like_ids or is_measured or len(heads) == 1 or corner in known_ids
