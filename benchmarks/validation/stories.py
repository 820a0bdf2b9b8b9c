"""Whether the findings hold the stretches that the literature names, on pairs with a known story."""

from pathlib import Path

import numpy as np

from melo_core import Comparison

from .. import markdown
from ..shared import story_comparison, table

FIRST_FINDINGS = 5
MOST_LONGER = 4  # times the length of a stretch; a finding that is longer still does not point at it
LEAST_OVERLAP = 0.5  # of the stretch or of the finding, whichever is shorter
UNCOUNTED = ("ligand", "order", "unpaired")


def labelled_stretches(result: Comparison, region: str) -> list[set[int]]:
    """The pairs in each range of a `region` such as 37..57,145..165."""
    numbers = np.array([result.a.keys[index].number for index in result.pairing.index_a])
    ranges = [map(int, text.split("..")) for text in region.split(",")]
    return [set(np.flatnonzero((numbers >= first) & (numbers <= last)).tolist()) for first, last in ranges]


def is_found(result: Comparison, stretch: set[int]) -> bool:
    for finding in result.findings[:FIRST_FINDINGS]:
        own = set(finding.indices.tolist())
        overlaps = len(own & stretch) >= max(LEAST_OVERLAP * min(len(own), len(stretch)), 1)
        if finding.kind not in UNCOUNTED and overlaps and len(own) <= MOST_LONGER * len(stretch):
            return True
    return False


def counted_findings(result: Comparison) -> int:
    return sum(finding.kind not in UNCOUNTED for finding in result.findings)


def section(figures: Path) -> str:
    rows = [(row, story_comparison(row["a"], row["b"])) for row in table("stories/pairs.tsv")]
    changes = [(row, result) for row, result in rows if row["changed"] == "1"]
    controls = [result for row, result in rows if row["changed"] == "0"]
    found = [
        (row, is_found(result, stretch))
        for row, result in changes
        for stretch in labelled_stretches(result, row["region"])
    ]
    alarms = sum(bool(result.changed) for result in controls)
    cut = sorted(result.rmsd for result in controls)[-alarms - 1]

    def share(count: int, total: int) -> str:
        return f"{count} of {total} ({count / total:.0%})"

    subtle = [result for row, result in changes if row["subtle"] == "1"]
    lines = [
        [
            name,
            share(sum(bool(each.changed) for each in results), len(results)),
            share(sum(each.rmsd > cut for each in results), len(results)),
        ]
        for name, results in (
            ("Changes called changed", [result for _, result in changes]),
            ("Those of them under 1.5 Å RMSD", subtle),
            ("Controls called changed", controls),
        )
    ]
    per_control = np.mean([counted_findings(result) for result in controls])
    missed = dict.fromkeys(f"{row['a']}/{row['b']}" for row, is_among in found if not is_among)
    return f"""## Pairs with a known story

Do the findings point at what a paper would? These pairs are kinases, receptors, GTPases and other proteins whose change
is well known, with controls that were not chosen by RMSD. The stretches that change are model-labelled or measured.
**The limits for shifts, and that for a helix, were chosen with these pairs in view.** RMSD gets the cut-off at which it
calls as many controls as the verdict does.

{markdown.table(["", "MELO's verdict", f"RMSD over {cut:.2f} Å"], lines)}

- **The first five findings hold {share(sum(is_among for _, is_among in found), len(found))} of the labelled
stretches.** A finding counts if it is at most {MOST_LONGER} times as long, and the two share half of the shorter. RMSD
points at none.
- A stretch is missed in {", ".join(missed) or "no pair"}.
- A control has {per_control:.1f} findings on average, flips included, apart from those of
ligands, order and unpaired residues."""
