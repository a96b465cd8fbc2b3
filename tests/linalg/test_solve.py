"""The promises on accuracy, on every route."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from ordina.linalg import planner, solve
from ordina.linalg.costs import Layout
from ordina.linalg.operator import as_operator
from ordina.linalg.planner import Plan, plan
from ordina.linalg.solve import axis_signs, svd, top_eigenpairs
from ordina.linalg.solve.lanczos import Lanczos
from support import as_stream, assert_close, with_spectrum

N, P = 700, 560
ROUTES = {
    "svd": Plan("svd", "", 0),
    "cross-product": Plan("cross-product", "", 0),
    "mixed cross-product": Plan("lanczos", "", 0, gram_first=True),
    "lanczos": Plan("lanczos", "", 0),
}
SPECTRA = {
    "power law": (np.arange(1, 500) ** -1.0, 12),
    "flat": (np.linspace(1, 0.97, 500), 5),
    "ill-conditioned": (np.logspace(0, -11, 24), 20),
    "one giant": (np.r_[1e7, np.linspace(2, 1, 400)], 6),
    "rank 10": (np.linspace(3, 1, 10), 20),
    "graded rank 10": (np.logspace(0, -6, 10), 20),
    "20 copies": (np.r_[5, np.full(20, 3.0), np.linspace(2, 1, 400)], 24),
    "three levels": (np.repeat([3.0, 2.0, 1.0], [35, 5, 400]), 38),
    "beyond float32": (1e25 * np.arange(1, 500) ** -1.0, 4),
    "below float32": (1e-25 * np.arange(1, 500) ** -1.0, 4),
}


def centred_svd(matrix, k, **options):
    return svd(as_operator(matrix).centred()[0], k, **options)


def assert_promises(found, x, k, tol=1e-5):
    centred = x.astype(float) - x.astype(float).mean(axis=0)
    centred -= centred.mean(axis=0)
    exact = np.linalg.svd(centred, compute_uv=False)
    values, vectors = found.singular_values, found.vectors
    assert len(values) == k
    np.testing.assert_allclose(values, exact[:k], rtol=5e-8, atol=1e-14 * exact[0])
    assert_close(vectors.T @ vectors, np.eye(k), 1e-8)
    assert_close(found.scores, centred @ vectors, 1e-7)
    residuals = np.linalg.norm(centred.T @ (centred @ vectors) - vectors * values**2, axis=0)
    assert (residuals <= tol * values**2 + 1e-13 * exact[0] ** 2).all()
    assert (vectors.max(axis=0) >= -vectors.min(axis=0) * (1 - 1e-6)).all()


@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize("route", ROUTES)
def test_known_spectra_on_every_route(monkeypatch, route, spectrum):
    monkeypatch.setattr(solve, "plan", lambda *_: ROUTES[route])
    values, k = SPECTRA[spectrum]
    shape = (P, N) if len(spectrum) % 2 else (N, P)
    x = with_spectrum(*shape, values)
    assert_promises(centred_svd(x, k), x, min(k, len(values)))


@pytest.mark.parametrize("shape", [(3000, 24), (25, 3000)])
@pytest.mark.parametrize("store", [np.asarray, csr_array, as_stream])
@pytest.mark.parametrize(
    "values", [np.logspace(0, -10, 24), np.linspace(2, 1, 23), np.linspace(2, 1, 3)], ids=len
)
def test_all_axes_end_at_the_rank(shape, store, values):
    x = with_spectrum(*shape, values)
    assert_promises(centred_svd(store(x), None), x, len(values))


def test_the_rounding_of_an_offset_is_not_an_axis():
    x = with_spectrum(300, 40, np.linspace(30, 10, 10)) + 1e6
    assert len(centred_svd(x, 20).singular_values) == 10


@pytest.mark.parametrize("shape", [(1500, 600), (600, 1500)])
@pytest.mark.parametrize("route", ["cross-product", "lanczos"])
@pytest.mark.parametrize("streamed", [False, True])
def test_sparse_with_offset_columns(monkeypatch, shape, route, streamed):
    monkeypatch.setattr(solve, "plan", lambda *_: ROUTES[route])
    x = np.round(9 * random_array(shape, density=0.05, rng=0).toarray())
    x[:, :5] += 1e8
    matrix = as_stream(csr_array(x)) if streamed else csr_array(x)
    assert_promises(centred_svd(matrix, 7), x, 7)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float16, np.float32, bool])
@pytest.mark.parametrize("store", [np.asarray, csr_array])
def test_narrow_dtypes(dtype, store):
    if dtype is np.float16 and store is csr_array:
        dtype = np.uint16
    random = np.random.default_rng(0)
    x = (random.integers(200, 256, (N, P)) * (random.random((N, P)) < 0.5)).astype(dtype)
    assert_promises(centred_svd(store(x), 3), x, 3)


def test_tol_tightens_the_residual():
    x = random_array((2000, 1500), density=0.01, rng=0).tocsr()
    assert centred_svd(x, 5).route == "lanczos, mixed precision"
    found = centred_svd(x, 5, tol=1e-11)
    assert found.residual < 1e-11
    assert_promises(found, x.toarray(), 5, tol=1e-11)


def test_ties_are_reported_even_across_the_cut():
    x = with_spectrum(N, P, np.r_[5, 4, 4, 3, 2, 2, np.linspace(1, 0.5, 99)])
    assert centred_svd(x, 5).tied == ((1, 2), (4, 5))


@pytest.mark.parametrize("width", [2, 4, 8, 16])
@pytest.mark.parametrize("route", ["lanczos", "mixed cross-product"])
def test_every_copy_is_found_whatever_the_block_width(monkeypatch, route, width):
    monkeypatch.setattr(solve, "plan", lambda *_: ROUTES[route])
    monkeypatch.setattr(Layout, "best_width", lambda *_: width)
    random = np.random.default_rng(width)
    for seed in range(8):
        before, copies = random.integers(0, 3), random.integers(2, 7)
        k = int(before + random.integers(1, copies + 3))
        rest = random.uniform(0.5, 0.95) * np.linspace(1, 0.2, 200) ** random.integers(1, 9)
        x = with_spectrum(330, 260, np.r_[[9, 4][:before], np.ones(copies), rest])
        found = centred_svd(x, k, seed=seed)
        assert_promises(found, x, k)
        assert found.tied == (tuple(range(before, min(before + copies, k + 1))),)


@pytest.mark.parametrize(("k", "copies"), [(2, 9), (5, 11), (12, 40)])
@pytest.mark.parametrize("spread", [3e-7, 3e-6, 3e-5])
def test_a_cut_through_a_tight_cluster_takes_its_top(monkeypatch, k, copies, spread):
    monkeypatch.setattr(solve, "plan", lambda *_: ROUTES["lanczos"])
    x = with_spectrum(330, 260, np.r_[1 - spread * np.linspace(0, 1, copies), np.full(99, 1e-3)])
    assert_promises(centred_svd(x, k), x, k)


def test_fewer_axes_of_the_same_operator_keep_their_ties():
    x = with_spectrum(90, 60, [5, 4, 4, 3, 2])
    operator = as_operator(x)
    svd(operator, 4)
    assert_promises(found := svd(operator, 2), x, 2)
    assert found.tied == ((1, 2),)


def test_the_sign_rule_breaks_a_near_tie_by_position():
    columns = np.array([[-1.0, 0.5, 1.0], [1 + 1e-12, -1.0, -1 - 1e-12]])
    assert axis_signs(columns).tolist() == [-1, -1, 1]


@pytest.mark.parametrize("size", [60, 900])
def test_top_eigenpairs_are_the_largest_algebraic(size):
    basis = np.linalg.qr(np.random.default_rng(0).standard_normal((size, size)))[0]
    values = np.r_[9, 7, 5, 3, np.linspace(1, -1, size - 6), -20, -30]
    matrix = (basis * values) @ basis.T
    pairs = top_eigenpairs(matrix, 4)
    np.testing.assert_allclose(pairs.values, values[:4], rtol=1e-7)
    assert_close(pairs.images, matrix @ pairs.vectors, 1e-12)


@pytest.mark.parametrize("size", range(300, 600, 20))
def test_a_matrix_with_one_eigenvalue_keeps_its_basis_orthogonal(size):
    # Every residual is pure rounding, and lies mostly inside the basis.
    centring = np.eye(size, dtype=np.float32) - np.float32(1 / size)
    solver = Lanczos(centring.__matmul__, Layout(size, size), np.float32, np.random.default_rng(0))
    block = solver.random.standard_normal((size, 4)).astype(np.float32)
    known = np.empty((0, size), np.float32)
    for _ in range(30):
        for _ in range(2):
            block -= known.T @ (amounts := known @ block)
        known = np.vstack([known, solver._orthonormal(known, block, amounts).T])
        block = solver.product(known[-4:].T)
    assert_close(known @ known.T, np.eye(120), 1e-5)


def test_more_cells_than_lapack_can_index_never_take_one_svd():
    for k in (10, 21_699):
        assert plan(Layout(108_000, 21_700), k).route != "svd"


def test_a_large_sparse_table_is_planned_by_its_stored_cells():
    layout = Layout(50_000, 20_000, stored=10_000_000)
    assert plan(layout, 50).n_bytes < 300e6
    assert not planner.gram_comes_with_moments(layout, None)


def test_rounding_past_the_rank_does_not_keep_lanczos_running(monkeypatch):
    monkeypatch.setattr(solve, "plan", lambda *_: ROUTES["lanczos"])
    for seed in range(4):
        random = np.random.default_rng(seed)
        matrix = random.standard_normal((N, 19)) @ random.standard_normal((19, P))
        found = centred_svd(matrix, 33, tol=1e-8)
        assert (found.route, len(found.singular_values)) == ("lanczos, in stages", 19)


def test_qr_takes_over_where_lanczos_runs_out_of_steps(monkeypatch):
    monkeypatch.setattr(solve, "plan", lambda *_: ROUTES["lanczos"])
    monkeypatch.setattr("ordina.linalg.solve.lanczos._MOST_STEPS", 3)
    spectrum, k = SPECTRA["flat"]
    found = centred_svd(with_spectrum(N, P, spectrum), k)
    assert found.route == "qr"
    assert_close(found.singular_values, spectrum[:k], 1e-12)


def test_a_tie_with_the_next_axis_is_found_in_stages_too(monkeypatch):
    monkeypatch.setattr(solve, "plan", lambda *_: ROUTES["lanczos"])
    matrix = with_spectrum(P, N, np.r_[1e5, 3, 3, 3, np.linspace(2, 1, 400)])
    found = centred_svd(matrix, 3)
    assert (found.route, found.tied) == ("lanczos, in stages", ((1, 2, 3),))
    assert_close(found.scores[:, 1:], matrix @ found.vectors[:, 1:], 1e-9)
