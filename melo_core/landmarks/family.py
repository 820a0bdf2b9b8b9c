"""Reads the families: the built-in files, and those in the folder that MELO_FAMILIES names."""

from __future__ import annotations

import json
import math
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..base.errors import MeloError
from .partners import is_partner
from .profile import Profile

BUILT_IN = Path(__file__).parent / "families"
FOLDER_VARIABLE = "MELO_FAMILIES"
MIN_SCORE = 60.0  # bits, unless the file says otherwise; unrelated chains stay under 50
SHORTEST_REFERENCE = 40  # residues; a shorter one cannot be told from chance

_SITE = re.compile(r"([A-Z](?:/[A-Z])*)?(\d+)(?: ([A-Z0-9]+))?")
_KINDS = {str: "text", list: "a list", dict: "names with values, in braces", bool: "true or false"}


@dataclass(frozen=True)
class Site:
    """An atom of the residue in a column, written 72, "K72" or "D/E268 CB"."""

    column: int
    letters: str  # that the residue may have; empty for any
    atom: str


@dataclass(frozen=True)
class Limits:
    above: float
    at_most: float

    def __contains__(self, value: float) -> bool:
        return self.above < value <= self.at_most


@dataclass(frozen=True)
class LandmarkRule:
    name: str
    article: bool
    columns: range  # empty for a loop between two other landmarks
    between: tuple[str, ...]
    is_helix: bool
    runs: str  # "up" or "down" in a picture, from its start to its end; empty if that is free


@dataclass(frozen=True)
class Check:
    sites: tuple[Site, Site]
    limits: Limits
    landmark: str | None  # None where it confirms the family


@dataclass(frozen=True)
class ValueRule:
    value: str
    text: str
    limits: dict[tuple[str, ...], Limits]  # on one distance, or on the difference of two


@dataclass(frozen=True)
class StateRule:
    name: str
    landmark: str
    distances: dict[str, tuple[Site, Site]]
    values: tuple[ValueRule, ...]


@dataclass(frozen=True)
class PairRule:
    name: str
    landmark: str
    sites: tuple[Site, Site]


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    profile: Profile
    min_score: float
    is_partner: bool  # whether the family is itself a usual fusion partner, such as T4 lysozyme
    landmarks: tuple[LandmarkRule, ...]
    checks: tuple[Check, ...]
    states: tuple[StateRule, ...]
    pairs: tuple[PairRule, ...]


def families() -> tuple[Family, ...]:
    """Every family. One of the user's replaces a built-in one of the same name."""
    return _families(os.environ.get(FOLDER_VARIABLE, ""))


@cache
def _families(folder: str) -> tuple[Family, ...]:
    files = sorted(BUILT_IN.glob("*.json"))
    if folder:
        path = Path(folder).expanduser()
        if not path.is_dir():
            raise MeloError(f"{FOLDER_VARIABLE} names {folder}, which is not a folder.")
        files += sorted(path.glob("[!.]*.json"))
    return tuple({family.name: family for family in map(read_family, files)}.values())


def read_family(path: Path) -> Family:
    try:
        return _Reader(json.loads(path.read_text(encoding="utf-8-sig"))).family()
    except json.JSONDecodeError as error:
        raise MeloError(f"The family file {path} is not valid JSON: {error}.") from None
    except (OSError, ValueError) as error:
        raise MeloError(f"The family file {path} cannot be used: {error}.") from None


