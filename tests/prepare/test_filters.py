import numpy as np
import pandas as pd
import pytest

from ordina import InputError, Table
from ordina.prepare import prepare
from support import assert_close


@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        ("prevalence=0.5", lambda x: (x > 0).sum(axis=0) >= 12),
        ("prevalence=75%", lambda x: (x > 0).sum(axis=0) >= 18),
        ("prevalence=9", lambda x: (x > 0).sum(axis=0) >= 9),
        ("prevalence=1.0", lambda x: (x > 0).all(axis=0)),
        ("count=10:2", lambda x: (x >= 10).sum(axis=0) >= 2),
        ("abundance=0.01", lambda x: x.sum(axis=0) >= 0.01 * x.sum()),
    ],
)
def test_feature_filters(counts, rule, passes):
    expected = passes(counts.values)
    prepared = prepare(counts, filter=rule)
    assert prepared.table.features.tolist() == counts.features[expected].tolist()
    assert f"Dropped {(~expected).sum()} of 40 features" in prepared.notes[-1]


def test_a_share_on_its_threshold_passes():
    x = np.ones((100, 2))
    x[7:, 0] = 0
    assert prepare(x, filter="prevalence=0.07").table.shape == (100, 2)


def test_allele_frequency_counts_the_minor_allele_among_called_genotypes():
    x = np.array([[2, 0, 1, 2], [2, 0, 0, 2], [2, 0, np.nan, 2], [1, 0, np.nan, 2], [2, 1, 0, 2]])
    assert prepare(x, filter="maf=0.1", fill="mean").table.features.tolist() == [0, 1, 2]
    assert prepare(x, filter="maf=0.15", fill="mean").table.features.tolist() == [2]
    assert prepare(x, filter="present=0.8").table.features.tolist() == [0, 1, 3]


def test_filters_see_only_the_chosen_samples_and_totals_only_the_kept_features(counts):
    prepared = prepare(counts, where="site=gut", filter="prevalence=6", transform="relative")
    kept = counts.values[:8, (counts.values[:8] > 0).sum(axis=0) >= 6]
    assert_close(prepared.operator.dense(), kept / kept.sum(axis=1, keepdims=True), 1e-15)
    assert_close(prepared.depth, counts.values[:8].sum(axis=1), 0)


def test_shallow_samples_and_those_that_a_filter_empties_are_named():
    frame = pd.DataFrame([[5, 6, 0], [7, 3, 0], [0, 0, 9], [1, 1, 0]], index=list("abcd"))
    prepared = prepare(frame, filter=["empty", "prevalence=2", "depth=3"], transform="hellinger")
    assert prepared.table.samples.tolist() == ["a", "b"]
    assert "Dropped 1 sample with a total under 3: d." in prepared.notes
    assert "Dropped 1 sample with nothing but zeros: c." in prepared.notes
    assert prepared.depth.tolist() == [11, 10]


def test_a_filter_that_leaves_nothing_is_refused(counts):
    with pytest.raises(InputError, match="No feature is left"):
        prepare(counts, filter="count=1e9")


def test_top_ranks_by_variance_after_the_transform(counts):
    variances = np.log1p(counts.values).var(axis=0)
    expected = counts.features[np.sort(np.argsort(-variances)[:7])]
    assert prepare(counts, transform="log1p", top=7).table.features.tolist() == expected.tolist()


def test_zeros_can_stand_for_missing_values():
    x = np.array([[25.0, 0, 24], [26, 23, 0], [24, 25, 0], [25, 24, 0]])
    prepared = prepare(x, zeros="missing", filter="present=0.5", fill="mean")
    assert prepared.operator.dense()[0].tolist() == [25, 24]
    assert_close(prepared.missing_share, np.full(4, 1 / 3), 1e-15)


def test_only_counts_have_a_depth():
    random = np.random.default_rng(0)
    reads = random.poisson(random.lognormal(3, 1, 60), (9, 60))
    assert_close(prepare(reads).depth, reads.sum(axis=1), 0)
    assert prepare(reads).missing_share is None
    ratings, shares = random.integers(1, 6, (9, 60)), reads / reads.sum(axis=1, keepdims=True)
    for table in (ratings, np.log1p(reads), reads[:, :4], Table(shares, format="biom")):
        assert prepare(table).depth is None


def test_rounding_does_not_decide_which_samples_are_deep_enough():
    amounts = np.random.default_rng(0).random((50, 30))
    percent = 100 * amounts / amounts.sum(axis=1, keepdims=True)
    assert prepare(Table(percent), filter="depth=100").table.shape == (50, 30)
