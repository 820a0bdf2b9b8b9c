"""What a highlight holds: places in their colours, marks, and the sticks and dashes of a row of chemistry."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import palette
from ..api import Comparison
from ..base.arrays import Ints
from ..base.errors import MeloError
from ..model.ranges import split_places
from ..parts import finding_colors, resolved_only
from .reading import named_pairs
from .state import Highlight, NamedResult
from .tracking import Objects

MOST_STICKS = 4  # residues; more are a place in the fold, and are left as a cartoon
# The argument that names a row, and the result's list.
ROW_LISTS = {
    "finding": "findings",
    "contact": "contacts",
    "ligand": "ligands",
    "side_chain": "side_chains",
    "interface": "interfaces",
    "mutation": "mutation_sites",
}
_NO_PAIRS = np.zeros(0, int)


def of_places(objects: Objects, named: NamedResult, first: str, second: str, mark: str, axis: bool) -> Highlight:
    """Segments, ranges or selections; or, if `first` is none of those but a ligand's name, that ligand."""
    result = named.comparison
    assert result
    try:
        pairs = named_pairs(objects, named, first)
    except MeloError:
        ligands = [each for each in result.bound_ligands if first.upper() in (each.name.upper(), each.label.upper())]
        if not ligands or second or mark or axis:
            raise
        return _of_rows(ligands)
    others = named_pairs(objects, named, second)
    segment = next((each for each in result.segments if each.name.lower() == first.lower()), None)
    if axis and not (segment and segment.axis):
        turning = ", ".join(each.name for each in result.segments if each.axis) or "none"
        raise MeloError(f"{first!r} has no rotation axis; the segments that turn are: {turning}.")
    colors = (_color(result, pairs, palette.HIGHLIGHTS[0]), _color(result, others, palette.HIGHLIGHTS[1]))
    if colors[0] == colors[1] and not np.array_equal(pairs, others):  # colours repeat among many segments
        colors = (colors[0], palette.HIGHLIGHTS[1])
    both = np.union1d(pairs, others)
    if mark or axis or len(both) > MOST_STICKS:
        return Highlight(pairs, others, colors, _marks(objects, named, mark), segment.name if segment and axis else "")
    # One residue shows all its changed contacts, and several only those among them.
    chosen = set(both.tolist())
    belongs = chosen.issubset if len(both) == 1 else chosen.issuperset
    contacts = [each for each in result.contacts if belongs(each.indices)]
    return replace(_with_sticks(result, _of_rows(contacts), both), first=pairs, second=others, colors=colors)


def _with_sticks(result: Comparison, highlight: Highlight, pairs: Ints) -> Highlight:
    """With all atoms of these pairs as well."""
    in_a = np.flatnonzero(np.isin(result.a.residue_of_atom, result.pairing.index_a[pairs])).tolist()
    in_b = np.flatnonzero(np.isin(result.b.residue_of_atom, result.pairing.index_b[pairs])).tolist()
    return replace(highlight, sticks=((*highlight.sticks[0], *in_a), (*highlight.sticks[1], *in_b)))


def of_row(result: Comparison, numbers: Mapping[str, int]) -> Highlight:
    """One row of one of the result's lists, counted from 1."""
    ((kind, number),) = numbers.items()
    rows = getattr(result, ROW_LISTS[kind])
    if not 1 <= number <= len(rows):
        existing = f"1 to {len(rows)}" if rows else "none"
        raise MeloError(f"There is no {kind.replace('_', ' ')} {number}; this comparison has {existing}.")
    return replace(_of_row(result, kind, rows[number - 1]), row=(kind, number))


def _of_row(result: Comparison, kind: str, row: Any) -> Highlight:
    if kind != "finding":
        return _of_rows([row])
    if ligands := [
        each for each in result.bound_ligands if row.kind == "ligand" and tuple(each.indices) == tuple(row.indices)
    ]:
        return _of_rows(ligands)
    pairs = np.array(row.indices, dtype=int)
    if row.kind == "flip":  # a cartoon does not show it; of several subunits, the first stands for all
        return _with_sticks(result, replace(_of_rows([]), first=pairs[:2]), pairs[:2])
    if row.kind == "order" and not result.groups:  # those residues are in no pair, and so have no colour of ours
        side, residues = resolved_only(result, row)
        rows = tuple(np.flatnonzero(np.isin((result.a, result.b)[side].residue_of_atom, residues)).tolist())
        return replace(_of_rows([]), first=pairs, sticks=((), rows) if side else (rows, ()))
    if result.groups and row.kind in ("contact", "rotamer", "ligand"):
        bound = [each for each in result.bound_ligands if row.kind == "ligand" and np.isin(pairs, each.indices).any()]
        in_a, in_b = (
            tuple(atom for atom in rows if protein.residue_of_atom[atom] < 0)  # without the rest of their pockets
            for rows, protein in zip(_of_rows(bound).sticks, (result.a, result.b), strict=True)
        )
        return _with_sticks(result, replace(_of_rows([]), first=pairs, sticks=(in_a, in_b)), pairs)
    color = finding_colors(result).get(row, palette.HIGHLIGHTS[0])
    return Highlight(pairs, _NO_PAIRS, (color, palette.HIGHLIGHTS[1]))


def _of_rows(rows: Sequence[Any]) -> Highlight:
    def gathered(name: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(item for row in rows for item in getattr(row, name)))

    return Highlight(
        np.array(sorted(gathered("indices")), dtype=int),
        _NO_PAIRS,
        (palette.HIGHLIGHTS[1], palette.HIGHLIGHTS[0]),  # blue carbon would pass for nitrogen
        sticks=(gathered("rows_a"), gathered("rows_b")),
        dashes=(gathered("dashes_a"), gathered("dashes_b")),
    )


def _color(result: Comparison, pairs: Ints, otherwise: int) -> int:
    """A segment keeps the colour that it has in the table."""
    colors = zip(result.segments, palette.segment_colors(result.segments), strict=True)
    return next((color for segment, color in colors if np.array_equal(segment.indices, pairs)), otherwise)


def _marks(objects: Objects, named: NamedResult, mark: str) -> tuple[int, ...]:
    pairs = named_pairs(objects, named, mark).tolist()
    if len(pairs) > 2:
        raise MeloError(f"Cannot mark {mark!r}; name one residue, or two joined by +.")
    try:  # in the order given, which is that of the heatmap's row and column
        return tuple(int(named_pairs(objects, named, word).item()) for word in split_places(mark))
    except (MeloError, ValueError):
        return tuple(pairs)
