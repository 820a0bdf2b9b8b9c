"""What a member has or lacks, on the columns of an ensemble: secondary structure, rotamers and contacts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..base import progress
from ..base.arrays import Bools, Floats, Ints, Strings, runs
from ..chemistry.molecules import find_molecules
from ..chemistry.residues import codes_of, columns_of, observed_rows
from ..chemistry.side_chains import CHI_COUNTS, PLANAR_END, chi_angles
from ..dssp import DsspLayout
from ..structure import Protein
from .ensemble import Ensemble

CONTACT_A = 4.5  # between the nearest heavy atoms, as in mdciao
NEIGHBOURS = 2  # residues this near along a chain always touch
WELLS, CHIS = "ptm", 2  # of each χ angle; later ones than χ2 are seldom well determined
PARTNERS = ("ligand", "ion")  # each stands in a contact as a column after the last
_PARTNER_OF = {"ligand": 0, "nucleic acid": 0, "ion": 1}


@dataclass(frozen=True, eq=False)
class Details:
    """Of some members, with a row for each and a column for each of the ensemble's."""

    letters: Strings  # empty where the residue is missing
    secondary: Strings  # DSSP letters
    wells: Ints  # (members, columns, CHIS) positions in WELLS, or -1
    is_whole: Bools  # no atom is missing; with further columns for PARTNERS
    contacts: list[Ints]  # for each member, first column × width + second column
    molecules: list[set[tuple[int, int, str]]]  # for each member: a column, and the partner and name of what touches it

    @property
    def width(self) -> int:
        return self.is_whole.shape[1]

    def has_contacts(self, members: Ints, contacts: Ints) -> Floats:
        """(members, contacts): 1, 0, or NaN where atoms are missing."""
        is_known = self.is_whole[members][:, contacts // self.width] & self.is_whole[members][:, contacts % self.width]
        return np.where(is_known, [np.isin(contacts, self.contacts[member]) for member in members], np.nan)


def find_details(ensemble: Ensemble, rows: Ints, read: Callable[[int], Protein]) -> Details:
    """For these rows of the ensemble. `read` gives a member by its number."""
    shape = len(rows), len(ensemble.places)
    details = Details(
        letters=np.full(shape, "", "U1"),
        secondary=np.full(shape, "", "U1"),
        wells=np.full((*shape, CHIS), -1, np.int8),
        is_whole=np.zeros((shape[0], shape[1] + len(PARTNERS)), bool),
        contacts=[],
        molecules=[],
    )
    for run in runs(ensemble.runs[rows]):
        progress.step("Finding contacts and rotamers")
        frames = [read(number) for number in ensemble.numbers[rows[run]].tolist()]
        placement, own = ensemble.placements[ensemble.runs[rows[run[0]]]], slice(run.start, run.stop)
        protein, residues, columns = frames[0], placement.residues, np.searchsorted(ensemble.places, placement.places)
        details.letters[own, columns] = protein.letters[residues]
        details.secondary[own, columns] = secondary_letters(frames)[:, residues]
        details.wells[own, columns] = rotamer_wells(frames)[:, residues]
        details.is_whole[own, columns] = (protein.has_backbone & ~protein.lacks_side_chain_atoms)[residues]
        details.is_whole[own, shape[1] :] = True
        column_of = np.full(len(protein), -1)
        column_of[residues] = columns
        _add_contacts(details, frames, column_of, ensemble.places)
    return details


def secondary_letters(frames: Sequence[Protein]) -> Strings:
    protein, every = frames[0], np.arange(len(frames[0]))
    if not protein.has_backbone.any():
        return np.full((len(frames), len(protein)), "")
    layout = DsspLayout.of(protein, every, every)
    no_areas = np.zeros((len(frames), len(layout.residues)))
    return layout.table(np.array([frame.backbone for frame in frames]), no_areas).secondary.reshape(len(frames), -1)


def rotamer_wells(frames: Sequence[Protein]) -> Ints:
    protein, codes = frames[0], codes_of(frames[0].letters)
    rows = observed_rows(protein, codes, columns_of(protein, codes))
    staggered = np.array([CHI_COUNTS.get(letter, 0) for letter in protein.letters.tolist()])
    staggered[np.isin(protein.letters, list(PLANAR_END))] -= 1
    angles = [chi_angles(np.where(rows[..., None] >= 0, each.atoms.xyz[rows], np.nan), staggered) for each in frames]
    return np.nan_to_num(np.array(angles)[..., :CHIS] % 360 // 120, nan=-1).astype(int)


def _add_contacts(details: Details, frames: Sequence[Protein], column_of: Ints, places: Ints) -> None:
    protein = frames[0]
    molecules = [each for each in find_molecules(protein, np.zeros(0, int), []) if each.kind in _PARTNER_OF]
    is_placed = column_of[protein.heavy.residue] >= 0
    rows = np.concatenate([protein.heavy.row[is_placed], *(each.rows for each in molecules)])
    # Each molecule has a number of its own after the columns, until it is known which of them touch.
    of_molecules = (np.full(len(each.rows), len(places) + number) for number, each in enumerate(molecules))
    owner = np.concatenate([column_of[protein.heavy.residue[is_placed]], *of_molecules])
    partner = np.array([_PARTNER_OF[each.kind] for each in molecules], dtype=int)
    count = len(places) + len(molecules)
    for frame in frames:
        tree = cKDTree(frame.atoms.xyz[rows], balanced_tree=False)
        one, other = owner[tree.query_pairs(CONTACT_A, output_type="ndarray")].T
        first, second = np.divmod(np.unique(np.minimum(one, other) * count + np.maximum(one, other)), count)
        first, second = first[first < len(places)], second[first < len(places)]
        is_bound = second >= len(places)
        touching = second[is_bound] - len(places)
        is_apart = places[np.where(is_bound, first, second)] - places[first] > NEIGHBOURS
        second[is_bound] = len(places) + partner[touching]
        details.contacts.append(np.unique((first * details.width + second)[is_bound | is_apart]))
        names = [molecules[each].name for each in touching]
        details.molecules.append(set(zip(first[is_bound].tolist(), partner[touching].tolist(), names, strict=True)))
