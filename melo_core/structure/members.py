"""Many structures as the members of a series: files, folders, proteins and trajectories."""

from __future__ import annotations

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ..base.errors import MeloError
from ..base.paths import TRAJECTORY_SUFFIXES, PathLike, is_structure_file, structure_name
from .files import StructureFile
from .protein import Protein
from .trajectory import Trajectory, from_universe, kept_in_place, open_universe, printable, suffix_of

TOPOLOGY_SUFFIXES = (".psf", ".tpr", ".prmtop", ".parm7", ".top")  # files that name atoms, and are no member

# A name, and a function that reads the structure, so that only one is in memory at a time.
Candidate = tuple[str, Callable[[], Protein]]
Member = Candidate | Trajectory


def find_members(structures: Any, topology: PathLike | None, stride: int, cleanup: ExitStack) -> list[Member]:
    """What `compare_states` accepts, in one form. `cleanup` puts a Universe back on its frame.

    A trajectory's file stays open for as long as its frames are held.
    """
    given = [Path(each).expanduser() if isinstance(each, str | os.PathLike) else each for each in as_list(structures)]
    topology = _topology([each for each in given if isinstance(each, Path)], topology, given)
    given = [part for each in given for part in (_files_in(each) if isinstance(each, Path) else [each])]
    names = named_files(each for each in given if isinstance(each, Path))
    name_of, open_file = {file: name for name, file in names.items()}, lru_cache(2)(StructureFile.open)

    members: list[Member] = []
    for each in given:
        if isinstance(each, Path):
            if name := name_of.pop(each, None):  # a file that is given twice counts once
                members += _members_of_file(name, each, topology, open_file)
        elif isinstance(each, Protein):
            members.append((each.name, partial(lambda protein: protein, each)))
        elif hasattr(each, "universe"):
            cleanup.enter_context(kept_in_place(each.universe.trajectory))
            members.append(from_universe(each))
        elif isinstance(each, Trajectory) or (isinstance(each, tuple) and len(each) == 2 and callable(each[1])):
            members.append(each)
        else:
            raise MeloError(f"Cannot compare a {type(each).__name__}; give paths, proteins or an MDAnalysis Universe.")
    return _strided(members, stride)


def as_list(structures: Any) -> list[Any]:
    """One input, or any collection of them, as a list."""
    is_one = isinstance(structures, str | os.PathLike | Protein | Trajectory) or hasattr(structures, "universe")
    return [structures] if is_one or not isinstance(structures, Iterable) else list(structures)


def files_of(*inputs: Any) -> Iterator[Path]:
    """The files that these members, topologies and references are read from."""
    for each in inputs:
        if isinstance(each, str | os.PathLike):
            yield from (file.absolute() for file in _files_in(Path(each).expanduser()))
        elif isinstance(each, Protein):
            yield from files_of(each.header.file)
        elif hasattr(each, "universe"):
            yield from files_of(each.universe.filename, each.universe.trajectory.filename)
        elif isinstance(each, list):
            yield from files_of(*each)


def candidates_of(member: Member) -> list[Candidate]:
    """The member itself, or each frame of a trajectory."""
    if isinstance(member, Trajectory):
        return [(name, partial(member.frame, index)) for index, name in enumerate(member.names)]
    return [member]


def first_readable(candidates: Sequence[Candidate]) -> Protein:
    """Raises the first one's error if none can be read."""
    errors = []
    for _, read in candidates:
        try:
            return read()
        except MeloError as error:
            errors.append(error)
    raise errors[0]


def named_files(paths: Iterable[Path]) -> dict[str, Path]:
    """These files, and the structure files in these folders, each once.

    Each has its bare name where that is unique; else with as many folders, and the extension, as it takes.
    """
    files: dict[str, Path] = {}
    for file in (file for path in paths for file in _files_in(path)):
        files.setdefault(os.path.realpath(file), file)
    choices = [_names_for(file) for file in files.values()]
    uses = Counter(name for names in choices for name in set(names))
    chosen = (next((name for name in names if uses[name] == 1), names[-1]) for names in choices)
    return dict(zip(chosen, files.values(), strict=True))


