"""The public readers."""

import re
from collections.abc import Iterable, Mapping
from numbers import Real

import pandas as pd

from ordina.errors import InputError, require_choice
from ordina.files import PathLike
from ordina.progress import working
from ordina.readers.assemble import assemble
from ordina.readers.detect import read_draft
from ordina.readers.draft import Request
from ordina.readers.formats import archive, newick
from ordina.readers.sheets import Sheet, read_sheet
from ordina.readers.source import Source
from ordina.table import Distances, Table, Tree
from ordina.table.columns import type_columns
from ordina.table.ids import text_ids
from ordina.table.metadata import as_sheet

_LAYERED = ("h5ad", "10x", "maxquant", "mothur", "salmon")
_SIZE = re.compile(r"\s*(\d+\.?\d*(?:e\d\d?)?)\s*([kmgt]?)(i?)b?\s*", re.IGNORECASE)


def read(
    path: PathLike,
    metadata: PathLike | pd.DataFrame | None = None,
    *,
    samples: str | None = None,
    feature_metadata: PathLike | pd.DataFrame | None = None,
    features: Iterable[str] | None = None,
    rank: str | None = None,
    layer: str | None = None,
    sheet: str | int | None = None,
    types: Mapping[str, str] | None = None,
    memory: float | str | None = None,
) -> Table | Distances:
    """Read a table, with samples in rows, or a distance matrix. The content tells the format.

    Args:
        path: A file, packed or not, or a folder of 10x, Zarr or per-sample files.
        metadata: A sample sheet, joined by id.
        samples: "rows" or "columns": where the file has its samples, if it should not be inferred.
        feature_metadata: Taxonomy or gene names, joined by feature id.
        features: Feature ids to expect, such as a fit's. They only help to find the samples' side.
        rank: The rank to take from a MetaPhlAn table; species by default.
        layer: Which matrix to take from a file that holds several.
        sheet: The name of a worksheet, or its number from 1.
        types: "category", "number", "date" or "id", for any metadata columns, or for columns of
            the table that are metadata; "data" for one that only looks like annotation.
        memory: The working budget, in bytes or as "2GB"; 1 GB by default. A table that would take
            over a third of it stays on disk, where its format allows.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    if samples is not None:
        spelt = {"row": "rows", "column": "columns", "cols": "columns"}.get(str(samples), samples)
        samples = require_choice("samples", spelt, ("rows", "columns"))
    source = Source(path)
    sample_sheet, feature_sheet = _sheet(metadata, source), _sheet(feature_metadata, source)
    listing = None if sample_sheet is None or sample_sheet.by_position else sample_sheet.frame
    if features is None and feature_sheet is not None:
        features = feature_sheet.frame.index
    is_listed = features is not None and not isinstance(features, pd.RangeIndex)
    expected = text_ids(pd.Index(features)) if is_listed else None
    as_data = [name for name, kind in (types or {}).items() if str(kind).lower() == "data"]
    types = {name: kind for name, kind in (types or {}).items() if name not in as_data}
    budget = _in_bytes(memory)
    request = Request(listing, expected, samples, rank, layer, sheet, budget, list(types), as_data)
    with working(f"Reading {source.name}"):
        draft = read_draft(source, request)
    if rank is not None and draft.format != "metaphlan":
        raise InputError(f"--rank is for MetaPhlAn tables, and {source.name} is not one.")
    if layer is not None and draft.format not in _LAYERED and not draft.has_layers:
        raise InputError(f"--layer cannot be used with {source.name}, which holds one table only.")
    data = assemble(draft, source.name, request, sample_sheet, feature_sheet, types)
    data.origin.update(given)
    return data


def read_metadata(
    path: PathLike, *, sheet: str | int | None = None, types: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read a sample sheet or feature metadata: indexed by id, with typed columns."""
    return type_columns(read_sheet(Source(path), sheet).frame, types or {})[0]


def read_tree(path: PathLike) -> Tree:
    """Read a tree from a Newick file, packed or not, or from a QIIME 2 artifact."""
    source = Source(path)
    if source.is_folder:
        raise InputError(f"{source.name} is a folder, and a tree is one file.")
    if archive.matches(source):
        source = archive.payload(source, (".nwk",), "tree")
    return newick.read(source.text().decode(), source.name)


def _sheet(given: PathLike | pd.DataFrame | None, table: Source) -> Sheet | None:
    if given is None:
        return None
    if isinstance(given, pd.DataFrame | pd.Series):
        return Sheet(as_sheet(given))
    source = Source(given)
    return read_sheet(source, holds_table=source.path == table.path)


def _in_bytes(memory: float | str | None) -> float:
    if memory is None:
        return Request.memory
    if isinstance(memory, Real) and float(memory) >= 0:
        return float(memory)
    if not (size := _SIZE.fullmatch(str(memory))):
        raise InputError(f"memory must be a number of bytes or a size like '2GB', not {memory!r}.")
    return float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index(size[2].lower() or " ")
