"""What the reports on a comparison, a series and a ranking contain."""

from collections.abc import Sequence

import numpy as np

from ..results import Comparison
from ..results.ranking import Ranking
from ..results.series import Series
from ..scores import THRESHOLD
from ..segments import Segment
from . import words
from .document import Cell, Link, Report, Table
from .ranges import ranges
from .words import score

MOST_SEGMENTS, MOST_STRETCHES, MOST_RANGES, MOST_FRAMES = 8, 5, 8, 50
_CONTEXT_WORDS = {"object": "all chains of each object", "selection": "the compared chains alone"}


def comparison_report(result: Comparison) -> Report:
    tables = [_scores(result)]
    if not result.unrelated:
        tables += [_motions(result), _local_changes(result)]
    tables += [_chains(result), _copies(result), Table("Notes", [["-", note] for note in result.notes])]
    return Report(f"MELO: {result.a.name} against {result.b.name}", words.headline(result), tables)


def _scores(result: Comparison) -> Table:
    method = result.alignment.replace("mixed", "sequence and structure")
    rows = [
        ["Scores", f"VSS {score(result.vss)}, SPS {score(result.sps)} (threshold {THRESHOLD})"],
        [
            "Pairing",
            f"{result.pairs} residues by {method}; identity {result.identity:.0%}; "
            f"coverage {result.coverage_a:.0%} and {result.coverage_b:.0%}",
        ],
        ["Chains", f"{words.chain_map(result)}; context {result.context} ({_CONTEXT_WORDS[result.context]})"],
        ["Classic", f"RMSD {result.rmsd:.2f} Å, TM-score {result.tm_score:.3f}, lDDT {score(result.lddt)}"],
    ]
    if found := result.mammoth:
        match = result.pairing.longest
        chains = f"chains {match.a.name}:{match.b.name}, " if len(result.chain_map) > 1 else ""
        text = (
            f"{chains}{found.matched} of {found.shorter} residues matched, PSI {found.psi:.1f}, Z {found.z:.1f}, "
            f"-ln P {found.minus_ln_p:.1f}, P {words.p_value(found.minus_ln_p)}: {words.similarity(found)}. "
            f"This tests similarity, not change. The published constants give -ln P {found.minus_ln_p_published:.1f}."
        )
        rows.append(["MAMMOTH", text])
    return Table("", rows)


def _listed(links: Sequence[Link]) -> list[str | Link]:
    parts: list[str | Link] = [part for link in links[:MOST_RANGES] for part in (", ", link)][1:]
    return parts + ([f" and {len(links) - MOST_RANGES} more"] if len(links) > MOST_RANGES else [])


def _motions(result: Comparison) -> Table:
    core, *moved = result.segments
    rows: list[list[Cell]] = [[segment.name, _motion(result, segment)] for segment in moved[:MOST_SEGMENTS]]
    if len(moved) > MOST_SEGMENTS:
        rows.append(["", f"and {len(moved) - MOST_SEGMENTS} more, which the panel and the saved tables list"])
    alone = "" if moved else "; no part moves against it"
    size = f" ({len(core.indices)} residues, RMSD {core.rmsd:.1f} Å){alone}"
    rows.append([core.name, [*_listed(ranges(result, core.indices)), size]])
    return Table("What moved, relative to the core", rows)


def _motion(result: Comparison, segment: Segment) -> list[str | Link]:
    parts = [*_listed(ranges(result, segment.indices)), f" {words.motion(segment)}"]
    if segment.kind == "rigid" and segment.hinges:
        one_chain = len(np.unique(result.pairing.chain[segment.indices])) == 1
        hinges = [
            Link(label.rpartition(":")[2] if one_chain else label, np.array([index]))
            for label, index in zip(segment.hinges, segment.hinge_indices, strict=True)
        ]
        listed = _listed(hinges)
        if 1 < len(hinges) <= MOST_RANGES:
            listed[-2] = " and "
        parts += [f"; hinge{'s' * (len(hinges) > 1)} at ", *listed]
    return parts


