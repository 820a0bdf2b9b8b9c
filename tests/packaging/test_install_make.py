"""`make demo` in a fresh copy, and what it says when the machine lacks something."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.packaging.support import copy_checkout, run
from tests.reference import ROOT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux" or not find_spec("pymol"), reason="needs Linux and PyMOL's wheel"),
]


def small_project(folder, extra=""):
    """The real scripts around a project that installs in seconds."""
    shutil.copytree(ROOT / "packaging", folder / "packaging", dirs_exist_ok=True)
    (folder / "setup.py").write_text("from setuptools import setup\nsetup(packages=[])\n")
    (folder / "pyproject.toml").write_text(
        f'[project]\nname = "small"\nversion = "1"\n[project.optional-dependencies]\npymol = [{extra}]\n'
    )


def prepare(folder, **environment):
    return run(sys.executable, "packaging/prepare_venv.py", "--extras", "pymol", cwd=folder, check=False, **environment)


def test_demo_from_a_fresh_copy_with_no_display(tmp_path):
    clone = copy_checkout(tmp_path / "my own melo")
    output = run("make", "demo", f"PYTHON={sys.executable}", cwd=clone, PIP_COMPILE="0").stdout
    assert "Q2" in output
    for picture in ("structures.png", "shift_map.png"):
        assert (clone / "melo_demo" / picture).read_bytes().startswith(b"\x89PNG")
    assert output.rstrip().endswith(str(clone / "melo_demo" / "report.html"))
    assert (clone / "melo_demo" / "report.html").is_file()


def test_installs_again_only_after_a_change_or_an_interruption(tmp_path):
    small_project(tmp_path)
    (tmp_path / ".venv" / "bin").mkdir(parents=True)  # as a Python without ensurepip leaves it
    assert prepare(tmp_path).returncode == 0
    assert prepare(tmp_path).stdout == ""

    small_project(tmp_path, '"tqdm"')
    assert prepare(tmp_path).returncode == 0
    (module,) = tmp_path.glob(".venv/lib/*/site-packages/tqdm/std.py")

    module.unlink()
    (tmp_path / ".venv" / "melo-unfinished").touch()
    assert prepare(tmp_path).returncode == 0
    assert module.is_file()


def test_failures_of_pip_say_what_to_do(tmp_path):
    for extra, environment, advice in [
        ('"pymol-open-source>=999"', {"PIP_CONSTRAINT": os.devnull}, "environment.yml"),
        ('"freesasa"', {"CC": "/absent/gcc", "PIP_NO_CACHE_DIR": 1, "PIP_NO_BINARY": "freesasa"}, "build-essential"),
    ]:
        small_project(tmp_path, extra)
        done = prepare(tmp_path, **environment)
        assert done.returncode == 1
        assert advice in done.stdout
        assert len(done.stdout.splitlines()) <= 4


def check_libraries_without(library, package, binary, folder, **environment):
    """Copies a real binary, with one library's version changed to one that no machine has."""
    original = next(Path(find_spec(package).origin).parent.glob(binary))
    site = Path(find_spec(package).origin).parents[1]
    copy = folder / original.relative_to(site)
    copy.parent.mkdir(parents=True, exist_ok=True)
    (folder / package / "__init__.py").touch()
    copy.write_bytes(original.read_bytes().replace(library.encode(), library[:-1].encode() + b"9"))
    bundled = f"{site}/pymol_open_source.libs:{site}/PyQt5/Qt5/lib"
    command = [sys.executable, ROOT / "packaging" / "check_libraries.py", "demo"]
    return run(*command, cwd=folder, check=False, PYTHONPATH=folder, LD_LIBRARY_PATH=bundled, **environment)


def test_missing_gl_names_its_package(tmp_path):
    done = check_libraries_without("libGL.so.1", "pymol", "_cmd*.so", tmp_path)
    assert done.returncode == 1
    assert done.stdout.endswith("missing: libGL.so.9\nOn Debian or Ubuntu: sudo apt install libgl9\n")


def test_libraries_of_qt_matter_only_with_a_display(tmp_path):
    hidden = ("libxcb-icccm.so.4", "PyQt5", "Qt5/plugins/platforms/libqxcb.so", tmp_path)
    assert check_libraries_without(*hidden).returncode == 0
    assert "libxcb-icccm9" in check_libraries_without(*hidden, DISPLAY=":0").stdout.split()
