"""How a session looks: the style of every atom, the key, the named selections and the residue attributes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from .. import palette
from ..api import Comparison
from ..base.arrays import Bools, Ints, run_starts
from ..coloring import Coloring, Legend, pair_colors, value_colors
from ..model.ranges import ranges_text
from ..model.tracks import PAIR_TRACKS
from ..parts import finding_colors, headline_findings
from ..structure import Protein
from .reading import atoms_of_pairs
from .state import Highlight, LoadedStructure, Member, NamedResult, Part, Session, SiteView, can_color
from .tracking import Atoms, Objects
from .viewer import UNTOUCHED, Style

MOST_CLUSTERS_IN_KEY, LONGEST_NAME_IN_KEY = 7, 20
SOLID, GHOSTLY, FAINT = 0, 50, 85  # transparency in percent
PALENESS = 0.6  # the share of white in the colour of a finding in the ghost
NUCLEOTIDES = ("A", "C", "G", "U", "DA", "DC", "DG", "DT", "DU")
ATTRIBUTE_TRACKS = [track for track in PAIR_TRACKS if track.scale]
ATTRIBUTES = (*(f"melo_{track.name}" for track in ATTRIBUTE_TRACKS), "melo_segment")


@dataclass(eq=False)
class Painting:
    """Styles by handle, with arrays by serial number. Later strokes cover earlier ones."""

    objects: Objects
    styles: dict[str, Style] = field(default_factory=dict)
    state_colors: dict[str, dict[int, int]] = field(default_factory=dict)
    legend: Legend | None = None

    def style(self, handle: str) -> Style:
        if handle not in self.styles:
            self.styles[handle] = self.objects.blank_style(handle)
        return self.styles[handle]

    def color(self, part: Part | Member, colors: Ints, ghost: Ints | int = UNTOUCHED) -> None:
        """Give a part's atoms the colours of their residues, passing over UNTOUCHED. The last entry is for -1."""
        style, by_atom = self.style(part.handle), colors[part.residue]
        touched = by_atom != UNTOUCHED
        style.color[part.serials[touched]] = by_atom[touched]
        style.ghost[part.serials[touched]] = np.broadcast_to(ghost, colors.shape)[part.residue[touched]]


def paint(objects: Objects, session: Session) -> Painting:
    """Every result colours its own objects, the one on show last."""
    painting = Painting(objects)
    for named in sorted(session.results, key=lambda each: each is session.shown):
        painting.legend = None
        if not named.is_drawn:
            continue
        if named.has_matched_core:
            _paint_matched_core(painting, named)
        elif named.coloring.kind.needs == "series":
            _paint_members(painting, named, named.coloring, is_shown=named is session.shown)
            if named.site and named is session.shown:
                _paint_site(painting, named, named.site)
        elif named.comparison:
            if named.clustered and named.coloring.by != "none":  # beneath the member that is open
                _paint_members(painting, named, named.first_coloring("series"))
            _paint_comparison(painting, named, named.comparison, is_shown=named is session.shown)
    for handle in out_of_sight(session):
        painting.style(handle).hidden[:] = True
    return painting


def out_of_sight(session: Session) -> set[str]:
    """The objects of the other results, which would pass for a part of the one on show."""
    shown = session.shown
    if not (shown and shown.is_drawn):
        return set()
    others = [each for each in session.results if each.is_drawn and each is not shown]
    return {
        *(handle for each in others for handle in each.handles),
        *(each.morph.handle for each in others if each.morph),
    } - shown.handles


class _Drawn(NamedTuple):
    """One part of a structure of the pair."""

    part: Part
    protein: Protein
    paired: Ints  # its residue in each pair
    is_ghost: bool
    side: int  # 0 for the first structure, 1 for the second


