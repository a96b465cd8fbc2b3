import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform

import ordina
from support import REFERENCE, assert_close, assert_same_axes, reference, reference_table


def spectrum(square):
    """Eigenvalues, descending, and scores by the textbook formula."""
    centring = np.eye(len(square)) - 1 / len(square)
    values, vectors = np.linalg.eigh(centring @ (-(square**2) / 2) @ centring)
    return values[::-1], (vectors * np.sqrt(values.clip(0)))[:, ::-1]


def gradient_counts(n, p=60, seed=0):
    """Species that peak along two gradients."""
    rng = np.random.default_rng(seed)
    gaps = cdist(rng.random((n, 2)) * [1.5, 1], rng.random((p, 2)) * [1.5, 1], "sqeuclidean")
    return rng.poisson(30 * np.exp(-8 * gaps) + 0.05)


def eurodist():
    return ordina.Distances(reference_table("eurodist"))


@pytest.mark.parametrize(
    ("correction", "key"),
    [(None, "cmdscale"), ("lingoes", "lingoes"), ("cailliez", "cmdscale_add")],
)
def test_eurodist_agrees_with_r(correction, key):
    expected = reference("eurodist")[key]
    values = np.array(expected["eigenvalues"])
    positive = values[values > 1e-9 * values[0]]
    fit = ordina.pcoa(eurodist(), correction=correction)
    assert_close(fit.eigenvalues, positive, 1e-9)
    assert_close(fit.explained, positive / positive.sum(), 1e-9)
    assert_same_axes(fit.scores.iloc[:, :2], expected["points"], 1e-9)
    assert fit.details.get("constant", 0) == pytest.approx(expected.get("constant", 0), rel=1e-10)


@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_bray_curtis_agrees_with_vegan(name):
    expected = reference(name)["pcoa_bray"]
    fit = ordina.pcoa(reference_table(name), 2, distance="braycurtis")
    assert_close(fit.eigenvalues, expected["eigenvalues"][:2], 1e-9)
    assert_same_axes(fit.scores, expected["points"], 1e-9)


def test_shares_have_one_denominator_whatever_k_is():
    star = ordina.Distances(squareform([2, 2, 1, 2, 1, 1.0]))  # eigenvalues 2, 2, 0 and −1/4
    for k in (1, 2, 3):
        fit = ordina.pcoa(star, k)
        assert list(fit.explained) == pytest.approx([0.5] * min(k, 2))
        assert fit.details["negative_share"] == pytest.approx(1 / 16)
    assert "negative eigenvalues come to 6.2%" in " ".join(fit.notes)
    assert "tied" in " ".join(fit.notes)


@pytest.mark.parametrize("groups", [1, 4, 30])
def test_repeated_eigenvalues_get_orthogonal_axes(groups):
    group = np.arange(120) % groups
    square = np.where(group[:, None] == group, 1.0, 3.0) - np.eye(120)
    fit = ordina.pcoa(ordina.Distances(square), 8)
    centring = np.eye(120) - 1 / 120
    products = centring @ (-(square**2) / 2) @ centring
    values, scores = np.linalg.eigvalsh(products)[::-1][:8], fit.scores.to_numpy()
    assert_close(fit.eigenvalues, values, 1e-12)
    assert_close(scores.T @ scores, np.diag(values), 1e-12)
    assert_close(products @ scores, scores * values, 1e-12)


def test_a_large_negative_eigenvalue_is_not_taken_for_an_axis():
    angles = np.random.default_rng(0).random((1500, 1)) * 2 * np.pi
    gaps = squareform(pdist(angles))
    square = np.minimum(gaps, 2 * np.pi - gaps)
    values, scores = spectrum(square)
    fit = ordina.pcoa(ordina.Distances(square), 4)
    assert -values[-1] > values[2]
    np.testing.assert_allclose(fit.eigenvalues, values[:4], rtol=1e-7)
    assert_same_axes(fit.scores, scores[:, :4], 1e-4)
    assert fit.details["positive_sum"] == pytest.approx(values.clip(0).sum(), rel=0.005)


