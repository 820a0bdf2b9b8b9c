"""An all-atom morph from the first structure to the second. It illustrates the change; it is not a pathway."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from ..arrays import Floats, Ints
from ..chemistry import PairedAtoms
from ..errors import MeloError
from ..structure import AtomTable
from .atoms import SharedAtoms, shared_atoms
from .path import morph_path

__all__ = ["DEFAULT_FRAMES", "MAX_FRAMES", "Morph", "make_morph"]

DEFAULT_FRAMES = 30
MAX_FRAMES = 500
MAX_POSITIONS = 6_000_000  # frames × atoms; at 350 bytes each, about 2 GB while working
LEAST_STEPS = 20  # fewer frames are picked from a path of at least as many steps, so that they lie on the same path
CA_BOND = 4.5  # Å; successive Cα atoms


@dataclass(frozen=True, eq=False)
class Morph:
    """The heavy atoms that both structures have, on their way from the first, superposed, to the second.

    Attributes
    ----------
    atoms
        Named as in the first structure, at the positions of the first frame.
    rows_a : (atoms,) array
        Their rows in the first structure's `atoms`.
    xyz : (frames, atoms, 3) array
        Positions in Å, in the second structure's frame. The first and last frames are the two structures.
    pair : (atoms,) array
        The residue pair of each atom; -1 for those of ligands.
    bonds : (k, 2) array
        The covalent bonds that hold at both ends; in a Cα trace, the successive atoms.
    """

    atoms: AtomTable
    rows_a: Ints
    xyz: Floats
    pair: Ints
    bonds: Ints


def make_morph(paired: PairedAtoms, frames: int = DEFAULT_FRAMES) -> Morph:
    """A morph of `frames` frames, both ends included.

    Unpaired residues, ligands that only one structure has, and mutated side chains beyond Cβ are left out.
    """
    if not isinstance(frames, Integral) or not 2 <= frames <= MAX_FRAMES:
        raise MeloError(f"A morph has 2 to {MAX_FRAMES} frames, not {frames!r}.")
    atoms = shared_atoms(paired)
    stride = 1 if frames == 2 else -(-LEAST_STEPS // (frames - 1))
    times = np.linspace(0, 1, stride * (frames - 1) + 1)
    if len(times) * len(atoms.start) > MAX_POSITIONS:
        raise MeloError(
            f"A morph of {len(atoms.start):,} atoms in {frames} frames is too large; "
            "ask for fewer frames, or compare fewer chains."
        )
    links = _trace_links(paired, atoms)
    xyz = np.stack([atoms.start, atoms.end])
    if frames > 2:
        path = morph_path(paired, atoms, links, times)[:, :, stride:-1:stride]
        xyz = np.concatenate([xyz[:1], path.transpose(2, 0, 1), xyz[1:]])
    table = paired.a.atoms.take(atoms.rows_a)
    bonds = atoms.bonds[~atoms.is_metal[atoms.bonds].any(axis=1)]
    bare = links[~np.isin(links, bonds).all(axis=1)]
    table = replace(table, xyz=xyz[0], altloc=np.full(len(table), ""))
    return Morph(table, atoms.rows_a, xyz, atoms.pair, np.concatenate([bonds, bare]))


def _trace_links(paired: PairedAtoms, atoms: SharedAtoms) -> Ints:
    """(k, 2) Cα atoms that follow each other in both structures."""
    links = np.column_stack([atoms.ca[:-1], atoms.ca[1:]])
    return links[(np.diff(paired.index_a) == 1) & (atoms.lengths(links).max(axis=0, initial=0) < CA_BOND)]
