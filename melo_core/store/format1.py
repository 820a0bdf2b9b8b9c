"""Turns a record of format 1, as release 0.1 wrote it, into one of format 2. It has no packed part."""

import csv
from pathlib import Path
from typing import Any

Record = dict[str, Any]
SERIES_TABLE = "states.csv"
_FRAME_NUMBERS = ("melo", "vss", "sps", "vss_unwrapped", "rmsd")
_UNKNOWN_FIT = [[None] * 4] * 3


def upgraded(record: Record) -> Record:
    if "frames" in record:
        return _series(record)
    if "models" in record:
        models = [{"mirror_image": False} | row for row in record["models"]]
        return record | {"format": 2, "kind": "ranking", "models": models, "stored": None}
    return _comparison(record)


def _comparison(record: Record) -> Record:
    nothing: Record = {"mutations": [], "chains": [], "segments": [], "residues": [], "local_changes": []}
    return record | {
        "format": 2,
        "kind": "comparison",
        "options": {"fit": ""} | record["options"],
        "headline": f"Saved by MELO {record['version']}, which gave no verdict; compare the structures again for one.",
        "mutations": [],
        "segments": [{"slide": None, "rmsd": None, "fit": _UNKNOWN_FIT} | each for each in record["segments"]],
        "copies": [nothing | copy for copy in record["copies"]],
        "stored": None,
    }


def _series(record: Record) -> Record:
    unknown: Record = {"cluster": None, "turns": [], "components": [], "time": None}
    return record | {
        "format": 2,
        "kind": "series",
        "version": "0.1.0",
        "options": {},
        "headline": "Saved by MELO 0.1, which found no states; compare the structures again for them.",
        "is_trajectory": False,
        "frames": [unknown | frame for frame in record["frames"]],
        "superpositions": None,
        **{key: [] for key in ("clusters", "segments", "explained", "notes", "labels", "core", "comparisons")},
    }


def series_record(table: Path) -> Record:
    """A saved folder held a series as a table alone."""
    with table.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    frames = [
        {"name": row["a"], "quadrant": row["quadrant"] or None, "error": row["error"]}
        | {name: float(row[name]) if row[name] else None for name in _FRAME_NUMBERS}
        for row in rows
    ]
    return {"format": 1, "reference": rows[0]["b"], "frames": frames, "mean_sps": [], "mean_c": []}
