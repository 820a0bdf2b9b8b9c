"""A panel off screen, under whichever Qt binding is installed, on a viewer in memory."""

import pytest

import melo_core
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.session.commands import Action
from tests.memory_viewer import MemoryViewer


@pytest.fixture(scope="session")
def application():
    widgets = pytest.importorskip("qtpy.QtWidgets", reason="needs a Qt binding", exc_type=ImportError)
    application = widgets.QApplication.instance() or widgets.QApplication(["test", "-platform", "offscreen"])
    font = application.font()
    font.setPixelSize(13)  # as on a desktop; the screenless default differs between the versions of Qt
    application.setFont(font)
    return application


@pytest.fixture(scope="session")
def pair():
    return {"open": [melo_core.read(ADK_OPEN)], "closed": [melo_core.read(ADK_CLOSED)]}


@pytest.fixture
def show(application, monkeypatch):
    """Opens a panel on some objects, and runs some commands. An exception in a Qt slot fails the test."""
    from melo_core.panel import Panel

    panels, errors = [], []
    monkeypatch.setattr("sys.excepthook", lambda kind, error, trace: errors.append(error))

    def opened(*actions, **objects):
        viewer = MemoryViewer(**objects)
        panels.append(panel := Panel(viewer.controller))
        panel.resize(panel.sizeHint())
        panel.show()
        for action in actions:
            viewer.controller.run(action)
        application.processEvents()
        return viewer, panel

    yield opened
    for panel in panels:
        panel.detach()
        panel.close()
    assert not errors


@pytest.fixture
def compared(show, pair):
    return show(Action("compare", ("open", "closed")), **pair)
