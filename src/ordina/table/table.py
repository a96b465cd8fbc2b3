"""A table of numbers with its labels."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.storage import Array, Matrix, Stream, is_sparse, select, transposed
from ordina.table.cells import as_matrix, count_missing
from ordina.table.ids import as_ids, make_distinct, require_distinct, take_ids, text_ids
from ordina.table.metadata import as_sheet, join_metadata, keep_rows, keyed_by
from ordina.text import counted, listed

_RANKS = ("species", "genus", "family", "order", "class", "phylum", "kingdom", "domain")
_NAME_COLUMNS = (
    *("genesymbol", "genesymbols", "symbol", "hgncsymbol", "genename", "genenames", "featurename"),
    *("externalgenename", "gene", "taxonomy", "taxon", "consensuslineage", "lineage", "label"),
    "name",
)
_UNNAMED = re.compile(r"|na|nan|-+|unassigned|unknown|(unclassified|uncultured|unidentified).*")


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Samples in rows, features in columns. The cells are neither read nor copied to make one."""

    values: Matrix
    """A real array of any dtype, a canonical CSR array or a Stream. Missing cells are NaN."""
    samples: pd.Index = None
    features: pd.Index = None
    metadata: pd.DataFrame | None = None
    """Typed columns, one row for each sample, in the table's order."""
    feature_metadata: pd.DataFrame | None = None
    """Annotation, one row for each feature."""
    notes: tuple[str, ...] = ()
    format: str = "array"
    name: str | None = None
    """The file's name, without its folder. It heads the report."""
    origin: dict[str, Any] = field(default_factory=dict, init=False)
    """The arguments that `read` was given, for a table that is still as it was read."""

    def __post_init__(self) -> None:
        values, samples, features = self.values, self.samples, self.features
        if isinstance(values, pd.DataFrame):
            samples = values.index if samples is None else samples
            features = values.columns if features is None else features
        values = as_matrix(values)
        samples = as_ids(samples, values.shape[0], "sample")
        require_distinct(samples, self.name or "The table")
        given = as_ids(features, values.shape[1], "feature")
        features, notes = make_distinct(given)
        metadata, annotation = self.metadata, self.feature_metadata
        if metadata is not None:
            metadata, sheet_notes = join_metadata(samples, metadata)
            notes += sheet_notes
        if annotation is not None and annotation.index is not features:
            annotation = annotate(given, as_sheet(annotation)).set_axis(features)
        vars(self).update(
            values=values,
            samples=samples,
            features=features,
            metadata=metadata,
            feature_metadata=annotation,
            notes=(*self.notes, *notes),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.samples), len(self.features)

    @property
    def feature_names(self) -> pd.Series:
        """What to call each feature: its gene name or deepest taxon, else its id."""
        ids = text_ids(self.features).tolist()
        sheet = self.feature_metadata
        found = {} if sheet is None else {re.sub(r"[\W_]", "", str(c).lower()): c for c in sheet}
        labels = [_deepest(name) if "__" in name else None for name in ids]
        ranks = _RANKS[1:] if "genus" in found else ()
        for key in reversed([key for key in (*_NAME_COLUMNS, *ranks) if key in found]):
            assert sheet is not None
            pick = _first if "gene" in key or "symbol" in key else _deepest
            cells = sheet[found[key]].tolist()
            named = {cell: pick(cell) for cell in {c for c in cells if isinstance(c, str)}}
            labels = [
                (isinstance(cell, str) and named[cell]) or label
                for cell, label in zip(cells, labels, strict=True)
            ]
        return pd.Series([a or b for a, b in zip(labels, ids, strict=True)], index=self.features)

    def keep_samples(self, keep: Array) -> Table:
        keep = np.asarray(keep)
        samples = take_ids(self.samples, keep)
        metadata = keep_rows(self.metadata, keep, samples)
        values = select(self.values, 0, keep)
        return self.replace(values=values, samples=samples, metadata=metadata)

    def keep_features(self, keep: Array) -> Table:
        keep = np.asarray(keep)
        features = take_ids(self.features, keep)
        annotation = keep_rows(self.feature_metadata, keep, features)
        values = select(self.values, 1, keep)
        return self.replace(values=values, features=features, feature_metadata=annotation)

    def transpose(self) -> Table:
        return replace(self, **swapped_sides(self))

    def replace(self, **changes: Any) -> Table:
        """A copy with some fields changed, and nothing checked again."""
        changed = object.__new__(Table)
        vars(changed).update(vars(self), origin={}, **changes)
        return changed

    def count_missing(self) -> int:
        """Read every cell: count the missing ones, and refuse infinite ones by name."""
        return count_missing(self.values, self.samples, self.features)

    def __repr__(self) -> str:
        storage = "sparse" if is_sparse(self.values) else "dense"
        if isinstance(self.values, Stream):
            storage = "read in blocks"
        lines = [
            f"Table of {counted(self.shape[0], 'sample')} × {counted(self.shape[1], 'feature')} "
            f"({storage}{f', from {self.name}' if self.name else ''})",
            f"  samples: {listed(self.samples)}",
            f"  features: {listed(self.features)}",
        ]
        if self.metadata is not None:
            lines.append(f"  metadata: {listed(self.metadata.columns, 10)}")
        return "\n".join([*lines, *(f"  note: {note}" for note in self.notes)])


def swapped_sides(table: Any) -> dict[str, Any]:
    """The fields that change when a table, or a reader's draft of one, is transposed."""
    return {
        "values": transposed(table.values),
        "samples": table.features,
        "features": table.samples,
        "metadata": table.feature_metadata,
        "feature_metadata": table.metadata,
    }


def annotate(features: pd.Index, sheet: pd.DataFrame) -> pd.DataFrame:
    """The sheet's rows for `features`, by id. A feature with several rows takes the first."""
    if features.equals(sheet.index):
        return sheet
    keyed, shared = keyed_by(sheet, features)
    if not shared:
        raise InputError(
            "The table and the feature metadata have no feature id in common. The table has "
            f"{listed(features, 3)}; the feature metadata has {listed(keyed.index, 3)}."
        )
    return keyed[~keyed.index.duplicated()].reindex(text_ids(features))


def _first(names: str) -> str | None:
    name = re.split(";|///", names)[0].strip()
    return None if name in ("", "NA", "---") else name


def _deepest(lineage: str) -> str | None:
    """The last named rank of 'k__Bacteria; g__Prevotella(100); s__', with its genus if needed."""
    ranks = re.split(r"[;|]", lineage)
    bare = (re.sub(r"^(\w|D_\d+)__|\(\d+\)$", "", rank.strip(' "')) for rank in ranks)
    named: list[Any] = [name for name in bare if not _UNNAMED.fullmatch(name.lower())]
    is_epithet = len(named) > 1 and named[-1][0].islower()
    return " ".join(named[-2:] if is_epithet else named[-1:]) or None
