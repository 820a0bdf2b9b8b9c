"""The rows of the chemistry tables. Residues are named as in the first structure; lengths are in Å, areas in Å²."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, ClassVar

Dash = tuple[int, int, float]  # two rows of a structure's atoms, and their distance

OTHER_POSE = 2.0  # Å RMS; the usual limit within which a docked pose counts as the crystal's
SMALLEST_POCKET = 6  # residues; a molecule that touches fewer, such as a lipid anchor, is free to wave

_FOR_VIEWERS = ("indices", "rows_a", "rows_b", "dashes_a", "dashes_b")
_FOR_SENTENCES = (
    "nearest",
    "in_its_place",
    "has_namesake",
    "groups",
    "turned_chi",
    "turned_names",
    "own_contacts",
    "has_side_chains",
)
# Most rows have nothing to say under these, so JSON has them only where they do.
_OPTIONAL = (
    *("largest_shift", "turn", "bend", "composition", "other_composition", "other_name", "attached", "attached_in"),
    *("extra_atoms", "is_doubtful", "substitutions", "is_reversed", "trades_places"),
)


@dataclass(frozen=True, kw_only=True)
class ChemistryRow:
    """What every row has, so that tables and viewers can show any of them in the same way.

    Attributes
    ----------
    text
        One plain sentence.
    indices
        The residue pairs that it is about.
    rows_a, rows_b
        The atoms to show, as rows of each structure's `atoms`.
    dashes_a, dashes_b
        The distances to draw in each structure.
    """

    COLUMNS: ClassVar[dict[str, str]] = {}  # a table's headings, and the attribute under each

    text: str = ""
    indices: tuple[int, ...]
    rows_a: tuple[int, ...]
    rows_b: tuple[int, ...]
    dashes_a: tuple[Dash, ...] = ()
    dashes_b: tuple[Dash, ...] = ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.text}>"

    def to_dict(self) -> dict[str, Any]:
        """The row as it appears in JSON, without what only a viewer or a sentence needs."""
        names = [field.name for field in fields(self) if field.name not in (*_FOR_VIEWERS, *_FOR_SENTENCES, "text")]
        names = [name for name in names if name not in _OPTIONAL or getattr(self, name)]
        values = {"in" if name == "found_in" else name: getattr(self, name) for name in [*names, "text"]}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}

    def cells(self) -> tuple[str | float | None, ...]:
        """The values under `COLUMNS`: text, a number, or None where there is none."""
        return tuple(_cell(getattr(self, name)) for name in self.COLUMNS.values())


def _cell(value: Any) -> str | float | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, tuple) else value


@dataclass(frozen=True, kw_only=True, repr=False)
class Ligand(ChemistryRow):
    """A molecule that is bound to the compared residues in one structure or in both.

    Attributes
    ----------
    name, label
        Such as "AP5" and "A:215". The label is that of the first structure that has the molecule.
    kind
        "ligand", "nucleic acid", "peptide", "modification" (of a residue), "ion", "glycan" or "buffer".
    found_in
        "a", "b" or "both".
    pocket, pocket_a, pocket_b
        The paired residues within 4 Å of it: in either structure, and in each.
    segments
        The segments that line the pocket, the largest share first.
    shift, shift_in_pocket
        How far a molecule that both structures have moved (RMS), with the cores and with the pocket superposed.
    largest_shift, turn, bend
        Of a nucleic acid in both, with the pocket superposed: the largest move of a nucleotide, and the degrees by
        which the strand turns as a whole or, if it bends, one part turns against the other.
    composition, other_composition
        Its formula without hydrogens, or its sequence; and that of its copy in b, or of what replaces it.
    other_name
        Its name in b, if both structures have it under different names; or that of the largest that replaces it.
    replaces
        What the other structure has in the same place.
    attached, attached_in
        The residue that it is covalently bonded to, such as "Cys A:145", and where: "a", "b" or "both".
    extra_atoms, is_doubtful
        How many more atoms it has in b than in a, if one is a part of the other; and whether the files leave open
        if those are unresolved or make another compound.
    substitutions, is_reversed
        The number of bases that differ; and whether b has the duplex the other way round, and so its other strand here.
    trades_places
        Whether it only has other occupancies in the same alternate locations. It then has no shift.
    area_a, area_b, pocket_change
        The exposed area of the pocket's residues without any ligand, and whether it "opens", "closes" or is
        "unchanged". None before `measure_pockets`, and for models without side chains.
    """

    COLUMNS: ClassVar[dict[str, str]] = {
        "Ligand": "name",
        "Residue": "label",
        "Kind": "kind",
        "In": "found_in",
        "Shift (Å)": "shift",
        "Lined by": "segments",
        "Pocket change": "pocket_change",
        "Area a (Å²)": "area_a",
        "Area b (Å²)": "area_b",
        "Pocket": "pocket",
    }

    name: str
    label: str
    kind: str
    found_in: str
    covalent: bool
    pocket: tuple[str, ...]
    pocket_a: tuple[str, ...]
    pocket_b: tuple[str, ...]
    segments: tuple[str, ...]
    shift: float | None = None
    shift_in_pocket: float | None = None
    replaces: str | None = None
    area_a: float | None = None
    area_b: float | None = None
    pocket_change: str | None = None
    largest_shift: float | None = None
    turn: float | None = None
    bend: float | None = None
    composition: str = ""
    other_composition: str | None = None
    other_name: str | None = None
    attached: str | None = None
    attached_in: str | None = None
    extra_atoms: int = 0
    is_doubtful: bool = False
    substitutions: int = 0
    is_reversed: bool = False
    trades_places: bool = False
    nearest: tuple[str, ...] = ()  # the residues closest to it, such as "Asp A:25"
    has_namesake: bool = False  # the other structure has another compound of this name
    in_its_place: tuple[str, ...] = ()  # the names that `replaces` lists

    @property
    def has_moved(self) -> bool:
        """Whether it has another pose in its pocket or, as a nucleic acid, another shape."""
        if self.kind not in ("ligand", "nucleic acid", "peptide"):
            return False
        if self.kind == "ligand" and max(len(self.pocket_a), len(self.pocket_b)) < SMALLEST_POCKET:
            return False
        return self.bend is not None or (self.shift_in_pocket or 0.0) >= OTHER_POSE

    @property
    def is_finding(self) -> bool:
        """Whether it tells the structures apart. Glycans differ by what was modelled; a lone peptide is unpaired."""
        if self.kind in ("buffer", "glycan"):
            return False
        if self.found_in == "both":
            return self.has_moved or self.is_doubtful or self.attached_in in ("a", "b") or self.substitutions > 0
        return self.kind != "peptide" or bool(self.in_its_place or self.replaces)


@dataclass(frozen=True, kw_only=True, repr=False)
class Contact(ChemistryRow):
    """A contact that only one structure has.

    Attributes
    ----------
    kind
        "hydrogen bond", "salt bridge", "disulfide", "metal coordination", "covalent bond" or "hydrophobic".
    change
        "gained" (only the second structure has it) or "lost".
    residues, names, atoms
        The two partners, such as ("A:42", "D:99"), ("Tyr", "Asp") and ("OH", "OD1"). A ligand comes second.
    distance_a, distance_b
        The shortest distance between the two groups of atoms; None where that structure lacks the ligand.
    between
        "ligand", "chains", "segments" or "within" (one segment of one chain).
    """

    COLUMNS: ClassVar[dict[str, str]] = {
        "Contact": "partners",
        "Kind": "kind",
        "Change": "change",
        "In a (Å)": "distance_a",
        "In b (Å)": "distance_b",
        "Between": "between",
    }

    kind: str
    change: str
    residues: tuple[str, str]
    names: tuple[str, str]
    atoms: tuple[str, str]
    distance_a: float | None
    distance_b: float | None
    between: str
    groups: tuple[str, ...] = ("", "")  # of each partner: "backbone", "N-terminus", "C-terminus", or none of these

    @property
    def partners(self) -> str:
        """Such as "Tyr A:42 OH – Asp D:99 OD1"."""
        return " – ".join(map(" ".join, zip(self.names, self.residues, self.atoms, strict=True)))


@dataclass(frozen=True, kw_only=True, repr=False)
class SideChain(ChemistryRow):
    """A side chain that changed its rotamer.

    Attributes
    ----------
    shift
        The largest move of its atoms, with its own N, Cα and C superposed.
    chi_a, chi_b
        The χ angles in degrees, as far as both structures have the atoms.
    rotamer_a, rotamer_b
        One letter for each angle about a bond between tetrahedral atoms: p (60°), t (180°) or m (-60°).
    buried
        Whether less than a quarter of it is exposed, in either structure.
    pocket
        The ligand that it lines, if any.
    """

    COLUMNS: ClassVar[dict[str, str]] = {
        "Residue": "residue",
        "Name": "name",
        "Shift (Å)": "shift",
        "Rotamer a": "rotamer_a",
        "Rotamer b": "rotamer_b",
        "χ a (°)": "chi_a",
        "χ b (°)": "chi_b",
        "Buried": "buried",
        "Pocket": "pocket",
    }

    residue: str
    name: str
    shift: float
    chi_a: tuple[int, ...]
    chi_b: tuple[int, ...]
    rotamer_a: str
    rotamer_b: str
    buried: bool
    pocket: str | None
    turned_chi: tuple[int, ...] = ()  # which angles changed, from 1


@dataclass(frozen=True, kw_only=True, repr=False)
class Interface(ChemistryRow):
    """Two chains, or two segments, that touch in at least one structure.

    Attributes
    ----------
    kind
        "chains" or "segments".
    area_a, area_b
        The area that the two parts bury on each other, both sides added; None for models without side chains.
    residues_a, residues_b
        How many residues of both parts have their Cα within 8 Å of one in the other part.
    gained, lost, contacts
        The counts of changed contacts across it, and their positions in the list of contacts.
    """

    COLUMNS: ClassVar[dict[str, str]] = {
        "Parts": "parts",
        "Kind": "kind",
        "Buried a (Å²)": "area_a",
        "Buried b (Å²)": "area_b",
        "Residues a": "residues_a",
        "Residues b": "residues_b",
        "Gained": "gained",
        "Lost": "lost",
    }

    kind: str
    parts: tuple[str, str]
    area_a: float | None
    area_b: float | None
    residues_a: int
    residues_b: int
    gained: int
    lost: int
    contacts: tuple[int, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class MutationSite(ChemistryRow):
    """What changed around one mutation.

    Attributes
    ----------
    a, b
        The amino acid in each structure, as one letter.
    neighbours
        The residues within 4.5 Å of its side chain, in either structure.
    lost, gained
        The contacts of its own side chain, such as "salt bridge with Arg A:79".
    turned
        The neighbours that changed their rotamer.
    contacts
        The changed contacts of its neighbours, as positions in the list of contacts.
    shift
        The largest Cα move among it and its neighbours, with these superposed.
    """

    COLUMNS: ClassVar[dict[str, str]] = {
        "Residue": "residue",
        "From": "a",
        "To": "b",
        "Lost": "lost",
        "Gained": "gained",
        "New rotamers": "turned",
        "Shift (Å)": "shift",
    }

    residue: str
    a: str
    b: str
    neighbours: tuple[str, ...]
    lost: tuple[str, ...]
    gained: tuple[str, ...]
    turned: tuple[str, ...]
    contacts: tuple[int, ...]
    shift: float
    own_contacts: tuple[tuple[str, str, str], ...] = ()  # `lost` and `gained`, as the change, the kind and the partner
    turned_names: tuple[str, ...] = ()  # the amino acids of `turned`
    has_side_chains: bool = True
