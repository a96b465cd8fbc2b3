"""Tables made from data in memory."""

from functools import partial

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from ordina import InputError, Table
from ordina.linalg.storage import Piece, Stream, to_dense
from ordina.table import as_table

X = np.array([[1.0, 0, 3], [0, 5, 6], [7, 8, 0], [1, 1, 1]])


def streamed(values):
    pieces = (Piece(partial(np.copy, part), len(part)) for part in np.array_split(values, 2))
    return Stream(tuple(pieces), values.shape[1])


def test_an_array_is_not_copied_and_keeps_positions():
    table = as_table(X)
    assert table.values is X
    assert isinstance(table.samples, pd.RangeIndex)
    assert list(table.keep_samples(X[:, 0] == 1).samples) == [0, 3]


@pytest.mark.parametrize(
    "data",
    [
        X.tolist(),
        X.astype(">f8"),
        X.astype(np.float16),
        X.astype(str),
        pd.DataFrame(X).astype("Int64"),
        pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
        anndata.AnnData(sp.csc_matrix(X)),
        *(sp.coo_array(X).asformat(form) for form in ["coo", "csc", "lil", "dok", "dia", "bsr"]),
    ],
    ids=lambda data: type(data).__name__,
)
def test_every_container_gives_the_same_cells(data):
    np.testing.assert_array_equal(to_dense(as_table(data).values), X)


def test_untidy_sparse_input_is_left_as_it_was():
    parts = np.array([100, 100, 1], np.int8), np.array([1, 1, 0]), np.array([0, 3])
    matrix = sp.csr_matrix(parts, shape=(1, 2))
    assert as_table(matrix).values.toarray().tolist() == [[1, 200]]
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([100, 100, 1], [1, 1, 0])


def test_masked_and_nullable_cells_are_missing():
    assert as_table(np.ma.masked_equal(X.astype(int), 0)).count_missing() == 3
    assert as_table(pd.DataFrame({"a": pd.array([1, None]), "b": ["2", "NA"]})).count_missing() == 2


def test_text_columns_are_metadata_and_stray_words_are_errors():
    frame = pd.DataFrame(X, index=list("pqrs"), columns=list("abc")).assign(site=list("uuvv"))
    table = as_table(frame)
    assert (list(table.features), list(table.metadata)) == (list("abc"), ["site"])
    with pytest.raises(InputError, match="Row 'r', column 'b' holds 'eight'"):
        as_table(frame.assign(b=[0, 5, "eight", 1]))


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array, streamed, lambda x: streamed(x.T).T])
def test_missing_cells_are_counted_and_infinite_ones_named(storage):
    values = np.where(X == 1, np.nan, X)
    assert Table(storage(values)).count_missing() == 4
    values[2, 1] = -np.inf
    with pytest.raises(InputError, match=r"1 infinite value, in the samples r; .* under b"):
        Table(storage(values), list("pqrs"), list("abc")).count_missing()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X[0],), "two dimensions"),
        (([[1, 2], [3]],), "differ in length"),
        ((X * 1j,), "real numbers"),
        (("table.csv",), "ordina.read"),
        ((X, ["a", "b"]), "2 sample ids for 4 samples"),
        ((X, list("aabc")), "duplicate sample ids: a"),
    ],
)
def test_bad_tables(arguments, message):
    with pytest.raises(InputError, match=message):
        Table(*arguments)


def test_feature_names():
    lineages = ["k__B; g__Blautia; s__obeum", "Bacteria(100);Bacilli(99);unclassified;", None]
    annotation = pd.DataFrame({"Taxonomy": lineages}, index=list("abc"))
    table = Table(X, features=list("abc"), feature_metadata=annotation[::-1])
    assert table.feature_names.tolist() == ["Blautia obeum", "Bacilli", "c"]


def test_numbers_keep_their_order_around_text_columns():
    frame = pd.DataFrame(
        {"a": [1, 2], "site": ["x", "x"], "b": ["3.5", "NA"], "c": [True, False], "d": [0.5, 6]}
    )
    table = as_table(frame)
    assert list(table.features) == ["a", "b", "c", "d"] and list(table.metadata) == ["site"]
    np.testing.assert_array_equal(table.values, [[1, 3.5, 1, 0.5], [2, np.nan, 0, 6]])


def test_ids_are_found_in_arrow_text_and_lists_are_annotation():
    frame = pd.DataFrame({"id": ["u", "v"], "a": [1.5, 2]}).convert_dtypes(dtype_backend="pyarrow")
    table = as_table(frame.assign(tags=[["x"], ["y", "z"]]))
    assert list(table.samples) == ["u", "v"] and list(table.metadata) == ["tags"]
