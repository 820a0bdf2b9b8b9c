"""The elements and the bonds of saved copies, and of the web page."""

from __future__ import annotations

from collections import defaultdict
from itertools import product

import gemmi
import numpy as np

from ..base.arrays import Bools, Ints, Strings, run_starts
from ..base.geometry import distances
from ..chemistry import residues
from ..chemistry.molecules import covalent_bonds, element_of, is_metal
from ..structure import Protein
from ..structure.header import AtomAddress
from ..structure.names import WATER_NAMES, has_standard_side_chain

LONGEST_HYDROGEN_BOND = 1.45  # Å of a covalent one; S–H has 1.34
LONGEST_STRETCHED_BOND = 2.5  # Å
LONGEST_DECLARED_BOND = 4.0  # Å; atoms of the same names that are farther apart lie in different copies


def saved_elements(protein: Protein) -> Strings:
    """The element of each atom, in capitals.

    Where a file has no element column, readers take CA for calcium and HG for mercury. So the atoms of amino acids go
    by their names, and only a modified one can hold another element.
    """
    atoms, elements = protein.atoms, []
    columns = (atoms.name, atoms.residue_name, np.char.upper(atoms.element), protein.residue_of_atom)
    for row, (name, residue_name, given, residue) in enumerate(zip(*(each.tolist() for each in columns), strict=True)):
        given = "" if given == "X" else given
        if residue < 0:
            is_ion = name == residue_name and len(name) == 2
            elements.append(given or (name if is_ion else element_of(name)))
        elif has_standard_side_chain(residue_name):
            elements.append(element_of(name))
        elif "HG" in (name, given) and _is_beyond_hydrogen_bond(protein, row):
            elements.append("HG")
        elif name == "AS":  # no element is called A
            elements.append(name)
        else:
            elements.append(element_of(name, given))
    return np.array(elements)


def _is_beyond_hydrogen_bond(protein: Protein, row: int) -> bool:
    atoms = protein.atoms
    others = (protein.residue_of_atom == protein.residue_of_atom[row]) & (atoms.name != atoms.name[row])
    return bool(np.all(distances(atoms.xyz[others], atoms.xyz[row]) > LONGEST_HYDROGEN_BOND))


def residue_numbers(protein: Protein) -> Ints:
    """For each atom, a number that only the atoms of its residue share, also outside the protein."""
    atoms = protein.atoms
    others = np.cumsum(run_starts(atoms.model, atoms.chain, atoms.number, atoms.insertion, atoms.residue_name))
    return np.where(protein.residue_of_atom >= 0, protein.residue_of_atom, len(protein) + others)


def saved_bonds(protein: Protein, elements: Strings) -> Ints:
    """(k, 2) rows of the atoms that get a bond record: those that the file declared, completed by distance.

    Without any declared, as from a viewer, disulfides and links to other molecules are found. Unusual residues get
    their own bonds in any case, since viewers look for none once a file has CONECT records.
    """
    atoms, residue = protein.atoms, residue_numbers(protein)
    declared, found = _declared_bonds(protein), _bonds_by_distance(protein, elements)
    names, name_of_atom = np.unique(atoms.residue_name, return_inverse=True)
    is_unusual = np.array([not _is_standard(name) for name in names.tolist()])[name_of_atom]

    is_described = np.isin(residue, residue[declared[_is_within(residue, declared), 0]])
    wanted = _is_within(residue, found) & (is_unusual & ~is_described)[found[:, 0]]
    if not protein.header.bonds:
        is_disulfide = (atoms.name[found] == "SG").all(axis=1)
        in_protein = protein.residue_of_atom[found] >= 0
        is_peptide = in_protein.all(axis=1) & (np.sort(atoms.name[found], axis=1) == ["C", "N"]).all(axis=1)
        wanted |= ~_is_within(residue, found) & (is_disulfide | is_unusual[found].any(axis=1) & ~is_peptide)
    return np.unique(np.sort(np.concatenate([declared, found[wanted]]), axis=1), axis=0)


