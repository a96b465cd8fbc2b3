"""PCA beside scikit-learn and SciPy. The error is the largest relative one of the eigenvalues."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, svds
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_limits

import ordina
import ordina.sklearn
from harness import measure, show
from simulate import dense_table, sparse_table

ACCURACY = 1e-7
MATCHING_TOL = 1e-5**0.5  # SciPy squares it, which gives ordina's bound on the residual


def ours(table, k):
    return ordina.pca(table, k).eigenvalues.to_numpy()


def scikit_learn(table, k, solver):
    model = PCA(k, svd_solver=solver, tol=MATCHING_TOL, random_state=0)
    model.fit_transform(table)
    return model.explained_variance_


def propack(table, k):
    mean = table.mean(axis=0)
    if sparse.issparse(table):
        flipped = table.T
        centred = LinearOperator(
            table.shape,
            matvec=lambda v: table @ v - mean @ v,
            rmatvec=lambda u: flipped @ u - mean * u.sum(),
            dtype=float,
        )
    else:
        centred = table - mean
    values = svds(centred, k, tol=MATCHING_TOL, solver="propack", maxiter=20 * k + 300, rng=0)[1]
    return np.sort(values)[::-1] ** 2 / (table.shape[0] - 1)


def on_one_thread(job):
    with threadpool_limits(1):
        return job()


def exact_eigenvalues(table, k):
    """From LAPACK on the explicitly centred table; from tight ARPACK where that is too large."""
    if min(table.shape) > 5_000:
        return PCA(k, svd_solver="arpack", random_state=0).fit(table).explained_variance_
    centred = table - table.mean(axis=0)
    gram = centred.T @ centred if table.shape[0] > table.shape[1] else centred @ centred.T
    return np.linalg.eigvalsh(gram)[::-1][:k] / (table.shape[0] - 1)


def peers_for(table, k, solvers):
    return {
        "SciPy PROPACK" if solver == "propack" else f"scikit-learn {solver}": (
            partial(propack, table, k)
            if solver == "propack"
            else partial(scikit_learn, table, k, solver)
        )
        for solver in solvers
    }


def case(make, arguments, k, solvers, repeats=7):
    table = make(*arguments)
    exact = exact_eigenvalues(table, k or min(table.shape[0] - 1, table.shape[1]))

    def error(values):
        return np.abs(values[: len(exact)] / exact - 1).max()

    fit = ordina.pca(table, k)
    stored = table.data.nbytes + table.indices.nbytes if sparse.issparse(table) else table.nbytes
    result = 8 * (fit.scores.size + fit.loadings.size)
    title = (
        f"PCA, {'sparse' if sparse.issparse(table) else 'dense'} {table.shape}, k = {k or 'all'}: "
        f"{fit.solver.route}; input {stored / 1e6:.0f} MB, result {result / 1e6:.0f} MB"
    )
    del fit
    mine = measure("ordina", partial(ours, table, k), repeats)
    jobs = peers_for(table, k, [*solvers, "auto"])
    peers = [measure(name, job, repeats) for name, job in jobs.items()]
    peers += [
        measure(f"{row.name}, one thread", partial(on_one_thread, jobs[row.name]))
        for row in peers[:-1]
        if error(row.output) <= ACCURACY
    ]
    show(title, mine, peers, error, ACCURACY)


SWEEP = [
    *((dense_table, shape) for shape in [(40, 500), (60, 20_000), (600, 600), (900, 9_000)]),
    *((dense_table, shape) for shape in [(2_500, 2_500), (5_000, 40), (60_000, 80)]),
    *((dense_table, shape) for shape in [(50_000, 400), (20_000, 1_500)]),
    *((sparse_table, shape) for shape in [(800, 800, 0.02), (300, 30_000, 0.05)]),
    *((sparse_table, shape) for shape in [(4_000, 3_000, 0.003), (4_000, 3_000, 0.25)]),
    *((sparse_table, shape) for shape in [(100_000, 300, 0.05), (30_000, 20_000, 0.002)]),
]


def sweep():
    """Between the main cases: ordina's time, and its ratios to scikit-learn and to PROPACK."""
    print("\nPCA sweep: ms, ratio to scikit-learn's fastest exact solver / to PROPACK, route")
    for make, arguments in SWEEP:
        table, cells = make(*arguments, seed=1), []
        n, p = table.shape
        for k in (k for k in (2, 10, 35, 150) if k < min(n, p)):
            solvers = ["arpack"] * (min(n, p) > 4 * k) + ["covariance_eigh"] * (p <= 2_500)
            solvers += ["full"] * (make is dense_table and min(n, p) <= 600 and p > n / 10)
            route = "".join(word[0] for word in ordina.pca(table, k).solver.route.split())
            mine = measure("ordina", partial(ours, table, k), 50, budget=0.3)
            ratios = [
                fastest_that_agrees(peers_for(table, k, names), mine.output) / mine.seconds
                for names in (solvers or ["arpack"], ["propack"])
            ]
            cells.append(
                f"k={k} {1e3 * mine.seconds:6.1f} {ratios[0]:4.1f}× /{ratios[1]:4.1f}× {route:<3}"
            )
        print(f"  {arguments!s:<24}", " | ".join(cells), flush=True)


def fastest_that_agrees(jobs, eigenvalues):
    timed = [measure(name, job, 50, budget=0.2) for name, job in jobs.items()]
    return min(
        (row.seconds for row in timed if np.allclose(row.output, eigenvalues, ACCURACY, 0)),
        default=np.nan,
    )


def growth(make, shapes, k, solver):
    """A small, a usual and a tenfold table, through each front."""
    for shape in shapes:
        table = make(*shape, seed=2)
        fronts = {
            "ordina.pca": partial(ours, table, k),
            "ordina.sklearn.PCA": lambda table=table: ordina.sklearn.PCA(k).fit_transform(table),
        }
        ours(table, k)
        peer = measure(f"scikit-learn {solver}", partial(scikit_learn, table, k, solver), 20, 1)
        for name, job in fronts.items():
            show(f"PCA, {shape}, k = {k}", measure(name, job, 20, 1), [peer])


CASES = {
    "tiny": partial(case, dense_table, (150, 4), None, ["full"], repeats=300),
    "wide": partial(case, dense_table, (230, 19_000), None, ["full"]),
    "large": partial(case, dense_table, (4_400, 17_000), 50, ["arpack", "propack"]),
    "tall": partial(case, dense_table, (900_000, 110), 10, ["covariance_eigh"]),
    "sparse": partial(case, sparse_table, (16_000, 14_000, 0.05), 50, ["propack", "arpack"]),
    "sparse-tall": partial(case, sparse_table, (90_000, 2_100, 0.08), 50, ["propack", "arpack"]),
    "sweep": sweep,
    "growth-wide": partial(
        growth, dense_table, [(24, 2_000), (170, 23_000), (1_700, 23_000)], 10, "arpack"
    ),
    "growth-tall": partial(
        growth, dense_table, [(900, 30), (130_000, 30), (1_300_000, 30)], 10, "covariance_eigh"
    ),
    "growth-sparse": partial(
        growth,
        sparse_table,
        [(300, 2_000, 0.06), (7_000, 12_000, 0.06), (70_000, 12_000, 0.06)],
        30,
        "arpack",
    ),
}
