"""Peptide planes that flip, and peptide bonds that change between cis and trans."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...base.arrays import Floats
from ...base.geometry import dihedrals
from ...model.findings import Finding
from ..motion import FLANK
from .judge import Judge, steps_from_edge

# Hayward 2001: ψ and the next φ both change much, and in opposite senses, so that the chain keeps its course.
LEAST_TURN_DEG, MOST_NET_DEG = 200, 70
CIS_DEG, TRANS_DEG = 45, 135  # of ω


@dataclass(frozen=True, eq=False, kw_only=True)
class Flip(Finding):
    """The peptide between its two residues. `weight` is the summed change of its angles."""

    kind: str = "flip"
    becomes: Literal["flipped", "cis", "trans"]
    site: str = ""  # the ligand that it lies at


def find_flips(judge: Judge) -> Iterator[Flip]:
    """Where the residues on both sides stay in place, away from the ends of chains."""
    result = judge.result
    omega_a, psi_a, phi_a = _angles(result.a.backbone[result.pairing.index_a])
    omega_b, psi_b, phi_b = _angles(result.b.backbone[result.pairing.index_b])
    psi, phi = _wrapped(psi_b - psi_a), _wrapped(phi_b - phi_a)
    turn = np.abs(psi) + np.abs(phi)
    is_flipped = (turn > LEAST_TURN_DEG) & (np.abs(_wrapped(psi + phi)) < MOST_NET_DEG)
    to_cis, to_trans = (omega_a > TRANS_DEG) & (omega_b < CIS_DEG), (omega_a < CIS_DEG) & (omega_b > TRANS_DEG)
    is_inner = steps_from_edge(result.pairing.chain) >= FLANK
    stays = is_inner & (judge.own_shifts < judge.limit)
    # A bond that changes between cis and trans moves its neighbours, and counts all the same.
    is_found = (is_flipped & stays[:-1] & stays[1:]) | ((to_cis | to_trans) & is_inner[:-1] & is_inner[1:])
    for first in np.flatnonzero(is_found & result.follows[1:]).tolist():
        indices = np.array([first, first + 1])
        yield Flip(
            residues=judge.labels(indices),
            indices=indices,
            peak=judge.labels(indices)[0],
            confident=judge.count_confident(indices) == 2,
            weight=float(turn[first] + abs(omega_b[first] - omega_a[first])),
            becomes="cis" if to_cis[first] else "trans" if to_trans[first] else "flipped",
        )


def _angles(backbone: Floats) -> tuple[Floats, Floats, Floats]:
    """Of each residue's bond to the next: |ω|, ψ before it and φ after it. NaN without the atoms."""
    n, ca, c = backbone[:, 0], backbone[:, 1], backbone[:, 2]
    omega = dihedrals(ca[:-1], c[:-1], n[1:], ca[1:])
    return np.abs(omega), dihedrals(n[:-1], ca[:-1], c[:-1], n[1:]), dihedrals(c[:-1], n[1:], ca[1:], c[1:])


def _wrapped(degrees: Floats) -> Floats:
    return (degrees + 180) % 360 - 180
