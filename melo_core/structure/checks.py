"""Limits on size, and faults of coordinates that would give a wrong score, or crash or hang a library.

Atoms left at the origin, and chains and ligands wrapped in a known box, are mended; the other faults are refused.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import Bools, Floats, Ints, run_starts
from ..errors import MeloError
from ..geometry import distances, dot
from .atoms import AtomTable
from .chains import CA_STEP_LIMIT, STRICT_BOND_LIMIT
from .names import WATER_NAMES, parent_letter
from .residues import SIDE_CHAIN_REACH, Grouping, HeavyAtoms, ResidueKey
from .symmetry import Cell

MAX_RESIDUES = 100_000
MAX_CHAIN_RESIDUES = 15_000  # alignments grow with the square; the longest solved chains have about 5,000
MAX_ATOMS = 2_000_000  # of one model in a file, with solvent and hydrogens
MAX_MODELS = 100_000  # in one file
COORDINATE_LIMIT = 1e5  # Å; viewers' 32-bit coordinates lose their precision beyond
RESIDUE_REACH = 35.0  # Å from Cα; a lysine that carries a cofactor stays within it
GAP_LIMIT = 1000.0  # Å between successive residues of a chain, however many are unresolved
MIN_CA_STEP = 2.0  # Å; a cis peptide has 2.9
MAX_CA_STEP = 6.0  # Å, for most steps of a chain
SMALLEST_BOX = 30.0  # Å; the edge of a simulation's periodic box
SMALLEST_MENDED_BOX = 20.0  # Å; in a smaller cell, a gap in a chain could look like a bond to the next image
LIGAND_REACH = 8.0  # Å from a Cα, for an atom of a ligand that goes with its chain
BOND_RANGE = (1.1, 2.05)  # Å between the heavy atoms of an amino acid, selenium included


def check_size(name: str, residues: int) -> None:
    if residues > MAX_RESIDUES:
        raise MeloError(
            f"{name} has {residues:,} residues, over the limit of {MAX_RESIDUES:,}; "
            "compare a copy that holds only the chains of interest."
        )


def check_chain_length(name: str, chain_names: Sequence[str], lengths: Ints) -> None:
    if lengths.max() > MAX_CHAIN_RESIDUES:
        raise MeloError(
            f"Chain {chain_names[int(lengths.argmax())]} of {name} has {lengths.max():,} residues, over the limit of "
            f"{MAX_CHAIN_RESIDUES:,} for one chain; give its subunits labels of their own, or compare a part."
        )


def check_finite(name: str, heavy: HeavyAtoms, keys: Sequence[ResidueKey]) -> None:
    """Runs before chains are threaded, which needs distances."""
    if np.abs(heavy.xyz).max(initial=0) < COORDINATE_LIMIT:
        return
    for row in np.flatnonzero(~(np.abs(heavy.xyz) < COORDINATE_LIMIT).all(axis=1)):
        key, xyz = keys[heavy.residue[row]], heavy.xyz[row]
        if not parent_letter(key.name) and np.sum(heavy.residue == heavy.residue[row]) == 1:
            continue  # a calcium ion
        fault = "absurd coordinates" if np.isfinite(xyz).all() else "a coordinate that is not a number (NaN or inf)"
        raise MeloError(f"{name}: atom {heavy.name[row]} of residue {key.label} has {fault}; fix or remove it.")


def check_scale(name: str, ca: Floats, number: Ints, keys: Sequence[ResidueKey]) -> None:
    """Coordinates in another unit would pass as a chain of clashes, or as free amino acids."""
    rise = np.diff(number, prepend=number[:1] - 1)
    steps = distances(ca[1:], ca[:-1])[(rise[1:] == 1) & (rise[:-1] != 0)]  # copies may be listed residue by residue
    steps = steps[np.isfinite(steps)]
    step = np.sort(steps)[len(steps) // 2] if len(steps) >= 10 else np.nan
    if (0 < step < MIN_CA_STEP or step > MAX_CA_STEP) and parent_letter(keys[len(keys) // 2].name):
        raise MeloError(
            f"{name}: absurd coordinates: successive Cα atoms lie {step:.2f} Å apart, not 3.8; "
            "convert the coordinates to Å."
        )


def check_periodic_jumps(name: str, backbone: Floats, chain: Ints, number: Ints, labels: Sequence[str]) -> None:
    """A chain that leaves a periodic box and comes back makes two jumps that cancel, but for a bond in each."""
    ca = backbone[:, 1]
    steps = np.diff(ca, axis=0)
    far = np.flatnonzero((np.diff(chain) == 0) & (np.diff(number) == 1) & (dot(steps, steps) > SMALLEST_BOX**2))
    for out, back in pairwise(far.tolist()):
        bonds = np.linalg.norm(backbone[[out + 1, back + 1], 0].sum(axis=0) - backbone[[out, back], 2].sum(axis=0))
        cancel = distances(steps[out], -steps[back]) < 2 * CA_STEP_LIMIT and not bonds > 2 * STRICT_BOND_LIMIT
        if chain[out] == chain[back] and cancel:
            raise MeloError(
                f"{name}: the chain jumps {distances(ca[out], ca[out + 1]):.0f} Å after residue {labels[out]} and back "
                f"after {labels[back]}; make the simulation frame whole across its periodic box."
            )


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
    if np.all(np.diff(np.sort(grid @ [2**42, 2**21, 1]))):  # one number for each position sorts far quicker
        return
    order = np.lexsort(grid.T)
    same = np.flatnonzero((grid[order[1:]] == grid[order[:-1]]).all(axis=1))
    if len(same):
        raise MeloError(
            f"{name}: {atom(order[same[0]])} and {atom(order[same[0] + 1])} are coincident (same coordinates); "
            "remove duplicate or unplaced atoms."
        )


def without_unplaced_atoms(name: str, heavy: HeavyAtoms, grouping: Grouping) -> tuple[HeavyAtoms, tuple[str, ...]]:
    """Leave out what a program wrote as 0, 0, 0 for want of a position. Also gives the note that says so."""
    at_origin = np.flatnonzero(heavy.xyz[:, 0] == 0)
    at_origin = at_origin[~heavy.xyz[at_origin].any(axis=1)]
    if not len(at_origin) or len(at_origin) == len(heavy.xyz):
        return heavy, ()
    if len(at_origin) == 1 and _is_bonded_at_origin(heavy, int(at_origin[0])):
        return heavy, ()
    first = f"atom {heavy.name[at_origin[0]]} of residue {grouping.keys[heavy.residue[at_origin[0]]].label}"
    others = f" and {len(at_origin) - 1} more" if len(at_origin) > 1 else ""
    note = f"{name} has {first}{others} at 0, 0, 0, which is read as missing."
    return heavy.take(np.delete(np.arange(len(heavy.xyz)), at_origin)), (note,)


def _is_bonded_at_origin(heavy: HeavyAtoms, row: int) -> bool:
    """Model builders start a chain at the origin, and people centre a structure on an atom."""
    offset, reach = np.abs(heavy.residue - heavy.residue[row]), np.linalg.norm(heavy.xyz, axis=1)
    if np.count_nonzero(offset == 0) > 1:
        return bool(np.any((offset == 0) & (reach > BOND_RANGE[0]) & (reach < BOND_RANGE[1])))
    return bool(np.any((offset == 1) & (reach < CA_STEP_LIMIT)))


def unwrapped(
    name: str, atoms: AtomTable, heavy: HeavyAtoms, grouping: Grouping, cell: Cell | None
) -> tuple[AtomTable, HeavyAtoms, tuple[str, ...]]:
    """Join a chain wherever a lattice vector turns a jump into a bond. Its largest piece stays in place.

    In a simulation's box, a jump that is too long for the unresolved residues in it counts too.
    """
    if cell is None or min(cell.a, cell.b, cell.c) < SMALLEST_MENDED_BOX or not len(heavy.xyz):
        return atoms, heavy, ()
    ca = atoms.xyz[grouping.ca_rows]
    steps = np.diff(ca, axis=0)
    jumps = cell.lattice_shift(steps)
    rise = np.diff(atoms.number[grouping.ca_rows])
    reach = CA_STEP_LIMIT * np.maximum(rise, 1)
    bonded = (distances(steps, jumps) < reach) & ((dot(steps, steps) > reach**2) | ~jumps.any(axis=1))
    bonded &= atoms.chain[grouping.ca_rows[1:]] == atoms.chain[grouping.ca_rows[:-1]]
    bonded &= (rise <= 1) | cell.is_box(len(ca))
    if (
        not jumps[bonded].any()
        and distances(heavy.xyz, ca[heavy.residue]).max() < SMALLEST_MENDED_BOX - SIDE_CHAIN_REACH
    ):
        return atoms, heavy, ()

    shifts = np.concatenate([np.zeros((1, 3)), np.cumsum(np.where(bonded[:, None], jumps, 0), axis=0)])
    for piece in np.split(shifts, np.flatnonzero(~bonded) + 1):
        distinct, counts = np.unique(piece.round(6), axis=0, return_counts=True)
        piece -= distinct[counts.argmax()]
    rows = np.flatnonzero(grouping.residue_of_atom >= 0)
    residue = grouping.residue_of_atom[rows]
    offsets = atoms.xyz[rows] - ca[residue]
    across = cell.lattice_shift(offsets)
    across[~(distances(offsets, across) < SIDE_CHAIN_REACH)] = 0  # still far: not a matter of the box
    if not np.any(np.abs(across + shifts[residue]) > 1):
        return atoms, heavy, ()
    xyz = atoms.xyz.copy()
    xyz[rows] -= across + shifts[residue]
    note = f"{name} crosses the edge of its periodic box, and was made whole."
    return replace(atoms, xyz=xyz), replace(heavy, xyz=xyz[heavy.row]), (note,)


def with_ligands_beside(
    name: str, atoms: AtomTable, in_protein: Bools, ca: Floats, cell: Cell | None
) -> tuple[AtomTable, tuple[str, ...]]:
    """In a simulation's box, make each ligand and ion whole, in the image in which it touches the protein."""
    if cell is None or not cell.is_box(len(ca)) or min(cell.a, cell.b, cell.c) < SMALLEST_MENDED_BOX:
        return atoms, ()
    rows = np.flatnonzero(~in_protein & np.isfinite(atoms.xyz[:, 0]))
    if not len(rows := rows[~np.isin(atoms.residue_name[rows], list(WATER_NAMES))]):
        return atoms, ()
    from scipy.spatial import cKDTree

    starts = run_starts(atoms.chain[rows], atoms.number[rows], atoms.residue_name[rows])
    residue, tree, now = np.cumsum(starts) - 1, cKDTree(ca), atoms.xyz[rows]
    whole = now - cell.lattice_shift(now - now[starts][residue])
    image = whole - cell.lattice_shift(whole[starts] - (ca.min(axis=0) + ca.max(axis=0)) / 2)[residue]
    near_now, near_then = (
        np.bincount(residue, np.isfinite(tree.query(xyz, distance_upper_bound=LIGAND_REACH)[0])) for xyz in (now, image)
    )
    if not (is_moved := (near_then > near_now)[residue]).any():
        return atoms, ()
    xyz = atoms.xyz.copy()
    xyz[rows[is_moved]] = image[is_moved]
    return replace(atoms, xyz=xyz), (
        f"Ligands or ions of {name} lie in another periodic image, and were brought back.",
    )
