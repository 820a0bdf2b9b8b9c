"""Contacts: haemoglobin's switch, the noise between crystals, and the agreement with ChimeraX's hbonds."""

import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from melo_core import Comparison, chemistry, compare, read
from melo_core.chemistry.contacts import KINDS, Atoms

from .. import markdown
from ..shared import changes_protein, protein, structure, table
from .chimerax_run import PROGRAM, in_chimerax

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
GROUPS = {
    "Crystal controls": ("same_xray", "same_ncs"),
    "Domain motions": ("domain", "domain_small"),
    "Cryptic pockets": ("pocket",),
    "Transporters": ("transporter",),
    "Fold switches": ("foldswitch",),
}
PAIRS = [("4ake", "1ake", "A"), ("1omp", "1anf", "A"), ("1lfh", "1lfg", "A"), ("1ks9", "1yjq", "A")]
PAIRS += [("1aki", "1dpx", "A"), ("6byy", "6bz1", "A,B"), ("4hhb", R_STATE, None)]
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
    rates = defaultdict(list)
    for row in table("changes/pairs.tsv"):
        for group in (group for group, kinds in GROUPS.items() if row["kind"] in kinds):
            result = compare(changes_protein(row["a"]), changes_protein(row["b"]))
            if _paired(result).has_side_chains:
                rates[group].append(100 * len(result.contacts) / result.pairs)
    rows = [
        [group, str(len(rates[group])), *(f"{rate:.1f}" for rate in np.percentile(rates[group], [50, 25, 75]))]
        for group in GROUPS
    ]
    return markdown.table(["Pairs with side chains", "Count", "Median", "Lower quartile", "Upper quartile"], rows)


def _added_time(a: str, b: str, chains: str | None) -> float:
    """The time for ligands and contacts, over that for reading, scores and segments; the best of five runs."""
    runs = []
    for _ in range(5):
        start = time.process_time()
        result = compare(read(structure(a), chains), read(structure(b), chains))
        for part in ("melo", "segments", "chains", "tm_score", "lddt", "superposition"):
            getattr(result, part)
        middle, paired = time.process_time(), _paired(result)
        chemistry.find_ligands(paired)
        chemistry.find_contacts(paired)
        runs.append((middle - start, time.process_time() - middle))
    without, added = np.min(runs, axis=0)
    return added / without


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
    rows, totals = [], np.zeros(7, dtype=int)
    for a, b, chains in PAIRS:
        result = compare(protein(a, chains), protein(b, chains))
        sides = [_residue_pairs(result, number, next(answers)) for number in (0, 1)]
        changed = [row for row in result.contacts if row.kind in POLAR]
        made, absent = (
            [frozenset(row.residues) in sides[row.change == change][2] for row in changed]
            for change in ("gained", "lost")
        )
        counts = np.sum([[len(h), len(h & x), len(x), len(x & polar)] for h, polar, x in sides], axis=0)
        counts = np.append(counts, [len(changed), sum(made), len(changed) - sum(absent)])
        totals += counts
        rows.append([f"{a}/{'1hho' if b == R_STATE else b}", *_shares(counts)])
    header = ["Pair", "Our bonds", "Also theirs", "Their bonds", "Also ours", "Changed", "Made", "Absent"]
    return f"""ChimeraX's `hbonds`, with its defaults, has its own distances and angles for each kind of donor and
acceptor. Bonds are counted by pair of residues, in both structures, ligands included and neighbours in the chain
left out. "Also ours" includes salt bridges. Of the polar contacts that we call changed, "Made" is the share that
ChimeraX finds in the structure that has them, and "Absent" the share for which it finds no bond between the two
residues in the other.

{markdown.table(header, [*rows, ["All", *_shares(totals)]])}

Hydrophobic contacts, disulfides and metal coordination are not checked by this."""


def _shares(counts: np.ndarray) -> list[str]:
    ours, confirmed, theirs, found, changed, made, absent = counts.tolist()
    parts = [(confirmed, ours), (found, theirs), (made, changed), (absent, changed)]
    shares = [f"{part / whole:.0%}" if whole else "–" for part, whole in parts]
    return [str(ours), shares[0], str(theirs), shares[1], str(changed), *shares[2:]]


def section(figures: Path) -> str:
    added = [_added_time(*pair) for pair in PAIRS]
    return f"""## Contacts

Haemoglobin's T state (4hhb) against its R state (the tetramer of 1hho). Of a contact and its symmetric copy, the
higher rank is given. The weights of the ranking were chosen with this pair in view.

{_haemoglobin()}

Changed contacts per 100 paired residues, on the pairs of `../shared/changes`. Some controls differ in a ligand or a
loop, and those contacts count. The rules were adjusted with the controls in view.

{_counts()}

{_agreement()}

On {len(added)} pairs, ligands and contacts add {min(added):.0%} to {max(added):.0%} to the time for reading, scores
and segments."""


if __name__ == "__main__":
    print(markdown.rewrapped(section(Path())))
