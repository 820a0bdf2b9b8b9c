"""What counts as a usable Cα trace."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..errors import MeloError
from .urms import WINDOW

MIN_RESIDUES = WINDOW + 1  # the atoms of one window
MAX_COORDINATE = 1e5  # Å; ten times what a PDB file can hold


def checked_trace(coordinates: ArrayLike, which: str) -> Floats:
    """`coordinates` as an (n, 3) array, or a MeloError about the `which` ("first", "second") structure."""
    subject = f"The {which} structure"
    try:
        given = np.asarray(coordinates)
        # A table with other columns yields objects; text and complex numbers are refused.
        trace = given.astype(np.float64, casting="unsafe" if given.dtype == object else "same_kind")
    except (TypeError, ValueError, OverflowError):
        raise MeloError(
            f"{subject} is not an array of real numbers: give its Cα coordinates as an (n, 3) array."
        ) from None
    if trace.ndim != 2 or trace.shape[1] != 3:
        raise MeloError(f"{subject} has shape {trace.shape}: give its Cα coordinates as an (n, 3) array.")
    if len(trace) < MIN_RESIDUES:
        raise MeloError(
            f"{subject} is too short for MAMMOTH: it needs {MIN_RESIDUES} residues and has {len(trace)}. "
            "Choose a longer chain."
        )
    if not np.abs(trace).max() <= MAX_COORDINATE:
        row = int(np.argmin((np.abs(trace) <= MAX_COORDINATE).all(axis=1)))
        fault = f"beyond {MAX_COORDINATE:,.0f} Å" if np.isfinite(trace[row]).all() else "NaN or infinite"
        raise MeloError(f"{subject} has a coordinate that is {fault} in row {row}: correct or remove that residue.")
    return trace
