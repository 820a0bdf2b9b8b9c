"""The reference data in ../shared: structures, pairs with melopro's scores, labelled changes, and the fold set."""

import csv
import tarfile
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from melo_core import Comparison, MeloError, Protein, compare, read
from melo_core.base.arrays import Floats
from melo_core.base.paths import structure_name

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def structure(name: str) -> Path:
    """The path of an entry: "4ake" stands for structures/4ake.pdb.gz, and a name with a folder for itself."""
    return SHARED / name if "/" in name else SHARED / "structures" / (name if "." in name else f"{name}.pdb.gz")


@cache
def protein(name: str, chains: str | None = None) -> Protein:
    """A reference entry; `chains` is written "A,B"."""
    return read(structure(name), chains=chains)


def table(name: str) -> list[dict[str, str]]:
    with (SHARED / name).open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


@cache
def _unpacked(name: str) -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory()
    with tarfile.open(SHARED / f"{name}.tar.xz") as packed:
        packed.extractall(folder.name, filter="data")
    return folder


def folder_of(name: str) -> Path:
    """The files of an archive such as "stories/fragments"."""
    return Path(_unpacked(name).name)


@cache
def archive() -> dict[str, Protein]:
    """The entries of archive/ that can be read, by name."""
    entries = {}
    for file in sorted(folder_of("archive/entries").iterdir()):
        with suppress(MeloError):
            entries[file.stem] = read(file)
    return entries


def changes_file(name: str) -> Path:
    """The file of a structure that the tables in changes/ name."""
    return folder_of("changes/structures") / f"{name}.pdb"


def story_file(name: str) -> Path:
    """The same for stories/."""
    return folder_of("stories/structures") / f"{name}.pdb"


@cache
def story_comparison(a: str, b: str) -> Comparison:
    return compare(read(story_file(a)), read(story_file(b)))


@cache
def labelled_states() -> dict[str, list[tuple[str, Protein, str]]]:
    """By their protein: the name, the structure and the labelled state of each member."""
    groups: dict[str, list[tuple[str, Protein, str]]] = {}
    for name, file_of in (("stories/states.tsv", story_file), ("changes/states.tsv", changes_file)):
        for row in table(name):
            groups.setdefault(row["group"], []).append(
                (row["structure"], read(file_of(row["structure"])), row["state"])
            )
    return groups


@cache
def changes_protein(name: str) -> Protein:
    return read(changes_file(name))


@cache
def changes_comparison(a: str, b: str) -> Comparison:
    """Two of those structures, compared with no options."""
    return compare(changes_protein(a), changes_protein(b))


@dataclass(frozen=True)
class ReferencePair:
    """A row of reference/scores.tsv: two structures, and melopro's scores for them."""

    a: Path
    b: Path
    chains_a: str  # as in "A,B"
    chains_b: str
    pairs: int
    vss: float
    sps: float
    sps_unrounded: float

    @property
    def name(self) -> str:
        chains = dict.fromkeys(side.replace(",", "+") for side in (self.chains_a, self.chains_b))
        return f"{structure_name(self.a)}/{structure_name(self.b)} {'/'.join(chains)}"

    def compare(self) -> Comparison:
        """Read both files afresh. Like melopro, count every chain of a file as context."""
        return compare(read(self.a, self.chains_a), read(self.b, self.chains_b), context="object")


def reference_pairs() -> dict[str, ReferencePair]:
    """Every row, by its name."""
    pairs = (
        ReferencePair(
            structure(row["a"]),
            structure(row["b"]),
            row["chains_a"],
            row["chains_b"],
            int(row["pairs"]),
            float(row["vss"]),
            float(row["sps"]),
            float(row["sps_unrounded"]),
        )
        for row in table("reference/scores.tsv")
    )
    return {pair.name: pair for pair in pairs}


# The fold set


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
class FoldPair:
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
    return _read_archive("domains.tar.xz", {row["domain"]: row["scop"] for row in table("folds/labels.tsv")})


@cache
def fold_pairs() -> tuple[FoldPair, ...]:
    """Pairs of different folds, and pairs of one fold but different families."""
    named = domains()
    return tuple(
        FoldPair(
            named[row["a"]],
            named[row["b"]],
            row["same_fold"] == "1",
            int(row["matched"]),
            float(row["minus_ln_p"]),
        )
        for row in table("folds/pairs.tsv")
    )


@cache
def paper_pairs() -> tuple[PaperPair, ...]:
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
        for row in table("folds/table1.tsv")
    )


def _read_archive(name: str, labels: dict[str, str]) -> dict[str, Domain]:
    found = {}
    with tarfile.open(SHARED / "folds" / name) as packed:
        for member in packed:
            if (file := packed.extractfile(member)) is not None:
                stem = Path(member.name).stem
                found[stem] = _read_domain(stem, file.read().decode("ascii"), labels.get(stem, ""))
    return found


def _read_domain(name: str, pdb: str, scop: str) -> Domain:
    atoms = [line for line in pdb.splitlines() if line.startswith("ATOM") and line[12:16] == " CA "]
    ca = np.array([[float(line[30:38]), float(line[38:46]), float(line[46:54])] for line in atoms])
    ca.flags.writeable = False  # every caller shares the cached array
    return Domain(name, ca, tuple(line[17:20] for line in atoms), scop)
