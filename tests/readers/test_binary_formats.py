"""The binary formats, from small files that their own libraries wrote."""

import gzip
import io
import json
import pickle
import zipfile

import anndata
import biom
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from bed_reader import to_bed
from scipy.io import mmwrite

import ordina
from ordina import InputError
from ordina.linalg.storage import Stream, is_sparse, to_dense

COUNTS = np.random.default_rng(0).poisson(0.8, (41, 23)).astype(np.float32)
CELLS, GENES = [f"c{i}" for i in range(41)], [f"g{j}" for j in range(23)]


def assert_counts(table, expected=COUNTS):
    np.testing.assert_array_equal(to_dense(table.values), expected)
    assert (list(table.samples), list(table.features)) == (CELLS, GENES[: expected.shape[1]])


def annotated(matrix):
    columns = {
        "kind": pd.Categorical([*"ab" * 20, None]),
        "depth": pd.array([None, *range(40)]),
        "passed": pd.array([None, *[True, False] * 20]),
        "tag": [f"é{i}" for i in range(41)],
    }
    obs = pd.DataFrame(columns, index=CELLS)
    return anndata.AnnData(matrix, obs, pd.DataFrame(index=GENES))


def write_10x(path, **storage):
    rows = sp.csr_array(COUNTS[:, ::-1].astype(np.int32))  # Cell Ranger's indices descend
    parts = {
        "data": rows.data,
        "indices": 22 - rows.indices.astype(np.int64),
        "indptr": rows.indptr,
    }
    kinds = ["Gene Expression"] * 20 + ["Antibody Capture"] * 3
    texts = {"barcodes": CELLS, "features/id": GENES, "features/name": GENES}
    parts |= {
        key: np.array(x, "S") for key, x in (texts | {"features/feature_type": kinds}).items()
    }
    with h5py.File(path, "w") as file:
        for key, part in parts.items():
            file.create_dataset(f"matrix/{key}", data=part, **storage)
    return path


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix, sp.csc_matrix])
@pytest.mark.parametrize("container", ["h5ad", "gzip", "zarr"])
@pytest.mark.filterwarnings("ignore:Writing zarr")
def test_anndata_loads_and_streams_alike(storage, container, tmp_path):
    data, path = annotated(storage(COUNTS)), tmp_path / "cells"
    if container == "zarr":
        data.write_zarr(path)
    else:
        data.write_h5ad(path, compression="gzip" if container == "gzip" else None)
    loaded, streamed = ordina.read(path), ordina.read(path, memory="2kB")
    assert is_sparse(loaded.values) == (storage is not np.asarray)
    assert isinstance(streamed.values, Stream) and len(streamed.values.pieces) > 4
    assert any("stays on disk" in note for note in streamed.notes)
    assert_counts(loaded)
    np.testing.assert_array_equal(to_dense(pickle.loads(pickle.dumps(streamed.values))), COUNTS)
    assert loaded.metadata["kind"].value_counts().to_dict() == {"a": 20, "b": 20}
    assert loaded.metadata.iloc[0].isna().tolist() == [False, True, True, False]
    assert loaded.metadata.iloc[1].tolist() == ["b", 0, "True", "é1"]


def test_anndata_layers(tmp_path):
    data = annotated(COUNTS)
    data.raw = data
    data = data[:, :5].copy()
    data.layers["twice"] = sp.csc_matrix(2 * data.X)
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    assert_counts(ordina.read(path, layer="raw"))
    assert_counts(ordina.read(path, layer="twice"), 2 * COUNTS[:, :5])
    assert ordina.read(path, samples="columns").shape == (5, 41)
    with pytest.raises(InputError, match="It has X, twice and raw"):
        ordina.read(path, layer="counts")


def test_bare_zarr_array(tmp_path):
    import zarr

    zarr.save(str(tmp_path / "x.zarr"), COUNTS)
    np.testing.assert_array_equal(
        to_dense(ordina.read(tmp_path / "x.zarr", memory=0).values), COUNTS
    )


@pytest.mark.parametrize(("key", "value"), [("indices", 23), ("indices", -1), ("indptr", 10**6)])
@pytest.mark.parametrize("memory", [None, 0])
def test_a_damaged_block_is_refused(key, value, memory, tmp_path):
    annotated(sp.csr_matrix(COUNTS)).write_h5ad(path := tmp_path / "cells.h5ad")
    with h5py.File(path, "r+") as file:
        file[f"X/{key}"][30] = value
    with pytest.raises(InputError, match="damaged"):
        to_dense(ordina.read(path, memory=memory).values)


