"""Finds the files that a list of pairs names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from ..base.errors import MeloError
from ..base.paths import structure_name
from ..structure.members import structure_files
from .pair_list import Listed
from .sources import Input, Inputs, Source

PREFERRED_SUFFIXES = (".cif", ".cif.gz", ".mmcif", ".mmcif.gz", ".pdb", ".pdb.gz", ".ent", ".ent.gz")

_ARCHIVE_NAME = re.compile(r"pdb(\w{4})\.ent(\.gz)?", re.IGNORECASE)  # as in the wwPDB's own folders
_SPREADSHEET_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")  # what becomes of the entry 1e10


class StructureFolder:
    """Finds the file that a listed name stands for, with or without extension and in any letter case."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        if not path.is_dir():
            raise MeloError(f"There is no folder {path}; give --structures the folder that holds the files.")
        self._path, self._warn = path, warn
        self._index = cache(_index)
        self._has_warned = False

    def inputs(self, rows: Iterable[Listed]) -> Iterator[tuple[Input, Input]]:
        """The two inputs of each row. One whose file cannot be found carries the reason."""
        inputs = Inputs()

        @cache
        def input_of(name: str, chains: tuple[str, ...]) -> Input:
            try:
                return inputs.of(name, Source(self.find(name)), chains)
            except MeloError as error:
                return Input(name, chains, error=str(error))

        for row in rows:
            if row.error:
                yield Input(row.a, row.chains_a, error=row.error), Input(row.b, row.chains_b)
            else:
                yield input_of(row.a, row.chains_a), input_of(row.b, row.chains_b)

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
        exact = [file for file in matches if file.name == name]
        same_case = [file for file in matches if name in _names_of(file)]
        matches = exact or same_case or matches
        listed = " and ".join(file.name for file in matches)
        if len({structure_name(file) for file in matches}) > 1:
            raise MeloError(f"The name {name} fits {listed}; write the whole file name in the list.")
        chosen = min(matches, key=_preference)
        if len(matches) > 1 and not self._has_warned:
            self._has_warned = True
            self._warn(f"{name} fits {listed}; using {chosen.name}. Columns file_a and file_b show each such choice.")
        return chosen


def _index(folder: Path) -> dict[str, list[Path]]:
    if not os.path.isdir(folder):  # noqa: PTH112
        return {}
    index = defaultdict(list)
    for file in structure_files(folder):
        for name in {_folded(name) for name in _names_of(file)}:
            index[name].append(file)
    return index


def _names_of(file: Path) -> list[str]:
    names = [file.name, file.name.removesuffix(".gz"), structure_name(file)]
    if archived := _ARCHIVE_NAME.fullmatch(file.name):
        names.append(archived[1])
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _preference(file: Path) -> int:
    ranks = (rank for rank, suffix in enumerate(PREFERRED_SUFFIXES) if file.name.lower().endswith(suffix))
    return next(ranks, len(PREFERRED_SUFFIXES))
