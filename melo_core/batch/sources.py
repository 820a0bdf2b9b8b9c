"""What a job reads: the structures in files and folders, their names, and digests of their content."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..base.errors import MeloError
from ..base.lazy import lazy
from ..structure import Protein
from ..structure.files import StructureFile
from ..structure.members import named_files

BLOCK_BYTES = 2**20  # read at a time for a digest


@dataclass(frozen=True)
class Source:
    """One model of one file, counted from 1; or None for what `read` takes by default."""

    path: Path
    model: int | None = None


@dataclass(frozen=True)
class Input:
    """One structure of a pair, or the reason why there is none."""

    name: str
    chains: tuple[str, ...] = ()  # empty for all
    source: Source | None = None
    content: str = ""  # the file's digest
    error: str = ""

    @lazy
    def fingerprint(self) -> str:
        # Without the path, so that a job still resumes after its folder has moved.
        model = 0
        if self.source:
            model = self.source.model or 1
        return digest(self.name, *self.chains, str(model), self.content, self.error)

    @lazy
    def file_name(self) -> str:
        return self.source.path.name if self.source else ""

    @lazy
    def cache_key(self) -> str:
        """The same for every choice of chains."""
        return digest(repr(self.source), self.content)


class Pair(NamedTuple):
    """Two inputs, and their place in the list, from 1."""

    number: int
    a: Input
    b: Input

    @property
    def fingerprint(self) -> str:
        """A digest of all the input that decides the pair's row."""
        return "h" + digest(self.a.fingerprint, self.b.fingerprint)  # the letter keeps it from reading as a number


class Inputs:
    """Makes the inputs of one job, and takes each file's digest once."""

    def __init__(self) -> None:
        self._digests: dict[Path, str] = {}

    def of(self, name: str, source: Source, chains: tuple[str, ...] = ()) -> Input:
        path = source.path.absolute()  # workers have working directories of their own
        try:
            if path not in self._digests:
                self._digests[path] = file_digest(path)
        except OSError as error:
            return Input(name, chains, error=f"Cannot read {source.path}: {error.strerror}.")
        return Input(name, chains, Source(path, source.model), self._digests[path])


class Reader:
    """Reads sources, and opens a file once for all the models that are asked for in a row."""

    def __init__(self) -> None:
        self.open = lru_cache(maxsize=2)(StructureFile.open)  # a pair may alternate between two ensembles

    def read(self, source: Source) -> Protein:
        return self.open(source.path).protein(model=source.model)

    def model_count(self, path: Path) -> int:
        try:
            return self.open(path).model_count
        except MeloError:
            return 1  # whoever reads that model reports the error


def digest(*texts: str) -> str:
    """Sixteen hexadecimal digits that stand for these texts."""
    return hashlib.blake2b("\0".join(texts).encode("utf-8", "backslashreplace"), digest_size=8).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of the file's bytes."""
    running = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            running.update(block)
    return running.hexdigest()


def find_sources(paths: Iterable[Path], reader: Reader) -> dict[str, Source]:
    """Every model of these files, and of the structure files in these folders, by name."""
    sources = {}
    for name, file in named_files(paths).items():
        count = reader.model_count(file)
        for model in range(1, count + 1):
            label = f"{name} model {model}" if count > 1 else name
            while label in sources:  # a file may itself be called "x model 1"
                label += "'"
            sources[label] = Source(file, model)
    return sources
