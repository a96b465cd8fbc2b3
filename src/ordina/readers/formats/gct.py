"""GCT 1.2 and 1.3."""

from dataclasses import replace

import numpy as np

from ordina.errors import InputError
from ordina.readers import limits
from ordina.readers.draft import Draft, frame_of
from ordina.readers.text.fields import under_header
from ordina.readers.text.grid import Grid
from ordina.table.ids import index_of
from ordina.text import counted

_NO_VALUE = "-666"


def matches(grid: Grid) -> bool:
    return len(grid) > 0 and grid.row(0, 1)[0] in ("#1.2", "#1.3")


def read(grid: Grid, file: str) -> Draft:
    fields = under_header(grid, 2, file)
    sizes = " ".join(grid.row(1)).split()
    if len(sizes) not in (2, 4) or not all(size.isdecimal() and len(size) < 30 for size in sizes):
        raise InputError(f"The second line of {file} should give its numbers of rows and columns.")
    n_features, n_samples, n_columns, n_rows = map(int, [*sizes, "1", "0"][:4])
    limits.require_shape(file, n_features, n_samples)
    found = len(fields) - n_rows, len(fields.names) - 1 - n_columns
    if found != (n_features, n_samples):
        raise InputError(
            f"{file} announces {counted(n_features, 'feature')} and "
            f"{counted(n_samples, 'sample')}, but holds {max(found[0], 0):,} and "
            f"{max(found[1], 0):,}. It may be cut short; if it was edited, correct its second line."
        )
    first = 1 + n_columns
    rows = [fields.rows.row(row) + [""] * len(fields.names) for row in range(n_rows)]
    metadata = [(row[0], _known(row[first : first + n_samples])) for row in rows]
    fields = replace(fields, rows=fields.rows[n_rows:])
    features = fields.texts(0)
    values, notes = fields.numbers(np.arange(first, first + n_samples), features)
    annotation = [
        (fields.names[column], _known(fields.texts(column))) for column in range(1, first)
    ]
    ids = index_of(fields.names[first:]), index_of(features)
    return Draft("gct", values.T, *ids, frame_of(metadata), frame_of(annotation), notes, "columns")


def _known(cells: list[str]) -> list[str]:
    return ["" if cell == _NO_VALUE else cell for cell in cells]
