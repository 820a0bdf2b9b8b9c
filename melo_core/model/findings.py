"""The single differences between two structures."""

from dataclasses import dataclass

from ..base.arrays import Ints
from .regions import NamedPart

# The other kinds do not make `changed` true.
CHANGE_KINDS = ("turn", "loop", "refolding", "register", "swap", "interface", "mirror")


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    """One thing that differs between the two structures.

    Attributes
    ----------
    kind : str
        A change: "turn", "loop", "refolding", "register", "swap", "interface" or "mirror". Or a difference that
        leaves the verdict alone: "shift", "flip", "ligand", "order" or "unpaired".
    text : str
        A sentence that says it.
    residues : tuple of str
        Where, named as in the first structure.
    indices : (m,) array
        The positions of those among the residue pairs; for residues without a partner, of their neighbours.
    peak : str or None
        The residue that moves farthest.
    name : str or None
        The user's region or the landmark that it is about, such as "TM6".
    subunits : int
        In how many subunits of a symmetric complex it recurs; `residues` has those of all.
    summary : str
        The clause for a headline.
    segment : str or None
        The segment that it is about.
    confident : bool
        False where it rests on residues of a predicted model with a pLDDT under 70.
    weight : float
        Ranks findings of like importance: for a change, about the summed square of the motions, in Å².
    """

    kind: str
    residues: tuple[str, ...]
    indices: Ints
    segment: str | None = None
    confident: bool = True
    weight: float = 0.0
    peak: str | None = None
    name: str | None = None
    subunits: int = 1
    region: NamedPart | None = None  # that has `name`, or that it lies within; only for making its sentence
    # A detector's subclass adds the numbers of its kind, from which the report fills in these.
    text: str = ""
    summary: str = ""
    place: str = ""  # the words of `text` that name the residues
    label: str = ""  # its name and number, for a picture
    gives_angle: bool = False  # a helix that turns as one is given a distance instead, as the field does
    in_headline: bool = False

    @property
    def is_change(self) -> bool:
        """Whether it makes the comparison's `changed` true."""
        return self.kind in CHANGE_KINDS and self.confident


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive residue pairs whose local conformation changed, with their DSSP letters in each structure.

    Attributes
    ----------
    text : str
        What happened, such as "helix to loop".
    """

    indices: Ints
    before: str
    after: str
    peak_c: float
    text: str = ""


@dataclass(frozen=True)
class Mutation:
    """A pair of different amino acids: `a` at `residue` of the first structure is `b` in the second."""

    residue: str
    a: str
    b: str
    index: int  # among the residue pairs

    @property
    def text(self) -> str:
        """As in D83V."""
        return f"{self.a}{self.residue.rpartition(':')[2]}{self.b}"
