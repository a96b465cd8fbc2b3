import shlex
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from scipy.stats import chi2

import ordina
from ordina.interpret.analysis import interpret
from ordina.plot.views import palette
from ordina.plot.views.ellipses import group_ellipses
from ordina.plot.views.features import Features, choose_features
from ordina.plot.views.legend import make_legend
from ordina.plot.views.opening import opening_view
from ordina.plot.views.paths import plain_command, plain_names, plain_text
from ordina.plot.views.points import choose_points
from ordina.plot.views.scene import Scene
from ordina.plot.views.similarity import cluster_order, sample_similarity
from ordina.text import listed
from study import fitted, study
from support import assert_close

seeds = st.integers(0, 2**32 - 1)


def scene_of(fit, **options):
    return Scene(fit, list(fit.scores.columns), interpret(fit), **options)


@given(seeds)
def test_an_ellipse_is_the_95_percent_contour_of_its_group(seed):
    random = np.random.default_rng(seed)
    scores = random.standard_normal((30, 4)) @ random.standard_normal((4, 4)) + 100
    codes = np.r_[np.zeros(27, int), np.ones(3, int)]
    [ellipse] = group_ellipses(scores, codes, 2)
    members = scores[:27][:, [3, 1]]
    offsets = ellipse.outline(3, 1) - members.mean(axis=0)
    squared = np.einsum("ij,jk,ik->i", offsets, np.linalg.inv(np.cov(members.T)), offsets)
    np.testing.assert_allclose(squared, chi2.ppf(0.95, 2), rtol=1e-7)


@given(seeds, st.integers(3, 400))
def test_arrows_are_the_longest_in_every_plane_and_stay_among_the_samples(seed, n_features):
    weights = np.random.default_rng(seed).standard_t(3, (n_features, 4)) * [1, 5, 0.2, 1]
    fit = ordina.pca(weights.T, 2)
    features = choose_features(fit, pd.DataFrame(weights), 1000)
    planes = list(combinations(range(4), 2))
    extent = np.array([[-1, -2, -3, -4], [2, 1, 3, 5]])
    for (x, y), arrows in zip(planes, features.arrows(planes, extent), strict=True):
        longest = np.argsort(-np.hypot(weights[:, x], weights[:, y]))[:8]
        assert arrows.rows.tolist() == longest.tolist()
        reach = np.abs(weights[longest][:, [x, y]] * arrows.stretch) / np.abs(extent).max(0)[[x, y]]
        assert 0.5 < reach.max() <= 1


def test_ca_names_the_features_that_add_most_inertia():
    counts, _ = study()
    counts["rare"] = np.eye(len(counts), dtype=int)[1]
    fit = ordina.ca(counts, 2)
    features = Scene(fit, ["CA1", "CA2"]).features
    contributions = fit.loadings["CA1"] ** 2 * counts.sum()
    assert [features.ids[row] for row in features.drivers(0, 2)] == list(
        contributions.nlargest(2).index
    )


def test_of_many_features_the_strongest_on_each_axis_are_kept():
    weights = pd.DataFrame(np.random.default_rng(0).standard_normal((5000, 3)) * [100, 1, 0.01])
    features = choose_features(
        ordina.pca(np.random.default_rng(1).random((4, 5000)), 3), weights, 300
    )
    expected = {str(row) for axis in weights for row in weights[axis].abs().nlargest(100).index}
    assert set(features.ids) == expected
    assert "of 5,000 features: the 100 strongest" in features.describe()


@given(st.integers(3, 3000), st.integers(0, 3000), st.integers(0, 3))
def test_chosen_points_are_distinct_bounded_and_keep_the_outliers(n_fitted, n_new, n_outliers):
    outliers = np.array([n_fitted - 1, 0, 1])[:n_outliers]
    points = choose_points(n_fitted, n_new, outliers, 1000)
    assert points.rows[:n_outliers].tolist() == outliers.tolist()
    assert len(set(zip(points.is_new, points.rows, strict=True))) == len(points)
    assert min(n_fitted + n_new, 1000) <= len(points) <= 1000 + n_outliers
    assert points.is_new[: points.head(100)].sum() >= min(n_new, 50)
    assert (points.describe(len(points)) == "") == (len(points) == n_fitted + n_new)


def test_the_head_of_the_points_is_spread_over_the_table():
    rows = choose_points(1_000_000, 0, np.array([7]), 50_000).rows[1:2001]
    assert np.histogram(rows, 4, (0, 1_000_000))[0].min() > 430


def test_a_legend_is_capped_at_the_commonest_values():
    values = [f"rare{i}" for i in range(5000)] + [f"z{i}" for i in range(12)] * 3 + [None]
    legend = make_legend("clone", pd.Series(values, dtype="category"))
    assert set(legend.colors.labels[:12]) == {f"z{i}" for i in range(12)}
    assert legend.colors.labels[12:] == ["5,000 other values", "no value"]
    assert len(set(legend.colors.colors)) == 14
    assert len(legend.shapes.labels) <= len(palette.SHAPES)
    assert [legend.colors.labels[code] for code in legend.colors.codes[-3:]] == [
        "z10",
        "z11",
        "no value",
    ]
    assert [legend.levels[code] for code in legend.codes[:-1]] == values[:-1]


