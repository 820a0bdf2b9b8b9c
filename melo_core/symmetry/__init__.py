"""The point group that two complexes share, what their subunits do alike, and which of them break the symmetry."""

from .motion import RigidMotion, Subunit, Symmetry, find_symmetry

__all__ = ["RigidMotion", "Subunit", "Symmetry", "find_symmetry"]
