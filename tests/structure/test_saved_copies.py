"""What MELO writes reads back, here and in other programs, with only coordinates and B-factors changed."""

import shutil
import subprocess

import gemmi
import numpy as np
import pytest

import melo_core
from melo_core.export.structures import write_models, write_structures
from melo_core.structure.files import StructureFile
from tests.models import adk, built, compared, edited, joined, labelled, moved, part, refusal, without
from tests.reference import protein

FIRST, SECOND = part(adk(), 1, 60), moved(part(adk("closed"), 1, 60), shift=(50, 0, 0))
LABELS = {
    "shared": lambda: built(joined(FIRST, SECOND)),
    "segments": lambda: built(edited(joined(edited(FIRST, segment="PROA"), edited(SECOND, segment="PROB")), chain="")),
    "blank": lambda: built(edited(FIRST, chain="")),
    "marks": lambda: built(labelled([FIRST, SECOND], ["a-b", "#"])),
    "null marks": lambda: built(labelled([FIRST, SECOND], "?.")),
    "gap": lambda: built(without(FIRST, (20, 25))),
    "quotes": lambda: built(labelled([FIRST, SECOND], "'\"")),
    "long": lambda: built(labelled([FIRST, SECOND], ["receptor_1", "data_x"])),
}
ENTRIES = {name: lambda name=name: protein(name) for name in ["1a8o", "1hvr", "3o5r", "6byy"]}
KEPT = ["chain", "number", "insertion", "residue_name", "name", "altloc", "occupancy", "charge"]


def saved(original, folder):
    write_structures(
        compared(original, original.with_coordinates(moved(original.atoms, (0, 40, 0)).xyz)), folder, "sps"
    )
    return sorted(folder.glob("structure_a.*"))


@pytest.mark.parametrize("kind", LABELS | ENTRIES)
def test_a_copy_reads_back_as_the_original(kind, tmp_path):
    original = (LABELS | ENTRIES)[kind]()
    files = saved(original, tmp_path)
    assert len(files) == (1 if kind in ("shared", "marks", "long") else 2)
    for copy in map(melo_core.read, files):
        assert copy.labels.tolist() == original.labels.tolist()
        assert copy.cell == original.cell
        for column in KEPT:
            np.testing.assert_array_equal(getattr(copy.atoms, column), getattr(original.atoms, column))
        np.testing.assert_allclose(copy.atoms.xyz, moved(original.atoms, (0, 40, 0)).xyz, atol=0.002)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("mkdssp"), reason="mkdssp is not installed")
@pytest.mark.parametrize("kind", LABELS | ENTRIES)
def test_mkdssp_finds_every_residue(kind, tmp_path):
    original = (LABELS | ENTRIES)[kind]()
    for file in saved(original, tmp_path):
        if file.suffix == ".cif" or original.keys[0].chain:  # it takes no PDB file with a blank chain label
            output = tmp_path / "annotated.cif"
            subprocess.run(["mkdssp", "--output-format", "mmcif", file, output], check=True, capture_output=True)
            block = gemmi.cif.read(str(output))[0]
            assert len(block.find_values("_struct_conf.id")) > 2
            assert len(melo_core.read(output)) == len(original)


@pytest.mark.slow
@pytest.mark.parametrize("kind", LABELS | ENTRIES)
def test_pymol_finds_every_atom(kind, tmp_path):
    pymol2 = pytest.importorskip("pymol2")
    original = (LABELS | ENTRIES)[kind]()
    with pymol2.PyMOL() as pymol:
        for file in saved(original, tmp_path):
            pymol.cmd.load(str(file), file.suffix[1:])
            assert len(pymol.cmd.get_coords(file.suffix[1:])) == len(original.atoms)


def test_a_gap_shows_in_the_numbers_of_the_sequence(tmp_path):
    chain = gemmi.read_structure(str(saved(LABELS["gap"](), tmp_path)[0]))[0][0]
    assert [residue.label_seq for residue in chain] == [*range(1, 20), *range(26, 61)]


def test_an_unplaced_atom_stays_unplaced(tmp_path):
    original = built(edited(FIRST, (FIRST.number == 30) & (FIRST.name == "CA"), xyz=0.0))
    write_structures(compared(original, SECOND), tmp_path, "sps")
    assert melo_core.read(tmp_path / "structure_a.cif").labels.tolist() == original.labels.tolist()


@pytest.mark.parametrize("name", ["m.pdb", "m.CIF", "m.pdb.gz"])
def test_a_stack_of_models(name, tmp_path):
    stack = np.array([moved(FIRST, (0, 0, angle)).xyz for angle in (0, 5, 10)])
    path = write_models(FIRST, stack, tmp_path / name)
    found = [[site.atom.pos.tolist() for site in model.all()] for model in gemmi.read_structure(str(path))]
    np.testing.assert_allclose(found, stack, atol=0.001)
    np.testing.assert_allclose(StructureFile.open(path).atoms(3).xyz, stack[2], atol=0.001)
    assert list(tmp_path.iterdir()) == [path]


def test_models_that_cannot_be_written(tmp_path):
    stack = FIRST.xyz[None]
    assert ".pdb or .cif" in refusal(write_models, FIRST, stack, tmp_path / "m.xyz")
    assert "chain labels" in refusal(write_models, edited(FIRST, chain="heavy"), stack, tmp_path / "m.pdb")
    assert "Cannot write" in refusal(write_models, FIRST, stack, tmp_path / "absent" / "m.pdb")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("mkdssp"), reason="mkdssp is not installed")
def test_a_copy_of_a_charmm_file_fits_dssp_s_own_format(tmp_path):
    file = saved(built(edited(FIRST, chain="", segment="PROA")), tmp_path)[0]
    table = subprocess.run(["mkdssp", "--output-format", "dssp", file], check=True, capture_output=True, text=True)
    assert len(table.stdout.partition("  #  RESIDUE")[2].splitlines()) == 1 + 60
