"""Named specifiers as regions, and melo measure."""

import pytest

pytestmark = [pytest.mark.chimerax, pytest.mark.slow]


def test_names_become_regions_and_places(chimerax):
    chimerax.run("name lid #2/A:117-164", "melo #1 to #2 regions lid,NMP=A:30-60", "name delete lid")
    assert chimerax("[[r.name, len(r.indices)] for r in shown().comparison.regions]") == [["lid", 48], ["NMP", 31]]
    assert chimerax("run(session, 'melo measure lid').text").startswith("The lid (A:117-164)")
    assert "region nope" in chimerax("refusal('melo #1 to #2 regions nope')")
