"""The original residue numbers in a GROMACS run file, which MDAnalysis reads past."""

from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Ints, Strings

FIRST_VERSION_WITH_NUMBERS = 63  # of the format, from GROMACS 4.5


def original_numbers(path: Path) -> tuple[Ints, Strings] | None:
    """Each residue's number and insertion code. None if the file, or this version of MDAnalysis, cannot give them."""
    from unittest.mock import patch

    from MDAnalysis.topology.tpr import utils
    from MDAnalysis.topology.TPRParser import TPRParser

    def read_residues(data: Any, _symbols: Any, version: int, count: int) -> list[bytes]:
        """Gives number and code in place of each residue's name, which the parser then copies to every molecule."""
        if version < FIRST_VERSION_WITH_NUMBERS:
            raise ValueError("no residue numbers")
        records = [(data.unpack_int(), data.unpack_int(), data.unpack_uchar()) for _ in range(count)]
        return [b"%d %d" % (number, code) for _name, number, code in records]

    try:
        with patch.object(utils, "do_resinfo", read_residues):
            names = TPRParser(str(path)).parse().resnames.values
        numbers, codes = np.array([name.split() for name in names], dtype=int).T
    except (AttributeError, EOFError, NotImplementedError, OSError, TypeError, ValueError):
        return None
    return numbers, np.array([chr(code).strip("\0 ") for code in codes.tolist()])
