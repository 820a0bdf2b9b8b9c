"""The verdict on structures that set none of its limits, beside RMSD at a cut-off that they did not set either."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from melo_core import Comparison, Protein, compare, read
from melo_core.structure.symmetry import crystal_forms

from .. import markdown
from ..shared import archive, folder_of, labelled_states, table

RMSD_LIMIT_A = 1.0  # as under "The verdict"

Pairs = Iterator[tuple[Protein, Protein]]


def tuning_entries() -> set[str]:
    return {row[side] for name in ("changes", "stories") for row in table(f"{name}/pairs.tsv") for side in "ab"}


def of_states(differ: bool) -> Pairs:
    tuned = tuning_entries()
    for members in labelled_states().values():
        for (_, a, first), (_, b, second) in combinations([each for each in members if each[0] not in tuned], 2):
            if (first != second) == differ:
                yield a, b


def mutants() -> Pairs:
    tuned = {name[:4] for name in tuning_entries()}
    for row in table("archive/mutants.tsv"):
        pair = archive()[row["parent"]], archive()[row["mutant"]]
        if row["mutant"] not in tuned and len(set(crystal_forms([each.cell for each in pair]))) == 1:
            yield pair


def fragments() -> Pairs:
    tuned, folder = tuning_entries(), folder_of("stories/fragments")
    names = [row["structure"] for row in table("stories/fragments.tsv") if row["structure"] not in tuned]
    members = [read(folder / f"{name}.pdb") for name in names]
    return zip(members[::2], members[1::2], strict=False)


def cells(name: str, results: list[Comparison]) -> list[str]:
    called = sum(bool(each.changed) for each in results), sum(each.rmsd >= RMSD_LIMIT_A for each in results)
    return [name, *map(str, (len(results), *called))]


def section(figures: Path) -> str:
    kinds = {
        "Changes: two labelled states": of_states(True),
        "Controls: one labelled state": of_states(False),
        "Controls: a point mutant and its parent, in one crystal form": mutants(),
        "Controls: two fragment complexes of one crystal form": fragments(),
    }
    results = {name: [compare(*pair) for pair in pairs] for name, pairs in kinds.items()}
    rows = [cells(*each) for each in results.items()]
    changes, controls, *_ = results.values()
    cut = sorted(each.rmsd for each in controls)[-sum(bool(each.changed) for each in controls) - 1]
    header = ["Kind of pair", "Pairs", "MELO's verdict", f"RMSD from {RMSD_LIMIT_A:.0f} Å"]
    return f"""## Pairs that set no limit

How does the verdict do on structures that it was not tuned on? The table counts the pairs that are called changed. The
first two rows are the few pairs under [States](#states) that have no structure of the two sets above. Those pairs
share their structures, and some of their proteins are among those that it was tuned on.

{markdown.table(header, rows)}

A label names one feature, such as a kinase's αC helix. Two structures of one state often differ in some other loop, and
MELO then calls them changed. In one crystal form that is rare. The last two rows are taken to be controls, and were not
checked one by one. With the cut-off at which it calls as many of the second row as the verdict does, {cut:.2f} Å, RMSD
finds {sum(each.rmsd > cut for each in changes)} of the changes."""
