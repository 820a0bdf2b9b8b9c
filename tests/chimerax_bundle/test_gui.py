"""The toolbar button and the panel, under real clicks."""

import json

import numpy as np
import pytest

from melo_core import palette
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests import models
from tests.chimerax_bundle.support import ensemble_file

pytestmark = [pytest.mark.chimerax, pytest.mark.slow, pytest.mark.usefixtures("drawing")]

BLUE, GREEN = (f"{color:06x}" for color in palette.HIGHLIGHTS)
LID, NMP = (f"{color:06x}" for color in palette.RIGID[:2])
PANEL = "session.melo.tool.panel"
MAP = f"{PANEL}.tabs.open('map').map"
HIGHLIGHT = "session.melo.controller.session.highlight"


@pytest.fixture
def compared(empty):
    empty.open(ADK_OPEN, ADK_CLOSED)
    empty.run("melo #1 to #2")
    empty.settle()
    return empty


def cell(chimerax, row, column):
    return chimerax(f"on_screen({MAP}, {MAP}.cell_position({row}, {column}))")


def zoom_in(chimerax):
    """At first a residue is about one pixel, which is too little to aim at."""
    chimerax.hover(cell(chimerax, 139, 49))
    chimerax.xdotool("click", "--repeat", 4, 4)
    chimerax.wait_for(f"({MAP}.cell_position(0, 10) - {MAP}.cell_position(0, 0)).x() > 22")
    chimerax.settle()


def pixels(chimerax, widget):
    chimerax.settle()
    (left, top), (right, bottom) = chimerax(
        f"[on_screen({widget}, point) for point in ({widget}.rect().topLeft(), {widget}.rect().bottomRight())]"
    )
    return np.array(chimerax.screenshot().convert("RGB"), dtype=int)[top:bottom, left:right]


def test_with_two_proteins_the_button_compares_them(empty):
    empty.open(ADK_OPEN, ADK_CLOSED)
    empty.run("marker #3 position 0,0,0")
    before = empty("scene()")
    empty.press_toolbar_button()
    empty.wait_for("hasattr(session, 'melo') and bool(shown())")
    assert empty(f"{PANEL}.score.text()").count(f"SPS {models.clean().sps:.3f}") == 1
    assert "melo #1 to #2" in empty("log.plain_text()")
    empty.settle()
    assert not empty("session.melo.tool.tool_window.floating")
    assert empty(f"min({MAP}.width(), {MAP}.height())") > 300
    assert empty("window.centralWidget().width()") > 600
    empty.run("undo")
    assert empty("scene()") == before
    assert not empty(f"{PANEL}.score.isVisible()")


def test_otherwise_it_offers_the_pickers(empty, tmp_path):
    empty.open(ensemble_file(tmp_path))
    empty.press_toolbar_button()
    empty.wait_for(f"hasattr(session, 'melo') and bool(session.melo.tool) and {PANEL}.isVisible()")
    assert empty(f"shown() is None and not {PANEL}.runner.is_busy")
    empty(f"{PANEL}.first.structure.setCurrentIndex(3); {PANEL}.first.state.setCurrentText('all states')")
    empty(f"{PANEL}.second.structure.setCurrentIndex(3); {PANEL}.second.state.setCurrentIndex(1)")
    empty.settle()
    empty.click(empty(f"on_screen({PANEL}.compare_button)"))
    empty.wait_for("bool(shown())")
    empty.settle()
    empty.click(empty(f"on_screen((plot := {PANEL}.tabs.open('states').plot), plot.frame_positions(2)[-1])"))
    opened = empty.wait_for("(result := shown().comparison) and [result.a.name, result.b.name]")
    assert opened == ["ensemble #1.2", "ensemble #1.3"]  # forward from the reference
    assert "melo states #1 to #1 state 2" in empty("log.plain_text()")


