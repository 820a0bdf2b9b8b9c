"""The sentences of a series: its headline, what sets each state apart, and its notes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..analysis.comparison import Analysis
from ..analysis.states import MOST_DESCRIBED, MemberPair, States, TurningPart, changes_of
from ..model.findings import Finding
from ..model.ranges import residues_text
from .findings import Voice, worded
from .headline import MUCH_UNPAIRED
from .headline import headline as pair_headline
from .places import place_name
from .words import counted, length

HEADLINE_STATES = 3
LONGEST_CLAUSES = 100  # characters; with the scores, the headline must fit the five lines of PyMOL's console
MOTION_SHARE = 0.6  # of the variance, that one direction must have for the members to trace one motion
WIDEST_GAP = 0.5  # of the way, that may be without a member; otherwise nothing shows the motion to be smooth
HOMOLOGUE_IDENTITY = 0.9  # below it, a difference may be one of sequence and not of state


def headline(states: States, story: Sequence[str]) -> str:
    """How many states there are, and what sets the next largest apart from the first; then the members' `story`."""
    groups, differences = states.groups, states.differences
    if len(groups) == 1:
        return " ".join([_single_state(states, is_brief=bool(story)), *story])
    named = range(1, min(len(groups), HEADLINE_STATES))
    doubts = [differences[index] for index in named if index in differences and _is_unsure(differences[index].result)]
    last_doubt = doubts[-1] if doubts else None  # one remark serves them all

    parts, most = [], 2 if len(groups) == 2 else 1
    for index in named:
        if pair := differences.get(index):
            parts.append(f"in {_who(states, index)} {_difference(pair.result, most, with_doubt=pair is last_doubt)}")
        else:
            verb = "is" if len(groups[index].members) == 1 else "are"
            parts.append(f"{_who(states, index)} {verb} {cluster_text(states, index)}")
    if len(groups) > HEADLINE_STATES:
        parts.append(f"and {counted(len(groups) - HEADLINE_STATES, 'smaller one')}")
    are_states = all(group.ensemble is groups[0].ensemble for group in groups) and not states.is_count_fixed
    return " ".join([f"{len(groups)} {'states' if are_states else 'clusters'}: {'; '.join(parts)}.", *story[:1]])


def cluster_text(states: States, index: int) -> str:
    """What sets a group apart from a larger one."""
    if index == 0:
        return ""
    if pair := states.differences.get(index):
        return f"{_difference(pair.result, 2)}, against cluster {states.largest_like(index) + 1}"
    if states.groups[index].ensemble is not states.groups[0].ensemble:
        return "of another fold"
    return "of another part of the protein" if index < MOST_DESCRIBED else ""


def part_name(states: States, part: TurningPart) -> str:
    """Its residues, as the reference names them."""
    if _is_named_alike(states, part.seen_in):
        return place_name(part.seen_in.result, part.pairs).text
    return residues_text(states.reference, part.residues, ",")


def notes(states: States) -> Iterator[str]:
    """What a reader must know to take the states and the scores rightly."""
    noun = _noun(states)
    if len(states.groups) > 1 and states.scored.is_trajectory:
        yield _changes_of_state(states)
    if renamed := next((pair for pair in states.differences.values() if not _is_named_alike(states, pair)), None):
        yield f"In the differences between states, residues are named as in {_name(states, renamed.first)}."
    identities = [np.mean(pair.result.letters_a == pair.result.letters_b) for pair in states.pairs_in(states.main)]
    if min(identities, default=1) < HOMOLOGUE_IDENTITY:
        yield (
            f"The members are homologues, down to {min(identities):.0%} identical, "
            "so differences may come from the sequence as much as from the state."
        )
    if apart := sum(map(len, states.other_folds)):
        yield f"Of another fold than the reference, and not superposed on it: {counted(apart, noun)}."
    yield from states.scored.reading_notes
    if partial := [name for name, coverage in states.scored.coverages if coverage <= 1 - MUCH_UNPAIRED]:
        names = partial[0] if len(partial) == 1 else f"{partial[0]} and {len(partial) - 1:,} more"
        yield (
            f"Between the reference and {names}, {MUCH_UNPAIRED:.0%} or more of the residues have no partner, "
            "and count for nothing."
        )
    if with_copies := states.scored.with_copies:
        yield f"Independent copies were found in {counted(with_copies, 'structure')}; one stands for each."


