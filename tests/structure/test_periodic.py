"""Wrapping into a periodic box changes no structure, and what cannot be undone is refused."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import melo_core
from melo_core import Protein, compare_states
from melo_core.base.geometry import rmsd
from melo_core.structure import Cell
from melo_core.structure.trajectory import Trajectory
from tests.models import adk, built, centred, compared, edited, moved, only, refusal, renumbered, without
from tests.reference import protein, report, shared

BOXES = [Cell(90, 95, 100), Cell(100, 100, 100, 60, 60, 90), Cell(100, 100, 100, 70.53, 109.47, 70.53)]
CUBE = Cell(120, 120, 120)
TURN = (40, -25, 10)


def wrapped(atoms, cell, by_residue=False):
    points = atoms.xyz
    if by_residue:
        points = points[atoms.name == "CA"][np.cumsum(atoms.name == "N") - 1]
    return replace(atoms, xyz=atoms.xyz - np.floor(points @ np.linalg.inv(cell.vectors)) @ cell.vectors)


def amino_acids(entry):
    whole = protein(entry)
    return centred(whole.atoms.take(np.sort(whole.heavy.row)))


@cache
def dimer():
    return amino_acids("7tim")


def with_b_shifted(shift):
    return edited(dimer(), dimer().chain == "B", xyz=dimer().xyz + shift)


def apart(distance):
    away = dimer().xyz[dimer().chain == "B"].mean(axis=0)
    return with_b_shifted(distance * away / np.linalg.norm(away))


def run(frames, cell):
    """The frames as a trajectory, which starts with the first."""
    names = [f"frame {number}" for number in range(len(frames))]
    return Trajectory(Protein.from_atoms(frames[0], "run", cell=cell), names, lambda index: (frames[index].xyz, cell))


def assert_shape(found, atoms, tolerance=1e-6):
    assert rmsd(found.atoms.xyz, atoms.xyz) < tolerance


# With a box


@pytest.mark.parametrize("cell", BOXES)
@pytest.mark.parametrize("names", [None, ["CA"]])
def test_a_wrapped_chain_is_read_whole(cell, names):
    atoms = only(adk(), *names) if names else adk()
    found = Protein.from_atoms(wrapped(atoms, cell), "frame", cell=cell)
    assert_shape(found, atoms)
    assert "made whole" in found.notes[0]


@pytest.mark.parametrize("cell", BOXES)
def test_files_and_frames_of_a_complex_with_ligands_are_made_whole_alike(cell):
    atoms = protein("4hhb").atoms
    atoms, random = atoms.take(~np.isin(atoms.residue_name, ["HOH", "PO4"])), np.random.default_rng(0)
    frames = [wrapped(moved(atoms, random.uniform(-180, 180, 3), random.uniform(-99, 99, 3)), cell) for _ in range(4)]
    trajectory = run(frames, cell)
    for index, frame in enumerate(frames):
        assert_shape(trajectory.frame(index), atoms)
        assert_shape(Protein.from_atoms(frame, "file", cell=cell), atoms)


def test_bound_dna_stays_one_molecule():
    atoms = protein("6byy").atoms
    atoms = centred(atoms.take(np.isin(atoms.chain, list("ABKL")) & (atoms.residue_name != "HOH")))
    assert "DA" in atoms.residue_name
    assert_shape(Protein.from_atoms(wrapped(atoms, CUBE), "frame", cell=CUBE), atoms)


def test_a_wrapped_homodimer_without_chain_labels_has_two_chains():
    atoms = edited(dimer(), chain="", after_ter=False)
    found = Protein.from_atoms(wrapped(atoms, CUBE), "frame", cell=CUBE)
    assert list(map(len, found.chains)) == [247, 247]
    assert_shape(found, atoms)


@pytest.mark.parametrize("numbering", [lambda atoms: atoms, renumbered], ids=["with the gap", "counted on"])
def test_a_gap_that_is_wider_than_half_the_box_is_no_cut(numbering):
    atoms, cell = numbering(without(adk(), (75, 148))), Cell(72, 72, 72, 60, 60, 90)
    frames = [moved(atoms, turn) for turn in np.random.default_rng(0).uniform(-180, 180, (8, 3))]
    gaps = np.array([np.diff(built(frame).ca[73:75], axis=0) for frame in frames])
    assert cell.lattice_shift(gaps).any()
    trajectory = run(frames + [wrapped(frame, cell) for frame in frames], cell)
    for index in range(16):
        assert_shape(trajectory.frame(index), atoms)


@pytest.mark.parametrize("wrap", [lambda atoms, _: atoms, wrapped], ids=["whole", "wrapped"])
def test_a_dimer_that_binds_during_a_run_stays_bound(wrap):
    free = with_b_shifted([50, 55, 0])
    bound = [moved(dimer(), turn) for turn in np.random.default_rng(0).uniform(-180, 180, (4, 3))]
    trajectory = run([wrap(frame, CUBE) for frame in (free, *bound)], CUBE)
    for index in range(1, 5):
        assert_shape(trajectory.frame(index), dimer())
    assert rmsd(trajectory.frame(0).atoms.xyz, dimer().xyz) > 15


def test_a_dissociation_is_the_same_change_in_every_image():
    frames = [dimer(), apart(25), *(wrapped(moved(apart(25), shift=shift), CUBE) for shift in (0, 20, 110))]
    trajectory = run(frames, CUBE)
    for index in range(1, 5):
        assert_shape(trajectory.frame(index), apart(25))
    assert "come apart" in compared(dimer(), Protein.from_atoms(apart(25), "apart", cell=CUBE)).headline


def test_two_files_that_are_both_wrapped_by_molecule_are_one_complex():
    a, b = (Protein.from_atoms(with_b_shifted(edge), "file", cell=CUBE) for edge in CUBE.vectors[:2])
    result = compared(a, b)
    assert result.pairs == 494
    assert rmsd(result.ca_a, built(dimer()).ca) < 1e-6


def test_a_series_of_files_whose_reference_is_wrapped_has_no_motion():
    shifts = [CUBE.vectors[0], 0, CUBE.vectors[1]]
    files = [Protein.from_atoms(with_b_shifted(shift), f"file {k}", cell=CUBE) for k, shift in enumerate(shifts)]
    series = compare_states(files)
    assert np.max(series.rmsf) < 0.01
    assert max(frame.rmsd for frame in series.frames) < 0.01


# Without a box, or with one that a fit has turned


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("by_residue", [False, True])
@pytest.mark.parametrize("is_given", [False, True], ids=["no box", "turned box"])
def test_cut_bonds_give_the_box(box, by_residue, is_given):
    frame, cell = moved(wrapped(dimer(), box, by_residue), TURN), box if is_given else None
    assert_shape(Protein.from_atoms(frame, "file", cell=cell), dimer(), tolerance=0.1)
    assert_shape(run([dimer(), frame], cell).frame(1), dimer(), tolerance=0.1)


def test_a_tail_that_is_cut_off_once_has_not_moved():
    result = melo_core.compare(report("cut_no_cell", "a.pdb.gz"), report("cut_no_cell", "b.pdb.gz"))
    assert (result.changed, result.rmsd < 0.1) == (False, True)
    assert_shape(built(edited(adk(), adk().number > 200, xyz=adk().xyz + np.array([40, 40, 57]))), adk(), tolerance=0.1)


def in_doubt(kind):
    """A whole structure, and a wrapped copy that its bonds cannot make whole."""
    whole = {"trace": only(adk(), "CA"), "gap": without(adk(), (196, 200)), "side chain": adk()}[kind]
    is_cut = (whole.number == 23) & (whole.name == "NZ") if kind == "side chain" else whole.number > 200
    return whole, edited(whole, is_cut, xyz=whole.xyz + np.array([0, 80, 0]))


@pytest.mark.parametrize("kind", ["trace", "gap", "side chain"])
def test_a_cut_that_leaves_doubt_is_refused(kind):
    whole, cut = in_doubt(kind)
    assert "periodic box" in refusal(compared, whole, cut)
    assert "periodic box" in refusal(run([whole, cut], None).frame, 1)


def test_a_chain_that_no_bond_places_is_refused_once_a_box_shows():
    frame = with_b_shifted([0, 0, 120])
    frame = edited(frame, (frame.chain == "A") & (frame.number > 235), xyz=frame.xyz + np.array([120, 0, 0]))
    assert "periodic box" in refusal(built, frame)


def test_an_image_whose_box_was_turned_is_no_motion():
    a, b = report("image_after_fit", "a.pdb.gz"), report("image_after_fit", "b.pdb.gz")
    assert "periodic box" in refusal(melo_core.compare, a, b)
    fitted = moved(with_b_shifted(CUBE.vectors[0]), TURN)
    assert "periodic box" in refusal(compared, Protein.from_atoms(fitted, "fitted", cell=CUBE), dimer())
    trajectory = run([fitted, dimer()], CUBE)
    assert "periodic box" in refusal(trajectory.frame, 0)
    assert_shape(trajectory.frame(1), dimer())


def test_a_box_that_was_turned_slightly_gives_no_slide():
    fitted = moved(with_b_shifted(CUBE.vectors[1]), (0, 0, 4))
    assert "periodic box" in refusal(run([dimer(), fitted], CUBE).frame, 1)


def test_a_chain_that_is_pulled_along_a_long_box_has_moved():
    cell = Cell(200, 80, 80)
    pulled = with_b_shifted([80 * np.sign(dimer().xyz[dimer().chain == "B", 0].mean()), 0, 0])
    assert_shape(run([dimer(), pulled], cell).frame(1), pulled)


@pytest.mark.parametrize("entry", ["1aki", "1mbn", "1cll", "1omp", "2lao"])
def test_two_proteins_under_one_label_are_not_joined(entry):
    for turn in np.random.default_rng(0).uniform(-180, 180, (10, 3)):
        second = moved(amino_acids(entry), turn, shift=(60, 0, 0))
        first = adk().take(adk().name != "OXT")
        atoms = renumbered(edited(first.concatenate([first, edited(second, number=second.number + 500)]), chain="A"))
        assert built(atoms).notes == ()


def test_a_free_amino_acid_in_a_crystal_is_not_joined_to_the_chain_that_it_happens_to_fit():
    atoms = edited(adk(), adk().number == 214, xyz=adk().xyz + np.array([40, 40, 0]))
    assert len(Protein.from_atoms(atoms, "crystal", cell=Cell(80, 120, 130, space_group="P 1 21 1"))) == 213


def test_a_real_dissociation_without_a_box_stays_a_change():
    folder = shared("cases/dimer_apart")
    assert melo_core.compare(melo_core.read(folder / "one.pdb.gz"), melo_core.read(folder / "two.pdb.gz")).changed


@pytest.mark.parametrize("turn", [(0, 0, 0), TURN])
@pytest.mark.parametrize("entry", ["7tim", "4hhb"])
def test_a_subunit_that_jumps_in_a_run_without_a_box_is_refused(entry, turn):
    whole = amino_acids(entry)
    edges = [0, CUBE.vectors[0], 0, 0, -CUBE.vectors[2], 0]
    frames = [moved(edited(whole, whole.chain == "B", xyz=whole.xyz + edge), turn) for edge in edges]
    series = compare_states(run(frames, None))
    assert ["periodic box" in frame.error for frame in series.frames] == [False, True, False, False, True, False]
    assert len(series.clusters) == 1


def test_a_subunit_that_leaves_step_by_step_without_a_box_has_moved():
    frames = [apart(distance) for distance in range(0, 130, 5)]
    assert_shape(run(frames, None).frame(len(frames) - 1), frames[-1])


def test_a_subunit_that_tumbles_far_away_without_a_box_has_moved():
    tumbled = edited(dimer(), dimer().chain == "B", xyz=moved(dimer(), TURN).xyz + CUBE.vectors[0])
    assert_shape(run([dimer(), tumbled], None).frame(1), tumbled)
