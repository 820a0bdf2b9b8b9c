"""Finds which requirements this Python does not meet, without importing any, and the command that installs them."""

from __future__ import annotations

import os
import platform
import re
import shlex
import shutil
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

MODULES = {"biopython": "Bio", "pillow": "PIL"}
SAME_JOB = {"freesasa": "zsasa", "zsasa": "freesasa"}
ON_DEMAND = ("tmtools",)  # only an alignment by structure asks for it
# conda-forge's plain matplotlib would bring a second Qt, and its FreeSASA needs no compiler anywhere.
CONDA_SPELLINGS = {"^matplotlib": "matplotlib-base", "^zsasa.*": "freesasa"}

PYTHON_NAME = f"python3.{sys.version_info.minor}"
# Outside the plugin's folder, which the Plugin Manager deletes at every upgrade.
PRIVATE_PACKAGES = Path.home() / ".pymol" / f"melo-{PYTHON_NAME}"
MARKERS = {
    "python_version": f"3.{sys.version_info.minor}",
    "sys_platform": sys.platform,
    "platform_machine": platform.machine(),
}


def obstacle(requirements: list[str]) -> str | None:
    """What to tell the user, unless MELO can run."""
    every = applying(requirements, MARKERS)
    lacking = unmet(every)
    if all(name_of(requirement) in ON_DEMAND for requirement in lacking):
        return None
    names = ", ".join(name for name in map(name_of, lacking) if name not in ON_DEMAND)
    shell = "PowerShell" if _is_windows() else "a terminal"
    return f"MELO needs {names}. Run this in {shell}, then restart PyMOL: {install_command(lacking, every)}"


def applying(requirements: list[str], markers: dict[str, str]) -> list[str]:
    """Those that hold here, without their markers, and one for each package."""
    bounds: dict[str, list[str]] = {}
    for requirement in requirements:
        bare, _, marker = requirement.partition(";")
        # The manifest's markers are Python expressions too, and PyMOL may lack the library that reads them.
        if not marker or eval(marker, dict(markers)):
            bounds.setdefault(name_of(bare), []).append(bare[len(name_of(bare)) :])
    return [name + ",".join(parts) for name, parts in bounds.items()]


def unmet(requirements: list[str]) -> list[str]:
    """Each requirement begins as name>=version."""
    return [requirement for requirement in requirements if not _is_met(requirement)]


def name_of(requirement: str) -> str:
    return re.split("[<>]", requirement)[0]


def installed_version(name: str) -> tuple[int, ...] | None:
    from importlib import metadata  # absent from the Python 3.7 of older PyMOLs

    try:
        return _numbers(metadata.version(name))
    except metadata.PackageNotFoundError:
        return None


def _is_met(requirement: str) -> bool:
    name = name_of(requirement)
    if find_spec(MODULES.get(name, name)) is None:
        return name in SAME_JOB and find_spec(SAME_JOB[name]) is not None
    version = installed_version(name)  # some distributors leave the metadata out
    return version is None or version >= _numbers(requirement[len(name) :].split(",")[0])


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def install_command(lacking: list[str], every: list[str]) -> str:
    """The shell command that installs what is lacking for the Python inside this PyMOL."""
    if conda := _conda():
        is_arm = MARKERS["platform_machine"].lower() in ("arm64", "aarch64")  # conda-forge has no tmtools for it
        packages = [package for package in lacking if not (is_arm and name_of(package) == "tmtools")]
        for pattern, spelling in CONDA_SPELLINGS.items():
            packages = [re.sub(pattern, spelling, package) for package in packages]
        return _quoted([conda, "install", "--prefix", sys.prefix, "--channel", "conda-forge", *packages])
    python = _own_python()
    if python and not _belongs_to_system():
        return _quoted([python, "-m", "pip", "install", *lacking, *_numpy_limit()])
    # With --target, pip sees nothing that is installed, so it must be told every bound.
    target = ["--upgrade", "--target", str(PRIVATE_PACKAGES)]
    launcher = ["py", f"-{MARKERS['python_version']}"] if _is_windows() else [PYTHON_NAME]
    return _quoted([*([python] if python else launcher), "-m", "pip", "install", *target, *every, *_numpy_limit()])


def _conda() -> str | None:
    """The manager of this environment, if it has one. A .bat file would take the > of a bound for a redirection."""
    prefix = Path(sys.prefix)
    if not (prefix / "conda-meta").is_dir():
        return None
    own = [str(prefix / "bin" / "conda"), str(prefix / "Scripts" / "conda.exe")]
    names = [*own, os.environ.get("CONDA_EXE"), os.environ.get("MAMBA_EXE"), "conda", "mamba", "micromamba"]
    programs = (shutil.which(name) for name in names if name)
    return next((found for found in programs if found and not found.lower().endswith(".bat")), None)


def _own_python() -> str | None:
    """Where PyMOL embeds Python, sys.executable is PyMOL itself, or empty."""
    prefix = Path(sys.prefix)
    for path in (Path(sys.executable or ""), prefix / "bin" / PYTHON_NAME, prefix / "python.exe"):
        if re.fullmatch(r"python[\d.]*(\.exe)?", path.name.lower()) and path.is_file():
            return str(path)
    return None


def _belongs_to_system() -> bool:
    """pip refuses to install into such a Python (PEP 668)."""
    return sys.prefix == sys.base_prefix and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()


def _numpy_limit() -> list[str]:
    """A PyMOL that was compiled against numpy 1 breaks under numpy 2."""
    version = installed_version("numpy")
    return ["numpy<2"] if version and version < (2,) else []


def _is_windows() -> bool:
    return MARKERS["sys_platform"] == "win32"


def _quoted(words: list[str]) -> str:
    if not _is_windows():
        return shlex.join(words)
    # PowerShell takes typographic apostrophes for quotes too, and a quoted program for text unless & precedes it.
    plain = r"-[a-z-]+|\w[\w.:\\/-]*"
    quoted = [word if re.fullmatch(plain, word) else "'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'" for word in words]
    return " ".join(quoted if quoted[0] == words[0] else ["&", *quoted])
