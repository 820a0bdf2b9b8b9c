"""What the reports on a comparison contain: the short one for a console, and the full one."""

from collections.abc import Sequence

import numpy as np

from ..chemistry import Row
from ..model.comparison import Comparison
from ..model.document import Cell, Report, Table
from ..model.ranges import Link, ranges
from ..scores import THRESHOLD
from ..segments import Segment
from . import words
from .words import counted, score

MOST_RANGES, MOST_MUTATIONS = 8, 12
CONSOLE_ROWS, FULL_ROWS = 4, 10  # of each list
_CONTEXT_WORDS = {"object": "all chains of each object", "selection": "the compared chains alone"}


def console_report(result: Comparison) -> Report:
    """The headline, the scores and the top of each list. It needs nothing that `Comparison.finish` leaves out."""
    notes = Table("Notes", _limited([["-", note] for note in result.notes], CONSOLE_ROWS - 1))
    tables = [_findings(result, CONSOLE_ROWS + 1), _contacts(result, CONSOLE_ROWS - 1), notes]
    tables.append(Table("Compared", [[f"{_pairing(result)}; chains {_chain_map(result)}"]]))
    return Report(_title(result), result.headline, tables, words.score_lines(result))


def comparison_report(result: Comparison) -> Report:
    """Everything in words, with links from residues to their pairs."""
    tables = [_findings(result, 2 * FULL_ROWS), _mutations(result), _rows("Ligands", result.ligands)]
    tables += [_contacts(result, FULL_ROWS), _rows("Side chains that turn", result.side_chains)]
    if not result.unrelated:
        tables += [_rows("Interfaces", result.interfaces), _segments(result), _local_changes(result)]
    tables += [*score_tables(result), Table("Notes", [["-", note] for note in result.notes])]
    return Report(_title(result), result.headline, tables, words.score_lines(result))


def score_tables(result: Comparison) -> list[Table]:
    """The scores of the whole, of each chain and of further copies."""
    return [_scores(result), _chains(result), _copies(result)]


def _title(result: Comparison) -> str:
    return f"MELO: {result.name_a} against {result.name_b}"


def _limited(rows: Sequence[Sequence[Cell]], most: int) -> list[Sequence[Cell]]:
    rest = f"and {len(rows) - most} more, which the panel and the saved results list"
    return [*rows[:most], ["", rest]] if len(rows) > most + 1 else list(rows)


def _linked(text: str, pairs: Sequence[int] | np.ndarray) -> Cell:
    return [Link(text, np.array(pairs, dtype=int))] if len(pairs) else text


def _findings(result: Comparison, most: int) -> Table:
    rows: list[list[Cell]] = []
    for number, finding in enumerate(result.findings, start=1):
        cell: Cell = finding.text
        start = finding.text.lower().find(finding.place.lower())  # a sentence may give it a capital
        if finding.place and start >= 0 and len(finding.indices):
            stop = start + len(finding.place)
            cell = [finding.text[:start], Link(finding.text[start:stop], finding.indices), finding.text[stop:]]
        rows.append([_linked(f"{number}.", finding.indices), cell])
    return Table("Findings", _limited(rows, most))


