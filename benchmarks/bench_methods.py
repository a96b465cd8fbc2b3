"""Correspondence analysis, kernel PCA and non-linear PCA beside their fastest peers.

Each has a small, a usual and a large case, the last with ten times the usual samples. Those with
no size in their name are those of the headline table. All tables but the helix are simulated.
"""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from bench_distances import eigenvalue_error, timed
from scipy import sparse
from threadpoolctl import threadpool_limits

import ordina
from harness import Measure, show

HELIX = Path(__file__).parents[1] / "tests/data/reference/tables/helix.csv"
NLPCA_IN_R = """
x <- as.matrix(read.csv(commandArgs(TRUE)[1], row.names = 1))
suppressMessages(library(pcaMethods))
set.seed(1)
took <- system.time(
  fit <- pca(x, method = "nlpca", nPcs = 1, maxSteps = 1000, verbose = FALSE))
cat(took[["elapsed"]], 1 - sum((x - fitted(fit, x))^2) / sum(scale(x, scale = FALSE)^2))
"""


def taxon_counts(n, p, density):
    """Skewed counts with uneven depth, along gradients of falling strength."""
    rng = np.random.default_rng(0)
    gradients = rng.normal(size=(n, 20)) / np.arange(1, 21) ** 0.6
    rates = np.exp(0.8 * gradients @ rng.normal(size=(20, p)) + rng.normal(0, 1.2, p))
    rates *= rng.lognormal(0, 0.5, (n, 1)) / rates.mean(axis=1, keepdims=True)
    counts = rng.poisson(rates * density * 1.3) * rng.geometric(0.3, (n, p))
    counts[rng.integers(n, size=p), np.arange(p)] += 1
    return sparse.csr_array(counts.astype(float))


def clusters(n, p):
    """Overlapping groups, on a spectrum that sinks into noise."""
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(8, p))[rng.integers(8, size=n)] + rng.normal(size=(n, p))
    return signal / np.arange(1, p + 1) ** 0.7 + rng.normal(0, 0.1, (n, p))


def on_one_thread(job):
    with threadpool_limits(1):
        return job()


def ca(n, p, density, k=10, as_frame=False):
    import prince

    table = taxon_counts(n, p, density)
    frame = pd.DataFrame(table.toarray())
    margins = np.outer(table.sum(axis=1), table.sum(axis=0))
    residuals = (frame.to_numpy() - margins / table.sum()) / np.sqrt(margins)
    exact = np.linalg.eigvalsh(residuals @ residuals.T)[::-1][:k]

    def peer():
        return prince.CA(k, random_state=0).fit(frame).eigenvalues_

    given = frame if as_frame else table
    show(
        f"CA, {n:,} × {p:,}, {table.nnz / (n * p):.1%} stored, k = {k}"
        + ", from a dense DataFrame" * as_frame,
        timed("ordina", lambda: ordina.ca(given, k).eigenvalues),
        [timed("prince", peer)],
        eigenvalue_error(exact),
    )


def kernel_pca(n, p, k=10):
    from sklearn.decomposition import KernelPCA

    table = clusters(n, p)
    gamma = ordina.kpca(table, k).settings["gamma"]

    def peer(**how):
        model = KernelPCA(k, kernel="rbf", gamma=gamma, random_state=0, **how)
        model.fit_transform(table)
        return model.eigenvalues_

    loose = partial(peer, eigen_solver="arpack", tol=1e-5)
    ours = timed("ordina", lambda: ordina.kpca(table, k, gamma=gamma).eigenvalues)
    peers = [
        timed("scikit-learn arpack", partial(peer, eigen_solver="arpack")),
        timed("scikit-learn arpack, tol 1e-5", loose),
        timed("scikit-learn arpack, tol 1e-5, one thread", partial(on_one_thread, loose)),
    ]
    error = eigenvalue_error(peers[0].output)
    show(f"Kernel PCA (RBF), {n:,} × {p:,}, k = {k}", ours, peers, error, 1e-7)


def curve(n, p):
    """A noisy arc that winds through all the features."""
    rng = np.random.default_rng(0)
    along = rng.uniform(-2, 2, n)
    shape = np.column_stack([along, np.cos(1.5 * along), np.sin(1.5 * along)])
    return pd.DataFrame(shape @ rng.normal(size=(3, p)) + rng.normal(0, 0.1, (n, p)))


def nlpca(name, make_table):
    table = make_table()
    ours = timed("ordina", lambda: ordina.nlpca(table, 1).explained.sum())
    peers = []
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(path := Path(folder, "table.csv"))
            run = subprocess.run(["Rscript", "-e", NLPCA_IN_R, path], capture_output=True)
        if run.returncode == 0:
            seconds, r_squared = map(float, run.stdout.split())
            peers.append(Measure("pcaMethods nlpca", seconds, float("nan"), r_squared))
    title = f"Non-linear PCA, {name}, {table.shape[0]:,} × {table.shape[1]} (error is 1 − R²)"
    show(title + ("" if peers else "; no R with pcaMethods"), ours, peers, lambda r2: 1 - r2)


CASES = {
    "ca": partial(ca, 2_100, 14_000, 0.02),
    "ca-dense": partial(ca, 2_100, 14_000, 0.02, as_frame=True),
    "ca-small": partial(ca, 40, 300, 0.3, as_frame=True),
    "ca-usual": partial(ca, 400, 3_000, 0.1, as_frame=True),
    "ca-large": partial(ca, 4_000, 3_000, 0.1, as_frame=True),
    "kpca": partial(kernel_pca, 9_000, 60),
    "kpca-small": partial(kernel_pca, 300, 20),
    "kpca-usual": partial(kernel_pca, 1_200, 40),
    "kpca-large": partial(kernel_pca, 12_000, 40),
    "kpca-wide": partial(kernel_pca, 1_500, 8_000),
    "nlpca": partial(nlpca, "the helix", partial(pd.read_csv, HELIX, index_col=0)),
    "nlpca-small": partial(nlpca, "an arc", partial(curve, 50, 5)),
    "nlpca-usual": partial(nlpca, "an arc", partial(curve, 300, 10)),
    "nlpca-large": partial(nlpca, "an arc", partial(curve, 3_000, 10)),
}
