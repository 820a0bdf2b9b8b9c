"""What a comparison of two structures holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from ..base.arrays import Bools, Floats, Ints, Strings, run_starts
from ..base.errors import MeloError
from ..base.geometry import Transform
from ..base.lazy import lazy
from ..base.options import Options
from ..chemistry import Contact, Interface, Ligand, MutationSite, SideChain
from ..mammoth import MammothResult
from ..pairing import Pairing, Unpaired
from ..segments import Segment
from ..structure import Protein
from .findings import Finding, Mutation, Stretch
from .regions import FamilyState, PointGroup, Region

LONG_GAP = 5  # residues that only one structure has; a range of residues never spans as many


@dataclass(frozen=True, eq=False)
class ChainScores:
    """One chain pair of a complex, scored by itself. `a` and `b` name the chains."""

    a: str
    b: str
    pairs: int
    identity: float
    alignment: str
    melo: float
    vss: float | None
    sps: float
    rmsd: float
    mammoth: MammothResult | None


@dataclass(frozen=True, eq=False)
class Structures:
    """Two structures as they were scored, and their residue pairs."""

    a: Protein
    b: Protein
    pairing: Pairing


@dataclass(frozen=True, eq=False)
class GroupMeans:
    """The two groups that a pair of representatives stands for, with a row for each residue pair."""

    names: tuple[str, str]
    representatives: Comparison  # with their own findings and segments
    first: Floats  # mean Cα positions
    second: Floats
    moves: Bools  # whether the shift is supported
    margin: Floats  # half of its 95% interval

    def supports(self, rows: Ints, columns: Ints) -> Bools:
        """Where a distance changes: one of its ends has a supported shift, and the change exceeds their margins."""
        change = cdist(self.second[rows], self.second[columns]) - cdist(self.first[rows], self.first[columns])
        margin = np.hypot(self.margin[rows, None], self.margin[columns])
        return (self.moves[rows, None] | self.moves[columns]) & (np.abs(change) > margin)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    """What changed from `a` to `b`. Each part is computed at first use; a loaded result reads it back instead.

    Lengths are in Å, and an unavailable score is None. Arrays have one entry per residue pair, in the order
    of `a`, and hold NaN where a value is unavailable.

    Attributes
    ----------
    name_a, name_b
        The names of the two structures.
    options : Options
        What was asked for.
    version
        The release of MELO that computed this result.
    changed
        Whether the backbone differs beyond the noise of this pair. Unrelated folds do.
    headline
        What changed, or that nothing did, in a sentence or two.
    findings
        The differences, the most important first.
    regions : tuple of Region
        How each of the user's regions moved, and then each landmark.
    family_states : tuple of FamilyState
        For a kinase or a receptor, the state of each structure.
    symmetry : PointGroup or None
        The symmetry that two complexes share, with the motion of each subunit.
    changed_pairs
        The pairs that the changes concern.
    notes
        What a reader must know to take the numbers rightly, the most important first.
    pairs
        The number of residue pairs.
    chain_map
        The names of the chains that pair.
    alignment
        How residues were paired: "sequence", "structure", or "mixed" where the chains differ in this.
    identity
        Identical pairs over the residues of the shorter chains, from 0 to 1.
    coverage_a, coverage_b
        The share of each structure's selected residues that has a partner.
    unrelated
        Whether neither the sequences nor, by MAMMOTH, the folds are alike beyond chance.
    labels_a, labels_b
        Residue names in each structure, such as A:49.
    letters_a, letters_b
        One-letter amino acids.
    ss_a, ss_b
        DSSP letters; empty where the backbone is incomplete.
    melo
        The MELO-score: the larger of VSS and SPS.
    sps
        The shift of protein segments, from 0 to 1.
    vss
        The variation of secondary structure, from 0 to 1.
    vss_unwrapped
        VSS with PHI and PSI compared on the circle.
    quadrant
        Q1: neither score reaches 0.5; Q2: SPS only; Q3: both; Q4: VSS only.
    context
        The context that applied: "object" or "selection".
    rmsd
        Cα RMSD after a least-squares fit of all pairs.
    tm_score
        TM-score of the pairs, normalised by the compared chains of the second structure.
    lddt
        Cα lDDT: the share of distances under 15 Å that is kept.
    mammoth
        MAMMOTH on the longest chain pair.
    chains
        Each chain pair's own scores.
    copies : tuple of Comparison
        Further, independent copies in the same two files.
    tracks : mapping
        Each value that the residues have, by its name in the table of residues.
    segments
        The core, then the rigid parts and flexible stretches that moved against it.
    superposition
        Puts the core of `a` on the core of `b`. Unrelated folds have none, so all their pairs count.
        Where all subunits of a ring move alike, it superposes the axes.
    noise
        How much the two structures differ where nothing happens: the median RMSD of nine residues in a row.
    view
        (3, 3) rows for the screen's right, up and towards the viewer, in `b`'s frame: along the main hinge.
    local_changes
        The stretches whose own conformation changed, the most changed first.
    mutations
        The pairs of different amino acids.
    ligands
        Ligands, ions and nucleic acids, each with its pocket and whether that opens or closes.
    contacts
        The contacts gained and lost, the most telling first.
    side_chains
        The side chains that change their rotamer; buried ones and those in pockets first.
    interfaces
        For each two chains or segments that touch, the buried area and the contacts that changed.
    mutation_sites
        What changed around each mutation.
    chemistry_notes
        What those lists cannot show, for want of atoms.
    """

    structures: Structures | None  # release 0.1 saved none
    name_a: str
    name_b: str
    options: Options
    version: str

    changed: bool | None
    headline: str
    findings: tuple[Finding, ...]
    regions: tuple[Region, ...]
    family_states: tuple[FamilyState, ...]
    symmetry: PointGroup | None
    changed_pairs: Ints
    notes: Sequence[str]

    pairs: int
    chain_map: list[tuple[str, str]]
    alignment: str
    identity: float
    coverage_a: float
    coverage_b: float
    unpaired: tuple[Unpaired, ...]
    unrelated: bool
    labels_a: Strings
    labels_b: Strings
    letters_a: Strings
    letters_b: Strings
    ss_a: Strings
    ss_b: Strings
    secondary: tuple[Strings, Strings]  # the DSSP letter of every residue of each structure, paired or not

    melo: float
    sps: float
    vss: float | None
    vss_unwrapped: float | None
    quadrant: str | None
    context: str
    rmsd: float
    tm_score: float
    lddt: float | None
    mammoth: MammothResult | None
    chains: tuple[ChainScores, ...]
    copies: tuple[Comparison, ...]
    tracks: Mapping[str, Floats]

    segments: tuple[Segment, ...]
    still: Ints | None  # the pairs that `options.fit` names
    superposition: Transform
    noise: float
    view: Floats
    local_changes: tuple[Stretch, ...]

    mutations: tuple[Mutation, ...]
    bound_ligands: tuple[Ligand, ...]  # `ligands` without the areas of their pockets, which take longer
    ligands: tuple[Ligand, ...]
    contacts: tuple[Contact, ...]
    side_chains: tuple[SideChain, ...]
    interfaces: tuple[Interface, ...]
    mutation_sites: tuple[MutationSite, ...]
    chemistry_notes: tuple[str, ...]

    groups: GroupMeans | None = None  # where the verdict, findings and segments are those of a contrast

    def __repr__(self) -> str:
        return f"<Comparison of {self.name_a} and {self.name_b}: MELO-score {self.melo:.3f}>"

    @property
    def a(self) -> Protein:
        """The first structure, as it was scored."""
        return self._structures.a

    @property
    def b(self) -> Protein:
        """The second structure."""
        return self._structures.b

    @property
    def pairing(self) -> Pairing:
        return self._structures.pairing

    @property
    def _structures(self) -> Structures:
        if self.structures is None:
            raise MeloError(f"MELO {self.version} saved no coordinates in its result; compare the structures again.")
        return self.structures

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(file for each in (self.a, self.b) if (file := each.header.file)) if self.structures else ()

    @lazy
    def ca_a(self) -> Floats:
        """(pairs, 3) Cα positions in the first structure, as it was read."""
        return self.a.ca[self.pairing.index_a]

    @lazy
    def ca_b(self) -> Floats:
        """(pairs, 3) Cα positions in the second structure."""
        return self.b.ca[self.pairing.index_b]

    @property
    def mapped_ca(self) -> tuple[Floats, Floats]:
        """The positions whose distances the heatmap compares."""
        return (self.groups.first, self.groups.second) if self.groups else (self.ca_a, self.ca_b)

    @property
    def mapped_names(self) -> tuple[str, str]:
        return self.groups.names if self.groups else (self.name_a, self.name_b)

    @property
    def residue_sps(self) -> Floats:
        """The mean relative change of each residue's distances to all others."""
        return self.tracks["sps"]

    @property
    def c(self) -> Floats:
        """c_i: how much each residue's own conformation and surroundings changed, from 0 to 1."""
        return self.tracks["c"]

    @property
    def vss_term(self) -> Floats:
        """Each residue's part in VSS."""
        return self.tracks["vss_term"]

    @property
    def displacement(self) -> Floats:
        """Å that each Cα moved, with the cores superposed."""
        return self.tracks["displacement"]

    @property
    def lddt_by_residue(self) -> Floats:
        """Each residue's own lDDT."""
        return self.tracks["lddt"]

    @lazy
    def segment_of(self) -> Ints:
        """Each pair's index into `segments`."""
        owner = np.zeros(self.pairs, dtype=int)
        for index, segment in enumerate(self.segments):
            owner[segment.indices] = index
        return owner

    @property
    def sequence_position(self) -> Ints:
        """Where each pair lies in its chain's full sequence, in the first structure."""
        return self.a.sequence_position[self.pairing.index_a]

    @lazy
    def follows(self) -> Bools:
        """Whether each pair is the next residue after the pair before, in both structures."""
        in_a, in_b = self.sequence_position, self.b.sequence_position[self.pairing.index_b]
        steps = np.arange(self.pairs)
        return ~run_starts(self.pairing.chain, in_a - steps, in_b - steps)

    @lazy
    def starts_range(self) -> Bools:
        """Where a written range must start anew: in a new chain or numbering, or after what only one side has."""
        new_chain = run_starts(np.char.rpartition(self.labels_a, ":")[:, 0])
        if self.structures is None:
            return new_chain
        same_match = ~run_starts(self.pairing.chain)
        skipped_a, skipped_b = (np.diff(index, prepend=0) - 1 for index in (self.pairing.index_a, self.pairing.index_b))
        is_renumbered = run_starts(self.a.numbering[self.pairing.index_a])
        return new_chain | is_renumbered | (skipped_a >= LONG_GAP) | (same_match & (skipped_b >= LONG_GAP))
