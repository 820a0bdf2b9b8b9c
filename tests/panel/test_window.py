"""The panel as a whole: comparing, naming and switching results, and the controls."""

import subprocess
import sys
import threading
import time

import pytest

import melo_core
from melo_core.base import progress
from melo_core.model.tracks import COLORINGS
from melo_core.session.commands import Action
from tests import models
from tests.panel.support import QtCore, QTest, QtGui, QtWidgets, choose, choose_entry, click, hover, until
from tests.reference import ROOT

COMPARE = Action("compare", ("open", "closed"))


def settled(panel):
    until(lambda: not panel.runner.is_busy)
    assert not panel.message.isVisible() or panel.message.text().startswith("Saved"), panel.message.text()


def test_compare_runs_off_the_gui_thread_and_logs_its_command(show, pair, monkeypatch):
    threads, step = set(), progress.step
    monkeypatch.setattr(progress, "step", lambda *given: (threads.add(threading.current_thread()), step(*given)))
    viewer, panel = show(**pair)
    click(panel.compare_button)
    settled(panel)
    assert len(threads) == 1
    assert threading.main_thread() not in threads
    assert viewer.actions == [COMPARE]
    assert (panel.tabs.map.isVisible(), panel.form.isVisible()) == (True, False)


def test_the_headline_has_the_published_scores_beside_it_and_its_places_are_links(compared):
    viewer, panel = compared
    result, document = viewer.controller.session.shown.comparison, QtGui.QTextDocument()
    document.setHtml(panel.summary.headline.text())
    assert document.toPlainText() == result.headline
    expected = [f"{value:.3f}" for value in (result.melo, result.vss, result.sps)]
    assert all(part in panel.score.text() for part in (*expected, "Q2", f"{result.mammoth.minus_ln_p:.1f}"))
    click(panel.summary.headline, QtCore.QPoint(15, 7))
    assert viewer.controller.session.highlight.first.tolist() == result.segments[1].indices.tolist()


def test_cancel_stops_the_work_and_drops_its_outcome(show, pair):
    _, panel = show(**pair)
    stopped, outcomes = threading.Event(), []

    def work():
        try:
            while True:
                progress.step("Working", 0.5)
                time.sleep(0.005)
        finally:
            stopped.set()

    panel.runner.start(work, outcomes.append)
    until(panel.runner.isVisible)
    click(panel.compare_button)  # a second job never drops the first unasked
    assert (panel.runner.bar.value(), stopped.is_set(), "at work" in panel.message.text()) == (50, False, True)
    click(panel.runner.cancel_button)
    until(stopped.is_set)
    QTest.qWait(20)
    assert (outcomes, panel.runner.isVisible()) == ([], False)


def test_the_form_chooses_chains_states_and_options(show, pair):
    dimer = models.built(models.labelled(models.ring(models.adk(), 2, 60)))
    viewer, panel = show(dimer=[dimer], closed=pair["closed"] * 2)
    panel.first.chain_menu.actions()[1].trigger()
    panel.second.state.setCurrentIndex(1)
    click(panel.form.options_button)
    QTest.keyClicks(panel.form.options.fields["name"], "lid")
    choose(panel.form.options.fields["context"], "selection")
    click(panel.compare_button)
    settled(panel)
    options = {"state2": 2, "name": "lid", "context": "selection"}
    assert viewer.actions == [Action("compare", ("dimer/B", "closed"), options)]
    assert viewer.controller.results()["lid"].chain_map == [("B", "A")]
    click(panel.new_button)  # the next comparison must not take over this one's name
    assert panel.form.options.fields["name"].text() == ""


def test_a_mistake_shows_in_the_panel(show, pair):
    _, panel = show(open=pair["open"])
    click(panel.compare_button)
    assert panel.message.isVisible()
    assert "same structure" in panel.message.text()


