"""The names of structure files. Hosts ask about them before they load gemmi."""

import os
import re
from pathlib import Path

PathLike = str | os.PathLike[str]

TRAJECTORY_SUFFIXES = (".xtc", ".trr", ".dcd", ".nc", ".ncdf", ".netcdf")
# BinaryCIF is among them so that such a file in a folder is refused aloud, and not passed over.
_SUFFIX = re.compile(r"\.(pdb\d*|ent|cif|mmcif|bcif|pqr|gro)(\.(gz|bz2|xz))?$", re.IGNORECASE)


def is_structure_file(path: PathLike) -> bool:
    """Whether the name ends as those of PDB, mmCIF, BinaryCIF, PQR and GRO files do."""
    return _SUFFIX.search(Path(path).name) is not None


def structure_name(path: PathLike) -> str:
    """The file's name without folder and structure suffixes."""
    return _SUFFIX.sub("", Path(path).name) or Path(path).name
