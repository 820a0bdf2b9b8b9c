"""Contacts: haemoglobin's switch, the noise between crystals, and the agreement with ChimeraX's hbonds."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from melo_core import Comparison, chemistry, compare
from melo_core.chemistry.contacts import KINDS, Atoms

from .. import markdown
from ..shared import protein, structure
from .chimerax_run import PROGRAM, in_chimerax
from .verdict import CHANGES, CONTROLS, labelled

R_STATE = "cases/assembly_as_models/clean_one.pdb.gz"
# Between the T and R states, as biochemistry textbooks list them; by residue numbers.
TEXTBOOK = {
    "Tyr α42 – Asp β99": ("lost", 42, 99),
    "Asp α126 – Arg α141": ("lost", 126, 141),
    "Arg α141 – Val β34": ("lost", 34, 141),
    "Lys α40 – His β146": ("lost", 40, 146),
    "Asp β94 – His β146": ("lost", 94, 146),
    "Asp α94 – Asn β102": ("gained", 94, 102),
}
GROUPS = {"Crystal controls": CONTROLS["Crystal controls"], **CHANGES}
PAIRS = [("4ake", "1ake", "A"), ("1omp", "1anf", "A"), ("1lfh", "1lfg", "A"), ("1ks9", "1yjq", "A")]
PAIRS += [("1aki", "1dpx", "A"), ("6byy", "6bz1", "A,B"), ("4hhb", R_STATE, None)]
FEWEST = 5  # pairs for a median
POLAR = ("hydrogen bond", "salt bridge")


def _paired(result: Comparison) -> chemistry.PairedAtoms:
    indices = result.pairing.index_a, result.pairing.index_b
    return chemistry.PairedAtoms(result.a, result.b, *indices, result.segments, result.superposition)


def _haemoglobin() -> str:
    contacts = compare(protein("4hhb"), protein(R_STATE)).contacts
    keys = [(row.change, *sorted(int(label.split(":")[1]) for label in row.residues)) for row in contacts]
    rows = []
    for name, key in TEXTBOOK.items():
        row = contacts[keys.index(key)]
        rows.append([name, row.change, f"{row.distance_a:.1f} Å", f"{row.distance_b:.1f} Å", str(keys.index(key) + 1)])
    return markdown.table(["Contact", "Change", "T", "R", f"Rank among {len(contacts)}"], rows, text_columns=2)


def _counts() -> str:
    rows = []
    for group, kinds in GROUPS.items():
        rates = [100 * len(each.contacts) / each.pairs for each in labelled(kinds) if _paired(each).has_side_chains]
        if len(rates) >= FEWEST:
            low, median, high = np.percentile(rates, [25, 50, 75])
            rows.append([group, str(len(rates)), f"{median:.1f}", f"{low:.1f}–{high:.1f}"])
    return markdown.table(["Kind of pair", "Pairs with side chains", "Median", "Middle half"], rows)


def _residue_pairs(result: Comparison, number: int, bonds: list[list[str]]) -> tuple[set, set, set]:
    """In one structure: our hydrogen bonds, our polar contacts, and ChimeraX's bonds among the same residues."""
    paired = _paired(result)
    atoms, side = Atoms.of(paired, number), paired.sides[number]
    ours = defaultdict(set)
    for kind, first, second, _ in atoms.contacts().items():
        ours[KINDS[kind].name].add(frozenset(atoms.partner(paired, atom)[1] for atom in (first, second)))
    own_labels = side.protein.labels[side.index].tolist()
    position = dict(zip(own_labels, side.protein.sequence_position[side.index].tolist(), strict=True))
    names = dict(zip(own_labels, paired.labels, strict=True))
    ligands = {atoms.partner(paired, atom)[1] for atom in range(atoms.ligands_start, len(atoms.rows))}

    def counts(one: str, other: str) -> bool:
        if one in names and other in names:
            return one.split(":")[0] != other.split(":")[0] or abs(position[one] - position[other]) > 1
        return (one in names and other in ligands) or (other in names and one in ligands)

    theirs = {frozenset(names.get(label, label) for label in bond) for bond in bonds if counts(*bond)}
    return ours[POLAR[0]], ours[POLAR[0]] | ours[POLAR[1]], theirs


def _agreement() -> str:
    if not PROGRAM:
        return "The comparison with ChimeraX is left out, since CHIMERAX does not name the program."
    answers = iter(in_chimerax("hbonds", [[str(structure(name))] for a, b, _ in PAIRS for name in (a, b)]))
    totals = np.zeros(7, dtype=int)
    for a, b, chains in PAIRS:
        result = compare(protein(a, chains), protein(b, chains))
        sides = [_residue_pairs(result, number, next(answers)) for number in (0, 1)]
        changed = [row for row in result.contacts if row.kind in POLAR]
        made, absent = (
            [frozenset(row.residues) in sides[row.change == change][2] for row in changed]
            for change in ("gained", "lost")
        )
        counts = np.sum([[len(h), len(h & x), len(x), len(x & polar)] for h, polar, x in sides], axis=0)
        totals += [*counts, len(changed), sum(made), len(changed) - sum(absent)]
    ours, confirmed, theirs, found, changed, made, absent = totals.tolist()
    return f"""ChimeraX's `hbonds`, with its own distances and angles, is the independent check. In {len(PAIRS)} pairs
of structures it confirms {confirmed / ours:.0%} of our {ours:,} hydrogen bonds, and we have {found / theirs:.0%} of its
{theirs:,} as a hydrogen bond or salt bridge. Of the {changed} such contacts that we call gained or lost, it finds
{made / changed:.0%} in the structure that has them, and {absent / changed:.0%} absent from the other. Hydrophobic
contacts, disulfides and metal coordination have no outside check."""


def section(figures: Path) -> str:
    return f"""## Contacts

Are the gained and lost contacts the ones that matter? These are the textbook contacts of haemoglobin's T state (4hhb)
and R state (1hho), with their places in MELO's list. The ranking was tuned with this pair in view.

{_haemoglobin()}

Even two crystals of one protein differ in some contacts. This is how many change per 100 residues; the rules were
adjusted with these controls in view.

{_counts()}

{_agreement()}"""
