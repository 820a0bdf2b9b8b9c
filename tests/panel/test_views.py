"""The tabs: what a click on a plot or a row highlights, and how they follow the viewer."""

import math
import re
import threading

import pytest

from melo_core import chemistry
from melo_core.session.commands import Action
from tests import models
from tests.panel.support import (
    Qt,
    QtCore,
    QTest,
    QtGui,
    QtWidgets,
    choose,
    click,
    click_row,
    column,
    drag,
    hover,
    until,
)


def highlight(viewer):
    return viewer.controller.session.highlight


def result_of(viewer):
    return viewer.controller.session.shown.comparison


def scroll(widget, point, notches):
    turn, none = QtCore.QPoint(0, 120 * notches), QtCore.QPoint()
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    event = QtGui.QWheelEvent(point, point, none, turn, *keys, Qt.ScrollPhase.NoScrollPhase, False)
    QtWidgets.QApplication.sendEvent(widget, event)


def test_the_map_highlights_a_cells_segments_a_box_and_a_bar(compared):
    viewer, panel = compared
    view = panel.tabs.map
    click(view, view.cell_position(139, 9))
    assert viewer.actions[-1] == Action("highlight", ("S1", "core"), {"mark": "A:140+A:10"})
    drag(view, view.cell_position(120, 40), view.cell_position(150, 60))
    assert viewer.actions[-1] == Action("highlight", ("A:121-151", "A:41-61"))
    click(view, view.cell_position(-0.5, 50) - QtCore.QPointF(0, 15))
    assert panel.tabs.page("map").segments.selectedItems()[0].text(0) == highlight(viewer).axis == "S2"
    click(view, QtCore.QPoint(2, view.height() - 2))
    assert highlight(viewer) is None


def test_zooming_keeps_the_cell_under_the_mouse_and_panning_carries_it(compared):
    viewer, panel = compared
    view = panel.tabs.map
    whole = view.cell_position(139, 49)
    scroll(view, whole, 6)
    assert (view.cell_position(139, 49) - whole).manhattanLength() < 4
    assert view.cell_position(139, 50).x() - view.cell_position(139, 49).x() > 4
    start, step = view.cell_position(139, 49), QtCore.QPointF(30, -20)
    drag(view, start, start + step, Qt.MouseButton.RightButton)
    assert viewer.actions == []
    click(view, start + step)
    assert highlight(viewer).marks == (139, 49)
    click(view.whole)
    assert view.cell_position(139, 49) == whole


def test_long_names_leave_room_for_both_distances(show, pair):
    names = [f"fold_adenylate_kinase_{word}_ligand_model_{number}" for number, word in enumerate(("without", "with"))]
    viewer, panel = show(Action("compare", tuple(names)), **dict(zip(names, pair.values(), strict=True)))
    hover(panel.tabs.map, panel.tabs.map.cell_position(139, 49))
    line, result = panel.status.text().splitlines()[1], result_of(viewer)
    found = re.fullmatch(r"([\d.]+) Å in f.+0, ([\d.]+) Å in f.+1; change 0\.\d\d", line)
    expected = [math.dist(ca[139], ca[49]) for ca in (result.ca_a, result.ca_b)]
    assert list(map(float, found.groups())) == pytest.approx(expected, abs=0.05)
    assert panel.status.fontMetrics().horizontalAdvance(line) <= panel.status.width()


def test_a_sorted_row_highlights_its_own_segment_and_a_finding_its_residues(compared):
    viewer, panel = compared
    page = panel.tabs.page("map")
    page.segments.header().setSortIndicator(1, Qt.SortOrder.AscendingOrder)
    assert column(page.segments, "Part") == ["S2", "S1", "core"]  # 129 residues sort after 48
    click_row(page.segments, 0)
    assert viewer.actions == [Action("highlight", ("S2",), {"axis": True})]
    page.lists.setCurrentWidget(page.findings)
    click_row(page.findings, 0)
    QTest.keyClick(page.findings, Qt.Key.Key_Down)
    assert highlight(viewer).first.tolist() == result_of(viewer).findings[1].indices.tolist()


def test_the_map_stays_square_and_the_table_takes_the_rest(compared):
    _, panel = compared
    page, heights = panel.tabs.page("map"), []
    for height in (900, 1200):
        panel.resize(430, height)
        QTest.qWait(1)
        heights.append((page.map.height(), page.segments.height()))
    assert (heights[1][0], heights[1][1]) == (heights[0][0], heights[0][1] + 300)


def test_the_sequence_follows_a_picked_residue_and_highlights_a_drag(compared):
    viewer, panel = compared
    panel.resize(360, 600)
    page = panel.tabs.open("sequence")
    QTest.qWait(1)
    assert page.sequence.pair_position(210) is None
    viewer.selected = "closed:211-211"
    until(lambda: page.sequence.pair_position(210) is not None)
    drag(page.sequence, page.sequence.pair_position(210), page.sequence.pair_position(205))
    assert viewer.actions[-1] == Action("highlight", ("A:206-211",))
    click(page.displacement, page.displacement.pair_position(20))
    assert highlight(viewer).marks == (20,)
    assert page.sequence.pair_position(20) is not None


