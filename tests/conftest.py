import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("seeded")

# What --chimerax-versions repeats, by the start of the path in tests/. Another version of a library changes what a line
# of code does, whatever the data, so one case of each test is enough.
NOT_REPEATED = (
    "chimerax_bundle",  # these bring their own libraries
    "packaging",
    "pymol_plugin",  # its wheel needs numpy 2 and Qt 5
    "docs",  # these run code that other tests cover
)
REPEATED_EVEN_IF_SLOW = (
    "panel",  # Qt 6
    "plots",  # matplotlib
    "export/test_folder",  # matplotlib and Pillow
    "session",
    "test_morph",  # SciPy's solvers, which no quick test reaches
)


def pytest_addoption(parser):
    parser.addoption("--chimerax-versions", action="store_true", help="only what other library versions can change")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--chimerax-versions"):
        return
    first_cases = {}
    for item in items:
        name = item.nodeid.removeprefix("tests/").partition("[")[0]
        if name.startswith(NOT_REPEATED):
            continue
        if name.startswith(REPEATED_EVEN_IF_SLOW) or not item.get_closest_marker("slow"):
            first_cases.setdefault(name, item)
    items[:] = first_cases.values()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With MELO_NO_SKIPS set, as in CI, only the tests that need ChimeraX may skip."""
    report = yield
    if report.skipped and os.environ.get("MELO_NO_SKIPS") and not item.get_closest_marker("chimerax"):
        report.outcome = "failed"
        report.longrepr = f"skipped under MELO_NO_SKIPS: {report.longrepr}"
    return report
