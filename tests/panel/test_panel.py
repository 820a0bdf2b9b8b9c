"""The panel's own logic, off screen, under whichever Qt binding is installed."""

import re
import threading
import time
from dataclasses import replace

import pytest

import melo_core
from melo_core import palette, progress
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.options import Options
from melo_core.session.viewer import Action, Source
from tests.memory_viewer import MemoryViewer
from tests.reference import protein

QtWidgets = pytest.importorskip("qtpy.QtWidgets", reason="needs a Qt binding", exc_type=ImportError)

from qtpy.QtCore import QPoint, Qt, QUrl  # noqa: E402
from qtpy.QtGui import QColor, QPalette  # noqa: E402
from qtpy.QtTest import QTest  # noqa: E402

from melo_core.panel import Panel  # noqa: E402

OPEN, CLOSED = melo_core.read(ADK_OPEN), melo_core.read(ADK_CLOSED)
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(scope="module")
def application():
    return QtWidgets.QApplication.instance() or QtWidgets.QApplication(["test", "-platform", "offscreen"])


@pytest.fixture
def show(application, monkeypatch):
    """Opens a panel on some objects. An exception in a Qt slot fails the test."""
    panels, errors = [], []
    monkeypatch.setattr("sys.excepthook", lambda kind, error, trace: errors.append(error))

    def opened(**objects):
        viewer = MemoryViewer(**objects)
        panels.append(panel := Panel(viewer.controller))
        panel.show()
        application.processEvents()
        return viewer, panel

    yield opened
    for panel in panels:
        panel.detach()
        panel.close()
    assert not errors


@pytest.fixture
def compared(show):
    viewer, panel = show(open=[OPEN], closed=[CLOSED])
    QTest.mouseClick(panel.compare_button, LEFT)
    until(panel.tabs.map.isVisible)
    return viewer, panel


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        QTest.qWait(5)
        time.sleep(0.005)  # lets a worker thread have the GIL


def pixel(point):
    return QPoint(int(point.x()), int(point.y()))


def numbers(viewer, color):
    return [key.number for key, found in viewer.highlighted["open"].items() if found == color]


def test_compare_runs_off_the_gui_thread_and_logs_its_command(show, monkeypatch):
    threads = set()
    step = progress.step
    monkeypatch.setattr(progress, "step", lambda *given: (threads.add(threading.current_thread()), step(*given)))
    viewer, panel = show(open=[OPEN], closed=[CLOSED])
    QTest.mouseClick(panel.compare_button, LEFT)
    until(panel.tabs.map.isVisible)
    assert len(threads) == 1
    assert threading.main_thread() not in threads
    assert viewer.actions == [Action("compare", ("open", "closed"))]
    assert f"{melo_core.compare(OPEN, CLOSED).melo:.3f}" in panel.score.text()


def test_cancel_stops_the_work_and_drops_its_outcome(show):
    _, panel = show(open=[OPEN])
    stopped, outcomes = threading.Event(), []

    def work():
        try:
            while True:
                progress.step("Working", 0.5)
                time.sleep(0.005)
        finally:
            stopped.set()

    panel.runner.start(work, outcomes.append)
    until(lambda: panel.runner.bar.value() == 50)
    QTest.mouseClick(panel.runner.cancel_button, LEFT)
    until(stopped.is_set)
    QTest.qWait(50)
    assert (outcomes, panel.runner.isVisible()) == ([], False)


def test_the_pickers_choose_chains_and_states(show):
    viewer, panel = show(tetramer=[protein("4hhb")], dimer=[protein("1hho")] * 2)
    panel.first.chain_menu.actions()[3].trigger()
    panel.second.state.setCurrentIndex(1)
    QTest.mouseClick(panel.compare_button, LEFT)
    until(panel.tabs.map.isVisible)
    assert viewer.actions == [Action("compare", ("tetramer/D", "dimer"), {"state2": 2})]
    assert viewer.controller.shown.result.chain_map == [("D", "B")]


def test_a_mistake_shows_in_the_panel(show):
    _, panel = show(open=[OPEN])
    QTest.mouseClick(panel.compare_button, LEFT)
    assert panel.error.isVisible()
    assert "same structure" in panel.error.text()


def test_a_click_on_the_map_asks_for_the_two_segments(compared):
    viewer, panel = compared
    panel.resize(600, 1000)  # so that every cell has a pixel
    QTest.qWait(20)
    QTest.mouseClick(panel.tabs.map, LEFT, pos=pixel(panel.tabs.map.cell_position(139, 9)))
    assert viewer.actions[-1] == Action("highlight", ("S1", "core"), {"mark": "A:140+A:10"})
    assert 140 in numbers(viewer, palette.HIGHLIGHTS[0])
    assert 10 in numbers(viewer, palette.HIGHLIGHTS[1])


def test_a_link_of_the_report_highlights_its_range(compared):
    viewer, panel = compared
    panel.tabs.report.anchorClicked.emit(QUrl("range:0"))
    lid = viewer.controller.shown.result.segments[1]
    assert [f"A:{number}" for number in numbers(viewer, palette.HIGHLIGHTS[0])] == list(lid.residues)


