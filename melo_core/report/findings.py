"""The words for each kind of finding. A new kind needs one function here."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from ..analysis.detectors.differences import LeftOut, LigandChange, Order, OtherSubunit
from ..analysis.detectors.exchanges import Register, Swap
from ..analysis.detectors.judge import secondary_class
from ..analysis.detectors.motions import Loop, Mirror, Moved, Turn
from ..analysis.detectors.packing import Packing
from ..analysis.detectors.peptides import Flip
from ..analysis.detectors.refolding import Refolding
from ..analysis.detectors.subunits import Concerted
from ..analysis.motion import CONFIDENT_PLDDT
from ..analysis.regions import LONGEST_NAMED_ELEMENT
from ..base.arrays import Ints
from ..model.comparison import Comparison
from ..model.findings import Finding, Stretch
from ..model.ranges import printed, residues_text
from ..model.regions import USER
from ..structure.chains import BLANK_CHAIN
from . import chemistry, motions
from .places import place_name
from .words import chain_names, enumerated, length, plural, sentence, short_residue

SECONDARY_WORDS = ("loop", "helix", "strand")  # by the class of secondary structure
CLEAR_TURN_DEG = 10  # a part that mostly shifts is said to turn as well from here
MOST_HINGES = 4
LONGEST_ELEMENT = 30  # residues; a longer stretch is no single loop, helix or strand
LONGEST_TERMINUS = 15  # residues
NOTABLE_SHARE, TELLING_SHARE = 0.25, 2 / 3  # of a stretch's residues, for a word to be used and to describe it all
LEAST_SUBUNIT_DEG, LEAST_SUBUNIT_A = 2, 0.5  # of a subunit's motion; less is what noise gives
NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_PACKING_WORDS = {"apart": "come apart", "together": "come together", "repacked": "pack in another way"}


@dataclass(frozen=True)
class Voice:
    """How to speak of a comparison."""

    is_passive: bool = False  # "is turned by", for a state, which does not move
    # For "a" and "b", a viewer's own command that builds the structure's assembly.
    assembly_commands: Mapping[str, str] = field(default_factory=dict)
    contrast_command: str = "melo contrast"


class Words(NamedTuple):
    """The clause for a headline, the whole sentence, what in both names the residues, and a picture's label."""

    summary: str
    text: str
    place: str = ""
    label: str = ""
    gives_angle: bool = False


class Subject(NamedTuple):
    """What some residues are called: in a headline, in their own sentence, and in a picture."""

    text: str
    in_full: str
    label: str
    is_plural: bool = False


def worded(finding: Finding, result: Comparison, voice: Voice) -> Finding:
    """The finding with its sentences."""
    summary, text, place, label, gives_angle = _words(finding, result, voice)
    if finding.subunits > 1:
        text += f" {_all(finding.subunits).capitalize()} subunits do the same."
    if not finding.confident:
        text += f" The model is unsure here (pLDDT under {CONFIDENT_PLDDT})."
    return replace(finding, summary=summary, text=text, place=place, label=label, gives_angle=gives_angle)


def worded_stretch(stretch: Stretch) -> Stretch:
    """The local change with what happened to it."""
    before, after = (secondary_class(np.array(list(letters))) for letters in (stretch.before, stretch.after))
    in_place = ("the loop takes another path", "the helix kinks", "the strand bends")[np.bincount(before).argmax()]
    return replace(stretch, text=_transitions_text(before, after) or in_place)


@singledispatch
def _words(finding: Finding, result: Comparison, voice: Voice) -> Words:
    raise NotImplementedError(f"No sentence for a {type(finding).__name__}")


