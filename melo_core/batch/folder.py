"""Finds the file that a name in a list of pairs stands for."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from ..errors import MeloError
from ..paths import structure_name
from .pair_list import Listed
from .pairs import Side, Sides
from .sources import Source, structure_files

PREFERRED_SUFFIXES = (".cif", ".cif.gz", ".mmcif", ".mmcif.gz", ".pdb", ".pdb.gz", ".ent", ".ent.gz")
_ARCHIVE_NAME = re.compile(r"pdb(\w{4})\.ent(\.gz)?", re.IGNORECASE)  # as in the wwPDB's own folders
_SPREADSHEET_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")


class StructureFolder:
    """Names match with or without extension, and in any letter case."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        if not path.is_dir():
            raise MeloError(f"There is no folder {path}; give --structures the folder that holds the files.")
        self._path, self._warn = path, warn
        self._index = cache(_index)
        self._has_warned = False

    def sides(self, rows: Iterable[Listed]) -> Iterator[tuple[Side, Side]]:
        sides = Sides()

        @cache
        def side(name: str, chains: tuple[str, ...]) -> Side:
            try:
                return sides.of(name, Source(self.find(name)), chains)
            except MeloError as error:
                return Side(name, chains, error=str(error))

        for row in rows:
            if row.error:
                yield Side(row.a, row.chains_a, error=row.error), Side(row.b, row.chains_b)
            else:
                yield side(row.a, row.chains_a), side(row.b, row.chains_b)

    def find(self, name: str) -> Path:
        # A result table, which serves as a list too, has an apostrophe before a name such as =x.
        for spelling in dict.fromkeys([name, name.removeprefix("'"), name.replace("\\", "/")]):
            wanted = self._path / spelling
            if matches := self._index(wanted.parent).get(_folded(wanted.name)):
                return self._choose(wanted.name, matches)
            if os.path.isfile(wanted):  # noqa: PTH113 - unlike Path's, it never raises for an impossible name
                return wanted
        hint = " A spreadsheet may have turned the name into a number." if _SPREADSHEET_NUMBER.fullmatch(name) else ""
        raise MeloError(f"The structure folder has no PDB or mmCIF file named {name}.{hint}")

    def _choose(self, name: str, matches: list[Path]) -> Path:
        for is_closer in (lambda file: file.name == name, lambda file: name in _names_of(file)):
            matches = list(filter(is_closer, matches)) or matches
        listed = " and ".join(file.name for file in matches)
        if len({structure_name(file) for file in matches}) > 1:
            raise MeloError(f"The name {name} fits {listed}; write the whole file name in the list.")
        chosen = min(matches, key=_preference)
        if len(matches) > 1 and not self._has_warned:
            self._has_warned = True
            self._warn(f"{name} fits {listed}; using {chosen.name}. Columns file_a and file_b show each such choice.")
        return chosen


def _index(folder: Path) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for file in structure_files(folder) if os.path.isdir(folder) else []:  # noqa: PTH112
        for name in {_folded(name) for name in _names_of(file)}:
            index[name].append(file)
    return index


def _names_of(file: Path) -> list[str]:
    archived = _ARCHIVE_NAME.fullmatch(file.name)
    return [file.name, file.name.removesuffix(".gz"), structure_name(file), *([archived[1]] if archived else [])]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _preference(file: Path) -> int:
    ranks = (rank for rank, suffix in enumerate(PREFERRED_SUFFIXES) if file.name.lower().endswith(suffix))
    return next(ranks, len(PREFERRED_SUFFIXES))
