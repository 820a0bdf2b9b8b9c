"""Which ligands are bound in which structure, how far they moved, and whether their pockets open or close."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints
from ..geometry import Transform, distances
from .molecules import Molecule
from .paired import PairedAtoms
from .residues import CA
from .rows import Ligand, listed, part_name
from .sites import KINDS, Bound, Site, local_fit

LINING_RESIDUES = 2  # a segment with fewer only brushes the ligand, unless the pocket is as small as an ion's
SMALL_POCKET = 8  # residues
MOVED = 1.0  # Å; beyond the coordinate error of a ligand
LARGEST_ASSIGNMENT = 200  # atoms; larger molecules are polymers, whose atoms are matched by name
# A pocket opens or closes if its exposed area changes by both of these. Side chains alone change it by less.
POCKET_CHANGE_SHARE = 0.12
POCKET_CHANGE_AREA = 40.0  # Å²


def find_ligands(paired: PairedAtoms) -> tuple[Ligand, ...]:
    """Every molecule bound to the paired residues: those of one structure first, the largest first, buffer last."""

    def rank(site: Site) -> tuple:
        tier = max(KINDS.index(site.kind) - KINDS.index("modification"), 0)
        return tier, len(site.present), -len(site.pocket)

    return tuple(_row(paired, site) for site in sorted(paired.sites, key=rank))


def measure_pockets(paired: PairedAtoms, ligands: Sequence[Ligand]) -> tuple[Ligand, ...]:
    """The ligands with the exposed area of their pockets in both structures, where both have side chains."""
    if not paired.has_side_chains:
        return tuple(ligands)
    return tuple(_with_areas(paired, ligand) for ligand in ligands)


def _with_areas(paired: PairedAtoms, ligand: Ligand) -> Ligand:
    if ligand.pocket_change:
        return ligand
    before, after = (float(areas[list(ligand.indices)].sum()) for areas in paired.areas)
    change, text = "unchanged", ligand.text
    if abs(after - before) >= max(POCKET_CHANGE_AREA, POCKET_CHANGE_SHARE * max(before, after)):
        change = "opens" if after > before else "closes"
    if change != "unchanged" and ligand.kind not in ("buffer", "glycan", "modification"):
        text = f"{text[:-1]}; its pocket {change} ({before:.0f} to {after:.0f} Å² exposed)."
    return replace(ligand, area_a=round(before, 1), area_b=round(after, 1), pocket_change=change, text=text)


def _row(paired: PairedAtoms, site: Site) -> Ligand:
    first, pocket = site.present[0], site.pocket
    shift, shift_in_pocket = _shifts(paired, site.a, site.b) if site.a and site.b else (None, None)
    counts = Counter(paired.segment[pocket].tolist()).most_common()
    least = LINING_RESIDUES if len(pocket) > SMALL_POCKET else 1
    rows_a, rows_b = (
        side.atoms_of(pocket) + tuple(row for each in ([own] if own else site.rivals) for row in _rows(each))
        for side, own in zip(paired.sides, (site.a, site.b), strict=True)
    )
    pocket_a, pocket_b = (
        tuple(paired.labels[pair] for pair in sorted(own.pocket)) if own else () for own in (site.a, site.b)
    )
    rivals = [rival.molecule.name for rival in site.rivals if rival.kind != "buffer" or site.kind == "buffer"]
    row = Ligand(
        name=first.molecule.name,
        label=first.molecule.label,
        kind=site.kind,
        found_in="both" if site.a and site.b else "a" if site.a else "b",
        covalent=any(bound.attached is not None for bound in site.present),
        pocket=tuple(paired.labels[pair] for pair in pocket),
        pocket_a=pocket_a,
        pocket_b=pocket_b,
        segments=tuple(paired.segments[index].name for index, count in counts if count >= min(least, counts[0][1])),
        shift=shift,
        shift_in_pocket=shift_in_pocket,
        replaces=listed(list(dict.fromkeys(rivals))) or None,
        text="",
        indices=tuple(pocket),
        rows_a=rows_a,
        rows_b=rows_b,
    )
    return replace(row, text=_sentence(paired, site, row))


def _rows(bound: Bound) -> list[int]:
    return bound.molecule.rows.tolist()


def _shifts(paired: PairedAtoms, first: Bound, second: Bound) -> tuple[float | None, float | None]:
    """How far the molecule moved against the core, and against its own surroundings."""
    own, other = placed_alike(paired, first, second)
    if not len(own):
        return None, None
    start, end = first.molecule.xyz[own], second.molecule.xyz[other]
    return _rms(paired.superposition.apply(start), end), _rms(_pocket_fit(paired, first, second).apply(start), end)


def _pocket_fit(paired: PairedAtoms, first: Bound, second: Bound) -> Transform:
    return local_fit(first, second, *(side.xyz[:, CA] for side in paired.sides)) or paired.superposition


def _rms(start: Floats, end: Floats) -> float:
    return round(float(np.sqrt(np.mean(distances(start, end) ** 2))), 2)


def placed_alike(paired: PairedAtoms, in_a: Bound, in_b: Bound) -> tuple[Ints, Ints]:
    """Positions of the same atoms in two copies of a molecule. Names cannot tell for equivalent atoms; places can."""
    first, second = in_a.molecule, in_b.molecule
    if max(len(first.rows), len(second.rows)) > LARGEST_ASSIGNMENT:
        return named_alike(paired, first, second)
    from scipy.optimize import linear_sum_assignment  # slow to load, and needed only with a ligand in both

    costs = cdist(_pocket_fit(paired, in_a, in_b).apply(first.xyz), second.xyz, "sqeuclidean")
    is_alike = first.elements[:, None] == second.elements
    own, other = linear_sum_assignment(np.where(is_alike, costs, costs.sum() + 1))
    return own[is_alike[own, other]], other[is_alike[own, other]]


def named_alike(paired: PairedAtoms, first: Molecule, second: Molecule) -> tuple[Ints, Ints]:
    """Positions of the atoms that have the same name in two copies of a molecule.

    Residues are told apart by their numbers, shifted by the offset under which most atoms find their match.
    """
    codes: dict[tuple[str, str], int] = {}
    numbers, kinds = [], []
    for atoms, rows in ((paired.a.atoms, first.rows), (paired.b.atoms, second.rows)):
        names = zip(atoms.residue_name[rows].tolist(), atoms.name[rows].tolist(), strict=True)
        kinds.append([codes.setdefault((residue[:3], name.replace("*", "'")), len(codes)) for residue, name in names])
        numbers.append(atoms.number[rows])
    own, other = (number * len(codes) + kind for number, kind in zip(numbers, kinds, strict=True))
    offsets = dict.fromkeys([0, numbers[1][0] - numbers[0][0], numbers[1][-1] - numbers[0][-1]])
    found = (np.intersect1d(own + offset * len(codes), other, return_indices=True)[1:] for offset in offsets)
    return max(found, key=lambda positions: len(positions[0]))


def _sentence(paired: PairedAtoms, site: Site, row: Ligand) -> str:
    name = f"{row.name} ({row.label})"
    if row.kind in ("buffer", "glycan"):
        name = f"{row.kind.title()} {name}"
    elif row.kind == "peptide":
        name = f"Peptide {row.label}"
    attached = next((bound.attached for bound in site.present if bound.attached is not None), None)
    if attached is not None and row.kind == "modification":
        place = f"{paired.residue(attached)} is modified to {row.name}"
    elif attached is not None:
        place = f"{name} is attached to {paired.residue(attached)}"
    elif len(row.segments) > 1:
        parts = sorted(row.segments, key=lambda segment: (segment == "core", segment[0] != "S", len(segment), segment))
        place = f"{name} binds between {listed([part_name(part) for part in parts])}"
    else:
        place = f"{name} binds at {listed([paired.residue(pair) for pair in _nearest(paired, site)], most=99)}"
    if row.found_in != "both":
        own, other = paired.names if site.a else paired.names[::-1]
        return f"{place} in {own} only" + (f", where {other} has {row.replaces}." if row.replaces else ".")
    shift, in_pocket = row.shift or 0.0, row.shift_in_pocket or 0.0
    if max(shift, in_pocket) < MOVED or row.kind in ("glycan", "modification"):
        return f"{place} in both structures."
    if in_pocket < MOVED:
        return f"{place} in both structures, and is carried {shift:.1f} Å by the residues around it."
    return f"{place} in both structures, and shifts {in_pocket:.1f} Å among the residues around it."


def _nearest(paired: PairedAtoms, site: Site, count: int = 3) -> list[int]:
    """The residues of the pocket that come closest to the molecule, in the order of the chain."""
    bound = max(site.present, key=lambda bound: len(bound.pocket))
    pocket = np.array(sorted(bound.pocket))
    xyz = paired.sides[bound is site.b].xyz[pocket]
    gaps = cKDTree(bound.molecule.xyz).query(np.where(np.isnan(xyz), xyz[:, CA, None], xyz))[0].min(axis=1)
    return sorted(pocket[np.argsort(gaps, kind="stable")[:count]].tolist())
