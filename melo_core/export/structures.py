"""Superposed copies of the two structures, with a per-residue value in the B-factor column."""

from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints, runs
from ..results import Comparison
from ..structure import Protein

NO_VALUE = -1.0


def write_structures(result: Comparison, folder: Path, b_factor: str) -> None:
    parts = (result, *result.copies)
    values = np.concatenate([_values(part, b_factor) for part in parts])
    index_a = np.concatenate([part.pairing.index_a for part in parts])
    index_b = np.concatenate([part.pairing.index_b for part in parts])
    _write(result.a, result.superposition.apply(result.a.atoms.xyz), index_a, values, folder / "structure_a")
    _write(result.b, result.b.atoms.xyz, index_b, values, folder / "structure_b")


def _values(result: Comparison, b_factor: str) -> Floats:
    return getattr(result, {"sps": "residue_sps", "segments": "segment_of"}.get(b_factor, b_factor))


def _write(protein: Protein, xyz: Floats, residues: Ints, values: Floats, stem: Path) -> None:
    """mmCIF, which keeps more decimals, and PDB too where the structure fits that format."""
    import gemmi

    by_residue = np.full(len(protein) + 1, NO_VALUE)  # the last entry serves atoms outside the protein
    by_residue[residues] = np.nan_to_num(values, nan=NO_VALUE)
    atoms, in_protein = protein.atoms, protein.residue_of_atom >= 0
    b_factors, positions = by_residue[protein.residue_of_atom].tolist(), xyz.tolist()
    names, altlocs = atoms.name.tolist(), atoms.altloc.tolist()
    elements = [
        _protein_element(name) if is_protein else element
        for name, element, is_protein in zip(names, atoms.element.tolist(), in_protein.tolist(), strict=True)
    ]

    model = gemmi.Model(1)
    for rows in runs(atoms.chain, atoms.segment, atoms.number, atoms.insertion, atoms.residue_name):
        residue = gemmi.Residue()
        residue.name, residue.segment = str(atoms.residue_name[rows.start]), str(atoms.segment[rows.start])
        residue.seqid = gemmi.SeqId(int(atoms.number[rows.start]), str(atoms.insertion[rows.start]) or " ")
        residue.het_flag = "A" if in_protein[rows.start] else "\0"
        for row in rows:
            atom = gemmi.Atom()
            atom.name, atom.altloc, atom.element = names[row], altlocs[row] or "\0", gemmi.Element(elements[row])
            atom.pos, atom.b_iso = gemmi.Position(*positions[row]), b_factors[row]
            residue.add_atom(atom)
        if not len(model) or model[-1].name != atoms.chain[rows.start]:
            model.add_chain(gemmi.Chain(str(atoms.chain[rows.start])))
        model[-1].add_residue(residue)

    structure = gemmi.Structure()
    structure.name = stem.name
    structure.add_model(model)
    structure.setup_entities()
    structure.assign_label_seq_id(force=True)
    stem.with_suffix(".cif").write_text(structure.make_mmcif_document().as_string(), encoding="utf-8")
    longest_chain, longest_name = (np.char.str_len(column).max() for column in (atoms.chain, atoms.residue_name))
    if longest_chain <= 1 and longest_name <= 3 and len(atoms) < 99_000 and np.abs(xyz).max() < 999:
        stem.with_suffix(".pdb").write_text(structure.make_pdb_string(), encoding="utf-8")


def _protein_element(atom_name: str) -> str:
    """By name, since readers guess calcium for CA where a file has no element column."""
    return "Se" if atom_name == "SE" else atom_name.lstrip("0123456789")[:1]
