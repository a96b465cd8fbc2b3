"""Whole processes, imports included, beside the bare script that a user would otherwise write.

Each command is timed on a small, a usual and a large table, and as the first run after installing,
when no kernel has been compiled yet.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from harness import Measure, measure, measure_process, show

SIZES = {"small": (2_000, 12), "usual": (21_000, 210), "large": (21_000, 2_100)}
"""Genes and samples."""
MAP_SIZES = {"small": (300, 12), "usual": (2_000, 150), "large": (2_000, 1_500)}
"""For the methods whose time grows with the square of the samples, or that train a network."""

SCRIPT = """
import matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt, numpy as np, pandas as pd

table = pd.read_csv("counts.tsv", sep="\\t", index_col=0).T
sheet = pd.read_csv("samples.tsv", sep="\\t", index_col=0).loc[table.index]
counts = table.to_numpy()
{fit}
plt.scatter(scores[:, 0], scores[:, 1], c=pd.factorize(sheet["group"])[0])
plt.savefig("scores.png")
"""
LOG_CPM = "logs = np.log2(counts / counts.sum(axis=1, keepdims=True) * 1e6 + 1)"
BRAY_CURTIS = """
from scipy.spatial.distance import pdist, squareform
distances = squareform(pdist(counts / counts.sum(axis=1, keepdims=True), "braycurtis"))
"""
PCA = f"""
from sklearn.decomposition import PCA
{LOG_CPM}
model = PCA(10)
scores = model.fit_transform(logs)
"""
FILTERED_PCA = "counts = counts[:, (counts >= 10).sum(axis=0) >= 2]" + PCA
CA = """
import prince
table = table.loc[:, counts.any(axis=0)]
scores = prince.CA(10).fit(table).row_coordinates(table).to_numpy()
"""
KERNEL_PCA = f"""
from sklearn.decomposition import KernelPCA
{LOG_CPM}
scores = KernelPCA(10, kernel="rbf").fit_transform(logs)
"""
PCOA = f"""{BRAY_CURTIS}
from skbio.stats.ordination import pcoa
scores = pcoa(distances, dimensions=10).samples.to_numpy()
"""
MDS = f"""{BRAY_CURTIS}
from sklearn.manifold import MDS
model = MDS(2, metric_mds=False, metric="precomputed", init="classical_mds", n_init=1)
scores = model.fit_transform(distances)
"""
PROJECTION = f"""
import pickle
{LOG_CPM}
scores = pickle.load(open("model.pickle", "rb")).transform(logs)
"""
SEVEN_FIGURES = """
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist, squareform
matplotlib.rcParams.update({"pdf.fonttype": 42, "svg.fonttype": "none"})
groups, loadings = pd.factorize(sheet["group"])[0], model.components_
top, apart = np.argsort(-abs(loadings[0]))[:15], pdist(scores[:250])
order = leaves_list(linkage(apart, "average"))
r2 = [[np.corrcoef(pd.factorize(sheet[c])[0], s)[0, 1] ** 2 for s in scores.T] for c in sheet]

def points(ax):
    ax.legend(*ax.scatter(*scores[:, :2].T, c=groups).legend_elements())

for name, draw in dict(
    scores=points,
    biplot=lambda ax: [points(ax), *(ax.annotate(i, (0, 0), 5e3 * loadings[:2, i]) for i in top)],
    loadings=lambda ax: ax.barh(table.columns[top], loadings[0, top]),
    scree=lambda ax: ax.bar(range(10), model.explained_variance_ratio_),
    associations=lambda ax: plt.colorbar(ax.pcolormesh(r2)),
    outliers=lambda ax: ax.scatter((scores**2 / scores.var(axis=0)).sum(axis=1), logs.var(axis=1)),
    similarity=lambda ax: plt.colorbar(ax.imshow(squareform(apart)[order][:, order])),
).items():
    draw(plt.subplots(layout="constrained")[1])
    plt.xlabel(name)
    plt.savefig(f"{name}.FORMAT", dpi=300)
raise SystemExit
"""

TABLE = "counts.tsv -m samples.tsv"
COMMANDS = {
    "explore": (f"explore {TABLE}", SIZES, "scikit-learn", FILTERED_PCA),
    "pca": (f"pca {TABLE} --transform logcpm", SIZES, "scikit-learn", PCA),
    "ca": (f"ca {TABLE}", SIZES, "prince", CA),
    "kpca": (f"kpca {TABLE} --transform logcpm", SIZES, "scikit-learn", KERNEL_PCA),
    "nlpca": (f"nlpca {TABLE} --transform logcpm", MAP_SIZES, None, None),
    "pcoa": (f"pcoa {TABLE}", MAP_SIZES, "scikit-bio", PCOA),
    "mds": (f"mds {TABLE} --starts 1", MAP_SIZES, "scikit-learn", MDS),
    "project": (f"project fitted {TABLE}", SIZES, "scikit-learn", PROJECTION),
}
"""The command line, its sizes, and the peer's library and lines."""


