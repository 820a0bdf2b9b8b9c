"""Refuses coordinates that would give a wrong score, or crash or hang a library."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..errors import MeloError
from ..geometry import distances
from .residues import HeavyAtoms, ResidueKey

COORDINATE_LIMIT = 1e5  # Å; viewers' 32-bit coordinates lose their precision beyond
RESIDUE_REACH = 35.0  # Å from Cα; a lysine that carries a cofactor stays within it
GAP_LIMIT = 1000.0  # Å between successive residues of a chain, however many are unresolved
MIN_CA_STEP = 2.0  # Å; a cis peptide has 2.9


def check_finite(name: str, heavy: HeavyAtoms, keys: Sequence[ResidueKey]) -> None:
    """Runs before chains are threaded, which needs distances."""
    broken = np.flatnonzero(~(np.abs(heavy.xyz) < COORDINATE_LIMIT).all(axis=1))
    if len(broken):
        key, xyz = keys[heavy.residue[broken[0]]], heavy.xyz[broken[0]]
        fault = "absurd coordinates" if np.isfinite(xyz).all() else "a coordinate that is not a number (NaN or inf)"
        residue = f"{key.chain}:{key.number}{key.insertion}".lstrip(":")
        raise MeloError(f"{name}: atom {heavy.name[broken[0]]} of residue {residue} has {fault}; fix or remove it.")


def check_geometry(name: str, heavy: HeavyAtoms, ca: Floats, chain: Ints, labels: Sequence[str]) -> None:
    def atom(row: int) -> str:
        return f"atom {heavy.name[row]} of residue {labels[heavy.residue[row]]}"

    reach = distances(heavy.xyz, ca[heavy.residue])
    if reach.max() > RESIDUE_REACH:
        raise MeloError(
            f"{name}: absurd coordinates: {atom(int(reach.argmax()))} lies {reach.max():.0f} Å from its Cα; "
            "remove placeholder atoms, or make a simulation frame whole across its periodic box."
        )
    steps = np.where(chain[1:] == chain[:-1], distances(ca[1:], ca[:-1]), np.nan)
    if np.any(steps > GAP_LIMIT):
        far = int(np.nanargmax(steps))
        raise MeloError(
            f"{name}: absurd coordinates: residues {labels[far]} and {labels[far + 1]} lie "
            f"{steps[far]:.0f} Å apart; remove residues with placeholder positions."
        )
    grid = np.round(heavy.xyz * 1000).astype(np.int64)
    order = np.lexsort(grid.T)
    same = np.flatnonzero((grid[order[1:]] == grid[order[:-1]]).all(axis=1))
    if len(same):
        raise MeloError(
            f"{name}: {atom(order[same[0]])} and {atom(order[same[0] + 1])} are coincident (same coordinates); "
            "remove duplicate or unplaced atoms."
        )
    if np.mean(steps < MIN_CA_STEP) > 0.5:
        raise MeloError(
            f"{name}: absurd coordinates: successive Cα atoms lie {np.nanmedian(steps):.2f} Å apart, "
            "not 3.8; convert the coordinates to Å."
        )
