"""Several results in one session, and saved .pse files."""

import pickletools
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

import melo_core
from melo_core import palette
from melo_core.examples import ADK_CLOSED
from melo_core.model.result import MapStyle
from tests.pymol_plugin.support import (
    IN_PYMOL,
    apart,
    assert_restored,
    atoms,
    cmd,
    colors,
    controller,
    key_words,
    melo_pymol,
    pymol,
    residues,
    scene,
    with_color,
)
from tests.session.support import predicted_file

pytestmark = IN_PYMOL
STORED = Path(__file__).parents[1] / "stored"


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

    assert controller().session.shown.result.to_dict() == record
    assert controller().session.highlight.first.tolist() == [4, 5, 6, 7, 8]
    assert (controller().session.shown.coloring.by, controller().session.map_style) == (
        "c",
        MapStyle(True, 0.2),
    )
    cmd.melo_highlight("A:20")
    assert with_color(palette.HIGHLIGHTS[0]) == {("open", 20)}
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
    assert controller().session.shown.result.to_dict() == record


def test_a_session_brings_back_a_series(tmp_path):
    frames = cmd.melo_states("open closed", "closed").frames
    cmd.save(str(tmp_path / "work.pse"))
    reopen(tmp_path / "work.pse")
    assert controller().session.shown.result.frames == frames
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
    assert cmd.get_object_list("(polymer)") == ["open", "closed"]


def test_a_new_pair_adds_a_result_and_the_same_pair_replaces_its_own():
    cmd.create("twin", "closed")
    cmd.melo("open", "closed")
    moved = colors("open")
    still = cmd.melo("twin", "closed", name="control")
    assert colors("open") == moved
    assert "melo_S1" not in cmd.get_names("all")
    again = cmd.melo("open", "closed", color="c")
    assert melo_pymol.results() == {"open_vs_closed": again, "control": still}
    cmd.melo("open and resi 1-100", "closed")
    assert list(melo_pymol.results()) == ["open_vs_closed", "control", "open_vs_closed_2"]


def test_showing_a_result_brings_back_its_superposition_names_and_key(capsys):
    cmd.create("far", "closed")
    cmd.translate([90, 0, 0], "far", camera=0)
    cmd.melo("open", "closed", name="near", color="displacement")
    fitted = apart("open and melo_core", "closed and melo_core")
    cmd.melo("open", "far", name="away")
    cmd.do("melo_show near")
    assert {name for name, _ in residues("melo_S1")} == {"open", "closed"}
    assert apart("open and melo_core", "closed and melo_core") == pytest.approx(fitted, abs=0.01)
    assert "Displacement (Å)" in key_words()
    cmd.melo_reset(position=1)
    cmd.melo_show("near")
    assert apart("open and melo_core", "closed and melo_core") == pytest.approx(fitted, abs=0.01)
    capsys.readouterr()
    cmd.melo_show()
    assert [line.split()[:2] for line in capsys.readouterr().out.splitlines() if line.lstrip()[0] == "*"] == [
        ["*", "near"]
    ]


def test_resetting_one_result_leaves_the_other_and_can_move_its_object_back():
    cmd.create("twin", "open")
    before = scene()
    cmd.melo("open", "closed", name="first")
    painted, placed = colors("open or closed"), cmd.get_coords("open")
    cmd.melo("twin", "closed", name="second")
    cmd.rotate("x", 40, "twin")
    cmd.do("melo_reset second, position=1")
    assert list(melo_pymol.results()) == ["first"]
    assert colors("open or closed") == painted
    assert cmd.get_coords("open") == pytest.approx(placed)
    assert atoms("twin", "color") == [row[2] for row in before["atoms"] if row[0] == "twin"]
    cmd.melo_reset(position=1)
    assert_restored(before | {"view": cmd.get_view()})


def test_results_of_all_kinds_survive_saving_and_nothing_is_computed_again(tmp_path, monkeypatch):
    cmd.create("twin", "open")
    before = scene()
    cmd.melo("open", "closed", name="lid")
    cmd.melo_states("open twin closed", name="all")
    cmd.mammoth("closed", "twin", name="ranked")
    cmd.melo("twin", "open", name="control")
    records = {name: result.to_dict() for name, result in melo_pymol.results().items()}
    cmd.save(str(tmp_path / "work.pse"))
    for stage in ("measurements.find_segments", "measurements.describe", "comparison.pair_proteins"):
        monkeypatch.setattr(f"melo_core.analysis.{stage}", None)
    reopen(tmp_path / "work.pse")
    assert {name: result.to_dict() for name, result in melo_pymol.results().items()} == records
    for name, named in (("lid", "melo_S1"), ("ranked", "melo_matched")):
        cmd.melo_show(name)
        assert cmd.count_atoms(named)
    cmd.melo_show("all")
    assert "Mean" in key_words()
    cmd.melo_reset(position=1)
    assert scene()["atoms"] == before["atoms"]
    assert cmd.get_coords("all") == pytest.approx(np.array(before["places"]), abs=0.011)


