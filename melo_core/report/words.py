"""Numbers, scores and residues in words."""

import math
import sys
from collections.abc import Sequence
from typing import SupportsInt

from ..mammoth import MammothResult
from ..model.comparison import Comparison
from ..model.names import pair_place
from ..model.ranges import printed
from ..scores import THRESHOLD
from ..segments import Segment
from ..structure import Protein


def length(angstroms: float) -> str:
    """A distance with two significant digits."""
    return f"{angstroms:.0f} Å" if angstroms >= 9.95 else f"{angstroms:.1f} Å"


def plural(number: SupportsInt, noun: str) -> str:
    return noun if int(number) == 1 else f"{noun}s"


def counted(number: SupportsInt, noun: str) -> str:
    """As in "1 residue" and "1,200 residues"."""
    return f"{int(number):,} {plural(number, noun)}"


def enumerated(items: Sequence[str], most: int | None = None) -> str:
    """Items as part of a sentence, of which only `most` are named where at least two more follow.

    >>> enumerated(["S1", "S2", "the core"]), enumerated("abcdef", most=3)
    ('S1, S2 and the core', 'a, b, c and 3 more')
    """
    if most and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most} more"]
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def chain_names(names: Sequence[str]) -> str:
    """As in "chain A", "chains A, B and C" or "chains A, B, C and 9 more"."""
    return f"{plural(len(names), 'chain')} {enumerated(names, most=3 if len(names) > 6 else None)}"


def sentence(clause: str) -> str:
    """Only our own opening words get a capital, since a name or a chain's label keeps its case."""
    is_ours = clause.startswith(("chain ", "chains ", "the ", "residues ", "switch ", "helix ", "all ", "both "))
    return f"{clause[0].upper() if is_ours else clause[0]}{clause[1:]}."


def score(value: float | None) -> str:
    """Three decimals, never rounded up to the threshold from below."""
    if value is None:
        return "unavailable"
    return f"{min(value, THRESHOLD - 0.001) if value < THRESHOLD else value:.3f}"


def chain_map(result: Comparison) -> str:
    """As the chain_map option takes it: A:C B:D."""
    return " ".join(f"{a}:{b}" for a, b in result.chain_map)


def score_lines(result: Comparison) -> list[str]:
    """The published scores, which stand beside every headline: MELO's, then MAMMOTH's. Each fits 70 characters."""
    quadrant = result.quadrant or "SPS only"
    melo = f"MELO-score {score(result.melo)} ({quadrant}): VSS {score(result.vss)}, SPS {score(result.sps)}"
    lines = [melo if result.vss is None else f"{melo}; RMSD {result.rmsd:.2f} Å", "MAMMOTH unavailable"]
    if found := result.mammoth:
        lines[1] = (
            f"MAMMOTH -ln P {found.minus_ln_p:.1f} (P {p_value(found.minus_ln_p)}): similarity {similarity(found)}"
        )
    return lines


def p_value(minus_ln_p: float) -> str:
    """P, also where it is too small for a float."""
    if minus_ln_p < -math.log(sys.float_info.min):
        return f"{math.exp(-minus_ln_p):.2g}"
    return f"1e-{minus_ln_p / math.log(10):.0f}"


def similarity(mammoth: MammothResult) -> str:
    """Whether MAMMOTH's similarity is significant."""
    if mammoth.borderline:
        return "significant, borderline" if mammoth.significant else "borderline"
    return "significant" if mammoth.significant else "not significant"


def motion(segment: Segment) -> str:
    """As in "turns 50° and moves 12 Å"."""
    if segment.rotation_deg is None:
        return f"changes shape and moves {length(segment.shift)}"
    if segment.axis is None:
        return f"slides {length(segment.shift)}"
    against = f" ({segment.anchor_rotation_deg:.0f}° against {segment.anchor})" if segment.anchor else ""
    slide = "" if segment.slide is None else f", sliding {length(abs(segment.slide))} along its axis"
    return f"turns {segment.rotation_deg:.0f}°{against} and moves {length(segment.shift)}{slide}"


def residue(protein: Protein, index: int) -> str:
    """As in "Arg A:88"."""
    return f"{protein.keys[index].name.capitalize()} {printed(protein.labels[index])}"


def short_residue(result: Comparison, pair: int) -> str:
    """As in "Arg88", for the first structure."""
    key = result.a.keys[result.pairing.index_a[pair]]
    return f"{key.name.capitalize()}{key.number}{key.insertion}"


def paired_residue(result: Comparison, pair: int) -> str:
    """The residue of the first structure, and its partner where that differs in name or number."""
    names = (residue(result.a, result.pairing.index_a[pair]), residue(result.b, result.pairing.index_b[pair]))
    return "/".join(dict.fromkeys(names))


def residue_pair(result: Comparison, row: int, column: int, name_a: str, name_b: str) -> str:
    """What a cell of the heatmap stands for, in two lines, with these names for the structures."""
    in_a, in_b = (math.dist(ca[row], ca[column]) for ca in result.mapped_ca)
    places = (f"{paired_residue(result, pair)} ({pair_place(result, pair)})" for pair in (row, column))
    change = abs(in_a - in_b) / (max(in_a, in_b) or 1)
    return f"{' and '.join(places)}\n{in_a:.1f} Å in {name_a}, {in_b:.1f} Å in {name_b}; change {change:.2f}"


def p_text(p: float) -> str:
    return "P < 0.001" if p < 0.001 else f"P = {p:.3f}"


def support(p: float, is_supported: bool) -> str:
    """For a table's cell. `p` is NaN for what was not tested."""
    if is_supported:
        return f"{max(p, 0.001):.3f}"
    return "untested" if math.isnan(p) else "unsupported"
