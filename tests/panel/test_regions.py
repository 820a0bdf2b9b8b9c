"""Regions in the form, the table and the map."""

from melo_core.session.commands import Action
from tests.panel.support import QtCore, click, click_row, hover


def test_regions_are_typed_listed_and_clicked(show, pair):
    viewer, panel = show(**pair)
    panel.form.options_button.setChecked(True)
    panel.form.options.fields["regions"].setText("lid=A:117-164 NMP=A:30-60")
    viewer.controller.run(panel.form.action())
    table = panel.tabs.open("regions")
    QtCore.QCoreApplication.processEvents()
    click_row(table, 1)
    assert viewer.controller.session.highlight.first.tolist() == list(range(29, 60))

    page, texts = panel.tabs.open("map"), []
    QtCore.QCoreApplication.processEvents()
    page.hovered.connect(texts.append)
    hover(page.map, page.map.cell_position(140, 45))
    assert "(lid, S1)" in texts[-1]
    assert "(NMP, S2)" in texts[-1]
    click(page.map, page.map.cell_position(0, 140) - QtCore.QPointF(0, 32))
    assert viewer.controller.session.highlight.first.tolist() == list(range(116, 164))

    viewer.controller.run(Action("compare", ("open", "closed")))
    assert "Regions" not in [panel.tabs.tabText(k) for k in range(panel.tabs.count()) if panel.tabs.isTabVisible(k)]
