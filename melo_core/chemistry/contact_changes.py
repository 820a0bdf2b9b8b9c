"""The contacts that only one structure has.

A contact has changed if some atoms of its two groups make it in one structure, and none come near in the other.
So it does not matter which of two equivalent atoms has which name, or which way an amide is flipped.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..base.arrays import Bools, Ints, run_starts
from ..base.geometry import distances
from .contact_ranking import contact_weights, ranked
from .contacts import COORDINATED, COVALENT, DIGITS, FAR, HYDROPHOBIC, KINDS, NEAR, Atoms, Found
from .paired import PairedAtoms, StructureAtoms
from .residues import (
    ANION,
    APOLAR,
    ATOMS_PER_RESIDUE,
    CARBONYL,
    CATION,
    CB,
    GROUP,
    GROUPS,
    METAL,
    NAMES,
    OXT,
    POLAR_SIDE,
)
from .rows import Contact, Dash


@dataclass(frozen=True, eq=False)
class _Change:
    """A contact of one structure (`number`), and its two groups in the other, where a ligand may be absent."""

    number: int
    kind: int
    made: tuple[int, int, float]  # two atoms and their distance
    apart: tuple[int, int, float] | None


def find_contacts(paired: PairedAtoms) -> tuple[Contact, ...]:
    """The contacts that one structure has and the other clearly lacks, the most telling first."""
    if any(side.detail == "Cα" for side in paired.sides):
        return ()
    in_a, in_b = Atoms.of(paired, 0), Atoms.of(paired, 1)
    whole = _whole_groups(paired)
    rows: list[Contact] = []
    weights: list[float] = []
    for number, (own, other) in enumerate([(in_a, in_b), (in_b, in_a)]):
        found = own.contacts(unless_in=other)
        found = found.take(whole[own.group[found.first]])
        with_ligand = found.second >= own.ligands_start
        inner = found.take(~with_ligand)
        inner = inner.take(
            whole[own.group[inner.second]] & ~_trades(paired, inner.first) & ~_trades(paired, inner.second)
        )
        changes = _changed_in_protein(number, other, inner)
        changes += _changed_with_ligands(paired, number, own, other, found.take(with_ligand))
        rows += [_row(paired, (in_a, in_b), change) for change in changes]
        if changes:
            made = Found.of([(change.kind, *change.made) for change in changes])
            weights += contact_weights(paired, own, other, made).tolist()
    return ranked(paired, rows, weights)


def _whole_groups(paired: PairedAtoms) -> Bools:
    """Whether both structures have all atoms of each group of the protein, or else might have the contact unseen."""
    first, second = paired.sides
    lacking = ~paired.shared
    lacking[:, OXT] = (first.rows[:, OXT] >= 0) != (second.rows[:, OXT] >= 0)
    group = GROUP[first.codes]
    pair, column = np.nonzero(lacking & (group >= 0))
    whole = np.ones((len(paired), GROUPS), dtype=bool)
    whole[pair, group[pair, column]] = False
    whole[paired.is_mutated, POLAR_SIDE:] = False
    return whole.ravel()


def _trades(paired: PairedAtoms, atoms: Ints) -> Bools:
    """Which atoms are in side chains that only trade occupancies. Both structures have the contacts of both places."""
    return paired.trades_places[atoms // ATOMS_PER_RESIDUE] & (atoms % ATOMS_PER_RESIDUE >= CB)


def _members(atoms: Atoms, chosen: Ints) -> tuple[Ints, Bools]:
    """The (k, 15) atoms of the residues of some atoms, and which of them are there and in the same group."""
    residue_atoms = (chosen - chosen % ATOMS_PER_RESIDUE)[:, None] + np.arange(ATOMS_PER_RESIDUE)
    return residue_atoms, (atoms.group[residue_atoms] == atoms.group[chosen, None]) & (atoms.rows[residue_atoms] >= 0)


def _changed_in_protein(number: int, other: Atoms, found: Found) -> list[_Change]:
    (atoms_1, in_1), (atoms_2, in_2) = _members(other, found.first), _members(other, found.second)
    contact, one, two = np.nonzero(in_1[:, :, None] & in_2[:, None])
    every = Found(found.kind[contact], atoms_1[contact, one], atoms_2[contact, two], np.empty(0))
    gaps = distances(other.xyz[every.first], other.xyz[every.second])
    order = np.lexsort((gaps, contact))
    apart = replace(every, distance=gaps).take(order[run_starts(contact[order])])
    is_lost = apart.distance > FAR[found.kind]
    both = zip(found.take(is_lost).items(), apart.take(is_lost).items(), strict=True)
    return [_Change(number, made[0], made[1:], lost[1:]) for made, lost in both]


def _changed_with_ligands(paired: PairedAtoms, number: int, own: Atoms, other: Atoms, found: Found) -> list[_Change]:
    """A residue that holds on to the ligand's successor in the same way has neither gained nor lost."""
    changes = []
    site_of = own.site_of(found.second)
    for index in np.unique(site_of).tolist():
        site, mine = paired.sites[index], found.take(site_of == index)
        counterpart = site.b if number == 0 else site.a
        if site.trades_places:
            continue
        if site.match is not None:  # an atom that one copy was modelled without may make its contacts unseen
            shared = site.present[number].molecule.rows[site.match[number]]
            mine = mine.take(np.isin(own.rows[mine.second], shared) & ~_trades(paired, mine.first))
        successors = [counterpart] if counterpart else list(site.replacements)
        rows = [row for bound in successors for row in bound.molecule.rows.tolist()]
        partners = other.ligands_start + np.flatnonzero(np.isin(other.rows[other.ligands_start :], rows))
        residue_atoms, is_member = _members(other, mine.first)
        for at, (kind, first, second, distance) in enumerate(mine.items()):
            wanted = {HYDROPHOBIC: APOLAR, COORDINATED: METAL}.get(kind, ~(APOLAR | METAL))
            alike = partners if kind == COVALENT else partners[other.roles[partners] & wanted > 0]
            apart = None
            if len(alike):
                members = residue_atoms[at, is_member[at]]
                gaps = cdist(other.xyz[members], other.xyz[alike])
                member, partner = divmod(int(gaps.argmin()), len(alike))
                apart = members.item(member), alike.item(partner), gaps.item(member, partner)
            # With no atom that could make it, the contact counts as lost only if the ligand itself is gone.
            is_lost = apart[2] > FAR[kind] if apart else counterpart is None
            if is_lost:
                changes.append(_Change(number, kind, (first, second, distance), apart if counterpart else None))
    return changes


