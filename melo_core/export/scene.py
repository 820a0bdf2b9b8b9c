"""What the page's script needs to draw two structures, as plain data. templates/types.d.ts describes the fields.

Positions are centred and turned so that x runs to the right, y up and z towards the viewer.
"""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import palette
from ..analysis.comparison import paired_atoms
from ..base.arrays import Floats, Ints, Strings, nullable, run_starts
from ..base.errors import MeloError
from ..callouts import Callout, callouts, close_up_names
from ..chemistry import ChemistryRow
from ..coloring import Coloring, Legend, has_values, pair_colors, value_colors
from ..model.comparison import Comparison
from ..model.findings import Finding
from ..model.ranking import Ranked
from ..model.tracks import COLORINGS
from ..morph import make_morph
from ..parts import has_core, resolved_only
from ..report import words
from ..segments import Segment
from .bonds import drawn_bonds, saved_elements

MORPH_FRAMES = 21  # the script draws straight lines between them
LARGEST_MORPH = 10_000  # residues; it takes about 2 s for each thousand, and the browser could not play more
LONGEST_BOND = 4.5  # Å between Cα atoms; 3.8 in a trans peptide
# The kinds of ligand that are drawn boldly and faintly. Buffer and glycans are drawn only when they are clicked.
_SMALL_MOLECULES, _POLYMERS = ("ligand", "ion", "modification"), ("nucleic acid", "peptide")
_LARGEST_STEP, _MISSING = 32_000, -32_768  # of a 16-bit number

Data = dict[str, Any]


