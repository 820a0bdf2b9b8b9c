"""Simulated runs of adenylate kinase, whose lid turns and whose residues wander as slowly as one likes."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

import melo_core
from melo_core.examples import ADK_OPEN
from melo_core.structure import Protein
from melo_core.structure.header import Header
from melo_core.structure.trajectory import Trajectory

LID, HINGE = range(118, 160), (117, 160)  # residue indices


@cache
def kinase() -> Protein:
    protein = melo_core.read(ADK_OPEN, chains=["A"])
    return Protein.from_atoms(protein.atoms.take(protein.heavy.row[protein.selected[protein.heavy.residue]]), "kinase")


def wandering(random: np.random.Generator, memory: float, *shape: int) -> np.ndarray:
    """Of variance 1, and correlated along the first axis over about `memory` steps."""
    kept = np.exp(-1 / memory)
    steps = random.normal(size=shape)
    steps[1:] *= np.sqrt(1 - kept**2)
    return lfilter([1], [1, -kept], steps, axis=0)


def run(seed: int, frames: int = 40, memory: float = 2, turn: float = 0, loose: range = range(0)) -> Trajectory:
    """The lid swings by 3° about its mean `turn`. The residues `loose` wander three times as far as others."""
    protein, random = kinase(), np.random.default_rng(seed)
    angles = np.radians(turn + 3 * wandering(random, memory, frames))
    offsets = gaussian_filter1d(wandering(random, memory, frames, len(protein), 3), 2, axis=1) * 0.6
    offsets += 0.1 * random.normal(size=offsets.shape)
    offsets[:, loose] *= 3
    start, end = protein.ca[list(HINGE)]
    axis, is_lid = (end - start) / np.linalg.norm(end - start), np.isin(protein.residue_of_atom, LID)

    def read(frame: int) -> tuple[np.ndarray, None]:
        xyz = protein.atoms.xyz + offsets[frame, protein.residue_of_atom]
        xyz[is_lid] = Rotation.from_rotvec(angles[frame] * axis).apply(xyz[is_lid] - start) + start
        return xyz, None

    return Trajectory(protein, [f"run{seed} frame {number + 1}" for number in range(frames)], read)


def structure(seed: int, **more) -> Protein:
    """An independent structure."""
    return replace(run(seed, 1, **more).frame(0), name=f"structure{seed}")


def shifted(protein: Protein, first: int, last: int, by: np.ndarray) -> Protein:
    """With the residues of these numbers moved."""
    is_moved = (protein.residue_of_atom >= 0) & (protein.atoms.number >= first) & (protein.atoms.number <= last)
    return replace(protein.with_coordinates(protein.atoms.xyz + np.outer(is_moved, by)), header=Header())
