"""The stored form of a protein and of a pairing. Coordinates are stored once, with the atoms."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..base.arrays import Ints
from ..pairing import Match, Pairing, Unpaired
from ..structure import Assembly, AtomTable, Cell, Chain, Protein, ResidueKey
from ..structure.header import AtomAddress, Bond, Header
from ..structure.residues import HeavyAtoms
from ..structure.symmetry import Generator
from ..structure.trace import TRACE_ATOM
from .forms import (
    FLAG,
    FLAGS,
    FLOATS,
    INTEGER,
    INTEGERS,
    NUMBER,
    POINTS,
    TEXT,
    TEXTS,
    TRANSFORM,
    Damaged,
    Form,
    check_indices,
    check_lengths,
    fields,
    fixed,
    many,
    one_of,
    optional,
    part,
)

ATOMS = fields(
    AtomTable,
    chain=("chain", TEXTS),
    segment=("segment", TEXTS),
    number=("number", INTEGERS),
    insertion=("insertion", TEXTS),
    residue_name=("residue_name", TEXTS),
    name=("name", TEXTS),
    altloc=("altloc", TEXTS),
    element=("element", TEXTS),
    xyz=("xyz", POINTS),
    selected=("selected", FLAGS),
    occupancy=("occupancy", FLOATS),
    b_factor=("b_factor", FLOATS),
    charge=("charge", INTEGERS),
    after_ter=("after_ter", FLAGS),
    model=("model", INTEGERS),
)
_CELL = fields(
    Cell,
    a=("a", NUMBER),
    b=("b", NUMBER),
    c=("c", NUMBER),
    alpha=("alpha", NUMBER),
    beta=("beta", NUMBER),
    gamma=("gamma", NUMBER),
    space_group=("space_group", TEXT),
    placement=("placement", optional(TRANSFORM)),
)
_GENERATOR = fields(
    Generator,
    chains=("chains", many(TEXT)),
    operators=("operators", many(TRANSFORM)),
    segments=("segments", many(TEXT)),
)
_ASSEMBLY = fields(
    Assembly, name=("name", TEXT), description=("description", TEXT), generators=("generators", many(_GENERATOR))
)
_ADDRESS = fixed(TEXT, INTEGER, TEXT, TEXT, TEXT, TEXT, make=AtomAddress._make)
_CONFIDENCES = many(fixed(fixed(TEXT, INTEGER, TEXT), NUMBER))
_HEADER = fields(
    lambda bonds, **others: Header(parse_bonds=partial(tuple, bonds), **others),
    bonds=("bonds", many(fixed(_ADDRESS, _ADDRESS, make=Bond._make))),
    plddt=(
        "plddt",
        Form(lambda values: _CONFIDENCES.write(values.items()), lambda rows: dict(_CONFIDENCES.read(rows))),
    ),
    holds_scores=("holds_scores", FLAG),
)
_PROTEIN = fields(
    name=("name", TEXT),
    atoms=("atoms", ATOMS),
    residue_of_atom=("residue_of_atom", INTEGERS),
    chain_names=("chain_names", many(TEXT)),
    labels=("labels", TEXTS),
    letters=("letters", TEXTS),
    chain=("chain", INTEGERS),
    sequence_position=("sequence_position", INTEGERS),
    selected=("selected", FLAGS),
    was_rebuilt=("was_rebuilt", FLAGS),
    cell=("cell", optional(_CELL)),
    assemblies=("assemblies", many(_ASSEMBLY)),
    is_assembly=("is_assembly", FLAG),
    notes=("notes", many(TEXT)),
    header=("header", _HEADER),
    named_chains=("named_chains", many(INTEGER)),
)


def _write_protein(protein: Protein) -> dict[str, Any]:
    return _PROTEIN.write(protein) | {
        "heavy_rows": protein.heavy.row,
        "heavy_names": protein.heavy.name,
        "residue_copies": np.array([key.copy for key in protein.keys]),
    }


def _read_protein(stored: Any) -> Protein:
    def whole(atoms: AtomTable, residue_of_atom: Ints, **others: Any) -> Protein:
        rows, names = part(stored, "heavy_rows", INTEGERS), part(stored, "heavy_names", TEXTS)
        copies = part(stored, "residue_copies", INTEGERS)
        check_lengths("atoms", residue_of_atom, *atoms.columns().values())
        check_indices("atoms", rows, len(atoms))
        check_indices("residues", residue_of_atom, len(copies), lowest=-1)
        heavy = HeavyAtoms(residue_of_atom[rows], names, atoms.xyz[rows], rows)
        ca = rows[names == TRACE_ATOM]
        columns = (atoms.chain[ca], atoms.segment[ca], atoms.number[ca], atoms.insertion[ca], atoms.residue_name[ca])
        keys = tuple(map(ResidueKey._make, zip(*(column.tolist() for column in (*columns, copies)), strict=True)))
        backbone = heavy.backbone(len(keys))
        return Protein(
            atoms=atoms, residue_of_atom=residue_of_atom, heavy=heavy, keys=keys, backbone=backbone, **others
        )

    protein = whole(**_PROTEIN.read(stored))
    by_residue = (protein.labels, protein.letters, protein.chain, protein.sequence_position, protein.selected)
    check_lengths("residues", protein.keys, protein.was_rebuilt, *by_residue)
    for chains in (protein.chain, protein.named_chains):
        check_indices("chains", chains, len(protein.chain_names))
    return protein


PROTEIN = Form(_write_protein, _read_protein)
UNPAIRED = fields(
    Unpaired,
    side=("side", one_of("a", "b")),
    kind=("kind", TEXT),
    chain=("chain", TEXT),
    residues=("residues", INTEGERS),
)
_MATCH = fields(
    rows_a=("rows_a", INTEGERS), rows_b=("rows_b", INTEGERS), method=("method", TEXT), related=("related", FLAG)
)


def write_matches(pairing: Pairing) -> list[dict[str, Any]]:
    return [
        _MATCH.write(match) | {"residues_a": match.a.residues, "residues_b": match.b.residues}
        for match in pairing.matches
    ]


def read_matches(stored: Sequence[Any], a: Protein, b: Protein) -> tuple[Match, ...]:
    matches = []
    for record in stored:
        chain_a, chain_b = (
            _chain(a, part(record, "residues_a", INTEGERS)),
            _chain(b, part(record, "residues_b", INTEGERS)),
        )
        matches.append(match := Match(a=chain_a, b=chain_b, **_MATCH.read(record)))
        check_lengths("pairs", match.rows_a, match.rows_b)
        check_indices("residues", match.rows_a, len(chain_a))
        check_indices("residues", match.rows_b, len(chain_b))
    if not matches:
        raise Damaged("has no residue pairs")
    return tuple(matches)


def _chain(protein: Protein, residues: Ints) -> Chain:
    check_indices("residues", residues, len(protein))
    index, sequence = int(protein.chain[residues[0]]), "".join(protein.letters[residues].tolist())
    return Chain(
        index, protein.chain_names[index], residues, sequence, protein.sequence_position[residues], protein.ca[residues]
    )
