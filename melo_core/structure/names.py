"""What residue and atom names mean."""

import re
from functools import cache

from Bio.Data.PDBData import protein_letters_3to1, protein_letters_3to1_extended

# Protonation and bonding states in CHARMM, Amber, GLYCAM and GROMACS, and names that Biopython lacks.
_VARIANTS = {
    "C": "CYX CYM CYN CYS1 CYS2 CYSH SEC CSE",
    "D": "ASH ASPP ASPH",
    "E": "GLH GLUP GLUH",
    "H": "HSD HSE HSP HID HIE HIP HISA HISB HISD HISE HISH HISP HIS1",
    "K": "LYN LSN LYP LYSH LYSN PYL",
    "N": "NLN",
    "R": "ARN ARGN",
    "S": "OLS",
    "T": "OLT",
    "Y": "TYM",
    "X": "UNK ASX GLX XAA",
}
_LETTERS: dict[str, str] = {
    **{name.strip(): letter for name, letter in protein_letters_3to1_extended.items()},
    **{name: letter for letter, names in _VARIANTS.items() for name in names.split()},
    "OLP": "P",  # GLYCAM's hydroxyproline that bears a sugar
}
# Side chains that a force field's name declares to have no charge.
NEUTRAL_NAMES = frozenset(
    "HID HIE HSD HSE HISA HISB HISD HISE HIS1 LYN LSN LYSN ARN ARGN ASH ASPP ASPH GLH GLUP GLUH".split()  # noqa: SIM905
)
STANDARD_NAMES: dict[str, str] = {letter: name for name, letter in protein_letters_3to1.items()}

SIDE_CHAIN_ATOMS = dict(
    zip("GASCPTVDILMNEKQHFRYW", [0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 5, 5, 5, 6, 7, 7, 8, 10], strict=True)
)

BACKBONE = ("N", "CA", "C", "O")
BACKBONE_BEAD = "BB"  # stands for the whole backbone of a residue in the Martini force field
IMIDAZOLE_ATOMS = ("ND1", "CD2", "CE1", "NE2")
HOMOSERINE_ATOMS = ("C1", "C3", "C4", "O3", "OD", "OD1", "OG")  # as the wwPDB and others name them
WATER_NAMES = frozenset("HOH WAT H2O DOD SOL TIP TIP3 TIP4 TIP5 T3P T4P SPC SPCE OPC W WF PW".split())  # noqa: SIM905
# Force fields name both oxygens of the last residue in their own way.
TERMINAL_OXYGENS = {"OT1": "O", "OC1": "O", "O1": "O", "OT2": "OXT", "OC2": "OXT", "O2": "OXT", "OT": "OXT"}


@cache
def parent_letter(residue_name: str) -> str | None:
    """The one-letter code of an amino acid or its parent; None for a name that is not known as one."""
    name = residue_name.upper()
    if len(name) == 4 and name not in _LETTERS:
        # Amber marks termini with a leading N or C; PyMOL appends the first half of a two-letter chain.
        is_terminus = name[0] in "NC" and name[:3] not in protein_letters_3to1
        name = name[1:] if is_terminus else name[:3]
    return _LETTERS.get(name)


def has_standard_side_chain(residue_name: str) -> bool:
    """True for the twenty under any force field's name, and with selenium; False for a modified amino acid."""
    name = residue_name.upper()
    is_variant = len(name) == 4 or any(name in names.split() for names in _VARIANTS.values())
    return name in protein_letters_3to1 or name == "MSE" or (is_variant and name != "PYL")


def nucleotide_letter(residue_name: str) -> str | None:
    """The base of a standard nucleotide under any force field's name.

    >>> [nucleotide_letter(name) for name in ("DA", "RU5", "GUA", "5CM")]
    ['A', 'U', 'G', None]
    """
    if residue_name in ("ADE", "CYT", "GUA", "THY", "URA"):
        return residue_name[0]
    found = re.fullmatch("[DR]?([ACGTU])[35N]?", residue_name)
    return found[1] if found else None


def words(sequence: str) -> set[str]:
    """Every stretch of four letters. Copies of a protein share most, other proteins next to none."""
    return {sequence[start : start + 4] for start in range(max(len(sequence) - 3, 1))}


@cache
def is_heavy(atom_name: str) -> bool:
    """False for an amino acid's hydrogens (1HB, HT1), deuteriums, NMR pseudo-atoms, virtual sites and beads."""
    return not atom_name.lstrip("0123456789").startswith(("H", "D", "Q", "M", "LP", "BB", "SC"))
