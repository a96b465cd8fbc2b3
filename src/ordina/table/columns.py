"""Giving each metadata column a type: category, number, date or id."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ordina.errors import InputError, require_choice
from ordina.table.dates import parse_dates
from ordina.table.ids import as_text, index_of, make_distinct, text_ids
from ordina.table.numbers import (
    MISSING_MARKS,
    MISSING_NUMBER_MARKS,
    POINT,
    any_padded,
    blank_missing_code,
    choose_notation,
    factorized,
)
from ordina.text import listed, shortened

TYPES = ("category", "number", "date", "id")
DECLARED = "ordina_types"
"""The key in a frame's `attrs` for the types that its file declared or that were settled."""

_SYNONYMS = {"categorical": "category", "numeric": "number", "id-like": "id"}
_NO_NUMBER = MISSING_NUMBER_MARKS | {"unknown", "unspecified", "nd", "-", "--", "?", "#div/0!"}
_NO_NUMBER_PHRASE = re.compile(r"(missing: ?)?not[ _](applicable|available|collected|provided)")
_GENOTYPE = re.compile(r"(?:(\w)\1)+")
_CODE_NAME = re.compile(
    r"(^|[\W_]|(?-i:(?<=[a-z])(?=[A-Z][a-z])))"
    r"(batch|subject|patient|donor|individual|participant|mouse|animal|family|plate|lane"
    r"|run|cage|block|plot|site|cluster|group|class|rep|replicate|sex|gender|accession|[fi]?id"
    r"|tissue|genotype|strain|species|population|condition|treatment)"
    r"[\W_]?(id|no|number)?$",
    re.IGNORECASE,
)
_MANY_LEVELS = 1000


def column_type(column: Any) -> str:
    """The type of a Series or array that `join_metadata` has typed."""
    return _type_of(column.dtype)


def _type_of(dtype: Any) -> str:
    if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
        return "category"
    return {"f": "number", "i": "number", "u": "number", "M": "date"}.get(dtype.kind, "id")


def is_typed(sheet: pd.DataFrame) -> bool:
    settled = sheet.attrs.get(DECLARED, {})
    if len(settled) < sheet.shape[1] or not sheet.columns.is_unique:
        return False
    return all(
        settled.get(name) == _type_of(dtype) and dtype.kind not in "biu"
        for name, dtype in zip(sheet.columns, sheet.dtypes, strict=True)
    )


