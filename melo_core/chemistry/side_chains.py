"""Side chains that changed their rotamer, and what changed around each mutation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Floats, Ints
from ..base.geometry import dihedrals, distances, superpose
from .contacts import FAR, HYDROPHOBIC, KINDS, NEAR, Atoms
from .paired import PairedAtoms
from .residues import CA, CB, FLIPPED, GROUPS, LETTERS, NAMES, POLAR_SIDE, SLOTS, C, N, side_chain_shifts
from .rows import Contact, Dash, MutationSite, SideChain

# The number of χ angles. Proline's ring has no rotamers.
CHI_COUNTS = {"S": 1, "C": 1, "T": 1, "V": 1, "M": 3, "E": 3, "Q": 3, "K": 4, "R": 4} | dict.fromkeys("ILDNHFYW", 2)
PLANAR_END = "DNEQHFYW"  # their last χ turns a flat group, and has no staggered positions
HALF_TURN = "DNEQHFY"  # and half a turn of it changes nothing that can be seen
NEW_ROTAMER = 60.0  # degrees; half the way from one staggered position to the next
LEAST_SHIFT = 1.2  # Å; turns that cancel each other move the atoms less
BURIED_SHARE = 0.25  # of a side chain's area; the usual limit of a protein's interior
AREA_PER_ATOM, AREA_OF_TIP = 17.0, 50.0  # Å²; an exposed side chain has about 50 + 17 for each atom
NEIGHBOUR_REACH = 4.5  # Å
CA_NEIGHBOUR_REACH = 7.0  # Å, in models without side chains


def find_side_chains(paired: PairedAtoms) -> tuple[SideChain, ...]:
    """The side chains with a new rotamer: those in pockets, then buried ones, then the rest, each by shift."""
    if not paired.has_side_chains:
        return ()
    first, second = paired.sides
    pairs = np.flatnonzero(paired.shared[:, [N, CA, C, CB, CB + 1]].all(axis=1) & ~paired.trades_places)
    letters = np.array(list(LETTERS))[first.codes[pairs]]
    before, after = (np.where(paired.shared[pairs, :, None], side.xyz[pairs], np.nan) for side in paired.sides)
    counts = np.array([CHI_COUNTS.get(letter, 0) for letter in letters.tolist()], dtype=int)
    chi_a, chi_b = chi_angles(before, counts), chi_angles(after, counts)
    period = np.where(np.isin(letters, list(HALF_TURN))[:, None] & (np.arange(1, 5) == counts[:, None]), 180, 360)
    turns = np.nan_to_num(np.abs((chi_b - chi_a + period / 2) % period - period / 2))
    shifts = side_chain_shifts(before, after, FLIPPED[first.codes[pairs]])
    changed = np.flatnonzero((turns.max(axis=1, initial=0) >= NEW_ROTAMER) & (shifts >= LEAST_SHIFT))
    sites = [site for site in paired.sites if site.kind not in ("buffer", "glycan")]
    sites.sort(key=lambda site: (-len(site.present), len(site.pocket)))  # the most telling is written last, and stays
    site_of = {pair: site for site in sites for pair in site.pocket}
    rows = []
    for at in changed.tolist():
        pair, letter = int(pairs[at]), letters[at]
        known = int(np.isfinite(chi_a[at]).cumprod().sum())
        angles = [tuple(round(angle) for angle in chi[at, :known].tolist()) for chi in (chi_a, chi_b)]
        rotamers = [_rotamer(chi[: counts[at] - (letter in PLANAR_END)]) for chi in angles]
        exposed = min(areas[pair, CB:].sum() for areas in paired.areas)
        buried = bool(exposed < BURIED_SHARE * (AREA_OF_TIP + AREA_PER_ATOM * paired.shared[pair, CB:].sum()))
        site = site_of.get(pair)
        ligand = site.present[0].molecule.name if site else None
        ligand_a, ligand_b = (
            tuple(bound.molecule.rows.tolist()) if bound and bound.kind != "nucleic acid" else ()
            for bound in ((site.a, site.b) if site else (None, None))
        )
        rows.append(
            SideChain(
                residue=paired.labels[pair],
                name=first.name(pair),
                shift=round(float(shifts[at]), 2),
                chi_a=angles[0],
                chi_b=angles[1],
                rotamer_a=rotamers[0],
                rotamer_b=rotamers[1],
                buried=buried,
                pocket=ligand,
                turned_chi=tuple(k + 1 for k in range(known) if turns[at, k] >= NEW_ROTAMER),
                indices=(pair,),
                rows_a=first.atoms_of([pair]) + ligand_a,
                rows_b=second.atoms_of([pair]) + ligand_b,
            )
        )
    return tuple(sorted(rows, key=lambda row: (0 if row.pocket else 1 if row.buried else 2, -row.shift)))


def chi_angles(xyz: Floats, counts: Ints) -> Floats:
    """(k, 4) χ angles in degrees from the (k, 15, 3) slots of residues that have `counts` of them; else NaN."""
    path = [xyz[:, slot] for slot in (N, CA, *range(CB, CB + 5))]
    angles = np.column_stack([dihedrals(*path[start : start + 4]) for start in range(4)])
    return np.where(np.arange(4) < counts[:, None], angles, np.nan)


def _rotamer(angles: Sequence[int]) -> str:
    return "".join("ptm"[angle % 360 // 120] for angle in angles)


def find_mutation_sites(
    paired: PairedAtoms, mutated: list[int], contacts: Sequence[Contact], side_chains: Sequence[SideChain]
) -> tuple[MutationSite, ...]:
    """What changed around each of the `mutated` pairs, the most changed first."""
    first, second = paired.sides
    own_changes = _own_contacts(paired)
    turned = {row.indices[0] for row in side_chains}
    contacts_of = defaultdict(set)
    for position, contact in enumerate(contacts):
        for pair in contact.indices:
            contacts_of[pair].add(position)
    rows = []
    for pair, neighbours in zip(mutated, _neighbours(paired, mutated), strict=True):
        site = [pair, *neighbours]
        lost, gained = (changes[pair] for changes in own_changes)
        start, end = first.xyz[site, CA], second.xyz[site, CA]
        shift = float(distances(superpose(start, end).apply(start), end).max())
        new_rotamers = [other for other in neighbours if other in turned]
        around = sorted(set().union(*(contacts_of[other] for other in site)))
        letters = LETTERS[first.codes[pair]], LETTERS[second.codes[pair]]
        rows.append(
            MutationSite(
                residue=paired.labels[pair],
                a=letters[0],
                b=letters[1],
                neighbours=tuple(paired.labels[other] for other in neighbours),
                lost=tuple(f"{kind} with {partner}" for kind, partner in lost),
                gained=tuple(f"{kind} with {partner}" for kind, partner in gained),
                turned=tuple(paired.labels[other] for other in new_rotamers),
                contacts=tuple(around),
                shift=round(shift, 2),
                own_contacts=(*(("lost", *each) for each in lost), *(("gained", *each) for each in gained)),
                turned_names=tuple(first.name(other) for other in new_rotamers),
                has_side_chains=paired.has_side_chains,
                indices=tuple(site),
                rows_a=tuple(dict.fromkeys(first.atoms_of(site) + sum((shown for _, shown in lost.values()), ()))),
                rows_b=tuple(dict.fromkeys(second.atoms_of(site) + sum((shown for _, shown in gained.values()), ()))),
                dashes_a=tuple(dash for dash, _ in lost.values()),
                dashes_b=tuple(dash for dash, _ in gained.values()),
            )
        )
    return tuple(sorted(rows, key=lambda row: -(len(row.lost) + len(row.gained) + len(row.turned) + row.shift)))


def _neighbours(paired: PairedAtoms, mutated: list[int]) -> list[list[int]]:
    """The pairs near each mutated side chain, Cα included, in either structure."""
    found: list[set[int]] = [set() for _ in mutated]
    for side in paired.sides:
        reach = NEIGHBOUR_REACH if side.detail == "side chains" else CA_NEIGHBOUR_REACH
        pair, slot = np.nonzero(side.rows >= 0)
        tree = cKDTree(side.xyz[pair, slot])
        for near, own in zip(found, mutated, strict=True):
            xyz = side.xyz[own, [CA, *range(CB, SLOTS)]]
            for atoms in tree.query_ball_point(xyz[np.isfinite(xyz[:, 0])], reach):
                near.update(pair[atoms].tolist())
    return [sorted(near - {own}) for near, own in zip(found, mutated, strict=True)]


def _own_contacts(paired: PairedAtoms) -> list[dict[int, dict[tuple[str, str], tuple[Dash, tuple[int, ...]]]]]:
    """For each structure and mutated pair, the contacts of its side chain that the other side chain is far from making.

    Each is a kind and a partner, with its dash and the rows of the partner.
    """
    atoms = Atoms.of(paired, 0), Atoms.of(paired, 1)
    is_whole = np.all([((s.rows >= 0) | (NAMES[s.codes] == ""))[:, CB:].all(axis=1) for s in paired.sides], axis=0)
    changes: list[dict] = []
    for own, other in (atoms, atoms[::-1]):
        loose, found = other.contacts(FAR), own.contacts(NEAR)
        kept = set(zip(other.group[loose.first].tolist(), other.group[loose.second].tolist(), strict=True))
        changes.append(defaultdict(dict))
        for at in np.lexsort((found.distance, found.kind)).tolist():
            ends = int(found.first[at]), int(found.second[at])
            groups = int(own.group[ends[0]]), int(own.group[ends[1]])
            side_chains = [group // GROUPS for group in groups if group % GROUPS >= POLAR_SIDE]
            if groups in kept or not all(is_whole[pair] for pair in side_chains if pair < len(paired)):
                continue
            for group, partner in zip(groups, ends[::-1], strict=True):
                pair, kind = group // GROUPS, int(found.kind[at])
                if pair < len(paired) and paired.is_mutated[pair] and group % GROUPS >= POLAR_SIDE:
                    name, label, _ = own.partner(paired, partner)
                    contact = "packing" if kind == HYDROPHOBIC else KINDS[kind].name, f"{name} {label}"
                    changes[-1][pair].setdefault(
                        contact, (own.dash(*ends, float(found.distance[at])), own.shown(partner))
                    )
    return changes
