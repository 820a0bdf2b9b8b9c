"""One running ChimeraX serves all of these tests, since starting it is costly."""

import pytest

from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.chimerax_bundle.support import running_chimerax


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    with running_chimerax(tmp_path_factory.mktemp("chimerax")) as chimerax:
        chimerax("session.update_loop.block_redraw()")  # software OpenGL would take most of the time
        yield chimerax


@pytest.fixture
def empty(running):
    """ChimeraX with nothing open. No step of the test may log a problem."""
    running.start_afresh()
    yield running
    assert not running("problems")


@pytest.fixture
def chimerax(empty):
    """With adenylate kinase open as #1 and closed as #2."""
    empty.open(ADK_OPEN, ADK_CLOSED)
    return empty


@pytest.fixture
def drawing(empty):
    """Lets the window draw."""
    empty("session.update_loop.unblock_redraw()")
    yield
    empty("session.update_loop.block_redraw()")
