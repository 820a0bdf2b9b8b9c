"""Each command and its arguments, declared once. The viewers derive syntax, help and completion from this, and the
shell its options. All import it at start-up, so it stays light.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..base.errors import MeloError
from ..base.options import SCORING_OPTIONS, choice
from ..model.tracks import B_FACTORS, COLORINGS, FIRST_COLORINGS, SERIES_COLORINGS

REQUIRED: Any = ...
GHOSTS = ("second", "first", "none")
_FLAGS = dict.fromkeys(["1", "on", "yes", "true"], True) | dict.fromkeys(["0", "off", "no", "false"], False)

# "structure" is a selection of the host; "residues" is segments, regions and ranges, or such a selection; "result" is
# a name; "scale" is a number or "auto"; "regions" is names of selections, and names with their residues.
Kind = Literal[
    "structure", "residues", "result", "choice", "flag", "integer", "state", "scale", "text", "chain_map",
    "file", "folder", "regions",
]  # fmt: skip


@dataclass(frozen=True)
class InShell:
    """Says that the shell has an argument too. There a structure is a file, and any other argument an --option."""

    metavar: str | None = None
    help: str = ""  # where the viewers' words do not fit
    is_repeated: bool = False


@dataclass(frozen=True)
class Argument:
    """One argument. PyMOL takes all in their order; ChimeraX goes by `place`, where "to" is a keyword."""

    name: str
    kind: Kind
    default: Any  # None leaves a setting as it is, or lets MELO choose
    help: str
    choices: tuple[str, ...] = ()
    place: Literal["positional", "to", "keyword"] = "keyword"
    shell: InShell | None = None

    def parse(self, given: Any) -> Any:
        """The value that a user means by `given`, which may be typed text."""
        if given is None or (isinstance(given, str) and not given.strip() and self.default is not REQUIRED):
            return self.default
        if self.kind == "choice":
            return choice(self.name, given, self.choices)
        if self.kind == "flag":
            if (word := str(given).strip().lower()) not in _FLAGS:
                raise MeloError(f"{self.name} cannot be {str(given)!r}; use 0 or 1.")
            return _FLAGS[word]
        if self.kind in ("integer", "state"):
            number = self._whole_number(given)
            return None if self.kind == "state" and number == -1 else number  # PyMOL's word for the state on show
        if self.kind == "residues" and isinstance(given, list | tuple):
            return "+".join(map(str, given))
        if self.kind == "regions" and isinstance(given, list | tuple):
            return " ".join(map(str, given))
        if self.kind == "regions" and isinstance(given, Mapping):
            return given
        if self.kind == "chain_map":
            return given.strip("\"'()[]") if isinstance(given, str) else given
        return str(given).strip()

    def _whole_number(self, given: Any) -> int:
        try:
            return int(str(given))
        except ValueError:
            raise MeloError(f"{self.name} cannot be {given!r}; give a whole number.") from None


@dataclass(frozen=True)
class Action:
    """A command by its name in `COMMANDS`, with arguments in their declared order and by name."""

    command: str
    arguments: tuple[Any, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Command:
    """A command. `words` is what ChimeraX users type; PyMOL joins them with an underscore."""

    name: str
    words: str
    summary: str
    description: str
    arguments: tuple[Argument, ...]
    examples: tuple[Action, ...] = ()
    alone: str = ""  # the command that it stands for without any argument

    def given(self, action: Action) -> dict[str, Any]:
        """An action's arguments by name, as they were given."""
        names = [argument.name for argument in self.arguments]
        if len(action.arguments) > len(names):
            raise MeloError(f"Too many arguments; this command takes {', '.join(names)}.")
        given = dict(zip(names, action.arguments, strict=False))
        for name in action.options:
            if name in given:
                raise MeloError(f"{name} is given twice; give it once.")
            if name not in names:
                raise MeloError(f"There is no option {name!r}; this command takes {', '.join(names)}.")
        return given | dict(action.options)

    def bind(self, action: Action) -> dict[str, Any]:
        """A checked value for every argument."""
        given = self.given(action)
        values = {each.name: each.parse(given.get(each.name)) for each in self.arguments}
        if missing := next((each for each in self.arguments if values[each.name] is REQUIRED), None):
            raise MeloError(f"{missing.name} is missing: {missing.help[0].lower()}{missing.help[1:]}.")
        return values


