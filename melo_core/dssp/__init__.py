"""The per-residue values of DSSP (Kabsch and Sander 1983), computed without the DSSP program."""

from .surface import use_area_function
from .table import DsspTable, describe

__all__ = ["DsspTable", "describe", "use_area_function"]
