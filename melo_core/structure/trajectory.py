"""Frames that share their atoms, and reading them through MDAnalysis."""

from __future__ import annotations

import gc
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.geometry import distances
from ..base.lazy import lazy
from .atoms import AtomTable
from .chains import ROUGH_STEP_LIMIT
from .checks import check_atom_order, peptide_sample
from .periodic import ADVICE, Topology, contacts_between, is_box, lie_as_images, make_whole, molecules
from .protein import Protein
from .residues import group_atoms, heavy_atoms
from .symmetry import Cell
from .tpr import original_numbers
from .trace import TRACE_NAMES

PACKED_SUFFIXES = (".gz", ".bz2")
AMBER_SUFFIXES = (".prmtop", ".parm7", ".top")
SAMPLE = 8  # frames, spread over a run, among which a whole one is sought
MOST_LIGAND_COPIES = 8  # of one name in a simulation; an octamer has as many
SHORTEST_INTERVAL = 0.05  # ps between saved frames; programs that know no time write one AKMA unit (0.049) or less

Positions = tuple[Floats, Cell | None]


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
    start : callable or None
        Gives the positions and the cell from which the run started.
    notes : tuple of str
        What reading has assumed.
    may_be_ensemble : bool
        Whether the frames may be the models of one entry, as the states of a viewer's object may.
    kept_in_place : callable
        Gives a context after which the user's own reader is back at its frame.
    """

    protein: Protein
    names: Sequence[str]
    read: Callable[[int], Positions]
    time: Callable[[int], float | None] = lambda _: None
    start: Callable[[], Positions] | None = None
    notes: tuple[str, ...] = ()
    may_be_ensemble: bool = False
    kept_in_place: Callable[[], AbstractContextManager[Any]] = nullcontext

    def frame(self, index: int) -> Protein:
        """One frame as a structure of its own."""
        xyz = self.coordinates(index, with_ligands=True)
        return replace(self.protein, name=self.names[index], cell=None).with_coordinates(xyz)

    def take(self, indices: range) -> Trajectory:
        """Only these frames."""
        names = [self.names[index] for index in indices]
        return replace(self, names=names, read=lambda k: self.read(indices[k]), time=lambda k: self.time(indices[k]))

    def coordinates(self, index: int, with_ligands: bool = False) -> Floats:
        """The frame's positions, with the protein whole."""
        name, topology = self.names[index], self._topology
        guide, dissociates = self._guide, self._dissociates  # first, since they read other frames
        xyz, cell = self.read(index)
        _check_frame(name, xyz)
        xyz = make_whole(name, topology, xyz, cell, guide, is_frame=True, with_ligands=with_ligands)
        check_atom_order(name, xyz.take(self._some_peptides, axis=0))
        if not (dissociates or is_box(cell, len(guide))) and any(lie_as_images(xyz[topology.ca_rows], guide)):
            raise MeloError(f"In {name} a subunit has jumped without turning, as into the next periodic box; {ADVICE}.")
        return xyz

    @lazy
    def _topology(self) -> Topology:
        """Without the links that only the numbering suggests."""
        topology = self.protein.topology
        ca = self.protein.atoms.xyz[topology.ca_rows]
        is_link = distances(ca[1:], ca[:-1]) <= np.maximum(topology.reach, ROUGH_STEP_LIMIT)
        return replace(topology, reach=np.where(is_link, topology.reach, np.inf))

    @lazy
    def _some_peptides(self) -> Ints:
        return peptide_sample(self._topology.backbone_rows)

    @lazy
    def _guide(self) -> Floats:
        """The Cα positions of that frame, among a few, in which the molecules have the most contacts.

        Those that they have as they lie count first, since a box that a fit has turned makes contacts by chance.
        """
        topology, name = self._topology, self.protein.name
        best = self.protein.atoms.xyz[topology.ca_rows]
        molecule, most = molecules(best), (0, 0)
        if not molecule.any():
            return best
        unknown, is_bond = np.full_like(best, np.nan), np.diff(molecule) == 0
        reads: list[Callable[[], Positions] | None] = [lambda: (self.protein.atoms.xyz, self.protein.cell), self.start]
        reads += [partial(self.read, index) for index in _sample(len(self.names))]
        for read in filter(None, reads):
            with suppress(MeloError):  # a bad frame is listed with its reason when its turn comes
                xyz, cell = read()
                _check_frame(name, xyz)
                lying = make_whole(name, topology, xyz, cell, with_ligands=False)
                ca = make_whole(name, topology, lying, cell, unknown, with_ligands=False)[topology.ca_rows]
                contacts = contacts_between(lying[topology.ca_rows], molecule), contacts_between(ca, molecule)
                is_cut = np.diff(molecules(ca))[is_bond].any()
                if contacts > most and not is_cut:
                    best, most = ca, contacts
        return best

    @lazy
    def _dissociates(self) -> bool:
        """Whether one of a few frames without a box shows a subunit on its way, or tumbling, as no image would be."""
        topology, name = self._topology, self.protein.name
        for index in _sample(len(self.names)) if molecules(self._guide).any() else ():
            with suppress(MeloError):
                xyz, cell = self.read(index)
                if is_box(cell, len(self._guide)):
                    return False
                _check_frame(name, xyz)
                xyz = make_whole(name, topology, xyz, cell, self._guide, is_frame=True, with_ligands=False)
                if not all(lie_as_images(xyz[topology.ca_rows], self._guide)):
                    return True
        return False


