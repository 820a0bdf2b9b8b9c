"""Write the parts of the manual that come from the code: `python docs/make_reference.py`."""

import dataclasses
import inspect
import re
import runpy
import textwrap
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from melo_core.base.lazy import lazy
from melo_core.model.terms import TERMS
from melo_core.model.tracks import COLORINGS
from melo_core.session.commands import COMMANDS, REQUIRED, Argument, Command

DOCS = Path(__file__).resolve().parent
# By path, since the hosts' packages import their viewers.
PYMOL = runpy.run_path(str(DOCS.parent / "pymol_plugin" / "syntax.py"))
CHIMERAX = runpy.run_path(str(DOCS.parent / "chimerax_bundle" / "melo_chimerax" / "command_text.py"))

PUBLIC = {
    "Functions": {
        "melo_core": "read compare compare_states contrast scan look_up load",
        "melo_core.export": "save_results",
        "melo_core.mammoth": "align",
        "melo_core.segments": "find_segments",
    },
    "Structures and results": {"melo_core": "Protein Comparison Series Contrast Ranking"},
    "Parts of a comparison": {
        "melo_core.model.findings": "Finding Stretch Mutation",
        "melo_core.model.comparison": "ChainScores",
        "melo_core.model.regions": "Region FamilyState PointGroup SubunitMotion",
        "melo_core.segments": "Segment Axis",
        "melo_core.chemistry": "Ligand Contact SideChain Interface MutationSite",
        "melo_core.mammoth": "MammothResult",
        "melo_core.morph": "Morph",
    },
    "Parts of a series, contrast or ranking": {
        "melo_core.model.contrast": "Difference GroupMember ResidueShift Share",
        "melo_core.model.series": "Frame Cluster MainSegment",
        "melo_core.model.members": "MemberLigand Site Departure SwitchingPart Association ContactCourse",
        "melo_core.model.ranking": "Ranked",
    },
    "Scans": {"melo_core.batch.scan": "Scan", "melo_core.api.lookup": "NearestState"},
}
# Attributes that are public for the sake of the viewers and the reports, and no part of the promise to users.
INTERNAL = {
    "Scan": "tally",
    "Series": "shapes",
    "Protein": "atoms backbone built ca_rows cell chain chains find_chains heavy is_assembly keys memo residue_of_atom "
    "from_atoms gathered header may_be_wrapped topology "
    "selected_chains sequence_position side_chain_atoms was_rebuilt with_coordinates",
    "Comparison": "bound_ligands files finish follows pairing secondary sequence_position starts_range still "
    "structures",
    "any": "from_stored main_figure write_own_files "
    "cells dashes_a dashes_b groups has_moved has_namesake has_side_chains in_its_place is_finding nearest "
    "own_contacts place remark rows_a rows_b turned_chi turned_names weight",
}
_HEADING = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)


def pages() -> dict[Path, str]:
    """The text that each page should have, by its path."""
    blocks = {
        "reading.md": {"terms": _table(["Term", "Meaning"], sorted(TERMS.items(), key=lambda row: row[0].lower()))},
        "commands.md": {"commands": "\n\n".join(map(_command, COMMANDS.values())), "colours": _colorings()},
        "python-reference.md": {"reference": "\n\n".join(_reference())},
    }
    return {DOCS / name: _filled((DOCS / name).read_text(encoding="utf-8"), parts) for name, parts in blocks.items()}


def _filled(page: str, blocks: dict[str, str]) -> str:
    for name, text in blocks.items():
        start, end = f"<!-- {name}: written by make_reference.py -->\n", f"<!-- /{name} -->"
        page = f"{page[: page.index(start)]}{start}\n{text}\n\n{page[page.index(end) :]}"
    return page


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |" for row in lines
    )


def _colorings() -> str:
    rows = []
    for each in COLORINGS.values():
        unit = f", in {each.unit}" if each.unit else ""
        remark = " (for a series)" if each.needs == "series" else ""
        rows.append((f"`{each.name}`", f"{each.help}{unit}{remark}"))
    return _table(["Colouring", "Shows"], rows)


def _command(command: Command) -> str:
    hosts = {"PyMOL": PYMOL, "ChimeraX": CHIMERAX}
    examples = [[f"`{host['command_text'](each)}`" for host in hosts.values()] for each in _examples(command)]
    blocks = [
        f"## {PYMOL['command_name'](command)}",
        textwrap.fill(f"{command.summary[0].upper()}{command.summary[1:]}. {command.description}", 120).rstrip(),
        _table(["Argument", "Default", "Meaning"], map(_argument, command.arguments)),
    ]
    if examples:
        blocks.append(_table(list(hosts), examples))
    return "\n\n".join(blocks)


