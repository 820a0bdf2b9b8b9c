"""What goes with a state: Fisher's exact test of everything that some members have, corrected for their number."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from ..base.arrays import Bools, Ints, Strings
from ..chemistry.identity import ANALOGUE_OF
from ..model.members import Association
from .contents import Holdings, Partner

LEVEL = 0.05  # the chance of any false association in a series
PH_LIMITS = (5, 6, 7, 8)
WORD, SAME_PROTEIN = 5, 0.3  # residues, and the share of such words that two chains of one protein have in common


@dataclass(frozen=True, eq=False)
class Feature:
    """Which units have something, and of which that is known."""

    kind: str
    what: str
    has: Bools
    is_known: Bools


def find_associations(features: Sequence[Feature], cluster: Ints) -> list[Association]:
    """`cluster` is the state of each unit, or 0 for one that is not to count. The strongest first."""
    states = np.unique(cluster[cluster > 0]).tolist()
    tests = []
    for feature in features:
        for state in states:
            sides = feature.is_known & (cluster == state), feature.is_known & (cluster != state) & (cluster > 0)
            inside, outside = ((int(feature.has[side].sum()), int(side.sum())) for side in sides)
            # Tarone 1990: a test that could never pass costs the others nothing.
            held = inside[0] + outside[0]
            if _fisher((min(held, inside[1]), inside[1]), (held - min(held, inside[1]), outside[1])) <= LEVEL:
                tests.append((state, feature, inside, outside))
    count = len({(state, feature.has.tobytes(), feature.is_known.tobytes()) for state, feature, _, _ in tests})
    found = [
        Association(state, feature.kind, feature.what, inside, outside, _fisher(inside, outside) * count)
        for state, feature, inside, outside in tests
    ]
    return sorted((each for each in found if each.p <= LEVEL), key=lambda each: (each.p, each.cluster))


def _fisher(inside: tuple[int, int], outside: tuple[int, int]) -> float:
    """The chance that as many or more have it inside."""
    (has, size), held, total = inside, inside[0] + outside[0], inside[1] + outside[1]
    ways = sum(comb(held, count) * comb(total - held, size - count) for count in range(has, min(size, held) + 1))
    return ways / comb(total, size)


def features_of(holdings: Holdings, mutation_names: Sequence[Sequence[str]]) -> list[Feature]:
    """For the runs of an ensemble, each of which has its mutations against the reference."""
    contents = holdings.contents
    count, ensemble = len(contents), holdings.ensemble
    has: dict[tuple[str, str], list[int]] = defaultdict(list)
    for what, runs in _molecules(holdings):
        has[what] = runs
    for run, names in enumerate(mutation_names):
        for name in names:
            has["mutation", name].append(run)
    known: list[tuple[str, set[str]]] = []
    for run, own in enumerate(contents):
        for partner in own.partners:
            has["partner", _partner_name(partner, own.name, known)].append(run)
    everyone = np.ones(count, bool)
    features = [Feature(kind, what, np.isin(np.arange(count), runs), everyone) for (kind, what), runs in has.items()]
    forms = np.array(ensemble.crystals.forms)[np.unique(ensemble.runs, return_index=True)[1]]
    features += _each_value("crystal form", forms)
    features += _each_value("method", np.array([each.experiment.method.lower() for each in contents]))
    ph = np.array([each.experiment.ph for each in contents], dtype=float)
    for limit in PH_LIMITS:
        features.append(Feature("pH", f"a pH under {limit}", ph < limit, np.isfinite(ph)))
        features.append(Feature("pH", f"a pH of {limit} or more", ph >= limit, np.isfinite(ph)))
    return [each for each in features if 0 < each.has.sum() < each.is_known.sum()]


def _molecules(holdings: Holdings) -> Iterator[tuple[tuple[str, str], list[int]]]:
    """Each compound with its analogues; and any ligand at a site, or none."""
    like = defaultdict(list)
    for each in holdings.placed:
        like[ANALOGUE_OF.get(each.held.identity, each.held.identity)].append(each)
    for own in like.values():
        *others, last = sorted({each.held.identity for each in own})
        what = f"{', '.join(others)} or {last}" if others else last
        yield ("ion" if own[0].held.role == "ion" else "ligand", what), [each.run for each in own]
    for number, site in enumerate(holdings.sites, start=1):
        if site[0].held.role == "ligand":
            runs = [each.run for each in site]
            if not any({*site} == {*own} for own in like.values()):
                yield ("ligand", f"a ligand at site {number}"), runs
            yield ("ligand", f"nothing at site {number}"), sorted({*range(len(holdings.contents))} - {*runs})


def _partner_name(partner: Partner, member: str, known: list[tuple[str, set[str]]]) -> str:
    """That of the first chain like it, which `known` remembers."""
    words = {partner.sequence[start : start + WORD] for start in range(len(partner.sequence) - WORD + 1)}
    for name, other in known:
        if len(words & other) >= SAME_PROTEIN * min(len(words), len(other)):
            return name
    known.append((partner.accession or f"a chain like {partner.label} of {member}", words))
    return known[-1][0]


def _each_value(kind: str, values: Strings) -> list[Feature]:
    return [Feature(kind, value, values == value, values != "") for value in sorted({*values.tolist()} - {""})]
