"""Side chains that changed their rotamer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.geometry import dihedrals
from .paired import PairedAtoms
from .residues import CA, CB, FLIPPED, LETTERS, C, N, side_chain_shifts
from .rows import SideChain
from .sites import Bound

# The number of χ angles. Proline's ring has no rotamers.
CHI_COUNTS = {"S": 1, "C": 1, "T": 1, "V": 1, "M": 3, "E": 3, "Q": 3, "K": 4, "R": 4} | dict.fromkeys("ILDNHFYW", 2)
PLANAR_END = "DNEQHFYW"  # their last χ turns a flat group, and has no staggered positions
HALF_TURN = "DNEQHFY"  # and half a turn of it changes nothing that can be seen
NEW_ROTAMER = 60.0  # degrees; half the way from one staggered position to the next
LEAST_SHIFT = 1.2  # Å; turns that cancel each other move the atoms less
BURIED_SHARE = 0.25  # of a side chain's area; the usual limit of a protein's interior
AREA_PER_ATOM, AREA_OF_TIP = 17.0, 50.0  # Å²; an exposed side chain has about 50 + 17 for each atom


def find_side_chains(paired: PairedAtoms) -> tuple[SideChain, ...]:
    """The side chains with a new rotamer: those in pockets, then buried ones, then the rest, each by shift."""
    if not paired.has_side_chains:
        return ()
    first, second = paired.sides
    pairs = np.flatnonzero(paired.shared[:, [N, CA, C, CB, CB + 1]].all(axis=1) & ~paired.trades_places)
    letters = np.array(list(LETTERS))[first.codes[pairs]]
    before, after = (np.where(paired.shared[pairs, :, None], side.xyz[pairs], np.nan) for side in paired.sides)
    counts = np.array([CHI_COUNTS.get(letter, 0) for letter in letters.tolist()], dtype=int)
    chi_a, chi_b = chi_angles(before, counts), chi_angles(after, counts)
    is_last = np.arange(1, 5) == counts[:, None]
    period = np.where(is_last & np.isin(letters, list(HALF_TURN))[:, None], 180, 360)
    turns = np.nan_to_num(np.abs((chi_b - chi_a + period / 2) % period - period / 2))
    shifts = side_chain_shifts(before, after, FLIPPED[first.codes[pairs]])
    changed = np.flatnonzero((turns.max(axis=1, initial=0) >= NEW_ROTAMER) & (shifts >= LEAST_SHIFT))
    sites = [site for site in paired.sites if site.kind not in ("buffer", "glycan")]
    sites.sort(key=lambda site: (-len(site.present), len(site.pocket)))  # the most telling is written last, and stays
    site_of = {pair: site for site in sites for pair in site.pocket}
    rows = []
    for at in changed.tolist():
        pair, letter = int(pairs[at]), letters[at]
        known = int(np.isfinite(chi_a[at]).cumprod().sum())  # the angles before the first that lacks an atom
        angles = [tuple(round(angle) for angle in chi[at, :known].tolist()) for chi in (chi_a, chi_b)]
        staggered = counts[at] - 1 if letter in PLANAR_END else counts[at]
        rotamers = [_rotamer(chi[:staggered]) for chi in angles]
        exposed = min(areas[pair, CB:].sum() for areas in paired.areas)
        buried = bool(exposed < BURIED_SHARE * (AREA_OF_TIP + AREA_PER_ATOM * paired.shared[pair, CB:].sum()))
        site = site_of.get(pair)
        ligand = site.present[0].molecule.name if site else None
        ligand_a, ligand_b = (_shown_rows(site.a), _shown_rows(site.b)) if site else ((), ())
        rows.append(
            SideChain(
                residue=paired.labels[pair],
                name=first.name(pair),
                shift=round(float(shifts[at]), 2),
                chi_a=angles[0],
                chi_b=angles[1],
                rotamer_a=rotamers[0],
                rotamer_b=rotamers[1],
                buried=buried,
                pocket=ligand,
                turned_chi=tuple(k + 1 for k in range(known) if turns[at, k] >= NEW_ROTAMER),
                indices=(pair,),
                rows_a=first.atoms_of([pair]) + ligand_a,
                rows_b=second.atoms_of([pair]) + ligand_b,
            )
        )
    return tuple(sorted(rows, key=lambda row: (0 if row.pocket else 1 if row.buried else 2, -row.shift)))


def _shown_rows(bound: Bound | None) -> tuple[int, ...]:
    """A ligand is shown with the side chain, but a whole strand would hide it."""
    if bound is None or bound.kind == "nucleic acid":
        return ()
    return tuple(bound.molecule.rows.tolist())


def chi_angles(xyz: Floats, counts: Ints) -> Floats:
    """(k, 4) χ angles in degrees from the (k, 15, 3) atoms of residues that have `counts` of them; else NaN."""
    path = [xyz[:, column] for column in (N, CA, *range(CB, CB + 5))]
    angles = np.column_stack([dihedrals(*path[start : start + 4]) for start in range(4)])
    return np.where(np.arange(4) < counts[:, None], angles, np.nan)


def _rotamer(angles: Sequence[int]) -> str:
    return "".join("ptm"[angle % 360 // 120] for angle in angles)
