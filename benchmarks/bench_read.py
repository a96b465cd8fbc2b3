"""Reading simulated files of three sizes, beside each format's usual Python readers."""

import gzip
import tempfile
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp
from pyarrow import csv

import ordina
from harness import measure, show

warnings.simplefilter("ignore")
Reader = Callable[[Path], object]


@dataclass(frozen=True)
class Format:
    title: str
    file: str
    write: Callable[..., object]
    """Takes the path and a shape."""
    shapes: tuple[tuple[int, ...], ...]
    """Small, usual and ten times that."""
    peers: dict[str, Reader]
    read: Reader = lambda path: ordina.read(path, memory="64GB")

    def __call__(self) -> None:
        readers = {"ordina": self.read, **self.peers}
        for shape in self.shapes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, self.file)
                self.write(path, *shape)
                for read in readers.values() if shape == self.shapes[0] else ():
                    read(path)  # loads the library
                ours, *peers = (
                    measure(name, partial(read, path), repeats=50, budget=2)
                    for name, read in readers.items()
                )
            show(f"{self.title}, {' × '.join(f'{side:,}' for side in shape)}", ours, peers)


def peer(name: str, **options: Any) -> dict[str, Reader]:
    """A library's reader by its dotted name. The library is loaded when the reader is used."""
    package, *members = name.split(".")

    def read(path: Path) -> object:
        function: Any = import_module(package)
        for member in members:
            function = getattr(function, member)
        return function(str(path), **options)

    return {", ".join([name, *filter(None, [options.get("engine")])]): read}


def by_pandas(**options: Any) -> dict[str, Reader]:
    options = {"sep": "\t", "index_col": 0, **options}
    return peer("pandas.read_csv", **options)


def names(prefix: str, n: int) -> list[str]:
    return [f"{prefix}{i:06}" for i in range(n)]


def counts(n_genes: int, n_samples: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    rates = rng.lognormal(3, 2, (n_genes, 1)) * rng.gamma(5, 0.2, (n_genes, n_samples))
    genes = pd.Index(names("ENSG", n_genes), name="id")
    return pd.DataFrame(rng.poisson(rates), genes, names("sample", n_samples))


def logs(n_genes: int, n_samples: int) -> pd.DataFrame:
    return np.log2(counts(n_genes, n_samples) + 1.5).round(4)


def sparse_counts(n: int, p: int, density: float = 0.05) -> sp.csr_array:
    rng = np.random.default_rng(0)
    size = int(n * p * density)
    places = np.sort(rng.integers(n, size=size)), (p * rng.random(size) ** 2).astype(int)
    cells = rng.geometric(0.5, size).astype(np.float32)
    return sp.csr_array((cells, tuple(side.astype(np.int32) for side in places)), shape=(n, p))


def as_text(frame: pd.DataFrame, delimiter: str = "\t", quoting: str = "none") -> bytes:
    sink, table = pa.BufferOutputStream(), pa.Table.from_pandas(frame.reset_index())
    options = csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style=quoting)
    csv.write_csv(table, sink, options)
    return delimiter.join(table.column_names).encode() + b"\n" + sink.getvalue().to_pybytes()


def write_counts(path: Path, n: int, p: int) -> None:
    path.write_bytes(as_text(counts(n, p)))


def write_wide(path: Path, n: int, p: int) -> None:
    path.write_bytes(as_text(counts(p, n).T.rename_axis("id")))


def write_gappy(path: Path, n: int, p: int) -> None:
    """As R's write.csv leaves decimals with gaps."""
    frame = logs(n, p).mask(np.random.default_rng(1).random((n, p)) < 0.1)
    text = as_text(frame, ",", "needed")
    path.write_bytes(text.replace(b",,", b",NA,").replace(b",,", b",NA,").replace(b",\n", b",NA\n"))


def write_gzipped(path: Path, n: int, p: int) -> None:
    path.write_bytes(gzip.compress(as_text(counts(n, p)), compresslevel=2))


def write_gct(path: Path, n: int, p: int) -> None:
    frame = logs(n, p).rename_axis("Name")
    frame.insert(0, "Description", names("gene ", n))
    path.write_bytes(f"#1.2\n{n}\t{p}\n".encode() + as_text(frame))


def write_geo(path: Path, n: int, p: int) -> None:
    frame = logs(n, p).rename_axis("ID_REF").set_axis(names("GSM", p), axis=1)
    lines = [["!Sample_geo_accession", *frame.columns], ["!series_matrix_table_begin"]]
    lines.insert(1, ["!Sample_characteristics_ch1", *(f"tissue: t{i % 3}" for i in range(p))])
    preamble = "".join("\t".join(line) + "\n" for line in lines).encode()
    path.write_bytes(preamble + as_text(frame, quoting="needed") + b"!series_matrix_table_end\n")


