"""The list of named parts: the user's regions, a family's states and landmarks, and the subunits of a complex."""

from collections.abc import Iterator

import numpy as np
from qtpy.QtCore import Signal

from ..api import Comparison
from ..base.arrays import Ints
from ..model.ranges import ranges_text
from ..model.regions import USER, Region
from ..session.commands import Action
from ..session.state import Session
from .widgets import Row, Table

HEADINGS = {
    "Name": "Your regions, then a family's states and landmarks, and the subunits of a symmetric complex.",
    "Shift": "The mean displacement of its Cα atoms; for a subunit, how far its centre moves.",
    "Largest": "The largest displacement of a Cα atom.",
    "What": "Its residues, named as in the first structure; or its state in each structure.",
}


class RegionTable(Table):
    requested = Signal(object)  # an Action
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._result: Comparison | None = None
        self._pairs: list[Ints] = []
        self._clicked = 0
        self.chosen.connect(self._highlight)

    def follow(self, session: Session, picked: Ints) -> None:
        if not (session.shown and (result := session.shown.comparison)):
            return
        if result is not self._result:
            parts = list(_parts(result))
            self._result, self._pairs = result, [pairs for _, pairs in parts]
            self.fill(HEADINGS, [row for row, _ in parts])
            self.setColumnWidth(len(HEADINGS) - 1, 0)  # so that it takes just the room that is left
        highlight = session.highlight
        first = highlight.first if highlight and not len(highlight.second) else ()
        same = [number for number, pairs in enumerate(self._pairs) if len(pairs) and np.array_equal(pairs, first)]
        # A state has the residues of its landmark.
        self.mark(self._clicked if self._clicked in same else next(iter(same), None))

    def _highlight(self, number: int) -> None:
        if self._result:
            self._clicked = number
            self.requested.emit(Action("highlight", (ranges_text(self._result, self._pairs[number], "+"),)))


def _parts(result: Comparison) -> Iterator[tuple[Row, Ints]]:
    """Each row, with the pairs that it highlights."""
    for region in result.regions:
        if region.source == USER:
            yield _region_row(result, region), region.indices
    for state in result.family_states:
        tip = f"{state.family}, chain {state.chain}: {state.text}"
        yield Row([f"State: {state.name}", "", "", state.text], tip), state.indices
    for region in result.regions:
        if region.source != USER:
            yield _region_row(result, region), region.indices
    if result.symmetry is None:
        return
    chains = np.char.rpartition(result.labels_a, ":")[:, 0]
    for subunit in result.symmetry.subunits:
        verb = "breaks" if subunit.breaks else "keeps"
        text = f"turns {subunit.rotation_deg:.0f}°; {verb} the {result.symmetry.group} symmetry"
        row = Row([f"Subunit {' '.join(subunit.chains)}", _length(subunit.shift), "", text], text)
        yield row, np.flatnonzero(np.isin(chains, subunit.chains))


def _region_row(result: Comparison, region: Region) -> Row:
    residues = (ranges_text(result, region.indices, ", "), float(region.indices[0]))
    return Row([region.name, _length(region.shift), _length(region.largest_shift), residues], region.text)


def _length(value: float) -> tuple[str, float]:
    return f"{value:.1f} Å", value
