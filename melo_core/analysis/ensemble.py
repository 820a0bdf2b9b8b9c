"""The Ensemble: members laid on one list of residues, each by the one pairing that also gives its scores."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import MeloError
from ..base.geometry import distances, rmsd, superpose
from ..base.lazy import lazy
from ..base.options import Options
from ..ensembles.fitting import fit_all, moved
from ..ensembles.states import Crystals
from ..ensembles.traces import SAMPLE, Traces, mean_of_known, sample
from ..pairing import MIN_PAIRS
from ..structure import Cell, Protein
from ..structure.periodic import is_box
from ..structure.symmetry import crystal_forms
from .comparison import Analysis, analyse
from .placement import Placement, joined, on_other_copy, place, places_of

LIKE_COPY = 0.9  # of a member's residues, that two copies must share; in a crystal they differ by a few unresolved ones
LIKE_PACKING_A = 3.0  # RMSD within which unchanged copies lie beside each other as the anchor's do
OTHER_IMAGE_A = 1.0  # rounding and repair move a Cα by less, and a periodic image by far more

Chains = frozenset[int]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Members that pair with one structure, the anchor. A row is a member, and a column a place of the anchor."""

    anchor: Protein
    places: Ints  # of each column
    target: Floats  # (columns, 3): the anchor's Cα in the images that all rows share; NaN where it has none
    traces: Traces  # not superposed
    numbers: Ints  # of each row, as given to `Run.add`; ascending
    runs: Ints  # of each row: the frames of one trajectory share a run, and any other member has its own
    placements: tuple[Placement, ...]  # of each run
    cells: tuple[Cell | None, ...]  # of each run that is a crystal structure
    is_nmr: bool  # all members are the models of NMR entries

    def __len__(self) -> int:
        return len(self.numbers)

    def placement_of(self, number: int) -> Placement:
        return self.placements[self.runs[np.searchsorted(self.numbers, number)]]

    def member_columns(self, number: int, residues: Ints) -> Ints:
        """The columns that hold these residues of a member."""
        placement = self.placement_of(number)
        return np.searchsorted(self.places, placement.places[np.isin(placement.residues, residues)])

    def anchor_columns(self, residues: Ints) -> Ints:
        """The columns that hold these selected residues of the anchor."""
        return np.searchsorted(self.places, self._anchor_places[residues])

    def anchor_residues(self, columns: Ints) -> Ints:
        """The anchor's residues in these columns."""
        return np.flatnonzero(np.isin(self._anchor_places, self.places[columns]))

    @lazy
    def anchor_residues_before(self) -> tuple[Ints, Ints]:
        """For each column, the anchor's residue there or before it, and by how many places the column follows that."""
        residues = np.searchsorted(self._anchor_places, self.places, "right") - 1
        return residues, self.places - self._anchor_places[residues]

    def by_residue(self, values: Floats) -> Floats:
        """From one value for each column to one for each residue of the anchor; NaN in chains that are not compared."""
        chains = [chain for each in self.placements for chain in each.anchor_chains]
        compared = np.flatnonzero(self.anchor.selected & np.isin(self.anchor.chain, chains))
        result = np.full(len(self.anchor), np.nan)
        result[compared] = values[self.anchor_columns(compared)]
        return result

    def fits(self, core: Ints) -> Floats:
        """(members, 4, 4) motions that put the columns `core` on the anchor; all columns, for one that lacks those."""
        motions = fit_all(self.traces.ca, self.target, core)
        lacks_core = np.isnan(motions[:, 0, 0])
        motions[lacks_core] = fit_all(self.traces.ca[lacks_core], self.target, np.arange(len(self.target)))
        return motions

    @lazy
    def crystals(self) -> Crystals:
        forms = np.array(crystal_forms(self.cells), object)[self.runs]
        return Crystals(forms.tolist(), self._mean_b_factors, self.is_nmr)

    def _mean_b_factors(self, rows: Ints) -> Floats:
        """Those of a trajectory are its topology's, and say nothing of its frames."""
        runs = self.runs[rows][np.bincount(self.runs)[self.runs[rows]] == 1]
        runs = runs[sample(len(runs), SAMPLE)]
        values = np.full((len(runs) + 1, len(self.places)), np.nan)
        for own, run in zip(values, runs.tolist(), strict=False):
            own[np.searchsorted(self.places, self.placements[run].places)] = self.placements[run].b_factors
        return mean_of_known(values, np.nan)

    def moved(self, motions: Floats) -> Traces:
        return replace(self.traces, ca=moved(self.traces.ca, motions))

    @lazy
    def _anchor_places(self) -> Ints:
        return places_of(self.anchor)


