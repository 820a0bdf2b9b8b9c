"""The command that shows the compounds at one site of a series."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ..analysis.contents import held_by
from ..base.arrays import Ints
from ..base.errors import MeloError
from ..model.members import Site
from ..model.series import Frame
from .members import read_member
from .reading import Reading
from .state import NamedResult, SiteView
from .workspace import Workspace


def show_site(space: Workspace, number: int | None, member: int | None) -> Site | None:
    """Without a number, the series comes back as a whole."""
    named = space.with_clusters()
    assert named.clustered
    sites = named.clustered.sites
    if number is None and member is not None:
        raise MeloError("member needs a site; give the site's number first.")
    if number is not None and not 1 <= number <= len(sites):
        has = f"it has 1 to {len(sites)}" if sites else "its members hold no ligand"
        raise MeloError(f"The series has no site {number}; {has}.")
    view = None if number is None else _view(space, named, sites[number - 1], member)
    coloring = named.coloring if named.coloring.kind.needs == "series" else named.first_coloring("series")
    closed = replace(named, comparison=None, a=None, b=None, morph=None, frame=None, in_figure=False)
    new = space.session.showing(closed, site=view, coloring=coloring)
    assert new.shown
    space.commit("site", new, partial(space.display.frame_result, new.shown), repaint=True)
    if number is None:
        return None
    space.say(sites[number - 1].text)
    return sites[number - 1]


def _view(space: Workspace, named: NamedResult, site: Site, only: int | None) -> SiteView:
    assert named.clustered and named.reference
    frames = named.clustered.frames
    # The frames of one object share their atoms, so the first stands for all.
    holders = {named.frames[k][0]: k + 1 for k in reversed(range(len(frames))) if _labels(frames[k], site)}
    if only is not None:
        holders = {read_member(space, named, only).loaded.handle: only}
    ligands = tuple(
        (handle, _ligand_atoms(read_member(space, named, number), _labels(frames[number - 1], site)))
        for handle, number in sorted(holders.items(), key=lambda each: each[1])
        if space.objects.get(handle)
    )
    owner, state = named.reference
    if only is not None:
        handle, state = named.frames[only - 1]
        owner = next(each for each in named.members if each.handle == handle)
    lining = np.flatnonzero(np.isin(named.clustered.labels, site.residues))
    pocket = owner.handle, owner.serials[np.isin(owner.residue, lining)]
    return SiteView(site.number, None if only is None else only - 1, ligands, pocket, state)


def _labels(frame: Frame, site: Site) -> list[str]:
    return [each.label for each in frame.ligands if each.site == site.number]


def _ligand_atoms(reading: Reading, labels: list[str]) -> Ints:
    protein, part = reading.protein, reading.loaded.parts[0]
    molecules = (each.bound.molecule for each in held_by(protein, np.flatnonzero(protein.selected)))
    rows = [row for each in molecules if each.label in labels for row in each.rows.tolist()]
    return part.serials[np.isin(part.row, rows)]
