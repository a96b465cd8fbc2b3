"""Every option, declared once. Each has the name of the keyword that it sets."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ordina.workflow.kinds import KINDS

FITS = ("explore", "pca", "ca", "kpca", "nlpca", "pcoa", "mds")
_ON_FILES = (*FITS, "project")
_ANALYSES = (*FITS, "demo")
_ALL = (*FITS, "project", "demo")


@dataclass(frozen=True)
class Option:
    keyword: str
    metavar: str | None
    """None for a flag."""
    help: str
    type: Callable[[str], Any] = str
    repeats: bool = False
    only: tuple[str, ...] = _ALL
    alias: str | None = None


@dataclass(frozen=True)
class Group:
    title: str
    commands: tuple[str, ...]
    field: str | None
    """The dict of the job that gathers these options; None where each is a field of its own."""
    options: tuple[Option, ...]


def whole(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"must be a whole number of at least {least}, not {text!r}")
        return int(text)

    return parse


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ArgumentTypeError(f"cannot be {text!r}; choose one of: {', '.join(choices)}")
        return text.lower()

    return parse


def column_type(text: str) -> tuple[str, str]:
    column, _, name = text.rpartition("=")
    if not column:
        raise ArgumentTypeError(f"must be COLUMN=TYPE, such as batch=category, not {text!r}")
    return column, one_of("category", "number", "date", "id", "data")(name)


# fmt: off
_READING = (
    Option("metadata", "FILE", "the sample sheet, joined by id", alias="--metadata"),
    Option("samples", "rows|columns", "where the file has its samples", one_of("rows", "columns")),
    Option("feature_metadata", "FILE", "gene names or taxonomy, joined by feature id"),
    Option("types", "COLUMN=TYPE", "take a column as category, number, date or id; data keeps it "
           "in the table", column_type, repeats=True),
    Option("rank", "NAME", "the taxonomic rank of a MetaPhlAn table"),
    Option("layer", "NAME", "the matrix to take from a file that holds several"),
    Option("sheet", "NAME", "the sheet of an .xlsx file"),
    Option("memory", "SIZE", "the working budget (default: 1GB); a large table stays on disk"),
)
_PREPARING = (
    Option("where", "COLUMN=VALUE", "keep these samples; also !=, <, <=, >, >=", repeats=True),
    Option("exclude", "ID", "drop this sample", repeats=True),
    Option("zeros", "missing", "take every zero as a missing value"),
    Option("filter", "RULE", "empty, prevalence=N, count=C:N, abundance=SHARE, present=SHARE, "
           "maf=SHARE or depth=TOTAL", repeats=True),
    Option("normalize", "NAME", "total, total=N, median-total, median-ratio or tmm"),
    Option("transform", "NAME", "log2, log2+1, log1p, logcpm, relative, hellinger, clr or rclr"),
    Option("fill", "NAME", "missing values: low-rank (default), mean, median or half-minimum"),
    Option("top", "N", "keep the N most variable features", whole(1)),
    Option("adjust", "COLUMN|PC1|N", "take out a column, a component, or the first N components",
           repeats=True),
    Option("protect", "COLUMN", "keep this column's effect when adjusting", repeats=True),
    Option("transpose", None, "analyse the features instead of the samples"),
    Option("scale", None, "convert each feature to z-scores"),
    Option("scaling", "NAME", "z-score, pareto or genotype"),
)
_BY_DISTANCE = ("pcoa", "mds")
_METHOD = (
    Option("n_components", "N", "the number of axes (default: 10; 2 for mds and nlpca)", whole(1),
           alias="--components"),
    Option("kind", "NAME", f"what the values are: {', '.join(KINDS)}", one_of(*KINDS),
           only=("explore", "demo")),
    Option("distance", "NAME", "braycurtis, jaccard, ruzicka, hellinger, aitchison, euclidean, "
           "manhattan, correlation, cosine, unweighted-unifrac, weighted-unifrac or "
           "normalized-unifrac (default: one that suits the data)", only=_BY_DISTANCE),
    Option("tree", "FILE", "the tree for UniFrac: Newick or .qza", only=_BY_DISTANCE),
    Option("pseudocount", "X", "added for the Aitchison distance", float, only=_BY_DISTANCE),
    Option("correction", "NAME", "for negative eigenvalues: lingoes or cailliez", only=("pcoa",)),
    Option("stress", "NAME", "nonmetric (default), metric, sammon or sstress", only=("mds",)),
    Option("starts", "N", "starts to try; the first is PCoA", whole(1), only=("mds",)),
    Option("kernel", "NAME", "rbf (default), polynomial, linear, cosine, sigmoid or precomputed",
           only=("kpca",)),
    Option("gamma", "X", "the kernel's scale (default: from the data)", float, only=("kpca",)),
    Option("degree", "N", "of the polynomial kernel (default: 3)", whole(1), only=("kpca",)),
    Option("coef0", "X", "the kernel's constant (default: 1)", float, only=("kpca",)),
    Option("hidden", "N", "units in each hidden layer (default: 12)", whole(1), only=("nlpca",)),
    Option("landmarks", "N", "approximate the axes from N samples, where n × n will not fit",
           whole(2), only=("kpca", *_BY_DISTANCE)),
    Option("tol", "X", "tighten the bound of 1e-5 on an iterative solver's residual", float,
           only=("explore", "pca", "ca", "kpca", "pcoa")),
    Option("seed", "N", "for whatever is random (default: 0)", whole(0)),
)
_RUNNING = (
    Option("out", "DIR", "the output folder (default: NAME-COMMAND, here)", alias="--out"),
    Option("subject", "COLUMN", "who was sampled, in a paired or repeated design", only=_ANALYSES),
    Option("figures", "png|svg|pdf", "also write the plots as files", one_of("png", "svg", "pdf")),
    Option("threads", "N", "use no more than N cores", whole(1)),
    Option("scheduler", "ADDRESS", "run on this Dask cluster", only=_ON_FILES),
)
# fmt: on

GROUPS = (
    Group("reading", _ON_FILES, "reading", _READING),
    Group("preparation, in this order", _ANALYSES, "options", _PREPARING),
    Group("method", _ANALYSES, "options", _METHOD),
    Group("output", _ALL, None, _RUNNING),
)
