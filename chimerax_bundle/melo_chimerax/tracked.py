"""Follows the residues of one structure through renumbering and deletion, and colours and annotates them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from chimerax.atomic import Residue, Residues

from melo_core.session.layers import UNTOUCHED
from melo_core.session.storage import pack, unpack
from melo_core.structure import ResidueKey, group_atoms

from .coats import KINDS, Coat
from .reading import Reading

ATTRIBUTE_TYPES = {"melo_c": float, "melo_sps": float, "melo_segment": str}


class Tracked:
    def __init__(self, structure: Any) -> None:
        self.structure = structure
        self._residues: dict[ResidueKey, Any] = {}
        self._coats = [Coat(structure, kind) for kind in KINDS]

    @property
    def is_open(self) -> bool:
        return not self.structure.deleted and self.structure.id is not None

    def note(self, reading: Reading) -> None:
        """Learn which residue each key stands for. Earlier keys stay, for results from before a renumbering."""
        grouping = group_atoms(reading.table)
        rows = np.flatnonzero((grouping.residue_of_atom >= 0) & (reading.table.name == "CA"))
        keys = [grouping.keys[index] for index in grouping.residue_of_atom[rows].tolist()]
        self._residues.update(zip(keys, self.structure.residues.filter(reading.residue_of_row[rows]), strict=True))

    def residue(self, key: ResidueKey) -> Any:
        """None once it is deleted."""
        residue = self._residues.get(key)
        return None if residue is None or residue.deleted else residue

    def residues(self, keys: Iterable[ResidueKey]) -> Any:
        return Residues([residue for key in keys if (residue := self.residue(key)) is not None])

    def selected(self) -> list[ResidueKey]:
        atoms = self.structure.atoms
        chosen = set(atoms.filter(atoms.selected).unique_residues)
        return [key for key, residue in self._residues.items() if residue in chosen] if chosen else []

    def has_colors(self, layer: str) -> bool:
        return any(coat.has_colors(layer) for coat in self._coats)

    def recolor(self, layer: str, colors: Mapping[ResidueKey, int], restore: bool = False) -> None:
        present = [key for key in colors if self.residue(key) is not None]
        by_residue = np.full(self.structure.num_residues, UNTOUCHED)
        by_residue[self.structure.residues.indices(self.residues(present))] = [colors[key] for key in present]
        for coat in self._coats:
            coat.recolor(layer, by_residue, restore)

    def annotate(self, attributes: Mapping[ResidueKey, Mapping[str, Any]]) -> None:
        for name, kind in ATTRIBUTE_TYPES.items():
            Residue.register_attr(self.structure.session, name, "MELO", attr_type=kind, can_return_none=True)
        for key, values in attributes.items():
            if (residue := self.residue(key)) is not None:
                for name, value in values.items():
                    setattr(residue, name, value)

    def capture_colors(self) -> Callable[[], None]:
        steps = [coat.capture() for coat in self._coats]

        def bring_back() -> None:
            for step in steps:
                step()

        return bring_back

    def capture_attributes(self) -> Callable[[], None]:
        values = {
            key: {name: getattr(residue, name, None) for name in ATTRIBUTE_TYPES}
            for key, residue in self._residues.items()
        }
        return lambda: self.annotate(values)

    def snapshot(self) -> dict[str, Any]:
        keys = [key for key in self._residues if self.residue(key) is not None]
        return {
            "size": self._size(),
            "keys": keys,
            "indices": self.structure.residues.indices(self.residues(keys)).tolist(),
            "colors": pack({name: array for coat in self._coats for name, array in coat.arrays().items()}),
        }

    def restore(self, record: dict[str, Any]) -> None:
        keys, residues = [ResidueKey(*key) for key in record["keys"]], list(self.structure.residues)
        if record["size"] != self._size():  # edited and saved again where MELO was absent
            by_name = {(each.chain_id.strip(), each.number, each.insertion_code, each.name): each for each in residues}
            self._residues = {key: by_name.get((key.chain, key.number, key.insertion, key.name)) for key in keys}
            return
        self._residues = {key: residues[index] for key, index in zip(keys, record["indices"], strict=True)}
        arrays = unpack(record["colors"])
        for coat in self._coats:
            coat.restore(arrays)

    def _size(self) -> list[int]:
        return [self.structure.num_atoms, self.structure.num_residues]
