"""Taking out metadata columns and components."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import ordina
from ordina import InputError, Table
from ordina.prepare import prepare
from support import assert_close, assert_same_axes, reference, reference_table


@pytest.mark.parametrize("stored", [np.asarray, csr_array])
@pytest.mark.parametrize(("key", "protect"), [("protected", "Treatment"), ("unprotected", None)])
@pytest.mark.parametrize("name", ["soil", "soil_pooled"])
def test_batch_removal_matches_limma(name, key, protect, stored):
    frame, figures = reference_table(name), reference(name)
    libraries = np.c_[np.multiply(figures["library_sizes"], figures["tmm_factors"])]
    prior = 2 * libraries / libraries.mean()
    logs = np.log2(1e6 * (frame.to_numpy() + prior) / (libraries + 2 * prior))
    table = Table(stored(logs), frame.index, frame.columns, reference_table(f"{name}_meta"))
    found = prepare(table, adjust="block", protect=protect).operator.dense()
    assert_close(found[:, :100], figures[f"remove_batch_{key}"]["first_100_features"], 1e-9)


@pytest.mark.parametrize("trend", ["age", "visit"])
def test_numbers_and_dates_are_taken_out_as_straight_lines(counts, trend):
    design = np.column_stack([pd.get_dummies(counts.metadata["batch"]), np.arange(24)])
    residuals = counts.values - design @ np.linalg.lstsq(design, counts.values)[0]
    found = prepare(counts, centre=True, adjust=["Batch", trend]).operator.dense()
    assert_close(found, residuals, 1e-12)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    ("adjust", "left"), [(2, [2, 3]), ("PC2", [0, 2]), (["pc1", "PC3"], [1, 3])]
)
def test_taking_out_components_leaves_the_others(counts, adjust, left, scale):
    before = ordina.pca(counts, 4, transform="clr", scale=scale)
    after = ordina.pca(counts, 2, transform="clr", scale=scale, adjust=adjust)
    assert_same_axes(after.scores, before.scores.iloc[:, left], 1e-8)


def test_a_feature_that_only_marks_the_batch_is_not_scaled_up(counts):
    marker = (counts.metadata["batch"] == "north") - (counts.metadata["batch"] == "west") * 1.0
    values = np.column_stack([counts.values[:, :5], marker * 0.7])
    table = Table(values, counts.samples, list("abcdez"), counts.metadata)
    prepared = prepare(table, adjust="batch", scale=True)
    assert prepared.notes[-1] == "Dropped 1 feature that cannot be scaled, being constant: z."


def test_a_batch_nested_in_the_protected_column_is_partly_left_in(counts):
    sheet = counts.metadata.assign(run=np.repeat(list("abcdef"), 4))
    prepared = prepare(replace(counts, metadata=sheet), adjust="run", protect="site")
    assert any("cannot be told from site" in note for note in prepared.notes)
    runs = prepared.operator.dense().reshape(3, 2, 4, 40).mean(axis=2)
    assert_close(runs[:, 0], runs[:, 1], 1e-12)
    assert_close(runs[:, 0], counts.values.reshape(3, 8, 40).mean(axis=1), 1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": "lane"}, "no such column"),
        ({"adjust": "twin", "protect": "site"}, "cannot separate twin from site"),
        ({"adjust": "site", "protect": "site"}, "both taken out and protected"),
        ({"adjust": "tube"}, "its own tube"),
        ({"adjust": "patchy"}, "missing for 1 sample: s0"),
        ({"adjust": 23}, "has 23 components"),
        ({"adjust": 1, "protect": "site"}, "names a metadata column"),
    ],
)
def test_impossible_adjustments_are_refused(counts, options, message):
    sheet = counts.metadata.assign(
        twin=np.repeat(list("xyz"), 8),
        tube=list("abcdefghijklmnopqrstuvwx"),
        patchy=[None, *"ab" * 11, "a"],
    )
    with pytest.raises(InputError, match=message):
        prepare(replace(counts, metadata=sheet), **options)
