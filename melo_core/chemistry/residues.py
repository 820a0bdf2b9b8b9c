"""The atoms of the twenty amino acids and what each can bind, and a protein's atoms laid out in that order.

A residue is a row of 15 columns, one for each atom: N, CA, C, O, OXT, then the side chain. Its χ angles run along
the first columns of the side chain.
"""

from __future__ import annotations

from itertools import repeat

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Strings
from ..base.geometry import best_rotation, distances
from ..structure import Protein
from ..structure.names import NEUTRAL_NAMES

N, CA, C, O, OXT, CB = range(6)  # noqa: E741
ATOMS_PER_RESIDUE = 15

DONOR, ACCEPTOR, CATION, ANION, APOLAR, THIOL, LIGATES, METAL = (1 << bit for bit in range(8))
_ROLE_OF_CODE = {"d": DONOR, "a": ACCEPTOR, "+": CATION, "-": ANION, "c": APOLAR, "s": THIOL, "l": LIGATES}

# Each atom is "name<the atom it hangs on:roles". X-rays cannot tell N from O in an amide, so both have both roles.
# Apolar atoms are bonded to no N or O.
_BACKBONE = "N<CA:d CA<N C<CA O<C:al OXT<C:al-"
_SIDE_CHAINS = {
    "G": "",
    "A": "CB<CA:c",
    "S": "CB<CA OG<CB:dal",
    "C": "CB<CA SG<CB:sl",
    "T": "CB<CA OG1<CB:dal CG2<CB:c",
    "V": "CB<CA:c CG1<CB:c CG2<CB:c",
    "P": "CB<CA:c CG<CB:c CD<CG",
    "I": "CB<CA:c CG1<CB:c CD1<CG1:c CG2<CB:c",
    "L": "CB<CA:c CG<CB:c CD1<CG:c CD2<CG:c",
    "M": "CB<CA:c CG<CB:c SD<CG:l CE<SD:c",
    "D": "CB<CA CG<CB OD1<CG:al- OD2<CG:al-",
    "N": "CB<CA CG<CB OD1<CG:dal ND2<CG:dal",
    "E": "CB<CA CG<CB CD<CG OE1<CD:al- OE2<CD:al-",
    "Q": "CB<CA CG<CB CD<CG OE1<CD:dal NE2<CD:dal",
    "K": "CB<CA CG<CB CD<CG CE<CD NZ<CE:d+",
    "R": "CB<CA CG<CB CD<CG NE<CD:d+ CZ<NE NH1<CZ:d+ NH2<CZ:d+",
    "H": "CB<CA CG<CB ND1<CG:dal+ CD2<CG CE1<ND1 NE2<CD2:dal+",
    "F": "CB<CA:c CG<CB:c CD1<CG:c CD2<CG:c CE1<CD1:c CE2<CD2:c CZ<CE1:c",
    "Y": "CB<CA:c CG<CB:c CD1<CG:c CD2<CG:c CE1<CD1:c CE2<CD2:c CZ<CE1 OH<CZ:dal",
    "W": "CB<CA:c CG<CB:c CD1<CG CD2<CG:c NE1<CD1:d CE2<CD2 CE3<CD2:c CZ2<CE2:c CZ3<CE3:c CH2<CZ2:c",
    "X": "CB<CA",
}
# Atoms that a half turn exchanges, and that are the same or look the same to X-rays.
_EXCHANGED = {
    "D": "OD1=OD2",
    "N": "OD1=ND2",
    "E": "OE1=OE2",
    "Q": "OE1=NE2",
    "R": "NH1=NH2",
    "H": "ND1=CD2 CE1=NE2",
    "F": "CD1=CD2 CE1=CE2",
    "Y": "CD1=CD2 CE1=CE2",
}
ALIASES = {("I", "CD"): "CD1", ("M", "SE"): "SD", ("C", "SE"): "SG"}
LETTERS = "".join(_SIDE_CHAINS)

# The atoms of a residue that make or lose a contact together. Equivalent atoms are always in one group.
AMINE, CARBONYL, POLAR_SIDE, APOLAR_SIDE = range(4)
GROUPS = 4

# One row for each of LETTERS, one column for each atom.
NAMES = np.full((len(LETTERS), ATOMS_PER_RESIDUE), "", dtype="U4")
ROLES = np.zeros(NAMES.shape, dtype=int)
PARENT = np.zeros(NAMES.shape, dtype=int)
FLIPPED = np.tile(np.arange(ATOMS_PER_RESIDUE), (len(LETTERS), 1))
GROUP = np.full(NAMES.shape, -1)


def _fill_tables() -> None:
    for code, (letter, side_chain) in enumerate(_SIDE_CHAINS.items()):
        atoms = [atom.replace("<", ":").split(":") for atom in f"{_BACKBONE} {side_chain}".split()]
        names = [atom[0] for atom in atoms]
        for column, (name, parent, *roles) in enumerate(atoms):
            NAMES[code, column], PARENT[code, column] = name, names.index(parent)
            ROLES[code, column] = sum(_ROLE_OF_CODE[role] for role in "".join(roles))
        for pair in _EXCHANGED.get(letter, "").split():
            columns = [names.index(name) for name in pair.split("=")]
            FLIPPED[code, columns] = columns[::-1]
    ROLES[LETTERS.index("P"), N] = 0
    roles = ROLES | np.take_along_axis(ROLES, FLIPPED, axis=1)
    GROUP[roles > 0] = POLAR_SIDE
    GROUP[roles == APOLAR] = APOLAR_SIDE
    GROUP[:, N], GROUP[:, [O, OXT]] = AMINE, CARBONYL


