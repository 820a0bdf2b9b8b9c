"""The symmetry mates that complete a crystal's part of a complex."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import Floats
from ..base.geometry import Transform, rms_distance, rmsd, superpose
from ..structure import Chain, Protein
from ..structure.symmetry import Assembly, Generator
from .images import is_crystal
from .letters import SAME_PROTEIN
from .matches import Match, PairedStructures
from .sequences import align_sequences

IN_PLACE = 8.0  # Å RMS, beyond the chain's own change; from T to R, haemoglobin's far dimer moves by about 6
LEAST_SHARE = 0.7  # of a missing chain, that its mate must have


@dataclass(frozen=True, eq=False)
class Mates:
    """The `generators` place copies of the chains of `half` where `whole` has further chains."""

    half: Protein
    whole: Protein
    generators: tuple[Generator, ...]

    @property
    def offer(self) -> str:
        return (
            f"With a symmetry mate, {self.half.name} forms the complex of {self.whole.name}. "
            "The option mates builds it, and compares the whole complexes."
        )

    @property
    def note(self) -> str:
        return f"{self.half.name} was completed by the symmetry mate that forms the complex of {self.whole.name}."

    def built(self) -> Protein:
        itself = Generator(tuple(np.unique(self.half.atoms.chain).tolist()), (Transform(np.eye(3), np.zeros(3)),))
        return self.half.built(Assembly("", "", (itself, *self.generators)), f"{self.half.name} with its mate")


def find_mates(paired: PairedStructures) -> Mates | None:
    """None unless the crystal of one structure supplies every chain that the other's complex has to spare."""
    pairing = paired.copies[0]
    sides = {"a": (paired.a, paired.a.ca[pairing.index_a]), "b": (paired.b, paired.b.ca[pairing.index_b])}
    for side, other in ("ab", "ba"):
        (whole, own_ca), (half, its_ca) = sides[side], sides[other]
        names = {left.chain for left in paired.unpaired if (left.side, left.kind) == (side, "copy")}
        if names and is_crystal(half) and half.selected.all() and not half.is_assembly:
            onto_half = superpose(own_ca, its_ca)
            found = [_mate(chain, onto_half.apply(chain.ca), half) for chain in whole.chains if chain.name in names]
            if all(found):
                return Mates(half, whole, tuple(filter(None, found)))
    return None


def has_mate_in_place(guide: Match, neighbour: Match, crystal: Protein) -> bool:
    """Whether the second structure, `crystal`, has a mate beside `guide` where the first has `neighbour`."""
    place = superpose(guide.ca_a, guide.ca_b).apply(neighbour.ca_a)
    return _mate(neighbour.b.take(neighbour.rows_b), place, crystal) is not None


def holds_mates(protein: Protein) -> bool:
    """Whether it is more than an asymmetric unit. Its cell then gives back a chain that was taken out of it."""
    return any(_mate(chain, chain.ca, protein) for chain in protein.chains)


def _mate(missing: Chain, place: Floats, half: Protein) -> Generator | None:
    """The image of one of the chains of `half` that lies at `place`."""
    assert half.cell
    for chain in half.chains:
        aligned = next(iter(align_sequences(missing, chain)), None)
        if not aligned or aligned.identity < SAME_PROTEIN or len(aligned.rows_a) < LEAST_SHARE * len(missing):
            continue
        wanted, own = place[aligned.rows_a], chain.ca[aligned.rows_b]
        for turn in half.cell.operators:
            shift = half.cell.lattice_shift(np.mean(wanted - turn.apply(own), axis=0))
            image = replace(turn, translation=turn.translation + shift)
            is_other = rms_distance(image.apply(own), own) > IN_PLACE
            if is_other and rms_distance(image.apply(own), wanted) < IN_PLACE + rmsd(own, wanted):
                return Generator((half.keys[chain.residues[0]].chain,), (image,))
    return None
