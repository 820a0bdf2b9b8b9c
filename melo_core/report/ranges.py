"""Sets of residue pairs to text in author numbering, such as A:1-29,80-112, and back."""

import re

import numpy as np

from ..arrays import Bools, Ints, runs
from ..errors import MeloError
from ..results import Comparison
from .document import Link

_RESIDUE = r"(-?\d+)([A-Za-z]?(?:#\d+)?)"
_RANGE = re.compile(rf"(?:(?P<chain>.+):)?(?P<first>{_RESIDUE})(?:-(?P<last>{_RESIDUE}))?")


def ranges(result: Comparison, pairs: Ints) -> list[Link]:
    """The runs of consecutive pairs. A run names its chain unless the one before is in the same chain."""
    links, previous = [], None
    for run in runs(pairs - np.arange(len(pairs)), result.pairing.chain[pairs]):
        chain, _, first = result.labels_a[pairs[run[0]]].rpartition(":")
        last = result.labels_a[pairs[run[-1]]].rpartition(":")[2]
        span = first if len(run) == 1 else f"{first}-{last}"
        links.append(Link(span if chain == previous else f"{chain}:{span}", pairs[run]))
        previous = chain
    return links


def ranges_text(result: Comparison, pairs: Ints, separator: str = ",") -> str:
    return separator.join(link.text for link in ranges(result, pairs))


def split_places(text: str) -> list[str]:
    return re.findall(r"[^\s,+]+", text)


def find_pairs(result: Comparison, text: str) -> Ints:
    """The pairs that `text` names: segments, chains and ranges of the first structure, joined by + , or space."""
    segments = {segment.name.lower(): segment for segment in result.segments}
    chains = np.array(result.a.chain_names)[result.a.chain[result.pairing.index_a]]
    chain = chains[0] if len(set(chains)) == 1 else None
    chosen = np.zeros(result.pairs, dtype=bool)
    for word in split_places(text):
        found = _RANGE.fullmatch(word)
        if word.lower() in segments:
            chosen[segments[word.lower()].indices] = True
        elif found and (chain := found["chain"] or chain):
            within = _in_range(result, chains == chain, chain, found)
            if not within.any():
                raise MeloError(f"No paired residue of {result.a.name} lies in {word}.")
            chosen |= within
        elif word.removesuffix(":") in chains:
            chosen |= chains == word.removesuffix(":")
        else:
            names = ", ".join(segment.name for segment in result.segments[:12])
            example = ranges(result, np.arange(min(result.pairs, 10)))[0].text
            raise MeloError(f"Cannot find {word!r}; name a segment ({names}), a chain, or a range such as {example}.")
    return np.flatnonzero(chosen)


def _in_range(result: Comparison, in_chain: Bools, chain: str, found: re.Match[str]) -> Bools:
    ends = [found["first"], found["last"] or found["first"]]
    positions = [np.flatnonzero(result.labels_a == f"{chain}:{end}") for end in ends]
    if all(map(len, positions)):  # by position, which also serves insertion codes and restarted numbering
        index = np.arange(result.pairs)
        return (index >= min(positions)) & (index <= max(positions))
    low, high = sorted(int(re.findall(r"^-?\d+", end)[0]) for end in ends)
    numbers = np.array([result.a.keys[residue].number for residue in result.pairing.index_a.tolist()])
    return in_chain & (numbers >= low) & (numbers <= high) & bool(found["last"])
