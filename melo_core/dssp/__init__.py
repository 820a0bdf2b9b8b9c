"""The per-residue values of DSSP (Kabsch and Sander 1983), computed without the DSSP program."""

from .surface import accessible_areas, area_method, areas_by, use_area_function
from .table import DsspLayout, DsspTable, describe

__all__ = ["DsspLayout", "DsspTable", "accessible_areas", "area_method", "areas_by", "describe", "use_area_function"]
