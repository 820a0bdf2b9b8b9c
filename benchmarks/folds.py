"""The fold set in ../shared/folds: Cα domains with SCOP labels, and the MAMMOTH program's results on them."""

import csv
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from melo_core.arrays import Floats

FOLDS = Path(__file__).resolve().parents[2] / "shared" / "folds"


@dataclass(frozen=True, eq=False)
class Domain:
    """One Cα trace. `scop` is class.fold.superfamily.family, or empty where the set gives no label."""

    name: str
    ca: Floats
    residue_names: tuple[str, ...]
    scop: str

    @property
    def fold(self) -> str:
        return ".".join(self.scop.split(".")[:2])

    @property
    def sequence(self) -> str:
        from Bio.SeqUtils import seq1

        return "".join(seq1(name) for name in self.residue_names)


@dataclass(frozen=True)
class Pair:
    """Two domains, and what Turbo MAMMOTH 1.2 gives for them."""

    a: Domain
    b: Domain
    same_fold: bool
    program_matched: int
    program_minus_ln_p: float


@dataclass(frozen=True)
class PaperPair:
    """A row of the MAMMOTH paper's Table 1, and what Turbo MAMMOTH 1.2 gives for it."""

    a: Domain
    b: Domain
    paper_aligned: int
    program_matched: int
    program_minus_ln_p: float


@cache
def domains() -> dict[str, Domain]:
    """Every labelled domain, by name."""
    return _read_archive("domains.tar.xz", {row["domain"]: row["scop"] for row in _rows("labels.tsv")})


@cache
def pairs() -> tuple[Pair, ...]:
    """Pairs of different folds, and pairs of one fold but different families."""
    named = domains()
    return tuple(
        Pair(
            named[row["a"]],
            named[row["b"]],
            row["same_fold"] == "1",
            int(row["matched"]),
            float(row["minus_ln_p"]),
        )
        for row in _rows("pairs.tsv")
    )


@cache
def table1() -> tuple[PaperPair, ...]:
    """The pairs of the paper's Table 1 that the set holds."""
    named = _read_archive("table1.tar.xz", {})
    return tuple(
        PaperPair(
            named[row["a"]],
            named[row["b"]],
            int(row["paper_aligned"]),
            int(row["program_matched"]),
            float(row["program_minus_ln_p"]),
        )
        for row in _rows("table1.tsv")
    )


def _rows(name: str) -> list[dict[str, str]]:
    with (FOLDS / name).open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def _read_archive(name: str, labels: dict[str, str]) -> dict[str, Domain]:
    found = {}
    with tarfile.open(FOLDS / name) as archive:
        for member in archive:
            if (file := archive.extractfile(member)) is not None:
                stem = Path(member.name).stem
                found[stem] = _read_domain(stem, file.read().decode("ascii"), labels.get(stem, ""))
    return found


def _read_domain(name: str, pdb: str, scop: str) -> Domain:
    atoms = [line for line in pdb.splitlines() if line.startswith("ATOM") and line[12:16] == " CA "]
    ca = np.array([[float(line[30:38]), float(line[38:46]), float(line[46:54])] for line in atoms])
    ca.flags.writeable = False  # every caller shares the cached array
    return Domain(name, ca, tuple(line[17:20] for line in atoms), scop)
