"""The verdict on pairs that set none of its limits: two structures of one state, or of two."""

from itertools import combinations
from pathlib import Path

import numpy as np

from melo_core import compare

from .. import markdown
from ..shared import labelled_states, table

MOST_PAIRS = 40  # of each kind and protein, so that no protein outweighs the rest


def section(figures: Path) -> str:
    tuned = {row[side] for name in ("changes", "stories") for row in table(f"{name}/pairs.tsv") for side in "ab"}
    random, found = np.random.default_rng(0), []
    for group, members in labelled_states().items():
        pairs = list(combinations([each for each in members if each[0] not in tuned], 2))
        for differs in (True, False):
            own = [(a, b) for (_, a, first), (_, b, second) in pairs if (first != second) == differs]
            results = (compare(*own[k]) for k in random.permutation(len(own))[:MOST_PAIRS])
            found += [(group, differs, bool(result.changed), result.rmsd) for result in results]
    groups, differs, changed, rmsd = map(np.array, zip(*found, strict=True))
    cut = np.sort(rmsd[~differs])[-changed[~differs].sum() - 1]

    def cells(name: str, chosen: np.ndarray) -> list[str]:
        kinds = (chosen & differs, chosen & ~differs)
        shares = [
            f"{calls[kind].mean():.0%}" if kind.any() else "–" for kind in kinds for calls in (changed, rmsd > cut)
        ]
        return [name, " and ".join(str(kind.sum()) for kind in kinds), *shares]

    rows = [cells(group, groups == group) for group in dict.fromkeys(groups.tolist())]
    header = ["Protein", "Pairs", "Two states: MELO", "Two states: RMSD", "One state: MELO", "One state: RMSD"]
    return f"""## Pairs that set no limit

How does the verdict do on structures that it was not tuned on? These are random pairs from the families under
[States](#states), without any structure of the two sets above. The table gives the share that is called changed, among
pairs of two labelled states and of one. RMSD gets the cut-off, {cut:.2f} Å, at which it calls as many pairs of
one state.

{markdown.table(header, [*rows, cells("All held out", np.ones(len(found), bool))])}

A label names one feature, such as a kinase's αC helix. Two structures of one state often differ in some other loop, and
MELO then calls them changed. The pairs share their structures, and some of the proteins are among those that it was
tuned on."""
