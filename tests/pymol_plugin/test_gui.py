"""The panel in real PyMOL under Xvfb, with real mouse clicks."""

import numpy as np
import pytest
from PIL import Image

from melo_core import palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.gui import running_pymol
from tests.reference import structure

pytestmark = pytest.mark.slow

LOAD = f"cmd.load({str(ADK_OPEN)!r}, 'open'); cmd.load({str(ADK_CLOSED)!r}, 'closed'); cmd.orient()"
FIND_PANEL = "host = cmd._pymol._melo_instance; panel = host.dock.panel; tabs = panel.tabs"
SHOWN = "[each for each in window.pymolwidget.findChildren(QtWidgets.QLabel) if each.isVisible()]"
HELPERS = """
from qtpy import QtCore, QtWidgets
def numbers(selection):
    found = set()
    cmd.iterate(selection, 'keep((model, resv))', space={'keep': found.add})
    return sorted(found)
def painted(rgb):
    found = set()
    cmd.iterate('all', 'keep((model, resv, color))', space={'keep': found.add})
    return sorted(row[:2] for row in found if row[2] == 0x40000000 | rgb)
"""


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    with running_pymol(tmp_path_factory.mktemp("pymol")) as viewer:
        viewer(HELPERS)
        yield viewer


@pytest.fixture
def pymol(window):
    """PyMOL just after `melo open, closed`. No step of a test may raise."""
    seen = len(window.output)
    window(f"cmd.reinitialize(); {LOAD}; result = cmd.melo('open', 'closed'); {FIND_PANEL}; page = tabs.open('map')")
    window.wait_for("tabs.map.isVisible() and tabs.map.height() > 250")
    yield window
    assert "Traceback" not in window.output[seen:]


def cell(viewer, row, column):
    """The screen position of the cell of two residue numbers."""
    return viewer(f"on_screen(tabs.map, tabs.map.cell_position({row - 1}, {column - 1}))")


def in_first(numbers):
    return [["open", number] for number in numbers]


def in_both(numbers):
    return sorted([name, number] for number in numbers for name in ("open", "closed"))


def click_row(viewer, table, row):
    viewer.click(viewer(f"on_screen({table}.viewport(), {table}.visualRect({table}.model().index({row}, 1)).center())"))


def view_of(viewer):
    """The pixels of the 3D view."""
    viewer("window.pymolwidget.repaint()")
    left, top, width, height = viewer(
        "w = window.pymolwidget; [*on_screen(w, w.rect().topLeft()), *cmd.get_viewport()]"
    )
    return np.array(viewer.screenshot().convert("RGB").crop((left, top, left + width, top + height)), dtype=int)


def test_the_first_screen_holds_the_whole_pair_its_key_and_in_the_console_the_headline_and_scores(pymol, tmp_path):
    seen = view_of(pymol).any(axis=2)
    assert not (seen[[2, -3]].any() or seen[:, [2, -3]].any())
    last_lines = " ".join(pymol("window.browser.toPlainText()").strip().splitlines()[-5:]).split()
    assert all(word in last_lines for word in pymol("result.headline + f' {result.melo:.3f}'").split())
    pymol(f"cmd.disable('open or closed'); cmd.png({str(tmp_path / 'drawn.png')!r})")
    pymol.wait_for(f"__import__('os').path.exists({str(tmp_path / 'drawn.png')!r})")
    corner = np.array(Image.open(tmp_path / "drawn.png").convert("RGB"), dtype=int)[-60:, :200]
    for color in (palette.CHANGE[0], palette.CHANGE[-1]):
        assert np.sum(np.abs(corner - palette.channels(color)).max(axis=2) < 12) > 30


