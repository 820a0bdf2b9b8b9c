"""The independent units of two groups, each a structure or a run, and the one Ensemble that they are laid in."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ...base import progress
from ...base.arrays import Ints
from ...base.errors import MeloError
from ...base.geometry import distances
from ...base.options import Options
from ...base.paths import TRAJECTORY_SUFFIXES, PathLike
from ...structure import Cell, Protein
from ...structure.experiment import Experiment
from ...structure.members import TOPOLOGY_SUFFIXES, Member, files_of, find_members
from ...structure.periodic import is_box
from ...structure.trajectory import Trajectory, suffix_of
from ..families import Families

MOST_MODELS = 50  # of an NMR entry that does not say what it is; a file with more is taken for a run
FEWEST_SNAPSHOTS = 6  # files of one group that have a periodic box, for them to be taken for the frames of a run
MOST_POSITIONS = 45_000_000  # Cα atoms over all frames, which take 1.2 GB; of more, frames are skipped evenly
SAME_A = 0.003  # by which rounding can change a distance between two copies of one structure
READING_SHARE = 0.6  # of the progress bar


@dataclass(eq=False)
class Unit:
    """A run, or a structure with all its models and copies. Reading fills in what follows `files`."""

    name: str
    is_second: bool
    members: list[Member]
    files: tuple[Path, ...]  # those of its group
    is_run: bool = False
    numbers: list[int] = field(default_factory=list)  # of its members that were read, in the order of time
    experiment: Experiment = field(default_factory=Experiment)
    cell: Cell | None = None
    has_box: bool = False  # as a simulation has, and no experiment


def find_units(sides: Sequence[list[Any]], topologies: Sequence[PathLike | None], cleanup: ExitStack) -> list[Unit]:
    """Those of both groups. A group without trajectories needs no topology, and passes over one."""
    units = []
    for is_second, given, topology in zip((False, True), sides, topologies, strict=True):
        inputs = [part for each in given for part in _runs_in(each, topology)]
        if not any(
            isinstance(each, str | os.PathLike) and suffix_of(Path(each)) in TRAJECTORY_SUFFIXES for each in inputs
        ):
            topology = None
        members = find_members(inputs, topology, 1, cleanup) if inputs else []
        files = tuple(files_of(inputs, topology))
        for name, same in groupby(members, _source_name):
            own = list(same)
            if all(not isinstance(each, Trajectory) and each[0] != name for each in own):  # the models of one file
                units.append(Unit(name, is_second, own, files))
            else:
                units += [Unit(name, is_second, [each], files) for each in own]
    return units


def _runs_in(given: Any, topology: PathLike | None) -> list[Any]:
    """A folder of trajectories stands for those and, unless one is named, their topology."""
    if not isinstance(given, str | os.PathLike) or not Path(given).expanduser().is_dir():
        return [given]
    files = sorted(file for file in Path(given).expanduser().iterdir() if not file.name.startswith("."))
    runs = [file for file in files if suffix_of(file) in TRAJECTORY_SUFFIXES]
    if not runs or topology:
        return runs or [given]
    topologies = [
        file for suffix in (".gro", ".pdb", *TOPOLOGY_SUFFIXES) for file in files if suffix_of(file) == suffix
    ]
    return runs + topologies[:1]


def _source_name(member: Member) -> str:
    name = member.names[0] if isinstance(member, Trajectory) else member[0]
    return re.sub(r" (model|frame|state) \d+$", "", name)


def _thin(unit: Unit, stride: int) -> None:
    first = unit.members[0]
    if isinstance(first, Trajectory):
        unit.members = [first.take(range(0, len(first.names), stride))]
    else:
        unit.members = unit.members[::stride]


def _with_snapshots_joined(units: list[Unit]) -> list[Unit]:
    """Many single frames are one run, in the order of the numbers in their names. They are no independent evidence."""
    for is_second in (False, True):
        snapshots = [unit for unit in units if unit.is_second == is_second and unit.has_box and not unit.is_run]
        if len(snapshots) >= FEWEST_SNAPSHOTS:
            snapshots.sort(key=lambda unit: list(map(int, re.findall(r"\d+", unit.name))))
            first, numbers = snapshots[0], [number for unit in snapshots for number in unit.numbers]
            run = replace(first, name=f"{first.name} to {snapshots[-1].name}", is_run=True, numbers=numbers)
            units = [run if unit is first else unit for unit in units if unit is first or unit not in snapshots]
    return units


def common_name(units: Sequence[Unit]) -> str:
    """What the names of a group's units start with, as wt for wt_1 and wt_2; empty if that says nothing."""
    if len(units) == 1:
        return units[0].name
    start = re.sub(r"[\W_\d]+$", "", os.path.commonprefix([unit.name for unit in units]))  # noqa: RUF071
    is_whole_word = all(not unit.name[len(start) :][:1].isalpha() for unit in units)
    return start if is_whole_word and len(start) > 1 else ""


