"""Models that are one assembly, assemblies from the header, and cells."""

import gemmi
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import melo_core
from melo_core.base.geometry import Transform, rmsd
from melo_core.structure import Cell, join_models
from tests.models import (
    adk,
    built,
    edited,
    joined,
    mmcif_text,
    molecule,
    moved,
    only,
    part,
    pdb_text,
    read_text,
    refusal,
)
from tests.reference import protein, structure

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def beside(atoms, other):
    """`atoms` pushed along x until the nearest Cα atoms are 5 to 6 Å apart."""
    ca, other_ca = only(atoms, "CA").xyz, only(other, "CA").xyz
    gaps = ((shift, np.linalg.norm(ca[:, None] + [shift, 0, 0] - other_ca, axis=2).min()) for shift in range(90, 0, -1))
    return moved(atoms, shift=(next(shift for shift, gap in gaps if gap < 6), 0, 0))


MATE = beside(moved(adk(), (0, 0, 180)), adk())
CLOSED_MATE = beside(adk("closed"), adk())
BLOCKS = {
    "symmetry copies": (adk(), MATE, 428),
    "different proteins": (part(adk(), 1, 100), part(adk(), 102, 214), 213),
    "subunits with labels of their own": (adk(), edited(CLOSED_MATE, chain="B"), 428),
    "a ligand": (adk(), molecule("ATP", ["PA", "PB"], (0, 0, 0)), 214),
    "superposed conformers": (adk(), adk("closed"), None),
    "superposed conformers with other labels": (adk(), edited(adk(), chain="B"), None),
    "conformers side by side": (adk(), CLOSED_MATE, None),
    "a frame repeated": (adk(), adk(), None),
    "copies far apart": (adk(), moved(MATE, shift=(30, 0, 0)), None),
}


@pytest.mark.parametrize("kind", BLOCKS)
def test_blocks_are_joined_only_if_they_are_one_assembly(kind, tmp_path):
    first, second, residues = BLOCKS[kind]
    text = pdb_text(first) + pdb_text(second)
    found = read_text(tmp_path, text)
    assert (found.name, len(found)) == (("model", residues) if residues else ("model model 1", 214))
    assert len(read_text(tmp_path, text, model=1).atoms) == len(first)


def test_joined_rows_say_where_they_came_from():
    whole = join_models([adk(), MATE])
    assert whole.model.tolist() == [0] * len(MATE) + [1] * len(MATE)
    assert built(whole).chain_names == ("A", "A.2")
    np.testing.assert_array_equal(built(whole).chains[1].ca, built(MATE).ca)


def test_only_two_members_of_an_ensemble_are_read():
    tables = iter([adk(), adk("closed"), "never read"])
    assert join_models(tables) is None
    assert next(tables) == "never read"


@pytest.mark.parametrize(("entry", "residues"), [("1ael", 131), ("2k39", 76), ("1l2y.cif.gz", 20)])
def test_nmr_ensembles_give_their_first_model(entry, residues):
    found = melo_core.read(structure(entry))
    assert (len(found), found.cell) == (residues, None)


@pytest.mark.parametrize("entry", ["1adg", "1cts", "1a8o", "1a8o.cif.gz", "4ake", "6byy", "5ond.cif.gz", "3jqh.cif.gz"])
def test_assemblies_have_the_alpha_carbons_of_gemmis(entry):
    reference = gemmi.read_structure(str(structure(entry)))
    reference.setup_entities()
    assert [found.name for found in protein(entry).assemblies] == [found.name for found in reference.assemblies] != []
    for assembly in reference.assemblies:
        model = gemmi.make_assembly(assembly, reference[0], gemmi.HowToNameCopiedChain.AddNumber)
        expected = np.array([site.atom.pos.tolist() for site in model.all() if site.atom.name == "CA"])
        found = melo_core.read(structure(entry), assembly=assembly.name)
        xyz = found.atoms.xyz[found.atoms.name == "CA"]
        np.testing.assert_allclose(np.sort(xyz, axis=0), np.sort(expected, axis=0), atol=1e-6)
        assert found.assemblies == ()


