"""Coordinate files: superposed copies with a value of each residue as the B-factor, and stacks of models.

Labels, numbers, occupancies and the cell stay as they were read. No SCALE records turn the cell along with a
superposed copy, since PyMOL would obey them and move the atoms back. The mmCIF files have the tables on entities
and sequences without which ChimeraX and mkdssp do not find the chains.
"""

from __future__ import annotations

import gzip
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Bools, Floats, Ints, run_starts, runs
from ..errors import MeloError
from ..paths import PathLike
from ..structure import AtomTable, Cell, Protein
from ..structure.names import parent_letter

if TYPE_CHECKING:
    import gemmi

    from ..results import Comparison

NO_VALUE = -1.0  # the B-factor of atoms that have no value
LONGEST_GAP = 100  # unresolved residues that a written sequence shows; numbers jump by 1000 at a fusion
_FORMAT_OF = {".pdb": "PDB", ".ent": "PDB", ".cif": "mmCIF", ".mmcif": "mmCIF"}


def write_structures(result: Comparison, folder: Path, b_factor: str) -> None:
    """structure_a and structure_b in mmCIF, which keeps more decimals, and in PDB too where they fit that format."""
    parts = (result, *result.copies)
    attribute = {"sps": "residue_sps", "lddt": "lddt_by_residue", "segments": "segment_of"}.get(b_factor, b_factor)
    values = np.nan_to_num(np.concatenate([getattr(part, attribute) for part in parts]), nan=NO_VALUE)
    sides = (("a", result.a, result.superposition.apply(result.a.atoms.xyz)), ("b", result.b, result.b.atoms.xyz))
    for side, protein, xyz in sides:
        xyz = np.where(_is_unplaced(protein)[:, None], 0, xyz)
        by_residue = np.full(len(protein) + 1, NO_VALUE)  # the last entry serves atoms outside the protein
        by_residue[np.concatenate([getattr(part.pairing, f"index_{side}") for part in parts])] = values
        atoms = replace(protein.atoms, b_factor=by_residue[protein.residue_of_atom])
        structure = _structure(protein, atoms, xyz[None], f"structure_{side}", protein.cell)
        (folder / f"structure_{side}.cif").write_text(_mmcif_text(structure), encoding="utf-8")
        if not _why_not_pdb(protein, xyz):
            (folder / f"structure_{side}.pdb").write_text(_pdb_text(structure), encoding="utf-8")


def _is_unplaced(protein: Protein) -> Bools:
    """Atoms written as 0, 0, 0 for want of a position must stay there, or they would read back as real."""
    unplaced = np.count_nonzero(protein.atoms.xyz, axis=1) == 0
    unplaced[protein.heavy.row] = False
    unplaced[unplaced] = [bool(parent_letter(name)) for name in protein.atoms.residue_name[unplaced].tolist()]
    return unplaced


def model_format(path: PathLike) -> str:
    """Which format is written, PDB or mmCIF, by the file's suffix; MeloError for any other."""
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix not in _FORMAT_OF:
        raise MeloError(f"Cannot tell a format from the name {Path(path).name}; end it with .pdb or .cif.")
    return _FORMAT_OF[suffix]


