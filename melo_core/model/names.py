"""The names of regions and landmarks, as users type them and as plots show them."""

from collections.abc import Sequence
from typing import TypeVar

from .comparison import Comparison
from .regions import USER, NamedPart, Region

Named = TypeVar("Named", bound=NamedPart | Region)


def spelling(name: str) -> str:
    """What all ways to type a name share.

    >>> spelling("αC") == spelling("alphaC"), spelling("switch_II")
    (True, 'switch ii')
    """
    return " ".join(easy_to_type(name).casefold().replace("_", " ").replace("-", " ").split())


def easy_to_type(name: str) -> str:
    """The name as one word, with the Greek letters of landmarks spelled out."""
    return name.replace("α", "alpha").replace("β", "beta").replace(" ", "_")


def parts_named(parts: Sequence[Named], name: str) -> list[Named]:
    """The user's region of this name; or else the landmark, in each chain that has it."""
    found = [part for part in parts if spelling(part.name) == spelling(name)]
    own = [part for part in found if part.source == USER]
    return [part for part in own if part.name == name] or own or found


def pair_place(result: Comparison, pair: int) -> str:
    """The regions, the landmark and the segment that a pair lies in, as in "lid, S1"."""
    names = [region.name for region in result.regions if pair in region.indices]
    return ", ".join(dict.fromkeys([*names, result.segments[result.segment_of[pair]].name]))
