import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import ordina
from ordina.interpret.analysis import interpret
from support import as_stream, assert_close, reference, reference_table

SHAPES = [(16, 400), (40, 30), (150, 4)]


def called(data, k=2, **options):
    table = ordina.outliers(ordina.pca(data, k, **options))
    return set(table.index[table["outlier"]])


def clean(seed, n, p):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(n, 2)) @ rng.normal(size=(2, p))
    return signal + rng.normal(size=(n, p)) * rng.lognormal(0, 0.1, (n, 1))


def far_step(seed, values):
    step = np.random.default_rng([seed, 1]).normal(size=values.shape[1])
    return 6 * np.sqrt(values.var(axis=0).sum()) * step / np.linalg.norm(step)


@pytest.mark.parametrize("name", ["hbk", "octane"])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("k", [1, 2, None])
def test_known_outliers_are_called_and_named(name, scale, k):
    truth = set(reference(name)["true_outliers"])
    assert called(reference_table(name), k, scale=scale) == truth
    table = ordina.Table(reference_table(name), metadata=reference_table(f"{name}_meta"))
    findings = interpret(ordina.pca(table, k, scale=scale)).findings
    assert not any("horseshoe" in finding.text for finding in findings)
    finding = next(finding for finding in findings if finding.samples)
    assert set(finding.samples) == truth
    assert truth <= set(finding.text.replace(",", "").replace(".", "").split())


def test_t2_and_residual_follow_their_definitions():
    values = reference_table("usarrests")
    table = ordina.outliers(ordina.pca(values, 2))
    left, singular, right = np.linalg.svd(values - values.mean(), full_matrices=False)
    assert list(table.columns) == ["t2", "residual", "outlier"]
    assert_close(table["t2"], 49 * (left[:, :2] ** 2).sum(axis=1), 1e-9)
    assert_close(table["residual"], ((left * singular)[:, 2:] @ right[2:]) ** 2 @ np.ones(4), 1e-9)
    hald = ordina.outliers(ordina.pca(reference_table("hald")))
    assert_close(hald["t2"], np.ravel(reference("hald_definition")["default"]["tsquared"]), 1e-9)


def test_a_fit_of_every_axis_still_gives_a_useful_map():
    table = ordina.outliers(ordina.pca(clean(0, 20, 300)))
    assert table.attrs["n_axes"] == 2
    assert table["t2"].std() > 0.5
    assert (table["residual"] > 100).all()


@pytest.mark.parametrize(("n", "p"), SHAPES)
def test_clean_tables_rarely_have_one_and_three_alike_cannot_hide(n, p):
    false, found = [], []
    for seed in range(20):
        values = clean(seed, n, p)
        false.append(bool(called(values)))
        values[:3] += far_step(seed, values)
        found.append(called(values) >= {0, 1, 2})
    assert np.mean(false) <= 0.1
    assert np.mean(found) >= 0.9


@pytest.mark.parametrize(("n", "p"), [(24, 1000), (48, 120), (200, 100)])
def test_a_sample_with_twice_the_noise_is_called(n, p):
    values = clean(1, n, p)
    values[5] += np.sqrt(3) * np.random.default_rng(2).normal(size=p)
    assert called(values) == {5}


def test_noisy_samples_cannot_hide_on_axes_of_their_own():
    calls = []
    for seed in range(20):
        values = clean(seed, 16, 500)
        values[:3] += 4 * np.random.default_rng([seed, 2]).normal(size=(3, 500))
        calls.append(called(values))
    assert all(found >= {0, 1, 2} for found in calls)
    assert np.mean([len(found) > 3 for found in calls]) <= 0.1


def test_a_large_axis_hides_no_outlier_on_a_small_one():
    rng = np.random.default_rng(3)
    factors = rng.normal(size=(100, 2)) * [100, 5]
    factors[9, 1] = 60
    assert called(factors @ rng.normal(size=(2, 20)) + rng.normal(size=(100, 20))) == {9}


@pytest.mark.parametrize(("n", "p"), SHAPES)
def test_a_real_group_is_not_called(n, p):
    values = clean(4, n, p)
    values[:6] += far_step(4, values)
    assert not called(values)


@pytest.mark.parametrize("column", ["site", "heart_failure"])
def test_a_small_group_is_spared_if_the_sheet_names_it(column):
    values = clean(5, 20, 300)
    values[:3] += far_step(5, values)
    sheet = pd.DataFrame({column: ["skin"] * 3 + ["gut"] * 17})
    assert called(values) == {0, 1, 2}
    assert not called(ordina.Table(values, metadata=sheet))


def test_a_more_variable_group_is_judged_by_its_own_spread():
    values = np.random.default_rng(6).normal(size=(30, 500)) * np.repeat([2, 1], [6, 24])[:, None]
    values[20] *= 3
    sheet = pd.DataFrame({"tissue": ["tumour"] * 6 + ["normal"] * 24})
    assert called(ordina.Table(values, metadata=sheet)) == {20}


def test_iris_has_none():
    assert not called(reference_table("iris"))
    assert not called(reference_table("iris"), scale=True)


def test_many_samples_in_any_storage_with_the_features_responsible():
    values = clean(7, 3000, 12)
    values[[10, 2500], [3, 8]] += [40, -40]
    for data in (values, csr_array(values), as_stream(values)):
        found = interpret(ordina.pca(ordina.Table(data), 2))
        assert {sample: names[0] for sample, names in found.outlier_features.items()} == {
            "10": "3",
            "2500": "8",
        }


def test_distance_methods_call_a_remote_sample():
    values = clean(8, 30, 20)
    values[4] += far_step(8, values)
    distances = ordina.distances(values, "euclidean")
    for fit in (ordina.pcoa(distances, 2), ordina.mds(distances, 2, stress="metric", starts=1)):
        assert np.flatnonzero(ordina.outliers(fit)["outlier"]).tolist() == [4]
    residual = ordina.outliers(ordina.pcoa(distances, 2))["residual"]
    assert_close(residual, ordina.outliers(ordina.pca(values, 2))["residual"], 1e-8)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_unit_does_not_matter(unit):
    values = clean(9, 20, 100)
    values[3] += far_step(9, values)
    assert called(values * unit) == {3}


def test_a_stray_zero_under_a_log_is_no_outlier_but_a_scrambled_sample_is():
    rng = np.random.default_rng(10)
    counts = rng.poisson(rng.lognormal(5, 1, 60), (100, 60))
    counts[7, 0] = 0
    counts[20] = rng.permutation(counts[20])
    assert called(counts, transform="logcpm") == {20}


@pytest.mark.parametrize(("n", "p"), [(150, 4), (500, 25), (400, 120)])
def test_the_tail_of_heavy_noise_is_not_called_but_a_mistyped_cell_is(n, p):
    tables = [np.random.default_rng(seed).standard_t(5, (n, p)) for seed in range(15)]
    assert sum(bool(called(values)) for values in tables) <= 2
    for values in tables[:5]:
        values[7, 1] = 100
        assert 7 in called(values)


def test_a_cell_that_heavy_tails_could_give_is_called_in_normal_noise():
    values = np.random.default_rng(0).normal(size=(500, 25))
    values[7, 1] = 12
    assert called(values) == {7}
