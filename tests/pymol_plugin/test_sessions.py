"""Saved .pse files."""

import pickletools
import subprocess
import sys
from pathlib import Path

import pytest

from melo_core import palette
from tests.pymol_plugin.support import atoms, cmd, pymol, with_color

pytestmark = pytest.mark.usefixtures("kinases")
STORED = Path(__file__).parents[1] / "stored"


def controller():
    from melo_pymol.host import host_for

    return host_for(cmd).controller


def reopen(path):
    """As in a newly started PyMOL."""
    cmd.reinitialize()
    pymol._melo_instance = None
    cmd.load(str(path))


def test_a_session_brings_back_the_result_the_highlight_and_the_earlier_colours(tmp_path):
    cmd.spectrum("count")
    cmd.set("cartoon_color", "red", "open")
    earlier = atoms("all", "color, s.cartoon_color")
    record = cmd.melo("open", "closed", color="c").to_dict()
    cmd.melo_highlight("A:5-9")
    cmd.melo_panel(signed=1, maximum=0.2)
    cmd.save(str(tmp_path / "work.pse"))
    reopen(tmp_path / "work.pse")

    assert controller().shown.result.to_dict() == record
    assert controller().highlighted.first.tolist() == [4, 5, 6, 7, 8]
    assert (controller().coloring.by, controller().map_style) == ("c", palette.MapStyle(True, 0.2))
    cmd.melo_highlight("A:20")
    assert with_color(palette.HIGHLIGHTS[0]) == {("open", 20), ("closed", 20)}
    cmd.melo_reset()
    assert atoms("all", "color, s.cartoon_color") == earlier
    assert cmd.get_names("public") == ["open", "closed"]


def test_repair_leaves_the_object_alone_and_its_result_is_stored(tmp_path):
    pytest.importorskip("pdbfixer")
    cmd.remove("open and resn LYS and name NZ")
    count = cmd.count_atoms("open")
    record = cmd.melo("open", "closed", repair=1).to_dict()
    assert cmd.count_atoms("open") == count
    assert f"rebuilt {cmd.count_atoms('open and resn LYS and name CA')} side chains" in " ".join(record["notes"])
    cmd.save(str(tmp_path / "work.pse"))
    reopen(tmp_path / "work.pse")
    assert controller().shown.result.to_dict() == record


def test_a_session_brings_back_a_series(tmp_path):
    frames = cmd.melo_states("open closed", "closed").frames
    cmd.save(str(tmp_path / "work.pse"))
    reopen(tmp_path / "work.pse")
    assert controller().series.series.frames == frames
    assert cmd.melo_frame(1).sps == pytest.approx(frames[0].sps, abs=1e-6)


def test_a_session_holds_no_class_of_ours_and_opens_without_the_plugin(tmp_path):
    cmd.melo_states("open closed", "closed")
    cmd.melo_frame(1)
    cmd.save(str(tmp_path / "work.pse"))
    classes = {
        argument
        for code, argument, _ in pickletools.genops((tmp_path / "work.pse").read_bytes())
        if code.name == "GLOBAL"
    }
    assert not [name for name in classes if "melo" in name or "numpy" in name]
    count = "print('atoms:', cmd.count_atoms('melo_S1'), 'melo_core' in __import__('sys').modules)"
    done = subprocess.run(
        [sys.executable, "-m", "pymol", "-cqky", "work.pse", "-d", count], cwd=tmp_path, capture_output=True, text=True
    )
    assert f"atoms: {cmd.count_atoms('melo_S1')} False" in done.stdout


def test_a_session_without_a_comparison_replaces_the_one_on_show(tmp_path):
    cmd.save(str(tmp_path / "plain.pse"))
    cmd.melo("open", "closed")
    cmd.load(str(tmp_path / "plain.pse"))
    assert "melo" not in cmd.get_session()
    with pytest.raises(pymol.CmdException, match="run melo first"):
        cmd.melo_color()


def test_a_session_of_a_newer_release_opens_its_structures_and_says_why_not_more(capsys):
    cmd.melo("open", "closed")
    session = cmd.get_session()
    session["melo"]["format"] += 1
    cmd.reinitialize()
    cmd.set_session(session)
    assert "upgrade MELO" in capsys.readouterr().out
    assert cmd.get_object_list() == ["open", "closed"]


def test_a_stored_session_of_format_1_opens_whole():
    """Residues 100-175 of the example, in red and blue, compared as a series and then as its first frame."""
    cmd.remove("not resi 100-175")
    expected = cmd.melo("open", "closed")
    reopen(STORED / "format1.pse.gz")
    result = controller().shown.result
    assert (result.pairs, result.vss, result.sps) == pytest.approx((76, expected.vss, expected.sps), abs=1e-3)
    assert [frame.name for frame in controller().series.series.frames] == ["open", "closed"]
    assert result.labels_a[controller().highlighted.first].tolist() == ["A:120", "A:121"]
    cmd.melo_reset()
    assert set(atoms("all", "model, color")) == {
        ("open", cmd.get_color_index("red")),
        ("closed", cmd.get_color_index("blue")),
    }
