import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import cdist, pdist, squareform

import ordina
from ordina.methods.mds import monotone
from ordina.methods.mds.stresses import MetricStress, NonmetricStress
from support import assert_close, reference, reference_table

STRESSES = ["nonmetric", "metric", "sammon", "sstress"]


def stress_by_definition(name, square, positions):
    d, e = squareform(square, checks=False), pdist(positions)
    if name == "nonmetric":
        ordered = e[np.lexsort((e, d.round(11)))]
        return np.sqrt(((ordered - isotonic_regression(ordered).x) ** 2).sum() / (e**2).sum())
    if name == "sammon":
        return ((d - e)[d > 0] ** 2 / d[d > 0]).sum() / d.sum()
    power = 2 if name == "sstress" else 1
    return np.linalg.norm(d**power - e**power) / np.linalg.norm(d**power)


def cloud(n, p=5, seed=0):
    return np.random.default_rng(seed).standard_normal((n, p)) / np.arange(1, p + 1)


@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_nonmetric_stress_is_as_low_as_vegans(name):
    fit = ordina.mds(reference_table(name), distance="braycurtis")
    assert fit.stress == pytest.approx(reference(name)["nmds"]["best_stress"], abs=1e-6)
    assert fit.details["starts_at_best"] > 1
    assert not fit.details["degenerate"]


def test_eurodist_stress_is_as_low_as_the_peers():
    square, expected = reference_table("eurodist"), reference("eurodist")
    for stress, best in [
        ("sammon", expected["sammon"]["best_stress"]),
        ("metric", reference("eurodist_smacof")["normalized_stress"]),
        ("nonmetric", expected["isomds"]["monomds_weak_ties_stress"]),
    ]:
        assert ordina.mds(square, stress=stress).stress == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("stress", STRESSES)
@given(n=st.integers(12, 40), k=st.integers(1, 3), digits=st.sampled_from([0, 1, 9]))
def test_stress_belongs_to_the_scores_and_is_no_worse_than_the_start(stress, n, k, digits):
    x = cloud(n, seed=n)
    x[1] = x[0]
    square = squareform((pdist(x) + 0.6 * (pdist(x) > 0)).round(digits))
    fit = ordina.mds(ordina.Distances(square), k, stress=stress, starts=1)
    assert fit.stress == pytest.approx(stress_by_definition(stress, square, fit.scores), abs=1e-9)
    start = ordina.pcoa(ordina.Distances(square), k).scores
    assert fit.stress <= stress_by_definition(stress, square, start) + 1e-6
    assert list(fit.scores.iloc[0]) == pytest.approx(list(fit.scores.iloc[1]), abs=1e-12)
    spread = fit.scores.T @ fit.scores
    assert_close(spread, np.diag(np.sort(np.diag(spread))[::-1]), 1e-9)


@pytest.mark.parametrize("stress", STRESSES)
@pytest.mark.parametrize("digits", [0, 3, 9])
def test_value_and_gradient_hold_across_parts_and_ties(stress, digits):
    x = cloud(520)
    x[5] = x[9]
    square = squareform(np.ceil(pdist(x) * 10**digits))
    function = NonmetricStress(square) if stress == "nonmetric" else MetricStress(square, stress)
    positions = np.ascontiguousarray(cloud(520, 3, seed=1).T / 9 + x[:, :3].T / 4)
    nudge = np.ascontiguousarray(cloud(520, 3, seed=2).T) * 1e-7
    value, gradient = function(positions)
    expected = stress_by_definition(stress, square, positions.T * square.max())
    assert value == pytest.approx(expected if stress == "sammon" else expected**2, rel=1e-8)
    change = function(positions + nudge)[0] - function(positions - nudge)[0]
    assert change == pytest.approx(2 * np.vdot(gradient, nudge), rel=1e-4)


@pytest.mark.parametrize("tied_share", [0, 0.5, 0.97, 1])
@pytest.mark.parametrize("noise", [0, 0.01, 1])
@given(n=st.integers(1, 3000), trend=st.sampled_from([-1, 0, 1]), digits=st.sampled_from([0, 9]))
def test_the_monotone_fit_is_that_of_the_sorted_ties(tied_share, noise, n, trend, digits):
    rng = np.random.default_rng(n)
    values = (1 + trend * np.linspace(0, 1, n) + noise * rng.exponential(size=n)).round(digits)
    is_tied = np.r_[False, rng.random(n - 1) < tied_share, False]
    pools, runs = monotone.pool(values, is_tied)
    order = np.lexsort((values, np.cumsum(~is_tied[:-1])))
    found = monotone.fitted(values, runs, pools, 0)
    np.testing.assert_allclose(found[order], isotonic_regression(values[order]).x, atol=1e-10)


