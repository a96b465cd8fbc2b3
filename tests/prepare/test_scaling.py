"""Centring and scaling, and the transposition that comes before them."""

import numpy as np
import pandas as pd
import pytest

from ordina import InputError
from ordina.prepare import prepare
from support import assert_close


@pytest.mark.parametrize(
    ("scaling", "divisor"),
    [
        ("z-score", lambda x: x.std(axis=0, ddof=1)),
        ("pareto", lambda x: x.std(axis=0, ddof=1) ** 0.5),
        ("genotype", lambda x: np.sqrt(2 * x.mean(axis=0) / 2 * (1 - x.mean(axis=0) / 2))),
    ],
)
def test_scalings_and_their_undoing(scaling, divisor):
    x = np.random.default_rng(0).binomial(2, 0.4, (30, 6)).astype(np.int8)
    prepared = prepare(x, scaling=scaling)
    assert_close(prepared.operator.dense(), (x - x.mean(axis=0)) / divisor(x), 1e-14)
    assert_close(prepared.preparation.unscale(prepared.operator.dense()), x, 1e-14)


def test_genotype_scaling_refuses_other_values(counts):
    with pytest.raises(InputError, match="above 2"):
        prepare(counts, scaling="genotype")


def test_scaling_drops_a_feature_that_turns_constant_in_the_chosen_samples():
    frame = pd.DataFrame({"x": [1, 2, 4, 8], "y": [0.3, 0.1 + 0.2, 0.3, 9]}, list("abcd"))
    prepared = prepare(frame, exclude="d", scale=True)
    assert prepared.preparation.features.tolist() == ["x"]
    assert prepared.moments.mean.tolist() == pytest.approx([7 / 3])


def test_transposing_comes_after_each_sample_is_normalised(counts):
    logs = np.log2(1e6 * counts.values / counts.values.sum(axis=1, keepdims=True) + 1).T
    prepared = prepare(counts, centre=True, transform="logcpm", transpose=True)
    assert_close(prepared.operator.dense(), logs - logs.mean(axis=0), 1e-14)
    assert prepared.table.samples.equals(counts.features)


def test_centring_alone_does_not_copy_the_table():
    x = np.random.default_rng(0).normal(size=(20, 3))
    assert prepare(x, centre=True, n_components=2).operator.values is x
