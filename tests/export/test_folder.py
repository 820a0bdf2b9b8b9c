"""The files that melo_save and `melo compare --out` write."""

import codecs
import csv
import html
import json
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from Bio import SeqIO
from PIL import Image
from scipy.spatial.distance import cdist

import melo_core
from melo_core.export import matrix, save_results, tables
from melo_core.export.downloads import downloads_in
from melo_core.export.structures import write_structures
from melo_core.model.tracks import B_FACTORS
from melo_core.report.columns import UNRESOLVED, alignment_columns
from melo_core.report.spreadsheet import cell
from melo_core.store import FORMAT
from tests.export.support import CLOSED, OPEN, comparison, ranking, series, without
from tests.reference import ROOT, protein

pytestmark = pytest.mark.slow

# A missing loop on each side, a missing end, and a chain and a name that spreadsheets and plots might run.
FIRST = replace(without(OPEN, range(50, 56), chain=np.full(len(OPEN.atoms), "=")), name=r"$\oops$ <1>")
RESULT = melo_core.compare(FIRST, without(CLOSED, [*range(53, 60), 213, 214]))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    save_results(RESULT, folder)
    return folder


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.reader(lines))


def distance_change(result):
    in_a, in_b = cdist(result.ca_a, result.ca_a), cdist(result.ca_b, result.ca_b)
    return abs(in_a - in_b) / np.maximum(np.maximum(in_a, in_b), 1e-9)


@pytest.mark.parametrize("plot", ["motion", "shift_map", "vss_plot", "displacement"])
def test_plots_come_in_three_formats_with_names_as_text(saved, plot):
    assert (saved / f"{plot}.png").read_bytes().startswith(b"\x89PNG")
    assert (saved / f"{plot}.pdf").read_bytes().startswith(b"%PDF")
    assert r"$\oop" in (saved / f"{plot}.svg").read_text(encoding="utf-8")


def test_the_json_and_the_tables_hold_the_result_and_no_formula(saved):
    assert json.loads((saved / "result.json").read_text(encoding="utf-8")) == RESULT.to_dict()
    header, *residues = table(saved / "residues.csv")
    assert [float(row[header.index("sps")]) for row in residues] == pytest.approx(RESULT.residue_sps, rel=1e-5)
    header, *segments = table(saved / "segments.csv")
    assert sum(int(row[header.index("size")]) for row in segments) == RESULT.pairs
    cells = [cell for path in saved.glob("*.csv") for row in table(path) for cell in row]
    assert "'=:1" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_the_matrix_is_the_relative_change_of_distance(saved, tmp_path, monkeypatch):
    expected = distance_change(RESULT)
    assert np.array([row[1:] for row in table(saved / "matrix.csv")[1:]], dtype=float) == pytest.approx(
        expected, abs=6e-5
    )
    monkeypatch.setattr(matrix, "LARGEST_CSV_MATRIX", 100)
    matrix.write_matrix(RESULT, tmp_path)
    assert np.load(tmp_path / "matrix.npz")["matrix"] == pytest.approx(
        expected, abs=5e-4 + 2**-12
    )  # and a half float's step


def test_the_alignment_holds_both_sequences_and_exactly_the_pairs(saved):
    first, second = (str(record.seq) for record in SeqIO.parse(saved / "alignment.fasta", "fasta"))
    assert [row.replace("-", "") for row in (first, second)] == ["".join(side.letters) for side in (RESULT.a, RESULT.b)]
    assert sum(a == b != "-" for a, b in zip(first, second, strict=True)) == RESULT.pairs == 214 - 10 - 2


def test_unresolved_residues_keep_their_columns():
    (columns,) = alignment_columns(RESULT)
    assert (np.flatnonzero(columns.a == UNRESOLVED) + 1).tolist() == list(range(50, 56))
    assert (np.flatnonzero(columns.b == UNRESOLVED) + 1).tolist() == list(range(53, 60))


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_structures_are_superposed_and_carry_the_value(saved, suffix):
    a, b = (melo_core.read(saved / f"structure_{side}.{suffix}") for side in "ab")
    apart = np.linalg.norm(a.ca[RESULT.pairing.index_a] - b.ca[RESULT.pairing.index_b], axis=1)
    assert apart == pytest.approx(RESULT.displacement, abs=0.005)
    b_factors = np.array(
        [residue["CA"][0].b_iso for residue in gemmi.read_structure(str(saved / f"structure_a.{suffix}"))[0][0]]
    )
    assert b_factors[RESULT.pairing.index_a] == pytest.approx(RESULT.residue_sps, abs=0.0051)
    assert b_factors[-1] == -1


def records(path):
    header, *rows = table(path)
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_the_page_is_saved_whole(saved):
    page = html.unescape((saved / "report.html").read_text(encoding="utf-8"))
    assert RESULT.headline in page
    assert page.rstrip().endswith("</html>")


def test_the_folder_loads_as_what_was_saved(saved):
    assert melo_core.load(saved).to_dict() == RESULT.to_dict()


def test_a_record_is_read_back_by_the_class_of_its_kind():
    for result in (RESULT, series(), ranking()):
        kind = getattr(melo_core, result.kind.capitalize())
        assert kind.from_dict(result.to_dict()).to_dict() == result.to_dict()
    with pytest.raises(melo_core.MeloError, match="of a ranking, not of a series"):
        melo_core.Series.from_dict(ranking().to_dict())
    with pytest.raises(melo_core.MeloError, match="not a result that MELO saved"):
        melo_core.Series.from_dict({})


