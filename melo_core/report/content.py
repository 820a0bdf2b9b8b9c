"""What the reports on a comparison contain: the short one for a console, and the full one."""

from collections.abc import Sequence

import numpy as np

from ..chemistry import ChemistryRow
from ..model.comparison import Comparison
from ..model.document import Cell, Report, Table
from ..model.ranges import Link, printed, ranges, with_link
from ..model.regions import USER, Region
from ..scores import THRESHOLD
from ..segments import Segment
from . import words
from .words import counted, score

MOST_RANGES, MOST_MUTATIONS = 8, 12  # that are named in one cell, and that get a row each
CONSOLE_ROWS, FULL_ROWS = 4, 10  # of each list
_CONTEXT_WORDS = {"object": "all chains of each object", "selection": "the compared chains alone"}


def console_report(result: Comparison) -> Report:
    """The headline, the scores and the top of each list. It needs nothing that `Comparison.finish` leaves out."""
    notes = Table("Notes", _limited([["-", note] for note in result.notes], CONSOLE_ROWS - 1))
    own = [region for region in result.regions if region.source == USER]
    tables = [
        _findings(result, CONSOLE_ROWS + 1),
        regions_table("Regions", own),
        _contacts(result, CONSOLE_ROWS - 1),
        notes,
    ]
    tables.append(Table("Compared", [[f"{_pairing(result)}; chains {_chain_map(result)}"]]))
    return Report(_title(result), result.headline, tables, words.score_lines(result))


def comparison_report(result: Comparison) -> Report:
    """Everything in words, with links from residues to their pairs."""
    tables = [_findings(result, 2 * FULL_ROWS), *part_tables(result)]
    tables += [_mutations(result), _rows("Ligands", "ligand", result.ligands)]
    tables += [_contacts(result, FULL_ROWS), _rows("Side chains that turn", "side_chain", result.side_chains)]
    if not result.unrelated:
        tables += [_rows("Interfaces", "interface", result.interfaces), _segments(result), _local_changes(result)]
    tables += [*score_tables(result), Table("Notes", [["-", note] for note in result.notes])]
    return Report(_title(result), result.headline, tables, words.score_lines(result))


def part_tables(result: Comparison) -> list[Table]:
    """The user's regions, a family's states and landmarks, and the subunits of a symmetric complex."""
    own = [region for region in result.regions if region.source == USER]
    landmarks = [region for region in result.regions if region.source != USER]
    states = [
        [_linked(state.name, state.indices), f"{state.family}, chain {state.chain}", state.text]
        for state in result.family_states
    ]
    return [regions_table("Regions", own), Table("States", states), _landmarks(result, landmarks), _subunits(result)]


def regions_table(title: str, regions: Sequence[Region]) -> Table:
    return Table(title, [[_linked("-", region.indices), region.text] for region in regions])


def _landmarks(result: Comparison, landmarks: Sequence[Region]) -> Table:
    rows: list[list[Cell]] = [
        [
            each.name,
            _listed(ranges(result, each.indices)),
            f"{each.shift:.1f}",
            f"{each.largest_shift:.1f}",
            printed(each.peak),
        ]
        for each in landmarks
    ]
    return Table("Landmarks", rows, ["name", "residues", "mean shift (Å)", "largest", "at"])


def _subunits(result: Comparison) -> Table:
    if result.symmetry is None:
        return Table("Subunits", [])
    rows = [
        [
            " ".join(each.chains),
            f"{each.rotation_deg:.1f}°",
            *(f"{value:.1f}" for value in (each.shift, each.outward, each.rmsd)),
            "breaks it" if each.breaks else "keeps it",
        ]
        for each in result.symmetry.subunits
    ]
    header = ["chains", "turn", "shift (Å)", "outward", "own RMSD", "symmetry"]
    return Table(f"Subunits, against the axis of their {result.symmetry.group} symmetry", rows, header)


def score_tables(result: Comparison) -> list[Table]:
    """The scores of the whole, of each chain and of further copies."""
    return [_scores(result), _chains(result), _copies(result)]


def _title(result: Comparison) -> str:
    return f"MELO: {result.name_a} against {result.name_b}"


