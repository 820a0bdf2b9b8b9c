"""The single differences between two structures."""

from dataclasses import dataclass

from ..base.arrays import Ints

CHANGE_KINDS = ("turn", "loop", "refolding", "interface", "mirror")  # the others do not make `changed` true


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    """One thing that differs between the two structures.

    Attributes
    ----------
    kind : {"turn", "loop", "refolding", "order", "interface", "mirror", "ligand", "unpaired"}
    text : str
        A sentence that says it.
    residues : tuple of str
        Where, named as in the first structure.
    indices : (m,) array
        The positions of those among the residue pairs; for residues without a partner, of their neighbours.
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
    # A detector's subclass adds the numbers of its kind, from which the report fills in these three.
    text: str = ""
    summary: str = ""
    place: str = ""  # the words of `text` that name the residues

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
