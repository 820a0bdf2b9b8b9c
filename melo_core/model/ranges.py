"""Sets of residue pairs to text in author numbering, such as A:1-29,80-112, and back."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Ints, Strings, runs
from ..base.errors import MeloError
from ..structure import Protein
from ..structure.chains import BLANK_CHAIN
from .comparison import Comparison
from .names import parts_named, spelling
from .regions import NamedPart, Region

_RESIDUE = r"(-?\d+)([A-Za-z]?(?:#\d+)?)"
_BLANK = re.compile(rf"(?<![^\s(]){BLANK_CHAIN}:(?=-?\d)")
_RANGE = re.compile(rf"(?:(?P<chain>.+):)?(?P<first>{_RESIDUE})(?:-(?P<last>{_RESIDUE}))?")


@dataclass(frozen=True, eq=False)
class Link:
    """Text that stands for some residue pairs."""

    text: str
    pairs: Ints
    row: tuple[str, int] | None = None  # such as ("contact", 3), where it is that row of a list


def with_link(text: str, place: str, pairs: Ints) -> list[str | Link]:
    """A sentence in which the words `place` are a link. They have a capital where they open it."""
    found = re.search(rf"(?<!\w){re.escape(place)}(?!\w)", text, re.IGNORECASE)
    if not (place and found and len(pairs)):
        return [text]
    return [text[: found.start()], Link(found[0], pairs), text[found.end() :]]


def ranges(result: Comparison, pairs: Ints) -> list[Link]:
    """The runs of consecutive pairs. A run names its chain unless the one before is in the same chain."""
    pairs = np.asarray(pairs, dtype=int)
    parts = [pairs[run] for run in runs(pairs - np.arange(len(pairs)), np.cumsum(result.starts_range)[pairs])]
    return [Link(text, part) for text, part in zip(spans(result.labels_a, parts), parts, strict=True)]


def ranges_text(result: Comparison, pairs: Ints, separator: str = ",") -> str:
    """The pairs, exactly, as `find_pairs` reads them."""
    return separator.join(link.text for link in ranges(result, pairs))


def residues_text(protein: Protein, residues: Ints, separator: str = "+") -> str:
    """The same for ascending residue indices of a structure, paired or not."""
    parts = runs(residues - np.arange(len(residues)), protein.numbering[residues])
    return separator.join(spans(protein.labels, [residues[run] for run in parts]))


def printed(text: str) -> str:
    """The text with each residue of a blank chain named by its number alone."""
    return _BLANK.sub("", text)


def split_places(text: str, chains: Sequence[str] = ()) -> list[str]:
    """The words of a typed list of segments, chains and ranges. The names of `chains` may hold a separator."""
    odd = "".join(rf"{re.escape(name)}:[^\s,;+]*|" for name in chains if re.search(r"[\s,;+]", name))
    return re.findall(
        rf"{odd}[^\s,;+]+",
        re.sub(r"\s*:\s*(?=-?\d)", ":", re.sub(r"(?<=\w)(?:\s+-\s+|\s*(?:–|\.\.)\s*)(?=-?\d)", "-", text)),
    )


def join_names(words: Sequence[str], names: Iterable[str]) -> list[str]:
    """The words of `split_places`, with those that make up one of `names`, such as switch II, joined again."""
    known = {spelling(" ".join(split_places(name))): name for name in names}
    longest = max((len(each.split()) for each in known), default=1)
    joined, start = [], 0
    while start < len(words):
        stops = range(min(start + longest, len(words)), start + 1, -1)
        stop = next((stop for stop in stops if spelling(" ".join(words[start:stop])) in known), None)
        joined.append(known[spelling(" ".join(words[start:stop]))] if stop else words[start])
        start = stop or start + 1
    return joined


def is_plain_place(result: Comparison, word: str) -> bool:
    """Whether it is a range, or a segment or chain as MELO writes it. Those go before a region of the same name."""
    if _RANGE.fullmatch(word) or any(chain == word for chain, _ in result.chain_map):
        return True
    return any(segment.name == word for segment in result.segments)


def find_pairs(result: Comparison, text: str, parts: Callable[[], Sequence[NamedPart]] | None = None) -> Ints:
    """The pairs that `text` names, joined by + , or space.

    It may name segments, regions, landmarks, and chains and ranges of the first structure. `parts` gives the regions
    and landmarks of a result that is still being set up.
    """
    chains = np.char.rpartition(result.labels_a, ":")[:, 0]
    names = list(dict.fromkeys(chains.tolist()))
    words = split_places(text, names)
    named: Sequence[NamedPart | Region] = ()
    if not all(is_plain_place(result, word) for word in words):  # landmarks take time to find
        named = parts() if parts else result.regions
        words = join_names(words, [part.name for part in named])
    chain = names[0] if len(names) == 1 else None
    if BLANK_CHAIN in names:
        chain = BLANK_CHAIN
    chosen = np.zeros(result.pairs, dtype=bool)
    for word in words:
        found = _RANGE.fullmatch(word)
        segment = next((each for each in result.segments if each.name.lower() == word.lower()), None)
        if (same := parts_named(named, word)) and not is_plain_place(result, word):
            chosen[np.concatenate([part.indices for part in same])] = True
        elif segment:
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
            known = ", ".join(dict.fromkeys(part.name for part in named))
            regions = f"a region ({known}), " if known else ""
            raise MeloError(
                f"Cannot find {word!r}; name a segment ({segments}), {regions}a chain, or a range such as {example}."
            )
    return np.flatnonzero(chosen)


def spans(labels: Strings, parts: Iterable[Ints]) -> list[str]:
    """Each part as its first and last residue. It names its chain unless that is blank, or that of the one before."""
    texts, previous = [], BLANK_CHAIN
    for part in parts:
        chain, _, first = labels[part[0]].rpartition(":")
        span = first if len(part) == 1 else f"{first}-{labels[part[-1]].rpartition(':')[2]}"
        texts.append(span if chain == previous else f"{chain}:{span}")
        previous = chain
    return texts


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
