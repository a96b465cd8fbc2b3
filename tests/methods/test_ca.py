import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import ordina
from support import as_stream, assert_close, reference, reference_table, signs_to_match


def counts(n, p, seed=0, mean=2.0):
    rng = np.random.default_rng(seed)
    return rng.poisson(mean * np.exp(rng.normal(0, 0.6, (n, 3)) @ rng.normal(size=(3, p)))) + 0.0


def residuals_of(table):
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return (table - expected) / np.sqrt(expected * table.sum())


@pytest.mark.parametrize("name", ["smoke", "dune"])
def test_agrees_with_the_ca_and_factominer_packages(name):
    table, known = reference_table(name), reference(f"ca_{name}")
    fit = ordina.ca(table)
    signs = signs_to_match(fit.scores, known["row_principal"])
    assert_close(fit.eigenvalues, known["inertias"], 1e-10)
    assert_close(fit.scores * signs, known["row_principal"], 1e-10)
    assert_close(fit.loadings * signs, known["column_principal"], 1e-10)
    for figure in "total_inertia", "row_masses", "column_masses":
        assert_close(fit.details[figure], known[figure], 1e-10)
    extra = pd.DataFrame([known["supplementary_row"]], ["extra"], table.columns)
    placed = fit.project(extra.iloc[:, ::-1]).loc["extra"]
    assert_close(placed * signs, known["supplementary_principal"], 1e-10)
    assert (fit.loadings.max() == fit.loadings.abs().max()).all()


def test_shares_are_of_the_total_inertia_whatever_k_is():
    known = reference("ca_dune")
    fit = ordina.ca(reference_table("dune"), 1)
    assert fit.explained["CA1"] == pytest.approx(known["inertias"][0] / known["total_inertia"])


def test_contributions_and_cos2_follow_their_definitions():
    known, fit = reference("ca_dune"), ordina.ca(reference_table("dune"), 3)
    for side, contributions, cos2 in (
        ("row", fit.sample_contributions, fit.sample_cos2),
        ("column", fit.feature_contributions, fit.feature_cos2),
    ):
        squares = np.square(known[f"{side}_principal"])
        shares = np.array(known[f"{side}_masses"])[:, None] * squares / known["inertias"]
        assert_close(contributions / contributions.sum(), shares[:, :3], 1e-9)
        assert_close(cos2, (squares / squares.sum(axis=1, keepdims=True))[:, :3], 1e-9)


@pytest.mark.parametrize(
    "store",
    [
        lambda table: table.astype(np.float32),
        lambda table: table.astype(np.uint8),
        lambda table: sparse.csc_matrix(table.astype(np.int32)),
        lambda table: as_stream(table),
        lambda table: as_stream(sparse.csr_array(table)),
    ],
)
def test_every_storage_gives_the_svd_of_the_residuals(store):
    table = np.minimum(counts(420, 380, mean=0.1), 255)
    table[5], table[:, 7] = 0, 0
    full = table[table.any(axis=1)][:, table.any(axis=0)]
    fit = ordina.ca(store(table), 4)
    inertias = np.linalg.svd(residuals_of(full), compute_uv=False) ** 2
    np.testing.assert_allclose(fit.eigenvalues, inertias[:4], rtol=1e-7)
    assert fit.details["total_inertia"] == pytest.approx(inertias.sum(), rel=1e-10)
    assert_close(fit.scores, ordina.ca(full, 4).scores, 1e-4)


@pytest.mark.parametrize("departure", [1e-4, 1e-6])
def test_a_tiny_inertia_keeps_its_digits_in_a_sparse_table(departure):
    rng = np.random.default_rng(0)
    table = np.outer(rng.lognormal(size=400), rng.lognormal(size=420))
    table *= 1 + departure * rng.normal(size=table.shape) * np.linspace(0.1, 1, 420) ** 3
    squares = residuals_of(table.astype(np.longdouble)) ** 2
    fit = ordina.ca(sparse.csr_array(table), 2)
    assert fit.details["total_inertia"] == pytest.approx(float(squares.sum()), rel=1e-9, abs=0)
    shown = fit.details["row_masses"] * fit.scores["CA1"] ** 2
    assert_close(fit.sample_cos2["CA1"], shown / squares.sum(axis=1), 1e-8)