def test_many_samples_get_exact_axes_and_an_estimated_total():
    distances = ordina.distances(gradient_counts(1300), "braycurtis")
    values, _ = spectrum(distances.values)
    fit = ordina.pcoa(distances, 5)
    np.testing.assert_allclose(fit.eigenvalues, values[:5], rtol=1e-7)
    np.testing.assert_allclose(fit.explained, values[:5] / values.clip(0).sum(), rtol=0.005)
    assert "estimated" in " ".join(fit.notes)


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
def test_a_correction_is_the_least_that_will_do(correction):
    distances = ordina.distances(gradient_counts(700), "braycurtis")
    fit = ordina.pcoa(distances, 3, correction=correction)
    d, added = distances.values, fit.details["constant"] * (1 - np.eye(700))
    values, _ = spectrum(np.sqrt(d**2 + 2 * added) if correction == "lingoes" else d + added)
    assert np.abs(values[-2:]).max() < 1e-7 * values[0]
    np.testing.assert_allclose(fit.explained, values[:3] / values.sum(), rtol=1e-7)


@given(n=st.integers(3, 40), p=st.integers(1, 6), unit=st.sampled_from([1e-30, 1, 1e30]))
def test_euclidean_distances_give_pca_and_stop_at_its_rank(n, p, unit):
    x = np.random.default_rng(n).standard_normal((n, p)) * unit
    u, s, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    fit = ordina.pcoa(ordina.Distances(squareform(pdist(x))), n - 1)
    assert_same_axes(fit.scores, (u * s)[:, : n - 1], 1e-8)
    assert fit.details["negative_share"] == 0


@pytest.mark.parametrize("method", [ordina.pcoa, ordina.mds])
@pytest.mark.parametrize(
    "options",
    [
        {"distance": "braycurtis", "transform": "relative"},
        {"distance": "aitchison"},
        {"distance": "euclidean", "scale": True},
        {"distance": "correlation", "landmarks": 25},
    ],
)
def test_a_saved_fit_puts_its_samples_on_their_scores(method, options, tmp_path):
    table = pd.DataFrame(gradient_counts(40)).add_prefix("f").rename(index=str)
    fit = method(table, 2, **options)
    fit.save(tmp_path / "model.npz")
    again = ordina.load(tmp_path / "model.npz").project(table.iloc[::-3, ::-1])
    assert_close(again, fit.scores.iloc[::-3], 1e-6)


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
@pytest.mark.parametrize("landmarks", [None, 30])
def test_corrected_fits_place_their_samples_duplicates_too(correction, landmarks):
    x = gradient_counts(50)
    x[7] = x[2]
    fit = ordina.pcoa(x, 3, distance="bray", correction=correction, landmarks=landmarks)
    assert_close(fit.project(sparse.csr_array(x)), fit.scores, 1e-9)


def test_a_unifrac_fit_keeps_its_tree(tmp_path):
    table = reference_table("esophagus")
    distances = ordina.distances(table, "weighted_unifrac", REFERENCE / "tables" / "esophagus.nwk")
    fit = ordina.pcoa(distances, 2)
    fit.save(tmp_path / "model.npz")
    assert_close(ordina.load(tmp_path / "model.npz").project(table), fit.scores, 1e-9)


def test_a_fit_to_bare_distances_places_new_points_where_they_are():
    x = np.random.default_rng(0).standard_normal((30, 3))
    ids = [f"s{i}" for i in range(25)]
    fit = ordina.pcoa(ordina.Distances(cdist(x[:25], x[:25]), ids), 3)
    new = fit.project(pd.DataFrame(cdist(x[25:], x[:25]), columns=ids).iloc[:, ::-1])
    assert_close(pdist(np.vstack([fit.scores, new])), pdist(x), 1e-9)
    with pytest.raises(ordina.InputError, match="negative"):
        fit.project(-cdist(x[25:], x[:25]))


