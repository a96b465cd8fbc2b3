"""Telling a distance matrix from a table."""

import numpy as np
import pandas as pd
import pytest

import ordina
from ordina import InputError


@pytest.mark.parametrize(
    "text",
    [
        "\ta\tb\tc\na\t0\t1\t2\nb\t1\t0\t3\nc\t2\t3\t0\n",
        ",c,a,b\na,2,0,1\nb,3,1,0\nc,0,2,3\n",
        ",a,b,c\na,0,,\nb,1,0,\nc,2,3,0\n",
        ",a,b,c\na,0\nb,1,0\nc,2,3,0\n",
        "3\na\nb\t1\nc\t2\t3\n",
        "  3\na    0\nb    1 0\nc    2 3 0\n",
        "3\na 1 2\nb 3\nc\n",
        "3\na 0 1\n 2\nb 1 0\n 3\nc 2 3\n 0\n",
    ],
)
def test_distance_matrices_are_recognised(text, write):
    distances = ordina.read(write(text))
    assert isinstance(distances, ordina.Distances)
    assert list(distances.samples) == ["a", "b", "c"]
    assert distances.values.tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


def test_other_square_tables_are_not_distances(write):
    assert isinstance(ordina.read(write(",a,b\na,1,0.5\nb,0.5,1\n")), ordina.Table)
    with pytest.raises(InputError, match="not symmetric: from a to b"):
        ordina.read(write(",a,b,c\na,0,1,2\nb,5,0,3\nc,2,3,0\n"))


IDS = ["a", "Batch", "c", "d", "e"]
SQUARE = pd.DataFrame(np.abs(np.subtract.outer(*[[1.0, 0, 2, 7, 12]] * 2)), IDS, IDS)
LOWER = SQUARE.where(np.tri(5, k=-1, dtype=bool))


@pytest.mark.parametrize(
    "text",
    [
        SQUARE.iloc[:, [2, 0, 4, 1, 3]].to_csv(),
        LOWER.iloc[1:, :-1].to_csv(),
        LOWER.T.iloc[:-1, 1:].to_csv(),
        "\n".join(line.rstrip(",") for line in LOWER.to_csv(header=False).split()),
    ],
)
def test_distances_in_any_order_or_as_a_bare_triangle(text, write):
    found = ordina.read(write(text))
    assert isinstance(found, ordina.Distances) and list(found.samples) == IDS
    assert np.array_equal(found.values, SQUARE)
