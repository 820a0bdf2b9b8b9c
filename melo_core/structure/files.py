"""From a path to a Protein, or to one line on why the file cannot be read."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import gemmi

from ..errors import MeloError
from ..options import split_chains
from ..paths import PathLike, structure_name
from . import Protein
from .formats import atom_table, is_mmcif, parse_mmcif, parse_pdb

_GZIP_SIGNATURE = b"\x1f\x8b"
_CAUSES: dict[type, str] = {FileNotFoundError: "does not exist", IsADirectoryError: "is a folder"}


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
    <Protein adk_open: 214 residues of A>
    """
    return StructureFile.open(path).protein(chains, model)


@dataclass(frozen=True, eq=False)
class StructureFile:
    """A parsed file, from which any of its models can be taken."""

    path: Path
    structure: gemmi.Structure

    @classmethod
    def open(cls, path: PathLike) -> StructureFile:
        path = Path(path).expanduser()
        data = _contents(path)
        try:
            structure = parse_mmcif(data) if is_mmcif(data) else parse_pdb(data)
        except (RuntimeError, ValueError, IndexError) as error:
            cause = " ".join(str(error).split())
            raise MeloError(f"{path} is truncated or damaged ({cause}); save or download it again.") from None
        if not len(structure) or not structure[0].count_atom_sites():
            raise MeloError(f"{path} {_why_no_atoms(data)}; give a PDB or mmCIF file with coordinates.")
        return cls(path, structure)

    @property
    def model_count(self) -> int:
        return len(self.structure)

    def protein(self, chains: Iterable[str] | str | None = None, model: int = 1) -> Protein:
        if not 1 <= model <= self.model_count:
            existing = "only model 1" if self.model_count == 1 else f"models 1 to {self.model_count}"
            raise MeloError(f"{self.path} has no model {model}; it has {existing}.")
        name = structure_name(self.path) + (f" model {model}" if self.model_count > 1 else "")
        protein = Protein.from_atoms(atom_table(self.structure[model - 1]), name)
        if chains is None:
            return protein
        return protein.select_chains(split_chains(chains) if isinstance(chains, str) else chains)


def _contents(path: Path) -> bytes:
    """The text in ASCII, so that each character fills one column."""
    try:
        data = path.read_bytes()
        if data.startswith(_GZIP_SIGNATURE):  # not the name: browsers unpack a download and leave its .gz
            data = gzip.decompress(data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise MeloError(f"{path} is truncated or damaged ({error}); save or download it again.") from None
    except OSError as error:
        cause = _CAUSES.get(type(error), f"cannot be read ({error.strerror})")
        raise MeloError(f"{path} {cause}; name a PDB or mmCIF file.") from None
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read().encode("ascii", "replace")


def _why_no_atoms(data: bytes) -> str:
    if not data.strip():
        return "is empty"
    if b"\0" in data:
        return "is not a text file in ASCII or UTF-8"
    return "is an HTML or XML page, not a structure" if data.lstrip().startswith(b"<") else "has no atoms"
