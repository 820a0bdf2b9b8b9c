"""The grouping of a scan, beside an alignment of all sequences with all, and beside UniProt's accessions."""

import csv
import tempfile
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from Bio.Align import PairwiseAligner, substitution_matrices

from melo_core import scan

from ..shared import folder_of

LIMIT, SAME_EXTENT = 0.7, 0.8  # identity; and the share of the longer that the shorter of two constructs has


def over_limit(sequences: list[str]) -> set[frozenset[str]]:
    """By Biopython, with BLAST's gap costs, which are not MELO's."""
    matrix = substitution_matrices.load("BLOSUM62")
    aligner = PairwiseAligner(mode="local", substitution_matrix=matrix, open_gap_score=-12, extend_gap_score=-1)
    found = {frozenset([each]) for each in sequences}
    for a, b in combinations(sorted(sequences, key=len), 2):
        # An identical pair scores 4 or more, so a pair at the limit scores far more than its length.
        is_likely = len(a) >= LIMIT * len(b) and aligner.score(a, b) > len(b) / 2
        if is_likely and aligner.align(a, b)[0].counts().identities >= LIMIT * len(b):
            found.add(frozenset([a, b]))
    return found


def section(figures: Path) -> str:
    with tempfile.TemporaryDirectory() as out:
        found = scan(folder_of("archive/entries"), out)
        with Path(out, "pairs.csv").open(encoding="utf-8", newline="") as stream:
            scored = {frozenset((row[side], row[f"chains_{side}"]) for side in "ab") for row in csv.DictReader(stream)}
    members = [each for each in found.members if each.facts.sequence.strip("X")]
    alike = over_limit(list({each.facts.sequence for each in members}))
    pairs = [(a, b) for a, b in combinations(members, 2) if frozenset([a.facts.sequence, b.facts.sequence]) in alike]
    missed = sum(frozenset((each.entry, each.facts.chain) for each in pair) not in scored for pair in pairs)
    by_accession = defaultdict(list)
    for each in members:
        by_accession[each.facts.accession].append(each)
    same = [
        (a, b)
        for accession, own in by_accession.items()
        for a, b in combinations(sorted(own, key=lambda each: len(each.facts.sequence)), 2)
        if accession and len(a.facts.sequence) >= SAME_EXTENT * len(b.facts.sequence)
    ]
    parted = [(a, b) for a, b in same if a.family != b.family]
    named = ", ".join(sorted({a.facts.accession for a, _ in parted})) or "none"
    return f"""## Scanning

These are wwPDB entries, about 200 of them of T4 lysozyme. {found.headline}

- An alignment of every sequence with every other puts {len(pairs):,} pairs of chains at {LIMIT:.0%} identity or more.
The scan, which aligns few, misses {missed} of them ({missed / len(pairs):.2%}).
- Of {len(same):,} pairs with one UniProt accession and like lengths, {len(same) - len(parted):,} share a family.
The others ({named}) are different parts of one protein, or fusions.
- The order of the changes was tuned by reading the first twenty of this archive."""
