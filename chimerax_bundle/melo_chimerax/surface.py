"""ChimeraX's exact sphere areas, in place of FreeSASA, which has no wheel for Linux or Apple silicon."""

import numpy as np
from chimerax.surface import spheres_surface_area

from melo_core import MeloError
from melo_core.arrays import Floats

NUDGES = (0.0, 1e-4, 1e-3, 1e-2)  # Å


def exposed_areas(centres: Floats, radii: Floats) -> Floats:
    """ChimeraX answers -1 where four spheres meet in a point, so those are measured again after a nudge."""
    areas = np.full(len(radii), -1.0)
    directions = np.random.default_rng(0).normal(size=centres.shape)
    for nudge in NUDGES:
        areas = np.where(areas < 0, spheres_surface_area(centres + nudge * directions, radii), areas)
        if np.all(areas >= 0):
            return areas
    raise MeloError("ChimeraX cannot measure the surface of this structure; look for atoms that lie on one another.")
