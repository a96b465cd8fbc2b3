"""Telling samples and features from the numbers that programs and people put beside them."""

import numpy as np
import pandas as pd
import pytest

import ordina
from ordina import InputError

N = 80
SAMPLES = ["ctl1", "ctl2", "ctl3", "trt1", "trt2", "trt3"]


def counts(samples=SAMPLES):
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(4, 2, (N, 1)) * rng.gamma(9, 0.1, (N, len(samples))))
    return pd.DataFrame(values, pd.Index([f"g{i}" for i in range(N)], name="gene"), samples)


def noise(index, names):
    return pd.DataFrame(np.random.default_rng(1).random((len(index), len(names))), index, names)


def sheet(samples):
    return pd.DataFrame({"diet": np.resize(["lean", "fat"], len(samples))}, samples)


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "names",
    [
        ["baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"],
        ["logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "B"],
        ["Coverage [%]", "# Peptides", "# PSMs", "MW [kDa]", "calc. pI"],
        ["N.Sequences", "N.Proteotypic.Sequences"],
        ["mz", "rt", "npeaks", "KO", "WT"],
        ["txStart", "txEnd", "percentage_gene_gc_content"],
        ["mean", "sd"],
        ["ctl_mean", "trt_mean", "trt vs ctl log2FC", "trt_vs_ctl.padj"],
        ["RT"],
        ["Score"],
    ],
)
def test_what_describes_a_feature_is_no_sample(names, is_first, write):
    parts = [noise(counts().index, names), counts()]
    table = ordina.read(write(pd.concat(parts[:: 1 if is_first else -1], axis=1).to_csv()))
    assert list(table.samples) == SAMPLES and list(table.feature_metadata) == names


@pytest.mark.parametrize("name", ["RT", "Score", "Pos", "Start", "Brain"])
@pytest.mark.parametrize("place", [0, 3, 6])
@pytest.mark.parametrize("metadata", [None, sheet(SAMPLES)])
def test_a_sample_stays_whatever_its_name(name, place, metadata, write):
    samples = [*SAMPLES[:place], name, *SAMPLES[place:]]
    assert list(ordina.read(write(counts(samples).to_csv()), metadata).samples) == samples


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_word_that_the_sheet_lacks_is_judged_by_its_values(format, tmp_path):
    frame = counts().join(noise(counts().index, ["mappability", "Blank"]))
    getattr(frame, f"to_{format}")(tmp_path / "table")
    assert list(ordina.read(tmp_path / "table", sheet(SAMPLES)).samples) == [*SAMPLES, "Blank"]


@pytest.mark.parametrize("name", ["RT", "Score", "age", "mean"])
def test_any_name_can_be_one_of_a_few_features(name, write):
    frame = noise(pd.Index(list("abcdefgh"), name="id"), [name, "q1", "q2", "q3", "q4"])
    assert list(ordina.read(write(frame.to_csv())).features) == list(frame)


@pytest.mark.parametrize(
    ("prefix", "extra", "metadata"),
    [("g", "age", None), ("OTU", "salinity", None), ("g", "diet", sheet(SAMPLES))],
)
def test_what_describes_a_sample_is_no_feature(prefix, extra, metadata, write):
    frame = counts().T.set_axis([*(f"{prefix}{i}" for i in range(N - 1)), "Unassigned"], axis=1)
    path = write(frame.join(noise(SAMPLES, [extra])).rename_axis("sample").to_csv())
    table = ordina.read(path, metadata)
    assert list(table.features) == list(frame) and extra in table.metadata


def test_one_of_several_quantities_is_read(write):
    fpkm = counts() / 4
    path = write(fpkm.add_suffix("_FPKM").join(counts().add_suffix("_count")).to_csv())
    table = ordina.read(path, sheet(SAMPLES))
    assert list(table.samples) == SAMPLES and np.array_equal(table.values, counts().T)
    assert np.array_equal(ordina.read(path, layer="fpkm").values, fpkm.T)


@pytest.mark.parametrize(
    ("wanted", "other"),
    [
        ("{} MaxLFQ Intensity", "{} Spectral Count"),
        ("Abundance: {}", "Abundances Count: {}"),
        ("{}", "norm.{}"),
    ],
)
def test_a_column_outside_the_samples_families_is_no_sample(wanted, other, write):
    parts = [(counts() / 3).rename(columns=other.format), counts().rename(columns=wanted.format)]
    frame = pd.concat([noise(counts().index, ["Probability 1"]), *parts], axis=1)
    table = ordina.read(write(frame.to_csv(sep="\t")))
    assert list(table.samples) == SAMPLES and np.array_equal(table.values, counts().T)


