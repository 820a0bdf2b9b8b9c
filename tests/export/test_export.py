"""The files that melo_save and `melo compare --out` write."""

import csv
import json
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from Bio import SeqIO
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

import melo_core
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.export import save_results, tables
from melo_core.palette import MapStyle
from melo_core.plots.shift_map import ShiftMap
from melo_core.report.columns import UNRESOLVED, alignment_columns
from melo_core.structure import Protein
from tests.reference import protein

OPEN, CLOSED = melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED)


def without(source, numbers, **changes):
    atoms = replace(source.atoms, **changes)
    return Protein.from_atoms(atoms.take(~np.isin(atoms.number, numbers)), source.name)


# A missing loop on each side, a missing end, and a chain and a name that spreadsheets and plots might run.
FIRST = replace(without(OPEN, range(50, 56), chain=np.full(len(OPEN.atoms), "=")), name=r"$\oops$ <1>")
RESULT = melo_core.compare(FIRST, without(CLOSED, [*range(53, 60), 213, 214]))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    save_results(RESULT, folder)
    return folder


def table(path):
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.reader(lines))


def distance_change(result):
    in_a, in_b = cdist(result.ca_a, result.ca_a), cdist(result.ca_b, result.ca_b)
    return abs(in_a - in_b) / np.maximum(np.maximum(in_a, in_b), 1e-9)


@pytest.mark.parametrize("plot", ["shift_map", "vss_plot"])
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
    monkeypatch.setattr(tables, "LARGEST_CSV_MATRIX", 100)
    tables.write_matrix(RESULT, tmp_path)
    assert np.load(tmp_path / "matrix.npy").astype(float) == pytest.approx(expected, abs=5e-4)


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


def test_ligands_come_along_in_the_copies(tmp_path):
    save_results(melo_core.compare(protein("1ake"), protein("4ake")), tmp_path, "segments")
    assert "AP5" in melo_core.read(tmp_path / "structure_a.pdb").atoms.residue_name


def test_a_second_save_replaces_only_what_we_wrote(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    save_results(RESULT, tmp_path)
    save_results(melo_core.compare(OPEN, OPEN), tmp_path)
    assert json.loads((tmp_path / "result.json").read_text())["pairs"] == 214

    (tmp_path / "report.txt").write_text("edited")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(melo_core.MeloError, match=r"report\.txt exists"):
        save_results(RESULT, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    with pytest.raises(melo_core.MeloError, match="a file has that name"):
        save_results(RESULT, tmp_path / "notes.txt")


def test_the_map_computes_no_more_cells_than_pixels_and_all_when_zoomed_in():
    shift_map = ShiftMap(Figure(figsize=(2.5, 2.5), dpi=60))
    shift_map.show(RESULT)
    shift_map.refresh(MapStyle())
    assert len(shift_map.axes.images[0].get_array()) <= shift_map.axes.bbox.height < RESULT.pairs / 2
    shift_map.look_at((99.5, 119.5), (9.5, 29.5))
    shift_map.refresh(MapStyle())
    assert np.array(shift_map.axes.images[0].get_array()) == pytest.approx(
        distance_change(RESULT)[100:120, 10:30], abs=1e-6
    )
    ticks = zip(shift_map.axes.get_yticks(), shift_map.axes.get_yticklabels(), strict=True)
    assert {RESULT.labels_a[int(place)] == f"=:{label.get_text()}" for place, label in ticks} == {True}
