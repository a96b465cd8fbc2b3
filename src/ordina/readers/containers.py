"""Matrices and labels inside HDF5 files and Zarr stores, whose libraries behave alike."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.storage import Array, Block
from ordina.linalg.threads import chunks, parallel_map
from ordina.readers import limits
from ordina.readers.blocks import StoredMatrix
from ordina.readers.source import Damage, Source
from ordina.table.cells import real

_HDF5 = b"\x89HDF\r\n\x1a\n"
_BYTES_PER_LABEL = 80
_WORTH_A_THREAD = 200_000
_LABELS_AT_ONCE = 100_000


def is_hdf5(source: Source) -> bool:
    return source.head.startswith(_HDF5)


def is_zarr(source: Source) -> bool:
    markers = ("zarr.json", ".zgroup", ".zarray")
    return source.is_folder and any((source.path / name).is_file() for name in markers)


@contextmanager
def opened(source: Source) -> Iterator[Any]:
    """The root of the file or store. Whatever goes wrong inside the block is put down to damage."""
    if source.is_folder:
        try:
            import zarr
        except ImportError as error:
            message = f"Reading {source.name} needs Zarr. Install ordina with its 'cluster' extra."
            raise InputError(message) from error
        with source.damage("Zarr store"):
            yield zarr.open(str(source.path), mode="r")
    else:
        import h5py

        file = source.path if source.on_disk else source.open()
        with source.damage("HDF5 file"), h5py.File(file, "r", rdcc_nbytes=0) as root:
            yield root


def require_loadable(dataset: Any, file: str) -> None:
    """A dataset can claim any size, whatever the file's."""
    limits.require_shape(file, *dataset.shape)
    limits.require_room(file, math.prod(dataset.shape) * _BYTES_PER_LABEL)


def whole(dataset: Any, file: str) -> Array:
    require_loadable(dataset, file)
    return dataset[...]


def texts(dataset: Any, file: str) -> Array:
    """A dataset of strings, as str objects."""
    require_loadable(dataset, file)
    if dataset.dtype.kind in "iuf":
        return dataset[...].astype(str).astype(object)
    found = np.empty(dataset.shape, dtype=object)
    is_encoded = hasattr(dataset, "asstr")  # Zarr decodes by itself
    for rows in chunks(len(found), _LABELS_AT_ONCE) if found.ndim else [...]:
        found[rows] = _decoded(dataset[rows]) if is_encoded else dataset[rows]
    return found


def _decoded(cells: Array) -> Array:
    """All at once, which is faster than one by one. No HDF5 string holds a zero byte."""
    joined = b"\0".join(cells.ravel().tolist()).decode(errors="replace")
    return np.array(joined.split("\0")[: cells.size], dtype=object).reshape(cells.shape)


def labels(dataset: Any, file: str) -> pd.Index:
    return pd.Index(texts(dataset, file), dtype=object, copy=False)


def dense_matrix(source: Source, root: Any, key: str) -> StoredMatrix:
    node = root[key] if key else root
    if len(node.shape) != 2:
        raise InputError(f"{source.name} holds an array of shape {node.shape}, which is no table.")
    limits.require_shape(source.name, *node.shape)
    n, p = node.shape
    ends = np.arange(n + 1) * (p * node.dtype.itemsize)
    read = partial(_read_anew, source, key, _read_dense)
    return StoredMatrix(read, ends, p, read_now=partial(_read_dense, node))


