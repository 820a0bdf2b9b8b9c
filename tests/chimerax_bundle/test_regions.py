"""Named specifiers as regions, and melo measure."""

import pytest

pytestmark = [pytest.mark.chimerax, pytest.mark.slow]


def test_names_become_regions_and_places(chimerax):
    chimerax.run("name lid #2/A:117-164", "melo #1 to #2 regions lid,NMP=A:30-60", "name delete lid")
    assert chimerax("[[r.name, len(r.indices)] for r in shown().comparison.regions]") == [["lid", 48], ["NMP", 31]]
    assert chimerax("run(session, 'melo measure lid').text").startswith("The lid (A:117-164)")
    assert "region nope" in chimerax("refusal('melo #1 to #2 regions nope')")


def test_regions_are_saved_with_the_session(chimerax, tmp_path):
    chimerax.run("name lid #2/A:117-164", "melo #1 to #2 regions lid", "name delete lid")
    said = "[shown().comparison.headline, [region.text for region in shown().comparison.regions]]"
    before = chimerax(said)
    chimerax.run(f'save "{tmp_path / "saved.cxs"}"', "close session")
    chimerax.open(tmp_path / "saved.cxs")
    assert chimerax(said) == before and "lid" in before[0]
    chimerax.run("melo highlight lid")
    assert chimerax("len(atoms('melo_first').unique_residues)") == 2 * 48  # in both structures
