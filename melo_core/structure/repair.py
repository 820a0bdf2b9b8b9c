"""Rebuilds incomplete side chains with PDBFixer, on a copy."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ..base import progress
from ..base.arrays import Bools, Floats, runs
from ..base.errors import MeloError
from ..base.geometry import normalized
from .atoms import AtomTable
from .names import STANDARD_NAMES, has_standard_side_chain
from .protein import Protein

NewAtom = tuple[int, str, Floats]  # residue, name and position

CB_BOND, CB_TILT = 1.53, np.radians(52)  # Å from Cα, and the angle out of the plane of N, Cα and C
SEED = 1
# New atoms times all atoms. Beyond, the dynamics that ease clashes take minutes, and hardly change the surface.
DYNAMICS_LIMIT = 200_000
# One thread adds forces in one order, so that the result repeats.
REPEATABLE = {"Threads": "1", "DeterministicForces": "true"}
BRANCH_ATOMS = {"I": "CG1", "T": "OG1"}  # with Cα before and CG2 after, they form a right-handed set about Cβ
SELENIUM_STANDS_FOR = {"MET": "SD", "CYS": "SG"}


def repaired(protein: Protein) -> Protein:
    """The protein with whole side chains. No existing atom moves, and no residue is added."""
    if "repaired" not in protein.memo:
        incomplete = _incomplete(protein)
        protein.memo["repaired"] = _rebuilt(protein, incomplete) if incomplete.any() else None
    done = protein.memo["repaired"]
    if done is None:
        return protein
    return replace(
        done,
        name=protein.name,
        selected=protein.selected,
        assemblies=protein.assemblies,
        notes=protein.notes,
        header=protein.header,
    )


def _incomplete(protein: Protein) -> Bools:
    """A modified residue, such as dehydroalanine, may rightly have fewer atoms than its parent."""
    incomplete = protein.lacks_side_chain_atoms & protein.has_backbone
    incomplete[incomplete] = [has_standard_side_chain(protein.keys[row].name) for row in np.flatnonzero(incomplete)]
    return incomplete


def _rebuilt(protein: Protein, incomplete: Bools) -> Protein:
    with_cb = _with_atoms(protein, _missing_beta_carbons(protein, incomplete))
    whole = _with_atoms(with_cb, _with_natural_hand(with_cb, _missing_atoms(with_cb)))
    return replace(whole, was_rebuilt=whole.side_chain_atoms > protein.side_chain_atoms)


def _missing_beta_carbons(protein: Protein, incomplete: Bools) -> list[NewAtom]:
    """Left to itself, PDBFixer builds about half of them as D-amino acids."""
    residues = np.setdiff1d(np.flatnonzero(incomplete), protein.heavy.residue[protein.heavy.name == "CB"])
    n, ca, c, _ = protein.backbone[residues].transpose(1, 0, 2)
    to_n, to_c = normalized(n - ca), normalized(c - ca)
    direction = np.sin(CB_TILT) * normalized(np.cross(to_n, to_c)) - np.cos(CB_TILT) * normalized(to_n + to_c)
    return [(residue, "CB", xyz) for residue, xyz in zip(residues.tolist(), ca + CB_BOND * direction, strict=True)]


def _missing_atoms(protein: Protein) -> list[NewAtom]:
    try:
        from openmm import Platform, unit
        from pdbfixer import PDBFixer
    except ImportError:
        raise MeloError("repair needs PDBFixer; install it into this Python with: pip install pdbfixer") from None

    progress.step("Rebuilding side chains")
    residues = np.flatnonzero(protein.has_backbone).tolist()
    origin = protein.ca.mean(axis=0)
    fixer = PDBFixer(pdbfile=io.StringIO(_as_standard_pdb(protein, origin)))
    fixer.platform = Platform.getPlatformByName("CPU")
    fixer.missingResidues = {}
    fixer.findMissingAtoms()
    fixer.missingTerminals = {}
    incomplete = _incomplete(protein)[residues]
    fixer.missingAtoms = {residue: atoms for residue, atoms in fixer.missingAtoms.items() if incomplete[residue.index]}
    wanted = {(residue.index, atom.name) for residue, atoms in fixer.missingAtoms.items() for atom in atoms}
    if len(wanted) * len(protein.heavy.name) > DYNAMICS_LIMIT:
        # It has no public way to leave a clash alone. That is why the extra `repair` bounds its version.
        fixer._findNearestDistance = lambda *_: np.inf
    with _repeatable(fixer.platform):
        fixer.addMissingAtoms(seed=SEED)
    positions = np.array(fixer.positions.value_in_unit(unit.angstrom)) + origin
    return [
        (residues[atom.residue.index], atom.name, positions[atom.index])
        for atom in fixer.topology.atoms()
        if (atom.residue.index, atom.name) in wanted
    ]


def _with_natural_hand(protein: Protein, added: list[NewAtom]) -> list[NewAtom]:
    """Easing clashes can invert Cβ of Ile and Thr. Their new atoms are then mirrored in a plane through the others."""
    by_residue: dict[int, dict[str, Floats]] = defaultdict(dict)
    for residue, name, xyz in added:
        by_residue[residue][name] = xyz
    for residue, new in by_residue.items():
        first = BRANCH_ATOMS.get(protein.letters[residue])
        if first and new.keys() & {first, "CG2"}:
            rows = slice(*np.searchsorted(protein.heavy.residue, [residue, residue + 1]))
            at = dict(zip(protein.heavy.name[rows].tolist(), protein.heavy.xyz[rows], strict=True)) | new
            to_ca, to_first, to_second = (at[name] - at["CB"] for name in ("CA", first, "CG2"))
            if np.cross(to_ca, to_first) @ to_second < 0:
                normal = normalized(np.cross(to_ca, to_first if "CG2" in new else to_second))
                new.update({name: xyz - 2 * ((xyz - at["CB"]) @ normal) * normal for name, xyz in new.items()})
    return [(residue, name, by_residue[residue][name]) for residue, name, _ in added]


@contextmanager
def _repeatable(platform: Any) -> Iterator[None]:
    """PDBFixer takes settings only as OpenMM's defaults, which the user's own simulations share."""
    before = {key: platform.getPropertyDefaultValue(key) for key in REPEATABLE}
    try:
        for key, value in REPEATABLE.items():
            platform.setPropertyDefaultValue(key, value)
        yield
    finally:
        for key, value in before.items():
            platform.setPropertyDefaultValue(key, value)


def _as_standard_pdb(protein: Protein, origin: Floats) -> str:
    """Standard residue names only: PDBFixer would go online for the template of any other."""
    heavy = protein.heavy
    lines = []
    for rows in runs(heavy.residue):
        residue = int(heavy.residue[rows.start])
        if not protein.has_backbone[residue]:
            continue
        name = STANDARD_NAMES.get(protein.letters[residue], "GLY")
        for row in rows:
            atom = SELENIUM_STANDS_FOR.get(name, "SE") if heavy.name[row] == "SE" else str(heavy.name[row])
            x, y, z = heavy.xyz[row] - origin
            place = f"{chr(ord('A') + protein.chain[residue] % 26)}{residue % 10000:4d}"
            lines.append(f"ATOM  {row % 100000:5d}  {atom[:3]:<3} {name} {place}    {x:8.3f}{y:8.3f}{z:8.3f}")
    return "\n".join([*lines, "END", ""])


def _with_atoms(protein: Protein, added: list[NewAtom]) -> Protein:
    if not added:
        return protein
    residues, names, xyz = (np.array(column) for column in zip(*added, strict=True))
    last_row = np.zeros(len(protein) + 1, dtype=int)
    np.maximum.at(last_row, protein.residue_of_atom, np.arange(len(protein.atoms)))
    rows = last_row[residues]
    changed = {"name": names, "altloc": np.full(len(rows), ""), "element": names.astype("U1"), "xyz": xyz}
    zero = dict.fromkeys(["occupancy", "charge", "after_ter"], np.zeros(len(rows)))
    new = AtomTable.from_columns(**protein.atoms.take(rows).columns() | changed | zero)
    beside_their_residue = np.argsort(np.concatenate([np.arange(len(protein.atoms)), rows]), kind="stable")
    atoms = AtomTable.concatenate([protein.atoms, new]).take(beside_their_residue)
    return Protein.from_atoms(atoms, protein.name, cell=protein.cell)