def sparse_matrix(
    source: Source, root: Any, key: str, shape: tuple[int, int], axis: int = 0
) -> StoredMatrix:
    """The group at `key`, with its data, indices and indptr, compressed along `axis`."""
    group = root[key]
    length, breadth = shape[axis], shape[1 - axis]
    damage = source.damage("sparse matrix")
    indptr, indices, data = (group[name] for name in ("indptr", "indices", "data"))
    if indptr.shape != (length + 1,):
        raise damage.error("its size does not match its labels")
    pointers = indptr[...].astype(np.int64)
    stored = min(data.shape[0], indices.shape[0])
    if pointers[0] != 0 or pointers[-1] > stored or (np.diff(pointers) < 0).any():
        raise damage.error("its index pointers are out of order or range")
    if pointers[-1] > 2 * length * breadth:
        raise damage.error("it claims more entries than it has cells")
    ends = pointers * (data.dtype.itemsize + 4) + 4 * np.arange(length + 1)
    density = pointers[-1] / max(length * breadth, 1)
    read_group = partial(_read_sparse, damage, breadth, axis)
    read = partial(_read_anew, source, key, read_group)
    read_now = partial(read_group, {"indptr": pointers, "indices": indices, "data": data})
    return StoredMatrix(read, ends, breadth, axis, density, read_now)


def _read_anew(source: Source, key: str, read: Callable[[Any, slice], Block], span: slice) -> Block:
    with opened(source) as root:
        return read(root[key] if key else root, span)


def _read_dense(dataset: Any, span: slice) -> Block:
    return real(dataset[span])


def _read_sparse(damage: Damage, breadth: int, axis: int, group: Any, span: slice) -> Block:
    pointers, data = group["indptr"][span.start : span.stop + 1].astype(np.int64), group["data"]
    entries = slice(int(pointers[0]), int(pointers[-1]))
    jobs = [
        lambda: _pattern(
            _stretch(group["indices"], entries), pointers - pointers[0], breadth, damage
        ),
        lambda: real(_stretch(data, entries)),
    ]
    # Inflating takes every thread; plain reading leaves one free for the pattern.
    is_plain = entries.stop - entries.start > _WORTH_A_THREAD and not _is_gzipped(data)
    block, block.data = (parallel_map if is_plain else map)(call, jobs)
    block = block.T.tocsr() if axis else block
    block.sum_duplicates()
    return block


def _pattern(indices: Array, starts: Array, breadth: int, damage: Damage) -> Any:
    """A CSR array with no values yet. Kernels do not check bounds, so its indices are checked."""
    from scipy.sparse import csr_array

    # Seen as unsigned, a negative index is too large as well.
    unsigned = indices.view(indices.dtype.str.replace("i", "u"))
    if unsigned.dtype.kind != "u" or (len(indices) and unsigned.max() >= breadth):
        raise damage.error("an index is out of range")
    index_type = np.int32 if len(indices) < 2**31 else np.int64
    places = (part.astype(index_type, copy=False) for part in (indices, starts))
    found = csr_array((np.empty(len(indices), bool), *places), (len(starts) - 1, breadth))
    found.has_canonical_format  # noqa: B018  (SciPy works it out now, and remembers)
    return found


def _is_gzipped(dataset: Any) -> bool:
    """Whether this is an HDF5 dataset with gzip, and perhaps shuffling, as its only filters."""
    is_plain = not getattr(dataset, "fletcher32", True) and dataset.scaleoffset is None
    return is_plain and dataset.compression == "gzip"


def _stretch(dataset: Any, span: slice) -> Array:
    """Part of a 1-d dataset. HDF5 inflates under one lock, so gzipped chunks are inflated here."""
    if not _is_gzipped(dataset):
        return dataset[span]
    from isal.isal_zlib import decompress

    (length,), dtype, is_shuffled = dataset.chunks, dataset.dtype, dataset.shuffle
    first = span.start // length
    inflated = np.empty((-(-span.stop // length) - first, length), dtype)

    def inflate(number: int) -> None:
        start = (first + number) * length
        skipped_filters, packed = dataset.id.read_direct_chunk((start,))
        if skipped_filters:
            part = dataset[start : start + length]
            inflated[number, : len(part)] = part
            return
        found = np.frombuffer(decompress(packed, bufsize=inflated[number].nbytes), np.uint8)
        target = inflated[number].view(np.uint8).reshape(-1, dtype.itemsize if is_shuffled else 1)
        for place, plane in enumerate(found.reshape(target.shape[::-1])):
            target[:, place] = plane

    parallel_map(inflate, range(len(inflated)))
    return inflated.ravel()[span.start - first * length : span.stop - first * length]
