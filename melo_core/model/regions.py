"""The parts of a comparison that have names: the user's regions, a family's landmarks, and a complex's subunits."""

from __future__ import annotations

from dataclasses import dataclass

from ..base.arrays import Floats, Ints

USER = "user"  # the source of a region that is no landmark


@dataclass(frozen=True, eq=False)
class NamedPart:
    """`article` tells whether "the" goes before the name."""

    name: str
    article: bool
    source: str
    indices: Ints
    is_one_of_several: bool = False  # another chain has a landmark of the same name

    @classmethod
    def of_user(cls, name: str, indices: Ints) -> NamedPart:
        """Plain words take an article, as in "the lid"; TM6 and "helix 12" take none."""
        is_plain = name.islower() and not any(map(str.isdigit, name)) and not name.startswith("the ")
        return cls(name, is_plain, USER, indices)


@dataclass(frozen=True, eq=False, kw_only=True)
class Region:
    """How a named part moved, with the cores superposed. Lengths are in Å.

    Attributes
    ----------
    name : str
        Such as "lid" or "TM6".
    source : str
        "user", or the family whose landmark it is.
    residues : tuple of str
        Named as in the first structure.
    indices : (m,) array
        The positions of those among the residue pairs.
    moves : bool
        Whether it stands out from the noise of this pair.
    shift, largest_shift : float
        The mean and the largest displacement of its Cα atoms.
    peak : str
        The residue that has the largest.
    rotation_deg : float or None
        Its turn as a rigid body; None if it changes its shape, or is too short or too thin to have one.
    rmsd : float or None
        Cα RMSD when it is superposed by itself; None for fewer than three residues.
    text : str
        A sentence that says it.
    """

    name: str
    source: str
    residues: tuple[str, ...]
    indices: Ints
    moves: bool
    shift: float
    largest_shift: float
    peak: str
    rotation_deg: float | None
    rmsd: float | None
    text: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class FamilyState:
    """What a family's rule says of each structure, such as DFG-in or DFG-out.

    Attributes
    ----------
    family, chain, name : str
        Such as "protein kinase", "A" and "DFG".
    a, b : str or None
        The state of each structure, such as "in"; None where the atoms for it are missing.
    indices : (m,) array
        The residue pairs of the landmark that it describes.
    text : str
        As in "DFG-in to DFG-out".
    """

    family: str
    chain: str
    name: str
    a: str | None
    b: str | None
    indices: Ints
    text: str = ""

    @property
    def differs(self) -> bool:
        """Whether both states are known, and are not the same."""
        return None not in (self.a, self.b) and self.a != self.b


@dataclass(frozen=True, eq=False, kw_only=True)
class SubunitMotion:
    """One subunit of a symmetric complex, with the axes of both structures superposed. Lengths are in Å.

    Attributes
    ----------
    chains : tuple of str
    rotation_deg, shift, outward : float
        Its own turn, how far its centre moves, and how much farther from the axis that comes to lie.
    twist_deg, slide : float or None
        Its turn about the axis and its move along it. They have a meaning only between two rings.
    rmsd : float
        Cα RMSD when it is superposed by itself.
    breaks : bool
        Whether it changes clearly differently from the others.
    """

    chains: tuple[str, ...]
    rotation_deg: float
    shift: float
    outward: float
    twist_deg: float | None
    slide: float | None
    rmsd: float
    breaks: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class PointGroup:
    """The symmetry that two complexes share.

    Attributes
    ----------
    group : str
        Such as "C5" or "D2".
    point, direction : (3,) arrays
        The centre and the main axis, in the second structure's frame.
    subunits : tuple of SubunitMotion
    """

    group: str
    point: Floats
    direction: Floats
    subunits: tuple[SubunitMotion, ...]
