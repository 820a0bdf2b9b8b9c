"""Limits on size, and faults of coordinates that would give a wrong score, or crash or hang a library.

Atoms left at the origin are read as missing; the other faults are refused.
"""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.geometry import distances
from .chains import CA_STEP_LIMIT, ROUGH_BOND_LIMIT
from .names import parent_letter
from .residues import Grouping, HeavyAtoms, ResidueKey

MAX_RESIDUES = 100_000
MAX_CHAIN_RESIDUES = 15_000  # alignments grow with the square; the longest solved chains have about 5,000
MAX_ATOMS = 2_000_000  # of one model in a file, with solvent and hydrogens
MAX_MODELS = 100_000  # in one file
COORDINATE_LIMIT = 1e5  # Å; viewers' 32-bit coordinates lose their precision beyond
RESIDUE_REACH = 35.0  # Å from Cα; a lysine that carries a cofactor stays within it
GAP_LIMIT = 1000.0  # Å between successive residues of a chain, however many are unresolved
MIN_CA_STEP = 2.0  # Å; a cis peptide has 2.9
MAX_CA_STEP = 6.0  # Å, for most steps of a chain
BOND_RANGE = (1.1, 2.05)  # Å between the heavy atoms of an amino acid, selenium included
BACKBONE_BONDS = (1.46, 1.52, 1.23)  # Å: N-CA, CA-C and C-O
BOND_DISAGREEMENT = 0.3  # Å between the errors of those; force fields differ by a tenth of that
LEAST_PEPTIDES, MOST_PEPTIDES = 4, 128  # for the median length of a bond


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


def peptide_sample(backbone_index: Ints) -> Ints:
    """From the (residues, 4) indices of N, CA, C and O: (n, 5) those of some complete residues, with the next N."""
    peptides = np.column_stack([backbone_index[:-1], backbone_index[1:, 0]])
    peptides = peptides[np.all(peptides >= 0, axis=1)]
    return peptides[:: len(peptides) // MOST_PEPTIDES + 1]


def check_atom_order(name: str, peptides: Floats) -> None:
    """A topology whose atoms are in another order than a frame's gives all (n, 5, 3) peptides the same wrong bonds."""
    count = len(peptides)
    if count < LEAST_PEPTIDES:
        return
    lengths = np.sort(distances(peptides[:, [0, 1, 2, 2]], peptides[:, 1:]), axis=0)
    low, median, high = lengths[count // 4], lengths[count // 2], lengths[3 * count // 4]
    # Thermal motion stretches the three bonds within a residue alike, so it is their disagreement that tells.
    errors = median[:3] - BACKBONE_BONDS
    if np.ptp(errors) > BOND_DISAGREEMENT + np.min(high - low) / 2 or median[3] > ROUGH_BOND_LIMIT:
        raise MeloError(
            f"The topology does not fit {name}, in which N-CA is {median[0]:.1f} Å, CA-C {median[1]:.1f} Å, "
            f"C-O {median[2]:.1f} Å and C-N {median[3]:.1f} Å; give the one that has the atoms in the frames' order."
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
