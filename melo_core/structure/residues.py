"""Groups atoms into residues, and picks one location for each heavy atom."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Strings, repeats, run_starts, runs
from ..base.geometry import distances
from .atoms import AtomTable
from .locations import location_ranks
from .names import BACKBONE, BACKBONE_BEAD, TERMINAL_OXYGENS, is_heavy
from .trace import TRACE_ATOM, is_coarse_grained, trace_rows

SAME_SITE_DISTANCE = 2.5  # Å; two Cα atoms of different residues never come this close
SIDE_CHAIN_REACH = 9.0  # Å from Cα to the farthest hydrogen of arginine


class ResidueKey(NamedTuple):
    """Finds a residue again in a viewer. `copy` tells apart residues whose other fields are all equal."""

    chain: str
    segment: str
    number: int
    insertion: str
    name: str
    copy: int

    @property
    def label(self) -> str:
        """As the file has it, such as A:49 or H:100B."""
        return f"{self.chain}:{self.number}{self.insertion}".lstrip(":")


@dataclass(frozen=True, eq=False)
class Grouping:
    """The residues that have a trace atom, in file order; not all of them are protein."""

    keys: list[ResidueKey]
    residue_of_atom: Ints  # -1 for the atoms of any other residue
    ca_rows: Ints  # in the table of atoms, for each residue


@dataclass(frozen=True, eq=False)
class HeavyAtoms:
    """One location of each heavy atom, sorted by residue, with standard backbone names."""

    residue: Ints
    name: Strings
    xyz: Floats  # (atoms, 3), in Å
    row: Ints  # in the table of atoms

    def backbone_index(self, residue_count: int) -> Ints:
        """(residues, 4): which of the atoms are N, CA, C and O; -1 for a missing one."""
        index = np.full((residue_count, len(BACKBONE)), -1)
        codes = _codes(self.name)
        for column, code in enumerate(_codes(np.array(BACKBONE))):
            found = np.flatnonzero(codes == code)
            index[self.residue[found], column] = found
        return index

    def backbone(self, residue_count: int) -> Floats:
        """(residues, 4, 3) positions of N, CA, C and O; NaN for a missing atom."""
        return np.vstack([self.xyz, np.full(3, np.nan)]).take(self.backbone_index(residue_count), axis=0)

    def take(self, rows: Ints | Bools) -> HeavyAtoms:
        return HeavyAtoms(self.residue[rows], self.name[rows], self.xyz[rows], self.row[rows])

    def reindexed(self, new_index: Ints) -> HeavyAtoms:
        """The atoms with residue r renamed to new_index[r], and dropped where that is -1."""
        residue = new_index[self.residue]
        if np.array_equal(residue, self.residue):
            return self
        kept = np.flatnonzero(residue >= 0)
        return HeavyAtoms(residue, self.name, self.xyz, self.row).take(kept[np.argsort(residue[kept], kind="stable")])


def group_atoms(atoms: AtomTable) -> Grouping:
    """Assign atoms to residues, also where a residue's rows are scattered or its number is used twice."""
    ca_rows = trace_rows(atoms)
    starts = run_starts(atoms.model, atoms.chain, atoms.number, atoms.insertion, atoms.residue_name)
    segment = _segment_of_residue(atoms.segment, starts, ca_rows)
    starts |= run_starts(segment)
    run, first_rows = np.cumsum(starts) - 1, np.flatnonzero(starts)

    # Only runs with the name of an amino acid are looked at one by one, since a simulation is mostly water.
    names = set(atoms.residue_name[ca_rows].tolist())
    wanted = np.flatnonzero(list(map(names.__contains__, atoms.residue_name[first_rows].tolist())))
    columns = (atoms.chain, segment, atoms.number, atoms.insertion, atoms.residue_name)
    identities = list(zip(*(column[first_rows[wanted]].tolist() for column in columns), strict=True))
    group_of = {identity: index for index, identity in enumerate(identities)}  # a group has its last run's number
    group_of_run = np.full(len(first_rows), -1)
    is_scattered = len(group_of) < len(identities)
    group_of_run[wanted] = list(map(group_of.__getitem__, identities)) if is_scattered else np.arange(len(wanted))
    group = group_of_run[run]
    ca_rows = _without_other_locations(atoms, ca_rows, group, identities)

    residue_of_group = np.full(len(identities) + 1, -1)  # the last entry maps -1 to -1
    residue_of_group[group[ca_rows]] = np.arange(len(ca_rows))
    residue_of_atom = residue_of_group[group]
    groups = group[ca_rows].tolist()
    has_copies = np.count_nonzero(residue_of_group >= 0) < len(ca_rows)
    if has_copies:
        _share_among_copies(atoms, residue_of_atom, run, ca_rows)
    copies = repeats(groups) if has_copies else [0] * len(groups)
    keys = [ResidueKey._make((*identities[group], copy)) for group, copy in zip(groups, copies, strict=True)]
    return Grouping(keys, residue_of_atom, ca_rows)


