"""Pairs residues by TM-align, where sequences say too little.

TM-align (Zhang and Skolnick 2005) comes from tmtools, which is under the GPL and not installed everywhere.
"""

import importlib.util
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np

from ..base import progress
from ..base.errors import MeloError
from ..structure import Chain
from .alignment import Alignment

SAME_FOLD = 0.5  # TM-score (Xu and Zhang 2010)
SHORTEST_FOLD = 30  # residues; any two helices reach that TM-score
SHORTEST_CHAIN = 6  # TM-align refuses or mishandles fewer residues
LONGEST_CHAIN = 4000  # residues, as the geometric mean of two chains; TM-align then takes a minute and 0.3 GB
BRIEF = 200  # residues, likewise; up to here TM-align returns within a tenth of a second
POLL = 0.1  # s between chances to cancel

_WORKER = """
import pickle, sys
sys.path[:], arguments = pickle.load(sys.stdin.buffer)
import numpy, tmtools
found = tmtools.tm_align(numpy.array(arguments[0]), numpy.array(arguments[1]), *arguments[2:])
pickle.dump((found.seqxA, found.seqyA, found.tm_norm_chain1, found.tm_norm_chain2), sys.stdout.buffer)
"""


def can_align_structures(a: Chain, b: Chain) -> bool:
    """Whether TM-align is installed and takes chains of these lengths; for uses that can do without it."""
    return len(a) * len(b) <= LONGEST_CHAIN**2 and _is_installed()


def may_share_fold(a: Chain, b: Chain) -> bool:
    """Whether the lengths allow a TM-score that means one fold."""
    return min(len(a), len(b)) >= max(SHORTEST_FOLD, max(len(a), len(b)) / 2)


def align_structures(a: Chain, b: Chain, related: bool = False) -> Alignment:
    """All of TM-align's pairs, close or not. The score is the mean of its two TM-scores."""
    if min(len(a), len(b)) < SHORTEST_CHAIN:
        return Alignment(np.zeros(0, int), np.zeros(0, int), related=related, method="structure")
    if not _is_installed():
        raise MeloError(
            f"Chains {a.name} and {b.name} are to be aligned by structure, which needs the package tmtools; "
            "install it (pip install tmtools), or set align to sequence."
        )
    if len(a) * len(b) > LONGEST_CHAIN**2:
        raise MeloError(
            f"Chains of {len(a):,} and {len(b):,} residues are too long to align by structure "
            f"(the limit is {LONGEST_CHAIN:,} each); select the domains to compare."
        )
    text = f"Aligning chains {a.name} and {b.name} by structure"
    progress.step(text)
    # tmtools holds the interpreter's lock, which would freeze the window while a panel's thread works.
    is_in_background = threading.current_thread() is not threading.main_thread()
    found = _in_subprocess(a, b, text) if is_in_background and len(a) * len(b) > BRIEF**2 else None
    gapped_a, gapped_b, score_a, score_b = found or _in_process(a, b)
    in_a, in_b = (np.array(list(gapped)) != "-" for gapped in (gapped_a, gapped_b))
    rows_a, rows_b = ((np.cumsum(present) - 1)[in_a & in_b] for present in (in_a, in_b))
    return Alignment(rows_a, rows_b, 1.0, (score_a + score_b) / 2, related, method="structure")


def _is_installed() -> bool:
    return importlib.util.find_spec("tmtools") is not None


def _in_process(a: Chain, b: Chain) -> tuple[str, str, float, float]:
    from tmtools import tm_align

    found = tm_align(np.ascontiguousarray(a.ca), np.ascontiguousarray(b.ca), a.sequence, b.sequence)
    return found.seqxA, found.seqyA, found.tm_norm_chain1, found.tm_norm_chain2


def _in_subprocess(a: Chain, b: Chain, text: str) -> tuple[str, str, float, float] | None:
    """TM-align in a process that cancelling ends; None where the host has no interpreter that can run it."""
    if not (python := _interpreter()):
        return None
    request = pickle.dumps(
        ([str(Path(entry).absolute()) for entry in sys.path], (a.ca.tolist(), b.ca.tolist(), a.sequence, b.sequence))
    )
    flags = ["-I"] if sys.flags.isolated else []
    with (
        subprocess.Popen(
            [python, *flags, "-c", _WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=python.parent,  # the current folder comes first on the path, and may hold a user's pickle.py
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        reply = pool.submit(process.communicate, request)
        try:
            while not wait([reply], POLL).done:
                progress.step(text)
        finally:
            process.kill()
    return pickle.loads(reply.result()[0]) if process.returncode == 0 else None


def _interpreter() -> Path | None:
    """A plain Python of this version. In PyMOL and ChimeraX, `sys.executable` may be the viewer itself."""
    own = Path(sys.executable or "")
    folders = [
        own.parent,
        *(Path(prefix, sub) for prefix in (sys.exec_prefix, sys.base_exec_prefix) for sub in ("bin", "")),
    ]
    names = ("python{}.{}".format(*sys.version_info), "python.exe")
    candidates = [folder / name for folder in folders for name in names]
    if own.name.lower().startswith("python"):
        candidates.insert(0, own)
    return next((path for path in candidates if path.is_absolute() and path.is_file()), None)