def _drawn_parts(named: NamedResult) -> list[_Drawn]:
    """The parts in the order of painting.

    The ghost comes first, so that atoms which are in both structures are coloured. So does the first state of
    an assembly come last.
    """
    drawn = []
    for side, (loaded, protein, index) in enumerate(named.sides()):
        is_ghost = named.ghost == ("first", "second")[side]
        drawn += [_Drawn(part, protein, index, is_ghost, side) for part in reversed(loaded.parts)]
        if named.morph and side == 0:
            drawn.append(_Drawn(named.morph, protein, index, False, side))
    return sorted(drawn, key=lambda each: (not each.is_ghost, -each.side))


def _filled(protein: Protein, color: int) -> Ints:
    return np.append(np.where(protein.selected, color, UNTOUCHED), UNTOUCHED)


def _pale_parts(result: Comparison) -> list[tuple[Ints, int]]:
    """Where the headline's helices and loops lie in the ghost, which would otherwise be lost among the rest of it."""
    colors = finding_colors(result)
    findings = [each for each in headline_findings(result) if each in colors and not each.gives_angle]
    return [(each.indices, palette.mixed(colors[each], 0xFFFFFF, PALENESS)) for each in findings]


def _paint_comparison(painting: Painting, named: NamedResult, result: Comparison, is_shown: bool) -> None:
    if named.coloring.by != "none":
        colors, legend = pair_colors(result, named.coloring)
        painted = [(result, colors)]
        for copy in () if named.coloring.by == "shift" else result.copies:
            if can_color(copy, named.coloring.kind):
                painted.append((copy, pair_colors(copy, replace(named.coloring, maximum=legend.maximum))[0]))
        for part, protein, paired, is_ghost, side in _drawn_parts(named):
            by_residue = _filled(protein, palette.GHOST if is_ghost else palette.UNPAIRED)
            for copy, values in () if is_ghost else painted:
                by_residue[copy.pairing.index_b if side else copy.pairing.index_a] = values
            transparency = np.full(len(by_residue), GHOSTLY if is_ghost else UNTOUCHED)
            for pairs, color in _pale_parts(result) if is_ghost and named.coloring.by == "segments" else ():
                by_residue[paired[pairs]], transparency[paired[pairs]] = color, SOLID
            painting.color(part, by_residue, transparency)
            # Viewers draw nucleic acids in orange, which would pass for the largest change.
            atoms, style = protein.atoms, painting.style(part.handle)
            nucleic = part.serials[
                (np.isin(atoms.residue_name, NUCLEOTIDES) & atoms.selected)[part.row] & (part.row >= 0)
            ]
            style.color[nucleic], style.ghost[nucleic] = (
                (palette.GHOST, FAINT) if is_ghost else (palette.MUTED, GHOSTLY)
            )
        painting.legend = replace(legend, title=legend.title + whose(painting.objects, named))
    for loaded, _, _ in named.sides():
        if len(loaded.parts) > 1 and loaded.parts[1].handle == loaded.handle:
            painting.styles[loaded.handle] = replace(painting.style(loaded.handle), all_states=True)
    if (named.morph or result.groups) and named.b and len(named.b.parts) == 1:
        painting.styles[named.b.handle] = replace(painting.style(named.b.handle), held_state=named.b.state)
    if named.morph and named.a:  # it stands in for the first structure
        for part in named.a.parts:
            stands_in = in_paired_chains(result, 0)[part.residue] | np.isin(part.row, named.morph.row)
            painting.style(part.handle).hidden[part.serials[stands_in]] = True
    # The result on show may compare the very chains that another hides.
    if is_shown and named.coloring.by != "none":
        _clear_the_view(painting, named, result, named.in_figure)
    if is_shown and named.a and named.b:  # the other members of a series would bury the open one
        for member in named.members:
            if member.handle not in (named.a.handle, named.b.handle):
                painting.style(member.handle).hidden[:] = True


def in_paired_chains(result: Comparison, side: int) -> Bools:
    """The selected residues of the chains that the leading copy pairs, and a last False for -1."""
    protein, index = (result.b, result.pairing.index_b) if side else (result.a, result.pairing.index_a)
    return np.append(protein.selected & np.isin(protein.chain, protein.chain[index]), False)


