"""The morph: its ends, bonds, rigid parts and smoothness, on real and on constructed motions."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import melo_core
from melo_core.base.geometry import distances, rmsd
from melo_core.morph import FEWEST_KEY_FRAMES
from tests.chemistry.support import entry, position, turned
from tests.models import adk, clean, compared, edited, joined, moved, only, refusal, within, without
from tests.reference import protein

pytestmark = pytest.mark.slow


def assert_sound(result, morph):
    """What every morph must keep. Bonds are found here by distance, not taken from the morph."""
    xyz, atoms = morph.xyz, morph.atoms
    is_ca = (atoms.name == "CA") & (morph.pair >= 0)
    ca = xyz[:, is_ca][:, np.argsort(morph.pair[is_ca])]
    assert xyz[0] == pytest.approx(result.superposition.apply(result.a.atoms.xyz[morph.rows_a]))
    assert ca[-1] == pytest.approx(result.ca_b)

    reach = 4.2 if is_ca.all() else 1.9
    sulfur = np.flatnonzero(atoms.name == "SG")
    bonds = np.concatenate([cKDTree(frame).query_pairs(reach, output_type="ndarray") for frame in xyz[[0, -1]]])
    if is_ca.all():
        bonds = bonds[np.diff(bonds)[:, 0] == 1]
    bonds = np.concatenate([bonds, sulfur[cKDTree(xyz[0, sulfur]).query_pairs(2.3, output_type="ndarray")]])
    lengths = distances(xyz[:, bonds[:, 0]], xyz[:, bonds[:, 1]])
    assert np.abs(lengths - np.clip(lengths, *np.sort(lengths[[0, -1]], axis=0))).max() < 0.2

    for segment in (segment for segment in result.segments if segment.kind != "flexible"):
        assert max(rmsd(frame, ca[0, segment.indices]) for frame in ca[::4, segment.indices]) < segment.rmsd + 0.2
    # A jump is a step unlike the one before it. An atom on a half circle steps 1.6 times as far as on a line.
    steps = np.diff(xyz, axis=0)
    longest = np.linalg.norm(steps, axis=2).max()
    assert np.linalg.norm(np.diff(steps, axis=0), axis=2).max() < max(0.5 * longest, 0.5)
    assert longest < 1 + 2 * distances(xyz[0], xyz[-1]).max() / len(steps)


def handedness(morph):
    """(frames, residues) signs of the volume around each Cα that has a Cβ."""
    with_cb = np.isin(morph.pair, morph.pair[morph.atoms.name == "CB"]) & (morph.pair >= 0)
    n, ca, c, cb = (morph.xyz[:, with_cb & (morph.atoms.name == name)] for name in ("N", "CA", "C", "CB"))
    return np.sign(np.linalg.det(np.stack([n - ca, c - ca, cb - ca], axis=2)))


def test_adenylate_kinase_closes_without_a_clash():
    result, closed = clean(), adk("closed")
    morph = result.morph()
    assert morph.xyz.shape == (30, 1656, 3)
    assert morph.xyz[-1] == pytest.approx(closed.xyz)
    assert_sound(result, morph)
    assert (handedness(morph) == 1).all()
    assert {len(cKDTree(frame).query_pairs(2.0)) for frame in morph.xyz} == {len(morph.bonds)}


@pytest.mark.parametrize("degrees", [90, 180])
def test_a_rigid_part_turns_steadily_about_its_axis(degrees):
    atoms = adk()
    start, end = position(atoms, 190, "N"), position(atoms, 190, "CA")
    axis = (end - start) / np.linalg.norm(end - start)
    tail = within(atoms, 190, 214) & ~((atoms.number == 190) & np.isin(atoms.name, ["N", "HN"]))
    swung = edited(atoms, tail, xyz=Rotation.from_rotvec(np.radians(degrees) * axis).apply(atoms.xyz - end) + end)
    result = compared(atoms, swung)
    morph = result.morph()
    assert_sound(result, morph)
    tip = morph.xyz[:, (morph.atoms.number == 205) & (morph.atoms.name == "CA")][:, 0] - end
    arms = tip - np.outer(tip @ axis, axis)
    radii = np.linalg.norm(arms, axis=1)
    assert radii == pytest.approx(radii[0], abs=1.0)
    assert np.degrees(np.arccos(arms[10] @ arms[0] / radii[10] / radii[0])) == pytest.approx(degrees * 10 / 29, abs=5)


def test_the_part_that_fit_names_stays_still():
    result = compared(adk(), adk("closed"), fit="A:122-159")
    morph = result.morph()
    assert_sound(result, morph)
    lid = morph.xyz[:, within(morph.atoms, 122, 159) & (morph.atoms.name == "CA")]
    assert distances(lid, lid[0]).max() < 2 < distances(morph.xyz[-1], morph.xyz[0]).mean()


def test_equal_structures_stay_still():
    morph = compared(adk(), moved(adk(), turn=(0, 180, 0))).morph(5)
    assert np.abs(morph.xyz - morph.xyz[0]).max() < 0.01


def test_a_ring_that_turns_keeps_its_shape():
    ring = ["CG", "CD1", "CD2", "CE1", "CE2", "CZ"]
    morph = compared(adk(), turned(adk(), 137, ("CB", "CG"), ring, 180)).morph()
    frames = morph.xyz[:, (morph.atoms.number == 137) & np.isin(morph.atoms.name, ring)]
    assert max(rmsd(frame, frames[0]) for frame in frames) < 0.1


@pytest.mark.parametrize("names", [["CA"], ["N", "CA", "C", "O"]])
def test_a_trace_or_a_backbone_morphs_against_a_whole_model(names):
    result = compared(only(adk(), *names), adk("closed"))
    morph = result.morph()
    assert set(morph.atoms.name) == set(names)
    assert_sound(result, morph)


def test_what_only_one_structure_has_is_left_out_and_no_bond_is_stretched():
    first, second = without(adk(), (60, 64)), without(adk("closed"), (1, 3), (140, 146))
    second = second.take((second.number != 88) | np.isin(second.name, ["N", "CA", "C", "O", "CB"]))
    result = compared(first, edited(second, second.number == 88, residue_name="ALA"))
    morph = result.morph()
    assert set(morph.atoms.number) == set(first.number) & set(second.number)
    assert set(morph.atoms.name[morph.atoms.number == 88]) == {"N", "CA", "C", "O", "CB"}
    assert_sound(result, morph)


def test_a_peptide_bond_that_the_second_structure_lacks_is_not_drawn_out():
    cut = edited(adk(), adk().number > 190, xyz=adk().xyz + np.array([0, 0, 8]))
    morph = compared(adk(), cut).morph()
    bonds = cKDTree(morph.xyz[0]).query_pairs(1.9, output_type="ndarray")
    assert distances(*morph.xyz[-1][bonds.T]).max() < 1.9


def test_a_ligand_of_both_goes_along_and_one_of_the_first_is_left_out():
    holo = entry("1hvr.pdb")
    rest, ligand = (holo.take((holo.residue_name == "XK2") == wanted) for wanted in (False, True))
    centre = ligand.xyz.mean(axis=0)
    result = compared(holo, joined(rest, moved(moved(ligand, shift=-centre), turn=(0, 0, 100), shift=centre)))
    morph = result.morph()
    frames = morph.xyz[:, morph.pair < 0]
    assert frames.shape[1] == 46
    assert max(rmsd(frame, frames[0]) for frame in frames) < 1.0
    assert "XK2" not in compared(holo, rest).morph(3).atoms.residue_name


def test_a_haem_whose_atoms_are_named_differently_goes_along():
    morph = melo_core.compare(protein("1mbn"), protein("1mbo")).morph(3)
    assert np.sum(morph.atoms.residue_name == "HEM") == 43


def test_disulfides_hold_while_a_peptide_rearranges():
    path = pytest.importorskip("MDAnalysisTests.datafiles").PDB_multiframe
    result = melo_core.compare(melo_core.read(path, model=1), melo_core.read(path, model=12))
    assert_sound(result, result.morph())


def test_few_frames_lie_on_the_same_path():
    three, many = clean().morph(3), clean().morph(21)
    assert three.xyz == pytest.approx(many.xyz[::10])
    assert clean().morph(2).xyz == pytest.approx(many.xyz[::20])


def test_frames_between_the_key_frames_are_sound():
    morph = clean().morph(150)
    assert len(morph.key_frames) < len(morph.xyz) == 150
    assert_sound(clean(), morph)


def test_a_large_morph_is_sound_with_the_fewest_key_frames(monkeypatch):
    monkeypatch.setattr("melo_core.morph.KEY_POSITIONS", FEWEST_KEY_FRAMES * 1656)
    morph = clean().morph()
    assert len(morph.key_frames) == FEWEST_KEY_FRAMES
    assert_sound(clean(), morph)


@pytest.mark.parametrize("frames", [1, 0, -5, 501, 2.5, "30"])
def test_a_bad_number_of_frames_is_refused(frames):
    assert "2 to 500 frames" in refusal(clean().morph, frames)


@pytest.mark.parametrize(
    "pair",
    [
        "2oug/6c6s",
        "1cfd/1cll",
        "6byy/6bz1",
        "1mbn/1mbo",
        *(pytest.param(large, marks=pytest.mark.slow) for large in ("1lfh/1lfg", "2vgl/2xa7")),
    ],
)
def test_real_motions(pair):
    result = melo_core.compare(*map(protein, pair.split("/")))
    morph = result.morph()
    assert_sound(result, morph)
    hands = handedness(morph)
    assert ((hands == hands[0]) | (hands == hands[-1])).all()