class _Reader:
    """Turns the content of a file into a Family, or raises a ValueError that says what is wrong."""

    def __init__(self, content: Any) -> None:
        optional = "source first_number sequences aligned min_score checks states pairs"
        self.content = _entry(content, "the family", "name reference landmarks", optional)
        self.reference = _sequence(content["reference"], "the reference")
        first = int(_number(content, "first_number", 1))
        numbers = [first + offset for offset, letter in enumerate(self.reference) if letter.isupper()]
        if len(numbers) < SHORTEST_REFERENCE or "-" in self.reference:
            raise ValueError(f"the reference needs at least {SHORTEST_REFERENCE} capital letters, and no dash")
        self.column_of = {number: column for column, number in enumerate(numbers)}
        self.letters = re.sub("[a-z]", "", self.reference)
        self.landmarks: dict[str, LandmarkRule] = {}

    def family(self) -> Family:
        content = self.content
        for entry in _get(content, "landmarks", list):
            rule = self.landmark(entry)
            if self.landmarks.setdefault(rule.name, rule) is not rule:
                raise ValueError(f"two landmarks are named {rule.name!r}")
        for rule in self.landmarks.values():
            if not all(self.landmarks[self.known(name)].columns for name in rule.between):
                raise ValueError(f"{rule.name!r} must lie between landmarks that have 'from' and 'to'")
        return Family(
            _get(content, "name", str),
            self.profile(),
            _number(content, "min_score", MIN_SCORE),
            bool(is_partner(self.letters).any()),
            tuple(self.landmarks.values()),
            tuple(map(self.check, _get(content, "checks", list))),
            tuple(map(self.state, _get(content, "states", list))),
            tuple(map(self.pair, _get(content, "pairs", list))),
        )

    def profile(self) -> Profile:
        aligned = [self.reference]
        for name, text in _get(self.content, "aligned", dict).items():
            aligned.append(_sequence(text, name))
            if len(re.sub("[a-z]", "", aligned[-1])) != len(self.letters):
                raise ValueError(f"{name} needs a capital or a dash for each of the reference's {len(self.letters)}")
        profile = Profile.of(aligned)
        plain = [_sequence(text, name) for name, text in _get(self.content, "sequences", dict).items()]
        if not plain:
            return profile
        return Profile.of(aligned + [profile.aligned(text.upper().replace("-", "")) for text in plain])

    def landmark(self, entry: Any) -> LandmarkRule:
        if isinstance(entry, dict) and "between" in entry:
            _entry(entry, "a landmark", "name between", "article")
            columns, between = range(0), tuple(_two(entry["between"]))
        else:
            _entry(entry, "a landmark", "name from to", "article helix runs")
            columns, between = range(self.site(entry["from"]).column, self.site(entry["to"]).column + 1), ()
            if not columns:
                raise ValueError(f"the landmark {entry['name']!r} ends before it starts")
        runs = _get(entry, "runs", str)
        if runs not in ("", "up", "down"):
            raise ValueError(f"'runs' must be up or down, not {runs!r}")
        name, article, is_helix = _get(entry, "name", str), _get(entry, "article", bool), _get(entry, "helix", bool)
        return LandmarkRule(name, article, columns, between, is_helix, runs)

    def check(self, entry: Any) -> Check:
        _entry(entry, "a check", "between", "above at_most landmark")
        landmark = self.known(entry["landmark"]) if "landmark" in entry else None
        return Check(self.sites(entry["between"]), _limits(entry), landmark)

    def state(self, entry: Any) -> StateRule:
        _entry(entry, "a state", "name landmark distances values", "")
        distances = {name: self.sites(sites) for name, sites in _get(entry, "distances", dict).items()}
        values = []
        for value in _get(entry, "values", list):
            _entry(value, "a value", "value when", "text")
            limits = {}
            for measure, bounds in _get(value, "when", dict).items():
                names = tuple(measure.split(" - ", 1))
                if not distances.keys() >= set(names):
                    raise ValueError(f"{measure!r} is not among the distances of the state {entry['name']!r}")
                limits[names] = _limits(_entry(bounds, repr(measure), "", "above at_most"))
            name = _get(value, "value", str)
            values.append(ValueRule(name, _get(value, "text", str) or name, limits))
        return StateRule(_get(entry, "name", str), self.known(entry["landmark"]), distances, tuple(values))

    def pair(self, entry: Any) -> PairRule:
        _entry(entry, "a pair", "name landmark between", "")
        return PairRule(_get(entry, "name", str), self.known(entry["landmark"]), self.sites(entry["between"]))

    def known(self, name: Any) -> str:
        if not isinstance(name, str) or name not in self.landmarks:
            raise ValueError(f"no landmark is named {name!r}")
        return name

    def sites(self, texts: Any) -> tuple[Site, Site]:
        first, second = _two(texts)
        return self.site(first), self.site(second)

    def site(self, text: Any) -> Site:
        found = _SITE.fullmatch(str(text))
        if not found:
            raise ValueError(f'{text!r} is no residue; write 72, "K72" or "K72 CB"')
        letters, column = (found[1] or "").replace("/", ""), self.column_of.get(int(found[2]))
        if column is None:
            raise ValueError(f"the reference has no residue {found[2]} in capitals")
        if letters and self.letters[column] not in letters:
            raise ValueError(f"residue {found[2]} of the reference is {self.letters[column]}, not {found[1]}")
        return Site(column, letters, found[3] or "CA")


def _entry(entry: Any, what: str, required: str, optional: str) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise ValueError(f"{what} must be {_KINDS[dict]}")
    allowed = required.split() + optional.split()
    if unknown := [key for key in entry if key not in allowed]:
        raise ValueError(f"{what} has the unknown key {unknown[0]!r}; it takes {', '.join(allowed)}")
    if missing := [key for key in required.split() if key not in entry]:
        raise ValueError(f"{what} lacks {missing[0]!r}")
    return entry


def _get(entry: dict[str, Any], key: str, kind: type) -> Any:
    """The value, or an empty one of its kind."""
    value = entry.get(key, kind())
    if not isinstance(value, kind):
        raise ValueError(f"{key!r} must be {_KINDS[kind]}")
    return value


def _number(entry: dict[str, Any], key: str, default: float) -> float:
    if key in entry and not (isinstance(entry[key], int | float) and math.isfinite(entry[key])):
        raise ValueError(f"{key!r} must be a number")
    return entry.get(key, default)


def _two(items: Any) -> list[Any]:
    if not isinstance(items, list) or len(items) != 2:
        raise ValueError(f"{items!r} must be a list of two")
    return items


def _limits(entry: dict[str, Any]) -> Limits:
    return Limits(_number(entry, "above", -math.inf), _number(entry, "at_most", math.inf))


def _sequence(text: Any, name: str) -> str:
    if not isinstance(text, str) or not re.fullmatch(r"[\s-]*[A-Za-z][A-Za-z\s-]*", text):
        raise ValueError(f"{name} must be a sequence of one-letter amino acids")
    return "".join(text.split())
