"""From a path to a Protein, or to one line on why the file cannot be read."""

from __future__ import annotations

import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, count, takewhile
from pathlib import Path
from types import ModuleType

from ..base.errors import MeloError
from ..base.options import split_chains
from ..base.paths import TRAJECTORY_SUFFIXES, PathLike, structure_name
from . import gro, mmcif, pdb
from .atoms import AtomTable
from .checks import MAX_MODELS
from .models import join_models
from .protein import Protein
from .symmetry import Cell
from .text import Contents, ModelText, OverLimit, read_chunks

KEPT_BYTES = 32_000_000  # of the models read last; going back to an earlier one reads the file again
_CAUSES: dict[type, str] = {FileNotFoundError: "does not exist", IsADirectoryError: "is a folder"}


def read(
    path: PathLike,
    chains: Iterable[str] | str | None = None,
    model: int | None = None,
    assembly: str | int | None = None,
) -> Protein:
    """Read a protein from a PDB, mmCIF, PQR or GRO file, plain or packed with gzip, bzip2 or xz.

    Parameters
    ----------
    path
        The file.
    chains
        Author chain labels to compare, as a list or as "A,B". The other chains stay as context.
    model
        Which model of the file, counted from 1. By default the first, or all where they form one assembly.
    assembly
        The name, such as 1, of a biological assembly to build from the file's header.

    Examples
    --------
    >>> from melo_core.examples import ADK_OPEN
    >>> read(ADK_OPEN, chains=["A"])
    <Protein adk_open: 214 residues of A>
    """
    return StructureFile.open(path).protein(chains, model, assembly)


