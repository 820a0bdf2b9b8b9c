"""Small structures, and a probe that watches and disturbs real workers."""

import os
from pathlib import Path

from melo_core.batch import tasks
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from tests.cli.support import atoms

SHORT = 30  # residues

# Runs at the start of every Python process, workers included. It logs the costly steps, holds up the pairs of a
# structure named "gate" while the file "closed" exists, and dies on a structure named "deadly". While the file
# "no_start" exists, no local worker starts.
PROBE = """
import os, pathlib, sys, time
here = pathlib.Path(__file__).parent
if (here / "no_start").exists() and "popen_loky" in " ".join(sys.orig_argv):
    os._exit(9)
if "resource_tracker" not in " ".join(sys.orig_argv) and "scheduler" not in sys.orig_argv:
    from melo_core.analysis import conformers
    from melo_core.batch import scoring, sources
    from melo_core.dssp.table import DsspLayout

    def log(*words):
        with (here / "log").open("a") as stream:
            stream.write(" ".join(map(str, [*words, os.getpid()])) + "\\n")

    def watch(module, name, before):
        real = getattr(module, name)
        setattr(module, name, lambda first, *rest, **named: before(first) or real(first, *rest, **named))

    def before_pair(a):
        log("pair", os.environ.get("OPENBLAS_NUM_THREADS"))
        if a.name == "deadly":
            log("died", a.name)
            os._exit(9)
        if a.name == "gate" and (here / "closed").exists():
            log("waiting", a.name)
            while (here / "closed").exists():
                time.sleep(0.01)

    watch(sources.Reader, "read", lambda reader: log("read", "-"))
    watch(DsspLayout, "of", lambda protein: log("described", protein.name))
    watch(scoring, "analyse", before_pair)
    watch(conformers, "_alignment", lambda chain: before_pair(chain.protein))
"""


class InProcess:
    """Stands in for the local workers."""

    def __init__(self, jobs=None):
        self.tasks = []
        self.submit, self.close = self.tasks.append, tasks.release_structures

    def capacity(self):
        return 1

    def collect(self):
        task = self.tasks.pop()
        return task, tasks.run_task(task)


class Probe:
    def __init__(self, folder):
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(PROBE)
        self.log, self.gate = folder / "log", folder / "closed"
        self.log.touch()
        self.env = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parents[2])])}

    def events(self, kind):
        """The subject and the process of each event of this kind."""
        lines = [line.split() for line in self.log.read_text().splitlines(keepends=True) if line.endswith("\n")]
        return [(subject, int(pid)) for found, subject, pid in lines if found == kind]


def short_structures(folder, *copies_of_open):
    """A folder with the first residues of adenylate kinase, as open.pdb and closed.pdb."""
    folder.mkdir(parents=True, exist_ok=True)
    for file, names in ((ADK_OPEN, ["open", *copies_of_open]), (ADK_CLOSED, ["closed"])):
        lines = [line for line in atoms(file).splitlines(keepends=True) if int(line[22:26]) <= SHORT]
        for name in names:
            (folder / f"{name}.pdb").write_text("".join(lines) + "END\n")
    return folder
