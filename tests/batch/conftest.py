import pytest

from melo_core.batch import workers
from tests.batch.support import InProcess


@pytest.fixture
def in_process(monkeypatch):
    """Commands that run in this process start no workers."""
    monkeypatch.setattr(workers, "LocalWorkers", InProcess)