def write_models(atoms: AtomTable, xyz_stack: Floats, path: PathLike, cell: Cell | None = None) -> Path:
    """Write (models, atoms, 3) positions as one PDB or mmCIF file, gzipped if its name ends with .gz."""
    path = Path(path).expanduser()
    is_pdb = model_format(path) == "PDB"
    protein = Protein.from_atoms(replace(atoms, xyz=np.asarray(xyz_stack[0], dtype=float)), path.name)
    if is_pdb and (cause := _why_not_pdb(protein, xyz_stack)):
        raise MeloError(f"The PDB format cannot hold {cause}; end the file's name with .cif.")
    structure = _structure(protein, atoms, xyz_stack, "models", cell)
    data = (_pdb_text if is_pdb else _mmcif_text)(structure).encode()
    draft = path.with_name(f".{path.name}.part")  # so that a full disk leaves an earlier file whole
    try:
        try:
            draft.write_bytes(gzip.compress(data, 3) if path.suffix.lower() == ".gz" else data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise MeloError(f"Cannot write {path}: {error.strerror or error}.") from None
    return path


def _why_not_pdb(protein: Protein, xyz: Floats) -> str | None:
    atoms = protein.atoms
    widths = {"chain labels": (atoms.chain, 1), "residue names": (atoms.residue_name, 3), "atom names": (atoms.name, 4)}
    for what, (column, width) in widths.items():
        if np.char.str_len(column).max() > width or not "".join(set(column.tolist())).isascii():
            return f"these {what}"
    if len(atoms) >= 99_000 or atoms.number.min() < -999 or atoms.number.max() > 9999:
        return "numbers as large as these atoms or residues have"
    if not np.all((xyz > -999) & (xyz < 9999)):
        return "coordinates this large"
    if len({(key.chain or key.segment, key.number, key.insertion) for key in protein.keys}) < len(protein):
        return "residues that share a chain label and a number"
    return None


def _structure(protein: Protein, atoms: AtomTable, xyz_stack: Floats, name: str, cell: Cell | None) -> gemmi.Structure:
    """`atoms` has the rows of `protein.atoms`."""
    import gemmi

    order = _writing_order(protein)
    structure = gemmi.Structure()
    structure.name = name
    structure.info["_entry.id"] = name
    if cell:
        structure.cell, structure.spacegroup_hm = gemmi.UnitCell(*cell.parameters), cell.space_group
    structure.add_model(_model(protein, atoms.take(order), protein.residue_of_atom[order]))
    structure.add_entity_types()
    _number_sequences(structure, has_shared_labels=len({key.chain for key in protein.keys}) < len(protein.chains))
    _add_entities(structure)
    for index, xyz in enumerate(xyz_stack):
        model = structure.add_model(structure[0]) if index else structure[0]
        model.num = index + 1
        for site, position in zip(model.all(), xyz[order].round(3).tolist(), strict=True):
            site.atom.pos.fromlist(position)
    return structure


def _writing_order(protein: Protein) -> Ints:
    """The file's own order, unless it scatters residues or chains. Other rows stay behind the row they followed."""
    residue = protein.residue_of_atom
    last_protein_row = np.maximum.accumulate(np.where(residue >= 0, np.arange(len(residue)), 0))
    return np.argsort(residue[last_protein_row], kind="stable")


def _model(protein: Protein, atoms: AtomTable, residue_of_atom: Ints) -> gemmi.Model:
    """A gemmi chain for each protein chain with what follows it, and for each run of other molecules.

    For now, label_seq is the step from the residue before: over 1 at a gap, which ChimeraX would else bridge by a bond.
    """
    import gemmi

    chain_of_atom = np.append(protein.chain, -1)[residue_of_atom]
    starts_chain = run_starts(atoms.chain, atoms.model, np.maximum.accumulate(chain_of_atom))
    first_chain_row = np.argmax(chain_of_atom >= 0)
    starts_chain[first_chain_row] = run_starts(atoms.chain, atoms.model)[first_chain_row]  # a cap stays with its chain
    columns = (atoms.name, atoms.altloc, atoms.element, atoms.occupancy, atoms.b_factor, atoms.charge)
    values = list(zip(*(column.tolist() for column in columns), strict=True))

    steps = np.clip(np.diff(protein.sequence_position, prepend=-1), 1, LONGEST_GAP)

    model, atom = gemmi.Model(1), gemmi.Atom()
    identity = (atoms.chain, atoms.model, atoms.number, atoms.insertion, atoms.residue_name, residue_of_atom)
    for rows in runs(*identity):
        first, residue = rows.start, gemmi.Residue()
        in_protein = residue_of_atom[first] >= 0
        residue.name, residue.segment = str(atoms.residue_name[first]), str(atoms.segment[first])
        residue.seqid = gemmi.SeqId(int(atoms.number[first]), str(atoms.insertion[first])[:1] or " ")
        residue.entity_type = gemmi.EntityType.Polymer if in_protein else gemmi.EntityType.Unknown
        residue.label_seq = int(steps[residue_of_atom[first]]) if in_protein else 1
        if in_protein and residue.name != "MSE":  # viewers would not draw a HETATM such as HSD as part of the chain
            residue.het_flag = "A"
        for name, altloc, element, atom.occ, atom.b_iso, atom.charge in values[first : rows.stop]:
            atom.name, atom.altloc = name, altloc[:1] or "\0"
            atom.element = gemmi.Element(_element(name, residue.name, "" if in_protein else element))
            residue.add_atom(atom)
        if starts_chain[first]:
            model.add_chain(gemmi.Chain(str(atoms.chain[first])))
        model[-1].add_residue(residue)
    return model


def _element(atom_name: str, residue_name: str, given: str) -> str:
    """Amino acids go by the atom's name, since readers guess calcium for CA where a file has no element column."""
    if given not in ("", "X"):
        return given
    is_whole_name = atom_name in ("SE", "BR", "CL") or (atom_name == residue_name and len(atom_name) == 2)
    return atom_name if is_whole_name else atom_name.lstrip("0123456789")[:1]


def _number_sequences(structure: gemmi.Structure, has_shared_labels: bool) -> None:
    """Give each molecule its label_asym_id, and the residues of polymers their label_seq_id.

    A segment ID serves as the first, but a long one only where labels do not tell chains apart: DSSP's own format
    has room for one character.
    """
    import gemmi

    model = structure[0]
    taken = {residue.segment for chain in model for residue in chain}
    fresh, used = (name for name in _letter_codes() if name not in taken), set()
    for chain in model:
        polymer = [index for index, part in enumerate(chain) if part.entity_type == gemmi.EntityType.Polymer]
        inside = range(polymer[0], polymer[-1] + 1) if polymer else range(0)
        segment = chain[inside[0]].segment if inside else ""
        serves = segment.isalnum() and segment not in used and (has_shared_labels or len(segment) == 1)
        polymer_id = segment if serves else next(fresh) if inside else ""
        used.add(polymer_id)
        water_id, position = "", 0
        for index, residue in enumerate(chain):
            if index in inside and not residue.is_water():
                is_alternative = position and residue[0].has_altloc() and residue.seqid == chain[index - 1].seqid
                position += 0 if is_alternative else residue.label_seq
                residue.entity_type, residue.subchain, residue.label_seq = (
                    gemmi.EntityType.Polymer,
                    polymer_id,
                    position,
                )
            elif residue.is_water():
                water_id = water_id or next(fresh)
                residue.subchain, residue.label_seq = water_id, None
            else:
                residue.subchain, residue.label_seq = next(fresh), None


def _add_entities(structure: gemmi.Structure) -> None:
    """One for each distinct molecule. gemmi's own go by chain label, which may be blank or shared."""
    import gemmi

    molecules: dict[tuple, list[str]] = {}
    for part in structure[0].subchains():
        names: dict[int | None, dict[str, None]] = {}  # alternative amino acids share a position
        for residue in part:
            names.setdefault(residue.label_seq, {})[residue.name] = None
        positions = range(1, part[-1].label_seq + 1) if part[-1].label_seq else [None]
        sequence = tuple(",".join(names.get(position, ["UNK"])) for position in positions)
        kind = (part[0].entity_type, part.check_polymer_type(), sequence)
        molecules.setdefault(kind, []).append(part.subchain_id())
    for index, ((entity_type, polymer_type, sequence), subchains) in enumerate(molecules.items(), start=1):
        entity = gemmi.Entity(str(index))
        entity.entity_type, entity.subchains = entity_type, subchains
        if entity_type == gemmi.EntityType.Polymer:
            entity.polymer_type, entity.full_sequence = polymer_type, list(sequence)
        structure.entities.append(entity)


def _letter_codes() -> Iterator[str]:
    return ("".join(letters) for length in count(1) for letters in product(ascii_uppercase, repeat=length))


def _mmcif_text(structure: gemmi.Structure) -> str:
    import gemmi

    document = structure.make_mmcif_document(gemmi.MmcifOutputGroups(True, auth_all=True))
    tags = "asym_id entity_id seq_id mon_id pdb_seq_num auth_seq_num pdb_mon_id auth_mon_id pdb_strand_id pdb_ins_code"
    scheme = document[0].init_loop("_pdbx_poly_seq_scheme.", [*tags.split(), "hetero"])
    entity_of = {subchain: entity.name for entity in structure.entities for subchain in entity.subchains}
    for chain in structure[0]:
        for residue in chain:
            if residue.label_seq:
                number, name = str(residue.seqid.num), residue.name
                row = [residue.subchain, entity_of[residue.subchain], str(residue.label_seq), name, number, number]
                insertion = residue.seqid.icode.strip()
                row = gemmi.cif.quote_list([*row, name, name, chain.name])
                scheme.add_row([*row, gemmi.cif.quote(insertion) if insertion else ".", "n"])
    document[0].move_item(document[0].get_index("_atom_site.id"), -1)
    return document.as_string()


def _pdb_text(structure: gemmi.Structure) -> str:
    """mkdssp takes a file for PDB only if it starts with HEADER."""
    text = structure.make_pdb_string()
    return "HEADER".ljust(80) + "\n" + (text.partition("\n")[2] if text.startswith("HEADER") else text)
