"""The tables and sentences of a scan."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ..model.scan import Family, ScanMember, StateChange
from ..scores import THRESHOLD
from ..store.scan import SCAN_FORMAT
from .members import MOST_NAMED, worded_association
from .words import counted, enumerated

OTHER_PH = 1.0  # by which two structures must differ
MOST_ASSOCIATIONS = 3
MEMBER_COLUMNS = (
    *("member", "file", "chains", "family", "state", "representative", "residues", "title", "accession", "method"),
    *("resolution", "ph", "temperature", "crystal_form", "ligands", "ions", "mutations", "partners", "sequence"),
    *("error", "format"),
)
FAMILY_COLUMNS = (
    *("family", "protein", "accessions", "members", "files", "residues", "states", "state_sizes", "representatives"),
    *("headline", "goes_with", "pairs", "over_threshold", "over_threshold_within_states", "error", "format"),
)
CHANGE_COLUMNS = (
    *("rank", "family", "protein", "accession", "headline", "changed", "kind", "place", "size", "turn_deg"),
    *("state_a", "state_b", "members_a", "members_b", "a", "b", "differs", "differences", "goes_with"),
    *("melo", "vss", "sps", "rmsd", "identity", "pairs", "over_threshold", "threshold_agrees"),
    *("file_a", "chains_a", "file_b", "chains_b", "format"),
)

Row = dict[str, Any]


def protein_name(members: Sequence[ScanMember]) -> str:
    """What most headers call the molecule; failing that, a title or the name of the first member."""
    names = Counter(filter(None, (each.facts.molecule for each in members)))
    names = names or Counter(filter(None, (each.facts.title for each in members)))
    return min(names, key=lambda name: (-names[name], len(name)), default=members[0].name)


def accessions(members: Iterable[ScanMember]) -> list[str]:
    """The commonest first."""
    return [name for name, _ in Counter(each.facts.accession for each in members if each.facts.accession).most_common()]


def member_row(member: ScanMember) -> Row:
    facts = member.facts
    own = {
        name: getattr(facts, name)
        for name in ("title", "accession", "method", "resolution", "ph", "temperature", "sequence", "error")
    }
    return own | {
        "member": member.name,
        "file": member.file,
        "chains": facts.chain,
        "family": member.family,
        "state": member.state,
        "representative": int(member.is_representative),
        "residues": len(facts.sequence) or None,
        "crystal_form": member.crystal_form,
        "ligands": "; ".join(facts.ligands),
        "ions": "; ".join(facts.ions),
        "mutations": " ".join(member.mutations),
        "partners": "; ".join(member.partners),
        "format": SCAN_FORMAT,
    }


def family_row(family: Family) -> Row:
    members, states = family.members, range(1, len(family.states.representatives) + 1)
    first_change = ["From {} to {}: {}".format(*each.states, each.headline) for each in family.states.changes[:1]]
    return {
        "family": family.number,
        "protein": protein_name(members),
        "accessions": " ".join(accessions(members)),
        "members": len(members),
        "files": len({each.file for each in members}),
        "residues": max(len(each.facts.sequence) for each in members),
        "states": len(states),
        "state_sizes": " ".join(str(family.size(state)) for state in states),
        "representatives": "; ".join(family.representative(state).name for state in states),
        "headline": " ".join([f"{counted(len(states), 'state')}.", *first_change]),
        "goes_with": _goes_with(family, states),
        "pairs": sum(count for count, _ in family.pairs.values()),
        "over_threshold": sum(over for _, over in family.pairs.values()),
        "over_threshold_within_states": sum(over for (one, other), (_, over) in family.pairs.items() if one == other),
        "error": family.states.error,
        "format": SCAN_FORMAT,
    }


def change_row(rank: int, family: Family, change: StateChange, protein: str) -> Row:
    first, second = change.states
    a, b = family.representative(first), family.representative(second)
    differences, (pairs, over) = _differences(a, b, change), family.pairs.get((first, second), (0, 0))
    own = {
        name: getattr(change, name)
        for name in ("headline", "changed", "kind", "place", "size", "melo", "vss", "sps", "rmsd", "identity")
    }
    return own | {
        "rank": rank,
        "family": family.number,
        "protein": protein,
        "accession": a.facts.accession or b.facts.accession or "".join(accessions(family.members)[:1]),
        "turn_deg": change.turn,
        "state_a": first,
        "state_b": second,
        "members_a": family.size(first),
        "members_b": family.size(second),
        "a": a.name,
        "b": b.name,
        "differs": "; ".join(differences),
        "differences": " ".join(differences.values()),
        "goes_with": _goes_with(family, change.states),
        "pairs": pairs,
        "over_threshold": over,
        "threshold_agrees": (change.melo >= THRESHOLD) == change.changed,
        "file_a": a.file,
        "chains_a": a.facts.chain,
        "file_b": b.file,
        "chains_b": b.facts.chain,
        "format": SCAN_FORMAT,
    }


def _goes_with(family: Family, states: Sequence[int]) -> str:
    own = [each for each in family.associations if each.cluster in states][:MOST_ASSOCIATIONS]
    return " ".join(worded_association(each, len(family.states.representatives)).text for each in own)


def _differences(a: ScanMember, b: ScanMember, change: StateChange) -> dict[str, str]:
    """By its kind, what else differs between the two representatives."""
    found = {}
    if mutations := change.mutations:
        found["mutation"] = f"Mutations: {enumerated(mutations, MOST_NAMED)}."
    lists = {
        "ligand": (a.facts.ligands, b.facts.ligands),
        "ion": (a.facts.ions, b.facts.ions),
        "partner": (a.partners, b.partners),
    }
    for kind, (one, other) in lists.items():
        if set(one) != set(other):
            before, after = (enumerated(names, MOST_NAMED) or "none" for names in (one, other))
            found[kind] = f"{kind.capitalize()}s: {before}, against {after}."
    if a.facts.ph and b.facts.ph and abs(a.facts.ph - b.facts.ph) >= OTHER_PH:
        found["pH"] = f"pH {a.facts.ph:g}, against {b.facts.ph:g}."
    if a.facts.method and b.facts.method and a.facts.method != b.facts.method:
        found["method"] = f"Method: {_method(a)}, against {_method(b)}."
    if a.crystal_form and b.crystal_form and a.crystal_form != b.crystal_form:
        found["crystal form"] = f"Crystal form: {a.crystal_form}, against {b.crystal_form}."
    return found


def _method(member: ScanMember) -> str:
    return member.facts.method.lower().replace("nmr", "NMR").replace("x-ray", "X-ray")


def summary(members: Sequence[ScanMember], families: Sequence[Family]) -> str:
    chains = [each for each in members if not each.facts.error]
    changing = sum(len(each.states.representatives) > 1 for each in families)
    files, groups = (
        counted(len({each.file for each in chains}), "file"),
        f"{len(families):,} famil{'y' if len(families) == 1 else 'ies'}",
    )
    several = f"{changing:,} {'has' if changing == 1 else 'have'} several states"
    return f"{counted(len(chains), 'chain')} of {files} form {groups}, of which {several}."
