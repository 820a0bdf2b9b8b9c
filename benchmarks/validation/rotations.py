"""The segment finder's rotations beside the labelled ones."""

from pathlib import Path

import numpy as np

from melo_core.geometry import Transform, rmsd, superpose

from .. import markdown
from .motions import motions


def _turn(one: Transform, other: Transform) -> float:
    return one.inverse().then(other).angle_deg


def section(figures: Path) -> str:
    names, rows, angles, misfits = [], [], [], []
    for motion in motions():
        result = motion.result
        for part in motion.parts:
            sides = (motion.fixed, part.residues)
            counts = [np.bincount(result.segment_of[side]) for side in sides]
            fitted = _turn(*(superpose(result.ca_a[side], result.ca_b[side]) for side in sides))
            found = _turn(*(result.segments[count.argmax()].fit for count in counts))
            names.append(f"{motion.name}:{part.ranges}")
            angles.append((part.rotation_deg, fitted, found))
            misfits.append(rmsd(result.ca_a[part.residues], result.ca_b[part.residues]))
            shares = (f"{count.max() / count.sum():.0%}" for count in counts)
            rows.append([names[-1], f"{part.rotation_deg:.0f}°", f"{fitted:.1f}°", f"{found:.1f}°", *shares])
    labelled, fitted, found = np.array(angles).T
    odd = np.argmax(abs(fitted - labelled))
    still = [motion.result for motion in motions() if not motion.parts]
    spurious = sum(segment.kind == "rigid" for result in still for segment in result.segments)
    header = ["Moving part", "Label", "Least squares", "Segments", "Fixed in one segment", "Moving in one segment"]
    return f"""## Rotations

"Least squares" fits exactly the labelled residues. "Segments" is the turn between the two segments that hold most
of the fixed and of the moving residues. The finder's constants were chosen with these pairs in view, so this is
not an independent test.

{markdown.table(header, rows)}

The segments are within {abs(found - labelled).max():.1f}° of the labels and {abs(found - fitted).max():.1f}° of least
squares. In the {len(still)} pairs without motion they have {spurious or "no"} moving rigid parts. The label furthest
from least squares is that of {names[odd]}, {labelled[odd]:.0f}° against {fitted[odd]:.1f}°. That part fits itself
to {misfits[odd]:.1f} Å RMSD, and the less rigid a part is, the more its angle depends on the residues chosen."""
