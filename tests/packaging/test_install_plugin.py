"""The zip, put through PyMOL's own installer into a PyMOL that has none of MELO's dependencies."""

import shutil
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

import melo_core
from tests.gui import SERVER, Driven, virtual_display
from tests.packaging.support import COMPARE_EXAMPLE, copy_checkout, headless_pymol, new_environment, run

pytestmark = pytest.mark.slow

INSTALL = """
from pymol.plugins import installation, legacysupport
said = []
for kind in ("showinfo", "askyesno", "askokcancel"):
    setattr(legacysupport.tkMessageBox, kind, lambda title, text, **_: said.append(text) or True)
installation.installPluginFromFile({archive!r}, plugdir=installation.get_default_user_plugin_path())
said
"""
LOAD_HEADLESS = ("-d", "import pymol.plugins", "-d", "plugin_load melo")
MENU_ENTRIES = """
menu = window.menudict["PluginQt"]
menu.aboutToShow.emit()
entries = [action for action in menu.actions() if "MELO" in action.text()]
len(entries)
"""


@contextmanager
def started(python, home, mailboxes):
    mailbox = mailboxes.mktemp("mailbox")
    with virtual_display() as display:
        command = [python, "-E", "-m", "pymol", "-q", SERVER]
        viewer = Driven(command, display, mailbox, HOME=str(home), XDG_CONFIG_HOME=str(home))
        try:
            viewer("import sys; from pymol import cmd, gui; window = gui.get_qtwindow()")
            viewer.wait_for("'PluginQt' in window.menudict")
            yield viewer
        finally:
            viewer.close()


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    source = copy_checkout(tmp_path_factory.mktemp("source"))
    run("make", "plugin", f"PYTHON={sys.executable}", cwd=source)
    return next((source / "dist").glob("*.zip"))


@pytest.fixture(scope="module")
def lacking(archive, tmp_path_factory):
    """What a user sees before the dependencies are there. QtPy is, because the tests drive PyMOL with it."""
    pytest.importorskip("pymol", reason="needs a platform that has PyMOL's wheel")
    home = tmp_path_factory.mktemp("a home")
    python = new_environment(home / "my pymol", "pymol-open-source>=3.1.0a0", "PyQt5==5.15.11", "qtpy", "pip")
    with started(python, home, tmp_path_factory) as viewer:
        dialogs = viewer(INSTALL.format(archive=str(archive)))
        entries = viewer(MENU_ENTRIES)
    output = headless_pymol(python, home, *LOAD_HEADLESS, "-d", "melo a, b, color=c", check=False)
    return SimpleNamespace(python=python, home=home, dialogs=dialogs, entries=entries, output=output)


@pytest.fixture(scope="module")
def complete(lacking):
    """The same PyMOL, after the command that it printed."""
    command = lacking.output.strip().splitlines()[-1].partition("restart PyMOL: ")[2]
    run("sh", "-c", command + " --no-compile", cwd=lacking.home)
    return lacking


def test_zip_is_one_package_that_carries_the_rest(archive):
    with ZipFile(archive) as opened:
        names = set(opened.namelist())
        assert opened.read("melo/__init__.py").startswith(f"# Version: {melo_core.__version__}\n".encode())
    assert {name.split("/")[0] for name in names} == {"melo"}
    source = archive.parents[1]
    for folder, package in (("melo_core", "melo_core"), ("pymol_plugin", "melo_pymol")):
        files = [path.relative_to(source / folder) for path in (source / folder).rglob("*") if path.is_file()]
        for file in files:
            is_for_the_shell = package == "melo_core" and file.parts[0] in ("batch", "cli", "__main__.py")
            assert (f"melo/lib/{package}/{file}" in names) != is_for_the_shell, file


def test_installer_accepts_the_zip(lacking):
    assert lacking.dialogs[-1] == 'Plugin "melo" has been installed.'
    assert (lacking.home / ".pymol/startup/melo/__init__.py").is_file()
    assert lacking.entries == 1


def test_missing_dependencies_give_one_line_with_the_command(lacking):
    answer = lacking.output.partition("melo a, b, color=c\n")[2].strip()
    assert len(answer.splitlines()) == 1
    assert "MELO needs biopython, freesasa, gemmi, jinja2, matplotlib, pillow, scipy." in answer
    assert f"'{lacking.python}' -m pip install 'biopython>=" in answer
    assert "Traceback" not in lacking.output


def test_fresh_pymol_starts_light_and_runs_melo(complete, tmp_path_factory):
    with started(complete.python, complete.home, tmp_path_factory) as viewer:
        assert viewer("'melo' in cmd.keyword")
        assert viewer("[name for name in ('scipy', 'matplotlib', 'Bio', 'gemmi') if name in sys.modules]") == []
        assert viewer(MENU_ENTRIES) == 1
        assert viewer(COMPARE_EXAMPLE + "result.quadrant") == "Q2"
        assert viewer("sys.modules['melo_core'].__file__").startswith(str(complete.home / ".pymol"))
        viewer("from qtpy.QtWidgets import QDockWidget")
        viewer.wait_for("any(d.isVisible() and 'MELO' in d.windowTitle() for d in window.findChildren(QDockWidget))")
        viewer(f"cmd.melo_save({str(complete.home / 'saved')!r}) and None")
        assert "turns" in (complete.home / "saved" / "report.html").read_text(encoding="utf-8")
        assert "Traceback" not in viewer.output


def test_reinstalling_keeps_one_menu_entry(complete, archive, tmp_path_factory):
    with started(complete.python, complete.home, tmp_path_factory) as viewer:
        dialogs = viewer(INSTALL.format(archive=str(archive)))
        assert dialogs == ["Plugin already installed. Reinstall?", 'Plugin "melo" has been installed.']
        assert viewer(MENU_ENTRIES) == 1


def test_an_installed_melo_is_used_instead_and_registered_once(complete, tmp_path):
    shutil.copy(complete.home / ".pymolpluginsrc.py", tmp_path)
    (tmp_path / ".pymolrc.py").write_text("import melo_pymol\n")
    (tmp_path / "ask.py").write_text(
        "import sys, pymol\n"
        "print('Seen:', pymol.plugins.plugins['melo'].loaded, '.pymol' in sys.modules['melo_core'].__file__,"
        " [task.__name__ for task in pymol._session_save_tasks].count('save_melo_state'))"
    )
    assert "Seen: True False 1" in headless_pymol(sys.executable, tmp_path, *LOAD_HEADLESS, "ask.py")