@_words.register
def _turn(finding: Turn, result: Comparison, voice: Voice) -> Words:
    part, motion = finding.part, finding.motion
    subject = _subject(finding, result)
    angle = part.rotation_deg or 0.0
    turn, are_turned, move = ("turns", "is turned by", "moves")
    if subject.is_plural:
        turn, are_turned, move = ("turn", "are turned by", "move")
    turns, moves = f"{are_turned if voice.is_passive else turn} {angle:.0f}°", f"{move} {length(part.shift)}"
    label = f"{subject.label} {angle:.0f}°"
    if is_element(finding):
        summary = f"{subject.text} {motions.movement(result, motion, 'moves', voice.is_passive)}"
        label = f"{finding.name} {length(motion.farthest)}"
    elif not finding.is_translation:
        summary = f"{subject.text} {turns}"
    else:
        summary = f"{subject.text} {moves}"
        label = f"{subject.label} {length(part.shift)}"
        if angle >= CLEAR_TURN_DEG:
            summary += f" and {turns}"
    text = f"{subject.in_full} {turns} against the core"
    if part.anchor:
        text += f" ({part.anchor_rotation_deg:.0f}° against {part.anchor})"
    text += f" and {moves}"
    if part.slide is not None:
        text += f", sliding {length(abs(part.slide))} along its axis"
    remark = part.name
    if 0 < len(part.hinges) <= MOST_HINGES:
        remark += f"; {motions.hinges(part.hinges)}"
    text = sentence(f"{text} ({remark})")
    if is_element(finding) or (motion.helix and len(motion.helix.indices) >= TELLING_SHARE * len(motion.indices)):
        text += f" It {motions.movement(result, motion, 'moves')}.{motions.helix_remark(result, motion)}"
    else:
        farthest = f"{short_residue(result, motion.peak)} moves farthest, by {length(motion.farthest)}"
        if motion.against:
            farthest += f" against {motion.against}"
        opening = motions.opening(motion, subject.is_plural)
        text += f" {'They' if subject.is_plural else 'It'} {opening}, and {farthest}." if opening else f" {farthest}."
    return Words(summary, text, subject.text, label, gives_angle=not (is_element(finding) or finding.is_translation))


@_words.register
def _concerted(finding: Concerted, result: Comparison, voice: Voice) -> Words:
    common = finding.common
    subject = f"{_all(finding.count)} subunits"
    if finding.count < finding.total:
        subject = f"{finding.count} of the {finding.total} subunits"
    events = []
    if common.rotation_deg >= LEAST_SUBUNIT_DEG:
        events.append(f"{'are turned' if voice.is_passive else 'turn'} alike by {common.rotation_deg:.0f}°")
    if abs(common.outward) >= LEAST_SUBUNIT_A:
        way = "outward" if common.outward > 0 else "inward"
        events.append(f"{'lie' if voice.is_passive else 'move'} {length(abs(common.outward))} {way}")
    summary = f"{subject} {enumerated(events) or f'move alike by {length(common.shift)}'}"
    # Each ring takes half of the motion between two.
    between = []
    if abs(2 * (common.twist_deg or 0)) >= LEAST_SUBUNIT_DEG:
        between.append(f"twist {abs(2 * (common.twist_deg or 0)):.0f}° against each other")
    if abs(slide := 2 * (common.slide or 0)) >= LEAST_SUBUNIT_A:
        between.append(f"move {length(abs(slide))} {'apart' if slide > 0 else 'closer'}")
    if between:
        summary += f", and the two halves {enumerated(between)}"
    gives_angle = common.rotation_deg >= LEAST_SUBUNIT_DEG
    label = f"{common.rotation_deg:.0f}°" if gives_angle else length(common.shift)
    text = f"{summary}, measured against the axis of their {finding.group} symmetry"
    return Words(summary, sentence(text), subject, f"each subunit {label}", gives_angle)


@_words.register
def _loop(finding: Loop, result: Comparison, voice: Voice) -> Words:
    motion, subject = finding.motion, _subject(finding, result, noun="")
    name = subject.text if finding.name else stretch_name(finding, result) + _of_each(finding)
    how = motions.movement(result, motion, "shifts" if finding.kind == "shift" else "moves", voice.is_passive)
    text = f"{subject.in_full if finding.name else stretch_name(finding, result)} {how}"
    if remark := ", ".join(filter(None, [finding.segment, _transitions_text(finding.before, finding.after)])):
        text += f" ({remark})"
    label = f"{subject.label} {length(motion.farthest)}"
    place = subject.text if finding.name else subject.in_full
    return Words(f"{name} {how}", sentence(text) + motions.helix_remark(result, motion), place, label)


@_words.register
def _refolding(finding: Refolding, result: Comparison, voice: Voice) -> Words:
    """A swap of helix and strand is the news even where more residues become loop. A mixture gets no words."""
    subject, shares = _subject(finding, result), _transitions(finding.before, finding.after)
    steps = [step for step in shares if "loop" not in step]
    if not steps and sum(shares.values()) >= TELLING_SHARE:
        steps = list(shares)
    how = " and ".join(f"from {before} to {after}" for before, after in steps)
    refolds = f"{'is refolded' if voice.is_passive else 'refolds'} {how}".rstrip()
    motion, summary = finding.motion, f"{subject.text} {refolds}"
    if finding.name and not voice.is_passive and (growth := motions.helix_growth(motion)):
        summary = f"{subject.text} {growth}"
    counts = f"{len(finding.before)} of its {len(motion.indices)} residues change their secondary structure"
    text = sentence(f"{subject.in_full} {refolds}: {counts}")
    text += f" It {motions.movement(result, motion, 'moves')}.{motions.helix_remark(result, motion)}"
    return Words(summary, text, subject.text, f"{subject.label} refolds")


