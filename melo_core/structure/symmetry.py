"""Unit cells, periodic boxes and the assemblies that a file's header describes. Lengths are in Å."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..base.arrays import Bools, Floats, run_starts
from ..base.geometry import Transform, best_rotation, cosines
from ..base.lazy import lazy
from .atoms import AtomTable

SMALLEST_EDGE = 4.0  # Å; amyloid crystals have 4.7, and entries that are no crystals write 1
BOX_VOLUME = 500.0  # Å³ for each residue; crystals have 220-450 (Matthews 1968)
SAME_FORM = 0.05  # by which the edges of one crystal form vary
MAX_OPERATORS = 10_000  # of one assembly; more copies than that are beyond the limit on residues


@dataclass(frozen=True)
class Cell:
    """A crystal's unit cell or a simulation's periodic box: edges in Å, angles in degrees.

    As in PDB files, the first edge lies along x and the second in the xy plane, before `placement`.
    """

    a: float
    b: float
    c: float
    alpha: float = 90.0
    beta: float = 90.0
    gamma: float = 90.0
    space_group: str = "P 1"
    placement: Transform | None = field(default=None, compare=False)  # from that frame to the structure's

    @classmethod
    def if_real(
        cls, a: float, b: float, c: float, alpha: float, beta: float, gamma: float, space_group: str = "P 1"
    ) -> Cell | None:
        """The cell, or None for a placeholder such as 1 1 1 and for numbers that enclose no volume."""
        cell = cls(float(a), float(b), float(c), float(alpha), float(beta), float(gamma), space_group.strip() or "P 1")
        with np.errstate(all="ignore"):
            is_real = bool(np.all(np.diag(cell.vectors) >= SMALLEST_EDGE) and np.isfinite(cell.vectors).all())
        return cell if is_real else None

    @classmethod
    def from_vectors(cls, vectors: Floats) -> Cell:
        """The box with these (3, 3) edges, which may point anywhere."""
        vectors = vectors * np.sign(np.linalg.det(vectors))
        angles = np.degrees(np.arccos(cosines(vectors[[1, 0, 0]], vectors[[2, 2, 1]])))
        cell = cls(*np.linalg.norm(vectors, axis=1).tolist(), *angles.tolist())
        return cell.moved(Transform(np.linalg.solve(cell.vectors, vectors).T, np.zeros(3)))

    @property
    def parameters(self) -> tuple[float, ...]:
        return self.a, self.b, self.c, self.alpha, self.beta, self.gamma

    def moved(self, motion: Transform) -> Cell:
        """The cell of the structure after this rigid motion."""
        return replace(self, placement=self.placement.then(motion) if self.placement else motion)

    def scaled_by(self, to_fractional: Transform) -> Cell:
        """The cell in the frame that a file's SCALE records give; a few entries, such as 4hhb, have their own."""
        rotation, shift = self.vectors.T @ to_fractional.rotation, self.vectors.T @ to_fractional.translation
        is_rigid = np.abs(rotation @ rotation.T - np.eye(3)).max() < 0.01 and np.linalg.det(rotation) > 0
        is_standard = np.abs(rotation - np.eye(3)).max() < 0.005 and np.abs(shift).max() < 0.01
        if is_standard or not (is_rigid and np.isfinite(shift).all()):
            return self
        return self.moved(Transform(best_rotation(rotation.T), shift).inverse())

    @lazy
    def vectors(self) -> Floats:
        """(3, 3): the three edges, one in each row."""
        cos_alpha, cos_beta, cos_gamma = np.cos(np.radians([self.alpha, self.beta, self.gamma])).round(12)
        sin_gamma = np.sqrt(1 - cos_gamma**2)
        y = (cos_alpha - cos_beta * cos_gamma) / sin_gamma
        directions = np.array([[1, 0, 0], [cos_gamma, sin_gamma, 0], [cos_beta, y, np.sqrt(1 - cos_beta**2 - y**2)]])
        edges = directions * np.array([[self.a], [self.b], [self.c]])
        return edges @ self.placement.rotation.T if self.placement else edges

    @lazy
    def inverse(self) -> Floats:
        """(3, 3): multiplies a row of coordinates into fractions of the edges."""
        return np.linalg.inv(self.vectors)

    @lazy
    def operators(self) -> tuple[Transform, ...]:
        """The space group's rigid motions, the identity first; only that for an unknown or unfitting group."""
        import gemmi

        group = gemmi.find_spacegroup_by_name(self.space_group, self.alpha, self.gamma) or gemmi.SpaceGroup("P 1")
        axes = self.vectors.T
        motions = [
            Transform(axes @ np.array(op.rot) @ np.linalg.inv(axes) / op.DEN, axes @ np.array(op.tran) / op.DEN)
            for op in group.operations()
        ]
        proper = [motion for motion in motions if np.linalg.det(motion.rotation) > 0]
        fits = all(np.allclose(motion.rotation @ motion.rotation.T, np.eye(3), atol=0.01) for motion in proper)
        origin = Transform(np.eye(3), self.placement.translation if self.placement else np.zeros(3))
        return tuple(origin.inverse().then(motion).then(origin) for motion in (proper if fits else proper[:1]))

    def is_box(self, residues: int) -> bool:
        """Whether, around so many residues, it is a simulation's box, which is mostly water, and not a crystal's."""
        return bool(np.linalg.det(self.vectors) >= BOX_VOLUME * residues) and self.space_group.replace(" ", "") == "P1"

    def lattice_shift(self, offsets: Floats) -> Floats:
        """For each of the (..., 3) offsets, the lattice vector that lies nearest to it.

        Exact wherever the remainder is shorter than half the cell's smallest height.
        """
        return np.round(offsets @ self.inverse) @ self.vectors


