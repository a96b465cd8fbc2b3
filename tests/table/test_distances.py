"""Distances made from a matrix in memory."""

import numpy as np
import pandas as pd
import pytest

from ordina import Distances, InputError

SQUARE = np.array([[0.0, 1, 2], [1, 0, 3], [2, 3, 0]])


def test_distances_take_a_clean_matrix_as_it_is_and_align_a_frame():
    assert Distances(SQUARE).values is SQUARE
    frame = pd.DataFrame(SQUARE, list("abc"), list("abc"))[list("cab")]
    kept = Distances(frame).keep_samples(np.array([False, True, True]))
    assert (list(kept.samples), kept.values.tolist()) == (["b", "c"], [[0, 3], [3, 0]])


def test_rounding_is_evened_out_in_a_copy():
    rounded = SQUARE + np.triu(np.full((3, 3), 1e-9))
    values = Distances(rounded).values
    assert (values == values.T).all() and not values.diagonal().any()
    assert rounded[0, 0] == 1e-9


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ((299, 3), 9, "not symmetric: from 3 to 299 is 1, and the way back is 9"),
        ((5, 280), np.nan, "missing or infinite entries: from 5 to 280"),
        ((7, 8), -1, "negative, but from 7 to 8"),
        ((270, 270), 1, "diagonal .* not for 270"),
    ],
)
def test_bad_distances_name_the_culprits(cell, value, message):
    square = 1 - np.eye(300)
    square[cell] = value
    with pytest.raises(InputError, match=message):
        Distances(square)
