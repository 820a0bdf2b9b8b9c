"""The table of atoms that files and viewers hand to the core.

Groups atoms into residues, and picks one location for each atom.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, Strings, repeats, run_starts, runs
from ..geometry import distances
from .names import BACKBONE, TERMINAL_OXYGENS, is_heavy

_NUMERIC_COLUMNS = {
    "number": np.int64,
    "xyz": np.float64,
    "selected": np.bool_,
    "occupancy": np.float32,
    "b_factor": np.float32,
    "charge": np.int8,
    "after_ter": np.bool_,
    "model": np.int32,
}
_DEFAULTS = {
    **dict.fromkeys(["chain", "segment", "insertion", "altloc", "element"], ""),
    **dict.fromkeys(["b_factor", "charge", "after_ter", "model"], 0),
    **dict.fromkeys(["selected", "occupancy"], 1),
}


@dataclass(frozen=True, eq=False)
class AtomTable:
    """One state of one object: a row per atom, in file order, with nothing filtered out.

    Text is stripped, and empty where the file leaves it blank. `element` is only passed on to saved
    copies, since files get it wrong. `selected` marks the atoms that the user asked to compare.
    """

    chain: Strings
    segment: Strings
    number: Ints
    insertion: Strings
    residue_name: Strings
    name: Strings
    altloc: Strings
    element: Strings
    xyz: Floats  # (atoms, 3), in Å
    selected: Bools
    occupancy: Floats
    b_factor: Floats
    charge: Ints  # formal
    after_ter: Bools  # the first atom after a TER record
    model: Ints  # in an assembly, the input or copy that the atom belongs to, from 0

    @classmethod
    def from_columns(cls, **columns: Any) -> AtomTable:
        """Build a table from sequences; columns other than those of a minimal model may be left out."""
        count = len(columns["name"])
        given = {key: np.full(count, value) for key, value in _DEFAULTS.items() if key not in columns} | columns
        arrays: dict[str, Any] = {
            key: np.asarray(value, _NUMERIC_COLUMNS.get(key, np.str_)) for key, value in given.items()
        }
        return cls(**arrays | {"xyz": arrays["xyz"].reshape(count, 3)})

    @classmethod
    def concatenate(cls, tables: Sequence[AtomTable]) -> AtomTable:
        """The rows of all tables, in order."""
        if len(tables) == 1:
            return tables[0]
        return cls(**{key: np.concatenate([getattr(table, key) for table in tables]) for key in tables[0].columns()})

    def columns(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def take(self, rows: Ints | Bools) -> AtomTable:
        return AtomTable(**{key: column[rows] for key, column in self.columns().items()})

    def __len__(self) -> int:
        return len(self.name)


SAME_SITE_DISTANCE = 2.5  # Å; two Cα atoms of different residues never come this close
MOST_ATOMS = 60  # rows of one residue, with hydrogens and a second location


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
    row: Ints  # in the table of atoms

    def backbone(self, residue_count: int) -> Floats:
        """(residues, 4, 3) positions of N, CA, C and O; NaN for a missing atom."""
        positions = np.full((residue_count, len(BACKBONE), 3), np.nan)
        for column, name in enumerate(BACKBONE):
            found = self.name == name
            positions[self.residue[found], column] = self.xyz[found]
        return positions

    def reindexed(self, new_index: Ints) -> HeavyAtoms:
        """The atoms with residue r renamed to new_index[r], and dropped where that is -1."""
        residue = new_index[self.residue]
        kept = np.flatnonzero(residue >= 0)
        order = kept[np.argsort(residue[kept], kind="stable")]
        return HeavyAtoms(residue[order], self.name[order], self.xyz[order], self.row[order])


def group_atoms(atoms: AtomTable) -> Grouping:
    """Assign atoms to residues, also where a residue's rows are scattered or its number is used twice."""
    columns = (atoms.chain, _segment_of_residue(atoms), atoms.number, atoms.insertion, atoms.residue_name)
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
    repeated = np.bincount(group[anchors], minlength=len(identities)) > 1
    for rows, residues in zip(_rows_by_group(group, repeated), _rows_by_group(group[anchors], repeated), strict=True):
        residue_of_atom[rows] = residues[_copy_of(rows, atoms.name[rows], anchors[residues])]

    groups = group[anchors].tolist()
    keys = [ResidueKey._make((*identities[index], copy)) for index, copy in zip(groups, repeats(groups), strict=True)]
    return Grouping(keys, residue_of_atom)


def _segment_of_residue(atoms: AtomTable) -> Strings:
    """Segment IDs, with that of its CA for a residue whose atoms disagree."""
    starts = run_starts(atoms.chain, atoms.number, atoms.insertion, atoms.residue_name)
    if not np.any(run_starts(atoms.segment) & ~starts):
        return atoms.segment
    run, ca_rows = np.cumsum(starts), np.flatnonzero(atoms.name == "CA")
    ca_of_run = np.zeros(run[-1] + 1, dtype=int)
    ca_of_run[run[ca_rows]] = ca_rows
    has_one_ca = np.bincount(run[ca_rows], minlength=len(ca_of_run)) == 1
    return np.where(has_one_ca[run], atoms.segment[ca_of_run[run]], atoms.segment)


def _rows_by_group(group: Ints, wanted: Bools) -> list[Ints]:
    rows = np.flatnonzero(wanted[group])
    rows = rows[np.argsort(group[rows], kind="stable")]
    return [rows[run] for run in runs(group[rows])]


def _copy_of(rows: Ints, names: Strings, anchors: Ints) -> Ints:
    """Which of several like-named residues, whose CA rows are `anchors`, each atom belongs to."""
    copy = np.searchsorted((anchors[1:] + anchors[:-1]) / 2, rows)
    # The nearest CA row misleads where such residues are neighbours, so count the atoms that all of them have.
    _, spelling, counts = np.unique(names, return_inverse=True, return_counts=True)
    for common in np.flatnonzero(counts == len(anchors)):
        found = spelling == common
        if np.all(np.abs(rows[found] - anchors) < MOST_ATOMS):
            copy[found] = np.arange(len(anchors))
    return copy


def _first_ca_rows(atoms: AtomTable, group: Ints, identities: list[tuple]) -> Ints:
    """Rows of the CA atoms, without later alternate locations, even those of another amino acid."""
    rows = np.flatnonzero(atoms.name == "CA")
    again = np.flatnonzero(~run_starts(group[rows], atoms.altloc[rows]))  # a program dropped the locations' labels
    rows = np.delete(rows, again[distances(atoms.xyz[rows[again]], atoms.xyz[rows[again - 1]]) < SAME_SITE_DISTANCE])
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
    return HeavyAtoms(residue, name, atoms.xyz[rows[first]], rows[first])
