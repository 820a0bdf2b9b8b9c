"""The first sentence of a comparison, made from its top findings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..analysis.comparison import Analysis
from ..analysis.detectors.differences import LeftOut, LigandChange
from ..analysis.detectors.exchanges import Swap
from ..analysis.detectors.judge import MOVED_RESIDUES, motion_limit
from ..analysis.detectors.motions import Loop, Moved, Turn
from ..analysis.detectors.peptides import Flip
from ..analysis.detectors.ranks import is_plain_flip
from ..analysis.regions import SaltBridge
from ..chemistry.identity import ANALOGUE_OF
from ..model.comparison import Comparison
from ..model.findings import CHANGE_KINDS, Finding
from ..model.regions import FamilyState
from ..pairing import lacks_sequence
from .findings import Voice, is_element, stretch_name
from .motions import opening, state_text
from .words import chain_names, enumerated, length, plural, sentence, short_residue

MUCH_UNPAIRED = 0.2  # of a structure; the headline then says so
MOST_MUTATED = 0.2  # of the pairs; with more of them different, it is another protein and no mutant
MINOR, MINOR_NAMED = 0.1, 0.02  # of the top finding's weight; a lesser one stays out of the headline
MOST_CLAUSES, MOST_MUTATIONS = 2, 3  # findings and mutations that a headline names
# In characters. With the scores, the headline must fit the five lines of PyMOL's console.
LONGEST_CLAUSES, LONGEST_HEADLINE = 140, 170
ANALOGUES = {code: f"the {nucleotide} analogue {code}" for code, nucleotide in ANALOGUE_OF.items()}


class Headline(NamedTuple):
    text: str
    findings: Sequence[Finding] = ()  # those that it tells of


def headline(result: Analysis, findings: Sequence[Finding], voice: Voice) -> Headline:
    """What changed, or that nothing did; and what was left out, where that is much. `findings` have their words."""
    text, named = _verdict(result, findings)
    if frames := list(dict.fromkeys(each.name for each in (result.a, result.b) if each.is_default_frame)):
        verb = "was" if len(frames) == 1 else "were"
        text += f" Only {enumerated(frames)} {verb} used; {voice.contrast_command} tests all frames or models."
    return Headline(text, named)


def _verdict(result: Analysis, findings: Sequence[Finding]) -> Headline:
    changes = [finding for finding in findings if finding.is_change]
    if changes and changes[0].kind == "mirror":
        return Headline(sentence(changes[0].summary), changes[:1])
    if result.unrelated:
        evidence = "MAMMOTH finds no significant similarity" if result.mammoth else "they are too short to test"
        return Headline(f"Unrelated folds: the sequences do not match, and {evidence}.")
    missing = [found for found in findings if found.kind == "unpaired" and found.weight >= MUCH_UNPAIRED]
    if any(isinstance(finding, Swap) for finding in changes):  # the chain that it swaps with is no loss
        missing = [found for found in missing if not (isinstance(found, LeftOut) and found.what == "copy")]
    strand = _moved_strand(findings)
    if changes:
        text, named = _changes(result, findings, is_partial=bool(missing))
        if strand and not missing:
            text, named = f"{text} {sentence(strand.summary)}", [*named, strand]
    else:
        text, named = _no_change(
            result if result.still is None else result.without_fit, findings, bool(missing), strand
        )
    sentences = [*_kinship(result), text]
    names = list(dict.fromkeys(mutation.text for mutation in result.mutations))
    if 0 < len(names) <= MOST_MUTATIONS and not missing and len(" ".join(sentences)) <= LONGEST_CLAUSES:
        sentences.append(f"{plural(len(names), 'Mutation')} {enumerated(names)}.")
    left_out = [sentence(found.summary) for found in missing[:1]]
    # "No change" of half a complex would mislead as the opening words.
    return Headline(" ".join([*sentences, *left_out] if changes else [*left_out, *sentences]), [*named, *missing[:1]])


def _kinship(result: Analysis) -> list[str]:
    """A sentence where the two are not one protein."""
    longest = result.pairing.longest
    if not (result.has_related_sequences or lacks_sequence(longest.a) or lacks_sequence(longest.b)):
        return ["Different proteins of similar fold."]
    if len(result.mutations) > MOST_MUTATED * result.pairs:
        return [f"Related proteins ({1 - len(result.mutations) / result.pairs:.0%} identical)."]
    return []


def _moved_strand(findings: Sequence[Finding]) -> Finding | None:
    """The bound nucleic acid that has moved farthest, if any has."""
    ligands = [each for each in findings if isinstance(each, LigandChange)]
    moved = [each for each in ligands if each.ligand.kind == "nucleic acid" and each.ligand.has_moved]
    return max(moved, key=lambda each: each.ligand.largest_shift or 0, default=None)


def _changes(result: Analysis, findings: Sequence[Finding], is_partial: bool) -> Headline:
    """The top findings, and then as much as there is room for, the most telling first."""
    (first, *others), states = _top_findings(result, findings), _changed_states(result, findings)
    with_state = [each for each in others if any(_finding_at(state, [first, *others]) is each for state in states)]
    # Beside what is left out there is room only for a finding that changes a state.
    top = [first, *with_state, *([] if is_partial else others)][:MOST_CLAUSES]
    if len(_clauses(result, top, states)) > LONGEST_CLAUSES:
        top = top[:1]
    text, sentences = _clauses(result, top, states), list[str]()

    def has_room(words: str) -> bool:
        return len(" ".join([text, *sentences, words])) <= LONGEST_HEADLINE

    further = [_own_sentence(result, state) for state in states if not _finding_at(state, top)]
    for each in filter(None, dict.fromkeys([_broken_symmetry(result), *further])):
        if not sentences or has_room(each):
            sentences.append(each)
    if (more := _next_change(findings, top)) and has_room(more.text):
        text, top = f"{text}; {more.text}", [*top, *more.findings]
    elif (exchange := _exchange(findings, top)) and has_room(exchange):
        text += f", as {exchange}"
    return Headline(" ".join([sentence(text), *sentences]), top)


def _top_findings(result: Analysis, findings: Sequence[Finding]) -> list[Finding]:
    """The first change, and those that may follow it. What has a name is news however short it is."""
    first, *changes = (finding for finding in findings if finding.is_change)
    named = [each for each in findings if each.name and each.confident and each.name != first.name]
    shifts = [each for each in named if isinstance(each, Loop) and len(each.indices) >= MOVED_RESIDUES]
    return [
        first,
        *(each for each in named if each.is_change and each.weight >= MINOR_NAMED * first.weight),
        *(each for each in changes if each.weight >= MINOR * first.weight and not each.name),
        *(each for each in shifts if each.motion.farthest >= motion_limit(result)),
        *(each for each in named if isinstance(each, Flip)),
    ]


def _clauses(result: Analysis, top: Sequence[Finding], states: Sequence[FamilyState]) -> str:
    """Two turns share what they turn against, and whether they open or close."""
    against = "against the rest" if result.still is None else "against the part held still"
    turns = [each for each in top if isinstance(each, Turn) and not is_element(each)]
    if len(turns) == len(top) > 1:
        joint = ", and " if any(" and " in finding.summary for finding in top) else " and "
        text = f"{joint.join(finding.summary for finding in top)} {against}"
        openings = {opening(each.motion, is_plural=True) for each in turns}
        return f"{text}, and both {openings.pop()}" if len(openings) == 1 and all(openings) else text
    clauses = []
    for finding in top:
        clause = finding.summary
        if isinstance(finding, Turn) and finding in turns:
            clause += f" {against}"
            if how := opening(finding.motion):
                clause += f" and {how}"
        if own := dict.fromkeys(state_text(result, state) for state in states if _finding_at(state, top) is finding):
            clause += f" ({'; '.join(own)})"
        clauses.append(clause)
    return ", and ".join(clauses)


def _changed_states(result: Analysis, findings: Sequence[Finding]) -> list[FamilyState]:
    """Those that change where something moves, since noise alone can cross a threshold."""
    moved = [each for each in findings if isinstance(each, Moved) and each.confident]
    states = [state for state in result.family_states if state.differs]
    return [state for state in states if any(np.isin(state.indices, each.indices).any() for each in moved)]


def _finding_at(state: FamilyState, top: Sequence[Finding]) -> Finding | None:
    """The named finding at the state's landmark."""
    if isinstance(state, SaltBridge):
        return None
    shared = {each: int(np.isin(state.indices, each.indices).sum()) for each in top if each.name}
    return max(shared, key=shared.__getitem__) if any(shared.values()) else None