def _examples(command: Command) -> list[Any]:
    """Those that name no structure, since each viewer has its own way to."""
    return [] if any(each.kind == "structure" for each in command.arguments) else list(command.examples)


def _argument(argument: Argument) -> list[str]:
    default = int(argument.default) if isinstance(argument.default, bool) else argument.default
    shown = "required" if default is REQUIRED else "" if default in (None, "") else f"`{default}`"
    choices = f". One of {_code(', '.join(argument.choices))}" if argument.choices else ""
    return [f"`{argument.name}`", shown, argument.help.split("\n")[0] + choices]


def _reference() -> Iterator[str]:
    for title, modules in PUBLIC.items():
        yield f"## {title}"
        for module, names in modules.items():
            for name in names.split():
                yield f"### {name}"
                yield from _described(module, name)


def _described(module: str, name: str) -> Iterator[str]:
    thing = getattr(import_module(module), name)
    summary, *parts = _HEADING.split(inspect.getdoc(thing) or "")
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    if inspect.isclass(thing):
        yield summary.strip()
        yield from _attributes(thing, dict(_entries(sections.get("Attributes", ""))))
        return
    entries = dict(_entries(sections.get("Parameters", "")))
    hidden = [names for names, meaning in entries.items() if meaning.startswith("For viewers")]
    yield "    " + textwrap.fill(f"{module}.{name}{_signature(thing, hidden)}", 110, subsequent_indent=" " * 8)
    yield summary.strip()
    if entries:
        yield _table(["Argument", "Meaning"], [(_code(key), entries[key]) for key in entries if key not in hidden])
    for title in ("Returns", "Raises"):
        for kind, meaning in _entries(sections.get(title, "")):
            yield textwrap.fill(f"{title} `{kind}`. {meaning}", 110)
    if "Examples" in sections:
        introduction, _, code = sections["Examples"].partition(">>>")
        # A docstring's example can use its own module's names; a reader must import them.
        own_import = f">>> from {module} import {name}\n" if re.search(rf"(?<![.\w]){name}\(", code) else ""
        yield f"{introduction}```pycon\n{own_import}>>>{code.rstrip()}\n```"


def _entries(section: str) -> Iterator[tuple[str, str]]:
    """The entries of a numpydoc section: `names : type`, and an indented meaning."""
    for head, meaning in re.findall(r"^(\S.*)\n?((?: .*\n?)*)", section, re.MULTILINE):
        names, _, kind = head.partition(" : ")
        yield names, " ".join((f"*{kind}.* {meaning}" if kind else meaning).split())


def _attributes(cls: type, entries: dict[str, str]) -> Iterator[str]:
    """A table of the documented attributes and methods, and a list of the fields whose names say it all."""
    hidden = f"{INTERNAL['any']} {INTERNAL.get(cls.__name__, '')}".split()
    mixins = [base for base in cls.__mro__ if not dataclasses.is_dataclass(base)]
    for base in [*filter(dataclasses.is_dataclass, reversed(cls.__mro__)), *mixins]:
        for name, value in vars(base).items():
            if name.startswith("_") or name in hidden:
                continue
            if isinstance(value, lazy | property) and value.__doc__:
                entries[name] = value.__doc__
            elif (inspect.isfunction(value) or isinstance(value, classmethod)) and value.__doc__:
                entries[name + _signature(getattr(cls, name), ["self"])] = value.__doc__
    if rows := [(_code(names), meaning) for names, meaning in entries.items() if names not in hidden]:
        yield _table(["Attribute", "Meaning"], rows)
    known = [*hidden, *", ".join(entries).split(", ")]
    if others := [field.name for field in dataclasses.fields(cls) if field.name not in known]:
        yield f"{'Its other fields' if rows else 'Its fields'}: {_code(', '.join(others))}."


def _code(names: str) -> str:
    return ", ".join(f"`{name}`" for name in names.split(", "))


def _signature(function: Any, hidden: list[str]) -> str:
    parameters = inspect.signature(function).parameters
    return str(
        inspect.Signature(
            [parameters[name].replace(annotation=inspect.Parameter.empty) for name in parameters if name not in hidden]
        )
    )


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
