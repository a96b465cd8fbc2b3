"""Excel workbooks."""

import datetime

import numpy as np
import openpyxl
import pytest

import ordina
from ordina import InputError


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read this first"])
    data, samples = book.create_sheet("Counts"), book.create_sheet("Samples")
    rows = [["sample", "TP53", datetime.date(2024, 3, 1), "B"], [1, 1.5, 2, 3], [2, 4, None, 6]]
    for row in [["Experiment 4"], [], *rows]:
        data.append(row)
    for row in [["sample", "diet"], [2, "fat"], [1, "lean"]]:
        samples.append(row)
    book.save(path := tmp_path / "book.xlsx")
    table = ordina.read(path)
    np.testing.assert_array_equal(table.values, [[1.5, 2, 3], [4, np.nan, 6]])
    assert table.metadata["diet"].to_dict() == {"1": "lean", "2": "fat"}
    assert any("2024-03-01" in note and "date" in note for note in table.notes)
    assert list(ordina.read_metadata(path).index) == ["2", "1"]
    with pytest.raises(InputError, match="has no sheet 'Other'"):
        ordina.read(path, sheet="Other")
    data["B5"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(InputError, match="Row '2', column 'TP53' holds '#DIV/0!'"):
        ordina.read(path)


def test_a_group_merged_down_a_column_holds_for_its_rows(tmp_path):
    book = openpyxl.Workbook()
    rows = [["group", "id", "a", "b"], ["ctl", "w", 1, 2], [None, "x", 3, 4]]
    for row in [[], *rows, ["trt", "y", 5, 6], [None, "z", 7, 8.5]]:
        book.active.append([None, *row])
    for cells in ("B3:B4", "B5:B6"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    table = ordina.read(tmp_path / "book.xlsx")
    assert table.metadata["group"].to_dict() == {"w": "ctl", "x": "ctl", "y": "trt", "z": "trt"}
    assert table.values.tolist() == [[1, 2], [3, 4], [5, 6], [7, 8.5]]


def test_rows_that_are_merged_to_be_taller_are_read_once(tmp_path):
    book = openpyxl.Workbook()
    for number, row in enumerate([["sample", "a", "b"], ["p", 0, 2.5], ["q", 3, 4], ["r", 5, 6]]):
        for column, cell in enumerate(row, 1):
            top = 2 * number + 1
            book.active.cell(top, column, cell)
            book.active.merge_cells(None, top, column, top + 1, column)
    book.save(path := tmp_path / "book.xlsx")
    table = ordina.read(path)
    assert table.values.tolist() == [[0, 2.5], [3, 4], [5, 6]] and table.metadata is None
