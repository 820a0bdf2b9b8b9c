"""An all-atom morph from the first structure to the second. It illustrates the change; it is not a pathway."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from scipy.interpolate import CubicSpline

from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.geometry import distances
from ..base.lazy import lazy
from ..chemistry import PairedAtoms
from ..structure import AtomTable
from .atoms import SharedAtoms, shared_atoms
from .path import morph_path
from .relaxation import with_bonds_restored

__all__ = ["DEFAULT_FRAMES", "MAX_FRAMES", "Morph", "make_morph"]

DEFAULT_FRAMES = 30
MAX_FRAMES = 500
MAX_POSITIONS = 6_000_000  # frames × atoms; a viewer holds them all, and as a file they take 500 MB
# The path is worked out at key frames, all at once, and the frames are interpolated between those.
LEAST_STEPS = 20  # fewer frames are picked from a path of at least as many steps, so that they lie on the same path
MOST_STEPS = 40  # between key frames; more would not change the path
KEY_POSITIONS = 1_400_000  # key frames × atoms; each takes about 400 bytes while working
FEWEST_KEY_FRAMES = 9  # of the largest morphs; a side chain then turns by up to 23° between two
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
    pair: Ints
    bonds: Ints
    key_frames: Floats  # (key frames, atoms, 3), evenly spaced in time
    frame_count: int

    def frames(self) -> Iterator[Floats]:
        """The (atoms, 3) positions of one frame after another, without holding them all as `xyz` does."""
        count = len(self.key_frames)
        weights_at = CubicSpline(np.linspace(0, 1, count), np.eye(count))
        lengths = np.array([distances(*self.key_frames[end][self.bonds.T]) for end in (0, -1)])
        for time in np.linspace(0, 1, self.frame_count):
            yield with_bonds_restored(np.tensordot(weights_at(time), self.key_frames, axes=1), self.bonds, lengths)

    @lazy
    def xyz(self) -> Floats:
        return np.fromiter(self.frames(), np.dtype((float, (len(self.atoms), 3))), self.frame_count)


def make_morph(paired: PairedAtoms, frames: int = DEFAULT_FRAMES) -> Morph:
    """A morph of `frames` frames, both ends included.

    Unpaired residues, ligands that only one structure has, and mutated side chains beyond Cβ are left out.
    """
    if not isinstance(frames, Integral) or not 2 <= frames <= MAX_FRAMES:
        raise MeloError(f"A morph has 2 to {MAX_FRAMES} frames, not {frames!r}.")
    atoms = shared_atoms(paired)
    count = len(atoms.start)
    if frames * count > MAX_POSITIONS:
        raise MeloError(
            f"A morph of {count:,} atoms in {frames} frames is too large; "
            "ask for fewer frames, or compare fewer chains."
        )
    links, times = _trace_links(paired, atoms), _key_times(frames, count)
    key_frames = np.stack([atoms.start, atoms.end])
    if frames > 2:
        try:
            path = morph_path(paired, atoms, links, times)
        except MemoryError:
            raise MeloError(f"Out of memory for a morph of {count:,} atoms; compare fewer chains.") from None
        key_frames = np.array([atoms.start, *path.transpose(2, 0, 1)[1:-1], atoms.end])
    table = paired.a.atoms.take(atoms.rows_a)
    bonds = atoms.bonds[~atoms.is_metal[atoms.bonds].any(axis=1)]
    bare = links[~np.isin(links, bonds).all(axis=1)]
    table = replace(table, xyz=atoms.start, altloc=np.full(len(table), ""))
    return Morph(table, atoms.rows_a, atoms.pair, np.concatenate([bonds, bare]), key_frames, int(frames))


def _key_times(frames: int, atom_count: int) -> Floats:
    """Times from 0 to 1. Where memory allows, each of up to MOST_STEPS frames is a key frame."""
    steps = (frames - 1) * math.ceil(LEAST_STEPS / (frames - 1))
    count = min(steps + 1, MOST_STEPS + 1, KEY_POSITIONS // atom_count)
    if count < FEWEST_KEY_FRAMES:
        raise MeloError(f"A morph of {atom_count:,} atoms is too large; compare fewer chains.")
    return np.linspace(0, 1, count)


def _trace_links(paired: PairedAtoms, atoms: SharedAtoms) -> Ints:
    """(k, 2) Cα atoms that follow each other in both structures."""
    links = np.column_stack([atoms.ca[:-1], atoms.ca[1:]])
    return links[(np.diff(paired.index_a) == 1) & (atoms.lengths(links).max(axis=0, initial=0) < CA_BOND)]