class Groups:
    """Reads and pairs the units. Those that cannot take part are listed in `left_out`, each with its cause."""

    def __init__(self, units: Sequence[Unit], names: tuple[str, str], options: Options, stride: int = 1) -> None:
        self.names, self.left_out = names, list[tuple[str, str]]()
        self.families = Families(self.read, options)
        self._members: list[tuple[Member, int]] = []  # by number, each with its frame
        for is_second, name in enumerate(names):
            if not any(unit.is_second == is_second for unit in units):
                raise MeloError(f"The group {name} is empty; give at least one structure or run on each side.")
        runs = [each for unit in units for each in unit.members if isinstance(each, Trajectory)]
        least_stride = sum(len(each.names) * len(each.protein) for each in runs) // MOST_POSITIONS + 1
        self.stride, self.is_thinned = max(stride, least_stride), least_stride > stride
        self._seen: list[tuple[Unit, np.ndarray]] = []
        self._entries: dict[tuple[bool, Path], Unit] = {}
        for index, unit in enumerate(units):
            progress.step(f"Reading {unit.name}", READING_SHARE * index / len(units))
            self._add(unit)
        self._keep_largest_family(_with_snapshots_joined([unit for unit in units if unit.numbers]))
        self.is_second = np.array([unit.is_second for unit in self.units])
        self.is_run = np.array([unit.is_run for unit in self.units])

    def read(self, number: int) -> Protein:
        member, frame = self._members[number]
        return member.frame(frame) if isinstance(member, Trajectory) else member[1]()

    def _add(self, unit: Unit) -> None:
        repeated, models = None, sum(len(each.names) if isinstance(each, Trajectory) else 1 for each in unit.members)
        _thin(unit, self.stride)
        for member in unit.members:
            start = len(self._members)
            count = len(member.names) if isinstance(member, Trajectory) else 1
            self._members += [(member, frame) for frame in range(count)]
            try:
                protein = member.protein if isinstance(member, Trajectory) else member[1]()
                if member is unit.members[-1] and (repeated := self._repeated(unit, member, protein)):
                    unit.numbers.clear()
                    break
                run = self.families.add_run(protein)
            except MeloError as error:
                self.left_out.append((_source_name(member) if count > 1 else self.name_of(start), str(error)))
                continue
            unit.experiment, unit.cell = protein.header.experiment, protein.cell
            unit.has_box = is_box(protein.cell, len(protein)) and not unit.experiment.method
            is_simulated = isinstance(member, Trajectory) and not member.may_be_ensemble
            is_long = models > MOST_MODELS and "NMR" not in unit.experiment.method
            unit.is_run = models > 1 and (is_simulated or is_long or unit.has_box)
            if isinstance(member, Trajectory):
                for frame in range(count):
                    progress.step(f"Reading {unit.name}")
                    try:
                        run.add(start + frame, member.coordinates(frame)[protein.ca_rows])
                    except MeloError as error:
                        self.left_out.append((member.names[frame], str(error)))
            else:
                run.add(start)
            owner = unit
            if protein.header.file and not unit.is_run:  # chains or models of one entry, given one by one
                owner = self._entries.setdefault((unit.is_second, protein.header.file), unit)
            owner.numbers += run.numbers
        if repeated and repeated.is_second != unit.is_second:
            same = unit.name if unit.name == repeated.name else f"{unit.name}, which is the same as {repeated.name},"
            raise MeloError(f"{same} is in both groups; take it out of one.")
        if repeated:
            self.left_out.append((unit.name, f"It is the same as {repeated.name}, and counts once."))

    def name_of(self, number: int) -> str:
        member, frame = self._members[number]
        return member.names[frame] if isinstance(member, Trajectory) else member[0]

    def _repeated(self, unit: Unit, member: Member, protein: Protein) -> Unit | None:
        """An earlier unit that ends with the same coordinates, wherever they lie. Runs may share only their start."""
        if isinstance(member, Trajectory):
            try:
                protein = member.frame(len(member.names) - 1)
            except MeloError:
                return None  # that frame is listed when its turn comes
        ca = protein.ca[protein.selected]
        shape = distances(ca, ca.mean(axis=0))
        for other, known in self._seen:
            if len(known) == len(shape) and np.abs(known - shape).max() < SAME_A:
                return other
        self._seen.append((unit, shape))
        return None

    def _keep_largest_family(self, units: list[Unit]) -> None:
        for is_second, name in enumerate(self.names):
            if not any(unit.is_second == is_second for unit in units):
                own = next((cause for _, cause in self.left_out[:: -1 if is_second else 1]), "")
                raise MeloError(f"Nothing in the group {name} can be used. {own}")

        def sizes(numbers: Ints) -> tuple[bool, int]:
            sides = Counter(unit.is_second for unit in units if np.isin(unit.numbers[0], numbers))
            return len(sides) == 2, sides.total()

        self.ensemble = max(self.families.ensembles, key=lambda ensemble: sizes(ensemble.numbers))
        if not sizes(self.ensemble.numbers)[0]:
            raise MeloError(
                f"{self.names[0]} and {self.names[1]} are unrelated; give two groups of one protein or fold."
            )
        self.units, self.rows = list[Unit](), list[Ints]()  # of each unit in the ensemble
        # By name, so that the order in which they are given cannot change a P.
        for unit in sorted(units, key=lambda unit: (unit.is_second, unit.name)):
            numbers = np.array(unit.numbers)
            rows = np.searchsorted(self.ensemble.numbers, numbers[np.isin(numbers, self.ensemble.numbers)])
            if len(rows):
                self.units.append(unit)
                self.rows.append(rows)
            else:
                self.left_out.append((unit.name, f"It is unrelated to {self.ensemble.anchor.name}."))
