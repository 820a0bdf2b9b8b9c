"""What a scan keeps: the results of its steps, so that a later run need not repeat them, and its table of members."""

import csv
from pathlib import Path
from typing import NamedTuple

from ..base.errors import MeloError
from ..model.scan import ChainFacts, FamilyStates, StateChange, StateTrace
from .forms import FLAG, INTEGER, NUMBER, TEXT, Form, fields, many, optional

SCAN_FORMAT = 1
MEMBERS_FILE = "members.csv"

_TEXTS, _NUMBERS, _MAYBE_NUMBER = many(TEXT), many(NUMBER), optional(NUMBER)
CHAINS = many(
    fields(
        ChainFacts,
        chain=("chain", TEXT),
        label=("label", TEXT),
        sequence=("sequence", TEXT),
        ligands=("ligands", _TEXTS),
        ions=("ions", _TEXTS),
        touching=("touching", _TEXTS),
        title=("title", TEXT),
        molecule=("molecule", TEXT),
        accession=("accession", TEXT),
        method=("method", TEXT),
        resolution=("resolution", _MAYBE_NUMBER),
        ph=("ph", _MAYBE_NUMBER),
        temperature=("temperature", _MAYBE_NUMBER),
        cell=("cell", Form(list, tuple)),
        is_predicted=("is_predicted", FLAG),
        error=("error", TEXT),
    )
)
_CHANGE = fields(
    StateChange,
    states=("states", many(INTEGER)),
    headline=("headline", TEXT),
    changed=("changed", FLAG),
    kind=("kind", TEXT),
    place=("place", TEXT),
    size=("size", NUMBER),
    turn=("turn", _MAYBE_NUMBER),
    weight=("weight", NUMBER),
    is_at_end=("is_at_end", FLAG),
    melo=("melo", NUMBER),
    vss=("vss", _MAYBE_NUMBER),
    sps=("sps", NUMBER),
    rmsd=("rmsd", NUMBER),
    identity=("identity", NUMBER),
    moved_identity=("moved_identity", NUMBER),
    mutations=("mutations", _TEXTS),
    superposition=("superposition", _NUMBERS),
    view=("view", _NUMBERS),
)
_TRACE = fields(
    StateTrace,
    xyz=("xyz", Form(list, list)),
    columns=("columns", Form(list, list)),
    residues=("residues", Form(" ".join, str.split)),
    secondary=("secondary", TEXT),
)
STATES = fields(
    FamilyStates,
    state=("state", many(INTEGER)),
    mutations=("mutations", many(_TEXTS)),
    representatives=("representatives", many(INTEGER)),
    traces=("traces", many(_TRACE)),
    changes=("changes", many(_CHANGE)),
    error=("error", TEXT),
)


class KnownChain(NamedTuple):
    """A row of the table of members."""

    name: str
    file: Path
    chain: str
    family: int
    state: int
    is_representative: bool
    sequence: str


def read_members(folder: Path) -> list[KnownChain]:
    """Those of a finished scan that have a state."""
    table = folder / MEMBERS_FILE
    if not table.is_file():
        raise MeloError(f"{folder} holds no finished scan, for it lacks {MEMBERS_FILE}; run melo scan first.")
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row.get("state") != ""]
    try:
        if newer := {row["format"] for row in rows} - {str(SCAN_FORMAT)}:
            raise MeloError(f"{table} has format {min(newer)}, and this MELO reads {SCAN_FORMAT}; update MELO.")
        return [
            KnownChain(
                row["member"].removeprefix("'"),
                Path(row["file"]),
                row["chains"].removeprefix("'"),
                int(row["family"]),
                int(row["state"]),
                row["representative"] == "1",
                row["sequence"],
            )
            for row in rows
        ]
    except (KeyError, ValueError, TypeError, AttributeError):
        raise MeloError(f"{table} is not as MELO wrote it; remove it, and run the scan again.") from None
