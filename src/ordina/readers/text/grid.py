"""Rows of cells, which may differ in width."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any
from unicodedata import normalize

import numpy as np

from ordina.linalg.storage import Array
from ordina.readers.text.cells import Cells, TypedCells
from ordina.table.formulas import unescape_formula

_INVISIBLE = {0xA0: " ", 0x200B: None, 0xFEFF: None}
_KEPT_AS_TEXT = re.compile(r'^="(.*)"$')
_OWNER, _START, _WIDTH, _LINE, _LEAD = range(5)


@dataclass(slots=True)
class Grid:
    """A view of some rows. The cells lie in blocks, row after row, and views share them."""

    blocks: Sequence[Cells]
    places: Array
    """For each row: its block, its start there, its width, its line and its first byte."""
    delimiter: str = ""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """Words, in lower case, that are read as other text."""

    @classmethod
    def of_blocks(cls, blocks: Sequence[tuple[Cells, Array]], delimiter: str) -> Grid:
        """From blocks, each with the number of cells up to each row's end. Blank rows go."""
        places = np.zeros((5, sum(len(ends) for _, ends in blocks)), np.int64)
        places[_LINE] = np.arange(1, places.shape[1] + 1)
        first = 0
        for owner, (cells, ends) in enumerate(blocks):
            own = places[:, first : (first := first + len(ends))]
            own[_OWNER], own[_START, 1:] = owner, ends[:-1]
            own[_WIDTH] = ends - own[_START]
            has_cells = slice(None) if own[_WIDTH].all() else own[_WIDTH] > 0
            own[_LEAD, has_cells] = cells.first_bytes(own[_START, has_cells])
        return cls([cells for cells, _ in blocks], places, delimiter)._without_blank_rows()

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[Any]]) -> Grid:
        """From typed cells."""
        ends = np.cumsum(list(map(len, rows)), dtype=np.int64)
        return cls.of_blocks([(TypedCells(list(chain.from_iterable(rows))), ends)], "")

    def _without_blank_rows(self) -> Grid:
        (doubtful,) = (self.first_bytes <= ord(" ")).nonzero()
        if not len(doubtful):
            return self
        is_blank = np.zeros(len(self), dtype=bool)
        sizes = self[doubtful].bytes_from(0)
        is_blank[doubtful] = sizes == 0
        # So little text may be nothing but spaces.
        for row in doubtful[(sizes > 0) & (sizes <= np.maximum(self.widths[doubtful], 20))][:1000]:
            is_blank[row] = not any(self.row(row))
        return self[~is_blank] if is_blank.any() else self

    @property
    def widths(self) -> Array:
        return self.places[_WIDTH]

    @property
    def lines(self) -> Array:
        """Where each row is in the file, counting from 1."""
        return self.places[_LINE]

    @property
    def first_bytes(self) -> Array:
        """Of each row's first cell; 0 if that is empty."""
        return self.places[_LEAD]

    def __len__(self) -> int:
        return self.places.shape[1]

    def __getitem__(self, rows: Any) -> Grid:
        """Some of the rows, by slice, mask or ascending positions."""
        if isinstance(rows, slice):
            places = self.places[:, rows]
        else:
            places = self.places.take(rows.nonzero()[0] if rows.dtype == bool else rows, axis=1)
        return Grid(self.blocks, places, self.delimiter, self.meanings)

    def __add__(self, later: Grid) -> Grid:
        """These rows, then later ones from the same file."""
        return replace(self, places=np.hstack([self.places, later.places]))

    def spread(self, most: int) -> Grid:
        """Up to `most` rows, evenly spaced."""
        return self[:: -(-len(self) // most) or 1]

    def row(self, row: int, most: int | None = None) -> list[str]:
        owner, start, width, *_ = self.places[:, row].tolist()
        positions = np.arange(start, start + (width if most is None else min(most, width)))
        return self.tidy(self.blocks[owner].texts(positions))

    def filled(self, row: int) -> Array:
        """The positions of a row's cells that are not empty."""
        owner, start, width, *_ = self.places[:, row].tolist()
        return self.blocks[owner].sizes(slice(start, start + width)).nonzero()[0]

    def texts(self, column: int) -> list[str]:
        """A column's cells; '' where a row is too short."""
        found: list[str] = []
        for rows in self.runs():
            cells, positions, present = self.locate(rows, np.array([column]))
            texts = cells.texts(positions)
            if present is not None:
                rest = iter(texts)
                texts = [next(rest) if is_there else "" for is_there in present.tolist()]
            found += texts
        return self.tidy(found)

    def coded(self, column: int) -> tuple[Array, list[str]]:
        """A column as a code for each row, and the distinct texts that the codes stand for."""
        known: dict[str, int] = {}
        found = np.empty(len(self), np.intp)
        for rows in self.runs():
            cells, positions, present = self.locate(rows, np.array([column]))
            codes, texts = cells.distinct(positions)
            shared = np.array([known.setdefault(t, len(known)) for t in self.tidy(texts)], np.intp)
            if present is not None:
                found[rows] = known.setdefault("", len(known))
            found[rows][... if present is None else present] = shared[codes]
        return found, list(known)

    def runs(self) -> list[slice]:
        """The stretches of rows that lie in one block."""
        owners = self.places[_OWNER]
        if not len(owners) or owners[0] == owners[-1]:
            return [slice(0, len(owners))] if len(owners) else []
        edges = (owners[1:] != owners[:-1]).nonzero()[0] + 1
        return [slice(*ends) for ends in pairwise([0, *edges.tolist(), len(owners)])]

    def locate(self, rows: slice, columns: Array) -> tuple[Cells, Array, Array | None]:
        """A run's block, and where it has these rising columns, row after row.

        If rows are too short for some of those cells, a mask of the others comes third.
        """
        cells = self.blocks[self.places[_OWNER, rows.start]]
        positions = (self.places[_START, rows, None] + columns).ravel()
        widths = self.places[_WIDTH, rows]
        if not len(columns) or widths.min() > columns[-1]:
            return cells, positions, None
        present = (columns < widths[:, None]).ravel()
        return cells, positions[present], present

    def bytes_from(self, column: int) -> Array:
        """How much text each row has in this column and those after it."""
        sizes = np.zeros(len(self), dtype=np.int64)
        for rows in self.runs():
            owners, starts, widths = self.places[:_LINE, rows]
            if widths.max() > column:
                span = slice(starts[0], starts[-1] + widths[-1])
                sums = np.concatenate([[0], self.blocks[owners[0]].sizes(span).cumsum()])
                starts = starts - starts[0]
                sizes[rows] = sums[starts + widths] - sums[starts + np.minimum(column, widths)]
        return sizes

    def tidy(self, texts: list[str]) -> list[str]:
        """Cells without padding, doubled quotes and a spreadsheet's marks."""
        whole = "".join(texts)
        if not whole.isascii():  # macOS stores accents apart from their letters; Windows does not
            texts = [normalize("NFC", text).translate(_INVISIBLE) for text in texts]
        if not whole.isascii() or " " in whole or "\t" in whole or "\n" in whole:
            texts = [text.strip().replace("\n", " ") for text in texts]
        if '"' in whole:
            texts = [_KEPT_AS_TEXT.sub(r"\1", text.replace('""', '"')) for text in texts]
        if "'" in whole:
            texts = list(map(unescape_formula, texts))
        return [self.meanings.get(text.lower(), text) for text in texts] if self.meanings else texts