@_words.register
def _register(finding: Register, result: Comparison, voice: Voice) -> Words:
    subject, count = _subject(finding, result, noun=""), abs(finding.offset)
    noun = "hairpin" if finding.is_hairpin else "stretch"
    name = in_full = f"the {noun} {subject.text}"
    if finding.name:
        name, in_full = subject.text, subject.in_full
        if finding.is_hairpin:
            name, in_full = f"the hairpin of {name}", f"the hairpin of {in_full}"
    verb = "has its register shifted" if voice.is_passive else "shifts its register"
    how = f"{verb} by {_number(count)} {plural(count, 'residue')}"
    text = sentence(f"{in_full} {how}, and so {motions.movement(result, finding.motion, 'moves')}")
    return Words(f"{name} {how}", text, subject.text, f"{subject.label} shifts by {count}")


@_words.register
def _swap(finding: Swap, result: Comparison, voice: Voice) -> Words:
    subject = _subject(finding, result)
    protein, other = (result.a, result.b) if finding.side == "a" else (result.b, result.a)
    summary = f"{subject.text} is swapped into the other subunit"
    if finding.side == "a":
        summary += f" in {protein.name}"
    text = (
        f"{subject.in_full} is domain-swapped: where it lies in {other.name}, {protein.name} has "
        f"the same residues of chain {finding.partner}"
    )
    text = f"{sentence(text)} It {motions.movement(result, finding.motion, 'moves')}."
    return Words(summary, text, subject.text, f"{subject.label} swaps")


@_words.register
def _flip(finding: Flip, result: Comparison, voice: Voice) -> Words:
    pairs = finding.indices[:2].tolist()
    place = "-".join(short_residue(result, pair) for pair in pairs)
    changes = {"flipped": "flips", "cis": "changes from trans to cis", "trans": "changes from cis to trans"}
    states = {"flipped": "is flipped", "cis": "is cis", "trans": "is trans"}
    summary = f"the {place} peptide{_of_each(finding)} {(states if voice.is_passive else changes)[finding.becomes]}"
    if finding.region:
        summary += f" at {motions.part_name(result, finding.region, finding.subunits > 1)}"
    elif finding.site:
        summary += f" at {finding.site}"
    text = sentence(f"{summary} ({place_name(result, np.array(pairs)).text})")
    return Words(summary, text, place, f"{place} {'flips' if finding.becomes == 'flipped' else finding.becomes}")


@_words.register
def _packing(finding: Packing, result: Comparison, voice: Voice) -> Words:
    place = chain_names(finding.chains)
    if finding.overlaps_in:
        summary = f"{place} overlap in {finding.overlaps_in}"
        return Words(summary, sentence(f"{summary}, which no real molecules can"), place)
    summary = f"{place} {_PACKING_WORDS[finding.change]}"
    counts = f"{finding.in_a} Cα contacts in {result.name_a} and {finding.in_b} in {result.name_b}"
    return Words(summary, sentence(f"{summary}: they have {counts}, of which {finding.in_both} are kept"), place)


@_words.register
def _mirror(finding: Mirror, result: Comparison, voice: Voice) -> Words:
    summary = f"{result.name_b} is a mirror image of {result.name_a}"
    return Words(summary, f"{summary}: no motion turns one into the other, and scores from distances cannot see that.")


@_words.register
def _order(finding: Order, result: Comparison, voice: Voice) -> Words:
    place = f"{printed(finding.residues[0])}-{finding.residues[-1].rpartition(':')[2]}"
    verb = "resolved" if finding.protein.plddt is None else "modelled"
    summary = f"{place} is {verb} only in {finding.protein.name}"
    return Words(summary, f"{summary} ({len(finding.residues)} residues).", place)


@_words.register
def _ligand(finding: LigandChange, result: Comparison, voice: Voice) -> Words:
    names = result.name_a, result.name_b
    row = chemistry.worded(finding.ligand, names)
    return Words(chemistry.ligand_clause(row, names), row.text, row.label)


