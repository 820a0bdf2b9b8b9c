"""CPU time and memory of a piece of work, a measurement beside that of a peer, and the programs to measure against."""

import gc
import multiprocessing
import os
import re
import subprocess
import sys
import time
import venv
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from melo_core.pairing import sequences


@dataclass(frozen=True)
class Row:
    """A line of a table of times."""

    work: str
    ours: str
    peer: str = ""
    result: str = ""


def faster(work: str, ours: float, peer: str, theirs: float) -> Row:
    """A row for two times in seconds, of which ours should be the shorter."""
    return Row(work, duration(ours), f"{peer} {duration(theirs)}", f"{theirs / ours:.1f}× faster")


def as_long(work: str, ours: float, peer: str, theirs: float) -> Row:
    """A row for two times in seconds, where the peer does less."""
    return Row(work, duration(ours), f"{peer} {duration(theirs)}", f"{ours / theirs:.2f}× as long")


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{1000 * seconds:.{1 if seconds < 0.01 else 0}f} ms"


def seconds_of(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """CPU time, by default. Only alignments outlive a Protein, so work on fresh ones reuses no result."""
    sequences.forget()
    gc.collect()
    start = clock()
    work()
    return clock() - start


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """What the function returns in a process of its own, whose peak memory is then that of this work."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_megabytes() -> float:
    """Of this process. ru_maxrss would include the peak of the one that started it."""
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def python_with(name: str, *requirements: str) -> Path:
    """The Python of a cached environment for an outside program, which pip fills at first use."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "melo-benchmarks" / name
    python, receipt, wanted = folder / "bin" / "python", folder / "installed.txt", "\n".join(requirements)
    if not (python.exists() and receipt.exists() and receipt.read_text() == wanted):
        print(f"Installing {', '.join(requirements)} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        subprocess.run([python, "-Im", "pip", "install", "--quiet", *requirements], check=True, stdout=sys.stderr)
        receipt.write_text(wanted)
    return python
