"""The molecules beside a protein: ligands, ions, nucleic acids, glycans and buffer, read from their atoms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from functools import cache

import gemmi
import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..base.arrays import Bools, Floats, Ints, Strings, both_ways, run_starts, runs
from ..base.geometry import distances
from ..base.lazy import lazy
from ..base.neighbours import close_pairs, components
from ..structure import Protein
from ..structure.locations import is_lesser_alternative, is_main_location
from ..structure.names import STANDARD_NAMES, WATER_NAMES, has_standard_side_chain, nucleotide_letter, parent_letter
from .graphs import Graph, covalent_radius
from .residues import ACCEPTOR, ANION, APOLAR, DONOR, METAL, is_occupied

BOND_TOLERANCE = 0.4  # Å beyond the sum of two covalent radii
LONGEST_BOND = 2.6  # Å; Se–Se and C–I with that tolerance
HYDROXYL_BOND = 1.33  # Å; C=O is shorter, and C–OH longer
SAME_COPY = 2.45  # Å; longer than the bonds to a cofactor's metal, and shorter than a hydrogen bond
NEXT_NUCLEOTIDE = 12.0  # Å between C3' atoms: 6 along a strand, and 14 across the end of a duplex
POLYMERS = ("nucleic acid", "peptide")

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
_UNKNOWN_RESIDUE_ATOMS = ("N", "CA", "C", "O", "OXT", "CB", "CG")


@dataclass(frozen=True, eq=False)
class Molecule:
    """The heavy atoms of one molecule, with one entry of each array per atom.

    `kind` is "ligand", "nucleic acid", "peptide", "modification", "ion" or "buffer". `rows` are rows of the protein's
    `atoms`, and `bonds` (k, 2) positions among them. `positions` count its residues from 0, unresolved ones included,
    and `start` is the number of the first. `unoccupied` counts the atoms left out for their occupancy of 0.
    """

    name: str
    label: str
    kind: str
    rows: Ints
    xyz: Floats
    elements: Strings
    bonds: Ints
    atom_names: Strings
    residue_names: Strings
    positions: Ints
    start: int
    unoccupied: int

    @lazy
    def graph(self) -> Graph:
        return Graph(self.elements, self.xyz)

    @lazy
    def sequence(self) -> dict[int, str]:
        """Of a polymer, the letter at each position. A modified residue has its name in brackets."""
        names = dict(zip(self.positions.tolist(), self.residue_names.tolist(), strict=True))
        return {position: _letter(self.kind, name) or f"({name})" for position, name in names.items()}

    @lazy
    def composition(self) -> str:
        """The sequence of a polymer, or else the formula without hydrogens, such as "C10N5O13P3"."""
        if self.kind in POLYMERS:
            return "".join(self.sequence.values())
        counts = sorted(Counter(self.elements.tolist()).items(), key=lambda item: (item[0] != "C", item[0]))
        return "".join(f"{element.title()}{count if count > 1 else ''}" for element, count in counts)

    def roles(self) -> Ints:
        """What each atom can bind, as bits. Without hydrogens, an atom that may be a donor counts as one."""
        elements, count = self.elements, len(self.rows)
        atom, other = both_ways(self.bonds).T
        is_n, is_o, is_c = (elements == element for element in "NOC")
        degree = np.bincount(atom, minlength=count)
        end = is_o & (degree == 1)
        ends = np.bincount(atom, end[other], count)
        is_acid = ((ends >= 2) & ~is_n) | (elements == "P")
        anion = end & (np.bincount(atom, is_acid[other], count) > 0)
        is_long = np.bincount(atom, distances(self.xyz[atom], self.xyz[other]), count) > HYDROXYL_BOND
        metals = np.array([is_metal(element) for element in elements.tolist()])
        holds_metal = (cdist(self.xyz, self.xyz[metals]) < LONGEST_BOND).any(axis=1)
        free_n = is_n & (degree < 3) & ~holds_metal
        is_halide = (degree == 0) & _among(elements, {"CL", "BR", "I", "F"})
        roles = np.zeros(count, dtype=int)
        roles[is_o | free_n | is_halide] |= ACCEPTOR
        roles[(end & is_long & ~anion) | free_n] |= DONOR
        roles[anion] |= ANION
        roles[is_c & (np.bincount(atom, (is_n | is_o)[other], count) == 0)] |= APOLAR
        roles[metals] |= METAL
        return roles


def _letter(kind: str, residue_name: str) -> str | None:
    if kind == "nucleic acid":
        return nucleotide_letter(residue_name)
    return parent_letter(residue_name) if has_standard_side_chain(residue_name) else None


def _among(texts: Strings, chosen: Container[str]) -> Bools:
    return np.fromiter(map(chosen.__contains__, texts.tolist()), bool)


@cache
def is_metal(element: str) -> bool:
    return bool(gemmi.Element(element).is_metal)


@cache
def _covalent_radius(element: str) -> float:
    """Metals get none, so that what they coordinate stays a molecule of its own."""
    return -np.inf if is_metal(element) else covalent_radius(element)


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
    found = [_part_of_protein(protein, rows, "peptide") for rows in peptides]
    found += [_part_of_protein(protein, extra[run], "modification") for run in runs(protein.residue_of_atom[extra])]
    rows, residue, elements = _hetero_atoms(protein)
    if not len(rows):
        return found
    whole = _joined(protein, rows, residue, elements)
    occupied = is_occupied(protein, rows)
    order = np.argsort(whole, kind="stable")
    for run in runs(whole[order]):
        own = order[run]
        # Docking programs give a whole molecule an occupancy of 0; a crystallographer, the atoms that were not seen.
        seen = own[occupied[own]] if occupied[own].any() else own
        found.append(_molecule(protein, rows[seen], residue[seen], elements[seen], unoccupied=len(own) - len(seen)))
    return found


def _part_of_protein(protein: Protein, rows: Ints, kind: str) -> Molecule:
    names, given = protein.atoms.name[rows].tolist(), protein.atoms.element[rows].tolist()
    elements = np.array([element_of(name, element) for name, element in zip(names, given, strict=True)])
    return _molecule(protein, rows, protein.residue_of_atom[rows], elements, kind)


def _molecule(
    protein: Protein, rows: Ints, residue: Ints, elements: Strings, kind: str | None = None, unoccupied: int = 0
) -> Molecule:
    atoms = protein.atoms
    xyz, atom_names, residue_names = atoms.xyz[rows], atoms.name[rows], atoms.residue_name[rows]
    is_first = run_starts(residue)
    residue = np.cumsum(is_first) - 1
    names, numbers = residue_names[is_first].tolist(), atoms.number[rows[is_first]]
    bonds = covalent_bonds(xyz, elements) if len(rows) > 1 else np.empty((0, 2), dtype=int)
    kind = kind or _kind(names, residue, elements, bonds)
    return Molecule(
        name=_name(kind, names, atom_names),
        label=_label(protein, rows, kind),
        kind=kind,
        rows=rows,
        xyz=xyz,
        elements=elements,
        bonds=bonds,
        atom_names=np.array([name.replace("*", "'") for name in atom_names.tolist()]),
        residue_names=residue_names,
        positions=_positions(numbers, residue[bonds])[residue],
        start=int(numbers[0]),
        unoccupied=unoccupied,
    )


def _positions(numbers: Ints, links: Ints) -> Ints:
    """Each residue follows the one before if one of the (k, 2) `links` joins them; at a gap their numbers tell."""
    steps = np.maximum(np.diff(numbers), 1)
    steps[links[links[:, 1] == links[:, 0] + 1, 0]] = 1
    return np.concatenate([[0], np.cumsum(steps)])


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
    kept = np.isfinite(atoms.xyz[rows].sum(axis=1)) & is_main_location(atoms, rows, place)
    kept &= ~_is_other_amino_acid(protein, rows)
    rows = rows[kept]
    rows, residue = _split_copies(protein, rows, np.cumsum(run_starts(place[kept], atoms.residue_name[rows])))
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
    kept &= ~is_water
    kept[kept] = ~_is_remnant(protein, rows[kept], residue[kept])
    kept[kept] = ~is_lesser_alternative(atoms, rows[kept], residue[kept])
    return rows[kept], residue[kept], elements[kept]


def _split_copies(protein: Protein, rows: Ints, residue: Ints) -> tuple[Ints, Ints]:
    """Rows and residue numbers anew: a residue that repeats its atoms' names has a molecule in each connected part."""
    counts = Counter(zip(residue.tolist(), protein.atoms.name[rows].tolist(), strict=True))
    repeating = np.flatnonzero(np.isin(residue, [number for (number, _), count in counts.items() if count > 1]))
    if not len(repeating):
        return rows, residue
    links = close_pairs(protein.atoms.xyz[rows[repeating]], SAME_COPY)
    one, other = residue[repeating[links.T]]
    copy = np.zeros(len(rows), dtype=int)
    copy[repeating] = components(links[one == other], len(repeating))
    order = np.lexsort((copy, residue))
    return rows[order], np.cumsum(run_starts(residue[order], copy[order]))


