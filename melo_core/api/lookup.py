"""look_up(): which known state of a scan a new structure is in, or how it differs from them all."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..base.errors import MeloError
from ..base.paths import PathLike
from ..ensembles.traces import sample
from ..pairing.identity import LEAST_IDENTITY, identity, likely_pairs
from ..pairing.letters import known_letters
from ..report.words import counted
from ..store.scan import KnownChain, read_members
from ..structure import Chain, Protein
from ..structure.files import read
from .comparison import Comparison, compare

MOST_TRIED = 40  # members of each state, beside its representative
NEAREST_JUDGED = 3  # of all that are tried
FILES_KEPT = 16  # in memory, since the chains of a complex find their relatives in the same files


@dataclass(frozen=True, eq=False)
class NearestState:
    """One chain's place in a scan.

    Attributes
    ----------
    chain, headline : str
    family, state : int or None
        As in the scan's tables; None if it has no chain of that protein.
    is_new : bool
        Whether it has changed against the nearest members of every state.
    comparison : Comparison or None
        From the nearest member to this chain.
    """

    chain: str
    headline: str
    family: int | None = None
    state: int | None = None
    is_new: bool = True
    nearest: KnownChain | None = None
    comparison: Comparison | None = None


def look_up(protein: Protein, scan: PathLike) -> list[NearestState]:
    """For each selected chain, the nearest state in the folder of a scan, or how the chain differs from it.

    The files that were scanned must still be where they were.
    """
    if not isinstance(protein, Protein):
        raise MeloError("look_up takes a protein; load its file with melo_core.read(path).")
    known = read_members(Path(scan).expanduser())
    read_file = lru_cache(FILES_KEPT)(read)
    return [_nearest_state(protein, chain, known, read_file) for chain in protein.selected_chains]


def _nearest_state(
    protein: Protein, chain: Chain, known: list[KnownChain], read_file: Callable[[Path], Protein]
) -> NearestState:
    name = f"{protein.name} {chain.name}" if len(protein.chains) > 1 else protein.name
    family = _family_of(known_letters(chain.sequence), known)
    if not family:
        return NearestState(chain.name, f"The scan has no chain that is {LEAST_IDENTITY:.0%} identical to {name}.")
    own = replace(protein, name=name, selected=protein.selected & (protein.chain == chain.index), assemblies=())
    tried = sorted(_compared(own, family, read_file), key=lambda each: each[1].rmsd)
    judged = [each for place, each in enumerate(tried) if place < NEAREST_JUDGED or each[0].is_representative]
    member, result = next((each for each in judged if not each[1].changed), tried[0])
    size = counted(sum(each.state == member.state for each in family), "member")
    state = f"state {member.state} of family {member.family} ({size})"
    if result.changed:
        text = f"{name} has a new conformation. The nearest is {member.name}, in {state}: {result.headline}"
    else:
        text = f"{name} is in {state}, and nearest to {member.name}. {result.headline}"
    return NearestState(chain.name, text, member.family, member.state, bool(result.changed), member, result)


def _family_of(sequence: str, known: list[KnownChain]) -> list[KnownChain]:
    """That of the most identical sequence."""
    distinct = list(dict.fromkeys(each.sequence for each in known))
    blocks = likely_pairs([*distinct, sequence], LEAST_IDENTITY, first=len(distinct))
    likely = [distinct[k] for k in np.concatenate([pairs[:, 0] for block in blocks for pairs in block]).tolist()]
    best, closest = max(((identity(sequence, each), each) for each in likely), default=(0, ""))
    number = next((each.family for each in known if each.sequence == closest), None)
    return [each for each in known if each.family == number and best >= LEAST_IDENTITY]


def _compared(
    protein: Protein, family: list[KnownChain], read_file: Callable[[Path], Protein]
) -> list[tuple[KnownChain, Comparison]]:
    """The representatives, a sample of each state, and the structure itself if it was scanned."""
    chosen = [each for each in family if each.is_representative or each.name == protein.name]
    for state in sorted({each.state for each in family}):
        own = [each for each in family if each.state == state]
        chosen += [own[k] for k in sample(len(own), MOST_TRIED)]
    found = []
    for member in dict.fromkeys(chosen):
        if not member.file.is_file():
            raise MeloError(f"{member.file} was scanned, and is gone; run the scan again.")
        other = replace(read_file(member.file).select_chains([member.chain]), name=member.name, is_default_frame=False)
        found.append((member, compare(other, protein)))
    return found
