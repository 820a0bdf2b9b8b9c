"""Groups atoms into residues, and picks one location for each atom."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Strings, run_starts
from .atoms import AtomTable
from .names import BACKBONE, TERMINAL_OXYGENS, is_heavy

SAME_SITE_DISTANCE = 2.5  # Å; two Cα atoms of different residues never come this close


class ResidueKey(NamedTuple):
    """Finds a residue again in a viewer. `copy` tells apart residues whose other fields are all equal."""

    chain: str
    segment: str
    number: int
    insertion: str
    name: str
    copy: int


@dataclass(frozen=True, eq=False)
class Grouping:
    """The residues that have an atom named CA, in file order; not all of them are protein."""

    keys: list[ResidueKey]
    residue_of_atom: Ints  # -1 for the atoms of any other residue


@dataclass(frozen=True, eq=False)
class HeavyAtoms:
    """One location of each heavy atom, sorted by residue, with standard backbone names."""

    residue: Ints
    name: Strings
    xyz: Floats

    def backbone(self, residue_count: int) -> Floats:
        """(residues, 4, 3) positions of N, CA, C and O; NaN for a missing atom."""
        positions = np.full((residue_count, len(BACKBONE), 3), np.nan)
        for column, name in enumerate(BACKBONE):
            found = self.name == name
            positions[self.residue[found], column] = self.xyz[found]
        return positions

    def reindexed(self, new_index: Ints) -> "HeavyAtoms":
        """The atoms with residue r renamed to new_index[r], and dropped where that is -1."""
        residue = new_index[self.residue]
        kept = np.flatnonzero(residue >= 0)
        order = kept[np.argsort(residue[kept], kind="stable")]
        return HeavyAtoms(residue[order], self.name[order], self.xyz[order])


def group_atoms(atoms: AtomTable) -> Grouping:
    """Assign atoms to residues, also where a residue's rows are scattered or its number is used twice."""
    columns = (atoms.chain, atoms.segment, atoms.number, atoms.insertion, atoms.residue_name)
    starts = run_starts(*columns)
    group_of: dict[tuple, int] = {}
    run_groups = [
        group_of.setdefault(identity, len(group_of))
        for identity in zip(*(column[starts].tolist() for column in columns), strict=True)
    ]
    identities = list(group_of)
    group = np.array(run_groups, dtype=int)[np.cumsum(starts) - 1]
    anchors = _first_ca_rows(atoms, group, identities)

    residue_of_group = np.full(len(identities), -1)
    residue_of_group[group[anchors]] = np.arange(len(anchors))
    residue_of_atom = residue_of_group[group]
    for repeated in np.flatnonzero(np.bincount(group[anchors]) > 1):
        rows, residues = np.flatnonzero(group == repeated), np.flatnonzero(group[anchors] == repeated)
        halfway = (anchors[residues[1:]] + anchors[residues[:-1]]) / 2
        residue_of_atom[rows] = residues[np.searchsorted(halfway, rows)]

    seen: Counter[int] = Counter()
    keys = []
    for index in group[anchors].tolist():
        keys.append(ResidueKey._make((*identities[index], seen[index])))
        seen[index] += 1
    return Grouping(keys, residue_of_atom)


def _first_ca_rows(atoms: AtomTable, group: Ints, identities: list[tuple]) -> Ints:
    """Rows of the CA atoms, without later alternate locations, even those of another amino acid."""
    rows = np.flatnonzero(atoms.name == "CA")
    if not np.any(atoms.altloc[rows] != ""):
        return rows
    rows_at = defaultdict(list)
    for row in rows.tolist():
        rows_at[identities[group[row]][:-1]].append(row)

    def precedes(other: int, row: int) -> bool:
        if atoms.altloc[other] >= atoms.altloc[row]:
            return False
        apart = float(np.linalg.norm(atoms.xyz[other] - atoms.xyz[row]))
        return bool(atoms.altloc[other]) or apart < SAME_SITE_DISTANCE

    later = [row for site in rows_at.values() for row in site if any(precedes(other, row) for other in site)]
    return np.setdiff1d(rows, later)


def heavy_atoms(atoms: AtomTable, residue_of_atom: Ints) -> HeavyAtoms:
    """The first location of every heavy atom that belongs to a residue."""
    rows = np.flatnonzero(residue_of_atom >= 0)
    spellings, spelling = np.unique(atoms.name[rows], return_inverse=True)
    heavy = np.array([is_heavy(name) for name in spellings.tolist()], dtype=bool)[spelling]
    rows, spelling = rows[heavy], spelling[heavy]
    residue = residue_of_atom[rows]
    order = np.lexsort((atoms.altloc[rows].astype("U1").view(np.uint32), spelling, residue))
    first = order[run_starts(residue[order], spelling[order])]
    residue, name = residue[first], spellings.astype("U8")[spelling[first]]

    for alias, standard in TERMINAL_OXYGENS.items():
        if alias in spellings:
            name[(name == alias) & ~np.isin(residue, residue[name == standard])] = standard
    return HeavyAtoms(residue, name, atoms.xyz[rows[first]])
