"""Helpers that the tests of the command line share."""

import csv
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

from melo_core.cli import main
from melo_core.examples import ADK_CLOSED, ADK_OPEN

PATIENCE = 120  # seconds before a test gives up on another process


def melo(capsys, *arguments):
    """Run a command in this process: its exit status, output and errors."""
    status = main([str(argument) for argument in arguments])
    return status, *capsys.readouterr()


@contextmanager
def started(*arguments, module="melo_core", **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(process):
    """Its pipes close only when its workers too have gone, so this fails on an orphan."""
    out, err = process.communicate(timeout=PATIENCE)
    return process.returncode, out, err


def run(*arguments, **options):
    with started(*arguments, **options) as process:
        return finished(process)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def line_count(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def structures(folder, *copies_of_open):
    """A folder with open.pdb and closed.pdb."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(ADK_CLOSED, folder / "closed.pdb")
    for name in ("open", *copies_of_open):
        shutil.copy(ADK_OPEN, folder / f"{name}.pdb")
    return folder


def atoms(path, only=None):
    lines = path.read_text().splitlines(keepends=True)
    return "".join(line for line in lines if line.startswith("ATOM") and only in (None, line[12:16].strip()))


def ensemble(*models):
    return "".join(f"MODEL     {n:4d}\n{text}ENDMDL\n" for n, text in enumerate(models, start=1)) + "END\n"


def batch_arguments(folder, pairs):
    """Write the list, for the structures in folder/structures and a table at folder/results.csv."""
    with (folder / "list.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("protein1", "protein2", "chain1", "chain2"), *pairs])
    return ["batch", folder / "list.csv", "--structures", folder / "structures", "--out", folder / "results.csv"]
