"""Delimited text, as programs and people write it."""

import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ordina
from ordina import InputError
from ordina.readers.text import delimited

CLEAN = "id,α,b,c\nx1,1.5,20,3\nx2,4,5.25,-6\nx3,7,8,9.125\n"
VALUES = [[1.5, 20, 3], [4, 5.25, -6], [7, 8, 9.125]]
TABBED = CLEAN.replace(",", "\t")
SAME = {
    "tabs": TABBED,
    "spaces": CLEAN.replace(",", "   "),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "declared delimiter": "sep=;\n" + CLEAN.replace(",", ";"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": TABBED.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "all quoted": "".join('"' + '","'.join(line.split(",")) + '"\n' for line in CLEAN.split()),
    "header one field short": TABBED.removeprefix("id\t"),
    "short header saved again": CLEAN.removeprefix("id,").replace("c\n", "c,\n"),
    "blank corner": CLEAN.removeprefix("id"),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "leading empty column": "".join(f",{line}\n" for line in CLEAN.split()),
    "title": "Table S1,,,\n,,,\nExported by,Lab 4\n" + CLEAN,
    "comments": "# made by a, b, c, d\n" + CLEAN.replace("x2", "# second run\nx2"),
    "commented header": "# version 2\n#" + CLEAN,
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n") + "  \n",
    "footer": CLEAN + "\nValues in mg/l\n",
    "total row": CLEAN + "Total,12.5,33.25,6.125\n",
    "groups above the header": ",u,u,v\n" + CLEAN,
    "units": CLEAN.replace("c\n", "c\n,mg,mg,%\n"),
    "row numbers": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.split())),
    "text column": "".join(
        f"{line},{note}\n" for line, note in zip(CLEAN.split(), "nuuv", strict=True)
    ),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("variant", SAME)
def test_everyday_variations_give_the_clean_result(variant, write):
    table = ordina.read(write(SAME[variant]))
    assert list(table.samples) == ["x1", "x2", "x3"]
    assert list(table.features) == ["α", "b", "c"]
    np.testing.assert_array_equal(table.values, VALUES)


def test_windows_text(write):
    assert list(ordina.read(write("id,µg\nMüller,1\n".encode("cp1252"))).samples) == ["Müller"]


@pytest.mark.parametrize("ids", [["001", "002", "003"], ["01", "1", "1.0"], ["NA", "nan", "None"]])
@pytest.mark.parametrize("side", ["rows", "columns"])
def test_ids_are_kept_as_typed(ids, side, write):
    frame = pd.DataFrame(VALUES, index=ids, columns=ids[::-1])
    table = ordina.read(write(frame.to_csv()), samples=side)
    expected = frame if side == "rows" else frame.T
    assert (list(table.samples), list(table.features)) == (list(expected.index), list(expected))
    np.testing.assert_array_equal(table.values, expected)


def test_genes_turned_into_dates_are_listed_and_kept(write):
    table = ordina.read(write("gene,a,b\n1-Mar,1,2\nSep-02,3,4\nTP53,5,6\n"))
    assert list(table.features) == ["1-Mar", "Sep-02", "TP53"]
    assert any("date" in note and "1-Mar and Sep-02" in note for note in table.notes)


def test_repeated_features_are_both_kept(write):
    table = ordina.read(write("gene,a,b\nG,1,2\nG,3,4\nG.1,5,6\n"))
    assert list(table.features) == ["G", "G.2", "G.1"]
    assert any("duplicate" in note for note in table.notes)


@pytest.mark.parametrize("comment", ["", "# Constructed from biom file\n"])
def test_otu_table_header(comment, write):
    text = (
        "#OTU ID\t1\t2\ttaxonomy\n11\t0\t5\tk__Bacteria; g__Prevotella; s__\n12\t3\t4\tUnassigned\n"
    )
    table = ordina.read(write(comment + text))
    assert (list(table.samples), table.format) == (["1", "2"], "biom")
    assert list(table.feature_names) == ["Prevotella", "12"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('id,a,b\nx,"1,120",3\ny,15,7\n', 1120),
        ("id\ta\tb\nx\t1,120\t3.5\ny\t15\t7\n", 1120),
        ("id\ta\tb\nx\t1,120\t3,5\ny\t15\t7\n", 1.12),
        ("id;a;b\nx;1.120;3,5\ny;15;7\n", 1120),
        ("id;a;b\nx;1'120;3\ny;15;7\n", 1120),
    ],
)
def test_separators_are_read_when_the_file_settles_them(text, expected, write):
    assert ordina.read(write(text)).values[0, 0] == expected


