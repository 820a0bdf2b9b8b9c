"""The report and the table of a ranking."""

from typing import Any

from ..mammoth import MammothResult
from ..model.document import Report, Table
from ..model.ranking import Ranking
from ..store import FORMAT
from ..store.ranking import model_rows
from . import words


def ranking_tables(ranking: Ranking) -> dict[str, list[dict[str, Any]]]:
    """One row for each model, the most similar first."""
    rows = model_rows(ranking)
    return {"ranking": [dict.fromkeys(rows[0]) | row | {"format": FORMAT} for row in rows]}


def ranking_report(ranking: Ranking) -> Report:
    """The models from the most similar down, and those that could not be ranked."""
    found = [(entry, entry.mammoth) for entry in ranking.entries if entry.mammoth]
    rows = [
        [
            str(rank),
            entry.name,
            f"{result.matched}/{result.shorter}",
            *(f"{value:.1f}" for value in (result.psi, result.z, result.minus_ln_p, result.minus_ln_p_published)),
            words.p_value(result.minus_ln_p),
            _similarity(result, entry.is_mirror_image),
        ]
        for rank, (entry, result) in enumerate(found, start=1)
    ]
    significant = sum(result.significant for _, result in found)
    return Report(
        f"MAMMOTH: similarity to {ranking.target}",
        f"{significant} of {len(found)} significantly similar (-ln P above 4.5).",
        [
            Table("", rows, ["rank", "model", "matched", "PSI", "Z", "-ln P", "published", "P", "similarity"]),
            Table("Not ranked", [[entry.name, entry.error] for entry in ranking.entries if entry.error]),
        ],
    )


def _similarity(result: MammothResult, is_mirror_image: bool) -> str:
    text = words.similarity(result)
    if not result.calibrated:
        text += " (extrapolated)"
    if is_mirror_image:
        text += "; a mirror image"
    return text
