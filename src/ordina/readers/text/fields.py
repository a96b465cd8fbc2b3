"""Finding the header among titles and comments, and the rows that belong under it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ordina.errors import InputError
from ordina.linalg.storage import Array
from ordina.readers.text.grid import Grid
from ordina.readers.text.numbers import Numbers, to_numbers
from ordina.readers.text.vocabulary import NAMES_IDS, says
from ordina.table.numbers import COMMA, POINT, stray_word
from ordina.text import counted, listed, shortened

_GLANCE = 100


@dataclass(frozen=True)
class Fields:
    """A header, and the rows under it."""

    file: str
    names: list[str]
    rows: Grid
    header: Grid
    """The header as a row of its own, in case it turns out to be data."""
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def texts(self, column: int) -> list[str]:
        return self.rows.texts(column)

    def without_header(self) -> "Fields":
        """The same rows after the header, which was the first of them."""
        return replace(self, names=[""] * len(self.names), rows=self.header + self.rows)

    def require_width(self, least: int) -> None:
        """Refuse rows of fewer cells than this, and rows with text past the header's end."""
        if not len(self):
            raise InputError(f"{self.file} has a header and no rows under it.")
        widths = self.rows.widths
        if least <= widths.min() and widths.max() <= len(self.names):
            return
        wrong = np.flatnonzero((widths < least) | (self.rows.bytes_from(len(self.names)) > 0))
        if not len(wrong):
            return
        row = wrong[0]
        cause = "A cell may hold the delimiter without quotes, or the header may lack a name."
        if widths[row] < least:
            cause = "Cells are missing, or the file was cut short."
        raise InputError(
            f"Line {self.rows.lines[row]:,} of {self.file} ({shortened(self.rows.row(row, 1)[0])}) "
            f"has {counted(widths[row], 'field')}, but the header has {len(self.names):,}. {cause}"
        )

    def numbers(self, columns: Array, ids: list[str]) -> tuple[Array, list[str]]:
        """Columns that must hold nothing but numbers, and notes on how those were read."""
        self.require_width(int(columns.max(initial=0)) + 1)
        numbers = to_numbers(self.rows, columns)
        return numbers.values, self.review(numbers, columns, ids)

    def review(self, numbers: Numbers, columns: Array, ids: list[str] | None) -> list[str]:
        """Refuse words and ambiguous numbers by row and column; note an unusual notation."""

        def place(row: int, column: int) -> tuple[str, str]:
            position = columns[column]
            line = f"line {self.rows.lines[row]}"
            return (ids[row] if ids else "") or line, self.names[position] or f"{position + 1}"

        if len(numbers.words):
            where = place(numbers.word_rows[0], numbers.word_columns[0])
            raise stray_word(numbers.words[0], *where, len(numbers.words) - 1)
        if numbers.grouped is None:
            return ["Read commas as decimal marks."] if numbers.notation is COMMA else []
        *cell, text = numbers.grouped
        if numbers.is_doubtful:
            row, column = place(*cell)
            raise InputError(
                f"Row {row!r}, column {column!r} holds {text!r}, and nothing else in {self.file} "
                "shows whether that is a decimal mark or a thousands separator. Save the numbers "
                "without thousands separators, or with four decimals after a point."
            )
        return [f"Read the commas in numbers such as {text} as thousands separators."]


def under_header(grid: Grid, row: int, file: str) -> Fields:
    """For a format that says where its header is."""
    if row >= len(grid):
        raise InputError(f"{file} ends before its table starts. The file may be cut short.")
    names = grid.row(row)
    while names and not names[-1]:
        names.pop()
    return Fields(file, names, grid[row + 1 :], grid[row : row + 1])


