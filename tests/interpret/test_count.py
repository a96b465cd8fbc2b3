import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import ordina
from ordina.interpret.count import axes
from ordina.interpret.count.noise import binned, spectrum_edge, with_spike
from support import as_stream, format_file, reference, reference_table


def planted(seed, n, p, strengths):
    """Unequal noise, plus components at these multiples of its largest eigenvalue."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(n, p)) * rng.lognormal(0, 0.3, p) * rng.lognormal(0, 0.1, (n, 1))
    scores = rng.normal(size=(n, len(strengths)))
    scores = np.linalg.qr(scores - scores.mean(axis=0))[0] * np.sqrt(strengths)
    loadings = np.linalg.qr(rng.normal(size=(p, len(strengths))))[0]
    return noise + np.linalg.norm(noise, 2) * scores @ loadings.T


def test_edge_of_even_noise_is_marchenko_pastur_with_johnstones_scale():
    n, p = 60, 900
    rows, columns = binned(np.ones(n)), binned(np.full(p, 3.0))
    root = np.sqrt(n) + np.sqrt(p)
    assert spectrum_edge(rows, columns, 0) == pytest.approx(3 * root**2, rel=1e-3)
    scale = spectrum_edge(rows, columns, 1) - spectrum_edge(rows, columns, 0)
    assert scale == pytest.approx(3 * root * np.cbrt(n**-0.5 + p**-0.5), rel=0.02)


def test_edge_and_spike_of_uneven_noise_match_simulation():
    rng = np.random.default_rng(0)
    rows, columns = rng.uniform(0.5, 2, 150), rng.uniform(0.2, 3, 400)
    noise = rng.normal(size=(6, 150, 400)) * np.sqrt(np.outer(rows, columns))
    edge = spectrum_edge(binned(rows), binned(columns), -1.2)  # the Tracy-Widom mean
    assert edge == pytest.approx(np.mean(np.linalg.norm(noise, 2, axis=(1, 2)) ** 2), rel=0.03)
    spike = np.sqrt(30 * rows[:, None]) * rng.choice([-1, 1], (6, 150, 1))
    spiked = np.concatenate([noise, spike], axis=2)
    top = np.mean(np.linalg.norm(spiked, 2, axis=(1, 2)) ** 2)
    assert with_spike(binned(rows), binned(columns), 30) == (pytest.approx(top, rel=0.02))


@pytest.mark.parametrize(("n", "p"), [(16, 500), (16, 25), (200, 20)])
def test_noise_gives_none_and_planted_components_are_counted(n, p):
    def counts(strengths):
        fits = (ordina.pca(planted(seed, n, p, strengths), 2) for seed in range(20))
        return np.array([ordina.count_components(fit) for fit in fits])

    assert np.mean(counts([]) == 0) >= 0.95
    assert np.mean(counts([100, 6, 4]) == 3) >= 0.9


@pytest.mark.parametrize("transform", ["logcpm", "hellinger", "clr"])
def test_counts_at_uneven_depth_have_no_component(transform):
    found = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        means = rng.lognormal(1, 1.5, 400) * rng.lognormal(0, 0.7, (30, 1))
        values = rng.poisson(rng.gamma(5, means / 5))
        found.append(ordina.count_components(ordina.pca(values, 5, transform=transform)))
    assert found.count(0) >= 9


@pytest.mark.parametrize(
    "options",
    [
        {"transform": "logcpm"},
        {"transform": "logcpm", "scale": True},
        {"transform": "clr", "scale": True},
        {"normalize": "median-total", "transform": "log1p"},
    ],
)
def test_dividing_four_features_by_their_total_makes_no_component(options):
    found = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        means = rng.lognormal(4, 1, 4) * rng.lognormal(0, 0.4, (150, 1))
        values = rng.poisson(rng.gamma(10, means / 10))
        found.append(ordina.count_components(ordina.pca(values, **options)))
    assert found.count(0) >= 18


def habitats(seed, n_groups, effect):
    """Three samples of each, in counts that a few taxa dominate."""
    rng = np.random.default_rng(seed)
    own = np.repeat(rng.lognormal(0, effect, (n_groups, 600)), 3, axis=0)
    return rng.poisson(rng.gamma(3, own * rng.lognormal(1, 2, 600) / 3))


@pytest.mark.parametrize("n_groups", [9, 20])
def test_many_small_groups_do_not_hide_each_other(n_groups):
    for seed in range(5):
        values = habitats(seed, n_groups, 3)
        count = ordina.count_components(ordina.pca(values, 2, transform="hellinger"))
        assert 0.8 * (n_groups - 1) <= count <= n_groups - 1
        shuffled = np.random.default_rng(seed).permuted(values, axis=0)
        assert ordina.count_components(ordina.pca(shuffled, 2, transform="hellinger")) == 0


def test_the_nine_habitats_of_global_patterns_make_eight_components():
    fit = ordina.explore(format_file("biom-tsv/GP_otu_table_rand_short.txt.gz"))
    assert ordina.count_components(fit) == 8


def test_a_few_noisy_samples_among_few_are_no_block_of_components():
    for seed in range(20):
        noise = np.random.default_rng(seed).normal(size=(7, 1000))
        noise[:2] *= 2.5
        assert ordina.count_components(ordina.pca(noise)) == 0


def test_count_is_the_same_for_any_k_and_storage():
    values = planted(1, 150, 120, [20, 15, 12, 9, 7, 5, 4])
    for data, k in [(values, 1), (values, None), (csr_array(values), 3), (as_stream(values), 2)]:
        assert ordina.count_components(ordina.pca(ordina.Table(data), k)) == 7


def test_a_very_tall_table_is_counted_without_more_scores(monkeypatch):
    monkeypatch.setattr(axes, "_MOST_SCORES", 1000)
    monkeypatch.setattr(axes, "solved", None)
    assert ordina.count_components(ordina.pca(planted(2, 9000, 20, [9, 6, 4, 3]), 1)) == 4


def test_the_search_is_made_once(monkeypatch):
    fit = ordina.pca(planted(3, 40, 200, [9, 6, 4]), 1)
    assert ordina.count_components(fit) == 3
    monkeypatch.setattr(axes, "svd", None)
    assert "3 components stand above noise" in " ".join(ordina.findings(fit))


def test_a_component_is_found_behind_one_gross_sample():
    values = planted(4, 30, 500, [4])
    values[0] *= 8
    assert ordina.count_components(ordina.pca(values, 1)) == 2


def test_adjusting_for_batches_makes_no_component():
    sheet = pd.DataFrame({"batch": list("abcd") * 3})
    table = ordina.Table(planted(5, 12, 2000, []), metadata=sheet)
    assert ordina.count_components(ordina.pca(table, adjust="batch")) == 0


def test_a_table_of_low_rank_has_that_many():
    rng = np.random.default_rng(6)
    values = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 300))
    assert ordina.count_components(ordina.pca(values)) == 3


@pytest.mark.parametrize("k", [1, 25])
def test_customary_rules_follow_their_definitions(k):
    values = np.array(reference("bfi")["eigenvalues"])
    fit = ordina.pca(reference_table("bfi"), k, scale=True)
    stick = [sum(1 / j for j in range(i, 26)) for i in range(1, 26)]
    assert ordina.count_components(fit, "kaiser") == (values > 1).sum()
    assert ordina.count_components(fit, "broken_stick") == np.argmin(values > stick)
    for share in (0.5, 0.8, 1):
        expected = 1 + (np.cumsum(values) / 25 < share - 1e-9).sum()
        assert ordina.count_components(fit, "cumulative", threshold=share) == expected
    assert ordina.count_components(fit, "parallel") == 5  # the Big Five


def test_parallel_analysis_of_a_large_table():
    assert ordina.count_components(ordina.pca(planted(7, 100, 400, [4, 3]), 1), "parallel") == 2


def test_other_methods_count_past_their_own_axes():
    values = planted(8, 40, 60, [60, 50, 40])
    distances = ordina.distances(values, "euclidean")
    for fit in (
        ordina.pcoa(distances, 1),
        ordina.mds(distances, 2, stress="metric", starts=1),
        ordina.kpca(values, 1, kernel="linear"),
    ):
        assert ordina.count_components(fit) == 3
    with pytest.raises(ordina.InputError, match="Choose kaiser"):
        ordina.count_components(ordina.pcoa(distances, 1), "noise")


def test_correspondence_analysis_counts_a_gradient_and_not_sampling_noise():
    rng = np.random.default_rng(9)
    means = rng.lognormal(2, 1, 150) * rng.lognormal(0, 0.5, (40, 1))
    gradient = np.exp(0.2 * np.outer(rng.normal(size=40), rng.normal(size=150)))
    assert ordina.count_components(ordina.ca(rng.poisson(means), 2)) == 0
    assert ordina.count_components(ordina.ca(rng.poisson(means * gradient), 2)) == 1


def test_a_loaded_model_counts_what_it_holds_and_says_when_it_cannot(tmp_path):
    ordina.pca(reference_table("usarrests"), 3, scale=True).save(tmp_path / "model.npz")
    loaded = ordina.load(tmp_path / "model.npz")
    assert ordina.count_components(loaded, "kaiser") == 1
    with pytest.raises(ordina.InputError, match="needs the data"):
        ordina.count_components(loaded)


def test_bad_arguments_are_named():
    fit = ordina.pca(reference_table("hald"))
    with pytest.raises(ordina.InputError, match="kaiser"):
        ordina.count_components(fit, "elbow")
    with pytest.raises(ordina.InputError, match="fraction"):
        ordina.count_components(fit, "cumulative", threshold=80)
