"""What each factor of the ranking is for: without it, the first ten contacts of deposited structures get worse."""

from functools import cache

import numpy as np
import pytest

import melo_core
from melo_core.chemistry import PairedAtoms, contact_ranking, find_contacts
from melo_core.chemistry.contacts import KINDS
from tests.models import adk, built
from tests.reference import protein, shared

from .support import R_STATE

PAIRS = {
    "haemoglobin": lambda: (protein("4hhb"), melo_core.read(shared(R_STATE))),
    "kinase": lambda: (protein("4ake", "A"), protein("1ake", "A")),
    "stripped kinase": lambda: (built(adk()), protein("1ake", "A")),
    "predicted RfaH": lambda: (protein("2oug_af2model"), protein("2oug")),
}
NO_EFFECT = (0, 1), (1.0, 1.0)
SWITCH = {(42, 99), (126, 141), (34, 141), (40, 146), (94, 102)}  # haemoglobin's textbook contacts, by their numbers


@cache
def paired_atoms(name):
    result = melo_core.compare(*PAIRS[name]())
    indices = result.pairing.index_a, result.pairing.index_b
    return PairedAtoms(result.a, result.b, *indices, result.segments, result.superposition)


def made(paired, row):
    """The structure that has the contact, the rows of its two atoms, and their distance."""
    owner, ((one, other, distance),) = (paired.a, row.dashes_a) if row.change == "lost" else (paired.b, row.dashes_b)
    return owner, [one, other], distance


def numbers(rows):
    return {tuple(sorted(int(label[2:]) for label in row.residues)) for row in rows}


def textbook_contacts(paired, rows):
    return len(SWITCH & numbers(rows))


def other_than_copies(paired, rows):
    return len(numbers(rows))


def with_the_ligand(paired, rows):
    return sum(row.between == "ligand" for row in rows)


def within_the_protein(paired, rows):
    return sum(row.between != "ligand" for row in rows)


def places_covered(paired, rows):
    return len({frozenset(paired.segment[list(row.indices)].tolist()) for row in rows})


def burial(paired, rows):
    return sum(
        np.sum(np.linalg.norm(owner.ca - owner.atoms.xyz[atoms[0]], axis=1) < 10)
        for owner, atoms, _ in (made(paired, row) for row in rows)
    )


def shortness(paired, rows):
    limits = {kind.name: kind.near for kind in KINDS}
    return sum(limits[row.kind] - made(paired, row)[2] for row in rows)


def low_b_factors(paired, rows):
    return -sum(owner.atoms.b_factor[atoms].sum() for owner, atoms, _ in (made(paired, row) for row in rows))


def backbone_motion(paired, rows):
    ends = np.array([row.indices for row in rows]).T
    before, after = paired.a.ca[paired.index_a[ends]], paired.b.ca[paired.index_b[ends]]
    changes = np.linalg.norm(before[0] - before[1], axis=1) - np.linalg.norm(after[0] - after[1], axis=1)
    return np.sum(np.abs(changes) > 2)


def confidence(paired, rows):
    return sum(paired.a.plddt[paired.index_a[list(row.indices)]].min() for row in rows)


@pytest.mark.parametrize(
    ("factor", "switched_off", "pair", "merit"),
    [
        ("WEIGHT", np.ones(len(KINDS)), "haemoglobin", textbook_contacts),
        ("SAME_RESIDUES", 1.0, "haemoglobin", other_than_copies),
        # The manual promises these: contacts with a ligand come first, and buried, short and well-ordered ones.
        ("PLACES", dict.fromkeys(contact_ranking.PLACES, 1.0), "kinase", with_the_ligand),
        ("LEAST_FACTOR", 0.0, "kinase", with_the_ligand),
        ("BURIAL", NO_EFFECT, "kinase", burial),
        ("STRENGTH", NO_EFFECT, "predicted RfaH", shortness),
        ("ORDER", NO_EFFECT, "haemoglobin", low_b_factors),
        # The lid's closing must not be hidden by its ligand, least of all by one that may have been stripped.
        ("SAME_LIGAND", 1.0, "kinase", within_the_protein),
        ("UNSEEN_LIGAND", 1.0, "stripped kinase", within_the_protein),
        ("SAME_PARTS", 1.0, "predicted RfaH", places_covered),
        ("MOTION", NO_EFFECT, "predicted RfaH", backbone_motion),
        ("CONFIDENCE", NO_EFFECT, "predicted RfaH", confidence),
    ],
    ids=lambda value: value if isinstance(value, str) else getattr(value, "__name__", "off"),
)
def test_the_first_ten_need_the_factor(monkeypatch, factor, switched_off, pair, merit):
    paired = paired_atoms(pair)
    with_it = merit(paired, find_contacts(paired)[:10])
    monkeypatch.setattr(contact_ranking, factor, switched_off)
    assert with_it > merit(paired, find_contacts(paired)[:10])
