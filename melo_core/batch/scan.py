"""A scan: from folders of structures to families, their states and the changes between those."""

from __future__ import annotations

import csv
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..analysis.archive import associations_in
from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.neighbours import components
from ..base.options import Options
from ..base.paths import PathLike
from ..base.writing import check_file, check_folder
from ..export.scan import OWN_FILES, save_scan
from ..model.scan import ChainFacts, Family, FamilyStates, ScanMember
from ..pairing.identity import LEAST_IDENTITY, likely_pairs
from ..report.scan import protein_name, summary
from ..scores import THRESHOLD
from ..store.scan import CHAINS, STATES
from ..structure import Cell
from ..structure.members import files_under, named_files
from ..structure.symmetry import crystal_forms
from ..structure.trajectory import printable
from .cluster import ClusterWorkers
from .job import Engine, engine_for, fill_table, pending_pairs
from .records import RECORDS_FILE, remembered
from .rows import Settings
from .sources import Input, Inputs, Source, digest
from .steps import Aligning, Describing, Explaining, FamilyInput
from .table import Tally, has_header, put_in_order
from .workers import LocalWorkers

PAIRS_FILE = "pairs.csv"
PAIRS_PER_FILE = 100  # as in the paper's archive, for the room that the table will need
SETTINGS = Settings(Options())


@dataclass(frozen=True, eq=False)
class Scan:
    """What `scan` found. Its folder has the same as tables.

    Attributes
    ----------
    headline : str
        How many chains, families and changes there are.
    folder : Path
        Open its index.html.
    members, families : list
        The chains, with a row for each file that could not be read; and their families, the largest first.
    """

    headline: str
    folder: Path
    members: list[ScanMember]
    families: list[Family]
    tally: Tally


def scan(
    folders: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    identity: float = 0.7,
    jobs: int | None = None,
    scheduler: str | None = None,
    tell: Callable[[str], None] | None = None,
) -> Scan:
    """Sort the chains of an archive into families, score their pairs, and rank the changes between their states.

    The same call resumes after a stop, and later does only what added or changed files need.

    Parameters
    ----------
    folders
        One or several, read to any depth.
    out
        The folder for the tables and index.html.
    identity
        From 0.4 to 1: the share of the longer chain that two must have in common to be scored.
    jobs, scheduler
        The number of local processes, by default one for each core; or the address of a Dask scheduler.
    tell
        Called with a line as each step begins.
    """
    if not LEAST_IDENTITY <= identity <= 1:
        raise MeloError(f"identity cannot be {identity:g}; give a share from {LEAST_IDENTITY} to 1, such as 0.7.")
    tell = tell or (lambda text: None)
    given = [folders] if isinstance(folders, str | os.PathLike) else list(folders)
    files, folder = named_files(files_under([Path(each).expanduser() for each in given])), Path(out).expanduser()
    table = Path(os.path.realpath(folder)) / PAIRS_FILE
    check_folder(folder, names=OWN_FILES)
    check_file(table)
    if table.exists() and not (folder / RECORDS_FILE).exists():  # a scan drops the rows that it does not need
        raise MeloError(f"{folder / PAIRS_FILE} exists and is not a scan's, so it is left alone; choose another --out.")
    has_header(table, SETTINGS)
    start_workers = partial(ClusterWorkers, scheduler, tell) if scheduler else partial(LocalWorkers, jobs)
    with engine_for(table, PAIRS_PER_FILE * len(files), start_workers) as engine:
        tell(f"Reading {len(files):,} files")
        members, inputs = _members(folder, files, engine)
        tell("Grouping them by sequence")
        pairs = _pairs_over(folder, [each.facts.sequence for each in members], identity, engine)
        groups = _families(members, pairs)
        pairs = _by_family(pairs, groups)
        tell(f"Scoring {len(pairs):,} pairs")
        with pending_pairs((inputs[first], inputs[second]) for first, second in _each(pairs)) as pending:
            tally = fill_table(table, pending, SETTINGS, engine, tell, drops_others=True)
        put_in_order(table)
        tell("Finding the states of each family")
        families = _explained(
            folder, members, inputs, groups, np.bincount(pairs.ravel(), minlength=len(members)), engine
        )
        scores = _scores_in(table, len(pairs))
        _count_pairs(families, members, pairs, scores[0])
        save_scan(folder, members, families, scores[1:], identity)
    return Scan(summary(members, families), folder, members, families, tally)


def _members(folder: Path, files: dict[str, Path], engine: Engine) -> tuple[list[ScanMember], list[Input]]:
    """Each chain, and the same as the input of a pair."""
    made = Inputs()
    whole = [made.of(name, Source(file)) for name, file in files.items()]
    readable = {each.fingerprint: each for each in whole if not each.error}
    steps = {key: partial(readable.get, key) for key in readable}
    described = dict(zip(readable, remembered(folder, Describing(), steps, engine, "file"), strict=True))
    members, inputs = [], []
    for each, file in zip(whole, files.values(), strict=True):
        chains = [ChainFacts(error=each.error)] if each.error else CHAINS.read(described.pop(each.fingerprint))
        for facts in chains:
            name = f"{each.name} {facts.chain}" if len(chains) > 1 else each.name
            members.append(ScanMember(name, printable(str(file.absolute())), each.name, facts))
            inputs.append(replace(each, chains=(facts.chain,)))
    return members, inputs


