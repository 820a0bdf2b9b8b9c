"""From PyMOL's selections and objects to the table of atoms."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from pymol import CmdException

from melo_core import MeloError
from melo_core.arrays import Ints
from melo_core.structure import AtomTable, check_size

_COLUMNS = "chain, segi, resv, resi, resn, name, alt, elem, rank, index"
_NAME = re.compile(r"[\w.+^-]+")


@dataclass(frozen=True, eq=False)
class Atoms:
    table: AtomTable
    index: Ints  # PyMOL's atom index of each row, counted from 0


def exactly(name: str) -> str:
    """A selection of one object, whatever its name looks like."""
    return f"%{name}"


def selected_objects(cmd: Any, selection: str) -> tuple[str, list[str]]:
    """The selection made safe to combine with others, and the objects that it touches."""
    text = selection.strip()
    names = cmd.get_names("all")
    is_name = text in names
    expression = exactly(text) if is_name else f"({text})"
    try:
        count = cmd.count_atoms(expression) if text else 0
    except CmdException as error:
        if f"{text}_" in names and _is_keyword(cmd, text):  # `load x.pdb, b` makes an object b_
            return exactly(f"{text}_"), cmd.get_object_list(exactly(f"{text}_"))
        raise MeloError(_why_invalid(cmd, text, error)) from None
    _refuse_abbreviations(cmd, text, names)
    if not count:
        raise MeloError(f"The selection {text!r} is empty; select part of a protein.")
    return expression, cmd.get_object_list(expression)


def _why_invalid(cmd: Any, text: str, error: CmdException) -> str:
    unknown = re.search(r'Invalid selection name "(.*)"', str(error))
    if unknown or _NAME.fullmatch(text):
        return _no_such_object(cmd, unknown[1] if unknown else text)
    cause = str(error).strip().removeprefix("Error: ").splitlines()[0].rstrip(".")
    return f"PyMOL cannot read the selection {text!r} ({cause}); check its spelling."


def _no_such_object(cmd: Any, name: str) -> str:
    objects = ", ".join(cmd.get_object_list()[:12])
    return f"There is no object or selection {name!r}; " + (
        f"the objects are {objects}." if objects else "load one first."
    )


def _refuse_abbreviations(cmd: Any, text: str, names: list[str]) -> None:
    """PyMOL lets `wt` stand for `wt_open`, which would silently score the wrong structure."""
    known = {name.lower() for name in names}
    # An object's name stands first, or after an operator; elsewhere a word is a property's value.
    for word in re.findall(r"(?:^|[(&|!]|\b(?:and|or|not|of|byres|model)\s)\s*[/%?]?([\w.+^-]+)", text):
        completions = [name for name in names if name.lower().startswith(word.lower())]
        if word.lower() not in known and len(completions) == 1 and not _is_keyword(cmd, word):
            raise MeloError(_no_such_object(cmd, word))


def _is_keyword(cmd: Any, word: str) -> bool:
    return cmd.get_legal_name(word) != word


def state_of(cmd: Any, name: str, wanted: int | None) -> int:
    count = cmd.count_states(exactly(name))
    if wanted is None:
        return 1 if count == 1 else min(max(cmd.get_setting_int("state", name), 1), count)
    if not 1 <= wanted <= count:
        existing = "only state 1" if count == 1 else f"states 1 to {count}"
        raise MeloError(f"{name} has no state {wanted}; it has {existing}.")
    return wanted


def read_atoms(cmd: Any, name: str, state: int, selection: str = "all") -> Atoms:
    """All atoms of one state, in file order, where the object's matrices put them."""
    whole = exactly(name)
    check_size(name, cmd.count_atoms(f"{whole} and name CA and alt ''+A", state=state))  # before the slow copying
    rows: list[tuple] = []
    # Unlike iterate, this passes over the phantom atoms that mmCIF loading adds for unresolved residues.
    cmd.iterate_state(state, whole, f"keep(({_COLUMNS}))", space={"keep": rows.append})
    if not rows:
        raise MeloError(f"{name} has no atoms in state {state}; choose another state.")
    chain, segment, number, resi, residue_name, atom_name, altloc, element, rank, index = zip(*rows, strict=True)
    indices = np.array(index) - 1
    selected = np.array([index for _, index in cmd.index(f"{whole} and {selection}")], dtype=int) - 1
    table = AtomTable.from_columns(
        chain=chain,
        segment=segment,
        number=number,
        insertion=[text.lstrip("-0123456789") for text in resi],
        residue_name=residue_name,
        name=atom_name,
        altloc=altloc,
        element=element,
        xyz=cmd.get_coords(whole, state),
        selected=np.isin(indices, selected),
    )
    order = np.argsort(_file_order(np.array(rank)), kind="stable")
    return Atoms(table.take(order), indices[order])


def _file_order(rank: Ints) -> Ints:
    """A key that sorts atoms as their file did. Atoms added later have no rank, and follow the atom before."""
    position = np.arange(len(rank))
    if len(np.unique(rank[rank >= 0])) < np.sum(rank >= 0):  # merged from several files: only PyMOL's order holds
        return position
    return rank[np.maximum.accumulate(np.where(rank >= 0, position, 0))]
