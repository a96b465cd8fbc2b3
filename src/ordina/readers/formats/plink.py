"""PLINK 1 genotypes: a .bed file with its .bim and .fam. Values count allele 1."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.storage import Array
from ordina.linalg.threads import chunks, parallel_map
from ordina.readers.blocks import StoredMatrix
from ordina.readers.draft import Draft, Request, frame_of
from ordina.readers.source import Source, beside
from ordina.readers.text.delimited import split_text
from ordina.readers.text.grid import Grid
from ordina.readers.text.numbers import to_numbers
from ordina.table.ids import index_of
from ordina.text import counted

_MAGIC = b"\x6c\x1b\x01"
_DOSAGES = np.array([2, np.nan, 1, 0], dtype=np.float32)
_BYTE_DOSAGES = _DOSAGES[(np.arange(256)[:, None] >> np.arange(0, 8, 2)) & 3]
"""The four genotypes in each byte, the first in its lowest two bits."""
_CELLS_AT_ONCE = 1 << 18


def matches(source: Source) -> bool:
    return source.head.startswith(_MAGIC[:2]) or source.suffix in (".bim", ".fam")


def read(source: Source, request: Request) -> Draft:
    bed = source if source.head.startswith(_MAGIC[:2]) else _part(source, ".bed")
    if not bed.head.startswith(_MAGIC):
        raise InputError(
            f"{bed.name} is not a variant-major PLINK 1 file. Convert it with plink2 --make-bed."
        )
    people, variants = _lines(source, ".fam"), _lines(source, ".bim")
    n, p = len(people), len(variants)
    if bed.size != len(_MAGIC) + p * _row_bytes(n):
        cause = f"its size does not fit {counted(n, 'sample')} and {counted(p, 'variant')}"
        raise bed.damage("PLINK file").error(cause)
    matrix = StoredMatrix(partial(_read_variants, bed, n), np.arange(p + 1) * 4 * n, n, axis=1)
    values, notes = matrix.load(bed, request)
    notes.append("Genotypes count the copies of allele 1 of the .bim file.")

    samples = index_of(people.texts(1))
    if not samples.is_unique:
        samples = index_of(people.texts(0)) + "_" + samples
        notes.append("Individual ids repeat across families, so samples are named FID_IID.")
    features = variants.texts(1)
    if "." in features:
        places = zip(features, variants.texts(0), variants.texts(3), strict=True)
        features = [f"{c}:{position}" if name == "." else name for name, c, position in places]
        notes.append("Variants without an id are named by chromosome and position.")
    sheets = _pedigree(people), _annotation(variants)
    return Draft("plink", values, samples, index_of(features), *sheets, notes, "columns")


def _part(source: Source, suffix: str) -> Source:
    path = beside(source.path.parent, source.stem + suffix)
    if path is None:
        raise InputError(f"{source.name} needs {source.stem}{suffix} beside it.")
    return Source(path)


def _lines(source: Source, suffix: str) -> Grid:
    part = _part(source, suffix)
    grid = split_text(part.text(), part.name, " ")
    if len(short := grid.lines[grid.widths < 6]):
        raise part.damage("PLINK file").error(f"line {short[0]:,} has fewer than six fields")
    return grid


def _pedigree(people: Grid) -> pd.DataFrame | None:
    """The columns of the .fam that tell samples apart."""
    sexes = [{"1": "male", "2": "female"}.get(code, "") for code in people.texts(4)]
    traits = people.texts(5)
    status = {"1": "control", "2": "case", "0": "", "-9": ""}
    meaning = status if set(traits) <= {*status, "NA"} else {"-9": ""}
    columns = [("sex", sexes), ("phenotype", [meaning.get(code, code) for code in traits])]
    if 2 * len(set(families := people.texts(0))) <= len(families):
        columns.append(("family", families))
    return frame_of([(name, cells) for name, cells in columns if len(set(cells)) > 1])


def _annotation(variants: Grid) -> pd.DataFrame | None:
    def levels(column: int) -> Any:
        codes, texts = variants.coded(column)
        return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(texts), validate=False)

    position = to_numbers(variants, np.array([3])).values[:, 0]
    alleles = [("allele1", levels(4)), ("allele2", levels(5))]
    return frame_of([("chromosome", levels(0)), ("position", position), *alleles])


def _row_bytes(n_samples: int) -> int:
    return -(-n_samples // 4)


def _read_variants(bed: Source, n: int, span: slice) -> Array:
    width, length = _row_bytes(n), span.stop - span.start
    with bed.damage("PLINK file"), bed.open() as file:
        file.seek(len(_MAGIC) + span.start * width)
        packed = np.frombuffer(file.read(length * width), np.uint8).reshape(length, width)
    dosages = np.empty((length, n), dtype=np.float32)

    def unpack(rows: slice) -> None:
        dosages[rows] = _BYTE_DOSAGES.take(packed[rows], axis=0).reshape(-1, 4 * width)[:, :n]

    parallel_map(unpack, chunks(length, _CELLS_AT_ONCE // max(n, 1)))
    return dosages.T
