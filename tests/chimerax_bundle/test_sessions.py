"""Saved sessions, with and without the bundle."""

import pytest

from melo_core import palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.chimerax_bundle.support import ensemble_file, profile, run_script, running_chimerax
from tests.reference import ROOT

pytestmark = pytest.mark.chimerax

BLUE = f"{palette.HIGHLIGHTS[0]:06x}"
CONTROLLER, PANEL = "session.melo.controller", "session.melo.tool.panel"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with running_chimerax(tmp_path_factory.mktemp("chimerax"), draws=False) as chimerax:
        yield chimerax


def save_and_open(chimerax, folder):
    chimerax.run(f'save "{folder / "saved.cxs"}"', "close session")
    assert chimerax(f"{CONTROLLER}.shown is None and {CONTROLLER}.series is None and session.melo.tool is None")
    chimerax.open(folder / "saved.cxs")


def test_a_session_restores_the_comparison_the_panel_and_the_colours_beneath(chimerax, tmp_path):
    chimerax.run("rainbow")
    own = chimerax("scene()")
    chimerax.run("melo #1 to #2 color c", "melo highlight S1 axis true", "melo panel signed true")
    # ChimeraX itself stores positions, and rounds them.
    state = (
        f"scene() | {{'places': None}}, {PANEL}.score.text(), {PANEL}.colors.by.currentText(), len(atoms('melo_first'))"
    )
    before = chimerax(state)
    save_and_open(chimerax, tmp_path)
    assert chimerax(state) == before
    assert chimerax(f"{PANEL}.isVisible() and {PANEL}.tabs.map_controls.signed.isChecked()")
    chimerax.run("melo reset")
    after = chimerax("scene()")
    assert (after["colors"], after["models"]) == (own["colors"], own["models"])


def test_a_session_restores_a_series_and_leaves_a_closed_panel_closed(empty, tmp_path):
    empty.open(ensemble_file(tmp_path))
    scores = empty("[frame.sps for frame in run(session, 'melo states #1 panel false').frames]")
    save_and_open(empty, tmp_path)
    assert empty(f"[frame.sps for frame in {CONTROLLER}.series.series.frames]") == scores
    assert empty("session.melo.tool is None")
    assert empty("run(session, 'melo frame 2').sps") == pytest.approx(scores[1])


@pytest.mark.parametrize("edit", ["close #1", "close #2", "delete #1:100-140 #2:1-5", "delete #1"])
def test_saving_outlives_closing_and_deleting(chimerax, tmp_path, edit):
    own = chimerax("ribbon('#1'), ribbon('#2')")
    chimerax.run("melo #1 to #2", "melo highlight S1 mark A:120+A:3", edit)
    save_and_open(chimerax, tmp_path)
    chimerax.run("melo highlight A:150-155")
    assert chimerax("ribbon(':150-155')") == [BLUE] and BLUE not in chimerax("ribbon(':149,156')")
    chimerax.run("melo reset")
    assert chimerax("ribbon('#1'), ribbon('#2')") in (own, [[], own[1]], [own[0], []])


def test_every_session_opens_where_the_bundle_is_absent(chimerax, tmp_path):
    files = [tmp_path / f"{name}.cxs" for name in ("compared", "closed", "again", "edited")]
    chimerax.run("melo #1 to #2", "melo highlight S1 axis true", f'save "{files[0]}"')
    colors = chimerax("ribbon('#1')")
    chimerax.run(f'open "{ADK_OPEN}"', "close #1,2", f'save "{files[1]}"')
    code = f"""
answer = [session.toolshed.find_bundle("ChimeraX-MELO", session.logger) is None]
run(session, 'open "{files[1]}"')
answer.append(scene()["models"])
run(session, 'open "{files[0]}"')
answer += [ribbon("#1"), len(atoms("::melo_sps>0.2")) > 0]
run(session, 'save "{files[2]}"; delete :1-9; save "{files[3]}"')
"""
    answer, output = run_script(profile("without_melo"), tmp_path, code)
    assert answer == [True, chimerax("scene()['models']"), colors, True]
    assert "WARNING" not in output and "ERROR" not in output
    for saved_there in files[2:]:
        chimerax.open(saved_there)
        chimerax.run("melo highlight A:20-22")
        assert chimerax("ribbon(':20-22')") == [BLUE] and BLUE not in chimerax("ribbon(':19,23')")


def test_a_session_can_be_combined_with_an_open_comparison(chimerax, tmp_path):
    # ChimeraX cannot combine a session that holds a colour key, whoever made it.
    chimerax.run("melo #1 to #2 color segments", "key delete", f'save "{tmp_path / "other.cxs"}"', "close session")
    chimerax.open(ADK_CLOSED, ADK_OPEN)
    chimerax.run("melo #1 to #2", f'open "{tmp_path / "other.cxs"}" combine true')
    save_and_open(chimerax, tmp_path)
    assert chimerax(f"len(all_structures(session)), {CONTROLLER}.coloring.by") == [4, "segments"]
    chimerax.run("melo highlight S1")
    assert chimerax("ribbon('melo_S1')") == [BLUE] and BLUE not in chimerax("ribbon('#1,2')")


def test_a_session_of_a_newer_format_opens_without_its_comparison(chimerax, tmp_path):
    chimerax.run("melo #1 to #2")
    chimerax("from chimerax.melo import saving; saving.CXS_FORMAT += 1")
    try:
        chimerax.run(f'save "{tmp_path / "newer.cxs"}"')
    finally:
        chimerax("saving.CXS_FORMAT -= 1")
    chimerax.open(tmp_path / "newer.cxs")
    assert "saved by a newer MELO" in chimerax.log
    assert chimerax(f"len(all_structures(session)), {CONTROLLER}.shown") == [2, None]


def test_a_stored_session_of_format_1_opens(empty):
    """It holds residues 105-175 of both examples, after melo states, melo frame 2 and a highlight."""
    empty.open(ROOT / "tests" / "stored" / "format1.cxs")
    assert empty(f"{PANEL}.isVisible(), {CONTROLLER}.frame, len({CONTROLLER}.series.frames)") == [True, 1, 2]
    assert empty("ribbon('melo_first'), len(atoms('melo_first').unique_residues)") == [[BLUE], 12]
    assert "MELO marks" in empty("scene()['models']")
    stored = empty(f"{CONTROLLER}.shown.result.sps")
    assert empty("run(session, 'melo frame 2').sps") == pytest.approx(stored, abs=1e-4) and stored > 0.1
    empty.run("melo reset")
    assert empty("ribbon('#1'), ribbon('#2'), key_labels()") == [["ff0000"], ["ffff00"], None]