def test_an_unpaired_residue_is_named(show, pair):
    _, panel = show(Action("compare", ("open", "closed:6-214")), **pair)
    view = panel.tabs.open("sequence").sequence
    view.is_plotted()
    view.scrollbar.setValue(0)
    first, second = (view.pair_position(pair) for pair in (0, 1))
    hover(view, first + (first - second))
    assert re.fullmatch(r"open: Leu A:5\nclosed.*: no partner", panel.status.text())


def test_a_sorted_contact_highlights_itself_and_a_typed_one_is_selected(compared):
    viewer, panel = compared
    page, contacts = panel.tabs.open("chemistry"), result_of(viewer).contacts
    until(page.table.topLevelItemCount)
    place = list(chemistry.Contact.COLUMNS.values()).index("distance_a") + 1
    page.table.header().setSortIndicator(place, Qt.SortOrder.DescendingOrder)
    click_row(page.table, 0)
    widest = max(contacts, key=lambda contact: contact.distance_a or 0)
    assert (highlight(viewer).dashes[0], page.sentence.text()) == (widest.dashes_a, widest.text)
    viewer.controller.run(Action("highlight", (), {"side_chain": 2}))
    until(lambda: page.sentence.text() == result_of(viewer).side_chains[1].text)
    assert page.table.selectedItems()[0].text(0) == "2"


def test_areas_wait_until_their_list_is_chosen_and_stay_off_the_gui_thread(show, pair, monkeypatch):
    threads, find = [], chemistry.find_interfaces
    monkeypatch.setattr(chemistry, "find_interfaces", lambda *a: threads.append(threading.current_thread()) or find(*a))
    _, panel = show(Action("compare", ("open", "closed")), **pair)
    page = panel.tabs.open("chemistry")
    until(page.table.topLevelItemCount)
    assert threads == []
    choose(page.kind, "Interfaces")
    until(page.table.topLevelItemCount)
    assert len(threads) == 1 and threads[0] is not threading.main_thread()


def test_a_trace_is_not_said_to_keep_its_contacts(show):
    traces = {state: [models.built(models.only(models.adk(state), "CA"))] for state in ("open", "closed")}
    _, panel = show(Action("compare", ("open", "closed")), **traces)
    page = panel.tabs.open("chemistry")
    until(page.caption.text)
    assert "Cα" in page.caption.text()
    assert "No contact" not in page.caption.text()


def test_a_link_of_the_report_highlights_its_range(compared):
    viewer, panel = compared
    report = panel.tabs.open("report").text
    until(report.toPlainText)
    report.anchorClicked.emit(QtCore.QUrl("range:0"))
    assert highlight(viewer).first.tolist() == result_of(viewer).segments[1].indices.tolist()


def test_a_point_opens_its_frame_and_the_marker_follows_the_viewer(show, pair):
    viewer, panel = show(movie=[*pair["closed"], *pair["open"], *pair["closed"]], reference=pair["closed"])
    movie, readers = viewer.objects["movie"], set()
    coordinates = movie.coordinates
    movie.coordinates = lambda state: readers.add(threading.current_thread()) or coordinates(state)
    panel.first.state.setCurrentText("all states")
    click(panel.compare_button)
    until(panel.tabs.isVisible)
    page = panel.tabs.page("states")
    click(page.plot, page.plot.frame_positions(1)[0])
    until(lambda: result_of(viewer))
    assert [action.command for action in viewer.actions] == ["states", "frame"]
    assert (movie.state, result_of(viewer).quadrant, panel.tabs.current) == (2, "Q2", "states")
    assert readers == {threading.main_thread()}
    movie.state = 3
    until(lambda: page.members.currentItem().text(0) == "3")
    panel.tabs.open("map")
    assert panel.summary.subject.text().startswith(result_of(viewer).name_a)


@pytest.mark.slow
def test_separate_objects_are_listed_by_name_and_open_with_a_click(show, pair):
    viewer, panel = show(apo=pair["open"], holo=pair["closed"], twin=pair["closed"])
    choose(panel.first.structure, "all structures")
    click(panel.compare_button)
    until(panel.tabs.isVisible)
    members = panel.tabs.page("states").members
    assert column(members, "Structure") == ["apo", "holo", "twin"]
    assert [text[0] for text in column(members, "Cluster")] == ["2", "1", "1"]
    click_row(members, 0)
    until(lambda: result_of(viewer))
    assert (result_of(viewer).name_a, result_of(viewer).name_b) == ("holo", "apo")  # forward from the reference
