"""Stretches whose own conformation changes: refolding, and the smaller local changes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Bools, Ints, runs
from ...model.comparison import Comparison
from ...model.findings import Stretch
from ..motion import FLANK, RESHAPED_A, is_reshaped
from .judge import MOVED_RESIDUES, Judge, steps_from_edge
from .motions import Moved

REFOLDED_SHARE = 0.25  # of all residues; only fold switches change so many
REFOLDED_RUN = 8  # residues of helix or strand; two crystals of one protein lose up to six
CHANGED_C = 0.1  # residues that keep their backbone angles exceed it about once in a thousand
BRIDGED_GAP = 3  # quiet residues that do not end a local change


@dataclass(frozen=True, eq=False, kw_only=True)
class Refolding(Moved):
    """`before` and `after` hold the classes of secondary structure of those residues that change theirs."""

    kind: str = "refolding"
    before: Ints
    after: Ints


def find_refolding(judge: Judge) -> Iterator[Refolding]:
    """Read from the secondary-structure letters, since VSS is a mean."""
    result, (before, after) = judge.result, judge.classes
    known = (result.ss_a != "") & (result.ss_b != "")
    differs = known & (before != after)
    is_widespread = differs.sum() >= max(REFOLDED_SHARE * known.sum(), REFOLDED_RUN)
    if is_widespread and np.sum(judge.displacement >= judge.limits) >= MOVED_RESIDUES:
        # A poor model loses hydrogen bonds everywhere, so the places are those where the trace changes too.
        reshaped = differs & (result.window_rmsds >= RESHAPED_A)
        if reshaped.sum() >= REFOLDED_RUN:
            differs = reshaped
        seeds, reach = differs, 2 * REFOLDED_RUN
    else:
        seeds, reach = _lost_elements(result, differs), BRIDGED_GAP + 1
    changed = np.flatnonzero(differs)
    stretches = runs(result.pairing.chain[changed], np.cumsum(np.diff(changed, prepend=0) > reach))
    longest = min(max(map(len, stretches), default=0), REFOLDED_RUN)
    for own in (changed[run] for run in stretches):
        if seeds[own].any() and len(own) >= longest:
            indices = np.arange(own[0], own[-1] + 1)
            yield Refolding(
                residues=judge.labels(indices),
                indices=indices,
                confident=judge.is_mostly_confident(indices),
                # Refolding in place matters as much as a large motion.
                weight=float(2 * np.sum(np.maximum(judge.displacement[indices], 2 * judge.limit) ** 2)),
                motion=judge.motion_in_chain(indices),
                before=before[own],
                after=after[own],
            )


def _lost_elements(result: Comparison, differs: Bools) -> Bools:
    """The long runs of helix or strand that only one structure has, where the trace changes too."""
    is_lost = np.zeros(result.pairs, dtype=bool)
    for letters in (result.ss_a, result.ss_b):
        in_element = differs & ((letters == "H") | (letters == "E"))
        for run in runs(in_element, letters, np.cumsum(~result.follows)):
            if len(run) >= REFOLDED_RUN and in_element[run.start] and is_reshaped(result, np.array(run)):
                is_lost[run] = True
    return is_lost


def find_local_changes(result: Comparison) -> tuple[Stretch, ...]:
    """The stretches around residues of high c_i, away from ends and gaps, where the Cα trace changes too."""
    if result.unrelated:
        return ()
    fragment = np.cumsum(~result.follows, dtype=int)
    is_inner = (steps_from_edge(fragment) > 0) & (steps_from_edge(result.pairing.chain) >= FLANK)
    changed = np.flatnonzero((result.c > CHANGED_C) & is_inner)
    apart = np.cumsum(np.diff(changed, prepend=0) > BRIDGED_GAP + 1)
    stretches = []
    for run in runs(fragment[changed], apart):
        indices = np.arange(changed[run[0]], changed[run[-1]] + 1)
        if is_reshaped(result, indices):
            before, after = ("".join(letter or "?" for letter in ss[indices]) for ss in (result.ss_a, result.ss_b))
            stretches.append(Stretch(indices, before, after, float(np.nanmax(result.c[indices]))))
    return tuple(sorted(stretches, key=lambda stretch: -np.nansum(result.c[stretch.indices])))
