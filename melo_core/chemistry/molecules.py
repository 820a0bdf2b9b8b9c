"""The molecules beside a protein: ligands, ions, nucleic acids, glycans and buffer, read from names and distances."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from functools import cache

import gemmi
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..arrays import Bools, Floats, Ints, Strings, run_starts, runs
from ..geometry import distances
from ..structure import Protein
from ..structure.names import STANDARD_NAMES, WATER_NAMES
from .residues import ACCEPTOR, ANION, APOLAR, DONOR, METAL, is_occupied

BOND_TOLERANCE = 0.4  # Å beyond the sum of two covalent radii
LONGEST_BOND = 2.6  # Å; Se–Se and C–I with that tolerance
HYDROXYL_BOND = 1.33  # Å; C=O is shorter, and C–OH longer

_IGNORED = WATER_NAMES | {"DUM", "UNX"}  # these stand for nothing: membrane planes and unexplained density
_FORCE_FIELD_IONS = {"SOD": "NA", "POT": "K", "CLA": "CL", "CAL": "CA", "CES": "CS", "LIT": "LI", "IOD": "I"}
# Ligands' atoms have these names, and readers that guess the element from a name take them for metals.
_MISREAD = frozenset("CA CD CE CF CM CS HE HF HG HO HS NA NB ND NE NH NO NP OG OS PA PB PD PO SG X".split())  # noqa: SIM905
_TWO_LETTERS = ("FE", "ZN", "MG", "MN", "CU", "CL", "BR", "SE")
# What crystals are grown and frozen in, and the detergents and lipids around membrane proteins.
_BUFFERS = frozenset(
    """SO4 PO4 PI 2HP NO3 SCN AZI NH4 CO3 BCT CAC BO3 ACT ACY FMT CIT FLC TLA TAR MLI MLA MLT SIN OXL
    GOL EDO PGO PGR PDO BU1 BU2 BU3 1BO MPD MRD HEZ EOH MOH IPA POL TBU DMS DMF ACN CCN DIO URE GAI IMD
    PEG PGE PG0 PG4 PG5 PG6 1PE 2PE 1PG P6G P33 P4G PE3 PE4 PE5 PE8 7PE 12P 15P XPE ETX MXE TOE JEF
    TRS TAM BTB B3P MES EPE MPO NHE CXS PIN BCN 144 BME DTT DTU DTV TCE EDT SPD SPM BEN
    BOG BNG B7G HTG SOG LMT LMU LMN DMU UMQ LDA C8E CXE CPS SDS OLA OLB OLC MPG D10 D12 OCT HEX UND
    PC1 PCW POV PEE PEF 3PE PGV PGW LHG CDL Y01 POP2 POPC POPE POPG POPS DPPC DOPC DOPE DMPC DLPC CHL1""".split()  # noqa: SIM905
)
_AMINO_ACIDS = frozenset([*STANDARD_NAMES.values(), "MSE", "UNK"])
_SUGARS = frozenset("NAG NDG NGA A2G BMA MAN GAL GLA GLC BGC FUC FUL SIA XYP XYS".split())  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class Molecule:
    """The heavy atoms of one molecule, with one entry of each array per atom.

    `kind` is what its names and bonds say: "ligand", "nucleic acid", "peptide", "modification", "ion", "sugar"
    or "buffer". `rows` are rows of the protein's `atoms`, and `bonds` (k, 2) positions among them.
    """

    name: str
    label: str
    kind: str
    rows: Ints
    xyz: Floats
    elements: Strings
    bonds: Ints

    def roles(self) -> Ints:
        """What each atom can bind, as bits. Without hydrogens, an atom that may be a donor counts as one."""
        elements, count = self.elements, len(self.rows)
        atom, other = np.concatenate([self.bonds, self.bonds[:, ::-1]]).T
        is_n, is_o, is_c = (elements == element for element in "NOC")
        degree = np.bincount(atom, minlength=count)
        end = is_o & (degree == 1)
        ends = np.bincount(atom, end[other], count)
        is_acid = (ends >= 2) & ~is_n | (elements == "P")
        anion = end & (np.bincount(atom, is_acid[other], count) > 0)
        is_long = np.bincount(atom, distances(self.xyz[atom], self.xyz[other]), count) > HYDROXYL_BOND
        metals = np.array([is_metal(element) for element in elements.tolist()])
        holds_metal = (cdist(self.xyz, self.xyz[metals]) < LONGEST_BOND).any(axis=1)
        free_n = is_n & (degree < 3) & ~holds_metal
        return (
            ACCEPTOR * (is_o | free_n | (degree == 0) & _among(elements, {"CL", "BR", "I", "F"}))
            + DONOR * (end & is_long & ~anion | free_n)
            + ANION * anion
            + APOLAR * (is_c & (np.bincount(atom, (is_n | is_o)[other], count) == 0))
            + METAL * metals
        )


def _among(texts: Strings, chosen: Container[str]) -> Bools:
    return np.fromiter(map(chosen.__contains__, texts.tolist()), bool)


@cache
def is_metal(element: str) -> bool:
    return bool(gemmi.Element(element).is_metal)


@cache
def _covalent_radius(element: str) -> float:
    """Metals get none, so that what they coordinate stays a molecule of its own."""
    return -np.inf if is_metal(element) else max(float(gemmi.Element(element).covalent_r), 0.66)


def bond_limits(elements: Strings) -> Floats:
    """Two atoms are covalently bonded if they are closer than the sum of their limits, in Å."""
    return np.fromiter(map(_covalent_radius, elements.tolist()), float) + BOND_TOLERANCE / 2


def covalent_bonds(xyz: Floats, elements: Strings) -> Ints:
    """(k, 2) positions of the atoms that are close enough to be bonded."""
    pairs = cKDTree(xyz, balanced_tree=False).query_pairs(LONGEST_BOND, output_type="ndarray")
    return pairs[distances(*xyz[pairs.T]) < bond_limits(elements)[pairs].sum(axis=1)]


@cache
def element_of(name: str, given: str = "") -> str:
    """The element, in capitals, of an atom that is not a lone ion."""
    letters = name.upper().lstrip("0123456789")
    if given and given.upper() not in _MISREAD:
        return given.upper()
    return letters[:2] if letters.startswith(_TWO_LETTERS) else letters[:1]


@cache
def _lone_element(residue: str, name: str, given: str) -> str:
    """The residue's name says more than the element column, which viewers guess: SOD is not sulfur."""
    return _ion_symbol(residue, name) or given.upper() or element_of(name)