def _check_frame(name: str, xyz: Floats) -> None:
    if not np.isfinite(xyz).all() or not np.ptp(xyz[:, 0]):
        raise MeloError(f"{name} has no valid coordinates; the frame is damaged.")


def _sample(count: int) -> list[int]:
    return np.unique(np.linspace(0, count - 1, SAMPLE).astype(int)).tolist()


def printable(text: str) -> str:
    """A file name may hold bytes that are no text, which tables and figures cannot take."""
    return text.encode("utf-8", "replace").decode()


def suffix_of(path: Path) -> str:
    """The file's extension in lower case, passing over that of its compression."""
    return (Path(path.stem) if path.suffix.lower() in PACKED_SUFFIXES else path).suffix.lower()


def open_universe(path: Path, topology: Path) -> Any:
    """An MDAnalysis Universe of a trajectory. Opening it writes no file."""
    if not find_spec("MDAnalysis"):
        raise MeloError(f"Reading {path.name} needs MDAnalysis; run pip install MDAnalysis.")
    # A reader that could not open its file prints a traceback when it is collected.
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    try:
        try:
            with _explained(f"Cannot read {path} with the topology {topology}"):
                import MDAnalysis

                warnings.simplefilter("ignore")  # again, since the import turns its own warnings on
                _check_not_gromacs_top(topology)
                return MDAnalysis.Universe(str(topology), str(path), to_guess=(), format=_format_of(path))
        except MeloError as error:
            message = str(error)
        gc.collect()
    finally:
        sys.unraisablehook = hook
    raise MeloError(message)


def _check_not_gromacs_top(topology: Path) -> None:
    """GROMACS and Amber both call their topologies .top."""
    from MDAnalysis.lib.util import openany

    if suffix_of(topology) == ".top":
        with openany(str(topology), "rb") as file:
            if re.search(rb"^\s*(\[\s*\w+\s*\]|#include)", file.read(1_000_000), re.MULTILINE):
                raise MeloError(
                    f"{topology} is a GROMACS .top file, which needs the force field's files to be read; "
                    "give the run's TPR or GRO file as the topology."
                )


def _format_of(path: Path) -> Any:
    """What MDAnalysis takes as `format`. Its own XTC and TRR readers leave an index and a lock beside the file."""
    from MDAnalysis.coordinates.core import get_reader_for

    if suffix_of(path) not in (".xtc", ".trr"):
        return "NCDF" if suffix_of(path) == ".netcdf" else None

    class Reader(get_reader_for(str(path))):  # type: ignore[misc]
        def _load_offsets(self) -> None:
            self._read_offsets()

        def _read_offsets(self, store: bool = False) -> None:
            super()._read_offsets(store=False)

    return Reader


def from_universe(atoms: Any, name: str = "") -> Trajectory:
    """The frames of an MDAnalysis Universe. Of an AtomGroup, its residues are compared and the rest is context."""
    universe, reader = atoms.universe, atoms.universe.trajectory
    name = name or (printable(Path(str(reader.filename)).stem) if reader.filename else "trajectory")
    names = [f"{name} frame {number}" for number in range(1, len(reader) + 1)] if len(reader) > 1 else [name]

    def read(indices: Ints, index: int) -> Positions:
        with _explained(f"Cannot read frame {index + 1} of {name}"):
            step = reader[index]
        if not step.has_positions:
            raise MeloError(f"Frame {index + 1} of {name} holds only velocities or forces.")
        return _positions(step, indices)

    with _explained(f"Cannot use {name}"):
        # Solvent and hydrogens are most of a simulation, and count for nothing here.
        group = universe.atoms[np.isin(universe.atoms.names, TRACE_NAMES)].residues.atoms
        group |= _ligands(universe.atoms - group)
        table, notes = _atom_table(group, atoms.atoms)
    protein = _first_protein(table, name, partial(read, group.ix), len(reader))
    rows = np.union1d(protein.heavy.row, np.flatnonzero(protein.residue_of_atom < 0))
    protein, indices = Protein.from_atoms(protein.atoms.take(rows), name, cell=protein.cell), group.ix[rows]
    start = partial(_start, universe, indices)
    in_place = partial(kept_in_place, reader)
    return Trajectory(protein, names, partial(read, indices), lambda _: _time(reader), start, notes, False, in_place)