def with_distinct_names(a: Protein, b: Protein) -> tuple[Protein, Protein]:
    """Sentences say which structure has what, so two of one name get their folders, or else their chains."""
    if a.name != b.name:
        return a, b
    files = named_files(file for file in (a.header.file, b.header.file) if file)
    if len(files) == 2:
        first, second = (name + a.name.removeprefix(structure_name(file)) for name, file in files.items())
    else:
        first, second = (f"{a.name} chain {'+'.join(chain.name for chain in each.selected_chains)}" for each in (a, b))
    return (a, b) if first == second else (replace(a, name=first), replace(b, name=second))


def files_under(paths: Iterable[Path]) -> list[Path]:
    """These files, and the structure files at any depth of these folders. A folder that is linked twice counts once."""

    def refuse(error: OSError) -> None:
        raise MeloError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    found, seen = [], set()
    for path in paths:
        if not path.exists():
            raise MeloError(f"{path} does not exist.")
        own = [] if path.is_dir() else [path]
        for folder, inner, names in os.walk(path, onerror=refuse, followlinks=True) if path.is_dir() else ():
            is_new = (real := os.path.realpath(folder)) not in seen
            seen.add(real)
            inner[:] = sorted(name for name in inner if is_new and not name.startswith("."))
            own += [
                Path(folder, name) for name in sorted(names) if is_structure_file(name) and not name.startswith(".")
            ]
        if not own:
            raise MeloError(f"The folder {path} holds no PDB or mmCIF file, at any depth.")
        found += own
    return found


def structure_files(folder: Path) -> list[Path]:
    """Those directly in `folder`. Hidden ones, such as macOS's ._ companions, are no structures."""
    files = (path for path in folder.iterdir() if is_structure_file(path) and not path.name.startswith("."))
    return sorted(path for path in files if not path.is_dir())


def _topology(paths: list[Path], named: PathLike | None, given: list[Any]) -> Path | None:
    """The file that names the atoms of the trajectories. If it is the one other path, it leaves `given`."""
    topology = None if named is None else Path(named).expanduser()
    for path in [*paths, *([topology] if topology else [])]:
        if not path.exists():
            raise MeloError(f"{path} does not exist.")
    others = [path for path in paths if suffix_of(path) not in TRAJECTORY_SUFFIXES]
    if len(others) == len(paths):
        if topology:
            raise MeloError(f"The topology {topology} has no trajectory; give an XTC, TRR, DCD or NetCDF file too.")
    elif not topology:
        if len(others) != 1 or others[0].is_dir():
            raise MeloError(
                f"{next(path for path in paths if path not in others)} holds only coordinates; "
                "name its topology (--topology), a GRO, PSF, TPR, PRMTOP or PDB file."
            )
        topology = others[0]
        given.remove(topology)
    return topology


def _members_of_file(
    name: str, path: Path, topology: Path | None, open_file: Callable[[Path], StructureFile]
) -> list[Member]:
    if suffix_of(path) in TOPOLOGY_SUFFIXES:
        raise MeloError(f"{path} is a topology; give it with --topology, beside a trajectory.")
    if suffix_of(path) in TRAJECTORY_SUFFIXES:
        return [from_universe(open_universe(path, topology or path), name)]
    try:
        count = open_file(path).model_count
    except MeloError:
        count = 1  # whoever reads that model reports the error

    def read(model: int, label: str) -> Protein:
        return replace(open_file(path).protein(model=model), name=label)

    labels = [f"{name} model {model}" for model in range(1, count + 1)] if count > 1 else [name]
    return [(label, partial(read, model, label)) for model, label in enumerate(labels, start=1)]


def _strided(members: list[Member], stride: int) -> list[Member]:
    """Every `stride`-th frame or structure, counted through all of them."""
    kept: list[Member] = []
    before = 0
    for member in members:
        count = len(member.names) if isinstance(member, Trajectory) else 1
        if indices := range(-before % stride, count, stride):
            kept.append(member.take(indices) if isinstance(member, Trajectory) else member)
        before += count
    return kept


def _files_in(path: Path) -> list[Path]:
    files = structure_files(path) if path.is_dir() else [path]
    if not files:
        raise MeloError(f"The folder {path} holds no PDB or mmCIF file.")
    return files


def _names_for(file: Path) -> list[str]:
    folders = Path(os.path.normpath(file.absolute())).parts[:-1]
    bare = file.stem if file.suffix.lower() in TRAJECTORY_SUFFIXES else structure_name(file)
    return [
        printable(posixpath.join(*folders[len(folders) - depth :], last))
        for depth in range(len(folders) + 1)
        for last in (bare, file.name)
    ]
