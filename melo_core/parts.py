"""The parts that a picture tells apart by colour: the findings that move, and the segments around them."""

from dataclasses import dataclass

import numpy as np

from . import palette
from .base.arrays import Ints
from .model.comparison import Comparison
from .model.findings import Finding
from .model.ranges import ranges_text
from .segments import Segment

MOTION_KINDS = ("turn", "loop", "refolding", "register", "swap", "shift", "flip")


@dataclass(frozen=True, eq=False)
class ColoredPart:
    """A finding, a segment, or both where the finding is about that segment."""

    name: str
    indices: Ints
    color: int
    finding: Finding | None = None
    segment: Segment | None = None


def has_core(result: Comparison) -> bool:
    """Where all subunits of a ring move alike, none stands still, and the turns of segments against one mislead."""
    return not result.symmetry or not any(each.kind == "turn" and each.segment is None for each in result.findings)


def headline_findings(result: Comparison) -> list[Finding]:
    """The first change, and the motions that the headline tells of."""
    changes = [finding for finding in result.findings if finding.is_change]
    if result.unrelated or any(finding.kind == "mirror" for finding in changes):
        return []
    by_place: dict[str, Finding] = {}
    for finding in result.findings:
        if finding.kind in MOTION_KINDS and (finding in changes[:1] or (finding.in_headline and finding.label)):
            by_place.setdefault(finding.place, finding)
    return list(by_place.values())


def colored_parts(result: Comparison) -> list[ColoredPart]:
    """The core, the changes and the headline's other findings in their order, and then the remaining segments."""
    color_of = dict(zip(result.segments, palette.segment_colors(result.segments), strict=True))
    core, *segments = result.segments
    parts = [ColoredPart(core.name, core.indices, palette.CORE, segment=core)]
    if not has_core(result):
        segments = []
    in_headline = headline_findings(result)
    # The findings of format 2 have no labels, and keep the colours of their segments.
    motions = [each for each in result.findings if each.kind in MOTION_KINDS and each.label]
    findings = [each for each in motions if each.is_change or each in in_headline]
    owned = _segments_of(result, findings, segments)
    rigid = [each for each in segments if each.kind != "flexible" and each not in owned.values()]
    reserved = {color_of[each] for each in (*owned.values(), *rigid)}
    free = [color for color in palette.PARTS if color not in reserved] or list(palette.PARTS)
    for finding in findings:
        segment = owned.get(finding)
        if segment and color_of[segment] not in [part.color for part in parts]:
            color = color_of[segment]
        else:
            color = free.pop(0)
            free.append(color)
        parts.append(ColoredPart(_name(result, finding, segment), finding.indices, color, finding, segment))
    parts += [ColoredPart(each.name, each.indices, color_of[each], segment=each) for each in rigid]
    flexible = np.concatenate([np.zeros(0, int), *(each.indices for each in segments if each.kind == "flexible")])
    rest = np.setdiff1d(flexible, np.concatenate([part.indices for part in parts]))
    if len(rest):
        parts.append(ColoredPart("flexible", rest, palette.FLEXIBLE))
    if not has_core(result):
        return parts[1:]
    return parts


def _name(result: Comparison, finding: Finding, segment: Segment | None) -> str:
    if finding.name and finding.kind != "flip":  # a flip is only a spot in the part that it is named after
        return finding.name
    if segment and segment.name == finding.segment:
        return segment.name
    return finding.place or ranges_text(result, finding.indices)


def _segments_of(result: Comparison, findings: list[Finding], segments: list[Segment]) -> dict[Finding, Segment]:
    """A segment lends its colour to the first finding that is about it. A loop within a rigid part is not."""
    owned: dict[Finding, Segment] = {}
    for finding in findings:
        segment = result.segments[np.bincount(result.segment_of[finding.indices]).argmax()]
        is_about_it = segment.kind == "flexible" or segment.name == finding.segment
        if is_about_it and segment in segments and segment not in owned.values():
            owned[finding] = segment
    return owned


def part_colors(result: Comparison, parts: list[ColoredPart]) -> Ints:
    """0xRRGGBB for each pair. A small finding shows on top of a large one that holds it."""
    colors = np.full(result.pairs, palette.CORE)
    for part in parts:
        if part.segment and part.segment.kind != "flexible":
            colors[part.segment.indices] = part.color
    for part in sorted(parts, key=lambda each: -len(each.indices)):
        if part.finding or not part.segment:
            colors[part.indices] = part.color
    return colors


def finding_colors(result: Comparison) -> dict[Finding, int]:
    """For the findings that have a colour of their own."""
    return {part.finding: part.color for part in colored_parts(result) if part.finding}


def resolved_only(result: Comparison, finding: Finding) -> tuple[int, Ints]:
    """For a finding of order, whose pairs are the two flanks: the structure, 0 or 1, and its residues between them."""
    flanks = (index[np.asarray(finding.indices)[[0, -1]]] for index in (result.pairing.index_a, result.pairing.index_b))
    return max(enumerate(np.arange(before + 1, after) for before, after in flanks), key=lambda each: len(each[1]))
