"""The table of atoms that files and viewers hand to the core."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Strings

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