def test_the_answer_does_not_depend_on_the_threads():
    distances = ordina.distances(cloud(320), "manhattan")
    with ordina.threads(1):
        alone = ordina.mds(distances, starts=1)
    assert_close(ordina.mds(distances, starts=1).scores, alone.scores, 1e-7)


def test_nonmetric_recovers_a_layout_from_its_squared_distances():
    x = np.random.default_rng(0).random((20, 2))
    fit = ordina.mds(ordina.Distances(squareform(pdist(x) ** 2)))
    assert fit.stress < 1e-5
    assert np.corrcoef(pdist(fit.scores), pdist(x))[0, 1] > 0.999
    assert not fit.details["degenerate"]


def test_sammon_gives_duplicates_one_position():
    fit = ordina.mds(reference_table("iris"), stress="sammon", distance="euclidean", starts=2)
    assert fit.stress < 0.0045
    assert_close(fit.scores.iloc[101], fit.scores.iloc[142], 1e-14)
    assert "1 duplicate sample" in " ".join(fit.notes)


def test_a_sample_that_shares_nothing_is_named_as_the_cause():
    table = reference_table("dune").assign(alien=0)
    table.loc["odd"] = [0] * 30 + [5]
    fit = ordina.mds(table, distance="braycurtis")
    (note,) = (note for note in fit.notes if "degenerate" in note)
    assert "odd" in note
    assert "PCoA" in note


def test_far_clusters_and_few_samples_are_degenerate():
    far = pd.DataFrame(cloud(30) + 50 * (np.arange(30) > 26)[:, None]).rename(index="s{}".format)
    assert "s27, s28 and s29" in " ".join(ordina.mds(far, distance="euclidean").notes)
    assert "so few" in " ".join(ordina.mds(cloud(5), distance="euclidean").notes)


def test_shares_of_the_stress_and_the_shepard_plot_follow_the_map():
    square = squareform(pdist(cloud(25)))
    fit = ordina.mds(ordina.Distances(square), stress="metric")
    lengths = pdist(fit.scores)
    misfit = (square - squareform(lengths)) ** 2
    assert_close(fit.details["sample_stress"], misfit.sum(axis=1) / misfit.sum(), 1e-9)
    order = np.argsort(squareform(square))
    assert_close(fit.details["shepard"][:, 1], lengths[order], 1e-9)


@pytest.mark.parametrize("stress", STRESSES)
def test_new_points_land_where_they_belong(stress):
    x = np.random.default_rng(0).random((130, 2))
    bend = (lambda d: d**1.5) if stress == "nonmetric" else (lambda d: d)
    fit = ordina.mds(ordina.Distances(bend(cdist(x[:120], x[:120]))), stress=stress, starts=1)
    found = cdist(fit.project(bend(cdist(x[120:], x[:120]))), fit.scores)
    scale = pdist(x[:120]).sum() / pdist(fit.scores).sum()
    assert_close(found * scale, cdist(x[120:], x[:120]), 0.01 if stress == "nonmetric" else 1e-5)


@pytest.mark.parametrize("stress", STRESSES)
def test_landmarks_give_nearly_the_exact_stress(stress):
    distances = ordina.distances(cloud(400), "euclidean")
    exact = ordina.mds(distances, stress=stress, starts=1)
    fit = ordina.mds(distances, stress=stress, starts=1, landmarks=120)
    assert stress_by_definition(stress, distances.values, fit.scores) < 1.15 * exact.stress
    assert "approximate" in " ".join(fit.notes)


def test_bad_requests_are_refused():
    with pytest.raises(ordina.InputError, match="sammon"):
        ordina.mds(cloud(9), stress="kruskall")
    with pytest.raises(ordina.InputError, match="starts"):
        ordina.mds(cloud(9), starts=0)
    with pytest.raises(ordina.InputError, match="do not differ"):
        ordina.mds(np.ones((5, 3)))


def test_a_sample_that_dwarfs_all_other_distances_is_called_degenerate():
    points = np.random.default_rng(0).normal(size=(60, 2))
    points[7] *= 1e10
    fit = ordina.mds(points, distance="euclidean", starts=1)
    assert any("degenerate: some samples (7)" in note for note in fit.notes)
