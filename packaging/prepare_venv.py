"""Brings .venv up to date for a make target, and does nothing if it already is."""

from __future__ import annotations  # an old Python must get as far as the message about its age

import argparse
import hashlib
import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from install_failures import WHEELS_ONLY, explain

OLDEST_PYTHON = (3, 10)
ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
RECORD = VENV / "melo-installed.json"
UNFINISHED = VENV / "melo-unfinished"  # outlives an interrupted pip, which may leave half a package
LOG = VENV / "melo-install.log"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extras", nargs="+", default=[], help="install the project with these extras")
    parser.add_argument("--tools", nargs="+", default=[], help="install these packages, which need no project")
    arguments = parser.parse_args()
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"MELO needs Python 3.10 or later, not {sys.version.split()[0]}. Add PYTHON=python3.12 to make.")
    if not is_sound():
        create()
    present, wanted = installed(), {*arguments.extras, *arguments.tools}
    if not wanted <= present:
        project = ["--editable", f".[{','.join(arguments.extras)}]"] if arguments.extras else []
        install([*project, *arguments.tools])
        RECORD.write_text(json.dumps({"fingerprint": fingerprint(), "installed": sorted(present | wanted)}))


def is_sound() -> bool:
    """Whether .venv is whole, has pip, and belongs to the Python that was asked for."""
    if UNFINISHED.exists() or not PYTHON.exists():
        return False
    probe = subprocess.run([PYTHON, "-c", "import pip, sys; print(sys.version)"], capture_output=True, text=True)
    return probe.stdout.strip() == sys.version.strip()


def create() -> None:
    if not (find_spec("venv") and find_spec("ensurepip")):
        package = f"python3.{sys.version_info.minor}-venv"
        sys.exit(f"This Python cannot make virtual environments. On Debian or Ubuntu: sudo apt install {package}")
    if subprocess.run([sys.executable, "-m", "venv", "--clear", VENV]).returncode:
        sys.exit("Could not create .venv.")


def fingerprint() -> str:
    """Includes the folder, because an editable install goes on pointing to where it was made."""
    parts = [bytes(ROOT), (ROOT / "pyproject.toml").read_bytes(), (ROOT / "setup.py").read_bytes()]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def installed() -> set[str]:
    try:
        record = json.loads(RECORD.read_text())
    except (OSError, ValueError):
        return set()
    return set(record["installed"]) if record["fingerprint"] == fingerprint() else set()


def install(requirements: list[str]) -> None:
    print(f"Installing into .venv, which can take a few minutes. Log: {LOG.relative_to(ROOT)}", flush=True)
    command = [str(PYTHON), "-m", "pip", "install", f"--only-binary={','.join(WHEELS_ONLY)}", *requirements]
    UNFINISHED.touch()
    with LOG.open("w") as log:
        status = subprocess.run(command, cwd=ROOT, stdout=log, stderr=subprocess.STDOUT).returncode
    if status >= 0:  # pip ended by itself, not by a signal
        UNFINISHED.unlink()
    if status:
        sys.exit(explain(LOG.read_text(errors="replace")))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command starts again.")
