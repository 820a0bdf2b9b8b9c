"""Contacts gained and lost, and the interfaces that they cross."""

import tarfile

import freesasa
import numpy as np
import pytest

import melo_core
from tests.models import adk, clean, compared, edited, moved, only
from tests.reference import protein, shared, table

from .support import R_STATE, entry, exchanged, position, summary, turned

EQUIVALENT = {"ASP": "OD1=OD2", "GLU": "OE1=OE2", "ARG": "NH1=NH2", "VAL": "CG1=CG2", "LEU": "CD1=CD2"}
EQUIVALENT |= dict.fromkeys(["PHE", "TYR"], "CD1=CD2 CE1=CE2")
FLIPS = {"ASN": "OD1=ND2", "GLN": "OE1=NE2", "HIS": "ND1=CD2 CE1=NE2"}


@pytest.mark.parametrize("pairs", [EQUIVALENT, FLIPS], ids=["equivalent atoms", "amide flips"])
def test_exchanged_names_make_no_change(pairs):
    result = compared(adk("closed"), moved(exchanged(adk("closed"), pairs), turn=(20, 50, 0)))
    assert (result.contacts, result.side_chains) == ((), ())


@pytest.mark.parametrize("seed", range(3))
def test_missing_atoms_make_no_change(seed):
    atoms, random = adk("closed"), np.random.default_rng(seed)
    first, second = (
        atoms.take(np.isin(atoms.name, ["N", "CA", "C"]) | (random.random(len(atoms)) > 0.15)) for _ in range(2)
    )
    result = compared(first, exchanged(second, EQUIVALENT | FLIPS))
    assert (result.contacts, result.side_chains) == ((), ())
    assert any("only what both have" in note for note in result.notes)


def test_atoms_without_occupancy_make_no_change():
    atoms, tip = adk("closed"), ["CG", "CD", "NE", "CZ", "NH1", "NH2"]
    swung = turned(atoms, 167, ("CA", "CB"), tip, 120)
    assert compared(atoms, swung).contacts
    guessed = edited(swung, occupancy=np.where((swung.number == 167) & np.isin(swung.name, tip), 0.0, 1.0))
    result = compared(atoms, guessed)
    assert (result.contacts, result.side_chains) == ((), ())


def test_the_reverse_comparison_gains_what_was_lost():
    opposite = {"gained": "lost", "lost": "gained"}
    back = {(kind, opposite[change], *rest) for kind, change, *rest in summary(compared(adk("closed"), adk()).contacts)}
    assert back == summary(clean().contacts) != set()


def test_force_field_names_give_the_contacts_of_standard_names():
    def standard(atoms):
        atoms = atoms.take(~np.char.startswith(atoms.name, "H"))
        atoms = edited(atoms, (atoms.residue_name == "ILE") & (atoms.name == "CD"), name="CD1")
        atoms = edited(edited(atoms, atoms.name == "OT1", name="O"), atoms.name == "OT2", name="OXT")
        return edited(atoms, atoms.residue_name == "HSD", residue_name="HIS")

    charmm = entry("adk_open.pdb"), entry("adk_closed.pdb")
    assert {"CD", "OT1", "HN"} <= set(charmm[0].name) and "HSD" in charmm[0].residue_name
    expected = compared(*map(standard, charmm))
    for found in (compared(*charmm), compared(charmm[0], standard(charmm[1]))):
        assert found.ligands == ()
        for part in ("contacts", "side_chains"):
            assert [row.text for row in getattr(found, part)] == [row.text for row in getattr(expected, part)] != []


def test_dashes_join_shown_atoms_at_the_stated_distances():
    result = clean()
    for row in result.contacts:
        for atoms, shown, dashes, stated in (
            (result.a.atoms, row.rows_a, row.dashes_a, row.distance_a),
            (result.b.atoms, row.rows_b, row.dashes_b, row.distance_b),
        ):
            ((one, other, length),) = dashes
            assert {one, other} <= set(shown)
            assert [f"A:{atoms.number[end]}" for end in (one, other)] == list(row.residues)
            assert length == stated == pytest.approx(np.linalg.norm(atoms.xyz[one] - atoms.xyz[other]), abs=0.006)
        assert abs(row.distance_a - row.distance_b) >= 1.5


