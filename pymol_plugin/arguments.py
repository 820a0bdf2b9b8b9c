"""Turns command arguments, which PyMOL passes as text, into values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from melo_core import MeloError
from melo_core.options import Options

if TYPE_CHECKING:
    from melo_core.session.viewer import Source

CURRENT_STATE = -1
_FLAGS = dict.fromkeys(["1", "on", "yes", "true"], True) | dict.fromkeys(["0", "off", "no", "false"], False)


def flag(name: str, value: object) -> bool:
    if (word := str(value).strip().lower()) not in _FLAGS:
        raise MeloError(f"{name} cannot be {str(value)!r}; use 0 or 1.")
    return _FLAGS[word]


def whole_number(name: str, value: int | str) -> int:
    try:
        return int(value)
    except ValueError:
        raise MeloError(f"{name} cannot be {value!r}; give a whole number.") from None


def options(align: str, context: str, chain_map: Any, repair: int | str) -> Options:
    pairs = chain_map.strip("\"'()[]") if isinstance(chain_map, str) else chain_map
    return Options.parse(align, context, pairs, flag("repair", repair))


def source(selection: str, state_name: str, state: int | str) -> Source:
    from melo_core.session.viewer import Source

    number = whole_number(state_name, state)
    return Source(selection, None if number == CURRENT_STATE else number)