def _own_sentence(result: Analysis, state: FamilyState) -> str:
    text = state_text(result, state)
    return sentence(text if state.name in text else f"{state.name.capitalize()}: {text}")


def _next_change(findings: Sequence[Finding], top: Sequence[Finding]) -> Headline | None:
    """Small further loops are no news; another change of like size is."""
    least, places = max(top[-1].weight / 2, MINOR * top[0].weight), {finding.place for finding in top}
    more = [each for each in findings if each.is_change and each.weight >= least and each.place not in places]
    if not more:
        return None
    if len(more) > 1:
        further = list(dict.fromkeys(each.place for each in more))
        return Headline(f"there are like changes at {enumerated(further, most=MOST_CLAUSES)}", more[:MOST_CLAUSES])
    (finding,) = more
    if isinstance(finding, Loop) or (isinstance(finding, Turn) and is_element(finding)):
        return Headline(f"{finding.place} moves {length(finding.motion.farthest)}", more)
    return Headline(finding.summary, more)


def _exchange(findings: Sequence[Finding], top: Sequence[Finding]) -> str:
    """The ligand that gives way to another among the residues that move, as in "GDP gives way to GTP"."""
    moved = np.concatenate([finding.indices for finding in top])
    ligands = [each.ligand for each in findings if isinstance(each, LigandChange) and each.ligand.kind == "ligand"]
    exchanges = [
        (len(set(old.indices) & set(new.indices)), old.name, new.name)
        for old in ligands
        for new in ligands
        if (old.found_in, new.found_in) == ("a", "b") and old.name != new.name == old.other_name and not old.is_doubtful
        if np.isin([*old.indices, *new.indices], moved).any()
    ]
    if not exchanges:
        return ""
    _, before, after = max(exchanges)
    if before in ANALOGUES and after in ANALOGUES:
        return f"{before} gives way to {after}"
    return f"{ANALOGUES.get(before, before)} gives way to {ANALOGUES.get(after, after)}"