def write_maxquant(path: Path, n: int, p: int) -> None:
    kinds = ("Peptides ", "Intensity ", "LFQ intensity ")
    frame = pd.concat([(counts(n, p) * 1234).add_prefix(kind) for kind in kinds], axis=1)
    frame.insert(0, "Gene names", names("G", n))
    frame["Reverse"] = np.where(np.arange(n) % 50, "", "+")
    path.write_bytes(as_text(frame.rename_axis("Protein IDs")))


def write_mothur(path: Path, n: int, p: int) -> None:
    frame = pd.DataFrame(sparse_counts(n, p).toarray().astype(int), columns=names("Otu", p))
    labels = pd.DataFrame({"label": 0.03, "Group": names("S", n), "numOtus": p})
    path.write_bytes(as_text(labels.join(frame).set_index("label")))


def write_distances(path: Path, n: int) -> None:
    points = np.random.default_rng(0).random(n)
    square = np.abs(points[:, None] - points).round(8)
    path.write_bytes(as_text(pd.DataFrame(square, pd.Index(names("S", n), name=""), names("S", n))))


def write_sheet(path: Path, n: int) -> None:
    rng = np.random.default_rng(0)
    columns = {f"trait{i}": rng.choice(["gut", "skin", "oral"], n) for i in range(5)}
    columns |= {f"measure{i}": rng.normal(50, 9, n).round(1) for i in range(5)}
    path.write_bytes(as_text(pd.DataFrame(columns, pd.Index(names("S", n), name="sample"))))


def write_htseq(folder: Path, n: int, p: int) -> None:
    folder.mkdir()
    for sample, column in counts(n, p).items():
        rows = as_text(column.to_frame()).partition(b"\n")[2]
        (folder / f"{sample}.txt").write_bytes(rows + b"__no_feature\t10\n")


def read_htseq(folder: Path) -> object:
    files = sorted(folder.iterdir())
    return pd.concat([pd.read_csv(f, sep="\t", header=None, index_col=0) for f in files], axis=1)


def write_biom(path: Path, n: int, p: int) -> None:
    import biom
    import h5py

    table = biom.Table(sp.csr_matrix(sparse_counts(n, p, 0.02).T), names("OTU", p), names("S", n))
    if path.stem == "json":
        path.write_text(table.to_json("simulated"))
    else:
        with h5py.File(path, "w") as file:
            table.to_hdf5(file, "simulated")


def write_artifact(path: Path, n: int, p: int) -> None:
    write_biom(table := path.with_name("feature-table.biom"), n, p)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("uuid/metadata.yaml", "type: FeatureTable[Frequency]\n")
        archive.write(table, "uuid/data/feature-table.biom")


def read_artifact(path: Path) -> object:
    import biom

    with zipfile.ZipFile(path) as archive:
        return biom.load_table(archive.extract("uuid/data/feature-table.biom", path.parent))


def write_anndata(path: Path, n: int, p: int) -> None:
    import anndata

    rng = np.random.default_rng(0)
    obs = {"type": pd.Categorical(rng.choice(names("type", 9), n)), "mito": rng.random(n)}
    sheets = pd.DataFrame(obs, names("cell", n)), pd.DataFrame(index=names("ENSG", p))
    data = anndata.AnnData(sparse_counts(n, p), *sheets)
    (data.write_zarr if path.suffix == ".zarr" else data.write_h5ad)(path)


def write_10x_hdf5(path: Path, n: int, p: int) -> None:
    import h5py

    matrix, genes = sparse_counts(n, p), names("ENSG", p)
    parts = {"data": matrix.data.astype(np.int32), "indices": matrix.indices.astype(np.int64)}
    parts |= {"indptr": matrix.indptr, "shape": [p, n], "barcodes": np.array(names("c", n), "S")}
    labels = {"id": genes, "name": genes, "feature_type": ["Gene Expression"] * p}
    labels["genome"] = ["h"] * p
    parts |= {f"features/{key}": np.array(column, "S") for key, column in labels.items()}
    with h5py.File(path, "w") as file:
        for key, part in parts.items():
            layout = {"chunks": (min(len(part), 80_000),), "compression": 1, "shuffle": True}
            file.create_dataset(f"matrix/{key}", data=part, **layout)


