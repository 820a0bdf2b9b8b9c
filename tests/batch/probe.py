"""Watches and disturbs real workers."""

import os
from pathlib import Path

# Runs at the start of every Python process, workers included. It logs the costly steps, holds up the pairs of a
# structure named "gate" while the file "closed" exists, and dies on a structure named "deadly". While the file
# "no_start" exists, no local worker starts.
PROBE = """
import os, pathlib, sys, time
if "resource_tracker" not in " ".join(sys.orig_argv):
    from melo_core.batch import scoring, sources
    from melo_core.dssp.table import DsspLayout

    here = pathlib.Path(__file__).parent

    def log(*words):
        with (here / "log").open("a") as stream:
            stream.write(" ".join(map(str, [*words, os.getpid()])) + "\\n")

    def watch(module, name, before):
        real = getattr(module, name)
        setattr(module, name, lambda first, *rest, **named: before(first) or real(first, *rest, **named))

    if (here / "no_start").exists() and "loky" in " ".join(sys.orig_argv):
        os._exit(9)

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
"""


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
