"""Whether two molecules are the same compound, and which of their atoms are the same.

The graph decides. Names count only where it cannot: a smaller graph may be another compound, or the same one with
unresolved atoms.
"""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints
from ..base.geometry import distances
from .graphs import Graph, Match, broken_bonds, closest_match, differ_in_shape, keeps_bonds
from .molecules import POLYMERS, Molecule

# Names that stand for any compound: those that the wwPDB reserves for that, and those of docking programs, predictors
# and force fields. No code of the wwPDB has four letters.
_PLACEHOLDER = re.compile(r"LIG.*|UN[KL]|MOL|DRG|INH|XXX|LG\d|L?\d\d|~.*|[^-]{4}")
FEW_ATOMS = 0.1  # of a molecule; ADP lacks 13% of ATP, and benzene 14% of toluene
FALSE_BONDS = 0.1  # of a molecule's bonds; a poor model has atoms in bonding distance that are not bonded
LEAST_OVERLAP = 0.5  # of the shorter of two polymers; each may have other ends resolved
LEAST_IDENTITY = {"peptide": 1.0, "nucleic acid": 0.8}  # a strand with a few other bases can still be seen to bend
ANALOGUE_OF = dict.fromkeys(["GNP", "GCP", "GSP"], "GTP") | dict.fromkeys(["ANP", "ACP", "AGS"], "ATP")


def same_atoms(first: Molecule, second: Molecule, placed: Floats) -> Match | None:
    """The atoms that two copies of one compound share, paired for the least RMSD; None for two compounds.

    `placed` are the positions of the first molecule's atoms in the frame of the second.
    """
    if first.kind == second.kind and first.kind in POLYMERS:
        return _same_residues(first, second, placed)
    match = closest_match(first.graph, second.graph, placed)
    if match is None:
        return _despite_faults(first, second, placed)
    if len(first.rows) != len(second.rows):
        return match if _is_unresolved(*sorted((first, second), key=lambda each: len(each.rows))) else None
    # Glucose and galactose have one graph. Without two codes, another shape is as likely a predictor's error.
    if first.name != second.name and has_code(first) and has_code(second):
        return None if differ_in_shape(first.graph, second.graph, *match) else match
    return match


def has_code(molecule: Molecule) -> bool:
    """Whether its name stands for one compound, as ATP does and LIG does not."""
    return not _PLACEHOLDER.fullmatch(molecule.name.upper())


def _is_unresolved(part: Molecule, whole: Molecule) -> bool:
    """Whether a molecule whose graph is part of another's is that compound, modelled without some atoms."""
    lacking = len(whole.rows) - len(part.rows)
    if lacking == part.unoccupied - whole.unoccupied:
        return True
    if has_code(part) and has_code(whole):
        return part.name == whole.name
    own, other = same_names(part, whole)
    if len(own) == len(part.rows) and keeps_bonds(part.graph, whole.graph, own, other):
        return lacking <= FEW_ATOMS * len(whole.rows) or _skips_numbers(part, whole)
    # One program names the atoms of one compound in one way.
    return part.name != whole.name and lacking <= FEW_ATOMS * len(whole.rows)


def _skips_numbers(part: Molecule, whole: Molecule) -> bool:
    """Whether it lacks an atom such as C7 although it has C8. A whole compound is numbered without gaps."""

    def numbered(molecule: Molecule) -> set[tuple[str, int]]:
        found = [re.fullmatch(r"([A-Za-z]+)(\d+)", name) for name in molecule.atom_names.tolist()]
        return {(each[1], int(each[2])) for each in found if each}

    highest = dict(sorted(numbered(part)))
    return any(number < highest.get(element, 0) for element, number in numbered(whole) - numbered(part))