def test_a_product_of_operators_applies_the_last_first(tmp_path):
    tags = [f"matrix[{row}][{column}]" for row in "123" for column in "123"] + [f"vector[{row}]" for row in "123"]
    tail = "\n".join(
        [
            "_pdbx_struct_assembly_gen.assembly_id 1",
            "_pdbx_struct_assembly_gen.oper_expression '(1-2)(T)'",
            "_pdbx_struct_assembly_gen.asym_id_list A",
            "loop_",
            *(f"_pdbx_struct_oper_list.{tag}" for tag in ["id", *tags]),
            "1 1 0 0 0 1 0 0 0 1 0 0 0",
            "2 -1 0 0 0 -1 0 0 0 1 0 0 0",
            "T 1 0 0 0 1 0 0 0 1 50 0 0",
        ]
    )
    found = read_text(tmp_path, mmcif_text(adk()) + tail, assembly=1)
    first = moved(adk(), shift=(50, 0, 0))
    np.testing.assert_allclose(found.atoms.xyz, joined(first, moved(first, (0, 0, 180))).xyz, atol=1e-6)


def test_a_wrong_assembly_lists_those_that_exist(tmp_path):
    assert "its assemblies are 1" in refusal(melo_core.read, structure("1adg"), assembly=7)
    assert "describes none" in refusal(read_text, tmp_path, pdb_text(adk()), assembly=1)
    assert protein("1adg", "A").assemblies == ()


@pytest.mark.parametrize("entry", ["4hhb", "4hhb.cif.gz", "1a8o", "1hvr", "1cts", "1ake"])
def test_symmetry_operators_are_gemmis(entry):
    reference, cell = gemmi.read_structure(str(structure(entry))).cell, protein(entry).cell
    point = np.array([3.0, 11.0, -7.0])
    fraction = reference.fractionalize(gemmi.Position(*point))
    images = [point, *(reference.orthogonalize(image.apply(fraction)).tolist() for image in reference.images)]
    np.testing.assert_allclose([operator.apply(point) for operator in cell.operators], images, atol=0.02)


def test_a_moved_cell_gives_the_moved_images():
    cell, point = Cell(60, 80, 50, 90, 99, 90, "P 1 21 1"), np.array([3.0, 11.0, -7.0])
    motion = Transform(Rotation.from_rotvec([0.3, 1, -2]).as_matrix(), np.array([5.0, 6, 7]))
    after = cell.moved(motion)
    image = cell.operators[1].apply(point) + cell.vectors[2]
    np.testing.assert_allclose(after.operators[1].apply(motion.apply(point)) + after.vectors[2], motion.apply(image))


@pytest.mark.parametrize(
    "numbers", [(1, 1, 1, 90, 90, 90), (0, 0, 0, 0, 0, 0), (50, 50, 50, 10, 10, 170), [np.nan] * 6]
)
def test_placeholders_are_no_cells(numbers):
    assert Cell.if_real(*numbers) is None


@pytest.mark.parametrize("entry", ["1ake", "1ejg", "1igt", "6bz1", "1cts"])
def test_no_crystal_is_taken_for_wrapped(entry):
    assert protein(entry).cell
    assert protein(entry).notes == ()


def test_new_coordinates_give_the_protein_that_reading_them_would():
    turned = moved(adk(), (10, 50, 0))
    first = built(adk())
    first.memo["described"] = True
    found = first.with_coordinates(turned.xyz)
    np.testing.assert_array_equal(found.backbone, built(turned).backbone)
    np.testing.assert_array_equal(found.heavy.xyz, built(turned).heavy.xyz)
    assert not found.memo
    assert "not a number" in refusal(first.with_coordinates, turned.xyz * np.nan)


@pytest.mark.slow
def test_a_real_frame_wrapped_in_a_triclinic_box():
    frame = melo_core.read(pytest.importorskip("MDAnalysisTests.datafiles").PDB)  # starts from the open state
    assert np.linalg.norm(np.diff(frame.ca, axis=0), axis=1).max() < 4
    assert rmsd(frame.ca, built(adk()).ca) < 1