def test_two_named_comparisons_survive_reopening_and_switch_with_a_click(compared, tmp_path):
    compared.run(f'open "{ADK_CLOSED}"', "melo #1 to #2 name lid", "melo #3 to #2 name same color displacement")
    compared.run(f'save "{tmp_path / "two.cxs"}"', "close session", f'open "{tmp_path / "two.cxs"}"')
    compared.settle()
    assert "SPS 0.000" in compared(f"{PANEL}.score.text()") and "Å" in compared("key_labels()[0]")
    picker = f"{PANEL}.bar.picker"
    compared.click(compared(f"on_screen({picker})"))
    compared.wait_for(f"{picker}.view().isVisible()")
    compared(f"row = next(k for k in range({picker}.count()) if 'lid' in {picker}.itemText(k)); rows = {picker}.view()")
    compared.xdotool("sleep", 0.6)  # Qt takes an earlier click for the end of the one that opened the list
    compared.click(compared("on_screen(rows.viewport(), rows.visualRect(rows.model().index(row, 0)).center())"))
    compared.wait_for("shown().name == 'lid'")
    assert f"SPS {models.clean().sps:.3f}" in compared(f"{PANEL}.score.text()")
    assert "SPS" in compared("key_labels()[0]") and compared("len(atoms('melo_S1').unique_structures)") == 2
    assert "melo show lid" in compared("log.plain_text()")


def test_a_click_on_a_contact_zooms_in_on_its_sticks(compared):
    width = "session.main_view.camera.view_width(session.main_view.center_of_rotation)"
    whole = compared(width)
    compared(f"table = {PANEL}.tabs.open('chemistry').table")
    compared.wait_for("table.isVisible() and table.topLevelItemCount()")
    compared.settle()
    compared.click(compared("on_screen(table.viewport(), table.visualRect(table.model().index(0, 1)).center())"))
    assert compared.wait_for(f"{HIGHLIGHT} and {HIGHLIGHT}.row") == ["contact", 1]
    assert compared("atoms('melo_first | melo_second').displays.sum().item()") > 10 and compared(width) < 0.7 * whole


@pytest.mark.parametrize("camera", ["mono", "ortho"])
def test_the_first_picture_fills_the_view_and_stays_clear_of_the_key(empty, camera):
    empty.open(ADK_OPEN, ADK_CLOSED)
    empty.run(f"camera {camera}", "melo #1 to #2")
    view = "window.centralWidget()"
    with_key = pixels(empty, view).any(axis=2)
    empty.run("hide #900 models")
    molecule = pixels(empty, view).any(axis=2)
    rows, columns = np.nonzero(with_key & ~molecule)
    assert len(rows) > 1000 and not molecule[rows.min() :, : columns.max()].any()
    assert not (molecule[[0, -1]].any() or molecule[:, [0, -1]].any())
    assert max(molecule.any(axis=0).mean(), molecule.any(axis=1).mean()) > 0.7


def test_a_click_on_the_map_shows_two_segments_in_3d(compared):
    zoom_in(compared)
    compared.click(cell(compared, 139, 49))
    compared.wait_for(f"bool({HIGHLIGHT})")
    assert compared("ribbon('#1 & melo_S1'), ribbon('#1 & melo_S2')") == [[LID], [NMP]]
    assert "melo highlight S1 S2 mark A:140+A:50" in compared("log.plain_text()")
    assert compared("session.selection.empty()")  # its green outline would drown the colours
    red, green, blue = np.moveaxis(pixels(compared, "window.centralWidget()"), 2, 0)
    assert np.sum((red > 2 * green) & (green > 2 * blue)) > 500  # orange
    assert np.sum((red > 1.8 * green) & (blue > 1.8 * green) & (green > 20)) > 500  # purple


def test_a_drag_on_the_map_shows_exactly_those_ranges(compared):
    zoom_in(compared)
    compared.drag(cell(compared, 120, 40), cell(compared, 150, 60))
    compared.wait_for(f"bool({HIGHLIGHT})")
    assert compared("ribbon('#1:121-151'), ribbon('#1:41-61')") == [[BLUE], [GREEN]]
    assert not {BLUE, GREEN} & set(compared("ribbon(':1-40,62-120,152-214')"))


def test_a_residue_picked_in_3d_is_marked_in_the_map(compared):
    compared.run("hide cartoons", "hide atoms", "show #2:77 atoms", "style sphere", "view #2:77@CA")
    before = pixels(compared, f"{MAP}")
    compared.xdotool("keydown", "ctrl")
    compared.click(compared("on_screen(window.centralWidget())"))
    compared.xdotool("keyup", "ctrl")
    assert compared.wait_for(f"{PANEL}.tabs.picked.tolist()") == [76]
    assert np.any(pixels(compared, f"{MAP}") != before)


