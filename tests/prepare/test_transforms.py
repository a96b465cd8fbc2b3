import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, issparse

from ordina import InputError
from ordina.prepare import prepare
from support import assert_close, reference, reference_table

storages = pytest.mark.parametrize("stored", [np.ascontiguousarray, np.asfortranarray, csr_array])


def values(data, **options):
    return prepare(data, **options).operator.dense()


@storages
@pytest.mark.parametrize("transform", ["hellinger", "clr", "rclr"])
@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_transforms_match_vegan(name, transform, stored):
    prepared = prepare(stored(reference_table(name).to_numpy()), transform=transform)
    assert_close(prepared.operator.dense(), reference(name)[transform], 1e-12)
    assert issparse(prepared.operator.values) == (stored is csr_array)


@storages
@pytest.mark.parametrize("name", ["soil", "soil_pooled"])
def test_tmm_matches_edger(name, stored):
    x, expected = reference_table(name).to_numpy(), reference(name)
    libraries = np.multiply(expected["library_sizes"], expected["tmm_factors"])
    found = values(stored(x), normalize="tmm", transform="logcpm")
    assert_close(found, np.log2(1e6 * x / libraries[:, None] + 1), 1e-10)


@storages
@pytest.mark.parametrize("name", ["soil", "soil_pooled"])
def test_median_ratio_matches_deseq2(name, stored):
    x = reference_table(name).to_numpy()
    prepared = prepare(stored(x), normalize="median-ratio")
    assert_close(prepared.operator.dense(), x / np.c_[reference(name)["size_factors"]], 1e-10)
    assert any("poscounts" in note for note in prepared.notes) == (name == "soil")


@storages
@pytest.mark.parametrize(
    ("options", "formula"),
    [
        ({"transform": "log1p"}, lambda x, total: np.log(x + 1)),
        ({"transform": "log2+0.5"}, lambda x, total: np.log2(x + 0.5)),
        ({"transform": "logcpm"}, lambda x, total: np.log2(1e6 * x / total + 1)),
        ({"transform": "relative"}, lambda x, total: x / total),
        ({"normalize": "total=1e4"}, lambda x, total: 1e4 * x / total),
        (
            {"normalize": "median-total", "transform": "log1p"},
            lambda x, total: np.log(x / total * np.median(total) + 1),
        ),
    ],
)
def test_formulas(counts, options, formula, stored):
    x = counts.values
    assert_close(values(stored(x), **options), formula(x, x.sum(axis=1, keepdims=True)), 1e-14)


@pytest.mark.parametrize("stored", [np.asarray, csr_array])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_narrow_types_lose_nothing(dtype, stored):
    x = np.random.default_rng(0).integers(200, 256, (300, 400))
    expected = np.log2(1e6 * x / x.sum(axis=1, keepdims=True) + 1)
    found = values(stored(x.astype(dtype)), filter="count=200:300", transform="logcpm")
    assert_close(found, expected, 1e-14)


def test_log1p_keeps_the_digits_of_tiny_values():
    x = 10.0 ** np.arange(-18, 6).reshape(6, 4)
    np.testing.assert_allclose(values(x, transform="log1p"), np.log1p(x), rtol=1e-12)


def test_log2_says_what_it_does_with_zeros():
    assert_close(values([[1, 2], [4, 8]], transform="log2"), [[0, 1], [2, 3]], 1e-15)
    reads = prepare([[0, 1], [3, 7]], transform="log2")
    assert_close(reads.operator.dense(), [[0, 1], [2, 3]], 1e-15)
    assert "Added 1" in reads.notes[0]
    intensities = prepare([[0, 16], [32, 64], [128, 64]], transform="log2", fill="mean")
    assert intensities.operator.dense()[0].tolist() == [6, 4]
    assert "1 zero as missing" in intensities.notes[0]


def test_clr_of_proportions_without_zeros_adds_nothing():
    shares = np.random.default_rng(0).dirichlet(np.ones(6), 5)
    logs = np.log(shares)
    assert_close(values(shares, transform="clr"), logs - logs.mean(axis=1, keepdims=True), 1e-14)


@pytest.mark.parametrize("unit", [1, 0.8, 100, 80])
def test_clr_does_not_swamp_proportions_with_a_pseudocount_of_one(counts, unit):
    shares = unit * counts.values / counts.values.sum(axis=1, keepdims=True)
    logs = np.log(shares + shares[shares > 0].min() / 2)
    assert_close(values(shares, transform="clr"), logs - logs.mean(axis=1, keepdims=True), 0.01)


def test_missing_cells_take_no_part_in_totals_and_means():
    x = np.array([[1, 3, np.nan], [1, 1, 2], [4, 2, 2]])
    assert values(x, transform="relative", fill="mean")[0].tolist() == [0.25, 0.75, 0.375]
    assert_close(values(x, transform="clr")[0, :2], np.log(2) * np.array([-0.5, 0.5]), 1e-14)


@pytest.mark.parametrize("transform", ["log2", "log1p", "logcpm", "hellinger", "clr", "rclr"])
def test_negative_values_are_named(transform):
    frame = pd.DataFrame([[1, 2], [3, -4], [5, 6]], list("abc"), ["x", "y"])
    with pytest.raises(InputError, match=r"negative.*samples b, under the features y"):
        prepare(frame, transform=transform)


@pytest.mark.parametrize("options", [{"transform": "logcpm"}, {"normalize": "tmm"}])
def test_empty_samples_are_named(options):
    frame = pd.DataFrame([[1, 2], [0, 0], [5, 6]], list("abc"))
    with pytest.raises(InputError, match=r"1 empty sample: b.*filter='empty'"):
        prepare(frame, **options)


@pytest.mark.parametrize("options", [{}, {"centre": True}, {"transform": "log1p"}, {"top": 1}])
def test_infinite_values_are_named(options):
    frame = pd.DataFrame([[1, 2], [np.inf, 0], [5, 6]], list("abc"), ["x", "y"])
    with pytest.raises(InputError, match=r"infinite.*samples b"):
        prepare(frame, **options)
