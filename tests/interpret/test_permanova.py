from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ordina
from ordina.interpret.permanova import partition, permanova_by_column
from support import reference, reference_table


def euclidean(x):
    return ordina.distances(np.reshape(x, (len(x), -1)), "euclidean")


def noise(n, p=4, seed=0):
    return np.random.default_rng(seed).standard_normal((n, p))


def dune():
    return ordina.distances(reference_table("dune"), "bray"), reference_table("dune_meta")


@pytest.mark.parametrize("name", ["dune", "varespec"])
@pytest.mark.parametrize("case", ["one_factor", "sequential", "marginal"])
def test_agrees_with_vegan(name, case):
    expected, spread = reference(name)["adonis2"][case], reference(name)["betadisper"]
    distances = ordina.distances(reference_table(name), "braycurtis")
    by = "marginal" if case == "marginal" else "sequential"
    found = ordina.permanova(distances, reference_table(f"{name}_meta"), expected["terms"], by=by)
    for ours, theirs in [("f", "F"), ("r2", "R2"), ("ss", "ss"), ("df", "df")]:
        np.testing.assert_allclose(found[ours], expected[theirs], rtol=1e-9)
    assert found.loc[spread["group"], "dispersion_f"] == pytest.approx(spread["F"], rel=1e-8)


def test_the_order_of_the_sheet_and_the_names_of_levels_change_nothing():
    distances, sheet = dune()
    other = sheet.sample(frac=1, random_state=0).replace({"Management": {"BF": "zz"}})
    first, second = (ordina.permanova(distances, s, ["Management", "A1"]) for s in (sheet, other))
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize(("size", "p"), [(4, 2 / 70), (3, 0.1)])
@pytest.mark.parametrize("spread", [0, 0.1])
def test_rounding_does_not_break_ties_with_the_observed_f(size, p, spread):
    x = spread * noise(2 * size) + np.repeat([[0.1], [10.3]], size, axis=0)
    sheet = pd.DataFrame({"group": np.repeat(["a", "b"], size)})
    row = ordina.permanova(euclidean(x), sheet, "group").iloc[0]
    assert (row.p, row.least_p, row.exact) == (pytest.approx(p), pytest.approx(p), True)


@given(labels=st.permutations("aabbbc"), seed=st.integers(0, 99), stratified=st.booleans())
def test_exact_p_is_that_of_all_permutations(labels, seed, stratified):
    y, groups, block = noise(6, 1, seed).ravel(), np.array(labels), np.array(list("xxxyyy"))
    orders = np.array(list(permutations(range(6))))
    if stratified:
        orders = orders[(block[orders] == block).all(axis=1)]
    f = stats.f_oneway(*(y[orders][:, groups == level] for level in "abc"), axis=1).statistic
    sheet = pd.DataFrame({"g": pd.Categorical(groups), "block": block})
    row = ordina.permanova(euclidean(y), sheet, "g", strata="block" if stratified else None).iloc[0]
    assert row.f == pytest.approx(f[0])
    assert row.p == pytest.approx(np.mean(f >= f[0] * (1 - 1e-9)))


@pytest.mark.parametrize(("n", "levels"), [(500, 3), (401, 40), (200, 90), (31, 2)])
def test_the_compiled_route_counts_the_same_permutations(n, levels, monkeypatch):
    rng = np.random.default_rng(n)
    sheet = pd.DataFrame({"g": pd.Categorical(rng.integers(levels, size=n))})
    distances = ordina.distances(rng.poisson(3, (n, 20)), "braycurtis")
    found = []
    for limit in (0, np.inf):
        monkeypatch.setattr(partition, "_WORTH_COMPILING", limit)
        monkeypatch.setattr(partition, "_WORTH_A_KERNEL", limit)
        found.append(ordina.permanova(distances, sheet, "g", 1100))
    pd.testing.assert_frame_equal(*found)
    assert 0.01 < found[0].p.iloc[0] < 0.99


def test_one_variable_gives_the_classical_anova_with_an_interaction():
    sheet = pd.DataFrame({"a": np.repeat(["p", "q"], 30), "x": noise(60, 1, 1).ravel() + 5})
    y = noise(60, 1).ravel() + 0.3 * sheet.x * (sheet.a == "q")
    columns = np.c_[np.ones(60), sheet.a == "q", sheet.x, sheet.x * (sheet.a == "q")]
    left = np.array([np.linalg.lstsq(columns[:, :k], y)[1][0] for k in range(1, 5)])
    f = -np.diff(left) / (left[-1] / 56)
    found = ordina.permanova(euclidean(y.to_numpy()), sheet, ["a", "x", "a:x"], 4999)
    np.testing.assert_allclose(found.f, f)
    np.testing.assert_allclose(found.p, stats.f.sf(f, 1, 56), atol=0.03)


def test_dispersion_of_one_variable_is_levenes_test():
    groups = np.repeat(list("abc"), 12)
    y = noise(36, 1).ravel() * np.where(groups == "c", 3, 1)
    row = ordina.permanova(euclidean(y), pd.DataFrame({"g": groups}), "g").iloc[0]
    assert row.dispersion_p == pytest.approx(stats.levene(*y.reshape(3, 12), center="mean").pvalue)


