"""The clusters of labelled ensembles, beside clustering on RMSD."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.special import comb

from melo_core import Protein, compare, compare_states
from melo_core.base.arrays import Ints
from melo_core.ensembles.clustering import MOST_STATES, silhouette
from melo_core.structure.files import StructureFile

from .. import markdown
from ..shared import labelled_states, protein, structure

ONE_STATE = ("1ael", "2k39", "1l2y")
KINASES = {"4ake": "open", "adk_open": "open", "1ake": "closed", "2eck": "closed", "adk_closed": "closed"}


def adjusted_rand_index(first: Sequence[object], second: Sequence[object]) -> float:
    """Hubert and Arabie 1985: 1 for the same partition, and 0 for chance."""
    rows, columns = (np.unique(np.array(labels), return_inverse=True)[1] for labels in (first, second))
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(counts, (rows, columns), 1)
    both, in_first, in_second = (comb(sizes, 2).sum() for sizes in (counts, counts.sum(axis=1), counts.sum(axis=0)))
    chance = in_first * in_second / comb(len(rows), 2)
    most = (in_first + in_second) / 2
    return float((both - chance) / (most - chance)) if most > chance else 1.0


def rmsd_clusters(proteins: Sequence[Protein], count: int) -> tuple[Ints, Ints]:
    """Ward's linkage on the pairs' RMSD: cut at the best silhouette, and into `count` clusters."""
    apart = np.array([compare(a, b).rmsd for a, b in combinations(proteins, 2)])
    tree = hierarchy.linkage(apart, "ward")
    cuts = [hierarchy.fcluster(tree, k, "maxclust") for k in range(2, min(MOST_STATES, len(proteins) - 1) + 1)]
    widths = [silhouette(squareform(apart), [np.flatnonzero(cut == k) for k in np.unique(cut)]) for cut in cuts]
    return cuts[int(np.argmax(widths))], hierarchy.fcluster(tree, count, "maxclust")


def ensembles() -> dict[str, tuple[list[Protein], list[str]]]:
    """The members and their labels, by the name of the ensemble."""
    found: dict[str, tuple[list[Protein], list[str]]] = {}
    for group, members in labelled_states().items():
        found[group] = [member for _, member, _ in members], [state for _, _, state in members]
    found["Adenylate kinase"] = (
        [protein(name, "A" if name[0].isdigit() else None) for name in KINASES],
        [*KINASES.values()],
    )
    for entry in ONE_STATE:
        file = StructureFile.open(structure(entry))
        found[entry] = [file.protein(model=k + 1) for k in range(file.model_count)], ["one"] * file.model_count
    return found


def section(figures: Path) -> str:
    rows, indices, labelled = [], [], labelled_states()
    for name, (proteins, labels) in ensembles().items():
        series, count = compare_states(proteins), len(set(labels))
        found = [[frame.cluster for frame in series.frames], *(cut.tolist() for cut in rmsd_clusters(proteins, count))]
        cells = [f"{adjusted_rand_index(labels, each):.2f} ({len(set(each))})" for each in found]
        if name in labelled:
            indices.append([adjusted_rand_index(labels, each) for each in found])
        title = f"{name}, NMR" if name in ONE_STATE else name
        rows.append([title, str(len(labels)), str(count), *cells[:2], cells[2] if count > 1 else "–"])
    rows.insert(
        len(indices),
        [f"**Mean of these {len(indices)}**", "", "", *(f"**{each:.2f}**" for each in np.mean(indices, axis=0))],
    )
    header = ["Ensemble", "Members", "Labelled states", "MELO", "RMSD", "RMSD, told the number"]
    return f"""## States

Does MELO find the states that a curator would? Each cell has the agreement with the labels (the adjusted Rand index:
1 is perfect and 0 is chance) and, in brackets, the number of states found. MELO ran with no options. "RMSD" is
ordinary clustering on RMSD, which cannot answer "one state". PDBe's curators labelled the structures of O34926 and
P15291 as open or closed. The states of CDK2, Ras, rhodopsin and haemoglobin are from databases, the entries' headers or
model-labelled. **The rule was tuned on all of these**, so expect less on your own proteins.

{markdown.table(header, rows)}

On PDBe's two sets, MELO groups no better than RMSD."""
