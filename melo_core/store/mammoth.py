"""The stored form of a MAMMOTH result: its numbers for all to read, and its core in the packed part."""

from typing import Any

import numpy as np

from ..base.geometry import Transform
from ..mammoth import MammothResult
from .forms import FLAG, INTEGER, INTEGERS, NUMBER, TRANSFORM, fields

NUMBERS = fields(
    matched=("matched", INTEGER),
    psi=("psi", NUMBER),
    z=("z", NUMBER),
    p=("p", NUMBER),
    minus_ln_p=("minus_ln_p", NUMBER),
    z_published=("z_published", NUMBER),
    p_published=("p_published", NUMBER),
    minus_ln_p_published=("minus_ln_p_published", NUMBER),
    shorter=("shorter", INTEGER),
    rmsd=("rmsd", NUMBER),
    significant=("significant", FLAG),
    borderline=("borderline", FLAG),
    calibrated=("calibrated", FLAG),
)
CORE = fields(core_a=("core_a", INTEGERS), core_b=("core_b", INTEGERS), transform=("transform", TRANSFORM))


def read_mammoth(numbers: dict[str, Any], core: Any) -> MammothResult:
    """From what `NUMBERS` read, and the stored core; release 0.1 saved none."""
    none = np.zeros(0, int)
    result = MammothResult(none, none, 0, Transform(np.eye(3), np.zeros(3)), 0.0)
    vars(result).update(numbers | (CORE.read(core) if core else {}))  # the statistics too are read, not computed
    return result
