"""The point group that two complexes share, what their subunits do alike, and which of them break the symmetry."""

from .motion import Motion, Subunit, Symmetry, find_symmetry

__all__ = ["Motion", "Subunit", "Symmetry", "find_symmetry"]
