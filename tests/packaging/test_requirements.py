"""What each platform must install, and the command that the plugin's loader prints for each kind of PyMOL."""

import shlex
import sys
from importlib import import_module, util
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from tests.reference import ROOT

PYTHON = f"python3.{sys.version_info.minor}"
UNMET, EVERY = ["matplotlib>=3.7"], ["matplotlib>=3.7", "numpy>=1.26"]


@pytest.fixture
def loader(monkeypatch, tmp_path):
    """The loader's module, inside a pretended installation on Linux."""
    spec = util.spec_from_file_location("requirements", ROOT / "packaging" / "plugin_loader" / "requirements.py")
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    (tmp_path / "bin").mkdir()
    module.sys = SimpleNamespace(prefix=str(tmp_path), base_prefix=str(tmp_path), executable=f"{tmp_path}/bin/PyMOL")
    module.sysconfig = SimpleNamespace(get_path=lambda name: tmp_path)
    module.MARKERS |= {"sys_platform": "linux", "platform_machine": "x86_64"}
    return module


@pytest.fixture
def wheels(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return import_module("check_wheels")


@pytest.fixture
def dependencies(wheels):
    return wheels.literal("pyproject.toml", "dependencies")


def command(loader, folder, *files, unmet=UNMET, numpy=(2, 0)):
    loader.installed_version = lambda name: numpy
    for name in ("bin/PyMOL", *files):
        (folder / name).touch(0o755)
    return shlex.split(loader.install_command(unmet, EVERY))


def test_embedded_python_is_found_beside_pymol(loader, tmp_path):
    assert command(loader, tmp_path, f"bin/{PYTHON}") == [f"{tmp_path}/bin/{PYTHON}", "-m", "pip", "install", *UNMET]


@pytest.mark.parametrize("files", [[], [f"bin/{PYTHON}", "EXTERNALLY-MANAGED"]], ids=["no Python", "the system's"])
def test_python_closed_to_pip_gets_a_private_folder(loader, tmp_path, files):
    words = command(loader, tmp_path, *files)
    assert words[0].endswith(PYTHON)
    assert words[-4:] == ["--target", str(loader.PRIVATE_PACKAGES), *EVERY]


@pytest.mark.parametrize(("machine", "more"), [("x86_64", ["tmtools>=0.2"]), ("arm64", [])])
def test_conda_is_asked_only_for_what_it_has(loader, tmp_path, machine, more):
    (tmp_path / "conda-meta").mkdir()
    loader.MARKERS["platform_machine"] = machine
    words = command(loader, tmp_path, "bin/conda", f"bin/{PYTHON}", unmet=[*UNMET, "zsasa>=0.12", "tmtools>=0.2"])
    assert words[:4] == [str(tmp_path / "bin/conda"), "install", "--prefix", str(tmp_path)]
    assert words[6:] == ["matplotlib-base>=3.7", "freesasa", *more]


def test_numpy_1_is_not_replaced_by_numpy_2(loader, tmp_path):
    assert command(loader, tmp_path, f"bin/{PYTHON}", numpy=(1, 24, 2))[-1] == "numpy<2"


def test_powershell_gets_an_ampersand_before_a_quoted_program(loader, tmp_path):
    (home := tmp_path / "O'Neil $x").mkdir()
    (home / "python.exe").touch()
    loader.sys.prefix, loader.MARKERS["sys_platform"] = str(home), "win32"
    assert loader.obstacle(["absent>=1"]).startswith(
        "MELO needs absent. Run this in PowerShell, then restart PyMOL: "
        f"& '{tmp_path}/O''Neil $x/python.exe' -m pip install 'absent>=1'"
    )


def test_old_versions_count_as_missing(loader):
    wanted = ["numpy>=1.9,<99", "biopython>=1.80", "scipy>=999", "no_such_package>=1"]
    assert loader.unmet(wanted) == wanted[2:]


def test_melo_runs_without_tmtools_and_with_either_library_for_areas(loader):
    loader.find_spec = lambda name: None if name in ("tmtools", "zsasa", "gemmi") else name
    assert loader.obstacle(["tmtools>=0.2", "zsasa>=0.12"]) is None
    assert "MELO needs gemmi. " in (both := loader.obstacle(["gemmi>=0.7", "tmtools>=0.2"]))
    assert "'tmtools>=0.2'" in both


def test_each_platform_gets_one_library_for_areas_and_the_loader_agrees_with_pip(loader, wheels, dependencies):
    for platform in wheels.PLATFORMS.values():
        for python in (*wheels.PYTHONS, "3.14"):
            names = {requirement.name for requirement in wheels.applying(dependencies, platform, python)}
            has_zsasa = platform.system != "Linux" and python in ("3.11", "3.12", "3.13")
            assert names & {"freesasa", "zsasa"} == {"zsasa" if has_zsasa else "freesasa"}
            assert sorted(map(loader.name_of, loader.applying(dependencies, platform.markers(python)))) == sorted(names)


def publish(folder, name, version, platform):
    with ZipFile(folder / f"{name}-{version}-py3-none-{platform}.whl", "w") as wheel:
        record = f"{name}-{version}.dist-info"
        wheel.writestr(f"{record}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{record}/WHEEL", "Wheel-Version: 1.0\n")


@pytest.mark.slow
def test_the_check_of_wheels_sees_a_missing_wheel_and_a_newest_release_without_one(wheels, tmp_path, monkeypatch):
    for name in ("kept", "dropped"):
        publish(tmp_path, name, "1", "macosx_13_0_x86_64")
    for name in ("kept-2", "dropped-2", "never-1"):
        (tmp_path / f"{name}.tar.gz").touch()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())
    requirements = ["kept<2", "dropped", "never", "elsewhere; sys_platform == 'linux'"]
    assert wheels.compiled(requirements, wheels.PLATFORMS["macOS, Intel"], "3.11") == ["dropped", "never"]
