"""The cells of Excel and OpenDocument workbooks."""

import io
import re
from typing import IO, Any
from zipfile import ZipFile

from ordina.errors import InputError
from ordina.readers import limits
from ordina.readers.source import Source
from ordina.readers.text.grid import Grid
from ordina.text import listed

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_BYTES_PER_CELL = 150
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_PLACE = re.compile(rb'<c r="([A-Z]{1,9})(\d{1,18})')


def is_workbook(source: Source) -> bool:
    if not source.head.startswith(b"PK"):
        return source.head.startswith(_OLD_EXCEL)
    with source.archive() as archive:
        return any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist())


def worksheets(source: Source, only: str | int | None = None) -> dict[str, Grid]:
    """The visible sheets that hold anything, or just the one with this name or number."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    file, has_merged_cells = _checked(source)
    with source.damage("workbook"), file:
        book = CalamineWorkbook.from_filelike(file)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if only is not None:
            names = [_named(book.sheet_names, only, source.name)]
        grids = {name: _grid(book, name, has_merged_cells) for name in names}
    if not any(map(len, grids.values())):
        raise InputError(f"{source.name} is empty. Check that it was saved or copied in full.")
    return {name: grid for name, grid in grids.items() if len(grid)}


def _named(names: list[str], wanted: str | int, book: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    known = numbered | {name.lower().strip(): name for name in names}
    if (key := str(wanted).lower().strip()) not in known:
        raise InputError(f"{book} has no sheet {wanted!r}. It has {listed(names, 20)}.")
    return known[key]


def _grid(book: Any, name: str, has_merged_cells: bool) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merged_cells)
    merged = sheet.merged_cell_ranges if has_merged_cells else None
    top, left = sheet.start or (0, 0)
    rows = [[]] * top + sheet.to_python()
    # A cell that is merged down a column, as a group's name often is, holds for all its rows.
    # A row with nothing of its own only makes the one above it taller.
    for (first, column), (last, last_column) in merged or ():
        if column == last_column and top <= first < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first + 1 : last + 1]:
                if any(cell != "" for cell in row):
                    row[column - left] = rows[first][column - left]
    return Grid.of_rows(rows)


def _checked(source: Source) -> tuple[IO[bytes], bool]:
    """The workbook, and whether it may have merged cells, which take a pass of their own to find.

    Error cells such as #DIV/0! become text, since calamine reads them as blank.
    """
    if source.head.startswith(_OLD_EXCEL):
        return io.BytesIO(source.read()), True
    with source.archive() as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheets = {name: xml for name, xml in members.items() if _SHEET.fullmatch(name)}
    for xml in sheets.values():
        _require_modest_range(xml, source.name)
    ends = (xml[xml.rfind(b"sheetData>") :] for xml in sheets.values())
    has_merged_cells = any(b"mergeCell " in end for end in ends)
    if not any(b' t="e"' in xml for xml in sheets.values()):
        return source.open(), has_merged_cells
    members |= {name: xml.replace(b' t="e"', b' t="str"') for name, xml in sheets.items()}
    with ZipFile(copy := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    copy.seek(0)
    return copy, has_merged_cells


def _require_modest_range(xml: bytes, file: str) -> None:
    """A sheet is loaded as the whole rectangle around its cells, however few they are."""
    last = _last_place(xml)
    if last and (height := int(last[2])) > 1000:
        # Each row's last cell is as far right as the row goes.
        letters = {place[1] for place in map(_last_place, xml.split(b"</row>")) if place}
        width = max(sum(26**i * (c - 64) for i, c in enumerate(name[::-1])) for name in letters)
        job = f"the {height:,} × {width:,} cells of a sheet in {file}"
        limits.require_room(job, _BYTES_PER_CELL * height * width)


def _last_place(xml: bytes) -> re.Match[bytes] | None:
    """The column and row of the last cell that has a value."""
    value = max(xml.rfind(b"</v>"), 0)
    value = max(xml.rfind(b"</is>", value), value)
    return _PLACE.match(xml, max(xml.rfind(b"<c ", 0, value), 0))
