"""The report, tables and methods of a contrast."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from ..analysis.shares import CONTACT_A
from ..model.contrast import Contrast, ResidueShift, Share
from ..model.document import Cell, Methods, Report, Table
from ..model.ranges import Link, with_link
from ..model.result import DataTable
from . import words
from .methods import DSSP, MAMMOTH, Citations, program

MOST_FINDINGS, MOST_FINDINGS_IN_SHORT = 30, 6  # rows of a report; the table of findings has all
SMYTH = "Smyth GK (2004) Linear models and empirical Bayes methods for assessing differential expression in microarray experiments. Stat Appl Genet Mol Biol 3:3."  # noqa: E501
WESTFALL = "Westfall PH, Young SS (1993) Resampling-based multiple testing. Wiley, New York."


def contrast_report(result: Contrast, full: bool) -> Report:
    """The findings, each with its place as a link."""
    (first, second), most = result.names, MOST_FINDINGS if full else MOST_FINDINGS_IN_SHORT
    rows: list[list[Cell]] = []
    for number, finding in enumerate(result.findings[:most], start=1):
        rows.append([[Link(f"{number}.", finding.indices)], with_link(finding.text, finding.place, finding.indices)])
    if len(result.findings) > most:
        rows.append(["", f"And {len(result.findings) - most} more, in the table of findings."])
    between, *within = (
        "–" if each is None else words.score(each) for each in (result.melo_between, *result.melo_within)
    )
    scores = [
        f"MELO-score {between} between; {within[0]} within {first}, {within[1]} within {second}",
        words.score_lines(result.comparison)[1],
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
