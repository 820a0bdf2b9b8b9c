"""The arguments that each command takes."""

from typing import Any

from chimerax.core.commands import (
    AtomSpecArg,
    BoolArg,
    CmdDesc,
    EnumOf,
    FloatArg,
    IntArg,
    SaveFolderNameArg,
    StringArg,
    register,
)

from melo_core.options import ALIGN_MODES, B_FACTORS, COLORINGS, CONTEXTS, FIRST_COLORINGS
from melo_core.session.coloring import SERIES_MODES

from . import commands


class SpecArg(AtomSpecArg):
    """An atom specifier, checked but kept as text, which is how the controller names structures."""

    @classmethod
    def parse(cls, text: str, session: Any) -> tuple[str, str, str]:
        _, used, rest = super().parse(text, session)
        return used.strip(), used, rest


_SCORING = [
    ("align", EnumOf(ALIGN_MODES)),
    ("chain_map", StringArg),
    ("context", EnumOf(CONTEXTS)),
    ("repair", BoolArg),
]
_SHOWING = [("panel", BoolArg), ("quiet", BoolArg)]

_ARGUMENTS: dict[str, dict[str, list[Any]]] = {
    # "#1 #2" is a single specifier, so a keyword must stand between the two.
    "melo": {
        "required": [("spec", SpecArg)],
        "keyword": [
            ("to", SpecArg),
            ("color", EnumOf(FIRST_COLORINGS)),
            *_SCORING,
            ("state1", IntArg),
            ("state2", IntArg),
            ("transform", BoolArg),
            *_SHOWING,
        ],
        "required_arguments": ["to"],
    },
    "melo color": {"optional": [("by", EnumOf(COLORINGS))], "keyword": [("segment", StringArg), ("maximum", FloatArg)]},
    "melo highlight": {
        "optional": [("first", StringArg), ("second", StringArg)],
        "keyword": [("mark", StringArg), ("axis", BoolArg)],
    },
    "melo save": {"required": [("folder", SaveFolderNameArg)], "keyword": [("b_factor", EnumOf(B_FACTORS))]},
    "melo states": {
        "required": [("spec", SpecArg)],
        "keyword": [
            ("to", SpecArg),
            ("state", IntArg),
            ("color", EnumOf([*SERIES_MODES, "none"])),
            *_SCORING,
            *_SHOWING,
        ],
    },
    "melo frame": {"required": [("number", IntArg)], "keyword": [("quiet", BoolArg)]},
    "melo reset": {},
    "melo panel": {"keyword": [("signed", BoolArg), ("maximum", FloatArg)]},
    "mammoth": {
        "required": [("models", SpecArg)],
        "keyword": [("to", SpecArg), ("state", IntArg), ("transform", BoolArg), ("quiet", BoolArg)],
        "required_arguments": ["to"],
    },
}


def register_command(name: str, synopsis: str, logger: Any) -> None:
    function = getattr(commands, name.replace(" ", "_"))
    register(name, CmdDesc(**_ARGUMENTS[name], synopsis=synopsis), function, logger=logger)