def _limited(rows: Sequence[Sequence[Cell]], most: int) -> list[Sequence[Cell]]:
    """The first rows. A single further one takes no more room than saying that there is one."""
    rest = f"and {len(rows) - most} more, which the panel and the saved results list"
    return [*rows[:most], ["", rest]] if len(rows) > most + 1 else list(rows)


def _linked(text: str, pairs: Sequence[int] | np.ndarray, row: tuple[str, int] | None = None) -> Cell:
    return [Link(text, np.array(pairs, dtype=int), row)] if len(pairs) else text


def _findings(result: Comparison, most: int) -> Table:
    rows = [
        [
            _linked(f"{number}.", finding.indices, ("finding", number)),
            with_link(finding.text, finding.place, finding.indices),
        ]
        for number, finding in enumerate(result.findings, start=1)
    ]
    return Table("Findings", _limited(rows, most))


def _rows(title: str, kind: str, rows: Sequence[ChemistryRow], most: int = FULL_ROWS // 2) -> Table:
    numbered = [[_linked(f"{k}.", row.indices, (kind, k)), row.text] for k, row in enumerate(rows, start=1)]
    return Table(title, _limited(numbered, most))


def _contacts(result: Comparison, most: int) -> Table:
    gained = sum(contact.change == "gained" for contact in result.contacts)
    return _rows(
        f"Contacts: {gained} gained and {len(result.contacts) - gained} lost", "contact", result.contacts, most
    )


def _mutations(result: Comparison) -> Table:
    if len(result.mutations) > MOST_MUTATIONS:
        text = f"{counted(len(result.mutations), 'residue')} differ; the saved results list them."
        return Table("Mutations", [["-", text]])
    if result.mutation_sites:
        return _rows("Mutations", "mutation", result.mutation_sites, MOST_MUTATIONS)
    return Table("Mutations", [[_linked(each.residue, [each.index]), each.text] for each in result.mutations])


def _pairing(result: Comparison) -> str:
    method = "sequence and structure" if result.alignment == "mixed" else result.alignment
    coverage = f"coverage {result.coverage_a:.0%} and {result.coverage_b:.0%}"
    return f"{result.pairs} residues by {method}; identity {result.identity:.0%}; {coverage}"


def _chain_map(result: Comparison) -> str:
    pairs = [f"{a}:{b}" for a, b in result.chain_map]
    if len(pairs) > MOST_RANGES:
        pairs[MOST_RANGES:] = [f"and {len(pairs) - MOST_RANGES} more"]
    return " ".join(pairs)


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


def _listed(links: Sequence[Link], last_separator: str = ", ") -> list[str | Link]:
    parts: list[str | Link] = []
    for index, link in enumerate(links[:MOST_RANGES]):
        if parts:
            parts.append(last_separator if index == len(links) - 1 else ", ")
        parts.append(link)
    if len(links) > MOST_RANGES:
        parts.append(f" and {len(links) - MOST_RANGES} more")
    return parts


def _segments(result: Comparison) -> Table:
    core, *moved = result.segments
    rows = _limited([[segment.name, _motion(result, segment)] for segment in moved], FULL_ROWS)
    size = f"{len(core.indices)} residues"
    if np.isfinite(core.rmsd):
        size += f", RMSD {core.rmsd:.1f} Å"
    rows.append([core.name, [*_listed(ranges(result, core.indices)), f" ({size})"]])
    return Table("Segments, relative to the core", rows)


def _motion(result: Comparison, segment: Segment) -> list[str | Link]:
    parts = [*_listed(ranges(result, segment.indices)), f" {words.motion(segment)}"]
    if segment.kind == "rigid" and segment.hinges:
        one_chain = len({label.rpartition(":")[0] for label in segment.residues}) == 1
        hinges = [
            Link(label.rpartition(":")[2] if one_chain else printed(label), np.array([index]))
            for label, index in zip(segment.hinges, segment.hinge_indices, strict=True)
        ]
        parts += [f"; {words.plural(len(hinges), 'hinge')} at ", *_listed(hinges, " and ")]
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
