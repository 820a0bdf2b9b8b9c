"""A session that release 0.2 saved opens with all that it showed of it, and still answers to commands.

It holds `ras`, a comparison with a contact highlighted; `lid`, one with its axes and a morph; `cage`, a series with
its third member open; and `ranked`, a ranking of one model. Some models had the user's own colours.
"""

import pytest

from tests import shown

pytestmark = [pytest.mark.chimerax, pytest.mark.slow]

NAME = "format2_all_kinds.cxs"
OF_OTHER_RESULTS = """
find = session.melo.viewer.find
own = {find(handle).structure.name for handle in (shown().handles if shown() else ())}
results = session.melo.controller.session.results
list({find(handle).structure.name for result in results for handle in result.handles} - own)
"""
RESULTS, SCENE = "seen['of_session'](session.melo.controller)", "seen['in_chimerax'](session)"


@pytest.mark.parametrize("saved_again", [False, True], ids=["as stored", "saved again"])
def test_a_session_of_format_2_opens_whole(empty, saved_again, tmp_path):
    record = shown.recorded()[NAME]
    empty.open(shown.STORED / NAME)
    if saved_again:
        empty.run(f'save "{tmp_path / "again.cxs"}"', "close session")
        empty.open(tmp_path / "again.cxs")
    empty(f"import runpy; seen = runpy.run_path({shown.__file__!r})")
    assert empty("session.melo.tool.panel.isVisible()")
    assert shown.differences(empty(RESULTS), record["results"]) == []
    assert shown.differences(empty(SCENE), record["on opening"], shown.IN_SCENE) == []
    for step in record["then"]:
        empty.run(step["command"])
        scene = empty(SCENE)
        for name in empty(OF_OTHER_RESULTS):  # switching results now hides these, as release 0.2 did not
            scene["structures"][name]["atoms on show"] = step["scene"]["structures"][name]["atoms on show"]
        assert shown.differences(scene, step["scene"], shown.IN_SCENE, step["command"]) == []