@dataclass(frozen=True, eq=False)
class Generator:
    """Part of an assembly: each of the operators places one copy of these chains."""

    chains: tuple[str, ...]  # author labels
    operators: tuple[Transform, ...]
    segments: tuple[str, ...] = ()  # mmCIF's label_asym_id, for chains that share an author label

    def rows(self, atoms: AtomTable) -> Bools:
        """Which atoms are copied."""
        chosen = np.isin(atoms.chain, self.chains)
        return chosen & np.isin(atoms.segment, ["", *self.segments]) if self.segments else chosen


@dataclass(frozen=True, eq=False)
class Assembly:
    """A biological assembly as the header gives it (REMARK 350, or pdbx_struct_assembly)."""

    name: str
    description: str  # such as "dimeric"
    generators: tuple[Generator, ...]

    def copies(self, chain_label: str) -> int:
        """How often the chain with this author label occurs in the assembly."""
        return sum(len(generator.operators) for generator in self.generators if chain_label in generator.chains)

    def fits(self, atoms: AtomTable) -> bool:
        """Whether it can be built: edited files keep a header that names chains which are gone."""
        labels = set(atoms.chain[run_starts(atoms.chain)].tolist())
        matrices = [operator.matrix for generator in self.generators for operator in generator.operators]
        if not (all(generator.operators for generator in self.generators) and matrices):
            return False
        is_rigid = np.isfinite(matrices).all() and np.all(np.abs(np.linalg.det(matrices) - 1) < 0.01)
        return bool(is_rigid) and any(labels.intersection(generator.chains) for generator in self.generators)

    def build(self, atoms: AtomTable) -> AtomTable:
        """All copies of `atoms`. Chains keep their labels, and `model` counts the copies of each."""
        copies = []
        made = np.zeros(len(atoms), dtype=atoms.model.dtype)
        for generator in self.generators:
            rows = generator.rows(atoms)
            part = atoms.take(rows)
            for operator in generator.operators:
                copies.append(replace(part, xyz=operator.apply(part.xyz), model=made[rows]))
                made[rows] += 1
        return AtomTable.concatenate(copies)


def crystal_forms(cells: Sequence[Cell | None]) -> list[str]:
    """A name for each crystal's form, which is that of the first like it; empty where there is no cell."""
    known: list[tuple[Cell, str]] = []

    def name_of(cell: Cell) -> str:
        edges = sorted(cell.parameters[:3])
        for other, name in known:
            if cell.space_group == other.space_group and np.allclose(edges, sorted(other.parameters[:3]), SAME_FORM):
                return name
        known.append((cell, f"{cell.space_group} ({cell.a:.0f} × {cell.b:.0f} × {cell.c:.0f} Å)"))
        return known[-1][1]

    return [name_of(cell) if cell else "" for cell in cells]
