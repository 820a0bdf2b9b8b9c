"""The records of a PDB file other than its atoms. A faulty one is passed over."""

import re
from collections.abc import Iterator
from itertools import starmap

import gemmi
import numpy as np

from ..base.geometry import Transform
from .atoms import AtomTable
from .header import AtomAddress, Bond
from .symmetry import MAX_OPERATORS, Assembly, Cell, Generator


def read_cell(header: bytes) -> Cell | None:
    structure = _parsed(re.findall(rb"\n(?:CRYST1|SCALE[123]).*", header)[-4:])
    a, b, c, alpha, beta, gamma = structure.cell.parameters
    cell = Cell.if_real(a, b, c, alpha, beta, gamma, structure.spacegroup_hm)
    return cell.scaled_by(_transform(structure.cell.frac)) if cell and structure.cell.explicit_matrices else cell


def read_assemblies(header: bytes) -> tuple[Assembly, ...]:
    lines = re.findall(rb"\nREMARK 350.*", header)
    assemblies = []
    for found in _parsed(lines if len(lines) < 4 * MAX_OPERATORS else []).assemblies:
        generators = tuple(
            Generator(tuple(part.chains), tuple(_transform(operator.transform) for operator in part.operators))
            for part in found.generators
        )
        assemblies.append(Assembly(found.name, found.oligomeric_details.lower(), generators))
    return tuple(assemblies)


def full_residue_names(header: bytes) -> dict[str, str]:
    """A code of five characters is shortened to one such as ~A6, and stands whole at the end of its HETNAM record."""
    return {
        short.decode(): full.decode() for short, full in re.findall(rb"\nHETNAM {5}(~\w\w) +(\w{4,8}) *$", header, re.M)
    }


def resolved_residues(header: bytes, chain: bytes) -> int:
    """How many residues of a chain have atoms. 0 unless the header is the wwPDB's, which lists those that have none."""
    if not re.search(rb"\nREMARK   4 .*COMPLIES WITH FORMAT V. 3", header):
        return 0
    label = re.escape(chain)
    sequence = b" ".join(re.findall(rb"\nSEQRES.{5}%b.{7}(.{0,51})" % label, header)).split()
    return len(sequence) - len(re.findall(rb"\nREMARK 465 [ \d]{4}[ \w]{3} %b *-?\d" % label, header))


def bond_records(text: bytes) -> bytes:
    """The SSBOND, LINK and CONECT records."""
    return b"".join(re.findall(rb"\n(?:SSBOND|LINK[ R]|CONECT).*", text))


def read_bonds(records: bytes, atoms: AtomTable, serials: np.ndarray) -> tuple[Bond, ...]:
    """Each bond of `bond_records` once. `serials` has the five characters that number each of `atoms`."""
    bonds = {frozenset(bond): bond for bond in [*_links(records), *_conects(records, atoms, serials)]}
    return tuple(bonds.values())


def _links(text: bytes) -> Iterator[Bond]:
    def address(partner: gemmi.AtomAddress, is_disulfide: bool) -> AtomAddress:
        residue = partner.res_id
        name = "SG" if is_disulfide else partner.atom_name
        place = partner.chain_name, residue.seqid.num or 0, residue.seqid.icode.strip()
        return AtomAddress(*place, residue.name, name, partner.altloc.strip("\0"))

    for link in _parsed(re.findall(rb"\n(?:SSBOND|LINK[ R]).*", text)).connections:
        if link.asu != gemmi.Asu.Different:
            is_disulfide = link.type == gemmi.ConnectionType.Disulf
            yield Bond(address(link.partner1, is_disulfide), address(link.partner2, is_disulfide))


def _conects(text: bytes, atoms: AtomTable, serials: np.ndarray) -> Iterator[Bond]:
    # Each record has the serial number of an atom, and those of up to four partners.
    fields = np.array(re.findall(rb"\nCONECT(.{10,25})", text), "S25").view("S5").reshape(-1, 5)
    # A number that several atoms share, as after 99,999, names none of them.
    numbers, first_rows, counts = np.unique(serials, return_index=True, return_counts=True)
    at = np.minimum(np.searchsorted(numbers, fields), len(numbers) - 1)
    rows = np.where((numbers[at] == fields) & (counts[at] == 1), first_rows[at], -1)
    pairs = np.column_stack([np.repeat(rows[:, 0], 4), rows[:, 1:].ravel()])
    pairs = np.unique(np.sort(pairs[(pairs >= 0).all(axis=1)], axis=1), axis=0)
    columns = (atoms.chain, atoms.number, atoms.insertion, atoms.residue_name, atoms.name, atoms.altloc)
    ends = (starmap(AtomAddress, zip(*(column[end].tolist() for column in columns), strict=True)) for end in pairs.T)
    yield from map(Bond, *ends)


def _transform(found: gemmi.Transform) -> Transform:
    return Transform(np.array(found.mat.tolist()), np.array(found.vec.tolist()))


def _parsed(lines: list[bytes]) -> gemmi.Structure:
    try:
        return gemmi.read_pdb_string(b"".join(lines) + b"\n") if lines else gemmi.Structure()
    except (RuntimeError, ValueError):
        return gemmi.Structure()
