"""The choices that users make. Front ends import this at start-up, so it stays light."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .errors import MeloError

ALIGN_MODES = ("auto", "sequence", "structure")
CONTEXTS = ("auto", "object", "selection")
B_FACTORS = ("sps", "c", "displacement", "segments")
FIRST_COLORINGS = ("sps", "c", "segments", "none")  # those that the comparing command offers
COLORINGS = ("sps", "c", "segments", "shift", "mean", "mean_c", "none")

ChainMap = tuple[tuple[str, str], ...]
ChainMapLike = str | Mapping[str, str] | Iterable[Sequence[str]] | None


@dataclass(frozen=True)
class Options:
    align: str = "auto"
    context: str = "auto"
    chain_map: ChainMap = ()
    repair: bool = False

    @classmethod
    def parse(
        cls, align: str = "auto", context: str = "auto", chain_map: ChainMapLike = None, repair: bool = False
    ) -> Options:
        """Check what a user typed."""
        return cls(
            choice("align", align, ALIGN_MODES),
            choice("context", context, CONTEXTS),
            _chain_map(chain_map),
            repair,
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data, and the keyword arguments of `parse` and `compare`."""
        chain_map = [list(pair) for pair in self.chain_map]
        return {"align": self.align, "context": self.context, "chain_map": chain_map, "repair": self.repair}


def choice(option: str, value: object, allowed: Sequence[str]) -> str:
    word = str(value).strip().lower()
    if word not in allowed:
        raise MeloError(f"{option} cannot be {str(value)!r}; use {', '.join(allowed[:-1])} or {allowed[-1]}.")
    return word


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
