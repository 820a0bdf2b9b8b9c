"""Sessions that release 0.2 saved open with all that it showed of them, and still answer to commands.

format2_all_kinds holds `ras`, a comparison with a contact highlighted; `lid`, one with its axes and a morph; `cage`,
a series with its third member open; and `ranked`, a ranking of one model. Some objects had the user's own colours.
"""

import pytest

from tests import shown
from tests.pymol_plugin.support import cmd, controller, pymol

pytestmark = pytest.mark.slow


def reopen(path):
    """As in a newly started PyMOL."""
    cmd.reinitialize()
    pymol._melo_instance = None
    cmd.load(str(path))


@pytest.mark.parametrize("saved_again", [False, True], ids=["as stored", "saved again"])
@pytest.mark.parametrize("name", ["format2.pse.gz", "format2_all_kinds.pse.gz"])
def test_a_session_of_format_2_opens_whole(name, saved_again, tmp_path):
    record = shown.recorded()[name]
    reopen(shown.STORED / name)
    if saved_again:
        cmd.save(str(tmp_path / "again.pse"))
        reopen(tmp_path / "again.pse")
    assert shown.differences(shown.of_session(controller()), record["results"]) == []
    assert shown.differences(shown.in_pymol(), record["on opening"], shown.IN_SCENE) == []
    for step in record["then"]:
        cmd.do(step["command"])
        assert shown.differences(shown.in_pymol(), step["scene"], shown.IN_SCENE, step["command"]) == []
