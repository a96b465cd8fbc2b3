"""Which column holds the ids."""

from collections.abc import Container

import numpy as np

from ordina.readers.layout.columns import Columns
from ordina.readers.text import vocabulary as words
from ordina.readers.text.vocabulary import says
from ordina.table.numbers import any_padded

LEADING = 30
"""Ids and numeric annotation are looked for among this many columns at either end."""
MANY = 10


def id_candidates(columns: Columns) -> list[int]:
    """The first column, then those that hold text or are named like ids."""
    present = np.flatnonzero(~columns.is_void).tolist()
    named = [c for c in present[1:LEADING] if columns.names[c].lower().endswith("id")]
    named = [c for c in named if says(words.NAMES_IDS, columns.names[c])]
    text = np.flatnonzero(columns.is_text)[:LEADING].tolist()
    return sorted({*present[:1], *named, *text})


def id_column(columns: Columns, as_data: Container[str]) -> int | None:
    """The column of row ids, going by the file alone. It is none of those named `as_data`."""
    found = _likeliest_ids(columns)
    return None if found is None or columns.names[found] in as_data else found


def _likeliest_ids(columns: Columns) -> int | None:
    first, *others = id_candidates(columns)
    name, cells = columns.names[first], columns.texts(first)
    is_named = says(words.NAMES_IDS, name) and any(columns.names)
    counts_rows = is_counter(cells)
    if counts_rows and (says(words.NAMES_COUNTER, name) or name == "X"):
        is_named = False
    if name == "NO" and not (columns.is_text[first] or is_numbered(cells)):
        is_named = False  # nitric oxide
    if is_named and says(words.NAMES_UNITS, name) and not _is_varied(cells):
        is_named = False  # each mouse or site has several rows
    for column in (c for c in others if "sample" in columns.names[c].lower()):
        is_better = says(words.NAMES_IDS, columns.names[column]) and not _is_distinct(cells)
        if is_better and _is_distinct(columns.texts(column)):  # as in: subject, sample
            return column
    if is_named or (columns.is_text[first] and _is_varied(cells)):
        return first

    def rank(column: int) -> int:
        name = columns.names[column]
        return 0 if says(words.NAMES_SAMPLES, name) else 1 if says(words.NAMES_IDS, name) else 2

    for column in sorted(others, key=rank):
        found = columns.texts(column)
        if _is_distinct(found) or (rank(column) < 2 and _is_varied(found)):
            return column
    is_padded = any_padded(cells[:1000]) and _is_varied(cells)
    if is_padded or not any(columns.names):
        return first if is_padded else None
    # Whole numbers are ids if they rise, or if they are too many to be all distinct by chance.
    is_serial = is_numbered(cells) and (
        len(cells) > 1000
        or (len(cells) >= MANY and cells == sorted(cells, key=int))
        or (len(cells) >= MANY and _is_headed_as_serial(name, cells))
        or says(words.NAMES_COUNTER, name)
    )
    return first if is_serial else None


def _is_headed_as_serial(name: str, cells: list[str]) -> bool:
    """Under 'Seed no.', distinct numbers are counts unless they leave few gaps."""
    is_close = max(map(int, cells)) - min(map(int, cells)) < 2 * len(cells)
    return bool(words.ENDS_IN_ID.search(name) or (is_close and words.ENDS_IN_NUMBER.search(name)))


def is_numbered(cells: list[str]) -> bool:
    """Whether these are distinct whole numbers."""
    return all(cell.isdecimal() and len(cell) < 20 for cell in cells) and _is_distinct(cells)


def _is_distinct(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells)


def _is_varied(cells: list[str]) -> bool:
    distinct = set(cells)
    distinct.discard("")
    return 2 * len(distinct) > len(cells)


def is_counter(cells: list[str]) -> bool:
    start = 0 if cells[0] == "0" else 1
    return all(cell == str(number) for number, cell in enumerate(cells, start))
