"""Each member's own story in a series: what it holds, where it stands out, and what goes with its state."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np

from ..base.arrays import Floats, Ints, Strings
from ..base.errors import MeloError
from ..base.geometry import Transform, superpose
from ..base.lazy import lazy
from ..ensembles.departures import find_departures
from ..ensembles.traces import sample
from ..model.members import Association, ContactCourse, Departure, MemberLigand, MemberShapes, Site
from ..structure.names import STANDARD_NAMES
from .associations import facts_of, features_of, find_associations
from .contents import Holdings, Placed, is_near
from .shares import PARTNERS, find_details, secondary_letters
from .states import States

NEAR_A = 8.0  # from a departure to the Cα of a mutation, or to an atom of a ligand
LINING_SHARE, MOST_LINING = 0.1, 30  # of a site's molecules must touch a residue for it to be listed
MOST_SAMPLED, MOST_CONTACTS = 100, 200  # frames in which contacts are sought, and contacts that are kept
VARYING_SHARE = 0.1  # of the frames must have a contact, and as many lack it
MOST_SHOWN, MOST_SHOWN_CA = 300, 150_000  # members, and their Cα atoms, that the web page can show


class Members:
    """Of the members in the reference's family. Runs are counted as the ensemble counts them."""

    def __init__(self, states: States) -> None:
        self.states, self.scored, self.ensemble = states, states.scored, states.main
        starts = np.array(sorted(self.scored.contents), dtype=int)
        self.first_rows = np.unique(self.ensemble.runs, return_index=True)[1]
        own = starts[np.searchsorted(starts, self.ensemble.numbers[self.first_rows], "right") - 1]
        self.holdings = Holdings(self.ensemble, [self.scored.contents[start] for start in own.tolist()])

    @lazy
    def labels(self) -> Strings:
        """Of each column, as in the reference. What that does not resolve is counted on from the residue before."""
        anchor = self.ensemble.anchor
        before, steps = self.ensemble.anchor_residues_before
        return np.array(
            [
                f"{anchor.chain_names[anchor.chain[residue]]}:{anchor.keys[residue].number + step}" if step else label
                for residue, step, label in zip(before.tolist(), steps.tolist(), anchor.labels[before], strict=True)
            ]
        )

    def amino_acid(self, column: int) -> str:
        return STANDARD_NAMES.get(self.holdings.usual_letters[column], "").capitalize()

    @lazy
    def mutations(self) -> list[tuple[str, ...]]:
        """Of each run against the reference, as in M102K."""
        anchor, letters = self.ensemble.anchor, self.holdings.letters
        own_letters = anchor.letters[self.ensemble.anchor_residues_before[0]]
        return [
            tuple(
                dict.fromkeys(
                    f"{own_letters[column]}{self.labels[column].rpartition(':')[2]}{letters[run, column]}"
                    for column in self.holdings.mutated(run).tolist()
                    if own_letters[column] != letters[run, column]
                )
            )
            for run in range(len(letters))
        ]

    # Ligands

    @lazy
    def linings(self) -> list[Ints]:
        """The columns of each site."""
        linings = []
        for site in self.holdings.sites:
            counts = Counter(np.concatenate([each.pocket for each in site]).tolist())
            often = [column for column, count in counts.most_common(MOST_LINING) if count >= LINING_SHARE * len(site)]
            linings.append(np.sort(often or list(counts)[:MOST_LINING]))
        return linings

    @lazy
    def sites(self) -> list[Site]:
        return [
            Site(
                number,
                site[0].held.role,
                tuple(self.labels[lining].tolist()),
                tuple(map(self.amino_acid, lining.tolist())),
                len({each.run for each in site}),
                len({each.run for each in site if each.attached is not None}),
            )
            for number, (site, lining) in enumerate(zip(self.holdings.sites, self.linings, strict=True), start=1)
        ]

    @lazy
    def placed_in(self) -> dict[int, list[tuple[int, Placed]]]:
        """By run: each molecule, with the number of its site."""
        found = defaultdict(list)
        for number, site in enumerate(self.holdings.sites, start=1):
            for placed in site:
                found[placed.run].append((number, placed))
        return found

    def ligands(self, row: int) -> tuple[MemberLigand, ...]:
        run, found = int(self.ensemble.runs[row]), []
        poses = self.scored.poses.get(int(self.ensemble.numbers[row]))
        for site, placed in self.placed_in.get(run, ()):
            bound, pocket, rotamers = placed.held.bound, placed.pocket, {}
            pose = poses[self.holdings.contents[run].held.index(placed.held)] if poses else None
            if pose:
                pocket = np.setdiff1d(self.holdings.columns(run)[placed.held.pocket[pose.touches]], [-1])
            else:
                odd = self.holdings.odd_rotamers[run]
                rotamers = {str(self.labels[k]): str(odd[k]) for k in self.linings[site - 1].tolist() if odd[k]}
            ligand = MemberLigand(
                name=bound.molecule.name,
                label=bound.molecule.label,
                kind="buffer" if placed.held.role == "buffer" else bound.kind,
                site=site if not pose or pose.is_bound else None,
                covalent=placed.attached is not None,
                attached=None if placed.attached is None else str(self.labels[placed.attached]),
                contacts=tuple(self.labels[pocket].tolist()),
                rotamers=rotamers,
                shift=round(pose.shift, 2) if pose else None,
            )
            found.append(ligand)
        return tuple(found)

    # Where each stands out

    @lazy
    def departures(self) -> list[Departure | None]:
        """Of each row."""
        traces = self.states.superposed
        if len(traces) < 2:
            return [None] * len(traces)
        columns, shifts, scores = find_departures(np.where(traces.judged[..., None], traces.ca, np.float32("nan")))
        return [
            Departure(str(self.labels[column]), round(shift, 2), round(z, 1), *self._causes(row, column))
            if np.isfinite(z)
            else None
            for row, (column, shift, z) in enumerate(
                zip(columns.tolist(), shifts.tolist(), scores.tolist(), strict=True)
            )
        ]

    def _causes(self, row: int, column: int) -> tuple[bool | None, bool | None]:
        """Whether that residue lies at a mutation that few others have, and whether at a ligand."""
        if int(self.ensemble.numbers[row]) in self.scored.runs:
            return None, None
        run, ca, letters = int(self.ensemble.runs[row]), self.states.superposed.ca[row], self.holdings.letters
        differs = (letters[run] != self.holdings.usual_letters) & ~np.isin(letters[run], ["", "X"])
        if len(letters) <= 2:  # neither is the usual one
            differs = np.isin(np.arange(len(ca)), self.holdings.mutated(run))
        motion = self._motion(row)
        ligands = [each.held.bound for _, each in self.placed_in.get(run, ()) if each.held.role == "ligand"]
        atoms = np.vstack([np.zeros((0, 3)), *(motion.apply(each.molecule.xyz) for each in ligands)])
        return is_near(ca[column], ca[differs], NEAR_A), is_near(ca[column], atoms, NEAR_A)

    def _motion(self, row: int) -> Transform:
        matrix = self.states.superpositions[self.ensemble.numbers[row]]
        return Transform(matrix[:3, :3], matrix[:3, 3])

    # What goes with the states

    @lazy
    def associations(self) -> list[Association]:
        """Only separate entries count: frames and models are no independent evidence."""
        cluster = self.states.cluster_of[self.ensemble.numbers[self.first_rows]]
        entries = Counter(each.name.rpartition(" model ")[0] for each in self.holdings.contents)
        for run, contents in enumerate(self.holdings.contents):
            entry = contents.name.rpartition(" model ")[0]
            if (entry and entries[entry] > 1) or int(self.ensemble.numbers[self.first_rows[run]]) in self.scored.runs:
                cluster[run] = 0
        if len(np.unique(cluster[cluster > 0])) < 2:
            return []
        return find_associations(features_of(facts_of(self.holdings, self.mutations)), cluster)

    # Simulations

    @lazy
    def sampled_rows(self) -> Ints:
        """The frames in which contacts are sought."""
        rows = np.flatnonzero(np.isin(self.ensemble.numbers, list(self.scored.runs)))
        return rows[sample(len(rows), MOST_SAMPLED)] if len(rows) > 2 else rows[:0]

    def contacts(self) -> list[ContactCourse]:
        """Those that change most closely with the motion first. None once the frames can no longer be read."""
        rows, projections = self.sampled_rows, self.states.components[0]
        if not (len(rows) and projections.shape[1]):
            return []
        try:
            details = find_details(self.ensemble, rows, self.scored.frame)
        except MeloError:
            return []
        contacts = np.unique(np.concatenate(details.contacts))
        present = np.nan_to_num(details.has_contacts(np.arange(len(rows)), contacts))
        varies = np.abs(present.mean(axis=0) - 0.5) <= 0.5 - VARYING_SHARE
        contacts, present = contacts[varies], present[:, varies]
        motion = projections[rows, 0] - projections[rows, 0].mean()
        correlations = (
            motion @ (present - present.mean(axis=0)) / (len(rows) * motion.std() * present.std(axis=0) + 1e-9)
        )
        ends = np.append(self.labels, PARTNERS)[np.column_stack(np.divmod(contacts, details.width))].tolist()
        return [
            ContactCourse(
                tuple(ends[k]), "".join(map(str, present[:, k].astype(int))), round(float(correlations[k]), 2)
            )
            for k in np.argsort(-np.abs(correlations), kind="stable")[:MOST_CONTACTS].tolist()
        ]

    # For the web page

    def shapes(self) -> MemberShapes | None:
        ensemble, anchor = self.ensemble, self.ensemble.anchor
        if not len(ensemble):
            return None
        wanted = [group.representative for group in self.states.groups if group.ensemble is ensemble]
        room = min(MOST_SHOWN // (3 if self.scored.is_trajectory else 1), max(MOST_SHOWN_CA // len(anchor), 2))
        rows = np.union1d(sample(len(ensemble), room), np.searchsorted(ensemble.numbers, wanted))
        residues, ca = np.flatnonzero(anchor.selected), np.full((len(rows), len(anchor), 3), np.nan, np.float32)
        ca[:, residues] = self.states.superposed.ca[np.ix_(rows, ensemble.anchor_columns(residues))].round(2)
        reference = np.full((len(anchor), 3), np.nan, np.float32)
        reference[residues] = ensemble.target[ensemble.anchor_columns(residues)]
        atoms = [(place, *each) for place, row in enumerate(rows.tolist()) for each in self._ligand_atoms(row)]
        sizes = [len(xyz) for _, _, xyz, _ in atoms]
        return MemberShapes(
            ensemble.numbers[rows],
            ca,
            reference,
            "".join(letter.strip() or "-" for letter in secondary_letters([anchor])[0].tolist()),
            np.vstack([np.zeros((0, 3)), *(xyz for _, _, xyz, _ in atoms)]).astype(np.float32).round(2),
            np.repeat([place for place, *_ in atoms], sizes).astype(int),
            np.repeat([site for _, site, *_ in atoms], sizes).astype(int),
            np.concatenate([np.zeros(0, "U2"), *(elements for *_, elements in atoms)]),
        )

    def _ligand_atoms(self, row: int) -> list[tuple[int, Floats, Strings]]:
        """The site, superposed positions and elements of each small molecule."""
        run, number = int(self.ensemble.runs[row]), int(self.ensemble.numbers[row])
        own = [(site, each.held.bound.molecule) for site, each in self.placed_in.get(run, ())]
        if not (own and number in self.scored.runs):
            return [(site, self._motion(row).apply(molecule.xyz), molecule.elements) for site, molecule in own]
        try:
            frame = self.scored.frame(number)
        except MeloError:
            return []
        columns = self.holdings.columns(run)
        motion = superpose(frame.ca[columns >= 0], self.states.superposed.ca[row, columns[columns >= 0]].astype(float))
        return [(site, motion.apply(frame.atoms.xyz[molecule.rows]), molecule.elements) for site, molecule in own]
