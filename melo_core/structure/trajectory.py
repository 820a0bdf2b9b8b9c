"""Many structures as the members of a series: files, folders, and trajectories through MDAnalysis."""

from __future__ import annotations

import gc
import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import MeloError
from ..paths import PathLike, is_structure_file, structure_name
from .atoms import AtomTable
from .files import StructureFile
from .models import make_whole
from .protein import Protein
from .symmetry import Cell

TRAJECTORY_SUFFIXES = (".xtc", ".trr", ".dcd", ".nc", ".ncdf", ".netcdf")
TOPOLOGY_SUFFIXES = (".psf", ".tpr", ".prmtop", ".parm7", ".top")  # files that name atoms, and are no member
PACKED_SUFFIXES = (".gz", ".bz2")
CA_NAMES = ("CA", "BB")  # the second is the backbone bead of coarse-grained models

# A name, and a function that reads the structure, so that only one is in memory at a time.
Candidate = tuple[str, Callable[[], Protein]]


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Frames that share their atoms, so that they are paired once.

    Attributes
    ----------
    protein : Protein
        Any one of the frames.
    names : sequence of str
        One for each frame.
    read : callable
        From a frame's index to its (atoms, 3) positions in Å, for every row of `protein.atoms`, and its cell.
    time : callable
        From the index of the frame that was read last to its time in ps, or None.
    """

    protein: Protein
    names: Sequence[str]
    read: Callable[[int], tuple[Floats, Cell | None]]
    time: Callable[[int], float | None] = lambda _: None

    def coordinates(self, index: int) -> Floats:
        """The frame's positions, made whole if it has a periodic box."""
        xyz, cell = self.read(index)
        if not np.isfinite(xyz).all() or not np.ptp(xyz[:, 0]):
            raise MeloError(f"{self.names[index]} has no valid coordinates; the frame is damaged.")
        is_box = cell is not None and cell.space_group.replace(" ", "") == "P1"
        return make_whole(self.protein, xyz, cell) if cell and is_box else xyz

    def frame(self, index: int) -> Protein:
        """One frame as a structure of its own."""
        return replace(self.protein, name=self.names[index], cell=None).with_coordinates(self.coordinates(index))

    def take(self, indices: range) -> Trajectory:
        """Only these frames."""
        names = [self.names[index] for index in indices]
        return Trajectory(self.protein, names, lambda k: self.read(indices[k]), lambda k: self.time(indices[k]))


Member = Candidate | Trajectory


def find_members(structures: Any, topology: PathLike | None, stride: int, cleanup: ExitStack) -> list[Member]:
    """What `compare_states` accepts, in one form. `cleanup` closes files, and puts a Universe back on its frame."""
    given = [Path(each).expanduser() if isinstance(each, str | os.PathLike) else each for each in as_list(structures)]
    topology = _topology([each for each in given if isinstance(each, Path)], topology, given)
    given = [part for each in given for part in (_files_in(each) if isinstance(each, Path) else [each])]
    names = named_files(each for each in given if isinstance(each, Path))
    name_of, open_file = {file: name for name, file in names.items()}, lru_cache(2)(StructureFile.open)

    members: list[Member] = []
    for each in given:
        if isinstance(each, Path):
            if name := name_of.pop(each, None):  # a file that is given twice counts once
                members += _members_of_file(name, each, topology, open_file, cleanup)
        elif isinstance(each, Protein):
            members.append((each.name, partial(lambda protein: protein, each)))
        elif hasattr(each, "universe"):
            cleanup.callback(each.universe.trajectory.__getitem__, each.universe.trajectory.ts.frame)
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


def structure_files(folder: Path) -> list[Path]:
    """Those directly in `folder`. Hidden ones, such as macOS's ._ companions, are no structures."""
    files = (path for path in folder.iterdir() if is_structure_file(path) and not path.name.startswith("."))
    return sorted(path for path in files if not path.is_dir())


def printable(text: str) -> str:
    """A file name may hold bytes that are no text, which tables and figures cannot take."""
    return text.encode("utf-8", "replace").decode()


