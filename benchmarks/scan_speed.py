"""`melo scan` on the reference archive, and on one of the MELO paper's size that is simulated from it.

Like the paper's, the simulated archive has one chain in each file. It repeats the reference archive under other
sequences, and each two repeats are point mutants of each other, which gives the paper's number of pairs.
"""

import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np

from melo_core.structure.names import STANDARD_NAMES

from .batch_speed import JOBS, metered
from .scoring_speed import Files, run_melopro
from .shared import folder_of
from .timing import Row

PAPERS_STRUCTURES = 38_128
KEPT_NAMES = (b"GLY", b"PRO")  # whose backbones are their own


def single_chains() -> list[list[bytes]]:
    """The lines of each protein chain of the reference archive, with its header and ligands."""
    chains = []
    for file in sorted(folder_of("archive/entries").iterdir()):
        lines = file.read_bytes().splitlines(keepends=True)
        header = [line for line in lines if line.startswith((b"TITLE", b"COMPND", b"EXPDTA", b"REMARK   2", b"CRYST1"))]
        for label in dict.fromkeys(line[21] for line in lines if line.startswith(b"ATOM") and line[12:16] == b" CA "):
            chains.append(
                header + [line for line in lines if line.startswith((b"ATOM", b"HETATM")) and line[21] == label]
            )
    return chains


def simulated(chains: list[list[bytes]]) -> Iterator[bytes]:
    names = [name.encode() for name in sorted(set(STANDARD_NAMES.values())) if name.encode() not in KEPT_NAMES]
    random = np.random.default_rng(0)
    for _ in count():
        other = dict(zip(names, (names[k] for k in random.permutation(len(names))), strict=True))
        for lines in chains:
            renamed = [
                line[:17] + other.get(line[17:20], line[17:20]) + line[20:] if line[0] == ord("A") else line
                for line in lines
            ]
            atoms = [line for line in renamed if line.startswith(b"ATOM")]
            residue = atoms[random.integers(len(atoms))][21:27]
            yield b"".join(renamed)
            yield b"".join(
                line[:17] + b"ALA" + line[20:] if line[0] == ord("A") and line[21:27] == residue else line
                for line in renamed
            )


def _scanned(work: str, archive: Path, out: Path, melopro_seconds: float) -> Row:
    cost = metered("scan", archive, "--out", out, "--jobs", JOBS)
    with (out / "pairs.csv").open("rb") as table:
        pairs = sum(1 for _ in table) - 1
    theirs, memory = pairs * melopro_seconds / JOBS, cost["own_mb"] + JOBS * cost["worker_mb"]
    wait = f"{cost['seconds']:.0f} s" if cost["seconds"] < 300 else f"{cost['seconds'] / 60:.0f} min"
    return Row(
        f"{work}, {pairs:,} pairs",
        f"{wait}, {memory / 1024:.1f} GB",
        f"melopro {theirs / 3600:.0f} h",
        f"{theirs / cost['seconds']:,.0f}× faster",
    )


def measure(melopro: Path, is_whole: bool) -> list[Row]:
    """The reference archive and a tenth of the simulated one; or the whole of that."""
    entries, size = folder_of("archive/entries"), PAPERS_STRUCTURES // (1 if is_whole else 10)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for entry in ("1l63", "107l"):
            (folder / f"{entry}.pdb").write_bytes((entries / f"{entry}.pdb").read_bytes())
        theirs = min(run_melopro(melopro, Files(folder / "1l63.pdb", folder / "107l.pdb", "A")) for _ in range(3))
        for number, text in enumerate(islice(simulated(single_chains()), size)):
            (folder / "archive" / str(number // 1000)).mkdir(parents=True, exist_ok=True)
            (folder / "archive" / str(number // 1000) / f"s{number}.pdb").write_bytes(text)
        rows = (
            [] if is_whole else [_scanned(f"{len(list(entries.iterdir()))} entries", entries, folder / "real", theirs)]
        )
        return [*rows, _scanned(f"{size:,} simulated structures", folder / "archive", folder / "scan", theirs)]
