"""Drives a real viewer under Xvfb: Python goes in through a folder, and clicks come from xdotool."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

PATIENCE = 90  # seconds; only a hang takes this long
SERVER = Path(__file__).with_name("gui_server.py")


@contextmanager
def virtual_display(size="1600x1000"):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("GUI tests need Xvfb and xdotool (Debian: xvfb xdotool)")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


class Driven:
    """A running viewer. `command` must make it run gui_server.py."""

    def __init__(self, command, display, folder, **environment):
        self.folder = Path(folder)
        self._log = self.folder / "viewer.log"
        self._requests = 0
        self._environment = os.environ | {"DISPLAY": display, "MELO_TEST_MAILBOX": str(folder)} | environment
        self._environment.pop("QT_QPA_PLATFORM", None)
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                command, cwd=folder, env=self._environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def __call__(self, code):
        """Run Python on the viewer's GUI thread, and return the value of its last expression."""
        self._requests += 1
        draft, answer = self.folder / "draft", self.folder / f"answer{self._requests}"
        draft.write_text(code, encoding="utf-8")
        draft.rename(self.folder / f"request{self._requests}")
        deadline = time.monotonic() + PATIENCE
        while not answer.exists():
            assert self._process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.005)
        outcome = json.loads(answer.read_text(encoding="utf-8"))
        assert "error" not in outcome, outcome["error"]
        return outcome["value"]

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE / 3
        while not (value := self(condition)):
            assert time.monotonic() < deadline, f"never true: {condition}\n{self.output[-2000:]}"
            time.sleep(0.05)
        return value

    def xdotool(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self._environment, check=True)

    def hover(self, point):
        self.xdotool("mousemove", *point, "sleep", 0.1)

    def click(self, point, button=1):
        self.xdotool("mousemove", *point, "sleep", 0.1, "click", button, "sleep", 0.1)

    def drag(self, start, end, button=1):
        middle = [(a + b) // 2 for a, b in zip(start, end, strict=True)]
        path = [word for point in (middle, end) for word in ("mousemove", *point, "sleep", 0.1)]
        self.xdotool("mousemove", *start, "sleep", 0.1, "mousedown", button, *path, "mouseup", button, "sleep", 0.1)

    def screenshot(self):
        from PIL import ImageGrab

        return ImageGrab.grab(xdisplay=self._environment["DISPLAY"])

    def close(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def running_pymol(folder, *arguments, size="1600x1000", python=sys.executable, **environment):
    """PyMOL with its window, a home folder of its own, and the plugin imported as a start-up file would."""
    pytest.importorskip("pymol", reason="needs pymol-open-source")
    pytest.importorskip("PyQt5", reason="PyMOL's window needs PyQt5")
    (Path(folder) / ".pymolrc.py").write_text("import melo_pymol\n")
    with virtual_display(size) as display:
        command = [python, "-m", "pymol", "-q", str(SERVER), *arguments]
        viewer = Driven(command, display, folder, HOME=str(folder), **environment)
        try:
            viewer("from pymol import cmd, gui; window = gui.get_qtwindow()")
            yield viewer
        finally:
            viewer.close()
