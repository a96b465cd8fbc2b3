"""10x Genomics matrices: Matrix Market folders and HDF5 files, of any Cell Ranger version."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.readers import containers, limits
from ordina.readers.draft import Draft, Request, frame_of
from ordina.readers.source import Source, beside
from ordina.readers.text.delimited import split_text
from ordina.readers.text.grid import Grid
from ordina.table.ids import index_of
from ordina.text import counted, listed

_SIZES = re.compile(rb"^[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(\d{0,30})\s*?$", re.MULTILINE)


def is_matrix_market(source: Source) -> bool:
    return source.head.startswith(b"%%MatrixMarket")


def find_matrix(folder: Path) -> Path | None:
    """The one matrix in a folder or a little below it. Filtered cells go before raw droplets."""
    for depth in range(3):
        found = sorted(folder.glob("*/" * depth + "[!.]*.mtx*"))
        found = [p for p in found if "filtered" in str(p.relative_to(folder))] or found
        found = [p for p in found if p.name.startswith("matrix.mtx")] or found
        if len({str(path).removesuffix(".gz") for path in found}) > 1:
            names = [path.relative_to(folder) for path in found]
            raise InputError(f"{folder.name} holds several matrices: {listed(names)}. Name one.")
        if found:
            return found[0]
    return None


def read_matrix_market(source: Source, request: Request) -> Draft:
    prefix = re.sub(r"(matrix)?\.mtx.*", "", source.name)
    barcodes = _companion(source, prefix, "barcodes")
    genes = _companion(source, prefix, "features", "genes")
    if (barcodes is None) != (genes is None) or (barcodes is None and request.samples is None):
        lacking = "features.tsv (or genes.tsv)" if genes is None else "barcodes.tsv"
        raise InputError(
            f"{source.name} needs {prefix}{lacking} beside it. To read a matrix that has no "
            "labels at all, say where its samples are with --samples."
        )
    values = _entries(source)
    if barcodes is None or genes is None:
        samples, features = map(pd.RangeIndex, values.shape)
        return Draft("array", values, samples, features, side="columns")
    for grid, size, noun in zip(
        (barcodes, genes), values.shape, ("barcode", "feature"), strict=True
    ):
        if len(grid) != size:
            raise InputError(
                f"{source.name} has {counted(size, noun)}, but the list beside it has "
                f"{len(grid):,}. Check that the three files belong together and are complete."
            )
    names = ("gene_name", "feature_type")[: genes.widths.max(initial=1) - 1]
    annotation = frame_of([(name, genes.texts(i)) for i, name in enumerate(names, 1)])
    samples, features = index_of(barcodes.texts(0)), index_of(genes.texts(0))
    draft = Draft("10x", values, samples, features, None, annotation, side="columns")
    return _one_feature_type(draft, request, source.name)


def genomes(root: Any) -> list[str]:
    """The groups that hold a matrix: 'matrix' since Cell Ranger 3, one for each genome before."""
    return [key for key in root if hasattr(root[key], "keys") and "barcodes" in root[key]]


def read_hdf5(source: Source, root: Any, request: Request) -> Draft:
    keys = genomes(root)
    key = "matrix" if "matrix" in keys else request.choose_layer(keys, source.name)
    group = root[key]
    layout = {"id": "genes", "gene_name": "gene_names"}
    if "features" in group:
        layout = {"id": "features/id", "gene_name": "features/name"}
        layout["feature_type"] = "features/feature_type"
    samples = containers.labels(group["barcodes"], source.name)
    features = containers.labels(group[layout.pop("id")], source.name)
    annotation = frame_of([(n, containers.texts(group[k], source.name)) for n, k in layout.items()])
    matrix = containers.sparse_matrix(source, root, key, (len(samples), len(features)))
    values, notes = matrix.load(source, request)
    if others := [other for other in keys if other != key]:
        notes.append(f"Read the genome {key}; --layer chooses {listed(others)}.")
    draft = Draft("10x", values, samples, features, None, annotation, notes, side="columns")
    return _one_feature_type(draft, request, source.name) if key == "matrix" else draft


def _companion(source: Source, prefix: str, *kinds: str) -> Grid | None:
    names = [f"{prefix}{gap}{kind}.tsv" for kind in kinds for gap in ("", "_", ".")]
    path = beside(source.path.parent, *names)
    return None if path is None else split_text(Source(path).text(), path.name, "\t")


def _entries(source: Source) -> Any:
    """The matrix, transposed to have cells in rows."""
    from scipy.io import mmread
    from scipy.sparse import csr_array

    content, damage = source.read(), source.damage("Matrix Market file")
    sizes = _SIZES.search(content, 0, 1 << 20)
    if sizes is None or b"\0" in content:
        raise damage.error("it does not state its size, or is not text")
    n_rows, n_columns = int(sizes[1]), int(sizes[2])
    limits.require_shape(source.name, n_rows, n_columns)
    n_entries = int(sizes[3]) if sizes[3] else n_rows * n_columns
    if 2 * n_entries > len(content):
        raise damage.error(f"it is too short for the {n_entries:,} entries that it claims")
    with damage:
        ended = content if content.endswith(b"\n") else content + b"\n"
        values = csr_array(mmread(io.BytesIO(ended), spmatrix=False).T)
    values.sum_duplicates()
    return values


def _one_feature_type(draft: Draft, request: Request, file: str) -> Draft:
    """Gene counts, antibody tags and peaks are on scales of their own, so they are not mixed."""
    annotation = draft.feature_metadata
    types = None if annotation is None else annotation.get("feature_type")
    kinds = ["Gene Expression"] if types is None or types.empty else types.unique().tolist()
    kinds.sort(key=lambda kind: kind != "Gene Expression")
    kind = request.choose_layer([*kinds, "all"], file)
    if types is None or kind == "all" or len(kinds) == 1:
        return draft
    keep = np.asarray(types == kind)
    others = [*(other for other in kinds if other != kind), "all"]
    note = (
        f"Kept the {counted(int(keep.sum()), 'feature')} of type {kind}, and left out "
        f"{int((~keep).sum()):,}; --layer chooses {listed(others)}."
    )
    return draft.keep_features(keep, note)