def type_columns(
    sheet: pd.DataFrame, types: Mapping[str, str]
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The sheet with Categorical, float, datetime and text columns, and notes that state them."""
    labels, notes = make_distinct(text_ids(sheet.columns), "metadata column")
    names = labels.tolist()
    if unknown := [name for name in types if name not in names]:
        raise InputError(
            f"A type is given for {listed(unknown)}, but the metadata has no such column. "
            f"It has {listed(names, 20)}."
        )
    declared, columns = sheet.attrs.get(DECLARED, {}), []
    for name, cells in zip(names, arrays_of(sheet), strict=True):
        # A dtype that the user has since given a column overrules what was declared.
        kind = declared.get(name) if column_type(cells) in ("id", declared.get(name)) else None
        columns.append(_Column(name, cells, types.get(name, kind)))
    arrays = {column.name: column.typed() for column in columns}
    typed = pd.DataFrame(arrays, sheet.index, copy=False)
    kinds = typed.attrs[DECLARED] = {name: column_type(cells) for name, cells in arrays.items()}
    groups = {kind: [name for name in names if kinds[name] == kind] for kind in TYPES}
    if stated := [f"{listed(held, 12)} ({kind})" for kind, held in groups.items() if held]:
        notes += (
            f"The metadata {'columns are' if len(names) > 1 else 'column is'} {'; '.join(stated)}.",
        )
    if marked := [column for column in columns if column.marks]:
        marks = sorted({repr(mark) for column in marked for mark in column.marks})
        places = listed([column.name for column in marked])
        notes += (f"Took {listed(marks)} as missing in the metadata ({places}).",)
    return typed, (*notes, *(note for column in columns for note in column.notes))


def arrays_of(sheet: pd.DataFrame) -> list[Any]:
    """Each column's cells. A file's sheet is all text, and needs no Series made of each."""
    if all(dtype == np.dtype(object) for dtype in sheet.dtypes):
        return list(sheet.to_numpy().T)
    return [c.to_numpy() if isinstance(c.dtype, np.dtype) else c.array for _, c in sheet.items()]


class _Column:
    """One column on its way to a type. Text is judged by its distinct values alone."""

    def __init__(self, name: str, cells: Any, kind: str | None) -> None:
        if kind is not None:
            kind = require_choice(f"The type of {name!r}", _SYNONYMS.get(kind, kind), TYPES)
        self.name, self.cells, self.kind = name, cells, kind
        self.is_code = kind is None and bool(_CODE_NAME.search(name))
        self.marks: list[str] = []
        """The words that were taken as missing."""
        self.notes: list[str] = []

    def typed(self) -> Any:
        cells, kind, own = self.cells, self.kind, column_type(self.cells)
        if own == "number" and kind in (None, own):
            is_masked = not isinstance(cells, np.ndarray)
            numbers = cells.to_numpy(float, na_value=np.nan) if is_masked else cells.astype(float)
            if not (self.is_code and _all_whole(numbers)):
                return np.where(np.isinf(numbers), np.nan, numbers)
        if own == "date" and kind in (None, own):
            return cells
        if isinstance(cells.dtype, pd.CategoricalDtype) and kind in (None, own):
            if cells.categories.dtype == object and cells.categories.inferred_type == "string":
                return drop_unused_levels(cells)
            levels = text_ids(pd.Index(list(cells.categories)))
            if levels.is_unique:
                return drop_unused_levels(cells.rename_categories(levels))
        self.codes, distinct = factorized(pd.array(cells) if own == "date" else cells)
        is_varied = len(distinct) > max(_MANY_LEVELS, 0.9 * len(cells))
        if is_varied and kind in (None, "id") and all(str(v)[:1].isalpha() for v in distinct[:100]):
            return np.asarray(cells, object)
        self.texts = [(v if type(v) is str else as_text(v)).strip() for v in distinct]
        return self._from_text()

    def _from_text(self) -> Any:
        kind = self.kind
        words = [text for text in self.texts if text[-1:].isdigit() or not _is_no_number(text)]
        if kind == "number" or (kind is None and words):
            numbers = self._numbers(words)
            if numbers is not None:
                numbers = self._spread(words, numbers, np.nan)
                if blanked := blank_missing_code(numbers):
                    self.marks.append(as_text(blanked[0]))
                return numbers
        if kind == "date" or (kind is None and words):
            dates = parse_dates(words)
            if dates is not None:
                return self._spread(words, dates, np.datetime64("NaT", "s"))
        if kind == "date":
            raise InputError(
                f"The metadata column {self.name!r} ({listed(words, 3)}) cannot be read as dates "
                "without guessing. Write them as 2024-03-31."
            )
        words = [text for text in self.texts if text.lower() not in MISSING_MARKS]
        tally = np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:].tolist()
        counts = dict.fromkeys(words, 0)
        for text, count in zip(self.texts, tally, strict=True):
            if text in counts:
                counts[text] += count
        if kind == "id" or (kind is None and _is_id_like(set(words), sum(counts.values()))):
            return self._spread(words, np.array(words, dtype=object), None)
        levels = self._levels(counts)
        order = sorted(set(levels.values()), key=_natural_order)
        code_of = {level: code for code, level in enumerate(order)}
        codes = self._spread(words, np.array([code_of[levels[word]] for word in words], int), -1)
        dtype = pd.CategoricalDtype(index_of(order))
        return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)

    def _spread(self, words: list[str], parsed: np.ndarray, missing: object) -> np.ndarray:
        """Each row's value, from those of the distinct words. A code of -1 picks the last."""
        values = np.full(len(self.texts) + 1, missing, dtype=parsed.dtype)
        if len(words) == len(self.texts):
            values[:-1] = parsed
        else:
            known = set(words)
            self.marks = [text for text in self.texts if text and text not in known]
            values[np.flatnonzero([text in known for text in self.texts])] = parsed
        return values[self.codes]

    def _numbers(self, words: list[str]) -> np.ndarray | None:
        notation = choose_notation(words[:_MANY_LEVELS])
        if self.kind is None and all(notation.number(word) is None for word in words[:20]):
            return None
        found = notation.numbers(words)
        strays = [repr(shortened(w)) for w, n in zip(words, found, strict=True) if n is None]
        if strays and self.kind:
            raise InputError(
                f"The metadata column {self.name!r} cannot be a number: it holds {listed(strays)}. "
                "Correct that, or make the column a category."
            )
        if 0 < 4 * len(strays) < len(words) and not self.is_code:
            self.notes.append(
                f"The metadata column {self.name} holds {listed(strays)} among numbers, so it is "
                "taken as text."
            )
        if strays or (self.kind is None and any_padded(words)):
            return None
        if notation is POINT and "," in "".join(words):
            grouped = next(word for word in words if "," in word)
            self.notes.append(
                f"In the metadata column {self.name}, read the commas in numbers such as {grouped} "
                "as thousands separators."
            )
        numbers = np.array(found, dtype=float)
        numbers[np.isinf(numbers)] = np.nan
        return None if self.is_code and _all_whole(numbers) else numbers

    def _levels(self, counts: dict[str, int]) -> dict[str, str]:
        """The level that each word stands for: Gut, gut and 'gut.' all become the commonest one."""
        spellings = defaultdict(list)
        for level in sorted(counts, key=lambda level: (-counts[level], level)):
            spellings[_plain_spelling(level)].append(level)
        merged = {other: usual for usual, *others in spellings.values() for other in others}
        if merged:
            pairs = [f"{other!r} as {usual!r}" for other, usual in merged.items()]
            self.notes.append(f"In the metadata column {self.name}, took {listed(pairs)}.")
        return {word: merged.get(word, word) for word in counts}


def drop_unused_levels(column: pd.Categorical) -> pd.Categorical:
    is_used = np.bincount(column.codes.astype(int) + 1, minlength=len(column.categories) + 1)[1:]
    if is_used.all():
        return column
    codes = np.append(np.cumsum(is_used > 0) - 1, -1).astype(column.codes.dtype)[column.codes]
    dtype = pd.CategoricalDtype(column.categories[is_used > 0], column.ordered)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _plain_spelling(level: str) -> str:
    """A level without what a typist varies. Case counts in Aa and aa, or mM and MM."""
    plain = normalize("NFKC", level).removesuffix(".")
    is_word = len(plain) > 2 and plain in (
        plain.lower(),
        plain.upper(),
        plain.capitalize(),
        plain.title(),
    )
    is_word &= not _GENOTYPE.fullmatch(plain.lower()) and plain[:3].isalpha()
    return " ".join(plain.lower().split()) if is_word else level


def _is_no_number(text: str) -> bool:
    lower = text.lower()
    return lower in _NO_NUMBER or ("not" in lower and bool(_NO_NUMBER_PHRASE.fullmatch(lower)))


def _all_whole(numbers: np.ndarray) -> bool:
    return bool(np.all((numbers == np.round(numbers)) | np.isnan(numbers)))


def _is_id_like(levels: set[str], n_values: int) -> bool:
    if len(levels) <= 20 and any_padded(levels):
        return False
    return len(levels) == n_values > 2 or len(levels) > max(50, 0.9 * n_values)


def _natural_order(text: str) -> tuple[list[object], str]:
    """Day 2 before day 10."""
    parts = re.split(r"([0-9]{1,18})", text.lower())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], text