def _ion_symbol(residue: str, name: str) -> str | None:
    """The element that a residue of one atom is named after. A lone P of PO4 is not polonium."""
    symbol, atom = (text.upper().strip("0123456789+-") for text in (residue, name))
    is_symbol = len(symbol) <= 2 and atom.startswith(symbol) and gemmi.Element(symbol).atomic_number
    return symbol if is_symbol else _FORCE_FIELD_IONS.get(symbol)


def find_molecules(protein: Protein, extra: Ints, peptides: list[Ints]) -> list[Molecule]:
    """Everything but water and the protein, and the parts of the protein that count as molecules.

    `extra` are the rows of the atoms that modified residues have beyond their parent's, and `peptides` the rows
    of short chains.
    """
    atoms = protein.atoms
    found = [_molecule(protein, rows, "peptide") for rows in peptides]
    found += [_molecule(protein, extra[run], "modification") for run in runs(protein.residue_of_atom[extra])]
    rows, residue, elements = _hetero_atoms(protein)
    if not len(rows):
        return found
    bonds = covalent_bonds(atoms.xyz[rows], elements)
    whole = _joined(protein, rows, residue, bonds)
    bonds = bonds[whole[bonds[:, 0]] == whole[bonds[:, 1]]]
    bonds = bonds[np.argsort(whole[bonds[:, 0]], kind="stable")]
    edges = np.searchsorted(whole[bonds[:, 0]], np.arange(whole.max() + 2))
    order = np.argsort(whole, kind="stable")
    for number, run in enumerate(runs(whole[order])):
        own = order[run]
        names = atoms.residue_name[rows[own[run_starts(residue[own])]]].tolist()
        kind = _kind(names, atoms.name[rows[own]], elements[own])
        own_bonds = np.searchsorted(own, bonds[edges[number] : edges[number + 1]])
        name = _name(kind, names, atoms.name[rows[own]])
        label = _label(protein, rows[own], kind)
        found.append(Molecule(name, label, kind, rows[own], atoms.xyz[rows[own]], elements[own], own_bonds))
    return found


def _molecule(protein: Protein, rows: Ints, kind: str) -> Molecule:
    atoms = protein.atoms
    elements = np.array([element_of(name) for name in atoms.name[rows].tolist()])
    name = kind if kind == "peptide" else str(atoms.residue_name[rows[0]])
    xyz = atoms.xyz[rows]
    return Molecule(name, _label(protein, rows, kind), kind, rows, xyz, elements, covalent_bonds(xyz, elements))


def _hetero_atoms(protein: Protein) -> tuple[Ints, Ints, Strings]:
    """The rows, residue numbers and elements of the heavy atoms outside the protein, at one location each."""
    atoms = protein.atoms
    rows: Ints = np.flatnonzero(protein.residue_of_atom < 0)
    rows = rows[~_among(atoms.residue_name[rows], _IGNORED)]
    if not len(rows):
        return rows, rows, atoms.element[rows]
    # Copies in an assembly may share label and number, but other rows or another model come between them.
    columns = atoms.model, atoms.chain, atoms.segment, atoms.number, atoms.insertion
    place: Ints = np.cumsum(run_starts(rows - np.arange(len(rows)), *(column[rows] for column in columns)))
    is_placed = np.isfinite(atoms.xyz[rows].sum(axis=1)) & is_occupied(protein, rows)
    rows, place = rows[is_placed], place[is_placed]
    is_main = _is_main_location(protein, rows, place) & ~_is_other_amino_acid(protein, rows)
    rows = rows[is_main]
    residue: Ints = np.cumsum(run_starts(place[is_main], atoms.residue_name[rows]))
    is_lone = np.bincount(residue)[residue] == 1
    texts = (column[rows].tolist() for column in (atoms.residue_name, atoms.name, atoms.element))
    elements = np.array(
        [
            _lone_element(residue_name, name, given) if lone else element_of(name, given)
            for lone, residue_name, name, given in zip(is_lone.tolist(), *texts, strict=True)
        ],
        dtype="U2",
    )
    kept = ~_among(elements, {"H", "D", "M", "L", "Q", ""})  # also virtual sites, lone pairs and pseudo-atoms
    is_water = (elements == "O") & (np.bincount(residue, kept)[residue] == 1)
    # An amino acid whose Cα is missing, or was left at the origin, is a remnant of the chain and no ligand.
    has_ca = np.bincount(residue, (atoms.name[rows] == "CA") & atoms.xyz[rows].any(axis=1))[residue] > 0
    kept &= ~is_water & (has_ca | ~_among(atoms.residue_name[rows], _AMINO_ACIDS))
    return rows[kept], residue[kept], elements[kept]


