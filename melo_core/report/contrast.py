"""A contrast of two groups in words: its findings, headline and notes, and its report, tables and methods."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..analysis.contrast import MOST_DETAILED, Study
from ..analysis.group_findings import Found, detectable_shift, is_untested
from ..analysis.shares import CONTACT_A
from ..base.arrays import runs
from ..model.contrast import Contrast, Difference, ResidueShift, Share
from ..model.document import Cell, Methods, Report, Table
from ..model.ranges import Link, printed, spans
from ..model.result import DataTable
from ..structure.names import STANDARD_NAMES
from . import words
from .methods import DSSP, MAMMOTH, Citations, program
from .motions import opening, part_name
from .places import place_name

DEFAULT_NAMES = ("group 1", "group 2")
HEADLINE_FINDINGS, HEADLINE_SHARE = 2, 0.1  # a second one is named if it has this share of the first's weight
MOST_FINDINGS, MOST_FINDINGS_IN_SHORT = 30, 6  # rows of a report; the table of findings has all
SMYTH = "Smyth GK (2004) Linear models and empirical Bayes methods for assessing differential expression in microarray experiments. Stat Appl Genet Mol Biol 3:3."  # noqa: E501
WESTFALL = "Westfall PH, Young SS (1993) Resampling-based multiple testing. Wiley, New York."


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
    evidence = "; not tested" if found.p is None else f"; {p_text(found.p)}"
    label = f"{found.name or place} {_amount(abs(found.size), found.unit) if found.unit else ''}".strip()
    plain = Difference(**{field.name: getattr(found, field.name) for field in fields(Difference)})
    text = words.sentence(f"{summary}{more}{evidence}")
    return replace(plain, text=text, summary=summary, place=place, label=label, quantity=quantity, region=None)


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


def p_text(p: float) -> str:
    return "P < 0.001" if p < 0.001 else f"P = {p:.3f}"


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
    named = [each for each in findings[:HEADLINE_FINDINGS] if each.weight >= HEADLINE_SHARE * findings[0].weight]
    said = words.enumerated([each.summary for each in named])
    if is_untested(study):
        cause = (
            "there are too few to tell"
            if study.design == "none"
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
        if detectable and position.size[peak] > detectable:
            text += f" The largest, {largest}, is in a part that varies more."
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
    if groups.stride > 1:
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
    found.append(f"The representatives are {study.pair.name_a}, whose numbering is used, and {study.pair.name_b}.")
    return found


def contrast_report(result: Contrast, full: bool) -> Report:
    """The findings, each with its place as a link."""
    (first, second), most = result.names, MOST_FINDINGS if full else MOST_FINDINGS_IN_SHORT
    rows: list[list[Cell]] = []
    for number, finding in enumerate(result.findings[:most], start=1):
        before, place, after = finding.text.partition(finding.place)
        cell: Cell = [before, Link(place, finding.indices), after] if place else [Link(finding.text, finding.indices)]
        rows.append([str(number), cell])
    if len(result.findings) > most:
        rows.append(["", f"And {len(result.findings) - most} more, in the table of findings."])
    within = [words.score(each) for each in result.melo_within]
    scores = [
        f"MELO-score {words.score(result.melo_between)} between the groups; "
        f"{within[0]} within {first}, {within[1]} within {second}",
        f"{words.score_lines(result.comparison)[1]}, between the representatives",
    ]
    members = [
        [name, words.enumerated([each.name for each in result.members if each.group == group], most=12)]
        for group, name in enumerate(result.names, start=1)
    ]
    left_out = [list(row) for row in result.left_out[:MOST_FINDINGS]]
    if len(result.left_out) > MOST_FINDINGS:
        left_out.append(["", f"And {len(result.left_out) - MOST_FINDINGS} more."])
    tables = [
        Table("Findings" if result.changed else "Differences, untested", rows),
        Table("Left out", left_out),
        Table("Notes", [[note] for note in result.notes]),
        Table("Groups", members if full else []),
    ]
    return Report(f"MELO: {second} against {first}", result.headline, tables, scores)


def contrast_tables(result: Contrast) -> dict[str, DataTable]:
    def table(kind: type, rows: Sequence[Any]) -> DataTable:
        return DataTable([field.name for field in fields(kind)], [_known(vars(row)) for row in rows])

    columns = ["kind", "name", "place", "peak", "size", "low", "high", "unit", "p", "supported", "text"]
    findings = [
        vars(each) | dict(zip(("low", "high"), each.interval or (None, None), strict=True), supported=each.confident)
        for each in result.findings
    ]
    members = [
        _known(vars(member) | {f"finding_{k}": each.values[row] for k, each in enumerate(result.findings, start=1)})
        for row, member in enumerate(result.members)
    ]
    return {
        "residues": table(ResidueShift, result.residues),
        "findings": DataTable(columns, [{name: row[name] for name in columns} for row in findings]),
        "contacts": table(Share, result.contacts),
        "side_chains": table(Share, result.side_chains),
        "members": DataTable.of(members),
    }


def _known(row: dict[str, Any]) -> dict[str, Any]:
    return {name: None if isinstance(value, float) and math.isnan(value) else value for name, value in row.items()}


def contrast_methods(result: Contrast) -> Methods:
    cite = Citations()
    sizes = [sum(each.group == group for each in result.members) for group in (1, 2)]
    sentences = [
        f"The groups {result.names[0]} (n = {sizes[0]}) and {result.names[1]} (n = {sizes[1]}) were compared with "
        f"{program(result.version, result.options, cite)}, with each independent structure or run as one unit."
    ]
    if result.design != "none":
        sentences.append(
            f"Mean Cα positions, turns, flexibility, order, secondary structure {cite(DSSP)}, states, rotamers and "
            f"heavy-atom contacts within {CONTACT_A} Å were tested with moderated F statistics {cite(SMYTH)}. "
            f"False alarms were controlled over all tests by permutation {cite(WESTFALL)} or, with few units, by "
            "Bonferroni's rule; these tests are this program's additions to the published method."
        )
    if result.design == "autocorrelation":
        sentences.append("For want of replicates, errors were estimated from the autocorrelation of block means.")
    sentences.append(f"The similarity of the representatives was tested with MAMMOTH {cite(MAMMOTH)}.")
    return cite.paragraph(sentences)