def write_study(folder: Path, n_genes: int, n_samples: int) -> None:
    """Skewed counts of uneven depth, with a power-law signal that sinks into noise."""
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame(
        {
            "group": rng.choice(["control", "low", "high"], n_samples),
            "batch": rng.choice(list("ABCD"), n_samples),
            "sex": rng.choice(["female", "male"], n_samples),
            "age": rng.integers(20, 80, n_samples),
        },
        pd.Index([f"S{i}" for i in range(n_samples)], name="sample"),
    )
    factors = rng.normal(size=(n_samples, 30))
    factors[:, 0] += 1.5 * (sheet["batch"] == "A")
    factors[:, 2] += 2 * (sheet["group"] == "high")
    signal = factors * 0.4 / np.arange(1, 31) @ rng.normal(size=(30, n_genes))
    means = np.exp(rng.normal(4, 2, n_genes) + signal + rng.normal(0, 0.3, (n_samples, 1)))
    counts = rng.poisson(means * rng.gamma(10, 0.1, means.shape))
    genes = pd.Index([f"ENSG{i:011}" for i in range(n_genes)], name="gene")
    pd.DataFrame(counts.T, genes, sheet.index).to_csv(folder / "counts.tsv", sep="\t")
    sheet.to_csv(folder / "samples.tsv", sep="\t")


@contextmanager
def study(n_genes: int, n_samples: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        write_study(Path(name), n_genes, n_samples)
        yield Path(name)


def process(name: str, arguments: list[str], folder: Path | None = None) -> Measure:
    """The best of a few runs, or of two slow ones."""
    # An installed package has its bytecode, which the first of these runs writes.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    run = partial(measure_process, name, [sys.executable, *arguments], folder=folder)
    first = run()
    return min(first, run(repeats=3 if first.seconds < 4 else 1), key=lambda m: m.seconds)


def ordina(line: str, folder: Path) -> Measure:
    return process("ordina", ["-m", "ordina", *line.split()], folder)


def first_run(line: str, folder: Path) -> Measure:
    with tempfile.TemporaryDirectory() as cache:
        command = ["env", f"NUMBA_CACHE_DIR={cache}", sys.executable, "-m", "ordina", *line.split()]
        return measure_process("ordina, first run", command, folder=folder)


def script(name: str, fit: str, folder: Path) -> Measure:
    return process(name, ["-c", SCRIPT.format(fit=fit)], folder)


def save_models(folder: Path) -> None:
    fit = f"pca {TABLE} --transform logcpm -o fitted"
    pickling = PCA + "import pickle; pickle.dump(model, open('model.pickle', 'wb'))"
    for arguments in (["-m", "ordina", *fit.split()], ["-c", SCRIPT.format(fit=pickling)]):
        measure_process("fitting", [sys.executable, *arguments], folder=folder)


def command(name: str, size: str) -> None:
    line, sizes, library, fit = COMMANDS[name]
    with study(*sizes[size]) as folder:
        if name == "project":
            save_models(folder)
        ours = ordina(line, folder)
        peers = [script(f"pandas + {library} + one plot", fit, folder)] if fit else []
        title = "ordina {}, {:,} × {:,} TSV".format(name, *sizes[size])
        show(f"{title}, whole process", ours, peers)
        show(f"{title}, first run", first_run(line, folder), peers)


def figures(format: str) -> None:
    with study(*SIZES["usual"]) as folder:
        lines = FILTERED_PCA + SEVEN_FIGURES.replace("FORMAT", format)
        show(
            "ordina explore --figures {}, {:,} × {:,} TSV".format(format, *SIZES["usual"]),
            ordina(f"explore {TABLE} --figures {format}", folder),
            [script("pandas + scikit-learn + seven plots", lines, folder)],
        )


def demos() -> None:
    with tempfile.TemporaryDirectory() as name:
        for line in ("demo nci60", "demo hmp", "demo fluoride"):
            show(f"ordina {line}", ordina(line, Path(name)), [])
            show(f"ordina {line}, first run", first_run(line, Path(name)), [])


def start_up() -> None:
    show("import ordina", process("ordina", ["-c", "import ordina"]), [])
    show("ordina --help", process("ordina", ["-m", "ordina", "--help"]), [])


def scores_file() -> None:
    import pyarrow
    from pyarrow import csv

    from ordina.workflow.tables import write_tsv

    values = np.random.default_rng(0).normal(size=(1_000_000, 50))
    scores = pd.DataFrame(values, [f"cell{i}" for i in range(len(values))], copy=False)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "scores.tsv"), Path(folder, "scores.csv")
        show(
            "scores.tsv, 1,000,000 × 50",
            measure("ordina", lambda: write_tsv(scores, ours, "sample"), repeats=1),
            [measure("Arrow", lambda: csv.write_csv(pyarrow.table(scores), theirs), repeats=1)],
        )


CASES = {
    **{
        name if size == "usual" else f"{name}-{size}": partial(command, name, size)
        for name in COMMANDS
        for size in SIZES
    },
    **{f"figures-{format}": partial(figures, format) for format in ("png", "svg", "pdf")},
    "demo": demos,
    "start-up": start_up,
    "scores-file": scores_file,
}
