"""What MELO writes reads back, here and in other programs, with only coordinates and B-factors changed."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from itertools import product

import gemmi
import numpy as np
import pytest
from scipy.spatial import cKDTree

import melo_core
from melo_core.base.geometry import Transform
from melo_core.export.structures import is_morph_file, write_morph, write_structures
from melo_core.structure.files import StructureFile
from melo_core.structure.header import Header
from tests.models import adk, built, compared, edited, joined, labelled, molecule, moved, part, refusal, without
from tests.reference import protein, report, structure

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
ENTRIES = {name: partial(protein, name) for name in ["1a8o", "1hvr", "3o5r", "6byy"]}
KINDS = LABELS | ENTRIES
KEPT = ["chain", "number", "insertion", "residue_name", "name", "altloc", "occupancy", "charge"]
COUNT_IN_PYMOL = """
import json, sys, pymol2
counts = {}
with pymol2.PyMOL() as pymol:
    for file in sys.argv[1:]:
        pymol.cmd.delete("all")
        pymol.cmd.load(file, "copy")
        counts[file] = len(pymol.cmd.get_coords("copy"))
print(json.dumps(counts))
"""


def saved(original, folder):
    write_structures(
        compared(original, original.with_coordinates(moved(original.atoms, (0, 40, 0)).xyz)), folder, "sps"
    )
    return sorted(folder.glob("structure_a.*"))


@pytest.fixture(scope="module")
def copy_of(tmp_path_factory):
    """A structure of one of `KINDS`, and the files of its copy. Each is written once."""

    @cache
    def write(kind):
        original = KINDS[kind]()
        return original, saved(original, tmp_path_factory.mktemp("copies"))

    return write


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_reads_back_as_the_original(kind, copy_of):
    original, files = copy_of(kind)
    assert len(files) == (1 if kind in ("shared", "marks", "long") else 2)
    for copy in map(melo_core.read, files):
        assert copy.labels.tolist() == original.labels.tolist()
        assert copy.cell is None
        for column in KEPT:
            np.testing.assert_array_equal(getattr(copy.atoms, column), getattr(original.atoms, column))
        np.testing.assert_allclose(copy.atoms.xyz, moved(original.atoms, (0, 40, 0)).xyz, atol=0.002)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("mkdssp"), reason="mkdssp is not installed")
@pytest.mark.parametrize("kind", KINDS)
def test_mkdssp_finds_every_residue(kind, copy_of, tmp_path):
    original, files = copy_of(kind)
    for file in files:
        if file.suffix == ".cif" or original.keys[0].chain:  # it takes no PDB file with a blank chain label
            output = tmp_path / "annotated.cif"
            subprocess.run(["mkdssp", "--output-format", "mmcif", file, output], check=True, capture_output=True)
            block = gemmi.cif.read(str(output))[0]
            assert len(block.find_values("_struct_conf.id")) > 2
            assert len(melo_core.read(output)) == len(original)


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("pymol"), reason="PyMOL is not installed")
def test_pymol_finds_every_atom(copy_of):
    """In a process of its own, since a second PyMOL in this one would break the tests of the plugin."""
    expected = {str(file): len(original.atoms) for original, files in map(copy_of, KINDS) for file in files}
    run = subprocess.run([sys.executable, "-c", COUNT_IN_PYMOL, *expected], check=True, capture_output=True, text=True)
    assert json.loads(run.stdout.splitlines()[-1]) == expected


def test_a_gap_shows_in_the_numbers_of_the_sequence(copy_of):
    _, files = copy_of("gap")
    chain = gemmi.read_structure(str(files[0]))[0][0]
    assert [residue.label_seq for residue in chain] == [*range(1, 20), *range(26, 61)]


def test_an_unplaced_atom_stays_unplaced(tmp_path):
    original = built(edited(FIRST, (FIRST.number == 30) & (FIRST.name == "CA"), xyz=0.0))
    write_structures(compared(original, SECOND), tmp_path, "sps")
    assert melo_core.read(tmp_path / "structure_a.cif").labels.tolist() == original.labels.tolist()


@pytest.mark.parametrize("name", ["m.pdb", "m.CIF", "m.pdb.gz", "m.cif.gz"])
def test_a_morph_reads_back(name, tmp_path):
    morph, path = compared(edited(FIRST, chain="%"), SECOND).morph(3), tmp_path / name
    write_morph(morph, path)
    found = [[site.atom.pos.tolist() for site in model.all()] for model in gemmi.read_structure(str(path))]
    np.testing.assert_allclose(found, morph.xyz, atol=0.001)
    np.testing.assert_allclose(StructureFile.open(path).atoms(3).xyz, morph.xyz[2], atol=0.001)
    assert is_morph_file(path)
    assert list(tmp_path.iterdir()) == [path]


def test_morphs_that_cannot_be_written(tmp_path):
    morph = compared(edited(FIRST, chain="heavy"), SECOND).morph(2)
    assert ".pdb or .cif" in refusal(write_morph, morph, tmp_path / "m.xyz")
    assert "chain labels" in refusal(write_morph, morph, tmp_path / "m.pdb")
    assert "Cannot write" in refusal(write_morph, morph, tmp_path / "absent" / "m.cif")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "kind", "method"),
    [("m.pdb", gemmi.Structure, "make_pdb_string"), ("m.cif", gemmi.cif.Document, "as_string")],
)
def test_a_text_that_gemmi_cuts_short_is_not_saved(name, kind, method, tmp_path, monkeypatch):
    whole = getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda *arguments: whole(*arguments)[:-100])
    assert "out of memory" in refusal(write_morph, compared(FIRST, SECOND).morph(2), tmp_path / name)
    assert not list(tmp_path.iterdir())


# Cells


def copies(a, b, folder, side):
    write_structures(melo_core.compare(a, b), folder, "sps")
    return [gemmi.read_structure(str(path)) for path in sorted(folder.glob(f"structure_{side}.*"))]


def shifted(original):
    return original.with_coordinates(moved(original.atoms, (0, 40, 0), (5, 0, 0)).xyz)


def clashes(read):
    """Pairs of atoms under 2 Å between a structure and its symmetry mates, by gemmi's operators."""
    cell = read.cell
    if not cell.is_crystal():
        return 0
    own = np.array([cell.fractionalize(site.atom.pos).tolist() for site in read[0].all()])
    edges, count = np.array(cell.orth.mat.tolist()).T, 0
    for index, operator in enumerate(read.find_spacegroup().operations()):
        image = (own @ np.transpose(operator.rot) + operator.tran) / operator.DEN
        image += np.round(own.mean(axis=0) - image.mean(axis=0))
        for shift in product([-1, 0, 1], repeat=3):
            if index or any(shift):
                count += cKDTree(own @ edges).count_neighbors(cKDTree((image + shift) @ edges), 2.0)
    return count


