"""What a picture writes on the structures: the findings of the headline, and the names in a close-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import palette
from .base.arrays import Floats, Ints
from .model.comparison import Comparison
from .model.findings import Finding
from .parts import finding_colors, has_core, headline_findings
from .segments import Segment

MOST_CALLOUTS = 3
SHORTEST_ARROW, CLEAR_ARROW = 2.0, 5.0  # Å on the screen
LIFT = 3.0  # Å towards the viewer, which takes an arrow out of the cartoons at its ends
LEADER_DIRECTIONS = 24
CLEARANCE = 4.0  # Å between a label and the nearest Cα atoms
LABEL_DISTANCE = 0.3  # of the picture's size; labels keep this far apart where a somewhat longer line allows it
LETTER_WIDTH = 0.016  # about, as a share of the picture's size
TYPICAL_PERCENTILE = 80  # of the depths and the shifts in a part that turns
MOST_RESIDUE_NAMES = 12  # more would hide a pocket


@dataclass(frozen=True, eq=False)
class Callout:
    """A finding's label and arrow. Positions are in the second structure's frame."""

    text: str
    color: int
    tail: Floats  # one of its residues, in the first structure
    tip: Floats  # and in the second
    has_arrow: bool
    point: Floats  # for the label, clear of the structures
    turning: Segment | None  # whose angle the label gives


def callouts(result: Comparison) -> list[Callout]:
    """For the view of the result. Where nothing changed, there is no arrow to make much of a shift."""
    findings = headline_findings(result)[:MOST_CALLOUTS]
    if not findings:
        return []
    first, colors = result.superposition.apply(result.ca_a), finding_colors(result)
    in_a, in_b = (
        protein.ca[np.isin(protein.chain, protein.chain[index]) & protein.selected]
        for protein, index in ((result.a, result.pairing.index_a), (result.b, result.pairing.index_b))
    )
    outline = np.vstack([result.superposition.apply(in_a), in_b])
    found: list[Callout] = []
    for finding in findings:
        pair = _typical(result, finding, first) if finding.gives_angle else _peak(result, finding, first)
        # Beside a helix or loop that leads, the axes of lesser turns would only distract.
        turning = _turning(result, finding) if not found or found[0].turning else None
        tail, tip = first[pair] + LIFT * result.view[2], result.ca_b[pair] + LIFT * result.view[2]
        # An arrow that is seen end-on is only a blot.
        seen, whole = np.linalg.norm(result.view[:2] @ (tip - tail)), np.linalg.norm(tip - tail)
        has_arrow = bool(
            result.changed and seen >= SHORTEST_ARROW and (not found or seen >= min(whole / 2, CLEAR_ARROW))
        )
        if not (finding.label or turning):  # format 2 has no labels
            continue
        text = f"{turning.rotation_deg:.0f}°" if turning and not finding.label else finding.label
        point = _clear_point(text, tail, outline, [each.point for each in found], result.view)
        found.append(Callout(text, colors.get(finding, palette.RIGID[0]), tail, tip, has_arrow, point, turning))
    return found


def _typical(result: Comparison, finding: Finding, first: Floats) -> int:
    """A pair at the front of a domain or ring that shows how it moves. Its peak may be hidden, or a loose end."""
    pairs = finding.indices
    depths = first[pairs] @ result.view[2]
    pairs = pairs[depths >= np.percentile(depths, TYPICAL_PERCENTILE)]
    shifts = np.linalg.norm((result.ca_b[pairs] - first[pairs]) @ result.view[:2].T, axis=1)
    return int(pairs[np.abs(shifts - np.percentile(shifts, TYPICAL_PERCENTILE)).argmin()])


def _peak(result: Comparison, finding: Finding, first: Floats) -> int:
    """The pair that the arrow starts from. Of several subunits, it is in one that faces the viewer."""
    pairs = finding.indices
    is_peak = result.labels_a[pairs] == finding.peak
    if not is_peak.any():
        return int(pairs[np.linalg.norm(result.ca_b[pairs] - first[pairs], axis=1).argmax()])
    if finding.subunits > 1:
        numbers = np.char.rpartition(result.labels_a[pairs], ":")[:, 2]
        is_peak = numbers == numbers[is_peak][0]
    peaks = pairs[is_peak]
    return int(peaks[np.argmax(first[peaks] @ result.view[2])])


def _turning(result: Comparison, finding: Finding) -> Segment | None:
    if not (finding.gives_angle and has_core(result)):
        return None
    return next((each for each in result.segments if each.name == finding.segment and each.axis), None)


def _clear_point(text: str, start: Floats, outline: Floats, taken: Sequence[Floats], view: Floats) -> Floats:
    """The nearest point, in the screen's plane, that lies outside the structures and apart from other labels."""
    angles = np.linspace(0, 2 * np.pi, LEADER_DIRECTIONS, endpoint=False)
    directions = np.outer(np.cos(angles), view[0]) + np.outer(np.sin(angles), view[1])
    along, across = (outline - start) @ directions.T, (outline - start) @ np.cross(view[2], directions).T
    lengths = np.where(np.abs(across) < 2 * CLEARANCE, along, 0).max(axis=0) + CLEARANCE
    points = start + lengths[:, None] * directions
    seen = outline @ view[:2].T
    size, middle = np.ptp(seen, axis=0).max(), (seen[:, 0].min() + seen[:, 0].max()) / 2
    # A label that reaches beyond the side of a square picture is pushed back over the structures.
    far_ends = points @ view[0] + np.cos(angles) * LETTER_WIDTH * size * len(text)
    lengths = lengths + np.maximum(np.abs(far_ends - middle) - size / 2, 0)
    wanted = LABEL_DISTANCE * size
    for other in taken:
        lengths = lengths + 2 * np.maximum(wanted - np.linalg.norm((points - other) @ view[:2].T, axis=1), 0)
    return points[lengths.argmin()]