class StructureFile:
    """A file from which any model can be taken, counted from 1. It is read only as far as the model asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._format: ModuleType = pdb
        self._count: int | None = None  # of models, once the end has been seen
        self._parsed: tuple[int, Contents] | None = None  # the model asked for last
        self._rewind()

    @classmethod
    def open(cls, path: PathLike) -> StructureFile:
        """Raises MeloError unless the file has atoms."""
        file = cls(Path(path).expanduser())
        if file.path.suffix.lower() in TRAJECTORY_SUFFIXES:
            raise MeloError(
                f"{file.path} is a trajectory; give it with its topology to melo contrast, which compares runs, "
                "or to melo states."
            )
        file._has_model(2)
        return file

    @property
    def format(self) -> str:
        """The usual suffix of its format: pdb (also for PQR), cif or gro."""
        return {pdb: "pdb", mmcif: "cif", gro: "gro"}[self._format]

    @property
    def model_count(self) -> int:
        """Takes one pass through the file."""
        self._has_model(MAX_MODELS + 1)
        return self._count or 0

    def atoms(self, model: int = 1) -> AtomTable:
        return self._contents(model).atoms

    def cell(self, model: int = 1) -> Cell | None:
        """The model's own periodic box, or else the file's cell."""
        return self._contents(model).cell

    def protein(
        self, chains: Iterable[str] | str | None = None, model: int | None = None, assembly: str | int | None = None
    ) -> Protein:
        """See `read`."""
        name, number = structure_name(self.path), 1 if model is None else model
        if assembly is not None:
            self._has_model(MAX_MODELS + 1)  # mmCIF may describe assemblies after the last model
        atoms, cell, assemblies, header = self._contents(number)
        has_models = number > 1 or self._has_model(2)
        later = map(self.atoms, takewhile(self._has_model, count(2)))
        if has_models and model is None and assembly is None and (whole := join_models(chain([atoms], later), name)):
            protein = Protein.from_atoms(whole, name, cell=cell)
            note = f"The {self._count} models of {name} form one assembly, and are read as one."
            protein = replace(protein, notes=(note, *protein.notes))
        else:
            protein = Protein.from_atoms(atoms, f"{name} model {number}" if has_models else name, cell=cell)
            fitting = tuple(found for found in assemblies if found.fits(protein.atoms))
            protein = replace(protein, assemblies=fitting, is_default_frame=has_models and model is None)
            complexes = [frozenset(label for part in each.generators for label in part.chains) for each in fitting]
            header = replace(header, parse_complexes=partial(tuple, complexes))
        protein = replace(protein, header=replace(header, file=self.path.absolute()))
        if assembly is not None:
            protein = protein.assembly(assembly)
        if chains is None:
            return protein
        return protein.select_chains(split_chains(chains) if isinstance(chains, str) else chains)

    def _contents(self, model: int) -> Contents:
        if self._parsed and self._parsed[0] == model:
            return self._parsed[1]
        if not self._has_model(model):
            existing = "only model 1" if self.model_count == 1 else f"models 1 to {self.model_count}"
            raise MeloError(f"{self.path} has no model {model}; it has {existing}.")
        if model not in self._texts:
            if model <= self._position:
                self._rewind()
            while self._position < model and self._advance():
                pass
        if model not in self._texts:
            raise MeloError(f"{self.path} has changed while it was read; try again.")
        with self._explaining_errors():
            contents = self._format.read_model(self._texts[model], self._header)
        self._parsed = model, contents
        return contents

    def _has_model(self, model: int) -> bool:
        while self._count is None and self._position < model:
            self._advance()
        return 1 <= model <= (self._position if self._count is None else self._count)

    def _rewind(self) -> None:
        self._stream: Iterator[ModelText] | None = None
        self._position = 0  # the last model that the stream gave
        self._texts: dict[int, ModelText] = {}
        self._kept_bytes = 0
        self._header = b""
        self._parsed = None

    def _advance(self) -> bool:
        """Read the next model's text; False at the end of the file."""
        with self._explaining_errors():
            if self._stream is None:
                chunks = read_chunks(self.path)
                start = next(chunks)
                self._format = next((each for each in (mmcif, gro) if each.is_format_of(start)), pdb)
                self._why_empty = _why_no_atoms(start)
                self._stream = self._format.split_models(chain([start], chunks))
            text = next(self._stream, ModelText())
            has_atoms, is_first = bool(text.atom_chunks), self._position == 0
            if is_first and not has_atoms:
                raise MeloError(f"{self.path} {self._why_empty}; give a PDB or mmCIF file with coordinates.")
            if is_first or not has_atoms:  # what stands before the first model, or after the last
                self._header += b"".join(text.header)
                self._parsed = None
            if not has_atoms:
                self._count = self._position
                return False
            self._position += 1
            if self._position > MAX_MODELS:
                raise OverLimit(f"more models than the limit of {MAX_MODELS:,}")
        self._texts[self._position] = text
        self._kept_bytes += text.size
        while self._kept_bytes > KEPT_BYTES and len(self._texts) > 2:
            self._kept_bytes -= self._texts.pop(self._position - len(self._texts) + 1).size
        return True

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OverLimit as error:
            self._rewind()
            raise MeloError(f"{self.path} has {error}; save a copy that holds only what is to be compared.") from None
        except (OSError, EOFError, zlib.error, lzma.LZMAError, RuntimeError, ValueError) as error:
            self._rewind()
            if isinstance(error, OSError) and error.errno:  # unpacking raises OSError too, without a number
                cause = _CAUSES.get(type(error), f"cannot be read ({error.strerror})")
                raise MeloError(f"{self.path} {cause}; name a PDB or mmCIF file.") from None
            cause = " ".join(str(error).split())
            raise MeloError(f"{self.path} is truncated or damaged ({cause}); save or download it again.") from None


def _why_no_atoms(start: bytes) -> str:
    if not start or start.isspace():
        return "is empty"
    if start.startswith(b"\nPK\3\4"):
        return "is a zip archive, which must be unpacked first"
    if b"dataBlocks" in start[:1000] and b"encoder" in start[:1000]:
        return "is in the BinaryCIF format, which MELO does not read"
    if b"\0" in start:
        return "is not a text file in ASCII or UTF-8"
    return "is an HTML or XML page, not a structure" if re.match(rb"\s*<", start) else "has no atoms"
