"""Builds the bundle, installs it into a clean profile and starts the ChimeraX that CHIMERAX names."""

import atexit
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from tests import models, reference
from tests.gui import SERVER, Driven, virtual_display

PATIENCE = 600  # seconds; only a hang takes this long

# What every piece of code that a test sends to ChimeraX can use.
PRELUDE = """
import numpy as np
from chimerax.atomic import all_structures, selected_residues
from chimerax.color_key.model import get_model
from chimerax.core.commands import AtomSpecArg, run
from chimerax.core.errors import UserError

def atoms(spec):
    return AtomSpecArg.parse(spec, session)[0].evaluate(session).atoms

def names(residues):
    return sorted(f"{r.structure.id_string}/{r.chain_id}:{r.number}{r.insertion_code}" for r in residues)

def ribbon(spec):
    return sorted({"%02x%02x%02x" % tuple(rgba[:3]) for rgba in atoms(spec).unique_residues.ribbon_colors})

def models_named(name):
    return [model for model in session.models.list() if model.name == name]

def key_labels():
    return next(([key.legend.title, *key.legend.labels] for key in models_named("MELO key")), None)

def plain_key_labels():
    key = get_model(session, create=False)
    return key and [label for _, label in key.rgbas_and_labels]

def drawn():
    "What ChimeraX does before each frame."
    session.triggers.activate_trigger("graphics update", session.update_loop)

def shown():
    return session.melo.controller.session.shown

def scene():
    "All that a command might change."
    return {
        "colors": [
            hash((s.atoms.colors.tobytes(), s.residues.ribbon_colors.tobytes(), s.residues.ring_colors.tobytes()))
            for s in all_structures(session)
        ],
        "styles": [
            hash((s.atoms.displays.tobytes(), s.atoms.draw_modes.tobytes(), s.residues.ribbon_displays.tobytes()))
            for s in all_structures(session)
        ],
        "places": [(s.atoms.scene_coords[::400] + 0.0005).round(2).tolist() for s in all_structures(session)],
        "attributes": [
            hash(tuple(getattr(r, "melo_sps", None) for r in s.residues)) for s in all_structures(session)
        ],
        "models": sorted(model.name for model in session.models.list()),
        "key": key_labels(),
    }

def refusal(command):
    try:
        run(session, command)
    except UserError as error:
        return str(error)
"""


@cache
def scratch():
    folder = tempfile.mkdtemp(prefix="melo-chimerax-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def build_wheel(project, folder):
    command = [sys.executable, "-m", "build", "--wheel", "--outdir", folder, project / "chimerax_bundle"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    (wheel,) = folder.iterdir()
    return wheel


@cache
def wheel():
    return build_wheel(reference.ROOT, scratch() / "dist")


def program():
    if not os.environ.get("CHIMERAX"):
        pytest.skip("set CHIMERAX to a ChimeraX program to run this test")
    return os.environ["CHIMERAX"]


def profile(name):
    """The environment of a user who has never run ChimeraX."""
    home = scratch() / name
    home.mkdir(exist_ok=True)
    return {"HOME": str(home)} | {f"XDG_{part.upper()}_HOME": str(home / part) for part in ("config", "data", "cache")}


def without_window(environment, *arguments, mode="--nogui"):
    done = subprocess.run(
        [program(), mode, "--exit", *map(str, arguments)],
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    output = done.stdout + done.stderr
    assert done.returncode == 0 and "Traceback" not in output, output[-3000:]
    return output


@cache
def installed():
    """A profile in which the wheel was installed as the manual says."""
    program()
    environment = profile("with_melo")
    output = without_window(environment, "--cmd", f'toolshed install "{wheel()}"')
    assert "Installed ChimeraX-MELO" in output, output
    return environment


def run_script(environment, folder, code, mode="--nogui"):
    """Run Python without a window; gives what it leaves in `answer`, and the output."""
    script, answer = folder / "script.py", folder / "answer.json"
    answer.unlink(missing_ok=True)
    script.write_text(f"{PRELUDE}\n{code}\nimport json\nopen({str(answer)!r}, 'w').write(json.dumps(answer))\n")
    output = without_window(environment, script, mode=mode)
    assert answer.exists(), output
    return json.loads(answer.read_text()), output


def unpacked(name):
    """A reference entry as a plain file, since ChimeraX refuses .cif.gz."""
    source = reference.structure(name)
    path = scratch() / source.stem
    path.write_bytes(gzip.decompress(source.read_bytes()))
    return path


def written(path, atoms):
    path.write_text(models.pdb_text(atoms))
    return path


def ensemble_file(folder):
    """Adenylate kinase open, closed, and open again in another place."""
    states = [models.adk(), models.adk("closed"), models.moved(models.adk(), turn=(0, 0, 60), shift=(20, 0, 0))]
    blocks = ([f"MODEL     {n:4}", *models.pdb_lines(atoms), "ENDMDL"] for n, atoms in enumerate(states, start=1))
    path = folder / "ensemble.pdb"
    path.write_text("".join(f"{line}\n" for block in blocks for line in block))
    return path


class ChimeraX(Driven):
    def run(self, *commands):
        for command in commands:
            self(f"run(session, {command!r}); None")

    def open(self, *paths):
        self.run(*(f'open "{path}"' for path in paths))

    def start_afresh(self):
        self.run("close session", "set bgColor black", "graphics silhouettes false", "camera mono")
        self("log.clear(); problems.clear()")

    def settle(self):
        """Wait until the window has been laid out and drawn."""
        for _ in range(3):
            self("session.update_loop.draw_new_frame(); window.repaint()")

    def press_toolbar_button(self):
        self(FIND_THE_BUTTON)
        self.wait_for("len(buttons()) == 1 and not buttons()[0].icon().isNull()")
        self.settle()
        self.click(self("on_screen(buttons()[0])"))

    @property
    def log(self):
        return self("log.page_source")


FIND_THE_BUTTON = """
from chimerax.toolbar.tool import get_toolbar_singleton
from qtpy.QtWidgets import QToolButton

toolbar = get_toolbar_singleton(session).ttb
toolbar.show_tab("Molecule Display")
buttons = lambda: [each for each in toolbar.findChildren(QToolButton) if each.text() == "MELO" and each.isVisible()]
"""

WATCH_THE_LOG = """
from chimerax.core.logger import HtmlLog
from chimerax.log.cmd import get_singleton
window, log, problems = session.ui.main_window, get_singleton(session), []

class Watcher(HtmlLog):
    def log(self, level, text, image_info, is_html):
        if level >= self.LEVEL_ERROR:
            problems.append(text)
        return level >= self.LEVEL_ERROR  # and no dialog blocks the window

    def status(self, *details):
        return False

watcher = Watcher()
session.logger.add_log(watcher)
"""


@contextmanager
def running_chimerax(folder, *arguments, size="1600x1000"):
    environment = installed()
    # The mailbox has no session of its own, so it gets ChimeraX's as a builtin.
    (folder / "start.py").write_text(
        f"import builtins, runpy\nbuiltins.session = session\nrunpy.run_path({str(SERVER)!r})"
    )
    with virtual_display(size) as display:
        viewer = ChimeraX([program(), *arguments, "start.py"], display, folder, **environment)
        try:
            viewer(PRELUDE + WATCH_THE_LOG)
            yield viewer
        finally:
            viewer.close()
