"""Choosing samples with `where` and `exclude`."""

import numpy as np
import pytest

from ordina import InputError
from ordina.prepare import choose_samples, prepare


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("site=gut", range(8)),
        ("Site = Left Palm", range(8, 16)),
        ("site=gut,left palm", range(16)),
        (["site=gut", "site=left palm"], range(16)),
        (["site!=gut", "batch=west"], [11, 15, 19, 23]),
        (["age>=3", "age<7.5"], [2, 3, 4]),
        ({"age": [0, 1.5]}, [0, 1]),
        ("visit>2024-01-22", [22, 23]),
    ],
)
def test_where(counts, where, rows):
    keep, notes = choose_samples(counts.samples, counts.metadata, where)
    assert np.flatnonzero(keep).tolist() == list(rows)
    assert f"Kept {len(rows)} of 24 samples" in notes[0]


def test_exclude_takes_ids_lists_and_row_numbers(counts):
    assert prepare(counts, exclude="s0,s2").table.samples[:2].tolist() == ["s1", "s3"]
    assert prepare(counts.values, exclude=0).table.samples[:2].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "place=gut"}, "no such column. It has site, batch"),
        ({"where": "site=skin"}, "No sample has site=skin. The column holds gut"),
        ({"where": "site>gut"}, "holds no numbers"),
        ({"where": "age>old"}, "'old' is not one"),
        ({"where": "age=3"}, "leaves 1 sample"),
        ({"exclude": "S_3"}, "Near matches: 'S_3' and 's3'"),
    ],
)
def test_choices_that_fit_no_sample_are_refused(counts, options, message):
    with pytest.raises(InputError, match=message):
        prepare(counts, **options)


def test_where_needs_a_sheet(counts):
    with pytest.raises(InputError, match="sample sheet"):
        prepare(counts.values, where="site=gut")
