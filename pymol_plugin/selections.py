"""From the text of a selection to PyMOL's objects and atoms, or to one line on what is wrong with it; and back."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from pymol import CmdException

from melo_core import MeloError
from melo_core.base.arrays import Ints

PROTEIN = "name CA+BB and (polymer.protein or not (inorganic or solvent))"
SPANS_PER_WORD = 40  # PyMOL limits the length of a word in a selection
LONGEST_NAME = 100  # characters; PyMOL cuts a name at 255, and a morph takes those of two objects
_NAME = re.compile(r"[\w.+^-]+")


def exactly(name: str) -> str:
    """A selection of one object, whatever its name looks like."""
    return f"%{name}"


def new_object_name(cmd: Any, text: str) -> str:
    """A free name that reads like `text`. It starts with a letter or a digit, since PyMOL hides `_loop`."""
    plain = "".join(map(_in_ascii, unicodedata.normalize("NFKD", text)))
    words = re.findall(r"[A-Za-z0-9_.-]+", plain)
    name = "_".join(words).lstrip("_.-")[:LONGEST_NAME]
    return cmd.get_unused_name(cmd.get_legal_name(name or "structure"), 0)


def _in_ascii(character: str) -> str:
    """An accent is dropped, and a Greek letter is spelled out, as in DeltaF508."""
    if unicodedata.combining(character):
        return ""
    if greek := re.fullmatch(r"GREEK (CAPITAL|SMALL) LETTER (\w+)", unicodedata.name(character, "")):
        word = greek[2].lower().replace("lamda", "lambda")  # Unicode's spelling
        return word.capitalize() if character.isupper() else word
    return character


def of_atoms(name: str, atoms: Ints) -> str:
    """A selection of some atoms of one object, given by ascending indices from 0."""
    breaks = np.flatnonzero(np.diff(atoms) != 1)
    starts, stops = atoms[np.append(0, breaks + 1)] + 1, atoms[np.append(breaks, -1)] + 1
    spans = list(map("{}-{}".format, starts.tolist(), stops.tolist()))
    words = ("+".join(spans[at : at + SPANS_PER_WORD]) for at in range(0, len(spans), SPANS_PER_WORD))
    return f"({exactly(name)} and (index {' or index '.join(words)}))"


def of_chains(selection: str, chains: Sequence[str]) -> str:
    quoted = (chain if chain.isalnum() and len(chain) == 1 else f'"{chain}"' for chain in chains)
    return f"{selection} and ({' or '.join(f'chain {chain}' for chain in quoted)})"


def atoms_by_object(cmd: Any, expression: str) -> dict[str, Ints]:
    """The indices, from 0, of the selected atoms of each object."""
    by_object = groupby(cmd.index(expression), itemgetter(0))
    return {name: np.fromiter(map(itemgetter(1), atoms), int) - 1 for name, atoms in by_object}


def values_by_object(iterate: Callable[..., Any], selection: str, expression: str) -> dict[str, list[Any]]:
    """An expression for each selected atom of each object, in one pass of `iterate`."""
    found: dict[str, list[Any]] = defaultdict(list)
    iterate(selection, f"found[model].append({expression})", space={"found": found})
    return dict(found)


def selected_atoms(cmd: Any, selection: str, protein: bool) -> dict[str, Ints]:
    """As `atoms_by_object` for what a user typed; if `protein`, only objects in which it touches protein."""
    text, names = selection.strip(), cmd.get_names("all")
    expression = exactly(text) if text in names else f"({text})"
    cmd.feedback("push")
    cmd.feedback("disable", "selector", "errors")  # we say it in one line, or try the text as something else
    try:
        if text in names and cmd.get_type(text) == "object:molecule" and (count := cmd.count_atoms(expression)):
            found: dict[str, Ints] = {text: np.arange(count)}
        else:
            found = atoms_by_object(cmd, expression) if text else {}
    except CmdException as error:
        if f"{text}_" in names and _is_keyword(cmd, text):  # `load x.pdb, b` makes an object b_
            return selected_atoms(cmd, f"{text}_", protein)
        raise MeloError(_why_invalid(cmd, text, error)) from None
    finally:
        cmd.feedback("pop")
    _refuse_abbreviations(cmd, text, names)
    if not found:
        raise MeloError(f"The selection {text!r} is empty; select part of a protein.")
    if not protein:
        return found
    with_protein = cmd.get_object_list(f"{expression} and {PROTEIN}")
    # Extending to whole residues is slow on large selections, which do not need it.
    with_protein = with_protein or cmd.get_object_list(f"(byres {expression}) and {PROTEIN}")
    if not with_protein:
        raise MeloError(f"The selection {selection!r} contains no protein; select at least part of a protein chain.")
    return {name: found[name] for name in with_protein}


def _why_invalid(cmd: Any, text: str, error: CmdException) -> str:
    unknown = re.search(r'Invalid selection name "(.*)"', str(error))
    if unknown or _NAME.fullmatch(text):
        return _no_such_object(cmd, unknown[1] if unknown else text)
    cause = str(error).strip().removeprefix("Error: ").splitlines()[0].rstrip(".")
    return f"PyMOL cannot read the selection {text!r} ({cause}); check its spelling."


def _no_such_object(cmd: Any, name: str) -> str:
    objects = ", ".join(cmd.get_object_list(f"({PROTEIN})")[:12])
    advice = f"the objects are {objects}." if objects else "load one first."
    return f"There is no object or selection {name!r}; {advice}"


def _refuse_abbreviations(cmd: Any, text: str, names: list[str]) -> None:
    """PyMOL lets `wt` stand for `wt_open`, which would silently score the wrong structure."""
    known = {name.lower() for name in names}
    # An object's name stands first, or after an operator; elsewhere a word is a property's value.
    for word in re.findall(r"(?:^|[(&|!]|\b(?:and|or|not|of|byres|model)\s)\s*[/%?]?([\w.+^-]+)(?![\w.+^*-])", text):
        completions = [name for name in names if name.lower().startswith(word.lower())]
        if word.lower() not in known and len(completions) == 1 and not _is_keyword(cmd, word):
            raise MeloError(_no_such_object(cmd, word))


def _is_keyword(cmd: Any, word: str) -> bool:
    return cmd.get_legal_name(word) != word
