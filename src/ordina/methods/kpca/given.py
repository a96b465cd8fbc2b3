"""A kernel matrix that the caller has computed: matched by id, and checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.storage import Array, to_dense
from ordina.linalg.threads import chunks, parallel_map
from ordina.methods.gram import Gram
from ordina.methods.kpca.kernels import Kernel
from ordina.methods.kpca.matrices import KernelMatrix
from ordina.prepare import Prepared, prepare
from ordina.table import as_table
from ordina.table.ids import text_ids
from ordina.text import listed

_ASYMMETRY = 1e-6


def prepare_given(data: Any, options: Mapping[str, Any]) -> Prepared:
    """A square kernel matrix, with the samples that `where` and `exclude` keep on both sides."""
    used = [name for name, value in options.items() if value is not None and value is not False]
    if refused := [name for name in used if name not in ("where", "exclude")]:
        raise InputError(
            f"A precomputed kernel is used as it is, so {listed(refused)} cannot apply. Only where "
            "and exclude do."
        )
    table = as_table(data)
    if table.shape[0] != table.shape[1]:
        raise InputError(
            f"A precomputed kernel is square, but this table is {table.shape[0]:,} × "
            f"{table.shape[1]:,}. For samples by features, choose another kernel."
        )
    if any(isinstance(ids, pd.RangeIndex) for ids in (table.samples, table.features)):
        table = replace(table, features=table.samples)
    if len(absent := text_ids(table.samples).difference(text_ids(table.features))):
        raise InputError(
            "The rows and columns of a precomputed kernel must have the same ids, but there is no "
            f"column for {listed(absent)}."
        )
    if table.count_missing():
        raise InputError("A precomputed kernel cannot have missing entries. Drop those samples.")
    prepared = prepare(table, centre=False, **options)
    return prepared.keep(features=text_ids(table.features).isin(text_ids(prepared.table.samples)))


def given_kernel(prepared: Prepared, chosen: Array | None, kernel: Kernel) -> KernelMatrix:
    """The matrix that `prepare_given` made, or its part between the `chosen` samples."""
    table = prepared.table
    values, ids = to_dense(table.values), table.samples if chosen is None else table.samples[chosen]
    columns = text_ids(table.features).get_indexer(text_ids(ids))
    if chosen is None and (columns == np.arange(len(columns))).all():
        square = values
    else:
        square = values[np.ix_(table.samples.get_indexer(ids), columns)]
    _require_symmetric(square, ids)
    gram = Gram(len(square), lambda r, c: square[r, c].astype(float, copy=False))
    return KernelMatrix(kernel, gram, columns, lambda rows: values[rows][:, columns])


def _require_symmetric(square: Array, ids: pd.Index) -> None:
    def widest_gap(tile: tuple[slice, slice]) -> tuple[float, float, int, int]:
        rows, columns = tile
        block = square[rows, columns].astype(float, copy=False)
        gaps = np.abs(block - square[columns, rows].T)
        i, j = divmod(int(gaps.argmax()), gaps.shape[1])
        return gaps[i, j], np.abs(block).max(), rows.start + i, columns.start + j

    spans = chunks(len(square), 256)
    found = parallel_map(widest_gap, [(r, c) for n, r in enumerate(spans) for c in spans[n:]])
    gap, _, i, j = max(found)
    if gap > _ASYMMETRY * max(largest for _, largest, _, _ in found):
        raise InputError(
            f"A precomputed kernel is symmetric, but it is {square[i, j]:g} from {ids[i]} to "
            f"{ids[j]} and {square[j, i]:g} the way back. Correct it, or average it with its "
            "transpose."
        )
