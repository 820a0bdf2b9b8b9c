"""The contacts that only one structure has, and which of them tell the most.

A contact has changed if some atoms of its two groups make it in one structure, and none come near in the other.
So it does not matter which of two equivalent atoms has which name, or which way an amide is flipped.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..base.arrays import Bools, Floats, Ints, run_starts
from ..base.geometry import distances
from .contacts import COORDINATED, COVALENT, FAR, HYDROPHOBIC, KINDS, NEAR, WEIGHT, Atoms, Found
from .paired import PairedAtoms
from .residues import ANION, APOLAR, CA, CARBONYL, CATION, CB, GROUP, GROUPS, METAL, OXT, POLAR_SIDE, SLOTS
from .rows import Contact
from .sites import local_fit

# A change's weight is its kind's, times that of its place, times factors from the given least value up to 1.
PLACES = {"ligand": 4.0, "chains": 3.0, "segments": 2.0, "within": 1.0}
BURIAL_RADIUS = 10.0  # Å
BURIAL = (8, 22), (0.3, 1.0)  # by the Cα atoms within that radius
STRENGTH = (0.0, 0.6), (0.6, 1.0)  # by the Å that it is shorter than its limit
MOTION = (0.3, 2.0), (0.5, 1.0)  # by the Å that the Cα distance changes, or that a ligand's partner moves in its pocket
ORDER = (1.2, 2.2), (1.0, 0.4)  # by the B-factor of its atoms, over the median of the structure
CONFIDENCE = (50, 70), (0.2, 1.0)  # by pLDDT
UNSEEN_LIGAND = 0.4  # if the other structure holds nothing but protein, it may have been stripped
# For each change ranked higher: with the same ligand; between the same two parts; and between the same two residues,
# or their copies in other chains.
SAME_LIGAND, SAME_PARTS, SAME_RESIDUES = 0.85, 0.92, 0.5
LEAST_FACTOR = 0.4  # of the first two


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
    atoms = Atoms.of(paired, 0), Atoms.of(paired, 1)
    whole = _whole_groups(paired)
    rows, weights = [], []
    for number, (own, other) in enumerate((atoms, atoms[::-1])):
        found = own.contacts(unless_in=other)
        found = found.take(whole[own.group[found.first]])
        with_ligand = found.second >= own.ligands_start
        inner = found.take(~with_ligand)
        inner = inner.take(
            whole[own.group[inner.second]] & ~_trades(paired, inner.first) & ~_trades(paired, inner.second)
        )
        changes = _changed_in_protein(number, other, inner)
        changes += _changed_with_ligands(paired, number, own, other, found.take(with_ligand))
        rows += [_row(paired, atoms, change) for change in changes]
        weights.append(_weights(paired, own, other, changes))
    return _ranked(paired, rows, np.concatenate(weights))


def _whole_groups(paired: PairedAtoms) -> Bools:
    """Whether both structures have all atoms of each group of the protein, or else might have the contact unseen."""
    first, second = paired.sides
    lacking = ~paired.shared
    lacking[:, OXT] = (first.rows[:, OXT] >= 0) != (second.rows[:, OXT] >= 0)
    group = GROUP[first.codes]
    pair, slot = np.nonzero(lacking & (group >= 0))
    whole = np.ones((len(paired), GROUPS), dtype=bool)
    whole[pair, group[pair, slot]] = False
    whole[paired.is_mutated, POLAR_SIDE:] = False
    return whole.ravel()


def _trades(paired: PairedAtoms, atoms: Ints) -> Bools:
    """Which atoms are in side chains that only trade occupancies. Both structures have the contacts of both places."""
    return paired.trades_places[atoms // SLOTS] & (atoms % SLOTS >= CB)


def _members(atoms: Atoms, chosen: Ints) -> tuple[Ints, Bools]:
    """The (k, 15) slots of the residues of some atoms, and which of them hold an atom of the same group."""
    slots = (chosen - chosen % SLOTS)[:, None] + np.arange(SLOTS)
    return slots, (atoms.group[slots] == atoms.group[chosen, None]) & (atoms.rows[slots] >= 0)


def _changed_in_protein(number: int, other: Atoms, found: Found) -> list[_Change]:
    (slots_1, in_1), (slots_2, in_2) = _members(other, found.first), _members(other, found.second)
    contact, one, two = np.nonzero(in_1[:, :, None] & in_2[:, None])
    every = Found(found.kind[contact], slots_1[contact, one], slots_2[contact, two], np.empty(0))
    gaps = distances(other.xyz[every.first], other.xyz[every.second])
    order = np.lexsort((gaps, contact))
    apart = replace(every, distance=gaps).take(order[run_starts(contact[order])])
    both = zip(*(part.take(apart.distance > FAR[found.kind]).items() for part in (found, apart)), strict=True)
    return [_Change(number, made[0], made[1:], lost[1:]) for made, lost in both]


def _changed_with_ligands(paired: PairedAtoms, number: int, own: Atoms, other: Atoms, found: Found) -> list[_Change]:
    """A residue that holds on to the ligand's successor in the same way has neither gained nor lost."""
    changes = []
    site_of = own.site_of(found.second)
    for index in np.unique(site_of).tolist():
        site, mine = paired.sites[index], found.take(site_of == index)
        counterpart = (site.b, site.a)[number]
        if site.trades_places:
            continue
        if site.match is not None:  # an atom that one copy was modelled without may make its contacts unseen
            shared = site.present[number].molecule.rows[site.match[number]]
            mine = mine.take(np.isin(own.rows[mine.second], shared) & ~_trades(paired, mine.first))
        rows = np.hstack(
            [[], *(bound.molecule.rows for bound in ([counterpart] if counterpart else site.replacements))]
        )
        partners = other.ligands_start + np.flatnonzero(np.isin(other.rows[other.ligands_start :], rows))
        slots, is_member = _members(other, mine.first)
        for at, (kind, first, second, distance) in enumerate(mine.items()):
            wanted = {HYDROPHOBIC: APOLAR, COORDINATED: METAL}.get(kind, ~(APOLAR | METAL))
            alike = partners if kind == COVALENT else partners[other.roles[partners] & wanted > 0]
            apart = None
            if len(alike):
                members = slots[at, is_member[at]]
                gaps = cdist(other.xyz[members], other.xyz[alike])
                member, partner = divmod(int(gaps.argmin()), len(alike))
                apart = members.item(member), alike.item(partner), gaps.item(member, partner)
            if (apart[2] > FAR[kind]) if apart else not counterpart:
                changes.append(_Change(number, kind, (first, second, distance), apart if counterpart else None))
    return changes


