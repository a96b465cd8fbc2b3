import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ordina
from ordina.interpret.analysis import interpret
from support import as_stream, format_file, reference_table


def with_effects(seed, *effects, p=200):
    """Noise, plus each effect along a random direction."""
    rng = np.random.default_rng(seed)
    factors = np.column_stack(effects).astype(float)
    return factors @ rng.normal(size=(len(effects), p)) + rng.normal(size=(len(factors), p))


def told(values, subject=None, k=5, options=None, **columns):
    table = ordina.Table(values, metadata=pd.DataFrame(columns) if columns else None)
    return ordina.findings(ordina.pca(table, k, **(options or {})), subject=subject)


def labels(codes):
    return np.array(["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"])[codes]


def test_a_lesser_effect_is_told_with_the_direction_of_its_drivers():
    rng = np.random.default_rng(0)
    dosed = np.arange(60) % 2
    values = with_effects(0, 3 * rng.normal(size=60), 2 * rng.normal(size=60))
    values[:, :2] += np.outer(dosed, [12, -10])
    frame = pd.DataFrame(values).add_prefix("gene")
    first, *rest = told(frame, dose=np.where(dosed, "high", "none"))
    assert first.startswith("PC3 (")
    assert "separates the dose groups" in first
    assert "gene0 (higher in high)" in first
    assert "gene1 (higher in none)" in first
    assert any(text.startswith("No column explains PC1 and PC2") for text in rest)


def test_noise_gets_no_drivers_and_the_variance_searched():
    values = np.random.default_rng(1).normal(size=(20, 300))
    share = ordina.pca(values, 5).explained.sum()
    first, second = told(values, diet=labels(np.arange(20) % 2))
    assert first.startswith("No component stands above noise")
    assert second == (
        f"No column explains the first 5 components, which hold {share:.0%} of the variance."
    )


def test_a_long_tail_of_components_is_put_in_proportion():
    fit = ordina.explore(ordina.demo_table("hmp"))
    sentence = next(text for text in fit.findings if "stand above noise" in text)
    assert f"the first 5 alone hold {fit.explained.iloc[:5].sum():.0%}" in sentence


def test_tied_axes_get_no_drivers():
    (only,) = told(np.eye(6))
    assert "tied at 20%" in only


def test_confounded_columns_are_said_to_be():
    arm = np.arange(24) // 12
    text = told(with_effects(2, 2 * arm), treatment=labels(arm), batch=labels(arm + 2))[0]
    assert "cannot separate treatment from batch" in text


def test_a_batch_effect_is_not_credited_to_a_treatment_that_overlaps_it():
    batch = np.arange(36) // 18
    treatment = np.where(np.arange(36) % 6, batch, 1 - batch)
    columns = {"treatment": labels(treatment), "batch": labels(batch + 2)}
    found = told(with_effects(3, 2 * batch), **columns)
    assert "separates the batch groups" in found[0]
    assert "The link with treatment goes once batch is allowed for" in found[0]
    both = " ".join(told(with_effects(3, 3 * batch + 2 * treatment), **columns))
    assert "even after allowing for batch" in both


