"""What a job reads: the structures in files and folders, their names, and digests of their content."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..errors import MeloError
from ..lazy import lazy
from ..paths import is_structure_file, structure_name
from ..structure import Protein
from ..structure.files import StructureFile

BLOCK_BYTES = 2**20


@dataclass(frozen=True)
class Source:
    """One model of one file, counted from 1; or None for what `read` takes by default."""

    path: Path
    model: int | None = None


@dataclass(frozen=True)
class Side:
    """One structure of a pair, or the reason why there is none."""

    name: str
    chains: tuple[str, ...] = ()  # empty for all
    source: Source | None = None
    content: str = ""  # the file's digest
    error: str = ""

    @lazy
    def fingerprint(self) -> str:
        # Without the path, so that a job still resumes after its folder has moved.
        model = (self.source.model or 1) if self.source else 0
        return digest(self.name, *self.chains, str(model), self.content, self.error)


@dataclass(frozen=True)
class Pair:
    """Two sides, and their place in the list, from 1."""

    number: int
    a: Side
    b: Side

    @property
    def fingerprint(self) -> str:
        """A digest of all the input that decides the pair's row."""
        return "h" + digest(self.a.fingerprint, self.b.fingerprint)  # the letter keeps it from reading as a number


class Sides:
    """Makes the sides of one job, and takes each file's digest once."""

    def __init__(self) -> None:
        self._digests: dict[Path, str] = {}

    def of(self, name: str, source: Source, chains: tuple[str, ...] = ()) -> Side:
        path = source.path.absolute()  # workers have working directories of their own
        try:
            if path not in self._digests:
                self._digests[path] = file_digest(path)
        except OSError as error:
            return Side(name, chains, error=f"Cannot read {source.path}: {error.strerror}.")
        return Side(name, chains, Source(path, source.model), self._digests[path])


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
    files = list({os.path.realpath(file): file for file in _expanded(paths)}.values())
    sources = {}
    for name, file in zip(_distinct_names(files), files, strict=True):
        count = reader.model_count(file)
        for model in range(1, count + 1):
            label = f"{name} model {model}" if count > 1 else name
            while label in sources:  # a file may itself be called "x model 1"
                label += "'"
            sources[label] = Source(file, model)
    return sources


def structure_files(folder: Path) -> list[Path]:
    """Those directly in `folder`. Hidden ones, such as macOS's ._ companions, are no structures."""
    files = (path for path in folder.iterdir() if is_structure_file(path) and not path.name.startswith("."))
    return sorted(path for path in files if not path.is_dir())


def printable(text: str) -> str:
    """A file name may hold bytes that are no text, which tables and figures cannot take."""
    return text.encode("utf-8", "replace").decode()


def _expanded(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        files = structure_files(path) if path.is_dir() else [path]
        if not files:
            raise MeloError(f"The folder {path} holds no PDB or mmCIF file.")
        yield from files


def _distinct_names(files: Sequence[Path]) -> list[str]:
    """The bare name where that is unique; else with as many folders, and the extension, as it takes."""
    choices = [_names_for(file) for file in files]
    uses = Counter(name for names in choices for name in set(names))
    return [next((name for name in names if uses[name] == 1), names[-1]) for names in choices]


def _names_for(file: Path) -> list[str]:
    folders = Path(os.path.normpath(file.absolute())).parts[:-1]
    return [
        printable(Path(*folders[len(folders) - depth :], last).as_posix())
        for depth in range(len(folders) + 1)
        for last in (structure_name(file), file.name)
    ]