def test_the_numbers_are_always_those_of_the_result_that_is_named(show, pair):
    same = Action("compare", ("twin", "closed"), {"name": "control"})
    viewer, panel = show(COMPARE, same, **pair, twin=pair["closed"])

    def shown():
        return panel.bar.picker.currentText(), panel.score.text().split(";")[0]

    moved = "open → closed", f"MELO-score {melo_core.compare(*pair['open'], *pair['closed']).melo:.3f}"
    assert shown() == ("control: twin → closed", "MELO-score 0.000")
    choose(panel.bar.picker, "open → closed")
    assert (shown(), viewer.actions[-1].command) == (moved, "show")
    viewer.objects["open"].delete()
    click(panel.new_button)  # the pickers now offer other structures
    assert (panel.first.structure.findText("open"), shown()) == (-1, moved)
    choose_entry(panel.bar.reset_button, "Remove")
    assert shown() == ("control: twin → closed", "MELO-score 0.000")
    choose_entry(panel.bar.reset_button, "Remove")
    assert (panel.tabs.isVisible(), panel.form.isVisible(), viewer.controller.results()) == (False, True, {})


def test_every_colouring_of_a_comparison_can_be_chosen(compared):
    viewer, panel = compared
    chosen = set()
    for text in [panel.controls.by.itemText(index) for index in range(panel.controls.by.count())]:
        choose(panel.controls.by, text)
        assert (panel.controls.by.currentText(), panel.message.isVisible()) == (text, False)
        chosen.add(viewer.controller.session.shown.coloring.by)
    assert chosen == {name for name, kind in COLORINGS.items() if kind.needs not in ("series", "contrast")}


def test_the_scale_and_the_commands_follow_each_other(compared):
    viewer, panel = compared
    scale = panel.controls.scale
    viewer.controller.run(Action("color", ("displacement",)))
    fitted = viewer.legend.maximum
    assert (scale.box.value(), scale.box.suffix(), scale.fit.isVisible(), viewer.actions) == (fitted, " Å", False, [])
    scale.box.setValue(7.5)
    assert (viewer.legend.maximum, len(viewer.actions)) == (7.5, 1)
    click(scale.fit)
    assert viewer.legend.maximum == scale.box.value() == fitted
    choose(panel.controls.by, "c_i")
    scale.box.setValue(0.125)  # finer than the value on show
    assert viewer.legend.maximum == 0.125


def test_the_buttons_give_their_commands(compared):
    viewer, panel = compared
    controls, session = panel.controls, lambda: viewer.controller.session
    choose_entry(controls.view_button, "open as a ghost")
    choose_entry(controls.view_button, "Axes")
    assert (session().shown.ghost, session().shown.axes) == ("first", True)
    lid = session().shown.comparison.segments[1].indices
    choose_entry(controls.fit_button, "S1")
    settled(panel)
    assert session().shown.comparison.displacement[lid].max() < 4
    assert "holding A:" in panel.bar.picker.currentText()
    click(controls.figure_button)
    assert viewer.settings["background"] == "white"
    click(panel.bar.reset_button)
    assert (viewer.settings["background"], viewer.legend) == ("black", None)


@pytest.mark.slow
def test_files_are_written_where_the_dialogs_say(compared, tmp_path, monkeypatch):
    viewer, panel = compared
    monkeypatch.setattr(QtWidgets.QFileDialog, "exec", lambda dialog: dialog.selectFile(str(tmp_path / "lid")) or 1)
    click(panel.controls.save_button)
    settled(panel)
    assert str(tmp_path) in panel.message.text()
    for button in (panel.controls.morph_button, panel.controls.figure_button):
        choose_entry(button, "…")
        settled(panel)
    assert all((tmp_path / name).is_file() for name in ("lid/motion.png", "lid.gif", "lid.png"))
    assert [action.command for action in viewer.actions] == ["save", "morph", "figure"]


@pytest.mark.parametrize("base", ["#ffffff", "#1e1e1e"])
def test_odd_names_stay_text_in_a_small_dock_of_either_theme(show, pair, base):
    name = r"<b>$\bad{$&amp;" + "very_long_name_" * 9
    _, panel = show(Action("compare", (name, "closed")), **{name: pair["open"], "closed": pair["closed"]})
    colors = panel.palette()
    colors.setColor(QtGui.QPalette.ColorRole.Base, QtGui.QColor(base))
    panel.setPalette(colors)
    panel.resize(300, 500)
    for tab, attribute in (("map", "map"), ("sequence", "sequence"), ("sequence", "displacement")):
        canvas = getattr(panel.tabs.open(tab), attribute)
        QTest.qWait(1)
        image = canvas.grab().toImage()
        shades = {image.pixelColor(x, y).lightness() for x in range(0, image.width(), 3) for y in range(0, 120, 3)}
        assert image.pixelColor(1, 1).name() == base
        assert max(shades) - min(shades) > 150
    report = panel.tabs.open("report").text
    until(lambda: name in report.toPlainText())
    assert name in panel.bar.picker.currentText()
    assert (panel.width() <= 400, panel.height() <= 620) == (True, True)


