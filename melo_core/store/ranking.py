"""The stored form of a ranking."""

from typing import Any

from ..model.ranking import Ranked, Ranking
from ..structure import Chain
from . import FORMAT
from .forms import (
    FLAG,
    INTEGER,
    INTEGERS,
    POINTS,
    TEXT,
    check_indices,
    fields,
    in_saved_order,
    many,
    optional,
    part,
    stamp,
)
from .mammoth import CORE, NUMBERS, read_mammoth
from .packing import pack

IDENTITY = ["model"]
_CHAIN = fields(
    Chain,
    index=("index", INTEGER),
    name=("name", TEXT),
    residues=("residues", INTEGERS),
    sequence=("sequence", TEXT),
    sequence_position=("sequence_position", INTEGERS),
    ca=("ca", POINTS),
)


def model_rows(ranking: Ranking) -> list[dict[str, Any]]:
    """A row for each model, the most similar first."""
    return [
        {
            "model": entry.name,
            **(NUMBERS.write(entry.mammoth) if entry.mammoth else {}),
            "error": entry.error or None,
            "mirror_image": entry.is_mirror_image,
        }
        for entry in ranking.entries
    ]


def write(ranking: Ranking) -> dict[str, Any]:
    rows = model_rows(ranking)
    chains = [chain for entry in ranking.entries for chain in (entry.model_chain, entry.target_chain) if chain]
    number_of = {chain: number for number, chain in enumerate(dict.fromkeys(chains))}  # the target's is stored once
    models = [
        {
            "stamp": stamp(row, IDENTITY),
            "core": optional(CORE).write(entry.mammoth),
            "chains": [number_of[chain] for chain in (entry.model_chain, entry.target_chain) if chain],
        }
        for entry, row in zip(ranking.entries, rows, strict=True)
    ]
    stored = pack({"chains": many(_CHAIN).write(number_of), "models": models})
    return {"format": FORMAT, "kind": "ranking", "target": ranking.target, "models": rows, "stored": stored}


def read(record: Any) -> Ranking:
    """From a record of the present format whose packed part has been unpacked."""
    packed = part(record, "stored")
    chains, models = part(packed, "chains", many(_CHAIN)), part(packed, "models")
    rows = in_saved_order("models", part(record, "models"), IDENTITY, [part(each, "stamp", INTEGER) for each in models])
    entries = []
    for row, more in zip(rows, models, strict=True):
        error, numbers = part(row, "error", optional(TEXT)), part(more, "chains", many(INTEGER))
        check_indices("chains", numbers, len(chains))
        model_chain, target_chain = [chains[number] for number in numbers] or (None, None)
        entries.append(
            Ranked(
                name=part(row, "model", TEXT),
                mammoth=None if error else read_mammoth(NUMBERS.read(row), part(more, "core")),
                model_chain=model_chain,
                target_chain=target_chain,
                error=error or "",
                is_mirror_image=part(row, "mirror_image", FLAG),
            )
        )
    return Ranking(part(record, "target", TEXT), tuple(entries))
