"""Loads the arguments that name files."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from melo_core import MeloError
from melo_core.paths import is_structure_file, structure_name

from .host import host_for


@contextmanager
def loaded(cmd: Any, *arguments: object) -> Iterator[list[str]]:
    """Each argument as a selection. If the block fails, what was loaded goes again."""
    created: list[str] = []
    view = cmd.get_view()
    try:
        with host_for(cmd).viewer.leaving_no_trace_on_error():
            yield [_selection(cmd, str(argument).strip(), created) for argument in arguments]
    except MeloError:
        for name in created:
            cmd.delete(name)
        cmd.set_view(view)
        raise


def typed_path(cmd: Any, text: object) -> Path:
    """With quotes removed, and ~ and $NAME expanded, as PyMOL's own commands do."""
    return Path(cmd.exp_path(_unquoted(str(text))))


def _selection(cmd: Any, text: str, created: list[str]) -> str:
    if not text or text in cmd.get_names("all"):
        return text
    path = typed_path(cmd, text)
    if not (is_structure_file(path) or (path.suffix and os.path.isfile(path))):  # noqa: PTH113 (a long selection makes Path.is_file raise)
        return text
    from melo_core.structure.files import StructureFile

    # PyMOL takes an empty, truncated or HTML file without complaint, and goes by the suffix alone.
    is_mmcif = StructureFile.open(path).structure.input_format.name != "Pdb"
    name = cmd.get_unused_name(
        cmd.get_legal_name(re.sub(r"[^A-Za-z0-9_.-]", "_", structure_name(path))) or "structure", 0
    )
    created.append(name)
    cmd.load_raw(cmd.file_read(str(path)), "cif" if is_mmcif else "pdb", name, quiet=1)
    return f"%{name}"


def _unquoted(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text)