_fill_tables()
_COLUMN_OF = {(LETTERS[code], str(name)): column for (code, column), name in np.ndenumerate(NAMES) if name}
_COLUMN_OF |= {(letter, alias): _COLUMN_OF[letter, name] for (letter, alias), name in ALIASES.items()}
_NAME_INDEX = {name: index for index, name in enumerate(dict.fromkeys(name for _, name in _COLUMN_OF))}
_COLUMN_TABLE = np.array([[_COLUMN_OF.get((letter, name), -1) for name in [*_NAME_INDEX, ""]] for letter in LETTERS])


def codes_of(letters: Strings) -> Ints:
    """The row of the tables for each one-letter code."""
    return np.array([LETTERS.index(letter if letter in LETTERS else "X") for letter in letters.tolist()], dtype=int)


def column_of(letter: str, atom_name: str) -> int | None:
    """The column of one atom of an amino acid, if it has one."""
    return _COLUMN_OF.get((letter, atom_name))


def columns_of(protein: Protein, codes: Ints) -> Ints:
    """The column of each of the protein's heavy atoms, given each residue's code; -1 for an atom that has none."""
    name = np.fromiter(map(_NAME_INDEX.get, protein.heavy.name.tolist(), repeat(-1)), int)
    return _COLUMN_TABLE[codes[protein.heavy.residue], name]


def observed_rows(protein: Protein, codes: Ints, columns: Ints) -> Ints:
    """(residues, 15) rows of `protein.atoms`; -1 for an atom that is missing, rebuilt or has no occupancy."""
    heavy = protein.heavy
    known = ((columns >= 0) & is_occupied(protein, heavy.row)) | (columns == CA)
    rows = np.full((len(protein), ATOMS_PER_RESIDUE), -1)
    rows[heavy.residue[known], columns[known]] = heavy.row[known]
    rows[protein.was_rebuilt, CB:] = -1
    _order_methyls(protein, rows, codes)
    return rows


def is_occupied(protein: Protein, rows: Ints) -> Bools:
    """False for atoms with an occupancy of 0, unless most have that: many programs write no occupancies."""
    occupancy = protein.atoms.occupancy
    if np.mean(occupancy[protein.heavy.row] == 0) > 0.5:
        return np.ones(len(rows), dtype=bool)
    return occupancy[rows] != 0


def is_neutral(protein: Protein) -> Bools:
    """The residues that the file declares to have no charge: by their name, or as a His with one proton on its ring."""
    atoms = protein.atoms
    names = [key.name for key in protein.keys]
    # Amber marks the ends of a chain with a leading N or C.
    neutral = {name for name in set(names) if NEUTRAL_NAMES & {name, name.removeprefix("N"), name.removeprefix("C")}}
    is_histidine = protein.letters == "H"
    rows = np.flatnonzero(is_histidine[protein.residue_of_atom] & (protein.residue_of_atom >= 0))
    on_delta, on_epsilon = (
        np.bincount(protein.residue_of_atom[rows], atoms.name[rows] == name, len(protein)) > 0
        for name in ("HD1", "HE2")
    )
    return np.array([name in neutral for name in names]) | (on_delta != on_epsilon)


def side_chain_shifts(before: Floats, after: Floats, flipped: Ints) -> Floats:
    """The largest move in each of (k, 15, 3) side chains, on its own backbone and under the naming that moves least."""
    before, after = (xyz - xyz[:, : C + 1].mean(axis=1, keepdims=True) for xyz in (before, after))
    rotation = best_rotation(np.einsum("kai,kaj->kij", before[:, : C + 1], after[:, : C + 1]))
    moved = np.einsum("kij,kaj->kai", rotation, before)
    namings = after, np.take_along_axis(after, flipped[:, :, None], axis=1)
    return np.min([np.nan_to_num(distances(moved, xyz)[:, CB:]).max(axis=1) for xyz in namings], axis=0)


def _order_methyls(protein: Protein, rows: Ints, codes: Ints) -> None:
    """Old entries and some force fields name the two methyl groups of Val and Leu the other way round."""
    is_leucine = codes == LETTERS.index("L")
    residues = np.flatnonzero(is_leucine | (codes == LETTERS.index("V")))[:, None]
    columns = np.where(is_leucine[residues], [CB, CB + 1, CB + 2, CB + 3], [CA, CB, CB + 1, CB + 2])
    own = rows[residues, columns]  # the atom before the fork, the fork, and its two methyl groups
    xyz = protein.atoms.xyz[own]
    is_whole = (own >= 0).all(axis=1)
    wrong = (np.linalg.det(xyz[:, [0, 2, 3]] - xyz[:, 1:2]) > 0) & is_whole
    rows[residues[~is_whole], columns[~is_whole, 2:]] = -1  # there is no telling which is which
    rows[residues[wrong], columns[wrong, 2:]] = own[wrong][:, [3, 2]]
