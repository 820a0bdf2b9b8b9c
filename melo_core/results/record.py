"""A comparison as plain data: the JSON result format."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import __version__
from ..arrays import nullable
from ..segments import Segment

if TYPE_CHECKING:
    from .comparison import ChainScores, Comparison

RESULT_FORMAT = 1


def as_record(result: Comparison) -> dict[str, Any]:
    return {
        "format": RESULT_FORMAT,
        "version": __version__,
        "a": result.a.name,
        "b": result.b.name,
        "options": result.options.to_dict(),
        **_scores(result),
        "chains": [_chain(chain) for chain in result.chains],
        "segments": [_segment(segment) for segment in result.segments],
        "local_changes": [
            {
                "residues": result.labels_a[stretch.indices].tolist(),
                "ss_a": stretch.before,
                "ss_b": stretch.after,
                "peak_c": stretch.peak_c,
            }
            for stretch in result.local_changes
        ],
        "residues": residue_records(result),
        "copies": [_scores(copy) for copy in result.copies],
        "notes": result.notes,
    }


def residue_records(result: Comparison) -> list[dict[str, Any]]:
    columns = {
        "a": result.labels_a.tolist(),
        "b": result.labels_b.tolist(),
        "aa_a": result.a.letters[result.pairing.index_a].tolist(),
        "aa_b": result.b.letters[result.pairing.index_b].tolist(),
        "c": nullable(result.c),
        "vss_term": nullable(result.vss_term),
        "sps": result.residue_sps.tolist(),
        "displacement": result.displacement.tolist(),
        "ss_a": [letter or None for letter in result.ss_a.tolist()],
        "ss_b": [letter or None for letter in result.ss_b.tolist()],
        "segment": [result.segments[index].name for index in result.segment_of.tolist()],
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _scores(result: Comparison) -> dict[str, Any]:
    names = (
        "melo vss sps quadrant vss_unwrapped pairs identity coverage_a coverage_b alignment context "
        "rmsd tm_score lddt unrelated"
    )
    return {name: getattr(result, name) for name in names.split()} | {
        "chain_map": [list(pair) for pair in result.chain_map],
        "mammoth": result.mammoth and result.mammoth.to_dict(),
    }


def _chain(chain: ChainScores) -> dict[str, Any]:
    return {
        "a": chain.match.a.name,
        "b": chain.match.b.name,
        "pairs": len(chain.match),
        "identity": chain.match.identity,
        "alignment": chain.match.method,
        "melo": chain.melo,
        "vss": chain.vss,
        "sps": chain.sps,
        "rmsd": chain.rmsd,
        "mammoth": chain.mammoth and chain.mammoth.to_dict(),
    }


def _segment(segment: Segment) -> dict[str, Any]:
    axis = segment.axis
    return {
        "name": segment.name,
        "kind": segment.kind,
        "residues": list(segment.residues),
        "rotation_deg": segment.rotation_deg,
        "shift": segment.shift,
        "hinges": list(segment.hinges),
        "anchor": segment.anchor,
        "anchor_rotation_deg": segment.anchor_rotation_deg,
        "axis": axis and {"point": axis.point.tolist(), "direction": axis.direction.tolist()},
    }
