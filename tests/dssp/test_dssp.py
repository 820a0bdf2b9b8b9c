"""Our DSSP values against the tables of mkdssp 4.2.2."""

import gzip
import re
from dataclasses import replace

import numpy as np
import pytest

from melo_core import MeloError, read
from melo_core.dssp import accessible_areas, area_method, areas_by, describe
from melo_core.dssp.surface import METHODS
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.structure import Protein
from tests.reference import cases, protein, shared

ENTRIES = cases(lambda: sorted(path.name[:4] for path in shared("reference/dssp").iterdir()))


def mkdssp_table(entry):
    with gzip.open(shared(f"reference/dssp/{entry}.dssp.gz"), "rt") as text:
        lines = [line for line in list(text)[1:] if line[13] != "!"]
    bonds = np.array([re.findall(r"(-?\d+), ?(-?\d\.\d)", line[38:83]) for line in lines], dtype=float)
    return {
        "labels": [f"{line[11]}:{line[5:11].strip()}" for line in lines],
        "letters": np.array([line[16].replace(" ", "-") for line in lines]),
        "area": np.array([float(line[34:38]) for line in lines]),
        "offsets": bonds[:, [0, 2, 1, 3], 0],
        "energies": bonds[:, [0, 2, 1, 3], 1],
        "tco": np.array([float(line[83:91]) for line in lines]),
        "angles": np.array([[float(line[start : start + 6]) for start in (91, 97, 103, 109)] for line in lines]),
    }


def agreement(entry):
    """The share of each kind of value that equals mkdssp's, to its printed precision, and the ACC error."""
    expected, atoms = mkdssp_table(entry), protein(entry).atoms
    ours = Protein.from_atoms(replace(atoms, occupancy=np.ones(len(atoms))), entry)  # the tables are of first locations
    found = describe(ours, np.arange(len(ours)), np.arange(len(ours)))
    residue_of = {label: index for index, label in enumerate(ours.labels)}
    residues = [residue_of[label] for label in expected["labels"]]
    rows = found.row_of_residue[residues]
    angles = np.stack([found.angles.kappa, found.angles.alpha, found.angles.phi, found.angles.psi], axis=1)
    return {
        "rows": len(rows) / len(found.area),
        "partners": np.mean(found.bond_offsets[rows] == expected["offsets"]),
        "energies": np.mean(abs(found.bond_energies[rows] - expected["energies"]) <= 0.0501),
        "angles": np.mean(abs(angles[rows] - expected["angles"]) <= 0.06),
        "tco": np.mean(abs(found.angles.tco[rows] - expected["tco"]) <= 0.0006),
        "letters": np.mean(found.secondary[residues] == expected["letters"]),
        "area_error": np.mean(abs(found.area[rows] - expected["area"])),
    }


@pytest.mark.slow
@pytest.mark.parametrize("entry", ENTRIES)
def test_values_agree_with_mkdssp(entry):
    share = agreement(entry)
    assert share["rows"] == 1
    assert min(share[kind] for kind in ("partners", "energies", "angles", "tco")) >= 0.995, share
    assert share["letters"] >= 0.99
    assert share["area_error"] < 1.5


@pytest.mark.parametrize("method", METHODS)
def test_a_sphere_that_touches_no_other_is_wholly_exposed(method):
    pytest.importorskip(method)
    centres, radii = np.random.default_rng(0).uniform(0, 500, (300, 3)), np.full(300, 3.0)
    litter = [np.full(size, 2**30, np.int32) for size in range(16, 400)]  # what FreeSASA would take for neighbours
    del litter
    np.testing.assert_allclose(METHODS[method](centres, radii), 4 * np.pi * radii**2)


def test_areas_of_one_chain_equal_those_from_the_whole_complex_within_sampling_error():
    haemoglobin = protein("4hhb")
    whole, part, alone = (
        describe(haemoglobin, np.arange(context), np.arange(scored)).area[:141]
        for context, scored in [(574, 574), (574, 141), (141, 141)]
    )
    assert part.sum() == pytest.approx(whole.sum(), rel=0.01)
    assert alone.sum() > 1.2 * whole.sum()


@pytest.mark.parametrize("apart", [0, 9000])
def test_zsasa_and_freesasa_give_the_same_areas(apart):
    first, second = read(ADK_OPEN).heavy, read(ADK_CLOSED).heavy
    xyz, names = np.concatenate([first.xyz, second.xyz[:300] + apart]), np.concatenate([first.name, second.name[:300]])
    areas = []
    for method in METHODS:
        pytest.importorskip(method)
        with areas_by(method):
            assert area_method() == method
            areas.append(accessible_areas(xyz, names))
    assert areas[0].sum() > 10_000
    np.testing.assert_allclose(*areas, atol=1e-9)


def test_an_unknown_method_for_areas_is_named(monkeypatch):
    monkeypatch.setenv("MELO_AREAS", "naccess")
    with pytest.raises(MeloError, match=r"naccess.*zsasa or freesasa"):
        area_method()


def test_a_cut_out_is_described_as_if_the_protein_had_no_other_residues():
    whole, residues = read(ADK_OPEN), np.r_[5:40, 80:112]
    alone = Protein.from_atoms(whole.atoms.take(np.isin(whole.residue_of_atom, residues)), "pocket")
    found, expected = describe(whole, residues, residues), describe(alone, np.arange(67), np.arange(67))
    for name in ("area", "bond_offsets", "bond_energies"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name))
    assert list(found.secondary[residues]) == list(expected.secondary)
    assert found.angles.psi[34] == found.angles.phi[35] == 360
    assert set(found.secondary[40:80]) == {""}


def test_residues_without_a_backbone_give_an_empty_table():
    atoms = read(ADK_OPEN).atoms
    trace = Protein.from_atoms(atoms.take(atoms.name == "CA"), "trace")
    assert set(describe(trace, np.arange(214), np.arange(214)).secondary) == {""}
