"""The table of atoms that files and viewers hand to the core."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, Strings

_NUMERIC_COLUMNS = {"number": np.int64, "xyz": np.float64, "selected": np.bool_}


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
    xyz: Floats
    selected: Bools

    @classmethod
    def from_columns(cls, **columns: Any) -> AtomTable:
        """Build a table from sequences; columns other than those of a minimal model may be left out."""
        count = len(columns["name"])
        blank = np.full(count, "")
        optional = dict.fromkeys(["chain", "segment", "insertion", "altloc", "element"], blank)
        given = optional | {"selected": np.ones(count, dtype=bool)} | columns
        arrays: dict[str, Any] = {
            key: np.asarray(value, _NUMERIC_COLUMNS.get(key, np.str_)) for key, value in given.items()
        }
        return cls(**arrays | {"xyz": arrays["xyz"].reshape(count, 3)})

    def columns(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def take(self, rows: Ints | Bools) -> AtomTable:
        return AtomTable(**{key: column[rows] for key, column in self.columns().items()})

    def __len__(self) -> int:
        return len(self.name)
