"""What the subunits of a symmetric complex do alike, so that it is said once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ... import symmetry
from ...base.arrays import Ints
from ...model.comparison import Comparison
from ...model.findings import Finding
from ...model.regions import PointGroup, SubunitMotion

SMALLEST_RING = 3  # of two subunits, the field says how far one turns against the other
WHOLE_SUBUNIT = 0.5  # of its residues, for a rigid part to be the subunit
LIKE_PLACE, LIKE_WEIGHT = 0.5, 0.25  # the least overlap, and ratio of weights, of one finding in two subunits


@dataclass(frozen=True, eq=False, kw_only=True)
class Concerted(Finding):
    """The `count` subunits that move alike about their axis, of `total`."""

    kind: str = "turn"
    group: str
    count: int
    total: int
    common: symmetry.RigidMotion


def point_group(result: Comparison, found: symmetry.Symmetry) -> PointGroup:
    subunits = (
        SubunitMotion(
            chains=_chains(result, each.indices),
            rotation_deg=each.rotation_deg,
            shift=each.shift,
            outward=each.outward,
            twist_deg=each.twist_deg,
            slide=each.slide,
            rmsd=each.rmsd,
            breaks=each.breaks,
        )
        for each in found.subunits
    )
    return PointGroup(group=found.group, point=found.point, direction=found.direction, subunits=tuple(subunits))


def with_concerted_motion(result: Comparison, found: symmetry.Symmetry, findings: Sequence[Finding]) -> list[Finding]:
    """One finding in place of the turns of whole subunits against each other, where these move alike."""
    alike = [each for each in found.subunits if not each.breaks]
    if found.common is None or len(alike) < SMALLEST_RING:
        return list(findings)
    turns = [each for each in findings if each.kind == "turn" and _holds_a_subunit(each, alike)]
    if not turns:
        return list(findings)
    indices = np.sort(np.concatenate([each.indices for each in alike]))
    shifts = np.linalg.norm(found.fit.apply(result.ca_a[indices]) - result.ca_b[indices], axis=1)
    concerted = Concerted(
        residues=tuple(result.labels_a[indices].tolist()),
        indices=indices,
        peak=str(result.labels_a[indices[shifts.argmax()]]),
        confident=any(each.confident for each in turns),
        weight=sum(each.weight for each in turns),
        group=found.group,
        count=len(alike),
        total=len(found.subunits),
        common=found.common,
    )
    return [concerted, *(finding for finding in findings if finding not in turns)]


def _holds_a_subunit(finding: Finding, subunits: Sequence[symmetry.Subunit]) -> bool:
    return any(np.isin(each.indices, finding.indices).mean() >= WHOLE_SUBUNIT for each in subunits)


def said_once(result: Comparison, found: symmetry.Symmetry, findings: Sequence[Finding]) -> list[Finding]:
    """A finding that recurs in every subunit stands once, for all of them. The findings are in their order of rank."""
    subunit_of = np.full(result.pairs, -1)
    for number, subunit in enumerate(found.subunits):
        subunit_of[subunit.indices] = number
    # Copies may be numbered differently, so residues are known by their neighbours' letters.
    letters = "".join(result.letters_a.tolist())
    groups: list[tuple[set[str], dict[int, Finding]]] = []
    for finding in findings:
        owners = np.unique(subunit_of[finding.indices])
        is_in_one = len(owners) == 1 and owners[0] >= 0 and finding.peak is not None
        words = {letters[max(index - 2, 0) : index + 3] for index in finding.indices.tolist()} if is_in_one else set()
        for known, members in groups if is_in_one else ():
            first = next(iter(members.values()))
            is_alike = type(first) is type(finding) and first.confident == finding.confident
            is_alike &= finding.weight >= LIKE_WEIGHT * first.weight
            if is_alike and owners[0] not in members and len(known & words) >= LIKE_PLACE * max(len(known), len(words)):
                members[owners[0]] = finding
                break
        else:
            groups.append((words, {owners[0] if is_in_one else -1: finding}))
    merged = {}
    for _, members in groups:
        first, *others = members.values()
        if len(members) == len(found.subunits):
            indices = np.sort(np.concatenate([each.indices for each in members.values()]))
            residues = tuple(result.labels_a[indices].tolist())
            weight = sum(each.weight for each in members.values())
            merged[first] = replace(first, residues=residues, indices=indices, weight=weight, subunits=len(members))
        else:
            merged |= {each: each for each in (first, *others)}
    return [merged[finding] for finding in findings if finding in merged]


def _chains(result: Comparison, indices: Ints) -> tuple[str, ...]:
    return tuple(result.a.chain_names[index] for index in np.unique(result.a.chain[result.pairing.index_a[indices]]))
