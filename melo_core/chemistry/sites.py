"""Where each molecule is bound, whether it belongs to the compared chains, and which is the same in both structures."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints, Strings, runs
from ..base.geometry import Transform, distances, superpose
from ..base.lazy import lazy
from ..base.neighbours import nearest_distances
from ..structure import Protein
from .graphs import Match, has_sugar_ring
from .identity import same_atoms, same_names, same_places
from .locations import ligand_trades_places
from .molecules import POLYMERS, Molecule, bond_limits, element_of, is_metal
from .residues import C, N

# Å from a ligand to the atoms of its pocket. Without side chains, the reach that finds most of the same residues.
POCKET_REACH = {"side chains": 4.0, "backbone": 5.0, "Cα": 6.0}
SURROUNDINGS = 1.5  # Å beyond the pocket; enough residues to know the site again, and to superpose it
COORDINATION = 2.9  # Å from a metal to N, O or S; K–O, the longest, is 2.8
TIGHT_COORDINATION = 2.6  # Å; farther from all its partners, an "Mg" or "Zn" is as likely a water
NEIGHBOUR_SHARE = 1 / 3  # of the contacts that another chain makes; a molecule with fewer is that chain's
STRAND_POCKET = 8  # residues; one strand can hold many proteins, and each that binds it with as many has it
SAME_SITE_SHARE = 0.3  # of the smaller of two surroundings
OVERLAP = 2.0  # Å; molecules with atoms this close cannot be bound together
APART = 5.0  # Å; two small molecules with no atoms this close lie in two sites, though beside the same residues
IN_PLACE_SHARE = 0.25  # of a strand's atoms; the rest may bend away
ENCLOSURE_RADIUS = 8.0  # Å
ENCLOSED_ATOMS = 85  # protein atoms within that radius: 120 inside a protein, and under 60 on a flat surface
BRUSHING_ATOMS = 20  # a ligand with fewer sits on a chain that the file does not hold
GLYCOSYLATED = "NSTWYP"  # the amino acids that bear glycans; a sugar on Asp or Glu is a trapped substrate
MOST_BONDS = 4  # from one molecule to the protein; haem P460 has three
PEPTIDE_BOND = 2.0  # Å from C to N at most
LARGEST_CAP = 3  # atoms; acetyl
KINDS = ("ligand", "nucleic acid", "peptide", "modification", "ion", "glycan", "buffer")  # the most telling first


@dataclass(frozen=True, eq=False)
class Bound:
    """A molecule in its place. `pocket` and `around` hold the pairs that touch it and those a little farther out."""

    molecule: Molecule
    kind: str
    pocket: frozenset[int]
    around: frozenset[int]
    attached: int | None  # the pair that it is covalently bonded to
    is_own: bool  # False if it only brushes the compared chains from its place on another


@dataclass(frozen=True, eq=False)
class Site:
    """One molecule in either structure or in both.

    Attributes
    ----------
    replacements
        What takes its place in the structure that lacks it.
    match, fit
        Of a molecule in both: the positions of the same atoms in each, and what superposes its surroundings.
    trades_places
        Whether both structures have it in the same alternate locations, and differ in which is the most occupied.
    is_reversed
        Whether `a` and `b` are the two strands of a duplex, which lies the other way round in the second structure.
    """

    a: Bound | None
    b: Bound | None
    replacements: tuple[Bound, ...] = ()
    match: Match | None = None
    fit: Transform | None = None
    trades_places: bool = False
    is_reversed: bool = False

    @lazy
    def present(self) -> list[Bound]:
        return [bound for bound in (self.a, self.b) if bound]

    @lazy
    def kind(self) -> str:
        return min((bound.kind for bound in self.present), key=KINDS.index)

    @lazy
    def pocket(self) -> list[int]:
        return sorted(frozenset().union(*(bound.pocket for bound in self.present)))


def bind(
    molecules: list[Molecule], protein: Protein, tree: cKDTree, pair_of_residue: Ints, compared: Bools, detail: str
) -> list[Bound]:
    """The molecules that lie near paired residues. `compared` marks the residues of the chains that have pairs."""
    heavy, reach = protein.heavy, POCKET_REACH[detail]
    sizes = [len(molecule.rows) for molecule in molecules]
    owner, first = np.repeat(np.arange(len(molecules)), sizes), np.cumsum([0, *sizes])
    rows = np.concatenate([molecule.rows for molecule in molecules])
    near = cKDTree(protein.atoms.xyz[rows], balanced_tree=False).sparse_distance_matrix(
        tree, reach + SURROUNDINGS, output_type="ndarray"
    )
    is_foreign = np.bincount(rows, minlength=len(protein.atoms))[heavy.row] == 0
    kept = np.flatnonzero(is_foreign[near["j"]])
    near = near.take(kept[np.argsort(owner[near["i"][kept]], kind="stable")])
    found = []
    for run in runs(owner[near["i"]]):
        own = near[run.start : run.stop]
        number = owner[own["i"][0]]
        molecule, residue = molecules[number], heavy.residue[own["j"]]
        pair, touches = pair_of_residue[residue], own["v"] <= reach
        if pair.max() < 0:
            continue
        close = own.compress(own["v"] <= COORDINATION)
        names = heavy.name[close["j"]]
        elements = molecule.elements[close["i"] - first[number]]
        bonded = close["v"] < bond_limits(elements) + bond_limits(
            np.array([element_of(name) for name in names.tolist()])
        )
        if molecule.kind != "modification":
            bonded[bonded] = _are_bonds(protein, close["j"][bonded])
        if molecule.kind not in POLYMERS and _is_part_of_chain(molecule, elements[bonded], names[bonded]):
            continue
        bonded_residues = heavy.residue[close["j"][bonded]]
        ligating = close["v"].compress([name[0] in "NOS" for name in names.tolist()])
        enclosure = _enclosure(molecule, tree) if detail == "side chains" else None
        kind = _kind(molecule, protein.letters[bonded_residues], ligating, enclosure)
        others = np.bincount(protein.chain[residue[touches & ~compared[residue]]], minlength=1).max()
        is_own = np.sum(touches & compared[residue]) >= NEIGHBOUR_SHARE * others
        if kind == "ligand" and enclosure is not None and enclosure < BRUSHING_ATOMS:
            is_own = False
        attached = next((int(index) for index in pair_of_residue[bonded_residues] if index >= 0), None)
        pocket, around = (frozenset(pairs.tolist()) - {-1} for pairs in (pair[touches], pair))
        if kind == "nucleic acid":
            is_own |= len(pocket) >= STRAND_POCKET
        elif len(bonded_residues) and kind != "peptide":
            is_own = attached is not None or (kind == "ligand" and compared[bonded_residues].any())
        found.append(Bound(molecule, kind, pocket, around, attached, bool(is_own and pocket)))
    return _with_cofactor_ions(found)


def _are_bonds(protein: Protein, atoms: Ints) -> Bools:
    """Of the heavy atoms that lie within bonding distance of a molecule, those that are bonded and do not clash."""
    can_bond = np.array([_can_bond(protein, atom) for atom in atoms.tolist()], dtype=bool)
    if len(atoms) > MOST_BONDS or 2 * can_bond.sum() < len(atoms):
        return np.zeros(len(atoms), dtype=bool)
    return can_bond


def _can_bond(protein: Protein, atom: int) -> bool:
    """Molecules attach to the loose ends of a chain, to the N, O and S of side chains, and to aromatic rings."""
    name, residue = protein.heavy.name.item(atom), protein.heavy.residue.item(atom)
    if name in ("N", "C"):
        partners = protein.backbone[:, C if name == "N" else N]
        return not np.any(distances(partners, protein.heavy.xyz[atom]) < PEPTIDE_BOND)
    return name not in ("CA", "CB", "O") and (name[0] in "NOS" or protein.letters[residue] in "WYH")


def _is_part_of_chain(molecule: Molecule, elements: Strings, bonded_to: Strings) -> bool:
    """Caps such as ACE and NH2, and residues without an atom named CA, such as the chromophore of GFP."""
    bonds = set(zip(elements.tolist(), bonded_to.tolist(), strict=True))
    return ("N", "C") in bonds or (("C", "N") in bonds and len(molecule.rows) <= LARGEST_CAP)


def _enclosure(molecule: Molecule, tree: cKDTree) -> float:
    """The mean number of protein atoms around the molecule's atoms, from a sample of them."""
    sample = molecule.xyz[:: 1 + len(molecule.rows) // 12]
    return float(np.mean(tree.query_ball_point(sample, ENCLOSURE_RADIUS, return_length=True)))


def _kind(molecule: Molecule, attached_to: Strings, ligating: Floats, enclosure: float | None) -> str:
    """Names alone do not say: sulfate is buffer on the surface, and a ligand inside its binding protein.

    `attached_to` are the letters of the residues that it is bonded to, and `ligating` the distances to nearby N, O
    and S. Without side chains, `enclosure` is None and neither tells.
    """
    if molecule.kind == "ligand" and set(attached_to.tolist()) & set(GLYCOSYLATED) and has_sugar_ring(molecule.graph):
        return "glycan"
    if enclosure is None:
        return molecule.kind
    if molecule.kind == "ion":
        if molecule.elements[0] in ("NA", "K", "RB", "CS"):
            return "ion" if len(ligating) >= 3 else "buffer"
        return "ion" if len(ligating) >= 3 or np.sum(ligating <= TIGHT_COORDINATION) >= 2 else "buffer"
    if molecule.kind == "buffer" and enclosure >= ENCLOSED_ATOMS:
        return "ligand" if len(molecule.rows) > 1 else "ion"
    return molecule.kind


def _with_cofactor_ions(found: list[Bound]) -> list[Bound]:
    """A metal that a ligand holds, such as the Mg of ATP, is no buffer, however little of the protein it touches."""
    holders = [bound.molecule.xyz for bound in found if bound.kind in ("ligand", "nucleic acid") and bound.is_own]
    loose = [bound for bound in found if bound.kind == "buffer" and is_metal(bound.molecule.elements[0])]
    if not holders or not loose:
        return found
    gaps = nearest_distances(np.array([bound.molecule.xyz[0] for bound in loose]), np.concatenate(holders))
    held = {bound for bound, gap in zip(loose, gaps, strict=True) if gap <= COORDINATION}
    return [replace(bound, kind="ion") if bound in held else bound for bound in found]


def match_sites(
    proteins: tuple[Protein, Protein], in_a: list[Bound], in_b: list[Bound], ca: tuple[Floats, Floats], core: Transform
) -> list[Site]:
    """Pair the molecules of two structures by the residues around them, which go with them however a part moves.

    `ca` are the Cα atoms of the pairs in each structure, and `core` superposes what has too few residues around it.
    """
    in_both: dict[Bound, Site] = {}
    overlapping: list[tuple[Bound, Bound]] = []
    candidates = _in_same_site(in_a, in_b)
    for first, second in candidates:
        if first in in_both or second in in_both:
            continue
        fit = local_fit(first, second, *ca) or core
        placed = fit.apply(first.molecule.xyz)
        gap = nearest_distances(placed, second.molecule.xyz).min()
        if gap > APART and first.molecule.kind not in POLYMERS and None in (first.attached, second.attached):
            continue
        if (match := _same_atoms(first, second, placed)) is not None:
            trades = ligand_trades_places(*proteins, first.molecule.rows, second.molecule.rows, fit)
            in_both[first] = in_both[second] = Site(first, second, match=match, fit=fit, trades_places=trades)
        elif (match := _other_strand(first, second, placed, candidates)) is not None:
            in_both[first] = in_both[second] = Site(first, second, match=match, fit=fit, is_reversed=True)
        elif gap < OVERLAP:
            overlapping.append((first, second))
    replacements = defaultdict(list)
    for first, second in overlapping:
        if first not in in_both and second not in in_both:
            replacements[first].append(second)
            replacements[second].append(first)
    sites = [in_both.get(first) or Site(first, None, tuple(replacements[first])) for first in in_a]
    sites += [Site(None, second, tuple(replacements[second])) for second in in_b if second not in in_both]
    return [site for site in sites if any(bound.is_own for bound in site.present)]


def _in_same_site(in_a: list[Bound], in_b: list[Bound]) -> list[tuple[Bound, Bound]]:
    """The molecules of two structures that share their surroundings; those that share most come first."""
    near_pair = defaultdict(list)
    for number, second in enumerate(in_b):
        for pair in second.around:
            near_pair[pair].append(number)
    found = [
        (first, in_b[number])
        for first in in_a
        for number in sorted({number for pair in first.around for number in near_pair[pair]})
        if _is_same_site(first, in_b[number])
    ]
    return sorted(found, key=lambda two: -len(two[0].around & two[1].around) / len(two[0].around | two[1].around))


def _is_same_site(first: Bound, second: Bound) -> bool:
    if first.attached is not None and first.attached == second.attached:
        return True
    if first.kind == second.kind == "nucleic acid" and first.is_own and second.is_own:
        return True  # a strand can swing far and keep hold of only a few of the same residues
    return len(first.around & second.around) >= SAME_SITE_SHARE * min(len(first.around), len(second.around))


def _same_atoms(first: Bound, second: Bound, placed: Floats) -> Match | None:
    """A glycan or a modification belongs to its residue, and a glycan is the same however much of it was modelled."""
    kinds = first.kind, second.kind
    on_other_residues = first.attached != second.attached and None not in (first.attached, second.attached)
    if on_other_residues and ("glycan" in kinds or "modification" in kinds):
        return None
    match = same_atoms(first.molecule, second.molecule, placed)
    if match is None and "glycan" in kinds and all(has_sugar_ring(bound.molecule.graph) for bound in (first, second)):
        return same_names(first.molecule, second.molecule)
    return match


def _other_strand(first: Bound, second: Bound, placed: Floats, candidates: list[tuple[Bound, Bound]]) -> Match | None:
    """The atoms that lie on each other, if a strand has the place that its partner has in the other structure.

    A duplex fits a dimer either way round, so this is neither another DNA nor a motion.
    """
    if not first.kind == second.kind == "nucleic acid":
        return None
    strands = [other.molecule for own, other in candidates if own is first and other.kind == "nucleic acid"]
    if all(same_atoms(first.molecule, strand, placed) is None for strand in strands):
        return None
    own, other = same_places(first.molecule, second.molecule, placed)
    in_place = distances(placed[own], second.molecule.xyz[other]) < OVERLAP
    return (own, other) if in_place.sum() > IN_PLACE_SHARE * len(own) else None


def local_fit(first: Bound, second: Bound, ca_a: Floats, ca_b: Floats) -> Transform | None:
    """Puts the surroundings of two molecules in the first structure on those in the second, if they have a shape."""
    pairs = sorted(first.around | second.around)
    return superpose(ca_a[pairs], ca_b[pairs]) if len(pairs) >= 3 else None
