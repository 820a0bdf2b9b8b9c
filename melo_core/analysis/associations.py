"""What goes with a state: Fisher's exact test of everything that some members have, corrected for their number."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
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


@dataclass(frozen=True)
class Facts:
    """What one structure has, by name."""

    ligands: Collection[str]
    ions: Collection[str]
    mutations: Collection[str]
    partners: Collection[str]
    crystal_form: str
    method: str
    ph: float | None
    more_ligands: Collection[str] = ()  # such as "a ligand at site 1"; they count only where no compound says the same


def features_of(facts: Sequence[Facts]) -> list[Feature]:
    """All that some of the structures have, and others lack."""
    everyone, features = np.ones(len(facts), bool), []
    named = {"ligand": "ligands", "ion": "ions", "mutation": "mutations", "partner": "partners"}
    for kind, field in named.items():
        for what, has in _holders([getattr(each, field) for each in facts], kind == "ligand"):
            features.append(Feature(kind, what, has, everyone))
    known = {each.has.tobytes() for each in features if each.kind == "ligand"}
    for what, has in _holders([each.more_ligands for each in facts], False):
        features += [Feature("ligand", what, has, everyone)] if has.tobytes() not in known else []
    features += _each_value("crystal form", np.array([each.crystal_form for each in facts]))
    features += _each_value("method", np.array([each.method.lower() for each in facts]))
    ph = np.array([each.ph for each in facts], dtype=float)
    for limit in PH_LIMITS:
        features.append(Feature("pH", f"a pH under {limit}", ph < limit, np.isfinite(ph)))
        features.append(Feature("pH", f"a pH of {limit} or more", ph >= limit, np.isfinite(ph)))
    return [each for each in features if 0 < each.has.sum() < each.is_known.sum()]


def _holders(names: Sequence[Collection[str]], joins_analogues: bool) -> Iterator[tuple[str, Bools]]:
    """Each name, with who has it."""
    like: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, own in enumerate(names):
        for name in sorted(own):
            like[ANALOGUE_OF.get(name, name) if joins_analogues else name][name].append(number)
    for holders in like.values():
        (*others, last), has = sorted(holders), np.zeros(len(names), bool)
        has[[number for numbers in holders.values() for number in numbers]] = True
        yield f"{', '.join(others)} or {last}" if others else last, has


def facts_of(holdings: Holdings, mutation_names: Sequence[Sequence[str]]) -> list[Facts]:
    """For the runs of an ensemble, each of which has its mutations against the reference."""
    ensemble, known, facts = holdings.ensemble, list[tuple[str, set[str]]](), []
    forms = np.array(ensemble.crystals.forms)[np.unique(ensemble.runs, return_index=True)[1]].tolist()
    filled = {
        number: {each.run for each in site}
        for number, site in enumerate(holdings.sites, 1)
        if site[0].held.role == "ligand"
    }
    held = defaultdict(list)
    for each in holdings.placed:
        held[each.run, each.held.role == "ion"].append(each.held.identity)
    for run, own in enumerate(holdings.contents):
        partners = [_partner_name(partner, own.name, known) for partner in own.partners]
        at_sites = [f"{'a ligand' if run in runs else 'nothing'} at site {number}" for number, runs in filled.items()]
        conditions = forms[run], own.experiment.method, own.experiment.ph
        facts.append(Facts(held[run, False], held[run, True], mutation_names[run], partners, *conditions, at_sites))
    return facts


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
