"""What the web page shows of one comparison: the values that templates/sections.html lays out."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .. import palette
from ..chemistry import ChemistryRow, Contact
from ..model.comparison import Comparison
from ..model.findings import Finding, Mutation, Stretch
from ..model.ranges import ranges_text
from ..model.result import Scales
from ..model.terms import TERMS
from ..parts import finding_colors
from ..plots.figures import comparison_figure
from ..report import words
from ..report.content import part_tables, score_tables
from ..segments import Segment
from . import pictures
from .scene import Scene

MOST_ROWS = 200  # of a list; the saved table has all
FIRST_OF_EACH = 5  # contacts gained, and lost


@dataclass(frozen=True)
class Item:
    """One row of a list: its sentence, what a click on it shows, and the row of the result itself."""

    text: str
    target: int | None
    source: Any = None
    color: int | None = None


@dataclass(frozen=True)
class Listing:
    """The first rows of a list of `count`, which `file` has in full."""

    items: list[Item]
    count: int
    file: str


def sections(result: Comparison, scene: Scene, scales: Scales) -> dict[str, Any]:
    """Each row that can be clicked is added to `scene`."""
    items = _Items(result, scene)
    sequence, overview = pictures.sequence_plots(result, scales.c_maximum)
    return {
        "result": result,
        "segments": listing(result.segments, items.segment, "segments.csv"),
        "local_changes": listing(result.local_changes, items.local_change, "result.json"),
        "mutations": listing(result.mutations, items.mutation, "mutations.csv"),
        "findings": listing(result.findings, items.finding, "findings.csv"),
        "ligands": listing(result.ligands, items.chemistry, "ligands.csv"),
        "contacts": replace(
            listing(_of_both_changes(result), items.chemistry, "contacts.csv"), count=len(result.contacts)
        ),
        "side_chains": listing(result.side_chains, items.chemistry, "side_chains.csv"),
        "interfaces": listing(result.interfaces, items.chemistry, "interfaces.csv"),
        "tables": [*part_tables(result), *score_tables(result)],
        "motion": pictures.figure_address(comparison_figure(result, "motion")),
        "maps": pictures.map_plots(result, scales.map_style),
        "displacement": pictures.displacement_plots(result),
        "sequence": sequence,
        "overview": overview,
    }


def _of_both_changes(result: Comparison) -> list[Contact]:
    """In their order, but with the first few gained and lost on top, since a printed page shows no more."""
    seen, ranks = Counter[str](), {}
    for place, contact in enumerate(result.contacts):
        seen[contact.change] += 1
        ranks[place] = (seen[contact.change] > FIRST_OF_EACH) + (seen[contact.change] > MOST_ROWS // 2)
    return [result.contacts[place] for place in sorted(ranks, key=ranks.__getitem__)]


def listing(rows: Sequence[Any], item: Callable[[Any], Item], file: str) -> Listing:
    return Listing([item(row) for row in rows[:MOST_ROWS]], len(rows), file)


class _Items:
    """Makes the item for each kind of row."""

    def __init__(self, result: Comparison, scene: Scene) -> None:
        self._result, self._scene = result, scene
        names = [segment.name for segment in result.segments]
        self._color_of = dict(zip(names, palette.segment_colors(result.segments), strict=True))
        self._finding_colors = finding_colors(result)
        self._site_of = {site.residue: site for site in result.mutation_sites}

    def segment(self, segment: Segment) -> Item:
        caption = TERMS["Core"] if segment.kind == "core" else f"{segment.name} {words.motion(segment)}."
        target = self._scene.add_pairs(segment.indices, caption)
        return Item(ranges_text(self._result, segment.indices, ", "), target, segment, self._color_of[segment.name])

    def local_change(self, stretch: Stretch) -> Item:
        text = f"{ranges_text(self._result, stretch.indices, ', ')}: {stretch.text}, cᵢ up to {stretch.peak_c:.2f}."
        return Item(text, self._scene.add_pairs(stretch.indices, text))

    def mutation(self, mutation: Mutation) -> Item:
        if site := self._site_of.get(mutation.residue):
            return self.chemistry(site)
        return Item(f"{mutation.text} at {mutation.residue}.", self._scene.add_pairs([mutation.index], mutation.text))

    def finding(self, finding: Finding) -> Item:
        ligands = self._result.ligands if finding.kind == "ligand" else ()
        ligand = next((each for each in ligands if each.is_finding and each.indices == tuple(finding.indices)), None)
        target: int | None
        if finding.kind == "order":
            target = self._scene.add_resolved_only(finding)
        else:
            target = self._scene.add_row(ligand) if ligand else self._scene.add_pairs(finding.indices, finding.text)
        return Item(finding.text, target, finding, self._finding_colors.get(finding))

    def chemistry(self, row: ChemistryRow) -> Item:
        return Item(row.text, self._scene.add_row(row), row)