def test_a_click_on_a_link_in_the_log_selects_its_residues(compared):
    compared("""
found = []
script = '''(() => {
    const link = [...document.querySelectorAll('a[href^="cxcmd:select"]')].find(a => /^(1[.]|A:1..-1..)$/.test(a.text));
    if (!link) return null;
    link.scrollIntoView({block: "center"});
    const box = link.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
})()'''
ask = lambda: log.log_window.page().runJavaScript(script, found.append)
from qtpy.QtCore import QPointF
""")
    compared.wait_for("ask(); len(found) > 10 and found[-10] and found[-10] == found[-1]")
    compared.click(compared("on_screen(log.log_window, QPointF(*found[-1]))"))
    selected = compared.wait_for("names(selected_residues(session))")
    assert selected == compared("names(atoms('melo_S1').unique_residues)")


def test_save_writes_to_the_folder_typed_in_the_dialog(compared, tmp_path):
    compared("from qtpy.QtWidgets import QApplication, QLineEdit")
    compared.click(compared(f"on_screen({PANEL}.controls.save_button)"))
    field = "(dialog := QApplication.activeModalWidget()) and on_screen(dialog.findChild(QLineEdit))"
    compared.click(compared.wait_for(field))
    compared.xdotool("key", "ctrl+a")
    compared.xdotool("type", tmp_path)
    compared.xdotool("key", "Return")
    compared.wait_for("'melo save' in log.plain_text()")
    assert json.loads((tmp_path / "result.json").read_text())["sps"] == pytest.approx(models.clean().sps, abs=0.003)


def test_a_cancelled_run_changes_nothing(empty):
    empty.open(ADK_OPEN)
    empty("""
model = session.models[0]
model.add_coordsets(np.repeat(model.atoms.coords[None], 2000, axis=0))
import threading
threads = threading.active_count()
""")
    empty.run("ui tool show MELO")
    empty.wait_for(f"{PANEL}.first.state.count() == 2001")
    empty(f"{PANEL}.first.state.setCurrentText('all states')")
    empty.settle()
    before = empty("scene()")
    empty.click(empty(f"on_screen({PANEL}.compare_button)"))
    empty.wait_for(f"{PANEL}.runner.isVisible() and {PANEL}.runner.bar.value() > 0")
    empty.click(empty(f"on_screen({PANEL}.runner.cancel_button)"))
    empty.wait_for(f"not {PANEL}.runner.isVisible() and threading.active_count() <= threads")
    assert empty("shown() is None")
    assert empty("scene()") == before


def test_the_panel_shows_a_mistake_itself(compared):
    compared(
        f"from melo_core.session.commands import Action; {PANEL}.tabs.requested.emit(Action('highlight', ('S99',)))"
    )
    assert "Cannot find 'S99'" in compared(f"{PANEL}.message.text()")


def test_the_panel_outlives_edits_and_can_be_closed_and_opened_again(compared):
    compared.run("delete #1:130-150", "close #2")
    compared.run(f'open "{ADK_OPEN}" name later')  # and takes the number 2
    compared.settle()
    assert compared(f"{PANEL}.bar.picker.currentText()") == "adk_open #1 → adk_closed #2"
    assert not compared(f"{PANEL}.first.isVisible() or {PANEL}.second.isVisible()")
    zoom_in(compared)
    compared.click(cell(compared, 139, 49))
    compared.wait_for(f"bool({HIGHLIGHT})")
    assert compared("ribbon('melo_S1')") == [LID]
    compared.run("ui tool hide MELO", "ui tool show MELO")
    compared("session.melo.tool.delete()")
    compared.run("melo color segments", "ui tool show MELO")
    assert compared(f"len(session.melo.controller.listeners), {PANEL}.score.isVisible()") == [1, True]
    compared.run("close #1,2")
    assert compared(f"{PANEL}.score.isVisible(), scene()['models']") == [False, []]


def test_help_opens_our_pages(compared):
    for command, page in (("help melo color", "commands/melo.html"), ("help mammoth", "commands/mammoth.html")):
        compared.run(command)
        compared("from chimerax.help_viewer.tool import HelpUI; viewer = HelpUI.get_viewer(session)")
        compared.wait_for(f"viewer.tabs.currentWidget().url().path().endswith('melo/docs/user/{page}')")
    compared("viewer.delete()")


def test_the_plots_follow_dark_mode(compared):
    light = np.median(pixels(compared, f"{MAP}")[:, :3])
    compared("session.ui._set_linux_palette('dark')")  # Xvfb has no desktop to ask for it
    try:
        dark = np.median(pixels(compared, f"{MAP}")[:, :3])
    finally:
        compared("session.ui._set_linux_palette('light')")
    assert dark < 80 and light > 200