@_words.register
def _left_out(finding: LeftOut, result: Comparison, voice: Voice) -> Words:
    protein, count = result.a if finding.side == "a" else result.b, len(finding.own_residues)
    what, is_plural = f"{chain_names(finding.chains)} of {protein.name}", len(finding.chains) > 1
    if finding.what == "subunit":
        what += ", different subunits," if is_plural else ", a different subunit,"
    elif finding.what == "stretch":
        what, is_plural = f"{residues_text(protein, finding.own_residues, ', ')} of {protein.name}", finding.parts > 1
    elif finding.what == "scattered":
        what, is_plural = f"{count} residues in {what}", True
    summary = f"{what} {'have' if is_plural else 'has'} no partner"
    text = f"{sentence(summary)} That leaves out {count} residues, {finding.weight:.0%} of it."
    if finding.lacks_assembly:
        text += (
            f" To compare the whole complex, {_assembly_advice(result, 'b' if finding.side == 'a' else 'a', voice)}."
        )
    return Words(summary, text)


@_words.register
def _other_subunit(finding: OtherSubunit, result: Comparison, voice: Voice) -> Words:
    like = finding.like
    chains = f"chain {like.chain_a} of {result.name_a} and chain {like.chain_b} of {result.name_b}"
    summary = f"{chains} are different subunits"
    text = f"{summary} of like fold (TM-score {like.tm_score:.2f}); the chain map {like.chain_map} compares them"
    return Words(summary, sentence(text))


def is_element(finding: Turn) -> bool:
    """Whether it is a named helix or loop, of which the field gives the distance and not the angle."""
    if not (finding.name and finding.region):
        return False
    if finding.region.source == USER:
        return finding.motion.helix is not None
    return len(finding.region.indices) <= LONGEST_NAMED_ELEMENT


def stretch_name(finding: Loop, result: Comparison) -> str:
    """As in "the helix A:265-280", for a stretch without a name."""
    indices = finding.motion.indices
    shares = np.bincount([*finding.before, *finding.after], minlength=3) / (2 * len(indices))
    noun = SECONDARY_WORDS[shares.argmax()] if shares.max() >= TELLING_SHARE else "stretch"
    if (helix := finding.motion.helix) and len(helix.indices) >= TELLING_SHARE * len(indices):
        noun = "helix"
    end = "N" if finding.is_n_terminus else "C"
    if len(indices) > LONGEST_ELEMENT:
        noun = "stretch"
    elif finding.is_n_terminus != finding.is_c_terminus:
        if helix:
            noun = f"{end}-terminal helix"
        else:
            noun = f"{end}-terminus" if len(indices) <= LONGEST_TERMINUS else f"{end}-terminal {noun}"
    elif len(indices) == 1:
        noun = "residue"
    name = f"the {noun} {place_name(result, indices).text}"
    if finding.region:
        name += f" of {motions.part_name(result, finding.region, in_every_chain=True)}"
    return name


def _subject(finding: Moved, result: Comparison, noun: str = "part") -> Subject:
    """Of several subunits, it has the ranges of the first. `noun` is empty where the sentence brings its own."""
    place = place_name(result, finding.motion.indices)
    each = _of_each(finding)
    if not (finding.name and finding.region):
        text = place.text
        if noun and not place.is_plural and finding.residues[0].startswith(f"{BLANK_CHAIN}:"):
            text = f"the {noun} {text}"  # plain numbers make no subject
        return Subject(f"{text}{each}", text, place.ranges, place.is_plural)
    name = motions.part_name(result, finding.region, in_every_chain=finding.subunits > 1)
    return Subject(f"{name}{each}", f"{name} ({place.in_brackets})", finding.name)


def _of_each(finding: Finding) -> str:
    return " of each subunit" if finding.subunits > 1 else ""


def _number(count: int) -> str:
    return NUMBER_WORDS[count] if count < len(NUMBER_WORDS) else str(count)


def _all(count: int) -> str:
    return "both" if count == 2 else f"all {_number(count)}"


def _assembly_advice(result: Comparison, side: str, voice: Voice) -> str:
    protein = result.a if side == "a" else result.b
    if command := voice.assembly_commands.get(side):
        return f"build the assembly of {protein.name} ({command})"
    if protein.assemblies:
        return f"use the assembly of {protein.name} (--assembly-{side} {protein.assemblies[0].name})"
    return f"download the assembly of {protein.name}, whose header has none for --assembly-{side}"


def _transitions(before: Ints, after: Ints) -> dict[tuple[str, str], float]:
    """Up to two changes of secondary structure that many of the residues make, each with its share of them."""
    steps = Counter(zip(before.tolist(), after.tolist(), strict=True)).most_common()
    found = [
        ((SECONDARY_WORDS[first], SECONDARY_WORDS[second]), count / len(before))
        for (first, second), count in steps
        if first != second and count >= NOTABLE_SHARE * len(before)
    ]
    return dict(found[:2])


def _transitions_text(before: Ints, after: Ints) -> str:
    return " and ".join(f"{first} to {second}" for first, second in _transitions(before, after))