def test_the_released_columns_keep_their_names_and_places(saved):
    released = {
        "residues": "a,b,aa_a,aa_b,c,vss_term,sps,displacement,ss_a,ss_b,segment,format",
        "segments": "name,kind,residues,size,rotation_deg,shift,rmsd,hinges,anchor,anchor_rotation_deg,format",
    }
    for stem, start in released.items():
        assert (saved / f"{stem}.csv").read_bytes().startswith(start.encode())


@pytest.mark.parametrize("stem", ["findings", "mutations", "ligands", "contacts", "side_chains", "interfaces"])
def test_each_list_has_a_table_with_the_fields_of_the_json(saved, stem):
    rows, listed = records(saved / f"{stem}.csv"), RESULT.to_dict()[stem]
    assert [(row["number"], row["text"], row["format"]) for row in rows] == [
        (str(number), cell(each["text"]), str(FORMAT)) for number, each in enumerate(listed, start=1)
    ]
    assert {"text", *(listed[0] if listed else ())} <= set(table(saved / f"{stem}.csv")[0])
    assert (saved / f"{stem}.csv").read_bytes().startswith(codecs.BOM_UTF8)  # or Excel would garble Å and °


def test_ligands_come_along_in_the_copies_and_the_tables(tmp_path, no_pictures):
    save_results(melo_core.compare(protein("1ake"), protein("4ake")), tmp_path, "segments")
    assert "AP5" in melo_core.read(tmp_path / "structure_a.pdb").atoms.residue_name
    (ligand,) = records(tmp_path / "ligands.csv")
    assert (ligand["name"], ligand["in"]) == ("AP5", "a")
    assert "A:88" in ligand["pocket"].split()
    contacts = {row["number"]: row for row in records(tmp_path / "contacts.csv")}
    for row in records(tmp_path / "interfaces.csv"):
        assert [contacts[number]["change"] for number in row["contacts"].split()].count("lost") == int(row["lost"])


def test_a_mutation_has_its_row(tmp_path):
    tables.write_tables(melo_core.compare(protein("6byy", "A"), protein("6bz1", "A")), tmp_path)
    assert [(row["residue"], row["a"], row["b"]) for row in records(tmp_path / "mutations.csv")] == [("A:83", "D", "V")]


@pytest.mark.parametrize("b_factor", B_FACTORS)
def test_every_b_factor_has_a_value_for_each_pair(tmp_path, b_factor):
    write_structures(comparison(), tmp_path, b_factor)
    values = melo_core.read(tmp_path / "structure_a.pdb").atoms.b_factor
    assert values.min() >= 0
    assert values.max() > values.min()


def test_each_kind_of_result_replaces_the_one_before_and_loads_again(tmp_path, no_pictures):
    (tmp_path / "notes.txt").write_text("mine")
    for result, own in ((series(), "states.csv"), (ranking(), "ranking.csv"), (comparison(), "motion.pdf")):
        paths = save_results(result, tmp_path)
        assert melo_core.load(tmp_path).to_dict() == result.to_dict()
        assert {"report.html", "report.txt", own} <= {path.name for path in paths}
        assert set(tmp_path.iterdir()) == {*paths, tmp_path / "notes.txt", tmp_path / ".melo-files"}
    save_results(comparison(), tmp_path, series=series())
    assert melo_core.load(tmp_path).headline == comparison().headline
    assert melo_core.load(tmp_path / "states.json").headline == series().headline


@pytest.mark.parametrize("name", ["format1_series", "format1_series.json", "format1_ranking.json"])
def test_what_the_release_stored_can_be_saved_again(tmp_path, name):
    def numbers(result):
        return [
            (row.get("melo"), row.get("z")) for key in ("frames", "models") for row in result.to_dict().get(key, ())
        ]

    old = melo_core.load(ROOT / "tests/stored" / name)
    save_results(old, tmp_path)
    assert numbers(melo_core.load(tmp_path)) == numbers(old) != []


def test_a_save_that_cannot_start_makes_no_folder(tmp_path):
    with pytest.raises(melo_core.MeloError, match="takes a result"):
        save_results(None, tmp_path / "out")
    with pytest.raises(melo_core.MeloError, match="saved no coordinates"):
        save_results(melo_core.load(ROOT / "tests/stored/format1_comparison"), tmp_path / "out")
    with pytest.raises(melo_core.MeloError, match="beside a comparison, not a ranking"):
        save_results(ranking(), tmp_path / "out", series=series())
    with pytest.raises(melo_core.MeloError, match="to embed it"):
        save_results(RESULT, tmp_path / "out", embed_3dmol=tmp_path / "absent.js")
    assert not list(tmp_path.iterdir())


def test_the_spike_fits_a_page_and_an_email(tmp_path):
    paths = save_results(melo_core.compare(protein("6vxx"), protein("6vyb")), tmp_path)
    for picture in tmp_path.glob("*.png"):
        with Image.open(picture) as image:
            assert max(image.size) / image.info["dpi"][0] < 11.7  # inches, the height of A4
    assert sum(path.stat().st_size for path in paths if path.suffix in (".png", ".svg", ".pdf")) < 12e6
    assert (tmp_path / "report.html").stat().st_size < 15e6
    copies = sum(len(each.data) for each in downloads_in(tmp_path))  # within the page
    assert sum(path.stat().st_size for path in paths) - copies < 76e6 / 2  # of release 0.1