def test_in_a_short_panel_the_hover_text_borrows_the_controls_room_and_the_map_stays_put(compared):
    _, panel = compared
    panel.resize(430, 560)
    QTest.qWait(1)
    view = panel.tabs.map
    cell = view.cell_position(139, 49)
    hover(view, cell)
    QTest.qWait(1)
    assert (panel.status.isVisible(), panel.controls.isVisible(), view.cell_position(139, 49)) == (True, False, cell)
    QtWidgets.QApplication.sendEvent(view, QtCore.QEvent(QtCore.QEvent.Type.Leave))
    assert (panel.status.isVisible(), panel.controls.isVisible()) == (False, True)


@pytest.mark.slow
def test_a_comparison_is_shown_without_matplotlib(application):
    script = """
import sys, melo_core
from qtpy.QtWidgets import QApplication
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.panel import Panel
from melo_core.session.commands import Action
from tests.memory_viewer import MemoryViewer
application = QApplication(["test", "-platform", "offscreen"])
viewer = MemoryViewer(a=[melo_core.read(ADK_OPEN)], b=[melo_core.read(ADK_CLOSED)])
panel = Panel(viewer.controller)
viewer.run(Action("compare", ("a", "b")))
assert panel.tabs.map.is_plotted() and panel.tabs.open("sequence").sequence.is_plotted()
assert "matplotlib" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)


def test_the_number_of_clusters_is_offered_for_a_series_only(show, pair):
    viewer, panel = show(movie=pair["open"] * 2 + pair["closed"] * 2, closed=pair["closed"])
    click(panel.form.options_button)
    field = panel.form.options.fields["clusters"]
    assert (panel.first.state.currentText(), field.isEnabled()) == ("all states", True)
    QTest.keyClicks(field, "1")
    click(panel.compare_button)
    settled(panel)
    assert [cluster.size for cluster in viewer.controller.session.shown.result.clusters] == [4]
    choose(panel.first.state, "state 1")
    assert not field.isEnabled()
    assert "clusters" not in panel.form.action().options


@pytest.mark.slow
def test_the_morphs_frames_are_chosen_and_its_animation_can_be_cancelled(compared, tmp_path, monkeypatch):
    viewer, panel = compared
    choose_entry(panel.controls.morph_button, "10 frames")
    settled(panel)
    assert [len(each.tables) for each in viewer.objects.values()] == [1, 1, 10]
    assert [entry.name for entry in viewer.controller.entries()] == ["open", "closed"]
    rendered, render, threads = [], viewer.render, threading.active_count()

    def render_and_cancel(*arguments):
        rendered.append(render(*arguments))
        if len(rendered) == 3:
            QtCore.QTimer.singleShot(0, panel.runner.cancel_button.click)

    monkeypatch.setattr(viewer, "render", render_and_cancel)
    monkeypatch.setattr(QtWidgets.QFileDialog, "exec", lambda dialog: dialog.selectFile(str(tmp_path / "lid")) or 1)
    choose_entry(panel.controls.morph_button, "…")
    until(lambda: not panel.runner.is_busy and threading.active_count() <= threads)
    assert (len(rendered), list(tmp_path.iterdir()), viewer.actions[-1].arguments) == (3, [], (10,))


@pytest.mark.parametrize("pressed", [None, "options_button", "groups_button"])
def test_the_form_for_an_ensemble_does_not_widen_the_dock(show, pair, pressed):
    _, panel = show(movie=pair["open"] * 2 + pair["closed"], other=pair["closed"] * 2)
    if pressed:
        click(getattr(panel.form, pressed))
    QTest.qWait(1)
    assert panel.minimumSizeHint().width() <= panel.sizeHint().width()
