"""MELO: what changed between two protein structures, where, and by how much. Type "help melo"."""

from __future__ import annotations  # an old Python must get as far as the message about its age

import json
import sys
from importlib import import_module
from pathlib import Path

from . import cure, requirements, stand_ins

OLDEST_PYTHON = (3, 10)
HERE = Path(__file__).parent
MANIFEST = json.loads((HERE / "manifest.json").read_text(encoding="utf-8"))


def _obstacle() -> str | None:
    if "melo_pymol" in sys.modules:  # a start-up file has loaded an installed MELO
        return None
    if sys.version_info < OLDEST_PYTHON:
        return f"MELO needs a PyMOL with Python 3.10 or later; this one has {sys.version.split()[0]}."
    if cure.PRIVATE_PACKAGES.is_dir():
        sys.path.insert(0, str(cure.PRIVATE_PACKAGES))  # first, because the system's copies are too old
    unmet = requirements.unmet(MANIFEST["requirements"])
    if not unmet:
        return None
    names = ", ".join(map(requirements.name_of, unmet))
    command = cure.command(unmet, MANIFEST["requirements"])
    return f"MELO needs {names}. Run this in a terminal, then restart PyMOL: {command}"


def __init_plugin__(app: object = None) -> None:
    if OBSTACLE:
        stand_ins.add_menu_entry(MANIFEST["menu_text"], OBSTACLE)
    else:
        import_module("melo_pymol").__init_plugin__(app)


OBSTACLE = _obstacle()
if OBSTACLE:
    print(f" {OBSTACLE}")
    stand_ins.add_commands(MANIFEST["commands"], OBSTACLE)
else:
    # Last, so that an installed MELO is used whole and never mixed with this copy.
    sys.path.append(str(HERE / "lib"))
    import_module("melo_pymol")
