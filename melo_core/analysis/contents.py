"""What each member holds beside its backbone: mutations, ligands and partners; and the sites that all share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ..base.arrays import Floats, Ints, Strings
from ..base.lazy import lazy
from ..base.neighbours import components, nearest_distances
from ..chemistry.identity import has_code
from ..chemistry.paired import LONGEST_PEPTIDE, StructureAtoms
from ..chemistry.sites import Bound
from ..structure import Protein
from ..structure.experiment import Experiment
from .comparison import Analysis
from .ensemble import Ensemble
from .shares import WELLS, rotamer_wells

LEFT_OUT = ("buffer", "glycan")
SITE_KINDS = ("ligand", "ion", "buffer")  # in the order of their sites
TOUCH_A, PARTNER_CONTACTS = 8.0, 8  # between Cα atoms, and residues of another chain that must lie so near
SITE_RESIDUES, SITE_SHARE = 3, 0.4  # that two pockets of one site share: at least, and of the smaller


@dataclass(frozen=True, eq=False)
class Held:
    """A molecule in one member. `pocket` and `attached` are residues of that member."""

    bound: Bound
    pocket: Ints
    attached: int | None

    @property
    def role(self) -> str:
        """One of SITE_KINDS. Solvent fills a cavity in many members of a series, and is not what that is about."""
        molecule = self.bound.molecule
        if self.bound.kind == "ion" and molecule.elements[0] not in ("N", "O", "C"):  # such as a peptide's amide cap
            return "ion"
        return "buffer" if molecule.kind == "buffer" else "ligand"

    @property
    def identity(self) -> str:
        """What tells it from other compounds."""
        molecule = self.bound.molecule
        is_named = has_code(molecule) and self.bound.kind != "peptide"
        return molecule.name if is_named else f"{molecule.name} {molecule.composition}"


@dataclass(frozen=True)
class Partner:
    """A chain of the member that is compared, or touches one that is."""

    label: str
    accession: str
    sequence: str


@dataclass(frozen=True, eq=False)
class Contents:
    """Arrays have an entry for each residue of the member."""

    name: str
    letters: Strings
    mutated: Ints  # the residues that differ from the reference's
    rotamers: Strings  # empty where that is unknown, and for all if nothing is held
    held: list[Held]
    partners: list[Partner]
    experiment: Experiment

    @classmethod
    def of(cls, protein: Protein, compared: Ints, mutated: Ints) -> Contents:
        held = held_by(protein, compared)
        rotamers = np.full(len(protein), "", "U2")
        if protein.side_chain_atoms.max() > 1:
            rotamers = np.char.add(*np.array([*WELLS, ""])[rotamer_wells([protein])[0].T])
        partners = partners_of(protein, compared)
        return cls(protein.name, protein.letters, mutated, rotamers, held, partners, protein.header.experiment)

    @classmethod
    def of_pair(cls, result: Analysis) -> Contents:
        """Of the first structure, in all its copies."""
        copies = (result, *result.copies)
        mutated = [copy.pairing.index_a[each.index] for copy in copies for each in copy.mutations]
        return cls.of(result.a, np.concatenate([copy.pairing.index_a for copy in copies]), np.array(mutated, int))


def held_by(protein: Protein, compared: Ints) -> list[Held]:
    """What is bound to these residues, but glycans and the buffer on its surface."""
    return [
        Held(bound, compared[sorted(bound.pocket)], None if bound.attached is None else int(compared[bound.attached]))
        for bound in StructureAtoms(protein, compared).bound
        if bound.is_own and bound.kind not in LEFT_OUT
    ]


def partners_of(protein: Protein, compared: Ints) -> list[Partner]:
    chains = [chain for chain in protein.chains if len(chain) > LONGEST_PEPTIDE]
    if len(chains) > 1:
        is_near = nearest_distances(protein.ca, protein.ca[compared], TOUCH_A) < TOUCH_A
        chains = [chain for chain in chains if is_near[chain.residues].sum() >= PARTNER_CONTACTS]
    accessions = protein.header.experiment.accessions
    return [
        Partner(each.name, accessions.get(protein.keys[each.residues[0]].chain, ""), each.sequence) for each in chains
    ]


@dataclass(frozen=True, eq=False)
class Placed:
    """A molecule of one run, on the columns of the ensemble."""

    run: int
    held: Held
    pocket: Ints
    attached: int | None


class Holdings:
    """The contents of each run of an ensemble, on its columns."""

    def __init__(self, ensemble: Ensemble, contents: Sequence[Contents]) -> None:
        self.ensemble, self.contents = ensemble, contents

    def columns(self, run: int) -> Ints:
        """For each residue of that run's member; -1 for one that has none."""
        placement, columns = self.ensemble.placements[run], np.full(len(self.contents[run].letters), -1)
        columns[placement.residues] = np.searchsorted(self.ensemble.places, placement.places)
        return columns

    def _laid(self, name: str) -> Strings:
        values = np.full((len(self.contents), len(self.ensemble.places) + 1), "", "U2")
        for run, contents in enumerate(self.contents):
            values[run, self.columns(run)] = getattr(contents, name)
        return values[:, :-1]

    @lazy
    def letters(self) -> Strings:
        """(runs, columns); empty where a residue is missing."""
        return self._laid("letters")

    @lazy
    def usual_letters(self) -> Strings:
        return commonest(self.letters)

    @lazy
    def odd_rotamers(self) -> Strings:
        """(runs, columns): a rotamer that differs from the usual one of the usual amino acid; otherwise empty."""
        rotamers = np.where(self.letters == self.usual_letters, self._laid("rotamers"), "")
        usual = commonest(rotamers)
        return np.where((rotamers != usual) & (np.char.str_len(rotamers) == np.char.str_len(usual)), rotamers, "")

    def mutated(self, run: int) -> Ints:
        """The columns at which it differs from the reference."""
        return np.setdiff1d(self.columns(run)[self.contents[run].mutated], [-1])

    @lazy
    def placed(self) -> list[Placed]:
        """Without those of the copies that do not stand for their member."""
        found = []
        for run, contents in enumerate(self.contents):
            columns = self.columns(run)
            for held in contents.held:
                pocket = columns[held.pocket]
                attached = None if held.attached is None or columns[held.attached] < 0 else int(columns[held.attached])
                if np.mean(pocket >= 0) >= 0.5:
                    found.append(Placed(run, held, np.sort(pocket[pocket >= 0]), attached))
        return found

    @lazy
    def sites(self) -> list[list[Placed]]:
        """The molecules at each site; the fullest site first, and those of ions and buffer last."""
        if not self.placed:
            return []
        sizes = np.array([len(each.pocket) for each in self.placed])
        columns, starts = np.concatenate([each.pocket for each in self.placed]), np.cumsum([0, *sizes])
        pockets = csr_array((np.ones(len(columns)), columns, starts))
        shared = (pockets @ pockets.T).tocoo()
        smaller = np.minimum(sizes[shared.row], sizes[shared.col])
        role = np.array([each.held.role for each in self.placed])
        is_linked = shared.data >= np.maximum(np.minimum(SITE_RESIDUES, smaller), SITE_SHARE * smaller)
        is_linked &= role[shared.row] == role[shared.col]
        site = components(np.column_stack([shared.row, shared.col])[is_linked], len(sizes))
        sites = [[self.placed[index] for index in np.flatnonzero(site == number)] for number in np.unique(site)]
        return sorted(sites, key=lambda own: (SITE_KINDS.index(own[0].held.role), -len({each.run for each in own})))


def commonest(values: Strings) -> Strings:
    """Of each column, without the empty ones."""
    kinds = np.setdiff1d(values, [""])
    if not len(kinds):
        return values[0]
    counts = np.array([np.count_nonzero(values == kind, axis=0) for kind in kinds])
    return np.where(counts.any(axis=0), kinds[counts.argmax(axis=0)], "")


def is_near(point: Floats, others: Floats, limit: float) -> bool | None:
    """None if there are no others."""
    others = others[np.isfinite(others[:, 0])]
    return bool(np.linalg.norm(others - point, axis=1).min() <= limit) if len(others) else None
