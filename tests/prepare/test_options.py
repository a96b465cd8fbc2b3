"""What may be typed as an option, and the one spelling that is kept."""

import numpy as np
import pytest

from ordina import InputError
from ordina.prepare import check_options, prepare


def test_options_get_one_spelling_that_repeats_the_run(counts):
    prepared = prepare(
        counts,
        scale=True,
        top="12",
        adjust="batch",
        transform="Log2 + 1",
        normalize="Median Total",
        filter={"Prevalence": 0.25, "count": (3, 2), "empty": True},
        where={"site": ["gut", "tongue"]},
        exclude="s3",
        fill=None,
        scaling="none",
    )
    options = prepared.preparation.options
    assert list(options.items()) == [
        ("where", ("site=gut", "site=tongue")),
        ("exclude", ("s3",)),
        ("filter", ("prevalence=0.25", "count=3:2", "empty")),
        ("normalize", "median-total"),
        ("transform", "log2+1"),
        ("top", 12),
        ("adjust", ("batch",)),
        ("scale", True),
    ]
    again = prepare(counts, **options)
    np.testing.assert_array_equal(again.operator.dense(), prepared.operator.dense())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normalise": "tmm"}, "Did you mean 'normalize'"),
        ({"transform": "log3"}, "Choose one of: log2"),
        ({"transform": "hellinger+1"}, r"log2\+N or clr\+N"),
        ({"normalize": "total=0"}, "positive number"),
        ({"filter": "prevalence"}, "prevalence=0.1"),
        ({"filter": "prevalence=2.5"}, "prevalence=0.1"),
        ({"filter": "maf=0.7"}, "at most 0.5"),
        ({"filter": "count=nan"}, "count=10:2"),
        ({"where": "gut"}, "COLUMN=VALUE"),
        ({"where": {"site": []}}, "no value"),
        ({"top": 0}, "at least 1"),
        ({"scale": "pareto"}, "scaling="),
        ({"protect": "site"}, "only acts with adjust"),
        ({"scaling": "genotype", "transform": "log1p"}, "Leave out transform"),
    ],
)
def test_bad_options_are_refused_without_data(options, message):
    with pytest.raises(InputError, match=message):
        check_options(**options)
