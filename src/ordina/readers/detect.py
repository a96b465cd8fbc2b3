"""Telling a file's format from its content, and handing it to that format's reader."""

import re
from dataclasses import replace
from functools import partial

import pandas as pd

from ordina.errors import InputError
from ordina.readers import containers
from ordina.readers.draft import Draft, Request
from ordina.readers.formats import (
    archive,
    biom,
    folder,
    gct,
    geo,
    h5ad,
    htseq,
    humann,
    maxquant,
    metaphlan,
    mothur,
    parquet,
    phylip,
    plink,
    salmon,
    tenx,
    xlsx,
)
from ordina.readers.layout.columns import Columns, TextColumns
from ordina.readers.layout.general import read_columns
from ordina.readers.source import Source
from ordina.readers.text.delimited import split_text
from ordina.readers.text.fields import find_fields
from ordina.readers.text.grid import Grid
from ordina.readers.text.vocabulary import mostly
from ordina.readers.text.workbook import is_workbook
from ordina.text import listed

_STAR_ENDING = re.compile(r"(?<=.)[._-]?ReadsPerGene\.out$")
_SEQUENCE = re.compile("[ACGTN]{40}")


def read_draft(source: Source, request: Request) -> Draft:
    if is_workbook(source):
        return xlsx.read(source, request, partial(_from_grid, source, "xlsx"))
    if request.sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {source.name} is not one.")
    if archive.matches(source):
        source = archive.payload(source, (".biom", "distance-matrix.tsv"), "table or distances")
    if containers.is_hdf5(source) or containers.is_zarr(source):
        return _from_container(source, request)
    if source.is_folder:
        if matrix := tenx.find_matrix(source.path):
            return tenx.read_matrix_market(Source(matrix), request)
        each = replace(request, samples="columns", metadata=None)
        return folder.read(source, lambda file: read_draft(file, each))
    if tenx.is_matrix_market(source):
        return tenx.read_matrix_market(source, request)
    if plink.matches(source):
        return plink.read(source, request)
    if parquet.matches(source):
        return _from_columns(source, request, "parquet", parquet.ParquetColumns(source))
    if biom.is_json(source):
        return biom.read_json(source)

    text = source.text()
    if geo.matches(text):
        return geo.read(text, source.name)
    if phylip.matches(text):
        return phylip.read(text, source.name)
    if text.startswith(b"(") and text[-100:].rstrip().endswith(b";") and text.count(b"\n") < 2:
        raise InputError(f"{source.name} is a tree, not a table. Give it with --tree.")
    grid = split_text(text, source.name)
    del text
    return _from_grid(source, "text", request, grid)


def _from_container(source: Source, request: Request) -> Draft:
    with containers.opened(source) as root:
        if not hasattr(root, "keys"):
            return h5ad.read_array(source, root, request)
        if h5ad.matches(root):
            return h5ad.read(source, root, request)
        if biom.is_hdf5(root):
            return biom.read_hdf5(source, root, request)
        if not source.is_folder and tenx.genomes(root):
            return tenx.read_hdf5(source, root, request)
        raise InputError(
            f"{source.name} is not laid out as AnnData, BIOM or 10x data. "
            f"It holds {listed(list(root.keys())) or 'nothing'}."
        )


def _from_grid(source: Source, format: str, request: Request, grid: Grid) -> Draft:
    if gct.matches(grid):
        return gct.read(grid, source.name)
    if mothur.matches(grid):
        return mothur.read(grid, source.name, request)
    if phylip.is_bare_triangle(grid):
        return phylip.read_rows(grid, source.name)
    fields = find_fields(grid, source.name)
    if maxquant.matches(fields):
        return maxquant.read(fields, request)
    if salmon.matches(fields):
        return salmon.read(fields, source, request)
    known_ids = set() if request.metadata is None else set(request.metadata.index)
    known_ids.update(() if request.features is None else request.features.tolist())
    return _from_columns(source, request, format, TextColumns(fields, known_ids))


def _from_columns(source: Source, request: Request, format: str, columns: Columns) -> Draft:
    """An ordinary table. Some programs write one, and are known by its header or its ids."""
    draft = read_columns(columns, request, format)
    if draft.is_distance:
        return draft
    if htseq.matches(draft):
        draft = htseq.refine(draft, request, source.name)
    elif metaphlan.matches(draft):
        draft = metaphlan.refine(draft, request, source.name)
    elif humann.matches(columns.names[0]):
        draft = humann.refine(draft)
    elif columns.names[:6] == ["Geneid", "Chr", "Start", "End", "Strand", "Length"]:
        draft.format = "featurecounts"
    elif columns.names[0] == "#OTU ID":
        draft.format = "biom"
    elif "salmon" in source.name.lower() and columns.names[0] in ("gene_id", "tx", "Name"):
        draft.format = "salmon"
    elif draft.features.dtype == object and mostly(_SEQUENCE, draft.features.values):
        draft.format = "dada2"
    if len(draft.samples) == 1 and draft.format in ("htseq", "metaphlan"):
        draft.samples = pd.Index([_STAR_ENDING.sub("", source.stem)])
    return draft
