import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import make_circles
from sklearn.decomposition import KernelPCA
from sklearn.metrics import pairwise_kernels

import ordina
from ordina.methods.gram import matrix as gram_matrix
from ordina.methods.kpca.exponential import exp_in_place
from ordina.result.checks import AtMost
from support import assert_close, assert_same_axes, reference, reference_table, signs_to_match

KERNELS = ["rbf", "polynomial", "linear", "cosine", "sigmoid"]


@pytest.fixture(params=["whole", "in tiles"])
def held(request, monkeypatch):
    """Only a large kernel is held in tiles by itself."""
    if request.param == "in tiles":
        monkeypatch.setattr(gram_matrix, "SMALL", 0)


def cloud(n, p, seed=0):
    return np.random.default_rng(seed).normal(size=(n, p)) / np.arange(1, p + 1) ** 0.5


def spectrum_of(kernel):
    """The eigenvalues and vectors of the centred kernel, descending."""
    centred = kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()
    values, vectors = np.linalg.eigh(centred)
    return values[::-1], vectors[:, ::-1]


@pytest.mark.parametrize(("kernel", "gamma"), [("rbf", 0.2), ("polynomial", 0.25)])
def test_agrees_with_scikit_learn_and_kernlab_on_iris(kernel, gamma):
    iris, ids = reference_table("iris"), reference("iris_sklearn")
    fit = ordina.kpca(iris.loc[ids["train_samples"]], 4, kernel=kernel, gamma=gamma)
    placed = fit.project(iris.loc[ids["held_samples"]])
    for peer, m in ("iris_sklearn", 1), ("iris_kernlab", 135):
        known = reference(peer)[kernel]
        factors = signs_to_match(fit.scores, known["scores"]) * np.sqrt(m)
        assert_close(fit.eigenvalues / m, known["eigenvalues"], 1e-8)
        assert_close(fit.scores * factors, known["scores"], 1e-8)
        assert_close(placed * factors, known["predicted"], 1e-8)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("layout", ["narrow", "wide", "wider", "sparse"])
def test_every_kernel_gives_the_eigenpairs_of_its_matrix(kernel, layout, tmp_path, held):
    points = cloud(450, {"narrow": 6, "wider": 1000}.get(layout, 300))
    if layout == "sparse":
        points[:, 2:] *= np.random.default_rng(1).random((450, 298)) < 0.1
    table = sparse.csr_array(points) if layout == "sparse" else points
    fit = ordina.kpca(table, 3, kernel=kernel, gamma=0.1)
    matrix = pairwise_kernels(points, metric=kernel, filter_params=True, gamma=0.1)
    values, vectors = spectrum_of(matrix)
    np.testing.assert_allclose(fit.eigenvalues, values[:3], rtol=1e-7)
    np.testing.assert_allclose(fit.explained, values[:3] / values[values > 0].sum(), rtol=1e-6)
    assert_same_axes(fit.scores, vectors[:, :3] * np.sqrt(values[:3]), 1e-4)
    assert sparse.issparse(fit.mapping.anchors.values) == (layout == "sparse")
    fit.save(tmp_path / "model.npz")
    assert_close(ordina.load(tmp_path / "model.npz").project(table[:9]), fit.scores[:9], 1e-9)


@pytest.mark.parametrize("gamma", [1e-6, 3.0, 300.0])
def test_very_wide_and_very_narrow_kernels_stay_accurate(gamma, held):
    points = cloud(420, 3)
    values, _ = spectrum_of(pairwise_kernels(points, metric="rbf", gamma=gamma))
    fit = ordina.kpca(points + 1e4, 5, gamma=gamma)
    np.testing.assert_allclose(fit.eigenvalues[:3], values[:3], rtol=1e-7)