def test_a_stored_session_of_format_2_opens_with_its_numbers_and_highlight():
    """The backbone of the example, compared under the name lid."""
    reopen(STORED / "format2.pse.gz")
    result = melo_pymol.results()["lid"]
    assert (result.melo, result.vss) == (0.7033508934577607, 0.1340789778145307)
    assert residues("melo_first") == {(name, number) for name in ("open", "closed") for number in range(117, 165)}


@pytest.mark.parametrize("file", ["format1.pse.gz", "format2.pse.gz"])
def test_the_objects_that_held_the_key_and_the_marks_of_a_stored_session_are_replaced(file):
    reopen(STORED / file)
    assert cmd.get_names() == ["open", "closed"]
    assert cmd.count_atoms("not polymer") == 0
    assert key_words().startswith("Highlight")


def test_a_stored_session_of_format_1_opens_with_the_numbers_of_its_release_and_says_so(capsys, tmp_path):
    """Residues 100-175 of the example, in red and blue, compared as a series and then as its first frame.

    The numbers are those that release 0.1.0 gives for this file.
    """
    reopen(STORED / "format1.pse.gz")
    assert "computed once" in capsys.readouterr().out
    for _ in range(2):
        shown = controller().session.shown
        result = shown.comparison
        assert (result.pairs, result.vss, result.sps, result.rmsd) == pytest.approx(
            (76, 0.064927, 0.469636, 4.791329), abs=1e-5
        )
        assert [(each.name, len(each.residues), round(each.rotation_deg, 1)) for each in result.segments] == [
            ("core", 48, 0),
            ("S1", 28, 47.8),
        ]
        assert [(frame.name, frame.sps) for frame in shown.result.frames] == [
            ("open", 0.46963637193668617),
            ("closed", 0.0),
        ]
        assert residues("melo_first") == {(name, number) for name in ("open", "closed") for number in (120, 121)}
        cmd.save(str(tmp_path / "again.pse"))
        reopen(tmp_path / "again.pse")
        assert "computed once" not in capsys.readouterr().out
    cmd.melo_color("mean")
    assert len(set(colors("open"))) > 10
    assert cmd.melo_frame(2).sps == 0
    cmd.melo_reset()
    assert cmd.get_names("public") == ["open", "closed"]
    assert set(atoms("all", "model, color")) == {
        ("open", cmd.get_color_index("red")),
        ("closed", cmd.get_color_index("blue")),
    }


def test_a_session_that_was_edited_where_melo_was_absent_keeps_its_result_and_the_colours_beneath(tmp_path):
    cmd.spectrum("count")
    earlier = atoms("resi 11-214", "color")
    sps = cmd.melo("open", "closed").sps
    record = cmd.get_session()["melo"]
    pymol._melo_instance = None
    cmd.remove("polymer and resi 1-10")
    cmd.set_session(cmd.get_session() | {"melo": record})
    assert melo_pymol.results()["open_vs_closed"].sps == sps
    cmd.melo_highlight("A:8-20")
    assert with_color(palette.HIGHLIGHTS[0]) == {("open", number) for number in range(11, 21)}
    cmd.melo_reset()
    assert atoms("all", "color") == earlier


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda record: record["result"].update(stored=record["result"]["stored"][:-3]), "is damaged"),
        (lambda record: record["objects"][-1].update(motions=[[0, "none"]]), "objects/2/motions"),
        (lambda record: record.update(format=99), "newer MELO"),
    ],
    ids=["the session's part", "PyMOL's part", "newer"],
)
def test_a_state_that_cannot_be_opened_gives_one_line_and_is_saved_again(spoil, message, capsys, tmp_path):
    cmd.remove("not resi 100-175")
    cmd.melo("open", "closed")
    stored = cmd.get_session()
    spoil(stored["melo"])
    cmd.reinitialize()
    pymol._melo_instance = None
    capsys.readouterr()
    cmd.set_session(deepcopy(stored))
    (line,) = [line for line in capsys.readouterr().out.splitlines() if "MELO" in line]
    assert message in line
    assert cmd.get_names() == ["open", "closed"]
    assert (melo_pymol.results(), controller().objects.tracked, controller().viewer.scenery.names) == ({}, {}, ())
    assert cmd.get_session()["melo"] == stored["melo"]
    cmd.melo("closed", "open", name="new")
    cmd.save(str(tmp_path / "again.pse"))
    reopen(tmp_path / "again.pse")
    assert list(melo_pymol.results()) == ["new"]
    assert cmd.get_session()["melo"]["unopened"] == [stored["melo"]]
    cmd.reinitialize()
    assert "melo" not in cmd.get_session()


def test_a_file_declares_plddt_as_in_the_shell_and_still_does_in_a_saved_session(tmp_path):
    file = predicted_file(tmp_path)
    expected = melo_core.compare(melo_core.read(file), melo_core.read(ADK_CLOSED)).headline
    assert cmd.melo(str(file), "closed").headline == expected != cmd.melo("open", "closed").headline
    cmd.save(str(tmp_path / "work.pse"))
    reopen(tmp_path / "work.pse")
    assert cmd.melo("predicted", "closed").headline == expected
