"""The stored form of the lists of ligands, contacts, side chains, interfaces and mutation sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..chemistry import ChemistryRow, Contact, Interface, Ligand, MutationSite, SideChain
from ..model.comparison import Structures
from .forms import (
    FLAG,
    INTEGER,
    NUMBER,
    TEXT,
    Form,
    check_indices,
    fields,
    fixed,
    if_any,
    in_saved_order,
    many,
    one_of,
    optional,
    part,
    stamp,
)

_WORDS, _TWO_WORDS, _INDICES = many(TEXT), fixed(TEXT, TEXT), many(INTEGER)
_MAYBE_NUMBER, _MAYBE_TEXT = optional(NUMBER), optional(TEXT)
_DASHES = many(fixed(INTEGER, INTEGER, NUMBER))
# What only a viewer needs of a row, which lies in the packed part.
_DRAWN = fields(
    indices=("pairs", _INDICES),
    rows_a=("atoms_a", _INDICES),
    rows_b=("atoms_b", _INDICES),
    dashes_a=("dashes_a", _DASHES),
    dashes_b=("dashes_b", _DASHES),
)


@dataclass(frozen=True)
class RowList:
    """One list of the JSON. `identity` names the keys by which the packed part finds each row again."""

    key: str
    row: type[ChemistryRow]
    identity: tuple[str, ...]
    form: Form

    def write(self, rows: Sequence[ChemistryRow]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """The rows for all to read, and their packed parts."""
        shown = [self.form.write(row) for row in rows]
        stamps = (stamp(each, self.identity) for each in shown)
        return shown, [_DRAWN.write(row) | {"stamp": own} for row, own in zip(rows, stamps, strict=True)]

    def read(self, record: Any, packed: Any, structures: Structures) -> tuple[Any, ...]:
        drawn = part(packed, self.key)
        stamps = [part(each, "stamp", INTEGER) for each in drawn]
        shown = {self.key: in_saved_order(self.key, part(record, self.key), self.identity, stamps)}
        values = zip(part(shown, self.key, many(self.form)), drawn, strict=True)
        rows = tuple(self.row(**own, **_DRAWN.read(atoms)) for own, atoms in values)
        check_indices("residue pairs", [pair for row in rows for pair in row.indices], len(structures.pairing.index_a))
        for row in rows:
            check_indices(
                "atoms", [*row.rows_a, *(end for dash in row.dashes_a for end in dash[:2])], len(structures.a.atoms)
            )
            check_indices(
                "atoms", [*row.rows_b, *(end for dash in row.dashes_b for end in dash[:2])], len(structures.b.atoms)
            )
        return rows


LIGANDS = RowList(
    "ligands",
    Ligand,
    ("name", "label", "in"),
    fields(
        name=("name", TEXT),
        label=("label", TEXT),
        kind=("kind", TEXT),
        found_in=("in", one_of("a", "b", "both")),
        covalent=("covalent", FLAG),
        pocket=("pocket", _WORDS),
        pocket_a=("pocket_a", _WORDS),
        pocket_b=("pocket_b", _WORDS),
        segments=("segments", _WORDS),
        shift=("shift", _MAYBE_NUMBER),
        shift_in_pocket=("shift_in_pocket", _MAYBE_NUMBER),
        replaces=("replaces", _MAYBE_TEXT),
        area_a=("area_a", _MAYBE_NUMBER),
        area_b=("area_b", _MAYBE_NUMBER),
        pocket_change=("pocket_change", _MAYBE_TEXT),
        largest_shift=("largest_shift", if_any(NUMBER)),
        turn=("turn", if_any(NUMBER)),
        bend=("bend", if_any(NUMBER)),
        composition=("composition", if_any(TEXT)),
        other_composition=("other_composition", if_any(TEXT)),
        other_name=("other_name", if_any(TEXT)),
        attached=("attached", if_any(TEXT)),
        attached_in=("attached_in", if_any(TEXT)),
        extra_atoms=("extra_atoms", if_any(INTEGER)),
        is_doubtful=("is_doubtful", if_any(FLAG)),
        substitutions=("substitutions", if_any(INTEGER)),
        is_reversed=("is_reversed", if_any(FLAG)),
        trades_places=("trades_places", if_any(FLAG)),
        text=("text", TEXT),
    ),
)
CONTACTS = RowList(
    "contacts",
    Contact,
    ("kind", "change", "residues", "atoms"),
    fields(
        kind=("kind", TEXT),
        change=("change", one_of("gained", "lost")),
        residues=("residues", _TWO_WORDS),
        names=("names", _TWO_WORDS),
        atoms=("atoms", _TWO_WORDS),
        distance_a=("distance_a", _MAYBE_NUMBER),
        distance_b=("distance_b", _MAYBE_NUMBER),
        between=("between", TEXT),
        text=("text", TEXT),
    ),
)
SIDE_CHAINS = RowList(
    "side_chains",
    SideChain,
    ("residue",),
    fields(
        residue=("residue", TEXT),
        name=("name", TEXT),
        shift=("shift", NUMBER),
        chi_a=("chi_a", _INDICES),
        chi_b=("chi_b", _INDICES),
        rotamer_a=("rotamer_a", TEXT),
        rotamer_b=("rotamer_b", TEXT),
        buried=("buried", FLAG),
        pocket=("pocket", _MAYBE_TEXT),
        text=("text", TEXT),
    ),
)
INTERFACES = RowList(
    "interfaces",
    Interface,
    ("kind", "parts"),
    fields(
        kind=("kind", TEXT),
        parts=("parts", _TWO_WORDS),
        area_a=("area_a", _MAYBE_NUMBER),
        area_b=("area_b", _MAYBE_NUMBER),
        residues_a=("residues_a", INTEGER),
        residues_b=("residues_b", INTEGER),
        gained=("gained", INTEGER),
        lost=("lost", INTEGER),
        contacts=("contacts", _INDICES),
        text=("text", TEXT),
    ),
)
MUTATION_SITES = RowList(
    "mutation_sites",
    MutationSite,
    ("residue",),
    fields(
        residue=("residue", TEXT),
        a=("a", TEXT),
        b=("b", TEXT),
        neighbours=("neighbours", _WORDS),
        lost=("lost", _WORDS),
        gained=("gained", _WORDS),
        turned=("turned", _WORDS),
        contacts=("contacts", _INDICES),
        shift=("shift", NUMBER),
        text=("text", TEXT),
    ),
)
ROW_LISTS = (LIGANDS, CONTACTS, SIDE_CHAINS, INTERFACES, MUTATION_SITES)
