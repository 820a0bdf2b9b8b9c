"""Contacts between heavy atoms, and those that only one structure has.

A contact joins two groups of atoms: a residue's NH, its CO, the polar or the apolar atoms of its side chain, or a
ligand. It has changed if some atoms of the two groups make it in one structure, and none come near in the other.
So it does not matter which of two equivalent atoms has which name, or which way an amide is flipped.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats, Ints, run_starts
from ..geometry import cosines, distances
from ..lazy import lazy
from .ligands import named_alike
from .molecules import residue_label
from .paired import PairedAtoms, Side
from .residues import (
    ACCEPTOR,
    ANION,
    APOLAR,
    CA,
    CARBONYL,
    CATION,
    DONOR,
    GROUP,
    GROUPS,
    LIGATES,
    METAL,
    NAMES,
    OXT,
    PARENT,
    POLAR_SIDE,
    ROLES,
    SLOTS,
    THIOL,
    C,
    N,
    O,
)
from .rows import Contact, Dash
from .sites import COORDINATION, Bound


class Kind(NamedTuple):
    """A contact is made up to `near` Å and is absent beyond `far` Å. `weight` ranks it."""

    name: str
    near: float
    far: float
    weight: float


# Where two groups qualify for several kinds, the first counts.
KINDS = (
    Kind("covalent bond", 1.9, 2.8, 4.0),
    Kind("disulfide", 2.5, 3.0, 6.0),  # S–S is 2.05 Å; two thiols touch at 3.4 Å
    Kind("metal coordination", COORDINATION, 4.0, 2.0),
    Kind("salt bridge", 4.0, 5.5, 1.1),  # Barlow and Thornton 1983
    Kind("hydrogen bond", 3.5, 5.0, 1.0),
    Kind("hydrophobic", 4.0, 6.0, 0.5),
)
COVALENT, DISULFIDE, COORDINATED, SALT_BRIDGE, HYDROGEN_BOND, HYDROPHOBIC = range(len(KINDS))
NEAR, FAR, WEIGHT = (np.array(column) for column in list(zip(*KINDS, strict=True))[1:])

# Cosines of the least angles of a hydrogen bond: 90° at either end (Baker and Hubbard 1984) with 5° for coordinate
# error, and at most 60° between a backbone N–H and the line to the acceptor.
END_COSINE = np.cos(np.radians(85))
AMIDE_COSINE = np.cos(np.radians(60))

PLACES = {"ligand": 4.0, "chains": 3.0, "segments": 2.0, "within": 1.0}  # weights
BURIAL_RADIUS = 10.0  # Å
EXPOSED_NEIGHBOURS, BURIED_NEIGHBOURS = 8, 22  # Cα atoms within that radius of a contact
SAME_PLACE_DECAY = 0.88  # for each higher-ranked contact between the same two parts
REPEAT_DECAY = 0.4  # for each higher-ranked one between the same residues, or their copies in other chains


@dataclass(frozen=True, eq=False)
class Found:
    """Contacts of one structure: the kind, the two atoms (positions in `Atoms`, protein first) and their distance."""

    kind: Ints
    first: Ints
    second: Ints
    distance: Floats

    def take(self, chosen: Ints | Bools) -> Found:
        return Found(self.kind[chosen], self.first[chosen], self.second[chosen], self.distance[chosen])


@dataclass(frozen=True, eq=False)
class Atoms:
    """The atoms of one structure that can make a contact: 15 slots for each pair, then those of the ligands.

    `group` is pair × 4 + the group within the residue, and continues with two groups, polar and apolar, for each
    of the comparison's sites. `stem` is the position of the atom that each hangs on, and NaN in ligands.
    """

    side: Side
    rows: Ints
    xyz: Floats
    stem: Floats
    roles: Ints
    group: Ints

    @classmethod
    def of(cls, paired: PairedAtoms, number: int) -> Atoms:
        """The atoms of the first (0) or the second (1) structure."""
        side, count = paired.sides[number], len(paired)
        roles = np.where(side.rows >= 0, ROLES[side.codes], 0)
        roles[side.rows[:, OXT] >= 0, O] |= ANION
        group = np.where(GROUP[side.codes] >= 0, GROUPS * np.arange(count)[:, None] + GROUP[side.codes], -1)
        stem = side.xyz[np.arange(count)[:, None], PARENT[side.codes]]
        parts = [(side.rows.ravel(), side.xyz.reshape(-1, 3), stem.reshape(-1, 3), roles.ravel(), group.ravel())]
        for index, site in enumerate(paired.sites):
            if (bound := (site.a, site.b)[number]) and site.kind not in ("buffer", "glycan"):
                molecule, own = bound.molecule, bound.molecule.roles()
                own_group = GROUPS * count + 2 * index + (own == APOLAR)
                parts.append((molecule.rows, molecule.xyz, np.full_like(molecule.xyz, np.nan), own, own_group))
        return cls(side, *(np.concatenate(column) for column in zip(*parts, strict=True)))

    @property
    def ligands_start(self) -> int:
        return self.side.rows.size

    @lazy
    def _amide_directions(self) -> Floats:
        """(pairs, 3) directions from each backbone N to its hydrogen; NaN at the start of a chain."""
        backbone, index = self.side.protein.backbone, self.side.index
        bonds = backbone[index, N][:, None] - np.stack([backbone[index - 1, C], backbone[index, CA]], axis=1)
        lengths = np.linalg.norm(bonds, axis=2, keepdims=True)
        with np.errstate(invalid="ignore"):
            return (bonds / np.where(lengths < KINDS[COVALENT].near, lengths, np.nan)).sum(axis=1)

    def contacts(self, limits: Floats = NEAR) -> Found:
        """The best contact of each two groups, with `limits` in Å for the kinds."""
        is_apolar = self.roles == APOLAR
        polar = self._pairs((self.roles > 0) & ~is_apolar, limits[:HYDROPHOBIC].max())
        apolar = self._pairs(is_apolar, limits[HYDROPHOBIC])
        apart = np.abs(np.diff(self._position(apolar), axis=1))[:, 0]
        first, second = np.concatenate([polar, apolar[(apart > 1) | (apolar[:, 1] >= self.ligands_start)]]).T
        distance = distances(self.xyz[first], self.xyz[second])
        found = Found(self._kinds(first, second, distance, limits), first, second, distance)
        found = found.take(found.kind >= 0)
        groups = self.group[found.first], self.group[found.second]
        order = np.lexsort((found.distance, found.kind, *groups))
        return found.take(order[run_starts(*(group[order] for group in groups))])

    def _pairs(self, chosen: Bools, limit: float) -> Ints:
        """(k, 2) chosen atoms within `limit`, of different residues or of a residue and a ligand."""
        atoms = np.flatnonzero(chosen)
        tree = cKDTree(self.xyz[atoms], balanced_tree=False, compact_nodes=False)
        pairs = atoms[tree.query_pairs(limit, output_type="ndarray")]
        first, second = pairs.T
        residue = self.side.protein.residue_of_atom[self.rows]
        return pairs[(first < self.ligands_start) & (residue[first] != residue[second])]

    def _position(self, atoms: Ints) -> Ints:
        return self.side.protein.residue_of_atom[self.rows[atoms]]

    def _kinds(self, first: Ints, second: Ints, distance: Floats, limits: Floats) -> Ints:
        one, other = self.roles[first], self.roles[second]

        def between(role: int, partner: int) -> Bools:
            return (one & role > 0) & (other & partner > 0) | (one & partner > 0) & (other & role > 0)

        is_bond = between(DONOR, ACCEPTOR) & (distance <= limits[HYDROGEN_BOND])
        is_bond[is_bond] = self._faces(first[is_bond], second[is_bond]) & self._faces(second[is_bond], first[is_bond])
        conditions = [
            (second >= self.ligands_start) & (other != METAL),
            between(THIOL, THIOL),
            between(LIGATES, METAL),
            between(CATION, ANION),
            is_bond,
            between(APOLAR, APOLAR),
        ]
        made = [condition & (distance <= limit) for condition, limit in zip(conditions, limits, strict=True)]
        return np.select(made, range(len(KINDS)), -1)

    def _faces(self, atoms: Ints, partners: Ints) -> Bools:
        """Whether each partner lies where the atom can make a hydrogen bond. What is unknown (NaN) passes."""
        line = self.xyz[partners] - self.xyz[atoms]
        faces = ~(cosines(self.stem[atoms] - self.xyz[atoms], line) > END_COSINE)
        amides = np.flatnonzero((atoms % SLOTS == N) & (atoms < self.ligands_start))
        faces[amides] &= ~(cosines(self._amide_directions[atoms[amides] // SLOTS], line[amides]) < AMIDE_COSINE)
        return faces

    def partner(self, paired: PairedAtoms, atom: int) -> tuple[str, str, str]:
        """The residue's name and label, and the atom's name. Paired residues are named as in the first structure."""
        if atom < self.ligands_start:
            pair, slot = divmod(atom, SLOTS)
            return paired.sides[0].name(pair), paired.labels[pair], str(NAMES[self.side.codes[pair], slot])
        protein, row = self.side.protein, self.rows[atom]
        return str(protein.atoms.residue_name[row]), residue_label(protein, row), str(protein.atoms.name[row])

    def shown(self, atom: int) -> tuple[int, ...]:
        """The rows of the residue that has this atom."""
        if atom < self.ligands_start:
            return self.side.atoms_of([atom // SLOTS])
        start, number = self.ligands_start, self.side.protein.atoms.number
        rows = self.rows[start:][self.group[start:] // 2 == self.group[atom] // 2]
        return tuple(rows[number[rows] == number[self.rows[atom]]].tolist())

    def dash(self, first: int, second: int, distance: float) -> Dash:
        return int(self.rows[first]), int(self.rows[second]), round(distance, 2)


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
    changes = []
    for number, (own, other) in enumerate((atoms, atoms[::-1])):
        found = own.contacts()
        found = found.take(whole[own.group[found.first]])
        with_ligand = found.second >= own.ligands_start
        inner = found.take(~with_ligand)
        changes += _changed_in_protein(number, other, inner.take(whole[own.group[inner.second]]))
        changes += _changed_with_ligands(paired, number, own, other, found.take(with_ligand))
    rows = [_row(paired, atoms, change) for change in changes]
    return _ranked(paired, rows, _weights(paired, atoms, changes, rows))


def _whole_groups(paired: PairedAtoms) -> Bools:
    """Whether both structures have all atoms of each group of the protein, or else might have the contact unseen."""
    first, second = paired.sides
    lacking = ~paired.shared
    lacking[:, OXT] = (first.rows[:, OXT] >= 0) != (second.rows[:, OXT] >= 0)
    whole = np.column_stack([~(lacking & (GROUP[first.codes] == group)).any(axis=1) for group in range(GROUPS)])
    whole[paired.is_mutated, POLAR_SIDE:] = False
    return whole.ravel()


def _members(atoms: Atoms, chosen: Ints) -> tuple[Ints, Floats]:
    """The (k, 15) slots of the residues of some atoms, and their positions; NaN outside each atom's group."""
    slots = (chosen - chosen % SLOTS)[:, None] + np.arange(SLOTS)
    return slots, np.where((atoms.group[slots] == atoms.group[chosen, None])[:, :, None], atoms.xyz[slots], np.nan)


