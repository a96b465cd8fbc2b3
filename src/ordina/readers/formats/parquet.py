"""Parquet files."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ordina.linalg.storage import Array
from ordina.linalg.threads import parallel_map, shares
from ordina.readers import limits
from ordina.readers.source import Source
from ordina.table.ids import as_text

_NAMELESS = re.compile(r"^__index_level_\d+__$")
_WORTH_A_THREAD = 100_000


def matches(source: Source) -> bool:
    return source.head.startswith(b"PAR1") and (b"\0" in source.head or source.suffix == ".parquet")


class ParquetColumns:
    """A file's columns, led by any index that pandas stored. Each is read when it is needed."""

    header_rows: pd.DataFrame | None = None

    def __init__(self, source: Source) -> None:
        from pyarrow.parquet import ParquetFile

        self.file, self._damage = source.name, source.damage("Parquet file")
        with self._damage:
            content = source.path if source.on_disk else pa.py_buffer(source.read())
            open_file = partial(ParquetFile, content, pre_buffer=False)
            file = open_file()
            self._reader, self._length, schema = (
                file.reader,
                file.metadata.num_rows,
                file.schema_arrow,
            )
            self._reopen = partial(open_file, metadata=file.metadata)
            limits.require_shape(source.name, self._length, file.metadata.num_columns)
            limits.require_room(source.name, 10 * self._length * file.metadata.num_columns)
            names, kinds = schema.names, schema.types
            index = (schema.pandas_metadata or {}).get("index_columns", [])
        self._order = sorted(range(len(names)), key=lambda column: names[column] not in index)
        self.names = [_NAMELESS.sub("", names[column]) for column in self._order]
        self._kinds = [kinds[column] for column in self._order]
        self.is_text = ~np.array(list(map(_is_numeric, self._kinds)), dtype=bool)
        is_truth = np.array(list(map(pa.types.is_boolean, self._kinds)), dtype=bool)
        if 2 * is_truth.sum() > len(names) - 1:  # presence and absence
            self.is_text &= ~is_truth
        # The index holds the ids, even if they are numbers.
        self.is_text[: sum(name in index for name in names)] = True
        self.is_void = np.zeros_like(self.is_text)
        self.notes: list[str] = []
        self._texts: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return self._length if self.names else 0

    def texts(self, column: int) -> list[str]:
        if column not in self._texts:
            with self._damage:
                self._texts[column] = _as_texts(self._column(self._reader, column))
        return self._texts[column]

    def glance(self, columns: Array) -> Array:
        return self.numbers(columns, None)[0][:: len(self) // 200 + 1]

    def numbers(self, columns: Array, ids: list[str] | None) -> tuple[Array, Array]:
        is_single = all(self._kinds[column] == pa.float32() for column in columns)
        dtype = np.dtype(np.float32 if is_single else np.float64)
        # Arrow's pool hands out pages that it has used before, and fresh ones are slow.
        space = pa.allocate_buffer(len(columns) * len(self) * dtype.itemsize)
        values = np.frombuffer(space, dtype).reshape(len(columns), len(self))

        def read(share: slice) -> None:
            # Each column is copied while it is in the cache, and a reader serves one thread.
            reader = self._reopen().reader if share.start else self._reader
            for place in range(share.start, share.stop):
                values[place] = self._column(reader, columns[place]).to_numpy()

        with self._damage:
            parallel_map(read, shares(len(columns), _WORTH_A_THREAD // len(self)))
        return values.T, np.ones(len(columns), dtype=bool)

    def _column(self, reader: Any, column: int) -> pa.ChunkedArray:
        cells = reader.read_column(self._order[column])
        if len(cells) != len(self):
            raise ValueError("its columns differ in length")
        return cells


def _as_texts(cells: pa.ChunkedArray) -> list[str]:
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        return cells.fill_null("").to_numpy().tolist()
    return ["" if cell is None else as_text(cell) for cell in cells.to_pylist()]


def _is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
