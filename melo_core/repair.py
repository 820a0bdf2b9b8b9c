"""Rebuilds incomplete side chains with PDBFixer, on a copy."""

import io
from dataclasses import replace

import numpy as np

from . import progress
from .arrays import Floats, runs
from .errors import MeloError
from .protein import AtomTable, Protein
from .protein.names import BACKBONE, STANDARD_NAMES

SEED = 1


def repaired(protein: Protein) -> Protein:
    """The protein with whole side chains. No existing atom moves, and no residue is added."""
    if "repaired" not in protein.memo:
        incomplete = protein.lacks_side_chain_atoms & protein.has_backbone
        protein.memo["repaired"] = _with_atoms(protein, _missing_atoms(protein)) if incomplete.any() else None
    done = protein.memo["repaired"]
    return protein if done is None else replace(done, name=protein.name, selected=protein.selected)


def _missing_atoms(protein: Protein) -> list[tuple[int, str, Floats]]:
    """The residue, name and position of each atom to add."""
    try:
        from openmm import Platform, unit
        from pdbfixer import PDBFixer
    except ImportError:
        raise MeloError("repair needs PDBFixer; install it into this Python with: pip install pdbfixer") from None

    progress.step("Rebuilding side chains")
    residues = np.flatnonzero(protein.has_backbone).tolist()
    origin = protein.ca.mean(axis=0)
    fixer = PDBFixer(pdbfile=io.StringIO(_as_standard_pdb(protein, origin)))
    # One thread adds forces in one order, so that the result repeats.
    fixer.platform = Platform.getPlatformByName("CPU")
    fixer.platform.setPropertyDefaultValue("Threads", "1")
    fixer.platform.setPropertyDefaultValue("DeterministicForces", "true")
    fixer.missingResidues = {}
    fixer.findMissingAtoms()
    fixer.missingTerminals = {}
    fixer.missingAtoms = {
        residue: atoms
        for residue, atoms in fixer.missingAtoms.items()
        if protein.lacks_side_chain_atoms[residues[residue.index]]
    }
    wanted = {(residue.index, atom.name) for residue, atoms in fixer.missingAtoms.items() for atom in atoms}
    fixer.addMissingAtoms(seed=SEED)
    positions = np.array(fixer.positions.value_in_unit(unit.angstrom)) + origin
    return [
        (residues[atom.residue.index], atom.name, positions[atom.index])
        for atom in fixer.topology.atoms()
        if (atom.residue.index, atom.name) in wanted
    ]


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
            atom = str(heavy.name[row])
            if name != "GLY" or atom in BACKBONE:
                x, y, z = heavy.xyz[row] - origin
                place = f"{chr(ord('A') + protein.chain[residue] % 26)}{residue % 10000:4d}"
                lines.append(f"ATOM  {row % 100000:5d}  {atom[:3]:<3} {name} {place}    {x:8.3f}{y:8.3f}{z:8.3f}")
    return "\n".join([*lines, "END", ""])


def _with_atoms(protein: Protein, added: list[tuple[int, str, Floats]]) -> Protein | None:
    if not added:
        return None
    residues, names, xyz = (np.array(column) for column in zip(*added, strict=True))
    last_row = np.zeros(len(protein) + 1, dtype=int)
    last_row[protein.residue_of_atom] = np.arange(len(protein.atoms))
    rows = last_row[residues]
    new = protein.atoms.take(rows).columns() | {
        "name": names,
        "altloc": np.full(len(rows), ""),
        "element": names.astype("U1"),
        "xyz": xyz,
    }
    columns = {key: np.concatenate([column, new[key]]) for key, column in protein.atoms.columns().items()}
    beside_their_residue = np.argsort(np.concatenate([np.arange(len(protein.atoms)), rows]), kind="stable")
    copy = Protein.from_atoms(AtomTable(**columns).take(beside_their_residue), protein.name)
    return replace(copy, was_rebuilt=np.isin(np.arange(len(copy)), residues))
