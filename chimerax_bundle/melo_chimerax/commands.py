"""The commands in ChimeraX's spelling, both ways: from what is typed to an action, and from an action to its text."""

import re
from typing import Any

from chimerax.core.commands import (
    AtomSpecArg,
    BoolArg,
    CmdDesc,
    EnumOf,
    FloatArg,
    IntArg,
    Or,
    SaveFileNameArg,
    SaveFolderNameArg,
    StringArg,
    register,
)
from chimerax.core.errors import UserError

from melo_core import MeloError
from melo_core.session.commands import COMMANDS, REQUIRED, Action, Argument

from .command_text import keyword_of
from .instance import instance_for


class CommandError(UserError, MeloError):
    """ChimeraX shows it as one line, and scripts can catch it as either kind."""


class SpecArg(AtomSpecArg):
    """An atom specifier, checked but kept as text, which is how the session names structures."""

    @classmethod
    def parse(cls, text: str, session: Any) -> tuple[str, str, str]:
        _, used, rest = super().parse(text, session)
        return used.strip(), used, rest


class ResiduesArg(StringArg):
    """MELO's own ranges or a specifier. Operators join words, as in `#1 & ligand :<5`; a space alone parts places."""

    name = "segments, residue ranges or an atom specifier"
    _WORD = r"""[^\s;"'&|]+"""
    _JOINED = re.compile(rf"{_WORD}(\s*(?:[&|]|[:@/#][<>])\s*{_WORD})+")

    @classmethod
    def parse(cls, text: str, session: Any) -> tuple[str, str, str]:
        if found := cls._JOINED.match(text) or _name_with_spaces(text, session):
            return found[0], found[0], text[found.end() :]
        return StringArg.parse(text, session)


def _name_with_spaces(text: str, session: Any) -> re.Match[str] | None:
    """The start of `text`, if it names a region or landmark such as switch II, which then needs no quotes."""
    shown = instance_for(session).controller.session.shown
    regions = shown.comparison.regions if shown and shown.comparison else ()
    names = sorted((region.name for region in regions if " " in region.name), key=len, reverse=True)
    if not names:
        return None
    name = rf"(?:{'|'.join(map(re.escape, names))})"
    return re.match(rf"(?:[^\s;+]+\+)*?{name}(?:\+(?:{name}|[^\s;+]+))*(?=[\s;]|$)", text, re.IGNORECASE)


_ANNOTATIONS = {
    "structure": SpecArg,
    "residues": ResiduesArg,
    "flag": BoolArg,
    "integer": IntArg,
    "state": IntArg,
    "scale": Or(FloatArg, EnumOf(["auto"])),
    "file": SaveFileNameArg,
    "folder": SaveFolderNameArg,
}


def register_command(words: str, logger: Any) -> None:
    """Register the command that is typed as `words`."""
    command = next(each for each in COMMANDS.values() if each.words == words)
    name_of = {keyword_of(argument): argument.name for argument in command.arguments}

    @CommandError.raised_by
    def run(session: Any, **given: Any) -> Any:
        action = Action(command.name, (), {name_of[keyword]: value for keyword, value in given.items()})
        return instance_for(session).controller.run(action)

    syntax: dict[str, list[Any]] = {"required": [], "optional": [], "keyword": [], "required_arguments": []}
    for argument in command.arguments:
        is_required = argument.default is REQUIRED and not command.alone
        group = "keyword"
        if argument.place == "positional":
            group = "required" if is_required else "optional"
        syntax[group].append((keyword_of(argument), _annotation(argument)))
        if is_required and group == "keyword":
            syntax["required_arguments"].append(keyword_of(argument))
    register(words, CmdDesc(**syntax, synopsis=command.summary), run, logger=logger)


def _annotation(argument: Argument) -> Any:
    return EnumOf(argument.choices) if argument.choices else _ANNOTATIONS.get(argument.kind, StringArg)