def _is_remnant(protein: Protein, rows: Ints, residue: Ints) -> Bools:
    """An amino acid whose Cα is missing, or was left at the origin, is a remnant of the chain and no ligand."""
    atoms = protein.atoms
    names, residue_names = atoms.name[rows], atoms.residue_name[rows]
    has_ca = np.bincount(residue, (names == "CA") & atoms.xyz[rows].any(axis=1))[residue] > 0
    # UNK is an unknown amino acid to the wwPDB, and any compound to many programs.
    has_other_atoms = np.bincount(residue, ~_among(names, _UNKNOWN_RESIDUE_ATOMS))[residue] > 0
    is_compound = (residue_names == "UNK") & (
        has_other_atoms | (np.bincount(residue)[residue] >= len(_UNKNOWN_RESIDUE_ATOMS))
    )
    return _among(residue_names, _AMINO_ACIDS) & ~has_ca & ~is_compound


def _is_other_amino_acid(protein: Protein, rows: Ints) -> Bools:
    """Where alternate locations of a residue are different amino acids, the lesser ones are not in the chain."""
    atoms, found = protein.atoms, protein.atoms.altloc[rows] != ""
    if found.any():
        places = {(key.chain, key.number, key.insertion) for key in protein.keys}
        columns = (column[rows[found]].tolist() for column in (atoms.chain, atoms.number, atoms.insertion))
        is_amino_acid = _among(atoms.residue_name[rows[found]], _AMINO_ACIDS)
        found[found] = is_amino_acid & [place in places for place in zip(*columns, strict=True)]
    return found