def _pairs_over(folder: Path, sequences: Sequence[str], limit: float, engine: Engine) -> Ints:
    """The (pairs, 2) members that reach the limit. Each distinct pair of sequences is aligned once at most."""
    holders = defaultdict(list)
    for number, sequence in enumerate(sequences):
        if sequence.strip("X"):
            holders[sequence].append(number)
    distinct, none = sorted(holders), np.zeros((0, 2), int)
    sure, doubtful = map(np.concatenate, zip((none, none), *likely_pairs(distinct, limit), strict=True))
    steps = {digest(distinct[a], distinct[b]): partial(tuple, (distinct[a], distinct[b])) for a, b in _each(doubtful)}
    alike = doubtful[np.array(remembered(folder, Aligning(), steps, engine, "alignment")) >= limit]
    itself = np.repeat(np.arange(len(distinct)), 2).reshape(-1, 2)
    # Each pair of sequences stands for all pairs of their members.
    first, second = np.concatenate([itself, sure, alike]).T
    sizes = np.array([len(holders[each]) for each in distinct], int)
    starts, numbers = np.cumsum(sizes) - sizes, np.array([k for each in distinct for k in holders[each]], int)
    counts = sizes[first] * sizes[second]
    owner = np.repeat(np.arange(len(first)), counts)
    one, other = np.divmod(np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner], sizes[second][owner])
    pairs = np.column_stack([numbers[starts[first][owner] + one], numbers[starts[second][owner] + other]])
    return np.sort(pairs[(first != second)[owner] | (one < other)], axis=1)


def _families(members: Sequence[ScanMember], pairs: Ints) -> list[list[int]]:
    """The members of each, the largest first."""
    groups = defaultdict(list)
    for number, label in enumerate(components(pairs, len(members)).tolist()):
        if not members[number].facts.error:
            groups[label].append(number)
    return sorted(groups.values(), key=lambda own: (-len(own), own[0]))


def _by_family(pairs: Ints, groups: list[list[int]]) -> Ints:
    """Family by family, and within each in the order of a triangle, so that a worker needs few structures at once."""
    rank = np.zeros(max(map(max, groups), default=0) + 1, int)
    rank[[number for own in groups for number in own]] = np.arange(sum(map(len, groups)))
    return pairs[np.lexsort(rank[pairs].T)]


def _each(pairs: Ints) -> Iterator[list[int]]:
    """As plain numbers, without a list of millions."""
    for start in range(0, len(pairs), 10_000):
        yield from pairs[start : start + 10_000].tolist()


def _explained(
    folder: Path, members: list[ScanMember], inputs: list[Input], groups: list[list[int]], links: Ints, engine: Engine
) -> list[Family]:
    """The anchor of a family is the member that is like most others, by its number of `links`, and the longest."""
    steps = {}
    for own in (each for each in groups if len(each) > 1):
        anchor = max(range(len(own)), key=lambda k: (links[own[k]], len(members[own[k]].facts.sequence)))
        given = FamilyInput([inputs[k] for k in own], [members[k].name for k in own], anchor)
        steps[digest(str(anchor), *(each.fingerprint for each in given.members))] = partial(FamilyInput, *given)
    found = list(map(STATES.read, remembered(folder, Explaining(), steps, engine, "family")))
    found += [FamilyStates((1,), ((),), (0,))] * (len(groups) - len(found))
    families = [
        Family(number, [members[k] for k in own], states)
        for number, (own, states) in enumerate(zip(groups, found, strict=True), start=1)
    ]
    names = {
        (each.file, each.facts.chain): (family, name)
        for family in families
        for name in [protein_name(family.members)]
        for each in family.members
    }
    for family in families:
        states = family.states
        forms = crystal_forms([Cell(*each.facts.cell) if each.facts.cell else None for each in family.members])
        for number, (member, form) in enumerate(zip(family.members, forms, strict=True)):
            touching = [names[member.file, chain] for chain in member.facts.touching]
            member.partners = sorted({"another copy" if other is family else name for other, name in touching})
            member.family, member.crystal_form = family.number, form
            if states.state:
                member.state, member.mutations = states.state[number] or None, states.mutations[number]
                member.is_representative = number in states.representatives
        family.associations = associations_in(family.members)
    return families


def _scores_in(table: Path, count: int) -> Floats:
    """(3, pairs): the MELO-score, SPS and VSS; NaN for none."""
    scores = np.full((count, 3), np.nan, np.float32)
    melo, sps, vss = (SETTINGS.columns.index(name) for name in ("melo", "sps", "vss"))
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        rows = csv.reader(stream)
        next(rows)
        try:
            for own, row in zip(scores, rows, strict=True):
                own[:] = float(row[melo] or "nan"), float(row[sps] or "nan"), float(row[vss] or "nan")
        except ValueError:
            raise MeloError(f"Line {rows.line_num} of {table} has a damaged score; remove that line.") from None
    return scores.T


def _count_pairs(families: list[Family], members: list[ScanMember], pairs: Ints, melo: Floats) -> None:
    family, state = (np.array([getattr(each, name) or 0 for each in members]) for name in ("family", "state"))
    scored, size = pairs[np.isfinite(melo)], state.max(initial=0) + 1
    lower, upper = np.sort(state[scored], axis=1).T
    keys, owner = np.unique((family[scored[:, 0]] * size + lower) * size + upper, return_inverse=True)
    over = np.bincount(owner, melo[np.isfinite(melo)] >= THRESHOLD).astype(int)
    for key, count, high in zip(keys.tolist(), np.bincount(owner).tolist(), over.tolist(), strict=True):
        families[key // size**2 - 1].pairs[key // size % size, key % size] = count, high
