"""The words for each kind of finding. A new kind needs one function here."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from ..analysis.detectors.differences import LeftOut, LigandChange, Order, OtherSubunit
from ..analysis.detectors.judge import CONFIDENT_PLDDT, secondary_class
from ..analysis.detectors.motions import Loop, Mirror, Turn
from ..analysis.detectors.packing import Packing
from ..analysis.detectors.refolding import Refolding
from ..base.arrays import Ints
from ..model.comparison import Comparison
from ..model.findings import Finding, Stretch
from ..model.ranges import residues_text
from . import chemistry
from .places import place_name
from .words import chain_names, enumerated, length, sentence

SECONDARY_WORDS = ("loop", "helix", "strand")  # by the class of secondary structure
CLEAR_TURN_DEG = 10  # a part that mostly shifts is said to turn as well from here
MOST_HINGES = 4
LONGEST_ELEMENT = 30  # residues; a longer stretch is no single loop, helix or strand
NOTABLE_SHARE, TELLING_SHARE = 0.25, 2 / 3  # of a stretch's residues, for a word to be used and to describe it all
_PACKING_WORDS = {"apart": "come apart", "together": "come together", "repacked": "pack in another way"}


@dataclass(frozen=True)
class Voice:
    """How to speak of a comparison."""

    is_passive: bool = False  # "is turned by", for a state, which does not move
    # For "a" and "b", a viewer's own command that builds the structure's assembly.
    assembly_commands: Mapping[str, str] = field(default_factory=dict)


class Words(NamedTuple):
    """The clause for a headline, the whole sentence, and what in both names the residues."""

    summary: str
    text: str
    place: str = ""


def worded(finding: Finding, result: Comparison, voice: Voice) -> Finding:
    """The finding with its sentences."""
    summary, text, place = _words(finding, result, voice)
    if not finding.confident:
        text += f" The model is unsure here (pLDDT under {CONFIDENT_PLDDT})."
    return replace(finding, summary=summary, text=text, place=place)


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
    part, place = finding.part, place_name(result, finding.indices)
    angle = part.rotation_deg or 0.0
    turn, are_turned, move = (
        ("turn", "are turned by", "move") if place.is_plural else ("turns", "is turned by", "moves")
    )
    turns, moves = f"{are_turned if voice.is_passive else turn} {angle:.0f}°", f"{move} {length(part.shift)}"
    if not finding.is_shift:
        summary = f"{place.text} {turns}"
    elif angle >= CLEAR_TURN_DEG:
        summary = f"{place.text} {moves} and {turns}"
    else:
        summary = f"{place.text} {moves}"
    text = f"{place.text} {turns} against the core"
    if part.anchor:
        text += f" ({part.anchor_rotation_deg:.0f}° against {part.anchor})"
    text += f" and {moves}"
    if part.slide is not None:
        text += f", sliding {length(abs(part.slide))} along its axis"
    remark = part.name
    if 0 < len(part.hinges) <= MOST_HINGES:
        remark += f"; {'hinges' if len(part.hinges) > 1 else 'hinge'} at {enumerated(part.hinges)}"
    return Words(summary, sentence(f"{text} ({remark})"), place.text)


@_words.register
def _loop(finding: Loop, result: Comparison, voice: Voice) -> Words:
    place = place_name(result, finding.indices).text
    shares = np.bincount([*finding.before, *finding.after], minlength=3) / (2 * len(finding.indices))
    is_known = shares.max() >= TELLING_SHARE and result.ss_a[finding.indices[0]]
    noun = SECONDARY_WORDS[shares.argmax()] if is_known else "stretch"
    if noun == "loop" and finding.is_end:
        noun = "tail"
    elif len(finding.indices) > LONGEST_ELEMENT:
        noun = "stretch"
    summary = f"the {noun} {place} {'is moved by' if voice.is_passive else 'moves'} up to {length(finding.farthest)}"
    remark = ", ".join(filter(None, [finding.segment, _transitions_text(finding.before, finding.after)]))
    return Words(summary, sentence(f"{summary} ({remark})"), place)


@_words.register
def _refolding(finding: Refolding, result: Comparison, voice: Voice) -> Words:
    """A swap of helix and strand is the news even where more residues become loop. A mixture gets no words."""
    place, shares = place_name(result, finding.indices).text, _transitions(finding.before, finding.after)
    steps = [step for step in shares if "loop" not in step]
    if not steps and sum(shares.values()) >= TELLING_SHARE:
        steps = list(shares)
    how = " and ".join(f"from {before} to {after}" for before, after in steps)
    summary = f"{place} {'is refolded' if voice.is_passive else 'refolds'} {how}".rstrip()
    counts = f"{len(finding.before)} of its {len(finding.indices)} residues change their secondary structure"
    return Words(summary, sentence(f"{summary}: {counts}"), place)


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
    place = f"{finding.residues[0]}-{finding.residues[-1].rpartition(':')[2]}"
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
    if finding.lacks_assembly:
        summary += f": {_assembly_advice(result, 'b' if finding.side == 'a' else 'a', voice)}"
    return Words(summary, f"{sentence(summary)} That leaves out {count} residues, {finding.weight:.0%} of it.")


@_words.register
def _other_subunit(finding: OtherSubunit, result: Comparison, voice: Voice) -> Words:
    like = finding.like
    chains = f"chain {like.chain_a} of {result.name_a} and chain {like.chain_b} of {result.name_b}"
    summary = f"{chains} are different subunits"
    text = f"{summary} of like fold (TM-score {like.tm_score:.2f}); the chain map {like.chain_map} compares them"
    return Words(summary, sentence(text))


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
