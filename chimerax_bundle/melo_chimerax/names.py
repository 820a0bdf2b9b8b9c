"""Names such as melo_S1 that work in any atom specifier.

They are selector functions: a frozen name would hold on to closed models, and break `save`.
"""

from collections.abc import Callable, Mapping
from typing import Any

from chimerax.core.commands import deregister_selector, get_selector, register_selector

from melo_core.session.viewer import Residues


class Names:
    """Removes only what it registered, and never takes a name that the user has."""

    def __init__(self, session: Any, find: Callable[[Residues], list[tuple[Any, Any]]]) -> None:
        self._session, self._find = session, find
        self.groups: dict[str, Mapping[str, Residues]] = {}
        self._selectors: dict[str, Callable[..., None]] = {}

    def define(self, groups: Mapping[str, Mapping[str, Residues]]) -> None:
        """Replace the names of these groups."""
        for group, selections in groups.items():
            for name in self.groups.get(group, {}):
                if get_selector(name) is self._selectors.pop(name, self):
                    deregister_selector(name)
            self.groups[group] = selections
            for name, residues in selections.items():
                if get_selector(name) is None:
                    self._selectors[name] = self._selector(residues)
                    register_selector(name, self._selectors[name], self._session.logger, user=True, desc="from MELO")

    def capture(self) -> Callable[[], None]:
        groups = dict(self.groups)
        return lambda: self.define({group: groups.get(group, {}) for group in self.groups})

    def forget_closed(self) -> None:
        closed = [group for group, named in self.groups.items() if not any(map(self._find, named.values()))]
        self.define({group: {} for group in closed})

    def _selector(self, residues: Residues) -> Callable[..., None]:
        def select(session: Any, models: Any, results: Any) -> None:
            for structure, found in self._find(residues):
                if structure in models:
                    results.add_model(structure)
                    results.add_atoms(found.atoms, bonds=True)

        return select
