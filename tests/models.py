"""Variants of the embedded example, as tables of atoms and as the text of files."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import melo_core
from melo_core import MeloError, Protein
from melo_core.examples import ADK_CLOSED, ADK_OPEN
from melo_core.structure import AtomTable

BACKBONE = ("N", "CA", "C", "O")
ZERO = 0.005  # the score of a structure against a copy of itself


@cache
def adk(state="open"):
    """Adenylate kinase: chain A, residues 1 to 214, centred on the origin."""
    atoms = melo_core.read({"open": ADK_OPEN, "closed": ADK_CLOSED}[state]).atoms
    return replace(atoms, xyz=np.round(atoms.xyz - atoms.xyz.mean(axis=0), 3))


def built(atoms, name="model"):
    return atoms if isinstance(atoms, Protein) else Protein.from_atoms(atoms, name)


def compared(a, b, **options):
    return melo_core.compare(built(a, "first"), built(b, "second"), **options)


@cache
def clean():
    return compared(adk(), adk("closed"))


def assert_same_scores(found, expected, tolerance=0.001):
    assert found.pairs == expected.pairs
    assert (found.vss, found.sps) == pytest.approx((expected.vss, expected.sps), abs=tolerance)


def refusal(action, *arguments, **options):
    """The one line with which `action` refuses."""
    with pytest.raises(MeloError) as caught:
        action(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


# Tables of atoms


def edited(atoms, where=True, **values):
    """The table with new values, single or one per atom, in the rows that `where` marks."""
    old, where = atoms.columns(), np.broadcast_to(where, len(atoms))
    new = {key: np.where(where[:, None] if key == "xyz" else where, value, old[key]) for key, value in values.items()}
    return AtomTable.from_columns(**old | new)


def joined(*tables):
    return AtomTable.concatenate(tables)


def labelled(parts, labels="ABCDEFGHIJKL"):
    return joined(*(edited(part, chain=label) for part, label in zip(parts, labels, strict=False)))


def within(atoms, first, last):
    return (atoms.number >= first) & (atoms.number <= last)


def part(atoms, first, last):
    return atoms.take(within(atoms, first, last))


def without(atoms, *ranges):
    return atoms.take(~np.any([within(atoms, first, last) for first, last in ranges], axis=0))


def only(atoms, *names):
    return atoms.take(np.isin(atoms.name, names))


def chains_of(atoms, labels):
    """These chains, in this order."""
    return joined(*(atoms.take(atoms.chain == label) for label in labels))


def renumbered(atoms, first=1):
    """Residues counted without gaps and across chains, as simulation programs count them."""
    starts = (np.diff(atoms.number) != 0) | (atoms.chain[1:] != atoms.chain[:-1])
    return edited(atoms, number=first + np.concatenate([[0], np.cumsum(starts)]))


def moved(atoms, turn=(0, 0, 0), shift=(0, 0, 0)):
    """Turned about the origin by a rotation vector in degrees, and then shifted."""
    rotation = turn if isinstance(turn, Rotation) else Rotation.from_rotvec(turn, degrees=True)
    return replace(atoms, xyz=atoms.xyz @ rotation.as_matrix().T + shift)


def centred(atoms):
    return moved(atoms, shift=-atoms.xyz.mean(axis=0))


def ring(subunit, count, radius):
    placed = moved(centred(subunit), shift=(radius, 0, 0))
    return [moved(placed, turn=(0, 0, 360 * index / count)) for index in range(count)]


def shell(subunit, radius):
    """Sixty subunits with the symmetry of a virus."""
    placed = moved(centred(subunit), shift=radius * np.array([0.25, 0.3, 0.92]))
    return [moved(placed, turn) for turn in Rotation.create_group("I")]


def with_sequence(atoms, names):
    """A chain numbered from 1, with these residue names."""
    return edited(atoms, residue_name=np.asarray(names)[atoms.number - 1])


def residue_names(atoms):
    return atoms.residue_name[atoms.name == "CA"]


def molecule(residue_name, names, at, number=301, chain="A"):
    """A ligand, with its atoms in a row."""
    count = len(names)
    xyz = np.array(at) + np.outer(np.arange(count), [1.2, 0.5, 0.3])
    return AtomTable.from_columns(
        chain=[chain] * count, number=[number] * count, residue_name=[residue_name] * count, name=names, xyz=xyz
    )


# Files


def pdb_lines(atoms):
    return [
        f"ATOM  {row % 100000:5d} {name if len(name) > 3 else ' ' + name:<4}{altloc:1}{residue:<4}{chain:1}"
        f"{number:4d}{insertion:1}   {x:8.3f}{y:8.3f}{z:8.3f}{q:6.2f}{b:6.2f}      {segment:<4}{element:>2}"
        for row, (
            chain,
            segment,
            number,
            insertion,
            residue,
            name,
            altloc,
            element,
            (x, y, z),
            _,
            q,
            b,
            *_,
        ) in enumerate(zip(*(column.tolist() for column in atoms.columns().values()), strict=True), start=1)
    ]


def pdb_text(atoms):
    return "\n".join([*pdb_lines(atoms), "END", ""])


def mmcif_text(atoms, leave_out=(), **values):
    """An atom_site loop with the wwPDB's columns."""
    columns = {
        "group_PDB": "ATOM",
        "id": np.arange(len(atoms)) + 1,
        "type_symbol": atoms.name.astype("U1"),
        "label_atom_id": atoms.name,
        "label_alt_id": atoms.altloc,
        "label_comp_id": atoms.residue_name,
        "label_asym_id": atoms.chain,
        "label_entity_id": 1,
        "label_seq_id": atoms.number,
        "pdbx_PDB_ins_code": atoms.insertion,
        **{f"Cartn_{axis}": np.round(atoms.xyz[:, index], 3) for index, axis in enumerate("xyz")},
        "occupancy": atoms.occupancy.astype(float).round(2),
        "B_iso_or_equiv": atoms.b_factor.astype(float).round(2),
        "auth_seq_id": atoms.number,
        "auth_comp_id": atoms.residue_name,
        "auth_asym_id": atoms.chain,
        "auth_atom_id": atoms.name,
        "pdbx_PDB_model_num": 1,
    } | values
    kept = {key: np.broadcast_to(value, len(atoms)).tolist() for key, value in columns.items() if key not in leave_out}
    rows = [" ".join(str(value) or "." for value in row) for row in zip(*kept.values(), strict=True)]
    return "\n".join(["data_model", "#", "loop_", *(f"_atom_site.{key}" for key in kept), *rows, "#", ""])


def read_text(folder, text, name="model.pdb", **options):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return melo_core.read(path, **options)