def _row(paired: PairedAtoms, atoms: tuple[Atoms, Atoms], change: _Change) -> Contact:
    own = atoms[change.number]
    first, second, _ = change.made
    ends = (change.made, change.apart) if change.number == 0 else (change.apart, change.made)
    names, residues, atom_names = zip(own.partner(paired, first), own.partner(paired, second), strict=True)
    pairs = [atom // ATOMS_PER_RESIDUE for atom in (first, second) if atom < own.ligands_start]
    rows_a, rows_b = (
        each.shown(end[0]) + each.shown(end[1]) if end else each.shown(first)
        for each, end in zip(atoms, ends, strict=True)
    )
    dashes_a, dashes_b = ((each.dash(*end),) if end else () for each, end in zip(atoms, ends, strict=True))
    before, after = (round(end[2], DIGITS) if end else None for end in ends)
    return Contact(
        kind=KINDS[change.kind].name,
        change="lost" if change.number == 0 else "gained",
        residues=(residues[0], residues[1]),
        names=(names[0], names[1]),
        atoms=(atom_names[0], atom_names[1]),
        distance_a=before,
        distance_b=after,
        between=_between(paired, pairs),
        groups=(_group(own, first), _group(own, second)),
        indices=tuple(pairs),
        rows_a=rows_a,
        rows_b=rows_b,
        dashes_a=dashes_a,
        dashes_b=dashes_b,
    )


def _group(atoms: Atoms, atom: int) -> str:
    if atom >= atoms.ligands_start or atoms.group.item(atom) % GROUPS > CARBONYL:
        return ""
    return {ANION: "C-terminus", CATION: "N-terminus"}.get(atoms.roles.item(atom) & (ANION | CATION), "backbone")


def _between(paired: PairedAtoms, pairs: list[int]) -> str:
    if len(pairs) == 1:
        return "ligand"
    if paired.chain[pairs[0]] != paired.chain[pairs[1]]:
        return "chains"
    return "segments" if paired.segment[pairs[0]] != paired.segment[pairs[1]] else "within"


class MutantContact(NamedTuple):
    """A contact of a mutated side chain, in the structure that has it."""

    kind: str
    partner: str  # such as "Arg A:79"
    dash: Dash
    partner_rows: tuple[int, ...]


def mutant_contacts(paired: PairedAtoms, own: Atoms, other: Atoms) -> dict[int, list[MutantContact]]:
    """For each mutated pair, the contacts of its side chain in `own` that the one in `other` is far from making.

    `find_contacts` passes over these side chains, since it follows the same atoms from one structure to the other.
    Here the two groups must make a contact of some kind, within the limits at which one counts as absent.
    """
    loose, found = other.contacts(FAR), own.contacts(NEAR)
    kept = set(zip(other.group[loose.first].tolist(), other.group[loose.second].tolist(), strict=True))
    is_whole = _has_whole_side_chain(own.side) & _has_whole_side_chain(other.side)
    contacts: dict[int, list[MutantContact]] = defaultdict(list)
    for kind, first, second, distance in found.take(np.lexsort((found.distance, found.kind))).items():
        if (own.group.item(first), own.group.item(second)) in kept:
            continue
        ends = [(first, second), (second, first)]
        side_chains = [(atom // ATOMS_PER_RESIDUE, partner) for atom, partner in ends if _is_in_side_chain(own, atom)]
        if not all(is_whole[pair] for pair, _ in side_chains):
            continue
        kind_name = "packing" if kind == HYDROPHOBIC else KINDS[kind].name
        for pair, partner in side_chains:
            if not paired.is_mutated[pair]:
                continue
            name, label, _ = own.partner(paired, partner)
            residue = f"{name} {label}"
            if not any(known.kind == kind_name and known.partner == residue for known in contacts[pair]):
                dash = own.dash(first, second, distance)
                contacts[pair].append(MutantContact(kind_name, residue, dash, own.shown(partner)))
    return contacts


def _has_whole_side_chain(side: StructureAtoms) -> Bools:
    is_missing = (side.rows < 0) & (NAMES[side.codes] != "")
    return ~is_missing[:, CB:].any(axis=1)


def _is_in_side_chain(atoms: Atoms, atom: int) -> bool:
    return atom < atoms.ligands_start and atoms.group.item(atom) % GROUPS >= POLAR_SIDE