@contextmanager
def kept_in_place(reader: Any) -> Iterator[None]:
    frame = reader.ts.frame
    try:
        yield
    finally:
        with suppress(OSError, EOFError):  # such as when its file has been closed
            reader[frame]


def _ligands(others: Any) -> Any:
    """The molecules among these atoms of which there are few, unlike solvent, salt and lipids."""
    names, counts = np.unique(others.residues.resnames, return_counts=True)
    return others[np.isin(others.resnames, names[counts <= MOST_LIGAND_COPIES])]


def _first_protein(table: AtomTable, name: str, read: Callable[[int], Positions], count: int) -> Protein:
    """From the first frame or, if that is damaged or cut, from another."""
    errors = []
    for index in _sample(count):
        try:
            xyz, cell = read(index)
            atoms = replace(table, xyz=xyz)
            grouping = group_atoms(atoms)
            heavy = heavy_atoms(atoms, grouping)
            check_atom_order(name, heavy.xyz[peptide_sample(heavy.backbone_index(len(grouping.keys)))])
            return Protein.from_atoms(atoms, name, cell=cell)
        except MeloError as error:
            errors.append(error)
    raise errors[0]


def _positions(step: Any, indices: Ints) -> Positions:
    cell = None if step.dimensions is None else Cell.if_real(*step.dimensions)
    return step.positions.take(indices, axis=0).astype(float), cell


def _start(universe: Any, indices: Ints) -> Positions:
    """The coordinates in the topology's file. Raises MeloError if it has none."""
    from MDAnalysis.coordinates.core import reader

    with _explained("Cannot read the topology's coordinates"), reader(universe.filename) as file:
        return _positions(file.ts, indices)


def _time(reader: Any) -> float | None:
    """That of the current frame in ps. None where the file has no times, for which programs make up an interval."""
    source = getattr(reader, "active_reader", reader)  # one of several files that are read as one
    if not {"time", "dt"} & source.ts.data.keys() or not getattr(source, "has_time", True):
        return None
    interval = source.ts.data.get("dt", np.nan)
    # A simulation writes into its DCD file how many steps lie between frames; a converter writes 1.
    is_converted = source.format == "MEMORY" or getattr(source, "skip_timestep", None) in (0, 1)
    is_default = interval < SHORTEST_INTERVAL or abs(interval - 1) < 1e-4
    if (is_converted and is_default) or (interval == 0 and len(source) > 1 and source.ts.time == 0):
        return None
    return float(reader.ts.time)


def _atom_table(group: Any, selected: Any) -> tuple[AtomTable, tuple[str, ...]]:
    """The atoms, yet without positions, and a note if their residues have lost their numbers."""
    optional = {"chain": "chainIDs", "segment": "segids", "insertion": "icodes", "altloc": "altLocs"}
    columns = {key: getattr(group, name).astype(str) for key, name in optional.items() if hasattr(group, name)}
    columns = {key: np.char.strip(values) for key, values in columns.items()}
    if "segment" in columns:  # what MDAnalysis calls a segment that the file does not name
        columns["segment"][columns["segment"] == "SYSTEM"] = ""
    columns["number"], notes = group.resids, []

    path, resids = Path(str(group.universe.filename)), group.universe.residues.resids
    is_counted = np.array_equal(resids, np.arange(len(resids)) + 1)
    if is_counted and suffix_of(path) == ".tpr" and (own := original_numbers(path)):
        columns["number"], columns["insertion"] = (column[group.resindices] for column in own)
    elif is_counted and suffix_of(path) in (".tpr", *AMBER_SUFFIXES):
        notes.append(
            f"Residues are numbered from 1, since {printable(path.name)} does not give their original numbers; "
            "for those, use a PDB file as the topology."
        )
    table = AtomTable.from_columns(
        **columns,
        residue_name=group.resnames,
        name=group.names,
        xyz=np.zeros((len(group), 3)),
        selected=np.isin(group.ix, selected.ix),
    )
    return table, tuple(notes)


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
