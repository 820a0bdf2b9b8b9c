"""What the results of many structures share."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Ints
from .reading import Reading
from .state import Member, NamedResult, Session


def selected_member(reading: Reading, values: Ints) -> Member:
    """The selected residues of a structure's first part, each with its value."""
    part = reading.loaded.parts[0]
    selected = np.append(reading.protein.selected, False)[part.residue]
    return Member(part.handle, part.serials[selected], values[part.residue[selected]])


def of_same_members(session: Session, named: NamedResult) -> Iterator[NamedResult]:
    """The earlier results that a new one replaces: those of its kind, members and reference."""

    def identity(each: NamedResult) -> object:
        reference = (each.reference[0].handle, each.reference[1]) if each.reference else None
        return each.result.kind, each.frames, reference

    return (each for each in session.results if identity(each) == identity(named))
