"""The chains of one structure while they are being paired."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..base.arrays import Ints, runs
from ..base.lazy import lazy
from ..structure import Chain, Protein
from .letters import SHORTEST_PEPTIDE, codes, known_letters


class Selection:
    """Arrays have an entry for each residue of the protein, selected or not."""

    def __init__(self, protein: Protein, chains: Sequence[Chain]) -> None:
        self.protein, self.chains = protein, chains
        self.by_index = {chain.index: chain for chain in chains}
        self.partner = np.full(len(protein), -1)  # the residue of the other structure, or -1
        self.partner_chains: dict[int, set[int]] = defaultdict(set)  # by the chains' indices
        self.with_own_protein: set[int] = set()  # chains of whose protein the other structure has a copy
        self.starts_subunit = np.zeros(len(protein), dtype=bool)  # where a chain of merged copies is cut

    @lazy
    def residues(self) -> Ints:
        return np.sort(np.concatenate([chain.residues for chain in self.chains]))

    @lazy
    def letters(self) -> Ints:
        letters = np.zeros(len(self.protein), dtype=np.uint8)
        for chain in self.chains:
            letters[chain.residues] = codes(known_letters(chain.sequence))
        return letters

    @lazy
    def fragment(self) -> Ints:
        """A number that only the residues of one unbroken fragment share."""
        position, chain = self.protein.sequence_position[self.residues], self.protein.chain[self.residues]
        fragment = np.full(len(self.protein), -1)
        fragment[self.residues] = np.cumsum(np.append(False, (np.diff(position) != 1) | (np.diff(chain) != 0)))
        return fragment

    @lazy
    def numbers(self) -> Ints:
        return np.array([key.number for key in self.protein.keys])

    @property
    def paired(self) -> Ints:
        return np.flatnonzero(self.partner >= 0)

    @property
    def free(self) -> Ints:
        return self.residues[self.partner[self.residues] < 0]

    def is_whole(self, stretch: Chain) -> bool:
        return stretch is self.by_index[stretch.index]

    def free_stretches(self, whole_only: bool = False) -> list[Chain]:
        """The unpaired chains, and the unpaired stretches of the others."""
        stretches = []
        for chain in self.chains:
            free = np.flatnonzero(self.partner[chain.residues] < 0)
            subunit = np.cumsum(self.starts_subunit[chain.residues])
            if len(free) == len(chain) and not subunit.any():
                stretches.append(chain)
            elif len(free) >= SHORTEST_PEPTIDE and not whole_only:
                spans = runs(free - np.arange(len(free)), subunit[free])
                stretches += [chain.take(free[span]) for span in spans if len(span) >= SHORTEST_PEPTIDE]
        return stretches

    def pair(self, residues: Ints, other: "Selection", partners: Ints) -> None:
        self.partner[residues], other.partner[partners] = partners, residues

    def replace_pairs(self, other: "Selection", partner: Ints) -> None:
        """Drop all pairs for those of `partner`."""
        self.partner[:], other.partner[:] = -1, -1
        paired = np.flatnonzero(partner >= 0)
        self.pair(paired, other, partner[paired])
