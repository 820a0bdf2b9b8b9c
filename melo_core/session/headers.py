"""What a file says beside its atoms, for a structure that a viewer has read from it. Viewers keep only the atoms."""

import lzma
import zlib
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..base.errors import MeloError
from ..base.geometry import rmsd
from ..structure import Protein, mmcif
from ..structure.experiment import Experiment
from ..structure.files import StructureFile
from ..structure.header import SCORED_COPY, Complexes, Header
from ..structure.text import read_chunks

CONFIDENCE_TABLE = b"_ma_qa_metric_local."
SAME_MODEL = 0.1  # Å of RMSD; viewers round coordinates by far less, and two predictions differ by more
REMEMBERED_FILES = 256  # so that the frames of one file do not each search it


def with_header(protein: Protein, file: Path, model: int) -> Protein:
    """The protein with what the shell would read from its file. One that is gone or damaged says nothing."""
    header = Header(
        file=file,
        parse_experiment=partial(_experiment_in, file),
        parse_complexes=partial(_complexes_in, file, model, protein),
    )
    try:
        if file.is_file():
            holds_scores, declares_plddt = _search(file, file.stat().st_mtime_ns)
            header = replace(header, holds_scores=holds_scores)
            if declares_plddt:
                own = _model_of(file, model)
                if _is_part_of(protein, own):
                    header = replace(header, plddt=own.header.plddt)
    except (MeloError, OSError, EOFError, zlib.error, lzma.LZMAError):
        pass
    return replace(protein, header=header)


@lru_cache(maxsize=REMEMBERED_FILES)
def _search(file: Path, modified: int) -> tuple[bool, bool]:
    """Whether it is a copy of ours, and whether it may declare pLDDT. Only such a file is worth parsing again."""
    chunks = read_chunks(file)
    start = next(chunks)
    declares_plddt = mmcif.is_format_of(start) and (
        CONFIDENCE_TABLE in start or any(CONFIDENCE_TABLE in chunk for chunk in chunks)
    )
    return SCORED_COPY.encode() in start, declares_plddt


def _experiment_in(file: Path) -> Experiment:
    try:
        return _model_of(file, 1).header.experiment
    except MeloError:
        return Experiment()


def _complexes_in(file: Path, model: int, protein: Protein) -> Complexes:
    try:
        own = _model_of(file, model)
    except MeloError:
        return ()
    return own.header.complexes if _is_part_of(protein, own) else ()


def _model_of(file: Path, model: int) -> Protein:
    opened = StructureFile.open(file)
    return opened.protein(model=model if opened.model_count > 1 else 1)


def _is_part_of(protein: Protein, whole: Protein) -> bool:
    """False once the user has renumbered its residues or the file has been replaced: the values would be others'."""
    index_of = {(key.chain, key.number, key.insertion): index for index, key in enumerate(whole.keys)}
    indices = np.array([index_of.get((key.chain, key.number, key.insertion), -1) for key in protein.keys])
    return bool(indices.min() >= 0 and rmsd(protein.ca, whole.ca[indices]) < SAME_MODEL)