def check_name(name: str) -> str:
    """A result's name, if both hosts can take it as one word."""
    if not re.fullmatch(r"[\w.+-]{1,100}", name):
        raise MeloError(f"A result cannot be named {name!r}; use up to 100 letters, digits, and _ . + -.")
    return name


def _scoring(name: str) -> Argument:
    option = SCORING_OPTIONS[name]
    kinds: dict[str, Kind] = {"chain_map": "chain_map", "repair": "flag", "fit": "residues"}
    shell = InShell({"chain_map": "A:C,B:D", "fit": "RESIDUES"}.get(name))
    return Argument(name, kinds.get(name, "choice"), option.default, option.help, option.choices, shell=shell)


def _coloring(name: str, default: str, choices: tuple[str, ...], **more: Any) -> Argument:
    meanings = "\n".join(f"{each}: {COLORINGS[each].help}" for each in choices)
    return Argument(name, "choice", default, f"What the colours show\n{meanings}", choices, **more)


def _row(name: str, what: str) -> Argument:
    return Argument(name, "integer", None, f"One of the {what}, by its number in the result's list")


_NAME = Argument("name", "text", "", "A name for the result. By default it replaces that of the same structures")
_PANEL = Argument("panel", "flag", True, "Open the panel")
_QUIET = Argument("quiet", "flag", False, "Print no report")
_REGIONS = Argument(
    "regions",
    "regions",
    "",
    "Your own names for parts: named selections, or a name with its residues, as in lid=A:117-164",
)
_GHOST_HELP = "Which structure is a grey ghost, while the other is coloured"

