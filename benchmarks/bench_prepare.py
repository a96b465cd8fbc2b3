"""Each step of a preparation on simulated tables of three sizes, beside the usual Python way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, csr_matrix

from harness import measure, show
from ordina import Table, matlab
from ordina.prepare import prepare


@dataclass(frozen=True)
class Step:
    title: str
    make: Callable[[int, int], Any]
    shapes: tuple[tuple[int, int], ...]
    """Small, usual and ten times that."""
    options: dict[str, Any]
    peer: str
    rival: Callable[[Any], Any]

    def ours(self, data: Any) -> Any:
        return prepare(data, **self.options)

    def __call__(self) -> None:
        self.rival(self.make(*self.shapes[0]))  # loads the peer
        for n, p in self.shapes:
            data = self.make(n, p)
            ours, peer = (
                measure(name, partial(job, data), repeats=50, budget=2)
                for name, job in (("ordina", self.ours), (self.peer, self.rival))
            )
            show(f"{self.title}, {n:,} × {p:,}", ours, [peer])


def read_counts(n, p):
    random = np.random.default_rng(0)
    rates = random.lognormal(0, 0.4, (n, 1)) * random.lognormal(3, 2, p)
    counts = random.poisson(rates * random.gamma(5, 0.2, (n, p)))
    return pd.DataFrame(counts).add_prefix("gene").add_prefix("sample", axis=0)


def cell_counts(n, p):
    random = np.random.default_rng(0)
    lengths = random.lognormal(np.log(p / 12), 0.4, n).astype(int) + 1
    weights = random.lognormal(0, 1.5, p)
    genes = random.choice(p, lengths.sum(), p=weights / weights.sum()).astype(np.int32)
    ends = np.append(0, lengths.cumsum()).astype(np.int32)
    counts = csr_array((np.ones(len(genes), np.float32), genes, ends), shape=(n, p))
    counts.sum_duplicates()
    return counts


def intensities(n, p):
    """Logs with a power-law signal, and noise with an SD of 0.5."""
    random = np.random.default_rng(0)
    signal = (random.normal(size=(n, 30)) / np.arange(1, 31)) @ random.normal(size=(30, p))
    return random.normal(25, 2, p) + signal + 0.5 * random.normal(size=(n, p))


def with_gaps(n, p):
    return np.where(np.random.default_rng(1).random((n, p)) < 0.15, np.nan, intensities(n, p))


def in_batches(n, p):
    sheet = pd.DataFrame({"batch": np.resize(list("abc"), n), "diet": np.resize(list("xy"), n)})
    return Table(intensities(n, p), metadata=sheet)


def with_text_columns(n, p):
    return read_counts(n, p).assign(site=np.resize(["gut", "skin"], n))


def logcpm(counts):
    kept = counts.loc[:, (counts >= 10).sum() >= 2]
    return np.log2(kept.div(kept.sum(axis=1), axis=0) * 1e6 + 1)


def median_ratio(counts):
    """As PyDESeq2's deseq2_norm does it."""
    with np.errstate(divide="ignore"):
        logs = np.log(counts.to_numpy())
    means = logs.mean(axis=0)
    shared = np.isfinite(means)
    return counts / np.exp(np.median(logs[:, shared] - means[shared], axis=1))[:, None]


def tmm(counts):
    """edgeR's calcNormFactors, in NumPy and SciPy."""
    from scipy.stats import rankdata

    x = counts.to_numpy(float)
    shares = x / x.sum(axis=1, keepdims=True)
    quartiles = np.quantile(shares, 0.75, axis=1)
    typical, factors = np.abs(quartiles - quartiles.mean()).argmin(), []
    for row in range(len(x)):
        pair = np.ix_([row, typical], (x[row] > 0) & (x[typical] > 0))
        logs, weights = np.log2(shares[pair]), 1 / ((1 - shares[pair]) / x[pair]).sum(axis=0)
        ranks = rankdata([logs[0] - logs[1], logs.sum(axis=0)], axis=1) / logs.shape[1]
        kept = (np.abs(ranks - 0.5) <= [[0.2], [0.45]]).all(axis=0)
        factors.append(2 ** np.average((logs[0] - logs[1])[kept], weights=weights[kept]))
    return shares / np.array(factors)[:, None]


def composition(name, counts):
    from skbio.stats import composition

    return getattr(composition, name)(counts.toarray().astype(float) + (name == "clr"))


def normalized_cells(counts):
    import scanpy

    data = scanpy.AnnData(csr_matrix(counts, copy=True))
    scanpy.pp.filter_genes(data, min_cells=3)
    scanpy.pp.normalize_total(data)
    scanpy.pp.log1p(data)


def imputed(name, table, **options):
    from sklearn import impute
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401

    return getattr(impute, name)(**options).fit_transform(table)


def residuals(table):
    design = pd.get_dummies(table.metadata["batch"]).to_numpy(float)
    return table.values - design @ np.linalg.lstsq(design, table.values)[0]


