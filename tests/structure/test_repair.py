"""Rebuilding side chains with PDBFixer."""

import sys

import numpy as np
import pytest
from scipy.spatial import cKDTree

from melo_core.structure.repair import repaired
from tests.models import BACKBONE, adk, built, compared, edited, labelled, moved, only, part, refusal, without

pytestmark = pytest.mark.slow

PEPTIDE = part(adk(), 1, 40)
LONG_SIDE_CHAINS = [2, 13, 23, 36]


@pytest.fixture
def fixer(monkeypatch):
    """PDBFixer, in which any download fails the test."""
    module = pytest.importorskip("pdbfixer.pdbfixer")
    monkeypatch.setattr(module, "urlopen", lambda *_, **__: pytest.fail("PDBFixer went online"))


def trimmed(atoms, numbers=LONG_SIDE_CHAINS):
    return atoms.take(~np.isin(atoms.number, numbers) | np.isin(atoms.name, [*BACKBONE, "CB"]))


def positions(protein):
    heavy = protein.heavy
    return dict(zip(zip(protein.labels[heavy.residue], heavy.name, strict=True), map(tuple, heavy.xyz), strict=True))


def assert_rebuilt(damaged, whole):
    before, after = positions(built(damaged)), positions(repaired(built(damaged)))
    assert after.keys() == positions(built(whole)).keys()
    assert before.items() <= after.items()
    new = [xyz for atom, xyz in after.items() if atom not in before]
    nearest = cKDTree(list(after.values())).query(new, k=2)[0][:, 1]
    assert np.all((nearest > 1.1) & (nearest < 1.95))  # each has a covalent bond


def test_missing_atoms_are_added_and_no_other_moves(fixer):
    assert_rebuilt(trimmed(PEPTIDE), PEPTIDE)


def test_a_backbone_gets_all_its_side_chains(fixer):
    assert_rebuilt(only(part(adk(), 1, 20), *BACKBONE), part(adk(), 1, 20))


def test_rebuilt_side_chains_start_where_the_real_ones_do(fixer):
    real, rebuilt = positions(built(PEPTIDE)), positions(repaired(built(only(PEPTIDE, *BACKBONE))))
    assert max(np.linalg.norm(np.subtract(rebuilt[atom], real[atom])) for atom in real if atom[1] == "CB") < 0.5
    assert hands(repaired(built(only(PEPTIDE, *BACKBONE)))) == hands(built(PEPTIDE))


def test_repair_repeats_and_works_on_a_copy(fixer):
    first, second = built(trimmed(PEPTIDE)), built(trimmed(PEPTIDE))
    assert positions(repaired(first)) == positions(repaired(second))
    assert first.lacks_side_chain_atoms.sum() == 4
    assert not first.was_rebuilt.any()


def test_several_chains_with_gaps_and_odd_numbers(fixer):
    def assembled(atoms):
        second = moved(without(atoms, (15, 20)), shift=(400, 0, 0))
        return labelled([without(atoms, (25, 30)), edited(second, number=second.number - 20)], ["heavy", ""])

    assert_rebuilt(assembled(trimmed(PEPTIDE)), assembled(PEPTIDE))


def test_modified_and_unknown_residues_stay_as_they_are(fixer):
    atoms = edited(PEPTIDE, PEPTIDE.residue_name == "MET", residue_name="MSE")
    atoms = edited(atoms, (atoms.residue_name == "MSE") & (atoms.name == "SD"), name="SE")
    atoms = edited(atoms, atoms.number == 19, residue_name="9ZZ")
    atoms = edited(atoms, (atoms.residue_name == "ILE") & (atoms.name == "CD1"), name="CD")
    assert_rebuilt(trimmed(atoms), atoms)


def test_a_partial_side_chain_under_other_atom_names_gets_no_atom_twice(fixer):
    atoms = edited(PEPTIDE, PEPTIDE.number == 21, residue_name="MSE")
    atoms = edited(atoms, (atoms.number == 21) & (atoms.name == "SD"), name="SE")
    assert_rebuilt(atoms.take((atoms.number != 21) | (atoms.name != "CE")), atoms)


def test_the_comparison_says_what_was_rebuilt(fixer):
    damaged = built(edited(trimmed(PEPTIDE), selected=trimmed(PEPTIDE).number > 5))
    result = compared(damaged, PEPTIDE, repair=True)
    assert result.pairs == 35
    assert result.vss < compared(damaged, PEPTIDE).vss
    assert any("rebuilt 3 side chains" in note for note in result.notes)
    assert not any("incomplete" in note for note in result.notes)


def test_without_pdbfixer_only_a_structure_that_needs_it_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "pdbfixer", None)
    assert compared(PEPTIDE, only(PEPTIDE, "CA"), repair=True).pairs == 40
    assert "pip install pdbfixer" in refusal(compared, trimmed(PEPTIDE), PEPTIDE, repair=True)


@pytest.mark.parametrize(("name", "last_atom"), [("HSE", "OD"), ("DHA", None)])
def test_a_modified_residue_with_few_atoms_gets_none_of_its_parents(fixer, name, last_atom):
    atoms = edited(PEPTIDE, PEPTIDE.number == 30, residue_name=name)
    end = (atoms.number == 30) & (atoms.name == "OG")
    atoms = edited(atoms, end, name=last_atom) if last_atom else atoms.take(~end)
    assert_rebuilt(trimmed(atoms), atoms)


def hands(protein):
    """The sign of the volume that the three neighbours of Cβ span, for each Ile and Thr."""
    at = {atom: np.array(xyz) for atom, xyz in positions(protein).items()}
    return {
        label: np.sign(np.linalg.det([at[label, name] - at[label, "CB"] for name in ("CA", first, "CG2")]))
        for label, letter in zip(protein.labels, protein.letters, strict=True)
        if (first := {"I": "CG1", "T": "OG1"}.get(letter))
    }


@pytest.mark.parametrize("lost", [["CG2"], ["CG1", "OG1", "CD1"], ["CG1", "OG1", "CG2", "CD1"]])
def test_ile_and_thr_get_the_hand_of_the_real_ones_whichever_pdbfixer_builds(lost, monkeypatch):
    real = built(adk())
    damaged = built(adk().take(~(np.isin(adk().residue_name, ["ILE", "THR"]) & np.isin(adk().name, lost))))
    at, present = positions(real), positions(damaged)
    inverted = []
    for residue, label in enumerate(real.labels):
        missing = [name for name in lost if (label, name) in at and (label, name) not in present]
        for name in missing:
            kept = next(each for each in ("CG2", "CG1", "OG1", "N") if (label, each) in present)
            normal = np.cross(*(np.subtract(at[label, each], at[label, "CB"]) for each in ("CA", kept)))
            offset = np.subtract(at[label, name], at[label, "CB"]) @ normal / (normal @ normal)
            inverted.append((residue, name, at[label, name] - 2 * offset * normal))
    monkeypatch.setattr("melo_core.structure.repair._missing_atoms", lambda _: inverted)
    assert hands(repaired(damaged)) == hands(real)