def _despite_faults(first: Molecule, second: Molecule, placed: Floats) -> Match | None:
    """Two copies that are named alike, although each lacks other atoms or one has impossible geometry."""
    if first.name != second.name:
        return None
    own, other = same_names(first, second)
    if len(own) <= LEAST_OVERLAP * min(len(first.rows), len(second.rows)):
        return None
    if not has_code(first) and not len(own) == len(first.rows) == len(second.rows):
        return None
    if not (first.graph.is_sound and second.graph.is_sound):
        return _closest_among(first, second, placed, own, other)
    if np.any(_lacks_neighbour(first.graph, own) & _lacks_neighbour(second.graph, other)):
        return None  # each has another group in the same place
    broken = broken_bonds(first.graph, second.graph, own, other), broken_bonds(second.graph, first.graph, other, own)
    if min(broken) > 0 or max(broken) > FALSE_BONDS * len(own):
        return None  # isomers each have a bond that the other lacks
    return _closest_among(first, second, placed, own, other)


def _lacks_neighbour(graph: Graph, atoms: Ints) -> Bools:
    """For each of some atoms, whether it is bonded to one that is not among them."""
    among = set(atoms.tolist())
    return np.array([not graph.neighbours[atom] <= among for atom in atoms.tolist()])


def _closest_among(first: Molecule, second: Molecule, placed: Floats, own: Ints, other: Ints) -> Match:
    """The same matched atoms, with equivalent ones exchanged where that brings them closer."""
    match = closest_match(first.graph.take(own), second.graph.take(other), placed[own])
    return (own, other) if match is None else (own[match[0]], other[match[1]])


def same_names(first: Molecule, second: Molecule) -> Match:
    """The atoms of the same name, with the residues laid side by side in the way that matches most."""
    return max(
        (_same_names_at(first, second, offset) for offset in _offsets(first, second)), key=lambda match: len(match[0])
    )


def _offsets(first: Molecule, second: Molecule) -> list[int]:
    """What to add to the first molecule's `positions` to match its start, its end or its numbering to the second's."""
    return list(dict.fromkeys([0, int(second.positions[-1] - first.positions[-1]), first.start - second.start]))


def _same_names_at(first: Molecule, second: Molecule, offset: int) -> Match:
    def atoms(molecule: Molecule, offset: int) -> dict[tuple[int, str, str], int]:
        columns = (molecule.positions + offset).tolist(), molecule.atom_names.tolist(), molecule.elements.tolist()
        return {key: atom for atom, key in enumerate(zip(*columns, strict=True))}

    own, other = atoms(first, offset), atoms(second, 0)
    pairs = np.array([(atom, other[key]) for key, atom in own.items() if key in other], dtype=int).reshape(-1, 2)
    return pairs[:, 0], pairs[:, 1]


def _same_residues(first: Molecule, second: Molecule, placed: Floats) -> Match | None:
    """Polymers go by their sequences: to the graph, Ala is a Phe with an unresolved ring."""
    if first.name != second.name:
        return None
    offsets = dict.fromkeys([*_offsets(first, second), *_offsets_by_place(first, second, placed)])
    matches = [_same_names_at(first, second, offset) for offset in offsets if _sequences_agree(first, second, offset)]
    matches = [(own, other) for own, other in matches if len(own)]
    if not matches:
        return None
    own, other = min(matches, key=lambda match: np.median(distances(placed[match[0]], second.xyz[match[1]])))
    return _closest_among(first, second, placed, own, other) if first.kind == "peptide" else (own, other)


def same_places(first: Molecule, second: Molecule, placed: Floats) -> Match:
    """The atoms of the same name in the residues of two polymers that lie on each other, whatever their sequences."""
    return _same_names_at(first, second, _offsets_by_place(first, second, placed)[0])


def _offsets_by_place(first: Molecule, second: Molecule, placed: Floats) -> list[int]:
    """The offsets that lay most atoms of the first polymer on their nearest in the second, the best first."""
    nearest = cKDTree(second.xyz).query(placed)[1]
    return [offset for offset, _ in Counter((second.positions[nearest] - first.positions).tolist()).most_common(3)]


def _sequences_agree(first: Molecule, second: Molecule, offset: int) -> bool:
    shared = [position for position in first.sequence if position + offset in second.sequence]
    same = sum(first.sequence[position] == second.sequence[position + offset] for position in shared)
    is_enough = len(shared) > LEAST_OVERLAP * min(len(first.sequence), len(second.sequence))
    return is_enough and same >= LEAST_IDENTITY[first.kind] * len(shared)
