"""Named selections as regions, and melo_measure."""

import pytest

from tests import shown
from tests.pymol_plugin.support import IN_PYMOL, cmd, melo_pymol

pytestmark = IN_PYMOL


def test_selections_become_regions_and_outlast_a_saved_session(tmp_path):
    cmd.select("lid", "closed and resi 117-164")
    cmd.do("melo open, closed, regions=lid NMP=A:30-60")
    (result,) = melo_pymol.results().values()
    assert [(each.name, len(each.indices)) for each in result.regions] == [("lid", 48), ("NMP", 31)]
    cmd.delete("lid")
    cmd.save(str(tmp_path / "saved.pse"))
    cmd.reinitialize()
    cmd.load(str(tmp_path / "saved.pse"))
    assert cmd.melo_measure("lid").text == result.regions[0].text
    assert cmd.melo_measure("open and resi 117-164", "lid").shift == pytest.approx(result.regions[0].shift, abs=0.01)
    assert [each.name for each in cmd.melo_show(fit="NMP").regions] == ["lid", "NMP"]


def test_an_empty_selection_is_refused():
    cmd.select("lid", "none")
    with pytest.raises(Exception, match="'lid' is empty"):
        cmd.melo("open", "closed", regions="lid")
    assert not melo_pymol.results()


def test_a_result_of_format_2_is_measured():
    cmd.reinitialize()
    cmd.load(str(shown.STORED / "format2_all_kinds.pse.gz"))
    cmd.melo_show("ras")
    region = cmd.melo_measure("A:60-71", "switch II")
    assert region.residues == tuple(f"A:{number}" for number in range(60, 72))
    assert region.largest_shift == pytest.approx(melo_pymol.results()["ras"].displacement[region.indices].max())
