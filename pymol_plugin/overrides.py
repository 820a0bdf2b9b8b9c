"""Lifts the user's cartoon_color and ribbon_color, which would hide our colours, and puts them back."""

from typing import Any

import numpy as np

from melo_core.arrays import Bools, Ints
from melo_core.session.layers import UNTOUCHED

SETTINGS = {"cartoon_color": 236, "ribbon_color": 235}  # with PyMOL's index of each
ATOM_COLORS = -1  # the value that lets atom colours show
INHERITED = UNTOUCHED + 1  # the atom had no setting of its own


class Overrides:
    """Holds, for each atom that we changed, its own earlier setting."""

    def __init__(self, cmd: Any) -> None:
        self._cmd = cmd
        self._earlier: dict[str, Ints] = {setting: np.zeros(0, int) for setting in SETTINGS}

    def lift(self, whole: str, covered: Bools) -> None:
        """Make atom colours show on the `covered` atoms of an object, and restore the setting elsewhere."""
        for setting, earlier in self._earlier.items():
            changes: dict[int, int | None] = {}
            for atom in np.flatnonzero((earlier != UNTOUCHED) & ~covered).tolist():
                changes[atom] = None if earlier[atom] == INHERITED else int(earlier[atom])
                earlier[atom] = UNTOUCHED
            for atom, own in self._hiding(whole, setting):
                if covered[atom]:
                    changes[atom], earlier[atom] = ATOM_COLORS, own
            if changes:
                assign = f"_ = index - 1 in changes and s.__setitem__({setting!r}, changes[index - 1])"
                self._cmd.alter(f"{whole} and name CA", assign, space={"changes": changes})
                self._cmd.rebuild(whole)

    def _hiding(self, whole: str, setting: str) -> list[tuple[int, int]]:
        """Each atom on which the setting applies, with its own value. Cα atoms carry both styles."""
        found: list[tuple[int, int]] = []
        own = f"s.{setting} if {SETTINGS[setting]} in list(s) else {INHERITED}"
        collect = f"s.{setting} in (None, {ATOM_COLORS}) or keep((index - 1, {own}))"
        # PyMOL prints the value of a bare expression.
        self._cmd.iterate(f"{whole} and name CA", f"_ = {collect}", space={"keep": found.append})
        return found

    def reorder(self, rows: Ints) -> None:
        self._earlier = {setting: np.append(values, UNTOUCHED)[rows] for setting, values in self._earlier.items()}

    def arrays(self) -> dict[str, Ints]:
        return self._earlier

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._earlier = {setting: arrays[setting] for setting in SETTINGS}
