"""Turns a record of format 2, as release 0.2 wrote it, into one of format 3. Its packed parts come unpacked.

Those were keyed by the names that the code had then, and held many numbers twice.
"""

from typing import Any

import numpy as np

from .chemistry import ROW_LISTS
from .comparison import FINDING_IDENTITY
from .forms import TEXT, part, stamp
from .ranking import IDENTITY as MODEL_IDENTITY
from .series import IDENTITIES as SERIES_IDENTITIES

Record = dict[str, Any]


def upgraded(record: Record) -> Record:
    return {"comparison": _comparison, "series": _series, "ranking": _ranking}[record["kind"]](record) | {"format": 3}


def resolved(stored: Any, seen: dict[int, Record] | None = None) -> Any:
    """An object that occurred twice was stored once with a number, and then as a reference to it."""
    seen = {} if seen is None else seen
    if isinstance(stored, list):
        return [resolved(each, seen) for each in stored]
    if not isinstance(stored, dict):
        return stored
    if "#same" in stored:
        return seen[stored["#same"]]
    seen[stored["#"]] = {key: resolved(each, seen) for key, each in stored.items() if key != "#"}
    return seen[stored["#"]]


def transform(motion: Record) -> list[list[float]]:
    return np.column_stack([motion["rotation"], motion["translation"]]).tolist()


def _comparison(record: Record) -> Record:
    old = record["stored"]
    if old is None:
        return record
    whole = dict(resolved(old["whole"]))
    result, (parts, *parts_of_copies) = whole["result"], [dict(resolved(each)) for each in old["parts"]]
    copies = zip(result["copies"], parts_of_copies, whole["alignments"][1:], old["tables"], strict=True)
    packed = _measurements(result, parts, whole["alignments"][0]) | {
        "a": _protein(result["a"]),
        "b": _protein(result["b"]),
        "held_still": result["still"],
        "unpaired": result["unpaired"],
        **{key: parts[key] for key in ("secondary", "view", "chemistry_notes")},
        "findings": [
            {"stamp": stamp(each, FINDING_IDENTITY), "pairs": each["indices"], "place": "", "label": ""}
            | {"summary": each["summary"], "weight": each["weight"], "gives_angle": each["kind"] == "turn"}
            | {"in_headline": each["summary"].lower() in part(record, "headline", TEXT).lower()}
            for each in parts["findings"]
        ],
        **{rows.key: [_drawn(each, rows.identity) for each in parts[rows.key]] for rows in ROW_LISTS},
        "copies": [_measurements(*own) | tables for *own, tables in copies],
        "copy_stamps": [stamp({"chain_map": _chain_map(copy)}, ["chain_map"]) for copy in result["copies"]],
    }
    findings = [{"peak": None, "name": None, "subunits": 1} | each for each in record["findings"]]
    return record | {"findings": findings, "regions": [], "family_states": [], "symmetry": None, "stored": packed}


def _measurements(result: Record, parts: Record, alignments: list[Record | None]) -> Record:
    """The first of the alignments was that of the longest chain pair again."""
    return {
        "noise": parts["noise"],
        "changed_pairs": parts["changed_pairs"],
        "superposition": transform(parts["superposition"]),
        "mammoth_cores": list(map(_core, alignments[1:])),
        "matches": [
            match | {"residues_a": match["a"]["residues"], "residues_b": match["b"]["residues"]}
            for match in result["pairing"]["matches"]
        ],
    }


def _chain_map(result: Record) -> list[tuple[str, str]]:
    return list(dict.fromkeys((match["a"]["name"], match["b"]["name"]) for match in result["pairing"]["matches"]))


def _core(mammoth: Record | None) -> Record | None:
    return mammoth and mammoth | {"transform": transform(mammoth["transform"])}


def _protein(protein: Record) -> Record:
    cell = protein["cell"]
    return protein | {
        "heavy_rows": protein["heavy"]["row"],
        "heavy_names": protein["heavy"]["name"],
        "residue_copies": np.array([key[-1] for key in protein["keys"]]),
        "cell": cell and cell | {"placement": cell["placement"] and transform(cell["placement"])},
        "assemblies": [
            each
            | {
                "generators": [
                    own | {"operators": list(map(transform, own["operators"]))} for own in each["generators"]
                ]
            }
            for each in protein["assemblies"]
        ],
        "header": {"bonds": [], "plddt": [], "holds_scores": False},
        "named_chains": [],
    }


def _drawn(row: Record, identity: tuple[str, ...]) -> Record:
    return {
        "stamp": stamp(row | {"in": row.get("found_in")}, identity),
        "pairs": row["indices"],
        "atoms_a": row["rows_a"],
        "atoms_b": row["rows_b"],
        "dashes_a": row["dashes_a"],
        "dashes_b": row["dashes_b"],
    }


def _series(record: Record) -> Record:
    """Nothing recorded the order of the members, so reading can only check it against their clusters."""
    motions = record["superpositions"]
    no_story: Record = {"run": None, "substate": "", "positions": [], "mutations": [], "ligands": [], "departure": None}
    record = record | {"frames": [frame | no_story for frame in record["frames"]]}
    record |= {key: [] for key in ("switches", "sites", "associations", "contacts", "sampled_frames")}
    in_order = {
        "frames": record["frames"],
        "clusters": sorted(record["clusters"], key=lambda each: each["number"]),
        "segments": sorted(record["segments"], key=lambda each: each["name"]),
    }
    packed = {
        "superpositions": np.zeros((0, 4, 4)) if motions is None else motions.reshape(-1, 4, 4),
        "shapes": None,
        "stamps": {key: [stamp(row, SERIES_IDENTITIES[key]) for row in rows] for key, rows in in_order.items()},
    }
    return record | {"comparisons": list(map(_comparison, record["comparisons"])), "stored": packed}


def _ranking(record: Record) -> Record:
    if record["stored"] is None:
        entries = [{"name": row["model"], "mammoth": None} for row in record["models"]]
    else:
        entries = resolved(record["stored"])
    chains: list[Record] = []
    models = []
    for entry in entries:
        own = [chain for chain in (entry.get("model_chain"), entry.get("target_chain")) if chain]
        numbers = list(range(len(chains), len(chains) + len(own)))
        chains += own
        models.append(
            {
                "stamp": stamp({"model": entry["name"]}, MODEL_IDENTITY),
                "core": _core(entry["mammoth"]),
                "chains": numbers,
            }
        )
    return record | {"stored": {"chains": chains, "models": models}}
