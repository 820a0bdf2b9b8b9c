"""Sets of residue pairs to text in author numbering, such as A:1-29,80-112, and back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Ints, Strings, runs
from ..base.errors import MeloError
from ..structure import Protein
from .measurements import LONG_GAP, Measurements

WHOLE_CHAIN = 0.9  # of its pairs, for a part to go by the chain's name
MOST_NAMED, SHORTEST_PIECE = 3, 3  # ranges in a sentence, and residues in each

_PLACE = re.compile(r"\w+:-?\d[-\w]*(?:, (?:\w+:)?-?\d[-\w]*)*|chains? \w+(?:(?:,| and) \w{1,4}\b)*", re.IGNORECASE)
_RESIDUE = r"(-?\d+)([A-Za-z]?(?:#\d+)?)"
_RANGE = re.compile(rf"(?:(?P<chain>.+):)?(?P<first>{_RESIDUE})(?:-(?P<last>{_RESIDUE}))?")


@dataclass(frozen=True, eq=False)
class Link:
    """Text that stands for some residue pairs."""

    text: str
    pairs: Ints


def ranges(result: Measurements, pairs: Ints) -> list[Link]:
    """The runs of consecutive pairs. A run names its chain unless the one before is in the same chain."""
    pairs = np.asarray(pairs, dtype=int)
    parts = [pairs[run] for run in runs(pairs - np.arange(len(pairs)), np.cumsum(result.starts_range)[pairs])]
    return [Link(text, part) for text, part in zip(_spans(result.labels_a, parts), parts, strict=True)]


def ranges_text(result: Measurements, pairs: Ints, separator: str = ",") -> str:
    """The pairs, exactly, as `find_pairs` reads them."""
    return separator.join(link.text for link in ranges(result, pairs))


def residues_text(protein: Protein, residues: Ints, separator: str = "+") -> str:
    """The same for ascending residue indices of a structure, paired or not."""
    parts = runs(residues - np.arange(len(residues)), protein.chain[residues])
    return separator.join(_spans(protein.labels, [residues[run] for run in parts]))


def place_name(result: Measurements, pairs: Ints) -> str:
    """A short name for a sentence: "chains C and D", or "A:1-90, 250-330" with the loops between left in."""
    chain = result.a.chain[result.pairing.index_a]
    share = np.bincount(chain[pairs], minlength=chain.max() + 1) / np.maximum(np.bincount(chain), 1)
    is_whole = (share >= WHOLE_CHAIN) & (chain[0] != chain[-1])
    names = [chain_names([result.a.chain_names[k] for k in np.flatnonzero(is_whole)])] if is_whole.any() else []
    rest = pairs[~is_whole[chain[pairs]]]
    if len(rest):
        is_rigid = np.array([segment.kind != "flexible" for segment in result.segments])[result.segment_of]
        # What lies between two pieces parts them only if it is long and has a motion of its own.
        others_before = np.cumsum(is_rigid & ~np.isin(np.arange(result.pairs), rest))[rest]
        apart = (np.diff(others_before, prepend=0) >= LONG_GAP) | (np.diff(rest, prepend=0) > 4 * LONG_GAP)
        parts = [rest[run] for run in runs(chain[rest], np.cumsum(apart))]
        parts = [part for part in parts if len(part) >= SHORTEST_PIECE] or parts
        named = sorted(sorted(parts, key=len, reverse=True)[:MOST_NAMED], key=lambda part: part[0])
        remarks = [f"and {len(parts) - len(named)} more pieces"] * (len(parts) > MOST_NAMED + 1)
        remarks += ["and one more piece"] * (len(parts) == MOST_NAMED + 1)
        remarks += ["with gaps"] * any(result.starts_range[part[0] + 1 : part[-1] + 1].any() for part in named)
        names.append(", ".join(_spans(result.labels_a, named)) + (f" ({', '.join(remarks)})" if remarks else ""))
    return " with ".join(names)


def place_span(text: str) -> tuple[int, int] | None:
    """Where a sentence first names a place in the manner of `place_name`."""
    return found.span() if (found := _PLACE.search(text)) else None


def chain_names(names: Sequence[str], most: int = 6) -> str:
    """As in "chain A", "chains A, B and C" or "chains A, B, C and 9 more"."""
    listed = names if len(names) <= most else [*names[: most // 2], f"{len(names) - most // 2} more"]
    return f"chain{'s' * (len(names) > 1)} {enumerated(listed)}"


def enumerated(words: Sequence[str]) -> str:
    """As in "A, B and C"."""
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def split_places(text: str, chains: Sequence[str] = ()) -> list[str]:
    """The words of a typed list of segments, chains and ranges. The names of `chains` may hold a separator."""
    odd = "".join(rf"{re.escape(name)}:[^\s,;+]*|" for name in chains if re.search(r"[\s,;+]", name))
    return re.findall(
        rf"{odd}[^\s,;+]+",
        re.sub(r"\s*:\s*(?=-?\d)", ":", re.sub(r"(?<=\w)(?:\s+-\s+|\s*(?:–|\.\.)\s*)(?=-?\d)", "-", text)),
    )


def find_pairs(result: Measurements, text: str) -> Ints:
    """The pairs that `text` names: segments, chains and ranges of the first structure, joined by + , or space."""
    chains = np.char.rpartition(result.labels_a, ":")[:, 0]
    names = list(dict.fromkeys(chains.tolist()))
    chain = names[0] if len(names) == 1 else None
    chosen = np.zeros(result.pairs, dtype=bool)
    for word in split_places(text, names):
        found = _RANGE.fullmatch(word)
        segment = next((each for each in result.segments if each.name.lower() == word.lower()), None)
        if segment:
            chosen[segment.indices] = True
        elif found and (chain := _as_named(found["chain"], names) or chain):
            within = _in_range(result.labels_a, chains == chain, chain, found)
            if not within.any():
                raise MeloError(f"No paired residue of {result.name_a} lies in {word}.")
            chosen |= within
        elif (whole := _as_named(word.removesuffix(":"), names)) in names:
            chosen |= chains == whole
        else:
            segments = ", ".join(segment.name for segment in result.segments[:12])
            example = ranges(result, np.arange(min(result.pairs, 10)))[0].text
            raise MeloError(
                f"Cannot find {word!r}; name a segment ({segments}), a chain, or a range such as {example}."
            )
    return np.flatnonzero(chosen)


def _spans(labels: Strings, parts: Iterable[Ints]) -> list[str]:
    spans, previous = [], None
    for part in parts:
        chain, _, first = labels[part[0]].rpartition(":")
        span = first if len(part) == 1 else f"{first}-{labels[part[-1]].rpartition(':')[2]}"
        spans.append(span if chain == previous else f"{chain}:{span}")
        previous = chain
    return spans


def _as_named(chain: str | None, names: Sequence[str]) -> str | None:
    """Chain a stands for A, unless there is a chain a."""
    return chain.upper() if chain and chain not in names and chain.upper() in names else chain


def _in_range(labels: Strings, in_chain: Bools, chain: str, found: re.Match[str]) -> Bools:
    ends = [found["first"], found["last"] or found["first"]]
    positions = [np.flatnonzero(labels == f"{chain}:{end}") for end in ends]
    if all(map(len, positions)):  # by position, which also serves insertion codes and restarted numbering
        index = np.arange(len(labels))
        return (index >= min(positions)) & (index <= max(positions))
    low, high = sorted(map(_number, ends))
    numbers = np.array([_number(label.rpartition(":")[2]) for label in labels.tolist()])
    return in_chain & (numbers >= low) & (numbers <= high) & bool(found["last"])


def _number(residue: str) -> int:
    return int(re.findall(r"^-?\d+", residue)[0])
