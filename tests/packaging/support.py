"""Copies of the checkout and clean environments, for the tests of each installation route."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.reference import ROOT

# Whatever could lead a child process back to the checkout, to the user's PyMOL files or to the outer make.
LEAKS = (
    *("PYTHONPATH", "PYTHONHOME", "PYTHON", "VIRTUAL_ENV"),
    *("XDG_CONFIG_HOME", "APPDATA", "PYMOL_PATH"),
    *("MAKEFLAGS", "MAKELEVEL"),
)
NO_BYTECODE = ("PYTHONDONTWRITEBYTECODE",)  # pip compiles nothing here, so each start would compile SciPy again
DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY")

COMPARE_EXAMPLE = """
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from pymol import cmd
result = cmd.melo(str(ADK_OPEN), str(ADK_CLOSED))
"""


def run(*command, cwd, check=True, **environment):
    """Run with no display. Returns the finished process, with both streams in `stdout`."""
    inherited = {name: value for name, value in os.environ.items() if name not in LEAKS + NO_BYTECODE + DISPLAYS}
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=inherited | {name: str(value) for name, value in environment.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    assert not (check and done.returncode), done.stdout[-4000:]
    return done


def copy_checkout(folder):
    """What a clone would hold if the work tree were committed."""
    if not ((ROOT / ".git").exists() and shutil.which("git")):
        pytest.skip("needs a git checkout")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file() or (ROOT / name).is_symlink():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    return folder


def new_environment(folder, *requirements):
    """The Python of a new virtual environment that holds only these."""
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder.parent)
    python = folder / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *requirements, cwd=folder.parent)
    return python


def headless_pymol(python, home, *commands, check=True):
    return run(python, "-m", "pymol", "-cq", *commands, cwd=home, check=check, HOME=home).stdout
