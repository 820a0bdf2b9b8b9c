"""The measurements of a comparison as the fields of its JSON, and those fields as measurements again."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from ..base.arrays import nullable, run_starts
from ..base.geometry import Transform
from ..mammoth import MammothResult
from ..segments import Axis, Segment
from .measurements import ChainScores, Measurements

RESULT_FORMAT = 2

_SCORES = (
    *("melo", "vss", "sps", "quadrant", "vss_unwrapped", "pairs", "identity", "coverage_a", "coverage_b"),
    *("alignment", "context", "rmsd", "tm_score", "lddt", "unrelated"),
)
# Each column of the residue table, with the array that it holds.
_TEXT_COLUMNS = {"a": "labels_a", "b": "labels_b", "aa_a": "letters_a", "aa_b": "letters_b"}
_NUMBER_COLUMNS = {"c": "c", "vss_term": "vss_term", "sps": "residue_sps", "displacement": "displacement"}
_LETTER_COLUMNS = {"ss_a": "ss_a", "ss_b": "ss_b"}
_SEGMENT_FIELDS = ("name", "kind", "rotation_deg", "shift", "anchor", "anchor_rotation_deg")


def score_fields(result: Measurements) -> dict[str, Any]:
    """The scores and the pairing."""
    return {name: getattr(result, name) for name in _SCORES} | {
        "chain_map": [list(pair) for pair in result.chain_map],
        "mammoth": result.mammoth and result.mammoth.to_dict(),
    }


def table_fields(result: Measurements) -> dict[str, Any]:
    """The lists of chains, segments and residues."""
    chains = [vars(chain) | {"mammoth": chain.mammoth and chain.mammoth.to_dict()} for chain in result.chains]
    return {
        "chains": chains,
        "segments": list(map(_segment_record, result.segments)),
        "residues": residue_records(result),
    }


def residue_records(result: Measurements) -> list[dict[str, Any]]:
    """A row for each residue pair."""
    columns = {key: getattr(result, name).tolist() for key, name in _TEXT_COLUMNS.items()}
    columns |= {key: nullable(getattr(result, name)) for key, name in _NUMBER_COLUMNS.items()}
    columns |= {key: [letter or None for letter in getattr(result, key).tolist()] for key in _LETTER_COLUMNS}
    columns["segment"] = [result.segments[index].name for index in result.segment_of.tolist()]
    columns["lddt"] = nullable(result.lddt_by_residue)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def read_fields(record: dict[str, Any], alignments: list[MammothResult | None] | None = None) -> dict[str, Any]:
    """The attributes of `Measurements` that a record holds. `alignments` gives MAMMOTH's cores, main one first."""
    cores = iter(alignments or ())

    def mammoth(numbers: dict[str, Any] | None) -> MammothResult | None:
        core = next(cores, None)
        return MammothResult.from_dict(numbers, core) if numbers else None

    parts = {name: record[name] for name in _SCORES}
    parts |= {"chain_map": list(map(tuple, record["chain_map"])), "mammoth": mammoth(record["mammoth"])}
    if "residues" not in record:  # a further copy, in format 1
        return parts
    rows = record["residues"]
    for key, name in (_TEXT_COLUMNS | _LETTER_COLUMNS).items():
        parts[name] = np.array([row[key] or "" for row in rows])
    for key, name in (_NUMBER_COLUMNS | {"lddt": "lddt_by_residue"}).items():
        parts[name] = np.array([row.get(key) for row in rows], dtype=float)
    pair_of = {row["a"]: pair for pair, row in enumerate(rows)}
    return parts | {
        "chains": tuple(ChainScores(**chain | {"mammoth": mammoth(chain["mammoth"])}) for chain in record["chains"]),
        "segments": tuple(_segment(segment, pair_of) for segment in record["segments"]),
        "starts_range": run_starts(np.char.rpartition(parts["labels_a"], ":")[:, 0]),
    }


def _segment_record(segment: Segment) -> dict[str, Any]:
    return {name: getattr(segment, name) for name in _SEGMENT_FIELDS} | {
        "residues": list(segment.residues),
        "hinges": list(segment.hinges),
        "axis": segment.axis and {name: vector.tolist() for name, vector in asdict(segment.axis).items()},
        "slide": segment.slide,
        "rmsd": segment.rmsd,
        "fit": segment.fit.matrix[:3].tolist(),
    }


def _segment(record: dict[str, Any], pair_of: dict[str, int]) -> Segment:
    """Format 1 has no fit and no RMSD, which are then NaN."""
    fit = np.array(record.get("fit", np.full((3, 4), np.nan)))
    return Segment(
        **{name: record[name] for name in _SEGMENT_FIELDS},
        indices=np.array([pair_of[label] for label in record["residues"]], dtype=int),
        residues=tuple(record["residues"]),
        rmsd=record.get("rmsd", np.nan),
        hinges=tuple(record["hinges"]),
        hinge_indices=np.array([pair_of[label] for label in record["hinges"]], dtype=int),
        fit=Transform(fit[:, :3], fit[:, 3]),
        axis=record["axis"] and Axis(**{name: np.array(vector) for name, vector in record["axis"].items()}),
        slide=record.get("slide"),
    )
