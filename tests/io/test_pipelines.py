"""The folders and Matrix Market files of Cell Ranger, STARsolo, kb-python, alevin-fry, Parse and BD."""

import gzip
import json
import shutil
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from explorer.data.load import load
from explorer.data.summary import summary
from explorer.errors import AmbiguousMatrix, InputError
from tests.data.files import GENES, barcodes, counts, dense, write_mtx

VALUES, CELLS = counts().astype(int), barcodes(30)
IDS = [f"ENSG{number:011}" for number in range(8)]


def write(folder, files):
    """Arrays as Matrix Market, and lists as lines."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if isinstance(content, np.ndarray):
            scipy.io.mmwrite(folder / name, sparse.coo_array(content), symmetry="general")
        else:
            (folder / name).write_text("\n".join(content) + "\n")
    return folder


def assert_holds(dataset, values, cells=CELLS):
    np.testing.assert_array_equal(dense(dataset), values)
    assert dataset.cell_ids.tolist() == cells


def test_awkward_stores_have_their_expected_values(public_data):
    files = json.loads((public_data / "awkward/expected.json").read_text())
    stores = {name: facts for name, facts in files.items() if not name.endswith((".csv", ".tsv", ".st"))}
    assert len(stores) >= 14
    for name, expected in stores.items():
        found = summary(load(public_data / "awkward" / name))
        assert {key: found[key] for key in expected} == expected, name


@pytest.mark.parametrize("packed", [False, True])
def test_starsolo_gives_gene_and_offers_the_rest(packed, tmp_path):
    top = tmp_path / "Solo.out"
    for number, folder in enumerate(["Gene", "GeneFull_Ex50pAS", "SJ"], 1):
        write_mtx(top / folder / "filtered", number * VALUES[: 9 + number], CELLS[: 9 + number])
        write(write_mtx(top / folder / "raw", number * VALUES, CELLS), {"UniqueAndMult-EM.mtx": VALUES.T * 7})
    write(write_mtx(top / "Velocyto/raw", VALUES, CELLS), {"unspliced.mtx": VALUES.T * 5})
    (top / "Velocyto/raw/matrix.mtx").rename(top / "Velocyto/raw/spliced.mtx")
    path = shutil.make_archive(top, "gztar", tmp_path, "Solo.out") if packed else top
    dataset = load(path)
    assert_holds(dataset, VALUES[:10], CELLS[:10])
    assert dataset.matrices[:3] == ("Gene", "Gene/raw", "GeneFull_Ex50pAS") and dataset.matrix == "Gene"
    assert_holds(load(path, matrix="GeneFull_Ex50pAS"), 2 * VALUES[:11], CELLS[:11])
    for matrix, factor in {"raw": 1, "unspliced": 5, "Gene/UniqueAndMult-EM": 7}.items():
        assert load(path, matrix=matrix).stats.counts.sum() == factor * VALUES.sum()
    with pytest.raises(InputError, match=r"no matrix 'SJ'. Choose one of: Gene, "):
        load(path, matrix="SJ")


def test_several_runs_are_joined_once_each(tmp_path):
    for run, rows in (("a", slice(10)), ("b", slice(10, 30))):
        for factor, folder in enumerate(["Gene", "GeneFull"], 1):
            write_mtx(tmp_path / f"{run}_Solo.out" / folder / "filtered", factor * VALUES[rows], CELLS[rows])
    assert load(tmp_path).source.files == ("a_Solo.out", "b_Solo.out")
    assert_holds(load(tmp_path, matrix="GeneFull"), 2 * VALUES)


def test_a_sample_may_be_named_like_a_pipelines_folder(tmp_path):
    write_mtx(tmp_path / "AB/filtered", VALUES[:10], CELLS[:10])
    write_mtx(tmp_path / "SJ/filtered", VALUES[10:], CELLS[10:])
    assert_holds(load(tmp_path), VALUES)


def test_a_named_matrix_is_the_default_of_its_folder(tmp_path):
    files = {
        "spliced.mtx": VALUES.T,
        "unspliced.mtx": 2 * VALUES.T,
        "barcodes.tsv": CELLS,
        "genes.tsv": GENES,
    }
    write(tmp_path, files)
    assert_holds(load(tmp_path / "unspliced.mtx"), 2 * VALUES)
    for path in (tmp_path, tmp_path / "barcodes.tsv"):
        assert_holds(load(path), VALUES)


@pytest.mark.parametrize("pool", ["multi/count/raw_feature_bc_matrix", "filtered_feature_bc_matrix"])
def test_cell_ranger_multi_gives_its_samples(pool, tmp_path):
    outs = tmp_path / "run/outs"
    write_mtx(outs / pool, VALUES, CELLS)
    write_mtx(tmp_path / "run/SC_MULTI_CS/fork0/files/matrix", VALUES, CELLS)
    for name, rows in (("A", slice(10)), ("B", slice(10, 25))):
        own = outs / "per_sample_outs" / name / "count"
        write_mtx(own / "sample_filtered_feature_bc_matrix", VALUES[rows], CELLS[rows])
        write_mtx(own / "sample_raw_feature_bc_matrix", VALUES, CELLS)
    for path in (tmp_path, outs, outs / "per_sample_outs"):
        assert_holds(dataset := load(path), VALUES[:25], CELLS[:25])
        assert dataset.source.files == ("A", "B")


def test_an_aggregate_beside_other_samples_is_asked_about(tmp_path):
    write_mtx(tmp_path / "both/outs/count/filtered_feature_bc_matrix", VALUES, CELLS)
    write(tmp_path / "both/outs", {"aggregation.csv": ["sample_id,molecule_h5"]})
    assert_holds(load(tmp_path), VALUES)
    write_mtx(tmp_path / "one/outs/filtered_feature_bc_matrix", VALUES[:9], CELLS[:9])
    with pytest.raises(AmbiguousMatrix, match=r"aggr \(both/outs/\) beside other") as question:
        load(tmp_path)
    for choice, stop in zip(question.value.choices, (30, 9), strict=True):
        assert_holds(load(tmp_path, matrix=choice), VALUES[:stop], CELLS[:stop])


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("cells", "form"),
    [([f"01_02_{n:02}" for n in range(30)], "{}__s{}"), (CELLS, "s{1}_{0}"), (CELLS, "{:.16}-{}")],
)
def test_a_combined_output_is_preferred_to_its_libraries(cells, form, packed, tmp_path):
    top, combined = tmp_path / "run", [form.format(cells[n % 15], 1 + n // 15) for n in range(30)]
    write_mtx(top / "lib1/all-sample/DGE_filtered", VALUES[:15], cells[:15])
    write_mtx(top / "lib2/all-sample/DGE_filtered", VALUES[15:], cells[:15])
    write_mtx(top / "merged/all-sample/DGE_filtered", VALUES[:, ::-1], combined, GENES[::-1])
    dataset = load(shutil.make_archive(top, "zip", top) if packed else top)
    assert_holds(dataset, VALUES[:, ::-1], combined)
    assert "lib2 is not used: its cells are also in merged." in dataset.notes
    assert_holds(load(top, matrix="lib2"), VALUES[15:], cells[:15])


def test_samples_that_share_only_barcodes_or_only_counts_are_joined(tmp_path):
    others = barcodes(30, seed=1)
    for name, values, cells in (("a", VALUES, CELLS), ("b", VALUES[::-1], CELLS), ("c", VALUES, others)):
        write_mtx(tmp_path / name, values, cells)
    assert load(tmp_path).source.sizes == (30, 30, 30)


def test_matrices_that_share_some_cells_are_asked_about(tmp_path):
    write_mtx(tmp_path / "a", VALUES[:20], CELLS[:20])
    write_mtx(tmp_path / "b", VALUES[12:], CELLS[12:])
    with pytest.raises(AmbiguousMatrix, match="b has 8 cells that are also in a") as question:
        load(tmp_path)
    assert_holds(load(tmp_path, matrix=question.value.choices[1]), VALUES[12:], CELLS[12:])


@pytest.mark.parametrize("opened", ["", "filtered_gene_bc_matrices"])
def test_the_genomes_of_a_barnyard_are_put_side_by_side(opened, tmp_path):
    for genome, rows in (("hg19", [0, 1, 2]), ("mm10", [3, 1])):
        genes = [f"{genome}_{gene}" for gene in GENES]
        write_mtx(tmp_path / "raw_gene_bc_matrices" / genome, VALUES, CELLS, genes)
        write_mtx(tmp_path / "filtered_gene_bc_matrices" / genome, VALUES[rows], np.take(CELLS, rows), genes)
    expected = np.hstack([VALUES[:4] * [[1], [1], [1], [0]], VALUES[:4] * [[0], [1], [0], [1]]])
    assert_holds(load(tmp_path / opened), expected, CELLS[:4])


def test_kb_python_has_symbols_and_its_nac_parts_are_added_up(tmp_path):
    for stage, stop in (("unfiltered", 30), ("filtered", 8)):  # 8 x 8 does not show its orientation
        files = {"barcodes.txt": CELLS[:stop], "genes.txt": IDS, "genes.names.txt": GENES}
        files |= {
            f"{part}.mtx": n * VALUES[:stop] for n, part in enumerate(["mature", "nascent", "ambiguous"], 1)
        }
        write(tmp_path / f"counts_{stage}", {f"cells_x_genes.{name}": files[name] for name in files})
        write_mtx(tmp_path / f"counts_{stage}/cellranger_processed", VALUES, CELLS)
    assert_holds(dataset := load(tmp_path), 6 * VALUES[:8], CELLS[:8])
    assert (dataset.matrix, dataset.gene_names.tolist(), dataset.gene_ids.tolist()) == ("total", GENES, IDS)
    assert_holds(load(tmp_path, matrix="nascent"), 2 * VALUES[:8], CELLS[:8])
    assert_holds(load(tmp_path / "counts_unfiltered/cells_x_genes.mature.mtx"), VALUES)


@pytest.mark.parametrize("columns", [IDS, [name + end for end in ("", "-U", "-A") for name in IDS]])
def test_alevin_frys_usa_mode_adds_spliced_and_ambiguous(columns, tmp_path):
    usa = np.hstack([VALUES, 100 * VALUES, 120 * VALUES[::-1]])
    files = {"quants_mat.mtx": usa, "quants_mat_rows.txt": CELLS, "quants_mat_cols.txt": columns}
    write(tmp_path / "alevin", files)
    write(tmp_path, {"gene_id_to_name.tsv": list(map("{}\t{}".format, IDS, GENES, strict=True))[::-1]})
    assert_holds(dataset := load(tmp_path), VALUES + 120 * VALUES[::-1])
    packed = shutil.make_archive(tmp_path / "run", "zip", tmp_path)
    assert dataset.gene_names.tolist() == load(packed).gene_names.tolist() == GENES
    assert_holds(load(tmp_path, matrix="U+S+A"), 101 * VALUES + 120 * VALUES[::-1])


@pytest.mark.parametrize(("whole", "matrix"), [("all-sample", "count_matrix.mtx"), ("all-well", "DGE.mtx")])
def test_parse_gives_all_samples_once_with_their_annotations(whole, matrix, tmp_path):
    wells = [f"01_02_{number:02}" for number in range(30)]
    for folder, stop in (
        (f"{whole}/DGE_filtered", 20),
        (f"{whole}/DGE_unfiltered", 30),
        ("a/DGE_filtered", 9),
    ):
        cells = ["bc_wells,sample,tscp_count", *(f"{well},007,12" for well in wells[:stop])]
        genes = ["gene_id,gene_name,genome", *map("id{},{},hg38".format, range(8), GENES, strict=True)]
        write(tmp_path / folder, {matrix: VALUES[:stop], "cell_metadata.csv": cells, "all_genes.csv": genes})
    assert_holds(dataset := load(tmp_path), VALUES[:20], wells[:20])
    assert dataset.gene_names.tolist() == GENES and dataset.obs.iloc[0].tolist() == ["007", 12]


def test_bd_gives_its_filtered_rsec_counts_without_abseq(tmp_path):
    numbers = [str(number) for number in range(100, 130)]
    features = [f"{gene}\t{gene}\t{'AbSeq' if gene == 'NKG7' else 'mRNA'}" for gene in GENES]
    for factor, name in enumerate(["RSEC_MolsPerCell", "DBEC_MolsPerCell", "RSEC_MolsPerCell_Unfiltered"], 1):
        write(write_mtx(tmp_path / f"s_{name}_MEX", factor * VALUES, numbers), {"features.tsv": features})
    assert_holds(load(tmp_path), VALUES[:, :7], numbers)


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame({"gene_ids": IDS, "feature_types": "Gene Expression"}, GENES).to_csv(),
        pd.DataFrame({"genome": "hg38", "Symbol": GENES}, IDS).to_csv(),
        pd.DataFrame({"gene_name": GENES, "gene_id": IDS}).to_csv(index=False),
        pd.DataFrame({"gene_id": IDS, "gene_name": GENES}).to_csv(),
        pd.Series(GENES).to_csv(),
        pd.Series(GENES).to_csv(index=False),
        "\n".join(map("{}\t{}".format, GENES, IDS, strict=True)),
        "\n".join(map("{}|{}".format, IDS, GENES, strict=True)),
        "\n".join(f"{gene}\tGene Expression" for gene in GENES),
        '"x"\n' + "\n".join(map('"{}"\t"{}"'.format, range(1, 9), GENES, strict=True)),
    ],
    ids=range(10),
)
def test_symbols_are_found_in_any_column_of_a_gene_list(text, tmp_path):
    (write_mtx(tmp_path, VALUES, CELLS) / "features.tsv").write_text(text)
    assert load(tmp_path).gene_names.tolist() == GENES


def test_the_same_barcodes_with_corrected_counts_are_asked_about(tmp_path):
    write_mtx(tmp_path / "before", 3 * VALUES, CELLS)
    write_mtx(tmp_path / "soupx", np.maximum(3 * VALUES - 1, 0), CELLS)
    with pytest.raises(AmbiguousMatrix, match="soupx seems to hold the cells of before"):
        load(tmp_path)
    assert load([tmp_path / "before", tmp_path / "soupx"]).n_cells == 60


def test_expression_atlas_names_its_lists_after_the_matrix(tmp_path):
    files = {"mtx": VALUES.T, "mtx_rows": [f"{gene}\t{gene}" for gene in IDS], "mtx_cols": CELLS}
    write(tmp_path, {f"E-MTAB-1.aggregated_filtered_counts.{end}": files[end] for end in files})
    assert_holds(load(tmp_path), VALUES)


def test_unsigned_matrix_market(tmp_path):
    path = write_mtx(tmp_path, VALUES.astype(np.uint32), CELLS, ending=".gz") / "matrix.mtx.gz"
    assert b"unsigned-integer" in gzip.decompress(path.read_bytes())
    assert_holds(load(path), VALUES)


def test_damaged_lists_are_read_or_refused(tmp_path):
    rng = np.random.default_rng(0)
    files = {
        "count_matrix.mtx": VALUES,
        "cell_metadata.csv": ["bc_wells,sample", *(f"{cell},a" for cell in CELLS)],
        "all_genes.csv": [",gene_id,gene_name", *map("{},{},{}".format, range(8), IDS, GENES, strict=True)],
    }
    opened = 0
    for name in rng.choice(list(files), 120):
        text = bytearray((write(tmp_path, files) / name).read_bytes())
        for place in rng.integers(0, 60, 3):
            text[place : place + rng.integers(3)] = rng.choice([b",", b"\t", b'"', b"\n", b"0", b"", b"\xff"])
        (tmp_path / name).write_bytes(text)
        with suppress(InputError):
            assert dense(load(tmp_path)).sum() > 0
            opened += 1
    assert 5 < opened < 115