def z_scores(table):
    from sklearn.preprocessing import StandardScaler

    return StandardScaler().fit_transform(table)


def low_rank_fill():
    """The two fills differ, so each is shown with its error."""
    peers = [("KNNImputer", PROTEINS), ("IterativeImputer", RATINGS)]
    imputed("KNNImputer", with_gaps(5, 5))  # loads the peers
    for peer, n, p in [(peer, *shape) for peer, shapes in peers for shape in shapes]:
        truth, table = intensities(n, p), with_gaps(n, p)
        ours = measure("ordina", lambda table=table: prepare(table).table.values)
        show(
            f"Default fill, {n:,} × {p:,}, 15% missing (the noise alone is an error of 0.5)",
            ours,
            [measure(f"scikit-learn {peer}", partial(imputed, peer, table))],
            lambda filled, x=truth, gaps=np.isnan(table): np.std((filled - x)[gaps]),  # noqa: B008
        )


def matlab_pca():
    from sklearn.decomposition import PCA

    table = np.log1p(read_counts(230, 19_000).to_numpy())
    peer = measure("scikit-learn full", lambda: PCA(svd_solver="full").fit_transform(table))
    ours = measure("ordina", lambda: matlab.pca(table))
    show("matlab.pca, 230 × 19,000, six outputs", ours, [peer])


GENES = ((12, 300), (210, 21_000), (2_100, 21_000))
TAXA = ((20, 300), (500, 10_000), (5_000, 10_000))
CELLS = ((200, 500), (9_000, 14_000), (90_000, 14_000))
PROTEINS = ((12, 300), (120, 6_000), (1_200, 6_000))
RATINGS = ((150, 4), (40_000, 30), (400_000, 30))

CASES = {
    "frame": Step(
        "A DataFrame with a text column",
        with_text_columns,
        GENES,
        {},
        "pandas",
        lambda frame: frame.select_dtypes("number").to_numpy(float),
    ),
    "logcpm": Step(
        "Count filter and log-CPM",
        read_counts,
        GENES,
        {"filter": "count=10:2", "transform": "logcpm"},
        "pandas",
        logcpm,
    ),
    "log2": Step(
        "log2(x + 1)",
        read_counts,
        GENES,
        {"transform": "log2+1"},
        "pandas",
        lambda x: np.log2(x + 1),
    ),
    "hellinger": Step(
        "Hellinger transform",
        read_counts,
        GENES,
        {"transform": "hellinger"},
        "pandas",
        lambda counts: np.sqrt(counts.div(counts.sum(axis=1), axis=0)),
    ),
    "ratio": Step(
        "Median-ratio", read_counts, GENES, {"normalize": "median-ratio"}, "NumPy", median_ratio
    ),
    "tmm": Step("TMM", read_counts, GENES, {"normalize": "tmm"}, "NumPy and SciPy", tmm),
    "clr": Step(
        "CLR, sparse",
        cell_counts,
        TAXA,
        {"transform": "clr"},
        "scikit-bio",
        partial(composition, "clr"),
    ),
    "rclr": Step(
        "Robust CLR, sparse",
        cell_counts,
        TAXA,
        {"transform": "rclr"},
        "scikit-bio",
        partial(composition, "rclr"),
    ),
    "cells": Step(
        "Gene filter, median total and log1p, sparse",
        cell_counts,
        CELLS,
        {"filter": "prevalence=3", "normalize": "median-total", "transform": "log1p"},
        "scanpy (float32)",
        normalized_cells,
    ),
    "mean": Step(
        "Mean fill",
        with_gaps,
        PROTEINS,
        {"fill": "mean"},
        "scikit-learn",
        partial(imputed, "SimpleImputer"),
    ),
    "median": Step(
        "Median fill",
        with_gaps,
        PROTEINS,
        {"fill": "median"},
        "scikit-learn",
        partial(imputed, "SimpleImputer", strategy="median"),
    ),
    "minimum": Step(
        "Half-minimum fill",
        with_gaps,
        PROTEINS,
        {"fill": "half-minimum"},
        "NumPy",
        lambda table: np.where(np.isnan(table), np.nanmin(table, axis=0) / 2, table),
    ),
    "fill": low_rank_fill,
    "top": Step(
        "The 100 most variable features",
        intensities,
        GENES,
        {"top": 100},
        "NumPy",
        lambda table: table[:, np.argsort(-table.var(axis=0))[:100]],
    ),
    "adjust": Step("Batch removal", in_batches, GENES, {"adjust": "batch"}, "NumPy", residuals),
    "scale": Step("z-scores", intensities, GENES, {"scale": True}, "scikit-learn", z_scores),
    "where": Step(
        "A subset of the samples",
        in_batches,
        RATINGS,
        {"where": "diet=x"},
        "pandas",
        lambda table: (table.values[keep := table.metadata["diet"] == "x"], table.metadata[keep]),
    ),
    "matlab": matlab_pca,
}