def test_a_difference_between_mice_is_not_credited_to_their_diet():
    mouse = np.arange(36) // 6
    values = with_effects(4, np.array([0, 0.5, 5, 2, 6, 7])[mouse])
    columns = {"mouse": labels(mouse), "diet": labels(mouse // 3)}
    found = " ".join(told(values, **columns))
    assert "separates the diet groups" not in found
    assert "--subject mouse" in found
    assert "differs mainly from one mouse to another" in told(values, "mouse", **columns)[0]


def test_a_treatment_is_told_before_the_cages_within_it():
    cage = np.arange(32) // 4
    values = with_effects(5, 5 * (cage // 4) + 0.3 * (cage % 4))
    assert "separates the diet groups" in told(values, cage=labels(cage), diet=labels(cage // 4))[0]


def test_an_effect_within_one_site_points_to_where():
    site, dose = np.arange(48) // 24, np.arange(48) % 2
    values = with_effects(
        6, 8 * site, (2 * dose - 1) * site, 0.4 * np.sin(np.arange(48)) * (1 - site)
    )
    values[:24] += np.outer(np.cos(np.arange(24) * 2.0), values[25] - values[24]) / 1.2
    found = " ".join(told(values, site=labels(site), dose=labels(dose + 2)))
    assert "Among the samples with site bee alone" in found
    assert "--where site=bee" in found


def test_three_against_three_is_told_as_unproven():
    arm = np.arange(6) // 3
    values = with_effects(7, 4 * arm + [0, 1, -1, 0, 1, -1])
    assert "too few to rule out chance" in told(values, arm=labels(arm))[0]


def test_depth_comes_first_where_it_makes_the_first_axis():
    rng = np.random.default_rng(8)
    counts = rng.poisson(rng.lognormal(0, 1.5, 300) * rng.lognormal(0, 1, (30, 1)))
    assert "follows sequencing depth" in told(counts)[0]
    assert "--transform logcpm" in told(counts)[0]
    first, *rest = told(counts, options={"transform": "clr"})
    assert "follows sequencing depth" in first
    assert not any("driven by" in text for text in rest)


def test_depth_is_found_within_groups():
    rng = np.random.default_rng(9)
    site = np.arange(40) % 2
    means = rng.lognormal(0, 1.5, (2, 300))[site] * rng.lognormal(0, 0.5, (40, 1))
    means[site == 1, 150:] = means[site == 0, :150] = 0
    means[site == 1] *= 3
    found = told(rng.poisson(means), k=1, options={"transform": "log1p"}, site=labels(site))
    assert any("sequencing depth" in text for text in found)


def test_an_axis_of_missingness_is_told():
    rng = np.random.default_rng(10)
    values = rng.normal(25, 1, (24, 200))
    values[rng.random(values.shape) < np.linspace(0, 0.5, 24)[:, None]] = np.nan
    first = told(values, options={"fill": "half-minimum"})[0]
    assert "follows the share of missing values" in first


def test_an_axis_of_one_sample_or_one_feature_is_told():
    values = np.random.default_rng(11).normal(size=(20, 100))
    values[3] *= 10
    first = told(values)[0]
    assert first.startswith("Sample 3 is an outlier")
    assert "of PC1" in first
    assert "one feature, Assault" in told(reference_table("usarrests"), k=2)[0]


def test_a_gradient_makes_a_horseshoe_and_three_clusters_do_not():
    def along(positions):
        abundance = np.exp(-((positions[:, None] - np.linspace(0, 1, 80)) ** 2) / 0.04)
        return " ".join(
            told(abundance + np.random.default_rng(12).normal(0, 0.05, abundance.shape))
        )

    assert "horseshoe" in along(np.linspace(0.1, 0.9, 39))
    assert "horseshoe" not in along(np.repeat([0.3, 0.5, 0.7], 13))


def test_swapped_labels_and_unlabelled_clusters_are_told():
    site = np.arange(40) // 20
    values, given = with_effects(13, 3 * site), labels(site)
    given[[0, 39]] = given[[39, 0]]
    assert any(
        "0 (bee) lies with ant; 39 (ant) lies with bee" in t for t in told(values, site=given)
    )
    assert "splits the samples into groups of 20 and 20" in told(values)[0]


@pytest.mark.parametrize("method", ["pca", "ca", "kpca", "nlpca", "pcoa", "mds"])
@pytest.mark.parametrize("k", [1, 2])
def test_every_method_tells_the_species_apart(method, k):
    table = ordina.Table(reference_table("iris")[::3], metadata=reference_table("iris_meta"))
    options = {"distance": "euclidean"} if method in ("pcoa", "mds") else {}
    fit = getattr(ordina, method)(table, k, **options)
    found = interpret(fit)
    assert "separates the Species groups" in found.findings[0].text
    assert "Petal.Length" in found.findings[0].text
    assert np.isfinite(found.outliers[["t2", "residual"]]).all(axis=None)
    assert (found.permanova is not None) == bool(options)
    assert 1 <= ordina.count_components(fit, "cumulative") <= 4
    assert 1 <= ordina.count_components(fit) <= 4


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(2, 14),
    st.sampled_from([1, 2, 3, 40]),
    st.sampled_from(["pca", "pcoa", "ca"]),
    st.sampled_from([1, None]),
    st.sampled_from([None, "who"]),
    st.integers(0, 10_000),
)
def test_tiny_and_degenerate_tables_get_whole_sentences(n, p, method, k, subject, seed):
    rng = np.random.default_rng(seed)
    values = rng.poisson(rng.choice([0.3, 20]), (n, p))[rng.integers(0, n, n)]
    sheet = pd.DataFrame(
        {
            "who": rng.choice(["a", "b", "c", None], n),
            "arm": rng.choice(["x", "y", None], n),
            "size": np.where(rng.random(n) < 0.2, np.nan, values[:, 0]),
        }
    )
    options = {"distance": "euclidean"} if method == "pcoa" else {}
    try:
        fit = getattr(ordina, method)(ordina.Table(values, metadata=sheet), k, **options)
    except ordina.InputError:
        return
    found = interpret(fit, subject=subject)
    assert found.findings
    assert all(f.text.endswith(".") and "nan" not in f.text.split() for f in found.findings)
    assert (found.associations["p"] <= found.associations["q"]).all()
    assert np.isfinite(found.outliers[["t2", "residual"]]).all(axis=None)


def test_moving_pictures():
    table = ordina.read(
        format_file("biom-hdf5/moving-pictures-table.biom"),
        metadata=format_file("qiime2-metadata/moving-pictures-sample-metadata.tsv"),
    )
    found = interpret(ordina.pca(table, 10, transform="hellinger"))
    assert found.n_significant == 4
    assert not found.outliers["outlier"].any()
    assert [f.variable for f in found.findings[:3]] == ["BodySite", "BodySite", "Subject"]
    assert {"L3S242", "L3S378", "L2S240"} in [set(f.samples) for f in found.findings]
    clr = ordina.findings(ordina.pca(table, 10, transform="clr"))
    assert any("Within the BodySite groups, PC1 follows sequencing depth" in t for t in clr)


def test_populations_are_not_outliers():
    table = ordina.read(
        format_file("plink/data_chr1.bed"),
        metadata=format_file("plink/relationships_w_pops_121708.txt"),
    )
    fit = ordina.explore(table)
    assert "separates the population groups" in fit.findings[0]
    assert not ordina.outliers(fit)["outlier"].any()


def test_a_stream_is_not_read_again_unless_there_is_an_outlier_to_describe():
    reads = []
    stream = as_stream(with_effects(14, 3.0 * (np.arange(3000) % 2), p=30))
    stream = stream.then(lambda block: reads.append(1) or block)
    fit = ordina.pca(ordina.Table(stream), 10)
    assert fit.data.prepared.depth is None  # the preparation's own survey of the raw table
    reads.clear()
    assert interpret(fit).n_significant == 1
    assert not reads


def test_whole_intensities_have_no_sequencing_depth():
    rng = np.random.default_rng(0)
    peaks = (rng.lognormal(11, 1, 80) * rng.lognormal(0, 0.5, (20, 1))).round()
    text = " ".join(ordina.findings(ordina.pca(peaks + rng.integers(999, size=(20, 80)), 3)))
    assert "total intensity" in text
    assert "sequencing" not in text


def test_two_odd_samples_make_no_hint_within_a_group():
    rng = np.random.default_rng(1)
    site, day = np.repeat(["gut", "skin"], 12), np.tile(np.repeat([0.0, 7.0], [2, 10]), 2)
    values = rng.normal(size=(24, 200)) + 3 * np.outer(site == "gut", rng.normal(size=200))
    values[12:14] = values[2:4] + rng.normal(size=(2, 200))
    fit = ordina.pca(ordina.Table(values, metadata=pd.DataFrame({"site": site, "day": day})), 2)
    assert "Among the samples" not in " ".join(ordina.findings(fit))


@pytest.mark.parametrize("method", ["kpca", "pcoa", "mds"])
def test_every_method_reports_its_default_count(method):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(30, 3)) @ rng.normal(size=(3, 20)) + rng.normal(size=(30, 20))
    data = values if method == "kpca" else ordina.distances(values, "euclidean")
    fit = getattr(ordina, method)(data, 2, **({"starts": 1} if method == "mds" else {}))
    assert interpret(fit).n_significant == ordina.count_components(fit) > 0
