"""The per-residue values of DSSP (Kabsch and Sander 1983), computed without the DSSP program."""

from .description import Description, describe
from .surface import use_area_function

__all__ = ["Description", "describe", "use_area_function"]