def test_normal_tissue_is_no_normalised_copy(write):
    samples = ["p1", "p2", "p3", "p1_norm", "p2_norm", "p3_norm"]
    assert list(ordina.read(write(counts(samples).to_csv())).samples) == samples


def test_a_table_of_group_means_keeps_them(write):
    samples = ["liver_mean", "lung_mean", "heart_mean"]
    assert list(ordina.read(write(counts(samples).to_csv())).samples) == samples


@pytest.mark.parametrize(
    "design",
    [
        {"Mouse": np.repeat([1, 2, 3], 4), "Day": [0, 7, 14, 21] * 3},
        {"Site": np.repeat([11, 12, 13], 4), "Quadrat": [1, 2, 3, 4] * 3},
        {"X.1": range(1, 13), "X": range(1, 13)},
        {"Unnamed: 0.1": range(12), "Unnamed: 0": range(0, 24, 2)},
        {"FishID": [907, 12, 455, 31, 8, 77, 260, 14, 99, 5, 610, 42]},
        {"Date": 20240301 + np.arange(12) // 3},
    ],
)
def test_the_design_and_serial_numbers_are_no_measurements(design, write):
    measured = noise(range(12), ["iron", "zinc", "lead"])
    table = ordina.read(write(pd.DataFrame(design).join(measured).to_csv(index=False)))
    assert list(table.features) == list(measured) and np.array_equal(table.values, measured)


def test_counts_of_seeds_and_days_are_measurements(write):
    days = np.repeat([40, 41, 42, 43], [2, 12, 8, 2])
    frame = noise(range(24), ["height"]).assign(**{"Seed no.": range(990, 30, -40), "days": days})
    assert list(ordina.read(write(frame.to_csv(index=False))).features) == list(frame)


def test_detection_p_values_are_no_samples(write):
    frame = pd.concat([counts(), noise(counts().index, ["Detection Pval"] * 6)], axis=1)
    assert list(ordina.read(write(frame.to_csv())).samples) == SAMPLES


def test_humann_totals_are_not_counted_twice(write):
    rows = ["UNMAPPED", "UNINTEGRATED|g__A.s__a", "P1: x", "P1: x|g__A.s__a", "P2: y"]
    text = "# Pathway\ta_Abundance\tb_Abundance\n" + "".join(f"{row}\t1\t2\n" for row in rows)
    table = ordina.read(write(text), sheet(["a", "b"]))
    assert list(table.features) == ["P1: x", "P2: y"] and table.metadata.notna().all(axis=None)


@pytest.mark.parametrize("order", [["gene", "sample", "n"], ["sample", "gene", "n"]])
def test_long_form_is_refused(order, write):
    long = counts().reset_index().melt("gene", var_name="sample", value_name="n")
    with pytest.raises(InputError, match="long form"):
        ordina.read(write(long[order].to_csv(index=False)))


def test_a_sample_called_treatment_is_not_a_row_of_groups(write):
    frame = noise(["Treatment", "Control", "Sham"], ["a", "b", "c", "d"])
    assert list(ordina.read(write(frame.to_csv())).samples) == list(frame.index)


@pytest.mark.parametrize("names", [["mean", "std"], ["min", "max", "median"], [None], ["sum"]])
def test_rows_that_sum_up_the_others_are_dropped(names, write):
    frame = noise(pd.Index(list("abcdefgh"), name="id"), ["p", "q", "r"]) * 100
    summaries = frame.agg([name or "sum" for name in names]).round(2).set_axis(names)
    assert list(ordina.read(write(pd.concat([frame, summaries]).to_csv())).samples) == [*"abcdefgh"]


def test_a_sample_called_max_is_no_summary(write):
    frame = noise(["Ada", "Bo", "Cy", "Max"], ["p", "q", "r"])
    assert len(ordina.read(write(frame.to_csv())).samples) == 4


def test_a_second_table_at_the_side_is_not_read_into_the_first(write):
    text = "gene,a,b,,gene,c\ng1,1,2,,{},5\ng2,3,4,,{},6\n"
    assert list(ordina.read(write(text.format("g2", "g1"))).samples) == ["a", "b"]
    assert list(ordina.read(write(text.format("g1", "g2"))).samples) == ["a", "b", "c"]


def test_a_number_jotted_beside_the_table_is_no_sample(write):
    frame = counts().assign(**{"": [3.5] + [None] * (N - 1)})
    assert list(ordina.read(write(frame.to_csv())).samples) == SAMPLES


@pytest.mark.parametrize("is_its_own_sheet", [True, False])
def test_a_worksheet_of_samples_shows_where_they_are(is_its_own_sheet, tmp_path):
    path = tmp_path / "study.xlsx"
    with pd.ExcelWriter(path) as book:
        sheet(SAMPLES).to_excel(book, sheet_name="info", index_label="sample")
        counts().to_excel(book, sheet_name="values", index_label="name")
    table = ordina.read(path, path if is_its_own_sheet else None)
    assert list(table.samples) == SAMPLES and list(table.metadata) == ["diet"]


def test_a_blank_column_is_missing_values_unless_it_is_for_remarks(write):
    path = write("id,iron,zinc,lead,tin,notes\nx,1.5,,3,,\n")
    assert list(ordina.read(path).features) == ["iron", "zinc", "lead"]
    table = ordina.read(path, features=["iron", "zinc", "lead", "tin"])
    assert np.array_equal(table.values, [[1.5, np.nan, 3, np.nan]], equal_nan=True)


@pytest.mark.parametrize("group", ["FDR", "average_diet"])
def test_replicates_that_are_named_like_a_statistic_are_samples(group, write):
    samples = [f"{name}_{number}" for name in (group, "T1D") for number in (1, 2, 3)]
    assert list(ordina.read(write(counts(samples).to_csv())).samples) == samples


@pytest.mark.parametrize(
    ("names", "listed", "samples"),
    [
        ("a_count b_count c_count total_count a_tpm b_tpm", "", "a b c"),
        ("a_count b_count pool a_tpm b_tpm", "a b pool", "a b pool"),
        ("a_tpm b_tpm a b a_fpkm b_fpkm", "a b", "a b"),
        ("s1 s2 s3 s4_count s4_tpm", "", "s1 s2 s3 s4"),
    ],
)
def test_a_sample_that_lacks_a_second_quantity_stays(names, listed, samples, write):
    frame = counts(names.split())
    sheet = pd.DataFrame({"diet": "lean"}, listed.split()) if listed else None
    table = ordina.read(write(frame.to_csv()), sheet)
    assert list(table.samples) == samples.split()
    assert np.array_equal(table.values, frame.T[: len(table.samples)])


def test_unsorted_counts_and_hours_are_measurements_but_close_numbers_are_ids(write):
    order = np.random.default_rng(0).permutation(24)
    frame = noise(range(24), ["height"]).assign(hours=np.repeat([6, 7, 8], [6, 10, 8]))
    frame.insert(0, "Seed no.", 40 * order)
    assert list(ordina.read(write(frame.to_csv(index=False))).features) == list(frame)
    frame["Seed no."] = 100 + order
    assert list(ordina.read(write(frame.to_csv(index=False))).features) == ["height", "hours"]


def test_a_blank_column_between_blocks_starts_no_second_table(write):
    table = ordina.read(write("sample,a,b,,soil,c\ns1,1,2,,clay,5\ns2,3,4,,sand,6\ns3,3,4,,,7\n"))
    assert list(table.features) == ["a", "b", "c"]
    table = ordina.read(write("sample,a,b,,soil,c\ns1,1,2,,clay,5\ns2,3,4,,sand,6\ns3,3,4,,,\n"))
    assert list(table.features) == ["a", "b"]


@pytest.mark.parametrize("first", ["CM1", "NM"])
def test_a_sample_named_like_a_unit_is_no_corner(first, write):
    table = ordina.read(write(f"{first}\tb\tc\ng1\t1\t2\t3\ng2\t4\t5\t6\n"), samples="columns")
    assert list(table.samples) == [first, "b", "c"]
    assert ordina.read(write("cm-1,a,b,c\n400,1.5,2,3\n402,4,5,6\n")).shape == (3, 2)


def test_a_row_of_data_is_no_second_header(write):
    table = ordina.read(write("species,A,B,B,C\nmouse,0,0,7,2\nrat,1,2,3,4\ndog,5,6,7,9\n"))
    assert list(table.samples) == ["mouse", "rat", "dog"]


def test_long_runs_of_one_name_are_no_ids_in_a_tall_table(write):
    rows = "".join(f"n{i // 3},e{i},{i % 7},{i % 5}\n" for i in range(12_000))
    table = ordina.read(write("host,exon,a1,a2\n" + rows), samples="columns")
    assert list(table.features[:2]) == ["e0", "e1"]


def test_nitric_oxide_is_no_serial_number(write):
    text = "NO,NO2,O3\n{},2,3\n2,4,1\n3,9,9\n"
    assert list(ordina.read(write(text.format(1.5))).features) == ["NO", "NO2", "O3"]
    assert list(ordina.read(write(text.format(1))).features) == ["NO2", "O3"]