def test_the_label_follows_a_drag_that_starts_on_the_key_and_the_menu_switches_both_off(pymol):
    def places():
        return sorted(pymol(f"[on_screen(each) for each in {SHOWN}]"))

    pymol.wait_for(f"len({SHOWN}) == 3")
    key, label, _ = places()
    pymol.drag(key, [key[0] + 120, key[1] - 40])
    pymol.wait_for(f"{label} not in [on_screen(each) for each in {SHOWN}]")
    assert key in places()
    for text, left in (("Labels", 1), ("Colour key", 0), ("Colour key", 1), ("Labels", 3)):
        pymol.click(pymol("menu = panel.controls.view_button.menu(); on_screen(panel.controls.view_button)"))
        pymol.wait_for("menu.isVisible()")
        pymol(f"(entry,) = [action for action in menu.actions() if action.text() == {text!r}]")
        pymol.click(pymol("on_screen(menu, menu.actionGeometry(entry).center())"))
        pymol.wait_for(f"len({SHOWN}) == {left}")
    pymol("cmd.reinitialize()")
    pymol.wait_for(f"not {SHOWN}")


def test_a_click_highlights_both_segments_in_their_colours_and_marks_the_pair(pymol):
    pymol.click(cell(pymol, 140, 50))
    pymol.wait_for("'melo_second' in cmd.get_names('selections')")
    for color, member in zip(palette.RIGID, ("A:140", "A:50"), strict=False):
        labels = pymol(f"next(s.residues for s in result.segments if {member!r} in s.residues)")
        assert pymol(f"painted({color})") == in_first(int(label[2:]) for label in labels)
    assert "melo_highlight S1, S2, mark=A:140+A:50" in pymol.output
    red, green, blue = np.moveaxis(view_of(pymol), 2, 0)
    assert np.sum((red > 2 * green) & (green > 2 * blue)) > 1000  # orange
    assert np.sum((red > 1.8 * green) & (blue > 1.8 * green) & (green > 20)) > 500  # purple


def test_a_drag_highlights_exactly_its_ranges_and_a_click_beside_the_map_ends_it(pymol):
    pymol.drag(cell(pymol, 150, 20), cell(pymol, 100, 60))
    pymol.wait_for("'melo_second' in cmd.get_names('selections')")
    assert pymol(f"painted({palette.HIGHLIGHTS[0]})") == in_first(range(100, 151))
    assert pymol(f"painted({palette.HIGHLIGHTS[1]})") == in_first(range(20, 61))
    pymol.click(pymol("on_screen(tabs.map, QtCore.QPoint(4, 4))"))
    pymol.wait_for(f"not painted({palette.HIGHLIGHTS[0]})")


def test_hover_gives_both_residues_and_both_distances_also_after_zoom_and_pan(pymol):
    start = cell(pymol, 140, 50)
    for _ in range(4):
        pymol.click(start, button=4)
    pymol.drag(start, [start[0] + 30, start[1] - 20], button=3)
    assert cell(pymol, 140, 50) == pytest.approx([start[0] + 30, start[1] - 20], abs=2)
    assert cell(pymol, 140, 60)[0] - cell(pymol, 140, 50)[0] > 25
    pymol.hover(cell(pymol, 143, 47))
    text = pymol.wait_for("'A:143' in panel.status.text() and panel.status.text()")
    assert "A:47" in text
    for name in ("open", "closed"):
        distance = pymol(f"cmd.get_distance('{name}//A/143/CA', '{name}//A/47/CA')")
        assert f"{distance:.1f} Å in {name}" in text
    assert pymol("host.controller.session.highlight") is None


def test_the_signed_map_shows_a_closing_lid_in_blue(pymol):
    def color():
        pymol("tabs.map.repaint()")
        return pymol.screenshot().getpixel(tuple(cell(pymol, 128, 56)))

    red, _, blue = color()
    assert red > blue + 60
    pymol.click(pymol("on_screen(page.signed, QtCore.QPoint(8, 10))"))
    pymol.wait_for("host.controller.session.map_style.signed")
    red, _, blue = color()
    pymol("cmd.melo_panel(signed=0)")
    assert blue > red + 60


def test_a_click_on_a_segment_shows_it_in_its_colour_with_its_axis(pymol):
    click_row(pymol, "page.segments", 2)
    pymol.wait_for("'melo_first' in cmd.get_names('selections')")
    assert pymol(f"painted({palette.RIGID[1]})") == pymol("numbers('open and melo_S2')")
    assert "melo_highlight S2, axis=1" in pymol.output