def _joined(protein: Protein, rows: Ints, residue: Ints, elements: Strings) -> Ints:
    """The molecule of each atom: residues that are bonded, and the nucleotides of one chain across its gaps."""
    bonds = covalent_bonds(protein.atoms.xyz[rows], elements)
    bonds = bonds[residue[bonds[:, 0]] != residue[bonds[:, 1]]]
    bonds = bonds[~_are_clashes(bonds, residue)]
    if not len(bonds):
        return np.cumsum(run_starts(residue)) - 1
    sugars = np.flatnonzero(np.isin(protein.atoms.name[rows], ["C3'", "C3*"]) & np.isin(residue, residue[bonds]))
    # Nucleotides join only through phosphorus; where else two strands touch, they clash.
    is_nucleotide = np.isin(residue, residue[sugars])
    bonds = bonds[~is_nucleotide[bonds].all(axis=1) | (elements[bonds] == "P").any(axis=1)]
    has_phosphate = np.isin(residue[sugars], residue[elements == "P"])
    neighbours = np.column_stack([sugars[:-1], sugars[1:]])[_in_one_strand(protein, rows[sugars], has_phosphate)]
    links = residue[np.concatenate([bonds, neighbours])]
    return np.unique(components(links, residue.max() + 1)[residue], return_inverse=True)[1]


