"""Sites, the ghost of a trajectory, a series' figure and asking a scan, in real, headless PyMOL."""

import json
import shutil

import numpy as np
import pytest

import melo_core
from melo_core import palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.batch.support import InProcess
from tests.batch.test_scan import write_archive
from tests.pymol_plugin.support import IN_PYMOL, assert_restored, atoms, cmd, controller, label_words, on_screen, scene
from tests.reference import shared, structure

pytestmark = IN_PYMOL


def enabled():
    return cmd.get_names("public_objects", enabled_only=1)


def test_all_compounds_at_a_site_are_shown_saved_and_taken_away(tmp_path):
    cmd.reinitialize()
    shutil.unpack_archive(shared("stories/fragments.tar.xz"), tmp_path, filter="data")
    for name in ("x0072", "x0107", "x0165", "x0831"):  # the third binds elsewhere
        cmd.load(str(tmp_path / f"{name}.pdb"))
    before = scene()
    cmd.melo_states("all", quiet=1)
    assert cmd.melo_site(1).covalent == 1
    for _ in range(2):
        assert set(atoms("visible and resn LIG and rep sticks", "model")) == {"x0072", "x0107", "x0831"}
        assert set(atoms("visible and polymer", "model")) == {"x0072"}
        assert np.abs(on_screen("resn LIG and visible")).max() < 1
        cmd.save(str(tmp_path / "site.pse"))
        cmd.load(str(tmp_path / "site.pse"))
    cmd.melo_site(1, member=4)
    assert enabled() == ["x0831"]
    with pytest.raises(melo_core.MeloError, match="no site 9"):
        cmd.melo_site(9)
    cmd.melo_reset(position=1)
    assert scene()["atoms"] == before["atoms"]


@pytest.fixture
def opening():
    cmd.reinitialize()
    cmd.viewport(640, 480)
    for state, path in enumerate((ADK_CLOSED, ADK_OPEN), start=1):
        cmd.load(str(path), "run", state=state)
    cmd.melo_states("run", quiet=1)


def test_a_frame_reads_forward_from_a_reference_that_is_drawn_and_all_of_it_is_in_view(opening):
    (trace,) = controller().display._shapes.values()
    assert np.array([shape.start for shape in trace]) == pytest.approx(cmd.get_coords("name CA", 1)[:-1])
    assert {shape.color for shape in trace} == {palette.GHOST}
    cmd.frame(2)
    assert np.abs(on_screen("name CA and state 2")).max() < 1
    result = cmd.melo_frame(2, quiet=1)
    assert (result.name_a, result.name_b, cmd.get_state()) == ("run frame 1", "run frame 2", 2)
    assert result.headline.endswith("and both open.")


def test_a_series_gets_the_figure_of_its_main_difference(opening, tmp_path):
    settings = cmd.get("hash_max"), cmd.get_object_settings("run")
    assert cmd.melo_figure(str(tmp_path / "run.png"), 200).stat().st_size
    assert "°" in label_words()
    assert (cmd.get("hash_max"), cmd.get_object_settings("run")) == settings


def test_only_the_result_on_show_is_in_sight():
    cmd.create("third", "open")
    before = scene()
    cmd.melo("open", "closed", name="one", quiet=1)
    cmd.melo("third", "closed", name="other", quiet=1)
    assert enabled() == ["closed", "third"]
    cmd.melo_show("one")
    assert enabled() == ["open", "closed"]
    cmd.melo_reset(position=1)
    assert_restored(before)


def test_hidden_copies_are_named_and_take_their_dna_with_them(capsys):
    cmd.reinitialize()
    for entry in ("6byy", "6bz1"):
        cmd.load(str(structure(entry)))
    cmd.melo("6byy", "6bz1")
    assert "Further copies, with what is bound to them: chains" in " ".join(capsys.readouterr().out.split())
    assert [len(set(atoms(f"6byy and visible and polymer.{kind}", "chain"))) for kind in ("protein", "nucleic")] == [
        2,
        2,
    ]


def test_the_example_loads_itself_and_is_saved_in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cmd.reinitialize()
    assert cmd.melo_demo().changed
    cmd.melo_save()
    assert [path.name for path in tmp_path.iterdir()] == ["melo_adk_open_vs_adk_closed"]


def test_a_scan_is_asked_and_its_index_has_a_line_that_works(tmp_path, monkeypatch):
    monkeypatch.setattr("melo_core.batch.scan.LocalWorkers", InProcess)
    melo_core.scan(write_archive(tmp_path / "an archive"), tmp_path / "scan")
    (found,) = cmd.melo_lookup("closed", str(tmp_path / "scan"))
    assert (found.state, found.is_new, controller().session.shown.comparison.name_b) == (2, False, "closed")

    cmd.reinitialize()
    text = (tmp_path / "scan" / "states_1.js").read_text()
    (load_a, a), (load_b, b) = (each["pymol"] for each in json.loads(text[text.index("{") : -3])["1"]["states"])
    for line in f"{load_a}{load_b}melo {a}, {b}".splitlines():
        assert cmd._parser.parse(line)
    assert controller().session.shown.comparison.changed
