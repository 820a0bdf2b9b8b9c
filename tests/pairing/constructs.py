"""Constructs cut and joined from known coordinates, so that every right partner is known."""

from functools import cache

import numpy as np
from Bio.SeqUtils import seq3

from tests.models import (
    adk,
    built,
    compared,
    edited,
    joined,
    moved,
    only,
    part,
    renumbered,
    residue_names,
    with_sequence,
)
from tests.reference import protein

OPEN, CLOSED = only(adk(), "CA"), only(adk("closed"), "CA")


@cache
def trace(entry, chain=None):
    """The Cα atoms of one chain of a reference entry, as chain A and numbered from 1 with its gaps kept."""
    whole = protein(entry)
    found = whole.chains[whole.find_chains(chain)[0] if chain else 0]
    atoms = whole.atoms.take(whole.heavy.row[(whole.heavy.name == "CA") & np.isin(whole.heavy.residue, found.residues)])
    return edited(atoms, chain="A", segment="", insertion="", altloc="", number=found.sequence_position + 1)


def in_one_chain(*parts, linker=0):
    """The parts in a row under one label, numbered on, with `linker` unresolved residues between them."""
    numbered, last = [], -linker
    for atoms in parts:
        numbered.append(edited(atoms, chain="A", number=atoms.number - atoms.number[0] + last + linker + 1))
        last = numbered[-1].number[-1]
    return joined(*numbered)


def tagged(atoms, sequence, end, random):
    """The trace with a peptide bonded to its first (0) or last (-1) residue, leading off in a random direction."""
    steps = random.normal(size=3) + 0.4 * random.normal(size=(len(sequence), 3))
    path = atoms.xyz[end] + np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0)
    tag = edited(renumbered(atoms.take(np.arange(len(sequence)))), xyz=path if end else path[::-1])
    tag = with_sequence(tag, [seq3(letter).upper() for letter in sequence])
    return in_one_chain(atoms, tag) if end else in_one_chain(tag, atoms)


def fused(host, guest, last_before, first_after, random):
    """The host with a loop replaced by the guest, which is numbered from 1001 and lies anywhere beside it."""
    placed = moved(guest, random.normal(size=3) * 90)
    direction = random.normal(size=3)
    shift = host.xyz.mean(axis=0) - placed.xyz.mean(axis=0) + 40 * direction / np.linalg.norm(direction)
    insert = edited(moved(placed, shift=shift), number=guest.number + 1000)
    return joined(part(host, 1, last_before), insert, part(host, first_after, 9999))


def homologue(atoms, identity, random):
    names = residue_names(atoms)
    return edited(atoms, residue_name=np.where(random.random(len(names)) < identity, names, random.permutation(names)))


def pocket(atoms, centre, radius):
    """The residues whose Cα lies within `radius` Å of a point."""
    whole = built(atoms)
    near = np.flatnonzero(np.linalg.norm(whole.ca - centre, axis=1) < radius)
    return atoms.take(np.isin(whole.residue_of_atom, near))


def assert_still(a, b, count=None, least=1.0, **options):
    """Both are cut from one set of coordinates, so partners must coincide; `count` residues are common."""
    for first, second in ((a, b), (b, a)):
        result = compared(first, second, **options)
        assert result.labels_a[np.any(np.abs(result.ca_a - result.ca_b) > 0.01, axis=1)].tolist() == []
        common = count or min(len(result.a), len(result.b))
        assert least * common <= result.pairs <= common
    return result


def traces(entry):
    """The Cα atoms of all chains of a reference entry."""
    whole = protein(entry)
    return edited(only(whole.atoms.take(whole.heavy.row), "CA"), altloc="")
