"""The sentence of each row of the chemistry tables, from the row's data and the names of the two structures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ..chemistry import ChemistryRow, Contact, Interface, Ligand, MutationSite, PairedAtoms, SideChain
from ..chemistry.residues import CB, NAMES
from ..model.ranges import printed
from ..structure.chains import BLANK_CHAIN
from .words import counted, enumerated

LIGAND_MOVES = 1.0  # Å; beyond the coordinate error of a ligand
STRAND_TURNS = 10.0  # degrees; beyond what two crystals of one complex differ by
BACKBONE_MOVES = 0.8  # Å; more than two crystals of one protein differ by
LONGEST_SEQUENCE = 20  # letters that a sentence spells out
MOST_NAMED = 4  # in a list of residues, parts or molecules
INCOMPLETE_SHARE = 0.1  # of side chains; more than crystal structures usually leave out

Names = tuple[str, str]
AnyRow = TypeVar("AnyRow", bound=ChemistryRow)


def worded(row: AnyRow, names: Names) -> AnyRow:
    """The row with its sentence."""
    if isinstance(row, Ligand):
        row = replace(row, replaces=enumerated(row.in_its_place, MOST_NAMED) or None)
    return replace(row, text=printed(_SENTENCES[type(row)](row, names)))


def _part(segment: str) -> str:
    return "the core" if segment == "core" else segment


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _own_and_other(letter: str | None, names: Names) -> Names:
    return names if letter == "a" else (names[1], names[0])


# Ligands


def ligand(row: Ligand, names: Names) -> str:
    """Where a molecule is bound, in which structure, and what differs about it."""
    text = _ligand_in_both(row, names) if row.found_in == "both" else _ligand_in_one(row, names)
    if row.is_doubtful:
        text += f"; {_fewer_atoms(row, names)}"
    if row.pocket_change in ("opens", "closes") and row.kind not in ("buffer", "glycan", "modification"):
        text += f"; its pocket {row.pocket_change} ({row.area_a:.0f} to {row.area_b:.0f} Å² exposed)"
    return f"{text}."


def ligand_clause(row: Ligand, names: Names) -> str:
    """What a headline says of a ligand that is a finding."""
    if row.found_in == "both":
        return printed(_change_of_ligand(row, names))
    name, other = row.name, row.other_name
    if row.has_namesake or other == row.name:
        name = _described(name, row.composition)
    if other is None:
        return f"{name} is bound only in {_own_and_other(row.found_in, names)[0]}"
    if other == row.name:
        other = _described(other, row.other_composition)
    before, after = (name, other) if row.found_in == "a" else (other, name)
    if row.is_doubtful:
        return f"{before} is replaced by {after} in {names[1]}, unless the smaller is only partly resolved"
    if row.other_name == row.name:
        after = f"a different {after}"
    return f"{before} is replaced by {after} in {names[1]}"


def _change_of_ligand(row: Ligand, names: Names) -> str:
    name = f"{row.name} {row.label}" if row.kind in ("nucleic acid", "peptide") else row.name
    if row.attached_in in ("a", "b"):
        return f"{name} is attached to {row.attached} only in {_own_and_other(row.attached_in, names)[0]}"
    if row.is_doubtful:
        return f"{name} differs: {_fewer_atoms(row, names)}"
    if row.has_moved and row.largest_shift is not None:
        return f"{name} {_strand_motion(row)}"
    if row.has_moved:
        return f"{name} shifts {row.shift_in_pocket:.1f} Å in its pocket"
    return f"{name} differs in {counted(row.substitutions, 'base')}"


def _described(name: str, composition: str | None) -> str:
    return f"{name} ({composition})" if composition and len(composition) <= LONGEST_SEQUENCE else name


def _fewer_atoms(row: Ligand, names: Names) -> str:
    smaller = names[0] if row.extra_atoms > 0 else names[1]
    return f"{smaller} has {counted(abs(row.extra_atoms), 'atom')} fewer, as another compound or a partly resolved one"


def _strand_motion(row: Ligand) -> str:
    moves = f"moves up to {row.largest_shift:.1f} Å"
    if row.bend is not None:
        return f"bends by {row.bend:.0f}° and {moves}"
    if row.turn is not None and row.turn >= STRAND_TURNS:
        return f"turns {row.turn:.0f}° and {moves}"
    return moves


def _ligand_place(row: Ligand) -> str:
    name = f"{row.name} ({row.label})"
    if row.kind in ("buffer", "glycan"):
        name = f"{row.kind.title()} {name}"
    elif row.kind == "peptide":
        name = f"Peptide {row.label}"
    if row.attached and row.kind == "modification":
        return f"{row.attached} is modified to {row.name}"
    if row.attached_in == row.found_in:
        return f"{name} is attached to {row.attached}"
    if len(row.segments) > 1:
        parts = sorted(row.segments, key=lambda segment: (segment == "core", segment[0] != "S", len(segment), segment))
        return f"{name} binds between {enumerated([_part(part) for part in parts], MOST_NAMED)}"
    return f"{name} binds at {enumerated(row.nearest, MOST_NAMED)}"


def _ligand_in_one(row: Ligand, names: Names) -> str:
    own, other = _own_and_other(row.found_in, names)
    text = f"{_ligand_place(row)} in {own} only"
    if row.other_name == row.name:
        return f"{text}, where {other} has a different {_described(row.name, row.other_composition)}"
    if row.replaces:
        return f"{text}, where {other} has {row.replaces}"
    return text


def _ligand_in_both(row: Ligand, names: Names) -> str:
    text = f"{_ligand_place(row)} in both structures"
    if row.other_name:
        text += f" (as {row.other_name} in {names[1]})"
    if motion := _ligand_motion(row):
        text += f", and {motion}"
    if row.attached_in in ("a", "b") and row.kind != "glycan":
        text += f"; it is attached to {row.attached} in {_own_and_other(row.attached_in, names)[0]} only"
    if row.is_reversed:
        text += f"; {names[1]} has the duplex the other way round"
    if row.substitutions:
        text += f"; it differs in {counted(row.substitutions, 'base')}"
    return text


def _ligand_motion(row: Ligand) -> str | None:
    shift, in_pocket = row.shift or 0.0, row.shift_in_pocket or 0.0
    if row.trades_places:
        return "its alternate locations trade occupancies"
    if row.has_moved and row.largest_shift is not None:
        return f"{_strand_motion(row)} against the residues around it"
    if max(shift, in_pocket) < LIGAND_MOVES or row.kind in ("glycan", "modification"):
        return None
    if in_pocket < LIGAND_MOVES:
        return f"is carried {shift:.1f} Å by the residues around it"
    return f"shifts {in_pocket:.1f} Å among the residues around it"


# The protein


def contact(row: Contact, names: Names) -> str:
    """Which contact forms or breaks."""
    noun = {"hydrophobic": "hydrophobic contact", "metal coordination": "metal bond"}.get(row.kind, row.kind)
    one, other = map(_partner, row.groups, row.names, row.residues, row.atoms)
    if row.distance_a is None or row.distance_b is None:
        distance, name = (row.distance_a, names[0]) if row.change == "lost" else (row.distance_b, names[1])
        return f"{_capitalised(one)} makes a {noun} with {other} ({distance:.1f} Å) in {name} only."
    verb = "breaks" if row.change == "lost" else "forms"
    return f"The {noun} between {one} and {other} {verb} ({row.distance_a:.1f} to {row.distance_b:.1f} Å)."


def _partner(group: str, name: str, residue: str, atom: str) -> str:
    if group == "backbone":
        return f"the backbone {atom} of {name} {residue}"
    return f"the {group} of {name} {residue}" if group else f"{name} {residue}"


def side_chain(row: SideChain, names: Names) -> str:
    """How far a side chain swings, and about which bonds."""
    place = ""
    if row.pocket:
        place = f", in the pocket of {row.pocket},"
    elif row.buried:
        place = ", which is buried,"
    angles = ", ".join(f"χ{number} {row.chi_a[number - 1]}° to {row.chi_b[number - 1]}°" for number in row.turned_chi)
    return f"The side chain of {row.name} {row.residue}{place} swings {row.shift:.1f} Å ({angles})."


def interface(row: Interface, names: Names) -> str:
    """How large an interface is in each structure, and how many contacts change across it."""
    subject = _capitalised(" and ".join(map(_part, row.parts)))
    if row.kind == "chains":
        subject = f"Chains {row.parts[0]} and {row.parts[1]}"
    if row.area_a is None:
        text = f"{subject} touch with {row.residues_a} residues in {names[0]} and {row.residues_b} in {names[1]}"
    else:
        text = f"{subject} bury {row.area_a:.0f} Å² in {names[0]} and {row.area_b:.0f} Å² in {names[1]}"
    if row.lost and row.gained:
        return f"{text}; they lose {counted(row.lost, 'contact')} and gain {row.gained}."
    if row.lost:
        return f"{text}; they lose {counted(row.lost, 'contact')}."
    if row.gained:
        return f"{text}; they gain {counted(row.gained, 'contact')}."
    return f"{text}."


def mutation_site(row: MutationSite, names: Names) -> str:
    """What a mutated side chain loses and gains, and what changes around it."""
    events = []
    own = []
    for verb, change in (("loses", "lost"), ("gains", "gained")):
        if contacts := [(kind, partner) for how, kind, partner in row.own_contacts if how == change]:
            own.append(f"{verb} {_grouped(contacts)}")
    if own:
        events.append(f"the side chain {', and '.join(own)}")
    if row.turned:
        residues = [f"{name} {label}" for name, label in zip(row.turned_names, row.turned, strict=True)]
        verb = "changes its rotamer" if len(residues) == 1 else "change their rotamers"
        events.append(f"{enumerated(residues, MOST_NAMED)} {verb}")
    if count := len(row.contacts):
        events.append("1 other contact changes nearby" if count == 1 else f"{count} other contacts change nearby")
    if row.shift >= BACKBONE_MOVES:
        events.append(f"the backbone around it moves up to {row.shift:.1f} Å")
    still = "no contact, rotamer or backbone changes around it" if row.has_side_chains else "the backbone stays"
    chain, _, number = row.residue.rpartition(":")
    place = "" if chain == BLANK_CHAIN else f" in chain {chain}"
    return f"{row.a}{number}{row.b}{place}: {'; '.join(events) or still}."


def _grouped(contacts: list[tuple[str, str]]) -> str:
    """Contacts of one kind as one phrase: "hydrogen bonds with Ser A:4 and Thr A:7"."""
    partners = defaultdict(list)
    for kind, partner in contacts:
        partners[kind].append(partner)
    phrases = []
    for kind, others in partners.items():
        noun = kind
        if kind not in ("packing", "metal coordination"):
            noun = f"a {kind}" if len(others) == 1 else f"{kind}s"
        phrases.append(f"{noun} with {enumerated(others, 3)}")
    return ", ".join(phrases)


_SENTENCES: dict[type, Callable[[Any, Names], str]] = {
    Ligand: ligand,
    Contact: contact,
    SideChain: side_chain,
    Interface: interface,
    MutationSite: mutation_site,
}


def notes(paired: PairedAtoms) -> tuple[str, ...]:
    """What the models lack, and what therefore cannot be said about their chemistry."""
    for detail, lacks, limit in (
        ("Cα", "only Cα atoms", "contacts, areas and side chains are not compared"),
        ("backbone", "no side chains", "only the backbone's contacts are compared, and no areas or rotamers"),
    ):
        names = [name for name, side in zip(paired.names, paired.sides, strict=True) if side.detail == detail]
        if names:
            rough = any(side.bound and side.detail != "side chains" for side in paired.sides)
            note = f"{' and '.join(names)} {'has' if len(names) == 1 else 'have'} {lacks}, so {limit}"
            return (note + ("; pockets are estimates." if rough else "."),)
    found = []
    for name, side, other in zip(paired.names, paired.sides, paired.sides[::-1], strict=True):
        if side.is_bare and any(bound.kind in ("ligand", "ion") and bound.is_own for bound in other.bound):
            found.append(f"{name} has neither water nor ligands, so any that were bound may have been left out.")
    expected = NAMES[paired.sides[0].codes, CB:] != ""
    incomplete = int(np.sum((expected & ~paired.shared[:, CB:]).any(axis=1) & ~paired.is_mutated))
    if incomplete > INCOMPLETE_SHARE * len(paired):
        found.append(f"{incomplete} side chains lack atoms in a structure; only what both have is compared.")
    return tuple(found)
