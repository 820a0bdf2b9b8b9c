"""A partial model is described like with like, atom for atom, so identical coordinates score nothing."""

import numpy as np
import pytest

import melo_core
from tests.models import BACKBONE, ZERO, adk, built, compared, edited, only, part, renumbered, within, without

WHOLE = part(adk(), 1, 110)
UNKNOWN = edited(only(WHOLE, *BACKBONE, "CB"), residue_name="UNK")
PARTIAL = {
    "atoms near a point": WHOLE.take(np.linalg.norm(WHOLE.xyz - WHOLE.xyz[WHOLE.number == 84][0], axis=1) < 11),
    "an unassigned fragment": renumbered(part(UNKNOWN, 30, 80), 501),
    "a tail of UNK after a gap": without(
        edited(WHOLE, WHOLE.number > 60, residue_name="UNK").take(within(WHOLE, 1, 60) | np.isin(WHOLE.name, BACKBONE)),
        (40, 44),
    ),
}


@pytest.mark.parametrize("kind", PARTIAL)
def test_what_was_cut_away_is_no_change(kind):
    assert compared(PARTIAL[kind], WHOLE).melo < ZERO
    assert compared(WHOLE, PARTIAL[kind]).melo < ZERO
    assert compared(PARTIAL[kind], WHOLE, context="object").vss > 0.1


def test_a_series_describes_its_members_in_the_same_way():
    members = [built(WHOLE, "whole"), *(built(PARTIAL["an unassigned fragment"], name) for name in "ab")]
    assert max(frame.melo for frame in melo_core.compare_states(members).frames) < ZERO