def _local_changes(result: Comparison) -> Table:
    stretches = result.local_changes
    rows: list[list[Cell]] = [
        [ranges(result, stretch.indices), words.local_change(stretch)] for stretch in stretches[:MOST_STRETCHES]
    ]
    if len(stretches) > MOST_STRETCHES:
        rows.append(["", f"and {len(stretches) - MOST_STRETCHES} more, which the saved JSON lists"])
    return Table("Where the local conformation changed", rows)


def _chains(result: Comparison) -> Table:
    rows = [
        [
            f"{chain.match.a.name}:{chain.match.b.name}",
            str(len(chain.match)),
            f"{chain.match.identity:.0%}",
            *map(score, (chain.melo, chain.vss, chain.sps)),
            f"{chain.rmsd:.2f}",
            f"{chain.mammoth.minus_ln_p:.1f}" if chain.mammoth else "-",
        ]
        for chain in result.chains
    ]
    header = ["chains", "pairs", "identity", "MELO", "VSS", "SPS", "RMSD", "-ln P"]
    return Table("Each chain by itself", rows if len(rows) > 1 else [], header)


def _copies(result: Comparison) -> Table:
    rows = [
        [words.chain_map(copy), str(copy.pairs), *map(score, (copy.melo, copy.vss, copy.sps)), f"{copy.rmsd:.2f}"]
        for copy in result.copies
    ]
    return Table("Other copies", rows, ["chains", "pairs", "MELO", "VSS", "SPS", "RMSD"])


def series_report(series: Series) -> Report:
    scored = [frame for frame in series.frames if frame.melo is not None]
    highest = sorted(scored, key=lambda frame: -(frame.melo or 0))
    shown = series.frames if len(series.frames) <= MOST_FRAMES else highest[:MOST_FRAMES]
    rows = [
        [frame.name, *map(score, (frame.melo, frame.vss, frame.sps)), f"{frame.rmsd:.2f}", frame.remark]
        for frame in shown
        if frame.melo is not None
    ]
    above = sum((frame.melo or 0) >= THRESHOLD for frame in scored)
    wrapped = sum(frame.is_wrap_artefact and (frame.sps or 0) < THRESHOLD for frame in scored)
    caveat = f", {wrapped} of them only through angles that wrap at ±180°" if wrapped else ""
    return Report(
        f"MELO: {len(series.frames)} structures against {series.reference}",
        f"{above} of {len(scored)} reach the threshold of {THRESHOLD}{caveat}; "
        f"the highest MELO-score is {score(highest[0].melo)} ({highest[0].name}).",
        [
            Table(
                "" if shown is series.frames else f"The {MOST_FRAMES} highest",
                rows,
                ["structure", "MELO", "VSS", "SPS", "RMSD", "quadrant"],
            ),
            Table("Not compared", [[frame.name, frame.error] for frame in series.frames if frame.error]),
        ],
    )


def ranking_report(ranking: Ranking) -> Report:
    found = [(entry.name, entry.mammoth) for entry in ranking.entries if entry.mammoth]
    rows = [
        [
            str(rank),
            name,
            f"{result.matched}/{result.shorter}",
            *(f"{value:.1f}" for value in (result.psi, result.z, result.minus_ln_p, result.minus_ln_p_published)),
            words.p_value(result.minus_ln_p),
            words.similarity(result) + ("" if result.calibrated else " (extrapolated)"),
        ]
        for rank, (name, result) in enumerate(found, start=1)
    ]
    significant = sum(result.significant for _, result in found)
    return Report(
        f"MAMMOTH: similarity to {ranking.target}",
        f"{significant} of {len(found)} significantly similar (-ln P above 4.5).",
        [
            Table("", rows, ["rank", "model", "matched", "PSI", "Z", "-ln P", "published", "P", "similarity"]),
            Table("Not ranked", [[entry.name, entry.error] for entry in ranking.entries if entry.error]),
        ],
    )
