"""Distances, PCoA, MDS and PERMANOVA beside SciPy, scikit-bio, scikit-learn and vegan.

Each has a small, a usual and a large case, the last with ten times the usual samples. Those with
no size in their name are those of the headline table. All tables are simulated.
"""

import io
import shutil
import subprocess
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

import ordina
from harness import Measure, measure, show

SIZES = {"small": 50, "usual": 300, "large": 3000}


def community(n, p, density, seed=0):
    """Counts with skewed prevalence and uneven depth, along gradients of falling strength."""
    rng = np.random.default_rng(seed)
    sites = rng.standard_normal((n, 20)) * np.arange(1, 21) ** -0.8
    taxa, base = rng.standard_normal((20, p)), 1.5 * rng.standard_normal(p)
    depth = rng.lognormal(0, 0.5, (n, 1))

    def rates(rows):
        shares = np.exp(sites[rows] @ taxa + base)
        return shares / shares.sum(axis=1, keepdims=True) * depth[rows]

    trial, reads = rates(slice(0, 200)), density * p
    for _ in range(30):
        reads *= density / -np.expm1(-reads * trial).mean()
    blocks = (rng.poisson(reads * rates(slice(at, at + 500))) for at in range(0, n, 500))
    return sparse.vstack([sparse.csr_array(block, dtype=float) for block in blocks], "csr")


def timed(name, job):
    """A quick job is repeated until its best time is steady."""
    time.sleep(0.1)  # for the last job's BLAS threads to stop spinning
    first = measure(name, job, repeats=1)
    return first if first.seconds > 3 and name != "ordina" else measure(name, job, 200, budget=0.5)


def bray_curtis(n, density=0.2, **options):
    return ordina.distances(community(n, 1000, density), "braycurtis", **options)


def eigenvalue_error(exact):
    return lambda values: float(np.max(np.abs(np.asarray(values) / np.asarray(exact) - 1)))


def bray_curtis_and_pcoa(n=1900, p=16_000):
    from skbio.diversity import beta_diversity
    from skbio.stats.ordination import pcoa as peer_pcoa

    counts = community(n, p, 0.02)
    dense = counts.toarray()
    warnings.simplefilter("ignore")
    peer = timed(
        "scikit-bio",
        lambda: peer_pcoa(beta_diversity("braycurtis", dense), dimensions=10).eigvals,
    )
    for kind, table in (("sparse", counts), ("dense", dense)):
        ours = timed("ordina", lambda t=table: ordina.pcoa(t, 10, distance="bray").eigenvalues)
        case = f"Bray-Curtis and PCoA, {n:,} × {p:,}, 2%, from a {kind} array"
        show(case, ours, [peer], eigenvalue_error(peer.output))


def pcoa(n, k=10):
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa as peer_pcoa

    distances = bray_curtis(n)
    matrix = DistanceMatrix(distances.values)
    warnings.simplefilter("ignore")
    ours = timed("ordina", lambda: ordina.pcoa(distances, k).eigenvalues)
    peers = [
        timed(f"scikit-bio, {name}", lambda how=how: peer_pcoa(matrix, **how).eigvals[:k])
        for name, how in {
            "k axes, without the negative eigenvalues": {"dimensions": k},
            "all axes": {},
            "fsvd": {"method": "fsvd", "dimensions": k, "seed": 0},
        }.items()
    ]
    case = f"PCoA of given distances, n = {n:,}, k = {k}"
    show(case, ours, peers, eigenvalue_error(peers[0].output), 1e-7)


def huge_pcoa(n=20_000, p=5000):
    counts = community(n, p, 0.02)
    ordina.pcoa(counts[:1500], 10, distance="braycurtis")
    for landmarks in (None, 2000):
        ours = measure(
            f"ordina, landmarks={landmarks}",
            lambda m=landmarks: ordina.pcoa(counts, 10, distance="bray", landmarks=m).eigenvalues,
            repeats=1,
        )
        show(f"Bray-Curtis and PCoA, {n:,} × {p:,}, 2%", ours, [])


