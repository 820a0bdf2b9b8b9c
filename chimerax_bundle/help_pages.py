"""Writes the commands' help pages when the wheel is built, from the declarations that the commands come from too."""

import runpy
from dataclasses import replace
from html import escape
from pathlib import Path

from melo_core.model.terms import TERMS
from melo_core.session.commands import COMMANDS, REQUIRED, Action, Argument, Command

_SOURCE = Path(__file__).with_name("melo_chimerax")
_TEXT = runpy.run_path(str(_SOURCE / "command_text.py"))  # its package imports ChimeraX
_PLACEHOLDERS = {
    "structure": "spec",
    "flag": "true | false",
    "integer": "N",
    "state": "N",
    "scale": "number | auto",
    "chain_map": "A:C,B:D",
}
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<link rel="stylesheet" type="text/css" href="../userdocs.css">
<title>{title}</title>
</head>
<body>
<h3>{title}</h3>
{body}
</body>
</html>
"""


def write_pages(folder: Path) -> None:
    """The pages of the commands and the panel, under the bundle's docs/user."""
    terms = "".join(f"<dt><b>{escape(term)}</b></dt><dd>{escape(text)}</dd>\n" for term, text in TERMS.items())
    for path in (_SOURCE / "docs" / "user").glob("*/*.html"):
        commands = [each for each in COMMANDS.values() if each.words.split()[0] == path.stem]
        links = " &middot; ".join(f'<a href="#{each.words.split()[-1]}">{each.words}</a>' for each in commands)
        parts = {"links": links, "commands": "\n".join(map(_section, commands)), "terms": f"<dl>\n{terms}</dl>"}
        title = f"Command: {path.stem}" if path.parent.name == "commands" else "Tool: MELO"
        page = _PAGE.format(title=title, body=path.read_text(encoding="utf-8").format(**parts))
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        (folder / path.parent.name / path.name).write_text(page, encoding="utf-8")


def _section(command: Command) -> str:
    arguments = sorted(command.arguments, key=lambda each: ("positional", "to", "keyword").index(each.place))
    usage = [
        _usage(each) if each.default is REQUIRED else f"[{_usage(each)}]"
        for each in arguments
        if each.place != "keyword"
    ]
    if len(usage) < len(arguments):
        usage.append("[<i>options</i>]")
    rows = "".join(
        f"<tr><td>{_usage(each)}</td><td>{_default(each)}</td><td>{_lines(each.help)}</td></tr>\n" for each in arguments
    )
    examples = "<br>".join(f"<b>{escape(_example(command, each))}</b>" for each in command.examples)
    return (
        f'<h3 class="usage" id="{command.words.split()[-1]}"><b>{command.words}</b> {" ".join(usage)}</h3>\n'
        f"<p><b>{command.words}</b> {escape(command.summary)}. {escape(command.description)}</p>\n"
        f"<blockquote>{examples}</blockquote>\n"
        '<table border="1" cellpadding="4" cellspacing="0">\n'
        f"<tr><th>Argument</th><th>Default</th><th>Meaning</th></tr>\n{rows}</table>"
    )


def _usage(argument: Argument) -> str:
    if argument.place == "positional":
        return f"<i>{'spec' if argument.kind == 'structure' else argument.name}</i>"
    value = " | ".join(argument.choices) or _PLACEHOLDERS.get(argument.kind, argument.kind)
    return f"<b>{_TEXT['typed_keyword'](argument)}</b> <i>{value}</i>"


def _lines(text: str) -> str:
    return "<br>".join(map(escape, text.splitlines()))


def _default(argument: Argument) -> str:
    return "" if argument.default in (None, REQUIRED) else str(argument.default).lower()


def _example(command: Command, action: Action) -> str:
    """Structures go by their numbers here."""
    arguments = tuple(
        f"#{place}" if argument.kind == "structure" else value
        for place, (argument, value) in enumerate(zip(command.arguments, action.arguments, strict=False), start=1)
    )
    return str(_TEXT["command_text"](replace(action, arguments=arguments)))
