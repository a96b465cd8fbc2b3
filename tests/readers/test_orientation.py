"""Where a table has its header, its ids and its samples."""

import numpy as np
import pandas as pd
import pytest

import ordina
from ordina import InputError

VALUES = [[1.5, 20, 3], [4, 5.25, -6], [7, 8, 9.125]]


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
def test_a_table_of_numbers_alone_keeps_every_row(delimiter, tmp_path):
    values = np.random.default_rng(0).normal(size=(12, 5))
    np.savetxt(tmp_path / "plain.txt", values, delimiter=delimiter)
    table = ordina.read(tmp_path / "plain.txt")
    np.testing.assert_array_equal(table.values, values)
    assert isinstance(table.samples, pd.RangeIndex)


def test_a_table_without_ids_keeps_every_column(write):
    table = ordina.read(write("Length,Width,species\n5.1,3,a\n4.9,3,a\n6,2,b\n7,2,b\n"))
    assert (list(table.features), list(table.metadata)) == (["Length", "Width"], ["species"])


def test_numeric_annotation_stays_out(write):
    table = ordina.read(write("compound,m/z,RT,s1,s2\nc1,101.1,3.2,5,6\nc2,203.2,4.4,7,8\n"))
    assert (list(table.samples), list(table.feature_metadata)) == (["s1", "s2"], ["m/z", "RT"])
    assert ordina.read(write("name,Length,s1,s2\nu,900,1,2\nv,700,3,4\nw,50,3,4\n")).shape == (2, 3)
    table = ordina.read(write("Idx,Sample,Batch,u,v\n1,p,1,5,6\n2,q,1,7,8\n3,r,2,7,9\n"))
    assert (list(table.samples), list(table.features)) == (["p", "q", "r"], ["u", "v"])


def test_a_row_of_groups_under_the_header_is_metadata(write):
    table = ordina.read(write("Sample,a,b,c\nLabel,KO,KO,WT\nAla,1,2,3\nGly,4,5,6\n"))
    assert table.metadata["Label"].to_dict() == {"a": "KO", "b": "KO", "c": "WT"}


@pytest.mark.parametrize("turned", [False, True])
def test_the_sheet_settles_the_orientation(turned, write):
    frame = pd.DataFrame(VALUES, index=["p", "q", "r"], columns=["u", "v", "w"])
    sheet = write("id,g\nr,1\np,2\nq,3\n", "sheet.csv")
    table = ordina.read(write((frame.T if turned else frame).to_csv()), sheet)
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.notes[0].startswith(f"Samples are in {'columns' if turned else 'rows'}, since")


def test_numbered_samples_among_numbered_genes(write):
    frame = pd.DataFrame(np.arange(150).reshape(50, 3), index=range(1, 51), columns=[1, 2, 3])
    table = ordina.read(write(frame.to_csv()), write("id,g\n1,a\n2,a\n3,b\n", "sheet.csv"))
    assert table.shape == (3, 50)


def test_a_tall_table_without_evidence_asks(write):
    def tall(n):
        return write("id,u,v\n" + "".join(f"r{i},{i},2\n" for i in range(n)))

    assert ordina.read(tall(1000)).shape == (1000, 2)
    with pytest.raises(InputError, match="--samples"):
        ordina.read(tall(1001))
    assert ordina.read(tall(1001), samples="columns").shape == (2, 1001)
    assert ordina.read(tall(1001), features=["r5", "r6"]).shape == (2, 1001)


@pytest.mark.parametrize(
    "header",
    ["gene,WT,,KO,\n,1,2,1,2\n", ",WT,,KO,\ngene,1,2,1,2\n", "gene,WT,WT,KO,KO\n,1,2,1,2\n"],
)
def test_groups_above_their_replicates_make_one_header(header, write):
    table = ordina.read(write(header + "a,5,6,7,8\nb,9,8,7,6\nc,3,4,5,9\n"))
    assert list(table.samples) == ["WT_1", "WT_2", "KO_1", "KO_2"]
    assert table.values.T.tolist() == [[5, 6, 7, 8], [9, 8, 7, 6], [3, 4, 5, 9]]


@pytest.mark.parametrize("axis", ["nm", "Wavenumber (cm-1)", "Wavelength [nm]"])
def test_spectra_in_columns_lose_their_axis(axis, write):
    table = ordina.read(write(f"{axis},a,b\n400.5,0.1,0.2\n401,0.3,0.4\n401.5,0.5,0.6\n"))
    assert list(table.samples) == ["a", "b"] and list(table.features) == ["400.5", "401", "401.5"]
