"""What a job is made of: pairs of sides, each with a fingerprint of everything that decides its row."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ..lazy import lazy
from .sources import Source

BLOCK_BYTES = 2**20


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
        model = self.source.model if self.source else 0
        return digest(self.name, *self.chains, str(model), self.content, self.error)


@dataclass(frozen=True)
class Pair:
    number: int  # its place in the list, from 1
    a: Side
    b: Side

    @property
    def fingerprint(self) -> str:
        return "h" + digest(self.a.fingerprint, self.b.fingerprint)  # the letter keeps it from reading as a number


class Sides:
    """Makes the sides of one job, and takes each file's digest once."""

    def __init__(self) -> None:
        self._digests: dict[Path, str] = {}

    def of(self, name: str, source: Source, chains: tuple[str, ...] = ()) -> Side:
        path = source.path.absolute()  # workers have working directories of their own
        try:
            if path not in self._digests:
                self._digests[path] = _file_digest(path)
        except OSError as error:
            return Side(name, chains, error=f"Cannot read {source.path}: {error.strerror}.")
        return Side(name, chains, Source(path, source.model), self._digests[path])


def digest(*texts: str) -> str:
    return hashlib.blake2b("\0".join(texts).encode("utf-8", "backslashreplace"), digest_size=8).hexdigest()


def _file_digest(path: Path) -> str:
    running = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            running.update(block)
    return running.hexdigest()
