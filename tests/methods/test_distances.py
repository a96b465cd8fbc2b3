import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import ordina
from ordina.methods.distances import measure
from ordina.table.tree import Tree
from support import REFERENCE, as_stream, assert_close, reference, reference_table


@pytest.fixture(autouse=True, params=["as small", "as large"])
def size(request, monkeypatch):
    """Only large tables take the sparse route by themselves."""
    if request.param == "as large":
        monkeypatch.setattr(measure, "_FEW_SAMPLES", 0)
        monkeypatch.setattr(measure, "_WORTH_COMPRESSING", 0)


def clr(x):
    logs = np.log(x + 1)
    return logs - logs.mean(axis=1, keepdims=True)


TRUTH = {
    "euclidean": lambda x: pdist(x),
    "manhattan": lambda x: pdist(x, "cityblock"),
    "correlation": lambda x: pdist(x, "correlation"),
    "cosine": lambda x: pdist(x, "cosine"),
    "braycurtis": lambda x: pdist(x, "braycurtis"),
    "jaccard": lambda x: pdist(x > 0, "jaccard"),
    "ruzicka": lambda x: 2 / (1 + 1 / (pdist(x, "braycurtis") + 1e-300)),
    "hellinger": lambda x: pdist(np.sqrt(x / x.sum(axis=1, keepdims=True))),
    "aitchison": lambda x: pdist(clr(x)),
}


def counts(n, p, typical, seed=0):
    """Features from ubiquitous to absent; no sample is empty or constant."""
    rng = np.random.default_rng(seed)
    x = rng.poisson(typical * rng.lognormal(0, 2, p) * rng.lognormal(0, 0.5, (n, 1)))
    x[:, 0] += 2
    x[:, 1] = 0
    return x


@pytest.mark.parametrize("metric", TRUTH)
@given(n=st.integers(2, 210), p=st.integers(3, 60), typical=st.sampled_from([0.01, 0.1, 30]))
def test_agrees_with_scipy_in_any_storage(metric, n, p, typical):
    x = counts(n, p, typical, seed=n)
    stored = [x, sparse.csr_array(x), np.asfortranarray(x, np.float32)][(n + p) % 3]
    found = ordina.distances(stored, metric).values
    np.testing.assert_allclose(found, squareform(TRUTH[metric](x * 1.0)), rtol=1e-10, atol=1e-12)
    assert (found == found.T).all()
    assert not found.diagonal().any()


@pytest.mark.parametrize("metric", ["correlation", "braycurtis"])
def test_threads_may_share_out_the_features(metric):
    x = counts(41, 9001, 30) * 1.0
    found = squareform(ordina.distances(x, metric).values)
    np.testing.assert_allclose(found, TRUTH[metric](x), rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("metric", ["manhattan", "correlation", "aitchison"])
@pytest.mark.parametrize(("fitted", "copies"), [(450, 1), (30, 15)])
def test_a_few_samples_are_placed_among_many_and_many_among_a_few(metric, fitted, copies):
    x = counts(fitted, 300, 0.05)
    fit = ordina.pcoa(x, 2, distance=metric)
    new = sparse.csr_array(np.tile(x[:30], (copies, 1)))
    assert_close(fit.project(new), np.tile(fit.scores[:30], (copies, 1)), 1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "correlation", "cosine"])
def test_sparse_tables_may_hold_negative_values(metric):
    x = counts(40, 50, 0.02) * np.random.default_rng(1).choice([-1.5, 1], (40, 50))
    found = ordina.distances(sparse.csr_array(x), metric).values
    assert_close(found, squareform(TRUTH[metric](x)), 1e-12)


@pytest.mark.parametrize("metric", TRUTH)
@pytest.mark.parametrize("typical", [0.02, 30])
def test_duplicates_are_at_no_distance(metric, typical):
    x = counts(30, 200, typical) * np.random.default_rng(0).random((30, 200))
    x[17] = x[3]
    assert ordina.distances(x, metric).values[3, 17] == 0


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_far_clusters_keep_their_small_distances(metric):
    x = np.random.default_rng(0).standard_normal((20, 5)) + np.repeat([[1e9], [-3e8]], 10, axis=0)
    found = squareform(ordina.distances(x, metric).values)
    np.testing.assert_allclose(found, TRUTH[metric](x), rtol=1e-6)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_a_table_on_disk_gives_the_same(store):
    x = counts(30, 40, 0.05) * 1.0
    table = ordina.Table(as_stream(store(x)))
    assert_close(ordina.distances(table, "bray").values, squareform(pdist(x, "braycurtis")), 1e-12)


def test_the_input_is_left_alone():
    x = sparse.csr_array(counts(20, 30, 0.05) * 1.0)
    before = x.copy()
    for metric in TRUTH:
        ordina.distances(x, metric)
    assert (x != before).nnz == 0


@pytest.mark.parametrize("name", ["dune", "varespec"])
@pytest.mark.parametrize(
    ("metric", "key"),
    [("braycurtis", "bray"), ("jaccard", "jaccard_binary"), ("aitchison", "aitchison")],
)
def test_agrees_with_vegan(name, metric, key):
    table = reference_table(name)
    found = ordina.distances(table, metric)
    assert_close(found.values, reference(name)[key], 1e-12)
    assert list(found.samples) == list(table.index)


