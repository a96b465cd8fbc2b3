"""mothur's .shared and .relabund files, which hold one table for each clustering label."""

from dataclasses import replace

import numpy as np

from ordina.errors import InputError
from ordina.readers.draft import Draft, Request
from ordina.readers.text.fields import under_header
from ordina.readers.text.grid import Grid
from ordina.table.ids import index_of
from ordina.text import listed


def matches(grid: Grid) -> bool:
    names = [name.lower() for name in grid.row(0, 3)] if len(grid) else []
    return len(names) == 3 and names[:2] == ["label", "group"] and names[2].startswith("num")


def read(grid: Grid, file: str, request: Request) -> Draft:
    column = np.array(grid.texts(0), dtype=object)
    is_header = column == column[0]
    labels = list(dict.fromkeys(column[~is_header]))
    if not labels:
        raise InputError(f"{file} has a header and no rows under it.")
    label = request.choose_layer(labels, file)
    rows = np.flatnonzero(column == label)

    # A later label has a header of its own, or uses as many of the first one's names as it needs.
    fields = under_header(grid, is_header[: rows[0]].nonzero()[0][-1], file)
    names = fields.names if label == labels[0] else fields.names[: grid.filled(rows[0])[-1] + 1]
    fields = replace(fields, names=names, rows=grid[rows])
    samples = fields.texts(1)
    values, notes = fields.numbers(np.arange(3, len(names)), samples)
    if others := [other for other in labels if other != label]:
        notes.append(f"Read the label {label}; --layer chooses {listed(others, 10)}.")
    return Draft("mothur", values, index_of(samples), index_of(names[3:]), notes=notes, side="rows")
