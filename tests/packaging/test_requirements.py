"""The command that the plugin's loader prints, for each kind of Python that a PyMOL may have."""

import shlex
import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace

import pytest

from tests.reference import ROOT

PYTHON = f"python3.{sys.version_info.minor}"
UNMET, EVERY = ["matplotlib>=3.7"], ["matplotlib>=3.7", "numpy>=1.26"]


@pytest.fixture
def loader(monkeypatch, tmp_path):
    """The loader's modules without its __init__, inside a pretended installation."""
    package = ModuleType("plugin_loader")
    package.__path__ = [str(ROOT / "packaging" / "plugin_loader")]
    monkeypatch.setitem(sys.modules, "plugin_loader", package)
    cure = import_module("plugin_loader.cure")
    (tmp_path / "bin").mkdir()
    pretended = SimpleNamespace(prefix=str(tmp_path), base_prefix=str(tmp_path), executable=str(tmp_path / "bin/PyMOL"))
    monkeypatch.setattr(cure, "sys", pretended)
    monkeypatch.setattr(cure, "sysconfig", SimpleNamespace(get_path=lambda name: tmp_path))
    monkeypatch.setattr(cure, "installed_version", lambda name: (2, 0))
    return SimpleNamespace(cure=cure, requirements=import_module("plugin_loader.requirements"))


def command(loader, folder, *files):
    for name in ("bin/PyMOL", *files):
        (folder / name).touch(0o755)
    return shlex.split(loader.cure.command(UNMET, EVERY))


def test_embedded_python_is_found_beside_pymol(loader, tmp_path):
    assert command(loader, tmp_path, f"bin/{PYTHON}") == [
        str(tmp_path / "bin" / PYTHON),
        "-m",
        "pip",
        "install",
        *UNMET,
    ]


@pytest.mark.parametrize("files", [[], [f"bin/{PYTHON}", "EXTERNALLY-MANAGED"]], ids=["no Python", "the system's"])
def test_python_closed_to_pip_gets_a_private_folder(loader, tmp_path, files):
    words = command(loader, tmp_path, *files)
    assert words[0].endswith(PYTHON)
    assert words[-4:] == ["--target", str(loader.cure.PRIVATE_PACKAGES), *EVERY]


def test_conda_environment_gets_a_conda_command(loader, tmp_path):
    (tmp_path / "conda-meta").mkdir()
    words = command(loader, tmp_path, "bin/conda", f"bin/{PYTHON}")
    assert words[:4] == [str(tmp_path / "bin/conda"), "install", "--prefix", str(tmp_path)]
    assert words[-1] == "matplotlib-base>=3.7"


def test_numpy_1_is_not_replaced_by_numpy_2(loader, tmp_path, monkeypatch):
    monkeypatch.setattr(loader.cure, "installed_version", lambda name: (1, 24, 2))
    assert command(loader, tmp_path, f"bin/{PYTHON}")[-1] == "numpy<2"


def test_old_versions_count_as_missing(loader):
    wanted = ["numpy>=1.9", "biopython>=1.80", "scipy>=999", "no_such_package>=1"]
    assert loader.requirements.unmet(wanted) == wanted[2:]