class Run:
    """Members that share their atoms, and so one pairing with the anchor. Of each it keeps only the Cα positions."""

    def __init__(self, result: Analysis) -> None:
        copies = (result, *result.copies)
        self.copies = [place(each) for each in copies]  # the leading one first
        self.anchor_ca = result.b.ca  # pairing may have put its chains in other images
        # A verdict is costly, but that of copies is known from the choice of the leading one.
        self.is_any_copy_changed = bool(result.copies) and result.changed
        self.is_any_copy_unchanged = bool(result.copies) and not all(each.changed for each in copies)
        self.cell = None if is_box(result.a.cell, len(result.a)) else result.a.cell
        self.is_nmr = "NMR" in result.a.header.experiment.method
        self.numbers: list[int] = []
        self._kept = np.unique(np.concatenate([each.residues for each in self.copies]))
        self._paired_ca = result.a.ca
        self._frames: list[Floats] = []

    @property
    def has_free_choice(self) -> bool:
        """Whether it has several copies and none has changed, so that any of them may stand for it."""
        return self.is_any_copy_unchanged and not self.is_any_copy_changed

    def rmsd_from(self, anchor: Protein, placement: Placement) -> float:
        """In Å, over those of the placement's residues that the anchor resolves."""
        _, in_anchor, own = np.intersect1d(places_of(anchor), placement.places, return_indices=True)
        return rmsd(self._paired_ca[placement.residues[own]], self.anchor_ca[in_anchor])

    def add(self, number: int, ca: Floats | None = None) -> None:
        """Take in a member: the one that was paired, or a frame with the Cα positions of all its residues."""
        self.numbers.append(number)
        self._frames.append((self._paired_ca if ca is None else ca)[self._kept].astype(np.float32))

    def move_into(self, rows: Floats, columns: Ints, residues: Ints) -> None:
        """Give up each frame as it is written, so that a long run is never held twice."""
        kept = np.searchsorted(self._kept, residues)
        for row in reversed(rows):
            row[columns] = self._frames.pop()[kept]