class AtomName(NamedTuple):
    """The name of a residue or ligand, at one of its atoms."""

    side: int  # 0 for the first structure, 1 for the second
    row: int
    text: str


def close_up_names(
    result: Comparison, sticks: Sequence[Sequence[int]], dashes: Sequence[Sequence[tuple[int, int, float]]]
) -> list[AtomName]:
    """The ligands and residues among each structure's `sticks`, once each; of many, those with a dash or a shift."""
    ligands: dict[str, AtomName] = {}
    residues: dict[tuple[str, int], AtomName] = {}
    with_dash = set()
    for side, (protein, index) in enumerate(((result.a, result.pairing.index_a), (result.b, result.pairing.index_b))):
        rows = np.array(sticks[side], dtype=int)
        of_ligands = set(rows[protein.residue_of_atom[rows] < 0].tolist())
        for ligand in result.bound_ligands if of_ligands else ():
            if own := sorted(of_ligands.intersection(ligand.rows_b if side else ligand.rows_a)):
                row = _central(protein.atoms.xyz, np.array(own))
                ligands.setdefault(ligand.name, AtomName(side, row, ligand.name))
        dashed = protein.residue_of_atom[[row for dash in dashes[side] for row in dash[:2]]]
        for pair in np.flatnonzero(np.isin(index, protein.residue_of_atom[rows])).tolist():
            key = protein.keys[index[pair]]
            row = _central(protein.atoms.xyz, rows[protein.residue_of_atom[rows] == index[pair]])
            # A mutated residue is named in both structures.
            text = f"{key.name.capitalize()}{key.number}{key.insertion}"
            residues.setdefault((key.name, pair), AtomName(side, row, text))
            if index[pair] in dashed:
                with_dash.add(pair)
    first = sorted(residues, key=lambda key: (key[1] not in with_dash, -result.displacement[key[1]]))
    return [*ligands.values(), *(residues[key] for key in first[:MOST_RESIDUE_NAMES])]


def _central(xyz: Floats, rows: Ints) -> int:
    return int(rows[np.linalg.norm(xyz[rows] - xyz[rows].mean(axis=0), axis=1).argmin()])