def test_a_moved_copy_has_no_mates_that_clash(tmp_path):
    a, b = report("saved_cell", "a.pdb.gz"), report("saved_cell", "b.pdb.gz")
    assert [clashes(each) for each in copies(a, b, tmp_path, "a")] == [0, 0]


@pytest.mark.parametrize("entry", ["1hvr", "4hhb"])
def test_an_unmoved_copy_keeps_its_cell_and_its_frame(entry, tmp_path):
    original, given = protein(entry), gemmi.read_structure(str(structure(entry)))
    kept = copies(shifted(original), original, tmp_path, "b")
    assert [clashes(gemmi.read_structure(str(path))) for path in tmp_path.glob("structure_a.*")] == [0, 0]
    for copy in kept + copies(original, original, tmp_path, "a"):
        assert (copy.cell.parameters, copy.spacegroup_hm) == (given.cell.parameters, given.spacegroup_hm)
        np.testing.assert_allclose(copy.cell.frac.mat.tolist(), given.cell.frac.mat.tolist(), atol=5e-6)
        np.testing.assert_allclose(copy.cell.frac.vec.tolist(), given.cell.frac.vec.tolist(), atol=1e-4)


@pytest.mark.parametrize("kind", ["assembly", "moved before", "moved in a viewer"])
def test_a_second_structure_loses_a_cell_that_does_not_fit(kind, tmp_path):
    original = protein("1a8o")
    motion = Transform(np.eye(3), np.array([9.0, 0, 0]))
    second = {
        "assembly": original.assembly(1),
        "moved before": shifted(original),
        "moved in a viewer": replace(
            original.with_coordinates(motion.apply(original.atoms.xyz)),
            cell=original.cell.moved(motion),
            header=Header(),
        ),
    }[kind]
    assert {copy.cell.is_crystal() for copy in copies(original, second, tmp_path, "b")} == {False}


# Bonds and elements


def links(read):
    def name(end):
        return end.chain_name, str(end.res_id.seqid), end.atom_name

    bonds = [each for each in read.connections if each.type != gemmi.ConnectionType.Hydrog]
    return {(each.type, frozenset([name(each.partner1), name(each.partner2)])) for each in bonds}


def conects(read):
    name = {site.atom.serial: str(site) for site in read[0].all()}
    pairs = [(first, second) for first, others in read.conect_map.items() for second in others]
    return {(name[first], name[second]) for first, second in pairs if first in name and second in name}


