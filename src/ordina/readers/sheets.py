"""Sample sheets and feature metadata: delimited text, workbooks, QIIME, mothur and .cls files."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.threads import parallel_map
from ordina.readers.draft import frame_of
from ordina.readers.formats import archive, cls, geo, parquet
from ordina.readers.source import Source
from ordina.readers.text import vocabulary as words
from ordina.readers.text.delimited import split_text
from ordina.readers.text.fields import Fields, find_fields, is_number, under_header
from ordina.readers.text.grid import Grid
from ordina.readers.text.workbook import is_workbook, worksheets
from ordina.table.columns import DECLARED
from ordina.table.ids import index_of
from ordina.text import counted

_ILLUMINA_DATA = re.compile(rb"\n\[(BCLConvert_)?Data\],*\n")
_WORTH_THREADS = 3000
_SHEET_NAME = re.compile("meta|sample|design|pheno|annot|mapping", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """A sheet's cells as text, indexed by the column that most looks like its ids."""

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    by_position: bool = False
    """Whether its format has no ids, and lists the samples in the table's order."""
    fields: Fields | None = None

    def turned_to(self, ids: pd.Index) -> "Sheet":
        """The sheet read again, if `ids` show that its first row is no ordinary header."""
        if self.fields is None:
            return self
        names = self.fields.names
        if 2 * ids.isin(names[1:]).sum() > len(ids) and not ids.isin(self.frame.index).any():
            note = f"{self.fields.file} has one column for each sample, so it was transposed."
            return Sheet(self.frame.T, (*self.notes, note))
        if names[0] in ids and names[0] not in self.frame.index:
            return sheet_of(self.fields, has_header=False)
        return self


def read_sheet(
    source: Source, worksheet: str | int | None = None, holds_table: bool = False
) -> Sheet:
    """`holds_table` says that the table comes from the same file."""
    if source.is_folder:
        raise InputError(f"{source.name} is a folder, and metadata is one file.")
    if is_workbook(source):
        grids = worksheets(source, worksheet)
        name = _choose_worksheet(grids, holds_table)
        sheet = sheet_of(find_fields(grids[name], source.name))
        note = f"Read the metadata from the sheet {name!r} of {source.name}."
        return replace(sheet, notes=(note, *sheet.notes)) if len(grids) > 1 else sheet
    if parquet.matches(source):
        columns = parquet.ParquetColumns(source)
        cells = map(columns.texts, range(len(columns.names)))
        grid = Grid.of_rows([columns.names, *zip(*cells, strict=True)])
        return sheet_of(under_header(grid, 0, source.name), has_header=True)
    if archive.matches(source):
        source = archive.payload(source, (".tsv", ".csv", ".txt"), "metadata")
    text = source.text()
    if geo.matches(text):
        return Sheet(geo.read_metadata(text, source.name))
    if cls.matches(text):
        note = f"{source.name} has no ids: its labels are taken in the order of the samples."
        return Sheet(cls.read(text, source.name), (note,), by_position=True)
    if section := _ILLUMINA_DATA.search(text):  # the lines before it stay, blank, to be counted
        text = b"\n" * text.count(b"\n", 0, section.end()) + text[section.end() :]
    return sheet_of(find_fields(split_text(text, source.name), source.name))


def sheet_of(fields: Fields, has_header: bool | None = None) -> Sheet:
    found = fields
    if not (_has_header(fields) if has_header is None else has_header):
        fields = fields.without_header()
        note = f"{fields.file} has no header, so its first row is a sample too."
        names = ["", "group"] if len(fields.names) == 2 else fields.names
        fields = replace(fields, names=names, notes=(*fields.notes, note))
    declared = {}
    if len(fields) and fields.rows.row(0, 1)[0].lower() == "#q2:types":
        kinds = zip(fields.names[1:], fields.rows.row(0)[1:], strict=False)
        declared = {name: kind.lower() for name, kind in kinds if kind}
        fields = replace(fields, rows=fields.rows[1:])
    fields.require_width(0)

    each = parallel_map if len(fields) > _WORTH_THREADS else map
    coded = zip(fields.names, each(fields.rows.coded, range(len(fields.names))), strict=True)
    columns = [
        (name, np.array(texts, dtype=object)[codes])
        for name, (codes, texts) in coded
        if name or any(texts)
    ]
    if not columns:
        raise InputError(f"{fields.file} has a header and no rows under it.")
    id_name, ids = columns.pop(_id_position(columns))
    named = [(name or f"column {i + 2}", cells) for i, (name, cells) in enumerate(columns)]
    index = index_of(ids, id_name or None)
    frame = frame_of(named, index)
    frame = pd.DataFrame(index=index) if frame is None else frame
    notes = fields.notes
    if not index.is_unique:
        repeats = frame.reset_index(drop=True).assign(**{"\0": ids}).duplicated().to_numpy()
        if repeats.any():
            frame = frame[~repeats]
            notes += (f"Dropped {counted(repeats.sum(), 'repeated row')} of {fields.file}.",)
    if declared:
        frame.attrs[DECLARED] = declared
    return Sheet(frame, notes, fields=found)


def side_by_side(own: pd.DataFrame | None, given: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """The columns of two frames that follow `ids`. Of two with one name, the given one stays."""
    joined = given.reset_index(drop=True)
    if own is not None:
        rest = own.loc[:, ~own.columns.isin(given.columns)].reset_index(drop=True)
        joined = pd.concat([joined, rest], axis=1)
        joined.attrs = {DECLARED: _declared(rest) | _declared(given)}
    joined.index = ids
    return joined


def _declared(sheet: pd.DataFrame) -> dict[str, str]:
    return {name: kind for name, kind in sheet.attrs.get(DECLARED, {}).items() if name in sheet}


def _choose_worksheet(grids: dict[str, Grid], holds_table: bool) -> str:
    named = [name for name in grids if _SHEET_NAME.search(name)]
    sizes = {name: int(grids[name].widths.sum()) for name in named or grids}
    if holds_table and not named and len(sizes) > 1:
        del sizes[max(sizes, key=sizes.__getitem__)]
    return next(name for name, size in sizes.items() if 2 * size >= max(sizes.values()))


def _has_header(fields: Fields) -> bool:
    """A first row is data if its first cell is like the ids, and another recurs in its column."""
    first, *others = fields.names[:20]
    if not len(fields) or first.startswith("#") or words.says(words.NAMES_IDS, first):
        return True
    rows = fields.rows[:1000]
    recurs = any(name and name in rows.texts(i) for i, name in enumerate(others, 1))
    is_like_ids = words.stem(first) != first and words.stem(first) == words.stem(rows.texts(0)[0])
    return not (recurs or (is_like_ids and (len(others) == 1 or any(map(is_number, others)))))


def _id_position(columns: list[tuple[str, np.ndarray]]) -> int:
    """The first column, unless it only counts or groups rows and another is named as the ids."""
    name, cells = columns[0]
    counts_rows = cells[:3].tolist() in (["1", "2", "3"], ["0", "1", "2"])
    is_counter = counts_rows and words.says(words.NAMES_COUNTER, name)
    if words.says(words.NAMES_IDS, name) and not is_counter:
        return 0
    is_distinct = len(set(cells)) == len(cells)
    for position, (other, found) in enumerate(columns[1:], 1):
        is_named = other and words.says(words.NAMES_IDS, other)
        is_better = is_counter or not is_distinct or name == "FID" or "sample" in other.lower()
        if is_named and is_better and len(set(found)) == len(found):
            return position
    return 0