def test_a_click_on_a_contact_shows_sticks_and_both_distances_close_up(pymol):
    far = pymol("cmd.get_view()[11]")
    pymol("table = tabs.open('chemistry').table")
    pymol.wait_for("table.isVisible() and table.topLevelItemCount()")
    click_row(pymol, "table", 0)
    assert pymol.wait_for("numbers('rep sticks')") == in_both(
        int(each[2:]) for each in pymol("result.contacts[0].residues")
    )
    assert pymol.wait_for(f"len({SHOWN}) == 5")  # with the two names and the key
    assert pymol("cmd.get_view()[11]") / far < 0.5
    pymol.click(pymol("on_screen(panel.bar.reset_button, QtCore.QPoint(10, 10))"))
    pymol.wait_for("cmd.get_names() == ['open', 'closed'] and not numbers('rep sticks')")


def test_the_morph_button_plays_a_new_object_until_a_reset(pymol):
    pymol.click(pymol("on_screen(panel.controls.morph_button, QtCore.QPoint(10, 10))"))
    pymol.wait_for("cmd.get_movie_playing() and cmd.get_state() > 2")
    assert pymol("cmd.count_states('open_vs_closed_morph')") == 30
    pymol("cmd.melo_reset()")
    assert pymol("cmd.get_names(), cmd.get_movie_playing(), cmd.count_frames()") == [["open", "closed"], 0, 1]


def test_a_click_on_the_vss_plot_highlights_that_residue(pymol):
    pymol("index = [tabs.tabText(each) for each in range(tabs.count())].index('Sequence')")
    pymol.click(pymol("on_screen(tabs.tabBar(), tabs.tabBar().tabRect(index).center())"))
    pymol.wait_for("(plot := tabs.page('sequence').sequence).isVisible()")
    pymol.click(pymol("on_screen(plot, plot.pair_position(44))"))
    assert pymol.wait_for("numbers('?melo_first')") == in_both([45])


def test_a_residue_clicked_in_3d_is_marked_in_the_plots(pymol):
    pymol("cmd.hide(); cmd.show('spheres', 'closed and resi 200'); cmd.zoom('closed and resi 200 and name CA', 4)")
    pymol("window.pymolwidget.repaint()")
    pymol.click(pymol("on_screen(window.pymolwidget, QtCore.QPoint(*(side // 2 for side in cmd.get_viewport())))"))
    assert pymol.wait_for("tabs.picked.tolist()") == [199]


def test_the_panel_works_with_no_typing_from_the_plugin_menu(pymol):
    pymol("host.dock.close(); cmd.reinitialize()")
    pymol(LOAD)
    pymol("bar = window.menuBar(); menu = window.menudict['PluginQt']")
    pymol.click(pymol("on_screen(bar, bar.actionGeometry(menu.menuAction()).center())"))
    pymol.wait_for("menu.isVisible()")
    pymol("(entry,) = [action for action in menu.actions() if 'MELO' in action.text()]")
    pymol.click(pymol("on_screen(menu, menu.actionGeometry(entry).center())"))
    pymol.wait_for("panel.isVisible() and not tabs.isVisible() and panel.second.structure.currentText() == 'closed'")
    pymol.click(pymol("on_screen(panel.compare_button)"))
    pymol.wait_for("tabs.isVisible()")
    assert pymol("f'{result.melo:.3f}' in panel.score.text()")
    assert "PyMOL>melo open, closed" in pymol.output


def test_long_work_shows_progress_and_a_cancelled_run_changes_nothing(pymol):
    pymol(f"cmd.reinitialize(); cmd.load({str(structure('6vxx'))!r}, 'spike'); cmd.hide()")
    pymol("for state in range(2, 41): cmd.create('spike', 'spike', 1, state, zoom=0)")
    pymol.wait_for("panel.first.state.count() == 41")
    pymol("panel.first.state.setCurrentText('all states')")
    pymol.click(pymol("on_screen(panel.compare_button)"))
    pymol.wait_for("panel.runner.isVisible() and panel.runner.bar.value() > 0")
    pymol.click(pymol("on_screen(panel.runner.cancel_button)"))
    pymol.wait_for("not panel.runner.isVisible() and __import__('threading').active_count() == 1")
    assert pymol("host.controller.session.shown") is None
    assert pymol("cmd.get_names()") == ["spike"]


