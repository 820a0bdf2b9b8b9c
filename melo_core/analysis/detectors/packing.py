"""Chains that come apart, come together or pack in another way."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial import cKDTree

from ...base.arrays import Floats, Ints, runs
from ...base.geometry import distances
from ...model.findings import Finding
from ...structure.models import CONTACT_DISTANCE
from .judge import Judge

BROKEN_A = 12.0  # between Cα atoms; a contact that only stretches a little is not lost
LEAST_INTERFACE = 50  # contacts; chains that only brush against each other have fewer
KEPT_SHARE, APART_SHARE = 0.5, 0.2  # of an interface's contacts: fewer kept is a new packing, fewer left is none

Change = Literal["apart", "together", "repacked"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Packing(Finding):
    """Two chains, with their Cα contacts in each structure and in both."""

    kind: str = "interface"
    chains: tuple[str, ...]
    change: Change
    in_a: int
    in_b: int
    in_both: int
    overlaps_in: str | None  # the structure in which they lie through each other


def find_packing(judge: Judge) -> Iterator[Packing]:
    result = judge.result
    chain = result.a.chain[result.pairing.index_a]
    if chain[0] == chain[-1] or len(result.segments) == 1:
        return
    contacts_a, contacts_b = _contacts(result.ca_a, chain), _contacts(result.ca_b, chain)
    none = np.zeros((0, 2), int)
    for chains in sorted(contacts_a.keys() | contacts_b.keys()):
        in_a, in_b = contacts_a.get(chains, none), contacts_b.get(chains, none)
        larger, other_ca = (in_a, result.ca_b) if len(in_a) >= len(in_b) else (in_b, result.ca_a)
        in_other = distances(other_ca[larger[:, 0]], other_ca[larger[:, 1]])
        unbroken = int(np.sum(in_other < BROKEN_A))
        if len(larger) < LEAST_INTERFACE or unbroken >= KEPT_SHARE * len(larger):
            continue
        change: Change = "repacked"
        weight = (len(larger) - unbroken) * judge.limit**2
        if min(len(in_a), len(in_b)) <= APART_SHARE * len(larger):
            change = "apart" if larger is in_a else "together"
            # Where a whole subunit leaves, that is the news, and its turn is not.
            if any(judge.displacement[chain == index].min() > judge.limit for index in chains):
                weight += float(np.sum(judge.displacement**2))
        indices = np.unique(larger)
        yield Packing(
            residues=judge.labels(indices),
            indices=indices,
            confident=judge.is_mostly_confident(indices),
            weight=weight,
            chains=tuple(result.a.chain_names[index] for index in chains),
            change=change,
            in_a=len(in_a),
            in_b=len(in_b),
            in_both=int(np.sum(in_other <= CONTACT_DISTANCE)),
            overlaps_in=result.overlaps.get(chains),
        )


def _contacts(ca: Floats, chain: Ints) -> dict[tuple[int, int], Ints]:
    """For each two chains, their (k, 2) pairs in contact."""
    found = cKDTree(ca).query_pairs(CONTACT_DISTANCE, output_type="ndarray")
    found = found[chain[found[:, 0]] != chain[found[:, 1]]]
    found = found[np.lexsort(chain[found].T)]
    return {tuple(chain[found[run.start]].tolist()): found[run] for run in runs(*chain[found].T)}
