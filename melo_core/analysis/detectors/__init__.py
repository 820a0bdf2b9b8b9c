"""The detectors. Each makes findings of its own kind, as data, and `report.findings` words them.

The verdict needs only `find_motions`, which knows no names. `in_detail` then adds names, peaks and flips.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...model.findings import CHANGE_KINDS, Finding
from ..motion import stretches
from ..regions import Names
from .exchanges import Register, as_swap, find_register_shifts
from .judge import MOVED_RESIDUES, Judge
from .motions import SHORTEST_BESIDE, Loop, Moved, Turn, find_mirror, find_turns, loop_at, moving_stretches
from .packing import find_packing
from .peptides import Flip, find_flips
from .refolding import Refolding, find_refolding

EXPLAINED = 0.4  # of a moving part's residues; if so many refold or shift their register, that is the finding


def find_motions(judge: Judge) -> list[Finding]:
    """The changes of the backbone, and its slighter shifts."""
    if mirror := find_mirror(judge):
        return [mirror]
    if judge.result.unrelated:
        return []
    found: list[Finding] = [*find_refolding(judge), *find_register_shifts(judge)]
    is_explained, is_rebuilt = np.zeros((2, judge.result.pairs), dtype=bool)
    differs = judge.classes[0] != judge.classes[1]
    for finding in found:
        is_explained[finding.indices] = True
        # A refolded stretch may span a rigid part that keeps its helices and strands, whose turn is then news too.
        is_rebuilt[finding.indices] |= differs[finding.indices] | isinstance(finding, Register)
    found += [turn for turn in find_turns(judge) if is_rebuilt[turn.indices].mean() < EXPLAINED]
    for stretch in moving_stretches(judge):
        if is_explained[stretch].mean() < EXPLAINED:
            found.append(loop_at(judge, stretch))
        else:
            rests = stretches(judge.result, stretch[~is_explained[stretch]])
            found += [loop_at(judge, rest) for rest in rests if len(rest) >= SHORTEST_BESIDE]
    return [*found, *find_packing(judge)]


def in_detail(judge: Judge, motions: Sequence[Finding], names: Names) -> list[Finding]:
    """The motions with their names and peaks, and the flips. Names never change the verdict."""
    if judge.result.unrelated or any(finding.kind == "mirror" for finding in motions):
        return list(motions)
    flips = [_named_flip(judge, flip, names) for flip in find_flips(judge)]
    is_beside_flip, is_in_change = np.zeros((2, judge.result.pairs + 1), dtype=bool)
    for flip in flips:
        is_beside_flip[flip.indices[0] - 1 : flip.indices[1] + 2] = True
    found = []
    for finding in (part for whole in motions for part in _parts(judge, whole, names)):
        if finding.kind == "shift" and is_beside_flip[finding.indices].all():
            continue
        if finding.kind in CHANGE_KINDS and isinstance(finding, Loop | Refolding | Register):
            is_in_change[finding.indices] = True
        found.append(_named(judge, finding, names) if isinstance(finding, Moved) else finding)
    # A loop that takes another path flips peptides as a matter of course.
    return found + [flip for flip in flips if flip.becomes != "flipped" or not is_in_change[flip.indices].all()]


def _parts(judge: Judge, finding: Finding, names: Names) -> Iterator[Finding]:
    """The finding as a swap, or as one for each named part of its stretch, or as it is."""
    if isinstance(finding, Turn | Loop) and finding.kind != "shift" and (swap := as_swap(judge, finding)):
        yield swap
    elif isinstance(finding, Loop) and len(parts := names.split(finding.indices)) > 1:
        loops = [loop_at(judge, part, 1 if finding.is_change else MOVED_RESIDUES) for part in parts]
        is_same_verdict = any(loop.is_change for loop in loops) == finding.is_change
        yield from loops if is_same_verdict else [finding]
    else:
        yield finding


def _named(judge: Judge, finding: Moved, names: Names) -> Finding:
    part = names.name_of(finding.indices, finding.motion.peak)
    peak = str(judge.result.labels_a[finding.motion.peak])
    if part:
        return replace(finding, peak=peak, name=part.name, region=part)
    return replace(finding, peak=peak, region=names.holder_of(finding.indices))


def _named_flip(judge: Judge, flip: Flip, names: Names) -> Flip:
    part = names.holder_of(flip.indices)
    at = (ligand for ligand in judge.fitted.bound_ligands if ligand.kind == "ligand")
    site = next((ligand.name for ligand in at if np.isin(flip.indices, ligand.indices).any()), "")
    return replace(flip, name=part.name if part else None, region=part, site=site)
