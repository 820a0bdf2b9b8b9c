"""Which models of a file, or states of an object, are the parts of one assembly."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, run_starts
from ..base.geometry import rmsd
from ..base.neighbours import close_pairs, components
from .atoms import AtomTable
from .checks import MAX_ATOMS, check_size
from .names import parent_letter, words
from .trace import trace_rows

MAX_PARTS = 1000  # of an assembly; so many proteins are beyond the limit on residues
CONTACT_DISTANCE = 10.0  # Å between Cα atoms of parts that touch
CLASH_DISTANCE = 3.0  # Å; Cα atoms of two chains come no closer
CLASH_SHARE = 0.02  # of a part's residues; rough models of real interfaces stay below
COPY_RMSD = 0.02  # Å; symmetry copies differ only by the rounding of coordinates and operators
SAME_PROTEIN_SHARE = 0.3  # of four-letter words; different proteins share about a hundredth


def join_models(tables: Iterable[AtomTable], name: str = "The assembly") -> AtomTable | None:
    """The MODELs, blocks between END lines or states as one table, if they are one assembly; otherwise None.

    They are one if they touch without overlapping, and are exact copies, different proteins, or chains with
    different labels. Rows keep their order, and the column `model` holds the index of the table that each came
    from. Of an ensemble's tables only the first two are asked for, so pass a generator.
    """
    parts: list[AtomTable] = []
    traces: list[_Trace] = []
    distinct: list[_Trace] = []
    for index, table in enumerate(tables):
        parts.append(replace(table, model=np.full(len(table), index, dtype=table.model.dtype)))
        if len(parts) > MAX_PARTS or (index and sum(map(len, parts)) > MAX_ATOMS):
            return None
        if not (trace := _trace(table)):  # ligands, water or nucleic acid in a block of their own
            continue
        if not np.isfinite(trace.ca).all():
            return None
        if not any(trace.sequence == known.sequence and rmsd(trace.ca, known.ca) < COPY_RMSD for known in distinct):
            if any(_are_conformers(trace, known) for known in distinct):
                return None
            distinct.append(trace)
        if _overlaps(trace, traces):
            return None
        traces.append(trace)
        check_size(name, sum(len(known.ca) for known in traces))
    is_assembly = len(parts) > 1 and traces and _all_touch([trace.ca for trace in traces])
    return AtomTable.concatenate(parts) if is_assembly else None


class _Trace(NamedTuple):
    sequence: str
    words: set[str]
    labels: set[str]  # of the chains
    ca: Floats
    low: Floats  # the corners of a box around it
    high: Floats


def _trace(atoms: AtomTable) -> _Trace | None:
    rows = trace_rows(atoms)
    rows = rows[run_starts(atoms.chain[rows], atoms.number[rows], atoms.insertion[rows])]  # one location of each
    letters = [parent_letter(name) or "" for name in atoms.residue_name[rows].tolist()]
    if not (sequence := "".join(letters)):
        return None
    rows = rows[np.array(letters) != ""]
    ca = atoms.xyz[rows]
    return _Trace(sequence, words(sequence), set(atoms.chain[rows].tolist()), ca, ca.min(axis=0), ca.max(axis=0))


def _are_conformers(first: _Trace, second: _Trace) -> bool:
    """The members of an ensemble keep their chain labels, and the subunits of a homomer each have their own."""
    if first.labels.isdisjoint(second.labels) and "" not in first.labels | second.labels:
        return False
    return len(first.words & second.words) >= SAME_PROTEIN_SHARE * min(len(first.words), len(second.words))


def _overlaps(trace: _Trace, others: list[_Trace]) -> bool:
    if not others:
        return False
    from scipy.spatial import cKDTree

    low = np.maximum([other.low for other in others], trace.low)
    high = np.minimum([other.high for other in others], trace.high)
    tree = cKDTree(trace.ca)
    for index in np.flatnonzero(np.all(low <= high + CLASH_DISTANCE, axis=1)):
        clashes = np.isfinite(tree.query(others[index].ca, distance_upper_bound=CLASH_DISTANCE)[0])
        if clashes.sum() > CLASH_SHARE * min(len(trace.ca), len(clashes)):
            return True
    return False


def _all_touch(traces: list[Floats]) -> bool:
    part = np.repeat(np.arange(len(traces)), list(map(len, traces)))
    contacts = part[close_pairs(np.concatenate(traces), CONTACT_DISTANCE)]
    return not components(contacts, len(traces)).any()
