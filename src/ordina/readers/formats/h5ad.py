"""AnnData, as an .h5ad file or a Zarr store; and bare Zarr arrays."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.readers import containers
from ordina.readers.draft import Draft, Request
from ordina.readers.source import Source
from ordina.text import listed


def matches(root: Any) -> bool:
    return "obs" in root and "var" in root


def read(source: Source, root: Any, request: Request) -> Draft:
    layers = {"X": ("X", "var")}
    layers |= {name: (f"layers/{name}", "var") for name in sorted(root.get("layers", {}).keys())}
    layers.setdefault("raw", ("raw.X", "raw.var") if "raw.X" in root else ("raw/X", "raw/var"))
    layers = {name: keys for name, keys in layers.items() if _holds_matrix(root, keys[0])}
    if not layers:
        raise InputError(f"{source.name} holds no matrix: it has neither X nor a layer.")
    layer = request.choose_layer(layers, source.name)
    key, var_key = layers[layer]
    obs, var = _frame(root, "obs", source.name), _frame(root, var_key, source.name)

    node, shape = root[key], (len(obs), len(var))
    if hasattr(node, "keys"):
        encoding = str(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format")))
        matrix = containers.sparse_matrix(source, root, key, shape, axis=int("csc" in encoding))
    elif node.shape == shape:
        matrix = containers.dense_matrix(source, root, key)
    else:
        raise source.damage("AnnData file").error("its matrix does not match its labels in size")
    values, notes = matrix.load(source, request)
    if others := [name for name in layers if name != layer]:
        notes.append(f"Read {layer} from {source.name}; --layer chooses {listed(others, 10)}.")
    metadata, annotation = (sheet if sheet.shape[1] else None for sheet in (obs, var))
    return Draft("h5ad", values, obs.index, var.index, metadata, annotation, notes, "rows")


def read_array(source: Source, root: Any, request: Request) -> Draft:
    values, notes = containers.dense_matrix(source, root, "").load(source, request)
    samples, features = map(pd.RangeIndex, values.shape)
    return Draft("array", values, samples, features, notes=notes, side="rows")


def _holds_matrix(root: Any, key: str) -> bool:
    return key in root and root[key].attrs.get("encoding-type") != "null"


def _frame(root: Any, key: str, file: str) -> pd.DataFrame:
    """obs or var. AnnData's own reader would load Dask and Numba, which takes most of a second."""
    node = root[key]
    if hasattr(node, "keys"):
        ids = _column(node, node.attrs["_index"], file)
        columns = {name: _column(node, name, file) for name in node.attrs["column-order"]}
    else:  # before AnnData 0.7: one array of records, with the categories under uns
        records: Any = containers.whole(node, file)
        columns = {name: _decoded(records[name]) for name in records.dtype.names}
        ids = columns.pop(records.dtype.names[0])
        for name in columns:
            if (levels := root.get(f"uns/{name}_categories")) is not None:
                columns[name] = pd.Categorical.from_codes(
                    columns[name], _decoded(containers.whole(levels, file)).ravel()
                )
    return pd.DataFrame(columns, index=pd.Index(ids, dtype=object), copy=False)


def _column(group: Any, name: str, file: str) -> Any:
    """An array in any of the encodings that the AnnData specification has for a column."""
    node, whole = group[name], partial(containers.whole, file=file)
    if not hasattr(node, "keys"):
        if "categories" in node.attrs:  # AnnData 0.7
            return pd.Categorical.from_codes(
                whole(node), _column(group, f"__categories/{name}", file)
            )
        return whole(node) if node.dtype.kind in "biuf" else containers.texts(node, file)
    if "codes" in node:
        return pd.Categorical.from_codes(whole(node["codes"]), _column(node, "categories", file))
    values, is_missing = _column(node, "values", file), whole(node["mask"])
    if values.dtype.kind in "iu":
        return np.where(is_missing, np.nan, values)
    return np.where(is_missing, np.array(None), values) if is_missing.any() else values


def _decoded(array: Any) -> Any:
    return np.char.decode(array.astype("S"), "utf-8") if array.dtype.kind in "SO" else array
