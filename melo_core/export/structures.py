"""Coordinate files: superposed copies with a value of each residue as the B-factor, and stacks of models.

Labels, numbers and occupancies stay as they were read. The mmCIF files have the tables on entities and sequences
without which ChimeraX and mkdssp do not find the chains.
"""

from __future__ import annotations

import gzip
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import count, product
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING

import gemmi
import numpy as np

from ..base import progress
from ..base.arrays import Bools, Floats, Ints, run_starts, runs
from ..base.errors import MeloError
from ..base.geometry import distances
from ..base.paths import PathLike
from ..base.writing import new_file
from ..model.tracks import COLORINGS
from ..structure import AtomTable, Cell, Protein
from ..structure.header import SCORED_COPY, Header
from ..structure.names import parent_letter
from .bonds import residue_numbers, saved_bonds, saved_elements
from .cells import gemmi_cell, saved_cells
from .model_text import mmcif_text, pdb_text

if TYPE_CHECKING:
    from ..model.comparison import Comparison
    from ..morph import Morph

NO_VALUE = -1.0  # the B-factor of atoms that have no value
LONGEST_GAP = 100  # unresolved residues that a written sequence shows; numbers jump by 1000 at a fusion
MORPH_NAME = "MELO_MORPH"  # the title and the mmCIF block of a morph, by which a later one knows that it is ours
NAME_WITHIN = 200  # bytes from the start of the file
BROKEN_BOND = 1.0  # Å by which a bond of the first structure is longer in the second
_FORMAT_OF = {".pdb": "PDB", ".ent": "PDB", ".cif": "mmCIF", ".mmcif": "mmCIF"}


def write_structures(result: Comparison, folder: Path, b_factor: str) -> None:
    """structure_a and structure_b in mmCIF, which keeps more decimals, and in PDB too where they fit that format."""
    parts = (result, *result.copies)
    track = COLORINGS[b_factor].track
    of_parts = [part.tracks[track.column] if track else part.segment_of for part in parts]
    values = np.nan_to_num(np.concatenate(of_parts), nan=NO_VALUE)
    cell_a, cell_b = saved_cells(result.a, result.b, result.superposition)
    sides = (
        ("a", result.a, result.superposition.apply(result.a.atoms.xyz), cell_a),
        ("b", result.b, result.b.atoms.xyz, cell_b),
    )
    for side, protein, xyz, cell in sides:
        xyz = np.where(_is_unplaced(protein)[:, None], 0, xyz)
        by_residue = np.full(len(protein) + 1, NO_VALUE)  # the last entry serves atoms outside the protein
        by_residue[np.concatenate([getattr(part.pairing, f"index_{side}") for part in parts])] = values
        elements = saved_elements(protein)
        atoms = replace(protein.atoms, xyz=xyz, element=elements, b_factor=by_residue[protein.residue_of_atom])
        model = _Model(protein, atoms, saved_bonds(protein, elements), f"structure_{side}", cell)
        model.structure.info["_struct.title"] = f"{SCORED_COPY} {b_factor}"
        _write_text(folder / f"structure_{side}.cif", model.text("mmCIF", [xyz]))
        if not _why_not_pdb(protein, xyz):
            _write_text(folder / f"structure_{side}.pdb", model.text("PDB", [xyz]))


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


def write_morph(morph: Morph, path: PathLike, header: Header | None = None, inputs: Collection[Path] = ()) -> None:
    """Write the frames one by one as the models of a PDB or mmCIF file, gzipped if its name ends with .gz.

    `header` is that of the first structure, for its bonds. `inputs` are files that must not be replaced.
    """
    path = Path(path).expanduser()
    file_format = model_format(path)

    def frames() -> Iterator[Floats]:
        for index, xyz in enumerate(morph.frames()):
            progress.step("Writing the frames", index / morph.frame_count)
            yield xyz

    with new_file(path, inputs) as draft:
        protein = replace(Protein.from_atoms(morph.atoms, path.name), header=header or Header())
        if file_format == "PDB" and (cause := _why_not_pdb(protein, morph.key_frames)):
            raise MeloError(f"The PDB format cannot hold {cause}; end the file's name with .cif.")
        elements = saved_elements(protein)
        bonds = saved_bonds(protein, elements)
        before, after = (distances(*xyz[bonds.T]) for xyz in morph.key_frames[[0, -1]])
        model = _Model(protein, replace(morph.atoms, element=elements), bonds[after - before < BROKEN_BOND], MORPH_NAME)
        model.structure.info["_struct.title"] = MORPH_NAME
        _write_text(draft, model.text(file_format, frames(), is_stack=True))


