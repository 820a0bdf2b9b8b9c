"""The unit cells of saved copies. A cell is written only where the symmetry mates that it gives are right."""

from __future__ import annotations

import gemmi
import numpy as np
from scipy.spatial import cKDTree

from ..base.geometry import Transform
from ..structure import Cell, Protein

CLASH = 2.5  # Å between Cα atoms; even those of a cis peptide are farther apart
MOST_CLASHES = 4  # a real crystal may have a few, in a loop that lies across a symmetry axis
UNMOVED = 0.001  # Å, the last decimal of a coordinate file
BOX_MARGIN = 50.0  # Å between a copy and its images; viewers look for mates within far less


def saved_cells(a: Protein, b: Protein, superposition: Transform) -> tuple[Cell | None, Cell | None]:
    """The cells of `a`, once superposed, and of `b`.

    PyMOL moves atoms by a file's SCALE records, so the two stay superposed there only if both have the same frame.
    Beside a `b` with a frame of its own, `a` therefore gets an empty box in that frame, which gives no mates.
    """
    cell_a, cell_b = _fitting_cell(a), _fitting_cell(b)
    frame = cell_b.placement if cell_b else None
    is_unmoved = np.abs(superposition.apply(a.ca) - a.ca).max() < UNMOVED
    if cell_a and is_unmoved and _are_alike(cell_a.placement, frame):
        return cell_a, cell_b
    if _are_alike(frame, None):
        return None, cell_b
    edge = float(np.ceil(np.linalg.norm(np.ptp(a.ca, axis=0)) + BOX_MARGIN))
    return Cell(edge, edge, edge, placement=frame), cell_b


def _fitting_cell(protein: Protein) -> Cell | None:
    """None for a structure that a viewer has moved, and where mates clash, as those of an assembly do."""
    cell = protein.cell
    if cell is None or not (protein.header.file or _are_alike(cell.placement, None)):
        return None
    images = np.concatenate([operator.apply(protein.ca) for operator in cell.operators])
    images -= cell.lattice_shift(images)
    own = cKDTree(protein.ca)
    with_images = cKDTree(images[: len(protein)]).count_neighbors(cKDTree(images), CLASH)
    clashing_pairs = (with_images - own.count_neighbors(own, CLASH)) / 2
    return cell if clashing_pairs <= MOST_CLASHES else None


def _are_alike(first: Transform | None, second: Transform | None) -> bool:
    """Whether two placements are the same. None stands for the standard frame."""
    matrices = [each.matrix if each else np.eye(4) for each in (first, second)]
    return np.allclose(matrices[0], matrices[1], atol=1e-4)


def gemmi_cell(cell: Cell) -> gemmi.UnitCell:
    """With SCALE records, where its frame is not the standard one."""
    if cell.placement is None or _are_alike(cell.placement, None):
        return gemmi.UnitCell(*cell.parameters)
    to_fractional = np.linalg.inv(cell.vectors.T)
    rows = np.column_stack([to_fractional, -to_fractional @ cell.placement.translation]).tolist()
    # gemmi takes such a frame only from a file.
    lines = ["CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f}".format(*cell.parameters)]
    lines += ["SCALE{}    {:10.7f}{:10.7f}{:10.7f}     {:10.5f}".format(n, *row) for n, row in enumerate(rows, start=1)]
    return gemmi.read_pdb_string("\n".join(lines)).cell