def from_universe(atoms: Any, name: str = "") -> Trajectory:
    """The frames of an MDAnalysis Universe. Of an AtomGroup, its residues are compared and the rest is context."""
    universe, reader = atoms.universe, atoms.universe.trajectory
    name = name or (printable(Path(str(reader.filename)).stem) if reader.filename else "trajectory")

    def go_to(index: int) -> Any:
        with _explained(f"Cannot read frame {index + 1} of {name}"):
            return reader[index]

    def cell_of(step: Any) -> Cell | None:
        return None if step.dimensions is None else Cell.if_real(*step.dimensions)

    with _explained(f"Cannot use {name}"):
        # Solvent and hydrogens are most of a simulation, and count for nothing here.
        group = universe.atoms[np.isin(universe.atoms.names, CA_NAMES)].residues.atoms
        first = go_to(0)
        table = _atom_table(group, atoms.atoms)
    rows = np.sort(Protein.from_atoms(table, name, cell=cell_of(first)).heavy.row)
    protein, indices = Protein.from_atoms(table.take(rows), name, cell=cell_of(first)), group.ix[rows]

    def read(index: int) -> tuple[Floats, Cell | None]:
        step = go_to(index)
        if not step.has_positions:
            raise MeloError(f"Frame {index + 1} of {name} holds only velocities or forces.")
        return step.positions.take(indices, axis=0).astype(float), cell_of(step)

    def time(_: int) -> float | None:
        return float(reader.ts.time) if {"time", "dt"} & reader.ts.data.keys() else None

    names = [f"{name} frame {number}" for number in range(1, len(reader) + 1)] if len(reader) > 1 else [name]
    return Trajectory(protein, names, read, time)


def _atom_table(group: Any, selected: Any) -> AtomTable:
    optional = {"chain": "chainIDs", "segment": "segids", "insertion": "icodes", "altloc": "altLocs"}
    columns = {key: getattr(group, name).astype(str) for key, name in optional.items() if hasattr(group, name)}
    columns = {key: np.char.strip(values) for key, values in columns.items()}
    if "segment" in columns:  # what MDAnalysis calls a segment that the file does not name
        columns["segment"][columns["segment"] == "SYSTEM"] = ""
    return AtomTable.from_columns(
        **columns,
        number=group.resids,
        residue_name=group.resnames,
        name=group.names,
        xyz=group.positions,
        selected=np.isin(group.ix, selected.ix),
    )


@contextmanager
def _explained(what: str) -> Iterator[None]:
    """MDAnalysis warns of much that does not matter here, and its readers raise errors of every kind."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (MeloError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".") or "the file ends too early"
        raise MeloError(f"{what}: {cause}.") from None


def _suffix(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in PACKED_SUFFIXES else path).suffix.lower()


def _topology(paths: list[Path], named: PathLike | None, given: list[Any]) -> Path | None:
    """The file that names the atoms of the trajectories. If it is the one other path, it leaves `given`."""
    topology = None if named is None else Path(named).expanduser()
    for path in [*paths, *([topology] if topology else [])]:
        if not path.exists():
            raise MeloError(f"{path} does not exist.")
    others = [path for path in paths if _suffix(path) not in TRAJECTORY_SUFFIXES]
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
    name: str, path: Path, topology: Path | None, open_file: Callable[[Path], StructureFile], cleanup: ExitStack
) -> list[Member]:
    if _suffix(path) in TOPOLOGY_SUFFIXES:
        raise MeloError(f"{path} is a topology; give it with --topology, beside a trajectory.")
    if _suffix(path) in (*TRAJECTORY_SUFFIXES, ".gro"):
        universe = _open_universe(path, path if _suffix(path) == ".gro" else topology or path)
        cleanup.callback(universe.trajectory.close)
        return [from_universe(universe, name)]
    try:
        count = open_file(path).model_count
    except MeloError:
        count = 1  # whoever reads that model reports the error

    def read(model: int, label: str) -> Protein:
        return replace(open_file(path).protein(model=model), name=label)

    labels = [f"{name} model {model}" for model in range(1, count + 1)] if count > 1 else [name]
    return [(label, partial(read, model, label)) for model, label in enumerate(labels, start=1)]


def _open_universe(path: Path, topology: Path) -> Any:
    if not find_spec("MDAnalysis"):
        raise MeloError(f"Reading {path.name} needs MDAnalysis; run pip install MDAnalysis.")
    # A reader that could not open its file prints a traceback when it is collected.
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    try:
        try:
            with _explained(f"Cannot read {path}" + f" with the topology {topology}" * (path != topology)):
                import MDAnalysis

                warnings.simplefilter("ignore")  # again, since the import turns its own warnings on
                options = {"format": "NCDF"} if _suffix(path) == ".netcdf" else {}
                return MDAnalysis.Universe(str(topology), str(path), to_guess=(), **options)
        except MeloError as error:
            message = str(error)
        gc.collect()
    finally:
        sys.unraisablehook = hook
    raise MeloError(message)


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
    bare = file.stem if file.suffix.lower() in (*TRAJECTORY_SUFFIXES, ".gro") else structure_name(file)
    return [
        printable(Path(*folders[len(folders) - depth :], last).as_posix())
        for depth in range(len(folders) + 1)
        for last in (bare, file.name)
    ]