def _row(paired: PairedAtoms, atoms: tuple[Atoms, Atoms], change: _Change) -> Contact:
    own = atoms[change.number]
    first, second, _ = change.made
    ends = (change.made, change.apart) if change.number == 0 else (change.apart, change.made)
    names, residues, atom_names = zip(own.partner(paired, first), own.partner(paired, second), strict=True)
    pairs = [atom // SLOTS for atom in (first, second) if atom < own.ligands_start]
    rows_a, rows_b = (
        each.shown(end[0]) + each.shown(end[1]) if end else each.shown(first)
        for each, end in zip(atoms, ends, strict=True)
    )
    dashes_a, dashes_b = ((each.dash(*end),) if end else () for each, end in zip(atoms, ends, strict=True))
    before, after = (round(end[2], 2) if end else None for end in ends)
    return Contact(
        kind=KINDS[change.kind].name,
        change=("lost", "gained")[change.number],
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


def _weights(paired: PairedAtoms, own: Atoms, other: Atoms, changes: list[_Change]) -> Floats:
    """How much each contact of `own` tells: more if it is strong, buried, well ordered, and parted by a motion."""
    if not changes:
        return np.empty(0)
    kind = np.array([change.kind for change in changes])
    first, second, distance = (np.array(column) for column in zip(*(change.made for change in changes), strict=True))
    middle = (own.xyz[first] + own.xyz[second]) / 2
    neighbours = cKDTree(own.side.protein.ca, balanced_tree=False).query_ball_point(
        middle, BURIAL_RADIUS, return_length=True
    )
    strength = np.where(kind <= COORDINATED, 1.0, np.interp(NEAR[kind] - distance, *STRENGTH))
    inner = second < own.ligands_start
    ends = np.stack([first, np.where(inner, second, first)])
    motion = np.abs(np.subtract(*(distances(*each.side.xyz[ends // SLOTS, CA]) for each in (own, other))))
    for index in np.unique(own.site_of(second[~inner])).tolist():
        chosen = ~inner & (own.site_of(second) == index)
        present = paired.sites[index].present
        if fit := local_fit(present[0], present[-1], own.side.xyz[:, CA], other.side.xyz[:, CA]):
            motion[chosen] = distances(fit.apply(own.xyz[first[chosen]]), other.xyz[first[chosen]])
    weights = WEIGHT[kind] * strength * np.interp(neighbours, *BURIAL) * np.interp(motion, *MOTION)
    return weights * _trust(own, other, ends) * np.where(inner | (not other.side.is_bare), 1.0, UNSEEN_LIGAND)


def _trust(own: Atoms, other: Atoms, ends: Ints) -> Floats:
    """Less for (2, k) atoms that are mobile where they make the contact, or that either model is unsure of."""
    trust = np.ones(ends.shape[1])
    for side in (own.side, other.side):
        if side.protein.plddt is not None:
            trust *= np.interp(side.protein.plddt[side.index[ends // SLOTS]].min(axis=0), *CONFIDENCE)
    protein, b_factor = own.side.protein, own.side.protein.atoms.b_factor
    if protein.plddt is None and b_factor is not None and (typical := np.median(b_factor[protein.heavy.row])) > 0:
        trust *= np.interp(b_factor[own.rows[ends]].mean(axis=0) / typical, *ORDER)
    return np.nan_to_num(trust, nan=1.0)


def _ranked(paired: PairedAtoms, rows: list[Contact], weights: Floats) -> tuple[Contact, ...]:
    """In order of weight, lowered for what was already listed, so that the first ten cover every place that changed."""
    keys = [_copy_key(row) for row in rows]
    # Copies in a symmetric complex share the best weight among them, so that the first by label stands for all.
    best: dict[tuple, float] = {}
    for key, row, weight in zip(keys, rows, weights.tolist(), strict=True):
        best[key, row.kind] = max(best.get((key, row.kind), 0.0), round(weight * PLACES[row.between], 6))
    shared = [best[key, row.kind] for key, row in zip(keys, rows, strict=True)]
    listed: Counter[tuple] = Counter()
    scores = {}
    place: tuple
    for index in sorted(range(len(rows)), key=lambda index: (-shared[index], rows[index].residues)):
        row, key = rows[index], keys[index]
        if row.between == "ligand":
            decay, place = SAME_LIGAND, row.names[1:]
        else:
            owner = paired.chain if row.between == "chains" else paired.segment
            decay, place = SAME_PARTS, (row.between, *sorted(owner[list(row.indices)].tolist()))
        scores[index] = shared[index] * SAME_RESIDUES ** listed[key] * max(decay ** listed[place], LEAST_FACTOR)
        if not listed[key]:
            listed[place] += 1
        listed[key] += 1
    return tuple(rows[index] for index in sorted(scores, key=lambda index: -scores[index]))


def _copy_key(row: Contact) -> tuple:
    """What a contact has in common with its copies in other chains."""
    numbers = [label.rpartition(":")[2] for label in row.residues]
    if row.between == "ligand":
        numbers[1] = ""
    return row.change, *sorted(zip(row.names, numbers, strict=True))
