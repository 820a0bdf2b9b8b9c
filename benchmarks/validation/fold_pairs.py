"""Pairs of fold-set domains, chosen by the MELO paper's rules and scored as a user's files would be."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from melo_core import Comparison, Protein, compare
from melo_core.arrays import Floats, Ints
from melo_core.geometry import distances
from melo_core.structure import AtomTable

from .. import folds

SEED = 0
MIN_LENGTH = 80  # residues; the paper keeps longer domains
LONGEST_STEP = 4.2  # Å between successive Cα atoms of an unbroken chain
KINDS = SAME_FAMILY, SAME_FOLD, OTHER_FOLD = "Same family", "Same fold, other family", "Other fold"
PAIRS_PER_KIND = 700


@dataclass(frozen=True, eq=False)
class Sample:
    """Scores of pairs of one kind, drawn from the `available` ones."""

    available: int
    pairs: Floats
    identity: Floats
    sps: Floats
    tm_score: Floats
    lddt: Floats
    rmsd: Floats


@cache
def eligible() -> tuple[folds.Domain, ...]:
    return tuple(
        domain
        for _, domain in sorted(folds.domains().items())
        if len(domain.ca) > MIN_LENGTH and distances(domain.ca[1:], domain.ca[:-1]).max() <= LONGEST_STEP
    )


def _all_pairs(kind: str) -> Ints:
    first, second = pairs = np.array(np.triu_indices(len(eligible()), 1))
    family, fold = np.array([(domain.scop, domain.fold) for domain in eligible()]).T
    levels_apart = (family[first] != family[second]).astype(int) + (fold[first] != fold[second])
    return pairs.T[levels_apart == KINDS.index(kind)]


def draw(kind: str, count: int) -> list[tuple[folds.Domain, folds.Domain]]:
    drawn = np.random.default_rng(SEED).permutation(_all_pairs(kind))[:count]
    return [(eligible()[first], eligible()[second]) for first, second in drawn]


@cache
def _protein(domain: folds.Domain) -> Protein:
    count = len(domain.ca)
    atoms = AtomTable.from_columns(
        number=np.arange(1, count + 1), residue_name=domain.residue_names, name=["CA"] * count, xyz=domain.ca
    )
    return Protein.from_atoms(atoms, domain.name)


@cache
def compared(a: folds.Domain, b: folds.Domain) -> Comparison:
    return compare(_protein(a), _protein(b))


@cache
def sample(kind: str) -> Sample:
    results = [compared(*pair) for pair in draw(kind, PAIRS_PER_KIND)]
    scores = np.array([(r.pairs, r.identity, r.sps, r.tm_score, r.lddt, r.rmsd) for r in results])
    return Sample(len(_all_pairs(kind)), *scores.T)