def _single_state(states: States, is_brief: bool) -> str:
    """With how it differs from a reference that is none of its members."""
    members, extremes = counted(len(states.groups[0].members), _noun(states)), states.extremes
    if states.is_count_fixed:
        text = f"1 cluster, as asked, of {members}."
    elif not extremes:
        text = f"1 state, of {members}."
    else:
        spread = f"the {members} lie {length(np.sqrt(np.nanmean(states.rmsf**2)))} (RMSD) from their mean"
        if changes_of(extremes.result) and _is_one_motion(states):
            moves = _difference(extremes.result, 2, is_passive=False)
            ends = f"from {_name(states, extremes.first)} to {_name(states, extremes.second)}"
            text = f"A smooth motion, with no separate states among the {members}: {ends}, {moves}."
        elif changes_of(extremes.result):
            moves = _difference(extremes.result, 1, is_passive=False)
            text = f"1 state, with no distinct groups: {spread}, and between the extremes {moves}."
        elif is_brief:
            text = f"1 state: {spread}."
        else:
            text = f"1 state: {spread}, and even the extremes show no large change."
    if result := states.against_reference:
        findings = [worded(each, result, Voice()) for each in result.findings]
        text += f" Against {states.reference.name}: {pair_headline(result, findings, Voice()).text}"
    return text


def _is_one_motion(states: States) -> bool:
    projections, shares = states.components
    if shares[:1].sum() < MOTION_SHARE:
        return False
    way = np.sort(projections[:, 0])
    return bool(np.diff(way).max() < WIDEST_GAP * np.ptp(way))


def _changes_of_state(states: States) -> str:
    """The join between two runs is no change."""
    frames = [frame for frame in states.frames if frame.cluster]
    changes = [(one, then) for one, then in pairwise(frames) if one.run == then.run and one.cluster != then.cluster]
    if not changes:
        return "No run changes its state, so the states are those of different runs."
    before, after = changes[0]
    when = f"from cluster {before.cluster} to cluster {after.cluster} at {after.name}"
    if len(changes) == 1:
        return f"The state changes once, {when}."
    return f"The state changes {len(changes):,} times, first {when}."


def _difference(result: Analysis, most: int, *, is_passive: bool = True, with_doubt: bool = True) -> str:
    """What sets the second structure apart from the first, in at most so many clauses."""
    if result.unrelated:
        return "the fold is another"
    findings = _main_findings(result)
    clauses = [worded(each, result, Voice(is_passive=is_passive)).summary for each in findings[:most]]
    if not clauses:
        return f"the backbone differs slightly (RMSD {result.rmsd:.2f} Å)"
    text = " and ".join(clauses) if sum(map(len, clauses)) <= LONGEST_CLAUSES else clauses[0]
    return f"{text} (the models are unsure there)" if with_doubt and _is_unsure(result) else text


def _main_findings(result: Analysis) -> list[Finding]:
    """The changes or, failing those, what only one of the two resolves, or else the shifts."""
    order, shifts = ([each for each in result.findings if each.kind == kind] for kind in ("order", "shift"))
    return changes_of(result) or order or shifts


def _is_unsure(result: Analysis) -> bool:
    findings = _main_findings(result)
    return bool(findings) and not findings[0].confident


def _is_named_alike(states: States, pair: MemberPair) -> bool:
    """Whether the first structure names its residues as the reference does."""
    if pair.ensemble is not states.main:
        return False
    residues = states.main.anchor_residues(pair.columns(np.arange(pair.result.pairs)))
    return set(states.reference.labels[residues]) <= set(pair.result.labels_a)


def _who(states: States, index: int) -> str:
    group = states.groups[index]
    if len(group.members) == 1 and not states.scored.is_trajectory:
        return _name(states, group.representative)
    if index > 1:
        return f"{len(group.members):,}"
    total = sum(len(each.members) for each in states.groups)
    return f"{len(group.members):,} of {counted(total, _noun(states))}"


def _name(states: States, number: int) -> str:
    return states.scored.frames[number].name


def _noun(states: States) -> str:
    return "frame" if states.scored.is_trajectory else "structure"