def test_a_large_dense_table_of_mostly_zeros_is_analysed_as_sparse():
    table = sparse.random_array((900, 4500), density=0.01, format="csr", rng=0)
    fit = ordina.ca(pd.DataFrame(table.toarray()), 2)
    assert sparse.issparse(fit.data.table.values)
    assert_close(fit.scores, ordina.ca(table, 2).scores, 1e-9)


def test_empty_margins_are_dropped_by_name_and_ignored_in_new_samples(tmp_path):
    smoke = reference_table("smoke")
    padded = smoke.assign(never=0).reindex(["nobody", *smoke.index], fill_value=0)
    fit = ordina.ca(padded)
    assert_close(fit.scores, ordina.ca(smoke).scores, 1e-12)
    assert "nobody" in " ".join(fit.notes) and "never" in " ".join(fit.notes)
    fit.save(tmp_path / "model.npz")
    loaded = ordina.load(tmp_path / "model.npz")
    assert_close(loaded.project(smoke.assign(never=9)), fit.scores, 1e-12)
    assert_close(loaded.reconstruct(), smoke, 1e-12)
    for bad in padded, smoke.rename({"SM": "nobody"}).sub([12, 0, 0, 0, 0], axis=0):
        with pytest.raises(ordina.InputError, match="nobody"):
            loaded.project(bad)


def test_missing_counts_are_filled_without_turning_negative():
    table = np.outer(np.arange(30) % 7, np.arange(20) % 5) + counts(30, 20, mean=0.1)
    table[np.random.default_rng(0).random(table.shape) < 0.1] = np.nan
    fit = ordina.ca(table, 2)
    assert "fit of rank" in " ".join(fit.notes) and fit.data.table.values.min() >= 0


def test_a_tall_sparse_table_needs_no_square_or_dense_matrix():
    table = sparse.random_array((120_000, 300), density=0.01, format="csr", rng=0)
    ordina.ca(table[:2000], 2)
    tracemalloc.start()
    fit = ordina.ca(table, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 120_000 * 300 / 4
    assert len(fit.scores) == np.count_nonzero(table.sum(axis=1))


def test_stops_at_the_rank_and_names_disconnected_blocks():
    fit = ordina.ca(np.kron(np.eye(2), np.outer([1, 2, 3], [4, 1, 2])), 3)
    assert_close(fit.eigenvalues, [1.0], 1e-12)
    assert "2 blocks" in " ".join(fit.notes) and "1 axis, not 3" in " ".join(fit.notes)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (reference_table("smoke").replace(33, -1), {}, r"negative.*\(JE\).*\(medium\)"),
        (reference_table("smoke"), {"scale": True}, "own centring and scaling"),
        (reference_table("smoke"), {"n_components": 4}, "at most 3"),
        (np.outer([1, 2, 7.0], [3, 1, 5, 0.3]), {}, "same profile"),
        (np.zeros((3, 3)), {}, "zero"),
        (np.array([[1, 0], [2, 0], [3, 0]]), {}, "1 feature"),
    ],
)
def test_bad_input_is_refused(table, options, message):
    with pytest.raises(ordina.InputError, match=message):
        ordina.ca(table, **options)


@given(st.integers(0, 999), st.integers(3, 12), st.integers(3, 12), st.floats(1e-6, 1e9))
def test_rows_and_columns_are_alike_and_units_do_not_matter(seed, n, p, unit):
    table = counts(n, p, seed) + 1
    fit, turned = ordina.ca(table, 1), ordina.ca(unit * table, 1, transpose=True)
    signs = signs_to_match(turned.loadings, fit.scores)
    assert_close(turned.loadings * signs, fit.scores, 1e-7)
    assert_close(turned.scores * signs, fit.loadings, 1e-7)
    assert_close(fit.project(unit * table), fit.scores, 1e-9)


def test_nearly_equal_profiles_are_placed_on_their_own_scores():
    table = counts(30, 12) + 1e7
    fit = ordina.ca(table, 3)
    assert_close(fit.project(table), fit.scores, 1e-6)
