"""From files to PyMOL's objects, and from those to the table of atoms."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pymol import CmdException
from pymol.importing import filename_to_format

from melo_core import MeloError
from melo_core.base.arrays import Floats, Ints, runs
from melo_core.base.paths import structure_name
from melo_core.structure import MAX_RESIDUES, AtomTable, check_size

from .selections import exactly, new_object_name

# Formats of molecules that only PyMOL reads. It would also load a script or a session, which we must not.
FOREIGN_FORMATS = ("mae", "cms", "mmtf", "bcif", "mol2", "pdbqt", "pdbml", "moe", "mmod", "mol", "sdf", "xyz")
LAST_DECIMAL = 9999  # of the residue numbers in a PDB file; later ones are in hybrid-36, which PyMOL reads as 0
_COLUMNS = "chain, segi, resv, resi, resn, name, alt, elem, q, b, formal_charge, rank, index"


def load(cmd: Any, path: Path) -> str:
    """Load a file as one new object, and return its name."""
    from melo_core.structure.files import StructureFile
    from melo_core.structure.text import read_chunks

    stem, _, kind, _ = filename_to_format(str(path))
    is_foreign = kind in FOREIGN_FORMATS
    name = new_object_name(cmd, stem if is_foreign else structure_name(path))
    if is_foreign:
        try:
            cmd.load(str(path), name, quiet=1, multiplex=0)
        except CmdException as error:
            cause = str(error).strip().splitlines()[0].rpartition("Error: ")[2]
            raise MeloError(f"PyMOL cannot load {path} ({cause}); give a PDB or mmCIF file.") from None
    else:
        # PyMOL takes an empty, truncated or HTML file without complaint, and goes by the suffix alone.
        file = StructureFile.open(path)
        numbers, text = file.atoms().number, b"".join(read_chunks(path))[1:]
        kind = "pqr" if kind == "pqr" else file.format
        if kind == "gro":  # PyMOL reads these only from a plain file
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "frames.gro").write_bytes(text)
                cmd.load(str(Path(folder, "frames.gro")), name, quiet=1)
        else:
            cmd.load_raw(text.lstrip(b"\n"), kind, name, quiet=1, multiplex=0)
        if kind == "pdb" and numbers.max() > LAST_DECIMAL and cmd.count_atoms(f"?{name}") == len(numbers):
            cmd.alter(exactly(name), "resv = numbers[rank]", space={"numbers": numbers.tolist()})
            cmd.sort(name)
            cmd.dss(exactly(name))
    if name not in cmd.get_names("objects"):
        raise MeloError(f"PyMOL finds no atoms in {path}; give a file with coordinates.")
    return name


def read_atoms(cmd: Any, name: str, state: int, xyz: Floats) -> tuple[AtomTable, Ints]:
    """All atoms of one state in file order, where the object's matrices put them; and the index of each, from 0.

    `xyz` is (atoms, 3), by index.
    """
    whole = exactly(name)
    if len(xyz) > MAX_RESIDUES:
        check_size(name, cmd.count_atoms(f"{whole} and name CA and alt ''+A", state=state))  # before copying
    rows: list[tuple] = []
    # Unlike iterate, this passes over the phantom atoms that mmCIF loading adds for unresolved residues.
    cmd.iterate_state(state, whole, f"keep(({_COLUMNS}))", space={"keep": rows.append})
    if not rows:
        raise MeloError(f"{name} has no atoms in state {state}; choose another state.")
    chain, segment, number, resi, residue, atom, altloc, element, q, b, charge, rank, index = zip(*rows, strict=True)
    table = AtomTable.from_columns(
        chain=chain,
        segment=segment,
        number=number,
        insertion=np.char.lstrip(np.array(resi), "-0123456789"),
        residue_name=residue,
        name=atom,
        altloc=altloc,
        element=element,
        xyz=xyz[np.array(index) - 1],
        occupancy=q,
        b_factor=b,
        charge=charge,
    )
    order = np.argsort(_file_order(np.array(rank)), kind="stable")
    return _with_lost_numbers(table.take(order)), np.array(index)[order] - 1


def _file_order(rank: Ints) -> Ints:
    """A key that sorts atoms as their file did. Atoms added later have no rank, and follow the atom before."""
    position = np.arange(len(rank))
    if len(np.unique(rank[rank >= 0])) < np.sum(rank >= 0):  # merged from several files: only PyMOL's order holds
        return position
    return rank[np.maximum.accumulate(np.where(rank >= 0, position, 0))]


def _with_lost_numbers(table: AtomTable) -> AtomTable:
    """Count on through the zeros that follow residue 9999. A gap in them is lost, but found again as a chain break."""
    numbers = table.number.copy()
    for start in np.flatnonzero((numbers[:-1] == LAST_DECIMAL) & (numbers[1:] == 0)) + 1:
        rows = start + np.array(runs(numbers[start:])[0])
        columns = (table.chain, table.residue_name, table.name, table.altloc)
        number, residue, seen = LAST_DECIMAL, None, set[tuple[str, str]]()
        for row, chain, kind, name, altloc in zip(
            rows.tolist(), *(each[rows].tolist() for each in columns), strict=True
        ):
            if (chain, kind) != residue or (name, altloc) in seen:
                number, residue, seen = number + 1, (chain, kind), set()
            seen.add((name, altloc))
            numbers[row] = number
        if number == LAST_DECIMAL + 1:  # one residue 0 is numbering that starts again
            numbers[rows] = 0
    return replace(table, number=numbers)
