"""GEO series matrix files, with the sample characteristics that they carry."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.readers.draft import Draft
from ordina.readers.text.delimited import split_text
from ordina.readers.text.fields import under_header
from ordina.table.ids import index_of

_START = re.compile(rb'\s*"?!(Series|Sample|series_matrix)_')
_PAPERWORK = re.compile("geo_accession|contact_|supplementary_|relation|data_row_count")


def matches(text: bytes) -> bool:
    return bool(_START.match(text))


def read(text: bytes, file: str) -> Draft:
    start, end = text.find(b"!series_matrix_table_begin"), text.rfind(b"!series_matrix_table_end")
    if not 0 <= start < end:
        raise InputError(
            f"{file} lacks !series_matrix_table_end, so it was cut short. Get it again."
        )
    grid = split_text(text[start : text.rfind(b"\n", 0, end) + 1], file, "\t")
    grid.lines[:] += text.count(b"\n", 0, start)
    fields = under_header(grid, 1, file)
    if not len(fields):
        raise InputError(
            f"{file} describes the samples but holds no values, as is usual for sequencing. Read "
            "the counts from the series' supplementary file, and give this one as the metadata."
        )
    features, samples = fields.texts(0), index_of(fields.names[1:])
    values, notes = fields.numbers(np.arange(1, len(fields.names)), features)
    sheet = _samples(text[:start])
    metadata = None if sheet is None else sheet[~sheet.index.duplicated()].reindex(samples)
    return Draft("geo", values.T, samples, index_of(features), metadata, None, notes, "columns")


def read_metadata(text: bytes, file: str) -> pd.DataFrame:
    sheet = _samples(text.partition(b"!series_matrix_table_begin")[0])
    if sheet is None:
        raise InputError(f"{file} has no line !Sample_geo_accession to name its samples.")
    return sheet


def _samples(preamble: bytes) -> pd.DataFrame | None:
    """Each characteristic as a column, and the other sample lines that vary."""
    lines = [line.split("\t") for line in preamble.decode().split("\n")]
    rows = [[cell.strip().strip('"').strip() for cell in line] for line in lines]
    rows = [row for row in rows if row[0].startswith("!Sample_")]
    ids = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), None)
    if ids is None:
        return None
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * len(ids))
    for label, *cells in rows:
        name = label.removeprefix("!Sample_").removesuffix("_ch1")
        is_characteristic = name.startswith("characteristics")
        if _PAPERWORK.match(name) or not (is_characteristic or len(set(cells)) > 1):
            continue
        # Samples that lack a characteristic have their later ones shifted up, so go cell by cell.
        for sample, cell in enumerate(cells[: len(ids)]):
            key, colon, value = cell.partition(":")
            if not (is_characteristic and colon):
                key, value = name, cell
            elif name.endswith("_ch2"):
                key += " (channel 2)"
            if value := value.strip():
                column = columns[key.strip()]
                column[sample] = f"{column[sample]}; {value}" if column[sample] else value
    return pd.DataFrame(dict(columns), index=ids)
