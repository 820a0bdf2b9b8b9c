"""The files of a scan: its tables, and index.html with the traces that it loads when a change is opened."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import palette
from ..analysis.archive import ranked_changes
from ..base.arrays import Floats
from ..base.writing import new_files
from ..model.scan import Family, ScanMember, StateChange, StateTrace
from ..plots.series import screen_figure
from ..report import scan as tables
from ..report.spreadsheet import write_rows
from ..scores import THRESHOLD
from ..store.scan import MEMBERS_FILE
from . import page, pictures
from .members import RAMP_STEPS
from .scene import cartoon_letters, packed

INDEX_FILE = "index.html"
OWN_FILES = (INDEX_FILE, "families.csv", MEMBERS_FILE, "changes.csv")
RESIDUES_PER_FILE = 50_000  # of the traces, in about 1 MB
_SHOWN = (
    "protein",
    "accession",
    "headline",
    "kind",
    "size",
    "differs",
    "differences",
    "goes_with",
    "family",
    "members_a",
    "members_b",
)
_ENTRY = re.compile(r"(?:pdb(?:_0000)?)?([1-9][a-z0-9]{3})(?:[_.-].*)?", re.IGNORECASE)  # as the wwPDB names its files
_PLAIN_PATH = re.compile(r"[\w/\\:.+-]+")


def save_scan(
    folder: Path, members: Sequence[ScanMember], families: Sequence[Family], scores: Floats, identity: float
) -> None:
    """`scores` has the SPS and the VSS of all pairs."""
    changes, names = ranked_changes(families), {each: tables.protein_name(each.members) for each in families}
    rows = [tables.change_row(rank, *each, names[each[0]]) for rank, each in enumerate(changes, start=1)]
    with new_files(folder) as draft:
        _write_table(draft / MEMBERS_FILE, tables.MEMBER_COLUMNS, map(tables.member_row, members))
        _write_table(draft / "families.csv", tables.FAMILY_COLUMNS, map(tables.family_row, families))
        _write_table(draft / "changes.csv", tables.CHANGE_COLUMNS, rows)
        file_of: dict[Family, str] = {}
        for number, own in enumerate(_bundles(families), start=1):
            traces = {family.number: _family_data(family) for family in own}
            (draft / f"states_{number}.js").write_text(f"Object.assign(meloFamilies, {_json(traces)});\n", "ascii")
            file_of |= dict.fromkeys(own, f"states_{number}.js")
        data = {
            "changes": [_change_data(row, *each, file_of[each[0]]) for row, each in zip(rows, changes, strict=True)],
            "colors": page.COLORS,
            "ramp": palette.change_colors(np.linspace(0, 1, RAMP_STEPS), 1).tolist(),
            "mapRamp": palette.change_colors(np.linspace(0, 1, RAMP_STEPS), 1, palette.MAP_CHANGE).tolist(),
        }
        figure, points = screen_figure(scores[0], scores[1], [(change.sps, change.vss) for _, change in changes])
        script = page.script_of(["scene.js", "view.js", "elements.js", "scan.js"])
        text = page.render(
            "scan.html",
            headline=tables.summary(members, families),
            failed=[each for each in members if each.facts.error],
            identity=identity,
            pairs=int(np.isfinite(scores[0]).sum()),
            over=int(np.sum(np.fmax(*scores) >= THRESHOLD)),
            agreeing=sum(row["melo"] >= THRESHOLD for row in rows),
            quadrants=pictures.figure_address(figure),
            frame=points,
            data=data,
            **page.program_text(script, None, "file: 'self'"),
        )
        (draft / INDEX_FILE).write_bytes(text.encode(errors="replace"))


def _write_table(path: Path, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    write_rows(path, [columns, *([row[name] for name in columns] for row in rows)], marked=path.name != MEMBERS_FILE)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _bundles(families: Sequence[Family]) -> Iterator[list[Family]]:
    """Those with changes, so many at a time that a file loads at once."""
    own, residues = list[Family](), 0
    for family in (each for each in families if each.states.changes):
        own.append(family)
        residues += sum(len(trace.columns) for trace in family.states.traces)
        if residues >= RESIDUES_PER_FILE:
            yield own
            own, residues = [], 0
    if own:
        yield own


def _family_data(family: Family) -> dict[str, Any]:
    """All that only an opened change needs."""
    states = [_state_data(trace, family.representative(k)) for k, trace in enumerate(family.states.traces, start=1)]
    motions = {
        "-".join(map(str, each.states)): [round(value, 4) for value in (*each.superposition[:12], *each.view)]
        for each in family.states.changes
    }
    return {"states": states, "motions": motions}


def _state_data(trace: StateTrace, member: ScanMember) -> dict[str, Any]:
    xyz = np.reshape(trace.xyz, (-1, 3))
    entry = _ENTRY.fullmatch(member.entry.rpartition("/")[2])
    return {
        "centre": (centre := xyz.mean(axis=0).round(2)).tolist(),
        "ca": packed(xyz - centre),
        "columns": np.diff(trace.columns, prepend=0).tolist(),
        "residues": " ".join(trace.residues),
        "secondary": cartoon_letters(np.array(list(trace.secondary))),
        "entry": entry[1].lower() if entry and not member.facts.is_predicted else "",
        "title": member.facts.title,
        **_viewer_words(member),
    }


def _viewer_words(member: ScanMember) -> dict[str, list[str]]:
    """For each viewer, the command that opens a member and what then selects it. A path stays one word."""
    name, chain, file = f"m_{re.sub(r'[^A-Za-z0-9]+', '_', member.name)}", member.facts.label, member.file
    has_chain = chain.isascii() and chain.isalnum()
    load = f"load {file}, {name}; " if _PLAIN_PATH.fullmatch(file) else f"/cmd.load({file!a}, {name!a})\n"
    quote = "'" if '"' in file else '"'
    return {
        "pymol": [load, f"{name} and chain {chain}" if has_chain else name],
        "chimerax": [
            f"open {quote}{file}{quote} name {name} maxModels 1; ",
            f'##name="{name}" & /{chain}' if has_chain else f'##name="{name}"',
        ],
    }


def _change_data(row: dict[str, Any], family: Family, change: StateChange, file: str) -> dict[str, Any]:
    scores = {name: None if row[name] is None else round(row[name], 3) for name in ("melo", "vss", "sps", "rmsd")}
    return {name: row[name] for name in ("rank", "a", "b", *_SHOWN)} | scores | {"states": change.states, "file": file}
