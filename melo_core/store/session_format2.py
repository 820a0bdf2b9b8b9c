"""Turns the unpacked parts of a session of format 2, as release 0.2 wrote it, into that of format 3.

They were keyed by the names that the code had then. A field that was added late may be absent.
"""

import re
from typing import Any

import numpy as np

from .format2 import resolved, transform

Record = dict[str, Any]
_SWITCHES = {"shows_key": True, "shows_labels": True, "shows_marks": True}


def upgraded(stored: Record, results: list[Record]) -> Record:
    old = resolved(stored)
    session = _SWITCHES | old["session"]
    session["results"] = [_named(*each) for each in zip(session["results"], results, strict=True)]
    session["moves"] = list(map(_move, session["moves"]))
    objects = [{"handle": handle, "memory": memory, "serials": serials} for handle, (memory, serials) in old["objects"]]
    return {"session": session, "objects": objects, "deleted": old["deleted"]}


def _named(named: Record, held: Record) -> Record:
    """It held a comparison, a series or a ranking, and a series also the comparison of its open member."""
    whole, pair = held.get("series") or held.get("ranking"), held.get("comparison")
    reference = named["reference"]
    return (
        {"morph_frames": 0, "site": None}
        | named
        | {
            "result": whole or pair,
            "open_pair": pair if whole else None,
            "a": pair and named["a"] | {"short_name": short_name(pair["a"])},
            "b": pair and named["b"] | {"short_name": short_name(pair["b"])},
            "members": list(map(_member, named["members"])),
            "reference": reference and [_member(reference[0]), reference[1]],
            "has_matched_core": "ranking" in held and len(named["frames"]) == 1,
        }
    )


def short_name(name: str) -> str:
    """Formats 1 and 2 held only the name with ChimeraX's model number in it."""
    return re.sub(r" #[\d.]+", "", name)


def _member(member: Record) -> Record:
    return member | {"hidden": member.get("aside", np.zeros(0, int))}


def _move(move: Record) -> Record:
    return move | {
        "transform": transform(move["transform"]),
        "sample_state": move["anchor_state"],
        "sample": move["anchors"],
    }