def test_jaccard_is_of_presence_and_the_weighted_form_has_its_own_name():
    x = np.array([[1, 5, 0], [5, 1, 0]])
    assert ordina.distances(x, "jaccard").values[0, 1] == 0
    assert ordina.distances(x, "ruzicka").values[0, 1] == pytest.approx(0.8)


def test_aitchison_does_not_drown_proportions_in_a_whole_pseudocount():
    x = counts(10, 30, 5)
    shares = x / x.sum(axis=1, keepdims=True)
    found = ordina.distances(shares, "aitchison")
    half = float(f"{shares[shares > 0].min() / 2:.2g}")
    assert_close(found.values, squareform(pdist(clr(shares / half))), 1e-12)
    assert "pseudocount" in found.notes[-1]
    assert_close(found.values, squareform(pdist(ordina.pca(shares, transform="clr").scores)), 1e-10)
    exact = ordina.distances(x + 1, "aitchison", pseudocount=0)
    assert_close(exact.values, squareform(pdist(clr(x))), 1e-12)


@pytest.mark.parametrize(
    ("rows", "metric", "words"),
    [
        ([[1, 2], [0, 0], [0, 0]], "braycurtis", "empty.*b and c"),
        ([[1, 2], [0, 0], [3, 1]], "cosine", "empty.*: b"),
        ([[1, 2], [2, 2], [-1, 3]], "braycurtis", "negative.*: c"),
        ([[1, 2], [2, 2], [1, 3]], "correlation", "one value.*: b"),
        ([[1, 2], [2, 2], [1, 3]], "brey", "braycurtis"),
        ([[1, 2], [2, 2], [1, 3]], "weighted-unifrac", "--tree"),
    ],
)
def test_refusals_name_the_culprits(rows, metric, words):
    with pytest.raises(ordina.InputError, match=words):
        ordina.distances(pd.DataFrame(rows, list("abc")), metric)


def test_a_matrix_that_cannot_fit_is_refused_at_once():
    x = sparse.csr_array(np.ones((400_000, 2)))
    for job in (
        lambda: ordina.distances(x, "bray"),
        lambda: ordina.pcoa(x, 2),
        lambda: ordina.mds(x),
    ):
        with pytest.raises(ordina.InputError, match="landmarks"):
            job()


UNIFRACS = {
    "unweighted_unifrac": "unweighted",
    "weighted_unifrac": "weighted_raw",
    "normalized_unifrac": "weighted_normalized",
}


@pytest.mark.parametrize("metric", UNIFRACS)
@pytest.mark.parametrize("peer", ["phyloseq", "skbio"])
def test_unifrac_agrees_with_peers(metric, peer):
    tree = REFERENCE / "tables" / "esophagus.nwk"
    found = ordina.distances(reference_table("esophagus"), metric, tree)
    assert_close(found.values, reference(f"esophagus_{peer}")[UNIFRACS[metric]], 1e-12)


def random_tree(tips, rng):
    parents, loose = [-1] * tips, list(range(tips))
    while len(loose) > 1:
        for _ in range(min(len(loose), rng.integers(2, 4))):
            parents[loose.pop(rng.integers(len(loose)))] = len(parents)
        loose.append(len(parents))
        parents.append(-1)
    names = [f"t{i}" if i < tips else "" for i in range(len(parents))]
    return Tree(np.array(parents), rng.random(len(parents)), np.array(names, object))


@given(seed=st.integers(0, 1000), typical=st.sampled_from([0.02, 5]))
def test_unifrac_follows_its_definition_on_a_larger_tree(seed, typical):
    rng = np.random.default_rng(seed)
    tree, x = random_tree(60, rng), counts(12, 40, typical, seed)
    tips = rng.permutation(60)[:40]
    below = np.zeros((12, len(tree.parents)))
    for node, column in zip(tips, (x / x.sum(axis=1, keepdims=True)).T, strict=True):
        while tree.parents[node] >= 0:
            below[:, node] += column
            node = tree.parents[node]
    table = pd.DataFrame(x, columns=tree.names[tips])
    for metric, expected in [
        ("unifrac", pdist(below > 0, "jaccard", w=tree.lengths)),
        ("weighted_unifrac", pdist(below * tree.lengths, "cityblock")),
        ("normalized_unifrac", pdist(below * tree.lengths, "braycurtis")),
    ]:
        assert_close(ordina.distances(table, metric, tree).values, squareform(expected), 1e-12)


def test_unifrac_names_the_features_that_the_tree_lacks():
    tree = random_tree(5, np.random.default_rng(0))
    table = pd.DataFrame(np.ones((3, 3)), columns=["t0", "stray", "t4"])
    with pytest.raises(ordina.InputError, match="no tip for 1 of the 3 features: stray"):
        ordina.distances(table, "unifrac", tree)
    with pytest.raises(ordina.InputError, match="uses no tree"):
        ordina.distances(table, "jaccard", tree)
    bare = Tree(tree.parents, tree.lengths * 0, tree.names)
    with pytest.raises(ordina.InputError, match="lengths"):
        ordina.distances(table[["t0", "t4"]], "unifrac", bare)


def test_measuring_a_distance_matrix_again_gets_a_note():
    once = ordina.distances(np.random.default_rng(0).random((6, 4)), "euclidean")
    twice = ordina.distances(once.values, "euclidean")
    assert not once.notes
    assert "looks like a distance matrix" in twice.notes[0]