def _segment_of_residue(segment: Strings, starts: Bools, ca_rows: Ints) -> Strings:
    """Segment IDs, with that of its CA for a residue whose atoms disagree."""
    if not np.any(run_starts(segment) & ~starts):
        return segment
    run = np.cumsum(starts)
    ca_of_run = np.zeros(run[-1] + 1, dtype=int)
    ca_of_run[run[ca_rows]] = ca_rows
    has_one_ca = np.bincount(run[ca_rows], minlength=len(ca_of_run)) == 1
    return np.where(has_one_ca[run], segment[ca_of_run[run]], segment)


def _without_other_locations(atoms: AtomTable, rows: Ints, group: Ints, identities: list[tuple]) -> Ints:
    """The rows of CA atoms, without less occupied locations, even those of another amino acid."""
    again = np.flatnonzero(~run_starts(group[rows], atoms.altloc[rows]))  # a program dropped the locations' labels
    if len(again):
        is_same_site = distances(atoms.xyz[rows[again]], atoms.xyz[rows[again - 1]]) < SAME_SITE_DISTANCE
        rows = np.delete(rows, again[is_same_site])
    labelled = {_place(identities[index]) for index in group[rows[atoms.altloc[rows] != ""]].tolist()}
    if not labelled:
        return rows
    rows_at = defaultdict(list)
    for row, index, model in zip(rows.tolist(), group[rows].tolist(), atoms.model[rows].tolist(), strict=True):
        if (place := _place(identities[index])) in labelled:
            rows_at[model, place].append(row)
    rank = location_ranks(atoms)

    def is_outranked(row: int, site: Ints) -> bool:
        better = site[rank[site] < rank[row]]
        # A location without a label is another residue, unless it lies in the same spot.
        return bool(rank[better].any() or np.any(distances(atoms.xyz[better], atoms.xyz[row]) < SAME_SITE_DISTANCE))

    sites = map(np.array, rows_at.values())
    return rows[~np.isin(rows, [row for site in sites for row in site if is_outranked(row, site)])]


def _place(identity: tuple) -> tuple:
    chain, segment, number, insertion, _name = identity
    return chain, segment, number, insertion