@pytest.mark.parametrize("method", [ordina.pcoa, ordina.mds])
def test_an_empty_new_sample_is_refused_by_name(method):
    table = reference_table("dune")
    new = table.iloc[:2].set_axis(["fine", "void"]).mul([1, 0], axis=0)
    with pytest.raises(ordina.InputError, match=r"place void.*empty"):
        method(table, 2, distance="braycurtis").project(new)


def test_landmarks_come_close_to_the_exact_axes_and_say_so():
    x = gradient_counts(900)
    exact = ordina.pcoa(x, 2, distance="braycurtis")
    fit = ordina.pcoa(x, 2, distance="braycurtis", landmarks=200)
    assert_same_axes(fit.scores, exact.scores, 0.1)
    assert_close(fit.eigenvalues, exact.eigenvalues, 0.05)
    assert fit.settings["landmarks"] == 200
    assert "approximate" in " ".join(fit.notes)
    bare = ordina.Distances(ordina.distances(x, "braycurtis").values)
    assert_close(ordina.pcoa(bare, 2, landmarks=200).scores, fit.scores, 1e-9)


@pytest.mark.parametrize("as_given", [pd.DataFrame, np.asarray, lambda frame: frame.iloc[:, ::-1]])
def test_a_square_matrix_is_recognised(as_given):
    fit = ordina.pcoa(as_given(reference_table("eurodist")), 2)
    assert_close(fit.eigenvalues, reference("eurodist")["cmdscale"]["eigenvalues"][:2], 1e-9)
    assert "taken as a distance matrix" in fit.notes[0]


def test_an_asymmetric_matrix_is_refused_by_name():
    square = reference_table("eurodist").astype(float)
    square.loc["Athens", "Rome"] += 100
    with pytest.raises(ordina.InputError, match=r"not symmetric.*Athens to Rome"):
        ordina.pcoa(square, 2)
    with pytest.raises(ordina.InputError, match="not symmetric"):
        ordina.pcoa(square.to_numpy(), 2)


def test_a_square_table_of_few_counts_is_not_taken_for_distances():
    x = np.roll(np.eye(12), 1, axis=1) + 2 * np.roll(np.eye(12), 3, axis=1)
    assert ordina.pcoa(x, 2).settings["distance"] == "braycurtis"


def test_where_and_exclude_work_on_distances_and_keep_the_link():
    table, sheet = reference_table("dune"), reference_table("dune_meta")
    chosen = table[(sheet["Management"] != "NM") & (table.index != "3")]
    expected = ordina.pcoa(chosen, 3, distance="braycurtis")
    linked = ordina.distances(ordina.Table(table, metadata=sheet), "braycurtis")
    bare = ordina.Distances(linked.values, table.index, sheet)
    for distances in (bare, linked):
        fit = ordina.pcoa(distances, 3, where="Management!=NM", exclude="3")
        assert_close(fit.scores, expected.scores, 1e-9)
        assert list(fit.metadata.index) == list(chosen.index)
    assert_close(fit.project(table), expected.project(table), 1e-9)
    assert fit.data.table.shape == chosen.shape


def test_bad_requests_are_refused():
    with pytest.raises(ordina.InputError, match=r"distances already.*transform"):
        ordina.pcoa(eurodist(), 2, transform="log2")
    with pytest.raises(ordina.InputError, match="at most 20"):
        ordina.pcoa(eurodist(), 21)
    with pytest.raises(ordina.InputError, match="do not differ"):
        ordina.pcoa(np.ones((5, 3)), 2, distance="braycurtis")
    with pytest.raises(ordina.InputError, match="cannot rebuild"):
        ordina.pcoa(eurodist(), 2).reconstruct()


def test_the_negative_share_is_estimated_well_where_the_rank_is_low():
    random = np.random.default_rng(0)
    for _ in range(4):
        points = random.poisson(1, (6, 9)).repeat(210, axis=0)
        distinct = spectrum(squareform(pdist(points[::210], "cityblock")))[0]
        share = -distinct[distinct < 0].sum() / distinct[distinct > 0].sum()
        fit = ordina.pcoa(points, 2, distance="manhattan")
        assert fit.details["negative_share"] == pytest.approx(share, abs=1e-4)