def whose(objects: Objects, named: NamedResult) -> str:
    """Ends the key's title, so that a picture tells by itself which structure is which."""
    if named.ghost == "none" or not (named.comparison and named.a and named.b):
        return ""
    if not (objects.get(named.a.handle) and objects.get(named.b.handle)):
        return ""
    if named.a.handle == named.b.handle:  # states of one object share their atoms, and so their colours
        return ""
    name_a, name_b = named.comparison.name_a, named.comparison.name_b
    if name_a == name_b or max(len(name_a), len(name_b)) > LONGEST_NAME_IN_KEY:
        return ""
    first, second = _name_in_key(objects, named.a, name_a), _name_in_key(objects, named.b, name_b)
    return f", {first} (grey: {second})" if named.ghost == "second" else f", {second} (grey: {first})"


def _name_in_key(objects: Objects, loaded: LoadedStructure, full_name: str) -> str:
    """A figure has no use for a model's number, unless another model has its name."""
    if loaded.short_name == full_name:
        return full_name
    names = [each.host.short_name() for each in map(objects.get, objects.tracked) if each]
    has_namesake = names.count(objects.tracked[loaded.handle].host.short_name()) > 1
    return full_name if has_namesake else loaded.short_name


def in_other_chains(protein: Protein) -> Bools:
    """The residues of the chains of which nothing is selected, and a last False for -1."""
    return np.append(~np.isin(protein.chain, protein.chain[protein.selected]), False)


def further_copies(result: Comparison, side: int) -> Bools:
    """The residues of the crystal copies that do not lead, and a last False for -1."""
    found = np.zeros(len(result.b if side else result.a) + 1, bool)
    for copy in result.copies:
        found |= in_paired_chains(copy, side)
    for each in result.unpaired:
        if each.kind == "crystal copy" and each.side == "ab"[side]:
            found[each.residues] = True
    return found & ~in_paired_chains(result, side)


def atoms_of_copies(part: Part, protein: Protein, result: Comparison, side: int) -> Ints:
    """The serial numbers of those copies, and of the ligands, strands and water that lie mostly at them."""
    is_copy, atoms = further_copies(result, side), protein.atoms
    if not is_copy.any():
        return part.serials[:0]
    others = np.flatnonzero((protein.residue_of_atom < 0) & np.isfinite(atoms.xyz).all(axis=1))
    is_at_copy = is_copy[cKDTree(protein.ca).query(atoms.xyz[others])[1]]
    number = np.where(np.isin(atoms.residue_name, NUCLEOTIDES), 0, atoms.number)  # a strand goes as a whole
    molecule = np.cumsum(run_starts(atoms.chain[others], number[others]))
    rows = others[np.bincount(molecule, is_at_copy)[molecule] > np.bincount(molecule)[molecule] / 2]
    return part.serials[is_copy[part.residue] | np.isin(part.row, rows)]


def _clear_the_view(painting: Painting, named: NamedResult, result: Comparison, for_figure: bool) -> None:
    """Superposing one copy drops the others anywhere, often in front of it. So further crystal copies are hidden
    with their ligands, and chains that are not selected are faint. A figure leaves those out too, and water and buffer.
    """
    ligands = [each for each in result.bound_ligands if not (for_figure and each.kind in ("buffer", "glycan"))]
    compared, faint, hidden = [], [], []
    for part, protein, _, _, side in _drawn_parts(named):
        rows = np.array([row for each in ligands for row in (each.rows_b if side else each.rows_a)], dtype=int)
        is_bound = np.isin(part.row, rows) & (part.residue < 0)
        is_copy = further_copies(result, side)[part.residue]
        is_compared = np.append(protein.selected, False)[part.residue] & ~is_copy
        compared.append((part.handle, part.serials[is_compared | is_bound]))
        faint.append((part.handle, part.serials[in_other_chains(protein)[part.residue]]))
        hidden.append((part.handle, part.serials if for_figure else atoms_of_copies(part, protein, result, side)))
        if for_figure:
            style = painting.style(part.handle)
            style.sticks[part.serials[is_bound & ~style.hidden[part.serials]]] = True

    def spared(handle: str, serials: Ints) -> Ints:  # two chains of one object may be compared with each other
        return np.setdiff1d(serials, np.concatenate([own for other, own in compared if other == handle]))

    for handle, serials in faint:
        painting.style(handle).ghost[spared(handle, serials)] = FAINT
    for handle, serials in hidden:
        painting.style(handle).hidden[spared(handle, serials)] = True


