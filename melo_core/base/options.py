"""The choices that users make. Front ends import this at start-up, so it stays light."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .errors import MeloError

ChainMap = tuple[tuple[str, str], ...]
ChainMapLike = str | Mapping[str, str] | Iterable[Sequence[str]] | None


@dataclass(frozen=True)
class Option:
    """One option as the hosts, the panel and the command line offer it. Its default gives its type."""

    name: str
    default: str | bool
    help: str
    choices: tuple[str, ...] = ()


LONGEST_REGION_NAME = 60  # characters, so that a headline stays one
ALIGN_MODES = ("auto", "sequence", "structure")
CONTEXTS = ("auto", "object", "selection")
SCORING_OPTIONS = {
    option.name: option
    for option in (
        Option(
            "align", "auto", "How residues pair: by sequence, by structure, or by sequence where it can", ALIGN_MODES
        ),
        Option("chain_map", "", "Chain pairs to score as one complex, as in A:C B:D. By default they are found"),
        Option(
            "context",
            "auto",
            "Whether other chains count for surface and hydrogen bonds: always (object), never (selection), "
            "or where both structures have them",
            CONTEXTS,
        ),
        Option("repair", False, "Rebuild incomplete side chains first, on a copy. Needs PDBFixer"),
        Option("fit", "", "Residues of the first structure to hold still, as in A:1-29. By default the core"),
    )
}


@dataclass(frozen=True)
class Options:
    """The values of `SCORING_OPTIONS` for one comparison."""

    align: str = "auto"
    context: str = "auto"
    chain_map: ChainMap = ()
    repair: bool = False
    fit: str = ""

    @classmethod
    def parse(
        cls,
        align: str = "auto",
        context: str = "auto",
        chain_map: ChainMapLike = None,
        repair: bool = False,
        fit: str | Iterable[str] | None = None,
    ) -> Options:
        """Check what a user typed."""
        return cls(
            choice("align", align, ALIGN_MODES),
            choice("context", context, CONTEXTS),
            _chain_map(chain_map),
            repair,
            fit.strip() if isinstance(fit, str) else "+".join(map(str, () if fit is None else fit)),
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data, and the keyword arguments of `parse` and `compare`."""
        return vars(self) | {"chain_map": [list(pair) for pair in self.chain_map]}


def choice(option: str, value: object, allowed: Collection[str]) -> str:
    """`value` in lower case, if it is one of those allowed."""
    word = str(value).strip().lower()
    if word not in allowed:
        *others, last = allowed
        raise MeloError(f"{option} cannot be {str(value)!r}; use {', '.join(others)} or {last}.")
    return word


def region_name(name: object) -> str:
    """What a user calls a region, on one line."""
    text = " ".join(str(name).split())
    if not 0 < len(text) <= LONGEST_REGION_NAME:
        raise MeloError(f"A region needs a name of 1 to {LONGEST_REGION_NAME} characters, not {text[:70]!r}.")
    return text


def parse_regions(given: Mapping[str, str] | Iterable[str] | None) -> dict[str, str]:
    """The ranges of each name, from a mapping or from texts such as "lid=A:117-164"."""
    if isinstance(given, Mapping):
        entries = list(given.items())
    else:
        texts = [given] if isinstance(given, str) else list(given or ())
        if faulty := [text for text in texts if "=" not in str(text)]:
            raise MeloError(f"Cannot read the region {faulty[0]!r}; write its name and residues, as in lid=A:117-164.")
        entries = [(name, ranges) for name, _, ranges in (str(text).rpartition("=") for text in texts)]
    regions: dict[str, str] = {}
    for name, ranges in entries:
        if region_name(name) in regions:
            raise MeloError(f"Two regions are named {region_name(name)!r}; join their residues with +, or rename one.")
        regions[region_name(name)] = ranges.strip() if isinstance(ranges, str) else "+".join(map(str, ranges))
    return regions


def split_chains(text: str) -> list[str]:
    """The entries of a typed list of chains, such as A,B or A;B or A+B."""
    return re.findall(r"[^\s,;+]+", text)


def _chain_map(given: ChainMapLike) -> ChainMap:
    if isinstance(given, str):
        entries: Iterable[Sequence[str]] = split_chains(re.sub(r"\s*:\s*", ":", given))
    else:
        entries = given.items() if isinstance(given, Mapping) else given or ()
    pairs = [entry.split(":") if isinstance(entry, str) else entry for entry in entries]
    if any(len(pair) != 2 for pair in pairs):
        raise MeloError(f"Cannot read the chain map {given!r}; write pairs of chains, as in A:C B:D.")
    return tuple((str(first), str(second)) for first, second in pairs)