def is_morph_file(path: Path) -> bool:
    """Whether `write_morph` wrote it."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
            return MORPH_NAME.encode() in stream.read(NAME_WITHIN)
    except (OSError, EOFError, zlib.error):
        return False


def _write_text(path: Path, parts: Iterable[str]) -> None:
    with gzip.open(path, "wb", compresslevel=3) if path.suffix.lower() == ".gz" else path.open("wb") as stream:
        for part in parts:
            stream.write(part.encode())


def _why_not_pdb(protein: Protein, xyz: Floats) -> str | None:
    atoms, in_protein = protein.atoms, protein.atoms.residue_name[protein.residue_of_atom >= 0]
    widths = {"chain labels": (atoms.chain, 1), "residue names": (in_protein, 3), "atom names": (atoms.name, 4)}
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


class _Model:
    """A protein as gemmi writes it. `atoms` has the rows of `protein.atoms`, and `bonds` are (k, 2) of those."""

    def __init__(self, protein: Protein, atoms: AtomTable, bonds: Ints, name: str, cell: Cell | None = None) -> None:
        self._order = order = _writing_order(protein)
        self._link_ends: dict[str, list[str]] = {}
        self.structure = structure = gemmi.Structure()
        structure.name = name
        structure.info["_entry.id"] = name
        if cell:
            structure.cell, structure.spacegroup_hm = gemmi_cell(cell), cell.space_group
        structure.add_model(_gemmi_model(protein, atoms.take(order), protein.residue_of_atom[order]))
        structure.add_entity_types()
        _number_sequences(structure, has_shared_labels=len({key.chain for key in protein.keys}) < len(protein.chains))
        _add_entities(structure)
        structure.assign_serial_numbers(numbered_ter=True)
        self._add_bonds(bonds, residue_numbers(protein))

    def text(self, file_format: str, frames: Iterable[Floats], is_stack: bool = False) -> Iterator[str]:
        """The file, in parts. Each frame has (atoms, 3) positions in the order of `atoms`."""
        frames = (xyz[self._order] for xyz in frames)
        if file_format == "PDB":
            return pdb_text(self.structure, frames, is_stack)
        return mmcif_text(self.structure, frames, self._link_ends)

    def _add_bonds(self, bonds: Ints, residue: Ints) -> None:
        """CONECT records for all; SSBOND, LINK and struct_conn for those between residues."""
        bonded = set(bonds.ravel().tolist())
        sites = zip(self._order.tolist(), self.structure[0].all(), strict=True)
        site_of = {row: site for row, site in sites if row in bonded}
        for first, second in bonds.tolist():
            ends = site_of[first], site_of[second]
            self.structure.add_conect(ends[0].atom.serial, ends[1].atom.serial, 1)
            if residue[first] == residue[second]:
                continue
            link = gemmi.Connection()
            if all(end.atom.name == "SG" for end in ends):
                link.type = gemmi.ConnectionType.Disulf
            elif any(end.atom.element.is_metal for end in ends):
                link.type = gemmi.ConnectionType.MetalC
            else:
                link.type = gemmi.ConnectionType.Covale
            link.name, link.asu = f"{link.type.name.lower()}{len(self.structure.connections) + 1}", gemmi.Asu.Same
            link.partner1, link.partner2 = (gemmi.make_address(end.chain, end.residue, end.atom) for end in ends)
            self.structure.connections.append(link)
            self._link_ends[link.name] = [end.residue.subchain for end in ends]


def _writing_order(protein: Protein) -> Ints:
    """The file's own order, unless it scatters residues or chains. Other rows stay behind the row they followed."""
    residue = protein.residue_of_atom
    last_protein_row = np.maximum.accumulate(np.where(residue >= 0, np.arange(len(residue)), 0))
    return np.argsort(residue[last_protein_row], kind="stable")


def _gemmi_model(protein: Protein, atoms: AtomTable, residue_of_atom: Ints) -> gemmi.Model:
    """A gemmi chain for each protein chain with what follows it, and for each run of other molecules.

    For now, label_seq is the step from the residue before: over 1 at a gap, which ChimeraX would else bridge by a bond.
    """
    chain_of_atom = np.append(protein.chain, -1)[residue_of_atom]
    starts_chain = run_starts(atoms.chain, atoms.model, np.maximum.accumulate(chain_of_atom))
    first_chain_row = np.argmax(chain_of_atom >= 0)
    starts_chain[first_chain_row] = run_starts(atoms.chain, atoms.model)[first_chain_row]  # a cap stays with its chain
    columns = (atoms.name, atoms.altloc, atoms.element, atoms.occupancy, atoms.b_factor, atoms.charge, atoms.xyz)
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
        for name, altloc, element, atom.occ, atom.b_iso, atom.charge, position in values[first : rows.stop]:
            atom.name, atom.altloc = name, altloc[:1] or "\0"
            atom.element = gemmi.Element(element)
            atom.pos.fromlist(position)
            residue.add_atom(atom)
        if starts_chain[first]:
            model.add_chain(gemmi.Chain(str(atoms.chain[first])))
        model[-1].add_residue(residue)
    return model


def _number_sequences(structure: gemmi.Structure, has_shared_labels: bool) -> None:
    """Give each molecule its label_asym_id, and the residues of polymers their label_seq_id.

    A segment ID serves as the first, but a long one only where labels do not tell chains apart: DSSP's own format
    has room for one character.
    """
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
