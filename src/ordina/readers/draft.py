"""What a reader is asked for, and what it hands back."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.linalg.storage import Array, select
from ordina.table.columns import DECLARED
from ordina.table.ids import as_text, index_of
from ordina.table.table import swapped_sides
from ordina.text import listed


@dataclass(frozen=True)
class Request:
    """The options of `read`, checked."""

    metadata: pd.DataFrame | None = None
    """The sample sheet, whose ids can tell where the samples are."""
    features: pd.Index | None = None
    """Feature ids to expect, which can tell it too."""
    samples: str | None = None
    rank: str | None = None
    layer: str | None = None
    sheet: str | int | None = None
    memory: float = 1e9
    typed: Collection[str] = ()
    """The columns that were given a metadata type."""
    data: Collection[str] = ()
    """Those that were given the type "data": they are no annotation, whatever they look like."""

    def expects_feature(self, name: str) -> bool:
        return name in self.data or (self.features is not None and name in self.features)

    def choose_layer(self, layers: Collection[str], name: str) -> str:
        """The layer asked for, or else the first."""
        if self.layer is None:
            return next(iter(layers))
        for layer in sorted(layers, key=lambda layer: layer != self.layer):
            if layer.lower() == str(self.layer).lower():
                return layer
        raise InputError(f"{name} has no layer {self.layer!r}. It has {listed(layers, 20)}.")


@dataclass
class Draft:
    """A file's content with samples in rows, before the sample sheet is joined to it."""

    format: str
    values: Any
    samples: pd.Index
    features: pd.Index
    metadata: pd.DataFrame | None = None
    """What the file itself says about each sample, in their order; its index does not count."""
    feature_metadata: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
    side: str | None = None
    """Where the format has its samples, "rows" or "columns"; None once a note has said so."""
    is_distance: bool = False
    has_layers: bool = False
    """Whether `layer` chose among several quantities of an ordinary table."""

    def transposed(self) -> Draft:
        return replace(self, **swapped_sides(self))

    def keep_features(self, keep: Array, *notes: str) -> Draft:
        annotation = self.feature_metadata
        return replace(
            self,
            values=select(self.values, 1, keep),
            features=self.features[keep],
            feature_metadata=None if annotation is None else annotation[keep],
            notes=[*self.notes, *notes],
        )

    def with_features_as_metadata(self, moved: Array) -> Draft:
        columns = (
            [] if self.metadata is None else [(n, c.to_numpy()) for n, c in self.metadata.items()]
        )
        for name, cells in zip(self.features[moved], self.values[:, moved].T, strict=True):
            columns.append((str(name), list(map(as_text, cells.tolist()))))
        metadata = frame_of(columns)
        assert metadata is not None
        metadata.attrs[DECLARED] = dict.fromkeys(map(str, self.features[moved]), "category")
        return replace(self.keep_features(~moved), metadata=metadata)

    def keep_samples(self, keep: Array, *notes: str) -> Draft:
        return self.transposed().keep_features(keep, *notes).transposed()


def frame_of(
    columns: Collection[tuple[str, Any]], index: pd.Index | None = None
) -> pd.DataFrame | None:
    """A frame from named columns, whose names may repeat; None if there are none."""
    if not columns:
        return None
    names, cells = zip(*columns, strict=True)
    # pandas would search a list for a better type, and these hold text.
    arrays = [np.fromiter(c, object, len(c)) if isinstance(c, list) else c for c in cells]
    if all(array.dtype == object for array in arrays):
        return pd.DataFrame(np.array(arrays).T, index, index_of(names), object, copy=False)
    frame = pd.DataFrame(dict(enumerate(arrays)), index, copy=False)
    frame.columns = index_of(names)
    return frame