def test_a_backbone_has_only_hydrogen_bonds_and_a_trace_has_none():
    backbone = compared(adk(), only(adk("closed"), "N", "CA", "C", "O"))
    assert {frozenset(row.atoms) for row in backbone.contacts} == {frozenset("NO")}
    assert backbone.side_chains == ()
    assert any("second has no side chains" in note for note in backbone.notes)
    trace = compared(only(adk(), "CA"), adk("closed"))
    assert (trace.contacts, trace.side_chains) == ((), ())
    assert any("first has only Cα atoms" in note for note in trace.notes)
    assert all(row.area_a is None for row in trace.interfaces)
    assert any(row.residues_b > row.residues_a for row in trace.interfaces)


def test_a_disulfide_breaks():
    atoms = entry("nmr_neopetrosiamide.pdb")  # its SSBOND records join 3-26, 7-12 and 18-28
    opened = turned(atoms, 3, ("CA", "CB"), ["SG"], 150)
    row = compared(atoms, opened).contacts[0]
    assert (row.kind, row.change, row.residues) == ("disulfide", "lost", ("A:3", "A:26"))
    assert row.distance_a == pytest.approx(2.03, abs=0.05)


def test_a_residue_lets_go_of_its_zinc():
    atoms = entry("5a7u.pdb")
    zinc = atoms.xyz[atoms.name == "ZN"][0]
    number = next(n for n in atoms.number[atoms.name == "SG"] if np.linalg.norm(position(atoms, n, "SG") - zinc) < 2.6)
    row = compared(atoms, turned(atoms, number, ("CA", "CB"), ["SG"], 120)).contacts[0]
    assert (row.kind, row.change, row.names, row.between) == ("metal coordination", "lost", ("Cys", "ZN"), "ligand")
    assert row.distance_a < 2.6 < 4 < row.distance_b


def test_a_dimer_that_falls_apart_loses_the_area_that_freesasa_finds_buried():
    atoms = entry("4E43.pdb")
    dimer = melo_core.Protein.from_atoms(atoms.take(np.isin(atoms.chain, ["A", "B"])), "dimer")
    atoms = dimer.atoms.take(dimer.heavy.row)
    apart = edited(atoms, atoms.chain == "B", xyz=atoms.xyz + np.array([60, 0, 0]))
    result = compared(atoms, apart, chain_map="A:A B:B")
    row = result.interfaces[0]

    def area(part):
        radii = [{"N": 1.65, "CA": 1.87, "C": 1.76, "O": 1.4}.get(name, 1.8) for name in part.name]
        return freesasa.calcCoord(part.xyz.ravel().tolist(), radii).totalArea()

    buried = sum(area(atoms.take(atoms.chain == chain)) for chain in "AB") - area(atoms)
    assert (row.kind, row.parts, row.area_b, row.gained) == ("chains", ("A", "B"), 0, 0)
    assert row.area_a == pytest.approx(buried, rel=0.02)
    assert row.lost == len(result.contacts) > 20
    assert {result.contacts[at].between for at in row.contacts} == {"chains"}


def test_haemoglobins_switch_leads_the_list():
    contacts = melo_core.compare(protein("4hhb"), melo_core.read(shared(R_STATE))).contacts
    first_ten = {(row.change, *sorted(int(label[2:]) for label in row.residues)) for row in contacts[:10]}
    assert first_ten >= {("lost", 42, 99), ("gained", 94, 102), ("lost", 126, 141), ("lost", 40, 146)}
    row = next(row for row in contacts[:10] if row.residues == ("A:42", "D:99"))
    assert (row.kind, round(row.distance_a, 1), round(row.distance_b, 1)) == ("hydrogen bond", 2.4, 8.5)
    assert ("salt bridge", "lost", "B:146", "B:94") in summary(contacts)


@pytest.mark.slow
def test_the_median_crystal_control_has_at_most_four_changes_in_100_residues(tmp_path):
    with tarfile.open(shared("changes/structures.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    controls = [row for row in table("changes/pairs.tsv") if row["kind"] in ("same_xray", "same_ncs")]
    results = [melo_core.compare(*(melo_core.read(tmp_path / f"{row[side]}.pdb") for side in "ab")) for row in controls]
    assert np.median([100 * len(result.contacts) / result.pairs for result in results]) <= 4
