"""Reads PDB and mmCIF files."""

from __future__ import annotations

import gzip
import os
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import gemmi
import numpy as np

from .errors import MeloError
from .protein import AtomTable, Protein
from .protein.names import FOUR_LETTER_NAMES, STANDARD_NAMES, parent_letter

PathLike = str | os.PathLike[str]

_SUFFIX = re.compile(r"\.(pdb\d*|ent|cif|mmcif)(\.gz)?$", re.IGNORECASE)
_MMCIF_BLOCK = re.compile(r"\s*(#.*\s*)*data_", re.IGNORECASE)
_WIDE_RESIDUE_NAME = re.compile(r"\n((?:ATOM  |HETATM).{11})([A-Z0-9]{4})")
_BAD_COORDINATE = re.compile(r"\n(?:ATOM  |HETATM).{24}(?![ 0-9.+-]{24})(.*)")
_PDB_LINE_LENGTH = 78  # old entries have a line counter where gemmi expects a charge


def read(path: PathLike, chains: Iterable[str] | str | None = None, model: int = 1) -> Protein:
    """Read a protein from a PDB or mmCIF file, gzipped or not.

    Parameters
    ----------
    path
        The file.
    chains
        Author chain labels to compare, as a list or as "A,B". The other chains stay as context.
    model
        Which model of the file, counted from 1.

    Examples
    --------
    >>> from melo_core.examples import ADK_OPEN
    >>> read(ADK_OPEN, chains=["A"])
    <Protein adk_open: 214 residues in 1 chains>
    """
    return StructureFile.open(path).protein(chains, model)


def is_structure_file(path: PathLike) -> bool:
    """Whether the name ends as those of PDB and mmCIF files do."""
    return _SUFFIX.search(Path(path).name) is not None


def structure_name(path: PathLike) -> str:
    """The file's name without folder and structure suffixes."""
    return _SUFFIX.sub("", Path(path).name) or Path(path).name


@dataclass(frozen=True, eq=False)
class StructureFile:
    """A parsed file, from which any of its models can be taken."""

    path: Path
    structure: gemmi.Structure

    @classmethod
    def open(cls, path: PathLike) -> StructureFile:
        path = Path(path).expanduser()
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        try:
            with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
                text = stream.read()
            structure = _parse_mmcif(text) if _MMCIF_BLOCK.match(text) else _parse_pdb(text)
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or f"the gzip data is truncated or damaged ({error})"
            raise MeloError(f"Cannot read {path}: {cause}.") from None
        except (RuntimeError, ValueError, IndexError) as error:
            cause = " ".join(str(error).split())
            raise MeloError(f"{path} is truncated or damaged ({cause}); save or download it again.") from None
        if not len(structure) or not structure[0].count_atom_sites():
            raise MeloError(f"{path} {_why_no_atoms(text)}; give a PDB or mmCIF file with coordinates.")
        return cls(path, structure)

    @property
    def model_count(self) -> int:
        return len(self.structure)

    def protein(self, chains: Iterable[str] | str | None = None, model: int = 1) -> Protein:
        if not 1 <= model <= self.model_count:
            existing = "only model 1" if self.model_count == 1 else f"models 1 to {self.model_count}"
            raise MeloError(f"{self.path} has no model {model}; it has {existing}.")
        name = structure_name(self.path) + (f" model {model}" if self.model_count > 1 else "")
        protein = Protein.from_atoms(_atom_table(self.structure[model - 1]), name)
        if chains is None:
            return protein
        return protein.select_chains(re.findall(r"[^\s,;+]+", chains) if isinstance(chains, str) else chains)


def _why_no_atoms(text: str) -> str:
    if not text.strip():
        return "is empty"
    return "is an HTML or XML page, not a structure" if text.lstrip().startswith("<") else "has no atoms"


def _parse_mmcif(text: str) -> gemmi.Structure:
    return gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0])


def _parse_pdb(text: str) -> gemmi.Structure:
    def three_letters(found: re.Match[str]) -> str:
        if found[2] not in FOUR_LETTER_NAMES:
            return found[0]
        return f"\n{found[1]}{STANDARD_NAMES[parent_letter(found[2]) or 'G']} "

    text = _WIDE_RESIDUE_NAME.sub(three_letters, f"\n{text}")
    # gemmi would read an overflowed field ("********") as 0.
    if (bad := _BAD_COORDINATE.search(text)) and not re.search("nan|inf", bad[1], re.IGNORECASE):
        line = text.count("\n", 0, bad.end())
        raise ValueError(f"line {line} has no readable coordinates")
    structure = gemmi.read_pdb_string(text[1:], max_line_length=_PDB_LINE_LENGTH, split_chain_on_ter=True)
    _check_complete(text, structure)
    return structure


def _check_complete(text: str, structure: gemmi.Structure) -> None:
    """A PDB file need not end with END, so look for other signs that it was cut among its atoms."""
    *_, before_last, last = ["", *text.rstrip("\n").rsplit("\n", 2)]
    if not last.startswith(("ATOM", "ANISOU")):
        return
    if not text.endswith("\n") and len(last) < min(len(before_last.rstrip()), 66):
        raise ValueError("its last line is cut short")
    declared = sum(len(entity.full_sequence) for entity in structure.entities)
    if len(structure) and sum(len(chain) for chain in structure[0]) < 0.9 * declared:
        raise ValueError("it ends before the residues that SEQRES lists")


def _atom_table(model: gemmi.Model) -> AtomTable:
    residues = [
        (
            chain.name,
            residue.segment,
            residue.seqid.num or 0,
            residue.seqid.icode.strip(),
            residue.name,
            len(residue),
        )
        for chain in model
        for residue in chain
    ]
    if not residues:
        return AtomTable.from_columns(name=[], number=[], residue_name=[], xyz=[])
    *by_residue, sizes = (np.array(column) for column in zip(*residues, strict=True))
    chain, segment, number, insertion, residue_name = (np.repeat(column, sizes) for column in by_residue)

    holder = gemmi.Structure()
    for part in holder.add_model(model):
        part.name = ""  # a flat structure refuses long chain labels
    flat = gemmi.FlatStructure(holder)
    table = AtomTable.from_columns(
        chain=chain,
        segment=segment,
        number=number,
        insertion=insertion,
        residue_name=residue_name,
        name=_text(flat.atom_names),
        altloc=_text(flat.altlocs[:, None]),
        element=_text(np.ascontiguousarray(flat.element_names).view(np.uint8).reshape(-1, 2)),
        xyz=np.array(flat.pos),
    )
    # gemmi merges residues that share a name and number; serial numbers bring back the file's order.
    order = np.argsort(flat.serials, kind="stable")
    return table.take(order) if np.all(np.diff(flat.serials[order]) > 0) else table


def _text(characters: np.ndarray) -> np.ndarray:
    """Strings from an (n, width) array of character codes that end at the first zero."""
    codes = characters.astype(np.uint8).astype(np.uint32) * np.logical_and.accumulate(characters != 0, axis=1)
    return codes.view(f"U{codes.shape[1]}")[:, 0]
