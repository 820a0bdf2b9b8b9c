"""Which ligands are bound in which structure, how far they moved, and whether their pockets open or close."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..base.arrays import Floats, Ints, run_starts
from ..base.geometry import rms_distance, superpose
from ..base.neighbours import nearest_distances
from .graphs import closest_match
from .identity import has_code
from .molecules import POLYMERS, Molecule
from .paired import PairedAtoms
from .residues import CA
from .rows import Ligand
from .sites import KINDS, Bound, Site

LINING_RESIDUES = 2  # a segment with fewer only brushes the ligand, unless the pocket is as small as an ion's
SMALL_POCKET = 8  # residues
UNBONDED = 2.8  # Å; a closer atom may be bonded in a poor model
# A strand bends if two parts of so many nucleotides turn against each other by so much, and change its shape so much.
SHORTEST_ARM = 4  # fewer are a frayed end
LEAST_BEND = 15.0  # degrees
LEAST_DEFORMATION = 1.0  # Å RMSD
HINGES_TRIED = 40  # along a long strand
# A pocket opens or closes if its exposed area changes by both of these. Side chains alone change it by less.
POCKET_CHANGE_SHARE = 0.12
POCKET_CHANGE_AREA = 40.0  # Å²


def find_ligands(paired: PairedAtoms) -> tuple[Ligand, ...]:
    """Every molecule bound to the paired residues: those of one structure first, the largest first, buffer last."""

    def rank(site: Site) -> tuple:
        tier = max(KINDS.index(site.kind), KINDS.index("modification"))  # the kinds up to that one rank alike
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
    change = "unchanged"
    if abs(after - before) >= max(POCKET_CHANGE_AREA, POCKET_CHANGE_SHARE * max(before, after)):
        change = "opens" if after > before else "closes"
    return replace(ligand, area_a=round(before, 1), area_b=round(after, 1), pocket_change=change)


def _row(paired: PairedAtoms, site: Site) -> Ligand:
    first, pocket = site.present[0], site.pocket
    counts = Counter(paired.segment[pocket].tolist()).most_common()
    least = LINING_RESIDUES if len(pocket) > SMALL_POCKET else 1
    rows_a, rows_b = (
        side.atoms_of(pocket) + _rows([own] if own else site.replacements)
        for side, own in zip(paired.sides, (site.a, site.b), strict=True)
    )
    pocket_a, pocket_b = (
        tuple(paired.labels[pair] for pair in sorted(own.pocket)) if own else () for own in (site.a, site.b)
    )
    return Ligand(
        name=first.molecule.name,
        label=first.molecule.label,
        kind=site.kind,
        found_in="both" if site.a and site.b else "a" if site.a else "b",
        covalent=any(bound.attached is not None for bound in site.present),
        pocket=tuple(paired.labels[pair] for pair in pocket),
        pocket_a=pocket_a,
        pocket_b=pocket_b,
        segments=tuple(paired.segments[index].name for index, count in counts if count >= min(least, counts[0][1])),
        composition=first.molecule.composition,
        nearest=tuple(paired.residue(pair) for pair in _nearest(paired, site)),
        **_attachment(paired, site),
        **(_in_both(paired, site) if site.a and site.b else _in_one(paired, site)),
        indices=tuple(pocket),
        rows_a=rows_a,
        rows_b=rows_b,
    )


def _rows(bound: Sequence[Bound]) -> tuple[int, ...]:
    return tuple(row for each in bound for row in each.molecule.rows.tolist())


def _attachment(paired: PairedAtoms, site: Site) -> dict[str, Any]:
    """The fields of a row that say which residue holds the molecule, and in which structure."""
    pair = next((bound.attached for bound in site.present if bound.attached is not None), None)
    if pair is None:
        return {}
    found_in = []
    for letter, side, bound in zip("ab", paired.sides, (site.a, site.b), strict=True):
        if bound is None:
            continue
        xyz = side.xyz[pair, side.rows[pair] >= 0]
        is_free = paired.has_side_chains and nearest_distances(bound.molecule.xyz, xyz).min() > UNBONDED
        if not is_free or side.protein.lacks_side_chain_atoms[side.index[pair]]:
            found_in.append(letter)
    return {"attached": paired.residue(pair), "attached_in": found_in[0] if len(found_in) == 1 else "both"}


def _in_one(paired: PairedAtoms, site: Site) -> dict[str, Any]:
    """The fields of a row for a molecule that the other structure lacks."""
    molecule = site.present[0].molecule
    elsewhere = [bound.molecule for bound in paired.sides[1 if site.a else 0].bound]
    namesakes = {other.composition for other in elsewhere if other.name == molecule.name}
    fields: dict[str, Any] = {"has_namesake": bool(namesakes) and not has_code(molecule)}
    others = [bound.molecule for bound in site.replacements if bound.kind != "buffer" or site.kind == "buffer"]
    if not others:
        return fields
    other = max(others, key=lambda each: len(each.rows))
    fields["in_its_place"] = tuple(dict.fromkeys(each.name for each in others))
    fields["other_name"] = other.name
    fields["other_composition"] = other.composition
    first, second = (molecule, other) if site.a else (other, molecule)
    if _may_be_unresolved(first, second) and closest_match(first.graph, second.graph, first.xyz):
        fields |= {"extra_atoms": len(second.rows) - len(first.rows), "is_doubtful": True}
    return fields


def _may_be_unresolved(first: Molecule, second: Molecule) -> bool:
    """Whether two molecules differ in size, and neither codes nor occupancies tell if they are one compound."""
    if first.kind in POLYMERS or second.kind in POLYMERS or (has_code(first) and has_code(second)):
        return False
    return (
        len(first.rows) != len(second.rows)
        and len(first.rows) + first.unoccupied != len(second.rows) + second.unoccupied
    )


def _in_both(paired: PairedAtoms, site: Site) -> dict[str, Any]:
    """The fields of a row that compare the two copies of a molecule."""
    assert site.match is not None and site.fit is not None
    first, second = (bound.molecule for bound in site.present)
    fields: dict[str, Any] = {
        "other_name": second.name if second.name != first.name else None,
        "other_composition": second.composition,
        "extra_atoms": len(second.rows) - len(first.rows),
        "is_doubtful": site.kind == "ligand" and _may_be_unresolved(first, second),
        "trades_places": site.trades_places,
    }
    own, other = site.match
    if site.trades_places or not len(own) or _is_shared(paired, first, second):
        return fields
    start, end = first.xyz[own], second.xyz[other]
    fields["shift"] = round(rms_distance(paired.superposition.apply(start), end), 2)
    fields["shift_in_pocket"] = round(rms_distance(site.fit.apply(start), end), 2)
    if first.kind == second.kind == "nucleic acid":
        fields["is_reversed"] = site.is_reversed
        if not site.is_reversed:
            facing = set(zip(first.positions[own].tolist(), second.positions[other].tolist(), strict=True))
            fields["substitutions"] = sum(first.sequence[one] != second.sequence[two] for one, two in facing)
        fields |= _strand_motion(site.fit.apply(start), end, np.flatnonzero(run_starts(first.positions[own])))
    return fields


def _is_shared(paired: PairedAtoms, first: Molecule, second: Molecule) -> bool:
    """Whether two chains of one structure hold the very same molecule, which cannot move or bend against itself."""
    a, b = paired.sides
    return (
        np.array_equal(first.rows, second.rows)
        and not np.array_equal(a.index, b.index)
        and np.array_equal(a.protein.atoms.xyz, b.protein.atoms.xyz)
    )


def _strand_motion(start: Floats, end: Floats, nucleotides: Ints) -> dict[str, Any]:
    """How far a strand moves, and how far it turns or bends. `nucleotides` are the positions of their first atoms."""
    sizes = np.diff(nucleotides, append=len(start))
    shifts = np.linalg.norm(np.add.reduceat(end - start, nucleotides), axis=1) / sizes
    whole = superpose(start, end)
    fields = {"largest_shift": round(float(shifts.max()), 2), "turn": round(whole.angle_deg, 1)}
    if len(nucleotides) < 2 * SHORTEST_ARM or rms_distance(whole.apply(start), end) < LEAST_DEFORMATION:
        return fields
    bends = []
    for at in range(SHORTEST_ARM, len(nucleotides) - SHORTEST_ARM + 1, 1 + len(nucleotides) // HINGES_TRIED):
        hinge = nucleotides[at]
        before, after = superpose(start[:hinge], end[:hinge]), superpose(start[hinge:], end[hinge:])
        fitted = np.concatenate([before.apply(start[:hinge]), after.apply(start[hinge:])])
        bends.append((rms_distance(fitted, end), before.inverse().then(after).angle_deg))
    left, angle = min(bends)
    # A base that flips out also deforms a strand, but two rigid arms do not explain that.
    if angle >= LEAST_BEND and left <= rms_distance(whole.apply(start), end) * 2 / 3:
        fields["bend"] = round(angle, 1)
    return fields


def _nearest(paired: PairedAtoms, site: Site, count: int = 3) -> list[int]:
    """The residues of the pocket that come closest to the molecule, in the order of the chain."""
    bound = max(site.present, key=lambda bound: len(bound.pocket))
    pocket = np.array(sorted(bound.pocket))
    side = paired.sides[1 if bound is site.b else 0]
    xyz = side.xyz[pocket]
    xyz = np.where(np.isnan(xyz), xyz[:, CA, None], xyz)  # Cα stands in for absent atoms
    gaps = nearest_distances(xyz, bound.molecule.xyz).min(axis=1)
    return sorted(pocket[np.argsort(gaps, kind="stable")[:count]].tolist())
