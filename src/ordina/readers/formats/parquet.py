"""Parquet files."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from ordina.linalg.storage import Array
from ordina.linalg.threads import parallel_map, shares
from ordina.readers import limits
from ordina.readers.source import Source
from ordina.table.ids import as_text


def matches(source: Source) -> bool:
    return source.head.startswith(b"PAR1") and (b"\0" in source.head or source.suffix == ".parquet")


class ParquetColumns:
    """A file's columns, led by the index that pandas stored, if it did."""

    header_rows: pd.DataFrame | None = None

    def __init__(self, source: Source) -> None:
        from pyarrow import parquet

        self.file, self.damage = source.name, source.damage("Parquet file")
        with self.damage:
            file = parquet.ParquetFile(source.path if source.on_disk else source.open())
            n, p = file.metadata.num_rows, file.metadata.num_columns
            limits.require_shape(source.name, n, p)
            limits.require_room(source.name, 16 * n * p)
            table = file.read()
            names = table.column_names
            index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        order = sorted(range(len(names)), key=lambda column: names[column] not in index)
        self.columns = [table.column(column) for column in order]
        self.names = [re.sub(r"^__index_level_\d+__$", "", names[column]) for column in order]
        kinds = [column.type for column in self.columns]
        self.is_text = ~np.array(list(map(_is_numeric, kinds)), dtype=bool)
        is_truth = np.array(list(map(pa.types.is_boolean, kinds)), dtype=bool)
        if 2 * is_truth.sum() > len(kinds) - 1:  # presence and absence
            self.is_text &= ~is_truth
        # The index holds the ids, even if they are numbers.
        self.is_text[: sum(name in index for name in names)] = True
        self.is_void = np.zeros_like(self.is_text)
        self.notes: list[str] = []
        self._texts: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def texts(self, column: int) -> list[str]:
        if column not in self._texts:
            with self.damage:
                self._texts[column] = _as_texts(self.columns[column])
        return self._texts[column]

    def glance(self, columns: Array) -> Array:
        with self.damage:
            cells = [self.columns[column].to_numpy()[:: len(self) // 200 + 1] for column in columns]
        return np.column_stack(cells).astype(float)

    def numbers(self, columns: Array, ids: list[str] | None) -> tuple[Array, Array]:
        is_single = all(self.columns[column].type == pa.float32() for column in columns)
        dtype = np.dtype(np.float32 if is_single else np.float64)
        # Arrow's pool has just finished with this much memory, and fresh pages are slow.
        space = pa.allocate_buffer(len(columns) * len(self) * dtype.itemsize)
        values = np.frombuffer(space, dtype).reshape(len(columns), len(self))

        def copy(share: slice) -> None:
            for place in range(share.start, share.stop):
                values[place] = self.columns[columns[place]].to_numpy()

        with self.damage:
            parallel_map(
                copy, shares(len(columns)) if len(self) > 5000 else [slice(0, len(columns))]
            )
        return values.T, np.ones(len(columns), dtype=bool)


def _as_texts(cells: pa.ChunkedArray) -> list[str]:
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        return cells.fill_null("").to_numpy().tolist()
    return ["" if cell is None else as_text(cell) for cell in cells.to_pylist()]


def _is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