def write_10x_folder(folder: Path, n: int, p: int) -> None:
    from scipy.io import mmwrite

    folder.mkdir()
    with gzip.open(folder / "matrix.mtx.gz", "wb", compresslevel=1) as file:
        mmwrite(file, sparse_counts(n, p).astype(int).T)
    features = [f"{gene}\t{gene}\tGene Expression" for gene in names("ENSG", p)]
    for name, lines in (("barcodes", names("cell", n)), ("features", features)):
        (folder / f"{name}.tsv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))


def write_plink(path: Path, n: int, p: int) -> None:
    from bed_reader import to_bed

    to_bed(path, np.random.default_rng(0).integers(3, size=(p, n), dtype=np.int8).T)


def read_plink(path: Path) -> object:
    from bed_reader import open_bed

    with open_bed(path) as bed:
        return bed.read(), bed.iid, bed.sid


def write_tree(path: Path, n_tips: int) -> None:
    rng, nodes = np.random.default_rng(0), names("OTU", n_tips)
    while len(nodes) > 1:
        pairs = zip(nodes[::2], nodes[1::2], rng.random(len(nodes)), strict=False)
        odd_one = nodes[len(nodes) // 2 * 2 :]
        nodes = [f"({a}:{x:.5f},{b}:{x / 2:.5f})" for a, b, x in pairs] + odd_one
    path.write_text(nodes[0] + ";")


GENES = ((150, 4), (22_000, 200), (220_000, 200))
FEW_SAMPLES = ((2_000, 6), (60_000, 12), (600_000, 12))
ARRAYS = ((500, 12), (22_000, 60), (22_000, 600))
TAXA = ((20, 300), (500, 10_000), (5_000, 10_000))
CELLS = ((200, 1_000), (8_000, 14_000), (80_000, 14_000))
PANDAS = by_pandas() | by_pandas(engine="pyarrow")

CASES = {
    "counts": Format("Text, counts", "t.tsv", write_counts, GENES, PANDAS),
    "narrow": Format("Text, few samples", "t.tsv", write_counts, FEW_SAMPLES, PANDAS),
    "wide": Format(
        "Text, samples in rows",
        "t.tsv",
        write_wide,
        ((12, 300), (200, 22_000), (2_000, 22_000)),
        PANDAS,
    ),
    "gappy": Format(
        "CSV from R, decimals with gaps",
        "t.csv",
        write_gappy,
        ((100, 10), (6_000, 120), (60_000, 120)),
        by_pandas(sep=",") | by_pandas(sep=",", engine="pyarrow"),
    ),
    "gzip": Format("Text, gzipped", "t.tsv.gz", write_gzipped, ARRAYS, PANDAS),
    "gct": Format("GCT", "t.gct", write_gct, ARRAYS, by_pandas(skiprows=2)),
    "geo": Format("GEO series matrix", "t.txt", write_geo, ARRAYS, by_pandas(comment="!")),
    "maxquant": Format(
        "MaxQuant", "t.txt", write_maxquant, ((300, 6), (6_000, 40), (6_000, 400)), PANDAS
    ),
    "mothur": Format("mothur", "t.shared", write_mothur, TAXA, by_pandas(index_col=1)),
    "distances": Format(
        "Distance matrix",
        "t.tsv",
        write_distances,
        ((30,), (1_000,), (3_200,)),
        by_pandas() | peer("skbio.DistanceMatrix.read"),
    ),
    "sheet": Format(
        "Sample sheet of 10 columns",
        "t.tsv",
        write_sheet,
        ((24,), (5_000,), (50_000,)),
        PANDAS,
        ordina.read_metadata,
    ),
    "htseq": Format(
        "Folder of HTSeq files",
        "counts",
        write_htseq,
        ((500, 4), (60_000, 12), (60_000, 120)),
        {"pandas.read_csv and concat": read_htseq},
    ),
    "xlsx": Format(
        "xlsx",
        "t.xlsx",
        lambda path, n, p: logs(n, p).to_excel(path),
        ((150, 4), (2_000, 50), (20_000, 50)),
        peer("pandas.read_excel", index_col=0, engine="calamine"),
    ),
    "parquet": Format(
        "Parquet",
        "t.parquet",
        lambda path, n, p: counts(n, p).to_parquet(path),
        GENES,
        peer("pandas.read_parquet"),
    ),
    "biom": Format("BIOM, HDF5", "hdf5.biom", write_biom, TAXA, peer("biom.load_table")),
    "json": Format("BIOM, JSON", "json.biom", write_biom, TAXA, peer("biom.load_table")),
    "qza": Format("QIIME 2", "t.qza", write_artifact, TAXA, {"zipfile and biom": read_artifact}),
    "h5ad": Format("h5ad", "t.h5ad", write_anndata, CELLS, peer("anndata.read_h5ad")),
    "zarr": Format("AnnData Zarr", "t.zarr", write_anndata, CELLS, peer("anndata.read_zarr")),
    "h5": Format("10x .h5", "t.h5", write_10x_hdf5, CELLS, peer("scanpy.read_10x_h5")),
    "mtx": Format("10x folder", "cells", write_10x_folder, CELLS, peer("scanpy.read_10x_mtx")),
    "plink": Format(
        "PLINK",
        "t.bed",
        write_plink,
        ((50, 1_000), (1_001, 40_000), (1_001, 400_000)),
        {"bed_reader": read_plink},
    ),
    "newick": Format(
        "Newick tips",
        "t.nwk",
        write_tree,
        ((200,), (20_000,), (200_000,)),
        peer("skbio.TreeNode.read"),
        ordina.read_tree,
    ),
}
