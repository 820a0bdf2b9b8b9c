"""Undoes the wrapping of a structure into a periodic box, for files, viewers and trajectories alike.

Bonds make a molecule whole, contacts keep a complex together, and what already touches is never moved. A cell is a box
if bonds cross it, or if it has the room of one. Where the box is missing, or a fit has turned the atoms against it,
cut bonds give its edges; what they leave in doubt is refused. Lengths are in Å.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from ..base.arrays import Bools, Floats, Ints, run_starts
from ..base.errors import MeloError
from ..base.geometry import distances, superpose
from ..base.lazy import lazy
from .atoms import AtomTable
from .box_estimate import SMALLEST_BOX, estimate_box, explains, measure_jumps
from .chains import CA_STEP_LIMIT, ROUGH_BOND_LIMIT, ROUGH_STEP_LIMIT, STRICT_BOND_LIMIT, are_bonded
from .checks import RESIDUE_REACH
from .models import CLASH_DISTANCE, CONTACT_DISTANCE
from .names import WATER_NAMES, parent_letter
from .residues import HeavyAtoms
from .symmetry import Cell

SMALLEST_CELL = 20.0  # in a smaller one, a gap in a chain could look like a bond to the next image
RESIDUE_RADIUS = 12.0  # from Cα, for an atom that the box has cut off; a lysine with its cofactor stays within it
LIGAND_REACH = 8.0  # from a Cα, for an atom of a ligand that touches the protein
LEAST_CONTACTS = 10  # pairs of Cα atoms in an interface; with fewer, an image only grazes
MOST_CLASHES = 2  # pairs of Cα atoms, in a real interface
IN_PLACE = 15.0  # that a molecule may lie from its place in another structure, and still be in the same image
NOISE = 3.0  # by which the subunits of a complex shift in any simulation
KEPT_CONTACTS = 0.75  # of an interface, after a real slide of a few Å
LENGTH_TOLERANCE = 0.1  # of the shift that a turned box would explain away; a real shift meets it one time in ten
ADVICE = "make the molecules whole across the periodic box before any fit, or save them with their box"

_NEIGHBOURS = np.array([image for image in product((-1, 0, 1), repeat=3) if any(image)])


@dataclass(frozen=True, eq=False)
class Topology:
    """Which rows of a table of atoms belong together. It holds for every frame of these atoms."""

    atoms: AtomTable
    residue_of_atom: Ints  # -1 for an atom that is no part of an amino acid
    backbone_rows: Ints  # (residues, 4): N, CA, C, O; -1 for a missing atom
    reach: Floats  # (residues - 1,): how far the next Cα can lie, by the numbering; infinite in another chain

    @classmethod
    def of(cls, atoms: AtomTable, heavy: HeavyAtoms, residue_of_atom: Ints) -> Topology:
        index = heavy.backbone_index(residue_of_atom.max(initial=-1) + 1)
        rows = np.append(heavy.row, -1)[index]
        is_kept = rows[:, 1] >= 0
        lone = np.flatnonzero(is_kept & (rows[:, 0] < 0))  # the Cα of a trace, or a calcium ion
        is_kept[lone] = [bool(parent_letter(name)) for name in atoms.residue_name[rows[lone, 1]].tolist()]
        new_index = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, -1), -1)
        ca_rows = rows[is_kept, 1]
        reach = CA_STEP_LIMIT * np.maximum(np.diff(atoms.number[ca_rows]), 1)
        starts_chain = run_starts(atoms.model[ca_rows], atoms.chain[ca_rows], atoms.segment[ca_rows])
        is_copy = ~run_starts(atoms.number[ca_rows], atoms.insertion[ca_rows])  # some files list copies side by side
        reach[starts_chain[1:] | is_copy[1:] | is_copy[:-1]] = np.inf
        return cls(atoms, new_index[residue_of_atom], rows[is_kept], reach)

    @property
    def ca_rows(self) -> Ints:
        return self.backbone_rows[:, 1]

    @lazy
    def protein_rows(self) -> Ints:
        return np.flatnonzero(self.residue_of_atom >= 0)

    @lazy
    def own_ca_rows(self) -> Ints:
        """For each of `protein_rows`, the row of its Cα."""
        return self.ca_rows[self.residue_of_atom[self.protein_rows]]

    @lazy
    def ligand_rows(self) -> Ints:
        """All that is neither protein nor water."""
        rows = np.flatnonzero((self.residue_of_atom < 0) & np.isfinite(self.atoms.xyz).all(axis=1))
        return rows[~np.isin(self.atoms.residue_name[rows], list(WATER_NAMES))]

    def backbone(self, xyz: Floats) -> Floats:
        """(residues, 4, 3) positions; NaN for a missing atom."""
        positions = xyz.take(self.backbone_rows, axis=0)
        positions[self.backbone_rows < 0] = np.nan
        return positions

    def offsets(self, xyz: Floats) -> Floats:
        """For each of `protein_rows`, the vector from its Cα."""
        return xyz.take(self.protein_rows, axis=0) - xyz.take(self.own_ca_rows, axis=0)

    def shifted(self, xyz: Floats, shifts: Floats) -> Floats:
        """The positions with each residue moved back by its row of `shifts`."""
        if not shifts.any():
            return xyz
        return xyz - np.vstack([shifts, np.zeros(3)]).take(self.residue_of_atom, axis=0)


def make_whole(
    name: str,
    topology: Topology,
    xyz: Floats,
    cell: Cell | None,
    guide: Floats | None = None,
    *,
    is_frame: bool = False,
    with_ligands: bool = True,
) -> Floats:
    """The (atoms, 3) positions without the jumps of a periodic box; `xyz` itself if there are none.

    `guide` holds the Cα positions of another structure, with NaN for any that it lacks. It tells a molecule in
    another image from a box that a fit has turned. So whole molecules are gathered only with a guide, or once cut
    bonds have confirmed the box. A molecule that has no contact in any image stays where it is, unless the image
    is known to be arbitrary: in a confirmed box, and in the frame of a trajectory.
    """
    box = None
    if _may_be_cut(topology, xyz):
        xyz, box = _join_bonds(name, topology, xyz, cell)
        if guide is not None:
            _check_links(name, topology, xyz, guide, topology.reach <= CA_STEP_LIMIT)
        if is_frame and np.abs(topology.offsets(xyz)).max() > RESIDUE_REACH:
            raise MeloError(f"{name} has atoms that lie far from their residues; {ADVICE}.")
    is_confirmed = box is not None
    if not box and is_box(cell, len(topology.ca_rows)):
        box = cell
    if box and (is_confirmed or guide is not None):
        ca = xyz[topology.ca_rows]
        shifts = _shifts_as_in_guide(ca, box, guide)
        if shifts is None or shifts.any():
            if shifts is None:
                shifts = _shifts_by_contact(ca, box, guide, is_confirmed, is_frame)
            if box is not cell and _touching_groups(ca - shifts).any():  # an estimate may lack an edge
                raise MeloError(f"{name} is cut by a periodic box, and its parts have no certain place; {ADVICE}.")
            if guide is not None and not is_confirmed:
                _check_orientation(name, ca, ca - shifts, guide, box)
            xyz = topology.shifted(xyz, shifts)
    if guide is not None:
        _check_links(name, topology, xyz, guide, topology.reach > CA_STEP_LIMIT)
    return _with_ligands_beside(topology, xyz, box) if box and with_ligands else xyz


def is_box(cell: Cell | None, residues: int) -> bool:
    """Whether a cell that no bond crosses counts as a periodic box."""
    return cell is not None and min(cell.a, cell.b, cell.c) >= SMALLEST_CELL and cell.is_box(residues)


def molecules(ca: Floats) -> Ints:
    """Numbers the unbroken stretches of a whole structure from 0."""
    return np.append(0, np.cumsum(distances(ca[1:], ca[:-1]) > ROUGH_STEP_LIMIT))


def contacts_between(ca: Floats, molecule: Ints | Bools) -> int:
    """The number of pairs of Cα atoms that touch and lie in different molecules."""
    first, second = molecule[_pairs(ca, CONTACT_DISTANCE).T]
    return int(np.count_nonzero(first != second))


def find_jumps(ca: Floats, chain: Ints) -> Ints:
    """The residues after which a chain jumps as far as a box is wide. Odd numbering and fused chains do that too."""
    return np.flatnonzero((np.diff(chain) == 0) & (distances(ca[1:], ca[:-1]) > SMALLEST_BOX))


def check_jumps(name: str, backbone: Floats, chain: Ints, number: Ints, labels: list[str]) -> None:
    """A chain that leaves a periodic box and comes back makes two jumps that cancel, but for a bond in each."""
    ca = backbone[:, 1]
    jumps = find_jumps(ca, chain)
    for out, back in pairwise(jumps[number[jumps + 1] == number[jumps] + 1].tolist()):
        bonds = np.linalg.norm(backbone[[out + 1, back + 1], 0].sum(axis=0) - backbone[[out, back], 2].sum(axis=0))
        cancel = distances(ca[out + 1] - ca[out], ca[back] - ca[back + 1]) < 2 * CA_STEP_LIMIT
        if chain[out] == chain[back] and cancel and not bonds > 2 * STRICT_BOND_LIMIT:
            raise MeloError(
                f"{name}: the chain jumps {distances(ca[out], ca[out + 1]):.0f} Å after residue {labels[out]} and back "
                f"after {labels[back]}; {ADVICE}."
            )


# Bonds


def _may_be_cut(topology: Topology, xyz: Floats) -> bool:
    ca = xyz.take(topology.ca_rows, axis=0)
    is_long = distances(ca[1:], ca[:-1]) > np.maximum(topology.reach, SMALLEST_CELL / 2)
    return bool(is_long.any()) or _has_cut_residue(topology, xyz)


def _has_cut_residue(topology: Topology, xyz: Floats) -> bool:
    return bool(np.any(np.abs(topology.offsets(xyz)) > RESIDUE_RADIUS))


def _join_bonds(name: str, topology: Topology, xyz: Floats, cell: Cell | None) -> tuple[Floats, Cell | None]:
    """The positions with every molecule whole, and the box that had cut one, if any."""
    backbone = topology.backbone(xyz)
    peptides = np.concatenate([backbone[:-1, 1:], backbone[1:, :2]], axis=1)
    jumps = measure_jumps(peptides[topology.reach <= CA_STEP_LIMIT])
    if cell and min(cell.a, cell.b, cell.c) >= SMALLEST_CELL and (not len(jumps) or explains(cell, jumps)):
        whole = _joined(topology, xyz, cell)
        return (xyz, None) if np.array_equal(whole, xyz, equal_nan=True) else (whole, cell)
    if not len(jumps):
        return xyz, None

    box = estimate_box(jumps)
    whole = _joined(topology, xyz, box)
    ca, joined = xyz[topology.ca_rows], whole[topology.ca_rows]
    is_possible = explains(box, jumps) and not _adds_clashes(ca, joined)
    if len(jumps) == 1 and not _has_cut_residue(topology, xyz):
        # The ends of a chain break may happen to point as those of a bond would. Then their parts have an interface,
        # or lie in a crystal.
        first, second = _pairs(ca, CONTACT_DISTANCE).T
        lost_contacts = np.count_nonzero(distances(joined[first], joined[second]) > SMALLEST_CELL)
        is_crystal = cell is not None and not cell.is_box(len(ca))
        if lost_contacts >= LEAST_CONTACTS or is_crystal or not is_possible:
            return xyz, None
    if is_possible:
        return whole, box
    raise MeloError(f"{name} is cut by a periodic box whose edges its bonds leave in doubt; {ADVICE}.")


def _joined(topology: Topology, xyz: Floats, box: Cell) -> Floats:
    """Each atom beside its Cα, and each residue beside the one to which it is bonded."""
    offsets = topology.offsets(xyz)
    across = box.lattice_shift(offsets)
    across[~(distances(offsets, across) < RESIDUE_RADIUS)] = 0  # still far: not a matter of the box
    xyz = xyz.copy()
    xyz[topology.protein_rows] -= across

    backbone = topology.backbone(xyz)
    steps = np.diff(backbone[:, 1], axis=0)
    jumps = box.lattice_shift(steps)
    is_linked = are_bonded(backbone[:-1], backbone[1:] - jumps[:, None], ROUGH_BOND_LIMIT, ROUGH_STEP_LIMIT)
    if box.is_box(len(backbone)):  # unresolved residues are a link too, unless they can span more than one image
        is_doubtful = jumps.any(axis=1) & (np.linalg.norm(steps, axis=1) < topology.reach)
        is_linked |= (distances(steps, jumps) < topology.reach) & ~is_doubtful
    is_linked &= np.isfinite(topology.reach)
    return topology.shifted(xyz, _shifts_along(jumps, is_linked, box))


def _shifts_along(jumps: Floats, is_linked: Bools, box: Cell) -> Floats:
    """For a row of n + 1 items, the shifts that undo the n jumps between linked ones. Most of each molecule stays."""
    shifts = np.cumsum(np.vstack([np.zeros(3), jumps * is_linked[:, None]]), axis=0)
    molecule = np.append(0, np.cumsum(~is_linked))
    return box.lattice_shift(shifts - box.lattice_shift(_means(shifts, molecule))[molecule])


def _check_links(name: str, topology: Topology, xyz: Floats, guide: Floats, is_checked: Bools) -> None:
    """Refuse a jump between residues that are linked in the guide. In a gap it counts if it cuts a part loose."""
    ca = xyz.take(topology.ca_rows, axis=0)
    steps = distances(ca[1:], ca[:-1])
    cuts = np.flatnonzero(is_checked & (steps > np.maximum(topology.reach, SMALLEST_BOX)))
    for cut in cuts[distances(guide[cuts + 1], guide[cuts]) <= topology.reach[cuts]]:
        if topology.reach[cut] <= CA_STEP_LIMIT or np.ptp(_touching_groups(ca)[cut : cut + 2]):
            atoms, row = topology.atoms, topology.ca_rows[cut]
            label = f"{atoms.chain[row]}:{atoms.number[row]}".lstrip(":")
            raise MeloError(f"{name}: the chain jumps {steps[cut]:.0f} Å after residue {label}; {ADVICE}.")


# Contacts


def _shifts_as_in_guide(ca: Floats, box: Cell, guide: Floats | None) -> Floats | None:
    """For each residue, the lattice vector by which it lies from its place. None unless all molecules have one.

    That settles the usual frame, without a search for contacts.
    """
    molecule = molecules(ca)
    if not molecule.any():
        return np.zeros_like(ca)
    if guide is None:
        return None
    offsets = _offsets_from(guide, ca, molecule)
    shifts = box.lattice_shift(offsets)
    return shifts[molecule] if np.all(distances(offsets, shifts) < IN_PLACE) else None


def _shifts_by_contact(ca: Floats, box: Cell, guide: Floats | None, is_wrapped: bool, is_frame: bool) -> Floats:
    """For each residue, the lattice vector by which it lies away from the rest of its complex."""
    # In a wrapped frame, it is chance which molecules touch as they lie.
    shifts, group = _join_contacts(ca, molecules(ca) if is_wrapped else _touching_groups(ca), box)
    if not group.any() or not (is_wrapped or is_frame):
        return shifts
    # What has no contact goes to the image nearest to its place in the guide, or else to the largest group.
    ca = ca - shifts
    if guide is None:
        centres = _means(ca, group)
        offsets = centres - centres[np.bincount(group).argmax()]
    else:
        offsets = np.nan_to_num(_offsets_from(guide, ca, group))
    further = box.lattice_shift(offsets)[group]
    if _adds_clashes(ca, ca - further):
        return shifts
    return shifts + further


def _join_contacts(ca: Floats, group: Ints, box: Cell) -> tuple[Floats, Ints]:
    """Merge groups of residues at their interfaces in any image, the largest interface first (Kruskal's algorithm).

    Gives each residue's shift and its new group.
    """
    shifts = np.zeros_like(ca)
    if not group.any():
        return shifts, group
    first, second = _periodic_pairs(ca, box)
    is_between = group[first] != group[second]
    first, second = first[is_between], second[is_between]
    offsets = ca[second] - ca[first]
    jumps = box.lattice_shift(offsets)
    gaps = distances(offsets, jumps)
    # An interface is two groups and the lattice vector between them, whichever group comes first.
    direction = np.sign(group[second] - group[first])[:, None]
    keys = np.column_stack([np.sort([group[first], group[second]], axis=0).T, np.rint(jumps * direction).astype(int)])
    _, example, interface = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    contacts = np.bincount(interface.ravel(), gaps < CONTACT_DISTANCE)
    clashes = np.bincount(interface.ravel(), gaps < CLASH_DISTANCE)

    group = group.copy()
    for index in np.argsort(-contacts, kind="stable"):
        pair = example[index]
        staying, moving = group == group[first[pair]], group == group[second[pair]]
        if contacts[index] < LEAST_CONTACTS or clashes[index] > MOST_CLASHES or staying[second[pair]]:
            continue
        shift = jumps[pair] + shifts[first[pair]] - shifts[second[pair]]
        if moving.sum() > staying.sum():
            shifts[staying] -= shift
        else:
            shifts[moving] += shift
        group[moving] = group[first[pair]]
    return box.lattice_shift(shifts), np.unique(group, return_inverse=True)[1]


def _periodic_pairs(ca: Floats, box: Cell) -> tuple[Ints, Ints]:
    """All pairs of Cα atoms that touch in some image, and some more that lie a little farther apart."""
    from scipy.spatial import cKDTree

    points, heights = _in_upright_box(ca, box)
    first, second = cKDTree(points, boxsize=heights).query_pairs(CONTACT_DISTANCE, np.inf, output_type="ndarray").T
    return first, second


def _in_upright_box(xyz: Floats, box: Cell) -> tuple[Floats, Floats]:
    """Positions as heights above three faces of the box, and the box's own; SciPy knows only right-angled boxes."""
    heights = 1 / np.linalg.norm(box.inverse, axis=0)
    return (xyz @ box.inverse) % 1 * heights % heights, heights


def _pairs(points: Floats, distance: float) -> Ints:
    """(n, 2): all pairs within that distance, as they lie."""
    from scipy.spatial import cKDTree

    return cKDTree(points).query_pairs(distance, output_type="ndarray")


def _adds_clashes(before: Floats, after: Floats) -> bool:
    return len(_pairs(after, CLASH_DISTANCE)) > len(_pairs(before, CLASH_DISTANCE)) + MOST_CLASHES


def _touching_groups(ca: Floats) -> Ints:
    """Numbers from 0 for the groups of residues that hang together as they lie."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    first, second = _pairs(ca, CONTACT_DISTANCE).T
    contacts = coo_matrix((np.ones(len(first)), (first, second)), shape=(len(ca), len(ca)))
    return connected_components(contacts, directed=False)[1]


def _deviations(guide: Floats, ca: Floats, group: Ints) -> Floats:
    """Each Cα less its place in the guide, with the largest group superposed. NaN where the guide has none."""
    is_known = np.isfinite(guide[:, 0])
    is_fitted = is_known & (group == np.bincount(group, is_known).argmax())
    if is_fitted.sum() < 3:
        return np.full_like(ca, np.nan)
    return ca - superpose(guide[is_fitted], ca[is_fitted]).apply(guide)


def _offsets_from(guide: Floats, ca: Floats, group: Ints) -> Floats:
    return _means(_deviations(guide, ca, group), group)


def _means(vectors: Floats, group: Ints) -> Floats:
    """(groups, 3) means, passing over NaN."""
    is_known = np.isfinite(vectors[:, :1])
    counts = np.bincount(group, is_known[:, 0])
    sums = np.column_stack([np.bincount(group, column) for column in np.where(is_known, vectors, 0).T])
    return sums / np.where(counts > 0, counts, np.nan)[:, None]


def _check_orientation(name: str, given: Floats, gathered: Floats, guide: Floats, box: Cell) -> None:
    """Refuse a part that has left its complex, without turning, by the length of a lattice vector but not along one."""
    if not np.any(np.linalg.norm(_offsets_from(guide, gathered, molecules(given)), axis=1) > NOISE):
        return
    is_known = np.isfinite(guide[:, 0])
    given, gathered, guide = given[is_known], gathered[is_known], guide[is_known]
    group, group_in_guide = _touching_groups(given), _touching_groups(guide)
    deviations, remaining = _deviations(guide, given, group), _offsets_from(guide, gathered, group)
    lattice = _NEIGHBOURS @ box.vectors
    lengths = np.linalg.norm(lattice, axis=1)
    for index, offset in enumerate(_means(deviations, group)):
        own, length, shift = group == index, np.linalg.norm(offset), np.linalg.norm(remaining[index])
        keeps_contacts = contacts_between(gathered, own) >= KEPT_CONTACTS * contacts_between(guide, own)
        if not shift > NOISE or (shift < IN_PLACE and keeps_contacts and not _adds_clashes(guide, gathered)):
            continue
        was_bound = np.isin(group_in_guide[own], group_in_guide[~own]).all()
        has_turned = distances(deviations[own], offset).mean() > np.minimum(shift, IN_PLACE) / 2
        off_lattice = distances(offset, lattice).min()  # under half a box, a shift is what it seems
        has_lattice_length = np.abs(lengths - length).min() < LENGTH_TOLERANCE * off_lattice
        if was_bound and not has_turned and off_lattice < length and has_lattice_length:
            raise MeloError(
                f"Part of {name} lies {length:.0f} Å away, as far as its next periodic image but in another "
                f"direction, so the atoms were probably turned against their box; {ADVICE}."
            )


# Ligands


def _with_ligands_beside(topology: Topology, xyz: Floats, box: Cell) -> Floats:
    """Each ligand, ion or nucleic acid whole, and in an image in which it touches the protein, if it has one."""
    rows, atoms = topology.ligand_rows, topology.atoms
    if not len(rows) or not len(topology.ca_rows):
        return xyz
    from scipy.spatial import cKDTree

    # With each atom beside the one before it, the bonds between successive residues show.
    residue = np.cumsum(run_starts(atoms.chain[rows], atoms.number[rows], atoms.residue_name[rows])) - 1
    jumps = box.lattice_shift(np.diff(xyz[rows], axis=0))
    in_a_row = xyz[rows] - np.cumsum(np.vstack([np.zeros(3), jumps]), axis=0)
    first, second = residue[_pairs(in_a_row, STRICT_BOND_LIMIT).T]
    is_linked = (np.diff(residue) == 0) | np.isin(residue[:-1], first[second == first + 1])
    molecule = np.append(0, np.cumsum(~is_linked))
    whole = xyz[rows] - _shifts_along(jumps, is_linked, box)

    ca = xyz[topology.ca_rows]
    touches = np.bincount(molecule, cKDTree(ca).query(whole, distance_upper_bound=LIGAND_REACH)[0] < LIGAND_REACH) > 0
    points, heights = _in_upright_box(ca, box)
    offsets = whole - ca[cKDTree(points, boxsize=heights).query(_in_upright_box(whole, box)[0])[1]]
    shifts = box.lattice_shift(offsets)
    gaps = distances(offsets, shifts)
    by_gap = np.lexsort((gaps, molecule))
    closest = by_gap[run_starts(molecule[by_gap])]
    is_moved = ~touches & (gaps[closest] < LIGAND_REACH)
    whole -= np.where(is_moved[:, None], shifts[closest], 0)[molecule]
    if np.array_equal(whole, xyz[rows]):
        return xyz
    xyz = xyz.copy()
    xyz[rows] = whole
    return xyz