_COMMANDS = (
    Command(
        "compare",
        "melo",
        "tells what changed between two protein structures, where, and by how much",
        "It superposes the first on the second, colours it, makes the second a grey ghost, looks along the hinge, "
        "reports and opens the panel. Given several objects as the first, it finds their states. Alone, it opens the "
        "panel.",
        (
            Argument(
                "obj1",
                "structure",
                REQUIRED,
                "The first structure, which moves",
                place="positional",
                shell=InShell("A", "A PDB or mmCIF file, compressed or not"),
            ),
            Argument(
                "obj2",
                "structure",
                REQUIRED,
                "The second structure, which stays",
                place="to",
                shell=InShell("B", "The structure that A is compared with and moved onto"),
            ),
            _coloring("color", "sps", FIRST_COLORINGS),
            *map(_scoring, ("align", "chain_map", "context")),
            Argument("state1", "state", None, "The state of the first. By default the one on show"),
            Argument("state2", "state", None, "The state of the second"),
            _scoring("repair"),
            Argument("transform", "flag", True, "Move the first structure onto the second"),
            _PANEL,
            _QUIET,
            _NAME,
            _scoring("fit"),
            Argument("ghost", "choice", "second", _GHOST_HELP, GHOSTS),
            Argument("view", "flag", True, "Frame the pair, looking along the main hinge"),
            _REGIONS,
            Argument(
                "mates",
                "flag",
                False,
                "Complete a crystal that holds only a part of the other's complex with its symmetry mates",
                shell=InShell(),
            ),
        ),
        (
            Action("compare", ("4ake", "1ake")),
            Action("compare", ("4ake", "1ake"), {"name": "lid", "fit": "A:1-29", "color": "displacement"}),
            Action("compare", ("4ake", "1ake"), {"regions": "lid=A:117-164 NMP=A:30-60"}),
        ),
        alone="panel",
    ),
    Command(
        "demo",
        "melo demo",
        "opens adenylate kinase, open and closed, and compares the two",
        "The structures come with MELO, so it needs no network.",
        (),
        (Action("demo"),),
    ),
    Command(
        "show",
        "melo show",
        "shows one of the session's results or, alone, lists them",
        "The key, the named selections and the panel belong to the result that is shown.",
        (
            Argument("name", "result", "", "The result. By default the one on show", place="positional"),
            Argument("ghost", "choice", None, _GHOST_HELP, GHOSTS),
            Argument(
                "axes",
                "flag",
                None,
                "Draw the axis and angle of each turn, or none. At first the main turn has an arrow",
            ),
            Argument("view", "flag", None, "Frame the result. By default only when changing to another"),
            Argument("fit", "residues", "", "Hold another part still, or with auto the core again"),
            Argument("key", "flag", None, "Show the colour key, for all results"),
            Argument("labels", "flag", None, "Show the angles and distances"),
            Argument("marks", "flag", None, "Show the arrows, axes, spheres and dashes, with their labels"),
        ),
        (
            Action("show", ("lid",)),
            Action("show", (), {"axes": True, "ghost": "none"}),
            Action("show", (), {"key": False}),
        ),
    ),
    Command(
        "color",
        "melo color",
        "colours the result that is shown",
        "Grey residues have no value. N, O and S atoms keep their colours.",
        (
            _coloring("by", "sps", tuple(COLORINGS), place="positional"),
            Argument("segment", "residues", "", "For shift, the residues to measure from. By default the core"),
            Argument(
                "maximum",
                "scale",
                None,
                "The value at the end of the scale. By default, or with auto, it fits the change",
            ),
        ),
        (Action("color", ("c",), {"maximum": 0.2}), Action("color", ("shift",), {"segment": "S1"})),
    ),
    Command(
        "highlight",
        "melo highlight",
        "shows places in both structures or, alone, ends the highlight",
        "The places are named melo_first and melo_second. A contact, a ligand, a side chain or a few residues are "
        "shown as sticks, with changed contacts dashed and measured.",
        (
            Argument(
                "first",
                "residues",
                "",
                "Segments, regions, landmarks, chains or ranges of the first structure, joined by +; a selection; "
                "or a ligand's name",
                place="positional",
            ),
            Argument("second", "residues", "", "A second place", place="positional"),
            Argument("mark", "residues", "", "One residue, or two joined by +, to mark with spheres"),
            Argument("axis", "flag", False, "Draw the rotation axis of the segment named first"),
            _row("finding", "findings"),
            _row("contact", "contacts gained and lost"),
            _row("ligand", "ligands"),
            _row("side_chain", "side chains that changed"),
            _row("interface", "interfaces"),
            _row("mutation", "mutation sites"),
            Argument("view", "flag", None, "Zoom there. By default only on sticks"),
        ),
        (
            Action("highlight", ("S1",), {"axis": True}),
            Action("highlight", ("A:117-159", "A:30-60+70")),
            Action("highlight", (), {"contact": 1}),
        ),
    ),
    Command(
        "measure",
        "melo measure",
        "tells how one part moved in the result that is shown",
        "The part is measured as the result is superposed. Nothing in the scene changes.",
        (
            Argument(
                "selection",
                "residues",
                REQUIRED,
                "A selection in either structure; or segments, regions, landmarks, chains or ranges, joined by +",
                place="positional",
            ),
            Argument("name", "text", "", "What the sentence calls it"),
            _QUIET,
        ),
        (Action("measure", ("TM6",)), Action("measure", ("A:117-164",), {"name": "lid"})),
    ),
    Command(
        "morph",
        "melo morph",
        "plays the change from the first structure to the second",
        "The morph is a new object that carries the colours and follows highlights. It illustrates the change, "
        "and is not a pathway.",
        (
            Argument(
                "frames", "integer", 30, "How many frames, both ends included", place="positional", shell=InShell("N")
            ),
            Argument("file", "file", "", "Also write the models (.pdb, .cif) or an animation (.gif)"),
            Argument("width", "integer", 640, "The animation's width in pixels"),
        ),
        (Action("morph"), Action("morph", (20,), {"file": "lid.gif"})),
    ),
    Command(
        "figure",
        "melo figure",
        "sets up a figure for a paper",
        "It shows segments, axes with their angles, arrows, ligands and the key on white, along the hinge; of a "
        "series, its main difference or the site on show. Adjust it as you like: once it is set up, giving a file only "
        "renders it. A reset restores the scene.",
        (
            Argument("file", "file", "", "A PNG file to render, at 300 dpi", place="positional"),
            Argument("width", "integer", 2100, "Its width in pixels; 2100 fills a page's 178 mm"),
        ),
        (Action("figure"), Action("figure", ("lid.png",), {"width": 1000})),
    ),
    Command(
        "save",
        "melo save",
        "writes the result that is shown to a folder",
        "Open report.html first. Figures, tables, the JSON result and superposed copies of the structures lie "
        "beside it. It replaces no file but its own.",
        (
            Argument(
                "folder",
                "folder",
                "",
                "Where to write; it is created if need be. By default melo_ and the result's name",
                place="positional",
            ),
            Argument(
                "b_factor",
                "choice",
                "sps",
                "The value in the B-factor column of the copies",
                B_FACTORS,
                shell=InShell(),
            ),
            Argument("name", "result", "", "Another result to save"),
            Argument(
                "embed_3dmol",
                "file",
                "",
                "A copy of 3Dmol-min.js for report.html, which then needs no network",
                shell=InShell("FILE"),
            ),
        ),
        (Action("save", ("results",), {"b_factor": "c"}),),
    ),
    Command(
        "states",
        "melo states",
        "finds the states of an ensemble, a trajectory or several objects",
        "It compares each with a reference, clusters them, says what tells the clusters apart, and superposes them "
        "on their common core.",
        (
            Argument(
                "selection",
                "structure",
                REQUIRED,
                "An object with states, or several objects",
                place="positional",
                shell=InShell(
                    "FILE",
                    "Structure files or folders, of which each model counts; or XTC, TRR, DCD or NetCDF trajectories",
                    is_repeated=True,
                ),
            ),
            Argument(
                "reference",
                "structure",
                "",
                "One structure. By default the first of them",
                place="to",
                shell=InShell(
                    "FILE", "The structure that all are scored against and superposed on (default: the first)"
                ),
            ),
            Argument("state", "state", 1, "The reference's state"),
            _coloring("color", "mean", SERIES_COLORINGS),
            *map(_scoring, ("align", "chain_map", "context", "repair")),
            _PANEL,
            _QUIET,
            _NAME,
            Argument("transform", "flag", True, "Superpose them on the reference"),
            Argument("view", "flag", True, "Frame them"),
            Argument("clusters", "integer", None, "How many clusters. By default the data decide", shell=InShell("N")),
            Argument(
                "fit",
                "residues",
                "",
                "Residues to hold still, as in A:1-29. By default the common core",
                shell=InShell(
                    "RESIDUES", "Residues of the reference to superpose on, as in A:1-29 (default: the common core)"
                ),
            ),
        ),
        (Action("states", ("1ael",)), Action("states", ("1ael",), {"color": "cluster"})),
    ),
    Command(
        "contrast",
        "melo contrast",
        "tests what differs between two groups of structures or runs",
        "Each selected object is one member, however many states it has. It shows a representative of each group, "
        "coloured by the shifts that are more than chance.",
        (
            Argument("group1", "structure", REQUIRED, "The objects of the first group", place="positional"),
            Argument("group2", "structure", REQUIRED, "The objects of the second group", place="to"),
            _NAME,
            Argument(
                "fit",
                "residues",
                "",
                "Residues to hold still, as in A:1-29. By default the stillest",
                shell=InShell("RESIDUES", "Residues of the first member to hold still (default: the stillest)"),
            ),
            _REGIONS,
            Argument(
                "names",
                "text",
                "",
                "What to call the two groups, as in apo+holo. By default their own names",
                shell=InShell("A,B", "What to call the groups, as in apo,holo (default: their folders' names)"),
            ),
            Argument("stride", "integer", 1, "Take only every so many frames of each run", shell=InShell("N")),
            _scoring("align"),
            Argument("transform", "flag", True, "Move the first representative onto the second"),
            Argument("view", "flag", True, "Frame the two, facing the first finding"),
            _PANEL,
            _QUIET,
        ),
        (Action("contrast", ("apo", "holo")), Action("contrast", ("apo", "holo"), {"regions": "lid=A:117-164"})),
    ),
    Command(
        "frame",
        "melo frame",
        "goes to one member of a series, and opens its comparison with the reference",
        "The change is told from the reference to that member, and the reference is the ghost.",
        (Argument("number", "integer", REQUIRED, "Its place in the series, from 1", place="positional"), _QUIET),
        (Action("frame", (7,)),),
    ),
    Command(
        "site",
        "melo site",
        "shows all compounds at one site of a series or, alone, the whole series again",
        "They are drawn as sticks, each in its own colour, in the pocket of the reference.",
        (
            Argument("number", "integer", None, "The site, by its number in the report", place="positional"),
            Argument("member", "integer", None, "Show only this member, in its own pocket; by its place in the series"),
        ),
        (Action("site", (1,)), Action("site", (1,), {"member": 7})),
    ),
    Command(
        "lookup",
        "melo lookup",
        "names the state that a structure has in a scan, or says how it is new",
        "It opens the nearest structure of the scan, and compares that with the first selected chain that has one.",
        (
            Argument(
                "structure",
                "structure",
                REQUIRED,
                "One structure",
                place="positional",
                shell=InShell("FILE", "A PDB or mmCIF file"),
            ),
            # Right after a specifier, ChimeraX would read /data as a chain.
            Argument("scan", "folder", REQUIRED, "The folder that melo scan wrote", place="to", shell=InShell("DIR")),
            _PANEL,
        ),
        (Action("lookup", ("4ake", "my_scan")),),
    ),
    Command(
        "reset",
        "melo reset",
        "gives back the earlier colours, and removes what MELO added",
        "Alone, it clears the scene and keeps the results at hand. With a name, it removes that result.",
        (
            Argument("name", "result", "", "The result to remove", place="positional"),
            Argument("position", "flag", False, "Also move the structures back"),
        ),
        (Action("reset"), Action("reset", ("lid",), {"position": True})),
    ),
    Command(
        "panel",
        "melo panel",
        "opens the panel, and sets how the heatmap is drawn there and in saved figures",
        "",
        (
            Argument("signed", "flag", None, "Blue for closer and red for farther"),
            Argument("maximum", "scale", None, "The value at the end of the scale, or auto to fit it to the change"),
        ),
        (Action("panel", (), {"signed": True, "maximum": 0.3}),),
    ),
    Command(
        "mammoth",
        "mammoth",
        "ranks models by the significance of their similarity to a target, whatever their sequences",
        "A single model is superposed, and its matched core is coloured and named melo_matched.",
        (
            Argument(
                "target",
                "structure",
                REQUIRED,
                "One structure",
                place="to",
                shell=InShell("TARGET", "The reference structure"),
            ),
            Argument(
                "models",
                "structure",
                REQUIRED,
                "Each state of each object is one model",
                place="positional",
                shell=InShell("MODEL", "Files, or folders of them", is_repeated=True),
            ),
            Argument("state", "state", None, "The target's state. By default the one on show"),
            Argument("transform", "flag", True, "Move a single model onto the target"),
            _QUIET,
            _NAME,
        ),
        (Action("mammoth", ("1ake", "4ake")),),
    ),
)
COMMANDS = {command.name: command for command in _COMMANDS}


def meant(action: Action) -> Action:
    """The action itself, or what its command stands for alone."""
    command = COMMANDS[action.command]
    is_bare = command.alone and all(value is None for value in command.given(action).values())
    return Action(command.alone) if is_bare else action
