"""The frames of a simulation after their first reading: their atoms, and the ligands that are followed through them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints, runs
from ..base.errors import MeloError
from ..chemistry.sites import POCKET_REACH
from ..ensembles.fitting import fit_all, moved
from ..structure import Protein
from ..structure.trajectory import Trajectory
from .contents import Held, held_by

STILL_BOUND = 0.25  # of the residues of its pocket, that a ligand must touch
LOOKS = 3  # frames, spread over a run, in which ligands are sought


class Pose(NamedTuple):
    """A ligand in one frame: its RMSD from its first pose, and which residues of its pocket it touches."""

    shift: float
    touches: Bools

    @property
    def is_bound(self) -> bool:
        return bool(self.touches.mean() >= STILL_BOUND)


@dataclass(frozen=True, eq=False)
class FollowedLigand:
    """`protein` is the frame in which it was first seen bound."""

    held: Held
    protein: Protein

    def poses(self, xyz: Floats) -> list[Pose]:
        """In (frames, atoms, 3) positions."""
        protein, molecule, pocket = self.protein, self.held.bound.molecule, self.held.pocket
        around = np.argsort(np.linalg.norm(protein.ca - molecule.xyz.mean(axis=0), axis=1))[: len(pocket) + 8]
        ligand = xyz[:, molecule.rows]
        fitted = moved(ligand, fit_all(xyz[:, protein.ca_rows[around]], protein.ca[around], np.arange(len(around))))
        shifts = np.sqrt(np.square(fitted - molecule.xyz).sum(axis=2).mean(axis=1))
        atoms = np.flatnonzero(np.isin(protein.heavy.residue, pocket) & ~np.isin(protein.heavy.row, molecule.rows))
        offsets = xyz[:, protein.heavy.row[atoms], None] - ligand[:, None]
        reach = POCKET_REACH["side chains" if protein.side_chain_atoms.max() > 1 else "Cα"]
        is_near = np.einsum("falx,falx->fal", offsets, offsets).min(axis=2) <= reach**2
        starts = [run.start for run in runs(protein.heavy.residue[atoms])]
        return list(map(Pose, shifts.tolist(), np.logical_or.reduceat(is_near, starts, axis=1)))


class RunFrames:
    """Gives a run's frames again: from memory if it `keeps` them, which a viewer's later edits cannot change."""

    def __init__(self, trajectory: Trajectory, compared: Ints, keeps: bool) -> None:
        self.trajectory, self.keeps = trajectory, keeps
        self.ligands = _bound_ligands(trajectory, compared)
        ligand_rows = (each.held.bound.molecule.rows for each in self.ligands)
        self._rows = np.unique(np.concatenate([trajectory.protein.heavy.row, *ligand_rows]))
        self._kept: dict[int, Floats] = {}

    def read(self, index: int) -> Floats:
        """The (atoms, 3) positions. Of a frame that was kept, only those of the protein and its ligands are its own."""
        if index in self._kept:
            xyz = self.trajectory.protein.atoms.xyz.copy()
            xyz[self._rows] = self._kept[index]
            return xyz
        xyz = self.trajectory.coordinates(index, with_ligands=bool(self.ligands))
        if self.keeps:
            self._kept[index] = xyz.take(self._rows, axis=0).astype(np.float32)
        return xyz

    def frame(self, index: int) -> Protein:
        protein = replace(self.trajectory.protein, name=self.trajectory.names[index], cell=None)
        return protein.with_coordinates(self.read(index))

    def poses(self, xyz: Sequence[Floats]) -> list[tuple[Pose, ...]]:
        """Of each ligand, in each of these frames."""
        if not self.ligands:
            return [()] * len(xyz)
        return list(zip(*(each.poses(np.array(xyz)) for each in self.ligands), strict=True))


def _bound_ligands(trajectory: Trajectory, compared: Ints) -> list[FollowedLigand]:
    """Also those that bind only later in the run. An ion that does so is merely salt."""
    found: dict[int, FollowedLigand] = {}
    if not len(trajectory.protein.topology.ligand_rows) and len(compared) == len(trajectory.protein):
        return []
    for index in np.unique(np.linspace(0, len(trajectory.names) - 1, LOOKS).astype(int)).tolist():
        with suppress(MeloError):  # that frame is listed when its turn comes
            frame = trajectory.frame(index)
            for held in held_by(frame, compared):
                if index == 0 or held.bound.kind != "ion":
                    found.setdefault(int(held.bound.molecule.rows[0]), FollowedLigand(held, frame))
    return list(found.values())
