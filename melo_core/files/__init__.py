"""Reads PDB and mmCIF files."""

from .reader import StructureFile, read

__all__ = ["StructureFile", "read"]
