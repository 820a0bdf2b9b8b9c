"""What the members of a series hold, where they stand out, and what goes with their states."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..base.arrays import Floats, Ints, Strings

MINOR_KINDS = ("ion", "buffer")  # of what a member holds


@dataclass(frozen=True)
class MemberLigand:
    """A molecule that one member holds. Residues are named as in the reference.

    Attributes
    ----------
    name, label
        Such as "LIG" and "A:1101".
    kind
        "ligand", "nucleic acid", "peptide", "modification", "ion", or "buffer" that fills a cavity.
    site : int or None
        The number of its site; None in a frame in which it has left that.
    attached : str or None
        The residue that it is covalently bonded to; `covalent` says whether there is one.
    contacts : tuple of str
        The residues within 4 Å of it.
    rotamers : mapping
        Of the site's residues, those that have another rotamer here than most members have, as the wells of χ1 and χ2.
    shift : float or None
        In a simulation, its RMSD in Å from its first pose, with the pocket superposed.
    """

    name: str
    label: str
    kind: str
    site: int | None
    covalent: bool
    attached: str | None
    contacts: tuple[str, ...]
    rotamers: Mapping[str, str] = field(default_factory=dict, hash=False)
    shift: float | None = None


@dataclass(frozen=True)
class Site:
    """A place at which members hold ligands, ions or enclosed buffer, as `kind` says.

    Attributes
    ----------
    number : int
        From 1 for the site that most members fill. Those of ions and buffer come last.
    residues, amino_acids : tuple of str
        What lines it, such as "A:145" and "Cys".
    members, covalent : int
        How many structures or runs hold something there, and how many of those by a covalent bond.
    text : str
        A sentence that says all that.
    """

    number: int
    kind: str
    residues: tuple[str, ...]
    amino_acids: tuple[str, ...]
    members: int
    covalent: int
    text: str = ""


@dataclass(frozen=True)
class Departure:
    """The residue at which a member stands out most from the others, however little.

    Attributes
    ----------
    shift, z : float
        Å from the others' median position, and that in units of their spread there.
    at_mutation, at_ligand : bool or None
        Whether it lies within 8 Å of a mutation that few others have, or of a ligand. None without such.
    """

    residue: str
    shift: float
    z: float
    at_mutation: bool | None = None
    at_ligand: bool | None = None


@dataclass(frozen=True)
class SwitchingPart:
    """Residues that lie in one of a few distinct positions, whatever the rest does.

    Attributes
    ----------
    sizes : tuple of int
        The members in each position, from the commonest.
    shift : float
        The largest distance in Å between two of its positions.
    """

    residues: str
    indices: tuple[int, ...]
    sizes: tuple[int, ...]
    shift: float


@dataclass(frozen=True)
class Association:
    """Something that the members of one state have more often than the others. It need not be the cause.

    Attributes
    ----------
    kind, what : str
        "ligand", "ion", "mutation", "partner", "crystal form", "method" or "pH"; and which.
    inside, outside : (int, int)
        How many have it, and of how many that is known: in the state, and in all others.
    p : float
        Fisher's exact P, times the number of tests.
    """

    cluster: int
    kind: str
    what: str
    inside: tuple[int, int]
    outside: tuple[int, int]
    p: float
    text: str = ""


@dataclass(frozen=True)
class ContactCourse:
    """Two residues, or a residue and a "ligand" or "ion", that touch in only some frames.

    Attributes
    ----------
    present : str
        A 1 or a 0 for each of the series' `sampled_frames`.
    correlation : float
        Of that with the main motion, PC1; positive if it forms as the motion goes on from the first frame.
    """

    residues: tuple[str, str]
    present: str
    correlation: float
    text: str = ""

    @property
    def share(self) -> float:
        return self.present.count("1") / len(self.present)


@dataclass(frozen=True, eq=False)
class MemberShapes:
    """Some members on the reference, for the web page. Each ligand atom has its member's row, its site and element."""

    numbers: Ints
    ca: Floats  # (members, residues of the reference, 3); NaN where one is missing
    reference_ca: Floats
    secondary: str  # the reference's DSSP letters, with "-" for none
    ligand_xyz: Floats
    ligand_rows: Ints
    ligand_sites: Ints
    ligand_elements: Strings