class Scene:
    """The data of one comparison. Each row of the page adds what a click on it shows, and gets a number for that."""

    def __init__(self, result: Comparison, further_tracks: Mapping[str, Floats] | None = None) -> None:
        """`further_tracks` have a value for each pair, and come from a result that this comparison is part of."""
        self._result, self._further_tracks = result, further_tracks or {}
        self._targets: list[Data] = []
        both = np.vstack([result.superposition.apply(result.ca_a), result.ca_b])
        self._centre = (both.min(axis=0) + both.max(axis=0)) / 2

    def add_pairs(self, pairs: Sequence[int] | Ints, text: str) -> int | None:
        """A stretch of the backbone, which is shown as its segment if it is one. None if there is nothing to show."""
        segments = self._result.segments
        same = next((k for k, each in enumerate(segments) if np.array_equal(each.indices, pairs)), None)
        return self._add({"pairs": list(map(int, pairs)), "segment": same, "text": text}) if len(pairs) else None

    def add_resolved_only(self, finding: Finding) -> int:
        """Residues that one structure alone has."""
        side, residues = resolved_only(self._result, finding)
        alone = {"side": side, "residues": np.searchsorted(self._shown(side), residues).tolist()}
        return self._add(
            {"pairs": list(map(int, finding.indices)), "segment": None, "text": finding.text, "alone": alone}
        )

    def add_row(self, row: ChemistryRow) -> int:
        """A row of chemistry, with its sticks and dashes."""
        atoms = {"sticks": [row.rows_a, row.rows_b], "dashes": [row.dashes_a, row.dashes_b]}
        names = close_up_names(self._result, (row.rows_a, row.rows_b), (row.dashes_a, row.dashes_b))
        return self._add({"pairs": row.indices, "segment": None, "text": row.text, "names": names, **atoms})

    def _add(self, target: Data) -> int:
        self._targets.append(target)
        return len(self._targets) - 1

    def to_dict(self) -> Data:
        """To be called once all rows have been added."""
        result = self._result
        colors = palette.segment_colors(result.segments)
        leads_with_turn = result.findings and result.findings[0].kind == "turn"
        return {
            "sides": [self._side(0), self._side(1)],
            "colorings": self._colorings(),
            # Beside a list of turns, the structure has the colours of that list, as in motion.png.
            "firstColoring": "supported" if result.groups else "segments" if leads_with_turn else "sps",
            "morph": self._morph(),
            "means": result.groups and list(map(_named_positions, result.mapped_names, result.mapped_ca)),
            "residues": [words.paired_residue(result, pair) for pair in range(result.pairs)],
            "c": nullable(result.c.round(2)),
            "segmentOf": result.segment_of.tolist(),
            "segments": list(map(self._segment, result.segments, colors)),
            "targets": self._targets,
            "callouts": list(map(self._callout, callouts(result))),
        }

    def _place(self, xyz: Floats) -> Floats:
        return (xyz - self._centre) @ self._result.view.T

    def _shown(self, side: int) -> Ints:
        """The residues of the compared chains and of unpaired subunits."""
        result = self._result
        protein, index = (result.b, result.pairing.index_b) if side else (result.a, result.pairing.index_a)
        shown = np.flatnonzero(np.isin(protein.chain, protein.chain[index]) & protein.selected)
        alone = [each.residues for each in result.unpaired if each.side == "ab"[side] and each.kind != "crystal copy"]
        return np.unique(np.concatenate([shown, index, *alone])).astype(int)

    def _side(self, side: int) -> Data:
        """Its trace, and the atoms that can be shown as sticks."""
        result = self._result
        protein, index = (result.b, result.pairing.index_b) if side else (result.a, result.pairing.index_a)

        def place(xyz: Floats) -> Floats:
            return self._place(xyz if side else result.superposition.apply(xyz))

        pair_of = np.full(len(protein) + 1, -1)  # the last entry serves atoms outside the protein
        pair_of[index] = np.arange(result.pairs)
        shown = self._shown(side)
        trace = trace_data(protein.name, place(protein.ca[shown]), pair_of[shown], protein.chain[shown])

        def molecules(kinds: Sequence[str]) -> Ints:
            found = [(each.rows_a, each.rows_b)[side] for each in result.ligands if each.kind in kinds]
            own = np.array([row for rows in found for row in rows], dtype=int)
            return np.unique(own[pair_of[protein.residue_of_atom[own]] < 0])  # without their pockets

        ligands, polymers = molecules(_SMALL_MOLECULES), molecules(_POLYMERS)
        clicked = [row for target in self._targets for row in target.get("sticks", ((), ()))[side]]
        paired = protein.heavy.row[pair_of[protein.heavy.residue] >= 0]
        rows = np.unique(np.concatenate([paired, ligands, polymers, np.array(clicked, dtype=int)]))
        rows = rows[np.isfinite(protein.atoms.xyz[rows]).all(axis=1)]
        elements = saved_elements(protein)
        bonds = drawn_bonds(protein, elements)
        atoms = {
            "rows": rows.tolist(),
            "xyz": packed(place(protein.atoms.xyz[rows])),
            "elements": " ".join(each.capitalize() for each in elements[rows].tolist()),
            "bonds": bond_steps(np.searchsorted(rows, bonds[np.isin(bonds, rows).all(axis=1)])),
            "pairs": pair_of[protein.residue_of_atom[rows]].tolist(),
            "ligands": ligands.tolist(),
            "polymers": polymers.tolist(),
        }
        return trace | {"secondary": cartoon_letters(result.secondary[side][shown]), "atoms": atoms}

    def _colorings(self) -> list[Data]:
        result, colorings = self._result, []
        for name, kind in COLORINGS.items():
            if name == "segments" or (kind.track and has_values(result.tracks, kind.track)):
                colors, legend = pair_colors(result, Coloring(name))
            elif kind.track and has_values(self._further_tracks, kind.track):
                values = self._further_tracks[kind.track.column]
                colors, legend = value_colors(values, Coloring(name), bool(result.changed))
            else:
                continue
            colorings.append(coloring_data(name, kind.title, kind.help, colors, legend))
        return colorings

    def _morph(self) -> Data | None:
        """The paired Cα atoms of each frame. There is none between unrelated folds, or for too many atoms."""
        result = self._result
        if result.unrelated or result.pairs > LARGEST_MORPH:
            return None
        try:
            morph = make_morph(paired_atoms(result), MORPH_FRAMES)
        except MeloError:
            return None
        # Of each pair's atoms, the Cα is the one that starts nearest to where the comparison has it.
        paired = np.flatnonzero(morph.pair >= 0)
        start = result.superposition.apply(result.ca_a)
        apart = np.linalg.norm(morph.xyz[0, paired] - start[morph.pair[paired]], axis=1)
        by_pair = paired[np.lexsort((apart, morph.pair[paired]))]
        return packed(self._place(morph.xyz[:, by_pair[run_starts(morph.pair[by_pair])]]))

    def _segment(self, segment: Segment, color: int) -> Data:
        if not has_core(self._result):
            return {"name": segment.name, "color": color, "axis": None}
        axis = segment.axis and {
            "point": self._place(segment.axis.point).round(2).tolist(),
            "direction": (self._result.view @ segment.axis.direction).round(4).tolist(),
            "label": f"{segment.rotation_deg:.0f}°",
        }
        return {"name": segment.name, "color": color, "axis": axis}

    def _callout(self, callout: Callout) -> Data:
        tail, tip, point = self._place(np.array([callout.tail, callout.tip, callout.point])).round(2).tolist()
        ends = {"tail": tail, "tip": tip if callout.has_arrow else None}
        return {"text": callout.text, "color": callout.color, "point": point, **ends}


