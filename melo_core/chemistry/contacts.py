"""The contacts within one structure, from its heavy atoms.

A contact joins two groups of atoms: a residue's NH, its CO, the polar or the apolar atoms of its side chain, or the
polar or the apolar atoms of a ligand.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints, run_starts
from ..base.geometry import cosines, distances
from ..base.lazy import lazy
from .molecules import residue_label
from .paired import PairedAtoms, StructureAtoms
from .residues import (
    ACCEPTOR,
    ANION,
    APOLAR,
    ATOMS_PER_RESIDUE,
    CA,
    CATION,
    CB,
    DONOR,
    GROUP,
    GROUPS,
    LIGATES,
    METAL,
    NAMES,
    OXT,
    PARENT,
    ROLES,
    THIOL,
    C,
    N,
    O,
    is_neutral,
)
from .rows import Dash
from .sites import COORDINATION

DIGITS = 5  # of a distance; with two, 2.747 Å would be printed as 2.8


class Kind(NamedTuple):
    """A contact is made up to `near` Å and is absent beyond `far` Å. `weight` ranks it."""

    name: str
    near: float
    far: float
    weight: float


# Where two groups qualify for several kinds, the first counts.
KINDS = (
    Kind("covalent bond", 2.2, 2.8, 4.0),
    Kind("disulfide", 2.5, 3.0, 6.0),  # S–S is 2.05 Å; two thiols touch at 3.4 Å
    Kind("metal coordination", COORDINATION, 4.0, 2.0),
    Kind("salt bridge", 4.0, 5.5, 1.1),
    Kind("hydrogen bond", 3.5, 5.0, 1.0),
    Kind("hydrophobic", 4.0, 6.0, 0.5),
)
COVALENT, DISULFIDE, COORDINATED, SALT_BRIDGE, HYDROGEN_BOND, HYDROPHOBIC = range(len(KINDS))
NEAR = np.array([kind.near for kind in KINDS])
FAR = np.array([kind.far for kind in KINDS])
WEIGHT = np.array([kind.weight for kind in KINDS])

# The angles of a hydrogen bond: at least 90° at either end, less 5° for coordinate error; and at least 120° at the
# hydrogen of a backbone N, which is at most 42° between N–H and the line to the acceptor.
END_COSINE = np.cos(np.radians(85))
AMIDE_COSINE = np.cos(np.radians(42))


@dataclass(frozen=True, eq=False)
class Found:
    """Contacts of one structure: the kind, the two atoms (positions in `Atoms`, protein first) and their distance."""

    kind: Ints
    first: Ints
    second: Ints
    distance: Floats

    @classmethod
    def of(cls, items: list[tuple[int, int, int, float]]) -> Found:
        return cls(*(np.array(values) for values in zip(*items, strict=True)))

    def items(self) -> list[tuple[int, int, int, float]]:
        columns = self.kind, self.first, self.second, self.distance
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def take(self, chosen: Ints | Bools) -> Found:
        return Found(self.kind[chosen], self.first[chosen], self.second[chosen], self.distance[chosen])


@dataclass(frozen=True, eq=False)
class Atoms:
    """The atoms of one structure that can make a contact: 15 for each pair, then those of the ligands.

    `group` is pair × 4 + the group within the residue, and continues with two groups, polar and apolar, for each
    of the comparison's sites. `stem` is the position of the atom that each hangs on, and NaN in ligands.
    """

    side: StructureAtoms
    rows: Ints
    xyz: Floats
    stem: Floats
    roles: Ints
    group: Ints
    attached_to: Ints  # for an atom of a covalently attached ligand, the pair that holds it; else -1

    @classmethod
    def of(cls, paired: PairedAtoms, number: int) -> Atoms:
        """The atoms of the first (0) or the second (1) structure."""
        side, count = paired.sides[number], len(paired)
        roles = np.where(side.rows >= 0, ROLES[side.codes], 0)
        roles[is_neutral(side.protein)[side.index], CB:] &= ~(CATION | ANION)
        roles[(side.rows[:, [O, OXT]] >= 0).all(axis=1), O] |= ANION
        starts = np.flatnonzero(side.protein.sequence_position[side.index] == 0)
        starts = starts[side.rows[starts, N] >= 0]
        roles[starts[side.protein.atoms.number[side.rows[starts, N]] == 1], N] |= DONOR | CATION
        group = np.where(GROUP[side.codes] >= 0, GROUPS * np.arange(count)[:, None] + GROUP[side.codes], -1)
        xyz, attached_to = side.xyz.reshape(-1, 3), np.full(roles.size, -1)
        stem = xyz.take((ATOMS_PER_RESIDUE * np.arange(count)[:, None] + PARENT[side.codes]).ravel(), axis=0)
        parts = [(side.rows.ravel(), xyz, stem, roles.ravel(), group.ravel(), attached_to)]
        for index, site in enumerate(paired.sites):
            bound = site.a if number == 0 else site.b
            if bound and site.kind not in ("buffer", "glycan"):
                molecule, own = bound.molecule, bound.molecule.roles()
                own_group = GROUPS * count + 2 * index + (own == APOLAR)
                attached_to = np.full(len(own), -1 if bound.attached is None else bound.attached)
                parts.append(
                    (molecule.rows, molecule.xyz, np.full_like(molecule.xyz, np.nan), own, own_group, attached_to)
                )
        return cls(side, *(np.concatenate(column) for column in zip(*parts, strict=True)))

    @lazy
    def ligands_start(self) -> int:
        return self.side.rows.size

    def site_of(self, atoms: Ints) -> Ints:
        """The index into the comparison's sites of some ligand atoms."""
        return (self.group[atoms] - GROUPS * len(self.side.index)) // 2

    @lazy
    def _amide_directions(self) -> Floats:
        """(pairs, 3) directions from each backbone N to its hydrogen; NaN at the start of a chain."""
        backbone, index = self.side.protein.backbone, self.side.index
        bonds = backbone[index, N][:, None] - np.stack([backbone[index - 1, C], backbone[index, CA]], axis=1)
        lengths = np.linalg.norm(bonds, axis=2, keepdims=True)
        with np.errstate(invalid="ignore"):
            return (bonds / np.where(lengths < KINDS[COVALENT].near, lengths, np.nan)).sum(axis=1)

    def contacts(self, limits: Floats = NEAR, unless_in: Atoms | None = None) -> Found:
        """The best contact of each two groups, with `limits` in Å for the kinds.

        Protein atoms that are also in touch in the structure `unless_in` are passed over, which saves most of the work.
        """
        is_apolar = self.roles == APOLAR
        polar = self._pairs(((self.roles > 0) & ~is_apolar) | (self.attached_to >= 0), limits[:HYDROPHOBIC].max())
        apolar = self._pairs(is_apolar, limits[HYDROPHOBIC])
        pairs = np.concatenate([polar, apolar])
        if unless_in:
            # Its ligands are others, so their distances mean nothing, and those pairs all stay.
            there = distances(*unless_in.xyz.take(pairs.T, axis=0, mode="clip"))
            limit = np.where(self.roles[pairs[:, 0]] & THIOL, FAR[DISULFIDE], FAR[HYDROGEN_BOND])
            pairs = pairs[(there > limit) | (pairs[:, 1] >= self.ligands_start)]
        first, second = self._apart(pairs).T
        distance = distances(self.xyz[first], self.xyz[second])
        found = Found(self._kinds(first, second, distance, limits), first, second, distance)
        found = found.take(found.kind >= 0)
        groups = self.group[found.first], self.group[found.second]
        order = np.lexsort((found.distance, found.kind, *groups))
        return found.take(order[run_starts(*(group[order] for group in groups))])

    def _pairs(self, chosen: Bools, limit: float) -> Ints:
        """(k, 2) chosen atoms within `limit` of each other."""
        atoms = np.flatnonzero(chosen)
        tree = cKDTree(self.xyz[atoms], balanced_tree=False, compact_nodes=False)
        return atoms[tree.query_pairs(limit, output_type="ndarray")]

    def _apart(self, pairs: Ints) -> Ints:
        """The pairs that join two residues, or a residue and a ligand.

        Neighbours in the chain are left out: they always touch, and how only restates their torsions.
        """
        pairs = pairs[pairs[:, 0] < self.ligands_start]
        protein = self.side.protein
        first, second = protein.residue_of_atom[self.rows[pairs.T]]
        steps = np.abs(protein.sequence_position[first] - protein.sequence_position[second])
        is_apart = (second < 0) | (protein.chain[first] != protein.chain[second]) | (steps > 1)
        is_vicinal_disulfide = (steps == 1) & (self.roles[pairs] & THIOL > 0).all(axis=1)
        return pairs[is_apart | is_vicinal_disulfide]

    def _kinds(self, first: Ints, second: Ints, distance: Floats, limits: Floats) -> Ints:
        one, other = self.roles[first], self.roles[second]

        def between(role: int, partner: int) -> Bools:
            return (one & role > 0) & (other & partner > 0) | (one & partner > 0) & (other & role > 0)

        is_bond = between(DONOR, ACCEPTOR) & (distance <= limits[HYDROGEN_BOND])
        one_end, other_end = first[is_bond], second[is_bond]
        is_bond[is_bond] = self._faces(one_end, other_end) & self._faces(other_end, one_end)
        conditions = [
            (self.attached_to[second] == first // ATOMS_PER_RESIDUE) & (other != METAL),
            between(THIOL, THIOL),
            between(LIGATES, METAL),
            between(CATION, ANION),
            is_bond,
            between(APOLAR, APOLAR),
        ]
        made = np.array(conditions) & (distance <= limits[:, None])
        return np.where(made.any(axis=0), made.argmax(axis=0), -1)

    def _faces(self, atoms: Ints, partners: Ints) -> Bools:
        """Whether each partner lies where the atom can make a hydrogen bond. What is unknown (NaN) passes."""
        line = self.xyz[partners] - self.xyz[atoms]
        faces = ~(cosines(self.stem[atoms] - self.xyz[atoms], line) > END_COSINE)
        amides = np.flatnonzero((atoms % ATOMS_PER_RESIDUE == N) & (atoms < self.ligands_start))
        faces[amides] &= ~(
            cosines(self._amide_directions[atoms[amides] // ATOMS_PER_RESIDUE], line[amides]) < AMIDE_COSINE
        )
        return faces

    def partner(self, paired: PairedAtoms, atom: int) -> tuple[str, str, str]:
        """The residue's name and label, and the atom's name. Paired residues are named as in the first structure."""
        if atom < self.ligands_start:
            pair, column = divmod(atom, ATOMS_PER_RESIDUE)
            return paired.sides[0].name(pair), paired.labels[pair], NAMES.item(self.side.codes.item(pair), column)
        protein, row = self.side.protein, self.rows[atom]
        return str(protein.atoms.residue_name[row]), residue_label(protein, row), str(protein.atoms.name[row])

    def shown(self, atom: int) -> tuple[int, ...]:
        """The rows of the residue that has this atom."""
        if atom < self.ligands_start:
            return self.side.atoms_of([atom // ATOMS_PER_RESIDUE])
        start, number = self.ligands_start, self.side.protein.atoms.number
        rows = self.rows[start:][self.group[start:] // 2 == self.group[atom] // 2]
        return tuple(rows[number[rows] == number[self.rows[atom]]].tolist())

    def dash(self, first: int, second: int, distance: float) -> Dash:
        return self.rows.item(first), self.rows.item(second), round(distance, DIGITS)