def _paint_members(painting: Painting, named: NamedResult, coloring: Coloring, is_shown: bool = False) -> None:
    """By one of the result's tracks, or else by cluster."""
    assert named.clustered
    members = list(named.members)
    if named.reference:  # first, as it may also be a member
        members.insert(0, named.reference[0])
    for member in members if is_shown else ():
        painting.style(member.handle).hidden[member.hidden] = True
    clusters = named.clustered.clusters
    if (values := named.member_values(coloring.kind)) is not None:
        colors_by_residue, painting.legend = value_colors(values, coloring, len(clusters) > 1)
        for member in members:
            painting.color(member, np.append(colors_by_residue, palette.UNPAIRED))
        if named.clustered.is_trajectory and named.ghost != "none" and members[0].handle != members[-1].handle:
            painting.color(members[0], np.full(len(values) + 1, palette.GHOST), GHOSTLY)
        return
    by_handle: dict[str, dict[int, int]] = {}
    for (handle, state), frame in zip(named.frames, named.clustered.frames, strict=True):
        by_handle.setdefault(handle, {})[state] = palette.cluster_color(frame.cluster)
    for member in members:
        first_color = next(iter(by_handle.get(member.handle, {1: palette.GHOST}).values()))
        painting.color(member, np.full(member.residue.max(initial=0) + 1, first_color))
    painting.state_colors |= {handle: states for handle, states in by_handle.items() if len(states) > 1}
    listed = clusters[:MOST_CLUSTERS_IN_KEY]
    colors = tuple(palette.cluster_color(each.number) for each in listed)
    painting.legend = Legend("Clusters (members)", colors, tuple(f"{each.number} ({each.size})" for each in listed))


def _paint_site(painting: Painting, named: NamedResult, site: SiteView) -> None:
    """One structure stays, faint and with its pocket as sticks. Of the others only the compounds do."""
    for member in named.all_members:
        style = painting.style(member.handle)
        style.hidden[:] = True
        if member.handle == site.pocket[0]:
            style.hidden[np.setdiff1d(member.serials, member.hidden)] = False
            style.color[member.serials], style.ghost[member.serials] = palette.MUTED, FAINT
    painting.state_colors.pop(site.pocket[0], None)
    painting.style(site.pocket[0]).sticks[site.pocket[1]] = True
    for (handle, serials), color in zip(site.ligands, cycle(palette.PARTS)):
        style = painting.style(handle)
        style.sticks[serials], style.hidden[serials], style.color[serials] = True, False, color
    names = [tracked.host.short_name() if (tracked := painting.objects.get(h)) else "" for h, _ in site.ligands]
    if len(names) > MOST_CLUSTERS_IN_KEY or any(len(name) > LONGEST_NAME_IN_KEY for name in names):
        names = []
    painting.legend = Legend(f"Site {site.number}", palette.PARTS[: len(names)], tuple(names))


def _paint_matched_core(painting: Painting, named: NamedResult) -> None:
    for member, color in zip(named.all_members, palette.HIGHLIGHTS, strict=False):
        painting.color(member, np.array([color, palette.UNPAIRED]))


def paint_highlight(objects: Objects, named: NamedResult, highlight: Highlight) -> Painting:
    """The places in their colours on a muted structure. The ghost stays grey, and is solid there."""
    painting = Painting(objects)
    for part, protein, index, is_ghost, side in _drawn_parts(named):
        colors, ghost = (
            _filled(protein, palette.GHOST if is_ghost else palette.MUTED),
            np.full(len(protein) + 1, GHOSTLY),
        )
        for pairs, color in reversed(list(zip((highlight.first, highlight.second), highlight.colors, strict=True))):
            colors[index[pairs]], ghost[index[pairs]] = palette.GHOST if is_ghost else color, SOLID
        if any(highlight.sticks):  # cartoons would hide the sticks
            ghost[:] = FAINT
        elif not is_ghost:
            ghost[:] = SOLID
        painting.color(part, colors, ghost)
        if side or not named.morph or part is named.morph:
            painting.style(part.handle).sticks[part.serials[np.isin(part.row, highlight.sticks[side])]] = True
            _show_locations(painting, part, protein, [int(row) for dash in highlight.dashes[side] for row in dash[:2]])
    return painting