def _is_main_location(protein: Protein, rows: Ints, place: Ints) -> Bools:
    """False for all but the most occupied alternate location of each residue, the first at a tie."""
    altloc, occupancy = protein.atoms.altloc[rows], protein.atoms.occupancy
    weight = np.ones(len(rows)) if occupancy is None else np.nan_to_num(occupancy[rows], nan=1.0)
    split = np.flatnonzero(altloc != "")
    split = split[np.lexsort((altloc[split], -weight[split], place[split]))]
    first = run_starts(place[split])
    is_main = altloc == ""
    is_main[split] = altloc[split] == altloc[split[first]][np.cumsum(first) - 1]
    return is_main


def _is_other_amino_acid(protein: Protein, rows: Ints) -> Bools:
    """Where alternate locations of a residue are different amino acids, the lesser ones are not in the chain."""
    atoms, found = protein.atoms, protein.atoms.altloc[rows] != ""
    if found.any():
        places = {(key.chain, key.number, key.insertion) for key in protein.keys}
        columns = (column[rows[found]].tolist() for column in (atoms.chain, atoms.number, atoms.insertion))
        is_amino_acid = _among(atoms.residue_name[rows[found]], _AMINO_ACIDS)
        found[found] = is_amino_acid & [place in places for place in zip(*columns, strict=True)]
    return found


def _joined(protein: Protein, rows: Ints, residue: Ints, bonds: Ints) -> Ints:
    """The molecule of each atom: residues that are bonded, and the nucleotides of one chain across its gaps."""
    atoms = protein.atoms
    bonds = bonds[residue[bonds[:, 0]] != residue[bonds[:, 1]]]
    if not len(bonds):
        return np.cumsum(run_starts(residue)) - 1
    sugars = np.flatnonzero(np.isin(atoms.name[rows], ["C3'", "C3*"]) & np.isin(residue, residue[bonds]))
    same_chain = ~run_starts(*(column[rows[sugars]] for column in (atoms.model, atoms.chain, atoms.segment)))[1:]
    same_chain &= np.diff(atoms.number[rows[sugars]]) > 1  # strands that share a label run on, or start anew
    links = residue[np.concatenate([bonds, np.column_stack([sugars[:-1], sugars[1:]])[same_chain]])]
    size = residue.max() + 1
    _, component = connected_components(coo_array((np.ones(len(links)), links.T), (size, size)), directed=False)
    return np.unique(component[residue], return_inverse=True)[1]


def _kind(residues: list[str], names: Strings, elements: Strings) -> str:
    if len(names) == 1:
        return "ion" if is_metal(elements[0]) else "buffer"
    if len(residues) > 1 and max(np.isin(names, ["C3'", "C3*"]).sum(), np.sum(names == "P")) > len(residues) / 2:
        return "nucleic acid"
    if _BUFFERS.issuperset(residues):
        return "buffer"
    return "sugar" if _SUGARS.intersection(residues) else "ligand"


def _name(kind: str, residues: list[str], names: Strings) -> str:
    if kind == "nucleic acid":
        return "RNA" if np.isin(names, ["O2'", "O2*"]).sum() > len(residues) / 2 else "DNA"
    if len(names) == 1:
        return _ion_symbol(residues[0], str(names[0])) or residues[0]
    if len(residues) <= 3:
        return "-".join(residues)
    return "-".join(f"{name}({count})" if count > 1 else name for name, count in Counter(residues).items())


def _label(protein: Protein, rows: Ints, kind: str) -> str:
    first = residue_label(protein, rows[0])
    return f"{first}-{protein.atoms.number[rows[-1]]}" if kind in ("nucleic acid", "peptide") else first


def residue_label(protein: Protein, row: int) -> str:
    """The label, such as "A:215", of the residue that has this row of `atoms`."""
    atoms, residue = protein.atoms, protein.residue_of_atom[row]
    if residue >= 0:
        return str(protein.labels[residue])
    copy = f".{atoms.model[row] + 1}" if protein.is_assembly and atoms.model[row] else ""
    return f"{atoms.chain[row] or atoms.segment[row] or '_'}{copy}:{atoms.number[row]}{atoms.insertion[row]}"