def test_subjects_keep_the_false_positive_rate():
    sheet = pd.DataFrame(
        {
            "mouse": np.repeat(list("abcdefgh"), 6),
            "diet": np.repeat(["fat", "lean"], 24),
            "day": np.tile(np.arange(6.0), 8),
            "phase": np.tile(np.repeat(["early", "late"], 3), 8),
        }
    )
    naive, careful = [], []
    for seed in range(40):
        own, drift = (np.repeat(noise(8, 4, [seed, i]), 6, axis=0) for i in (1, 2))
        distances = euclidean(noise(48, 4, seed) + 2 * own + drift * (sheet[["day"]].values - 2.5))
        naive.append(ordina.permanova(distances, sheet, "diet", 99).p.iloc[0])
        careful.append(permanova_by_column(distances, sheet, ["diet", "day", "phase"], "mouse").p)
    assert np.mean(np.array(naive) <= 0.05) > 0.5
    assert (np.mean(np.array(careful) <= 0.05, axis=0) <= 0.125).all()


@pytest.mark.parametrize("by", ["sequential", "marginal"])
def test_subjects_sampled_at_different_sites_do_not_differ_for_that(by):
    rng = np.random.default_rng(0)
    is_female = np.repeat(np.arange(40) < 20, 4)
    on_skin = rng.random(160) < np.where(is_female, 0.8, 0.3)
    sheet = pd.DataFrame({"who": np.repeat(np.arange(40), 4), "sex": is_female, "site": on_skin})
    y = rng.standard_normal(160) + 10 * on_skin
    found = ordina.permanova(euclidean(y), sheet, ["site", "sex"], subject="who", by=by)
    means = np.c_[np.ones(160), on_skin, is_female, y].reshape(40, 4, 4).mean(axis=1)
    without, full = (np.linalg.lstsq(means[:, :k], means[:, 3])[1][0] for k in (2, 3))
    assert found.f["sex"] == pytest.approx((without - full) / (full / 37))
    assert found.p["sex"] > 0.05 > found.p["site"]


def test_subjects_reveal_a_paired_effect():
    sheet = pd.DataFrame({"donor": np.repeat(list("abcdefg"), 2), "drug": ["no", "yes"] * 7})
    y = 0.1 * noise(14, 1).ravel() + np.repeat(np.arange(7), 2) + (sheet.drug == "yes").to_numpy()
    row = ordina.permanova(euclidean(y), sheet, "drug", subject="donor").iloc[0]
    assert row.f == pytest.approx(stats.ttest_rel(y[::2], y[1::2]).statistic ** 2)
    assert row.p == pytest.approx(2 / 2**7)


def test_strata_cannot_test_what_is_constant_within_them():
    distances, sheet = dune()
    sheet["field"] = sheet.Management + np.tile(["1", "2"], 10)
    found = ordina.permanova(distances, sheet, ["Management", "A1"], strata="field")
    assert found.p["Management"] == 1 > found.p["A1"]
    assert "never varies within field" in found.attrs["notes"][-1]


def test_pairs_are_the_tests_of_their_samples_with_a_false_discovery_rate():
    distances, sheet = dune()
    pairs = ordina.permanova(distances, sheet, "Management", pairwise=True).iloc[1:]
    two = distances.keep_samples(sheet.Management.isin(["BF", "NM"]).to_numpy())
    alone = ordina.permanova(two, sheet, "Management").iloc[0]
    assert list(pairs.loc["Management: BF vs NM", ["r2", "f", "p"]]) == [alone.r2, alone.f, alone.p]
    assert len(pairs) == 6
    np.testing.assert_allclose(pairs.q, stats.false_discovery_control(pairs.p))


def test_each_column_alone_leaves_out_gaps_and_skips_what_cannot_be_tested():
    distances, sheet = dune()
    sheet = sheet.assign(same="x", name=[f"plot {i}" for i in range(20)])
    sheet.loc["4", "A1"] = np.nan
    found = permanova_by_column(distances, sheet, ["Management", "same", "A1", "name"])
    assert found.n.to_dict() == {"Management": 20, "A1": 19}
    notes = " ".join(found.attrs["notes"])
    assert all(words in notes for words in ["skipped same", "skipped name", "for A1: 4"])


@pytest.mark.parametrize(
    ("terms", "options", "words"),
    [
        (["Managment"], {}, "no column Managment"),
        (["Management", "copy"], {}, "copy adds nothing to Management"),
        (["Management"], {"permutations": 0}, "permutations"),
        ([], {}, "Name each term"),
    ],
)
def test_refusals_name_the_cause(terms, options, words):
    distances, sheet = dune()
    with pytest.raises(ordina.InputError, match=words):
        ordina.permanova(distances, sheet.assign(copy=sheet.Management), terms, **options)


def crossed_study():
    random = np.random.default_rng(0)
    sheet = pd.DataFrame({"a": random.choice(list("xyz"), 40), "b": random.choice(list("uv"), 40)})
    return ordina.distances(random.normal(size=(40, 5)), "manhattan"), sheet


def test_a_marginal_term_is_not_tested_after_its_own_interaction():
    distances, sheet = crossed_study()
    marginal = ordina.permanova(distances, sheet, ["a", "b", "a:b"], by="marginal")
    for first, second in ("ab", "ba"):
        in_turn = ordina.permanova(distances, sheet, [first, second, "a:b"])
        for term in (second, "a:b"):
            assert marginal.f[term] == pytest.approx(in_turn.f[term])


def test_numbers_that_may_be_codes_get_a_note_and_a_formula_a_hint():
    distances, sheet = crossed_study()
    found = ordina.permanova(distances, sheet.assign(g=np.arange(40) % 3), "g")
    assert any("g was tested as a number" in note for note in found.attrs["notes"])
    with pytest.raises(ordina.InputError, match="not as a formula"):
        ordina.permanova(distances, sheet, "a + b")