@pytest.mark.parametrize("entry", ["1aki.cif.gz", "1hvr", "4hhb", "1a8o"])
def test_bond_records_survive(entry, tmp_path):
    given = gemmi.read_structure(str(structure(entry)))
    as_cif, as_pdb = copies(shifted(protein(entry)), protein(entry), tmp_path, "a")
    assert links(as_cif) == links(as_pdb) == links(given) != set()
    assert conects(as_pdb) >= conects(given)


def test_a_structure_without_records_gets_its_disulfides_and_glycans(tmp_path):
    bare = replace(protein("1igt"), header=Header())
    expected = links(gemmi.read_structure(str(structure("1igt"))))
    assert [links(copy) for copy in copies(bare, bare, tmp_path, "a")] == [expected, expected]


def test_each_copy_in_an_assembly_has_its_own_bonds(tmp_path):
    assembly = protein("1a8o").assembly(1)
    write_structures(melo_core.compare(assembly, assembly), tmp_path, "sps")
    table = gemmi.cif.read(str(tmp_path / "structure_a.cif"))[0].find(
        "_struct_conn.", ["conn_type_id", "ptnr1_label_asym_id", "ptnr2_label_asym_id"]
    )
    assert [(row[1], row[2]) for row in table if row[0] == "disulf"] == [("A", "A"), ("C", "C")]


def test_a_morph_has_the_disulfides_that_hold_at_both_ends(tmp_path):
    first = protein("1aki")
    opened = edited(first.atoms, (first.atoms.number == 6) & (first.atoms.name == "SG"), xyz=first.ca[5] + 1.5)
    write_morph(compared(first, opened).morph(2), tmp_path / "m.pdb", first.header)
    found = gemmi.read_structure(str(tmp_path / "m.pdb")).connections
    assert sorted(each.partner1.res_id.seqid.num for each in found) == [30, 64, 76]


@pytest.mark.parametrize(
    ("residue", "name", "given", "length", "expected"),
    [
        ("CAS", "AS", "As", 2.25, "As"),
        ("CAS", "AS", "", 2.25, "As"),
        ("CMH", "HG", "Hg", 2.35, "Hg"),
        ("CSO", "TE", "Te", 2.4, "Te"),
        ("CSO", "HG", "Hg", 1.34, "H"),
        ("CYS", "HG", "Hg", 1.34, "H"),
    ],
)
def test_elements_survive_and_guesses_do_not(residue, name, given, length, expected, tmp_path):
    atoms = part(adk(), 60, 100)
    atoms = atoms.take((atoms.number != 77) | (atoms.name != "HG1"))
    beta, sulfur = (atoms.take((atoms.number == 77) & (atoms.name == each)) for each in ("CB", "SG"))
    bond = sulfur.xyz - beta.xyz
    added = edited(sulfur, name=name, element=given, xyz=sulfur.xyz + length * bond / np.linalg.norm(bond))
    atoms = joined(part(atoms, 60, 77), added, part(atoms, 78, 100))
    atoms = edited(edited(atoms, atoms.number == 77, residue_name=residue), atoms.name == "CA", element="Ca")
    for copy in copies(built(atoms), built(atoms), tmp_path, "a"):
        elements = {atom.name: atom.element.name for atom in copy[0][0]["77"][0]}
        assert (elements[name], elements["CA"], elements["SG"]) == (expected, "C", "S")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("mkdssp"), reason="mkdssp is not installed")
def test_a_copy_of_a_charmm_file_fits_dssp_s_own_format(tmp_path):
    file = saved(built(edited(FIRST, chain="", segment="PROA")), tmp_path)[0]
    table = subprocess.run(["mkdssp", "--output-format", "dssp", file], check=True, capture_output=True, text=True)
    assert len(table.stdout.partition("  #  RESIDUE")[2].splitlines()) == 1 + 60


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_a_copy_that_holds_lddt_is_no_prediction_and_keeps_a_long_ligand_name(suffix, tmp_path):
    rough = edited(adk(), xyz=np.random.default_rng(0).normal(adk().xyz, 0.5))
    write_structures(compared(adk(), rough), tmp_path, "lddt")
    copy = melo_core.read(tmp_path / f"structure_a.{suffix}")
    assert built(copy.atoms).plddt is not None  # the values alone would pass for pLDDT
    assert copy.plddt is None
    write_structures(compared(joined(adk(), molecule("A1AA6", ["C1", "C2"], (40, 0, 0))), rough), tmp_path, "sps")
    assert melo_core.read(tmp_path / f"structure_a.{suffix}").atoms.residue_name[-1] == "A1AA6"