@pytest.mark.parametrize(("n", "k"), [(3100, 4), (3099, 18)])
def test_the_compiled_path_of_large_fits_gives_true_eigenpairs(n, k):
    points = cloud(n, 5)
    fit = ordina.kpca(points, k, gamma=0.3)
    scores = fit.scores.to_numpy()
    image = pairwise_kernels(points, metric="rbf", gamma=0.3) @ scores
    assert fit.solver.route == "lanczos, mixed precision"
    assert_close((image - image.mean(axis=0)) / fit.eigenvalues.to_numpy(), scores, 1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_compiled_exponential_is_right_to_rounding(dtype):
    powers = np.append(-np.logspace(-12, 9, 5000), [0, 1e-7]).astype(dtype)
    assert_close(exp_in_place(powers.copy()), np.exp(powers.astype(float)), 2 * np.finfo(dtype).eps)


def test_the_default_width_is_the_median_distance():
    for n, tolerance in (80, 1e-10), (1500, 0.02):
        points = cloud(n, 4)
        fit = ordina.kpca(points, 2)
        expected = 0.5 / np.median(pdist(points)) ** 2
        assert fit.settings["gamma"] == pytest.approx(expected, rel=tolerance)
        assert "median distance" in fit.notes[-1]
    assert_close(ordina.kpca(points[::-1], 2).scores[::-1], fit.scores, 1e-4)


def test_duplicates_do_not_make_the_width_zero():
    fit = ordina.kpca(np.array([[0.0, 0]] * 8 + [[3, 4]]), 2)
    assert fit.settings["gamma"] == pytest.approx(0.5 / 25)
    assert fit.scores.shape == (9, 1)


@pytest.mark.parametrize(("kernel", "rank"), [("linear", 2), ("cosine", 2), ("polynomial", 9)])
def test_stops_at_the_kernels_rank_and_says_so_only_if_more_was_asked_for(kernel, rank):
    points = cloud(40, 2)
    assert np.sum(spectrum_of(pairwise_kernels(points, metric=kernel))[0] > 1e-9) == rank
    for wanted in None, AtMost(12), 12:
        fit = ordina.kpca(points, wanted, kernel=kernel)
        assert fit.scores.shape[1] == rank
        assert (f"only {rank} axes" in " ".join(fit.notes)) == (type(wanted) is int)


def test_negative_eigenvalues_are_reported_and_never_become_nan():
    points = 2 * np.random.default_rng(3).normal(size=(6, 5))
    values, _ = spectrum_of(np.tanh(points @ points.T + 1))
    fit = ordina.kpca(points, 5, kernel="sigmoid", gamma=1)
    positive = values[values > 1e-12]
    assert len(positive) < 5 and np.isfinite(fit.scores).all(axis=None)
    assert_close(fit.eigenvalues, positive, 1e-10)
    share = -values[values < 0].sum() / positive.sum()
    assert fit.details["negative_share"] == pytest.approx(share)
    assert "negative" in " ".join(fit.notes)


def test_a_precomputed_kernel_is_matched_by_id(tmp_path):
    iris = reference_table("iris")
    matrix = pd.DataFrame(pairwise_kernels(iris, metric="rbf", gamma=0.2), iris.index, iris.index)
    held = list(iris.index[::10])
    direct = ordina.kpca(iris, 3, gamma=0.2, exclude=held)
    fit = ordina.kpca(matrix.iloc[:, ::-1], 3, kernel="precomputed", exclude=held)
    assert_close(fit.scores, direct.scores, 1e-9)
    fit.save(tmp_path / "model.npz")
    placed = ordina.load(tmp_path / "model.npz").project(matrix.loc[held].drop(columns=held))
    assert_close(placed, direct.project(iris.loc[held]), 1e-9)
    with pytest.raises(ordina.InputError, match="no table"):
        fit.reconstruct(1)


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_landmarks_approximate_the_exact_axes_and_say_so(kernel):
    points = cloud(700, 3)
    exact = ordina.kpca(points, 3, gamma=0.1)
    table = points if kernel == "rbf" else pairwise_kernels(points, metric="rbf", gamma=0.1)
    fit = ordina.kpca(table, 3, kernel=kernel, gamma=0.1, landmarks=150)
    assert_same_axes(fit.scores, exact.scores, 0.05)
    assert_close(fit.project(table[:20]), fit.scores[:20], 1e-9)
    assert fit.settings["landmarks"] == 150 and "approximate" in " ".join(fit.notes)


def test_a_job_that_cannot_fit_is_refused_and_landmarks_do_it():
    points = cloud(1_500_000, 2)
    with pytest.raises(ordina.InputError, match="landmarks="):
        ordina.kpca(points, 2)
    assert ordina.kpca(points, 1, landmarks=8).scores.shape == (1_500_000, 1)


def test_the_linear_kernel_is_pca_there_and_back():
    table = reference_table("usarrests")
    fit, pca = ordina.kpca(table, kernel="linear", scale=True), ordina.pca(table, scale=True)
    assert_same_axes(fit.scores, pca.scores, 1e-9)
    for used in 0, 2, 4:
        assert_close(fit.reconstruct(used), pca.reconstruct(used), 1e-9)


def test_pre_images_follow_a_curve_that_straight_axes_cannot():
    rng = np.random.default_rng(0)
    angle = rng.uniform(-1.5, 1.5, 300)
    clean = np.c_[np.sin(angle), np.cos(angle), np.zeros((300, 8))]
    noisy = clean + rng.normal(0, 0.05, clean.shape)
    peer = KernelPCA(1, kernel="rbf", gamma=0.05, fit_inverse_transform=True, alpha=1e-4)
    ours, theirs, straight, noise = (
        np.square(np.asarray(rebuilt) - clean).mean()
        for rebuilt in (
            ordina.kpca(noisy, 1, gamma=0.05).reconstruct(),
            peer.inverse_transform(peer.fit_transform(noisy)),
            ordina.pca(noisy, 1).reconstruct(),
            noisy,
        )
    )
    assert ours < theirs and ours < noise / 2 and ours < straight / 10


def test_the_first_axis_separates_rings():
    points, ring = make_circles(400, factor=0.3, noise=0.04, random_state=0)
    first = ordina.kpca(points, 2, gamma=3).scores["KPC1"]
    assert abs(np.corrcoef(first, ring)[0, 1]) > 0.95


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (cloud(5, 3), {"kernel": "gauss"}, "Choose one of: rbf"),
        (cloud(5, 3), {"gamma": -1}, "gamma must be a positive"),
        (cloud(5, 3), {"gamma": "wide"}, "gamma must be a positive"),
        (cloud(5, 3), {"n_components": 5}, "at most 4"),
        (cloud(5, 3) * 1e9, {"kernel": "poly", "gamma": 1, "degree": 20}, "overflows"),
        (cloud(5, 3) * 1e9, {"gamma": 1}, "too narrow"),
        (cloud(5, 3) + 99, {"kernel": "sigmoid", "gamma": 1}, "saturated"),
        (cloud(5, 3), {"seed": -1}, "seed"),
        (np.ones((5, 3)), {}, "differ|vary|constant"),
        (pd.DataFrame([[0, 0], [1, 2], [2, 1]], list("xyz")), {"kernel": "cosine"}, "zero in x"),
        (cloud(5, 3), {"kernel": "precomputed"}, "square"),
        (cloud(5, 5), {"kernel": "precomputed"}, "symmetric"),
        (np.eye(5), {"kernel": "precomputed", "scale": True}, "scale cannot apply"),
        (np.diag([1, np.nan, 1]), {"kernel": "precomputed"}, "missing"),
        (pd.DataFrame(np.eye(2), ["a", "b"], ["a", "c"]), {"kernel": "precomputed"}, "for b"),
    ],
)
def test_bad_input_is_refused(table, options, message):
    with pytest.raises(ordina.InputError, match=message):
        ordina.kpca(table, **options)


@given(st.integers(0, 999), st.floats(-1e6, 1e6), st.floats(1e-6, 1e6))
def test_the_default_fit_ignores_offset_and_unit(seed, offset, unit):
    points = cloud(25, 3, seed)
    fit, moved = ordina.kpca(points, 2), ordina.kpca((points + offset) * unit, 2)
    assert_close(moved.scores, fit.scores, 1e-7)


def test_a_nearly_flat_kernel_is_solved_by_iterating(held):
    table = cloud(700, 4)
    fit = ordina.kpca(table, 10, gamma=1e-11)
    assert fit.solver.route.startswith("lanczos")
    assert_close(fit.eigenvalues[:4], 2e-11 * 699 * ordina.pca(table).eigenvalues, 1e-5)


def test_a_new_sample_that_overflows_the_kernel_is_refused():
    table = cloud(20, 3)
    with pytest.raises(ordina.InputError, match="polynomial kernel overflows"):
        ordina.kpca(table, 2, kernel="polynomial").project(table[:1] * 1e150)