def test_a_stream_notices_that_its_file_is_gone(tmp_path):
    table = ordina.read(path := write_10x(tmp_path / "x.h5"), memory=0)
    path.unlink()
    with pytest.raises(InputError, match="changed or moved"):
        to_dense(table.values)


@pytest.mark.parametrize("memory", [None, 0])
@pytest.mark.parametrize("storage", [{}, {"compression": "gzip", "shuffle": True, "chunks": (7,)}])
def test_10x_hdf5_keeps_one_feature_type(memory, storage, tmp_path):
    path = write_10x(tmp_path / "x.h5", **storage)
    assert_counts(ordina.read(path, memory=memory), COUNTS[:, :20])
    assert ordina.read(path, layer="antibody capture").shape == (41, 3)
    assert ordina.read(path, layer="all").values.has_sorted_indices


def test_10x_folder_with_prefixed_names(write, tmp_path):
    mmwrite(text := io.BytesIO(), sp.coo_array(COUNTS.T))
    matrix = write(gzip.compress(text.getvalue()), "run/GSM1_matrix.mtx.gz")
    write("".join(f"{gene}\t{gene.upper()}\n" for gene in GENES), "run/GSM1_genes.tsv")
    with pytest.raises(InputError, match=r"needs GSM1_barcodes\.tsv"):
        ordina.read(matrix)
    write("\n".join(CELLS), "run/GSM1_barcodes.tsv")
    assert_counts(table := ordina.read(tmp_path))
    assert table.feature_names.iloc[0] == "G0"
    write(gzip.compress(text.getvalue()[:-50]), "run/GSM1_matrix.mtx.gz")
    with pytest.raises(InputError, match="truncated"):
        ordina.read(matrix)


@pytest.mark.parametrize("memory", [None, 0])
def test_plink_agrees_with_bed_reader(memory, tmp_path):
    genotypes = np.where(COUNTS > 2, np.nan, COUNTS)
    to_bed(path := tmp_path / "x.bed", genotypes, {"iid": CELLS, "sid": GENES}, count_A1=True)
    table = ordina.read(path, memory=memory)
    assert_counts(table, genotypes)
    assert table.count_missing() == (COUNTS > 2).sum()
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match="41 samples and 23 variants"):
        ordina.read(path)


def test_biom_in_every_form(write, tmp_path):
    taxa = [{"taxonomy": ["k__Bacteria", f"g__G{j}", "s__"]} for j in range(23)]
    table = biom.Table(COUNTS.T, GENES, CELLS, taxa, [{"site": "gut"}] * 41)
    with h5py.File(tmp_path / "x.biom", "w") as file:
        table.to_hdf5(file, "test")
    sparse = json.loads(table.to_json("test"))
    dense = sparse | {"matrix_type": "dense", "data": COUNTS.T.tolist()}
    with zipfile.ZipFile(tmp_path / "x.qza", "w") as artifact:
        artifact.writestr("0a/metadata.yaml", "type: FeatureTable[Frequency]\n")
        artifact.write(tmp_path / "x.biom", "0a/data/feature-table.biom")
    texts = [write(json.dumps(sparse), "s"), write(json.dumps(dense, indent=1), "d")]
    packed = write(gzip.compress((tmp_path / "x.biom").read_bytes()), "x.biom.gz")
    for path in [tmp_path / "x.biom", tmp_path / "x.qza", packed, *texts]:
        assert_counts(found := ordina.read(path))
        assert (found.feature_names.iloc[3], found.metadata["site"].iloc[0]) == ("G3", "gut")
    with pytest.raises(InputError, match=r"FeatureTable\[Frequency\], which holds no tree"):
        ordina.read_tree(tmp_path / "x.qza")


@pytest.mark.parametrize("as_index", [True, False])
def test_parquet(as_index, tmp_path):
    frame = pd.DataFrame(COUNTS, pd.Index(CELLS, name="cell"), GENES).assign(site="gut")
    (frame if as_index else frame.reset_index()).to_parquet(tmp_path / "x.parquet")
    assert_counts(table := ordina.read(tmp_path / "x.parquet"))
    assert list(table.metadata) == ["site"]
    assert list(ordina.read_metadata(tmp_path / "x.parquet").index) == CELLS


def test_parquet_of_presence_and_absence(tmp_path):
    frame = pd.DataFrame({"oak": [True, False], "ash": [True, True]}, ["north", "south"])
    frame.to_parquet(tmp_path / "plots")
    assert ordina.read(tmp_path / "plots").values.tolist() == [[1, 1], [0, 1]]
