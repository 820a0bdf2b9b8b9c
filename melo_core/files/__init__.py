"""Reads PDB and mmCIF files."""

from .reader import PathLike, StructureFile, is_structure_file, read, structure_name

__all__ = ["PathLike", "StructureFile", "is_structure_file", "read", "structure_name"]
