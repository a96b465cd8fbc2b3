"""Telling numbers from text, for columns that were not plain numbers at first sight."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from string import ascii_letters
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.threads import parallel_map, shares
from ordina.text import shortened

MISSING_MARKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>", "nat"})
"""What means 'no value' in any column, in lower case. They never apply to ids."""

MISSING_NUMBER_MARKS = MISSING_MARKS | {"none", "missing", "-nan", "n.a.", "."}
"""Among numbers these are safe too, though 'None' can be a level of a category."""

MISSING_CODES = (-99, -999, -9999, -99999)

_WORTH_A_THREAD = 1_000_000
_TYPOGRAPHY = str.maketrans("−–\u00a0\u202f\u2009", "--   ")
_PLAIN = re.compile(
    r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII
)
_OF_PLAIN_NUMBERS = re.compile(r"[-+.0-9eE]*")
_PADDED = re.compile(r"\n0\d+\n")
_TWO_POINTS = re.compile(r"\.\d{3}\.")
_NO_START = frozenset(ascii_letters) - set("iI")
_MEASUREMENT = re.compile(
    r"[<>≤≥].{1,12}|n\.?d\.?|b?l?lo[dq]|bdl|blq|undetermined"
    r"|#[a-z/0]+[!?]|[-+]?[\d.,]+ ?%|-?\d+,\d+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Notation:
    """A way to write numbers."""

    decimal: str
    thousands: str

    @cached_property
    def _grouped(self) -> re.Pattern[str]:
        return re.compile(rf"[-+]?[1-9]\d{{0,2}}([{self.thousands}]\d{{3}})+([{self.decimal}]\d*)?")

    @cached_property
    def _ungrouped(self) -> dict[int, None]:
        return dict.fromkeys(map(ord, self.thousands))

    def number(self, text: str) -> float | None:
        """The number that `text` is in this notation, NaN for a missing one, else None."""
        text = text if text.isascii() else text.translate(_TYPOGRAPHY)
        if text.lower() in MISSING_NUMBER_MARKS:
            return np.nan
        if self.decimal == "." and _PLAIN.fullmatch(text):
            return float(text)
        if not (text[-1:].isdigit() or text[-1:] in "fFyY") or text[0] in _NO_START:
            return None
        if self._grouped.fullmatch(text):
            text = text.translate(self._ungrouped)
        elif self.decimal == "," and "." in text:
            return None
        text = text.replace(self.decimal, ".")
        return float(text) if _PLAIN.fullmatch(text) else None

    def numbers(self, texts: list[str]) -> list[float | None]:
        """`number` of each text."""
        if self.decimal == "." and _OF_PLAIN_NUMBERS.fullmatch("".join(texts)):
            with suppress(ValueError):
                return list(map(float, texts))
        return list(map(self.number, texts))


POINT = Notation(".", ",'’ ")
COMMA = Notation(",", ".'’ ")


def choose_notation(texts: Collection[str]) -> Notation:
    """Decimal commas if more cells need them than need decimal points."""
    joined = "\n".join(texts)
    if "," not in joined and not _TWO_POINTS.search(joined):
        return POINT
    marked = [text for text in texts if "," in text or "." in text]
    votes = sum((POINT.number(text) is None) - (COMMA.number(text) is None) for text in marked)
    return COMMA if votes > 0 else POINT


def stray_word(word: object, row: Any, column: Any, others: int = 0) -> InputError:
    """The refusal of a cell that is no number, among numbers."""
    more = f" {others:,} more cells are not numbers either." if others else ""
    return InputError(
        f"Row {shortened(row)!r}, column {shortened(column)!r} holds {shortened(word)!r} where a "
        f"number should be.{more} Correct it, or leave the cell empty if the value is missing."
    )


def blank_missing_code(values: np.ndarray) -> tuple[float, int] | None:
    """Turn -999 or the like into NaN, in place, if no other value comes near it.

    Return the code and the number of its cells, if there was one.
    """
    cells = values.ravel("K")
    parts = shares(len(cells), _WORTH_A_THREAD)
    lowest = min(parallel_map(lambda part: np.fmin.reduce(cells[part], initial=0), parts))
    if lowest not in MISSING_CODES:
        return None
    is_code = values == lowest
    if ((values < lowest / 10) & ~is_code).any():
        return None
    values[is_code] = np.nan
    return float(lowest), int(is_code.sum())


def any_padded(texts: Iterable[str]) -> bool:
    """Whether any text is a code such as 007, which is no number."""
    return bool(_PADDED.search("\n".join(["", *texts, ""])))


def is_measurement(word: object) -> bool:
    """Whether a word stands where a number was meant: '<0.5', 'n.d.', '#DIV/0!', '12%'."""
    return bool(_MEASUREMENT.fullmatch(str(word).strip()))


def is_annotation(n_words: Any, n_numbers: Any) -> Any:
    """Whether a column with this many of each is text, and not numbers with stray words."""
    return n_words > n_numbers


def factorized(cells: Any) -> tuple[np.ndarray, list[Any]]:
    """A code for each cell, -1 where it is missing, and the distinct cells."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # cells that hold lists
        codes, distinct = pd.factorize(np.fromiter(map(str, cells), object, len(cells)))
    return codes, distinct.tolist()


def parse_cells(cells: Any) -> tuple[np.ndarray, np.ndarray]:
    """The numbers in a column of mixed cells, and a mask of the cells that are words."""
    codes, distinct = factorized(np.asarray(cells, dtype=object))
    texts = [str(int(cell) if isinstance(cell, bool) else cell).strip() for cell in distinct]
    notation = choose_notation(texts)
    found = [*notation.numbers(texts), np.nan]
    is_word = np.array([number is None for number in found])
    return np.array(found, dtype=float)[codes], is_word[codes]