def find_fields(grid: Grid, file: str) -> Fields:
    """The header and rows of a table as people and programs write one."""
    if not len(grid):
        raise InputError(f"{file} is empty. Check that it was saved or copied in full.")
    some = grid[len(grid) // 3 :].spread(15)
    usual = _usual(len(some.filled(row)) for row in range(len(some)))
    top = next((row for row in range(len(grid)) if _is_header(grid, row, usual)), 0)
    names, n_header_rows = grid.row(top), 1
    if len(set(names)) < len(names):
        for upper in range(max(top - 1, 0), min(top + 1, len(grid) - 2)):
            if joined := _joined_names(grid.row(upper), grid.row(upper + 1), upper < top):
                top, names, n_header_rows = upper, joined, 2
                break
    below = grid[top + n_header_rows :]
    is_remark = _remarks(below, usual)
    rows = below[~is_remark] if is_remark.any() else below

    notes = []
    skipped = [" ".join(grid.row(row, 10)).strip() for row in range(min(top, _GLANCE))]
    skipped += [" ".join(below.row(row, 10)).strip() for row in is_remark.nonzero()[0][:_GLANCE]]
    if skipped:
        number = counted(top + int(is_remark.sum()), "line")
        notes.append(
            f"Skipped {number} of titles or comments in {file}: "
            f"{listed([repr(shortened(text, 40)) for text in skipped], 3)}."
        )
    if n_header_rows == 2:
        notes.append(f"Joined the two header rows of {file}, into names such as {names[-1]}.")
    if _lacks_corner(names, rows):
        names.insert(0, "")
        notes.append(f"The header of {file} is one field short, so its first column holds ids.")
    return Fields(file, names, rows, grid[top : top + 1], tuple(notes))


def is_number(text: str) -> bool:
    """Whether this is a number, in any notation, and not a mark for a missing one."""
    if text[:1].isalpha():
        return False
    found = (notation.number(text) for notation in (POINT, COMMA))
    return any(number is not None and number == number for number in found)


def _usual(counts: Iterable[int]) -> int:
    ordered = sorted(counts)
    return ordered[len(ordered) // 2]


def _is_header(grid: Grid, row: int, usual: int) -> bool:
    filled = grid.filled(row)
    if len(filled) + 1 <= 0.6 * usual or (len(filled) == 1 and usual > 2):
        return False
    if row + 1 == len(grid):
        return True
    first, following = grid.row(row, 1)[0], grid.row(row + 1, _GLANCE)
    heads_numbers = any(map(is_number, following[1:]))
    excess = len(grid.filled(row + 1)) - len(filled)
    if first.startswith("#"):
        if following[0].startswith("#"):
            return excess <= 0 and (says(NAMES_IDS, first) and len(first) > 1)
        if says(NAMES_IDS, following[0]) and (following[0] or not heads_numbers):
            return False
        if first[1:2] in (" ", "#", "") and not says(NAMES_IDS, first):
            return heads_numbers and excess <= 1
    if (following[0] or not first) and says(NAMES_IDS, following[0]) and not heads_numbers:
        names = grid.row(row, _GLANCE)
        if len(set(names)) < len(names) and len(set(following)) == len(following):
            return False  # groups, above the ids
    if excess <= 0 or heads_numbers or says(NAMES_IDS, first):
        return True
    # A fuller row of text follows. This one heads it only if it is R's, which has no corner.
    is_short = grid.widths[row] + 1 == grid.widths[row + 1]
    is_adjacent = grid.lines[row] + 1 == grid.lines[row + 1]
    return is_short and is_adjacent and (len(filled) > 1 or " " not in first)


def _joined_names(upper: list[str], lower: list[str], lower_is_header: bool) -> list[str]:
    """Groups above their replicates as WT_1, WT_2, KO_1, if only that tells the columns apart."""
    if not (lower_is_header or says(NAMES_IDS, lower[0])) or len(upper) > len(lower):
        return []
    # A merged cell has its text in the first of its columns.
    groups = (upper + [""] * (len(lower) - len(upper)))[1:]
    for position in range(1, len(groups)):
        groups[position] = groups[position] or groups[position - 1]
    pairs = list(zip(groups, lower[1:], strict=True))
    are_replicates = len(set(filter(None, lower[1:]))) < sum(map(bool, lower[1:]))
    # A title or a row of data has no groups, though it may tell the columns apart.
    named = list(filter(None, groups))
    are_groups = 2 * len(set(named)) <= len(named)
    if not (are_replicates and are_groups) or len(set(pairs)) < len(pairs):
        return []
    return [lower[0] or upper[0], *("_".join(filter(None, pair)) for pair in pairs)]


def _remarks(rows: Grid, usual: int) -> Array:
    """Which rows are comments among the data, or a footer after it."""
    is_remark = np.zeros(len(rows), dtype=bool)
    if not len(rows):
        return is_remark
    width = _usual(rows.spread(15).widths.tolist())
    for row in (rows.first_bytes == ord("#")).nonzero()[0].tolist():
        first = rows.row(row, 1)[0]
        is_full = rows.widths[row] == width and len(rows.filled(row)) > usual / 2
        is_remark[row] = first.startswith("# ") or not (is_full or first.lower() == "#q2:types")
    for row in range(len(rows) - 1, max(len(rows) - _GLANCE, 0), -1):
        if is_remark[row]:
            continue
        filled = rows.filled(row)
        if usual < 2 or len(filled) > (1 if usual < 5 else 2):
            break
        first = rows.row(row, 1)[0]
        is_sentence = len(filled) == 1 and (first.count(" ") > (usual < 3) or first == "```")
        if rows.lines[row] > rows.lines[row - 1] + 1 or is_sentence:
            is_remark[row:] = True
    return is_remark


def _lacks_corner(names: list[str], rows: Grid) -> bool:
    """Whether the header starts over the second column, as R's write.table leaves it."""
    some = rows.spread(15)
    if not len(some) or not names[0]:
        return False
    named = max(position for position, name in enumerate(names) if name) + 1
    if some.widths.max() <= named:
        return False
    reach = [int(some.filled(row)[-1]) + 1 for row in range(len(some))]
    is_short = _usual(some.widths.tolist()) == len(names) + 1
    if max(reach) != named + 1 or (not is_short and 2 * reach.count(named + 1) <= len(reach)):
        return False
    first, second = ([is_number(text) for text in some.texts(column)] for column in (0, 1))
    if says(NAMES_IDS, names[0]) and not all(first) and all(second):
        return False
    return bool(is_short) or (any(map(is_number, some.texts(named))) and not all(first))
