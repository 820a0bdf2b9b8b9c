"""The sentences that say what the numbers mean."""

import math
import sys
from collections import Counter

from ..mammoth import MammothResult
from ..results import Comparison, Stretch
from ..scores import THRESHOLD, is_wrap_artefact
from ..segments import Segment
from ..structure import Protein

NEGLIGIBLE_TURN = 3.0  # degrees
CHANGED_SHARE = 0.25
_STRUCTURE_WORDS = {"H": "helix", "G": "helix", "I": "helix", "E": "strand", "B": "strand", "?": "unknown"}


def score(value: float | None) -> str:
    """Three decimals, never rounded up to the threshold from below."""
    if value is None:
        return "unavailable"
    return f"{min(value, THRESHOLD - 0.001) if value < THRESHOLD else value:.3f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def chain_map(result: Comparison) -> str:
    """As the chain_map option takes it: A:C B:D."""
    return " ".join(f"{a}:{b}" for a, b in result.chain_map)


def headline(result: Comparison) -> str:
    if not result.unrelated:
        return f"MELO-score {score(result.melo)}: {verdict(result)}."
    evidence = f" (-ln P {result.mammoth.minus_ln_p:.1f})" if result.mammoth else ""
    finding = f"MAMMOTH finds no significant similarity{evidence}" if result.mammoth else "they are too short to test"
    return (
        f"Unrelated folds: the sequences do not match, and {finding}. "
        f"The MELO-score of {score(result.melo)} measures their difference, not a change of one protein."
    )


def verdict(result: Comparison) -> str:
    """The quadrant in words. A low score never reads "unchanged", since the threshold misses real motions."""
    if result.unrelated:
        return "unrelated folds"
    if not result.has_related_sequences:
        side = "above" if result.melo >= THRESHOLD else "below"
        return f"different proteins of similar fold, {side} the threshold ({result.quadrant or 'SPS only'})"
    if result.melo < THRESHOLD:
        return f"below the threshold of {THRESHOLD} ({result.quadrant or 'SPS only'}){_yet_moved(result)}"
    if is_wrap_artefact(result.vss, result.vss_unwrapped):
        cause = "VSS passes the threshold only through angles that wrap at ±180°"
        if result.sps < THRESHOLD:
            return f"Q4, but {cause}"
        return f"structural change (Q3): segments shifted; {cause}"
    finding = {
        None: "segments shifted",
        "Q2": "segments shifted, with little variation in secondary structure",
        "Q3": "segments shifted and secondary structure changed",
        "Q4": "secondary structure changed, with little shift of segments",
    }[result.quadrant]
    return f"structural change ({result.quadrant or 'SPS only'}): {finding}"


def _yet_moved(result: Comparison) -> str:
    rigid, flexible = (sum(segment.kind == kind for segment in result.segments) for kind in ("rigid", "flexible"))
    if rigid:
        return f", yet {rigid} rigid part{'s' * (rigid > 1)} moved"
    return f", yet {flexible} stretch{'es' * (flexible > 1)} changed shape" if flexible else ""


def p_value(minus_ln_p: float) -> str:
    """P, also where it is too small for a float."""
    if minus_ln_p < -math.log(sys.float_info.min):
        return f"{math.exp(-minus_ln_p):.2g}"
    return f"1e-{minus_ln_p / math.log(10):.0f}"


def similarity(mammoth: MammothResult) -> str:
    if mammoth.borderline:
        return "significant, borderline" if mammoth.significant else "borderline"
    return "significant" if mammoth.significant else "not significant"


def length(angstroms: float) -> str:
    return f"{angstroms:.0f} Å" if angstroms >= 9.95 else f"{angstroms:.1f} Å"


def motion(segment: Segment) -> str:
    if segment.rotation_deg is None:
        return f"changes shape and moves {length(segment.shift)}"
    if segment.rotation_deg < NEGLIGIBLE_TURN:
        return f"slides {length(segment.shift)}"
    against = f" ({segment.anchor_rotation_deg:.0f}° against {segment.anchor})" if segment.anchor else ""
    return f"turns {segment.rotation_deg:.0f}°{against} and moves {length(segment.shift)}"


def local_change(stretch: Stretch) -> str:
    """The changes of secondary structure that a fair share of the stretch makes."""
    steps = Counter(
        (_STRUCTURE_WORDS.get(before, "loop"), _STRUCTURE_WORDS.get(after, "loop"))
        for before, after in zip(stretch.before, stretch.after, strict=True)
    ).most_common()
    changes = [step for step, count in steps if step[0] != step[1] and count >= CHANGED_SHARE * len(stretch.before)]
    change = " and ".join(map(" to ".join, changes)) or f"{steps[0][0][0]} reshaped"
    letters = " to ".join(dict.fromkeys([stretch.before, stretch.after]))
    return f"{change} (DSSP {letters}{' in both' * (stretch.before == stretch.after)}), c_i up to {stretch.peak_c:.2f}"


def residue(protein: Protein, index: int) -> str:
    return f"{protein.keys[index].name.capitalize()} {protein.labels[index]}"


def paired_residue(result: Comparison, pair: int) -> str:
    """The residue of the first structure, and its partner where that differs in name or number."""
    names = (residue(result.a, result.pairing.index_a[pair]), residue(result.b, result.pairing.index_b[pair]))
    return "/".join(dict.fromkeys(names))


def residue_pair(result: Comparison, row: int, column: int, name_a: str, name_b: str) -> str:
    """What a cell of the heatmap stands for, in two lines, with these names for the structures."""
    in_a, in_b = (math.dist(ca[row], ca[column]) for ca in (result.ca_a, result.ca_b))
    places = (
        f"{paired_residue(result, pair)} ({result.segments[result.segment_of[pair]].name})" for pair in (row, column)
    )
    change = abs(in_a - in_b) / (max(in_a, in_b) or 1)
    return f"{' and '.join(places)}\n{in_a:.1f} Å in {name_a}, {in_b:.1f} Å in {name_b}; change {change:.2f}"