def test_the_colour_controls_and_the_commands_follow_each_other(compared):
    viewer, panel = compared
    index = panel.colors.by.findText("Shift relative to S2")
    panel.colors.by.setCurrentIndex(index)
    panel.colors.by.activated.emit(index)
    assert viewer.actions[-1] == Action("color", ("shift",), {"segment": "S2"})
    viewer.controller.color("c", 0.1)
    assert ("c_i" in panel.colors.by.currentText(), panel.colors.maximum.value()) == (True, 0.1)
    assert len(viewer.actions) == 2


def test_the_save_button_writes_to_the_chosen_folder(compared, tmp_path, monkeypatch):
    viewer, panel = compared
    monkeypatch.setattr(QtWidgets.QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    QTest.mouseClick(panel.save_button, LEFT)
    until(lambda: not panel.runner.is_busy)
    assert viewer.actions[-1] == Action("save", (str(tmp_path),))
    assert (tmp_path / "shift_map.pdf").exists()


def test_a_picked_residue_scrolls_into_sight(compared):
    viewer, panel = compared
    panel.resize(340, 560)
    panel.tabs.setCurrentIndex(1)
    QTest.qWait(20)
    assert panel.tabs.sequence.pair_position(210) is None
    viewer.selected = {"closed": [CLOSED.keys[210]]}
    until(lambda: panel.tabs.sequence.pair_position(210) is not None)


def test_all_states_make_a_series_whose_points_open_frames(show):
    viewer, panel = show(movie=[CLOSED, OPEN, CLOSED], reference=[replace(CLOSED, name="reference")])
    readers, read = set(), viewer.read
    viewer.read = lambda source: readers.add(threading.current_thread()) or read(source)
    panel.first.state.setCurrentText("all states")
    QTest.mouseClick(panel.compare_button, LEFT)
    until(panel.tabs.series.isVisible)
    QTest.mouseClick(panel.tabs.series, LEFT, pos=pixel(panel.tabs.series.frame_positions(1)[0]))
    until(lambda: viewer.controller.frame == 1)
    assert [action.command for action in viewer.actions] == ["states", "frame"]
    assert readers == {threading.main_thread()}
    assert viewer.controller.shown.result.quadrant == "Q2"


@pytest.mark.parametrize("base", ["#ffffff", "#1e1e1e"])
def test_every_tab_draws_on_the_themes_background_in_a_narrow_dock(show, base):
    name = r"<b>$\bad{$ " + "very long name " * 9
    viewer, panel = show(a=[replace(OPEN, name=name)], b=[CLOSED])
    colors = panel.palette()
    colors.setColor(QPalette.ColorRole.Base, QColor(base))
    panel.setPalette(colors)
    viewer.controller.compare(Source("a"), Source("b"), Options()).run()
    panel.resize(300, 600)
    for tab, canvas in enumerate((panel.tabs.map, panel.tabs.sequence)):
        panel.tabs.setCurrentIndex(tab)
        QTest.qWait(20)
        image = canvas.grab().toImage()
        shades = {image.pixelColor(x, y).lightness() for x in range(0, image.width(), 3) for y in range(0, 200, 3)}
        assert image.pixelColor(1, 1).name() == base
        assert max(shades) - min(shades) > 150
    assert panel.width() < 400
    assert "<b>" in panel.tabs.report.toPlainText()


@pytest.mark.parametrize("width", [340, 430])
def test_long_names_leave_room_for_both_distances(show, width):
    viewer, panel = show(
        a=[replace(OPEN, name="fold_adenylate_kinase_without_ligand_model_0.cif #1")],
        b=[replace(CLOSED, name="fold_adenylate_kinase_with_inhibitor_model_0.cif #2")],
    )
    viewer.controller.compare(Source("a"), Source("b"), Options()).run()
    panel.resize(width, 700)
    QTest.qWait(20)
    QTest.mouseMove(panel.tabs.map, pixel(panel.tabs.map.cell_position(139, 49)))
    until(lambda: "Å" in panel.status.text())
    line = panel.status.text().splitlines()[1]
    assert re.fullmatch(r"[\d.]+ Å in f.+1, [\d.]+ Å in f.+2; change 0\.\d\d", line)
    assert panel.status.fontMetrics().horizontalAdvance(line) <= panel.status.width()


def test_a_long_name_leaves_room_for_an_unpaired_residue(show):
    shorter = replace(CLOSED, selected=CLOSED.sequence_position >= 5)
    viewer, panel = show(a=[replace(OPEN, name="fold_adenylate_kinase_without_ligand_model_0.cif #1")], b=[shorter])
    viewer.controller.compare(Source("a"), Source("b"), Options()).run()
    panel.resize(340, 700)
    panel.tabs.setCurrentIndex(1)
    QTest.qWait(20)
    first, second = (panel.tabs.sequence.pair_position(pair) for pair in (0, 1))
    QTest.mouseMove(panel.tabs.sequence, pixel(first + (first - second)))
    until(lambda: "no partner" in panel.status.text())
    line = panel.status.text().splitlines()[0]
    assert re.fullmatch(r"f.+1: Leu A:5", line)
    assert panel.status.fontMetrics().horizontalAdvance(line) <= panel.status.width()