def test_a_click_on_a_point_of_the_series_goes_to_that_frame(pymol):
    pymol(
        "for state, name in enumerate(['closed', 'closed', 'open', 'closed'], 1): cmd.create('movie', name, 1, state)"
    )
    pymol("cmd.melo_states('movie')")
    pymol.wait_for("(plot := tabs.page('states').plot).isVisible()")
    pymol.click(pymol("on_screen(plot, plot.frame_positions(2)[-1])"))
    pymol.wait_for("host.controller.session.shown.frame == 2")
    assert pymol("cmd.get_state()") == 3
    assert pymol("host.controller.session.shown.comparison.sps") == pytest.approx(pymol("result.sps"), abs=1e-4)
    pymol("cmd.frame(1)")
    pymol.wait_for("tabs._frame == 0")


def test_the_panel_survives_renaming_deleting_and_reinitializing(pymol):
    pymol("cmd.set_name('open', 'ajar'); cmd.delete('closed'); cmd.remove('resi 130-135')")
    pymol.drag(cell(pymol, 128, 20), cell(pymol, 137, 30))
    assert pymol.wait_for(f"painted({palette.HIGHLIGHTS[0]})") == [["ajar", number] for number in (128, 129, 136, 137)]
    pymol("cmd.reinitialize()")
    pymol.wait_for("not tabs.isVisible() and not panel.compare_button.isEnabled()")


def test_two_named_comparisons_survive_saving_and_switch_with_a_click(pymol, tmp_path):
    pymol("cmd.create('twin', 'closed'); cmd.melo('open', 'closed', name='lid')")
    pymol(f"cmd.melo('twin', 'closed', name='control'); cmd.save({str(tmp_path / 'work.pse')!r})")
    with running_pymol(tmp_path, "work.pse") as reopened:
        reopened.wait_for("getattr(getattr(cmd._pymol, '_melo_instance', None), 'dock', None) is not None")
        reopened(HELPERS + FIND_PANEL)
        reopened.wait_for("tabs.map.isVisible()")
        assert "SPS 0.000" in reopened("panel.score.text()")
        reopened.click(reopened("on_screen(picker := panel.bar.picker)"))
        reopened.wait_for("(rows := picker.view()).isVisible()")
        assert reopened("picker.count()") == 2
        reopened.xdotool("sleep", 0.6)  # Qt takes an earlier click for the end of the one that opened the list
        reopened.click(reopened("on_screen(rows.viewport(), rows.visualRect(rows.model().index(0, 0)).center())"))
        reopened.wait_for("host.controller.session.shown_name == 'lid'")
        assert pymol("f'SPS {result.sps:.3f}'") in reopened("panel.score.text()")
        reopened.click(cell(reopened, 140, 20))
        assert reopened.wait_for("numbers('?melo_first')") == reopened("numbers('melo_S1')") == in_both(range(117, 165))


@pytest.mark.parametrize(
    ("setting", "floats"),
    [({}, False), ({"PYMOL_USE_QOPENGLWIDGET": "1"}, True), ({"size": "1024x768"}, True)],
    ids=["docked", "where docking is unsafe", "on a small screen"],
)
def test_the_panel_never_squeezes_the_3d_view(setting, floats, tmp_path):
    with running_pymol(tmp_path, **setting) as viewer:
        viewer(LOAD)
        width, height = viewer.wait_for("cmd.get_viewport()[0] == 640 and cmd.get_viewport()")
        viewer("cmd.do('melo open, closed')")
        viewer.wait_for("getattr(getattr(cmd._pymol, '_melo_instance', None), 'dock', None) is not None")
        viewer(FIND_PANEL)
        for _ in range(2):
            viewer.wait_for("tabs.map.isVisible()")
            viewer.hover(cell(viewer, 9, 9))
            assert viewer("host.dock.isFloating()") == floats
            assert viewer("cmd.get_viewport()[0]") == pytest.approx(width, abs=5)
            assert viewer("cmd.get_viewport()[1]") >= height
            viewer("host.dock.close()")
            viewer("cmd.melo_panel()")
