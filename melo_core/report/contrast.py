"""A contrast of two groups in words: its findings, headline and notes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace

import numpy as np

from ..analysis.groups.findings import Found, detectable_shift, is_untested
from ..analysis.groups.frame import MOST_DETAILED
from ..analysis.groups.study import Study
from ..base.arrays import runs
from ..model.contrast import Difference
from ..model.ranges import printed, spans
from ..structure.names import STANDARD_NAMES
from . import words
from .motions import opening, part_name
from .places import place_name

DEFAULT_NAMES = ("group 1", "group 2")
HEADLINE_FINDINGS, HEADLINE_SHARE = 2, 0.1  # a second one is named if it has this share of the first's weight


def worded(study: Study, found: Found) -> Difference:
    """The one place where a finding of a contrast gets its words."""
    place, subject = _place(study, found), _subject(study, found)
    peak, (first, second) = _residue(study, found.peak_column), study.groups.names
    shares = f"{found.means[1]:.0%} of {second} against {found.means[0]:.0%} of {first}"
    amount = _amount(abs(found.size), found.unit)
    if found.interval and found.unit:
        low, high = sorted(math.copysign(1, found.size) * each for each in found.interval)
        low_text, high_text = (f"{each:.{_digits(abs(found.size), found.unit)}f}" for each in (low, high))
        amount += f" ({low_text}{'-' if low >= 0 else ' to '}{high_text})"
    more = ""
    if found.kind == "turn":
        closes = opening(found.motion) if found.motion else ""
        summary = f"{subject} turns {amount}{f' and {closes}' if closes else ''}"
        quantity = f"Turn of {place} (°)"
    elif found.kind == "shift":
        is_one = len(found.residues) == 1
        summary = f"{subject} moves {'' if is_one else 'up to '}{amount}{_direction(found)}"
        more, quantity = "" if is_one else f" at {peak}", f"Shift of {peak} (Å)"
    elif found.kind == "flexibility":
        summary = f"{subject} {'varies more' if found.size > 0 else 'varies less'}, by {amount}"
        more = (
            f" at {peak}: {_amount(found.means[1], 'Å')} in {second} against {_amount(found.means[0], 'Å')} in {first}"
        )
        quantity = f"RMSF of {peak} (Å)" if study.groups.is_run.all() else f"{peak} from its group's middle (Å)"
    else:
        clause, quantity = _share_words(study, found, subject, peak)
        summary = f"{clause} in {shares}"
        if found.interval:
            low, high = found.interval
            more = f" ({100 * found.size:+.0f} points; {100 * low:+.0f} to {100 * high:+.0f})"
    evidence = "; not tested" if found.p is None else f"; {words.p_text(found.p)}"
    label = f"{found.name or place} {_amount(abs(found.size), found.unit) if found.unit else ''}".strip()
    plain = Difference(**{field.name: getattr(found, field.name) for field in fields(Difference)})
    text = words.sentence(f"{summary}{more}{evidence}")
    plain = replace(plain, place=found.name or place, label=label, gives_angle=found.kind == "turn", region=None)
    return replace(plain, text=text, summary=summary, quantity=quantity)


def with_headline_marked(findings: Sequence[Difference]) -> tuple[Difference, ...]:
    """The first finding is in the headline, and the second if it weighs enough."""
    return tuple(
        replace(each, in_headline=rank < HEADLINE_FINDINGS and each.weight >= HEADLINE_SHARE * findings[0].weight)
        for rank, each in enumerate(findings)
    )


def _share_words(study: Study, found: Found, subject: str, peak: str) -> tuple[str, str]:
    """What holds in a share of each group, and the name of that share."""
    residues = [_residue(study, column) for column in found.columns.tolist()]
    if found.kind == "state":
        clause = f"the state of {found.what}, which differs most at {subject}, is found"
        return clause, f"Share in the state of {found.what}"
    if found.kind == "order":
        return f"{subject} is resolved", f"Share with {peak} resolved"
    if found.kind == "refolding":
        return f"{subject} is {found.what}", f"Share with {peak} in a {found.what}"
    if found.kind == "ligand":
        others = [each for each in residues if each != peak]
        also = f", like {words.enumerated(others, most=3)}," if others else ""
        return f"{peak}{also} touches {found.what}", f"Share in which {peak} touches {found.what}"
    if found.kind == "contact":
        return f"{residues[0]} touches {residues[1]}", f"Share in which {residues[0]} touches {residues[1]}"
    return f"{peak} has the rotamer {found.what}", f"Share in which {peak} has {found.what}"


def _digits(value: float, unit: str) -> int:
    if unit == "°":
        return 0 if value >= 3 else 1
    if value >= 9.95:
        return 0
    return 1 if value >= 0.5 else 2


def _amount(value: float, unit: str) -> str:
    return f"{value:.{_digits(value, unit)}f}{unit if unit == '°' else ' Å'}"


def _residue(study: Study, column: int) -> str:
    """As in "Arg88" or, in a complex, "Arg A:88"."""
    name = STANDARD_NAMES.get(study.letters[0][column] or study.letters[1][column], "residue ").capitalize()
    label = printed(study.labels[column])
    return f"{name.strip()} {label}" if len(study.pair.pairing.matches) > 1 else f"{name}{label.rpartition(':')[2]}"


def _place(study: Study, found: Found) -> str:
    if found.kind == "turn":
        return place_name(study.pair, found.indices).text
    columns = found.columns[study.labels[found.columns] != ""]
    parts = [columns]
    if found.kind in ("ligand", "contact"):
        parts = [columns[run] for run in runs(columns - np.arange(len(columns)))]
    return ", ".join(spans(study.labels, parts))


def _subject(study: Study, found: Found) -> str:
    place = _place(study, found)
    if len(found.residues) == 1:
        within = f" in {part_name(study.pair, found.region)}" if found.region else ""
        return _residue(study, found.peak_column) + within
    if found.region:
        return f"{part_name(study.pair, found.region)} ({place})"
    return f"helix {place}" if found.kind == "shift" and found.motion and found.motion.helix else place


def _direction(found: Found) -> str:
    direction, ligand = found.motion.direction if found.motion else (None, None)
    if ligand:
        return f" {'toward' if direction == 'toward' else 'away from'} {ligand.name}"
    return f" {direction}" if direction else ""


def _sizes(study: Study) -> str:
    """As in "10 holo against 12 apo structures"."""
    groups, counts, nouns = study.groups, [], []
    for own in (groups.is_second, ~groups.is_second):
        counts.append(int(own.sum()))
        nouns.append("run" if groups.is_run[own].all() else "member" if groups.is_run[own].any() else "structure")
    first, second = groups.names
    if nouns[0] == nouns[1] and min(counts) > 1 and " " not in first + second:
        return f"{counts[0]} {second} against {counts[1]} {first} {nouns[0]}s"
    return f"{words.counted(counts[0], nouns[0])} of {second} against {words.counted(counts[1], nouns[1])} of {first}"


def headline(study: Study, findings: Sequence[Difference], confounders: Mapping[str, tuple[str, str]]) -> str:
    position = study.outcomes["position"]
    peak = int(np.nanargmax(position.size))
    largest = f"{_amount(position.size[peak], 'Å')} at {_residue(study, peak)}"
    said = ", and ".join(each.summary for each in findings if each.in_headline)
    if is_untested(study):
        cause = (
            "there are too few to tell"
            if study.design == "none" or not study.groups.is_run.any()
            else "the runs are too short or drift too much to tell"
        )
        seen = said or f"the largest shift is {largest}"
        return f"With {_sizes(study)}, {cause} a difference from chance. Untested, {seen}."
    if findings:
        text = f"In {_sizes(study)}, {said}."
        if confounders:
            text += f" The groups also differ in {words.enumerated(list(confounders))}."
    else:
        text = f"In {_sizes(study)}, no difference is supported."
        if detectable := detectable_shift(study):
            text += f" A shift of {_amount(detectable, 'Å')} in a typical residue would have shown."
        is_loose = detectable and position.size[peak] > detectable
        text += f" The largest, {largest}, {'is in a part that varies more' if is_loose else 'may be chance'}."
    if study.design == "autocorrelation":
        text += " There are no replicates." if _fewest(study) == 1 else " There are too few replicates."
    return text


def _fewest(study: Study) -> int:
    return int(min(study.groups.is_second.sum(), (~study.groups.is_second).sum()))


def notes(study: Study, confounders: Mapping[str, tuple[str, str]]) -> list[str]:
    groups, (first, second) = study.groups, study.groups.names
    found = [
        f"The groups differ in {name} as well as in their condition: {one} in {first}, {other} in {second}. "
        "A difference may come from either."
        for name, (one, other) in confounders.items()
    ]
    if study.design == "autocorrelation":
        found.append(
            f"There are {'no' if _fewest(study) == 1 else 'too few'} replicates, so errors come from each run's "
            "autocorrelation. That cannot see a motion slower than the run; three runs a side can."
        )
    elif study.design == "spread":
        alone, other = (second, first) if groups.is_second.sum() == 1 else (first, second)
        found.append(
            f"{alone} has one member, which is judged by the spread of {other}. "
            "What sets it apart may be its own, and not its condition's."
        )
    elif study.design == "none":
        found.append("A test needs three structures a side, one against five, or runs.")
    if merged := [unit.name for unit in groups.units if len(unit.numbers) > 1 and not unit.is_run]:
        found.append(f"The models or copies of one entry count as one structure: {words.enumerated(merged, most=3)}.")
    if groups.is_thinned:
        found.append(f"To save memory, one frame in {groups.stride} was read.")
    if max(map(len, groups.rows)) > MOST_DETAILED:
        found.append(
            f"Residues' shifts and flexibility use all frames read; the rest uses {MOST_DETAILED} spread over each run."
        )
    mutated = np.flatnonzero(
        (study.letters[0] != study.letters[1]) & (study.letters[0] != "") & (study.letters[1] != "")
    )
    if len(mutated):
        names = [f"{study.letters[0][k]}{study.labels[k].rpartition(':')[2]}{study.letters[1][k]}" for k in mutated]
        found.append(f"The usual sequences differ by {words.enumerated(names, most=6)}, whose contacts are not tested.")
    found.append(
        f"The pictures and MAMMOTH are of the representatives {study.pair.name_a}, whose numbering is used, "
        f"and {study.pair.name_b}."
    )
    return found