def drawn_bonds(protein: Protein, elements: Strings) -> Ints:
    """(k, 2) rows of all bonded atoms. Those of amino acids go by their names too, since old models stretch them."""
    codes = residues.codes_of(protein.letters)
    rows = residues.observed_rows(protein, codes, residues.columns_of(protein, codes))
    own = np.stack([rows, np.take_along_axis(rows, residues.PARENT[codes], axis=1)], axis=2).reshape(-1, 2)
    peptides = np.column_stack([rows[:-1, residues.C], rows[1:, residues.N]])
    found = [_declared_bonds(protein), _bonds_by_distance(protein, elements), _held_metals(protein, elements)]
    for named, longest in ((own, LONGEST_DECLARED_BOND), (peptides, LONGEST_STRETCHED_BOND)):
        known = named[(named >= 0).all(axis=1) & (named[:, 0] != named[:, 1])]
        found.append(known[distances(*protein.atoms.xyz[known.T]) < longest])
    return np.unique(np.sort(np.concatenate(found), axis=1), axis=0)


def _held_metals(protein: Protein, elements: Strings) -> Ints:
    """Within one residue, as the iron of a haem is."""
    residue, xyz = residue_numbers(protein), protein.atoms.xyz
    bonds = []
    for row in np.flatnonzero(np.isin(elements, list(filter(is_metal, {*elements.tolist()})))).tolist():
        own = np.flatnonzero((residue == residue[row]) & np.isin(elements, ["N", "O", "S"]))
        bonds += [(row, other) for other in own[distances(xyz[own], xyz[row]) < LONGEST_STRETCHED_BOND].tolist()]
    return np.array(bonds, dtype=int).reshape(-1, 2)


def _is_within(residue: Ints, bonds: Ints) -> Bools:
    return residue[bonds[:, 0]] == residue[bonds[:, 1]]


def _is_standard(residue_name: str) -> bool:
    """Whether viewers know its bonds: one of the twenty amino acids under any name, or a plain nucleotide."""
    known = gemmi.find_tabulated_residue(residue_name)
    return residue_name != "MSE" and (has_standard_side_chain(residue_name) or bool(known and known.is_standard()))


def _declared_bonds(protein: Protein) -> Ints:
    """In an assembly, each copy gets the bonds of its chain."""
    atoms, bonds = protein.atoms, protein.header.bonds
    named = np.flatnonzero(np.isin(atoms.number, [end.number for bond in bonds for end in bond]))
    columns = (atoms.chain, atoms.number, atoms.insertion, atoms.residue_name, atoms.name)
    rows_by_name = defaultdict(list)
    for row, *key in zip(named.tolist(), *(column[named].tolist() for column in columns), strict=True):
        rows_by_name[tuple(key)].append(row)

    def rows_of(end: AtomAddress) -> list[int]:
        rows = rows_by_name[end.chain, end.number, end.insertion, end.residue_name, end.name]
        return [row for row in rows if not end.altloc or atoms.altloc[row] in ("", end.altloc)]

    candidates = [pair for bond in bonds for pair in product(rows_of(bond.first), rows_of(bond.second))]
    pairs = _coexisting(protein, np.array(candidates, dtype=int).reshape(-1, 2))
    return pairs[(pairs[:, 0] != pairs[:, 1]) & (distances(*atoms.xyz[pairs.T]) < LONGEST_DECLARED_BOND)]


def _bonds_by_distance(protein: Protein, elements: Strings) -> Ints:
    atoms = protein.atoms
    is_placed = np.isfinite(atoms.xyz).all(axis=1) & atoms.xyz.any(axis=1)
    rows = np.flatnonzero(is_placed & ~np.isin(atoms.residue_name, list(WATER_NAMES)))
    pairs = _coexisting(protein, rows[covalent_bonds(atoms.xyz[rows], elements[rows])])
    has_hydrogen = np.isin(elements[pairs], ["H", "D"]).any(axis=1)
    is_short = distances(*atoms.xyz[pairs.T]) < LONGEST_HYDROGEN_BOND
    return pairs[~has_hydrogen | is_short & _is_within(residue_numbers(protein), pairs)]


def _coexisting(protein: Protein, pairs: Ints) -> Ints:
    """Without the pairs whose atoms belong to different alternate locations, or to different copies."""
    altloc, copy = protein.atoms.altloc[pairs], protein.atoms.model[pairs]
    return pairs[((altloc == "").any(axis=1) | (altloc[:, 0] == altloc[:, 1])) & (copy[:, 0] == copy[:, 1])]