def _show_locations(painting: Painting, part: Part, protein: Protein, rows: Sequence[int]) -> None:
    """The alternate locations that were measured, or a dash would end at another. A host sets a residue at once."""
    atoms = protein.atoms
    for row in (each for each in rows if atoms.altloc[each]):
        own = np.flatnonzero(
            (atoms.chain == atoms.chain[row]) & (atoms.number == atoms.number[row]) & (atoms.altloc != "")
        )
        style = painting.style(part.handle)
        location = np.full(len(style.color), UNTOUCHED) if style.location is None else style.location
        location[part.serials[np.isin(part.row, own)]] = ord(atoms.altloc[row])
        painting.styles[part.handle] = replace(style, location=location)


def highlight_legend(result: Comparison, highlight: Highlight, title_end: str) -> Legend:
    """The key of a highlight, whose colours cover those of the colouring."""
    swatches = {}
    for pairs, color in zip((highlight.first, highlight.second), highlight.colors, strict=True):
        if len(pairs):
            parts = [(each.name, each.indices) for each in result.findings if each.name and each.kind != "flip"]
            parts += [(each.name, each.indices) for each in result.segments]
            name = next((name for name, indices in parts if np.array_equal(indices, pairs)), "")
            text = name or ranges_text(result, pairs)
            swatches[text if len(text) <= 20 else f"{len(pairs)} residues"] = color
    return Legend(f"Highlight{title_end}", tuple(swatches.values()), tuple(swatches))


def selections(session: Session) -> dict[str, Atoms]:
    """The named selections of the result that is shown."""
    named, found = session.shown, {}
    if named and named.is_drawn and named.comparison:
        found = {f"melo_{each.name}": atoms_of_pairs(named, each.indices) for each in named.comparison.segments}
    if named and named.is_drawn and named.has_matched_core:
        found = {"melo_matched": {member.handle: member.serials[member.residue == 0] for member in named.all_members}}
    if named and (highlight := session.highlight):
        places = {"melo_first": highlight.first, "melo_second": highlight.second}
        found |= {name: atoms_of_pairs(named, pairs) for name, pairs in places.items() if len(pairs)}
    return found


def attributes(session: Session, handle: str, serials: Ints, size: int) -> dict[str, list[Any]]:
    """The value of each of ATTRIBUTES for some atoms of one object, or None."""
    values = np.full((len(ATTRIBUTES), size), None, object)
    for part, protein, by_residue in _attributes_by_residue(session, handle):
        selected = np.append(protein.selected, False)[part.residue]
        values[:, part.serials[selected]] = by_residue[:, part.residue[selected]]
    return dict(zip(ATTRIBUTES, values[:, serials].tolist(), strict=True))


def _attributes_by_residue(session: Session, handle: str) -> Iterator[tuple[Part, Protein, np.ndarray]]:
    for named in sorted(session.results, key=lambda each: each is session.shown):
        for part, protein, _, _, side in _drawn_parts(named):
            if part.handle != handle or not named.comparison:
                continue
            by_residue = np.full((len(ATTRIBUTES), len(protein)), None, object)
            for copy in (*named.comparison.copies, named.comparison):
                index = copy.pairing.index_b if side else copy.pairing.index_a
                numbers = np.array([copy.tracks[track.column] for track in ATTRIBUTE_TRACKS])
                by_residue[:-1, index] = np.where(np.isnan(numbers), np.array(None), numbers)
                by_residue[-1, index] = np.array([each.name for each in copy.segments], object)[copy.segment_of]
            yield part, protein, by_residue
