"""Finds the structures that files and folders hold, and gives each a name of its own."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..errors import MeloError
from ..paths import is_structure_file, structure_name
from ..structure import Protein
from ..structure.files import StructureFile


@dataclass(frozen=True)
class Source:
    """One model of one file."""

    path: Path
    model: int = 1


class Reader:
    """Reads sources, and parses a file once for all the models that are asked for in a row."""

    def __init__(self) -> None:
        self.open = lru_cache(maxsize=2)(StructureFile.open)  # a pair may alternate between two ensembles

    def read(self, source: Source) -> Protein:
        return self.open(source.path).protein(model=source.model)

    def model_count(self, path: Path) -> int:
        try:
            return self.open(path).model_count
        except MeloError:
            return 1  # whoever reads that model reports the error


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
