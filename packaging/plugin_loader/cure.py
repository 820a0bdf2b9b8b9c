"""Writes the shell command that installs packages for the Python inside this PyMOL."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from .requirements import installed_version

PYTHON_NAME = f"python3.{sys.version_info.minor}"
# Outside the plugin's folder, which the Plugin Manager deletes at every upgrade.
PRIVATE_PACKAGES = Path.home() / ".pymol" / f"melo-{PYTHON_NAME}"


def command(unmet: list[str], every: list[str]) -> str:
    if conda := _conda():
        # conda's plain matplotlib would bring a second Qt.
        packages = [requirement.replace("matplotlib", "matplotlib-base") for requirement in unmet]
        return _quoted([conda, "install", "--prefix", sys.prefix, "--channel", "conda-forge", *packages])
    python = _own_python()
    if python and not _belongs_to_system():
        return _quoted([python, "-m", "pip", "install", *unmet, *_numpy_limit()])
    # With --target, pip sees nothing that is installed, so it must be told every bound.
    target = ["--upgrade", "--target", str(PRIVATE_PACKAGES)]
    return _quoted([python or PYTHON_NAME, "-m", "pip", "install", *target, *every, *_numpy_limit()])


def _conda() -> str | None:
    """The manager of this environment, if it has one: its FreeSASA needs no compiler."""
    prefix = Path(sys.prefix)
    if not (prefix / "conda-meta").is_dir():
        return None
    own = [str(prefix / "bin" / "conda"), str(prefix / "Scripts" / "conda.exe")]
    names = [*own, os.environ.get("CONDA_EXE"), os.environ.get("MAMBA_EXE"), "conda", "mamba", "micromamba"]
    return next((found for name in names if name and (found := shutil.which(name))), None)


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


def _quoted(words: list[str]) -> str:
    if os.name == "nt":
        return " ".join(f'"{word}"' if re.search(r"[\s<>&]", word) else word for word in words)
    return shlex.join(words)