def permanova(n):
    from skbio import DistanceMatrix
    from skbio.stats.distance import permanova as peer_permanova

    distances = ordina.distances(community(n, 2000, 0.05), "braycurtis")
    matrix = DistanceMatrix(distances.values)
    for levels in (2, 5, min(n // 5, 40)):
        groups = np.random.default_rng(0).integers(levels, size=n)
        sheet = pd.DataFrame({"group": pd.Categorical(groups)})
        ours = timed("ordina", lambda s=sheet: ordina.permanova(distances, s, "group").f.iloc[0])
        peer = timed("scikit-bio", lambda g=groups: peer_permanova(matrix, g)["test statistic"])
        case = f"PERMANOVA, n = {n:,}, {levels} groups, 999 permutations"
        show(case, ours, [peer], lambda f, expected=peer.output: abs(f / expected - 1))


MONO_MDS = """
suppressMessages(library(vegan))
given <- commandArgs(TRUE)
n <- as.integer(given[2])
columns <- matrix(readBin(given[1], "double", n * (n + 2)), n)
d <- as.dist(columns[, 1:n])
set.seed(1)
random <- replicate(as.integer(given[3]) - 1, matrix(runif(2 * n), n), simplify = FALSE)
starts <- c(list(columns[, n + 1:2]), random)
before <- sum(gc(reset = TRUE)[, 2])
runs <- ceiling(1e5 / n^2 / length(starts))
took <- system.time(for (run in 1:runs) fits <- lapply(starts, function(y) monoMDS(d, y, k = 2)))
fit <- fits[[which.min(sapply(fits, function(fit) fit$stress))]]
seconds <- took[["elapsed"]] / runs
cat(seconds, sum(gc()[, 6]) - before, format(t(fit$points), digits = 17))
"""


def mono_mds(distances, starts):
    """vegan's best fit, timed within R and without its PCoA start; none without R and vegan."""
    if not shutil.which("Rscript"):
        return []
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "fit.R"), Path(folder, "distances")
        script.write_text(MONO_MDS)
        np.vstack([distances.values, ordina.pcoa(distances, 2).scores.T]).tofile(data)
        command = ["Rscript", script, data, str(len(distances.samples)), str(starts)]
        run = subprocess.run(command, capture_output=True)
    if run.returncode:
        return []
    seconds, megabytes, *points = map(float, run.stdout.split())
    return [Measure("vegan monoMDS", seconds, megabytes, np.reshape(points, (-1, 2)))]


def nonmetric_mds(n):
    starts = 20 if n <= 500 else 1
    kinds = {
        "counts (short runs of ties)": {},
        "proportions (few ties)": {"transform": "relative"},
        "sparse counts (long runs of ties)": {"density": 0.03},
    }
    for kind, options in kinds.items():
        distances = bray_curtis(n, **options)
        given = squareform(distances.values).round(12)

        def stress(points, given=given):
            lengths = pdist(points)
            ordered = lengths[np.lexsort((lengths, given))]
            misfit = ordered - isotonic_regression(ordered).x
            return np.linalg.norm(misfit) / np.linalg.norm(lengths)

        ours = timed("ordina", lambda d=distances: ordina.mds(d, starts=starts).scores)
        peers = mono_mds(distances, starts)
        show(
            f"Non-metric MDS of {kind}, n = {n:,}, starts = {starts} (error: stress)",
            ours,
            peers,
            stress,
        )


def metric_mds(n):
    from sklearn.manifold import MDS

    distances = bray_curtis(n)
    given = squareform(distances.values)

    def peer(start):
        model = MDS(2, metric="precomputed", n_init=1, init=start, random_state=0)
        return timed(f"scikit-learn, {start}", lambda: model.fit_transform(distances.values))

    show(
        f"Metric MDS, n = {n:,}, one start (error: stress)",
        timed("ordina", lambda: ordina.mds(distances, stress="metric", starts=1).scores),
        [peer("classical_mds"), peer("random")],
        lambda points: np.linalg.norm(pdist(points) - given) / np.linalg.norm(given),
    )


def _clr(x):
    logs = np.log1p(x)
    return logs - logs.mean(axis=1, keepdims=True)


# Each distance as a change of the table, and SciPy's name for what is then measured.
SCIPY = {
    "euclidean": (np.asarray, "euclidean"),
    "manhattan": (np.asarray, "cityblock"),
    "correlation": (np.asarray, "correlation"),
    "cosine": (np.asarray, "cosine"),
    "braycurtis": (np.asarray, "braycurtis"),
    "jaccard": (lambda x: x > 0, "jaccard"),
    "hellinger": (lambda x: np.sqrt(x / x.sum(axis=1, keepdims=True)), "euclidean"),
    "aitchison": (_clr, "euclidean"),
}


def _compare(case, ours, *peers):
    exact = peers[0].output
    show(case, ours, list(peers), lambda square: np.abs(square - exact).max() / exact.max())


def distances(n, p, density):
    from sklearn.metrics import pairwise_distances

    counts = community(n, p, density)
    dense = counts.toarray()
    table, storage = (counts, "sparse") if density < 0.1 else (dense, "dense")
    for name, (change, metric) in SCIPY.items():
        ours = timed("ordina", lambda m=name: ordina.distances(table, m).values)
        peers = [timed("SciPy", lambda f=change, m=metric: squareform(pdist(f(dense), m)))]
        if metric in ("euclidean", "cosine"):  # for the others it calls SciPy
            job = partial(lambda f, m: pairwise_distances(f(dense), metric=m), change, metric)
            peers.append(timed("scikit-learn, one matrix product", job))
        _compare(f"{name}, {storage} {n:,} × {p:,}, {density:.0%}", ours, *peers)


def random_newick(names, rng):
    loose = list(names)
    while len(loose) > 1:
        pair = [loose.pop(rng.integers(len(loose))) for _ in range(2)]
        loose.append("(" + ",".join(f"{node}:{rng.exponential(0.05):.6f}" for node in pair) + ")")
    return loose[0] + ";"


def unifrac(n, p):
    from skbio import TreeNode
    from skbio.diversity import beta_diversity

    taxa = [f"t{number}" for number in range(p)]
    newick = random_newick(taxa, np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tree.nwk").write_text(newick)
        tree = ordina.read_tree(Path(folder, "tree.nwk"))
    nodes = TreeNode.read(io.StringIO(newick))
    for density in (0.03, 0.6):
        counts = community(n, p, density)
        table, dense = ordina.Table(counts, features=taxa), counts.toarray().astype(int)
        for name in ("unweighted_unifrac", "weighted_unifrac"):
            _compare(
                f"{name}, {n:,} × {p:,}, {density:.0%}",
                timed("ordina", lambda t=table, m=name: ordina.distances(t, m, tree).values),
                timed(
                    "scikit-bio",
                    lambda x=dense, m=name: beta_diversity(m, x, taxa=taxa, tree=nodes).data,
                ),
            )


CASES = {
    "pcoa": bray_curtis_and_pcoa,
    "pcoa-huge": huge_pcoa,
    "permanova": partial(permanova, 2100),
    "nonmetric_mds": partial(nonmetric_mds, 1100),
    "metric_mds": partial(metric_mds, 1000),
    **{
        f"{case.__name__}-{size}": partial(case, n)
        for case in (pcoa, permanova, nonmetric_mds, metric_mds)
        for size, n in SIZES.items()
    },
    "distances-small": partial(distances, 100, 200, 0.7),
    "distances-usual": partial(distances, 300, 1000, 0.7),
    "distances-large": partial(distances, 3000, 1000, 0.7),
    "distances-narrow": partial(distances, 3000, 20, 0.9),
    "distances-wide": partial(distances, 40, 20_000, 0.7),
    "distances-sparse": partial(distances, 500, 4000, 0.03),
    "unifrac-small": partial(unifrac, 20, 300),
    "unifrac-usual": partial(unifrac, 50, 3000),
    "unifrac-large": partial(unifrac, 500, 3000),
}