def ranked_scene(entry: Ranked, target: str) -> Data | None:
    """A model on its target, with MAMMOTH's core in colour. None for a ranking that was saved without coordinates."""
    found, chains = entry.mammoth, (entry.model_chain, entry.target_chain)
    if not (found and chains[0] and chains[1]):
        return None
    centre = chains[1].ca.mean(axis=0)
    view, sides = widest_view(chains[1].ca - centre), []
    for name, ca, core in (
        (entry.name, found.transform.apply(chains[0].ca), found.core_a),
        (target, chains[1].ca, found.core_b),
    ):
        pairs = np.full(len(ca), -1)
        pairs[core] = np.arange(len(core))
        sides.append(trace_data(name, (ca - centre) @ view.T, pairs, np.zeros(len(ca), int)))
    legend = Legend("MAMMOTH", (palette.CORE,), ("matched",))
    coloring = coloring_data(
        "matched", "Matched", "The residues that MAMMOTH matched", np.full(found.matched, palette.CORE), legend
    )
    return plain_scene(sides, [coloring])


def plain_scene(sides: list[Data], colorings: list[Data]) -> Data:
    """One without a comparison."""
    empty: Data = {name: [] for name in ("residues", "c", "segmentOf", "segments", "targets", "callouts")}
    return empty | {
        "sides": sides,
        "colorings": colorings,
        "firstColoring": colorings[0]["name"],
        "morph": None,
        "means": None,
    }


def trace_data(name: str, ca: Floats, pairs: Ints, chain: Ints | Strings) -> Data:
    is_broken = np.r_[True, np.linalg.norm(np.diff(ca, axis=0), axis=1) > LONGEST_BOND]
    fragments = np.cumsum(is_broken | run_starts(chain)).tolist()
    return {
        "name": name,
        "ca": packed(ca),
        "pairs": pairs.tolist(),
        "fragments": fragments,
        "secondary": "",
        "atoms": None,
    }


def _named_positions(name: str, ca: Floats) -> Data:
    return {"name": name, "ca": packed(ca)}


def cartoon_letters(dssp: Strings) -> str:
    """As 3Dmol.js has them: h for helix, s for strand and c for the rest."""
    return "".join(np.select([np.isin(dssp, list("HGI")), dssp == "E"], ["h", "s"], "c"))


def widest_view(offsets: Floats) -> Floats:
    """Right, up and towards the viewer, so that centred points hide each other least."""
    right, up, _ = np.linalg.svd(offsets, full_matrices=False)[2]
    return np.array([right, up, np.cross(right, up)])


def bond_steps(bonds: Ints) -> list[int]:
    """Small numbers, which take less room: from each bond's first atom to the next one's, and to its own second."""
    bonds = bonds[np.argsort(bonds[:, 0], kind="stable")]
    return np.column_stack([np.diff(bonds[:, 0], prepend=0), bonds[:, 1] - bonds[:, 0]]).ravel().tolist()


def coloring_data(name: str, title: str, meaning: str, colors: Ints, legend: Legend) -> Data:
    key = {"title": legend.title, "colors": legend.colors, "labels": legend.labels, "graded": bool(legend.maximum)}
    return {"name": name, "title": title, "help": meaning, "colors": colors.tolist(), "key": key}


def packed(xyz: Floats) -> Data:
    """Positions as 16-bit multiples of `step`, which is 0.002 Å for a protein 130 Å across."""
    step = max(float(np.nanmax(np.abs(xyz), initial=0)), 1.0) / _LARGEST_STEP
    steps = np.nan_to_num(np.rint(xyz / step), nan=_MISSING).astype("<i2")
    return {"step": step, "data": base64.b64encode(steps.tobytes()).decode()}
