import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With MELO_NO_SKIPS set, as in CI, only the tests that need ChimeraX may skip."""
    report = yield
    if report.skipped and os.environ.get("MELO_NO_SKIPS") and not item.get_closest_marker("chimerax"):
        report.outcome = "failed"
        report.longrepr = f"skipped under MELO_NO_SKIPS: {report.longrepr}"
    return report