def test_decimal_commas_far_down_the_file(write):
    rows = [f"x{i};{i};{'2,5' if i == 777 else 1}" for i in range(900)]
    assert ordina.read(write("\n".join(["id;a;b", *rows]))).values[777, 1] == 2.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,a,b\n", "no rows"),
        ("id,a\nx,u\ny,v\n", "no column of numbers"),
        ("id,a,b\nx,1,2\nx,3,4\ny,5,6\n", "duplicate sample ids: x"),
        ("gene,s,s\nx,1,2\ny,3,4\n", "duplicate sample ids: s"),
        (CLEAN.replace("5.25", "oops"), "Row 'x2', column 'b' holds 'oops'"),
        (CLEAN.replace("20", "<LOD").replace("5.25", "<LOD"), "Row 'x1', column 'b'"),
        ("id\ta\tb\nx\t1,120\t3\ny\t15\t7\n", "Row 'x', column 'a' holds '1,120'"),
        ("id;a;b\nx;1.120;300\ny;150;7.250\nz;2.000;9\n", "thousands separator"),
        (CLEAN.replace("1.5,20", "lost,lost"), "Row 'x1', column 'α'"),
        (",a,b,c\na,0,NA,2\nb,NA,0,3\nc,2,3,0\n", "missing or infinite entries: from a to b"),
        (CLEAN.replace("20", "-").replace("5.25", "-"), "Row 'x1', column 'b' holds '-'"),
        (CLEAN[:-7], r"Line 4 .* has 3 fields"),
        (CLEAN.replace("5.25", "5,25"), r"Line 3 .* has 5 fields"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "truncated"),
        (b"\x7fELF\0\0\1", "neither text"),
        ("(a:1,b:2);", "is a tree"),
    ],
)
def test_bad_files_are_refused_with_the_cause(text, message, write):
    with pytest.raises(InputError, match=message):
        ordina.read(write(text))


def test_bad_paths_and_options(write, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        ordina.read(tmp_path / "absent.csv")
    for option, value in {
        "samples": "up",
        "rank": "genus",
        "layer": "raw",
        "memory": "lots",
    }.items():
        with pytest.raises(InputError, match=option):
            ordina.read(write(CLEAN), **{option: value})


def test_true_and_false_are_numbers_only_in_a_table_of_them(write):
    table = ordina.read(write("id,a,b\nx,TRUE,FALSE\ny,False,True\n"))
    assert table.values.tolist() == [[1, 0], [0, 1]]
    assert list(ordina.read(write("id,a,ill\nx,1,TRUE\ny,2,FALSE\n")).metadata) == ["ill"]


def test_missing_cells(write):
    table = ordina.read(write("id,a,b,c\nx,NA,1,\ny,2,#N/A,3\nz,n/a,4,5\n"))
    assert np.isnan(table.values).tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 0]]


def test_escaped_ids_are_read_back(write):
    table = ordina.read(write("sample\t'-x\t'y\n'=1+1\t-1\t2\n''@z\t3\t4\n"))
    assert (list(table.samples), list(table.features)) == (["=1+1", "'@z"], ["-x", "'y"])


cell = st.text(alphabet='ab1,;\t"\n é', max_size=6).map(str.strip)


@settings(max_examples=150)
@given(
    st.lists(st.lists(cell, min_size=1, max_size=4).filter(any), min_size=1, max_size=8),
    st.sampled_from(",\t;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([1, 1 << 20]),
)
def test_cells_agree_with_the_csv_module(monkeypatch, rows, delimiter, quoting, block):
    monkeypatch.setattr(delimited, "_BLOCK", block)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
    grid = delimited.split_text(text.getvalue().encode(), "text", delimiter)
    expected = [[text.replace("\n", " ") for text in row] for row in rows]
    assert [grid.row(i) for i in range(len(grid))] == expected


@given(st.integers(0, 2**32 - 1), st.integers(2, 40), st.integers(2, 40), st.sampled_from(",\t;"))
def test_numbers_come_back_to_the_last_bit(monkeypatch, write, seed, n, p, delimiter):
    monkeypatch.setattr(delimited, "_BLOCK", 500)
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, p)) * 10.0 ** rng.integers(-20, 20, (n, p))
    values[1:][rng.random((n - 1, p)) < 0.1] = np.nan
    frame = pd.DataFrame(values, [f"r{i}" for i in range(n)], [f"c{j}" for j in range(p)])
    text = frame.to_csv(sep=delimiter, decimal="," if delimiter == ";" else ".")
    np.testing.assert_array_equal(ordina.read(write(text)).values, values)


@pytest.mark.parametrize("mark", [".", "#N/A", "", " NA"])
def test_gaps_in_a_file_with_mixed_line_ends(mark, write):
    table = ordina.read(write(f"id,a,b\r\nx,1,{mark}\ry,-3,.5\nz,5,6\r"))
    np.testing.assert_array_equal(table.values, [[1, np.nan], [-3, 0.5], [5, 6]])


def test_what_only_looks_like_an_integer_is_refused(write):
    with pytest.raises(InputError, match="0x10"):
        ordina.read(write("id,a,b\nx,0x10,2\ny,3,4\nz,5,6\n"))


def test_a_lone_decimal_among_counts_in_many_blocks(write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 500)
    values = np.random.default_rng(0).integers(1, 999, (900, 5)).astype(object)
    values[401, 2], values[702, 3], values[703, 4] = 2.5, "NA", 10**19
    rows = "".join(f"g{i},{','.join(map(str, row))}\n" for i, row in enumerate(values))
    values[702, 3] = np.nan
    np.testing.assert_array_equal(
        ordina.read(write("gene,a,b,c,d,e\n" + rows)).values.T, values.astype(float)
    )


def test_counts_with_points_for_thousands_are_not_taken_for_decimals(write):
    text = "gene;a;b;c\nu;10.234;9.876;12.001\nv;341;298;12\nw;3;1.450;1.622\n"
    with pytest.raises(InputError, match="thousands separator"):
        ordina.read(write(text))