def _share_among_copies(atoms: AtomTable, residue_of_atom: Ints, run: Ints, ca_rows: Ints) -> None:
    """Correct `residue_of_atom`, which gives all atoms of like-named residues to the last of them."""
    last_copy = residue_of_atom[ca_rows]
    residue_of_run = np.zeros(run[-1] + 1, dtype=int)
    residue_of_run[run[ca_rows]] = np.arange(len(ca_rows))
    has_one_ca = (np.bincount(run[ca_rows], minlength=len(residue_of_run)) == 1)[run]
    is_shared = np.append(np.bincount(last_copy, minlength=len(ca_rows)) > 1, False)[residue_of_atom]
    # A run with one CA is one residue, however a periodic box has scattered it. But where the rows of such residues
    # are mixed, an atom of another copy may have come to lie next to it.
    is_mixed = np.isin(residue_of_atom, residue_of_atom[~has_one_ca])
    near = distances(atoms.xyz, atoms.xyz[ca_rows[residue_of_run[run]]]) < SIDE_CHAIN_REACH
    settled = is_shared & has_one_ca & (near | ~is_mixed)

    rows = np.flatnonzero(is_shared & ~settled)
    rows = rows[np.lexsort((atoms.altloc[rows], atoms.name[rows], residue_of_atom[rows]))]
    copies_of = defaultdict(list)
    for residue, last in enumerate(last_copy.tolist()):
        copies_of[last].append(residue)
    for span in runs(residue_of_atom[rows], atoms.name[rows], atoms.altloc[rows]):
        alike = rows[span.start : span.stop]
        copies = np.array(copies_of[residue_of_atom[alike[0]]])
        residue_of_atom[alike] = copies[_owners(atoms.xyz[alike], atoms.xyz[ca_rows[copies]])]
    residue_of_atom[settled] = residue_of_run[run[settled]]
    residue_of_atom[ca_rows] = np.arange(len(ca_rows))


def _owners(xyz: Floats, ca: Floats) -> Ints:
    """Which of several Cα atoms each of some like-named atoms belongs to."""
    # The nearest misleads where such residues are neighbours, so the order counts if all have the atom.
    if len(xyz) == len(ca) and np.all(distances(xyz, ca) < SIDE_CHAIN_REACH):
        return np.arange(len(ca))
    from scipy.spatial import cKDTree

    # Absurd coordinates are refused later. Until then any owner will do, also where SciPy finds none.
    ca, xyz = (np.nan_to_num(points, posinf=0, neginf=0) for points in (ca, xyz))
    return np.minimum(cKDTree(ca).query(xyz)[1], len(ca) - 1)


def heavy_atoms(atoms: AtomTable, grouping: Grouping) -> HeavyAtoms:
    """The most occupied location of every heavy atom that belongs to a residue."""
    rows = np.flatnonzero(grouping.residue_of_atom >= 0)
    spellings, spelling = _distinct(atoms.name[rows])
    is_coarse = is_coarse_grained(spellings)
    heavy = np.array([name == BACKBONE_BEAD if is_coarse else is_heavy(name) for name in spellings], dtype=bool)
    rows, spelling = rows[heavy[spelling]], spelling[heavy[spelling]]
    atom = grouping.residue_of_atom[rows] * len(spellings) + spelling
    # By atom, and within each by the rank of its location; one key sorts quicker than two.
    order = np.argsort(atom * (len(atoms) + 1) + location_ranks(atoms)[rows], kind="stable")
    first = order[run_starts(atom[order])]
    rows, names = rows[first], np.array([TRACE_ATOM if is_coarse else name for name in spellings], dtype="U8")
    residue, name = grouping.residue_of_atom[rows], names[spelling[first]]

    for alias, standard in TERMINAL_OXYGENS.items():
        if alias in spellings:
            name[(name == alias) & ~np.isin(residue, residue[name == standard])] = standard
    return HeavyAtoms(residue, name, atoms.xyz[rows], rows)


def _distinct(names: Strings) -> tuple[list[str], Ints]:
    """The distinct names in order, and the index of each among them."""
    codes = _codes(names)
    ordered = np.sort(codes)
    distinct = ordered[run_starts(ordered)]
    return [name.decode("latin-1") for name in distinct.astype(">u8").view("S8").tolist()], distinct.searchsorted(codes)


def _codes(names: Strings) -> Ints:
    """The first eight letters as one number, which sorts and compares far quicker than text."""
    return np.ascontiguousarray(names, "U8").view(np.uint32).astype(np.uint8).view(">u8").astype(np.uint64)