def _broken_symmetry(result: Analysis) -> str:
    if not result.symmetry:
        return ""
    chains = [chain for subunit in result.symmetry.subunits if subunit.breaks for chain in subunit.chains]
    verb = "break" if len(chains) > 1 else "breaks"
    return sentence(f"{chain_names(chains)} {verb} the {result.symmetry.group} symmetry") if chains else ""


def _no_change(result: Comparison, findings: Sequence[Finding], is_partial: bool, strand: Finding | None) -> Headline:
    if doubts := [finding for finding in findings if finding.kind in CHANGE_KINDS]:
        text = f"The backbone differs only where the predicted model is unsure: {doubts[0].summary}."
        return Headline(text, doubts[:1])
    shifts = [each for each in findings if isinstance(each, Turn | Loop) and each.confident]
    flips = [each for each in findings if isinstance(each, Flip) and each.confident]
    stands_out = any(each.kind in ("shift", "flip") for each in findings)
    spread = f"RMSD {result.rmsd:.2f} Å"
    if strand:
        verdict = "shows no large change" if stands_out else "stays as it was"
        return Headline(f"{sentence(strand.summary)} The protein {verdict} ({spread}).", [strand])
    largest = max(shifts, key=lambda each: each.motion.farthest, default=None)
    named: list[Finding] = [largest] if largest else []
    shift = f"; {_largest_shift(result, largest)}" if largest else ""
    if is_partial:
        return Headline(f"What is paired {'shows no large change' if stands_out else 'is unchanged'}{shift}.", named)
    verdict = f"No large change ({spread})" if stands_out else f"The backbone is unchanged within noise ({spread})"
    sentences = [f"{verdict}{shift}."]
    telling = [flip for flip in flips if not (shifts and is_plain_flip(flip))]
    others = [finding for finding in findings if finding.kind in ("ligand", "order")]
    for finding in (*others[:1], *telling[:1]):
        if len(sentences) == 1 or len(" ".join(sentences)) + len(finding.summary) <= LONGEST_HEADLINE:
            sentences.append(sentence(finding.summary))
            named.append(finding)
    return Headline(" ".join(sentences), named)


def _largest_shift(result: Comparison, shift: Turn | Loop) -> str:
    motion = shift.motion
    name = stretch_name(shift, result) if isinstance(shift, Loop) and not shift.name else shift.place
    text = f"the largest shift is {name}, {length(motion.farthest)} at {short_residue(result, motion.peak)}"
    return f"{text}, against a median of {length(float(np.median(result.displacement)))}"
