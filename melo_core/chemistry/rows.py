"""The rows of the chemistry tables. Residues are named as in the first structure; lengths are in Å, areas in Å²."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

Dash = tuple[int, int, float]  # two rows of a structure's atoms, and their distance

_FOR_VIEWERS = ("indices", "rows_a", "rows_b", "dashes_a", "dashes_b")


@dataclass(frozen=True, kw_only=True)
class Row:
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

    text: str
    indices: tuple[int, ...]
    rows_a: tuple[int, ...]
    rows_b: tuple[int, ...]
    dashes_a: tuple[Dash, ...] = ()
    dashes_b: tuple[Dash, ...] = ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.text}>"

    def to_dict(self) -> dict[str, Any]:
        """The row as it appears in JSON, without what only a viewer needs."""
        names = [field.name for field in fields(self) if field.name not in (*_FOR_VIEWERS, "text")]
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
class Ligand(Row):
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
    replaces
        What the other structure has in the same place.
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

    @property
    def is_finding(self) -> bool:
        """Whether it tells the structures apart. Glycans differ by what was modelled, and peptides are unpaired."""
        return self.found_in != "both" and self.kind not in ("buffer", "glycan", "peptide")

    def summary(self, name_a: str, name_b: str) -> str:
        """The clause for a headline, with these names for the structures."""
        return f"{self.name} is bound only in {name_a if self.found_in == 'a' else name_b}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Contact(Row):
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

    @property
    def partners(self) -> str:
        """Such as "Tyr A:42 OH – Asp D:99 OD1"."""
        return " – ".join(map(" ".join, zip(self.names, self.residues, self.atoms, strict=True)))


@dataclass(frozen=True, kw_only=True, repr=False)
class SideChain(Row):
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


@dataclass(frozen=True, kw_only=True, repr=False)
class Interface(Row):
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
class MutationSite(Row):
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


def listed(items: Sequence[str], most: int = 4) -> str:
    """Items as part of a sentence.

    >>> listed(["S1", "S2", "the core"]), listed("abcdef", most=3)
    ('S1, S2 and the core', 'a, b, c and 3 more')
    """
    words = [*items[:most], f"{len(items) - most} more"] if len(items) > most + 1 else list(items)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def part_name(segment: str) -> str:
    """A segment's name as it reads in a sentence."""
    return "the core" if segment == "core" else segment