def test_numbers_get_a_gradient_unless_they_are_few():
    many = make_legend("age", pd.Series([*range(9), np.nan], dtype=float))
    assert many.gradient[:9].tolist() == list(range(9))
    assert many.shapes.labels == [
        "from 0 to 2",
        "over 2 to 4",
        "over 4 to 6",
        "over 6 to 8",
        "no value",
    ]
    assert many.shapes.codes.tolist() == [0, 0, 0, 1, 1, 2, 2, 3, 3, 4]
    few = make_legend("dose", pd.Series([50.0, 0, 4, 50]))
    assert few.gradient is None
    assert few.colors.labels == ["0", "4", "50"]
    dates = make_legend("day", pd.Series(pd.to_datetime(["2024-03-02", "1969-01-01"])))
    assert dates.colors.labels == ["1969-01-01", "2024-03-02"]


@pytest.mark.parametrize(
    "vision",
    [
        np.eye(3),
        # Full protanopia, deuteranopia and tritanopia, after Machado, Oliveira and Fernandes 2009.
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
)
def test_the_colours_stay_apart_for_colour_blind_readers(vision):
    colors = [*palette.CATEGORIES, palette.MUTED]
    rgb = np.array([list(bytes.fromhex(color[1:])) for color in colors]) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    to_xyz = [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]
    x, y, z = np.cbrt(np.clip(linear @ np.transpose(vision), 0, 1) @ np.transpose(to_xyz)).T
    assert pdist(np.c_[116 * y, 500 * (x - y), 200 * (y - z)]).min() > 15


@given(seeds, st.integers(2, 40))
def test_every_branch_of_scipys_tree_is_one_run_of_the_order(seed, n):
    condensed = pdist(np.random.default_rng(seed).standard_normal((n, 3)))
    place = np.argsort(cluster_order(squareform(condensed)))
    _, branches = hierarchy.to_tree(hierarchy.average(condensed), rd=True)
    for branch in branches:
        assert np.ptp(place[branch.pre_order()]) == branch.count - 1


@pytest.mark.parametrize(("method", "metric"), [("pca", "euclidean"), ("pcoa", "braycurtis")])
def test_similarity_is_of_the_whole_table(method, metric):
    scene = scene_of(fitted(method, 2))
    view = sample_similarity(scene)
    counts = study()[0].loc[[scene.names[point] for point in view.points]]
    expected = squareform(pdist(np.log1p(counts) if method == "pca" else counts, metric))
    assert_close(view.distances, expected, 1e-7)


def test_the_opening_view_shows_the_main_effects():
    view = opening_view(scene_of(fitted()))
    assert (view.axes, view.color, view.shape) == ((0, 1), "site", "diet")


def test_paths_keep_only_what_tells_them_apart():
    names = ["/home/Ann Lee/a/x.bam", "/home/Ann Lee/b/x.bam", r"C:\Users\ann\y.bam", "a/b", "/a"]
    assert plain_names(names) == ["a/x.bam", "b/x.bam", "y.bam", "a/b", "/a"]
    known = dict(zip(names[:2], plain_names(names), strict=False))
    text = "Dropped /home/Ann Lee/a/x.bam and '/data/run/z.bam' (3 reads/cell, and/or 1/2/3)."
    assert plain_text(text, known) == "Dropped a/x.bam and 'z.bam' (3 reads/cell, and/or 1/2/3)."


def test_a_long_path_that_was_shortened_loses_its_folders_too():
    paths = [
        f"/home/annlee/a-project-with-a-long-name/aligned/{run}/Aligned.out.bam" for run in "ab"
    ]
    known = dict(zip(paths, plain_names(paths), strict=True))
    text = f"Dropped {listed([*paths, paths[0].replace('Aligned', 'Other')])}."
    assert "…" in text
    assert (
        plain_text(text, known) == "Dropped a/Aligned.out.bam, b/Aligned.out.bam and Other.out.bam."
    )


def test_a_command_loses_its_folders_and_nothing_else():
    relative = 'ordina pca data/t.tsv --where "site=left palm" -o out/'
    assert plain_command(relative) == relative
    words = [
        "ordina",
        "pcoa",
        "/home/Ann Lee/t.qza",
        "--tree=/srv/Ann Lee/t.nwk",
        "-o",
        "/tmp/ann/out/",
    ]
    assert plain_command(shlex.join(words)) == "ordina pcoa t.qza --tree=t.nwk -o out"


def test_long_feature_names_keep_their_start_and_stay_apart():
    names = ["Glycolysis / Gluconeogenesis in the liver", "f" * 32]
    names += [f"Glycosphingolipid biosynthesis {series} series" for series in ("globo", "ganglio")]
    features = Features(list("abcd"), names, np.eye(4), np.ones(4), "loading", 4, 4)
    assert features.labels(np.arange(4)) == [
        "Glycolysis / Gluconeogenesis …",
        "ffffffff…",
        "Glycosphingolipid… [c]",
        "Glycosphingolipid… [d]",
    ]
