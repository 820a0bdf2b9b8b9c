"""What the web page shows of a series' members: their scene, and the values that templates/series.html lays out."""

from itertools import cycle
from typing import Any

import numpy as np

from .. import palette
from ..base.arrays import Floats, Ints, run_starts
from ..base.geometry import distances
from ..chemistry.molecules import covalent_bonds
from ..coloring import Coloring, has_values, value_colors
from ..model.members import MemberShapes
from ..model.series import Series
from ..model.tracks import COLORINGS
from ..plots.series import series_plot
from ..report.members import POCKET_KEY, member_text, pocket_rows
from . import pictures
from .scene import Data, bond_steps, cartoon_letters, coloring_data, packed, plain_scene, trace_data, widest_view

RAMP_STEPS = 32


def series_values(series: Series) -> dict[str, Any]:
    """`shown` has the place in the scene of each member that it holds; `points` where the plots have those."""
    numbers = series.shapes.numbers.tolist() if series.shapes else []
    figure, plot = series_plot(series)
    address = pictures.figure_address(figure)  # which also lays it out
    points = []
    for axes, xy in plot.points():
        shares = (axes.transData + figure.transFigure.inverted()).transform(xy[numbers].reshape(-1, 2)).round(4)
        points += [[place, x, 1 - y] for place, (x, y) in enumerate(shares.tolist()) if np.isfinite(x + y)]
    shown = {number: place for place, number in enumerate(numbers)}
    return {
        "states_figure": address,
        "points": points,
        "shown": shown,
        "shown_by_name": {series.frames[number].name: place for number, place in reversed(shown.items())},
        "pockets": [[row for row in pocket_rows(series.frames, site) if row[0] in shown] for site in series.sites],
        "pocket_key": POCKET_KEY,
    }


def members_scene(series: Series, shapes: MemberShapes) -> Data:
    """The reference as the second side. The script makes the first from whichever member is chosen."""
    has = np.flatnonzero(np.isfinite(shapes.reference_ca[:, 0]))
    centre = shapes.reference_ca[has].mean(axis=0)
    view = widest_view(shapes.reference_ca[has] - centre)
    reference, ca, ligands = (
        (xyz - centre) @ view.T for xyz in (shapes.reference_ca[has], shapes.ca[:, has], shapes.ligand_xyz)
    )
    labels = np.array(series.labels)[has]
    side = trace_data(series.reference, reference, np.arange(len(has)), np.char.rpartition(labels, ":")[:, 0])
    side["secondary"] = cartoon_letters(np.array(list(shapes.secondary))[has])

    shifts, has_states = distances(ca, reference), len(series.clusters) > 1
    legend = value_colors(np.fmax.reduce(shifts, axis=0), Coloring("displacement"), True)[1]
    ramp = palette.change_colors(np.linspace(0, 1, RAMP_STEPS), 1)
    colorings = [coloring_data("member", "Displacement", "How far each residue lies from the reference", ramp, legend)]
    for name, kind in COLORINGS.items():
        if kind.needs == "series" and kind.track and has_values(series.tracks, kind.track):
            colors, key = value_colors(series.tracks[kind.track.column][has], Coloring(name), has_states)
            colorings.append(coloring_data(name, kind.title, kind.help, colors, key))
    frames = [series.frames[number] for number in shapes.numbers.tolist()]
    texts, first = [member_text(series, number) for number in shapes.numbers.tolist()], _first_shown(series, shapes)
    texts[first] += "" if has_states else " No other here lies farther."
    members = {
        "names": [frame.name for frame in frames],
        "texts": texts,
        "ca": packed(ca),
        "first": first,
        "maximum": legend.maximum,
        "ligands": _ligands(shapes, ligands),
        "sites": [
            {"text": site.text, "pairs": np.flatnonzero(np.isin(labels, site.residues)).tolist()}
            for site in series.sites
        ],
    }
    return plain_scene([side, side], colorings) | {"members": members}


def _first_shown(series: Series, shapes: MemberShapes) -> int:
    """The representative that is least like the reference or, of one state, the member that is."""
    apart = np.array([series.frames[number].rmsd or 0 for number in shapes.numbers.tolist()])
    if len(series.clusters) > 1:
        apart *= np.isin(shapes.numbers, [each.representative for each in series.clusters[:2]])
    return int(apart.argmax())


def _ligands(shapes: MemberShapes, xyz: Floats) -> Data:
    """Compounds of different members overlap, so bonds are sought within each."""
    starts = np.flatnonzero(run_starts(shapes.ligand_rows, shapes.ligand_sites)) if len(xyz) else np.zeros(0, int)
    molecules: list[Ints] = np.split(np.arange(len(xyz)), starts[1:]) if len(xyz) else []
    bonds = [own[covalent_bonds(xyz[own], shapes.ligand_elements[own])] for own in molecules]
    return {
        "xyz": packed(xyz),
        "elements": " ".join(each.capitalize() for each in shapes.ligand_elements.tolist()),
        "bonds": bond_steps(np.concatenate([np.zeros((0, 2), int), *bonds])),
        "molecules": [
            {"member": int(shapes.ligand_rows[own[0]]), "site": int(shapes.ligand_sites[own[0]]) - 1}
            | {"start": int(own[0]), "size": len(own), "color": color}
            for own, color in zip(molecules, cycle(palette.PARTS))
        ],
    }
