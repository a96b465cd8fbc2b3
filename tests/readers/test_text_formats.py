"""The tables that particular programs write as text."""

import numpy as np
import pytest

import ordina
from ordina import InputError


def test_mothur_with_several_labels(write):
    path = write(
        "label\tGroup\tnumOtus\tOtu1\tOtu2\tOtu3\n"
        "unique\tA\t3\t1\t2\t3\t\nunique\tB\t3\t4\t5\t6\t\n0.03\tA\t2\t3\t3\t\n0.03\tB\t2\t9\t6\t\n"
    )
    assert ordina.read(path).values.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert ordina.read(path, layer="0.03").values.tolist() == [[3, 3], [9, 6]]


CLADES = ["k__B", "k__B|g__X", "k__B|g__X|s__X_a", "k__B|g__X|s__X_b", "k__B|g__X|s__X_b|t__SGB1"]


def profile(head, *columns):
    return head + "".join("\t".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


@pytest.mark.parametrize(
    "head",
    [
        "ID\tp\tq\n#SampleID\tMetaphlan2_Analysis\tMetaphlan2_Analysis\n",
        "#mpa_vJun23\nclade_name\tp\tq\nUNCLASSIFIED\t5\t5\n",
    ],
)
def test_merged_metaphlan(head, write):
    path = write(profile(head, CLADES, [100, 100, 60, 40, 40], [100, 100, 10, 90, 90]))
    table = ordina.read(path)
    assert (table.values.tolist(), list(table.samples)) == ([[60, 40], [10, 90]], ["p", "q"])
    assert (table.feature_names.tolist(), table.metadata) == (["X_a", "X_b"], None)
    assert ordina.read(path, rank="g").values.tolist() == [[100], [100]]
    with pytest.raises(InputError, match="no clade at the rank phylum"):
        ordina.read(path, rank="phylum")


def test_a_folder_of_metaphlan_profiles(write, tmp_path):
    head = "#mpa_v30\n#SampleID\tMetaphlan_Analysis\n"
    columns = "#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species\n"
    taxa = ["2", "2|8", "2|8|1", "2|8|5", "2|8|5|"]
    write(profile(head + columns, CLADES, taxa, [100, 100, 60, 40, 40], [""] * 5), "p.txt")
    write(profile("#SampleID\tMetaphlan2_Analysis\n", CLADES[:3], [100] * 3), "q.txt")
    table = ordina.read(tmp_path)
    assert (table.values.tolist(), list(table.samples)) == ([[60, 40], [100, 0]], ["p", "q"])


def test_a_folder_of_htseq_counts(write, tmp_path):
    write("A\t1\nB\t2\n__no_feature\t90\n__ambiguous\t9\n", "p.counts.gz")
    write("B\t4\nA\t3\n__no_feature\t80\n__ambiguous\t8\n", "q.counts")
    table = ordina.read(tmp_path, write("id,diet\np,x\nq,y\n", "sheet.csv"))
    assert (table.values.tolist(), table.format) == ([[1, 2], [3, 4]], "htseq")
    write("A\t3\n__no_feature\t80\n", "q.counts")
    with pytest.raises(InputError, match=r"same features \(B\)"):
        ordina.read(tmp_path)


def test_a_folder_of_salmon_runs(write, tmp_path):
    head = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
    for name, reads in {"p": 7.5, "q": 9}.items():
        write(f"{head}t1\t900\t750.2\t1\t{reads}\nt2\t500\t350\t2\t0\n", f"{name}/quant.sf")
    table = ordina.read(tmp_path)
    assert (table.values.tolist(), list(table.samples)) == ([[7.5, 0], [9, 0]], ["p", "q"])
    assert ordina.read(tmp_path, layer="TPM").values.tolist() == [[1, 2], [1, 2]]


def test_featurecounts_with_several_exons(write):
    table = ordina.read(
        write(
            "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tp\tq\n"
            "A\t1;1\t5;50\t20;90\t+;+\t57\t1\t2\n"
            "B\tX\t7\t99\t-\t93\t3\t4\nC\t2\t1\t9\t-\t9\t5\t6\n"
        )
    )
    assert (table.values.tolist(), table.format) == ([[1, 3, 5], [2, 4, 6]], "featurecounts")


def test_geo_aligns_characteristics_that_some_samples_lack(write):
    head = (
        '!Series_title\t"A 5" disk"\n!Sample_title\t"one"\t"two"\n'
        '!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
        '!Sample_characteristics_ch1\t"age: 5"\t"sex: F"\n'
        '!Sample_characteristics_ch1\t"sex: M"\t""\n'
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n'
    )
    rows, end = '"1_at"\t1\tnull\n"2_at"\t3\t4\n', "!series_matrix_table_end\n"
    table = ordina.read(write(head + rows + end))
    np.testing.assert_array_equal(table.values, [[1, 3], [np.nan, 4]])
    assert table.metadata["sex"].tolist() == ["M", "F"]
    with pytest.raises(InputError, match="cut short"):
        ordina.read(write(head + rows))
    with pytest.raises(InputError, match="supplementary"):
        ordina.read(series := write(head + end, "series.txt"))
    assert ordina.read(write("gene,two,one\nA,1,2\n"), series).metadata["sex"].tolist() == [
        "F",
        "M",
    ]


def test_gct_with_annotation_on_both_sides(write):
    text = "#1.3\n2\t2\t1\t1\nid\tlength\tp\tq\ndose\tna\t5\t-666\nA\t90\t1\t2\nB\t80\t3\tNaN\n"
    table = ordina.read(write(text))
    np.testing.assert_array_equal(table.values, [[1, 3], [2, np.nan]])
    np.testing.assert_array_equal(table.metadata["dose"], [5, np.nan])
    with pytest.raises(InputError, match="announces 2 features"):
        ordina.read(write(text.rpartition("B")[0]))


@pytest.mark.parametrize(
    ("columns", "samples"),
    [
        (["Intensity", "Intensity p", "Intensity q", "iBAQ peptides"], ["p", "q"]),
        (
            [f"Reporter intensity {x}" for x in ("1", "1 A", "1 B", "count 1 A")],
            ["1 A", "1 B"],
        ),
    ],
)
def test_maxquant_without_lfq(columns, samples, write):
    head = "\t".join(["Protein IDs", *columns, "Reverse"])
    table = ordina.read(
        write(f"{head}\nP1\t9\t4\t0\t1\t\nREV_2\t9\t1\t1\t1\t+\nP3\t9\t2\t3\t1\t\n")
    )
    np.testing.assert_array_equal(table.values, [[4, 2], [np.nan, 3]])
    assert list(table.samples) == samples


def test_a_folder_of_rsem_results(write):
    header = "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n"
    for sample, count in (("a", 5), ("b", 7)):
        rows = f"g1\tt1,t2\t900\t750.5\t{count}\t1.5\t2\ng2\tt3\t400\t250\t9.25\t3.5\t4\n"
        folder = write(header + rows, f"rsem/{sample}.genes.results").parent
    table = ordina.read(folder)
    assert list(table.samples) == ["a", "b"] and table.values.tolist() == [[5, 9.25], [7, 9.25]]
    assert ordina.read(folder, layer="TPM").values.tolist() == [[1.5, 3.5]] * 2


def test_a_folder_of_star_counts(write):
    counters = "N_unmapped\t9\t9\t9\nN_multimapping\t4\t4\t4\nN_noFeature\t5\t70\t8\n"
    for sample, count in (("a", 50), ("b", 70)):
        rows = f"g1\t{count}\t1\t{count - 1}\ng2\t12\t0\t12\n"
        folder = write(counters + rows, f"star/{sample}_ReadsPerGene.out.tab").parent
    table = ordina.read(folder)
    assert list(table.samples) == ["a", "b"] and table.values.tolist() == [[50, 12], [70, 12]]
    assert ordina.read(folder, layer="reverse").values.tolist() == [[49, 12], [69, 12]]
