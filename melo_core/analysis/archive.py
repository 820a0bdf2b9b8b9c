"""The analyses of a scan: what each chain of a file holds, the states of one family, and how changes rank."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np

from ..base.arrays import Strings
from ..base.errors import MeloError
from ..base.options import Options
from ..model.members import Association
from ..model.scan import ChainFacts, Family, ScanMember, StateChange, StateTrace
from ..pairing.images import is_crystal
from ..pairing.letters import known_letters
from ..structure import Protein
from .associations import Facts, features_of, find_associations
from .comparison import Analysis
from .contents import commonest, held_by, partners_of
from .detectors.motions import Loop, Moved, Turn
from .families import Families, Group
from .shares import secondary_letters
from .states import MOST_DESCRIBED, changes_of

SHORTEST_PROTEIN = 30  # residues; a peptide takes whatever shape its partner gives it
SAME_PROTEIN, HOMOLOGUES = 0.9, 0.3  # the identity under which a change counts for so much less
SAME_PART, OTHER_PART = 0.6, 0.02  # the same for what moves; two fusions of one carrier hold different proteins
AT_AN_END, BY_NMR, OF_A_MODEL, ONLY_IN_GROUPS = 0.15, 0.3, 0.05, 0.3  # what a change counts for that is only that


def chain_facts(protein: Protein) -> list[ChainFacts]:
    experiment, found = protein.header.experiment, []
    cell = (*protein.cell.parameters, protein.cell.space_group) if protein.cell and is_crystal(protein) else ()
    for chain in protein.chains:
        label, held = protein.keys[chain.residues[0]].chain, held_by(protein, chain.residues)
        ligands, ions = (sorted({each.identity for each in held if each.role == role}) for role in ("ligand", "ion"))
        touching = [each.label for each in partners_of(protein, chain.residues) if each.label != chain.name]
        facts = ChainFacts(
            chain=chain.name,
            label=label,
            sequence=known_letters(chain.sequence),
            ligands=ligands,
            ions=ions,
            touching=touching,
            title=experiment.title,
            molecule=experiment.molecules.get(label, ""),
            accession=experiment.accessions.get(label, ""),
            method=experiment.method,
            resolution=experiment.resolution,
            ph=experiment.ph,
            temperature=experiment.temperature,
            cell=cell,
            is_predicted=protein.plddt is not None,
        )
        found.append(facts)
    return found


class FamilyAnalysis:
    """The states of `count` chains, of which `read` gives each. They are laid on the `anchor`."""

    def __init__(self, read: Callable[[int], Protein], count: int, anchor: int) -> None:
        self._count, self._families = count, Families(read, Options(), read(anchor))
        self._letters: list[Strings] = []
        for number, protein in enumerate(map(read, range(count))):
            self._letters.append(protein.letters)
            with suppress(MeloError):  # it shares too few residues, and gets no state
                self._families.add_run(protein, likely=range(len(self._families))).add(number)
        self.groups = self._families.clusters()

    def states(self) -> list[int]:
        state = np.zeros(self._count, int)
        for number, group in enumerate(self.groups, start=1):
            state[group.members] = number
        return state.tolist()

    def mutations(self) -> list[list[str]]:
        """Of each member, against the commonest letters. They are numbered as in the anchor."""
        found: list[list[str]] = [[] for _ in range(self._count)]
        for ensemble in filter(len, self._families.ensembles):
            letters = np.full((len(ensemble), len(ensemble.places)), "", "U1")
            for own, number, placement in zip(letters, ensemble.numbers.tolist(), ensemble.placements, strict=True):
                own[np.searchsorted(ensemble.places, placement.places)] = self._letters[number][placement.residues]
            usual, (before, steps) = commonest(letters), ensemble.anchor_residues_before
            for row, column in np.argwhere((letters != usual) & (letters != "") & (letters != "X")).tolist():
                number = ensemble.anchor.keys[before[column]].number + steps[column]
                found[ensemble.numbers[row]].append(f"{usual[column]}{number}{letters[row, column]}")
        return found

    def comparisons(self) -> dict[tuple[int, int], Analysis]:
        """Between the representatives of each two of the largest states, by their numbers."""
        found = {}
        for (one, first), (other, second) in combinations(enumerate(self.groups[:MOST_DESCRIBED], start=1), 2):
            if first.ensemble is second.ensemble:
                found[one, other] = self._families.comparison(
                    first.ensemble, first.representative, second.representative
                )
        return {states: result for states, result in found.items() if result}

    def trace(self, group: Group) -> StateTrace:
        ensemble = group.ensemble
        protein, placement = (
            self._families.protein(ensemble, group.representative),
            ensemble.placement_of(group.representative),
        )
        order = np.argsort(placement.residues)
        residues, columns = placement.residues[order], np.searchsorted(ensemble.places, placement.places[order])
        names = np.char.add(protein.letters[residues], np.char.rpartition(protein.labels[residues], ":")[:, 2])
        secondary = "".join(letter.strip() or "-" for letter in secondary_letters([protein])[0, residues].tolist())
        return StateTrace(protein.ca[residues].round(2).ravel().tolist(), columns.tolist(), names.tolist(), secondary)


def state_change(states: tuple[int, int], result: Analysis, headline: str, place: str) -> StateChange:
    changes = changes_of(result)
    top = next(iter([*changes, *(each for each in result.findings if each.kind in ("order", "shift"))]), None)
    pairs = top.indices if top and len(top.indices) else np.arange(result.pairs)
    moved, is_same = result.displacement[pairs], result.letters_a == result.letters_b
    return StateChange(
        states=states,
        headline=headline,
        changed=bool(result.changed),
        kind=top.kind if top else "shift",
        place=place,
        size=round(float(top.motion.farthest if isinstance(top, Moved) else moved.max()), 2),
        turn=top.part.rotation_deg if isinstance(top, Turn) else None,
        weight=float(sum(each.weight for each in changes) or np.square(moved).sum()),
        is_at_end=bool(changes)
        and all(isinstance(each, Loop) and (each.is_n_terminus or each.is_c_terminus) for each in changes),
        melo=result.melo,
        vss=result.vss,
        sps=result.sps,
        rmsd=result.rmsd,
        identity=float(is_same.mean()),
        moved_identity=float(is_same[pairs].mean()),
        mutations=[each.text for each in result.mutations],
        superposition=result.superposition.matrix.ravel().tolist(),
        view=result.view.ravel().tolist(),
    )


def associations_in(members: Sequence[ScanMember]) -> list[Association]:
    """The chains of one file are no independent evidence, so the first in each state stands for them."""
    units = list({(each.file, each.state): each for each in reversed(members) if each.state}.values())[::-1]
    if len({each.state for each in units}) < 2:
        return []
    facts = [
        Facts(
            own.ligands,
            own.ions,
            each.mutations,
            each.partners,
            each.crystal_form,
            own.method,
            own.ph,
            ["a ligand" if own.ligands else "no ligand"],
        )
        for each in units
        for own in [each.facts]
    ]
    return find_associations(features_of(facts), np.array([each.state for each in units]))


def ranked_changes(families: Sequence[Family]) -> list[tuple[Family, StateChange]]:
    """The most telling first. Each further change of one family counts for less, or one protein would fill the top."""
    ranked = []
    for family in families:
        known = Counter[int]()
        own = sorted(family.states.changes, key=lambda change: -_interest(family, change))
        for place, change in enumerate(own, start=1):
            repeats = sum(known[state] for state in change.states)
            ranked.append((_interest(family, change) / (place * (1 + repeats)) ** 2, family, change))
            known.update(change.states)
    return [(family, change) for _, family, change in sorted(ranked, key=lambda each: -each[0])]


def _interest(family: Family, change: StateChange) -> float:
    """The size of the motion, and how sure one can be that it is the protein's own."""
    sides = [family.representative(state).facts for state in change.states]
    if min(len(each.sequence) for each in sides) < SHORTEST_PROTEIN:
        return 0.0
    doubts = (
        (change.identity < SAME_PROTEIN, HOMOLOGUES),
        (change.moved_identity < SAME_PART, OTHER_PART),
        (change.is_at_end, AT_AN_END),
        (any("NMR" in each.method for each in sides), BY_NMR),
        (any("THEORETICAL" in each.method or each.is_predicted for each in sides), OF_A_MODEL),
        (not change.changed, ONLY_IN_GROUPS),
    )
    support = min(len({each.file for each in family.members if each.state == state}) for state in change.states)
    return math.sqrt(change.weight * support) * math.prod(factor for is_so, factor in doubts if is_so)