def _rows(title: str, rows: Sequence[Row], most: int = FULL_ROWS // 2) -> Table:
    numbered = [[_linked(f"{k}.", row.indices), row.text] for k, row in enumerate(rows, start=1)]
    return Table(title, _limited(numbered, most))


def _contacts(result: Comparison, most: int) -> Table:
    gained = sum(contact.change == "gained" for contact in result.contacts)
    return _rows(f"Contacts: {gained} gained and {len(result.contacts) - gained} lost", result.contacts, most)


def _mutations(result: Comparison) -> Table:
    if len(result.mutations) > MOST_MUTATIONS:
        return Table(
            "Mutations", [["-", f"{counted(len(result.mutations), 'residue')} differ; the saved results list them."]]
        )
    return (
        _rows("Mutations", result.mutation_sites, MOST_MUTATIONS)
        if result.mutation_sites
        else Table("Mutations", [[_linked(each.residue, [each.index]), each.text] for each in result.mutations])
    )


def _pairing(result: Comparison) -> str:
    method = result.alignment.replace("mixed", "sequence and structure")
    coverage = f"coverage {result.coverage_a:.0%} and {result.coverage_b:.0%}"
    return f"{result.pairs} residues by {method}; identity {result.identity:.0%}; {coverage}"


def _chain_map(result: Comparison) -> str:
    pairs = words.chain_map(result).split(" ")
    return " ".join(
        pairs if len(pairs) <= MOST_RANGES else [*pairs[:MOST_RANGES], f"and {len(pairs) - MOST_RANGES} more"]
    )


def _scores(result: Comparison) -> Table:
    rows = [
        [
            "MELO",
            f"VSS {score(result.vss)}, SPS {score(result.sps)}; two protein families differ from {THRESHOLD}",
        ],
        ["Pairing", _pairing(result)],
        ["Chains", f"{words.chain_map(result)}; context {result.context} ({_CONTEXT_WORDS[result.context]})"],
        ["Classic", f"RMSD {result.rmsd:.2f} Å, TM-score {result.tm_score:.3f}, lDDT {score(result.lddt)}"],
    ]
    if result.options.fit:
        rows.append(["Fit", f"{result.options.fit} is held still"])
    if found := result.mammoth:
        chain = next(chain for chain in result.chains if chain.mammoth and chain.mammoth.to_dict() == found.to_dict())
        chains = f"chains {chain.a}:{chain.b}, " if len(result.chain_map) > 1 else ""
        text = (
            f"{chains}{found.matched} of {found.shorter} residues matched, PSI {found.psi:.1f}, Z {found.z:.1f}, "
            f"-ln P {found.minus_ln_p:.1f}, P {words.p_value(found.minus_ln_p)}: {words.similarity(found)}. "
            f"This tests similarity, not change. The published constants give -ln P {found.minus_ln_p_published:.1f}."
        )
        rows.append(["MAMMOTH", text])
    return Table("Scores", rows)


def _listed(links: Sequence[Link]) -> list[str | Link]:
    parts: list[str | Link] = [part for link in links[:MOST_RANGES] for part in (", ", link)][1:]
    return parts + ([f" and {len(links) - MOST_RANGES} more"] if len(links) > MOST_RANGES else [])


def _segments(result: Comparison) -> Table:
    core, *moved = result.segments
    rows = _limited([[segment.name, _motion(result, segment)] for segment in moved], FULL_ROWS)
    size = f"{len(core.indices)} residues" + f", RMSD {core.rmsd:.1f} Å" * bool(np.isfinite(core.rmsd))
    return Table(
        "Segments, relative to the core", [*rows, [core.name, [*_listed(ranges(result, core.indices)), f" ({size})"]]]
    )


def _motion(result: Comparison, segment: Segment) -> list[str | Link]:
    parts = [*_listed(ranges(result, segment.indices)), f" {words.motion(segment)}"]
    if segment.kind == "rigid" and segment.hinges:
        one_chain = len({label.rpartition(":")[0] for label in segment.residues}) == 1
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
    rows: list[list[Cell]] = [
        [_listed(ranges(result, stretch.indices)), f"{stretch.text}, c_i up to {stretch.peak_c:.2f}"]
        for stretch in result.local_changes
    ]
    return Table("Where the local conformation changed", _limited(rows, FULL_ROWS // 2))


def _chains(result: Comparison) -> Table:
    rows = [
        [
            f"{chain.a}:{chain.b}",
            str(chain.pairs),
            f"{chain.identity:.0%}",
            *map(score, (chain.melo, chain.vss, chain.sps)),
            f"{chain.rmsd:.2f}",
            f"{chain.mammoth.minus_ln_p:.1f}" if chain.mammoth else "-",
        ]
        for chain in result.chains
    ]
    header = ["chains", "pairs", "identity", "MELO", "VSS", "SPS", "RMSD", "-ln P"]
    return Table("Each chain by itself", rows if len(rows) > 1 else [], header)


def _copies(result: Comparison) -> Table:
    verdicts = {True: "yes", False: "no", None: "-"}
    rows = [
        [
            _chain_map(copy),
            str(copy.pairs),
            *map(score, (copy.melo, copy.vss, copy.sps)),
            f"{copy.rmsd:.2f}",
            verdicts[copy.changed],
        ]
        for copy in result.copies
    ]
    return Table("Other copies", rows, ["chains", "pairs", "MELO", "VSS", "SPS", "RMSD", "changed"])