def _changed_in_protein(number: int, other: Atoms, found: Found) -> list[_Change]:
    found = found.take(distances(other.xyz[found.first], other.xyz[found.second]) > FAR[found.kind])
    (slots_1, xyz_1), (slots_2, xyz_2) = _members(other, found.first), _members(other, found.second)
    gaps = np.nan_to_num(distances(xyz_1[:, :, None], xyz_2[:, None]), nan=np.inf).reshape(-1, SLOTS * SLOTS)
    each, nearest = np.arange(len(gaps)), gaps.argmin(axis=1)
    gap = gaps[each, nearest]
    apart = slots_1[each, nearest // SLOTS], slots_2[each, nearest % SLOTS], gap
    columns = (column[gap > FAR[found.kind]].tolist() for column in (*vars(found).values(), *apart))
    return [_Change(number, kind, (i, j, d), (k, m, e)) for kind, i, j, d, k, m, e in zip(*columns, strict=True)]


def _changed_with_ligands(paired: PairedAtoms, number: int, own: Atoms, other: Atoms, found: Found) -> list[_Change]:
    """A residue that holds on to the ligand's successor in the same way has neither gained nor lost."""
    changes = []
    site_of = (own.group[found.second] - GROUPS * len(paired)) // 2
    for index in np.unique(site_of).tolist():
        site, mine = paired.sites[index], found.take(site_of == index)
        counterpart = (site.b, site.a)[number]
        mine = mine.take(np.isin(own.rows[mine.second], _comparable_rows(paired, site.a, site.b, number)))
        rows = [bound.molecule.rows for bound in ([counterpart] if counterpart else site.rivals)]
        partners = other.ligands_start + np.flatnonzero(
            np.isin(other.rows[other.ligands_start :], np.hstack([[], *rows]))
        )
        slots, xyz = _members(other, mine.first)
        for at, (kind, first, second, distance) in enumerate(
            zip(*(c.tolist() for c in vars(mine).values()), strict=True)
        ):
            alike = partners[(other.roles[partners] == APOLAR) == (own.roles[second] == APOLAR)]
            alike = alike[(other.roles[alike] > 0) & ((other.roles[alike] == METAL) == (kind == COORDINATED))]
            apart = None
            if len(alike):
                gaps = np.nan_to_num(distances(xyz[at, :, None], other.xyz[alike]), nan=np.inf)
                slot, partner = divmod(int(gaps.argmin()), len(alike))
                apart = int(slots[at, slot]), int(alike[partner]), float(gaps.min())
            if (apart[2] > FAR[kind]) if apart else not counterpart:
                changes.append(_Change(number, kind, (first, second, distance), apart if counterpart else None))
    return changes


def _comparable_rows(paired: PairedAtoms, first: Bound | None, second: Bound | None, number: int) -> Ints:
    """The rows of a ligand in one structure, without those that its copy in the other was modelled without."""
    own = (first, second)[number]
    assert own is not None
    if not (first and second) or sorted(first.molecule.elements.tolist()) == sorted(second.molecule.elements.tolist()):
        return own.molecule.rows
    return own.molecule.rows[named_alike(paired, first.molecule, second.molecule)[number]]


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
    kind = KINDS[change.kind].name
    partners = [f"{name} {residue}" for name, residue in zip(names, residues, strict=True)]
    for at, atom in enumerate((first, second)):
        if atom < own.ligands_start and own.group[atom] % GROUPS <= CARBONYL:
            is_end = own.roles[atom] & ANION
            partners[at] = f"the {'C-terminus' if is_end else f'backbone {atom_names[at]}'} of {partners[at]}"
    if before is None or after is None:
        lengths = f"{change.made[2]:.1f} Å; no {names[1]} there in {paired.names[1 - change.number]}"
    else:
        lengths = f"{before:.1f} to {after:.1f} Å"
    noun = "hydrophobic contact" if change.kind == HYDROPHOBIC else kind
    return Contact(
        kind=kind,
        change=("lost", "gained")[change.number],
        residues=(residues[0], residues[1]),
        names=(names[0], names[1]),
        atoms=(atom_names[0], atom_names[1]),
        distance_a=before,
        distance_b=after,
        between=_between(paired, pairs),
        text=f"The {noun} between {' and '.join(partners)} {('breaks', 'forms')[change.number]} ({lengths}).",
        indices=tuple(pairs),
        rows_a=rows_a,
        rows_b=rows_b,
        dashes_a=dashes_a,
        dashes_b=dashes_b,
    )


def _between(paired: PairedAtoms, pairs: list[int]) -> str:
    if len(pairs) == 1:
        return "ligand"
    if paired.chain[pairs[0]] != paired.chain[pairs[1]]:
        return "chains"
    return "segments" if paired.segment[pairs[0]] != paired.segment[pairs[1]] else "within"


def _weights(paired: PairedAtoms, atoms: tuple[Atoms, Atoms], changes: list[_Change], rows: list[Contact]) -> Floats:
    """How much each change tells: more if the contact is strong, buried, and parted by a move of the backbone."""
    weights = np.array([WEIGHT[change.kind] * PLACES[row.between] for change, row in zip(changes, rows, strict=True)])
    for number, (own, other) in enumerate((atoms, atoms[::-1])):
        chosen = [index for index, change in enumerate(changes) if change.number == number]
        if not chosen:
            continue
        kind = np.array([changes[index].kind for index in chosen])
        first, second, distance = (np.array(column) for column in zip(*(changes[i].made for i in chosen), strict=True))
        middle = (own.xyz[first] + own.xyz[second]) / 2
        neighbours = cKDTree(own.side.protein.ca).query_ball_point(middle, BURIAL_RADIUS, return_length=True)
        burial = np.interp(neighbours, [EXPOSED_NEIGHBOURS, BURIED_NEIGHBOURS], [0.3, 1.0])
        strength = np.where(kind <= COORDINATED, 1.0, np.interp(NEAR[kind] - distance, [0.0, 0.6], [0.6, 1.0]))
        inner = second < own.ligands_start
        ends = first[inner] // SLOTS, second[inner] // SLOTS
        before, after = (distances(*(each.side.xyz[end, CA] for end in ends)) for each in (own, other))
        motion = np.ones(len(chosen))
        motion[inner] = np.interp(np.abs(after - before), [0.3, 2.0], [0.5, 1.0])
        weights[chosen] *= burial * strength * motion
    return weights


def _ranked(paired: PairedAtoms, rows: list[Contact], weights: Floats) -> tuple[Contact, ...]:
    """In order of weight, lowered for what was already told, so that the first ten cover every place that changed."""
    stories = [
        (
            row.change,
            *sorted((name, label.rpartition(":")[2]) for name, label in zip(row.names, row.residues, strict=True)),
        )
        if row.between != "ligand"
        else (row.change, row.names, row.residues[0].rpartition(":")[2])
        for row in rows
    ]
    # Copies in a symmetric complex share the best weight among them, so that the first by label stands for all.
    best: dict[tuple, float] = {}
    for story, row, weight in zip(stories, rows, weights.tolist(), strict=True):
        best[story, row.kind] = max(best.get((story, row.kind), 0.0), weight)
    shared = [round(best[story, row.kind], 6) for story, row in zip(stories, rows, strict=True)]
    told: Counter[tuple] = Counter()
    scores = {}
    for index in sorted(range(len(rows)), key=lambda index: (-shared[index], rows[index].residues)):
        row, story = rows[index], stories[index]
        owner = paired.chain if row.between == "chains" else paired.segment
        place = (
            (row.between, row.names[1]) if row.between == "ligand" else (row.between, *sorted(owner[list(row.indices)]))
        )
        scores[index] = shared[index] * REPEAT_DECAY ** told[story] * SAME_PLACE_DECAY ** min(told[place], 8)
        told[place] += not told[story]
        told[story] += 1
    return tuple(rows[index] for index in sorted(scores, key=lambda index: -scores[index]))
