"""From a ChimeraX structure to the table of atoms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from melo_core import MeloError
from melo_core.arrays import Floats, Ints
from melo_core.structure import AtomTable

from .specs import label


@dataclass(frozen=True, eq=False)
class Reading:
    table: AtomTable
    residue_of_row: Ints  # index into the structure's residues


def state_of(structure: Any, wanted: int | None) -> int:
    """States are the coordinate sets, counted from 1 whatever their IDs."""
    count = structure.num_coordsets
    if wanted is None:
        return list(structure.coordset_ids).index(structure.active_coordset_id) + 1
    if not 1 <= wanted <= count:
        existing = "only coordinate set 1" if count == 1 else f"coordinate sets 1 to {count}"
        raise MeloError(f"{label(structure)} has no state {wanted}; it has {existing}.")
    return wanted


def coordset_id(structure: Any, state: int) -> int | None:
    return int(structure.coordset_ids[state - 1]) if state <= structure.num_coordsets else None


def in_scene(structure: Any, xyz: Floats) -> Floats:
    matrix = structure.scene_position.matrix
    return xyz @ matrix[:, :3].T + matrix[:, 3]


def read_atoms(structure: Any, state: int, specified: Any) -> Reading:
    """All atoms of one state in scene coordinates, with a row for each alternate location."""
    residues = structure.residues
    atoms = residues.atoms
    stored = structure.coordset(coordset_id(structure, state)).xyzs
    if atoms.coord_indices.max() >= len(stored):
        raise MeloError(f"State {state} of {label(structure)} lacks some of the atoms; choose another state.")

    counts = np.maximum(atoms.num_alt_locs.astype(int), 1)
    atom_of_row = np.repeat(np.arange(len(atoms)), counts)
    xyz, altloc = stored[atoms.coord_indices][atom_of_row], np.full(len(atom_of_row), "", "U1")
    # ChimeraX shows the most occupied location, whereas DSSP, and so MELO, takes the first.
    first_rows, has_locations = np.cumsum(counts) - counts, atoms.num_alt_locs > 0
    for atom, first_row in zip(atoms.filter(has_locations), first_rows[has_locations].tolist(), strict=True):
        for row, location in enumerate(sorted(atom.alt_locs), first_row):
            xyz[row], altloc[row] = atom.get_alt_loc_coord(location), location.strip()

    residue_of_row = residues.indices(atoms.residues)[atom_of_row]
    table = AtomTable.from_columns(
        chain=_stripped(residues.chain_ids)[residue_of_row],
        number=residues.numbers[residue_of_row],
        insertion=_stripped(residues.insertion_codes)[residue_of_row],
        residue_name=_stripped(residues.names)[residue_of_row],
        name=_stripped(atoms.names)[atom_of_row],
        altloc=altloc,
        element=_stripped(atoms.element_names)[atom_of_row],
        xyz=in_scene(structure, xyz),
        selected=atoms.mask(specified)[atom_of_row],
    )
    return Reading(table, residue_of_row)


def _stripped(texts: Any) -> np.ndarray:
    return np.char.strip(np.asarray(texts, dtype=str))
