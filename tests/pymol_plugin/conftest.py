import pytest

from melo_core.examples import ADK_CLOSED, ADK_OPEN


@pytest.fixture
def kinases():
    """A fresh headless PyMOL that holds the example as `open` and `closed`."""
    from tests.pymol_plugin.support import cmd

    cmd.reinitialize()
    cmd.viewport(640, 480)
    cmd.load(str(ADK_OPEN), "open")
    cmd.load(str(ADK_CLOSED), "closed")