class EnsembleBuilder:
    """Takes members one by one, in the order of their numbers.

    Which copy stands for a member, and in which images all of them lie, is decided once all are known.
    """

    def __init__(self, anchor: Protein, options: Options) -> None:
        self.anchor, self.runs = anchor, list[Run]()
        self._options = options
        self._between: dict[tuple[Chains, Chains], Analysis | None] = {}

    def add_run(self, result: Analysis) -> Run:
        """`result` compares a member, or any frame of a trajectory, with the anchor."""
        self.runs.append(Run(result))
        return self.runs[-1]

    def build(self) -> Ensemble:
        runs = [run for run in self.runs if run.numbers]
        anchor, anchor_places = self.anchor, places_of(self.anchor)
        # Where pairing has put the anchor's chains together, that is how they belong.
        anchor_ca = next((run.anchor_ca for run in runs if _lies_elsewhere(run.anchor_ca, anchor.ca).any()), anchor.ca)
        as_paired = self._choose_copies(runs)
        placements = self._on_common_copies(as_paired)

        places = np.unique(np.concatenate([anchor_places[anchor.selected], *(each.places for each in placements)]))
        target = np.full((len(places), 3), np.nan)
        target[np.searchsorted(places, anchor_places[anchor.selected])] = anchor_ca[anchor.selected]
        numbers = np.array([number for run in runs for number in run.numbers], dtype=int)
        shape = len(numbers), len(places)
        traces = Traces(np.full((*shape, 3), np.nan, np.float32), np.zeros(shape, bool), np.zeros(shape, bool))
        start = 0
        for run, paired, placement in zip(runs, as_paired, placements, strict=True):
            rows, columns = slice(start, start + len(run.numbers)), np.searchsorted(places, placement.places)
            traces.judged[rows, columns] = placement.judged
            traces.disordered[rows] = np.isin(places, placement.disordered)
            run.move_into(traces.ca[rows], columns, placement.residues)
            if _lies_elsewhere(run.anchor_ca, anchor_ca).any():
                own_places = paired.places[np.isin(paired.residues, placement.residues)]
                traces.ca[rows, columns] = _in_images(
                    traces.ca[rows, columns], own_places, anchor, run.anchor_ca, anchor_ca
                )
            start = rows.stop
        run_of_row = np.repeat(np.arange(len(runs)), [len(run.numbers) for run in runs])
        cells, is_nmr = tuple(run.cell for run in runs), all(run.is_nmr for run in runs)
        return Ensemble(anchor, places, target, traces, numbers, run_of_row, tuple(placements), cells, is_nmr)

    def _choose_copies(self, runs: list[Run]) -> list[Placement]:
        """The leading copy of each run. But one with a free choice takes the copies in which another run differs.

        Where they pack otherwise than the anchor's, it takes only one, since their places would pass for a motion.
        """
        deciding = self._deciding_chains(runs)
        chosen = []
        for run in runs:
            copies = [each for each in run.copies if run.has_free_choice and each.anchor_chains & deciding]
            if len(copies) > 1 and run.rmsd_from(self.anchor, together := joined(copies)) < LIKE_PACKING_A:
                chosen.append(together)
            else:
                chosen.append((copies or run.copies)[0])
        return chosen

    def _deciding_chains(self, runs: list[Run]) -> Chains:
        """The anchor's chains of the first run whose verdict would not hold for the others' leading copies."""
        free = {run.copies[0].anchor_chains for run in runs if run.has_free_choice}
        for run in runs:
            if run.has_free_choice:
                continue
            chains = run.copies[0].anchor_chains
            for other in free - {chains}:
                if run.is_any_copy_unchanged or len(chains) != len(other):
                    return chains
                between = self._compare_copies(chains, other)
                if between is None or between.changed:
                    return chains
        return frozenset()

    def _on_common_copies(self, placements: list[Placement]) -> list[Placement]:
        """Where the anchor has several copies, members are laid on the same one, so that they can be compared."""
        used: list[Chains] = []
        laid = []
        for placement in placements:
            if placement.anchor_chains not in used:
                like = (self._on_copy(placement, chains) for chains in used)
                placement = next(filter(None, like), placement)
            if placement.anchor_chains not in used:
                used.append(placement.anchor_chains)
            laid.append(placement)
        return laid

    def _on_copy(self, placement: Placement, chains: Chains) -> Placement | None:
        """None unless these chains of the anchor are a copy of those that the member was paired with."""
        if len(chains) != len(placement.anchor_chains):
            return None
        between = self._compare_copies(placement.anchor_chains, chains)
        if between is None:
            return None
        is_paired = np.isin(places_of(self.anchor), placement.places)
        identical = between.pairing.index_a[between.letters_a == between.letters_b]
        if is_paired[identical].sum() < LIKE_COPY * is_paired.sum():
            return None
        return on_other_copy(placement, between)

    def _compare_copies(self, first: Chains, second: Chains) -> Analysis | None:
        if (first, second) not in self._between:
            copies = with_chains(self.anchor, first), with_chains(self.anchor, second)
            self._between[first, second] = analyse_if_possible(*copies, self._options)
        return self._between[first, second]


def with_chains(protein: Protein, chains: Iterable[int]) -> Protein:
    """The protein with only these of its selected chains."""
    selected = protein.selected & np.isin(protein.chain, list(chains))
    return protein if np.array_equal(selected, protein.selected) else replace(protein, selected=selected)


def analyse_if_possible(a: Protein, b: Protein, options: Options) -> Analysis | None:
    """None if the two share too few residues."""
    try:
        return analyse(a, b, options, series=True)
    except MeloError:
        return None


def _lies_elsewhere(ca: Floats, other: Floats) -> Bools:
    return distances(ca, other) > OTHER_IMAGE_A


def _in_images(ca: Floats, places: Ints, anchor: Protein, before: Floats, after: Floats) -> Floats:
    """Frames that match the anchor's Cα `before`, with each part moved as the anchor's part moves to lie `after`."""
    anchor_places = places_of(anchor)
    # A loop that the anchor lacks goes with the residue before it.
    residue = np.searchsorted(anchor_places, places, "right") - 1
    has_moved = _lies_elsewhere(before, after)[residue]
    is_resolved = anchor_places[residue] == places
    still = np.flatnonzero(is_resolved & ~has_moved)
    onto_anchor = fit_all(ca, before[residue], still if len(still) >= MIN_PAIRS else np.flatnonzero(is_resolved))
    ca = moved(ca, onto_anchor)
    # A part ends with its chain, or where the step to the next residue has another length after the move.
    step_change = distances(before[1:], before[:-1]) - distances(after[1:], after[:-1])
    part = anchor.chain + np.cumsum(np.append(False, np.abs(step_change) > OTHER_IMAGE_A))
    for number in np.unique(part[residue[has_moved]]).tolist():
        motion = superpose(before[part == number], after[part == number])
        ca[:, part[residue] == number] = motion.apply(ca[:, part[residue] == number])
    return moved(ca, np.linalg.inv(onto_anchor))