def _in_one_strand(protein: Protein, sugars: Ints, has_phosphate: Bools) -> Bools:
    """Whether each nucleotide but the first, given by the row of its C3', continues the strand of the one before.

    Strands that share a label start their numbers anew, or run on from a distant end that has no phosphate.
    """
    atoms = protein.atoms
    same_chain = ~run_starts(*(column[sugars] for column in (atoms.model, atoms.chain, atoms.segment)))[1:]
    steps = np.diff(atoms.number[sugars])
    is_near = distances(atoms.xyz[sugars[:-1]], atoms.xyz[sugars[1:]]) < NEXT_NUCLEOTIDE
    is_inside = has_phosphate[1:] & (atoms.chain[sugars[1:]] != "")
    return same_chain & ((steps > 1) | ((steps == 1) & (is_near | is_inside)))


def _are_clashes(bonds: Ints, residue: Ints) -> Bools:
    """Which of some (k, 2) bonds between residues join two that clash: an atom of one has two partners in the other."""
    residues = residue.tolist()
    ends = Counter((atom, residues[other]) for bond in bonds.tolist() for atom, other in (bond, bond[::-1]))
    clashing = {frozenset((residues[atom], other)) for (atom, other), count in ends.items() if count > 1}
    return np.array([frozenset(two) in clashing for two in residue[bonds].tolist()], dtype=bool)


def _kind(names: list[str], residue: Ints, elements: Strings, bonds: Ints) -> str:
    """`names` are those of its residues, and `residue` says which each atom is in."""
    if len(elements) == 1:
        return "ion" if is_metal(elements[0]) else "buffer"
    if len(names) > 1 and 2 * _phosphodiester_links(residue, elements, bonds) >= len(names):
        return "nucleic acid"
    return "buffer" if _BUFFERS.issuperset(names) else "ligand"


def _phosphodiester_links(residue: Ints, elements: Strings, bonds: Ints) -> int:
    """How many P–O–C bridges join two residues, as those of a nucleic acid do."""
    atom, other = both_ways(bonds).T
    on_carbon = np.bincount(atom, elements[other] == "C", len(elements)) > 0
    is_bridge = (elements[atom] == "O") & on_carbon[atom] & (elements[other] == "P")
    return int(np.sum(is_bridge & (residue[atom] != residue[other])))


def _name(kind: str, residues: list[str], names: Strings) -> str:
    if kind == "nucleic acid":
        return "RNA" if np.isin(names, ["O2'", "O2*"]).sum() > len(residues) / 2 else "DNA"
    if kind == "peptide":
        return kind
    if len(names) == 1 and kind != "modification":
        return _ion_symbol(residues[0], str(names[0])) or residues[0]
    if len(residues) <= 3:
        return "-".join(residues)
    return "-".join(f"{name}({count})" if count > 1 else name for name, count in Counter(residues).items())


def _label(protein: Protein, rows: Ints, kind: str) -> str:
    first = residue_label(protein, rows[0])
    return f"{first}-{protein.atoms.number[rows[-1]]}" if kind in POLYMERS else first


def residue_label(protein: Protein, row: int) -> str:
    """The label, such as "A:215", of the residue that has this row of `atoms`."""
    atoms, residue = protein.atoms, protein.residue_of_atom[row]
    if residue >= 0:
        return str(protein.labels[residue])
    copy = f".{atoms.model[row] + 1}" if protein.is_assembly and atoms.model[row] else ""
    return f"{atoms.chain[row] or atoms.segment[row] or '_'}{copy}:{atoms.number[row]}{atoms.insertion[row]}"
