"""Our DSSP values against the tables of mkdssp 4.2.2."""

import gzip
import re

import numpy as np
import pytest

from melo_core.dssp import describe
from melo_core.dssp.surface import freesasa_areas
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
    expected, ours = mkdssp_table(entry), protein(entry)
    chains = tuple(range(len(ours.chains)))
    found = describe(ours, chains, chains)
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


@pytest.mark.parametrize("entry", ENTRIES)
def test_values_agree_with_mkdssp(entry):
    share = agreement(entry)
    assert share["rows"] == 1
    assert min(share[kind] for kind in ("partners", "energies", "angles", "tco")) >= 0.995, share
    assert share["letters"] >= 0.99
    assert share["area_error"] < 1.5


def test_a_sphere_that_touches_no_other_is_wholly_exposed():
    centres, radii = np.random.default_rng(0).uniform(0, 500, (300, 3)), np.full(300, 3.0)
    litter = [np.full(size, 2**30, np.int32) for size in range(16, 400)]  # what FreeSASA would take for neighbours
    del litter
    np.testing.assert_allclose(freesasa_areas(centres, radii), 4 * np.pi * radii**2)


def test_areas_of_one_chain_equal_those_from_the_whole_complex_within_sampling_error():
    haemoglobin = protein("4hhb")
    whole, part, alone = (
        describe(haemoglobin, context, scored).area[:141]
        for context, scored in [((0, 1, 2, 3), (0, 1, 2, 3)), ((0, 1, 2, 3), (0,)), ((0,), (0,))]
    )
    assert part.sum() == pytest.approx(whole.sum(), rel=0.01)
    assert alone.sum() > 1.2 * whole.sum()
